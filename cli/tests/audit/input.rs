//! A ledger, a clone or an argument that cannot be used.

use std::fs;

use crate::project::{Project, TRUSTED, codes, graded};

#[test]
fn a_damaged_ledger_grades_nothing() {
    let project = Project::new();
    project.land(1, "");
    let whole = fs::read(project.path("ledger.redb")).unwrap();
    project.write("ledger.redb", &whole[..whole.len() / 2]);
    project.audit("").is("refused ledger.corrupt");
    for format in ["csv", "html"] {
        let done = project.audit(&format!("--format {format}"));
        assert!(done.code == Some(3) && done.stdout.is_empty() && done.stderr.contains("ledger.corrupt"), "{done:#?}");
    }
}

#[test]
fn a_finding_edited_inside_the_ledger_does_not_pass() {
    let project = Project::new();
    project.land(1, "finding=error:src/f1.py");
    let mut bytes = fs::read(project.path("ledger.redb")).unwrap();
    let (found, forged) = (br#""level": "error""#, br#""level": "note" "#);
    let places: Vec<_> = (0..bytes.len()).filter(|&at| bytes[at..].starts_with(found)).collect();
    assert!(!places.is_empty());
    places.iter().for_each(|&at| bytes[at..at + forged.len()].copy_from_slice(forged));
    project.write("ledger.redb", bytes);
    let done = project.audit("");
    let is_named = ["ledger.corrupt", "mismatch.artifact"].iter().any(|code| done.stdout.contains(code));
    assert!(done.code == Some(3) && is_named, "{done:#?}");
}

#[test]
fn a_saved_checkpoint_shows_a_rollback_and_a_fork() {
    let project = Project::new();
    project.land(1, "");
    fs::copy(project.path("ledger.redb"), project.path("older.redb")).unwrap();
    project.land(2, "");
    project.write("saved", project.scanseal("ledger checkpoint --ledger ledger.redb").succeeds().stdout);
    project.land(3, "");
    assert_eq!(codes(&project.is_graded("exact exact exact")["notes"]), ["ledger.unpinned"]);
    let pinned = graded(&project.audit("--checkpoint saved"), "exact exact exact");
    assert!(codes(&pinned["notes"]).is_empty() && pinned["log"]["size"] == 3);
    project.audit("--checkpoint saved --ledger older.redb").is("refused ledger.rollback");
    project.check_with(2, "--base start --ledger older.redb", "");
    project.audit("--checkpoint saved --ledger older.redb").is("refused ledger.fork");
    project.audit("--checkpoint keys/scanseal.pub").is_error("could not use the checkpoint");
}

#[test]
fn a_shallow_clone_must_reach_the_start() {
    let project = Project::new();
    for pr in 1..=3 {
        project.land(pr, "");
    }
    project.git("clone -q --no-local --depth 2 -b main . ../clone");
    graded(&project.audit("--repo clone --since main~1"), "exact");
    let whole = format!("audit --repo clone --repository acme/app --ledger ledger.redb {TRUSTED}");
    project.scanseal(&whole).is_error("git fetch --unshallow");
}

#[test]
fn the_start_may_be_the_tip_or_absent() {
    let project = Project::new();
    project.land(1, "");
    graded(&project.audit("--since main"), "");
    let whole = format!("audit --repo repo --repository acme/app --ledger ledger.redb {TRUSTED} --format json");
    graded(&project.scanseal(&whole), "missing exact");
}

#[test]
fn a_wrong_argument_is_named() {
    let project = Project::new();
    project.open(1, &["src/a.py"]);
    project.check(1, "");
    project.merge(1);
    project.audit("--since pr1").is_error("not on the first-parent history");
    project.audit("--since nowhere").is_error("`nowhere` is not a commit");
    project.audit("--branch nowhere").is_error("`nowhere` is not a commit");
    project.audit("--repo keys").is_error("not a git repository");
    project.audit("--ledger absent.redb").is_error("absent.redb");
    assert!(!project.path("absent.redb").exists());
}
