//! The receipts of a divided scan add up, and leave no part of the change out.

use scanseal_checks::facts::{LaterAttempt, ReceiptFacts};
use scanseal_schemas::Sha256;
use scanseal_schemas::verdict::Severity;
use scanseal_schemas::verdict::full::FullReport;

use crate::sketch::{Expect, Sketch, Vary, as_self_check, ask_for, at, object};

const MISSING: &str = "refused coverage.missing";

fn change(keys: &str) -> Sketch {
    Sketch::new(keys).added("a.py", "a\n").added("b.py", "b\n")
}

fn shard(name: &str, files: &[&str]) -> ReceiptFacts {
    ask_for(change("").receipt(1), Some(name), files)
}

fn blind(mut given: ReceiptFacts) -> ReceiptFacts {
    given.scan.as_mut().unwrap().observed.reads = None;
    given
}

fn never_started(mut given: ReceiptFacts) -> ReceiptFacts {
    given.receipt.tries.clear();
    given
}

fn verify(receipts: Vec<ReceiptFacts>) -> FullReport {
    change("").judge_facts(|facts| facts.receipts = receipts)
}

fn self_check(receipts: Vec<ReceiptFacts>) -> FullReport {
    change("").judge_facts(|facts| {
        facts.receipts = receipts;
        as_self_check(facts, "lint", false);
    })
}

#[test]
fn each_shard_vouches_for_its_own_files() {
    let report = verify(vec![shard("1/2", &["a.py"]), shard("2/2", &["b.py"])]);
    let vouching = report.is("pass").files.iter().map(|full| full.receipt.as_ref().unwrap());
    assert!(vouching.eq(report.receipts.iter().map(|receipt| &receipt.digest)), "{report:#?}");
    assert_eq!(verify(vec![shard("1/2", &["a.py"]), blind(shard("2/2", &["b.py"]))]).is(MISSING).paths(), ["b.py"]);
}

#[test]
fn a_missing_shard_is_named_whatever_min_coverage_says() {
    let lenient = change("min_coverage = 0.1");
    let report =
        lenient.judge_facts(|facts| facts.receipts = vec![ask_for(lenient.receipt(1), Some("2/3"), &["a.py"])]);
    assert_eq!(report.is(MISSING).advises("Run shard 1/3 and 3/3,").paths(), ["b.py"]);
}

#[test]
fn a_later_pass_makes_up_for_an_earlier_one_and_is_not_enough_alone() {
    let mut first = change("").receipt(1);
    first.scan.as_mut().unwrap().observed.reads.as_mut().unwrap().files.truncate(1);
    let second = || ask_for(change("").receipt(1), None, &["b.py"]);
    verify(vec![first, second()]).is("pass").notes("");
    assert_eq!(verify(vec![second()]).is(MISSING).advises("the folders of its passes").paths(), ["a.py"]);
    self_check(vec![second()]).is(MISSING);
}

#[test]
fn a_shards_own_job_is_judged_by_its_share_alone() {
    let summary = format!("lint covered 1 file in this shard at {}, with no blocking finding.", object("head").short());
    let report = self_check(vec![shard("1/2", &["a.py"])]);
    assert_eq!((&report.is("pass").summary, report.files.len()), (&summary, 1));
    let unread = self_check(vec![blind(shard("1/2", &["a.py"]))]);
    assert_eq!(unread.is(MISSING).compares("100% covered", "at most 1 of 2 files").paths(), ["a.py"]);
}

#[test]
fn only_a_shard_with_no_file_need_not_start_the_scanner() {
    let idle = || never_started(shard("2/2", &[]));
    assert_eq!(self_check(vec![idle()]).is("not-applicable").summary, "No file of this change falls to this shard.");
    verify(vec![shard("1/2", &["a.py", "b.py"]), idle()]).is("pass");
    verify(vec![idle()]).is(MISSING);
    self_check(vec![never_started(shard("1/2", &["a.py"]))]).is("refused scan.incomplete");
}

#[test]
fn a_finding_that_two_shards_report_counts_once() {
    let judge = |second| {
        let finding = |name, file, filed| ask_for(change("").finds(filed).receipt(1), Some(name), &[file]);
        verify(vec![finding("1/2", "a.py", at("a.py", 1)), finding("2/2", "b.py", second)]).classes()
    };
    assert_eq!(judge(at("a.py", 1)), "blocking");
    for other in [at("b.py", 1), at("a.py", 1).of_rule("R2"), at("a.py", 1).rated(Severity::Critical)] {
        assert_eq!(judge(other), "blocking blocking");
    }
}

#[test]
fn running_one_shard_again_replaces_only_that_shard() {
    let again = |name, files: &[&str]| ask_for(change("").receipt(2), Some(name), files);
    verify(vec![shard("1/2", &["a.py"]), again("2/2", &["b.py"])]).is("pass").notes("");
    let same = verify(vec![shard("1/2", &["a.py"]), blind(shard("2/2", &["b.py"])), again("2/2", &["b.py"])]);
    same.is("pass").notes("scan.superseded");
    verify(vec![shard("1/2", &["a.py"]), again("2/3", &["b.py"])]).is(MISSING).notes("scan.superseded");
}

#[test]
fn a_later_attempt_in_the_ledger_makes_only_its_own_shard_stale() {
    for (later, verdict) in [("2/2", "pass"), ("1/2", "refused stale.attempt"), ("2/3", "refused stale.attempt")] {
        let mut first = shard("1/2", &["a.py"]);
        first.later_attempts.push(LaterAttempt { digest: Sha256::of(b"later"), attempt: 2, shard: later.parse().ok() });
        verify(vec![first, shard("2/2", &["b.py"])]).is(verdict);
    }
}
