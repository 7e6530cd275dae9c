//! A verdict as SARIF 2.1.0, for code scanning and editors: one run, with every scanner's findings as they were judged.

use std::collections::BTreeMap;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_encode};
use scanseal_schemas::RepoPath;
use scanseal_schemas::verdict::full::{FullFinding, FullReport};
use scanseal_schemas::verdict::{Class, Code, Finding, Reason, Severity};
use serde_json::{Value, json};

const ESCAPED_IN_A_PATH: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_');

pub(crate) fn log(report: &FullReport) -> Value {
    let mut worst = BTreeMap::new();
    for FullFinding { finding, .. } in &report.findings {
        let severity = worst.entry(rule_id(finding)).or_insert(finding.severity);
        *severity = finding.severity.max(*severity);
    }
    let rules = worst.iter().map(
        |(id, &severity)| json!({"id": id, "properties": {"tags": ["security"], "security-severity": score(severity)}}),
    );
    // A refusal must not look like a clean run.
    let refusals: Vec<_> = report.reasons.iter().filter(|reason| reason.code != Code::FindingBlocking).collect();
    let notes = report.notes.iter().map(|note| notification("note", note.code.to_string(), &note.message, &note.paths));
    let notifications: Vec<_> = report.reasons.iter().map(reason).chain(notes).collect();
    json!({
        "$schema": "https://json.schemastore.org/sarif-2.1.0.json",
        "version": "2.1.0",
        "runs": [{
            "tool": {"driver": {"name": "scanseal", "version": env!("CARGO_PKG_VERSION"), "rules": rules.collect::<Vec<_>>()}},
            "invocations": [{"executionSuccessful": refusals.is_empty(), "toolExecutionNotifications": notifications}],
            "results": report.findings.iter().map(result).collect::<Vec<_>>(),
            "properties": {"verdict": report.verdict, "summary": report.summary},
        }],
    })
}

fn rule_id(finding: &Finding) -> String {
    format!("{}/{}", finding.scanner, finding.rule)
}

/// Only what blocks is an error, so that the consumer's own threshold agrees with the verdict.
fn result(full: &FullFinding) -> Value {
    let finding = &full.finding;
    let mut result = json!({
        "ruleId": rule_id(finding),
        "level": if matches!(finding.class, Class::Blocking | Class::Unbound) { "error" } else { "note" },
        "message": message(&finding.title),
        "partialFingerprints": {"scanseal/v1": finding.fingerprint},
        "properties": {"class": finding.class, "severity": finding.severity},
    });
    // An unbound finding's path is the scanner's spelling of no file of the repository.
    if let Some(path) = finding.path.as_ref().filter(|path| finding.class != Class::Unbound && path.is_safe()) {
        let mut location = location(path);
        if let Some(line) = finding.line {
            location["physicalLocation"]["region"] =
                json!({"startLine": line, "endLine": full.end_line.unwrap_or(line)});
        }
        result["locations"] = json!([location]);
    }
    match finding.class {
        Class::Baseline => result["baselineState"] = "unchanged".into(),
        Class::Suppressed => result["suppressions"] = json!([{"kind": "inSource"}]),
        Class::Waived | Class::Withdrawn | Class::SelfNegating => {
            result["suppressions"] = json!([{"kind": "external", "justification": finding.class}]);
        }
        Class::Blocking | Class::Unbound | Class::BelowThreshold => {}
    }
    result
}

fn reason(reason: &Reason) -> Value {
    let level = if reason.code == Code::FindingBlocking { "note" } else { "error" };
    notification(level, reason.code.to_string(), &format!("{} {}", reason.message, reason.hint), &reason.paths)
}

fn notification(level: &str, code: String, text: &str, paths: &[RepoPath]) -> Value {
    let locations: Vec<_> = paths.iter().filter(|path| path.is_safe()).map(location).collect();
    json!({"level": level, "descriptor": {"id": code}, "message": message(text), "locations": locations})
}

fn location(path: &RepoPath) -> Value {
    let uri = percent_encode(path.as_bytes(), ESCAPED_IN_A_PATH).to_string();
    json!({"physicalLocation": {"artifactLocation": {"uri": uri, "uriBaseId": "%SRCROOT%"}}})
}

/// In a message, square brackets would make a link.
fn message(text: &str) -> Value {
    json!({"text": text.replace('\\', r"\\").replace('[', r"\[").replace(']', r"\]")})
}

/// A CVSS score within the severity's band, which is how code scanning takes a severity.
fn score(severity: Severity) -> &'static str {
    match severity {
        Severity::Critical => "9.5",
        Severity::High => "8.0",
        Severity::Medium => "5.5",
        Severity::Low => "2.0",
        Severity::Info => "0.1",
    }
}
