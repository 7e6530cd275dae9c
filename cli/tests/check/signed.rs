//! `check` that leaves evidence.

use serde_json::json;

use crate::lab::{CHANGE, DELETED, Done, Lab, fake_table};
use crate::support::{BLOCKED, PROBES, assert_says, each, lab, lint, paths};

const SIGNED: &str = "--key keys/scanseal.key --ledger ledger.redb";

fn two_scanners(keys: &str) -> Lab {
    let rules = lint(&format!("findings = 'new'\n{PROBES}{keys}")) + &fake_table("other", keys, "", "");
    lab(&rules, &[("src/a.py", "eval(old)\n")], &[("src/a.py", "import os\neval(old)\n")])
}

#[test]
fn verify_gives_the_same_verdict_on_the_commit_that_was_scanned() {
    let lab = two_scanners("");
    lab.write("repo/src/a.py", "eval(uncommitted)\n");
    let done = lab.check_change(&format!("{SIGNED} --head none --out evidence"));
    let checked = done.is("pass");
    assert!(done.stderr.contains("uncommitted work"), "{done:#?}");
    let verified = lab.verify("evidence --ledger ledger.redb").is("pass");
    for key in ["findings", "files"] {
        assert_eq!(checked[key], verified[key]);
    }
    assert_eq!(each(&verified["receipts"], "scanner"), ["lint", "other"]);
    lab.check_change(&format!("{SIGNED} --out evidence")).is_error("never overwritten");
}

#[test]
fn the_scans_of_the_base_and_of_the_probes_are_bound() {
    let lab = two_scanners("");
    lab.check_change(&format!("{SIGNED} --out evidence")).is("pass");
    let files = walkdir::WalkDir::new(lab.path("evidence/lint")).into_iter().map(|entry| entry.unwrap().into_path());
    let outputs: Vec<_> = files.filter(|path| path.ends_with("results.sarif")).collect();
    assert_eq!(outputs.len(), 3);
    for output in outputs {
        let signed = lab.read(&output);
        lab.write(&output, signed.replace("R1", "R2"));
        lab.verify("evidence").is("refused mismatch.artifact");
        lab.write(&output, signed);
    }
}

#[test]
fn one_scanner_is_judged_alone_and_verify_wants_the_rest() {
    let lab = two_scanners("");
    let report = lab.check_change(&format!("--scanner other {SIGNED} --out one")).is("pass");
    assert_eq!(each(&report["files"], "scanner"), ["other"]);
    lab.verify("one").is("refused receipt.missing");
    lab.check_change(&format!("--scanner lint {SIGNED} --out two")).is("pass");
    lab.verify("one two").is("pass");
    lab.check_change("--scanner third").is_error("it lists lint, other");
}

#[test]
fn a_scan_of_all_files_verifies_as_one() {
    let lab = lab(&lint(""), &[], CHANGE);
    lab.check_change(&format!("--all {SIGNED} --out clean")).is("pass");
    assert_eq!(each(&lab.verify("clean").is("pass")["files"], "path"), ["src/a.py", "src/b.py", "src/old.py"]);

    let lab = two_scanners("");
    lab.check_change(&format!("--all {SIGNED} --out evidence")).is(BLOCKED);
    assert_eq!(paths(&lab.verify("evidence").is(BLOCKED)), ["src/a.py"]);
}

#[test]
fn another_job_signs_the_whole_folder() {
    for (keys, expected) in [("accept_unsigned_scan = true", "pass"), ("", "refused isolation.unsigned")] {
        let lab = two_scanners(keys);
        lab.check_change("--unsigned --out work").is(expected);
        lab.verify("work").is("refused receipt.missing");
        Done::of(&mut lab.in_context(&format!("sign --work work {SIGNED} --out evidence --format json"), &[]))
            .is(expected);
        assert_eq!(each(&lab.verify("evidence").is(expected)["receipts"], "scanner"), ["lint", "other"]);
    }
}

#[test]
fn a_scan_under_another_policy_is_refused() {
    let lab = lab(&lint(PROBES), &[], CHANGE);
    for (rules, key) in [(lint(""), "`probes`"), (fake_table("lint", PROBES, "", "lines=probe"), "`command`")] {
        let out = lab.fresh("evidence");
        lab.check_change(&format!("{} {SIGNED} --out {out}", lab.policy(&rules))).is("pass");
        assert_says(&lab.verify(&out).is("refused mismatch.scanner"), key);
    }
}

#[test]
fn a_stale_head_says_how_the_commits_are_related_and_what_differs() {
    let lab = lab(&lint(""), &[], CHANGE);
    lab.commit(&[("scanned.py", "s\n")], "Scanned");
    lab.check_change(&format!("{SIGNED} --out evidence")).is("pass");
    let is_stale = |flags: &str, kinship, differing| {
        let report = lab.verify(&format!("evidence {flags}")).is("refused stale.head");
        assert_says(&report, kinship);
        assert_eq!(report["reasons"][0]["paths"], differing);
    };
    is_stale("--head pr~1", "a later commit", json!(["scanned.py"]));
    lab.commit(&[("late.py", "l\n")], "Late");
    is_stale("", "an earlier commit", json!(["late.py"]));
    lab.git("reset -q --hard pr~1");
    lab.git("commit -q --amend -m Reworded");
    is_stale("", "an amend. No file differs", json!([]));
    lab.git("clone -q --no-local -b pr . ../clone");
    is_stale("--repo clone --base origin/main", "this clone does not have", json!([]));
}

#[test]
fn evidence_of_the_whole_tree_does_not_excuse_a_change_that_may_not_land() {
    let lab = lab(&lint(""), &[("a.py", "a = 1\n")], &[("a.py", DELETED)]);
    lab.check_change("").is("refused scope.empty");
    lab.check_change(&format!("--all {SIGNED} --out evidence")).is("pass");
    assert_eq!(lab.verify("evidence").json()["verdict"], "refused");
}
