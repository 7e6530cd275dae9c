//! One run's folder: its record and its report.

use std::collections::BTreeMap;

use jiff::Timestamp;
use scanseal_schemas::receipt::{BoundFile, Contents};
use serde::Deserialize;
use serde_json::Value;

use super::findings::{self, Filed};
use super::{COMPLETED, FINDINGS, FINDINGS_TABLE, RECORD, REPORT, SARIF};
use crate::json::{self, Count, Text, text_of};
use crate::text::short;
use crate::{Narrative, Record, Scan, sarif};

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
    status: Option<String>,
    start_time: Option<String>,
    targets_info: Option<Vec<Value>>,
    instruction: Option<Text>,
    user_instruction: Option<Text>,
    scan_mode: Option<String>,
    transport: Value,
    llm_usage: Option<Usage>,
    scan_results: Option<Results>,
    deleted_vulnerability_reports: Option<Vec<Filed>>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Usage {
    requests: Count,
    agents: Option<Vec<Agent>>,
}

#[derive(Deserialize)]
struct Agent {
    model: Option<String>,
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
}

pub(super) struct Reading {
    pub(super) run: Run,
    pub(super) version: Option<String>,
    pub(super) records: Vec<Record>,
    pub(super) narrative: Option<Narrative>,
    /// A sentence on why the run did not finish, whatever its status says.
    pub(super) failure: Option<String>,
}

impl Folder<'_> {
    /// Faults and disagreements go straight to the scan, since they count for every run.
    pub(super) fn read(&self, scan: &mut Scan) -> Reading {
        let faults_before = scan.faults.len();
        if !self.files.contains_key(RECORD) {
            scan.add_fault(&format!("{}/{RECORD}", self.name), "is missing".into());
        }
        let record = self.load(RECORD, scan, |file, contents| json::parse(file, contents, "a Strix run's record"));
        let mut record: RunRecord = record.unwrap_or_default();
        let filed = self.load(FINDINGS, scan, |file, contents| json::parse(file, contents, "a list of findings"));
        let table = self.load(FINDINGS_TABLE, scan, json::read_text);
        let report = self.load(REPORT, scan, json::read_text);
        let sarif = self.load(SARIF, scan, sarif::read);

        let version = sarif.iter().flatten().find_map(|run| run.tool.version.clone());
        let mut failure = sarif.iter().flatten().find_map(|run| Some(format!("{SARIF} {}", run.failure.as_ref()?)));
        if record.scan_results.as_ref().is_some_and(|end| [end.scan_completed, end.success].contains(&Some(false))) {
            failure = Some(format!("{RECORD} says that the scan did not succeed"));
        }
        let deleted = record.deleted_vulnerability_reports.take().unwrap_or_default();
        let (records, mut disagreements) = findings::merge(filed.unwrap_or_default(), deleted, sarif, table);
        let is_known_release = version.as_deref().and_then(release).is_none_or(|release| release <= NEWEST_KNOWN);
        let narrative = report.map(|report| narrative(&report, &record, is_known_release, &mut disagreements));

        let run = self.run(record);
        // A run that was cut off may have written one file and not the next.
        if run.status == COMPLETED && scan.faults.len() == faults_before {
            scan.disagreements.extend(disagreements.iter().map(|how| format!("In {}, {how}.", self.name)));
        }
        Reading { run, version, records, narrative, failure: failure.map(|why| format!("{}/{why}.", self.name)) }
    }

    fn load<T>(
        &self,
        name: &str,
        scan: &mut Scan,
        read: impl Fn(&BoundFile, &dyn Contents) -> Result<T, String>,
    ) -> Option<T> {
        let file = self.files.get(name)?;
        read(file, self.contents).map_err(|why| scan.add_fault(&file.name, why)).ok()
    }

    fn run(&self, record: RunRecord) -> Run {
        let usage = record.llm_usage.unwrap_or_default();
        let target = |info: &Value| {
            let path = info["details"]["target_path"].as_str().or(info["original"].as_str());
            path.unwrap_or("an unnamed target").to_owned()
        };
        let instruction = record.instruction.filter(|text| !text.0.is_empty()).or(record.user_instruction);
        Run {
            folder: self.name.into(),
            started_at: record.start_time.and_then(|time| time.parse().ok()),
            status: record.status.unwrap_or_else(|| "unknown".into()),
            targets: record.targets_info.iter().flatten().map(target).collect(),
            instruction: text_of(&instruction).into_owned(),
            mode: record.scan_mode.as_deref().map(short),
            model: usage.agents.iter().flatten().find_map(|agent| agent.model.as_deref()).map(short),
            transport: record.transport.as_str().map(short),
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
