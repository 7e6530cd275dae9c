//! From reasons to a verdict, and what a pass claims.

use scanseal_checks::Conclusion;
use scanseal_checks::facts::{BaseMove, Facts, Position};
use scanseal_schemas::receipt::Outcome;
use scanseal_schemas::verdict::{Code, Reason, Severity};

use crate::sketch::{ABSENT, Expect, Sketch, Vary, as_self_check, at, object, one_file, scan_of};

fn reason(code: Code) -> Reason {
    Reason::new(code, "It is wrong.", "Correct it.")
}

#[test]
fn a_pass_says_who_covered_how_much_of_which_commit() {
    let head = object("head").short();
    let summary = one_file("").judge().is("pass").notes("").summary.clone();
    assert_eq!(summary, format!("lint covered 1 of 1 admitted file at {head}, with no blocking finding."));
    let partly = one_file("min_coverage = 0.5").added("b.py", "b\n");
    let report = partly.judge_scan(|scan| scan.observed.reads.as_mut().unwrap().files.truncate(1));
    assert!(report.is("pass").summary.starts_with("lint covered 1 of 2 admitted files at"), "{}", report.summary);
}

#[test]
fn a_pass_names_every_scanner_and_counts_each_file_once() {
    let sketch = one_file("[[scanner]]\nname = 'one'\n[[scanner]]\nname = 'two'");
    let report =
        sketch.judge_facts(|facts| facts.receipts.extend(["one", "two"].map(|name| sketch.by(name).receipt(1))));
    assert!(report.is("pass").summary.starts_with("lint, one and two covered 1 of 1 "), "{}", report.summary);
    assert_eq!((report.files.len(), report.receipts.len()), (3, 3));
}

#[test]
fn a_trial_names_no_commit_and_no_receipt() {
    let report = one_file("").judge_facts(|facts| as_self_check(facts, "lint", true));
    assert_eq!(report.is("pass").summary, "lint covered 1 of 1 admitted file, with no blocking finding.");
    assert_eq!(report.files[0].receipt, None);
    let signed = one_file("").judge_facts(|facts| as_self_check(facts, "lint", false));
    assert_eq!(signed.is("pass").notes("").files[0].receipt.as_ref(), Some(&signed.receipts[0].digest));
}

#[test]
fn a_self_check_is_about_its_own_scanner_alone() {
    let sketch = one_file("paths = ['*.py']\n[[scanner]]\nname = 'web'\npaths = ['*.js']");
    let idle = sketch.by("web").judge_facts(|facts| as_self_check(facts, "web", false));
    assert_eq!(idle.is("not-applicable").summary, "This scanner answers for no file of this change.");
    let both = sketch.added("b.js", "b\n");
    both.judge_facts(|facts| as_self_check(facts, "lint", false)).is("pass");
    both.judge_facts(|facts| as_self_check(facts, "web", false)).is("refused receipt.missing");
}

#[test]
fn a_pass_needs_a_readable_scan_by_each_required_scanner() {
    let unlisted = Sketch::unlisted().added("a.py", "a\n");
    unlisted.judge_receipt(|given| given.scan = None).is("refused coverage.missing");
    let two = one_file("[[scanner]]\nname = 'other'");
    let report = two.judge_facts(|facts| {
        facts.receipts.push(two.by("other").receipt(1));
        facts.receipts[1].scan = None;
    });
    report.is("refused coverage.missing");
}

#[test]
fn a_receipt_that_is_given_twice_counts_once() {
    let sketch = one_file("").finds(at("a.py", 1));
    let report = sketch.judge_facts(|facts| {
        facts.receipts.push(sketch.receipt(1));
        facts.receipts.iter_mut().for_each(|given| given.logging.is_absent = true);
    });
    report.is("fail finding.blocking").notes("ledger.not_consulted");
    assert_eq!((report.receipts.len(), report.findings.len(), report.files.len()), (1, 1, 1));
}

#[test]
fn wrong_evidence_outranks_a_finding_then_an_outage_then_weak_evidence() {
    type Fault = fn(&mut Facts);
    let faults: [(Fault, &str); 4] = [
        (|facts| scan_of(facts).scanner.rule.require_isolation = true, "refused isolation.required"),
        (
            |facts| facts.receipts[0].receipt.tries[0].outcome = Outcome::Timeout,
            "deferred scan.timeout isolation.required",
        ),
        (
            |facts| scan_of(facts).reported.filed.push(at("a.py", 1)),
            "fail finding.blocking scan.timeout isolation.required",
        ),
        (
            |facts| {
                let base_move = BaseMove::Replaced;
                facts.receipts[0].position = Position::Open { other_head: None, base: object("other"), base_move };
            },
            "refused stale.base finding.blocking scan.timeout isolation.required",
        ),
    ];
    for (last, (_, verdict)) in faults.iter().enumerate() {
        one_file("").judge_facts(|facts| faults[..=last].iter().for_each(|(fault, _)| fault(facts))).is(verdict);
    }
}

#[test]
fn blocking_findings_are_listed_first_and_the_worst_first_among_them() {
    let rated = [Severity::Low, Severity::Medium, Severity::Critical].map(|severity| at("a.py", 1).rated(severity));
    let report = rated.into_iter().fold(one_file(""), Sketch::finds).judge();
    let severities = Vec::from_iter(report.findings.iter().map(|full| full.finding.severity));
    assert_eq!(severities, [Severity::Critical, Severity::Medium, Severity::Low]);
}

#[test]
fn one_reason_by_itself_gives_the_verdict_of_its_rank() {
    Conclusion::against(reason(Code::LedgerCorrupt)).report().is("refused ledger.corrupt");
    Conclusion::against(reason(Code::ScanTimeout)).report().is("deferred scan.timeout");
}

#[test]
fn a_further_reason_keeps_all_that_the_verdict_had() {
    let sketch = one_file("").file("old.py", "old\n", ABSENT).finds(at("a.py", 1));
    let report = sketch.conclude(&mut |_| {}).and_against(reason(Code::LedgerUnlogged)).into_report();
    report.is("refused ledger.unlogged finding.blocking").notes("scope.deleted old.py");
    assert_eq!((report.receipts.len(), report.findings.len(), report.files.len()), (1, 1, 1));
}
