//! What the change or the base did since the fork, and where its links lead after the merge.

use std::collections::BTreeSet;

use scanseal_schemas::manifest::Mode;
use scanseal_schemas::{ObjectId, RepoPath};

use crate::scope::links::{Lookup, below, resolve};
use crate::scope::{Diff, Error, Git, Object, Rules, aliases};

pub(super) struct Side {
    pub(super) tree: ObjectId,
    pub(super) diff: Diff,
    /// The links that it adds, changes or redirects, and where each leads after the merge.
    pub(super) links: Vec<(RepoPath, Option<RepoPath>)>,
}

impl Side {
    pub(super) fn of(git: &Git, fork: ObjectId, tree: ObjectId, merged: Lookup) -> Result<Self, Error> {
        let diff = git.diff(Some(fork), tree)?;
        let mut links = Vec::new();
        for (link, _) in diff.iter().filter(|(_, (_, new))| new.is_some_and(|new| new.mode == Mode::SYMLINK)) {
            links.push((link.clone(), resolve(git, merged, link)?.map(|(path, _)| path)));
        }
        Ok(Self { tree, diff, links })
    }

    /// The old links that lead through a link that it changes or, as `x/../a` does, through a folder that it adds.
    pub(super) fn redirected_links(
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
            // A link in a linked folder has a further name, which is new if either link is.
            let nested = aliases::of(git, &self.diff, self.tree, rules)?.into_iter();
            let nested = nested.filter(|alias| alias.is_new && !alias.leads_up && alias.name != alias.link);
            links.extend(nested.map(|alias| alias.name));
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
    pub(super) fn names_for(&self, path: &RepoPath) -> impl Iterator<Item = RepoPath> {
        self.links.iter().filter_map(move |(link, target)| name_through(link, target.as_ref()?, path))
    }

    /// Any of these may be a file's new name.
    pub(super) fn added(&self) -> impl Iterator<Item = (&RepoPath, ObjectId)> {
        self.diff.iter().filter_map(|(path, (old, new))| Some((path, content(new).filter(|_| content(old).is_none())?)))
    }
}

/// The name that a link gives a file, if its target is that file or a folder above it.
pub(super) fn name_through(link: &RepoPath, target: &RepoPath, path: &RepoPath) -> Option<RepoPath> {
    match path.as_bytes().strip_prefix(target.as_bytes())? {
        b"" => Some(link.clone()),
        inner if target.as_bytes().is_empty() => Some(below(link, &RepoPath::new(inner))),
        inner => Some(below(link, &RepoPath::new(inner.strip_prefix(b"/")?))),
    }
}

fn has_folder(git: &Git, tree: ObjectId, path: &RepoPath) -> Result<bool, Error> {
    Ok(git.lookup(tree, path)?.and_then(Object::as_tree).is_some())
}

pub(super) fn content(object: Option<Object>) -> Option<ObjectId> {
    object.filter(|object| object.mode.is_file()).map(|object| object.id)
}
