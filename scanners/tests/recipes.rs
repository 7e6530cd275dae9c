//! The recommended commands, run for real. With the scanners on `PATH`:
//! `cargo test -p scanseal-scanners --test recipes -- --ignored`
#![allow(clippy::unwrap_used)]

mod support;

use std::collections::BTreeSet;
use std::fs;
use std::process::Command;

use scanseal_scanners::{Finish, Locator, Scan, kind_of_output, profile};
use scanseal_schemas::RepoPath;
use scanseal_schemas::verdict::Severity;
use support::Files;

const SEMGREP_RULES: &str = "rules: [{id: eval, languages: [python], severity: ERROR, message: m, pattern: eval(...)}]";

/// Runs the recipe on these files. Gives the scan, how it ended, and the scope's folder.
fn scanned(scanner: &str, tree: &[(&RepoPath, &[u8])]) -> (Scan, Finish, String) {
    let work = tempfile::tempdir().unwrap();
    let [scope, out, rules] = ["tree", "out", "rules.yml"].map(|name| format!("{}/{name}", work.path().display()));
    for (path, content) in tree {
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

    let scan = files.read();
    let finish = scan.finish(scanner, done.status.code());
    (scan, finish, scope)
}

/// Plants the canary in folders that scanners like to skip, and expects a finding in each copy.
fn finds_every_canary(scanner: &str) {
    let (name, content) = profile(scanner).canary.unwrap_or(("canary.py", "eval(input())\n"));
    let paths = ["", "tests/", "vendor/", ".hidden/", "dä ta/"].map(|folder| RepoPath::new(format!("{folder}{name}")));
    let (scan, finish, scope) = scanned(scanner, &paths.each_ref().map(|path| (path, content.as_bytes())));
    assert_eq!(finish, Finish::Completed);
    let locator = Locator::new(&scope, &paths);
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

#[test]
#[ignore = "needs the scanner"]
fn ruff_names_a_file_that_it_cannot_decode() {
    let (scan, ..) = scanned("ruff", &[(&RepoPath::new("a.py"), b"# caf\xe9\n")]);
    assert_eq!((scan.unparsed.len(), scan.records.len()), (1, 0));
}

#[test]
#[ignore = "needs the scanner"]
fn a_finding_does_not_hide_checkovs_parse_error() {
    let (name, canary) = profile("checkov").canary.unwrap();
    let tree = [(&RepoPath::new(name), canary.as_bytes()), (&RepoPath::new("b.tf"), b"resource \"a\" {{{\n")];
    let (scan, finish, _) = scanned("checkov", &tree);
    assert!(!scan.records.is_empty() && matches!(finish, Finish::Unfinished(_)), "{finish:?}");
}
