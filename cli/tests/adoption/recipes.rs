//! The examples of `docs/ci-recipes.md`, run as they stand.

use serde_json::json;

use crate::lab::Done;
use crate::platform::github::Run;
use crate::platform::gitlab::Pipeline;
use crate::platform::{Site, example};

const PAGE: &str = "docs/ci-recipes.md";
const BAD: &[(&str, &str)] = &[("src/bad.py", "eval(input())\n")];

#[test]
fn a_scheduled_scan_covers_every_file_and_fails_on_an_old_finding() {
    let workflow = example(PAGE, "yaml", "name: scanseal-all");
    let job = example(PAGE, "yaml", ".scanseal-check-all");
    let site = Site::new("--scanner bandit --platform gitlab");
    let verdicts = |expected: &str| {
        Run::of(&site, &workflow).on("schedule", json!({})).job("scan-all").is(expected);
        let mut pipeline = Pipeline::of(&site, &(site.lab.git("show main:.scanseal/gitlab-ci.yml") + "\n" + &job));
        pipeline.schedule();
        pipeline.job("scan-all").is(expected);
    };
    verdicts("pass");
    site.push_base(BAD);
    site.push_base(&[("README.md", "Words.\n")]);
    verdicts("fail src/bad.py");
}

#[test]
fn a_scheduled_scan_is_not_refused_because_the_branch_moved_while_it_waited() {
    let site = Site::new("--scanner bandit");
    let mut run = Run::of(&site, &example(PAGE, "yaml", "name: scanseal-all")).on("schedule", json!({}));
    site.push_base(&[("src/old.py", "OLD = 2\n"), ("src/new.py", "NEW = 1\n")]);
    run.job("scan-all").is("pass");
}

/// acme/security holds the policy. Its `gh` knows pull request 7 of acme/app, and keeps the last status that was posted.
fn organisation() -> Site {
    let site = Site::new("--scanner bandit");
    site.lab.write("server/acme/security/policy.toml", site.lab.read("repo/.scanseal/policy.toml"));
    let server = site.lab.path("server/acme/app.git");
    let head = format!("git --git-dir '{}' rev-parse refs/pull/7/head", server.display());
    let post = format!("echo \"$*\" >'{}'", site.lab.path("status").display());
    site.lab.write("target", "main");
    let find = format!("echo $({head}) $(cat '{}') main", site.lab.path("target").display());
    site.program(
        "gh",
        &format!("case $2 in repos/acme/app/pulls/7) {find} ;; */statuses/*) {post} ;; *) exit 1 ;; esac"),
    );
    site
}

fn dispatch<'a>(site: &'a Site, workflow: &str, repository: &str) -> Run<'a> {
    let event = json!({"client_payload": {"repository": repository, "pr": 7}});
    let mut run = Run::of(site, workflow).on("repository_dispatch", event);
    run.context["github"]["repository"] = "acme/security".into();
    run.context["github"]["sha"] = "1".repeat(40).into();
    run
}

fn dispatcher() -> String {
    example(PAGE, "yaml", "name: scanseal-dispatch")
}

#[track_caller]
fn status_is(site: &Site, head: &str, state: &str) {
    let expected = format!("api repos/acme/app/statuses/{head} -f context=scanseal -f state={state} ");
    assert!(site.lab.read("status").starts_with(&expected), "{}", site.lab.read("status"));
}

#[test]
fn a_dispatcher_scans_another_repositorys_pull_request_by_the_central_policy() {
    let site = organisation();
    site.add_to_policy("command = ['sh', '-c', 'echo chosen by the other repository']\n");
    for (verdict, state) in [("pass", "success"), ("fail src/bad.py", "failure")] {
        let mut run = dispatch(&site, &dispatcher(), "acme/app");
        run.job("find");
        let scan = run.job("scan");
        scan.is(verdict);
        assert!(!scan.log.contains("chosen by"), "{}", scan.log);
        run.job("report").is(verdict);
        status_is(&site, &site.lab.git("rev-parse pr"), state);
        site.push_head(BAD);
    }
}

#[test]
fn a_dispatcher_reports_on_the_head_that_it_scanned_and_reports_a_lost_scan() {
    let site = organisation();
    let scanned = site.lab.git("rev-parse pr");
    let mut run = dispatch(&site, &dispatcher(), "acme/app");
    run.job("find");
    site.push_head(BAD);
    run.job("scan").is("pass");
    run.job("report").is("pass");
    status_is(&site, &scanned, "success");
    for result in ["failure", "cancelled"] {
        run.end_as("scan", result);
        run.job("report").is("refused");
        status_is(&site, &scanned, "failure");
    }
}

#[test]
fn a_dispatcher_takes_no_strangers_repository() {
    let site = organisation();
    let mut run = dispatch(&site, &dispatcher(), "stranger/app");
    run.job("find").is_error("not a pull request of acme");
    assert!(run.skips("scan") && run.skips("report"));
}

#[test]
fn a_dispatcher_posts_no_status_for_a_pull_request_into_another_branch() {
    let site = organisation();
    site.lab.write("target", "stack");
    let mut run = dispatch(&site, &dispatcher(), "acme/app");
    run.job("find").is_error("not a pull request into the default branch");
    assert!(run.skips("scan") && run.skips("report"));
}

#[test]
fn a_dispatcher_logs_under_the_other_repositorys_name_and_never_takes_it_for_private() {
    let site = organisation();
    let ledgers = format!("file://{}/{{repository}}", site.lab.path("ledgers").display());
    for (home, verdict) in [("own", "refused ledger.unlogged"), (&*ledgers, "pass")] {
        let head = site.lab.git("rev-parse pr");
        let inputs = ["repository: acme/app", "pr: 7", &format!("head: '{head}'"), "base: main", "mode: "];
        let workflow = site.lab.git("show main:.github/workflows/scanseal.yml");
        let workflow = workflow.replace("mode: ", &inputs.join("\n          ")).replace("\"own\"", home);
        let mut run = dispatch(&site, &workflow, "acme/app");
        run.job("scanseal-scan").is("pass");
        run.gate().is(verdict);
        assert_eq!(site.ledger_tip(), "");
    }
    let pull = format!("ledger pull {ledgers} --repository acme/app --ledger m.redb --trusted-key keys/scanseal.pub");
    assert!(site.lab.scanseal(&pull).succeeds().stdout.contains("1 new receipt"));
}

#[test]
fn on_gitlab_a_check_with_no_key_is_signed_in_another_job() {
    let site = Site::new("--scanner bandit --platform gitlab");
    site.accept_unsigned_scans();
    let verdicts = |expected: &str| {
        let mut pipeline = Pipeline::of(&site, &example(PAGE, "yaml", ".scanseal-check-unsigned"));
        assert!(pipeline.job("scan").outputs.is_empty());
        pipeline.job("sign").is(expected);
        pipeline.job("scanseal").is(expected);
        pipeline.lose("scan");
        pipeline.job("sign");
        pipeline.job("scanseal")
    };
    verdicts("pass scan.unsigned").is("refused receipt.missing");
    site.restart(&[("README.md", "Words.\n")]);
    verdicts("not-applicable").is("not-applicable");
}

#[test]
fn any_other_ci_system_needs_three_commands() {
    let site = Site::new("--scanner bandit");
    site.scanner("bandit", "env");
    let build = || {
        let workspace = site.lab.path(site.lab.fresh("workspace"));
        std::fs::create_dir(&workspace).unwrap();
        let mut shell = site.lab.command("sh");
        shell.current_dir(workspace).env("PATH", site.path()).env("SCANSEAL_KEY", site.lab.read("keys/scanseal.key"));
        shell.envs([("GIT_USER", "ci"), ("GIT_TOKEN", "made-up"), ("PR_NUMBER", "7"), ("TARGET_BRANCH", "main")]);
        shell.env("HEAD_COMMIT", site.lab.git("rev-parse pr")).env("BUILD_ID", "5");
        shell.env("REPOSITORY_URL", site.url() + "/acme/app.git");
        Done::of(shell.args(["-c", &example(PAGE, "sh", "scanseal fetch")]))
    };
    let done = build().succeeds();
    assert_eq!(done.stdout.matches("PASS").count(), 2, "{done:?}");
    assert!(done.stderr.contains("SCANSEAL_SCOPE=") && !done.stderr.contains("SCANSEAL_LOGIN"), "{done:?}");
    site.push_head(BAD);
    assert_eq!(build().code, Some(1));
}
