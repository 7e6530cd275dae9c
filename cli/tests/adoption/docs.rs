//! The examples of the CI manual and of the migration guide.

use scanseal_schemas::policy::Policy;

use crate::lab::project;
use crate::platform::github::Run;
use crate::platform::{Site, examples};

const GUIDE: &str = "docs/migrating.md";

#[test]
fn every_policy_parses() {
    for page in ["docs/ci.md", GUIDE] {
        let policies = examples(page, "toml");
        assert!(!policies.is_empty());
        for policy in policies {
            Policy::parse(&policy).unwrap();
        }
    }
}

/// The central repository of the guide, with the lab's key and a ledger on the lab's server.
fn organisation() -> Site {
    let site = Site::new("--scanner bandit");
    let (lab, policy) = (&site.lab, &examples(GUIDE, "toml")[0]);
    let sample_key = policy.split("\"\"\"").nth(1).unwrap();
    let server = format!("file://{}", lab.path("server").display());
    let policy = policy.replace(sample_key, &lab.read("keys/scanseal.pub")).replace("https://git.example.com", &server);
    lab.git("init -q --bare ../server/acme/scan-ledger.git");
    lab.write("server/acme/security/policy.toml", policy);
    for (name, script) in [("scan.sh", &*examples(GUIDE, "sh")[0]), ("install-scanners.sh", "")] {
        site.program(name, script);
        std::fs::rename(lab.path("bin").join(name), lab.path("server/acme/security").join(name)).unwrap();
    }
    site.scanner("trivy", "");
    lab.git("checkout -q -B pr main");
    site
}

fn verdict_is(site: &Site, expected: &str) {
    let mut run = Run::of(site, &examples(GUIDE, "yaml")[0]);
    run.job("scan");
    run.job("sign");
    run.job("scanseal").is(expected);
}

#[test]
fn the_central_workflow_gives_a_lock_file_to_the_dependency_scanner_alone() {
    let site = organisation();
    site.program("strix", "exit 70");
    site.push_head(&[("Cargo.lock", "version = 4\n")]);
    verdict_is(&site, "pass");
}

#[test]
fn the_central_workflow_refuses_a_template_report_from_the_wrapper_and_logs_it() {
    let site = organisation();
    let recording = project("testdata/recordings/strix/1.5.3/all-read-template");
    let replay = project("cli/demo/replay.sh");
    site.program("strix", &format!(r#"exec sh '{}' "$7" '{}'"#, replay.display(), recording.display()));
    site.push_head(&[("src/a.py", "x = 1\n")]);
    verdict_is(&site, "refused report.template");

    let url = format!("git+file://{}", site.lab.path("server/acme/scan-ledger.git").display());
    site.lab.scanseal(&format!("ledger pull {url} --ledger trial.redb --trusted-key keys/scanseal.pub")).succeeds();
    assert!(site.lab.scanseal("log --ledger trial.redb --summary").succeeds().stdout.contains("acme/app"));
}
