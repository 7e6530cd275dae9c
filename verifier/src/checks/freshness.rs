//! The receipt is for this head, on this base, and is recent.

use anyhow::Result;
use jiff::SignedDuration;
use scanseal_ledger::scope::Revisions;
use scanseal_schemas::policy::BaseRule;
use scanseal_schemas::receipt::{Receipt, Revision, Runner};
use scanseal_schemas::verdict::{Code, Note, NoteCode, Reason};

use crate::Case;
use crate::judgement::Tally;

/// How far the signer's clock may be ahead of ours.
const CLOCK_SKEW: SignedDuration = SignedDuration::from_mins(5);

/// Returns the revisions that were scanned, if they are this change on this base or an earlier one.
pub(super) fn check(case: &Case, receipt: &Receipt, tally: &mut Tally) -> Result<Option<Revisions>> {
    check_age(case, receipt, tally);
    let (now, then) = (case.scope.revisions, &receipt.change);
    let is_same_head = now.head.commit == then.head.commit;
    if !is_same_head {
        let reason = Reason::new(Code::StaleHead, "The receipt is for another commit.", "Scan the current head.");
        tally.object(reason.comparing(now.head.commit, then.head.commit));
    }
    let base = check_base(case, receipt, tally)?;
    Ok(base.filter(|_| is_same_head).map(|base| Revisions { base, ..now }))
}

fn check_base(case: &Case, receipt: &Receipt, tally: &mut Tally) -> Result<Option<Revision>> {
    let (now, then) = (case.scope.revisions, &receipt.change);
    if now.base.commit == then.base {
        return Ok(Some(now.base));
    }
    let stale = |message, hint| Reason::new(Code::StaleBase, message, hint).comparing(now.base.commit, then.base);
    let again = "Run the scan job again.";
    let earlier = case.git.ancestor(then.base, now.base.commit)?;
    let Some(earlier) = earlier.filter(|_| now.merge_base == then.merge_base) else {
        tally.object(stale("The change was scanned against another base.", again));
        return Ok(None);
    };
    if case.policy.freshness.base == BaseRule::Exact {
        let hint =
            "Run the scan job again. To accept unrelated commits, set `base = \"compatible\"` under [freshness].";
        tally.object(stale("The base has moved since the scan.", hint));
        return Ok(Some(earlier));
    }
    let mut touched = Vec::new();
    let is_ours = |entry: &&scanseal_schemas::manifest::Entry| entry.is_changed() || entry.rule.is_some();
    for entry in case.scope.manifest.files.iter().filter(is_ours) {
        if case.git.lookup(earlier.tree, &entry.path)? != case.git.lookup(now.base.tree, &entry.path)? {
            touched.push(entry.path.clone());
        }
    }
    if touched.is_empty() {
        let message = "The base has advanced since the scan, without touching any file of this change.";
        tally.note(Note::new(NoteCode::BaseAdvanced, message));
    } else {
        let hint = "Merge the base into the branch, or rebase it, and scan again.";
        tally
            .object(stale("Since the scan, the base has changed files that this change touches.", hint).about(touched));
    }
    Ok(Some(earlier))
}

fn check_age(case: &Case, receipt: &Receipt, tally: &mut Tally) {
    // Signing an old scan must not make it young.
    let scanned_at = if receipt.execution.runner == Runner::Signer { receipt.ended_at } else { receipt.started_at };
    let max_age = case.policy.freshness.max_age;
    if receipt.ended_at.duration_since(case.now) > CLOCK_SKEW {
        let reason = Reason::new(Code::StaleAge, "The receipt is dated in the future.", "Check both machines' clocks.");
        tally.object(reason.comparing(format!("before {:.0}", case.now), format!("{:.0}", receipt.ended_at)));
    } else if max_age.is_exceeded_by(case.now.duration_since(scanned_at)) {
        let reason = Reason::new(Code::StaleAge, "The scan is too old.", "Run the scan job again.");
        tally.object(reason.comparing(format!("within {max_age} of {:.0}", case.now), format!("{scanned_at:.0}")));
    }
}
