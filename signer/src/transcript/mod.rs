//! Reduces an agent's transcript to how much of each changed file its model was shown.

mod follow;
mod runs;

use std::path::Path;
use std::rc::Rc;

use anyhow::Result;
use scanseal_scanners::transcript::{Essentials, Index, Meter};
use scanseal_schemas::manifest::Role;
use scanseal_schemas::observations::Observed;
use scanseal_schemas::policy::definition::Definition;

pub(crate) use self::follow::{Followed, follow};
pub(crate) use self::runs::StrixRuns;
use crate::Target;

/// A meter for the files of the scope, which the agent finds at `tree`.
pub(crate) fn meter(target: &Target, tree: &Path, scanner: &Definition, observed: &Observed) -> Result<Meter> {
    let mut index = Index::below(tree);
    for entry in target.scope.manifest.admitted() {
        match target.git.changed_lines(entry)? {
            Some(lines) => {
                let essentials = match target.scope.manifest.rules {
                    1 => Essentials::default(),
                    _ => Essentials { lines: lines.long_additions(), places_of_lost_code: lines.places_of_lost_code() },
                };
                index.add_with(&entry.path, lines.content(), &lines.numbers_to_review(), essentials);
            }
            None => index.add_too_large(&entry.path),
        }
    }
    // A scan that only deletions call for is asked to review the files that those leave.
    let files = &target.scope.manifest.files;
    let has_only_deletions =
        !files.iter().any(|entry| target.policy.must_cover(scanner, entry) && observed.was_asked_for(&entry.path));
    for entry in files.iter().filter(|entry| entry.role == Role::Context) {
        let is_to_review = has_only_deletions && scanner.rule.answers_for(entry);
        match is_to_review.then(|| target.git.changed_lines(entry)).transpose()? {
            Some(Some(lines)) => index.add(&entry.path, lines.content(), &lines.numbers_to_review()),
            Some(None) => index.add_too_large(&entry.path),
            None => index.add_unchanged(&entry.path),
        }
    }
    Ok(Meter::over(Rc::new(index)))
}
