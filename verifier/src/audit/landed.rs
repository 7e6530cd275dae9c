//! Judges one landing by the receipts that are for its change set.

use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::rc::Rc;

use anyhow::Result;
use scanseal_ledger::scope::{Diff, Git, Revisions, Rules, Scope};
use scanseal_schemas::RULES_VERSION;
use scanseal_schemas::audit::{Grade, Landing};
use scanseal_schemas::manifest::Entry;
use scanseal_schemas::receipt::{Receipt, Repository, Revision};
use scanseal_schemas::verdict::{Code, Note, NoteCode, Reason, Report, Verdict};

use super::branch::{Branch, Step};
use super::choice::{Choice, found_something};
use super::policies::Day;
use crate::checks::{artifacts, verify_landed};
use crate::{Authentic, Case, History, Subject};

pub(super) const REVIEW_BY_HAND: &str = "Find out how it landed, and review it by hand.";

pub(super) struct Landed<'a> {
    pub(super) git: &'a Git,
    pub(super) repository: &'a str,
    pub(super) branch: &'a Branch,
    pub(super) history: &'a History<'a>,
    /// Newest first; never empty.
    pub(super) steps: &'a [Step],
    pub(super) diff: &'a Diff,
    pub(super) day: Rc<Day>,
}

impl Landed<'_> {
    pub(super) fn grade(&self, mut receipts: Vec<Authentic>) -> Result<Landing> {
        receipts.sort_by_key(|authentic| Reverse(authentic.receipt().ended_at));
        let choice = Choice::among(&receipts, self)?;
        let chosen: Vec<_> = choice.chosen.iter().map(|one| one.authentic).collect();
        let report = match &choice.chosen[..] {
            [only] => only.report.clone(),
            _ => self.judge(&chosen)?,
        };
        let grade = match if self.day.invalid.is_some() { Verdict::Refused } else { report.verdict } {
            Verdict::NotApplicable => Grade::NotApplicable,
            Verdict::Pass if choice.lost_findings() => Grade::Unverifiable,
            Verdict::Pass if chosen.iter().all(|authentic| self.is_exact(authentic)) => Grade::Exact,
            Verdict::Pass => Grade::Equivalent,
            _ if receipts.is_empty() => Grade::Missing,
            _ if choice.lost_latest_scan() && !found_something(&report) => Grade::Unverifiable,
            _ => Grade::NonPassing,
        };
        let mut landing = self.graded(grade, if grade == Grade::Unverifiable { Vec::new() } else { report.reasons });
        landing.pr = chosen.iter().chain(&choice.pruned).find_map(|authentic| authentic.receipt().pr).or(landing.pr);
        landing.notes.extend(report.notes.into_iter().chain(choice.notes));
        landing.receipts = receipts.iter().map(Authentic::summary).collect();
        (landing.findings, landing.files) = (report.findings, report.files);
        Ok(landing)
    }

    /// A landing with nothing but its commits, a grade and reasons.
    pub(super) fn graded(&self, grade: Grade, mut reasons: Vec<Reason>) -> Landing {
        if let Some(why) = self.day.invalid.as_ref().filter(|_| !grade.is_good()) {
            let message = format!("The policy of the day was invalid, so nothing could have been verified: {why}.");
            reasons.insert(0, Reason::new(Code::ScopePolicy, message, REVIEW_BY_HAND));
        }
        let range = "These commits were scanned as one change. Those before the last were not scanned on their own.";
        Landing {
            commits: self.steps.iter().rev().map(|step| step.after.commit).collect(),
            grade,
            pr: self.last().pr,
            last_commit: self.last().text.clone(),
            policy: self.day.policy.digest,
            reasons,
            notes: Vec::from_iter((self.steps.len() > 1).then(|| Note::new(NoteCode::LandingRange, range))),
            findings: Vec::new(),
            files: Vec::new(),
            receipts: Vec::new(),
        }
    }

    /// The verifier's verdict on what landed, given these receipts.
    pub(super) fn judge(&self, receipts: &[&Authentic]) -> Result<Report> {
        let version = receipts.first().map_or(RULES_VERSION, |authentic| authentic.receipt().rules);
        let scope = Scope::of_landing(self.git, self.revisions(), self.diff, &self.rules(version))?;
        let repository = Repository { name: self.repository.into(), server: None, id: None };
        let subject = Subject { repository, pr: None, run_id: None, attempt: None };
        let (policy, now) = (&self.day.policy, self.last().landed_at);
        let case = Case { subject: &subject, git: self.git, scope: &scope, policy, now, pins: &[] };
        let mut report = verify_landed(&case, receipts, &self.day.trust, self.history)?.into_report();
        for authentic in receipts {
            if report.verdict != Verdict::NotApplicable
                && let Some(reason) = self.foreign_configuration(authentic.receipt())?
            {
                report.reasons.push(reason);
                report.verdict = Verdict::Refused;
            }
        }
        Ok(report)
    }

    /// A scanner's configuration comes from the base, and anyone can make a base branch that switches rules off.
    fn foreign_configuration(&self, receipt: &Receipt) -> Result<Option<Reason>> {
        if self.branch.once_was(receipt.change.base) {
            return Ok(None);
        }
        let given = match artifacts::manifest(receipt, &self.history.ledger.contents()) {
            Ok(manifest) => manifest.configuration,
            Err(reason) => return Ok(Some(reason)),
        };
        let scope = Scope::compute(self.git, self.revisions(), &self.rules(receipt.rules), None, &|_, _| {})?;
        let own = scope.manifest.configuration;
        let differs = |entry: &&Entry| !(given.contains(entry) && own.contains(entry));
        let paths = given.iter().chain(&own).filter(differs).map(|entry| entry.path.clone());
        let message = "The scan was against another branch, whose scanner configuration is not this branch's.";
        let paths = BTreeSet::from_iter(paths);
        Ok((!paths.is_empty()).then(|| Reason::new(Code::MismatchScope, message, REVIEW_BY_HAND).about(paths)))
    }

    /// Whether these steps can be the branch that a receipt is for: squashed, merged, fast-forwarded or rebased.
    pub(super) fn could_come_from(&self, authentic: &Authentic) -> bool {
        let change = &authentic.receipt().change;
        let is_fast_forward = change.head.commit == self.last().after.commit;
        // A rebase leaves no merges, so each would be a landing of its own.
        let may_be_rebased = self.steps.iter().all(|step| step.merged.is_empty());
        self.steps.len() == 1 || change.commits >= self.steps.len() as u64 && (is_fast_forward || may_be_rebased)
    }

    /// Whether the landing is dated after a scan. Git keeps whole seconds.
    pub(super) fn follows(&self, authentic: &Authentic) -> bool {
        authentic.receipt().ended_at.as_second() <= self.last().landed_at.as_second()
    }

    pub(super) fn is_exact(&self, authentic: &Authentic) -> bool {
        let change = &authentic.receipt().change;
        self.before().is_some_and(|before| before.tree == change.merge_base.tree)
            && self.last().after.tree == change.head.tree
    }

    pub(super) fn is_pruned(&self, authentic: &Authentic) -> bool {
        let contents = self.history.ledger.contents();
        authentic.receipt().files.iter().any(|file| artifacts::is_pruned(file, &contents))
    }

    pub(super) fn rules(&self, version: u32) -> Rules<'_> {
        Rules::new(version, &self.day.policy, scanseal_scanners::is_configuration)
    }

    fn last(&self) -> &Step {
        &self.steps[0]
    }

    fn before(&self) -> Option<Revision> {
        self.steps.last()?.before
    }

    fn revisions(&self) -> Revisions {
        let head = self.last().after;
        let base = self.before().unwrap_or(head);
        Revisions { head, base, merge_base: base, commits: self.steps.len() as u64 }
    }
}
