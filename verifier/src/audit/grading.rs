//! Divides a branch into landings.

use std::cell::OnceCell;
use std::collections::BTreeMap;
use std::ops::Range;
use std::rc::Rc;

use anyhow::Result;
use scanseal_ledger::scope::{self, Diff, Git, Merger};
use scanseal_schemas::audit::{FullLanding, Grade};
use scanseal_schemas::verdict::{Code, Reason, ReceiptSummary};
use scanseal_schemas::{ObjectId, RULES_VERSION};

use super::branch::Branch;
use super::index::Index;
use super::landed::{Landed, REVIEW_BY_HAND};
use super::matching::{Likeness, Matcher, paths_that_count};
use super::policies::Policies;
use super::read_ahead::ReadAhead;
use super::target::Target;
use super::{Request, account, unscanned};
use crate::History;

/// Steps are named by their position on the branch, where the newest is 0.
pub(super) struct Grader<'a> {
    git: &'a Git,
    names: &'a [String],
    pub(super) branch: &'a Branch,
    target: &'a Target<'a>,
    policies: &'a Policies<'a>,
    history: &'a History<'a>,
    pub(super) index: Index<'a>,
    merger: OnceCell<Merger>,
    /// The diffs of the steps that a range may still reach.
    diffs: BTreeMap<usize, Rc<Diff>>,
    ahead: ReadAhead,
    /// The commits inside ranges that may have landed on their own.
    pub(super) possible_merges: Vec<ObjectId>,
}

impl<'a> Grader<'a> {
    pub(super) fn new(
        request: &'a Request,
        branch: &'a Branch,
        target: &'a Target<'a>,
        policies: &'a Policies<'a>,
        history: &'a History<'a>,
        index: Index<'a>,
    ) -> Self {
        Self {
            git: request.git,
            names: request.names,
            branch,
            target,
            policies,
            history,
            index,
            merger: OnceCell::new(),
            diffs: BTreeMap::new(),
            ahead: ReadAhead::start(request.git, branch),
            possible_merges: Vec::new(),
        }
    }

    /// Grades the landing that ends with this step: the step alone, or a range that was scanned as one change.
    pub(super) fn grade(&mut self, last: usize) -> Result<FullLanding> {
        self.diffs = self.diffs.split_off(&last);
        match self.grade_scannable(last) {
            // One commit that no scan could have taken must not stop the audit of all the others.
            Err(error) if is_unscannable(&error) => {
                let message = format!("What landed cannot be scanned: {error}.");
                let reason = Reason::new(Code::ReceiptMissing, message, REVIEW_BY_HAND);
                let nothing = Diff::default();
                let landed = self.landed(last, 1, &nothing);
                account::complete(&landed, landed.graded(Grade::Missing, vec![reason]), &BTreeMap::new())
            }
            Err(error) => Err(error),
            Ok(mut landing) => self.note_what_looks_like_a_merge(last, &mut landing).map(|()| landing),
        }
    }

    fn grade_scannable(&mut self, last: usize) -> Result<FullLanding> {
        let own = self.diff(last)?;
        if let Some(landing) = self.step_or_range(last, &own, Likeness::Identical)? {
            return self.with_scans_of_like_changes(last, landing);
        }
        let unscanned = unscanned::grade(&self.landed(last, 1, &own))?;
        let scanned = match unscanned.grade.is_good() {
            false => self.step_or_range(last, &own, Likeness::Alike)?,
            true if self.changes_only_excluded_files(last, &own) => None,
            // It needs no scan, but it may complete a rebased pull request that does.
            true => self.range_ending_at(last, &own, Likeness::Alike)?,
        };
        let matcher = Matcher { index: &self.index, landed: &self.landed(last, 1, &own) };
        scanned.map_or_else(|| unscanned::explain(&matcher, unscanned), Ok)
    }

    fn changes_only_excluded_files(&self, last: usize, diff: &Diff) -> bool {
        paths_that_count(diff, &self.landed(last, 1, diff).rules(RULES_VERSION)).is_empty()
    }

    /// A scan of the merge commit, made after it landed, must not hide the scan that the gate passed.
    fn with_scans_of_like_changes(&mut self, last: usize, landing: FullLanding) -> Result<FullLanding> {
        // But what the pull request's own scan found in exactly what landed, no scan of another version clears.
        let landed_at = self.branch.steps[last].dated_at.as_second();
        let is_the_gates = |scan: &ReceiptSummary| scan.pr.is_some() || scan.ended_at.as_second() <= landed_at;
        let may_have_a_finding = landing.grade == Grade::Unverifiable || landing.reasons.iter().any(is_a_finding);
        if (landing.grade.is_good() && !landing.afterwards)
            || (may_have_a_finding && landing.receipts.iter().any(is_the_gates))
        {
            return Ok(landing);
        }
        let length = landing.commits.len();
        let diff = self.diff_of(last..last + length)?;
        let likeness = if landing.grade.is_good() { Likeness::AlikeInItsPullRequest } else { Likeness::Alike };
        Ok(self.scanned(last, length, &diff, likeness)?.unwrap_or(landing))
    }

    fn step_or_range(&mut self, last: usize, own: &Diff, likeness: Likeness) -> Result<Option<FullLanding>> {
        let alone = self.scanned(last, 1, own, likeness)?;
        if !alone.as_ref().is_some_and(|landing| landing.grade.is_good())
            && let Some(range) = self.range_ending_at(last, own, likeness)?
            && (range.grade.is_good() || alone.is_none())
        {
            return Ok(Some(range));
        }
        Ok(alone)
    }

    /// The shortest range that passed, or else the shortest that was scanned.
    fn range_ending_at(&mut self, last: usize, own: &Diff, likeness: Likeness) -> Result<Option<FullLanding>> {
        let steps = &self.branch.steps[last..];
        // A fast-forward over merges has fewer steps than commits, but it keeps the head. A rebase leaves no merges.
        let is_a_head = likeness == Likeness::Identical && !self.history.of_head(steps[0].after.commit)?.is_empty();
        let reach = steps.iter().take_while(|step| is_a_head || step.merged.is_empty());
        if (own.is_empty() && !is_a_head) || reach.clone().nth(1).is_none() {
            return Ok(None);
        }
        let may_be_a_stranger = likeness == Likeness::Alike && self.changes_only_excluded_files(last, own);
        let mut earlier = Diff::default();
        let mut range = own.clone();
        let mut found = None;
        for length in 2..=reach.take(self.index.longest_range()).count() {
            let step = match self.diff(last + length - 1) {
                Err(error) if is_unscannable(&error) => break,
                step => step?,
            };
            range.extend_back(&step);
            // A later edit of the changelog does not belong to the change that edited it last.
            if may_be_a_stranger {
                earlier.extend_back(&step);
                if own.paths().all(|path| earlier.get(path).is_some()) {
                    break;
                }
            }
            if (is_a_head || self.index.may_have_range(length))
                && let Some(landing) = self.scanned(last, length, &range, likeness)?
                && !(landing.afterwards && self.none_needs_a_scan(last..last + length)?)
                && !self.hides_a_landing(last, &landing, &range, likeness)?
            {
                if landing.grade.is_good() {
                    return Ok(Some(landing));
                }
                found.get_or_insert(landing);
            }
        }
        Ok(found)
    }

    /// Such steps are accounted for one by one, with no help from a later scan.
    fn none_needs_a_scan(&mut self, steps: Range<usize>) -> Result<bool> {
        for position in steps {
            let diff = self.diff(position)?;
            if !unscanned::grade(&self.landed(position, 1, &diff))?.grade.is_good() {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// Grades some steps by the trusted receipts for what they changed, if there are any.
    fn scanned(&self, last: usize, length: usize, diff: &Diff, likeness: Likeness) -> Result<Option<FullLanding>> {
        if diff.is_empty() {
            return Ok(None);
        }
        let landed = &self.landed(last, length, diff);
        Matcher { index: &self.index, landed }.find(likeness)?.map_or(Ok(None), |scans| scans.grade(landed))
    }

    pub(super) fn landed<'b>(&'b self, last: usize, length: usize, diff: &'b Diff) -> Landed<'b> {
        let Self { git, names, branch, target, history, .. } = *self;
        let steps = &branch.steps[last..last + length];
        let day = self.policies.for_landing(steps[length - 1].before, steps[0].landed_at);
        Landed { git, names, branch, target, history, merger: &self.merger, steps, diff, day, comparisons: None }
    }

    pub(super) fn diff_of(&mut self, steps: Range<usize>) -> Result<Diff> {
        let mut diff = Diff::default();
        for position in steps {
            diff.extend_back(&*self.diff(position)?);
        }
        Ok(diff)
    }

    pub(super) fn diff(&mut self, position: usize) -> Result<Rc<Diff>> {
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

pub(super) fn is_a_finding(reason: &Reason) -> bool {
    matches!(reason.code, Code::FindingBlocking | Code::AttemptConflict)
}

fn is_unscannable(error: &anyhow::Error) -> bool {
    matches!(error.downcast_ref(), Some(scope::Error::TooManyFiles | scope::Error::UnsafePath { .. }))
}
