//! What each finding means for the change.

mod anchor;
mod classify;
mod fingerprint;
mod message;
mod notebook;
mod pairing;
mod statement;
mod text;
mod waivers;

use std::collections::BTreeSet;

pub(crate) use classify::{Classified, classify};
pub use message::title_to_show;
pub(crate) use pairing::is_newly_linked;
use scanseal_schemas::count;
use scanseal_schemas::manifest::Role;
use scanseal_schemas::policy::definition::Blocks;
use scanseal_schemas::receipt::{FindingSet, Receipt};
use scanseal_schemas::verdict::full::{AddedNoteCode, FullNote};
use scanseal_schemas::verdict::{Class, Code, NoteCode, Reason};
pub(crate) use statement::Syntax;
pub(crate) use waivers::warn_of_expiring_waivers;

use crate::facts::{BaseScan, Scan};
use crate::tally::Tally;

pub(crate) fn check(receipt: &Receipt, scan: &Scan, classified: &[Classified], tally: &mut Tally) {
    check_agreement(receipt, scan, tally);
    let name = scan.name();
    let of_class = |class| {
        let chosen: Vec<_> = classified.iter().filter(|one| one.class() == class).collect();
        let paths: BTreeSet<_> = chosen.iter().filter_map(|one| one.full.finding.path.clone()).collect();
        (!chosen.is_empty()).then_some((chosen.len(), paths))
    };
    if let Some((number, paths)) = of_class(Class::Blocking) {
        let findings = count(number, if scan.scanner.blocks == Blocks::New { "new finding" } else { "finding" });
        let message = format!("{name} reported {findings} at or above {}.", scan.scanner.rule.fail_on);
        let hint = "Fix the code. To accept a finding, run `scanseal waive FINGERPRINT` and merge that first.";
        tally.object(Reason::new(Code::FindingBlocking, message, hint).about(paths));
    }
    if let Some((number, paths)) = of_class(Class::Unbound) {
        let findings = count(number, "finding");
        let (fault, hint) = match scan.scanner.answers() {
            true => (
                "on code that is not in the file that it names",
                "Read the evidence's answer.json, and scan again. If this keeps happening, use a stronger model.",
            ),
            false => (
                "in no file that it was given",
                "Check that it scans {scope} and nothing else, and scan again. If the file is real, add it to `context`.",
            ),
        };
        let message = format!("{name} reported {findings} {fault}, which neither fails nor clears the change.");
        tally.object(Reason::new(Code::FindingUnbound, message, hint).about(paths));
    }
    if let Some((number, paths)) = of_class(Class::Suppressed) {
        let message = format!("{name} reported {} as suppressed; check that each is meant.", count(number, "finding"));
        tally.note(FullNote::new(NoteCode::FindingSuppressed, message).about(paths));
    }
    tally.notes.extend(note_uncompared(scan, classified));
    tally.notes.extend(note_reviews(scan));
    tally.notes.extend(classified.iter().filter_map(note));
    tally.findings.extend(classified.iter().map(|one| one.full.clone()));
    // A model words its titles freely, so they cannot show that a line holds no secret.
    let may_be_secret =
        |one: &&Classified| scan.scanner.answers() || message::is_about_a_secret(&scan.scanner, one.filed);
    let secrets = classified.iter().filter(may_be_secret);
    tally.secret_lines.extend(secrets.map(|one| (one.full.finding.path.clone(), one.full.finding.line)));
}

/// Leaves out what another part of the same divided scan has reported, as each may see a file that they all need.
pub(crate) fn not_among<'a>(mut found: Vec<Classified<'a>>, known: &[Classified]) -> Vec<Classified<'a>> {
    let outline = |one: &Classified| {
        let finding = &one.full.finding;
        (one.fingerprints.v2.clone(), finding.path.clone(), finding.line, finding.severity, finding.class)
    };
    if !found.is_empty() {
        let known: BTreeSet<_> = known.iter().map(outline).collect();
        found.retain(|one| !known.contains(&outline(one)));
    }
    found
}

fn check_agreement(receipt: &Receipt, scan: &Scan, tally: &mut Tally) {
    let hint = "Scan again, and sign the scanner's files as it wrote them.";
    if receipt.findings != scan.finding_set {
        let spell = |set: FindingSet| format!("{} ({})", set.count, set.digest.tagged());
        let reason = Reason::new(Code::MismatchFindings, "The receipt's findings are not those in its files.", hint);
        tally.object(reason.comparing(spell(scan.finding_set), spell(receipt.findings)));
    }
    for disagreement in &scan.disagreements {
        tally.object(Reason::new(
            Code::MismatchFindings,
            format!("The scanner's files disagree: {disagreement}"),
            hint,
        ));
    }
}

/// Says why findings that may be old count as new.
fn note_uncompared(scan: &Scan, classified: &[Classified]) -> Option<FullNote> {
    let blocks = classified.iter().any(|one| matches!(one.class(), Class::Blocking | Class::Unbound));
    let had_files = || {
        scan.manifest.files.iter().any(|entry| {
            let was_given = entry.role != Role::Excluded && scan.observed.was_asked_for(&entry.path);
            was_given && entry.old_blob.is_some() && scan.scanner.rule.answers_for(entry)
        })
    };
    let why = match &scan.reported.base {
        _ if scan.scanner.blocks != Blocks::New || !blocks => return None,
        BaseScan::Unfinished(why) => format!("its scan of the merge base did not finish: {why}"),
        BaseScan::NotRun if had_files() => {
            "the merge base was not scanned. `scanseal check` and `run` do that, under this policy.".into()
        }
        BaseScan::NotRun | BaseScan::Finished(_) => return None,
    };
    let message = format!("Every finding of {} counts as new, because {why}", scan.name());
    Some(FullNote::new(AddedNoteCode::FindingUncompared, message))
}

fn note_reviews(scan: &Scan) -> Vec<FullNote> {
    let notes = scan.reviews.iter().filter_map(|filed| {
        let place = filed.places.first();
        let paths = place.map_or(&[][..], |place| &place.candidates);
        let is_elsewhere = |path| scan.manifest.entry(path).is_none_or(|entry| entry.role != Role::Admitted);
        if !paths.is_empty() && paths.iter().all(is_elsewhere) {
            return None;
        }
        let line = place.and_then(|place| place.line).map(|line| format!(", line {line}")).unwrap_or_default();
        let message =
            format!("{} asks for a person's review: \"{}\" ({}{line}).", scan.name(), filed.title, filed.rule);
        Some(FullNote::new(AddedNoteCode::FindingReview, message).about(paths.iter().cloned()))
    });
    notes.collect()
}

fn note(one: &Classified) -> Option<FullNote> {
    let title = &one.filed.title;
    let note = match (one.class(), &one.filed.withdrawn) {
        (Class::SelfNegating, _) => {
            FullNote::new(NoteCode::FindingSelfNegating, format!("\"{title}\" says that nothing is wrong."))
        }
        (Class::Withdrawn, Some(why)) => {
            FullNote::new(NoteCode::FindingWithdrawn, format!("The agent filed \"{title}\" and then deleted it: {why}"))
        }
        _ => one.waiver_note.clone()?,
    };
    Some(note.about(one.full.finding.path.clone()))
}
