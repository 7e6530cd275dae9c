//! What the ledger holds of other scans.

use anyhow::{Result, anyhow};
use scanseal_checks::facts::{EarlierFindings, EarlierScan, LaterAttempt, Scan};
use scanseal_ledger::store::Entry;
use scanseal_schemas::Sha256;
use scanseal_schemas::policy::definition::Definition;
use scanseal_schemas::receipt::{Contents, Receipt, layout};
use scanseal_schemas::verdict::Reason;

use super::Gatherer;
use super::bound::{BoundFiles, is_pruned};
use super::findings::Reading;
use crate::{Authentic, History};

impl Gatherer<'_> {
    pub(super) fn later_attempts(&self, receipt: &Receipt) -> Result<Vec<LaterAttempt>> {
        let Some((history, run)) = self.history.zip(receipt.run.as_ref()) else { return Ok(Vec::new()) };
        let mut later = Vec::new();
        for entry in &history.of_run(&run.id)? {
            let attempt = entry.run.as_ref().map_or(0, |run| run.attempt);
            let is_the_same_scan = (entry.pr, &entry.scanner) == (receipt.pr, &receipt.scanner.name);
            if is_the_same_scan
                && attempt > run.attempt
                && let Some(other) = self.authenticate(entry, history)?
            {
                let shard = history.share_of(other.receipt()).and_then(|share| share.shard);
                later.push(LaterAttempt { digest: entry.digest, attempt, shard });
            }
        }
        Ok(later)
    }

    pub(super) fn earlier_scans(&self, receipt: &Receipt, digest: Sha256, scan: &Scan) -> Result<Vec<EarlierScan>> {
        let Some(history) = self.history else { return Ok(Vec::new()) };
        let entries = history.with_findings(receipt, &scan.manifest, |path| scan.observed.answers_for(path))?;
        let began_at = scan.observed.share.as_ref().map(|share| share.began_at);
        // Losing a scan's observations must not make it a stranger. It is kept, and the loss is reported below.
        let may_be_another_pass = |other: &Authentic| {
            let observed = BoundFiles::of(other.receipt(), &history.ledger.contents()).observed();
            observed.is_none_or(|observed| observed.share.map(|share| share.began_at) == began_at)
        };
        let mut others = Vec::new();
        for entry in entries.iter().filter(|entry| entry.digest != digest && entry.scanner == receipt.scanner.name) {
            // Another shard or pass may end later, and leaving out its evidence must not hide what it found.
            let is_of_this_run = began_at.is_some() && entry.run.is_some() && entry.run == receipt.run;
            if entry.ended_at <= receipt.ended_at || is_of_this_run {
                others.extend(self.authenticate(entry, history)?);
            } else if began_at.is_some() && entry.head == receipt.change.head.commit {
                others.extend(self.authenticate(entry, history)?.filter(may_be_another_pass));
            }
        }
        history.fetch_findings(others.iter().map(Authentic::receipt))?;
        others.iter().map(|other| self.earlier_scan(other, &scan.scanner, &history.ledger.contents())).collect()
    }

    fn earlier_scan(
        &self,
        authentic: &Authentic,
        scanner: &Definition,
        contents: &dyn Contents,
    ) -> Result<EarlierScan> {
        let receipt = authentic.receipt();
        let files = BoundFiles::of(receipt, contents);
        let mut scan = None;
        if let Some((manifest, mut observed)) = files.manifest().zip(files.observed()) {
            let findings = if receipt.files.iter().any(|file| file.of_try.is_some() && is_pruned(file, contents)) {
                EarlierFindings::Pruned {
                    set: receipt.findings,
                    files: observed.flagged,
                    findings: observed.flagged_findings,
                }
            } else {
                // With no scan of the base left, each of its findings counts as new.
                if receipt.files.iter().any(|file| file.is_in(layout::BASE_FILES) && is_pruned(file, contents)) {
                    observed.base_scan = None;
                }
                let reading = Reading {
                    case: self.case,
                    receipt,
                    scanner,
                    manifest: &manifest,
                    observed: &observed,
                    contents: &files,
                    whole_change: None,
                };
                EarlierFindings::Kept(reading.reported(&mut reading.tries(), &reading.head_places())?)
            };
            scan = Some(EarlierScan { digest: authentic.digest(), manifest, findings });
        }
        let fault = files.faults_so_far().into_iter().next().map(|fault| Reason::from(fault).message);
        scan.filter(|_| fault.is_none()).ok_or_else(|| anyhow!("the ledger is damaged: {}", fault.unwrap_or_default()))
    }

    /// An untrusted receipt can no more block a change than clear it.
    fn authenticate(&self, entry: &Entry, history: &History) -> Result<Option<Authentic>> {
        Ok(self.trust.authenticate(&history.ledger.bundle(entry.index)?).ok())
    }
}
