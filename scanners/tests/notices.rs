//! The ways in which SARIF says that a file was not analysed.
#![allow(clippy::unwrap_used)]

mod support;

use scanseal_scanners::{Finish, Locator, Scan};
use scanseal_schemas::RepoPath;
use scanseal_schemas::receipt::FileKind;
use serde_json::{Value, json};
use support::{at, log, run, why_unfinished};

/// The given files that the skips stand for, with `?` for an unnamed skip.
fn skipped(scan: &Scan) -> Vec<String> {
    let locator = Locator::new("/scan", &["a.py", "b c.py", "chart/a.yml", "chart/b.yml"].map(RepoPath::new));
    let names = scan.skips().iter().flat_map(|skip| match &skip.place {
        Some(place) => locator.candidates(place).iter().map(ToString::to_string).collect(),
        None => vec!["?".to_owned()],
    });
    names.collect()
}

fn noticing(tool: &str, notice: Value) -> Value {
    json!({"tool": {"driver": {"name": tool, "rules": [{}]}}, "invocations": [{"toolExecutionNotifications": [notice]}]})
}

#[test]
fn success_counts_only_without_reservation() {
    for (text, is_unparsed) in [
        ("File could not be parsed successfully", true),
        ("The file wasn't analysed successfully", true),
        ("Parsed unsuccessfully", true),
        ("Opened successfully, then skipped", true),
        ("Only 3 of 9 functions were parsed successfully", true),
        ("File parsed successfully", false),
        ("Successfully parsed with no errors", false),
    ] {
        let notice = json!({"level": "warning", "message": {"text": text}, "locations": [at(json!({"uri": "a.py"}))]});
        let scan = run(json!({"invocations": [{"executionSuccessful": true, "toolExecutionNotifications": [notice]}]}));
        assert_eq!(!scan.unparsed.is_empty(), is_unparsed, "{text}");
    }
}

#[test]
fn a_notice_costs_the_files_that_it_is_about() {
    const CHART: &[&str] = &["chart/a.yml", "chart/b.yml"];
    for (level, uri, text, files) in [
        ("warning", "a.py", "Review was deferred; coverage is incomplete.", &["a.py"][..]),
        ("warning", "a.py", "Datei übersprungen", &["a.py"]),
        ("warning", "a.py", "", &["a.py"]),
        ("warning", "a.py", "Opened successfully, and postponed", &["a.py"]),
        ("warning", "/a.py", "odd", &["a.py"]),
        ("warning", "b.yml", "skipped", &["chart/b.yml"]),
        ("note", "a.py", "Skipped: too large", &["a.py"]),
        ("none", "a.py", "Could not be decoded", &["a.py"]),
        ("note", "a.py", "Parsing took 3 s", &[]),
        ("error", "chart", "crashed", CHART),
        ("warning", "chart/", "Failed to render", CHART),
        ("warning", "chart/", "odd", CHART),
        ("note", "chart/", "No lock file here", &[]),
        ("warning", "b.yml", "odd", &["chart/b.yml"]),
        ("warning", "/build/chart/a.yml", "odd", &["chart/a.yml"]),
        ("warning", "/scan/vendor/a.py", "odd", &[]),
        ("warning", "/scan", "odd", &[]),
        ("warning", "file:///scan/", "odd", &[]),
        ("warning", ".", "odd", &[]),
        ("warning", "", "Timeout: a.py", &["a.py"]),
        ("note", "", "2 files were skipped", &["?"]),
        ("warning", "", "Skipping b c.py: too large", &["b c.py"]),
        ("note", "", "Timed out on '/scan/a.py'.", &["a.py"]),
        ("warning", "", "Failed to render chart/", CHART),
        ("warning", "", "a.py is slow", &[]),
        ("warning", "", "Could not read /etc/other.yml", &[]),
        ("warning", "", "3 files were skipped", &["?"]),
        ("warning", "", "Coverage is incomplete.", &["?"]),
        ("warning", "chart/", "Failed to render values.yaml", CHART),
        ("warning", ".", "Skipped a.py", &["a.py"]),
        ("warning", "", "0 files were skipped", &[]),
        ("warning", "", "Skipped 3 rules", &[]),
    ] {
        let locations = if uri.is_empty() { json!([]) } else { json!([at(json!({"uri": uri}))]) };
        let scan = run(noticing("fake", json!({"level": level, "message": {"text": text}, "locations": locations})));
        assert_eq!(skipped(&scan), files, "{level} {uri}: {text}");
        assert_eq!(scan.finish("fake", Some(0)), Finish::Completed, "{text}");
    }
}

#[test]
fn a_notice_may_speak_in_markdown_or_through_an_exception() {
    for notice in [
        json!({"message": {"markdown": "skipped `a.py`"}}),
        json!({"message": {"text": "Oops"}, "exception": {"message": "failed to parse a.py"}}),
        json!({"exception": {"message": "failed to parse a.py"}}),
    ] {
        assert_eq!(skipped(&run(noticing("fake", notice.clone()))), ["a.py"], "{notice}");
    }
}

#[test]
fn a_result_may_say_that_its_file_was_not_analysed() {
    for (kind, rule, text, is_skipped) in [
        ("fail", "parse-error", "Unexpected token", true),
        ("fail", "js/SyntaxError", "Unexpected token", true),
        ("notApplicable", "R1", "file was skipped", true),
        ("informational", "R1", "Skipped this file: too large", true),
        ("fail", "go.ignored-parse-error", "The parse error is ignored", false),
        ("notApplicable", "R1", "Skipped, as the rule is for Java", false),
    ] {
        let locations = [at(json!({"uri": "a.py"}))];
        let result =
            json!({"kind": kind, "ruleId": rule, "level": "note", "message": {"text": text}, "locations": locations});
        let scan = run(json!({"results": [result]}));
        assert_eq!(skipped(&scan) == ["a.py"], is_skipped, "{rule}: {text}");
        assert_eq!(scan.receipt_records().count(), usize::from(kind == "fail"), "{rule}: {text}");
    }
}

#[test]
fn a_skip_keeps_the_first_line_of_its_reason_redacted() {
    let message = json!({"text": "Cannot parse password=hunter2\nthe source"});
    let scan = run(noticing("fake", json!({"message": message, "locations": [at(json!({"uri": "a.py"}))]})));
    assert_eq!(scan.skips()[0].why, "Cannot parse password=[redacted]");
    assert_eq!(scan.unparsed, [scan.skips()[0].place.clone().unwrap()]);
}

#[test]
fn a_notice_may_take_its_level_and_words_from_its_kind() {
    let kind = json!({"id": "N1", "defaultConfiguration": {"level": "note"}, "messageStrings": {"m": {"text": "Skipped {0}"}}});
    let notice = json!({"descriptor": {"index": 0}, "message": {"id": "m", "arguments": ["a.py"]}});
    let tool = json!({"driver": {"name": "fake", "notifications": [kind]}});
    assert_eq!(
        skipped(&run(json!({"tool": tool, "invocations": [{"toolExecutionNotifications": [notice]}]}))),
        ["a.py"]
    );
}

#[test]
fn an_artifact_may_say_that_it_was_skipped() {
    for (key, value, is_skipped) in [
        ("properties", json!({"skipped": true}), true),
        ("properties", json!({"skipReason": "binary"}), true),
        ("properties", json!({"analyzed": false}), true),
        ("properties", json!({"status": "NOT_SCANNED"}), true),
        ("roles", json!(["analysisTarget", "skipped"]), true),
        ("description", json!({"text": "Too large to scan"}), true),
        ("properties", json!({"skipped": false, "status": "ok", "analyzed": true, "skippedRules": ["a"]}), false),
        ("properties", json!(["skipped"]), false),
        ("description", json!({"text": "A parser"}), false),
    ] {
        let mut artifact = json!({"location": {"uri": "a.py"}, "roles": ["analysisTarget"]});
        artifact[key] = value;
        let scan = run(json!({"artifacts": [artifact]}));
        assert_eq!([skipped(&scan) == ["a.py"], scan.declared.is_empty()], [is_skipped; 2], "{artifact}");
    }
}

#[test]
fn properties_may_list_or_count_skipped_files() {
    for (properties, files) in [
        (json!({"skippedFiles": ["a.py", {"path": "b c.py", "reason": "large"}]}), &["a.py", "b c.py"][..]),
        (json!({"coverage": {"not_scanned": {"a.py": "binary"}}}), &["a.py"]),
        (json!({"excluded": ["chart", "*.md"]}), &["chart/a.yml", "chart/b.yml"]),
        (json!({"num_files_skipped": 2}), &["?"]),
        (
            json!({"skippedFiles": [], "filesSkipped": 0, "skipped": 3, "skippedChecks": ["a.py"], "ignoredFiles": 2}),
            &[],
        ),
    ] {
        assert_eq!(skipped(&run(json!({"properties": properties}))), files, "{properties}");
        assert_eq!(skipped(&run(json!({"invocations": [{"properties": properties}]}))), files, "{properties}");
    }
}

#[test]
fn an_error_in_the_configuration_costs_a_source_file_and_otherwise_the_scan() {
    let scan = |tool: &str, uri: &str, succeeded: bool| {
        let notice =
            json!({"level": "error", "message": {"text": "Parsing error"}, "locations": [at(json!({"uri": uri}))]});
        let invocation = json!({"executionSuccessful": succeeded, "toolConfigurationNotifications": [notice]});
        let artifacts = json!([{"location": {"uri": "b%20c.py"}, "roles": ["analysisTarget"]}]);
        run(json!({"tool": {"driver": {"name": tool}}, "invocations": [invocation], "artifacts": artifacts}))
    };
    for (tool, uri, file) in [("Bandit", "a.py", "a.py"), ("fake", "b%20c.py", "b c.py")] {
        assert_eq!(skipped(&scan(tool, uri, true)), [file]);
        assert_eq!(scan(tool, uri, true).finish("fake", Some(0)), Finish::Completed);
        assert!(why_unfinished(&scan(tool, uri, true), "fake", 1).contains(uri));
        assert!(why_unfinished(&scan(tool, uri, false), "fake", 0).contains(uri));
    }
    for (tool, uri) in [("Bandit", "rules.yml"), ("fake", "a.py")] {
        assert!(why_unfinished(&scan(tool, uri, true), "fake", 0).contains(uri), "{tool}");
    }
}

#[test]
fn a_name_that_holds_the_end_of_semgreps_message_is_still_found() {
    let name = "a.py:1:\n b.py";
    let scan = run(noticing("semgrep", json!({"message": {"text": format!("Syntax error at line {name}:2:\n `x`")}})));
    assert_eq!(Vec::from_iter(scan.unparsed.iter().map(ToString::to_string)), ["a.py", name]);
}

#[test]
fn a_rule_for_semgreps_paid_engine_costs_nothing_in_either_file() {
    let id = "Internal matching error";
    let text = format!("{id} when running r on a.py:\n metavariable-name is only supported in the Pro engine");
    let harmless = json!({"type": id, "message": text, "path": "a.py"});
    let real = json!({"type": ["PartialParsing", []], "message": "Syntax error", "path": "a.py"});
    let listed = |reason: &str| json!([{"path": "a.py", "reason": reason}]);
    for (errors, skipped, is_skipped) in [
        (json!([harmless]), listed("analysis_failed_parser_or_internal_error"), false),
        (json!([harmless]), listed("exceeded_size_limit"), true),
        (json!([harmless, real]), json!([]), true),
    ] {
        let list = json!({"errors": errors, "paths": {"scanned": ["a.py"], "skipped": skipped}});
        let files = log(noticing("Semgrep OSS", json!({"descriptor": {"id": id}, "message": {"text": text}})));
        let scan = files.with("semgrep.json", FileKind::FileList, list.to_string()).read();
        assert_eq!(!scan.skips().is_empty(), is_skipped, "{list}");
        assert_eq!(scan.declared.len(), 1);
    }
}
