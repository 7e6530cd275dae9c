//! The GitLab jobs that `init` writes, run with the real template.

use std::fs;

use crate::platform::gitlab::Pipeline;
use crate::platform::{Site, TOKEN};

fn site() -> Site {
    Site::new("--platform gitlab --scanner bandit")
}

#[test]
fn one_job_runs_both_scanners_and_its_receipts_are_pinned() {
    let site = Site::new("--platform gitlab --scanner bandit --scanner ruff");
    site.scanner("ruff", "");
    let mut pipeline = Pipeline::new(&site);
    let scan = pipeline.job("scanseal-scan");
    scan.is("pass");
    assert_eq!(scan.outputs["SCANSEAL_RECEIPT_DIGEST_CHECK"].split(',').count(), 2);
    pipeline.gate().is("pass");

    let (current, earlier) = (pipeline.artifacts("scanseal-scan"), site.lab.path("earlier"));
    fs::rename(&current, &earlier).unwrap();
    pipeline.job("scanseal-scan").is("pass");
    pipeline.gate().is("pass");
    fs::remove_dir_all(&current).unwrap();
    fs::rename(earlier, current).unwrap();
    pipeline.gate().is("refused mismatch.receipt");
}

#[test]
fn a_crashed_scanner_and_a_lost_job_are_refused() {
    let site = site();
    site.scanner("bandit", "exit 70");
    let mut pipeline = Pipeline::new(&site);
    pipeline.job("scanseal-scan").is("refused");
    pipeline.gate().is("refused scan.incomplete");
    pipeline.lose("scanseal-scan");
    pipeline.gate().is("refused receipt.missing");
}

#[test]
fn a_change_to_prose_fails_no_job_unless_the_scan_job_was_lost() {
    let site = site();
    site.restart(&[("README.md", "Words.\n")]);
    let mut pipeline = Pipeline::new(&site);
    pipeline.job("scanseal-scan").is("not-applicable");
    assert!(!pipeline.job("scanseal-log").failed);
    pipeline.job("scanseal").is("not-applicable");

    // The announcement that no scanner was needed is not taken on trust.
    site.push_head(&[("src/a.py", "x = 1\n")]);
    pipeline.variables.insert("CI_COMMIT_SHA".into(), site.lab.git("rev-parse pr"));
    pipeline.job("scanseal").is("refused");

    let mut pipeline = Pipeline::new(&site);
    pipeline.variables.insert("CI_COMMIT_SHA".into(), site.lab.git("rev-parse pr~1"));
    pipeline.lose("scanseal-scan");
    pipeline.gate().is("refused receipt.missing");
}

#[test]
fn a_forks_merged_result_is_judged_against_the_targets_live_base() {
    let site = site();
    let mut pipeline = Pipeline::new(&site);
    for (name, value) in [
        ("CI_PROJECT_PATH", "stranger/app"),
        ("CI_MERGE_REQUEST_EVENT_TYPE", "merged_result"),
        ("CI_MERGE_REQUEST_SOURCE_BRANCH_SHA", &site.lab.git("rev-parse pr")),
        ("CI_COMMIT_SHA", &"1".repeat(40)),
    ] {
        pipeline.variables.insert(name.into(), value.into());
    }
    pipeline.job("scanseal-scan").is("pass");
    pipeline.gate().is("pass");
    site.push_base(&[("src/a.py", "z = 2\n")]);
    pipeline.gate().is("refused stale.base");
}

#[test]
fn the_scanner_inherits_no_secret() {
    let site = site();
    site.scanner("bandit", "env");
    let mut pipeline = Pipeline::new(&site);
    pipeline.variables.insert("SCANSEAL_LEDGER_TOKEN".into(), TOKEN.into());
    let scan = pipeline.job("scanseal-scan");
    scan.is("pass");
    assert!(scan.log.contains("SCANSEAL_SCOPE="));
    assert!(![TOKEN, "Authorization", "PRIVATE KEY"].iter().any(|secret| scan.log.contains(secret)), "{}", scan.log);
}

#[test]
fn a_scan_job_hands_on_no_variable_but_its_verdict_and_digest() {
    let site = site();
    fs::remove_file(site.lab.path("bin/scanseal")).unwrap();
    site.program("scanseal", "[ $1 = fetch ] || { echo SCANSEAL_REF=other >scanseal.env; exit 2; }");
    let outputs = Pipeline::new(&site).job("scanseal-scan").outputs;
    let names: Vec<_> = outputs.keys().collect();
    assert_eq!(names, ["SCANSEAL_RECEIPT_DIGEST", "SCANSEAL_RECEIPT_DIGEST_CHECK", "SCANSEAL_VERDICT"]);
    assert!(outputs.values().all(String::is_empty));
}

#[test]
fn a_trial_allows_every_job_to_fail() {
    for (flag, allowed) in [("--trial", true), ("", false)] {
        let site = Site::new(&format!("--platform gitlab --scanner bandit {flag}"));
        let pipeline = Pipeline::new(&site);
        assert!(
            ["scanseal-setup", "scanseal-scan", "scanseal-log", "scanseal", "scanseal-audit"]
                .iter()
                .all(|job| (pipeline.definition(job)["allow_failure"] == true) == allowed)
        );
    }
}
