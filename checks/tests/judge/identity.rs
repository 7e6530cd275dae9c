//! The receipt is for this repository, pull request and run, and is the pinned one.

use scanseal_checks::facts::Question;
use scanseal_schemas::Sha256;
use scanseal_schemas::receipt::{Repository, Run};

use crate::sketch::{Expect, as_self_check, expected, one_file};

fn repository(name: &str, server: Option<&str>, id: Option<&str>) -> Repository {
    Repository { name: name.into(), server: server.map(Into::into), id: id.map(Into::into) }
}

#[test]
fn the_name_must_be_the_same_and_so_must_a_server_or_an_id_that_both_sides_know() {
    let judge = |own: &Repository, signed: &Repository| {
        one_file("").judge_facts(|facts| {
            expected(facts).repository = own.clone();
            facts.receipts[0].receipt.repository = signed.clone();
        })
    };
    let own = repository("acme/app", Some("git.example"), Some("1"));
    let only_named = repository("Acme/App", None, None);
    for (own, signed) in [(&own, &own), (&own, &only_named), (&only_named, &own)] {
        judge(own, signed).is("pass");
    }
    for (signed, described) in [
        (repository("acme/web", None, None), "acme/web"),
        (repository("acme/app", Some("other.example"), None), "acme/app on other.example"),
        (repository("acme/app", None, Some("2")), "acme/app (id 2)"),
    ] {
        judge(&own, &signed).is("refused mismatch.repository").compares("acme/app on git.example (id 1)", described);
    }
}

#[test]
fn both_sides_must_name_the_same_pull_request() {
    let judge = |pr| one_file("").judge_receipt(|given| given.receipt.pr = pr);
    judge(Some(8)).is("refused mismatch.pr").compares("#7", "#8");
    judge(None).is("refused mismatch.pr").compares("#7", "no pull request");
    one_file("").judge_facts(|facts| expected(facts).pr = None).is("refused mismatch.pr");
}

#[test]
fn the_run_must_be_the_same_if_one_is_expected() {
    let judge = |run| one_file("").judge_receipt(|given| given.receipt.run = run);
    judge(Some(Run { id: "99".into(), attempt: 1 })).is("refused mismatch.run").compares("100", "99");
    judge(None).is("refused mismatch.run").compares("100", "no run");
    one_file("").judge_facts(|facts| expected(facts).run_id = None).is("pass");
}

#[test]
fn an_earlier_attempt_counts_and_a_later_one_cannot_exist() {
    let judge = |attempt| {
        one_file("").judge_facts(|facts| {
            expected(facts).attempt = Some(2);
            facts.receipts = vec![one_file("").receipt(attempt)];
        })
    };
    judge(1).is("pass");
    judge(2).is("pass");
    judge(3).is("refused mismatch.run").compares("at most attempt 2", "attempt 3");
}

#[test]
fn a_self_check_compares_the_context_and_an_audit_does_not() {
    let self_check = one_file("").judge_facts(|facts| {
        facts.receipts[0].receipt.pr = Some(8);
        as_self_check(facts, "lint", false);
    });
    self_check.is("refused mismatch.pr");
    let audit = one_file("").judge_facts(|facts| {
        facts.receipts[0].receipt.pr = Some(8);
        facts.question = Question::Landed;
    });
    audit.is("pass");
}

#[test]
fn the_receipts_must_be_exactly_the_pinned_ones() {
    let (own, other) = (one_file("").receipt(1).digest, Sha256::of(b"other"));
    let judge = |pins: &[Sha256]| one_file("").judge_facts(|facts| expected(facts).pins = pins.into());
    judge(&[own]).is("pass");
    judge(&[other]).is("refused mismatch.receipt").compares(other.tagged(), own.tagged());
    judge(&[own, other]).is("refused mismatch.receipt").says(&format!("{} was not given", other.tagged()));
}

#[test]
fn a_pin_that_was_not_met_is_named_beside_other_reasons_but_not_where_no_receipt_was_given() {
    let pins = vec![one_file("").receipt(1).digest, Sha256::of(b"other")];
    let for_another_pr = one_file("").judge_facts(|facts| {
        expected(facts).pins = pins.clone();
        expected(facts).pr = Some(8);
    });
    for_another_pr.is("refused mismatch.pr mismatch.receipt");
    let with_none = one_file("").judge_facts(|facts| {
        expected(facts).pins = pins;
        facts.receipts.clear();
    });
    with_none.is("refused receipt.missing");
}

#[test]
fn an_empty_pin_does_not_mean_that_any_receipt_will_do() {
    let report = one_file("").judge_facts(|facts| expected(facts).lacks_a_pin = true);
    report.is("refused receipt.missing").says("--expect-receipt is empty");
}
