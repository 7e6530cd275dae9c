//! Edits that a merge would carry to a name under which they were not scanned, through the other side's renames and
//! links. Which renames git will see is not guessed: a change can steer its choice.

use std::cell::LazyCell;
use std::collections::{BTreeSet, HashSet};
use std::io::Read;

use scanseal_schemas::content::TraitFinder;
use scanseal_schemas::manifest::Mode;
use scanseal_schemas::{ObjectId, RepoPath};

use super::aliases::{self, Alias};
use super::configuration::folders_above;
use super::demand::Demand;
use super::lines::LARGEST_TEXT;
use super::links::{Links, Lookup, below, holds, resolve};
use super::{Diff, Error, Git, Merger, Object, Rules};

/// Past these, an edit is taken to reach every name that is left.
const MOST_COMPARISONS: usize = 100_000;
const MOST_MERGES: usize = 500;
/// A byte-order mark and `#!`.
const SCRIPT_MARK_BYTES: usize = 5;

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

        let mut search = Search { git, rules, fork, merger: None, comparisons: 0, merges: 0 };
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

/// What one side did since the fork.
struct Side {
    tree: ObjectId,
    diff: Diff,
    /// The links that it adds, changes or redirects, and where each leads after the merge.
    links: Vec<(RepoPath, Option<RepoPath>)>,
}

impl Side {
    fn of(git: &Git, fork: ObjectId, tree: ObjectId, merged: Lookup) -> Result<Self, Error> {
        let diff = git.diff(Some(fork), tree)?;
        let mut links = Vec::new();
        for (link, _) in diff.iter().filter(|(_, (_, new))| new.is_some_and(|new| new.mode == Mode::SYMLINK)) {
            links.push((link.clone(), resolve(git, merged, link)?.map(|(path, _)| path)));
        }
        Ok(Self { tree, diff, links })
    }

    /// The old links that lead through a link that it changes or, as `x/../a` does, through a folder that it adds.
    fn redirected_links(
        &self,
        git: &Git,
        rules: &Rules,
        fork: ObjectId,
        other: &Self,
    ) -> Result<BTreeSet<RepoPath>, Error> {
        // The search reads the whole tree.
        let may_matter = rules.uses_definitions()
            && self.may_redirect(git, fork)?
            && (other.diff.paths().any(|path| rules.may_be_exposed(path)) || other.may_redirect(git, fork)?);
        let mut links = BTreeSet::new();
        if may_matter && let Some(map) = git.link_map(self.tree, &self.diff)? {
            links.extend(self.diff.paths().filter_map(|path| map.by_hop.get(path)).flatten().cloned());
            for (folder, through) in &map.by_detour {
                if !has_folder(git, fork, folder)? && has_folder(git, self.tree, folder)? {
                    links.extend(through.iter().cloned());
                }
            }
        }
        links.retain(|link| self.diff.get(link).is_none());
        Ok(links)
    }

    /// Whether it adds or changes a link, or adds a folder.
    fn may_redirect(&self, git: &Git, fork: ObjectId) -> Result<bool, Error> {
        for (path, (old, new)) in self.diff.iter() {
            let folder = path.folder().strip_suffix(b"/").filter(|_| old.is_none());
            if new.is_some_and(|new| new.mode == Mode::SYMLINK)
                || folder.map(|folder| has_folder(git, fork, &RepoPath::new(folder))).transpose()? == Some(false)
            {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// The names that its links give a file.
    fn names_for(&self, path: &RepoPath) -> impl Iterator<Item = RepoPath> {
        self.links.iter().filter_map(move |(link, target)| name_through(link, target.as_ref()?, path))
    }

    /// Any of these may be a file's new name.
    fn added(&self) -> impl Iterator<Item = (&RepoPath, ObjectId)> {
        self.diff.iter().filter_map(|(path, (old, new))| Some((path, content(new).filter(|_| content(old).is_none())?)))
    }
}

/// The name that a link gives a file, if its target is that file or a folder above it.
fn name_through(link: &RepoPath, target: &RepoPath, path: &RepoPath) -> Option<RepoPath> {
    match path.as_bytes().strip_prefix(target.as_bytes())? {
        b"" => Some(link.clone()),
        inner if target.as_bytes().is_empty() => Some(below(link, &RepoPath::new(inner))),
        inner => Some(below(link, &RepoPath::new(inner.strip_prefix(b"/")?))),
    }
}

fn has_folder(git: &Git, tree: ObjectId, path: &RepoPath) -> Result<bool, Error> {
    Ok(git.lookup(tree, path)?.and_then(Object::as_tree).is_some())
}

fn content(object: Option<Object>) -> Option<ObjectId> {
    object.filter(|object| object.mode.is_file()).map(|object| object.id)
}

fn is_executable(object: Option<Object>) -> bool {
    object.is_some_and(|object| object.mode == Mode::EXECUTABLE)
}

struct Search<'a> {
    git: &'a Git,
    rules: &'a Rules<'a>,
    fork: ObjectId,
    merger: Option<Merger>,
    comparisons: usize,
    merges: usize,
}

impl Search<'_> {
    /// The editor's files that the mover may take to a name that needs another scan.
    fn carried(&mut self, editor: &Side, mover: &Side) -> Result<BTreeSet<RepoPath>, Error> {
        let rules = self.rules;
        let old_links = self.old_links_to_new_names(editor, mover)?;
        let demands_at = |path: &RepoPath| {
            let through_old = old_links.iter().filter_map(|alias| {
                Some((alias.path.clone(), rules.demand(&name_through(&alias.name, &alias.path, path)?)))
            });
            let links = editor.names_for(path).chain(mover.names_for(path));
            (rules.demand(path), Vec::from_iter(links.map(|name| rules.demand(&name))), Vec::from_iter(through_old))
        };
        let added = LazyCell::new(|| Vec::from_iter(mover.added().map(|(path, blob)| (demands_at(path), blob))));
        let folders = BTreeSet::from_iter(mover.added().flat_map(|(path, _)| folders_above(path)));

        let mut carried = BTreeSet::new();
        for (path, edit) in editor.diff.iter().filter(|&(path, edit)| mover.diff.get(path) != Some(edit)) {
            let met = LazyCell::new(|| rules.demand(path));
            let needs_more = |(own, links, old_links): &(Demand, Vec<Demand>, Vec<(RepoPath, Demand)>)| {
                !met.does_for(own)
                    || !links.iter().all(|link| met.does_for_link(link))
                    // An edit within a linked folder was scanned through that link.
                    || !old_links.iter().all(|(target, link)| holds(target, path) || met.does_for_link(link))
            };
            let (old, new) = (content(edit.0), content(edit.1));
            let is_linked = old.or(new).is_some() && mover.names_for(path).any(|name| rules.exposes(&name, path));
            let is_moved = match (old, new) {
                (Some(old), Some(new)) if old != new => {
                    let is_gone = mover.diff.get(path).is_some_and(|(_, left)| content(left).is_none());
                    let others = || added.iter().filter(|(demands, _)| needs_more(demands)).map(|&(_, blob)| blob);
                    is_gone && self.may_merge_into(old, new, others())?
                }
                (None, Some(_)) => self.vacated_above(mover, path)?.iter().any(|folder| {
                    let inner = path.as_bytes().get(folder.as_bytes().len() + 1..).unwrap_or_default();
                    let mut names = folders.iter().map(|folder| RepoPath::new([folder, inner].concat()));
                    names.any(|name| self.is_spent() || needs_more(&demands_at(&name)))
                }),
                _ if edit.1.is_some_and(|new| new.mode == Mode::SYMLINK) => {
                    let is_gone = self.git.vacated(self.fork, mover.tree, path)?.is_some();
                    // Git follows a link's rename only if its text is the same. A new link moves with its folder.
                    let may_be_it = |new: Object| edit.0.is_none_or(|old| old == new);
                    is_gone && mover.diff.iter().any(|(_, (old, new))| old.is_none() && new.is_some_and(may_be_it))
                }
                _ => false,
            };
            carried.extend((is_linked || is_moved).then(|| path.clone()));
        }
        Ok(carried)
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
    fn made_code(&mut self, change: &Side, branch: &Side) -> Result<Vec<RepoPath>, Error> {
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
