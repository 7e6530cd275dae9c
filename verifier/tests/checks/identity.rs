//! Repository, pull request, run and pins.

use scanseal_schemas::Sha256;
use scanseal_schemas::receipt::Run;

use crate::world::{Expect, World};

#[test]
fn the_repository_must_agree_in_all_that_both_sides_know() {
    let mut world = World::new();
    let scan = world.scan();
    let report = world.judge(&scan.but(|scan| scan.receipt.repository.id = Some("43".into())));
    assert_eq!(
        report.is("refused mismatch.repository").reasons[0].actual.as_deref(),
        Some("acme/app on https://git.invalid (id 43)")
    );
    world.judge(&scan.but(|scan| scan.receipt.repository.name.push('2'))).is("refused mismatch.repository");
    world
        .judge(&scan.but(|scan| scan.receipt.repository.server = Some("https://other.invalid".into())))
        .is("refused mismatch.repository");
    world.judge(&scan.but(|scan| scan.receipt.repository.name = "Acme/App".into())).is("pass");
    world.judge(&scan.but(|scan| scan.receipt.repository.id = None)).is("pass");
    world.subject.repository.id = None;
    world.judge(&scan).is("pass");
}

#[test]
fn a_receipt_for_one_pull_request_serves_no_other_and_not_none() {
    let mut world = World::new();
    let scan = world.scan();
    world.judge(&scan.but(|scan| scan.receipt.pr = None)).is("refused mismatch.pr");
    for pr in [Some(8), None] {
        world.subject.pr = pr;
        world.judge(&scan).is("refused mismatch.pr");
    }
}

#[test]
fn the_run_must_be_the_same_and_the_attempt_no_later() {
    let mut world = World::new();
    world.subject.attempt = Some(2);
    let scan = world.scan();
    let from = |id: &str, attempt| scan.but(|scan| scan.receipt.run = Some(Run { id: id.into(), attempt }));
    world.judge(&from("100", 1)).is("pass");
    world.judge(&from("100", 2)).is("pass");
    world.judge(&from("100", 3)).is("refused mismatch.run");
    world.judge(&from("101", 1)).is("refused mismatch.run");
    world.judge(&scan.but(|scan| scan.receipt.run = None)).is("refused mismatch.run");
    world.subject.run_id = None;
    world.judge(&from("101", 9)).is("pass");
}

#[test]
fn pins_admit_exactly_the_pinned_receipts() {
    let mut world = World::new();
    let folders = [world.write(&world.scan()), world.write(&world.scan().by("other"))];
    let digests: Vec<_> =
        world.verify(&folders).receipts.iter().map(|one| Sha256::from_tagged(&one.digest).unwrap()).collect();
    world.pins = digests[..1].to_vec();
    world.verify(&folders[..1]).is("pass");
    world.verify(&folders[1..]).is("refused mismatch.receipt");
    world.verify(&folders).is("refused mismatch.receipt");
    world.verify(&[]).is("refused receipt.missing");
    world.pins = digests;
    world.verify(&folders).is("pass");
    world.verify(&folders[..1]).is("refused mismatch.receipt");
}
