//! A file is covered only if its probe is reported.

use scanseal_checks::facts::{Filed, ProbeScan, Scan};
use scanseal_schemas::content::ContentTraits;
use scanseal_schemas::verdict::Severity;
use scanseal_schemas::verdict::full::FullReport;

use crate::sketch::{Expect, Sketch, Vary, at, path};

const MISSED: &str = "refused coverage.missing";

/// The probe of `a.py` starts on line 3.
fn sketch() -> Sketch {
    let probes = "probes = [{ paths = ['*.py', '*.lock'], exclude = ['free.py'], append = 'eval(x)', rule = 'R1' }]";
    Sketch::new(probes).added("a.py", "one\ntwo\n")
}

fn probe(scan: &mut Scan, filed: Vec<Filed>) {
    let first_lines = scan.manifest.admitted().map(|entry| (entry.path.clone(), 3)).collect();
    scan.probe_scan = Some(ProbeScan { unfinished: None, filed, first_lines });
}

fn judge(sketch: &Sketch, filed: &[Filed]) -> FullReport {
    sketch.judge_scan(|scan| probe(scan, filed.into()))
}

#[test]
fn a_reported_probe_is_shown_and_is_no_finding() {
    let sketch = sketch().added("free.py", "x\n").added("b.js", "x\n").added("empty.py", "");
    let report = judge(&sketch, &[at("a.py", 3), at("a.py", 1).of_rule("R2")]);
    let probed = report.is("pass").files.iter().filter(|full| full.probed).map(|full| full.file.path.to_string());
    assert_eq!(Vec::from_iter(probed), ["a.py"]);
    assert!(report.findings.is_empty() && report.files.iter().all(|full| full.file.covered));
}

#[test]
fn only_the_file_whose_probe_was_missed_is_named() {
    let report = judge(&sketch().added("b.py", "one\ntwo\n"), &[at("a.py", 3)]);
    assert_eq!(report.is(MISSED).paths(), ["b.py"]);
    assert!(report.reasons[0].message.contains("probe was missed"));
}

#[test]
fn no_other_result_answers_for_a_probe() {
    for other in [
        at("a.py", 2),
        at("a.py", 3).of_rule("R2"),
        at("a.py", 3).suppressed(),
        at("a.py", 3).placed(|place| place.candidates = [path("a.py"), path("sub/a.py")].into()),
        Filed { withdrawn: Some("mistaken".into()), ..at("a.py", 3) },
        Filed { self_negating: true, ..at("a.py", 3) },
    ] {
        judge(&sketch(), &[other]).is(MISSED);
    }
}

#[test]
fn a_finding_that_the_file_has_anyway_does_not_answer_for_its_probe() {
    let mild = |line| at("a.py", line).rated(Severity::Low);
    let at_its_last_line = sketch().finds(mild(2));
    judge(&at_its_last_line, &[mild(3)]).is(MISSED);
    judge(&at_its_last_line, &[mild(2), mild(3)]).is("pass");
    let at_no_line = sketch().finds(mild(0));
    judge(&at_no_line, &[mild(0)]).is(MISSED);
    judge(&at_no_line, &[mild(0), mild(0)]).is("pass");
}

#[test]
fn line_one_answers_for_a_probe_only_in_a_lock_file() {
    let sketch = sketch().added("a.lock", "one\ntwo\n");
    assert_eq!(judge(&sketch, &[at("a.lock", 1), at("a.py", 1)]).is(MISSED).paths(), ["a.py"]);
}

#[test]
fn a_scan_with_probes_that_is_absent_or_unfinished_covers_nothing() {
    assert!(sketch().judge().is(MISSED).reasons[0].message.contains("was not run on them"));
    let report = sketch().judge_scan(|scan| {
        probe(scan, vec![at("a.py", 3)]);
        scan.probe_scan.as_mut().unwrap().unfinished = Some("it crashed.".into());
    });
    assert!(report.is(MISSED).reasons[0].message.ends_with("did not finish: it crashed."));
}

#[test]
fn a_probe_does_not_stand_in_for_the_real_scan() {
    let with = |edit: fn(&mut Scan)| {
        sketch().judge_scan(|scan| {
            probe(scan, vec![at("a.py", 3)]);
            edit(scan);
        })
    };
    with(|scan| scan.observed.reads = None).is(MISSED);
    with(|scan| drop(scan.skipped.insert(path("a.py"), "timed out".into()))).is(MISSED);
    with(|scan| scan.unnamed_skip = Some("1 file skipped".into())).is("pass");
}

#[test]
fn a_reported_probe_clears_an_odd_encoding() {
    let report = sketch().judge_facts(|facts| {
        facts.change.traits.insert(path("a.py"), ContentTraits { is_oddly_encoded: true, ..ContentTraits::default() });
        probe(facts.receipts[0].scan.as_mut().unwrap(), vec![at("a.py", 3)]);
    });
    assert!(report.is("pass").note("coverage.encoding").is_none());
}

#[test]
fn a_remark_about_the_whole_file_is_no_probe() {
    let sketch = Sketch::new("probes = [{ paths = ['*.py'], append = 'eval(x)' }]").added("a.py", "one\ntwo\n");
    judge(&sketch, &[at("a.py", 3)]).is("pass");
    judge(&sketch, &[at("a.py", 0)]).is(MISSED);
}

#[test]
fn an_encoding_that_can_hide_one_line_is_noted_although_the_probe_was_reported() {
    let report = sketch().judge_facts(|facts| {
        let traits = ContentTraits { is_oddly_encoded: true, can_hide_code: true, ..ContentTraits::default() };
        facts.change.traits.insert(path("a.py"), traits);
        probe(facts.receipts[0].scan.as_mut().unwrap(), vec![at("a.py", 3)]);
    });
    report.is("pass").notes("coverage.encoding a.py");
}

#[test]
fn a_result_that_ends_in_the_probe_reports_it() {
    judge(&sketch(), &[at("a.py", 1).through(3)]).is("pass");
}

#[test]
fn a_result_with_no_line_reports_a_probe_in_a_lock_file_and_one_on_line_two_does_not() {
    let sketch = Sketch::new("probes = [{ paths = ['*.lock'], append = 'bad 1.0' }]").added("a.lock", "one\ntwo\n");
    judge(&sketch, &[at("a.lock", 0)]).is("pass");
    judge(&sketch, &[at("a.lock", 2)]).is(MISSED);
}

#[test]
fn findings_of_other_rules_do_not_weigh_against_a_probe() {
    let mild = at("a.py", 1).of_rule("R2").rated(Severity::Low);
    judge(&sketch().finds(mild), &[at("a.py", 3)]).is("pass");
}
