//! What the heuristics make of a narrative report.

use anyhow::Result;
use scanseal_checks::facts::ReportFacts;
use scanseal_scanners::{Locator, Narrative, Record, Scan};
use scanseal_schemas::manifest::Role;

use super::findings::{Reading, text_if_present};

pub(super) fn gather(reading: &Reading, scan: &Scan, locator: &Locator) -> Result<Option<ReportFacts>> {
    let Some(narrative) = &scan.narrative else { return Ok(None) };
    if let Some(placeholder) = narrative.is_template() {
        return Ok(Some(ReportFacts { placeholder: Some(placeholder), ..ReportFacts::default() }));
    }
    let unfiled_vulnerability = match reading.observed.canary_path() {
        Some(canary) => {
            let is_the_canarys = |record: &Record| {
                !record.places.is_empty()
                    && record.places.iter().all(|place| locator.candidates(place).contains(&canary))
            };
            let (planted, real): (Vec<_>, Vec<_>) = scan.records.iter().cloned().partition(is_the_canarys);
            narrative.unfiled_beside_canary(&real, canary, &planted)
        }
        None => narrative.unfiled_vulnerability(&scan.records),
    };
    Ok(Some(ReportFacts { placeholder: None, hollow: hollow(reading, narrative)?, unfiled_vulnerability }))
}

fn hollow(reading: &Reading, narrative: &Narrative) -> Result<Option<String>> {
    let files = &reading.manifest.files;
    let mut substance = narrative.substance(files.iter().map(|entry| &entry.path));
    let context = files.iter().filter(|entry| entry.role == Role::Context);
    for entry in reading.manifest.admitted().chain(context) {
        if substance.is_settled() {
            break;
        }
        substance.feed(&text_if_present(reading.case.git.text(entry))?.unwrap_or_default());
    }
    Ok(substance.hollow())
}
