//! The ledger must be the shared log that the policy names, also where it names no origin.

use crate::project::{POLICY, Project, TRUSTED, graded, policy};

/// Each job has a ledger of its own, and pushes to the home. `mirror.redb` has both scans.
fn scanned_twice(first: &str) -> Project {
    let project = Project::new();
    let url = format!("file://{}/{{repository}}", project.path("home").display());
    project.push(&[(POLICY, &policy(&format!("[ledger]\nurl = '{url}'")))]);
    project.git("tag -f start");
    project.open(1, &["src/a.py"]);
    project.check_with(1, "--ledger first.redb", first);
    project.check_with(1, "--ledger second.redb", "");
    project.squash(1);
    project.scanseal(&format!("ledger pull {url} --repository acme/app --ledger mirror.redb {TRUSTED}")).succeeds();
    project
}

#[test]
fn a_jobs_own_ledger_does_not_stand_in_for_the_shared_log() {
    let project = scanned_twice("finding=error:src/a.py");
    graded(&project.audit("--ledger mirror.redb"), "non-passing");
    project.audit("--ledger second.redb").is("refused ledger.corrupt");
}

#[test]
fn a_copy_from_elsewhere_needs_the_auditors_word() {
    let project = scanned_twice("");
    std::fs::rename(project.path("home"), project.path("backup")).unwrap();
    let url = format!("file://{}", project.path("backup/acme/app").display());
    project.scanseal(&format!("ledger pull {url} --ledger copy.redb {TRUSTED}")).succeeds();
    project.audit("--ledger copy.redb").is("refused ledger.corrupt");
    project.write("saved", project.scanseal("ledger checkpoint --ledger mirror.redb").succeeds().stdout);
    for word in ["--checkpoint saved".into(), project.policy(&format!("[ledger]\nurl = '{url}'"))] {
        graded(&project.audit(&format!("--ledger copy.redb {word}")), "exact");
    }
}

#[test]
fn the_shared_logs_checkpoint_must_be_trusted() {
    let project = scanned_twice("");
    project.scanseal("keygen --out other").succeeds();
    project.audit("--ledger mirror.redb --trusted-key other/scanseal.pub").is("refused ledger.corrupt");
}
