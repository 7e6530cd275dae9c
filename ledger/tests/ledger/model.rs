//! Under seeded random operations, the ledger equals a list and a set.

use std::collections::HashSet;
use std::io::{ErrorKind, Read as _};

use scanseal_ledger::log::tree::Frontier;
use scanseal_ledger::log::{check_inclusion, leaf_of};
use scanseal_ledger::store::{Checked, Ledger};
use scanseal_schemas::Sha256;
use scanseal_schemas::receipt::Contents as _;

use crate::receipts::{Evidence, SARIF};
use crate::scratch;

#[derive(Default)]
struct Model {
    entries: Vec<Evidence>,
    pruned: HashSet<Sha256>,
}

fn output(evidence: &Evidence) -> Sha256 {
    evidence.receipt.file(SARIF).unwrap().sha256
}

#[test]
fn the_ledger_equals_a_plain_model() {
    for seed in 0..3 {
        let (_folder, path) = scratch();
        let (mut dice, mut model, mut saved) = (fastrand::Rng::with_seed(seed), Model::default(), Vec::new());
        for _ in 0..30 {
            if model.entries.is_empty() || dice.u8(..4) > 0 {
                // Few numbers and fewer outputs, so that receipts repeat and files and blobs are shared.
                let number = dice.u64(..25);
                let size = [0, 1, 65_280, 65_281, 140_000][number as usize % 5];
                let evidence = Evidence::with_outputs(number, &[(SARIF, &vec![7; size])]);
                let is_new = model.entries.iter().all(|logged| logged.digest() != evidence.digest());
                assert_eq!(evidence.append_to(&path).unwrap().is_new, is_new, "seed {seed}");
                if is_new {
                    model.pruned.remove(&output(&evidence));
                    model.entries.push(evidence);
                }
            } else {
                let index = dice.usize(..model.entries.len());
                let removed = Ledger::open(&path).unwrap().prune(index as u64, &[]).unwrap();
                assert_eq!(!removed.is_empty(), model.pruned.insert(output(&model.entries[index])), "seed {seed}");
            }
            let ledger = Ledger::open(&path).unwrap();
            saved.push(ledger.checkpoint().unwrap());
            ledger.check_extends(&saved[dice.usize(..saved.len())]).unwrap();
            compare(&ledger, &model);
        }
    }
}

fn compare(ledger: &Ledger, model: &Model) {
    let pruned = model.entries.iter().filter(|evidence| model.pruned.contains(&output(evidence))).count();
    assert_eq!(ledger.check().unwrap(), Checked { entries: model.entries.len() as u64, pruned: pruned as u64 });
    let (entries, contents, mut tree) = (ledger.entries().unwrap(), ledger.contents(), Frontier::default());
    for (index, evidence) in (0..).zip(&model.entries) {
        tree.push(leaf_of(evidence.bundle.bytes()));
        assert_eq!(ledger.find(&evidence.digest()).unwrap().as_ref(), Some(&entries[index as usize]));
        assert_eq!(ledger.bundle(index).unwrap().bytes(), evidence.bundle.bytes());
        check_inclusion(&ledger.proof(index).unwrap(), &evidence.bundle).unwrap();
        for file in &evidence.receipt.files {
            let mut bytes = Vec::new();
            let read = contents.open(file).and_then(|mut reader| reader.read_to_end(&mut bytes));
            match model.pruned.contains(&file.sha256) {
                true => assert_eq!(read.unwrap_err().kind(), ErrorKind::NotFound),
                false => assert!(read.is_ok() && bytes == evidence.files.0[&file.sha256]),
            }
        }
    }
    assert_eq!(ledger.checkpoint().unwrap().root(), tree.root());
}
