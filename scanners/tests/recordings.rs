//! What real SARIF scanners wrote.
#![allow(clippy::unwrap_used)]

mod support;

use std::collections::BTreeSet;
use std::fs;

use scanseal_scanners::{Finish, Locator, Place, kind_of_output};
use scanseal_schemas::RepoPath;
use support::{Files, folders, testdata};

const WORKFLOW: &str = ".github/workflows/release.yml";
const PYTHON: [&str; 3] = ["src/api/upload.py", "src/auth/session.py", "src/däta loader.py"];

/// The case, its tree, its exit code, whether it finished, and its counts of findings, declared and unparsed files.
const CASES: &[(&str, &str, i32, bool, [usize; 3])] = &[
    ("bandit/clean", "clean", 0, true, [0, 5, 0]),
    ("bandit/findings", "vulnerable", 1, true, [4, 5, 0]),
    ("bandit/findings-abs", "vulnerable", 1, true, [4, 5, 0]),
    ("bandit/unparsable", "unparsable", 0, true, [0, 5, 3]),
    ("checkov/clean", "clean", 0, true, [0, 0, 0]),
    ("checkov/findings-abs", "vulnerable", 1, true, [2, 0, 0]),
    ("checkov/suppressed", "suppressed", 1, true, [2, 0, 0]),
    ("gitleaks/clean", "clean", 0, true, [0, 0, 0]),
    ("gitleaks/findings-abs", "vulnerable", 1, true, [2, 0, 0]),
    ("gitleaks/git-shallow-bad-range", "shallow", 1, false, [0, 0, 0]),
    ("gitleaks/misconfigured", "vulnerable", 0, false, [0, 0, 0]),
    ("ruff/clean", "clean", 0, true, [0, 0, 0]),
    ("ruff/findings-abs", "vulnerable", 1, true, [4, 0, 0]),
    ("ruff/unparsable", "unparsable", 1, true, [0, 0, 3]),
    ("semgrep/clean-with-json", "clean", 0, true, [0, 4, 0]),
    ("semgrep/findings-abs", "vulnerable", 0, true, [3, 0, 0]),
    ("semgrep/misconfigured", "vulnerable", 2, false, [0, 0, 0]),
    ("semgrep/suppressed", "suppressed", 0, true, [3, 0, 0]),
    ("semgrep/unparsable", "unparsable", 0, true, [2, 0, 3]),
    ("semgrep/unparsable-verbose", "unparsable", 0, true, [2, 4, 4]),
    ("trivy/clean", "clean", 0, true, [0, 0, 0]),
    ("trivy/findings-abs", "vulnerable", 0, true, [1, 0, 0]),
    ("zizmor/clean", "clean", 0, true, [0, 0, 0]),
    ("zizmor/findings-abs", "vulnerable", 0, true, [1, 0, 0]),
    ("zizmor/unparsable", "unparsable", 3, false, [0, 0, 0]),
];

fn files(case: &str) -> Files {
    ["sarif", "json"].into_iter().fold(Files::default(), |files, extension| {
        let name = format!("scan.{extension}");
        match fs::read(testdata(&format!("recordings/scanners/{case}.{extension}"))) {
            Ok(bytes) => files.with(&name, kind_of_output(&name).unwrap(), bytes),
            Err(_) => files,
        }
    })
}

#[test]
fn every_recording_means_what_happened() {
    let others = [WORKFLOW, "Dockerfile", "src/util.py", "tests/test_util.py"];
    let paths: Vec<RepoPath> = PYTHON.into_iter().chain(others).map(RepoPath::new).collect();
    for &(case, tree, exit_code, finished, counts) in CASES {
        let (scan, scanner) = (files(case).read(), case.split_once('/').unwrap().0);
        let finish = scan.finish(scanner, Some(exit_code));
        assert_eq!(finish == Finish::Completed, finished, "{case}: {finish:?}");
        assert!(scan.tools.iter().all(|tool| tool.name == scanner), "{case}");

        let locator = Locator::new(&format!("/scan/{tree}"), &paths);
        let locate = |place: &Place| locator.locate(place).unwrap_or_else(|| panic!("{case}: {place} is in no file"));
        let distinct = |places: &[Place]| places.iter().map(locate).collect::<BTreeSet<_>>().len();
        assert_eq!([scan.records.len(), distinct(&scan.declared), distinct(&scan.unparsed)], counts, "{case}");
        assert!(scan.records.iter().all(|record| distinct(&record.places) == 1), "{case}");
    }
    let recorded =
        folders(&testdata("recordings/scanners")).into_iter().flat_map(|folder| fs::read_dir(folder).unwrap());
    assert_eq!(
        recorded.filter(|file| file.as_ref().unwrap().path().extension().unwrap() == "sarif").count(),
        CASES.len()
    );
}

#[test]
fn severities_versions_and_suppressions() {
    let severities = |case| files(case).read().records.iter().map(|one| one.severity.as_str()).collect::<Vec<_>>();
    assert_eq!(severities("bandit/findings"), ["high", "low", "high", "medium"]);
    assert_eq!(severities("semgrep/findings-abs"), ["high", "medium", "high"]);
    assert_eq!(severities("trivy/findings-abs"), ["medium"]);

    let version = |case| files(case).read().tools.remove(0).version;
    assert_eq!(version("semgrep/suppressed").as_deref(), Some("1.190.0"));
    assert_eq!([version("gitleaks/clean"), version("trivy/clean")], [None, None]);

    let suppressed = |case| files(case).read().records.iter().filter(|record| record.suppressed).count();
    assert_eq!([suppressed("semgrep/suppressed"), suppressed("checkov/suppressed")], [3, 1]);
}

#[test]
fn a_broken_file_list_is_a_fault_but_other_json_is_ignored() {
    let cut = files("semgrep/clean-with-json").edited(".json", "\"paths\"", "\"pa").read();
    assert_eq!(cut.faults[0].file, "files/scan.json");

    let list = fs::read(testdata("recordings/scanners/semgrep/clean-with-json.json")).unwrap();
    for (case, json) in
        [("semgrep/suppressed", &b"[1,"[..]), ("semgrep/suppressed", b"{\"paths\":3}"), ("ruff/clean", &list)]
    {
        let scan = files(case).with("other.json", kind_of_output("other.json").unwrap(), json).read();
        assert!(scan.faults.is_empty() && scan.declared.is_empty(), "{case}");
    }
}

#[test]
fn no_truncation_finishes() {
    let whole = fs::read(testdata("recordings/scanners/checkov/findings-abs.sarif")).unwrap();
    for length in 0..whole.trim_ascii_end().len() {
        let why = support::why_unfinished(&support::sarif(&whole[..length]), "checkov", 0);
        assert!(why.starts_with("files/scan.sarif is "), "{length}: {why}");
    }
}

#[test]
fn files_saved_on_windows_read_the_same() {
    let text = fs::read_to_string(testdata("recordings/scanners/semgrep/findings-abs.sarif")).unwrap();
    let marked = format!("\u{feff}{}", text.replace('\n', "\r\n"));
    let utf16 = |bytes: fn(u16) -> [u8; 2]| marked.encode_utf16().flat_map(bytes).collect::<Vec<u8>>();
    for bytes in [marked.clone().into_bytes(), utf16(u16::to_le_bytes), utf16(u16::to_be_bytes)] {
        assert_eq!(support::sarif(bytes).records, files("semgrep/findings-abs").read().records);
    }
}
