//! Of all the receipts for one change, chooses those that speak for a landing, and grades it by them.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;
use scanseal_schemas::audit::{FullLanding, Grade};
use scanseal_schemas::verdict::full::{FullNote, FullReport};
use scanseal_schemas::verdict::{Code, NoteCode, Verdict};

use super::landed::Landed;
use super::whole_scans::{self, WholeScan};
use crate::Authentic;

/// Grades a landing by the trusted receipts for it, which come newest first. Also gives those that decided.
pub(super) fn grade<'r>(landed: &Landed, receipts: &[&'r Authentic]) -> Result<(FullLanding, Vec<&'r Authentic>)> {
    let choice = Choice::among(receipts, landed)?;
    let chosen: Vec<_> = choice.receipts().collect();
    let report = match &choice.chosen[..] {
        [only] => only.report.clone(),
        _ => landed.judge(&chosen)?,
    };
    let grade = match if landed.day.invalid.is_some() { Verdict::Refused } else { report.verdict } {
        Verdict::NotApplicable => Grade::NotApplicable,
        Verdict::Pass if choice.lost_findings() => Grade::Unverifiable,
        Verdict::Pass if chosen.iter().all(|authentic| landed.is_exact(authentic)) => Grade::Exact,
        Verdict::Pass => Grade::Equivalent,
        _ if receipts.is_empty() => Grade::Missing,
        _ if choice.lost_latest_scan() && !found_something(&report) => Grade::Unverifiable,
        _ => Grade::NonPassing,
    };
    let mut landing = landed.graded(grade, if grade == Grade::Unverifiable { Vec::new() } else { report.reasons });
    landing.pr = chosen.iter().chain(&choice.pruned).find_map(|authentic| authentic.receipt().pr).or(landing.pr);
    landing.notes.extend(report.notes.into_iter().chain(choice.notes));
    landing.receipts = receipts.iter().map(|authentic| authentic.summary()).collect();
    landing.findings = report.findings;
    landing.files = report.files;
    Ok((landing, chosen))
}

/// One scan, with the verdict on it alone.
struct Judged<'r> {
    receipts: WholeScan<'r>,
    report: FullReport,
}

impl<'r> Judged<'r> {
    fn newest(&self) -> &'r Authentic {
        self.receipts[0]
    }

    /// Whether nothing is wrong but that other scanners are needed too.
    fn holds(&self) -> bool {
        self.report.reasons.iter().all(|reason| reason.code == Code::ReceiptMissing)
    }
}

/// Whether a blocking finding stands, from this scan or from an earlier one of the same content.
fn found_something(report: &FullReport) -> bool {
    has(report, Code::FindingBlocking) || has(report, Code::AttemptConflict)
}

fn has(report: &FullReport, code: Code) -> bool {
    report.reasons.iter().any(|reason| reason.code == code)
}

fn scanner(authentic: &Authentic) -> &str {
    &authentic.receipt().scanner.name
}

#[derive(Default)]
struct Choice<'r> {
    /// At most one for each scanner.
    chosen: Vec<Judged<'r>>,
    /// The receipts that could matter, but whose evidence is gone.
    pruned: Vec<&'r Authentic>,
    notes: Vec<FullNote>,
}

impl<'r> Choice<'r> {
    fn among(newest_first: &[&'r Authentic], landed: &Landed) -> Result<Self> {
        let policy = &landed.day.policy;
        let any_one_will_do = policy.scanners.is_empty();
        // Scanners that the policy does not list are judged only to explain a landing that has no others.
        let is_listed = |authentic: &Authentic| policy.scanner(scanner(authentic)).is_some();
        let none_is_listed = !newest_first.iter().copied().any(is_listed);
        let (mut choice, mut judged) = (Self::default(), Vec::new());
        let relevant = newest_first.iter().copied().filter(|authentic| none_is_listed || is_listed(authentic));
        for receipts in whole_scans::among(relevant, landed) {
            if let Some(pruned) = receipts.iter().find(|authentic| landed.is_pruned(authentic)) {
                let message = format!("The evidence of {} was pruned.", pruned.digest().tagged());
                choice.notes.push(FullNote::new(NoteCode::LedgerPruned, message));
                choice.pruned.extend(receipts);
            } else {
                judged.push(Judged { report: landed.judge(&receipts)?, receipts });
            }
        }

        // A scan after the landing cannot undo a pass from before it. It takes that pass to rely on the commit's date:
        // a fast-forwarded commit is older than all its scans, and that must not excuse their findings.
        let passed_in_time = judged.iter().filter(|one| one.holds() && landed.follows(one.newest()));
        let cleared_by: Vec<_> = passed_in_time.map(|one| scanner(one.newest())).collect();
        // Nor does a merge queue's commit, or a rebased one, that is dated between the pass and the gate's last scan.
        let mut late = BTreeSet::new();
        for &authentic in newest_first.iter().filter(|authentic| !landed.follows(authentic)) {
            late.extend((!landed.may_be_fast_forward_of(authentic)?).then(|| authentic.digest()));
        }
        let is_too_late = |authentic: &Authentic| {
            late.contains(&authentic.digest())
                && cleared_by.iter().any(|&name| any_one_will_do || name == scanner(authentic))
        };
        choice.pruned.retain(|authentic| !is_too_late(authentic));
        let mut by_scanner = BTreeMap::<_, Vec<_>>::new();
        for one in judged {
            if one.holds() || !is_too_late(one.newest()) {
                by_scanner.entry(scanner(one.newest())).or_default().push(one);
            } else if has(&one.report, Code::FindingBlocking) {
                let digest = one.newest().digest().tagged();
                let message = format!("A scan after the landing, {digest}, has a blocking finding.");
                choice.notes.push(FullNote::new(NoteCode::ScanDisagreed, message));
            }
        }

        choice.chosen = by_scanner.into_values().map(|scans| decisive(scans, landed)).collect::<Result<_>>()?;
        // Any one scanner will do, but what another found still counts.
        if any_one_will_do && choice.chosen.iter().any(Judged::holds) {
            choice.chosen.retain(|one| one.holds() || found_something(&one.report));
        }
        Ok(choice)
    }

    /// Whether a pruned scan had findings that no remaining scan accounts for. Pruning must not clear them.
    fn lost_findings(&self) -> bool {
        self.pruned.iter().any(|pruned| {
            let findings = &pruned.receipt().findings;
            findings.count > 0 && !self.stand_ins(pruned).any(|other| other.receipt().findings == *findings)
        })
    }

    /// Whether a scanner's last word was pruned.
    fn lost_latest_scan(&self) -> bool {
        self.pruned
            .iter()
            .any(|pruned| self.stand_ins(pruned).all(|other| other.receipt().ended_at <= pruned.receipt().ended_at))
    }

    fn stand_ins(&self, pruned: &Authentic) -> impl Iterator<Item = &'r Authentic> {
        self.receipts().filter(|other| scanner(other) == scanner(pruned))
    }

    fn receipts(&self) -> impl Iterator<Item = &'r Authentic> {
        self.chosen.iter().flat_map(|one| one.receipts.iter().copied())
    }
}

/// Of one scanner's scans: a finding that no pass answers, else the closest pass, else the latest.
fn decisive<'r>(mut newest_first: Vec<Judged<'r>>, landed: &Landed) -> Result<Judged<'r>> {
    let mut standing = Vec::new();
    for (position, one) in newest_first.iter().enumerate().filter(|(_, one)| found_something(&one.report)) {
        let mut is_answered = false;
        for pass in newest_first[..position].iter().filter(|later| later.holds()) {
            is_answered = is_answered || answers(pass, one, landed)?;
        }
        standing.extend((!is_answered).then_some(position));
    }
    let objection = |code| standing.iter().copied().find(|&position| has(&newest_first[position].report, code));
    let position = objection(Code::FindingBlocking)
        .or_else(|| objection(Code::AttemptConflict))
        .or_else(|| newest_first.iter().position(|one| one.holds() && landed.is_exact(one.newest())))
        .or_else(|| newest_first.iter().position(Judged::holds));
    Ok(newest_first.swap_remove(position.unwrap_or(0)))
}

/// A pass was checked against the findings before it, and holds only if its input differs from theirs. That counts if it
/// was the branch that moved on: an older base may have had laxer settings.
fn answers(pass: &Judged, finding: &Judged, landed: &Landed) -> Result<bool> {
    let [then, now] = [finding, pass].map(|scan| scan.newest().receipt().change.base);
    if then == now || !landed.branch.once_was(then) {
        return Ok(true);
    }
    Ok(landed.git.find_commit(&now.to_string())?.is_some() && landed.git.ancestor(then, now)?.is_some())
}
