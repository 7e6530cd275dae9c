//! Which receipts together make one scan of a change, as its passes and shards do.

use std::collections::BTreeMap;

use scanseal_schemas::share::Share;

use super::landed::Landed;
use crate::Authentic;

/// The receipts of one scan, newest first. Never empty.
pub(super) type WholeScan<'r> = Vec<&'r Authentic>;

/// The scans that these receipts make, newest first.
pub(super) fn among<'r>(newest_first: impl Iterator<Item = &'r Authentic>, landed: &Landed) -> Vec<WholeScan<'r>> {
    let mut scans = Vec::new();
    let mut with_passes = BTreeMap::<_, WholeScan>::new();
    for authentic in newest_first {
        match landed.history.share_of(authentic.receipt()) {
            None => scans.push(vec![authentic]),
            Some(Share { shard, began_at, .. }) => {
                with_passes.entry((began_at, &authentic.receipt().scanner.name, shard)).or_default().push(authentic);
            }
        }
    }
    let mut runs = BTreeMap::<_, Vec<_>>::new();
    for ((_, scanner, shard), passes) in with_passes {
        let receipt = passes[0].receipt();
        let run = receipt.run.as_ref().map(|run| &run.id);
        match shard {
            None => scans.push(passes),
            Some(shard) => {
                let key = (scanner, run, receipt.change.head.commit.to_string(), shard.of);
                runs.entry(key).or_default().push((shard.number, passes));
            }
        }
    }
    // A shard may have been run again after the landing, so a run counts both as it was then and as it is now.
    for shards in runs.values() {
        let then = latest_of_each(shards.iter().filter(|(_, passes)| landed.follows(passes[0])));
        let now = latest_of_each(shards.iter());
        // Running a shard again takes back none of its findings, least of all if it then crashes.
        let is_replaced = |passes: &&WholeScan| then.iter().chain(&now).all(|one| one.digest() != passes[0].digest());
        let replaced = shards.iter().map(|(_, passes)| passes).filter(is_replaced);
        scans.extend(replaced.filter(|passes| passes.iter().any(|one| one.receipt().findings.count > 0)).cloned());
        scans.extend((!then.is_empty() && then[0].digest() != now[0].digest()).then_some(then));
        scans.push(now);
    }
    scans.sort_by_key(|scan| std::cmp::Reverse(scan[0].receipt().ended_at));
    scans
}

/// `oldest_first` has each shard's number, and its passes.
fn latest_of_each<'a, 'r: 'a>(oldest_first: impl Iterator<Item = &'a (u32, WholeScan<'r>)>) -> WholeScan<'r> {
    let by_number: BTreeMap<_, _> = oldest_first.map(|(number, passes)| (number, passes)).collect();
    let mut receipts: Vec<_> = by_number.into_values().flatten().copied().collect();
    receipts.sort_by_key(|authentic| std::cmp::Reverse(authentic.receipt().ended_at));
    receipts
}
