//! The scanner reported the known-bad file.

use scanseal_checks::facts::{Filed, Scan};
use scanseal_schemas::Sha256;
use scanseal_schemas::observations::PlantedCanary;
use scanseal_schemas::verdict::Severity;

use crate::sketch::{Expect, Sketch, Vary, at, one_file, path, paths};

const SILENT: &str = "refused coverage.canary";

fn guarded() -> Sketch {
    one_file("canary = { path = 'canary.py', content = 'eval(x)' }")
}

fn plant(scan: &mut Scan, content: &str) {
    scan.observed.canary = Some(PlantedCanary { path: path("canary.py"), sha256: Sha256::of(content.as_bytes()) });
    scan.reported.canary = Some(path("canary.py"));
}

#[test]
fn a_reported_canary_is_no_finding() {
    let report = guarded().finds(at("canary.py", 1)).judge_scan(|scan| plant(scan, "eval(x)"));
    assert_eq!(report.is("pass").classes(), "");
}

#[test]
fn the_canary_must_be_the_policys() {
    guarded().judge().is(SILENT).says("was not given the policy's canary");
    let other = guarded().finds(at("canary.py", 1)).judge_scan(|scan| plant(scan, "exec(x)"));
    other.is(SILENT).says("was not given the policy's canary");
}

#[test]
fn only_a_standing_finding_in_that_very_file_reports_it() {
    for other in [
        at("a.py", 1),
        at("canary.py", 1).suppressed(),
        at("canary.py", 1).placed(|place| place.candidates = paths(&["canary.py", "sub/canary.py"]).into()),
        Filed { withdrawn: Some("mistaken".into()), ..at("canary.py", 1) },
        Filed { self_negating: true, ..at("canary.py", 1) },
    ] {
        let report = guarded().finds(other.rated(Severity::Low)).judge_scan(|scan| plant(scan, "eval(x)"));
        assert_eq!(report.is(SILENT).says("did not report the canary").paths(), ["canary.py"]);
    }
}

#[test]
fn an_earlier_try_does_not_report_it_for_the_last() {
    let report = guarded().finds(at("canary.py", 1)).judge_scan(|scan| {
        plant(scan, "eval(x)");
        scan.reported.of_earlier_tries = 1;
    });
    report.is(SILENT);
}

#[test]
fn a_finding_that_lies_in_the_change_too_is_not_dropped_as_the_canarys() {
    let mut finding = at("canary.py", 1);
    finding.places.extend(at("a.py", 1).places);
    assert_eq!(guarded().finds(finding).judge_scan(|scan| plant(scan, "eval(x)")).blocking(), "a.py:1");
}
