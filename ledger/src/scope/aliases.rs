//! The further names that files and folders have through links which a change leaves alone.
//!
//! An old link shows whatever a change puts at its target, and can lead through a link that the change adds.

use std::cell::RefCell;
use std::collections::BTreeMap;

use scanseal_schemas::manifest::Mode;
use scanseal_schemas::{ObjectId, RepoPath, limits};

use super::links::{below, resolve};
use super::{Diff, Error, Git, Object};

/// How many links to folders may lie on the way to a link. Folders that link to each other give names without end.
const MOST_NESTING: usize = 2;

/// One more name of a file or a folder.
pub(super) struct Alias {
    pub(super) name: RepoPath,
    /// The link that `name` is, or starts with.
    pub(super) link: RepoPath,
    pub(super) path: RepoPath,
    pub(super) target: Object,
    /// Whether it may have led elsewhere, or nowhere, before the change.
    pub(super) is_new: bool,
}

impl Alias {
    /// The entries of a map that lie below the target, each with the name that it has through this alias.
    pub(super) fn names_in<'a, T>(
        &'a self,
        map: &'a BTreeMap<RepoPath, T>,
    ) -> impl Iterator<Item = (RepoPath, &'a RepoPath, &'a T)> {
        within(&self.path, map).map(|(inner, path, value)| (below(&self.name, &inner), path, value))
    }
}

/// Every alias in the head, but for the changed links themselves.
pub(super) fn of(git: &Git, diff: &Diff, head: ObjectId) -> Result<Vec<Alias>, Error> {
    let mut links = BTreeMap::new();
    for link in git.links_below(head)? {
        links.extend(follow(git, diff, head, &link)?.map(|alias| (link, alias)));
    }
    let mut nested = Vec::new();
    for outer in links.values() {
        add_nested(outer, &links, MOST_NESTING, &mut nested)?;
    }
    Ok(links.into_values().filter(|alias| diff.get(&alias.link).is_none()).chain(nested).collect())
}

fn follow(git: &Git, diff: &Diff, head: ObjectId, link: &RepoPath) -> Result<Option<Alias>, Error> {
    let passed = RefCell::new(Vec::new());
    let lookup = |path: &RepoPath| {
        let found = git.lookup(head, path)?;
        passed.borrow_mut().extend(found.map(|object| (path.clone(), object.mode)));
        Ok(found)
    };
    let Some((path, target)) = resolve(git, &lookup, link)? else { return Ok(None) };
    let passed = passed.into_inner();
    let hops = || passed.iter().filter(|(_, mode)| *mode == Mode::SYMLINK).map(|(hop, _)| hop);
    // `x/../a.txt` leads nowhere until there is a folder `x`.
    let may_be_a_new_detour = |folder: &RepoPath| {
        !hops().chain([&path]).any(|end| holds(folder, end))
            && within(folder, &diff.0).any(|(.., (old, _))| old.is_none())
    };
    let is_new = hops().any(|hop| diff.get(hop).is_some())
        || passed.iter().any(|(folder, mode)| *mode == Mode::TREE && may_be_a_new_detour(folder));
    Ok(Some(Alias { name: link.clone(), link: link.clone(), path, target, is_new }))
}

/// The links in a linked folder get further names too.
fn add_nested(
    outer: &Alias,
    links: &BTreeMap<RepoPath, Alias>,
    depth: usize,
    nested: &mut Vec<Alias>,
) -> Result<(), Error> {
    for (name, _, inner) in outer.names_in(links).filter(|(.., inner)| !holds(&inner.path, &outer.path)) {
        let is_new = outer.is_new || inner.is_new;
        let alias = Alias { name, link: outer.link.clone(), path: inner.path.clone(), target: inner.target, is_new };
        if depth > 1 {
            add_nested(&alias, links, depth - 1, nested)?;
        }
        nested.push(alias);
        if nested.len() > limits::CHANGED_FILES {
            return Err(Error::TooManyFiles);
        }
    }
    Ok(())
}

/// The entries below a folder, each with its path within it.
fn within<'a, T>(
    folder: &RepoPath,
    map: &'a BTreeMap<RepoPath, T>,
) -> impl Iterator<Item = (RepoPath, &'a RepoPath, &'a T)> + use<'a, T> {
    let prefix = below(folder, &RepoPath::new(""));
    map.range(prefix.clone()..).map_while(move |(path, value)| {
        Some((RepoPath::new(path.as_bytes().strip_prefix(prefix.as_bytes())?), path, value))
    })
}

/// Whether a path is this folder, or lies below it.
fn holds(folder: &RepoPath, path: &RepoPath) -> bool {
    folder == path || path.as_bytes().starts_with(below(folder, &RepoPath::new("")).as_bytes())
}
