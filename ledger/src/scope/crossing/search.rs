//! Finds the edits of one side that the other side may move, link to or turn into code.

use std::cell::LazyCell;
use std::collections::{BTreeSet, HashSet};
use std::io::Read;

use scanseal_schemas::content::TraitFinder;
use scanseal_schemas::manifest::Mode;
use scanseal_schemas::{ObjectId, RepoPath};

use super::side::{Side, content, name_through};
use crate::scope::aliases::{self, Alias};
use crate::scope::configuration::folders_above;
use crate::scope::demand::Demand;
use crate::scope::lines::LARGEST_TEXT;
use crate::scope::{Error, Git, Merger, Object, Rules};

/// Past these, an edit is taken to reach every name that is left.
const MOST_COMPARISONS: usize = 100_000;
const MOST_MERGES: usize = 500;
/// A byte-order mark and `#!`.
const SCRIPT_MARK_BYTES: usize = 5;

pub(super) struct Search<'a> {
    git: &'a Git,
    rules: &'a Rules<'a>,
    fork: ObjectId,
    merger: Option<Merger>,
    comparisons: usize,
    merges: usize,
}

impl<'a> Search<'a> {
    pub(super) fn new(git: &'a Git, rules: &'a Rules<'a>, fork: ObjectId) -> Self {
        Self { git, rules, fork, merger: None, comparisons: 0, merges: 0 }
    }

    /// The editor's files that the mover may take to a name that needs another scan.
    pub(super) fn carried(&mut self, editor: &Side, mover: &Side) -> Result<BTreeSet<RepoPath>, Error> {
        let rules = self.rules;
        let old_links = self.old_links_to_new_names(editor, mover)?;
        let demands_at = |path: &RepoPath| {
            let through_old = old_links
                .iter()
                .filter_map(|alias| Some((alias, rules.demand(&name_through(&alias.name, &alias.path, path)?))));
            let links = editor.names_for(path).chain(mover.names_for(path));
            (rules.demand(path), Vec::from_iter(links.map(|name| rules.demand(&name))), Vec::from_iter(through_old))
        };
        let added = LazyCell::new(|| Vec::from_iter(mover.added().map(|(path, blob)| (demands_at(path), blob))));
        let folders = BTreeSet::from_iter(mover.added().flat_map(|(path, _)| folders_above(path)));

        let mut carried = BTreeSet::new();
        for (path, edit) in editor.diff.iter().filter(|&(path, edit)| mover.diff.get(path) != Some(edit)) {
            let met = LazyCell::new(|| rules.demand(path));
            let needs_more = |(own, links, old_links): &(Demand, Vec<Demand>, Vec<(&Alias, Demand)>)| {
                !met.does_for(own)
                    || !links.iter().all(|link| met.does_for_link(link))
                    // An edit within a linked folder was scanned under the name that it had through that link.
                    || !old_links.iter().all(|(link, new)| {
                        met.does_for_link(new)
                            || name_through(&link.name, &link.path, path).is_some_and(|old| rules.demand(&old).does_for(new))
                    })
            };
            let (old, new) = (content(edit.0), content(edit.1));
            let is_a_link = edit.1.is_some_and(|new| new.mode == Mode::SYMLINK);
            let is_linked =
                (old.or(new).is_some() || is_a_link) && mover.names_for(path).any(|name| rules.exposes(&name, path));
            let is_moved = match (old, new) {
                (Some(old), Some(new)) if old != new => {
                    let is_gone = mover.diff.get(path).is_some_and(|(_, left)| content(left).is_none());
                    let others = || added.iter().filter(|(demands, _)| needs_more(demands)).map(|&(_, blob)| blob);
                    is_gone && self.may_merge_into(old, new, others())?
                }
                (None, Some(_)) => {
                    let vacated = self.vacated_above(mover, path)?;
                    let may_matter = rules.uses_definitions() && !vacated.is_empty() && rules.may_be_exposed(path);
                    let links = if may_matter { self.git.link_map(mover.tree, &mover.diff)? } else { None };
                    // An old link may lead nowhere until the file arrives.
                    let fills_a_link = |name: &RepoPath| {
                        let mut waiting = links.iter().filter_map(|map| map.by_target.get(name)).flatten();
                        waiting.any(|link| rules.exposes(link, path))
                    };
                    vacated.iter().any(|folder| {
                        let inner = path.as_bytes().get(folder.as_bytes().len() + 1..).unwrap_or_default();
                        let mut names = folders.iter().map(|folder| RepoPath::new([folder, inner].concat()));
                        names.any(|name| self.is_spent() || needs_more(&demands_at(&name)) || fills_a_link(&name))
                    })
                }
                _ if is_a_link => {
                    let is_gone = self.git.vacated(self.fork, mover.tree, path)?.is_some();
                    // Git follows a link's rename only if its text is the same. A new link moves with its folder.
                    let may_be_it = |new: Object| edit.0.is_none_or(|old| old == new);
                    is_gone && mover.diff.iter().any(|(_, (old, new))| old.is_none() && new.is_some_and(may_be_it))
                }
                _ => false,
            };
            let is_edited = old.zip(new).is_some_and(|(old, new)| old != new) && !is_executable(edit.1);
            if is_linked || is_moved || (is_edited && self.makes_linked_prose_a_program(mover, path)?) {
                carried.insert(path.clone());
            }
        }
        Ok(carried)
    }

    fn makes_linked_prose_a_program(&self, mover: &Side, path: &RepoPath) -> Result<bool, Error> {
        Ok(mover.diff.get(path).is_some_and(|(_, new)| is_executable(new))
            && self.git.is_linked_prose(mover.tree, path, self.rules)?)
    }

    /// The old links behind which the mover may have put one of the editor's files.
    fn old_links_to_new_names(&self, editor: &Side, mover: &Side) -> Result<Vec<Alias>, Error> {
        // The search reads the whole tree.
        let may_matter = self.rules.uses_definitions()
            && mover.diff.iter().any(|(_, (old, new))| old.is_some() && content(new).is_none())
            && editor.diff.paths().any(|path| self.rules.may_be_exposed(path));
        let found = if may_matter { aliases::of(self.git, &mover.diff, mover.tree, self.rules)? } else { Vec::new() };
        Ok(found.into_iter().filter(|alias| !alias.leads_up).collect())
    }

    /// The files that the base has made programs, and that the change edits as data or may have renamed to data.
    pub(super) fn made_code(&mut self, change: &Side, branch: &Side) -> Result<Vec<RepoPath>, Error> {
        let rules = self.rules;
        let is_data = |path: &RepoPath| rules.demand(path).is_taken_for_data;
        let added_data =
            LazyCell::new(|| Vec::from_iter(change.added().filter(|(path, _)| is_data(path)).map(|(_, blob)| blob)));
        let mut paths = Vec::new();
        for (path, (old, theirs)) in branch.diff.iter() {
            let Some((_, ours)) = change.diff.get(path).filter(|&(_, ours)| ours != theirs) else { continue };
            let (Some(before), Some(after)) = (content(old), content(theirs)) else { continue };
            let is_moved = content(ours).is_none();
            let involves_data = if is_moved { !added_data.is_empty() } else { is_data(path) };
            if involves_data
                && ((is_executable(theirs) && !is_executable(old))
                    || (self.is_script(after)? && !self.is_script(before)?))
                && (!is_moved || self.may_merge_into(before, after, added_data.iter().copied())?)
            {
                paths.push(path.clone());
            }
        }
        Ok(paths)
    }

    fn is_script(&self, blob: ObjectId) -> Result<bool, Error> {
        let mut finder = TraitFinder::default();
        self.git.for_each_blob(&[blob], |_, _, content| {
            // A blob that breaks off is reported when git's answer is read to its end.
            finder.update(&Vec::from_iter(Read::bytes(content).map_while(Result::ok).take(SCRIPT_MARK_BYTES)));
            Ok(())
        })?;
        Ok(finder.finish().is_script)
    }

    /// The folders with which a new file may move. If the nearest was only emptied, git goes by the next.
    fn vacated_above(&self, mover: &Side, path: &RepoPath) -> Result<Vec<RepoPath>, Error> {
        let mut folders = Vec::new();
        let mut place = path.clone();
        while let Some(folder) = self.git.vacated(self.fork, mover.tree, &place)? {
            place = RepoPath::new(folder.folder().strip_suffix(b"/").unwrap_or_default());
            folders.push(folder);
        }
        Ok(folders)
    }

    /// Whether an edit may merge into one of these files without a conflict, were git to take that file for the old one.
    /// A conflict needs a new commit, and so a new scan.
    fn may_merge_into(
        &mut self,
        old: ObjectId,
        edited: ObjectId,
        others: impl Iterator<Item = ObjectId>,
    ) -> Result<bool, Error> {
        let mut others = others.peekable();
        if others.peek().is_none() {
            return Ok(false);
        }
        let Some(old_text) = self.git.blob(old, LARGEST_TEXT)? else { return Ok(true) };
        let old_pairs = HashSet::<_>::from_iter(neighbours(&old_text));
        for other in others {
            let Some(text) = self.git.blob(other, LARGEST_TEXT)?.filter(|_| !self.is_spent()) else { return Ok(true) };
            // Edits that touch conflict, so a merge needs at least two neighbouring lines that both files have.
            if !neighbours(&text).any(|pair| old_pairs.contains(&pair)) {
                continue;
            }
            self.merges += 1;
            let merger = match &mut self.merger {
                Some(merger) => merger,
                unopened => unopened.insert(Merger::open(self.git)?),
            };
            if self.merges > MOST_MERGES || !merger.surely_conflicts([other, old, edited])? {
                return Ok(true);
            }
        }
        Ok(false)
    }

    fn is_spent(&mut self) -> bool {
        self.comparisons += 1;
        self.comparisons > MOST_COMPARISONS
    }
}

/// Each line with the next. The start and the end of the text count as lines.
fn neighbours(text: &[u8]) -> impl Iterator<Item = (&[u8], &[u8])> {
    let (lines, edge) = (text.split_inclusive(|&byte| byte == b'\n'), [&b""[..]]);
    edge.into_iter().chain(lines.clone()).zip(lines.chain(edge))
}

fn is_executable(object: Option<Object>) -> bool {
    object.is_some_and(|object| object.mode == Mode::EXECUTABLE)
}
