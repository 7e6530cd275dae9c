//! The change that each CI event stands for, as a receipt then binds it.

use std::process::Command;

use scanseal_schemas::bundle::Bundle;
use scanseal_schemas::receipt::Receipt;
use serde_json::{Value, json};

use crate::lab::{Done, Lab, SCANSEAL, fake};

/// A clone in which the event's base, the live base, the head and the test merge all differ.
struct Checkout {
    lab: Lab,
    stale: String,
    live: String,
    head: String,
    merge: String,
}

impl Checkout {
    fn new() -> Self {
        let lab = Lab::new();
        let (stale, head) = (lab.git("rev-parse main"), lab.git("rev-parse pr"));
        let live = lab.commit_on("main", &[("src/later.py", "z = 1\n")]);
        lab.git("update-ref refs/remotes/origin/main main");
        lab.git("checkout -q --detach");
        lab.git("merge -q --no-ff -m merge pr");
        Self { merge: lab.git("rev-parse HEAD"), lab, stale, live, head }
    }

    fn github(&self, name: &str, mut event: Value) -> Value {
        event["repository"] = json!({"id": 42, "default_branch": "main"});
        let path = self.lab.fresh("event");
        self.lab.write(&path, event.to_string());
        json!({
            "GITHUB_ACTIONS": "true", "GITHUB_EVENT_NAME": name, "GITHUB_EVENT_PATH": path, "GITHUB_SHA": self.merge,
            "GITHUB_SERVER_URL": "https://git.example.invalid", "GITHUB_REPOSITORY": "acme/app",
            "GITHUB_REPOSITORY_ID": "42", "GITHUB_RUN_ID": "100", "GITHUB_RUN_ATTEMPT": "2",
        })
    }

    fn pull_request(&self) -> Value {
        json!({"number": 7, "head": {"sha": self.head}, "base": {"sha": self.stale, "ref": "main"}})
    }

    fn workflow_run(&self, listed: Value) -> Value {
        let run = json!({
            "id": 90, "run_attempt": 3, "event": "pull_request", "head_sha": self.head, "head_repository": {"id": 42},
            "pull_requests": listed,
        });
        self.github("workflow_run", json!({"workflow_run": run}))
    }

    fn gitlab(&self, more: Value) -> Value {
        let project = json!({
            "GITLAB_CI": "true", "CI_SERVER_URL": "https://git.example.invalid", "CI_PROJECT_PATH": "acme/app",
            "CI_PROJECT_ID": "42", "CI_PIPELINE_ID": "100", "CI_JOB_ID": "500", "CI_DEFAULT_BRANCH": "main",
            "CI_COMMIT_SHA": self.head,
        });
        with(&project, more)
    }

    fn scanseal(&self, variables: &Value, words: &str) -> Command {
        let mut command = self.lab.command(SCANSEAL);
        command.envs(variables.as_object().unwrap().iter().map(|(name, value)| (name, value.as_str().unwrap())));
        command.args(words.split(' ')).args(["--repo", "repo", "--format", "json"]);
        command
    }

    fn run(&self, variables: &Value, out: &str) -> Done {
        let words = format!("run --key keys/scanseal.key --out {out}");
        Done::of(self.scanseal(variables, &words).arg("--").args(fake("declare")))
    }

    fn verify(&self, variables: &Value, evidence: &str) -> Done {
        Done::of(&mut self.scanseal(variables, &format!("verify {evidence} --trusted-key keys/scanseal.pub")))
    }

    /// Scans and verifies, checks what the receipt binds, and returns the evidence.
    #[track_caller]
    fn binds(&self, variables: &Value, pr: Option<u64>, base: &str, run: (&str, u64)) -> String {
        let evidence = self.lab.fresh("evidence");
        self.run(variables, &evidence).is("pass");
        self.verify(variables, &evidence).is("pass");
        let bundle = Bundle::parse(self.lab.read(format!("{evidence}/receipt.sigstore.json")).into_bytes()).unwrap();
        let Receipt { repository, change, pr: bound, run: bound_run, .. } =
            Receipt::from_payload(bundle.unverified_payload()).unwrap();
        assert_eq!((repository.name.as_str(), repository.id.as_deref(), bound), ("acme/app", Some("42"), pr));
        assert_eq!([change.head.commit.to_string(), change.base.to_string()], [&self.head, base]);
        assert_eq!(bound_run.map(|run| (run.id, run.attempt)), Some((run.0.into(), run.1)));
        evidence
    }
}

fn with(variables: &Value, more: Value) -> Value {
    variables.as_object().unwrap().clone().into_iter().chain(more.as_object().unwrap().clone()).collect()
}

#[test]
fn a_pull_request_is_its_true_head_on_the_live_base() {
    let at = Checkout::new();
    for name in ["pull_request", "pull_request_target"] {
        let job = at.github(name, json!({"pull_request": at.pull_request()}));
        let evidence = at.binds(&job, Some(7), &at.live, ("100", 2));
        for (variable, value, verdict) in [
            ("GITHUB_RUN_ATTEMPT", "3", "pass"),
            ("GITHUB_RUN_ATTEMPT", "1", "refused mismatch.run"),
            ("GITHUB_RUN_ID", "101", "refused mismatch.run"),
            ("GITHUB_REPOSITORY_ID", "43", "refused mismatch.repository"),
            ("GITHUB_SERVER_URL", "https://other.example.invalid", "refused mismatch.repository"),
        ] {
            at.verify(&with(&job, json!({variable: value})), &evidence).is(verdict);
        }
    }
}

#[test]
fn a_merge_group_is_its_candidate_on_its_own_base() {
    let at = Checkout::new();
    let entry = format!("refs/heads/gh-readonly-queue/fix/pr-1/pr-7-{}", at.stale);
    let group =
        json!({"head_sha": at.head, "base_sha": at.stale, "base_ref": "refs/heads/fix/pr-1", "head_ref": entry});
    at.binds(&at.github("merge_group", json!({"merge_group": group})), Some(7), &at.stale, ("100", 2));
}

#[test]
fn a_push_builds_on_the_last_one_only_where_that_was_guarded() {
    let at = Checkout::new();
    for (branch, protected, before, base) in [
        ("main", "false", &at.stale, &at.stale),
        ("release", "true", &at.stale, &at.stale),
        ("release", "true", &"0".repeat(40), &at.live),
        ("topic", "false", &at.stale, &at.live),
    ] {
        let job = at.github("push", json!({"ref": format!("refs/heads/{branch}"), "before": before, "after": at.head}));
        at.binds(&with(&job, json!({"GITHUB_REF_PROTECTED": protected})), None, base, ("100", 2));
        let push =
            json!({"CI_COMMIT_BRANCH": branch, "CI_COMMIT_REF_PROTECTED": protected, "CI_COMMIT_BEFORE_SHA": before});
        at.binds(&at.gitlab(push), None, base, ("100", 500));
    }
}

#[test]
fn a_workflow_run_is_the_run_that_triggered_it() {
    let at = Checkout::new();
    let newer = with(&at.pull_request(), json!({"head": {"sha": at.merge}}));
    let elsewhere = with(&at.pull_request(), json!({"number": 1, "base": {"ref": "main", "repo": {"id": 77}}}));
    at.binds(&at.workflow_run(json!([elsewhere, newer])), Some(7), &at.live, ("90", 3));
    for listed in [json!([]), json!([elsewhere]), json!([newer, newer])] {
        at.run(&at.workflow_run(listed), "unused").is_error("give --pr and --base");
    }
}

#[test]
fn each_kind_of_merge_request_pipeline_is_its_source_head_in_the_target_project() {
    let at = Checkout::new();
    for (kind, commit, source) in
        [("detached", &at.head, ""), ("merged_result", &at.merge, &at.head), ("merge_train", &at.merge, &at.head)]
    {
        let job = at.gitlab(json!({
            "CI_PROJECT_PATH": "stranger/app", "CI_PROJECT_ID": "77", "CI_MERGE_REQUEST_PROJECT_PATH": "acme/app",
            "CI_MERGE_REQUEST_PROJECT_ID": "42", "CI_MERGE_REQUEST_IID": "7", "CI_MERGE_REQUEST_ID": "9007",
            "CI_MERGE_REQUEST_EVENT_TYPE": kind, "CI_COMMIT_SHA": commit, "CI_MERGE_REQUEST_SOURCE_BRANCH_SHA": source,
            "CI_MERGE_REQUEST_TARGET_BRANCH_NAME": "main", "CI_MERGE_REQUEST_TARGET_BRANCH_SHA": at.stale,
        }));
        let evidence = at.binds(&job, Some(7), &at.live, ("100", 500));
        // A retried scan has a higher job id than the verify job that waited for it.
        at.verify(&with(&job, json!({"CI_JOB_ID": "499"})), &evidence).is("pass");
        at.verify(&with(&job, json!({"CI_MERGE_REQUEST_IID": "8"})), &evidence).is("refused mismatch.pr");
    }
}

#[test]
fn a_broken_context_is_an_error_that_names_its_cause() {
    let at = Checkout::new();
    let good = at.github("pull_request", json!({"pull_request": at.pull_request()}));
    let unfetched = with(&at.pull_request(), json!({"base": {"ref": "release"}}));
    let merged = json!({"CI_MERGE_REQUEST_IID": "7", "CI_MERGE_REQUEST_EVENT_TYPE": "merged_result"});
    for (job, cause) in [
        (at.github("pull_request", json!({})), "the event has no pull_request.base.ref"),
        (at.github("pull_request", json!({"pull_request": unfetched})), "git fetch origin '+refs/heads/release:"),
        (with(&good, json!({"GITHUB_EVENT_PATH": "keys/scanseal.pub"})), "is not JSON"),
        (with(&good, json!({"GITHUB_RUN_ID": ""})), "GITHUB_RUN_ID is not set"),
        (with(&good, json!({"GITHUB_RUN_ATTEMPT": "two"})), "not a number"),
        (at.gitlab(merged), "CI_MERGE_REQUEST_SOURCE_BRANCH_SHA is not set"),
    ] {
        at.verify(&job, "evidence").is_error(cause);
    }
}
