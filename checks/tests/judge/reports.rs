//! What becomes of a report that the heuristics find fault with.

use scanseal_checks::facts::{ReportFacts, Scan};

use crate::sketch::{Expect, Sketch, one_file, review_everything};

fn with_a_doubtful_report(scan: &mut Scan) {
    scan.reports = vec![ReportFacts {
        is_present: true,
        hollow: Some("holds nothing specific".into()),
        unfiled_vulnerability: Some("We found an injection.".into()),
        ..ReportFacts::default()
    }];
}

#[test]
fn the_policy_makes_it_a_reason_or_a_note() {
    let judge = |keys| Sketch::new(keys).added("a.py", "a\n").judge_scan(with_a_doubtful_report);
    assert!(judge("").is("refused report.hollow report.contradiction").note("report.hollow").is_none());
    let noted = judge("reports = 'note'");
    assert!(noted.is("pass").note("report.hollow").unwrap().message.ends_with("report holds nothing specific."));
    assert!(noted.note("report.contradiction").unwrap().message.ends_with("We found an injection."));
}

#[test]
fn a_report_is_due_from_strix_and_from_a_scanner_that_was_asked_for_one() {
    one_file("").judge_scan(|scan| scan.observed.expects_report = true).is("refused report.missing");
    let report = Sketch::of("strix", "").added("a.py", "a\n").judge_scan(|scan| {
        review_everything(scan);
        scan.reports.push(ReportFacts { run: Some("runs/2".into()), ..ReportFacts::default() });
    });
    report.is("refused report.missing").says("strix finished without a report in runs/2.");
}

#[test]
fn a_template_is_refused_whatever_the_policy() {
    let report = one_file("reports = 'note'").judge_scan(|scan| scan.reports[0].placeholder = Some("[summary]".into()));
    report.is("refused report.template").compares("an account of this change", "[summary]");
}
