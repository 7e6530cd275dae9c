//! What `check` prints.

use serde_json::json;

use crate::lab::{Lab, assert_snapshot, fake_table};
use crate::support::{PROBES, each, lab, lint, lint_after};

fn one_old_and_one_new() -> Lab {
    let rules = lint_after("echo hello from lint", &format!("findings = 'new'\n{PROBES}"));
    lab(&rules, &[("a.py", "eval(old)\n")], &[("a.py", "eval(old)\nif x:\n    eval(input())\n"), ("b.py", "b = 1\n")])
}

#[test]
fn what_blocks_comes_first_and_the_rest_is_counted_unless_asked_for() {
    let lab = one_old_and_one_new();
    let brief = lab.check_change("--format text");
    assert_snapshot("check", &brief.stdout);
    assert!(!brief.stderr.contains("hello"), "{brief:#?}");
    let verbose = lab.check_change("--format text --verbose");
    assert_snapshot("check-verbose", &verbose.stdout);
    assert!(verbose.stderr.contains("[lint] hello from lint"), "{verbose:#?}");
}

#[test]
fn a_quoted_line_shows_no_secret_and_no_escape() {
    let lab = Lab::with(&[], &[("a.py", "eval(x, password=\"hunter2\")\neval('\x1b[2J\u{202e}')\n")]);
    let policy = lab.policy(&lint(""));
    let text = lab.check_change(&format!("{policy} --format text")).stdout;
    assert!(text.contains("1 | eval(x, password=") && text.contains("2 | eval("), "{text}");
    assert!(!text.contains("hunter2") && !text.contains(['\x1b', '\u{202e}']), "{text}");
    let of_secrets = lab.policy(&lint("reads_prose = true"));
    for flags in [format!("{policy} --format json"), format!("{policy} --format sarif"), of_secrets + " --format text"]
    {
        let done = lab.check_change(&flags);
        assert!(done.code == Some(1) && !done.stdout.contains("eval("), "{done:#?}");
    }
}

#[test]
fn in_sarif_only_what_blocks_is_an_error() {
    let done = one_old_and_one_new().check_change("--format sarif");
    assert_eq!(done.code, Some(1));
    let run = &done.json()["runs"][0];
    assert_eq!(each(&run["results"], "level"), ["error", "note"]);
    assert_eq!(each(&run["results"], "ruleId"), ["lint/R1", "lint/R1"]);
    let place = &run["results"][0]["locations"][0]["physicalLocation"];
    assert_eq!(place["artifactLocation"]["uri"], "a.py");
    assert_eq!(place["region"], json!({"startLine": 3, "endLine": 3}));
    assert_eq!(run["results"][1]["baselineState"], "unchanged");
    assert_eq!(run["invocations"][0]["executionSuccessful"], true);
}

#[test]
fn in_sarif_a_refusal_is_no_clean_run() {
    let lab = Lab::new();
    let done = lab.check_change(&format!("{} --format sarif", lab.policy(&fake_table("lint", "", "", "read=a.py"))));
    assert_eq!(done.code, Some(3));
    let invocation = &done.json()["runs"][0]["invocations"][0];
    assert_eq!(invocation["executionSuccessful"], false);
    assert_eq!(invocation["toolExecutionNotifications"][0]["descriptor"]["id"], "coverage.missing");
}
