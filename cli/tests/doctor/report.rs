//! The whole report.

use std::fs;
use std::path::PathBuf;

use walkdir::WalkDir;

use crate::lab::Done;
use crate::set_up::{RUFF, SetUp};

#[test]
fn a_sound_set_up_has_nothing_to_mend() {
    let set_up = SetUp::new();
    let diagnosis = set_up.doctor("--key keys/scanseal.key").finds("").says("repository", "compared to main");
    assert_eq!(diagnosis.done.json()["schema"], "scanseal.doctor/v1");
    let text = Done::of(&mut set_up.command("")).succeeds();
    assert!(text.stdout.ends_with("\nOK  Found nothing to mend.\n") && text.stderr.is_empty(), "{text:?}");
}

#[test]
fn nothing_is_written() {
    let set_up = SetUp::new();
    set_up.lab.git("init -q --bare ../home.git");
    set_up.merge(&format!("[ledger]\nurl = 'git+file://{}'\n{RUFF}", set_up.lab.path("home.git").display()));
    let everything = || -> Vec<(PathBuf, Option<Vec<u8>>)> {
        let paths = WalkDir::new(set_up.lab.path("")).sort_by_file_name().into_iter().map(|it| it.unwrap().into_path());
        paths.map(|path| (path.clone(), path.is_file().then(|| fs::read(path).unwrap()))).collect()
    };
    let before = everything();
    set_up.doctor("--key keys/scanseal.key").finds("").says("ledger", "no receipt yet");
    assert!(before == everything());
}

#[test]
fn the_text_counts_the_faults_and_controls_no_terminal() {
    let set_up = SetUp::new();
    set_up.lab.commit(&[("a\x1b[2J\n::error::.sh", "true\n")], "Add a script");
    set_up.program("bin/ruff", r"printf '\033[2Jno ##[error] luck' >&2; exit 3");
    let done = Done::of(&mut set_up.command(""));
    assert_eq!(done.code, Some(1));
    assert!(done.stdout.ends_with("\nFAIL  1 failure to mend, and 1 warning.\n"), "{done:?}");
    assert!(done.stdout.contains(r"a\u{1b}[2J\n::error::.sh") && done.stdout.contains("luck"), "{done:?}");
    assert!(!done.stdout.contains('\x1b') && !done.stdout.contains("##["), "{done:?}");
}

#[test]
fn a_wrong_argument_is_an_error() {
    let set_up = SetUp::new();
    Done::of(&mut set_up.command("--timeout soon")).is_error("--timeout");
    Done::of(&mut set_up.command("--trusted-key absent.pub")).is_error("absent.pub");
}
