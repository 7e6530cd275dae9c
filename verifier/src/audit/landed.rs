//! One landing, and the verdict on it given some receipts.

use std::cell::OnceCell;
use std::collections::HashMap;
use std::rc::Rc;

use anyhow::Result;
use jiff::Timestamp;
use scanseal_ledger::scope::{Diff, Git, Merger, Revisions, Rules, Scope};
use scanseal_schemas::audit::{FullLanding, Grade};
use scanseal_schemas::receipt::{Repository, Revision};
use scanseal_schemas::verdict::full::{FullNote, FullReport};
use scanseal_schemas::verdict::{Code, NoteCode, Reason};
use scanseal_schemas::{ObjectId, RULES_VERSION, Sha256};

use super::branch::{Branch, Step};
use super::comparison::Comparison;
use super::policies::Day;
use super::target::Target;
use crate::gather::Gatherer;
use crate::gather::bound::is_pruned;
use crate::gather::landed::Landing;
use crate::{Authentic, Case, History, Subject};

pub(super) const REVIEW_BY_HAND: &str = "Find out how it landed, and review it by hand.";

#[derive(Clone)]
pub(super) struct Landed<'a> {
    pub(super) git: &'a Git,
    /// The repository's name, and then its former names.
    pub(super) names: &'a [String],
    pub(super) target: &'a Target<'a>,
    pub(super) merger: &'a OnceCell<Merger>,
    pub(super) branch: &'a Branch,
    pub(super) history: &'a History<'a>,
    /// Newest first; never empty.
    pub(super) steps: &'a [Step],
    pub(super) diff: &'a Diff,
    pub(super) day: Rc<Day>,
    /// By change set, the scanned changes that are like this one without being identical.
    pub(super) comparisons: Option<&'a HashMap<Sha256, Comparison>>,
}

impl Landed<'_> {
    /// A landing with nothing but its commits, a grade and reasons.
    pub(super) fn graded(&self, grade: Grade, mut reasons: Vec<Reason>) -> FullLanding {
        if let Some(why) = self.day.invalid.as_ref().filter(|_| !grade.is_good()) {
            let message = format!("The policy of the day was invalid, so nothing could have been verified: {why}.");
            reasons.insert(0, Reason::new(Code::ScopePolicy, message, REVIEW_BY_HAND));
        }
        let range = "These commits were scanned as one change. Those before the last were not scanned on their own.";
        FullLanding {
            commits: self.steps.iter().rev().map(|step| step.after.commit).collect(),
            grade,
            pr: self.last().pr,
            last_commit: self.last().text.clone(),
            policy: self.day.policy.digest,
            scanned: false,
            afterwards: false,
            advice: None,
            changes: Vec::new(),
            merged: Vec::new(),
            reasons,
            notes: Vec::from_iter((self.steps.len() > 1).then(|| FullNote::new(NoteCode::LandingRange, range))),
            findings: Vec::new(),
            files: Vec::new(),
            receipts: Vec::new(),
        }
    }

    /// The verifier's verdict on what landed, given these receipts.
    pub(super) fn judge(&self, receipts: &[&Authentic]) -> Result<FullReport> {
        let version = receipts.first().map_or(RULES_VERSION, |authentic| authentic.receipt().rules);
        let scope = Scope::of_landing(self.git, self.revisions(), self.diff, &self.rules(version))?;
        let repository = Repository { name: self.names[0].clone(), server: None, id: None };
        let subject = Subject { repository, pr: None, run_id: None, attempt: None };
        let policy = &self.day.policy;
        let now = self.last().dated_at;
        let case = Case { subject: &subject, git: self.git, scope: &scope, policy, now, pins: &[] };
        let landing = Landing {
            diff: self.diff,
            like_change: &|change_set| Some(&self.comparisons?.get(&change_set)?.scanned),
            // Anyone can start another branch at an old commit of this one, for the settings of that time, and later
            // move it up to the landing. So where that branch is now proves nothing.
            was_against_the_branch: &|scan| {
                let receipt = scan.receipt();
                // A base that was given as an id may be any old commit. Rules version 1 took it for the branch's tip.
                let has_a_target = receipt.change.base_ref.is_some() || receipt.rules == 1;
                Ok(self.branch.once_was(receipt.change.base)
                    && ((has_a_target && self.target.is_of(receipt, self.after().commit, false)?)
                        || self.had_the_tip_for_a_base(scan)?))
            },
        };
        let gatherer = Gatherer { case: &case, trust: &self.day.trust, history: Some(self.history) };
        Ok(gatherer.judge_landed(&landing, receipts, self.history)?.conclusion.into_report())
    }

    /// Whether these steps can be the branch that a receipt is for: squashed, merged, fast-forwarded or rebased.
    pub(super) fn could_come_from(&self, authentic: &Authentic) -> Result<bool> {
        if self.steps.len() == 1 {
            return Ok(true);
        }
        // A rebase leaves no merges, so each would be a landing of its own.
        let may_be_rebased = self.steps.iter().all(|step| step.merged.is_empty());
        let is_long_enough = authentic.receipt().change.commits >= self.steps.len() as u64;
        if !is_long_enough || !(may_be_rebased || self.is_head_of(authentic)) {
            return Ok(false);
        }
        // A pull request from this branch to a release branch holds many landings, and vouches for none of them.
        let is_target = self.is_target_of(authentic)?;
        if !is_target {
            self.target.passed_over(authentic.receipt());
        }
        Ok(is_target)
    }

    /// A merge queue, or a pull request that is fast-forwarded, makes the commit first and lands it after the scan.
    pub(super) fn may_be_fast_forward_of(&self, authentic: &Authentic) -> Result<bool> {
        let receipt = authentic.receipt();
        let is_a_pull_request = receipt.pr.is_some() && receipt.change.base_ref.is_some();
        Ok(is_a_pull_request && self.is_head_of(authentic) && self.is_target_of(authentic)?)
    }

    /// Whether the commit that landed is the one that was scanned.
    pub(super) fn is_head_of(&self, authentic: &Authentic) -> bool {
        authentic.receipt().change.head.commit == self.after().commit
    }

    /// Whether a receipt is for the branch that this landed on, or names none.
    pub(super) fn is_target_of(&self, authentic: &Authentic) -> Result<bool> {
        let receipt = authentic.receipt();
        let was_rebased = self.is_known_to_follow(authentic) && !self.branch.once_was(receipt.change.head.commit);
        self.target.is_of(receipt, self.after().commit, was_rebased)
    }

    /// Whether the branch was still at a scan's base when the scan began. The name of its target then plays no part.
    fn had_the_tip_for_a_base(&self, authentic: &Authentic) -> Result<bool> {
        let (receipt, now) = (authentic.receipt(), Timestamp::now());
        let Some(mut name) = self.before().map(|before| before.commit.to_string()) else { return Ok(false) };
        while let Some(commit) = self.git.find_commit(&name)? {
            if commit.revision.commit == receipt.change.base {
                return Ok(true);
            }
            if commit.committed_at <= receipt.started_at || commit.committed_at > now {
                break;
            }
            name = format!("{}^1", commit.revision.commit);
        }
        Ok(false)
    }

    /// Whether the branch had a commit before this landing.
    pub(super) fn descends_from(&self, commit: ObjectId) -> Result<bool> {
        let Some(before) = self.before() else { return Ok(false) };
        Ok(self.git.ancestor(commit, before.commit)?.is_some())
    }

    pub(super) fn merger(&self) -> Result<&Merger> {
        if let Some(merger) = self.merger.get() {
            return Ok(merger);
        }
        let merger = Merger::open(self.git)?;
        Ok(self.merger.get_or_init(|| merger))
    }

    /// Whether the landing is dated after a scan. Git keeps whole seconds.
    pub(super) fn follows(&self, authentic: &Authentic) -> bool {
        authentic.receipt().ended_at.as_second() <= self.last().dated_at.as_second()
    }

    /// Whether the commit's own date shows that a scan came first. No earlier commit's date stands in for it.
    pub(super) fn is_known_to_follow(&self, authentic: &Authentic) -> bool {
        let own_date = self.last().text.committed_at;
        // A scan of the landed commit itself came after that commit, whatever the clocks say.
        !self.is_head_of(authentic)
            && !self.is_in_the_future()
            && authentic.receipt().ended_at.as_second() <= own_date.as_second()
    }

    pub(super) fn is_in_the_future(&self) -> bool {
        self.last().is_in_the_future
    }

    pub(super) fn is_exact(&self, authentic: &Authentic) -> bool {
        let change = &authentic.receipt().change;
        self.before().is_some_and(|before| before.tree == change.merge_base.tree)
            && self.last().after.tree == change.head.tree
    }

    pub(super) fn is_pruned(&self, authentic: &Authentic) -> bool {
        let contents = self.history.ledger.contents();
        authentic.receipt().files.iter().any(|file| is_pruned(file, &contents))
    }

    pub(super) fn rules(&self, version: u32) -> Rules<'_> {
        Rules::new(version, &self.day.policy, scanseal_scanners::is_configuration)
    }

    fn last(&self) -> &Step {
        &self.steps[0]
    }

    pub(super) fn after(&self) -> Revision {
        self.last().after
    }

    pub(super) fn before(&self) -> Option<Revision> {
        self.steps.last()?.before
    }

    pub(super) fn revisions(&self) -> Revisions {
        let head = self.last().after;
        let base = self.before().unwrap_or(head);
        Revisions { head, base, merge_base: base, commits: self.steps.len() as u64 }
    }
}
