//! Other scans in the ledger neither replace this one nor contradict it.

use std::collections::{BTreeMap, HashSet};

use anyhow::Result;
use scanseal_ledger::store::Entry;
use scanseal_schemas::receipt::Receipt;
use scanseal_schemas::verdict::{Class, Code, Finding, Note, NoteCode, Reason};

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
    let still_stands = |finding: &&Finding| !matches!(finding.class, Class::BelowThreshold | Class::Withdrawn);
    let mut known: HashSet<_> = own.iter().filter(still_stands).map(|finding| finding.fingerprint.clone()).collect();
    for entry in earlier.into_values() {
        let Some(other) = authenticate(entry, history, trust)? else { continue };
        let Some(blocking) = blocking_in_same_content(case, other.receipt(), reading, history)? else {
            let message =
                format!("An earlier scan of the same content had findings, but {} was pruned.", entry.digest.tagged());
            tally.note(Note::new(NoteCode::LedgerPruned, message));
            continue;
        };
        for lost in blocking.into_iter().filter(|finding| known.insert(finding.fingerprint.clone())) {
            let message = format!(
                "An earlier scan of the same content found \"{}\" ({}, {}), and this one did not.",
                lost.title, lost.severity, lost.rule
            );
            let hint = format!(
                "Fix it, or waive {} in the base's policy. `scanseal show {}` has that scan.",
                lost.fingerprint,
                entry.digest.tagged()
            );
            tally.object(Reason::new(Code::AttemptConflict, message, hint).about(lost.path));
        }
    }
    Ok(())
}

/// Another scan's blocking findings, under today's policy, in files that are unchanged. `None` if it was pruned.
fn blocking_in_same_content(
    case: &Case,
    other: &Receipt,
    reading: &Reading,
    history: &History,
) -> Result<Option<Vec<Finding>>> {
    let contents = history.ledger.contents();
    if other.files.iter().any(|file| file.of_try.is_some() && artifacts::is_pruned(file, &contents)) {
        return Ok(None);
    }
    let damaged = |reason: Reason| anyhow::anyhow!("the ledger is damaged: {}", reason.message);
    let manifest = artifacts::manifest(other, &contents).map_err(damaged)?;
    let other = Reading::new(other, &manifest, reading.rule.clone(), &contents).map_err(damaged)?;
    let is_unchanged = |finding: &Finding| {
        let entries = finding.path.as_ref().and_then(|path| manifest.entry(path).zip(reading.manifest.entry(path)));
        entries.is_some_and(|(then, now)| then.blob == now.blob && now.role == then.role)
    };
    let all = findings::classify(case, &other)?.into_iter().map(|(_, finding)| finding);
    Ok(Some(all.filter(|finding| finding.class == Class::Blocking && is_unchanged(finding)).collect()))
}

/// An untrusted receipt can no more block a change than clear it.
fn authenticate(entry: &Entry, history: &History, trust: &Trust) -> Result<Option<Authentic>> {
    Ok(trust.authenticate(&history.ledger.bundle(entry.index)?).ok())
}
