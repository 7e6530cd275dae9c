//! Workflows and GitLab jobs that were written for the first release keep working.

use std::fs;

use crate::platform::github::Run;
use crate::platform::gitlab::Pipeline;
use crate::platform::{Site, TOKEN};

const BAD: &[(&str, &str)] = &[("src/bad.py", "eval(input())\n")];
const WORKFLOW: &str = include_str!("released/github.yml");

fn site() -> Site {
    Site::new("--scanner bandit")
}

fn site_with_two_scanners() -> Site {
    let site = Site::new("--scanner bandit --scanner ruff");
    site.scanner("ruff", "");
    site
}

fn unsigned(site: &Site) -> Run<'_> {
    Run::of(site, include_str!("released/github-unsigned.yml"))
}

#[test]
fn on_github_each_scanner_keeps_its_own_job() {
    let site = site_with_two_scanners();
    let verdicts = |expected: &str| {
        let mut run = Run::of(&site, WORKFLOW);
        for job in ["scan-bandit", "scan-ruff", "scanseal"] {
            run.job(job).is(expected);
        }
        run.lose("scan-ruff");
        assert!(run.job("scanseal").failed);
    };
    verdicts("pass");
    site.push_head(BAD);
    verdicts("fail");
    site.restart(&[("README.md", "Words.\n")]);
    verdicts("not-applicable");
}

#[test]
fn on_gitlab_each_scanner_keeps_its_own_job() {
    let site = site_with_two_scanners();
    let mut pipeline = Pipeline::of(&site, include_str!("released/gitlab.yml"));
    assert!(pipeline.job("scan-bandit").outputs["SCANSEAL_RECEIPT_DIGEST_BANDIT"].starts_with("sha256:"));
    pipeline.job("scan-ruff").is("pass");
    pipeline.job("scanseal").is("pass");
    pipeline.lose("scan-ruff");
    pipeline.job("scanseal").is("refused receipt.missing");
}

#[test]
fn a_command_of_the_workflow_gets_the_bases_rules_and_no_secret() {
    let site = site_with_two_scanners();
    site.push_base(&[(".scanseal/rules.md", "rules of the base\n")]);
    site.push_head(&[(".scanseal/rules.md", "rules of the change\n")]);
    site.scanner("bandit", r#"env; cat "$SCANSEAL_CWD/.scanseal/rules.md""#);
    let scan = Run::of(&site, WORKFLOW).job("scan-bandit");
    scan.is("pass");
    assert!(scan.log.contains("rules of the base"), "{}", scan.log);
    for secret in [TOKEN, "Authorization", "PRIVATE KEY", "rules of the change"] {
        assert!(!scan.log.contains(secret), "{secret}: {}", scan.log);
    }
}

#[test]
fn a_forks_triggered_run_still_takes_its_number_and_base_from_args() {
    let site = site_with_two_scanners();
    let workflow = WORKFLOW.replace("mode: scan\n", "mode: scan\n          args: --pr 7 --base origin/main\n");
    let triggering = serde_json::json!({"id": 9, "run_attempt": 1, "head_sha": site.lab.git("rev-parse pr")});
    let mut run = Run::of(&site, &workflow).on("workflow_run", serde_json::json!({"workflow_run": triggering}));
    run.job("scan-bandit").is("pass");
}

#[test]
fn an_unsigned_scan_counts_only_if_the_policy_accepts_it() {
    let site = site();
    for verdict in ["refused isolation.unsigned", "pass scan.unsigned"] {
        let mut run = unsigned(&site);
        run.job("scan");
        run.job("sign").is(verdict);
        run.job("scanseal").is(verdict);
        site.accept_unsigned_scans();
    }
}

#[test]
fn an_unsigned_finding_is_signed_but_not_once_it_was_edited_out() {
    let site = site();
    site.accept_unsigned_scans();
    site.push_head(BAD);
    let mut run = unsigned(&site);
    let scan = run.job("scan");
    run.job("sign").is("fail");
    run.job("scanseal").is("fail finding.blocking");

    let sarif = run.artifact(&scan).join("files/results.sarif");
    fs::write(&sarif, fs::read_to_string(&sarif).unwrap().replace("\"error\"", "\"note\" ")).unwrap();
    run.attempt = 2;
    run.job("sign").is_error("was changed after the scan");
    run.job("scanseal").is("refused receipt.missing");
}

#[test]
fn an_unsigned_scan_of_another_head_or_of_nothing_is_not_signed() {
    let site = site();
    site.accept_unsigned_scans();
    let mut run = unsigned(&site);
    run.job("scan").is("pass");
    site.push_head(BAD);
    run.context["github"]["event"]["pull_request"]["head"]["sha"] = site.lab.git("rev-parse pr").into();
    run.job("sign").is_error("another head");
    run.lose("scan");
    run.job("sign").is_error("nothing to sign");
    run.job("scanseal").is("refused receipt.missing");
}

#[test]
fn on_gitlab_an_unsigned_scan_is_signed_unless_it_was_edited() {
    let site = Site::new("--platform gitlab --scanner bandit");
    site.accept_unsigned_scans();
    let mut pipeline = Pipeline::of(&site, include_str!("released/gitlab-unsigned.yml"));
    assert!(pipeline.job("scan").outputs.is_empty());
    pipeline.job("sign").is("pass");
    pipeline.job("scanseal").is("pass scan.unsigned");

    fs::write(pipeline.artifacts("scan").join("scanseal-unsigned/bandit/files/results.sarif"), "{}").unwrap();
    pipeline.job("sign").is_error("was changed after the scan");
    pipeline.job("scanseal").is("refused receipt.missing");
}
