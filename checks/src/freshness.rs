//! The receipt is for this head, on this base, and is recent.

use jiff::{SignedDuration, Timestamp};
use scanseal_schemas::ObjectId;
use scanseal_schemas::policy::BaseRule;
use scanseal_schemas::receipt::{Receipt, Runner};
use scanseal_schemas::verdict::full::FullNote;
use scanseal_schemas::verdict::{Code, NoteCode, Reason};

use crate::facts::{BaseMove, Facts, Kinship, OtherHead, Position, ReceiptFacts};
use crate::tally::Tally;

/// How far the signer's clock may be ahead of ours.
const CLOCK_SKEW: SignedDuration = SignedDuration::from_mins(5);

pub(crate) fn check(facts: &Facts, receipt: &ReceiptFacts, tally: &mut Tally) {
    match &receipt.position {
        Position::Open { other_head, base, base_move } => {
            tally.reasons.extend(age_objection(facts, &receipt.receipt));
            if let Some(other) = other_head {
                tally.object(stale_head(other).comparing(facts.change.head, receipt.receipt.change.head.commit));
            }
            check_base(facts, &receipt.receipt, *base, base_move, tally);
        }
        // Anyone can make a base branch whose configuration switches the rules off.
        Position::Landed { foreign_configuration } if !foreign_configuration.is_empty() => {
            let message = "The scan was against another branch, whose scanner configuration is not this branch's.";
            let reason = Reason::new(Code::MismatchScope, message, "Find out how it landed, and review it by hand.");
            tally.object(reason.about(foreign_configuration.clone()));
        }
        Position::Landed { .. } => {}
    }
}

fn stale_head(other: &OtherHead) -> Reason {
    let scan_again = "Scan the current head.";
    let (what, hint) = match other.kinship {
        Kinship::Ancestor => ("an earlier commit of this branch", scan_again),
        Kinship::Descendant => ("a later commit than the head", "Check --head, or verify in the newest run."),
        Kinship::Diverged => ("a commit that this branch no longer has, as after a rebase or an amend", scan_again),
        Kinship::NotInThisClone => ("another commit, which this clone does not have", scan_again),
    };
    let difference = match other.kinship {
        Kinship::NotInThisClone => "",
        _ if other.changed.is_empty() => " No file differs between the two.",
        _ => " These files differ between the two.",
    };
    Reason::new(Code::StaleHead, format!("The receipt is for {what}.{difference}"), hint).about(other.changed.clone())
}

fn check_base(facts: &Facts, receipt: &Receipt, base: ObjectId, base_move: &BaseMove, tally: &mut Tally) {
    let stale = |message, hint| Reason::new(Code::StaleBase, message, hint).comparing(base, receipt.change.base);
    match base_move {
        BaseMove::Unmoved => {}
        BaseMove::Replaced => {
            tally.object(stale("The change was scanned against another base.", "Run the scan job again."));
        }
        BaseMove::Advanced { .. } if facts.policy.freshness.base == BaseRule::Exact => {
            let hint =
                "Run the scan job again. To accept unrelated commits, set `base = \"compatible\"` under [freshness].";
            tally.object(stale("The base has moved since the scan.", hint));
        }
        BaseMove::Advanced { touched } if touched.is_empty() => {
            let message = "The base has advanced since the scan, without touching any file of this change that a scan depends on.";
            tally.note(FullNote::new(NoteCode::BaseAdvanced, message));
        }
        BaseMove::Advanced { touched } => {
            let message = "Since the scan, the base has changed files that this change touches.";
            let hint = "Merge the base into the branch, or rebase it, and scan again.";
            // The change itself is refused for these, with the same remedy.
            let carried = [&facts.change.carried_edits, &facts.change.carried_base_edits];
            let others = touched.iter().filter(|path| carried.iter().all(|sorted| sorted.binary_search(path).is_err()));
            let reason = stale(message, hint).about(others.cloned());
            tally.reasons.extend((!reason.paths.is_empty()).then_some(reason));
        }
    }
}

/// Signing an old scan must not make it young.
pub(crate) fn scanned_at(receipt: &Receipt) -> Timestamp {
    if receipt.execution.runner == Runner::Signer { receipt.ended_at } else { receipt.started_at }
}

pub(crate) fn age_objection(facts: &Facts, receipt: &Receipt) -> Option<Reason> {
    let scanned_at = scanned_at(receipt);
    let max_age = facts.policy.freshness.max_age;
    if receipt.ended_at.duration_since(facts.now) > CLOCK_SKEW {
        let reason = Reason::new(Code::StaleAge, "The receipt is dated in the future.", "Check both machines' clocks.");
        return Some(reason.comparing(format!("before {:.0}", facts.now), format!("{:.0}", receipt.ended_at)));
    }
    max_age.is_exceeded_by(facts.now.duration_since(scanned_at)).then(|| {
        let reason = Reason::new(Code::StaleAge, "The scan is too old.", "Run the scan job again.");
        reason.comparing(format!("within {max_age} of {:.0}", facts.now), format!("{scanned_at:.0}"))
    })
}
