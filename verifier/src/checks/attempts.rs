//! Other scans in the ledger neither replace this one nor contradict it.

use std::collections::{BTreeMap, HashSet};

use anyhow::{Result, anyhow};
use scanseal_ledger::store::Entry;
use scanseal_schemas::RepoPath;
use scanseal_schemas::observations::FlaggedFile;
use scanseal_schemas::receipt::Receipt;
use scanseal_schemas::verdict::{Class, Code, Finding, Reason};

use super::{Reading, artifacts, findings};
use crate::judgement::Tally;
use crate::{Authentic, Case, History, Trust};

pub(super) fn check_superseded(receipt: &Receipt, history: &History, trust: &Trust, tally: &mut Tally) -> Result<()> {
    let Some(run) = &receipt.run else { return Ok(()) };
    for entry in
        history.of_run(&run.id).filter(|entry| (entry.pr, &entry.scanner) == (receipt.pr, &receipt.scanner.name))
    {
        let attempt = entry.run.as_ref().map_or(0, |run| run.attempt);
        if attempt > run.attempt && authenticate(entry, history, trust)?.is_some() {
            let hint =
                format!("Verify the later attempt's evidence: `scanseal ledger export {}`.", entry.digest.tagged());
            let reason = Reason::new(Code::StaleAttempt, "The ledger has a later attempt of this scan.", hint);
            tally.object(reason.comparing(format!("attempt {attempt}"), format!("attempt {}", run.attempt)));
        }
    }
    Ok(())
}

/// Scanning again until a flaky scanner misses the bug must not clear it, in this pull request or a new one.
pub(super) fn check_conflict(
    case: &Case,
    authentic: &Authentic,
    reading: &Reading,
    own: &[Finding],
    history: &History,
    trust: &Trust,
    tally: &mut Tally,
) -> Result<()> {
    let mut earlier = BTreeMap::new();
    for (path, blob) in reading.manifest.admitted().filter_map(|entry| Some((&entry.path, entry.blob?))) {
        let others = history.with_findings(path, blob)?.into_iter().filter(|entry| entry.digest != authentic.digest());
        let before =
            others.filter(|entry| entry.scanner == reading.name() && entry.ended_at <= reading.receipt.ended_at);
        earlier.extend(before.map(|entry| (entry.index, entry)));
    }
    // A finding that was only rated lower, or withdrawn, is not the same answer.
    let standing = || own.iter().filter(|finding| !matches!(finding.class, Class::BelowThreshold | Class::Withdrawn));
    let mut fingerprints: HashSet<_> = standing().map(|finding| finding.fingerprint.clone()).collect();
    let contents = history.ledger.contents();
    let damaged = |reason: Reason| anyhow!("the ledger is damaged: {}", reason.message);
    for entry in earlier.into_values() {
        let Some(other) = authenticate(entry, history, trust)? else { continue };
        let (other, show) = (other.receipt(), format!("`scanseal show {}` has that scan.", entry.digest.tagged()));
        let manifest = artifacts::manifest(other, &contents).map_err(damaged)?;
        let is_unchanged = |path: &RepoPath| {
            let [then, now] =
                [&manifest, reading.manifest].map(|one| one.entry(path).map(|file| (file.blob, file.role)));
            then == now
        };
        let mut conflict = |what: String, hint: String, path: RepoPath| {
            let message = format!("An earlier scan of the same content found {what}, and this one did not.");
            tally.object(Reason::new(Code::AttemptConflict, message, hint).about([path]));
        };
        if other.files.iter().any(|file| file.of_try.is_some() && artifacts::is_pruned(file, &contents)) {
            // Pruning must not clear a finding either, though only its file and severity are left to go by.
            for FlaggedFile { path, severity } in artifacts::observations(other, &contents).map_err(damaged)?.flagged {
                let is_found_again = standing().any(|finding| finding.path.as_ref() == Some(&path));
                if severity >= reading.rule.fail_on && is_unchanged(&path) && !is_found_again {
                    conflict(format!("something {severity}, since pruned"), format!("Fix the file. {show}"), path);
                }
            }
            continue;
        }
        let other = Reading::new(other, &manifest, reading.rule.clone(), &contents).map_err(damaged)?;
        for (_, lost) in findings::classify(case, &other)? {
            let path = lost.path.filter(|path| lost.class == Class::Blocking && is_unchanged(path));
            if let Some(path) = path.filter(|_| fingerprints.insert(lost.fingerprint.clone())) {
                let hint = format!("Fix it, or waive {} in the base's policy. {show}", lost.fingerprint);
                conflict(format!("\"{}\" ({}, {})", lost.title, lost.severity, lost.rule), hint, path);
            }
        }
    }
    Ok(())
}

/// An untrusted receipt can no more block a change than clear it.
fn authenticate(entry: &Entry, history: &History, trust: &Trust) -> Result<Option<Authentic>> {
    Ok(trust.authenticate(&history.ledger.bundle(entry.index)?).ok())
}
