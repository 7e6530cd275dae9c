//! The GitHub workflow that `init` writes, run with the real action.

use std::fs;

use serde_json::json;

use crate::platform::github::Run;
use crate::platform::{Site, TOKEN};

const BAD: &[(&str, &str)] = &[("src/bad.py", "eval(input())\n")];

fn site() -> Site {
    Site::new("--scanner bandit")
}

#[test]
fn a_fork_passes_and_the_verify_job_can_be_run_again_alone() {
    let site = site();
    let mut run = Run::new(&site);
    let scan = run.job("scanseal-scan");
    scan.is("pass");
    assert!(scan.outputs["receipt-digest"].starts_with("sha256:"));
    run.gate().is("pass");
    run.attempt = 2;
    run.job("scanseal").is("pass");
}

#[test]
fn a_finding_fails_both_jobs_and_its_evidence_is_uploaded() {
    let site = site();
    site.push_head(BAD);
    let mut run = Run::new(&site);
    run.job("scanseal-scan").is("fail");
    run.gate().is("fail finding.blocking src/bad.py");
}

#[test]
fn a_crashed_scanner_is_refused_until_a_later_attempt_finishes() {
    let site = site();
    site.scanner("bandit", "exit 70");
    let mut run = Run::new(&site);
    run.job("scanseal-scan").is("refused");
    run.gate().is("refused scan.incomplete");
    site.scanner("bandit", "");
    run.attempt = 2;
    run.job("scanseal-scan").is("pass");
    run.gate().is("pass");
}

#[test]
fn a_lost_scan_job_is_refused_although_an_earlier_attempt_passed() {
    let site = site();
    let mut run = Run::new(&site);
    run.job("scanseal-scan").is("pass");
    run.attempt = 2;
    run.lose("scanseal-scan");
    run.gate().is("refused succeed");
}

#[test]
fn a_swapped_or_expired_artifact_is_refused() {
    let site = site();
    let mut run = Run::new(&site);
    let first = run.job("scanseal-scan");
    run.attempt = 2;
    let second = run.job("scanseal-scan");
    fs::remove_dir_all(run.artifact(&second)).unwrap();
    run.gate().is("refused receipt.missing");
    fs::rename(run.artifact(&first), run.artifact(&second)).unwrap();
    run.gate().is("refused mismatch.receipt");
}

#[test]
fn the_verify_job_sees_the_live_base() {
    let site = site();
    let mut run = Run::new(&site);
    run.job("scanseal-scan").is("pass");
    site.push_base(&[("src/elsewhere.py", "z = 1\n")]);
    run.gate().is("pass base.advanced");
    site.push_base(&[("src/a.py", "z = 2\n")]);
    run.gate().is("refused stale.base");
}

#[test]
fn one_job_runs_each_scanner_that_has_a_file_and_all_are_logged() {
    let site = Site::new("--scanner bandit --scanner ruff --scanner zizmor");
    site.scanner("ruff", "");
    site.program("zizmor", "exit 70");
    let mut run = Run::new(&site);
    let scan = run.job("scanseal-scan");
    scan.is("pass");
    assert_eq!(scan.outputs["receipt-digest"].split(',').count(), 2);
    assert!(run.job("scanseal-log").log.contains("Added 2 receipts to the log"));
    run.job("scanseal").is("pass");
    fs::remove_dir_all(run.artifact(&scan).join("ruff")).unwrap();
    run.job("scanseal").is("refused receipt.missing");
}

#[test]
fn a_change_to_prose_leaves_no_receipt_and_fails_no_job() {
    let site = site();
    site.restart(&[("README.md", "Words.\n")]);
    let mut run = Run::new(&site);
    run.job("scanseal-scan").is("not-applicable");
    let log = run.job("scanseal-log");
    assert!(!log.failed && log.log.contains("nothing to log"), "{}", log.log);
    run.job("scanseal").is("not-applicable");
}

#[test]
fn a_scan_job_that_succeeds_without_scanning_is_refused() {
    let site = Site::new("--scanner bandit --ledger-home none");
    let mut run = Run::new(&site);
    run.end_as("scanseal-scan", "success");
    run.job("scanseal").is("refused receipt.missing");
}

#[test]
fn a_fork_of_a_public_repository_chooses_neither_policy_nor_command() {
    let site = Site::new("--scanner bandit --ledger-home own-public");
    let policy = site.lab.read("repo/.scanseal/policy.toml").replace("fail_on = \"medium\"", "fail_on = 'critical'");
    let policy = policy + "command = ['sh', '-c', 'echo chosen by the fork']\n";
    site.push_head(&[(".scanseal/policy.toml", &policy), (".github/workflows/scanseal.yml", "on: push\n"), BAD[0]]);
    let mut run = Run::new(&site);
    run.context["github"]["event"]["repository"]["private"] = false.into();
    let scan = run.job("scanseal-scan");
    scan.is("fail src/bad.py");
    assert!(!scan.log.contains("chosen by the fork"), "{}", scan.log);
    run.gate().is("fail finding.blocking");
}

#[test]
fn a_pull_request_to_another_branch_is_judged_by_that_branch() {
    let site = site();
    site.lab.git("push -q ../server/acme/app.git main:refs/heads/release/1");
    site.add_to_policy("command = ['false']\n");
    let mut run = Run::new(&site);
    run.context["github"]["event"]["pull_request"]["base"]["ref"] = "release/1".into();
    run.job("scanseal-scan").is("pass");
    run.gate().is("pass");
}

#[test]
fn merge_queues_pushes_and_triggered_runs_fetch_what_they_need() {
    for name in ["merge_group", "push", "workflow_run"] {
        let site = site();
        let [head, base] = ["pr", "main"].map(|branch| site.lab.git(&format!("rev-parse {branch}")));
        let event = match name {
            "merge_group" => {
                json!({"merge_group": {"head_sha": head, "base_sha": base, "base_ref": "refs/heads/main"}})
            }
            "push" => {
                site.lab.git("push -q ../server/acme/app.git pr:main");
                json!({"ref": "refs/heads/main", "before": base, "after": head})
            }
            _ => {
                // The list goes by the head's branch, so a pull request in someone's fork can come first.
                let foreign =
                    json!({"number": 1, "head": {"sha": head}, "base": {"ref": "theirs", "repo": {"id": 77}}});
                let listed = json!([foreign, {"number": 7, "head": {"sha": head}, "base": {"ref": "main"}}]);
                json!({"workflow_run": {"id": 9, "run_attempt": 1, "head_sha": head, "pull_requests": listed}})
            }
        };
        let mut run = Run::new(&site).on(name, event);
        run.job("scanseal-scan").is("pass");
        run.gate().is("pass");
    }
}

#[test]
fn the_scanner_gets_the_bases_rules_and_no_secret() {
    let site = site();
    site.push_base(&[(".scanseal/rules.md", "rules of the base\n")]);
    site.push_head(&[(".scanseal/rules.md", "rules of the change\n")]);
    site.scanner("bandit", r#"env; cat "$SCANSEAL_CWD/.scanseal/rules.md" "$SCANSEAL_WORK/repo.git/config""#);
    let scan = Run::new(&site).job("scanseal-scan");
    scan.is("pass");
    assert!(scan.log.contains("rules of the base") && scan.log.contains("[remote"), "{}", scan.log);
    for secret in [TOKEN, "Authorization", "PRIVATE KEY", "rules of the change"] {
        assert!(!scan.log.contains(secret), "{secret}: {}", scan.log);
    }
}

#[test]
fn a_run_without_the_secret_says_so_and_is_refused() {
    let site = site();
    let mut run = Run::new(&site);
    run.context["secrets"] = json!({});
    run.job("scanseal-scan").is_error("the key is empty");
    run.gate().is("refused receipt.missing");
}

#[test]
fn a_trial_reports_and_does_not_fail() {
    let site = Site::new("--scanner bandit --trial");
    site.push_head(BAD);
    let mut run = Run::new(&site);
    let scan = run.job("scanseal-scan");
    assert!(!run.job("scanseal-log").failed);
    for job in [scan, run.job("scanseal-trial")] {
        assert_eq!((job.verdict.as_str(), job.failed), ("fail", false), "{}", job.log);
    }
}

#[test]
fn an_unknown_scanner_whose_command_was_not_filled_in_is_refused() {
    let site = Site::new("--scanner mytool");
    let mut run = Run::new(&site);
    run.job("scanseal-scan").is_error("gives `mytool` no `command`");
    run.gate().is("refused");
}
