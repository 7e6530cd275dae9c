//! What the ledger adds: later attempts, earlier findings and inclusion.

use std::fs;

use jiff::SignedDuration;
use scanseal_ledger::store::Ledger;
use scanseal_schemas::observations::FlaggedFile;
use scanseal_schemas::receipt::{Outcome, Run, layout};
use scanseal_schemas::verdict::Severity;

use crate::forge::{Forged, Key, result};
use crate::world::{Expect, World, noon};

fn at(scan: &Forged, minutes: i64) -> Forged {
    scan.but(|scan| scan.receipt.ended_at = noon() + SignedDuration::from_mins(minutes))
}

fn found(world: &World, level: &str) -> Forged {
    world.scan().finding(result(level, "src/a.py", 1))
}

#[test]
fn only_a_trusted_later_attempt_of_the_same_scan_supersedes() {
    let world = World::new();
    let first = [world.log(&world.scan())];
    let attempt = |id: &str| world.scan().but(|scan| scan.receipt.run = Some(Run { id: id.into(), attempt: 2 }));
    for other in [
        at(&world.scan(), 1),
        attempt("101"),
        attempt("100").by("other"),
        attempt("100").but(|scan| scan.receipt.pr = Some(8)),
        attempt("100").but(|scan| scan.receipt.repository.name = "acme/other".into()),
        at(&attempt("100"), 2).but(|scan| scan.key = Key::from_seed(2)),
    ] {
        world.log(&other);
    }
    // The untrusted signer appended last, so the checkpoint is its own.
    let notes = world.verify_with_ledger(&first).is("pass").notes.clone();
    assert_eq!(Vec::from_iter(notes.iter().map(|note| note.code.as_str())), ["ledger.unsigned"]);
    world.log(&attempt("100").ending(Outcome::Incomplete, Some(7)));
    world.verify_with_ledger(&first).is("refused stale.attempt");
}

#[test]
fn scanning_again_or_opening_a_new_pull_request_does_not_clear_a_finding() {
    let world = World::new();
    world.log(&at(&found(&world, "error"), -5).but(|scan| scan.receipt.pr = Some(6)));
    world.commit("pr", &[("src/b.py", "nudged = True\n")]);
    let judge = |scan: &Forged| world.verify_with_ledger(&[world.log(scan)]);
    assert_eq!(judge(&world.scan()).is("refused attempt.conflict").paths(), ["src/a.py"]);
    judge(&found(&world, "note")).is("refused attempt.conflict");
    judge(&found(&world, "error")).is("fail finding.blocking");
    judge(&world.scan().ending(Outcome::Timeout, None)).is("deferred scan.timeout");
    world.commit("pr", &[("src/a.py", "fixed = True\n")]);
    judge(&world.scan()).is("pass");
}

#[test]
fn only_an_earlier_trusted_blocking_finding_of_the_same_scanner_conflicts() {
    let mut world = World::new();
    let blocking = at(&found(&world, "error"), -5);
    for other in [
        blocking.by("other"),
        at(&blocking, 1),
        at(&found(&world, "note"), -5),
        at(&blocking, -6).but(|scan| scan.key = Key::from_seed(2)),
    ] {
        world.log(&other);
    }
    let clean = [world.log(&world.scan())];
    world.verify_with_ledger(&clean).is("pass");
    let fingerprint = world.verify(&[world.log(&blocking)]).findings.remove(0).fingerprint;
    world.verify_with_ledger(&clean).is("refused attempt.conflict");
    world.set_policy(&format!("[[waiver]]\nfingerprint = '{fingerprint}'\nreason = 'reviewed'\nexpires = 2030-01-01"));
    world.verify_with_ledger(&clean).is("pass");
}

#[test]
fn pruning_an_earlier_scan_does_not_clear_its_finding() {
    let world = World::new();
    let flagged = [("src/a.py", Severity::Medium), ("src/b.py", Severity::Low)];
    let flagged = flagged.map(|(path, severity)| FlaggedFile { path: path.parse().unwrap(), severity });
    world.log(&at(&found(&world, "warning"), -5).but(|scan| scan.seen.flagged = flagged.into()));
    Ledger::open_for_append(&world.path("ledger"), None).unwrap().prune(0, &[]).unwrap();
    let judge = |scan: &Forged| world.verify_with_ledger(&[world.write(scan)]);
    assert_eq!(judge(&world.scan()).is("refused attempt.conflict").paths(), ["src/a.py"]);
    judge(&found(&world, "error")).is("fail finding.blocking");
    world.commit("pr", &[("src/a.py", "fixed = True\n")]);
    judge(&world.scan()).is("pass");
}

#[test]
fn a_receipt_must_be_in_the_shared_log() {
    let mut world = World::new();
    let (logged, unlogged) = ([world.log(&world.scan())], [world.write(&at(&world.scan(), 1))]);
    assert!(world.verify_with_ledger(&unlogged).is("pass").note("ledger.not_consulted").is_some());
    world.set_policy("[ledger]\nurl = 'file:///shared'");
    let local = world.verify_with_ledger(&logged);
    assert!(local.is("refused ledger.unlogged").reasons[0].message.contains("not a copy"));
    let key = Key::trusted().public;
    world.set_policy(&format!("[ledger]\nurl = 'file:///shared'\norigin = 'acme.log'\nkeys = ['''{key}''']"));
    world.verify_with_ledger(&logged).is("pass");
    let absent = world.verify_with_ledger(&unlogged);
    assert!(absent.is("refused ledger.unlogged ledger.unlogged").reasons[0].message.contains("does not hold"));
}

#[test]
fn a_demanded_proof_must_be_of_this_receipt_in_that_log_under_its_key() {
    let demand = |origin: &str, key: Key| format!("[ledger]\norigin = '{origin}'\nkeys = ['''{}''']", key.public);
    let mut world = World::new().under(&demand("acme.log", Key::trusted()));
    let (one, two) = ([world.log(&world.scan())], [world.log(&at(&world.scan(), 1))]);
    world.verify(&one).is("pass");
    world.verify(&[world.write(&world.scan())]).is("refused ledger.unlogged");
    fs::copy(one[0].join(layout::PROOF), two[0].join(layout::PROOF)).unwrap();
    world.verify(&two).is("refused ledger.unlogged");
    world.verify_with_ledger(&two).is("pass");
    for other in [demand("other.log", Key::trusted()), demand("acme.log", Key::from_seed(2))] {
        world.set_policy(&other);
        world.verify(&one).is("refused ledger.unlogged");
        // Neither the ledger nor the proof is of the policy's log.
        world.verify_with_ledger(&one).is("refused ledger.unlogged ledger.unlogged");
    }
}
