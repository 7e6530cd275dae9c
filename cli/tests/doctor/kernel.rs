//! What the kernel must offer.
#![cfg(target_os = "linux")]

use std::fs;

use crate::lab::{Done, SCANSEAL};
use crate::set_up::{Diagnosis, RUFF, SetUp};

#[test]
fn reads_are_watched_in_the_temporary_folder() {
    let set_up = SetUp::new();
    set_up.doctor("").finds("").says("kernel.reads", "inotify shows");
    let diagnosis = Diagnosis::of(set_up.command("").env("TMPDIR", set_up.lab.path("absent")));
    diagnosis.finds("failure scanner, failure kernel.reads").says("kernel.reads", "TMPDIR");
}

#[test]
fn isolation_is_demanded_only_if_the_policy_does() {
    let set_up = SetUp::new();
    let flag = "--key keys/scanseal.key";
    let has_landlock = set_up.doctor(flag).finds("").done.stdout.contains("Landlock can keep");
    set_up.merge(&format!("{RUFF}require_isolation = true"));
    set_up.doctor(flag).finds(if has_landlock { "" } else { "failure kernel.isolation" });
    fs::hard_link(set_up.lab.path("keys/scanseal.key"), set_up.lab.path("second-name")).unwrap();
    set_up.doctor(flag).finds("failure kernel.isolation");
    set_up.merge(RUFF);
    set_up.doctor(flag).finds("");
}

#[test]
#[ignore = "needs unshare, and user namespaces"]
fn a_limit_of_inotify_fails_only_the_scanners_that_need_it() {
    let set_up = SetUp::new();
    set_up.lab.commit(&[("b/b.py", "B = 1\n"), ("c/c.py", "C = 1\n")], "Add folders");
    // A user namespace has limits of its own, so the machine's stay as they are.
    let with_limit = |name: &str, limit: u32| {
        let script = format!("echo {limit} >/proc/sys/user/{name} && PATH=$PWD/bin exec \"$@\"");
        let mut command = set_up.lab.command("unshare");
        Diagnosis::of(command.args([
            "--map-root-user",
            "sh",
            "-c",
            &script,
            "sh",
            SCANSEAL,
            "doctor",
            "--repo",
            "repo",
        ]))
    };
    Done::of(set_up.lab.command("unshare").args(["--map-root-user", "true"])).succeeds();
    with_limit("max_inotify_watches", 3).finds("");
    with_limit("max_inotify_watches", 2).finds("warning kernel.reads").says("kernel.reads", "all 3 folders");
    with_limit("max_inotify_watches", 0).finds("failure kernel.reads").says("kernel.reads", "max_user_watches");
    with_limit("max_inotify_instances", 0).finds("failure kernel.reads").says("kernel.reads", "max_user_instances");

    set_up.merge("[[scanner]]\nname = 'ours'\ncommand = ['sh']");
    with_limit("max_inotify_instances", 0).finds("warning kernel.reads");
    set_up.program("bin/bandit", "");
    set_up.merge("[[scanner]]\nname = 'bandit'");
    with_limit("max_inotify_instances", 0).finds("").says("kernel.reads", "skipped");
}
