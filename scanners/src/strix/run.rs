//! One run's folder: its record and its report.

use std::collections::BTreeMap;

use jiff::Timestamp;
use scanseal_schemas::receipt::{BoundFile, Contents};
use serde::Deserialize;

use super::findings::{self, Filed};
use super::{COMPLETED, FINDINGS, FINDINGS_TABLE, RECORD, REPORT, SARIF};
use crate::facts::Fault;
use crate::habits::Habits;
use crate::json::{self, Count, List, Loose, Text, text_of};
use crate::record::Record;
use crate::report::Narrative;
use crate::sarif;
use crate::text::short;

/// The newest release whose report is known to hold nothing but the four sections of its record.
const NEWEST_KNOWN: (u64, u64) = (1, 8);
const HEADINGS: [&str; 5] =
    ["Security Penetration Test Report", "Executive Summary", "Methodology", "Technical Analysis", "Recommendations"];

/// What Strix's runtime, not its model, recorded about a run.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Run {
    /// The bound name of its folder.
    pub folder: String,
    pub started_at: Option<Timestamp>,
    pub status: String,
    /// The folders or addresses that it scanned.
    pub targets: Vec<String>,
    pub instruction: String,
    pub mode: Option<String>,
    pub model: Option<String>,
    pub transport: Option<String>,
    /// How many requests the model answered.
    pub requests: u64,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct RunRecord {
    status: Option<Text>,
    start_time: Option<Text>,
    targets_info: List<Loose<Target>>,
    instruction: Option<Text>,
    user_instruction: Option<Text>,
    scan_mode: Option<Text>,
    transport: Loose,
    llm_usage: Option<Usage>,
    scan_results: Option<Results>,
    deleted_vulnerability_reports: List<Filed>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Target {
    details: Loose<TargetDetails>,
    original: Loose,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct TargetDetails {
    target_path: Loose,
}

impl Target {
    fn name(&self) -> Option<&str> {
        self.details.object().and_then(|details| details.target_path.text()).or(self.original.text())
    }
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Usage {
    requests: Count,
    agents: List<Agent>,
}

#[derive(Deserialize)]
struct Agent {
    model: Option<Text>,
}

#[derive(Deserialize)]
struct Results {
    executive_summary: Option<Text>,
    methodology: Option<Text>,
    technical_analysis: Option<Text>,
    recommendations: Option<Text>,
    scan_completed: Option<bool>,
    success: Option<bool>,
}

pub(super) struct Folder<'a> {
    pub(super) name: &'a str,
    pub(super) files: BTreeMap<&'a str, &'a BoundFile>,
    pub(super) contents: &'a dyn Contents,
    pub(super) faults: Vec<Fault>,
}

pub(super) struct Reading {
    pub(super) run: Run,
    pub(super) version: Option<String>,
    pub(super) records: Vec<Record>,
    pub(super) narrative: Option<Narrative>,
    /// A sentence on why the run did not finish, whatever its status says.
    pub(super) failure: Option<String>,
    pub(super) faults: Vec<Fault>,
    pub(super) disagreements: Vec<String>,
}

impl Folder<'_> {
    pub(super) fn read(mut self, habits: &Habits) -> Reading {
        if !self.files.contains_key(RECORD) {
            self.add_fault(RECORD, "is missing".into());
        }
        let record = self.load(RECORD, |file, contents| Ok(json::parse(file, contents, "a Strix run's record")?));
        let mut record: RunRecord = record.unwrap_or_default();
        let filed = self.load(FINDINGS, |file, contents| Ok(json::parse(file, contents, "a list of findings")?));
        // Unlike a list inside a file, this one cannot be `null`.
        if matches!(filed, Some(None)) {
            self.add_fault(FINDINGS, "is not a list of findings: it is null".into());
        }
        let filed: List<Filed> = filed.flatten().unwrap_or_default();
        let table = self.load(FINDINGS_TABLE, json::read_text);
        let report = self.load(REPORT, json::read_text);
        let sarif = self.load(SARIF, |file, contents| sarif::read(file, contents, habits));

        let version = sarif.iter().flatten().find_map(|run| run.tool.as_ref()?.version.clone());
        let mut failure = sarif.iter().flatten().find_map(|run| Some(format!("{SARIF} {}", run.failure.as_ref()?)));
        if record.scan_results.as_ref().is_some_and(|end| [end.scan_completed, end.success].contains(&Some(false))) {
            failure = Some(format!("{RECORD} says that the scan did not succeed"));
        }
        let deleted = std::mem::take(&mut record.deleted_vulnerability_reports);
        let merged = findings::merge(filed.0, deleted.0, sarif, table);
        let merged = merged.map_err(|exceeded| self.add_fault(FINDINGS, exceeded.into()));
        let (records, mut disagreements) = merged.unwrap_or_default();
        let is_known_release = version.as_deref().and_then(release).is_none_or(|release| release <= NEWEST_KNOWN);
        let narrative = report.map(|report| narrative(&report, &record, is_known_release, &mut disagreements));

        let run = self.run(record);
        // A run that was cut off may have written one file and not the next.
        if run.status != COMPLETED || !self.faults.is_empty() {
            disagreements.clear();
        }
        Reading {
            run,
            version,
            records,
            narrative,
            failure: failure.map(|why| format!("{}/{why}.", self.name)),
            faults: self.faults,
            disagreements: disagreements.iter().map(|how| format!("In {}, {how}.", self.name)).collect(),
        }
    }

    fn add_fault(&mut self, name: &str, why: String) {
        let file = self.files.get(name).map_or_else(|| format!("{}/{name}", self.name), |file| file.name.clone());
        self.faults.push(Fault { file, why });
    }

    fn load<T>(&mut self, name: &str, read: impl Fn(&BoundFile, &dyn Contents) -> Result<T, String>) -> Option<T> {
        read(self.files.get(name)?, self.contents).map_err(|why| self.add_fault(name, why)).ok()
    }

    fn run(&self, record: RunRecord) -> Run {
        let usage = record.llm_usage.unwrap_or_default();
        let target =
            |info: &Loose<Target>| info.object().and_then(Target::name).unwrap_or("an unnamed target").to_owned();
        let instruction = record.instruction.filter(|text| !text.0.is_empty()).or(record.user_instruction);
        Run {
            folder: self.name.into(),
            started_at: text_of(&record.start_time).parse().ok(),
            status: record.status.map_or("unknown".into(), |status| status.lossy().into_owned()),
            targets: record.targets_info.iter().map(target).collect(),
            instruction: text_of(&instruction).into_owned(),
            mode: record.scan_mode.map(|mode| short(&mode.lossy())),
            model: usage.agents.iter().find_map(|agent| agent.model.as_ref()).map(|model| short(&model.lossy())),
            transport: record.transport.text().map(short),
            requests: usage.requests.0.unwrap_or(0),
        }
    }
}

fn release(version: &str) -> Option<(u64, u64)> {
    let mut numbers = version.trim_start_matches('v').split('.').map(|number| number.parse().ok());
    numbers.next()?.zip(numbers.next()?)
}

/// The report is made from the record's four sections, so anything else in it was put there afterwards.
fn narrative(report: &str, record: &RunRecord, is_known_release: bool, disagreements: &mut Vec<String>) -> Narrative {
    let Some(results) = &record.scan_results else {
        if is_known_release {
            disagreements.push(format!("{REPORT} exists but {RECORD} has no results"));
        }
        return Narrative::from_markdown(report);
    };
    let sections =
        [&results.executive_summary, &results.methodology, &results.technical_analysis, &results.recommendations];
    let sections = sections.map(text_of);
    let is_said = |line: &&str| {
        !line.is_empty() && !line.starts_with("**Generated:**") && !HEADINGS.contains(&line.trim_start_matches("# "))
    };
    let lines = |text| str::split(text, ['\r', '\n']).map(str::trim).filter(is_said);
    let mut recorded = sections.iter().flat_map(|section| lines(section)).peekable();
    let added: Vec<&str> = lines(report).filter(|line| recorded.next_if_eq(line).is_none()).collect();
    if let Some(line) = recorded.next() {
        disagreements.push(format!("{REPORT} lacks \"{}\", which is in {RECORD}", short(line)));
    } else if let Some(line) = added.first().filter(|_| is_known_release) {
        disagreements.push(format!("{REPORT} has \"{}\", which is not in {RECORD}", short(line)));
    }
    let [summary, method, analysis, advice] = &sections;
    Narrative::from_sections(&[summary, method, analysis, &added.join("\n")], advice)
}
