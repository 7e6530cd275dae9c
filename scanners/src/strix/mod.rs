//! Strix's run folders: `strix_runs/<run>/` below the folder in which it started.

mod findings;
mod instruction;
mod outage;
mod run;

use std::collections::BTreeMap;

use scanseal_schemas::receipt::{BoundFile, Contents};

pub(crate) use self::findings::is_same_finding;
pub use self::instruction::instruction;
pub(crate) use self::outage::outage;
use self::run::Folder;
pub use self::run::Run;
use crate::{Scan, Tool};

pub const RUNS_FOLDER: &str = "strix_runs";
pub const RECORD: &str = "run.json";
pub const LOG: &str = "strix.log";
pub const TRANSCRIPT: &str = ".state/agents.db";
/// The files of a run that become evidence. The log and the transcript hold source and secrets, so they do not.
pub const KEPT: &[&str] = &[RECORD, REPORT, FINDINGS, FINDINGS_TABLE, SARIF, "coverage.json"];

pub(crate) const NAME: &str = "strix";
pub(crate) const COMPLETED: &str = "completed";
const REPORT: &str = "penetration_test_report.md";
const FINDINGS: &str = "vulnerabilities.json";
const FINDINGS_TABLE: &str = "vulnerabilities.csv";
const SARIF: &str = "findings.sarif";

/// Adds every run to the scan. The findings of all count; the rest is taken from the last to start.
pub(crate) fn read<'a>(files: impl Iterator<Item = &'a BoundFile>, contents: &dyn Contents, scan: &mut Scan) {
    let mut folders: BTreeMap<&str, BTreeMap<&str, &BoundFile>> = BTreeMap::new();
    for file in files {
        let (folder, name) = file.name.rsplit_once('/').unwrap_or((".", &file.name));
        folders.entry(folder).or_default().insert(name, file);
    }
    let mut readings: Vec<_> =
        folders.into_iter().map(|(name, files)| Folder { name, files, contents }.read(scan)).collect();
    // Of two that started at once, the one that did not complete decides.
    readings.sort_by_key(|reading| (reading.run.started_at, reading.run.status != COMPLETED));

    let are_several = readings.len() > 1;
    let mut version = None;
    for reading in readings {
        if are_several && reading.run.started_at.is_none() {
            let why = "has no start time, so the last of the runs is unknown";
            scan.add_fault(&format!("{}/{RECORD}", reading.run.folder), why.into());
        }
        version = reading.version.or(version);
        scan.records.extend(reading.records);
        scan.failures = reading.failure.into_iter().collect();
        scan.narrative = reading.narrative;
        scan.runs.push(reading.run);
    }
    if !scan.runs.is_empty() {
        scan.add_tool(Tool { name: NAME.into(), version });
    }
}

/// The logger and the message of a line of `strix.log`: `DATE TIME LEVEL run agent logger: message`.
pub(crate) fn log_entry(line: &str) -> Option<(&str, &str)> {
    let (fields, message) = line.split_once(": ")?;
    let fields: Vec<&str> = fields.split_whitespace().take(7).collect();
    let [date, _, _, _, _, logger] = fields[..] else { return None };
    date.parse::<jiff::civil::Date>().is_ok().then_some((logger, message))
}
