//! Runs every folder of `testdata/cases`. Its README says what a case is.

use std::fs;
use std::path::Path;

use serde::Deserialize;

use crate::lab::{CHANGE, Done, Lab, project};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Case {
    about: String,
    verdict: String,
    #[serde(default)]
    codes: Vec<String>,
    note: Option<String>,
    error: Option<String>,
    #[serde(default)]
    policy: String,
    #[serde(default)]
    before: String,
    scanner: String,
    #[serde(default)]
    after: String,
}

fn shell(script: &str) -> Vec<String> {
    let [fake, replay, recordings] =
        ["cli/tests/lab/scanner.sh", "cli/demo/replay.sh", "testdata/recordings/strix"].map(project);
    let functions = format!(
        "set -e; recordings={recordings:?}
        fake() {{ sh {fake:?} \"$@\"; }}
        replay() {{ for name; do shift; set -- \"$@\" \"$recordings/$name\"; done; sh {replay:?} \"$SCANSEAL_INSTRUCTION\" \"$@\"; }}
        commit() {{ git add -A; git commit -qm change; }}"
    );
    vec!["sh".into(), "-c".into(), format!("{functions}\n{script}")]
}

pub(crate) fn strix_lab() -> Lab {
    let names = [".github/workflows/release.yml", "src/api/upload.py", "src/auth/session.py"];
    let contents =
        names.map(|name| fs::read_to_string(project("testdata/recordings/strix/pr-source").join(name)).unwrap());
    Lab::with(&[], &names.into_iter().zip(contents.iter().map(String::as_str)).collect::<Vec<_>>())
}

fn check(folder: &Path) {
    let case: Case = toml::from_str(&fs::read_to_string(folder.join("case.toml")).unwrap()).unwrap();
    assert!(!case.about.is_empty());
    let is_strix = case.scanner.contains("replay");
    let lab = if is_strix { strix_lab() } else { Lab::with(&[], CHANGE) };
    let in_repo =
        |script| Done::of(lab.command("sh").args(&shell(script)[1..]).current_dir(lab.path("repo"))).succeeds();
    let policy = lab.policy(&case.policy);
    in_repo(&case.before);
    let flags = format!("{policy} {}", if is_strix { "--scanner strix" } else { "" });
    let run = Done::of(&mut lab.run_command("evidence", &flags, &shell(&case.scanner)));
    in_repo(&case.after);
    let verify = lab.verify(&format!("evidence {policy}"));
    if case.verdict == "error" {
        return [run, verify].iter().for_each(|done| done.is_error(case.error.as_ref().unwrap()));
    }
    let expected = [vec![case.verdict], case.codes].concat().join(" ");
    let report = verify.is(&expected);
    assert!(case.note.is_none_or(|code| report["notes"].as_array().unwrap().iter().any(|note| note["code"] == code)));
    if case.after.is_empty() {
        run.is(&expected);
    }
}

#[test]
fn every_case_has_its_verdict() {
    let mut folders: Vec<_> =
        fs::read_dir(project("testdata/cases")).unwrap().map(|entry| entry.unwrap().path()).collect();
    folders.retain(|path| path.is_dir());
    assert!(folders.len() > 20);
    let failed: Vec<_> = folders.iter().filter(|folder| std::panic::catch_unwind(|| check(folder)).is_err()).collect();
    assert!(failed.is_empty(), "{failed:#?}");
}
