//! Judges one landing by the receipts that are for its change set.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::rc::Rc;

use anyhow::Result;
use scanseal_ledger::scope::{Diff, Git, Revisions, Rules, Scope};
use scanseal_schemas::RULES_VERSION;
use scanseal_schemas::audit::{Grade, Landing};
use scanseal_schemas::receipt::Repository;
use scanseal_schemas::verdict::{Code, Note, NoteCode, Reason, Report, Verdict};

use super::branch::Step;
use super::policies::Day;
use crate::checks::{artifacts, verify_landed};
use crate::{Authentic, Case, History, Subject};

pub(super) struct Landed<'a> {
    pub(super) git: &'a Git,
    pub(super) repository: &'a str,
    pub(super) history: &'a History<'a>,
    /// Newest first; never empty.
    pub(super) steps: &'a [Step],
    pub(super) diff: &'a Diff,
    pub(super) day: Rc<Day>,
}

/// The receipt that speaks for one scanner, with the verdict on it alone.
struct Choice<'a> {
    receipt: &'a Authentic,
    report: Report,
}

impl Choice<'_> {
    /// Whether nothing is wrong but that other scanners are needed too.
    fn holds(&self) -> bool {
        self.report.reasons.iter().all(|reason| reason.code == Code::ReceiptMissing)
    }
}

impl Landed<'_> {
    pub(super) fn grade(&self, mut receipts: Vec<Authentic>) -> Result<Landing> {
        receipts.sort_by_key(|authentic| Reverse(authentic.receipt().ended_at));
        let contents = self.history.ledger.contents();
        let is_pruned =
            |receipt: &&Authentic| receipt.receipt().files.iter().any(|file| artifacts::is_pruned(file, &contents));
        let (pruned, whole): (Vec<_>, Vec<_>) = receipts.iter().partition(is_pruned);

        let mut notes = Vec::new();
        let mut choices = self.choose(&whole, &mut notes)?;
        let chosen: Vec<_> = choices.iter().map(|choice| choice.receipt).collect();
        let report = match choices.pop().filter(|_| choices.is_empty()) {
            Some(only) => only.report,
            None => self.judge(&chosen)?,
        };
        let is_exact = |receipt: &&Authentic| self.is_exact(receipt);
        let is_stood_in_for = |receipt: &&Authentic| {
            let is_later = |other: &&Authentic| other.receipt().ended_at > receipt.receipt().ended_at;
            chosen.iter().filter(|other| other.receipt().scanner.name == receipt.receipt().scanner.name).any(is_later)
        };
        let grade = match report.verdict {
            Verdict::Pass if self.day.invalid.is_none() && chosen.iter().all(is_exact) => Grade::Exact,
            Verdict::Pass if self.day.invalid.is_none() => Grade::Equivalent,
            Verdict::NotApplicable if self.day.invalid.is_none() => Grade::NotApplicable,
            _ if receipts.is_empty() => Grade::Missing,
            _ if !pruned.iter().all(is_stood_in_for) => Grade::Unverifiable,
            _ => Grade::NonPassing,
        };
        let mut landing = self.graded(grade, if grade == Grade::Unverifiable { Vec::new() } else { report.reasons });
        let pruned_note = |receipt: &&Authentic| {
            Note::new(NoteCode::LedgerPruned, format!("The evidence of {} was pruned.", receipt.digest().tagged()))
        };
        landing.notes.extend(report.notes.into_iter().chain(notes).chain(pruned.iter().map(pruned_note)));
        landing.pr = chosen.iter().chain(&pruned).find_map(|receipt| receipt.receipt().pr).or(landing.pr);
        landing.receipts = receipts.iter().map(Authentic::summary).collect();
        (landing.findings, landing.files) = (report.findings, report.files);
        Ok(landing)
    }

    /// A landing with nothing but its commits, a grade and reasons.
    pub(super) fn graded(&self, grade: Grade, mut reasons: Vec<Reason>) -> Landing {
        if let Some(why) = &self.day.invalid {
            let message = format!("The policy of the day was invalid, so nothing could have been verified: {why}.");
            reasons
                .insert(0, Reason::new(Code::ScopePolicy, message, "Find out how it landed, and review it by hand."));
        }
        let range = "These commits were scanned as one change. Those before the last were not scanned on their own.";
        Landing {
            commits: self.steps.iter().rev().map(|step| step.after.commit).collect(),
            grade,
            pr: self.steps[0].pr,
            last_commit: self.steps[0].text.clone(),
            policy: self.day.policy.digest,
            reasons,
            notes: Vec::from_iter((self.steps.len() > 1).then(|| Note::new(NoteCode::LandingRange, range))),
            findings: Vec::new(),
            files: Vec::new(),
            receipts: Vec::new(),
        }
    }

    /// The receipts that the verify job could have been given.
    fn choose<'r>(&self, newest_first: &[&'r Authentic], notes: &mut Vec<Note>) -> Result<Vec<Choice<'r>>> {
        let mut by_scanner = BTreeMap::<_, Vec<_>>::new();
        for &receipt in newest_first {
            by_scanner.entry(receipt.receipt().scanner.name.as_str()).or_default().push(receipt);
        }
        let policy = &self.day.policy;
        if by_scanner.keys().any(|name| policy.scanner(name).is_some()) {
            by_scanner.retain(|name, _| policy.scanner(name).is_some());
        }
        let mut choices = Vec::new();
        for receipts in by_scanner.values() {
            choices.extend(self.choose_for_one_scanner(receipts, notes)?);
        }
        // With none listed any one scanner will do, but what another found still counts.
        if policy.scanners.is_empty() && choices.iter().any(Choice::holds) {
            choices.retain(|choice| {
                choice.holds() || choice.report.verdict == Verdict::Fail && self.was_known(choice.receipt)
            });
        }
        Ok(choices)
    }

    /// The best receipt that holds, unless a later scan found something before the change landed.
    fn choose_for_one_scanner<'r>(
        &self,
        newest_first: &[&'r Authentic],
        notes: &mut Vec<Note>,
    ) -> Result<Option<Choice<'r>>> {
        let mut best: Option<Choice> = None;
        for &receipt in newest_first {
            if best.as_ref().is_some_and(|best| best.holds() && !self.is_exact(receipt)) {
                continue;
            }
            let choice = Choice { receipt, report: self.judge(&[receipt])? };
            let found_something = choice.report.reasons.iter().any(|reason| reason.code == Code::FindingBlocking);
            let is_settled = best.as_ref().is_some_and(Choice::holds);
            if choice.holds() && self.is_exact(receipt) || found_something && !is_settled && self.was_known(receipt) {
                return Ok(Some(choice));
            }
            if found_something && !is_settled {
                let message =
                    format!("A later scan of the same change, {}, has a blocking finding.", receipt.digest().tagged());
                notes.extend((newest_first.len() > 1).then(|| Note::new(NoteCode::ScanDisagreed, message)));
            }
            if best.is_none() || choice.holds() {
                best = Some(choice);
            }
        }
        Ok(best)
    }

    fn was_known(&self, receipt: &Authentic) -> bool {
        receipt.receipt().ended_at.as_second() <= self.steps[0].landed_at.as_second()
    }

    fn is_exact(&self, receipt: &Authentic) -> bool {
        let (change, before) = (&receipt.receipt().change, self.steps[self.steps.len() - 1].before);
        before.is_some_and(|before| before.tree == change.merge_base.tree)
            && self.steps[0].after.tree == change.head.tree
    }

    fn judge(&self, receipts: &[&Authentic]) -> Result<Report> {
        let head = self.steps[0].after;
        let base = self.steps[self.steps.len() - 1].before.unwrap_or(head);
        let revisions = Revisions { head, base, merge_base: base, commits: self.steps.len() as u64 };
        let version = receipts.first().map_or(RULES_VERSION, |receipt| receipt.receipt().rules);
        let rules = Rules::new(version, &self.day.policy, scanseal_scanners::is_configuration);
        let scope = Scope::of_landing(self.git, revisions, self.diff, &rules)?;
        let repository = Repository { name: self.repository.into(), server: None, id: None };
        let subject = Subject { repository, pr: None, run_id: None, attempt: None };
        let (policy, now) = (&self.day.policy, self.steps[0].landed_at);
        let case = Case { subject: &subject, git: self.git, scope: &scope, policy, now, pins: &[] };
        Ok(verify_landed(&case, receipts, &self.day.trust, self.history)?.into_report())
    }
}
