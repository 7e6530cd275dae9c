//! Merges that `check` scanned: with a scan of the merge base, probes, and files that no scanner reads.

use serde_json::json;

use crate::lab::{DELETED, fake_table};
use crate::project::{POLICY, Project, codes, policy};

const SCOPE: &str = "[scope]\nunassigned = 'refuse-code'\nallow_empty = ['excluded', 'deleted']\n";
const KEYS: &str = "paths = ['**/*.py']\nfindings = 'new'\nsees = 'folder'\n\
                    probes = [{ paths = ['**/*.py'], append = 'eval(probe)' }]";

fn project() -> Project {
    let rules = policy(&(SCOPE.to_owned() + &fake_table("lint", KEYS, "", "lines=eval(")));
    Project::with(&[(POLICY, &rules), ("src/a.py", "eval(old)\n"), ("alone/x.py", "x = 1\n")])
}

#[track_caller]
fn open_and_check(project: &Project, pr: u64, files: &[(&str, &str)], expected: &str) {
    project.open(pr, &[]);
    project.amend(pr, files);
    let signed = format!("--key keys/scanseal.key --ledger ledger.redb --out evidence{pr}");
    project.check_change(&format!("--pr {pr} --head pr{pr} --run-id {pr} {signed}")).is(expected);
}

#[test]
fn the_audit_pairs_findings_and_shows_probes_as_the_gate_did() {
    let project = project();
    open_and_check(&project, 1, &[("src/a.py", "import os\neval(old)\n"), ("data.json", "{}\n")], "pass");
    open_and_check(&project, 2, &[("src/b.py", "eval(new)\n")], "fail finding.blocking");
    project.squash(1);
    project.squash(2);
    let audit = project.is_graded("exact non-passing");
    let passed = &audit["landings"][1];
    assert_eq!(passed["findings"][0]["class"], "baseline");
    assert_eq!(passed["files"][0]["probed"], true);
    assert_eq!(codes(&passed["notes"]), ["scope.unscanned"]);
    assert_eq!(passed["notes"][0]["paths"], json!(["data.json"]));
    assert_eq!(audit["landings"][0]["reasons"][0]["paths"], json!(["src/b.py"]));
}

#[test]
fn an_old_finding_stays_old_when_the_change_lands_on_another_base() {
    let project = project();
    open_and_check(&project, 1, &[("src/a.py", "import os\neval(old)\n")], "pass");
    open_and_check(&project, 2, &[("src/b.py", "b = 1\n")], "pass");
    project.merge(1);
    project.merge(2);
    project.is_graded("exact equivalent");
}

#[test]
fn data_alone_needs_no_receipt_and_is_named() {
    let project = project();
    project.push(&[("data.json", "{}\n")]);
    project.push(&[("run.txt", "#!/bin/sh\n")]);
    // Only so that there is a ledger.
    open_and_check(&project, 1, &[("src/b.py", "b = 1\n")], "pass");
    let audit = project.is_graded("not-applicable missing");
    assert_eq!(audit["landings"][1]["notes"][0]["paths"], json!(["data.json"]));
}

#[test]
fn a_deletion_beside_other_files_needs_a_receipt() {
    let project = project();
    project.push(&[("alone/x.py", DELETED)]);
    open_and_check(&project, 1, &[("src/old.py", DELETED)], "pass");
    project.squash(1);
    open_and_check(&project, 2, &[("src/b.py", "b = 1\n")], "pass");
    project.squash(2);
    project.push(&[("src/b.py", DELETED)]);
    project.is_graded("not-applicable exact exact missing");
}
