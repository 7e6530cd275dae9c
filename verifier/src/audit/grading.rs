//! Finds the receipts for what landed, and grades it.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::rc::Rc;

use anyhow::Result;
use scanseal_ledger::scope::{self, Diff, Git, Rules};
use scanseal_ledger::store::Entry;
use scanseal_schemas::audit::{Grade, Landing};
use scanseal_schemas::verdict::{Code, Reason};
use scanseal_schemas::{ObjectId, RULES_VERSION, Sha256};

use super::branch::{Branch, Step};
use super::landed::Landed;
use super::policies::Policies;
use crate::{Authentic, History};

/// How far down a merged branch to look for a head that was scanned.
const LATE_COMMITS: usize = 50;

pub(super) struct Grader<'a> {
    git: &'a Git,
    repository: &'a str,
    steps: &'a [Step],
    policies: &'a Policies<'a>,
    history: &'a History<'a>,
    by_change_set: HashMap<Sha256, Vec<&'a Entry>>,
    by_pr: HashMap<u64, Vec<&'a Entry>>,
    by_head: HashMap<ObjectId, Vec<&'a Entry>>,
    commit_counts: HashSet<u64>,
    /// The diffs of the steps that a range may still reach. `None` is one that is past a limit.
    diffs: BTreeMap<usize, Option<Rc<Diff>>>,
}

impl<'a> Grader<'a> {
    pub(super) fn new(
        git: &'a Git,
        repository: &'a str,
        branch: &'a Branch,
        policies: &'a Policies<'a>,
        history: &'a History<'a>,
    ) -> Self {
        fn group<K: std::hash::Hash + Eq>(entries: &[Entry], key: fn(&Entry) -> Option<K>) -> HashMap<K, Vec<&Entry>> {
            let mut groups = HashMap::<_, Vec<_>>::new();
            for (key, entry) in entries.iter().filter_map(|entry| Some((key(entry)?, entry))) {
                groups.entry(key).or_default().push(entry);
            }
            groups
        }
        let entries = &history.entries;
        Self {
            git,
            repository,
            steps: &branch.steps,
            policies,
            history,
            by_change_set: group(entries, |entry| Some(entry.change_set)),
            by_pr: group(entries, |entry| entry.pr),
            by_head: group(entries, |entry| Some(entry.head)),
            commit_counts: entries.iter().map(|entry| entry.commits).collect(),
            diffs: BTreeMap::new(),
        }
    }

    /// Grades the landing that ends with this step: the step alone, or a range that was rebased onto the branch.
    pub(super) fn grade(&mut self, last: usize) -> Result<Landing> {
        self.diffs = self.diffs.split_off(&last);
        let Some(own) = self.diff(last)? else {
            let reason =
                Reason::new(Code::ReceiptMissing, scope::Error::TooManyFiles.to_string(), "Review it by hand.");
            return Ok(self.landed(last, 1, &Diff::default())?.graded(Grade::Missing, vec![reason]));
        };
        let mut scanned = self.scanned(last, 1, &own)?;
        if let Some(good) = scanned.take_if(|landing| landing.grade.is_good()) {
            return Ok(good);
        }
        let mut range = Diff::clone(&own);
        let longest = self.commit_counts.iter().max().map_or(0, |&count| count as usize).min(self.steps.len() - last);
        for length in 2..=longest {
            let Some(earlier) = self.diff(last + length - 1)? else { break };
            range.extend_back(&earlier);
            // A fast-forward over merges has fewer steps than commits, but it keeps the head.
            let is_plausible = self.commit_counts.contains(&(length as u64))
                || self.by_head.contains_key(&self.steps[last].after.commit);
            if is_plausible && let Some(landing) = self.scanned(last, length, &range)? {
                if landing.grade.is_good() {
                    return Ok(landing);
                }
                scanned.get_or_insert(landing);
            }
        }
        scanned.map_or_else(|| self.unscanned(last, &own), Ok)
    }

    fn scanned(&self, last: usize, length: usize, diff: &Diff) -> Result<Option<Landing>> {
        let Some(entries) = self.by_change_set.get(&diff.digest()).filter(|_| !diff.is_empty()) else {
            return Ok(None);
        };
        let landed = self.landed(last, length, diff)?;
        let long_enough = entries.iter().copied().filter(|entry| length == 1 || entry.commits >= length as u64);
        let mut receipts = self.trusted(long_enough, &landed)?;
        receipts.retain(|authentic| authentic.receipt().change.change_set == diff.digest());
        if receipts.is_empty() { Ok(None) } else { landed.grade(receipts).map(Some) }
    }

    fn unscanned(&self, last: usize, diff: &Diff) -> Result<Landing> {
        let landed = self.landed(last, 1, diff)?;
        if diff.is_empty() {
            return Ok(landed.graded(Grade::NotApplicable, Vec::new()));
        }
        let admitted =
            diff.admitted(&Rules::new(RULES_VERSION, &landed.day.policy, scanseal_scanners::is_configuration));
        let mut landing = match admitted.is_empty() {
            true => landed.grade(Vec::new())?,
            false => {
                let message = "No trusted receipt is for what landed.";
                let reason =
                    Reason::new(Code::ReceiptMissing, message, "Find out how it landed, and review it by hand.");
                landed.graded(Grade::Missing, vec![reason.about(admitted)])
            }
        };
        if landing.grade == Grade::Missing {
            let receipts = self.trusted(self.of_same_pull_request(&self.steps[last])?.into_iter(), &landed)?;
            if let Some(latest) = receipts.last() {
                landing.grade = Grade::Changed;
                landing.pr = latest.receipt().pr.or(landing.pr);
                landing.receipts = receipts.iter().map(Authentic::summary).collect();
            }
        }
        Ok(landing)
    }

    fn of_same_pull_request(&self, step: &Step) -> Result<Vec<&'a Entry>> {
        if let Some(entries) = step.pr.and_then(|number| self.by_pr.get(&number)) {
            return Ok(entries.clone());
        }
        let mut next = step.merged.first().copied();
        for _ in 0..LATE_COMMITS {
            let Some(id) = next else { break };
            if let Some(entries) = self.by_head.get(&id) {
                // A head that was already on the branch belongs to an earlier landing.
                let landed_before =
                    step.before.map(|before| self.git.ancestor(id, before.commit)).transpose()?.flatten();
                return Ok(if landed_before.is_some() { Vec::new() } else { entries.clone() });
            }
            next = self.git.find_commit(&id.to_string())?.and_then(|commit| commit.parents.first().copied());
        }
        Ok(Vec::new())
    }

    fn trusted(&self, entries: impl Iterator<Item = &'a Entry>, landed: &Landed) -> Result<Vec<Authentic>> {
        let mut receipts = Vec::new();
        for entry in entries {
            receipts.extend(landed.day.trust.authenticate(&self.history.ledger.bundle(entry.index)?));
        }
        receipts.retain(|authentic| authentic.receipt().repository.name.eq_ignore_ascii_case(self.repository));
        Ok(receipts)
    }

    fn landed<'b>(&'b self, last: usize, length: usize, diff: &'b Diff) -> Result<Landed<'b>> {
        let steps = &self.steps[last..last + length];
        let day = self.policies.before(&steps[length - 1])?;
        Ok(Landed { git: self.git, repository: self.repository, history: self.history, steps, diff, day })
    }

    fn diff(&mut self, index: usize) -> Result<Option<Rc<Diff>>> {
        if let Some(known) = self.diffs.get(&index) {
            return Ok(known.clone());
        }
        let step = &self.steps[index];
        let diff = match self.git.diff(step.before.map(|before| before.tree), step.after.tree) {
            Err(scope::Error::TooManyFiles) => None,
            diff => Some(Rc::new(diff?)),
        };
        self.diffs.insert(index, diff.clone());
        Ok(diff)
    }
}
