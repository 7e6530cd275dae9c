//! Honest use of a home.

use std::fs;

use scanseal_ledger::log::{Sign as _, check_inclusion};
use scanseal_ledger::store::Ledger;
use scanseal_remote::{Home, pull, push};
use scanseal_schemas::verdict::Code;

use crate::lab::{Lab, REF, git, push_all};
use crate::receipts::{Evidence, Key, ORIGIN, SARIF, numbers_in, positions};
use crate::trust;

crate::in_both_homes!(
    receipts_are_added_once_and_mirrored,
    one_receipt_gets_a_proof_whether_new_or_not,
    only_trusted_receipts_and_checkpoints_get_in,
    a_local_ledger_is_not_made_a_mirror,
    a_large_file_travels_in_parts,
    what_was_pruned_stays_pruned,
);

fn receipts_are_added_once_and_mirrored(lab: &Lab) {
    assert!(lab.pull().unwrap().checkpoint.is_none() && !lab.path("mirror").exists());
    assert_eq!(lab.push([]).unwrap().checkpoint.size(), 0);
    let counts = |numbers| lab.push(numbers).map(|pushed| (pushed.added, pushed.present)).unwrap();
    assert_eq!(counts(0..3), (3, 0));
    assert_eq!(lab.pull().unwrap().added, 3);
    assert_eq!([counts(1..6), counts(0..6)], [(3, 2), (0, 6)]);
    assert_eq!([lab.pull().unwrap().added, lab.pull().unwrap().added], [3, 0]);
    assert_eq!(lab.mirrored(), [0, 1, 2, 3, 4, 5]);
    assert_eq!(Ledger::open(&lab.path("mirror")).unwrap().checkpoint().unwrap(), lab.push([]).unwrap().checkpoint);
}

fn one_receipt_gets_a_proof_whether_new_or_not(lab: &Lab) {
    lab.push(0..6).unwrap();
    let ledger = Ledger::open(&lab.job(0..10)).unwrap();
    let push_only = |number| {
        push(&lab.home(), &ledger, Some(Evidence::numbered(number).digest()), None, &Key::usual(), &trust::usual())
    };
    for (number, added) in [(8, 1), (8, 0), (0, 0), (5, 0)] {
        let pushed = push_only(number).unwrap();
        let checkpoint = check_inclusion(&pushed.proof.unwrap(), &Evidence::numbered(number).bundle).unwrap();
        assert_eq!((pushed.added, checkpoint.origin(), checkpoint.size()), (added, ORIGIN, 7));
        assert!(checkpoint.is_signed_by(Key::usual().public_key()));
    }
    assert!(push_only(99).unwrap_err().to_string().contains("not in the local ledger"));
}

fn only_trusted_receipts_and_checkpoints_get_in(lab: &Lab) {
    let job = lab.job([0]);
    let stranger = Evidence::numbered(1).signed_by(&Key::new(2));
    stranger.append_to(&job).unwrap();
    Evidence::numbered(2).append_to(&job).unwrap();
    let push_as = |origin, key| push(&lab.home(), &Ledger::open(&job).unwrap(), None, origin, &key, &trust::usual());

    assert_eq!(push_as(None, Key::new(2)).unwrap_err().code(), Some(Code::ReceiptUntrusted));
    assert!(lab.pull().unwrap().checkpoint.is_none());
    let error = push_as(None, Key::usual()).unwrap_err();
    assert!(error.code() == Some(Code::ReceiptUntrusted) && error.to_string().contains(&stranger.digest().tagged()));
    assert_eq!(push_as(Some("another"), Key::usual()).unwrap_err().code(), Some(Code::LedgerFork));
    assert_eq!(lab.mirrored(), [0, 2]);
}

fn a_local_ledger_is_not_made_a_mirror(lab: &Lab) {
    let job = lab.job([0]);
    for _ in 0..2 {
        let error = pull(&lab.home(), &job, &trust::usual()).unwrap_err();
        assert!(error.code().is_none() && error.to_string().contains("separate file"), "{error}");
        push_all(&lab.home(), &job).unwrap();
    }
    assert_eq!(numbers_in(&job), [0]);
}

fn a_large_file_travels_in_parts(lab: &Lab) {
    let (job, large) = (lab.job([]), b"0123456".repeat(1_300_000));
    Evidence::with_outputs(0, &[(SARIF, &large), ("files/empty", b"")]).append_to(&job).unwrap();
    push_all(&lab.home(), &job).unwrap();
    lab.pull().unwrap();
    Ledger::open(&lab.path("mirror")).unwrap().export(0, &lab.path("out")).unwrap();
    assert!(fs::read(lab.path("out").join(SARIF)).unwrap() == large);
}

fn what_was_pruned_stays_pruned(lab: &Lab) {
    let (job, mirror) = (lab.job([0]), lab.path("mirror"));
    let leak = |number| Evidence::with_outputs(number, &[(SARIF, b"token=hunter2")]).append_to(&job).unwrap();
    Ledger::open(&job).unwrap().prune(0, &[]).unwrap();
    leak(1);
    push_all(&lab.home(), &job).unwrap();
    lab.pull().unwrap();
    assert_eq!(Ledger::open(&mirror).unwrap().check().unwrap().pruned, 1);

    Ledger::open(&mirror).unwrap().prune(1, &[]).unwrap();
    leak(2);
    push_all(&lab.home(), &job).unwrap();
    assert_eq!(lab.mirrored(), [0, 1, 2]);
    assert!(positions(&fs::read(&mirror).unwrap(), b"hunter2").is_empty());
}

#[test]
fn a_git_home_is_one_ref_in_a_sound_repository() {
    let lab = Lab::git();
    // More than one batch, so that a second commit is built on one that this process made.
    assert_eq!(lab.push(0..260).unwrap().added, 260);
    lab.push([300]).unwrap();
    assert_eq!(git(&lab.path("home"), &["for-each-ref", "--format=%(refname)"]), REF);
    assert_eq!(git(&lab.path("home"), &["rev-list", "--count", REF]), "3");
    git(&lab.path("home"), &["fsck", "--strict"]);
    assert_eq!(lab.mirrored().len(), 261);
}

#[test]
fn a_home_that_is_not_there_is_not_an_empty_one() {
    let lab = Lab::folder();
    let absent = |prefix| Home::open(&format!("{prefix}{}/absent%20one", lab.url), None).unwrap();
    for prefix in ["", "git+"] {
        let error = pull(&absent(prefix), &lab.path("mirror"), &trust::usual()).unwrap_err();
        assert!(error.code().is_none() && error.to_string().contains("absent"), "{error}");
    }
    push_all(&absent(""), &lab.job([0])).unwrap();
    assert!(lab.path("home/absent one/log").is_dir());
}
