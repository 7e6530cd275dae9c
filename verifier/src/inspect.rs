//! What a scanner's files say by themselves, with no receipt and no repository. This is never a verdict.

use scanseal_scanners::{Finish, Record, Scan};
use scanseal_schemas::inspection::{InspectedFinding, InspectedRun, Inspection, InspectionFormat};
use scanseal_schemas::receipt::Outcome;
use scanseal_schemas::verdict::{Code, Reason, Severity};

use crate::render::count;

const AGAIN: &str = "Scan again.";

/// `console` and `run_log` are the ends of whatever logs lie beside the files.
pub fn inspect(scan: &Scan, console: &str, run_log: &str) -> Inspection {
    let tool = scan.tools.first();
    let name = tool.map_or(if scan.faults.is_empty() { "strix" } else { "unknown" }, |tool| &tool.name);
    let mut reasons = Vec::new();
    let outcome = match (scan.finish(name, Some(0)), scan.outage(name, console, run_log)) {
        (Finish::Unfinished(_), Some(outage)) => {
            let (code, what) = match outage.outcome {
                Outcome::SandboxUnavailable => (Code::ScanSandboxUnavailable, "sandbox"),
                _ => (Code::ScanProviderUnavailable, "provider"),
            };
            reasons.push(Reason::new(code, format!("Its {what} failed: {}", outage.excerpt), AGAIN));
            outage.outcome
        }
        (Finish::Unfinished(why), None) => {
            reasons.push(Reason::new(Code::ScanIncomplete, why, AGAIN));
            Outcome::Incomplete
        }
        _ => {
            reasons.extend(report_objection(scan, name));
            Outcome::Completed
        }
    };
    reasons.extend(scan.disagreements.iter().map(|what| Reason::new(Code::MismatchFindings, what, AGAIN)));
    if !scan.unparsed.is_empty() {
        let files = scan.unparsed.iter().map(|place| scanseal_schemas::RepoPath::new(place.to_string()));
        let reason = Reason::new(Code::CoverageMissing, "It could not parse these files.", "Correct their syntax.");
        reasons.push(reason.about(files));
    }
    let would_block = |record: &&Record| {
        record.severity >= Severity::Medium && !record.suppressed && !record.self_negating && record.withdrawn.is_none()
    };
    if let serious @ 1.. = scan.records.iter().filter(would_block).count() {
        let message = format!("It has {} at or above medium, the default threshold.", count(serious, "finding"));
        reasons.push(Reason::new(Code::FindingBlocking, message, "Each one blocks a change to its file."));
    }
    let (withdrawn, findings): (Vec<_>, _) =
        scan.records.iter().map(describe).partition(|found| found.withdrawn.is_some());
    let runs = scan.runs.iter().map(|run| InspectedRun {
        folder: run.folder.rsplit('/').next().unwrap_or_default().into(),
        status: run.status.clone(),
        model: run.model.clone(),
        requests: run.requests,
    });
    Inspection {
        schema: InspectionFormat::V1,
        scanner: name.into(),
        version: tool.and_then(|tool| tool.version.clone()),
        outcome,
        reasons,
        findings,
        withdrawn,
        declared: scan.declared.iter().map(ToString::to_string).collect(),
        runs: runs.collect(),
    }
}

fn report_objection(scan: &Scan, name: &str) -> Option<Reason> {
    let (code, message) = match &scan.narrative {
        None if scanseal_scanners::profile(name).agentic => (Code::ReportMissing, "It has no report.".into()),
        None => return None,
        Some(report) => match (report.is_template(), report.disclaims()) {
            (Some(text), _) => (Code::ReportTemplate, format!("Its report is placeholder text: {text}")),
            (_, Some(why)) => (Code::ReportHollow, format!("Its report {why}.")),
            _ => {
                let claim = report.unfiled_vulnerability(&scan.records)?;
                (
                    Code::ReportContradiction,
                    format!("Its report describes a vulnerability that it never filed: {claim}"),
                )
            }
        },
    };
    Some(Reason::new(code, message, AGAIN))
}

fn describe(record: &Record) -> InspectedFinding {
    let place = record.places.first();
    InspectedFinding {
        rule: record.rule.clone(),
        severity: record.severity,
        path: place.map(ToString::to_string),
        line: place.and_then(|place| place.line),
        title: record.title.clone(),
        suppressed: record.suppressed,
        self_negating: record.self_negating,
        withdrawn: record.withdrawn.clone(),
    }
}
