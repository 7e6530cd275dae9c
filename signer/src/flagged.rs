//! What remains of the findings when a scanner's outputs are pruned. None of it is source.

use std::collections::{BTreeMap, BTreeSet};

use scanseal_scanners::{Locator, Record};
use scanseal_schemas::manifest::Manifest;
use scanseal_schemas::observations::{FlaggedFile, FlaggedFinding};

pub(crate) fn findings<'a>(
    records: impl Iterator<Item = &'a Record>,
    scope_root: &str,
    manifest: &Manifest,
) -> Vec<FlaggedFinding> {
    let locator = Locator::new(scope_root, manifest.written().map(|entry| &entry.path));
    let mut flagged = BTreeSet::new();
    for record in records {
        let related = record.related.iter().filter(|_| !record.self_negating);
        let places = record.places.iter().chain(related);
        let paths: BTreeSet<_> = places.flat_map(|place| locator.candidates(place)).cloned().collect();
        if !paths.is_empty() {
            flagged.insert(FlaggedFinding {
                paths: paths.into_iter().collect(),
                line: record.places.first().and_then(|place| place.line),
                rule: record.rule.clone(),
                severity: record.severity,
            });
        }
    }
    flagged.into_iter().collect()
}

/// The worst finding in each admitted file.
pub(crate) fn files(findings: &[FlaggedFinding], manifest: &Manifest) -> Vec<FlaggedFile> {
    let admitted: BTreeSet<_> = manifest.admitted().map(|entry| &entry.path).collect();
    let mut worst = BTreeMap::new();
    for finding in findings {
        for path in finding.paths.iter().filter(|path| admitted.contains(path)) {
            let severity = worst.entry(path).or_insert(finding.severity);
            *severity = finding.severity.max(*severity);
        }
    }
    worst.into_iter().map(|(path, severity)| FlaggedFile { path: path.clone(), severity }).collect()
}
