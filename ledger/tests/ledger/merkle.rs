//! The tree against `tlog_tiles`, an independent implementation, and proofs against tampering.

use std::collections::HashMap;

use scanseal_ledger::log::tree::{self, Frontier};
use scanseal_ledger::log::{check_inclusion, leaf_of};
use scanseal_ledger::store::Ledger;
use scanseal_schemas::Sha256;
use scanseal_schemas::proof::Proof;
use tlog_tiles::tlog;

use crate::receipts::{Evidence, fill};
use crate::scratch;

#[derive(Default)]
struct Oracle(Vec<tlog::Hash>);

impl tlog::HashReader for Oracle {
    fn read_hashes(&self, indexes: &[u64]) -> Result<Vec<tlog::Hash>, tlog::Error> {
        Ok(indexes.iter().map(|&index| self.0[index as usize]).collect())
    }
}

#[test]
fn every_root_and_proof_of_small_trees_matches_and_no_altered_proof_holds() {
    let (mut oracle, mut frontier, mut nodes) = (Oracle::default(), Frontier::default(), HashMap::new());
    let leaf = |index: u64| tree::leaf_hash(&index.to_be_bytes());
    assert_eq!(frontier.root().0, tlog::tree_hash(0, &oracle).unwrap().0);
    for size in 1..=70 {
        oracle.0.extend(tlog::stored_hashes(size - 1, &u64::to_be_bytes(size - 1), &oracle).unwrap());
        for (node, hash) in frontier.push(leaf(size - 1)) {
            assert_eq!(node.last_leaf(), size - 1);
            nodes.insert(node, hash);
        }
        let stored = |node| nodes.get(&node).copied().ok_or(node);
        let root = frontier.root();
        assert_eq!(root.0, tlog::tree_hash(size, &oracle).unwrap().0);
        assert_eq!(Frontier::load(size, stored).unwrap(), frontier);

        for index in 0..size {
            let path = tree::inclusion_path(index, size, stored).unwrap();
            let theirs = tlog::prove_record(size, index, &oracle).unwrap();
            assert_eq!(path, theirs.iter().map(|hash| Sha256(hash.0)).collect::<Vec<_>>());
            let holds = |at, path: &[Sha256]| tree::root_from_path(leaf(index), at, size, path) == Some(root);
            assert_eq!((0..size + 2).filter(|&at| holds(at, &path)).collect::<Vec<_>>(), [index]);
            assert!(!holds(index, &[&path[..], &[root]].concat()));
            for spoilt in 0..path.len() {
                let mut altered = path.clone();
                altered[spoilt].0[0] ^= 1;
                assert!(!holds(index, &altered) && !holds(index, &path[..spoilt]));
            }
        }
    }
}

#[test]
fn a_leaf_is_a_version_byte_and_the_digest_of_the_bundle() {
    assert_eq!(leaf_of(b"bundle").0, tlog::record_hash(&[&[1], &Sha256::of(b"bundle").0[..]].concat()).0);
}

#[test]
fn a_proof_holds_only_for_its_own_receipt_and_checkpoint() {
    let (_folder, path) = scratch();
    fill(&path, 0..4);
    let older = Ledger::open(&path).unwrap().checkpoint().unwrap().to_string();
    fill(&path, 4..7);
    let ledger = Ledger::open(&path).unwrap();
    for (entry, receipt) in (0..7).flat_map(|entry| (0..8).map(move |receipt| (entry, receipt))) {
        let checked = check_inclusion(&ledger.proof(entry).unwrap(), &Evidence::numbered(receipt).bundle);
        assert_eq!(checked.ok(), (entry == receipt).then(|| ledger.checkpoint().unwrap()));
    }

    let proof = ledger.proof(2).unwrap();
    let sized = |size: u64| proof.checkpoint.replace("\n7\n", &format!("\n{size}\n"));
    for altered in [
        Proof { index: u64::MAX, ..proof.clone() },
        Proof { hashes: vec![], ..proof.clone() },
        Proof { checkpoint: older, ..proof.clone() },
        Proof { checkpoint: String::new(), ..proof.clone() },
        Proof { checkpoint: sized(0), ..proof.clone() },
        Proof { checkpoint: sized(u64::MAX), ..proof.clone() },
    ] {
        assert!(check_inclusion(&altered, &Evidence::numbered(2).bundle).is_err(), "{altered:?}");
    }
}
