//! A run's findings, which Strix writes three times over.

use std::collections::{HashMap, HashSet};

use scanseal_schemas::verdict::Severity;
use serde::Deserialize;

use super::{FINDINGS, FINDINGS_TABLE, SARIF};
use crate::budget::{self, Exceeded};
use crate::facts::Facts;
use crate::json::{Count, List, Text, text_of};
use crate::place::Place;
use crate::record::{RELATED_PLACES, Record, severity_named};
use crate::report::is_self_negating;
use crate::text::{headline, short};

/// The rule of a finding with no CWE and no CVE. Its id and its title change from run to run.
const UNCLASSIFIED: &str = "unclassified";
/// One refuses the scan, so more would only take memory.
const MAX_DISAGREEMENTS: usize = 100;

/// An entry of `vulnerabilities.json`, or of the record's list of deleted findings.
#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Filed {
    id: Option<Text>,
    title: Option<Text>,
    severity: Option<Text>,
    cwe: Option<Text>,
    cve: Option<Text>,
    description: Option<Text>,
    impact: Option<Text>,
    technical_analysis: Option<Text>,
    target: Option<Text>,
    code_locations: List<CodeLocation>,
    dependency_metadata: Option<Dependency>,
    /// Why it was deleted.
    reason: Option<Text>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct CodeLocation {
    file: Option<Text>,
    start_line: Count,
    end_line: Count,
}

#[derive(Deserialize)]
struct Dependency {
    manifest_path: Option<Text>,
}

impl Filed {
    fn record(&self) -> Result<Record, Exceeded> {
        let rule = numbered("CWE-", &text_of(&self.cwe)).or_else(|| numbered("CVE-", &text_of(&self.cve)));
        let severity = severity_named(&text_of(&self.severity)).unwrap_or(Severity::High);
        let title = text_of(&self.title);
        let mut record = Record::new(rule.unwrap_or(UNCLASSIFIED.into()), headline(&title), severity);
        for location in self.code_locations.iter() {
            let place = location.file.as_ref().map(|file| Place::of_path(&file.0));
            record.places.extend(place.map(|place| place.at(location.start_line.0, location.end_line.0)));
        }
        let manifest = self.dependency_metadata.as_ref().and_then(|dependency| dependency.manifest_path.as_ref());
        if let Some(manifest) = manifest.filter(|path| record.places.iter().all(|place| place.spelling != path.0)) {
            record.places.push(Place::of_path(&manifest.0));
        }
        record.related = places_named_in(&text_of(&self.target));
        let [description, impact, analysis] = [&self.description, &self.impact, &self.technical_analysis].map(text_of);
        record.self_negating = is_self_negating(&title, &description, &impact, &analysis);
        budget::spend(2 * size_of::<Record>() + record.heap_bytes())?;
        Ok(record)
    }
}

/// `CWE-22` from "cwe-22: Path traversal", or from "22".
fn numbered(prefix: &str, text: &str) -> Option<String> {
    let from_digit = &text[text.find(|character: char| character.is_ascii_digit())?..];
    let number = from_digit.split(|character: char| !character.is_ascii_digit() && character != '-').next()?;
    Some(short(&format!("{prefix}{}", number.trim_end_matches('-'))))
}

/// `target` is free text: one path, several, or a path with a line, in a sentence.
fn places_named_in(target: &str) -> Vec<Place> {
    let words = target.split(|character: char| character.is_whitespace() || ",;`'\"()".contains(character));
    let mut seen = HashSet::new();
    let mut places = Vec::new();
    for word in [target.trim()].into_iter().chain(words.filter(|word| word.contains(['/', '.']))) {
        let (path, after) = word.trim_end_matches('.').split_once(':').unwrap_or((word.trim_end_matches('.'), ""));
        let mut lines = after.split(['-', ':']).map(|number| number.parse().ok());
        let is_address = after.starts_with("//") && path != "file";
        if !path.is_empty() && !is_address && places.len() < RELATED_PLACES && seen.insert(word) {
            let path = if path == "file" { word } else { path };
            places.push(Place::of_path(path).at(lines.next().flatten(), lines.next().flatten()));
        }
    }
    places
}

/// Whether a record of a copied SARIF file repeats one that was read from a run's folder.
pub(crate) fn is_same_finding(record: &Record, copy: &Record) -> bool {
    record.title == copy.title && record.severity == copy.severity && record.withdrawn.is_none()
}

/// The records of all the files, and how the files disagree. A finding that is in any of them counts.
pub(super) fn merge(
    filed: Vec<Filed>,
    deleted: Vec<Filed>,
    sarif: Option<Vec<Facts>>,
    table: Option<String>,
) -> Result<(Vec<Record>, Vec<String>), Exceeded> {
    let mut records: Vec<Record> = filed.iter().map(Filed::record).collect::<Result<_, _>>()?;
    let ids: Vec<String> = filed.iter().map(|finding| short(&text_of(&finding.id))).collect();
    let positions: HashMap<&str, usize> = ids.iter().map(String::as_str).zip(0..).collect();
    let mut disagreements = Vec::new();
    let mut disagree = |how: String| {
        if disagreements.len() < MAX_DISAGREEMENTS {
            disagreements.push(how);
        }
    };

    if let Some(runs) = sarif {
        let mut unmatched = vec![true; records.len()];
        for (id, mut copy) in runs.into_iter().flat_map(with_ids) {
            let Some(&at) = positions.get(id.as_str()) else {
                disagree(format!("{SARIF} has \"{}\", which {FINDINGS} lacks", copy.title));
                if !copy.rule.starts_with("CWE-") && !copy.rule.starts_with("CVE-") {
                    copy.rule = UNCLASSIFIED.into();
                }
                records.push(copy);
                continue;
            };
            unmatched[at] = false;
            let record = &mut records[at];
            if record.severity != copy.severity {
                disagree(format!("{id} is {} in {FINDINGS} but {} in {SARIF}", record.severity, copy.severity));
                record.severity = record.severity.max(copy.severity);
            }
            let is_elsewhere = |place: &Place| record.places.iter().all(|own| own.spelling != place.spelling);
            record.related.extend(copy.places.into_iter().filter(is_elsewhere).collect::<Vec<_>>());
        }
        let lacking = records.iter().zip(unmatched).filter(|(_, is_unmatched)| *is_unmatched);
        lacking.for_each(|(one, _)| disagree(format!("{FINDINGS} has \"{}\", which {SARIF} lacks", one.title)));
    }

    let deleted_ids: HashSet<_> = deleted.iter().map(|finding| text_of(&finding.id)).collect();
    let rows = table.iter().flat_map(|table| table.split("\r\n")).filter_map(|row| Some(row.split_once(',')?.0));
    for id in rows.filter(|id| id.starts_with("vuln-") && !positions.contains_key(id) && !deleted_ids.contains(*id)) {
        disagree(format!("{FINDINGS_TABLE} has {}, which {FINDINGS} lacks", short(id)));
    }
    for finding in &deleted {
        let reason = Some(short(&text_of(&finding.reason))).filter(|reason| !reason.is_empty());
        records.push(Record { withdrawn: Some(reason.unwrap_or("No reason was given.".into())), ..finding.record()? });
    }
    Ok((records, disagreements))
}

fn with_ids(run: Facts) -> impl Iterator<Item = (String, Record)> {
    let mut ids: HashMap<usize, String> = run.strix_ids.into_iter().collect();
    run.records.into_iter().enumerate().map(move |(at, record)| (short(&ids.remove(&at).unwrap_or_default()), record))
}
