//! Divides a branch into landings, and finds the receipts for each.

use std::collections::BTreeMap;
use std::rc::Rc;

use anyhow::Result;
use scanseal_ledger::scope::{self, Diff, Git};
use scanseal_ledger::store::Entry;
use scanseal_schemas::RULES_VERSION;
use scanseal_schemas::audit::{FullLanding, Grade};
use scanseal_schemas::policy::Unassigned;
use scanseal_schemas::verdict::{Code, Reason};

use super::branch::{Branch, Step};
use super::choice;
use super::index::Index;
use super::landed::{Landed, REVIEW_BY_HAND};
use super::policies::Policies;
use super::read_ahead::ReadAhead;
use crate::{Authentic, History};

/// How far down a merged branch to look for a head that was scanned.
const LATE_COMMITS: usize = 50;

/// Steps are named by their position on the branch, where the newest is 0.
pub(super) struct Grader<'a> {
    git: &'a Git,
    repository: &'a str,
    branch: &'a Branch,
    policies: &'a Policies<'a>,
    history: &'a History<'a>,
    index: Index<'a>,
    /// The diffs of the steps that a range may still reach.
    diffs: BTreeMap<usize, Rc<Diff>>,
    ahead: ReadAhead,
}

impl<'a> Grader<'a> {
    pub(super) fn new(
        git: &'a Git,
        repository: &'a str,
        branch: &'a Branch,
        policies: &'a Policies<'a>,
        history: &'a History<'a>,
    ) -> Self {
        let (ahead, index) = (ReadAhead::start(git, branch), Index::of(&history.entries));
        Self { git, repository, branch, policies, history, index, diffs: BTreeMap::new(), ahead }
    }

    /// Grades the landing that ends with this step: the step alone, or a range that was scanned as one change.
    pub(super) fn grade(&mut self, last: usize) -> Result<FullLanding> {
        self.diffs = self.diffs.split_off(&last);
        match self.grade_scannable(last) {
            // One commit that no scan could have taken must not stop the audit of all the others.
            Err(error) if is_unscannable(&error) => {
                let message = format!("What landed cannot be scanned: {error}.");
                let reason = Reason::new(Code::ReceiptMissing, message, REVIEW_BY_HAND);
                Ok(self.landed(last, 1, &Diff::default()).graded(Grade::Missing, vec![reason]))
            }
            graded => graded,
        }
    }

    fn grade_scannable(&mut self, last: usize) -> Result<FullLanding> {
        let own = self.diff(last)?;
        let mut scanned = self.scanned(last, 1, &own)?;
        if !scanned.as_ref().is_some_and(|landing| landing.grade.is_good())
            && let Some(range) = self.range_ending_at(last, &own)?
            && (range.grade.is_good() || scanned.is_none())
        {
            scanned = Some(range);
        }
        scanned.map_or_else(|| self.unscanned(last, &own), Ok)
    }

    /// The shortest range that passed, or else the shortest that was scanned.
    fn range_ending_at(&mut self, last: usize, own: &Diff) -> Result<Option<FullLanding>> {
        // A fast-forward over merges has fewer steps than commits, but it keeps the head.
        let is_a_head = !self.index.by_head.get(self.branch.steps[last].after.commit).is_empty();
        if own.is_empty() && !is_a_head {
            return Ok(None);
        }
        let (mut range, mut found) = (own.clone(), None);
        for length in 2..=self.index.longest_range().min(self.branch.steps.len() - last) {
            match self.diff(last + length - 1) {
                Err(error) if is_unscannable(&error) => break,
                earlier => range.extend_back(&*earlier?),
            }
            if (is_a_head || self.index.may_have_range(length))
                && let Some(landing) = self.scanned(last, length, &range)?
                && !self.hides_a_landing(last, &landing)?
            {
                if landing.grade.is_good() {
                    return Ok(Some(landing));
                }
                found.get_or_insert(landing);
            }
        }
        Ok(found)
    }

    /// Whether another pull request that did not pass is inside a range. A fix stacked on it must not cover it up.
    fn hides_a_landing(&mut self, last: usize, range: &FullLanding) -> Result<bool> {
        for inner in last + 1..last + range.commits.len() {
            let Some(pr) = self.branch.steps[inner].pr.filter(|&pr| Some(pr) != range.pr) else { continue };
            let diff = self.diff(inner)?;
            if self.scanned(inner, 1, &diff)?.is_some_and(|alone| alone.pr == Some(pr) && !alone.grade.is_good()) {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Grades some steps by the trusted receipts for their change set, if there are any.
    fn scanned(&self, last: usize, length: usize, diff: &Diff) -> Result<Option<FullLanding>> {
        let change_set = diff.digest();
        let entries = self.index.by_change_set.get(change_set);
        if entries.is_empty() || diff.is_empty() {
            return Ok(None);
        }
        let landed = self.landed(last, length, diff);
        let mut receipts = self.trusted(entries, &landed)?;
        receipts.retain(|authentic| authentic.receipt().change.change_set == change_set);
        // Once one receipt explains the range, all count: a scan of the squashed branch saw the same content.
        let is_explained = receipts.iter().any(|authentic| landed.could_come_from(authentic));
        is_explained.then(|| choice::grade(&landed, receipts)).transpose()
    }

    fn unscanned(&self, last: usize, diff: &Diff) -> Result<FullLanding> {
        let landed = self.landed(last, 1, diff);
        if diff.is_empty() {
            return Ok(landed.graded(Grade::NotApplicable, Vec::new()));
        }
        let admitted = diff.admitted(&landed.rules(RULES_VERSION));
        let may_need_no_scan = admitted.is_empty() || landed.day.policy.unassigned() == Unassigned::RefuseCode;
        let graded = may_need_no_scan.then(|| choice::grade(&landed, Vec::new())).transpose()?;
        let mut landing = graded.unwrap_or_else(|| {
            let reason = Reason::new(Code::ReceiptMissing, "No trusted receipt is for what landed.", REVIEW_BY_HAND);
            landed.graded(Grade::Missing, vec![reason.about(admitted)])
        });
        if landing.grade == Grade::Missing {
            if let Some(entry) = self.index.by_change_set.get(diff.digest()).last() {
                landing.reasons.extend(landed.day.trust.authenticate(&self.history.ledger.bundle(entry.index)?).err());
            }
            let receipts = self.trusted(self.of_same_pull_request(&self.branch.steps[last])?, &landed)?;
            if let Some(latest) = receipts.last() {
                landing.grade = Grade::Changed;
                landing.pr = latest.receipt().pr.or(landing.pr);
                landing.receipts = receipts.iter().map(Authentic::summary).collect();
            }
        }
        Ok(landing)
    }

    fn of_same_pull_request(&self, step: &Step) -> Result<&[&'a Entry]> {
        if let Some(entries) = step.pr.map(|pr| self.index.by_pr.get(pr)).filter(|entries| !entries.is_empty()) {
            return Ok(entries);
        }
        let mut next = step.merged.first().copied();
        for _ in 0..LATE_COMMITS {
            let Some(id) = next.filter(|&id| !self.branch.once_was(id)) else { break };
            let entries = self.index.by_head.get(id);
            if !entries.is_empty() {
                // A head that was merged earlier belongs to that landing.
                let merged = step.before.map(|before| self.git.ancestor(id, before.commit)).transpose()?.flatten();
                return Ok(if merged.is_some() { &[] } else { entries });
            }
            next = self.git.find_commit(&id.to_string())?.and_then(|commit| commit.parents.first().copied());
        }
        Ok(&[])
    }

    fn trusted(&self, entries: &[&Entry], landed: &Landed) -> Result<Vec<Authentic>> {
        let mut receipts = Vec::new();
        for entry in entries {
            receipts.extend(landed.day.trust.authenticate(&self.history.ledger.bundle(entry.index)?));
        }
        receipts.retain(|authentic| authentic.receipt().repository.name.eq_ignore_ascii_case(self.repository));
        Ok(receipts)
    }

    fn landed<'b>(&'b self, last: usize, length: usize, diff: &'b Diff) -> Landed<'b> {
        let Self { git, repository, branch, history, .. } = *self;
        let steps = &branch.steps[last..last + length];
        let day = self.policies.for_landing(steps[length - 1].before, steps[0].landed_at);
        Landed { git, repository, branch, history, steps, diff, day }
    }

    fn diff(&mut self, position: usize) -> Result<Rc<Diff>> {
        if let Some(known) = self.diffs.get(&position) {
            return Ok(Rc::clone(known));
        }
        let step = &self.branch.steps[position];
        let read = || self.git.diff(step.before.map(|before| before.tree), step.after.tree);
        let diff = Rc::new(self.ahead.take(position).map_or_else(read, Ok)?);
        self.diffs.insert(position, Rc::clone(&diff));
        Ok(diff)
    }
}

fn is_unscannable(error: &anyhow::Error) -> bool {
    matches!(error.downcast_ref(), Some(scope::Error::TooManyFiles | scope::Error::UnsafePath { .. }))
}
