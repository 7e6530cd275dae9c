//! The recommended commands, run for real. With the scanners on `PATH`:
//! `cargo test -p scanseal-scanners --test recipes -- --ignored`
#![allow(clippy::unwrap_used)]

mod support;

use std::collections::BTreeSet;
use std::fs;
use std::process::Command;

use scanseal_scanners::{Finish, Locator, kind_of_output, profile};
use scanseal_schemas::RepoPath;
use scanseal_schemas::verdict::Severity;
use support::Files;

const SEMGREP_RULES: &str = "rules: [{id: eval, languages: [python], severity: ERROR, message: m, pattern: eval(...)}]";

/// Plants the canary in folders that scanners like to skip, and expects a finding in each copy.
fn finds_every_canary(scanner: &str) {
    let work = tempfile::tempdir().unwrap();
    let [scope, out, rules] = ["tree", "out", "rules.yml"].map(|name| format!("{}/{name}", work.path().display()));
    let (name, content) = profile(scanner).canary.unwrap_or(("canary.py", "eval(input())\n"));
    let paths = ["", "tests/", "vendor/", ".hidden/", "dä ta/"].map(|folder| RepoPath::new(format!("{folder}{name}")));
    for path in &paths {
        let file = work.path().join("tree").join(path.to_string());
        fs::create_dir_all(file.parent().unwrap()).unwrap();
        fs::write(file, content).unwrap();
    }
    fs::create_dir(&out).unwrap();
    fs::write(&rules, SEMGREP_RULES).unwrap();

    let values = [("{sarif}", "{out}/scan.sarif"), ("{out}", &out), ("{scope}", &scope), ("p/default", &rules)];
    let fill = |word: &&str| values.iter().fold(word.to_string(), |word, (name, value)| word.replace(name, value));
    let words: Vec<String> = profile(scanner).command.iter().map(fill).collect();
    let done = Command::new(&words[0]).args(&words[1..]).current_dir(&out).output().unwrap();
    let mut files = Files::default();
    for (name, bytes) in support::tree(out.as_ref()) {
        if let Some(kind) = kind_of_output(&name.to_string()) {
            files = files.with(&name.to_string(), kind, bytes);
        }
    }

    let (scan, locator) = (files.read(), Locator::new(&scope, &paths));
    assert_eq!(scan.finish(scanner, done.status.code()), Finish::Completed, "{done:?}");
    let blocking = scan.records.iter().filter(|record| record.severity >= Severity::Medium);
    let found: BTreeSet<_> = blocking.map(|record| locator.locate(&record.places[0]).unwrap()).collect();
    assert_eq!(found, paths.iter().collect());
}

macro_rules! recipes {
    ($($scanner:ident),+) => {$(
        #[test]
        #[ignore = "needs the scanner"]
        fn $scanner() {
            finds_every_canary(stringify!($scanner));
        }
    )+};
}

recipes!(bandit, checkov, gitleaks, ruff, semgrep, trivy, zizmor);
