//! Output is read by a definition, whether a policy gives it or it is built in.
#![allow(clippy::unwrap_used)]

mod support;

use std::cell::RefCell;
use std::io;

use scanseal_scanners::{Finish, Scan, finding_set, read_as};
use scanseal_schemas::policy::definition::Definition;
use scanseal_schemas::receipt::{BoundFile, Contents, FileKind, Outcome};
use serde_json::json;
use support::{Files, at, defined, log};

fn tools(scan: &Scan) -> Vec<&str> {
    scan.tools.iter().map(|tool| tool.name.as_str()).collect()
}

#[test]
fn only_the_scanners_own_output_takes_its_name_and_habits() {
    let by = |tool: &str| log(json!({"tool": {"driver": {"name": tool, "version": "0"}}, "results": [{}]}));
    let own = defined("tool_names = [\"Inner Tool\"]\ndefault_severity = \"low\"\nplaceholder_versions = [\"0\"]");
    for (tool, name, severity) in
        [("Inner  tool", "fake", "low"), ("other", "other", "medium"), ("Gitleaks", "gitleaks", "high")]
    {
        let scan = by(tool).read_as(&own);
        assert_eq!(tools(&scan), [name]);
        assert_eq!(scan.records[0].severity.as_str(), severity);
        assert_eq!(scan.tools[0].version.is_none(), name == "fake");
    }
    for (scanner, tool, name) in [
        ("opengrep", "Semgrep OSS", "opengrep"),
        ("semgrep", "Opengrep OSS", "opengrep"),
        ("gosec", "golangci-lint", "gosec"),
        ("golangci-lint", "golangci-lint", "golangci-lint"),
    ] {
        assert_eq!(tools(&by(tool).read_as(&Definition::named(scanner))), [name]);
    }
}

#[test]
fn a_notice_or_a_result_means_what_the_definition_says() {
    let locations = json!([at(json!({"uri": "a.py"}))]);
    let message = json!({"text": "odd in b.py"});
    let notice = json!({"descriptor": {"id": "X"}, "level": "error", "message": message, "locations": locations});
    let as_notice = log(json!({"invocations": [{"toolExecutionNotifications": [notice]}]}));
    let as_result = log(json!({"results": [{"ruleId": "X", "message": message, "locations": locations}]}));
    for (channel, files) in [("notice", as_notice), ("result", as_result)] {
        for (means, declared, skipped, finishes) in [
            ("scanned", 2, 0, true),
            ("skipped", 0, 2, true),
            ("harmless", 0, 0, true),
            ("failure", 0, 0, false),
            ("outage", 0, 0, false),
        ] {
            let scanner = defined(&format!(
                r#"messages = [
                    {{ in = "{channel}", id = '^Y$', means = "failure" }},
                    {{ in = "{channel}", id = '^X$', pattern = 'in (?<path>.+)', means = "{means}" }},
                    {{ in = "{channel}", id = '^X$', means = "failure" }},
                ]"#
            ));
            let scan = files.read_as(&scanner);
            assert_eq!(
                [scan.records.len(), scan.declared.len(), scan.skips().len()],
                [0, declared, skipped],
                "{channel} {means}"
            );
            assert_eq!(scan.finish_as(&scanner, Some(0)) == Finish::Completed, finishes, "{channel} {means}");
            let outage = scan.outage_as(&scanner, "", "").map(|outage| outage.outcome);
            assert_eq!(outage, (means == "outage").then_some(Outcome::ProviderUnavailable));
        }
    }
}

/// The signer and the verifier may have different definitions, and old receipts were made with none.
#[test]
fn the_finding_set_does_not_depend_on_the_definition() {
    let files = log(json!({"results": [{"ruleId": "A"}, {"ruleId": "B"}]}));
    let scan = files.read_as(&defined(r#"messages = [{ in = "result", id = 'A', means = "harmless" }]"#));
    assert_eq!(scan.records.len(), 1);
    assert_eq!(finding_set(1, "/s", None, scan.receipt_records()), finding_set(1, "/s", None, &files.read().records));

    for (tool, rule, counted) in [("ruff", "E902", 0), ("hadolint", "DL1000", 1)] {
        let files = log(json!({"tool": {"driver": {"name": tool}}, "results": [{"ruleId": rule}]}));
        let scan = files.read_as(&Definition::named(tool));
        assert_eq!(
            [scan.records.len(), scan.receipt_records().count(), files.read().records.len()],
            [0, counted, counted]
        );
    }
}

#[test]
fn an_empty_exit_code_finishes_unless_something_else_is_wrong() {
    let scanner = defined("empty_exit_codes = [128]\nfinding_exit_codes = [7]");
    let writing = |bytes: &str| Files::default().with("scan.sarif", FileKind::Sarif, bytes);
    for (files, exit_code, finishes) in [
        (Files::default(), 128, true),
        (writing(""), 128, true),
        (log(json!({})), 128, true),
        (log(json!({"results": [{}]})), 7, true),
        (log(json!({"results": [{}]})), 1, false),
        (Files::default(), 0, false),
        (writing(""), 0, false),
        (writing("{"), 128, false),
        (log(json!({"invocations": [{"executionSuccessful": false}]})), 128, false),
    ] {
        let finish = files.read_as(&scanner).finish_as(&scanner, Some(exit_code));
        assert_eq!(finish == Finish::Completed, finishes, "{exit_code}: {finish:?}");
    }
}

#[test]
fn an_outage_on_the_console_counts_only_among_the_last_lines() {
    let scanner = defined(r#"messages = [{ in = "console", pattern = '^HTTP 503', means = "outage" }]"#);
    let outage = |console: &str| Scan::default().outage_as(&scanner, console, "").map(|outage| outage.excerpt);
    assert_eq!(outage("\x1b[31mHTTP 503\x1b[0m\r\nbye\r\n").as_deref(), Some("HTTP 503"));
    assert_eq!(outage(&format!("HTTP 503\n{}", "going on\n".repeat(5))), None);
}

#[test]
fn each_file_is_opened_once() {
    struct Counted(Files, RefCell<Vec<String>>);
    impl Contents for Counted {
        fn open(&self, file: &BoundFile) -> io::Result<Box<dyn io::Read + '_>> {
            self.1.borrow_mut().push(file.name.clone());
            self.0.open(file)
        }
    }
    let files = log(json!({"tool": {"driver": {"name": "semgrep"}}}))
        .with("broken.json", FileKind::FileList, r#"{"version": "1", "results": ["#)
        .with("old.sarif", FileKind::Sarif, r#"{"runs": [{}], "version": "1.0.0"}"#)
        .with("report.md", FileKind::Report, "words")
        .with_run("a", "1.5.3/clean-substantive");
    let bound = files.bound();
    let counted = Counted(files, RefCell::default());
    assert_eq!(read_as(&Vec::from_iter(&bound), &counted, None).faults.len(), 2);
    let mut opened = counted.1.into_inner();
    opened.sort();
    assert!(opened.len() > 5 && opened.windows(2).all(|pair| pair[0] != pair[1]), "{opened:?}");
}
