//! Real processes that race, and that are killed. Each is this test binary, running `writer`.

use std::collections::HashMap;
use std::io::{BufRead as _, BufReader};
use std::ops::Range;
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use scanseal_ledger::log::check_inclusion;
use scanseal_ledger::store::Ledger;

use crate::receipts::{Evidence, numbers_in};
use crate::scratch;

#[test]
#[ignore = "the child process of the other tests"]
fn writer() {
    let Ok(job) = std::env::var("SCANSEAL_TEST_WRITER") else { return };
    let (path, numbers): (String, Range<u64>) = serde_json::from_str(&job).unwrap();
    for number in numbers {
        let evidence = Evidence::numbered(number);
        let proof = evidence.append_to(path.as_ref()).unwrap().proof;
        let checkpoint = check_inclusion(&proof, &evidence.bundle).unwrap();
        println!("\nacknowledged {number} {} {}", checkpoint.size(), checkpoint.root());
    }
}

fn start(path: &Path, numbers: Range<u64>) -> Child {
    Command::new(std::env::current_exe().unwrap())
        .args(["--ignored", "--exact", "--nocapture", "processes::writer"])
        .env("SCANSEAL_TEST_WRITER", serde_json::to_string(&(path, numbers)).unwrap())
        .stdout(Stdio::piped())
        .spawn()
        .unwrap()
}

/// The number of each acknowledged receipt, with the size and root that were signed for it.
fn acknowledgements(child: &mut Child) -> impl Iterator<Item = (u64, u64, String)> + use<> {
    BufReader::new(child.stdout.take().unwrap()).lines().filter_map(|line| {
        match line.unwrap().split(' ').collect::<Vec<_>>()[..] {
            ["acknowledged", number, size, root] => Some((number.parse().ok()?, size.parse().ok()?, root.into())),
            _ => None,
        }
    })
}

#[test]
fn racing_writers_make_one_ledger_and_one_root_for_each_size() {
    let (_folder, path) = scratch();
    // The ranges overlap, so that writers also race to log the same receipt.
    let mut writers: Vec<_> = (0..12).map(|writer| start(&path, writer * 4..writer * 4 + 6)).collect();
    let mut roots = HashMap::new();
    for writer in &mut writers {
        for (_, size, root) in acknowledgements(writer) {
            assert_eq!(*roots.entry(size).or_insert(root.clone()), root);
            assert!(Ledger::open(&path).unwrap().checkpoint().unwrap().size() >= size);
        }
        assert!(writer.wait().unwrap().success());
    }
    let mut numbers = numbers_in(&path);
    numbers.sort();
    assert_eq!(numbers, (0..50).collect::<Vec<_>>());
}

#[test]
fn killed_writers_lose_nothing_that_was_acknowledged() {
    let (_folder, path) = scratch();
    let mut dice = fastrand::Rng::with_seed(1);
    for round in 0..12 {
        let mut writers = [0, 500].map(|offset| start(&path, round * 1000 + offset..round * 1000 + offset + 500));
        let mut acknowledged = Vec::new();
        for writer in &mut writers {
            let mut lines = acknowledgements(writer);
            acknowledged.push(lines.next().unwrap());
            std::thread::sleep(Duration::from_micros(dice.u64(..30_000)));
            writer.kill().unwrap();
            writer.wait().unwrap();
            acknowledged.extend(lines);
        }
        let numbers = numbers_in(&path);
        assert!(acknowledged.iter().all(|(number, ..)| numbers.contains(number)), "round {round}");
    }
}
