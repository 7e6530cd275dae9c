//! What can be said of a change without any evidence.

use scanseal_schemas::manifest::{Entry, Mode, Role, SourceClass, rule};
use scanseal_schemas::policy::definition::Definition;
use scanseal_schemas::policy::{EmptyKind, POLICY_PATH, Policy, Unassigned};
use scanseal_schemas::verdict::full::{AddedNoteCode, FullNote};
use scanseal_schemas::verdict::{Code, NoteCode, Reason};
use scanseal_schemas::{RepoPath, kinds};

use crate::facts::{ChangeFacts, Facts};
use crate::findings::is_newly_linked;
use crate::tally::Tally;

/// Whether the verdict depends on evidence. If not, there is no need to gather any.
pub fn needs_scan(policy: &Policy, change: &ChangeFacts) -> bool {
    Files::of(policy, change).need_a_scan()
}

pub(crate) fn check(facts: &Facts, tally: &mut Tally) {
    let files = Files::of(facts.policy, &facts.change);
    note_what_no_scanner_sees(&files, tally);
    // An invalid policy on the base branch would stop every later change.
    if let Some(why) = &facts.change.invalid_policy {
        let message = format!("The change would land an invalid policy: {why}.");
        tally.object(
            Reason::new(Code::ScopePolicy, message, "Correct it and push.").about([RepoPath::new(POLICY_PATH)]),
        );
    }
    // Git follows renames when it merges, so an edit can land under a name that needs another scan.
    if !facts.change.carried_edits.is_empty() {
        let message = "The base has moved, removed or linked to these paths, or made them programs, so the edits may land unscanned.";
        let hint = "Merge the base into the branch, or rebase it, and scan again.";
        tally.object(Reason::new(Code::StaleBase, message, hint).about(facts.change.carried_edits.clone()));
    }
    if !facts.change.carried_base_edits.is_empty() {
        let message = "The change moves or links to these files, which the base has changed, or the base redirects \
                       these links. So what lands would not have been scanned.";
        let hint = "Merge the base into the branch, or rebase it, and scan again.";
        tally.object(Reason::new(Code::StaleBase, message, hint).about(facts.change.carried_base_edits.clone()));
    }
    if files.need_a_scan() { check_assigned(&files, tally) } else { check_may_be_empty(&files, tally) }
}

struct Files<'a> {
    policy: &'a Policy,
    change: &'a ChangeFacts<'a>,
    scanners: Vec<Definition>,
}

impl<'a> Files<'a> {
    fn of(policy: &'a Policy, change: &'a ChangeFacts<'a>) -> Self {
        Self { policy, change, scanners: policy.definitions() }
    }

    fn need_a_scan(&self) -> bool {
        let mut files = self.change.manifest.files.iter();
        !self.change.rescans.is_empty() || files.any(|entry| self.is_assigned(entry) || self.lacks_a_scanner(entry))
    }

    fn paths(&self, keep: impl Fn(&Entry) -> bool) -> Vec<RepoPath> {
        self.change.manifest.files.iter().filter(|entry| keep(entry)).map(|entry| entry.path.clone()).collect()
    }

    fn is_assigned(&self, entry: &Entry) -> bool {
        match &self.scanners[..] {
            [] => entry.role == Role::Admitted,
            listed => listed.iter().any(|scanner| self.policy.must_cover(scanner, entry)),
        }
    }

    fn is_unassigned(&self, entry: &Entry) -> bool {
        entry.role == Role::Admitted && entry.size != Some(0) && !self.is_assigned(entry)
    }

    fn lacks_a_scanner(&self, entry: &Entry) -> bool {
        let refuses_it = || self.policy.unassigned() == Unassigned::RefuseCode && self.is_unseen_script(entry);
        (self.is_unassigned(entry) && !self.is_tolerated_data(entry))
            || (refuses_it() && !self.policy.scope.exclude.matches(&entry.path))
    }

    /// It starts with `#!`, and only its name, such as `bin/copyright`, keeps it from the scanners.
    fn is_unseen_script(&self, entry: &Entry) -> bool {
        has_a_harmless_name(entry)
            && entry.is_excluded()
            && entry.is_excluded_by_path()
            && self.change.traits_of(&entry.path).is_script
            && !self.is_assigned(entry)
    }

    fn is_tolerated_data(&self, entry: &Entry) -> bool {
        self.policy.unassigned() == Unassigned::RefuseCode
            && entry.mode != Some(Mode::EXECUTABLE)
            && !self.change.traits_of(&entry.path).is_script
            && entry.links.iter().chain([&entry.path]).all(kinds::holds_only_data)
    }

    /// The kinds that a change can count as when no scanner reads it. Deleting prose is a deletion, and a change to
    /// prose too.
    fn kinds_of(&self, entry: &Entry) -> &'static [EmptyKind] {
        match entry.role {
            Role::Deleted if entry.is_excluded_by_path() => &[EmptyKind::Deleted, EmptyKind::Excluded],
            Role::Deleted => &[EmptyKind::Deleted],
            Role::Excluded if entry.class == SourceClass::Link => &[EmptyKind::Link],
            // Emptying a file removes all that was in it.
            Role::Admitted if entry.size == Some(0) && entry.old_blob.is_some() => &[EmptyKind::Deleted],
            Role::Context if !entry.is_changed() => &[],
            Role::Admitted | Role::Excluded | Role::Context => &[EmptyKind::Excluded],
        }
    }
}

fn has_a_harmless_name(entry: &Entry) -> bool {
    matches!(entry.class, SourceClass::Prose | SourceClass::Image | SourceClass::Font)
}

fn note_what_no_scanner_sees(files: &Files, tally: &mut Tally) {
    let deleted = files.paths(|entry| entry.role == Role::Deleted);
    if !deleted.is_empty() {
        tally.note(FullNote::new(NoteCode::ScopeDeleted, "These were deleted, which no scanner sees.").about(deleted));
    }
    for (name, what) in [
        (rule::POLICY, "The policy changes. The base's version was applied"),
        (rule::SCANNER_CONFIGURATION, "A scanner's configuration changes. The scanner was given the base's version"),
        (rule::SYMLINK, "Symlinks change, and were not followed"),
        (rule::SUBMODULE, "Submodules change, and were not scanned"),
    ] {
        let excluded = files.paths(|entry| entry.role == Role::Excluded && entry.rule.as_deref() == Some(name));
        if !excluded.is_empty() {
            tally.note(FullNote::new(NoteCode::ScopeExcluded, format!("{what}; review this by hand.")).about(excluded));
        }
    }
    let unscanned = files.paths(|entry| {
        let is_harmless =
            has_a_harmless_name(entry) && (!files.is_unseen_script(entry) || files.lacks_a_scanner(entry));
        let is_excluded = entry.is_excluded() && entry.is_excluded_by_path();
        !is_harmless && (is_excluded || (files.is_unassigned(entry) && files.is_tolerated_data(entry)))
    });
    if !unscanned.is_empty() {
        let message = "These files change and land unscanned, as the policy allows.";
        tally.note(FullNote::new(AddedNoteCode::ScopeUnscanned, message).about(unscanned));
    }
}

fn check_may_be_empty(files: &Files, tally: &mut Tally) {
    let allowed = &files.policy.scope.allow_empty;
    let forbid = |kind: EmptyKind| {
        let message = format!("There is nothing to scan, and the policy does not let `{kind}` changes land alone.");
        let hint = format!("To allow them, add \"{kind}\" to `allow_empty` under [scope] in the base's policy.");
        Reason::new(Code::ScopeEmpty, message, hint)
    };
    if !files.change.manifest.files.iter().any(Entry::is_changed) {
        if files.change.commits == 0 {
            let message = "The head changes nothing: the base already has all of it.";
            tally.object(Reason::new(Code::ScopeEmpty, message, "Check that --head and --base name what you mean."));
        } else if !allowed.contains(&EmptyKind::Excluded) {
            // Such as a merge that only repairs history.
            tally.object(forbid(EmptyKind::Excluded));
        }
        return;
    }
    for &kind in EmptyKind::ALL {
        let forbidden = files.paths(|entry| {
            let kinds = files.kinds_of(entry);
            kinds.first() == Some(&kind) && !kinds.iter().any(|kind| allowed.contains(kind))
        });
        if !forbidden.is_empty() {
            tally.object(forbid(kind).about(forbidden));
        }
    }
}

fn check_assigned(files: &Files, tally: &mut Tally) {
    let (scripts, others) = (
        files.paths(|entry| files.lacks_a_scanner(entry) && entry.is_excluded()),
        files.paths(|entry| files.lacks_a_scanner(entry) && !entry.is_excluded()),
    );
    if !others.is_empty() {
        let is_behind_an_old_link = |entry: &Entry| !entry.links.is_empty() && !is_newly_linked(entry);
        let hint = match others.iter().filter_map(|path| files.change.manifest.entry(path)).any(is_behind_an_old_link) {
            true => {
                "A symlink on the base shows one under another name. In the base's policy, add them to a scanner's `paths`, \
                     or add both them and the symlink to `exclude`."
            }
            false => {
                "In the base's policy, add them to a scanner's `paths`, or, unless a symlink points to them, to `exclude`."
            }
        };
        tally.object(Reason::new(Code::CoverageUnassigned, "No scanner answers for these files.", hint).about(others));
    }
    if !scripts.is_empty() {
        let message = "These files start with `#!`, and their names keep them from every scanner.";
        let hint =
            "Rename them. Or, in the base's policy, add them to `include` and a scanner's `paths`, or to `exclude`.";
        tally.object(Reason::new(Code::CoverageUnassigned, message, hint).about(scripts));
    }
}
