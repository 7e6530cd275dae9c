//! What can be said of a change without any evidence.

use anyhow::Result;
use scanseal_schemas::RepoPath;
use scanseal_schemas::manifest::{Entry, Role, SourceClass, rule};
use scanseal_schemas::policy::{EmptyKind, POLICY_PATH, Policy};
use scanseal_schemas::verdict::{Code, Note, NoteCode, Reason};

use crate::judgement::Tally;
use crate::{Case, policy_file};

pub(super) const NOTHING_TO_SCAN: &str = "No changed file is for a scanner to read, and the policy allows that.";

#[derive(PartialEq, Eq)]
pub(super) enum Needs {
    Scan,
    NoScan,
}

pub(super) fn check(case: &Case, tally: &mut Tally) -> Result<Needs> {
    note_what_no_scanner_sees(case, tally);
    check_landing_policy(case, tally)?;
    check_exclusions_stay_put(case, tally)?;
    if case.scope.manifest.admitted().all(|entry| entry.size == Some(0) && !is_assigned(case, entry)) {
        check_may_be_empty(case, tally);
        return Ok(Needs::NoScan);
    }
    check_assigned(case, tally);
    Ok(Needs::Scan)
}

fn paths<'a>(case: &'a Case, keep: impl Fn(&Entry) -> bool + 'a) -> Vec<RepoPath> {
    case.scope.manifest.files.iter().filter(|entry| keep(entry)).map(|entry| entry.path.clone()).collect()
}

fn note_what_no_scanner_sees(case: &Case, tally: &mut Tally) {
    let deleted = paths(case, |entry| entry.role == Role::Deleted);
    if !deleted.is_empty() {
        tally.note(Note::new(NoteCode::ScopeDeleted, "These were deleted, which no scanner sees.").about(deleted));
    }
    for (name, what) in [
        (rule::POLICY, "The policy changes. The base's version was applied"),
        (rule::SCANNER_CONFIGURATION, "A scanner's configuration changes. The scanner was given the base's version"),
        (rule::SYMLINK, "Symlinks change, and were not followed"),
        (rule::SUBMODULE, "Submodules change, and were not scanned"),
    ] {
        let excluded = paths(case, |entry| entry.role == Role::Excluded && entry.rule.as_deref() == Some(name));
        if !excluded.is_empty() {
            tally.note(Note::new(NoteCode::ScopeExcluded, format!("{what}; review this by hand.")).about(excluded));
        }
    }
}

/// An invalid policy on the base branch would stop every later change.
fn check_landing_policy(case: &Case, tally: &mut Tally) -> Result<()> {
    let is_touched = |entry: &Entry| entry.is_changed() && entry.path.as_bytes().starts_with(POLICY_PATH.as_bytes());
    if case.scope.manifest.files.iter().any(is_touched)
        && let Some(file) = case.git.lookup(case.scope.revisions.head.tree, &RepoPath::new(POLICY_PATH))?
        && let Err(why) = policy_file::text(case.git, file)?.and_then(|text| Policy::parse(&text))
    {
        let message = format!("The change would land an invalid policy: {why}.");
        tally.object(
            Reason::new(Code::ScopePolicy, message, "Correct it and push.").about([RepoPath::new(POLICY_PATH)]),
        );
    }
    Ok(())
}

/// Git follows renames when it merges, so an excluded edit can land in a file that is not excluded.
fn check_exclusions_stay_put(case: &Case, tally: &mut Tally) -> Result<()> {
    let revisions = &case.scope.revisions;
    if revisions.base.tree == revisions.merge_base.tree {
        return Ok(());
    }
    let mut moved = Vec::new();
    for entry in case.scope.manifest.files.iter().filter(|entry| entry.role == Role::Excluded) {
        // A new file moves with the nearest folder that was there before it.
        let path = entry.path.as_bytes();
        let ends = (1..=path.len()).rev().filter(|&end| end == path.len() || path[end] == b'/');
        for place in ends.map(|end| RepoPath::new(&path[..end])) {
            let Some(before) = case.git.lookup(revisions.merge_base.tree, &place)? else { continue };
            let after = case.git.lookup(revisions.base.tree, &place)?;
            if after.is_none_or(|after| after.mode.is_file() != before.mode.is_file()) {
                moved.push(entry.path.clone());
            }
            break;
        }
    }
    if !moved.is_empty() {
        let message =
            "The base has moved or removed these excluded paths, so the edits may land in other files, unscanned.";
        let hint = "Merge the base into the branch, or rebase it, and scan again.";
        tally.object(Reason::new(Code::StaleBase, message, hint).about(moved));
    }
    Ok(())
}

fn check_may_be_empty(case: &Case, tally: &mut Tally) {
    if !case.scope.manifest.files.iter().any(Entry::is_changed) {
        let message = "The head changes nothing: the base already has all of it.";
        return tally.object(Reason::new(
            Code::ScopeEmpty,
            message,
            "Check that --head and --base name what you mean.",
        ));
    }
    let allowed = &case.policy.scope.allow_empty;
    for &kind in EmptyKind::ALL {
        let is_forbidden = |entry: &Entry| {
            let kinds = kinds_of(entry);
            kinds.first() == Some(&kind) && !kinds.iter().any(|kind| allowed.contains(kind))
        };
        let forbidden = paths(case, is_forbidden);
        if !forbidden.is_empty() {
            let message = format!("There is nothing to scan, and the policy does not let `{kind}` changes land alone.");
            let hint = format!("To allow them, add \"{kind}\" to `allow_empty` under [scope] in the base's policy.");
            tally.object(Reason::new(Code::ScopeEmpty, message, hint).about(forbidden));
        }
    }
}

/// The kinds that a change can count as. Deleting prose is a deletion, and a change to prose too.
fn kinds_of(entry: &Entry) -> &'static [EmptyKind] {
    let is_excluded_by_path = entry.rule.as_deref().is_some_and(|rule| !rule.starts_with("builtin:"));
    match entry.role {
        Role::Deleted if is_excluded_by_path => &[EmptyKind::Deleted, EmptyKind::Excluded],
        Role::Deleted => &[EmptyKind::Deleted],
        Role::Excluded if entry.class == SourceClass::Link => &[EmptyKind::Link],
        Role::Excluded => &[EmptyKind::Excluded],
        // Only an empty file that is for no scanner gets here, such as a new `.gitkeep`.
        Role::Admitted if entry.old_blob.is_none() => &[EmptyKind::Excluded],
        Role::Admitted => &[EmptyKind::Deleted],
        Role::Context => &[],
    }
}

fn is_assigned(case: &Case, entry: &Entry) -> bool {
    case.policy.scanners.is_empty() || case.policy.scanners.iter().any(|rule| rule.answers_for(entry))
}

fn check_assigned(case: &Case, tally: &mut Tally) {
    let unassigned =
        paths(case, |entry| entry.role == Role::Admitted && entry.size != Some(0) && !is_assigned(case, entry));
    if !unassigned.is_empty() {
        let hint =
            "In the base's policy, add them to a scanner's `paths`, or, unless a symlink points to them, to `exclude`.";
        tally.object(
            Reason::new(Code::CoverageUnassigned, "No scanner answers for these files.", hint).about(unassigned),
        );
    }
}
