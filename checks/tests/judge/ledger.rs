//! The log that a verdict relies on is the policy's.

use scanseal_checks::facts::LedgerFacts;
use scanseal_checks::ledger::{CheckpointTrust, WholeLedger, fault, judge_whole};
use scanseal_schemas::verdict::full::FullReport;
use scanseal_schemas::verdict::{Code, Reason};

use crate::sketch::{Expect, as_self_check, one_file};

const SHARED: &str = "[ledger]\nurl = 'file:///shared'";
/// The key is the example of RFC 8410.
const NAMED: &str = "origin = 'acme.example/log'\nkeys = ['''\n-----BEGIN PUBLIC KEY-----\n\
                     MCowBQYDK2VwAyEAGb9ECWmEzf6FQbrBZ9w7lshQhqowtrbLDFw4rXAxZuE=\n-----END PUBLIC KEY-----\n''']";
const UNLOGGED: &str = "refused ledger.unlogged";

fn untrusted() -> LedgerFacts {
    LedgerFacts::Consulted { objection: Some("a stranger signed it".into()), is_mirror: true }
}

#[test]
fn no_absent_local_or_untrusted_log_stands_in_for_a_shared_one() {
    one_file(SHARED).judge().is("pass");
    for (ledger, cause) in [
        (LedgerFacts::NotConsulted, "no copy of it was given"),
        (LedgerFacts::Consulted { objection: None, is_mirror: false }, "not a copy"),
        (untrusted(), "a stranger signed it"),
    ] {
        let report = one_file(SHARED).judge_facts(|facts| facts.ledger = ledger);
        assert!(report.is(UNLOGGED).reasons[0].message.contains(cause), "{cause}");
    }
    one_file(SHARED).judge_facts(|facts| facts.receipts[0].logging.is_absent = true).is(UNLOGGED);
}

#[test]
fn with_no_shared_log_those_are_notes() {
    for (ledger, note) in [(LedgerFacts::NotConsulted, "ledger.not_consulted"), (untrusted(), "ledger.unsigned")] {
        assert!(one_file("").judge_facts(|facts| facts.ledger = ledger).is("pass").note(note).is_some());
    }
}

#[test]
fn a_damaged_log_or_a_failed_push_refuses_a_clean_scan() {
    let fork = LedgerFacts::Unusable(Reason::new(Code::LedgerFork, "It forked.", "Look into it."));
    one_file("").judge_facts(|facts| facts.ledger = fork).is("refused ledger.fork");
    let failure = Some(("the disk is full".into(), "scanseal ledger push".into()));
    let report = one_file("").judge_facts(|facts| facts.receipts[0].logging.failure = failure);
    assert!(report.is(UNLOGGED).reasons[0].hint.ends_with("scanseal ledger push"));
}

#[test]
fn a_trial_needs_no_log_shows_no_receipt_and_says_so() {
    let report = one_file(SHARED).judge_facts(|facts| {
        as_self_check(facts, "lint", true);
        facts.ledger = LedgerFacts::NotConsulted;
    });
    assert!(report.is("pass").note("check.unsigned").is_some() && report.receipts.is_empty());
}

#[test]
fn a_receipt_with_no_readable_scan_never_passes() {
    one_file("").judge_facts(|facts| facts.receipts[0].scan = None).is("refused coverage.missing");
}

#[test]
fn a_log_that_is_named_by_its_origin_may_be_any_copy_under_a_trusted_checkpoint() {
    for policy in [format!("[ledger]\n{NAMED}"), format!("{SHARED}\n{NAMED}")] {
        let judge = |ledger| one_file(&policy).judge_facts(|facts| facts.ledger = ledger);
        judge(LedgerFacts::Consulted { objection: None, is_mirror: false }).is("pass").notes("");
        judge(untrusted()).is(UNLOGGED).says("a stranger signed it");
    }
}

#[test]
fn only_a_policy_with_an_origin_demands_a_proof() {
    let judge = |policy| one_file(policy).judge_receipt(|given| given.logging.lacks_proof = Some("it has none".into()));
    judge(SHARED).is("pass");
    judge(&format!("[ledger]\n{NAMED}")).is(UNLOGGED).says("in the log `acme.example/log`: it has none.");
}

#[test]
fn a_local_ledger_will_do_where_the_policy_names_none() {
    let local = LedgerFacts::Consulted { objection: None, is_mirror: false };
    one_file("").judge_facts(|facts| facts.ledger = local).is("pass").notes("");
}

#[test]
fn with_no_receipt_the_lack_of_a_ledger_is_not_mentioned() {
    let report = one_file(SHARED).judge_facts(|facts| {
        facts.ledger = LedgerFacts::NotConsulted;
        facts.receipts.clear();
    });
    report.is("refused receipt.missing").notes("");
}

fn whole(edit: fn(&mut WholeLedger)) -> FullReport {
    let mut ledger = WholeLedger {
        origin: "log".into(),
        entries: 5,
        pruned_files: 0,
        checkpoint: CheckpointTrust::Trusted,
        untrusted: Vec::new(),
        saved_size: Some(3),
    };
    edit(&mut ledger);
    judge_whole(&ledger).into_report()
}

#[test]
fn a_whole_ledger_is_said_to_have_only_grown_if_a_saved_checkpoint_shows_it() {
    let summary = "The log `log` is whole, with 5 receipts";
    assert_eq!(whole(|_| {}).is("pass").notes("").summary, format!("{summary}, and has only grown since it had 3."));
    let unpinned = whole(|ledger| ledger.saved_size = None);
    assert_eq!(unpinned.is("pass").notes("ledger.unpinned").summary, format!("{summary}."));
}

#[test]
fn a_rejected_checkpoint_refuses_a_ledger_and_lesser_faults_are_notes() {
    let rejected = whole(|ledger| ledger.checkpoint = CheckpointTrust::Rejected("a stranger signed it".into()));
    rejected.is("refused ledger.corrupt").says("a stranger signed it");
    whole(|ledger| ledger.checkpoint = CheckpointTrust::RightlyUnsigned).is("pass").notes("ledger.unsigned");
    assert_eq!(
        whole(|ledger| ledger.pruned_files = 1).is("pass").notes("ledger.pruned").notes[0].message,
        "1 file pruned."
    );
    let untrusted = whole(|ledger| ledger.untrusted = vec![2, 4]);
    let note = &untrusted.is("pass").notes("ledger.untrusted").notes[0];
    assert!(note.message.starts_with("2 receipts of the log, first at entry 2,"), "{note:?}");
}

#[test]
fn each_fault_of_a_log_has_its_own_remedy() {
    for (code, remedy) in [
        (Code::LedgerRollback, "Keep both copies"),
        (Code::LedgerFork, "Keep both copies"),
        (Code::LedgerUnlogged, "run that job again"),
        (Code::ReceiptUntrusted, "--trusted-key"),
        (Code::LedgerCorrupt, "Restore the ledger"),
    ] {
        let reason = fault(code, "It is wrong.".into());
        assert!(reason.code == code && reason.hint.contains(remedy), "{reason:?}");
    }
}
