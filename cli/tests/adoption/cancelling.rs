//! A run that a newer one replaces is no pass, and loses no finding in silence.

use serde_json::json;

use crate::platform::github::Run;
use crate::platform::gitlab::Pipeline;
use crate::platform::{Site, yaml};

#[test]
fn only_a_push_or_a_new_target_of_the_same_pull_request_cancels_a_run() {
    let site = Site::new("--scanner bandit");
    let concurrency = |run_id: u32, name, event| {
        let mut run = Run::new(&site).on(name, event);
        run.context["github"]["run_id"] = run_id.into();
        (run.value("/concurrency/group"), run.value("/concurrency/cancel-in-progress") == "true")
    };
    let on = |run_id, number: u32, action, changes| {
        let event = json!({"action": action, "pull_request": {"number": number}, "changes": changes});
        concurrency(run_id, "pull_request_target", event)
    };
    let (group, _) = on(100, 7, "opened", json!({}));
    assert_eq!(on(101, 7, "synchronize", json!({})), (group.clone(), true));
    assert_eq!(on(102, 7, "edited", json!({"base": {"ref": {"from": "dev"}}})), (group.clone(), true));
    assert_eq!(on(103, 7, "edited", json!({"title": {"from": "Old"}})), (group.clone(), false));
    assert_ne!(on(104, 8, "opened", json!({})).0, group);
    assert_ne!(concurrency(105, "merge_group", json!({})).0, concurrency(106, "merge_group", json!({})).0);
}

#[test]
fn on_github_what_a_cancelled_scan_had_found_is_logged_and_holds_against_the_next_run() {
    let site = Site::new("--scanner bandit");
    site.drop_the_planted_faults("");
    site.push_head(&[("src/bad.py", "eval(input())\n")]);
    site.scanner_that_is_cancelled("bandit");
    let mut run = Run::new(&site);
    let scan = run.job("scanseal-scan");
    assert!(scan.failed && scan.log.contains("interrupted"), "{}", scan.log);
    let log = run.job("scanseal-log");
    assert!(!log.failed && log.log.contains("the scan was cancelled"), "{}", log.log);
    run.job("scanseal").is("refused cancelled");

    site.push_head(&[("README.md", "Words.\n")]);
    site.scanner_that_finds_nothing("bandit");
    let mut run = Run::new(&site);
    run.context["github"]["run_id"] = 101.into();
    run.job("scanseal-scan").is("pass");
    run.gate().is("refused attempt.conflict src/bad.py");
}

#[test]
fn on_github_a_cancelled_run_is_refused_whatever_evidence_it_has() {
    for flags in ["", "--shards 2"] {
        let site = Site::new(&format!("--scanner bandit {flags}"));
        let mut run = Run::new(&site);
        run.end_as("scanseal-scan", "cancelled");
        run.job("scanseal-log").is_error("NOT in the ledger");
        run.job("scanseal").is("refused cancelled");

        match flags {
            "" => run.job("scanseal-scan").is("pass"),
            _ => (1..=2).for_each(|number| run.shard("scanseal-scan", number).is("pass")),
        }
        run.gate().is("pass");
        run.context["needs"]["scanseal-scan"]["result"] = "cancelled".into();
        run.gate().is("refused cancelled");
    }
}

#[test]
fn on_gitlab_only_the_scan_is_cancelled_and_the_later_jobs_say_what_is_lost() {
    let site = Site::new("--scanner bandit --platform gitlab");
    let file = yaml(&site.lab.read("repo/.scanseal/gitlab-ci.yml"));
    assert_eq!(file["workflow"]["auto_cancel"]["on_new_commit"], "interruptible");
    let mut pipeline = Pipeline::new(&site);
    assert_eq!(pipeline.definition("scanseal-scan")["interruptible"], true);
    for job in ["scanseal-log", "scanseal"].map(|name| pipeline.definition(name)) {
        // Nor can a `default:` of the project make them so.
        assert!(job["interruptible"].is_null() && job["inherit"]["default"] == json!(["tags"]));
    }
    pipeline.lose("scanseal-scan");
    pipeline.job("scanseal-log").is_error("NOT in the ledger");
    pipeline.job("scanseal").is("refused receipt.missing");
}
