//! Binds each finding to the manifest, and says what it means for the change.

use std::collections::hash_map::Entry::{Occupied, Vacant};
use std::collections::{BTreeSet, HashMap};

use anyhow::Result;
use scanseal_ledger::scope::{ChangedLines, Error};
use scanseal_scanners::{Place, Record};
use scanseal_schemas::RepoPath;
use scanseal_schemas::manifest::{Entry, Role};
use scanseal_schemas::policy::{FindingScope, Suppressed, Waiver};
use scanseal_schemas::verdict::{Class, Code, Finding, Note, NoteCode, Reason};

use super::Reading;
use super::fingerprint::{self, SourceLines};
use crate::Case;
use crate::judgement::Tally;
use crate::render::count;

pub(super) fn check(case: &Case, reading: &Reading, tally: &mut Tally) -> Result<Vec<Finding>> {
    check_agreement(reading, tally);
    let name = reading.name();
    let classified = classify(case, reading)?;
    for (record, finding) in &classified {
        tally.notes.extend(note(case, record, finding));
    }
    let findings: Vec<_> = classified.into_iter().map(|(_, finding)| finding).collect();
    let of_class = |class| {
        let chosen: Vec<_> = findings.iter().filter(|finding| finding.class == class).collect();
        let paths: BTreeSet<_> = chosen.iter().filter_map(|finding| finding.path.clone()).collect();
        (!chosen.is_empty()).then(|| (count(chosen.len(), "finding"), paths))
    };
    if let Some((count, paths)) = of_class(Class::Blocking) {
        let message = format!("{name} reported {count} at or above {}.", reading.rule.fail_on);
        let hint =
            "Fix the code and push. To accept a finding, add a [[waiver]] with its fingerprint to the base's policy.";
        tally.object(Reason::new(Code::FindingBlocking, message, hint).about(paths));
    }
    if let Some((count, paths)) = of_class(Class::Unbound) {
        let message =
            format!("{name} reported {count} in no file that it was given, which neither fails nor clears the change.");
        let hint =
            "Check that it scans {scope} and nothing else, and scan again. If the file is real, add it to `context`.";
        tally.object(Reason::new(Code::FindingUnbound, message, hint).about(paths));
    }
    if let Some((count, paths)) = of_class(Class::Suppressed) {
        let message = format!("{name} reported {count} as suppressed; check that each is meant.");
        tally.note(Note::new(NoteCode::FindingSuppressed, message).about(paths));
    }
    Ok(findings)
}

fn check_agreement(reading: &Reading, tally: &mut Tally) {
    let hint = "Scan again, and sign the scanner's files as it wrote them.";
    let (seen, rules, signed) = (&reading.observations, reading.receipt.rules, reading.receipt.findings);
    let read = scanseal_scanners::finding_set(rules, &seen.scope_root, seen.canary_path(), reading.records());
    if signed != read {
        let reason = Reason::new(Code::MismatchFindings, "The receipt's findings are not those in its files.", hint);
        let [read, signed] = [read, signed].map(|set| format!("{} ({})", set.count, set.digest.tagged()));
        tally.object(reason.comparing(read, signed));
    }
    for disagreement in reading.scans.iter().flat_map(|scan| &scan.disagreements) {
        tally.object(Reason::new(
            Code::MismatchFindings,
            format!("The scanner's files disagree: {disagreement}"),
            hint,
        ));
    }
}

fn note(case: &Case, record: &Record, finding: &Finding) -> Option<Note> {
    let (title, waiver) = (&finding.title, waiver(case, &finding.fingerprint));
    let (code, message) = match (finding.class, waiver) {
        (Class::SelfNegating, _) => (NoteCode::FindingSelfNegating, format!("\"{title}\" says that nothing is wrong.")),
        (Class::Withdrawn, _) => {
            let why = record.withdrawn.as_deref().unwrap_or_default();
            (NoteCode::FindingWithdrawn, format!("The agent filed \"{title}\" and then deleted it: {why}"))
        }
        (Class::Waived, Some(waiver)) => {
            let until = waiver.expires.last().strftime("%F");
            (NoteCode::FindingWaived, format!("{} is waived until {until}: {}", finding.fingerprint, waiver.reason))
        }
        (Class::Blocking | Class::Unbound, Some(waiver)) => {
            let end = waiver.expires.last().strftime("%F");
            (NoteCode::WaiverExpired, format!("The waiver of {} ended on {end}.", finding.fingerprint))
        }
        _ => return None,
    };
    Some(Note::new(code, message).about(finding.path.clone()))
}

/// The longest-lasting waiver of a fingerprint, whether or not it still holds.
fn waiver<'a>(case: &'a Case, fingerprint: &str) -> Option<&'a Waiver> {
    let waivers = case.policy.waivers.iter().filter(|waiver| waiver.fingerprint == fingerprint);
    waivers.max_by_key(|waiver| waiver.expires.last())
}

/// How closely a place concerns the change, least first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Bearing {
    Canary,
    Outside,
    Unchanged,
    Changed,
}

struct Anchor<'a> {
    bearing: Bearing,
    place: Option<&'a Place>,
    entry: Option<&'a Entry>,
}

/// Every record but the canary's, with its class, in the order of their paths.
pub(super) fn classify<'a>(case: &Case, reading: &'a Reading) -> Result<Vec<(&'a Record, Finding)>> {
    let mut binder = Binder { case, reading, changed_lines: HashMap::new() };
    let mut anchored = Vec::new();
    for record in reading.records() {
        anchored.push((record, binder.anchor(record)?));
    }
    anchored.retain(|(_, anchor)| anchor.bearing != Bearing::Canary);
    // Sorted, so that each file is read once and only one is held.
    anchored.sort_by_key(|(_, anchor)| (anchor.entry.map(|entry| &entry.path), anchor.place.map(|place| place.line)));
    let mut classified = Vec::with_capacity(anchored.len());
    for group in anchored.chunk_by(|a, b| a.1.entry.map(|entry| &entry.path) == b.1.entry.map(|entry| &entry.path)) {
        let source = group[0].1.entry.map(|entry| SourceLines::read(case.git, entry)).transpose()?.flatten();
        classified
            .extend(group.iter().map(|(record, anchor)| (*record, finding(case, reading, record, anchor, &source))));
    }
    Ok(classified)
}

fn finding(case: &Case, reading: &Reading, record: &Record, anchor: &Anchor, source: &Option<SourceLines>) -> Finding {
    let spelled = || anchor.place.map(|place| RepoPath::new(place.to_string()));
    let path = anchor.entry.map(|entry| entry.path.clone()).or_else(spelled);
    let line = anchor.place.and_then(|place| place.line);
    let last = anchor.place.and_then(|place| place.end_line).or(line);
    // With no text to go by, a waiver is tied to this content, so that it cannot cover a later finding.
    let flagged = source.as_ref().and_then(|source| source.flagged(line?, last?)).unwrap_or_else(|| {
        let blob = anchor.entry.and_then(|entry| entry.blob);
        blob.map_or(reading.receipt.change.change_set.0.to_vec(), |blob| blob.as_bytes().to_vec())
    });
    let fingerprint =
        fingerprint::of(reading.name(), &record.rule, path.as_ref().map_or(b"", RepoPath::as_bytes), &flagged);
    let class = match anchor.bearing {
        _ if record.withdrawn.is_some() => Class::Withdrawn,
        Bearing::Outside if record.self_negating => Class::SelfNegating,
        Bearing::Unchanged => Class::Baseline,
        _ if record.suppressed && reading.rule.suppressed == Suppressed::Allow => Class::Suppressed,
        _ if record.severity < reading.rule.fail_on => Class::BelowThreshold,
        _ if waiver(case, &fingerprint).is_some_and(|waiver| waiver.holds_at(case.now)) => Class::Waived,
        Bearing::Changed => Class::Blocking,
        Bearing::Outside | Bearing::Canary => Class::Unbound,
    };
    let (scanner, rule, title) = (reading.name().to_owned(), record.rule.clone(), record.title.clone());
    Finding { fingerprint, scanner, rule, severity: record.severity, class, path, line, title }
}

struct Binder<'a, 'b> {
    case: &'b Case<'b>,
    reading: &'a Reading<'a>,
    changed_lines: HashMap<&'a RepoPath, Option<ChangedLines>>,
}

impl<'a> Binder<'a, '_> {
    /// The first of a record's places that concerns the change most. A flow that only passes through changed code
    /// concerns it too, but no other related place can speak for a record.
    fn anchor(&mut self, record: &'a Record) -> Result<Anchor<'a>> {
        let mut best: Option<Anchor> = None;
        let related = record.related.iter().filter(|_| !record.self_negating);
        for (position, place) in record.places.iter().chain(related).enumerate() {
            let anchor = self.bind(place)?;
            let counts = position < record.places.len() || anchor.bearing == Bearing::Changed;
            if counts && best.as_ref().is_none_or(|best| anchor.bearing > best.bearing) {
                best = Some(anchor);
            }
        }
        Ok(best.unwrap_or(Anchor { bearing: Bearing::Outside, place: None, entry: None }))
    }

    fn bind(&mut self, place: &'a Place) -> Result<Anchor<'a>> {
        let reading = self.reading;
        // Where a spelling fits two files, as `a%20b.py` can, it counts against the one that the change touches.
        let candidates = reading.locator.candidates(place);
        let is_admitted =
            |path: &&RepoPath| reading.manifest.entry(path).is_some_and(|entry| entry.role == Role::Admitted);
        let path = candidates.iter().copied().find(is_admitted).or(candidates.first().copied());
        let configuration = || reading.manifest.configuration.iter().find(|entry| Some(&entry.path) == path);
        let entry = configuration().or_else(|| reading.manifest.entry(path?));
        let bearing = match entry {
            Some(entry) if entry.role == Role::Admitted && self.is_in_the_change(entry, place)? => Bearing::Changed,
            Some(entry) if matches!(entry.role, Role::Admitted | Role::Context) => Bearing::Unchanged,
            // It was never given a deleted or excluded file, so it has scanned something else.
            Some(_) => Bearing::Outside,
            None if path.is_some() => Bearing::Canary,
            None => Bearing::Outside,
        };
        Ok(Anchor { bearing, place: Some(place), entry })
    }

    /// When in doubt, as with no line or one that the file does not have, a finding is in the change.
    fn is_in_the_change(&mut self, entry: &'a Entry, place: &Place) -> Result<bool> {
        let (FindingScope::ChangedLines, Some(first)) = (self.reading.rule.findings, place.line) else {
            return Ok(true);
        };
        let lines = match self.changed_lines.entry(&entry.path) {
            Occupied(known) => known.into_mut(),
            Vacant(unknown) => unknown.insert(match self.case.git.changed_lines(entry) {
                Err(Error::MissingObject(_)) => None,
                lines => lines?,
            }),
        };
        let last = place.end_line.unwrap_or(first).max(first);
        Ok(lines.as_ref().is_none_or(|lines| !lines.has_line(first) || lines.touches(first, last)))
    }
}
