//! Other scans neither replace this one nor contradict it.

use std::collections::{HashMap, HashSet};

use jiff::Timestamp;
use scanseal_schemas::RepoPath;
use scanseal_schemas::manifest::{Entry, Manifest, Role};
use scanseal_schemas::observations::{FlaggedFile, FlaggedFinding};
use scanseal_schemas::policy::definition::Sees;
use scanseal_schemas::policy::{POLICY_FOLDER, Policy};
use scanseal_schemas::receipt::FindingSet;
use scanseal_schemas::share::Shard;
use scanseal_schemas::verdict::full::{AddedNoteCode, FullNote};
use scanseal_schemas::verdict::{Class, Code, Reason};

use crate::facts::{EarlierFindings, EarlierScan, Facts, LaterAttempt, Question, ReceiptFacts, Scan};
use crate::findings::{self, Classified};
use crate::scanned::Scanned;
use crate::tally::Tally;

/// Whether a later attempt of the same scan was given too. After a re-run, CI hands over the evidence of both.
pub(crate) fn is_replaced(facts: &Facts, receipt: &ReceiptFacts) -> bool {
    let own = &receipt.receipt;
    let is_later = |other: &ReceiptFacts| {
        let is_another_shard = are_siblings(receipt.shard(), other.shard());
        let other = &other.receipt;
        (&other.scanner.name, other.change.head) == (&own.scanner.name, own.change.head)
            && !is_another_shard
            && other.run.as_ref().zip(own.run.as_ref()).is_some_and(|(a, b)| a.id == b.id && a.attempt > b.attempt)
    };
    matches!(facts.question, Question::Gate(_)) && facts.receipts.iter().any(is_later)
}

/// CI can re-run one shard alone, which must not replace the others.
fn are_siblings(one: Option<Shard>, other: Option<Shard>) -> bool {
    one.zip(other).is_some_and(|(one, other)| one.of == other.of && one.number != other.number)
}

pub(crate) fn note_replaced(receipt: &ReceiptFacts, tally: &mut Tally) {
    let message = format!("A later attempt replaces {}. Only its findings still count.", receipt.digest.tagged());
    tally.note(FullNote::new(AddedNoteCode::ScanSuperseded, message));
}

pub(crate) fn check_superseded(receipt: &ReceiptFacts, tally: &mut Tally) {
    let own = receipt.receipt.run.as_ref().map_or(0, |run| run.attempt);
    let later = receipt.later_attempts.iter().filter(|later| !are_siblings(receipt.shard(), later.shard));
    for LaterAttempt { digest, attempt, .. } in later {
        let hint =
            format!("Verify the later attempt's evidence: `scanseal ledger export {} --out DIR`.", digest.tagged());
        let reason = Reason::new(Code::StaleAttempt, "The ledger has a later attempt of this scan.", hint);
        tally.object(reason.comparing(format!("attempt {attempt}"), format!("attempt {own}")));
    }
}

/// Scanning again until a flaky scanner misses the bug must not clear it, in this pull request or a new one.
pub(crate) fn check_conflicts(policy: &Policy, scanned: &Scanned, tally: &mut Tally) {
    let mut reported_lost = HashSet::new();
    for &(scan, now) in scanned.finished.iter().filter(|(scan, _)| !scan.earlier.is_empty()) {
        check_conflict(policy, now, scan, &scanned.findings, &mut reported_lost, tally);
    }
}

/// `own` are the findings of all the scanner's shards, passes and reused scans.
fn check_conflict(
    policy: &Policy,
    now: Timestamp,
    scan: &Scan,
    own: &[Classified],
    reported_lost: &mut HashSet<String>,
    tally: &mut Tally,
) {
    // A finding that was only rated lower, or withdrawn, is not the same answer.
    let stands = |one: &&Classified| {
        !matches!(one.class(), Class::BelowThreshold | Class::Withdrawn)
            && one.filed.severity >= scan.scanner.rule.fail_on
    };
    let standing: Vec<_> = own.iter().filter(stands).collect();
    let found_now = copies(scan, &standing);
    // The file is the same, so its lines are. A copy on another line answers for nothing, unless it blocks by itself.
    let places: HashSet<_> = standing.iter().map(|one| (one.fingerprints.v1.as_str(), one.full.finding.line)).collect();
    let blocking = standing.iter().filter(|one| one.class() == Class::Blocking);
    let blocking: HashSet<_> = blocking.map(|one| one.fingerprints.v1.as_str()).collect();
    let is_still_there = |lost: &Classified| {
        let fingerprint = lost.fingerprints.v1.as_str();
        places.contains(&(fingerprint, lost.full.finding.line)) || blocking.contains(fingerprint)
    };
    for earlier in &scan.earlier {
        let mut conflict = Conflict { scan, earlier, same_input: HashMap::new(), tally };
        match &earlier.findings {
            EarlierFindings::Kept(reported) => {
                let found = findings::classify(policy, now, &scan.scanner, &earlier.manifest, reported);
                let found_then = copies(scan, &Vec::from_iter(found.iter().filter(stands)));
                for lost in found.iter().filter(|one| one.class() == Class::Blocking) {
                    let finding = &lost.full.finding;
                    if let Some(path) = finding.path.as_ref().filter(|path| conflict.had_same_input(path))
                        && (found_now.get(&lost.fingerprints.v1) < found_then.get(&lost.fingerprints.v1)
                            || !is_still_there(lost))
                        && reported_lost.insert(lost.fingerprints.v1.clone())
                    {
                        let what = format!("\"{}\" ({}, {})", finding.title, finding.severity, finding.rule);
                        conflict.object(&what, &format!("Fix it, or waive {}.", finding.fingerprint), path);
                    }
                }
            }
            EarlierFindings::Pruned { findings: Some(findings), .. } => conflict.check_pruned(findings, &standing),
            EarlierFindings::Pruned { set, files, findings: None } => {
                conflict.check_pruned_files(set, files, &standing)
            }
        }
    }
}

/// How often each fingerprint occurs, so that an old finding cannot answer for a new copy of itself. An agent may file
/// one bug once or twice, so for it only the fingerprint counts.
fn copies(scan: &Scan, findings: &[&Classified]) -> HashMap<String, usize> {
    let distinct: HashSet<_> =
        findings.iter().map(|one| (&one.fingerprints.v1, &one.fingerprints.v2, one.full.finding.line)).collect();
    let mut copies = HashMap::new();
    for (fingerprint, ..) in distinct {
        let number = copies.entry(fingerprint.clone()).or_default();
        *number = if scan.scanner.is_agent() { 1 } else { *number + 1 };
    }
    copies
}

struct Conflict<'a> {
    scan: &'a Scan,
    earlier: &'a EarlierScan,
    same_input: HashMap<RepoPath, bool>,
    tally: &'a mut Tally,
}

impl Conflict<'_> {
    /// Pruning must not clear a finding, so only one of the same rule in the same place answers for it.
    fn check_pruned(&mut self, lost: &[FlaggedFinding], standing: &[&Classified]) {
        let places = standing.iter().flat_map(|one| {
            let line = one.filed.places.first().and_then(|place| place.line);
            let locations = one.filed.places.iter().chain(&one.filed.related);
            locations.flat_map(|place| &place.candidates).map(move |path| (&one.filed.rule, path, line))
        });
        let places: HashSet<_> = places.collect();
        for finding in lost.iter().filter(|finding| finding.severity >= self.scan.scanner.rule.fail_on) {
            let is_found_again = finding.paths.iter().any(|path| places.contains(&(&finding.rule, path, finding.line)));
            if let Some(path) = finding.paths.iter().find(|path| !is_found_again && self.had_same_input(path)) {
                self.object(
                    &format!("something {} ({}), since pruned", finding.severity, finding.rule),
                    "Fix it.",
                    path,
                );
            }
        }
    }

    /// With only files left to go by, nothing but the very same findings can answer for them.
    fn check_pruned_files(&mut self, set: &FindingSet, lost: &[FlaggedFile], standing: &[&Classified]) {
        for FlaggedFile { path, severity } in lost {
            let is_found_again = standing.iter().any(|one| {
                one.full.finding.path.as_ref() == Some(path)
                    && (*set == self.scan.finding_set || one.class() == Class::Blocking)
            });
            if *severity >= self.scan.scanner.rule.fail_on && !is_found_again && self.had_same_input(path) {
                self.object(&format!("something {severity}, since pruned"), "Fix the file.", path);
            }
        }
    }

    fn object(&mut self, what: &str, remedy: &str, path: &RepoPath) {
        let message = format!("An earlier scan of the same content found {what}, and this one did not.");
        let hint = format!("{remedy} `scanseal show {}` has that scan.", self.earlier.digest.tagged());
        self.tally.object(Reason::new(Code::AttemptConflict, message, hint).about([path.clone()]));
    }

    /// Whether all that could cause a finding in this file is as it was.
    fn had_same_input(&mut self, path: &RepoPath) -> bool {
        let compare = || input(self.scan, &self.earlier.manifest, path).eq(input(self.scan, &self.scan.manifest, path));
        let is_same = self.same_input.get(path).copied().unwrap_or_else(compare);
        self.same_input.insert(path.clone(), is_same);
        is_same
    }
}

/// For an agent it is the file alone, or touching a neighbour would buy another roll of the dice.
fn input<'a>(scan: &'a Scan, manifest: &'a Manifest, path: &'a RepoPath) -> impl Iterator<Item = impl PartialEq> {
    let is_agent = scan.scanner.is_agent();
    let is_context = manifest.entry(path).is_some_and(|entry| entry.role == Role::Context);
    let bears_on_it = move |entry: &&Entry| match scan.scanner.sees {
        _ if is_agent => entry.path == *path,
        Sees::Change => is_context || entry.path == *path,
        Sees::Folder => entry.path.folder() == path.folder(),
        Sees::Tree => true,
    };
    let governs_it = move |entry: &&Entry| {
        let is_its_own = scan.scanner.is_configured_by(&entry.path) && path.as_bytes().starts_with(entry.path.folder());
        !is_agent && (is_its_own || entry.path.as_bytes().starts_with(POLICY_FOLDER.as_bytes()))
    };
    let given = manifest.files.iter().filter(|entry| matches!(entry.role, Role::Admitted | Role::Context));
    given
        .filter(bears_on_it)
        .chain(manifest.configuration.iter().filter(governs_it))
        .map(|entry| (&entry.path, entry.blob))
}
