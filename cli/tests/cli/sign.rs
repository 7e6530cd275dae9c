//! `scope`, a scan by the caller, and `sign`.

use crate::lab::{Done, Lab, fake};

/// Scopes and scans, and returns the work folder. The SARIF is beside it.
pub(crate) fn scanned(lab: &Lab, habits: &str) -> String {
    let work = lab.fresh("work");
    Done::of(&mut lab.in_context(&format!("scope --out {work}"), &[])).succeeds();
    let mut scanner = lab.command("sh");
    scanner.args(&fake(habits)[1..]).env("SCANSEAL_SCOPE", lab.path(&work).join("tree"));
    Done::of(scanner.env("SCANSEAL_SARIF", lab.path(format!("{work}.sarif"))));
    work
}

pub(crate) fn sign(lab: &Lab, work: &str, flags: &str) -> Done {
    let seal = format!("--key keys/scanseal.key --ledger ledger.redb --out {work}-evidence --format json");
    lab.scanseal(&format!("sign --work {work} --sarif {work}.sarif {seal} {flags}"))
}

#[test]
fn with_no_reads_watched_the_scanner_must_list_its_files() {
    let lab = Lab::new();
    for (habits, expected) in
        [("declare", "pass"), ("", "refused coverage.missing"), ("no-output", "refused scan.incomplete")]
    {
        let work = scanned(&lab, habits);
        sign(&lab, &work, "--exit-code 0").is(expected);
        lab.verify(&format!("{work}-evidence")).is(expected);
    }
}

#[test]
fn the_work_folder_is_not_believed() {
    let lab = Lab::new();
    let work = scanned(&lab, "declare write=src/a.py");
    lab.write(format!("{work}/manifest.json"), r#"{"files": []}"#);
    sign(&lab, &work, "--exit-code 0").is("refused scope.modified");
}

#[test]
fn the_receipt_is_for_the_commit_that_was_scoped() {
    let lab = Lab::new();
    let work = scanned(&lab, "declare");
    lab.commit(&[("src/a.py", "late = 1\n")], "Late");
    sign(&lab, &work, "--exit-code 0 --pr 8").is_error("fixed by `scope`");
    sign(&lab, &work, "--exit-code 0").is("pass");
    lab.verify(&format!("{work}-evidence")).is("refused stale.head");
}

#[test]
fn a_report_that_was_promised_must_be_there() {
    let lab = Lab::new();
    sign(&lab, &scanned(&lab, "declare"), "--exit-code 0 --report absent.md").is("refused report.missing");
}

#[test]
fn a_ledger_that_cannot_be_written_loses_no_evidence() {
    let lab = Lab::new();
    lab.write("ledger.redb", "damaged");
    let work = scanned(&lab, "declare");
    let report = sign(&lab, &work, "--exit-code 0").is("refused ledger.unlogged");
    assert!(report["reasons"][0]["hint"].as_str().unwrap().contains("scanseal ledger import"));
    assert_eq!(lab.read("ledger.redb"), "damaged");
    lab.verify(&format!("{work}-evidence")).is("pass");
}
