//! What a `run` that was killed leaves behind.
#![cfg(target_os = "linux")]

use std::fs;
use std::process::{Child, Stdio};
use std::time::Duration;

use crate::lab::{Lab, fake};

fn wait_until(mut condition: impl FnMut() -> bool) {
    for _ in 0..3000 {
        if condition() {
            return;
        }
        std::thread::sleep(Duration::from_millis(20));
    }
    panic!("it never happened");
}

/// A scan that never ends, with the ids of the scanner and its child. `None` if this kernel cannot confine it.
fn endless_scan(lab: &Lab, flags: &str) -> Option<(Child, String)> {
    let pids = format!("repo/{}", lab.fresh("pids"));
    let script = format!("trap '' TERM; sleep 600 & echo $$ $! >~/{pids}.new; mv ~/{pids}.new ~/{pids}; wait");
    let mut command = lab.run_command(&lab.fresh("evidence"), flags, &["sh", "-c", &script]);
    let mut run = command.stdout(Stdio::null()).stderr(Stdio::piped()).spawn().unwrap();
    wait_until(|| lab.path(&pids).exists() || run.try_wait().unwrap().is_some());
    if !lab.path(&pids).exists() {
        crate::lab::Done::from(run.wait_with_output().unwrap()).is_error("cannot be confined here");
        return None;
    }
    Some((run, lab.read(pids)))
}

fn kill((mut run, pids): (Child, String)) {
    run.kill().unwrap();
    run.wait().unwrap();
    for pid in pids.split_whitespace() {
        wait_until(|| fs::read_to_string(format!("/proc/{pid}/stat")).map_or(true, |stat| stat.contains(") Z ")));
    }
}

#[test]
fn a_confined_scanner_and_its_children_die_too() {
    let lab = Lab::new();
    let policy = lab.policy("[[scanner]]\nname = 'fake'\nrequire_isolation = true");
    endless_scan(&lab, &policy).into_iter().for_each(kill);
}

#[test]
fn a_later_run_removes_the_workspace_of_a_killed_run_and_not_of_a_live_one() {
    let lab = Lab::new();
    let workspaces =
        || -> Vec<_> { fs::read_dir(lab.path("tmp")).unwrap().map(|entry| entry.unwrap().path()).collect() };
    let live = endless_scan(&lab, "").unwrap();
    let of_live = workspaces();
    kill(endless_scan(&lab, "").unwrap());
    assert_eq!(workspaces().len(), 2);
    lab.run("", &fake("")).1.is("pass");
    assert_eq!(workspaces(), of_live);
    kill(live);
}
