//! `check` with no key, on work that is not committed.

use std::collections::BTreeMap;
use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;

use walkdir::WalkDir;

use crate::lab::{CHANGE, Done, Lab, SCANSEAL};
use crate::support::{BLOCKED, POLICY, PROBES, each, lab, lint, paths};

const BAD: &str = "eval(x)\n";

fn with_uncommitted_work(keys: &str) -> Lab {
    let lab = lab(&lint(keys), &[(".gitignore", "ignored.py\n")], CHANGE);
    for name in ["staged.py", "src/a.py", "new.py", "ignored.py"] {
        lab.write(format!("repo/{name}"), BAD);
    }
    lab.git("add staged.py");
    lab
}

#[test]
fn the_work_tree_is_taken_as_it_is() {
    let lab = with_uncommitted_work("");
    assert_eq!(paths(&lab.check_change("--head none").is(BLOCKED)), ["new.py", "src/a.py", "staged.py"]);
    lab.check_change("--head pr").is("pass");
}

#[test]
fn staged_takes_the_indexs_version() {
    let lab = with_uncommitted_work("");
    lab.write("repo/staged.py", "fixed_but_not_staged = True\n");
    assert_eq!(paths(&lab.check_change("--head none --staged").is(BLOCKED)), ["staged.py"]);
}

#[test]
fn nothing_is_left_behind_and_the_verdict_says_so() {
    let lab = with_uncommitted_work(&format!("findings = 'new'\n{PROBES}"));
    lab.write("repo/src/old.py", BAD);
    let everything = || -> BTreeMap<PathBuf, _> {
        let entries = WalkDir::new(lab.path("")).into_iter().map(Result::unwrap);
        entries.map(|entry| (entry.path().into(), fs::read(entry.path()).ok())).collect()
    };
    let before = everything();
    let report = lab.check_change("--head none").is(BLOCKED);
    assert!(everything() == before);
    assert_eq!(each(&report["notes"], "code"), ["check.unsigned"]);
    assert!(each(&report["receipts"], "digest").is_empty());
}

#[test]
fn a_pre_commit_hook_judges_what_is_being_committed() {
    let lab = lab(&lint(""), &[], CHANGE);
    lab.write("repo/.git/hooks/pre-commit", format!("#!/bin/sh\nexec '{SCANSEAL}' check --staged\n"));
    fs::set_permissions(lab.path("repo/.git/hooks/pre-commit"), fs::Permissions::from_mode(0o755)).unwrap();
    let commit = |words: &str| Done::of(lab.command("git").args(["-C", "repo", "commit", "-mx"]).args([words]));
    lab.write("repo/src/a.py", BAD);
    lab.write("repo/src/b.py", "fine = True\n");
    // For both of these, git stages into an index of its own.
    for words in ["--all", "src/a.py"] {
        let refused = commit(words);
        assert!(refused.code == Some(1) && refused.stderr.contains("src/a.py:1"), "{refused:#?}");
    }
    assert!(commit("src/b.py").succeeds().stderr.contains("PASS"));
    assert_eq!(lab.git("status --porcelain"), "M src/a.py");
}

#[test]
fn what_a_merge_brings_in_from_the_base_is_not_the_change() {
    let lab = lab(&lint(""), &[], CHANGE);
    lab.commit_on("main", &[("theirs.py", BAD)]);
    lab.git("checkout -q pr");
    lab.git("merge -q --no-commit main");
    let report = lab.check_change("--head none --staged").is("pass");
    assert_eq!(each(&report["files"], "path"), ["src/a.py", "src/b.py"]);
}

#[test]
fn all_counts_every_file_and_every_finding() {
    let lab = lab(&lint("findings = 'new'"), &[("legacy.py", BAD)], CHANGE);
    lab.check_change("").is("pass");
    let report = lab.check_change("--all --head none").is(BLOCKED);
    assert_eq!(paths(&report), ["legacy.py"]);
    assert_eq!(each(&report["files"], "path"), ["legacy.py", "src/a.py", "src/b.py", "src/old.py"]);
}

#[test]
fn a_policy_that_is_not_merged_yet_must_be_named() {
    let lab = Lab::new();
    lab.write(format!("repo/{POLICY}"), format!("version = 1\n{}", lint("")));
    lab.check_change("--head none").is_error("give --policy");
    lab.check_change(&format!("--head none --policy repo/{POLICY}")).is("pass");
    lab.check_change(&lab.policy("")).is_error("no [[scanner]]");
}
