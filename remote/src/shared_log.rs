//! The log that a home's objects form. Nothing is believed that a trusted checkpoint does not cover.

use std::collections::HashMap;
use std::convert::Infallible;

use scanseal_ledger::log::tree::{self, Node};
use scanseal_ledger::log::{self, Checkpoint};
use scanseal_schemas::Sha256;
use scanseal_schemas::proof::Proof;

use crate::Trust;
use crate::error::Fault;
use crate::layout::{Step, decode_number, digest_key, entry_key};
use crate::objects::Objects;

/// The entry at `index`, which must exist.
pub(crate) fn step(objects: &mut dyn Objects, index: u64) -> Result<Step, Fault> {
    let bytes = objects.get(&entry_key(index))?.ok_or_else(|| Fault::Corrupt(format!("entry {index} is missing")))?;
    Step::decode(index, &bytes)
}

/// The newest entry, whose checkpoint is trusted. `next_keys` are fetched along with it.
pub(crate) fn head(objects: &mut dyn Objects, trust: &dyn Trust, next_keys: &[String]) -> Result<Option<Step>, Fault> {
    let Some(last) = objects.size()?.checked_sub(1) else { return Ok(None) };
    objects.prefetch(&[next_keys, &[entry_key(last), entry_key(last + 1)]].concat())?;
    // Such a home states its size, and could understate it.
    if objects.publishes_atomically() && objects.contains(&entry_key(last + 1))? {
        return Err(Fault::Corrupt(format!("it has more entries than the {} that it counts", last + 1)));
    }
    let head = step(objects, last)?;
    trust
        .checkpoint(&head.checkpoint)
        .map_err(|why| Fault::Corrupt(format!("its checkpoint is not trusted: {why}")))?;
    Ok(Some(head))
}

/// Where the index says that this receipt is.
pub(crate) fn index_of(objects: &mut dyn Objects, digest: &Sha256) -> Result<Option<u64>, Fault> {
    let key = digest_key(digest);
    objects.get(&key)?.map(|bytes| decode_number(&key, &bytes)).transpose()
}

/// Proves that each receipt is at its index under `checkpoint`, reading a logarithmic number of entries for each.
pub(crate) fn prove(
    objects: &mut dyn Objects,
    checkpoint: &Checkpoint,
    receipts: &[(Sha256, u64)],
) -> Result<Vec<Proof>, Fault> {
    let mut keys = Vec::new();
    for &(_, index) in receipts {
        keys.push(entry_key(index));
        let Ok(_) = tree::inclusion_path(index, checkpoint.size(), |node| {
            keys.push(entry_key(node.last_leaf()));
            Ok::<_, Infallible>(checkpoint.root())
        });
    }
    objects.prefetch(&keys)?;

    let mut nodes: HashMap<Node, Sha256> = HashMap::new();
    let prove_one = |&(digest, index): &(Sha256, u64)| {
        let entry = step(objects, index)?;
        nodes.extend(entry.after().1);
        let proof = log::prove(index, checkpoint, |node| {
            if !nodes.contains_key(&node) {
                nodes.extend(step(objects, node.last_leaf())?.after().1);
            }
            Ok::<_, Fault>(nodes[&node])
        })?;
        if entry.bundle.digest() != digest || log::check_inclusion(&proof, &entry.bundle).is_err() {
            return Err(Fault::Corrupt(format!("its index has {} at entry {index}, where it is not", digest.tagged())));
        }
        Ok(proof)
    };
    receipts.iter().map(prove_one).collect()
}
