//! Edits that a merge would carry to a name under which they were not scanned, through the other side's renames and
//! links. Which renames git will see is not guessed: a change can steer its choice.

mod search;
mod side;

use std::collections::BTreeSet;

use scanseal_schemas::{ObjectId, RepoPath};

use super::links::{Links, Lookup, resolve};
use super::{Error, Git, Rules};
use search::Search;
use side::Side;

/// The paths because of which the base must be merged in before a scan.
#[doc(hidden)]
#[derive(Default)]
pub struct Crossings {
    /// The change's edits that the base moves, links to or turns from data into code.
    pub of_the_change: BTreeSet<RepoPath>,
    /// The base's edits that the change moves or links to, and the links that lead elsewhere after the merge.
    pub of_the_base: BTreeSet<RepoPath>,
}

impl Crossings {
    /// Takes the trees of the three commits.
    pub fn of(git: &Git, rules: &Rules, fork: ObjectId, base: ObjectId, head: ObjectId) -> Result<Self, Error> {
        let merged = |path: &RepoPath| {
            let (old, theirs, ours) = (git.lookup(fork, path)?, git.lookup(base, path)?, git.lookup(head, path)?);
            Ok(if ours == old || (ours.is_none() && theirs != old) { theirs } else { ours })
        };
        let target_in = |tree, link: &RepoPath| -> Result<_, Error> {
            Ok(resolve(git, &|path| git.lookup(tree, path), link)?.map(|(path, _)| path))
        };
        let mut change = Side::of(git, fork, head, &merged)?;
        let mut branch = Side::of(git, fork, base, &merged)?;
        for link in change.redirected_links(git, rules, fork, &branch)? {
            change.links.push((link.clone(), resolve(git, &merged, &link)?.map(|(path, _)| path)));
        }
        for link in branch.redirected_links(git, rules, fork, &change)? {
            let target = resolve(git, &merged, &link)?.map(|(path, _)| path);
            // If it leads to the same place at the head, the change was scanned under its name.
            if target != target_in(head, &link)? {
                branch.links.push((link, target));
            }
        }
        branch.links.retain(|(link, _)| change.diff.get(link).is_none());

        let mut search = Search::new(git, rules, fork);
        let mut of_the_change = search.carried(&change, &branch)?;
        // Nothing is left to scan of what the change deletes.
        of_the_change.retain(|path| change.diff.get(path).is_some_and(|(_, new)| new.is_some()));
        let mut of_the_base = search.carried(&branch, &change)?;
        for path in search.made_code(&change, &branch)? {
            let is_kept = change.diff.get(&path).is_some_and(|(_, new)| new.is_some());
            if is_kept {
                of_the_change.insert(path)
            } else {
                of_the_base.insert(path)
            };
        }

        let mut links = Links::new(git, head, rules);
        let mut exposes = |lookup: Lookup, link: &RepoPath| -> Result<bool, Error> {
            let Some((path, target)) = resolve(git, lookup, link)? else { return Ok(false) };
            Ok(links.exposed_as(link, path, target)?.iter().any(|file| rules.exposes(&file.name, &file.path)))
        };
        for (link, target) in &change.links {
            // The scope holds the target of an old link only if the link exposes it.
            if *target != target_in(head, link)?
                && (change.diff.get(link).is_some()
                    || exposes(&merged, link)?
                    || exposes(&|path| git.lookup(head, path), link)?)
            {
                of_the_base.insert(link.clone());
            }
        }
        // Together, the two sides can lead a link to a file that neither was scanned with.
        for (link, target) in branch.links.iter().filter(|_| rules.uses_definitions()) {
            let is_named = target.as_ref().is_some_and(|target| of_the_change.contains(target));
            if !is_named && *target != target_in(base, link)? && exposes(&merged, link)? {
                of_the_base.insert(link.clone());
            }
        }
        Ok(Self { of_the_change, of_the_base })
    }
}

impl Git {
    /// The path, or the nearest folder above it that `before` has, if `after` has lost it. A new file moves with that
    /// folder.
    #[doc(hidden)]
    pub fn vacated(&self, before: ObjectId, after: ObjectId, path: &RepoPath) -> Result<Option<RepoPath>, Error> {
        let path = path.as_bytes();
        let ends = (1..=path.len()).rev().filter(|&end| end == path.len() || path[end] == b'/');
        for place in ends.map(|end| RepoPath::new(&path[..end])) {
            if let Some(old) = self.lookup(before, &place)? {
                let is_lost = self.lookup(after, &place)?.is_none_or(|new| new.mode.is_file() != old.mode.is_file());
                return Ok(is_lost.then_some(place));
            }
        }
        Ok(None)
    }
}
