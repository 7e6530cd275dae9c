//! The standard's many ways of saying one thing, and files that break it.
#![allow(clippy::unwrap_used)]

mod support;

use scanseal_scanners::{Finish, finding_set, looks_like_sarif};
use scanseal_schemas::limits;
use scanseal_schemas::receipt::FileKind;
use serde_json::{Value, json};
use support::{Files, at, run, sarif, why_unfinished};

#[test]
fn severity_is_the_score_then_the_level_then_the_rules() {
    let tool = json!({
        "driver": {"name": "fake", "rules": [
            {"id": "note", "defaultConfiguration": {"level": "note"}},
            {"id": "scored", "defaultConfiguration": {"level": "note"}, "properties": {"security-severity": "9.1"}},
            {"id": "raised", "defaultConfiguration": {"level": "note"}},
        ]},
        "extensions": [{"name": "pack", "rules": [{"id": "packed", "properties": {"security-severity": 7}}]}],
    });
    let raised = json!({"descriptor": {"index": 2}, "configuration": {"level": "error"}});
    let score = |score: Value| json!({"level": "warning", "properties": {"security-severity": score}});
    for (result, severity) in [
        (json!({}), "medium"),
        (json!({"level": "none"}), "info"),
        (json!({"level": "Error"}), "high"),
        (json!({"level": "blocker"}), "high"),
        (json!({"ruleId": "note"}), "low"),
        (json!({"ruleId": "note/sub"}), "low"),
        (json!({"ruleId": "note", "level": "error"}), "high"),
        (json!({"ruleIndex": 1, "level": "note"}), "critical"),
        (json!({"ruleId": "scored", "ruleIndex": 0}), "critical"),
        (json!({"ruleId": "scored", "ruleIndex": -1}), "critical"),
        (json!({"ruleId": "unknown", "ruleIndex": 0}), "medium"),
        (json!({"ruleId": "raised"}), "high"),
        (json!({"rule": {"index": 0, "toolComponent": {"index": 0}}}), "high"),
        (json!({"rule": {"id": "packed"}}), "high"),
        (score(json!("3.9")), "low"),
        (score(json!(4)), "medium"),
        (score(json!(" 8.9")), "high"),
        (score(json!("CRITICAL")), "critical"),
        (score(json!("0.0")), "medium"),
        (score(json!("NaN")), "medium"),
        (score(json!(null)), "medium"),
    ] {
        let scan =
            run(json!({"tool": tool, "results": [result], "invocations": [{"ruleConfigurationOverrides": [raised]}]}));
        assert_eq!(scan.records[0].severity.as_str(), severity, "{result}");
    }
}

#[test]
fn only_failures_that_are_present_are_findings() {
    for (result, count) in [
        (json!({"kind": "fail", "baselineState": "unchanged"}), 1),
        (json!({"kind": "FAIL"}), 1),
        (json!({"kind": "pass"}), 0),
        (json!({"kind": "open"}), 0),
        (json!({"baselineState": "absent"}), 0),
    ] {
        assert_eq!(run(json!({"results": [result]})).records.len(), count, "{result}");
    }
}

#[test]
fn a_suppression_counts_only_once_it_is_accepted() {
    for (suppressions, suppressed) in [
        (json!([]), false),
        (json!([{"kind": "inSource"}]), true),
        (json!([{"status": "accepted"}]), true),
        (json!([{"status": "underReview"}]), false),
        (json!([{"state": "rejected"}]), false),
        (json!([{"status": "accepted"}, {"status": "rejected"}]), false),
    ] {
        assert_eq!(run(json!({"results": [{"suppressions": suppressions}]})).records[0].suppressed, suppressed);
    }
}

#[test]
fn a_long_flow_keeps_a_step_in_every_file() {
    let step = |uri: &str, line| json!({"location": {"physicalLocation": {"artifactLocation": {"uri": uri}, "region": {"startLine": line}}}});
    let mut steps: Vec<Value> = (1..2000).map(|line| step("old.py", line / 2)).collect();
    steps.push(step("new.py", 1));
    let related =
        run(json!({"results": [{"codeFlows": [{"threadFlows": [{"locations": steps}]}]}]})).records.remove(0).related;
    assert_eq!((related.len(), related[256].to_string()), (257, "new.py".into()));
}

#[test]
fn only_analysis_targets_are_declared() {
    let artifacts = json!([{"location": {"uri": "a.py"}, "roles": ["analysisTarget"]}, {"location": {"uri": "b.py"}}]);
    for metrics in [json!({"c.py": {}}), json!([1]), json!(-1), json!("none")] {
        let scan = run(json!({"artifacts": artifacts, "properties": {"metrics": metrics}}));
        assert_eq!(scan.declared.iter().map(ToString::to_string).collect::<Vec<_>>(), ["a.py"]);
    }
}

#[test]
fn notices_cost_a_file_or_the_scan() {
    let notice = |tool: &str, list: &str, notice: Value| {
        let driver = json!({"name": tool, "rules": [{"id": "r"}]});
        let scan =
            run(json!({"tool": {"driver": driver}, "invocations": [{format!("tool{list}Notifications"): [notice]}]}));
        (scan.finish(tool, Some(0)) == Finish::Completed, scan.declared.len(), scan.unparsed.len())
    };
    let about = |id: &str, level: &str, text: &str| json!({"descriptor": {"id": id}, "level": level, "message": {"text": text}, "locations": [at(json!({"uri": "a.py"}))]});
    assert_eq!(notice("fake", "Execution", about("", "error", "crashed")), (true, 0, 1));
    assert_eq!(notice("fake", "Execution", about("", "warning", "Skipped: too large")), (true, 0, 1));
    assert_eq!(notice("fake", "Execution", about("", "note", "Analysing src/parser.py")), (true, 0, 0));
    assert_eq!(notice("fake", "Configuration", about("", "error", "bad rule")), (false, 0, 1));
    assert_eq!(notice("fake", "Execution", json!({"level": "error"})), (false, 0, 0));
    let about_the_folder = json!({"level": "error", "locations": [at(json!({"uri": "."}))]});
    assert_eq!(notice("fake", "Execution", about_the_folder), (false, 0, 0));
    assert_eq!(notice("fake", "Execution", json!({"message": {"text": "slow"}})), (true, 0, 0));
    assert_eq!(
        notice("CodeQL", "Execution", about("py/diagnostics/successfully-extracted-files", "none", "")),
        (true, 1, 0)
    );
    assert_eq!(notice("CodeQL", "Execution", about("py/baseline/expected-extracted-files", "none", "")), (true, 0, 0));
    assert_eq!(notice("CodeQL", "Execution", about("py/diagnostics/extraction-warnings", "warning", "")), (true, 0, 1));
    let timeout =
        json!({"descriptor": {"id": "Timeout"}, "message": {"text": "Timeout when running r on a on b.py:\n "}});
    assert_eq!(notice("Semgrep OSS", "Execution", timeout), (true, 0, 1));
}

#[test]
fn an_unfinished_scan_names_its_cause() {
    for (scan, exit_code, cause) in [
        (Files::default().read(), 0, "wrote no SARIF"),
        (sarif(r#"{"version": "2.1.0", "runs": []}"#), 0, "holds no run"),
        (sarif(r#"{"version": "1.0.0", "runs": []}"#), 0, "its version is `1.0.0`"),
        (sarif("{}"), 0, "is not SARIF"),
        (sarif("<html>"), 0, "is not JSON"),
        (run(json!({"results": null})), 0, "no `results`"),
        (run(json!({"results": {}})), 0, "is not SARIF"),
        (run(json!({"invocations": [{"executionSuccessful": false}]})), 0, "executionSuccessful"),
        (run(json!({"externalPropertyFileReferences": {"results": [{}]}})), 0, "other files"),
        (run(json!({})), 1, "no finding to explain it"),
        (run(json!({"results": [{}]})), 7, "code 7"),
    ] {
        let why = why_unfinished(&scan, "fake", exit_code);
        assert!(why.contains(cause), "{why}");
    }
    let found = run(json!({"results": [{}]}));
    assert_eq!(
        [found.finish("fake", Some(1)), found.finish("zizmor", Some(14))],
        [Finish::Completed, Finish::Completed]
    );
    assert!(matches!(found.finish("fake", None), Finish::Unfinished(_)));
    assert!(why_unfinished(&found, "strix", 0).contains("no run folder"));
}

#[test]
fn a_repeated_key_cannot_hide_results() {
    let tool = r#""tool": {"driver": {"name": "fake"}}"#;
    for run in [r#""results": [{}], "results": []"#, r#""results": [{"level": "error", "level": "note"}]"#] {
        let scan = sarif(format!(r#"{{"version": "2.1.0", "runs": [{{{tool}, {run}}}]}}"#));
        assert!(why_unfinished(&scan, "fake", 0).contains("duplicate field"));
    }
    assert!(sarif(r#"{"version": "2.1.0", "runs": []} {"runs": []}"#).faults[0].why.contains("trailing"));
}

#[test]
fn limits_are_named() {
    let nested = |depth: usize| {
        let brackets = format!("{}{}", "[".repeat(depth - 1), "]".repeat(depth - 1));
        sarif(format!(r#"{{"version": "2.1.0", "text": "\"{}\\", "ignored": {brackets}}}"#, "[".repeat(200))).faults
    };
    assert!(nested(128).is_empty());
    assert!(nested(129)[0].why.contains("limit of 128") && nested(100_000)[0].why.contains("limit of 128"));

    let files = Files::default().with("a.sarif", FileKind::Sarif, "{}").with("b.md", FileKind::Report, "b");
    let mut bound = files.bound();
    (bound[0].size, bound[1].size) = (limits::SARIF_BYTES + 1, limits::REPORT_BYTES + 1);
    let faults = scanseal_scanners::read(&[&bound[0], &bound[1]], &files).faults;
    assert_eq!([&faults[0].why, &faults[1].why], ["is over the limit of 512 MiB", "is over the limit of 16 MiB"]);
}

/// Receipts sign this digest. If it changes, old receipts stop verifying.
#[test]
fn the_finding_set_is_pinned_and_ignores_order() {
    let results = json!([{"ruleId": "R1", "locations": [at(json!({"uri": "src/a%20b.py"}))]}, {"ruleId": "R2"}]);
    let records = run(json!({"results": results})).records;
    let set = finding_set(1, "/scope", None, &records);
    assert_eq!(
        (set.count, set.digest.to_string().as_str()),
        (2, "1b9508b9a856793920970088717f3ae787178c9190c50984d7e4a17c7f22e08f")
    );
    assert_eq!(finding_set(1, "/scope", None, records.iter().rev()), set);
    assert_ne!(finding_set(1, "/scope", None, [&records[0], &records[0]]).digest, set.digest);
}

#[test]
fn another_version_is_named_whatever_its_shape() {
    for log in [
        r#"{"version": "1.0.0", "runs": [{"tool": {"name": "old"}, "files": {}}]}"#.to_owned(),
        format!(
            r#"{{"runs": [{{"tool": {{"name": "old", "version": "9"}}, "x": "{}"}}], "version": "1.0.0"}}"#,
            "x".repeat(200_000)
        ),
    ] {
        assert_eq!(sarif(log).faults[0].why, "is not SARIF 2.1.0: its version is `1.0.0`");
    }
    assert!(sarif(r#"{"version": 2, "runs": []}"#).faults[0].why.contains("its version is `2`"));
    assert!(sarif(r#"{"runs": [{"tool": {"version": "1"}}], "version": "2.1.0"}"#).faults[0].why.contains("`driver`"));
}

#[test]
fn sarif_is_known_by_its_start() {
    for (start, is_sarif) in [
        (r#"{"version": "2.1.0", "runs": []}"#, true),
        ("\u{feff}{\r\n\"$schema\": \"https://example.com/SARIF-2.1.0.json\", \"ru", true),
        (r#"{"runs": [{"results": [{"ruleId": "a", "mess"#, true),
        (r#"{"version": "1.0.0", "runs": [{"tool": {"name"#, true),
        (r#"{"version": "1.0.0", "runs": [{"seconds": 3}]}"#, false),
        (r#"{"version": "2.1.0", "results": [{"runs": [], "tool": "sarif"}]}"#, false),
        (r#"["runs", "tool"]"#, false),
        ("", false),
    ] {
        assert_eq!(looks_like_sarif(start.as_bytes()), is_sarif, "{start}");
    }
    let text = "\u{feff}{\"runs\": [{\"tool\": {";
    assert!(looks_like_sarif(&Vec::from_iter(text.encode_utf16().flat_map(u16::to_le_bytes))));
}

#[test]
fn results_that_ask_for_review_are_kept_apart() {
    let results = json!([
        {"kind": "review", "ruleId": "A"}, {"ruleId": "B", "message": {"text": "b"}}, {"kind": "open", "ruleId": "C"},
        {"kind": "open", "baselineState": "absent"}, {"kind": "pass"},
    ]);
    let mut scan = run(json!({"results": results}));
    assert_eq!(Vec::from_iter(scan.reviews().iter().map(|record| &record.rule)), ["A", "C"]);
    let findings = scan.take_findings();
    assert_eq!(Vec::from_iter(findings.iter().map(|(record, detail)| [&record.rule, &detail.message])), [["B", "b"]]);
    assert!(scan.records.is_empty());
    assert_eq!(scan.finish("fake", Some(1)), Finish::Completed);
}

#[test]
fn a_message_is_its_text_or_its_template_with_the_arguments() {
    let rules = json!([{"id": "R", "messageStrings": {"own": {"text": "{1} reaches {0} {{x}} {7}"}}}]);
    let driver = json!({"name": "fake", "rules": rules, "globalMessageStrings": {"shared": {"text": "{0}!"}}});
    for (message, words) in [
        (json!({"text": "one\ntwo {0}"}), "one\ntwo {0}".to_owned()),
        (json!({"text": "at {0}", "arguments": [3]}), "at 3".into()),
        (json!({"id": "own", "arguments": ["eval", "name"]}), "name reaches eval {x} {7}".into()),
        (json!({"id": "shared", "arguments": ["a"]}), "a!".into()),
        (json!({"id": "lost", "arguments": ["a"]}), "lost a".into()),
        (json!({"text": "€".repeat(700)}), "€".repeat(666)),
    ] {
        let mut scan = run(json!({"tool": {"driver": driver}, "results": [{"ruleId": "R", "message": message}]}));
        assert_eq!(scan.take_findings()[0].1.message, words);
    }
}

#[test]
fn a_fingerprint_depends_on_its_values_alone() {
    let of = |members: &str| {
        let log = format!(r#"{{"runs": [{{"tool": {{"driver": {{"name": "fake"}}}}, "results": [{{{members}}}]}}]}}"#);
        sarif(log).take_findings().remove(0).1.fingerprint
    };
    let first = of(r#""fingerprints": {"a": "1", "b": "2"}"#).unwrap();
    assert_eq!(of(r#""partialFingerprints": {"b": 2, "c": "", "a": "1"}"#).unwrap(), first);
    assert_ne!(of(r#""fingerprints": {"a": "2", "b": "1"}"#).unwrap(), first);
    assert_ne!(of(r#""fingerprints": {"a": "1\nb\t2"}"#).unwrap(), first);
    assert!(of(r#""fingerprints": {"a": "/scan/yarn.lock:foo"}"#).unwrap().contains("/scan/yarn.lock:foo"));
    let long = ["1", "2"].map(|end| of(&format!(r#""fingerprints": {{"a": "{}{end}"}}"#, "€".repeat(9000))).unwrap());
    assert!(long[0] != long[1] && long[0].len() < 2100);
    for nothing in ["", r#""fingerprints": {"a": "requires login"}"#, r#""fingerprints": ["a"]"#] {
        assert_eq!(of(nothing), None);
    }
}

#[test]
fn only_a_records_own_place_has_a_snippet() {
    let quoting = |line: u64, snippet: Value| json!({"physicalLocation": {"artifactLocation": {"index": 0}, "region": {"startLine": line, "snippet": snippet}}});
    let own = [
        quoting(1, json!({"text": "eval(a)"})),
        quoting(2, json!({"text": "x".repeat(999)})),
        quoting(3, json!("odd")),
    ];
    let result = json!({"locations": own, "relatedLocations": [own[0], quoting(4, json!({"text": "a"}))]});
    let record = run(json!({"results": [result], "artifacts": [{"location": {"uri": "a.py"}}]})).records.remove(0);
    assert_eq!(
        Vec::from_iter(record.places.iter().map(|place| place.snippet().map(<[u8]>::len))),
        [Some(7), Some(128), None]
    );
    assert_eq!(Vec::from_iter(record.related.iter().map(|place| place.snippet())), [None]);

    let stray = json!({"results": [{"locations": [quoting(1, json!({"text": "@"}))]}], "artifacts": [{"location": {"uri": "a.py"}}]});
    let scan = support::log(stray).edited(".sarif", "@", r"\udce9").read();
    assert_eq!(scan.records[0].places[0].snippet(), Some(&b"\xe9"[..]));
}
