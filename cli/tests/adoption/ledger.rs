//! The ledger and the audit that `init` sets up.

use std::fs;
use std::path::PathBuf;

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};

use crate::lab::{Done, Lab, SCANSEAL};
use crate::platform::github::Run;
use crate::platform::gitlab::Pipeline;
use crate::platform::{Job, Site, TOKEN, yaml};

const BAD: &[(&str, &str)] = &[("src/bad.py", "eval(input())\n")];

fn run_with_id(site: &Site, id: u32) -> Run<'_> {
    let mut run = Run::new(site);
    run.context["github"]["run_id"] = id.into();
    run
}

fn merge(site: &Site) {
    site.lab.git("checkout -q main");
    site.lab.git("merge -q --no-ff -m Merge pr");
    site.allow_pushes(true);
    site.lab.git("push -q ../server/acme/app.git main");
}

fn set_ledger_tip(site: &Site, commit: &str) {
    site.lab.git(&format!("--git-dir ../server/acme/app.git update-ref refs/scanseal/ledger {commit}"));
}

#[track_caller]
fn succeeded(job: Job) -> Job {
    assert!(!job.failed, "{}", job.log);
    job
}

#[test]
fn only_the_job_with_no_scanner_writes_and_the_check_demands_that_it_did() {
    let site = Site::new("--scanner bandit");
    let workflow = yaml(&site.lab.read("repo/.github/workflows/scanseal.yml"));
    let jobs = workflow["jobs"].as_object().unwrap();
    let with_rights: Vec<_> = jobs.iter().filter(|(_, job)| job.get("permissions").is_some()).collect();
    assert_eq!(workflow["permissions"], json!({"contents": "read"}));
    assert!(matches!(with_rights[..], [(name, _)] if name == "scanseal-log"));

    let mut run = Run::new(&site);
    run.job("scanseal-scan").is("pass");
    assert_eq!(site.ledger_tip(), "");
    run.lose("scanseal-log");
    run.job("scanseal").is("refused ledger.unlogged");
    run.gate().is("pass");
    assert_ne!(site.ledger_tip(), "");
}

#[test]
fn a_log_job_that_could_not_get_the_evidence_fails() {
    let site = Site::new("--scanner bandit");
    let mut run = Run::new(&site);
    let scan = run.job("scanseal-scan");
    fs::remove_dir_all(run.artifact(&scan)).unwrap();
    run.job("scanseal-log").is_error("could be downloaded");
}

#[test]
fn on_gitlab_a_scan_job_never_logs_in_with_the_token_that_writes() {
    let site = Site::new("--scanner bandit --platform gitlab");
    fs::remove_file(site.lab.path("bin/scanseal")).unwrap();
    let logins =
        r#"git config --get-urlmatch http "$SCANSEAL_SERVER/a.git" >&2; echo "kept=$SCANSEAL_LEDGER_TOKEN" >&2"#;
    site.program("scanseal", &format!("{logins}\nexec '{SCANSEAL}' \"$@\""));
    let mut pipeline = Pipeline::new(&site);
    pipeline.variables.insert("SCANSEAL_LEDGER_TOKEN".into(), "writes".into());
    pipeline.variables.insert("CI_SERVER_TLS_CA_FILE".into(), "/private/ca.pem".into());
    for (job, login) in
        [("scanseal-scan", format!("gitlab-ci-token:{TOKEN}")), ("scanseal-log", "scanseal:writes".into())]
    {
        let log = succeeded(pipeline.job(job)).log;
        assert!(log.contains(&format!("Basic {}\n", BASE64_STANDARD.encode(login))), "{log}");
        assert!(log.contains("sslcainfo /private/ca.pem") && !log.contains("kept=writes"), "{log}");
    }
}

#[test]
fn a_new_run_whose_scanner_misses_the_finding_does_not_clear_it() {
    let site = Site::new("--scanner bandit");
    site.push_head(BAD);
    // Nothing else may give away a scanner that finds nothing.
    site.drop_the_planted_faults("");
    let mut run = run_with_id(&site, 101);
    run.job("scanseal-scan").is("fail");
    run.gate().is("fail");

    site.scanner_that_finds_nothing("bandit");
    let mut run = run_with_id(&site, 102);
    run.job("scanseal-scan").is("pass");
    run.gate().is("refused attempt.conflict");
}

#[test]
fn a_later_push_reuses_the_scan_that_another_machine_logged() {
    let site = Site::new("--scanner bandit");
    site.add_to_policy("reuse = true\n");
    let mut run = Run::new(&site);
    run.job("scanseal-scan").is("pass");
    run.gate().is("pass");

    site.push_head(&[("README.md", "Words.\n")]);
    site.scanner("bandit", "exit 70");
    let mut run = run_with_id(&site, 101);
    run.job("scanseal-scan").is("pass");
    run.gate().is("pass");
}

#[test]
fn every_pass_is_logged_and_a_policy_that_names_the_log_is_met() {
    let site = Site::new("--scanner bandit");
    site.drop_the_planted_faults("passes = 2\n[ledger]\norigin = 'acme/scans'\nkeys = ['ci']\n");
    let fake = crate::lab::project("cli/tests/lab/scanner.sh");
    let one_file = r#"if grep -q a.py "$SCANSEAL_FILES"; then file=a.py; else file=b.py; fi"#;
    site.program("bandit", &format!("{one_file}\nexec sh '{}' name=bandit declare read=$file", fake.display()));
    let mut run = Run::new(&site);
    run.job("scanseal-scan").is("pass");
    assert!(succeeded(run.job("scanseal-log")).log.contains("Added 2 receipts to the log `acme/scans`"));
    run.job("scanseal").is("pass");
}

#[test]
fn a_public_repository_publishes_nothing_until_it_is_told_to() {
    for (flags, is_published) in [("", false), ("--ledger-home own-public", true)] {
        let check = |site: &Site, log: Job, verify: Job| {
            assert_eq!(!site.ledger_tip().is_empty(), is_published);
            if is_published {
                verify.is("pass");
            } else {
                log.is_error("anyone could fetch its ledger");
                verify.is("refused ledger.unlogged");
            }
        };
        let site = Site::new(&format!("--scanner bandit {flags}"));
        let mut run = Run::new(&site);
        run.context["github"]["event"]["repository"]["private"] = false.into();
        run.job("scanseal-scan");
        check(&site, run.job("scanseal-log"), run.job("scanseal"));

        let site = Site::new(&format!("--scanner bandit --platform gitlab {flags}"));
        let mut pipeline = Pipeline::new(&site);
        pipeline.variables.insert("CI_PROJECT_VISIBILITY".into(), "public".into());
        pipeline.job("scanseal-scan");
        check(&site, pipeline.job("scanseal-log"), pipeline.job("scanseal"));
    }
}

#[test]
fn another_home_keeps_the_findings_out_of_the_repository() {
    let elsewhere = Lab::empty();
    let site = Site::new(&format!(
        "--scanner bandit --ledger-home file://{}/{{repository}}",
        elsewhere.path("homes").display()
    ));
    assert!(!site.lab.read("repo/.github/workflows/scanseal.yml").contains(": write"));
    let mut run = Run::new(&site);
    run.context["github"]["event"]["repository"]["private"] = false.into();
    run.job("scanseal-scan").is("pass");
    run.gate().is("pass");
    assert!(site.ledger_tip().is_empty() && elsewhere.path("homes").exists());
    merge(&site);
    site.program("gh", "");
    succeeded(Run::scheduled(&site).job("audit"));
}

#[test]
fn on_github_the_audit_keeps_its_page_and_a_rollback_fails_every_later_one() {
    let site = Site::new("--scanner bandit");
    let mut audits = Run::scheduled(&site);
    site.program("gh", "");
    let mut run = Run::new(&site);
    run.job("scanseal-scan").is("pass");
    run.gate().is("pass");
    let earlier = site.ledger_tip();
    run.attempt = 2;
    run.job("scanseal-scan").is("pass");
    run.gate().is("pass");
    merge(&site);

    let mut audit = |expected: &str| {
        let job = audits.job("audit");
        assert!(job.log.contains(expected), "{}", job.log);
        let (id, folder) = audits.newest_artifact();
        site.program("gh", &format!("printf 'artifact-id={id}\\nrun-id=1\\n'"));
        (job.failed, folder)
    };
    let (failed, folder) = audit("ledger.unpinned");
    assert!(!failed && fs::read_to_string(folder.join("audit.html")).unwrap().contains("acme/app"));

    site.push_base(BAD);
    let (failed, folder) = audit("has only grown");
    let result: Value = fs::read_to_string(folder.join("audit.json")).unwrap().parse().unwrap();
    assert!(failed && folder.join("audit.html").exists());
    assert_eq!([&result["landings"][0]["grade"], &result["landings"][1]["grade"]], ["missing", "exact"]);

    set_ledger_tip(&site, &earlier);
    for _ in 0..2 {
        assert!(audit("ledger.rollback").0);
    }

    site.program("gh", "exit 1");
    audits.job("audit").is_error("could not look for the last audit");
}

#[test]
fn on_gitlab_the_audit_keeps_its_page_and_a_rollback_fails_every_later_one() {
    let site = Site::new("--scanner bandit --platform gitlab");
    let mut pipeline = Pipeline::new(&site);
    pipeline.job("scanseal-scan").is("pass");
    pipeline.gate().is("pass");
    let earlier = site.ledger_tip();
    pipeline.job("scanseal-scan").is("pass");
    pipeline.gate().is("pass");
    merge(&site);

    pipeline.schedule();
    succeeded(pipeline.job("scanseal-audit"));
    assert!(pipeline.artifacts("scanseal-audit").join("scanseal-audit/audit.html").exists());
    set_ledger_tip(&site, &earlier);
    for _ in 0..2 {
        pipeline.job("scanseal-audit").is_error("ledger.rollback");
    }
}

#[test]
fn an_audit_before_the_first_merge_has_nothing_to_do() {
    let site = Site::new("--scanner bandit");
    site.allow_pushes(true);
    site.lab.git("push -q -f ../server/acme/app.git main~1:main");
    site.program("gh", "");
    assert!(succeeded(Run::scheduled(&site).job("audit")).log.contains("nothing to audit yet"));
}

#[test]
fn an_audit_tells_a_ledger_that_has_not_started_from_one_that_is_gone() {
    let site = Site::new("--scanner bandit --platform gitlab");
    site.push_base(&[("src/direct.py", "x = 1\n")]);
    let mut audits = Pipeline::new(&site);
    audits.schedule();
    audits.job("scanseal-audit").is_error("no scan has been logged yet");

    let mut pipeline = Pipeline::new(&site);
    pipeline.job("scanseal-scan").is("pass");
    pipeline.gate().is("pass");
    audits.job("scanseal-audit").is_error("1 missing");
    site.lab.git("--git-dir ../server/acme/app.git update-ref -d refs/scanseal/ledger");
    for _ in 0..2 {
        audits.job("scanseal-audit").is_error("the last audit saw a ledger");
    }
}

#[test]
fn an_audit_of_a_folder_that_no_push_has_made_says_that_the_ledger_has_not_started() {
    let elsewhere = Lab::empty();
    let home = elsewhere.path("absent");
    let site = Site::new(&format!("--scanner bandit --platform gitlab --ledger-home file://{}", home.display()));
    site.push_base(&[("src/direct.py", "x = 1\n")]);
    let mut audits = Pipeline::new(&site);
    audits.schedule();
    audits.job("scanseal-audit").is_error("no scan has been logged yet");
}

#[test]
fn a_public_repositorys_audit_shows_no_finding_unless_its_ledger_is_public_too() {
    let elsewhere = Lab::empty();
    let private = |name: &str| format!("file://{}", elsewhere.path(name).display());
    let check = |audit: Job, artifact: PathBuf, is_shown: bool| {
        assert!(audit.failed && audit.log.contains("1 non-passing"), "{}", audit.log);
        assert_eq!(audit.log.contains("bad.py"), is_shown, "{}", audit.log);
        assert!(artifact.join("checkpoint").exists());
        assert_eq!(fs::read_dir(artifact).unwrap().count(), if is_shown { 3 } else { 1 });
    };
    for (home, is_shown) in [(private("github"), false), ("own-public".into(), true)] {
        let site = Site::new(&format!("--scanner bandit --ledger-home {home}"));
        site.push_head(BAD);
        let mut run = Run::new(&site);
        run.job("scanseal-scan").is("fail");
        succeeded(run.job("scanseal-log"));
        merge(&site);
        site.program("gh", "");
        let mut audits = Run::scheduled(&site);
        audits.context["github"]["event"]["repository"]["private"] = false.into();
        check(audits.job("audit"), audits.newest_artifact().1, is_shown);
    }

    let site = Site::new(&format!("--scanner bandit --platform gitlab --ledger-home {}", private("gitlab")));
    site.push_head(BAD);
    let mut pipeline = Pipeline::new(&site);
    pipeline.job("scanseal-scan").is("fail");
    succeeded(pipeline.job("scanseal-log"));
    merge(&site);
    pipeline.schedule();
    assert_eq!(pipeline.definition("scanseal-audit")["artifacts"]["access"], "developer");
    for (visibility, is_shown) in [("public", false), ("private", true)] {
        pipeline.variables.insert("CI_PROJECT_VISIBILITY".into(), visibility.into());
        check(pipeline.job("scanseal-audit"), pipeline.artifacts("scanseal-audit").join("scanseal-audit"), is_shown);
    }
}

#[test]
fn a_signed_check_on_a_laptop_pushes_nowhere() {
    let site = Site::new("--scanner bandit");
    site.lab.git("remote add origin ../server/acme/app.git");
    let path = format!("{}:{}", site.lab.path("bin").display(), std::env::var("PATH").unwrap());
    let lines = "scanseal check --key ../keys/scanseal.key --out ../evidence && scanseal verify ../evidence";
    let mut shell = site.lab.command("sh");
    Done::of(shell.current_dir(site.lab.path("repo")).env("PATH", path).args(["-c", lines])).succeeds();
    assert_eq!(site.ledger_tip(), "");
}

#[test]
fn a_home_given_by_flag_cannot_replace_the_policys() {
    let lab = Lab::new();
    let policy = lab.policy("[ledger]\nurl = 'file:///srv/one'");
    lab.verify(&format!("{policy} --ledger-url file:///srv/other")).is_error("is not the policy's");
}
