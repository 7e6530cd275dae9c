//! The shared ledger's home.

use std::fs;
use std::net::TcpListener;

use crate::lab::{CHANGE, fake};
use crate::set_up::{POLICY, RUFF, SetUp};

fn naming(url: &str, more: &str) -> String {
    format!("[ledger]\nurl = '{url}'\n{more}\n{RUFF}")
}

/// Logs one scan in the folder `home`, whose URL is returned.
fn log_a_scan(set_up: &SetUp) -> String {
    let lab = &set_up.lab;
    let url = format!("file://{}", lab.path("home").display());
    lab.git("checkout -q -b pr");
    lab.commit(CHANGE, "Change");
    let policy =
        lab.policy(&format!("[ledger]\nurl = '{url}'\norigin = 'ours'\nkeys = ['ci']\n{}", set_up.key_table("ci", "")));
    let evidence = lab.scan(&policy, &fake(""));
    lab.verify(&format!("{evidence} {policy}")).is("pass");
    lab.git("checkout -q main");
    url
}

#[test]
fn the_home_must_hold_the_policys_log_under_a_trusted_key() {
    let set_up = SetUp::new();
    let url = log_a_scan(&set_up);
    set_up.doctor("").finds("").says("ledger", "skipped");
    set_up.doctor(&format!("--ledger-url {url}")).finds("").says("ledger", "has 1 receipt");
    set_up.merge(&naming(&url, "origin = 'ours'\nkeys = ['ci']"));
    set_up.doctor("").finds("").says("ledger", "has 1 receipt");
    set_up.doctor("--ledger-url file:///other").finds("failure ledger").says("ledger", "not the policy's");
    set_up.merge(&naming(&url, "origin = 'theirs'\nkeys = ['ci']"));
    set_up.doctor("").finds("failure ledger").says("ledger", "the policy names `theirs`");

    fs::remove_dir_all(set_up.lab.path("keys")).unwrap();
    set_up.lab.scanseal("keygen --out keys").succeeds();
    set_up.merge(&naming(&url, ""));
    set_up.doctor("").finds("failure ledger").says("ledger", "no trusted key signed it");
}

#[test]
fn a_log_that_was_rolled_back_since_the_last_verdict_fails() {
    let set_up = SetUp::new();
    set_up.merge(&naming(&log_a_scan(&set_up), ""));
    fs::remove_dir_all(set_up.lab.path("home")).unwrap();
    fs::create_dir(set_up.lab.path("home")).unwrap();
    set_up.doctor("").finds("failure ledger").says("ledger", "rolled back");
}

#[test]
fn a_home_that_is_absent_or_silent_fails_and_its_password_is_not_shown() {
    let set_up = SetUp::new();
    set_up.merge(&naming(&format!("file://{}", set_up.lab.path("absent").display()), ""));
    set_up.doctor("").finds("failure ledger").says("ledger", "cannot use");
    assert!(!set_up.lab.path("absent").exists());

    // With a command of its own no scanner is started, so the short timeout falls on the ledger alone.
    set_up.merge(&format!("{RUFF}command = ['sh']"));
    set_up.doctor("--ledger-url ftp://user:hunter2@127.0.0.1").finds("failure ledger").never_says("hunter2");
    let silent = TcpListener::bind("127.0.0.1:0").unwrap();
    let flags = format!("--timeout 3s --ledger-url git+http://user:hunter2@{}/log", silent.local_addr().unwrap());
    set_up.doctor(&flags).finds("failure ledger").says("ledger", "no answer in 3s").never_says("hunter2");
}

#[test]
fn a_home_that_only_a_change_names_is_not_contacted() {
    let set_up = SetUp::bare();
    let server = TcpListener::bind("127.0.0.1:0").unwrap();
    server.set_nonblocking(true).unwrap();
    let url = format!("git+http://{}/log", server.local_addr().unwrap());
    let policy = format!("version = 1\n{}{}", naming(&url, ""), set_up.key_table("ci", ""));
    set_up.lab.write(format!("repo/{POLICY}"), policy);
    set_up.doctor("").finds("warning policy.merged").says("ledger", "--policy");
    set_up.merge(RUFF);
    set_up.lab.write("repo/.github/workflows/scanseal.yml", format!("env:\n  SCANSEAL_LEDGER: {url}\n"));
    set_up.doctor("").finds("").says("ledger", "skipped");
    assert!(server.accept().is_err());
}

#[test]
fn the_home_that_init_gives_to_ci_is_found() {
    for platform in ["github", "gitlab"] {
        let set_up = SetUp::bare();
        let flags = format!("--trusted-key keys/scanseal.pub --action acme/scanseal@{} --scanner ruff", "a".repeat(40));
        set_up.lab.scanseal(&format!("init --repo repo --platform {platform} {flags}")).succeeds();
        if platform == "gitlab" {
            set_up.lab.write("repo/.gitlab-ci.yml", "include:\n  - local: .scanseal/gitlab-ci.yml\n");
        }
        set_up.lab.commit(&[], "Adopt");
        set_up.lab.git(&format!("remote add origin {}", set_up.lab.path("server.git").display()));
        set_up.doctor("").finds("warning ledger").says("ledger", "Only CI needs");
        set_up.lab.git("init -q --bare ../server.git");
        set_up.doctor("").finds("").says("ledger", "server.git can be read");
    }
}
