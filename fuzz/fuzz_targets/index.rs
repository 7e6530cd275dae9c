//! The input is tried as postings to insert, three bytes each, and as nodes that a signer committed to.
#![no_main]

use std::collections::{BTreeMap, HashMap};

use scanseal_ledger::index::{Damage, Link, Map, Nodes, Posting, Slot};
use scanseal_schemas::Sha256;

#[derive(Clone, Default)]
struct Store(HashMap<Sha256, Vec<u8>>);

impl Nodes for Store {
    type Error = Damage;

    fn load(&mut self, links: &[Link]) -> Result<Vec<Option<Vec<u8>>>, Damage> {
        Ok(links.iter().map(|link| self.0.get(&link.hash).cloned()).collect())
    }
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    agrees_with_a_plain_map(bytes);
    survives_any_nodes(bytes);
});

/// Slots differ in one byte only, anywhere, so that they share long paths.
fn slot(place: u8, value: u8) -> Slot {
    let mut slot = [0x44; 16];
    slot[usize::from(place % 16)] = value;
    Slot(slot)
}

fn agrees_with_a_plain_map(bytes: &[u8]) {
    let mut plain = BTreeMap::<Slot, Vec<Posting>>::new();
    let (mut root, mut store) = (Map::default().root(), Store::default());
    let (mut all, mut batch) = (Vec::new(), Vec::new());
    let steps = &bytes.as_chunks::<3>().0[..(bytes.len() / 3).min(120)];
    for (index, &[place, value, choice]) in steps.iter().enumerate() {
        let label = (choice & 4 != 0).then_some(u64::from(choice & 3));
        let posting = Posting { index: index as u64, leaf: Sha256([value; 32]), label };
        let known = plain.entry(slot(place, value)).or_default();
        if label.is_none() || known.iter().all(|other| other.label != label) {
            known.push(posting);
        }
        batch.push((slot(place, value), posting));
        if choice > 240 || index + 1 == steps.len() {
            all.extend(&batch);
            let mut map = Map::with_root(root);
            let made = map.insert(std::mem::take(&mut batch), &mut store).unwrap();
            store.0.extend(made.into_iter().map(|(link, node)| (link.hash, node)));
            root = map.root();
        }
    }
    let mut at_once = Map::default();
    at_once.insert(all, &mut ()).unwrap();
    assert_eq!(at_once.root(), root, "the root depends on how entries were batched");

    // Storage that alters or drops a node gives an error or the true answer, and never a shorter one.
    let mut damaged = store.clone();
    let mut hashes = Vec::from_iter(store.0.keys().copied());
    hashes.sort();
    if let Some(hash) = hashes.get(bytes.len() % hashes.len().max(1)) {
        match bytes[0] % 2 {
            0 => damaged.0.remove(hash),
            _ => damaged.0.insert(*hash, b"\xa1\x64leaf\xa0".into()),
        };
    }
    let (mut whole, mut doubtful) = (Map::with_root(root), Map::with_root(root));
    plain.entry(Slot([0x45; 16])).or_default();
    for (&slot, postings) in &plain {
        assert_eq!(whole.get(&[slot], &mut store).as_ref(), Ok(postings));
        assert!(doubtful.get(&[slot], &mut damaged).map_or(true, |found| found == *postings));
    }
}

/// The bytes are a root. Where they hold 32 `#`, they name a child, which is the part after the last `|`.
fn survives_any_nodes(bytes: &[u8]) {
    let child = bytes.rsplit(|&byte| byte == b'|').next().unwrap_or_default();
    let mut root = bytes[..bytes.len().checked_sub(child.len() + 1).unwrap_or(bytes.len())].to_vec();
    while let Some(at) = root.windows(32).position(|window| window == [b'#'; 32]) {
        root[at..at + 32].copy_from_slice(&Sha256::of(child).0);
    }
    let mut store = Store([&root[..], child].map(|node| (Sha256::of(node), node.to_vec())).into());
    let mut map = Map::with_root(Sha256::of(&root));
    let _ = map.file_keys_of(0, &mut store);
    let slots = [slot(0, 0x44), slot(0, 0x54), slot(15, 0)];
    let Ok(before) = map.get(&slots, &mut store) else { return };
    let new = slots.map(|slot| (slot, Posting { index: u64::MAX, leaf: Sha256([1; 32]), label: None }));
    map.insert(new.into(), &mut store).unwrap();
    let after = map.get(&slots, &mut store).unwrap();
    assert!(after.contains(&new[0].1) && before.iter().all(|old| old.label.is_some() || after.contains(old)));
}
