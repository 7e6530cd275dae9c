//! Grades a landing by the receipts that are for it, and says how far they are from being of exactly what landed.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet, HashMap};

use anyhow::Result;
use scanseal_ledger::scope::Error;
use scanseal_schemas::audit::{FullLanding, Grade};
use scanseal_schemas::policy::definition::Sees;
use scanseal_schemas::receipt::Outcome;
use scanseal_schemas::verdict::full::{AddedNoteCode, FullNote};
use scanseal_schemas::{RepoPath, Sha256};

use super::comparison::Comparison;
use super::landed::Landed;
use super::{account, choice, link_targets};
use crate::Authentic;

/// The trusted receipts for one landing.
#[derive(Default)]
pub(super) struct Scans {
    pub(super) receipts: Vec<Authentic>,
    /// For each change set among them that is not the landing's, why it stands for the same change.
    pub(super) comparisons: HashMap<Sha256, Comparison>,
}

impl Scans {
    /// `None` if no receipt explains these steps. Once one does, all count: a scan of the squashed branch saw the same
    /// content as a scan of its commits.
    pub(super) fn grade(mut self, landed: &Landed) -> Result<Option<FullLanding>> {
        self.receipts.sort_by_key(|authentic| Reverse(authentic.receipt().ended_at));
        let receipts: Vec<_> = self.receipts.iter().collect();
        let git = match self.comparisons.values().any(|comparison| !comparison.merged.is_empty()) {
            true => landed.merger()?.git(),
            false => landed.git,
        };
        let landed = &Landed { git, comparisons: Some(&self.comparisons), ..landed.clone() };
        let Some((mut landing, chosen)) = grade_by(landed, &receipts)? else { return Ok(None) };
        link_targets::regrade(landed, &chosen, &mut landing)?;

        let comparisons = chosen.iter().filter_map(|one| self.comparisons.get(&one.receipt().change.change_set));
        let merged: BTreeMap<_, _> = comparisons.clone().flat_map(|one| one.merged.clone()).collect();
        let ignored: BTreeSet<_> = comparisons.flat_map(|one| one.scanned.ignored.clone()).collect();
        landing.merged = merged.keys().cloned().collect();
        let message = "The branch also changed these files. They landed as git merges the two without a conflict, \
                       and no scanner saw the result.";
        landing.notes.extend(note(AddedNoteCode::LandingMerged, message, merged.keys().cloned()));
        let message = "These files did not land as the scanned change had them. They are excluded, and no scanner is \
                       given them.";
        landing.notes.extend(note(AddedNoteCode::LandingExcluded, message, ignored));
        if landing.grade == Grade::Equivalent {
            landing.notes.extend(changed_neighbours(landed, &chosen)?);
        }
        // One commit that needs no scan rests on none. A range does, since its commits may undo each other.
        if landing.grade.is_good() && (landing.grade != Grade::NotApplicable || landed.steps.len() > 1) {
            note_late_scans(landed, &receipts, &mut landing)?;
        }
        let mut landing = account::complete(landed, landing, &merged)?;
        if landing.grade == Grade::Changed && chosen.iter().all(|one| one.receipt().outcome() == Outcome::Completed) {
            let differing = BTreeSet::from_iter(merged.into_keys());
            account::mark_as_scanned(landed, &mut landing, &landed.diff.without(&differing));
        }
        Ok(Some(landing))
    }
}

fn grade_by<'r>(landed: &Landed, receipts: &[&'r Authentic]) -> Result<Option<(FullLanding, Vec<&'r Authentic>)>> {
    for authentic in receipts {
        if landed.could_come_from(authentic)? {
            return choice::grade(landed, receipts).map(Some);
        }
    }
    Ok(None)
}

fn note(code: AddedNoteCode, message: &str, paths: impl IntoIterator<Item = RepoPath>) -> Option<FullNote> {
    Some(FullNote::new(code, message).about(paths)).filter(|note| !note.paths.is_empty())
}

/// A scanner that reads a whole folder or tree saw the change beside the files of its merge base. The gate lets the
/// base change those, so the grade stands.
fn changed_neighbours(landed: &Landed, chosen: &[&Authentic]) -> Result<Option<FullNote>> {
    let mut neighbours = BTreeSet::new();
    for receipt in chosen.iter().map(|authentic| authentic.receipt()) {
        let scanner = landed.day.policy.definition_under(receipt.rules, &receipt.scanner.name);
        let Some(before) = landed.before().filter(|_| scanner.is_some_and(|scanner| scanner.sees != Sees::Change))
        else {
            continue;
        };
        let rules = landed.rules(receipt.rules).for_scanner(&receipt.scanner.name);
        match landed.git.diff(Some(receipt.change.merge_base.tree), before.tree) {
            Ok(since) => neighbours.extend(landed.diff.neighbours(landed.git, landed.after().tree, &rules, &since)?),
            Err(Error::MissingObject(_) | Error::TooManyFiles) => {
                let message = "A scanner read this change together with other files, which cannot be compared with \
                               the branch's.";
                return Ok(Some(FullNote::new(AddedNoteCode::LandingContext, message)));
            }
            Err(error) => return Err(error.into()),
        }
    }
    let message = "A scanner reads these files together with this change, and the branch had changed them. No scanner \
                   saw both edits at once.";
    Ok(note(AddedNoteCode::LandingContext, message, neighbours))
}

/// Grades the landing again without the scans that are dated after it, and says so if that makes a difference.
fn note_late_scans(landed: &Landed, newest_first: &[&Authentic], landing: &mut FullLanding) -> Result<()> {
    let (in_time, late): (Vec<_>, Vec<_>) =
        newest_first.iter().copied().partition(|authentic| landed.is_known_to_follow(authentic));
    let Some(latest) = late.first() else { return Ok(()) };
    let without = grade_by(landed, &in_time)?.map_or(Grade::Missing, |(landing, _)| landing.grade);
    if without <= landing.grade {
        return Ok(());
    }
    let mut may_be_in_time = true;
    for authentic in &late {
        may_be_in_time &= landed.may_be_fast_forward_of(authentic)?;
    }
    landing.afterwards = !without.is_good() && !may_be_in_time && !landed.is_in_the_future();
    let ended_at = latest.receipt().ended_at;
    let when = match may_be_in_time {
        _ if landed.is_in_the_future() => {
            "and the landing is dated in the future, so git does not show whether the scan came before it or afterwards"
        }
        true => {
            "after the commit was made. A fast-forward keeps that date, so git does not show whether the scan \
                 came before the landing or afterwards"
        }
        false => "after the date of the landing",
    };
    let otherwise = match without.is_good() {
        true => format!("the grade would be `{without}`"),
        false => "the landing would not be accounted for".into(),
    };
    let message = format!("The grade rests on a scan that ended at {ended_at:.0}, {when}. Without it {otherwise}.");
    landing.notes.push(FullNote::new(AddedNoteCode::ScanAfterwards, message));
    Ok(())
}
