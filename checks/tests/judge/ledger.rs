//! The log that a verdict relies on is the policy's.

use scanseal_checks::facts::{LedgerFacts, Question};
use scanseal_schemas::verdict::{Code, Reason};

use crate::sketch::{Expect, Sketch};

const SHARED: &str = "[ledger]\nurl = 'file:///shared'";
const UNLOGGED: &str = "refused ledger.unlogged";

fn change(policy: &str) -> Sketch {
    Sketch::new(policy).added("a.py", "a\n")
}

fn untrusted() -> LedgerFacts {
    LedgerFacts::Consulted { objection: Some("a stranger signed it".into()), is_mirror: true }
}

#[test]
fn no_absent_local_or_untrusted_log_stands_in_for_a_shared_one() {
    change(SHARED).judge().is("pass");
    for (ledger, cause) in [
        (LedgerFacts::NotConsulted, "no copy of it was given"),
        (LedgerFacts::Consulted { objection: None, is_mirror: false }, "not a copy"),
        (untrusted(), "a stranger signed it"),
    ] {
        let report = change(SHARED).judge_facts(|facts| facts.ledger = ledger);
        assert!(report.is(UNLOGGED).reasons[0].message.contains(cause), "{cause}");
    }
    change(SHARED).judge_facts(|facts| facts.receipts[0].logging.is_absent = true).is(UNLOGGED);
}

#[test]
fn with_no_shared_log_those_are_notes() {
    for (ledger, note) in [(LedgerFacts::NotConsulted, "ledger.not_consulted"), (untrusted(), "ledger.unsigned")] {
        assert!(change("").judge_facts(|facts| facts.ledger = ledger).is("pass").note(note).is_some());
    }
}

#[test]
fn a_damaged_log_or_a_failed_push_refuses_a_clean_scan() {
    let fork = LedgerFacts::Unusable(Reason::new(Code::LedgerFork, "It forked.", "Look into it."));
    change("").judge_facts(|facts| facts.ledger = fork).is("refused ledger.fork");
    let failure = Some(("the disk is full".into(), "scanseal ledger push".into()));
    let report = change("").judge_facts(|facts| facts.receipts[0].logging.failure = failure);
    assert!(report.is(UNLOGGED).reasons[0].hint.ends_with("scanseal ledger push"));
}

#[test]
fn a_trial_needs_no_log_shows_no_receipt_and_says_so() {
    let report = change(SHARED).judge_facts(|facts| {
        let Question::Gate(expected) = std::mem::replace(&mut facts.question, Question::Landed) else { unreachable!() };
        facts.question = Question::SelfCheck { expected, scanners: ["lint".into()].into(), is_trial: true };
        facts.ledger = LedgerFacts::NotConsulted;
    });
    assert!(report.is("pass").note("check.unsigned").is_some() && report.receipts.is_empty());
}

#[test]
fn a_receipt_with_no_readable_scan_never_passes() {
    change("").judge_facts(|facts| facts.receipts[0].scan = None).is("refused coverage.missing");
}
