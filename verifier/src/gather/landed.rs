//! The facts about a change that has landed, for the audit.

use std::borrow::Cow;
use std::collections::BTreeSet;

use anyhow::Result;
use scanseal_checks::facts::{LaterAttempt, Position, Question, ReceiptFacts, ScopeFault};
use scanseal_checks::{judge, needs_scan};
use scanseal_ledger::scope::{Diff, Rules, Scope};
use scanseal_ledger::store::Entry as LedgerEntry;
use scanseal_schemas::manifest::{Entry, Manifest, Role};
use scanseal_schemas::receipt::{Contents, Receipt};
use scanseal_schemas::{RepoPath, Sha256};

use super::bound::BoundFiles;
use super::{Gatherer, about_change, position};
use crate::{Authentic, History, Judgement};

/// What an audit knows of a landing beyond its [`Case`](crate::Case).
pub(crate) struct Landing<'a> {
    pub(crate) diff: &'a Diff,
    /// What was scanned under another change set than the landing's, if the audit found it to be the same change.
    pub(crate) like_change: &'a dyn Fn(Sha256) -> Option<&'a ScannedChange>,
    /// Whether a scan's base was the audited branch, which then gave it its configuration.
    pub(crate) was_against_the_branch: &'a dyn Fn(&Authentic) -> Result<bool>,
}

/// A change as it was scanned.
pub(crate) struct ScannedChange {
    /// Without the `ignored` paths.
    pub(crate) diff: Diff,
    /// The excluded files that landed otherwise, and that no scanner is given.
    pub(crate) ignored: BTreeSet<RepoPath>,
}

impl Gatherer<'_> {
    /// Judges a change that has landed, by the receipts that were found for it.
    pub(crate) fn judge_landed(
        &self,
        landing: &Landing,
        receipts: &[&Authentic],
        history: &History,
    ) -> Result<Judgement> {
        let mut facts = about_change(self.case, Question::Landed)?;
        if needs_scan(facts.policy, &facts.change) {
            let contents = history.ledger.contents();
            for authentic in receipts {
                let mut receipt = self.landed_receipt(landing, authentic, &contents)?;
                receipt.later_attempts = self.before_the_landing(receipt.later_attempts, history)?;
                facts.receipts.push(receipt);
            }
        }
        Ok(Judgement::from(judge(&facts)))
    }

    /// The gate can only have known of the attempts that had ended, so a re-run after the merge replaces nothing.
    fn before_the_landing(&self, attempts: Vec<LaterAttempt>, history: &History) -> Result<Vec<LaterAttempt>> {
        let mut known = Vec::new();
        for attempt in attempts {
            // Git keeps whole seconds.
            let is_later = |entry: LedgerEntry| entry.ended_at.as_second() > self.case.now.as_second();
            known.extend((!history.ledger.recall(&attempt.digest).is_some_and(is_later)).then_some(attempt));
        }
        Ok(known)
    }

    fn landed_receipt(
        &self,
        landing: &Landing,
        authentic: &Authentic,
        contents: &dyn Contents,
    ) -> Result<ReceiptFacts> {
        let receipt = authentic.receipt();
        let mut facts = self.receipt_alone(authentic, Position::Landed { foreign_configuration: Vec::new() })?;
        let files = BoundFiles::of(receipt, contents);
        let Some(manifest) = files.manifest() else {
            return Ok(ReceiptFacts { artifact_faults: files.faults(), ..facts });
        };
        if !(landing.was_against_the_branch)(authentic)? {
            let foreign_configuration = position::foreign_configuration(self.case, receipt, &manifest)?;
            facts.position = Position::Landed { foreign_configuration };
        }
        facts.scope_fault = self.compare_landed_scope(landing, receipt, &manifest)?;
        self.add_scan(&mut facts, manifest, files)?;
        Ok(facts)
    }

    /// A change may land on another base, where the context is no longer what it was. So only its own files count.
    fn compare_landed_scope(
        &self,
        landing: &Landing,
        receipt: &Receipt,
        signed: &Manifest,
    ) -> Result<Option<ScopeFault>> {
        let rules = self.case.rules(receipt.rules).for_scanner(&receipt.scanner.name);
        let mut own = Cow::Borrowed(self.case.scope);
        let like = (landing.like_change)(receipt.change.change_set);
        if like.is_some() || receipt.rules != own.manifest.rules || rules.are_for_one_scanner() {
            let diff = like.map_or(landing.diff, |like| &like.diff);
            own = Cow::Owned(Scope::of_landing(self.case.git, own.revisions, diff, &rules)?);
        }
        let without_context = |entry: &Entry| match entry.role {
            Role::Context => entry.is_excluded().then(|| Entry { role: Role::Excluded, ..entry.clone() }),
            _ => Some(entry.clone()),
        };
        let counts = |entry: &&Entry| like.is_none_or(|like| !like.ignored.contains(&entry.path));
        let as_it_landed = |entry: Entry| {
            let landed = own.manifest.entry(&entry.path).filter(|landed| has_only_lost_old_links(&entry, landed));
            landed.filter(|_| receipt.rules > 1).cloned().unwrap_or(entry)
        };
        let changed = Vec::from_iter(signed.files.iter().filter(counts).filter_map(without_context).map(as_it_landed));
        let comparable = |entries: &[Entry]| Vec::from_iter(entries.iter().map(|entry| comparable(entry, &rules)));
        let is_the_same = comparable(&changed) == comparable(&own.manifest.files)
            && signed.files.is_sorted_by(|a, b| a.path < b.path);
        Ok((!is_the_same).then(|| ScopeFault::OtherFiles { own: own.manifest.files.clone(), signed: changed }))
    }
}

/// The branch may have removed an old link to a changed file, which then needs less of a scan than it had.
fn has_only_lost_old_links(scanned: &Entry, landed: &Entry) -> bool {
    let with_the_links = Entry { role: Role::Admitted, rule: None, links: scanned.links.clone(), ..landed.clone() };
    let has_fewer_links =
        landed.links.len() < scanned.links.len() && landed.links.iter().all(|link| scanned.links.contains(link));
    let is_newly_linked = landed.rule.is_some() && !landed.links.is_empty();
    scanned.is_changed() && *scanned == with_the_links && has_fewer_links && !is_newly_linked
}

/// The branch may have edited a file that the change only links to, if that edit needed the same scan as the link does.
pub(crate) fn comparable(entry: &Entry, rules: &Rules) -> Entry {
    if entry.is_changed() || entry.links.is_empty() || rules.is_exposed_by_a_link(entry) {
        return entry.clone();
    }
    Entry {
        old_mode: None,
        old_blob: None,
        mode: None,
        blob: None,
        size: None,
        sha256: None,
        blake3: None,
        ..entry.clone()
    }
}
