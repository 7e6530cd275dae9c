//! How git is started.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use crate::lab::{Done, Lab, SCANSEAL, fake};

#[test]
fn a_bare_repository_is_read_when_git_wants_it_named_unless_it_lies_in_a_work_tree() {
    let lab = Lab::new();
    lab.git("clone -q --bare . ../bare.git");
    lab.git("clone -q --bare . embedded.git");
    lab.git("init -q --bare ../home.git");
    lab.write(".gitconfig", "[safe]\nbareRepository = explicit\n");
    let evidence = lab.scan("--repo bare.git --ledger none", &fake(""));
    lab.verify(&format!("{evidence} --repo bare.git")).is("pass");
    lab.verify(&format!("{evidence} --repo repo/embedded.git")).is_error("safe.bareRepository");

    let in_bare = |words: &str| {
        Done::of(lab.command(SCANSEAL).current_dir(lab.path("bare.git")).args(words.split_whitespace())).succeeds()
    };
    let home = format!("git+file://{}", lab.path("home.git").display());
    in_bare(&format!("ledger push {home} --key ../keys/scanseal.key --trusted-key ../keys/scanseal.pub"));
    in_bare(&format!("ledger pull {home} --ledger ../mirror.redb --trusted-key ../keys/scanseal.pub"));
    assert_eq!(in_bare("log --ledger ../mirror.redb --format json").json()["entries"].as_array().unwrap().len(), 1);
}

#[test]
fn git_inherits_only_the_credentials_that_could_reach_its_server() {
    let lab = Lab::new();
    lab.git("init -q --bare ../home.git");
    let path = std::env::var("PATH").unwrap();
    lab.write(
        "bin/git",
        format!("#!/bin/sh\necho \"$* $(env | grep hunter2)\" | xargs >>~/calls\nPATH='{path}' exec git \"$@\"\n"),
    );
    fs::set_permissions(lab.path("bin/git"), fs::Permissions::from_mode(0o755)).unwrap();
    let policy = lab.policy(&format!("[ledger]\nurl = 'git+file://{}'", lab.path("home.git").display()));
    let mut run = lab.run_command("evidence", &policy, &fake(""));
    for name in scanseal_schemas::SECRET_VARIABLES.iter().chain(&["AWS_SECRET_ACCESS_KEY", "GH_TOKEN"]) {
        run.env(name, "hunter2");
    }
    Done::of(run.env("PATH", format!("{}:{path}", lab.path("bin").display()))).is("pass");

    let calls = lab.read("calls");
    assert!(calls.lines().any(|call| call.starts_with("push ") && call.ends_with(" GH_TOKEN=hunter2")), "{calls}");
    assert!(calls.lines().any(|call| call.starts_with("-C ")), "{calls}");
    for call in calls.lines() {
        let is_local = call.starts_with("-C ");
        let rest = if is_local { call } else { call.trim_end_matches("GH_TOKEN=hunter2") };
        assert!(!rest.contains("hunter2"), "{call}");
    }
}
