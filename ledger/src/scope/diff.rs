//! The difference between two trees. It is computed here, so that no git setting can hide a path.

use std::cmp::Ordering;
use std::collections::{BTreeMap, BTreeSet};

use scanseal_schemas::manifest::{Manifest, Mode};
use scanseal_schemas::{ObjectId, RepoPath, Sha256, Sha256Hasher, limits};

use super::{Error, Git, Object, Rules};

pub(super) const LONGEST_PATH: usize = 4096;
/// A few kilobytes of trees that name each other can describe billions of folders.
const MOST_ENTRIES: usize = 50 * limits::CHANGED_FILES;

/// Each changed path with what it was and what it is. Renames are a deletion and an addition.
#[derive(Clone, Debug, Default)]
pub struct Diff(
    pub(super) BTreeMap<RepoPath, (Option<Object>, Option<Object>)>,
    /// The two trees, if this is known to be the whole of their difference.
    Option<[ObjectId; 2]>,
);

impl Diff {
    /// Whether nothing changed.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// The changed paths, sorted.
    #[doc(hidden)]
    pub fn paths(&self) -> impl Iterator<Item = &RepoPath> {
        self.0.keys()
    }

    /// The changed files that are admitted under their own names.
    pub fn admitted(&self, rules: &Rules) -> Vec<RepoPath> {
        let is_admitted = |path, new: Option<Object>| new.is_some_and(|new| rules.exclusion(path, new.mode).is_none());
        self.0.iter().filter(|(path, (_, new))| is_admitted(path, *new)).map(|(path, _)| path.clone()).collect()
    }

    /// The change set's digest, which is the same on any base that has the same old files.
    pub fn digest(&self) -> Sha256 {
        let mut hasher = Sha256Hasher::default();
        hasher.field("scanseal.change-set/v1");
        for (path, (old, new)) in &self.0 {
            hasher.field(path.as_bytes());
            for side in [old, new] {
                hasher.field(side.map_or(0, |object| object.mode.0).to_be_bytes());
                hasher.field(side.as_ref().map_or(&[][..], |object| object.id.as_bytes()));
            }
        }
        hasher.finish()
    }

    /// The two trees that were compared, if no link differs between them.
    pub(super) fn trees_with_the_same_links(&self) -> Option<[ObjectId; 2]> {
        let mut objects = self.0.values().flat_map(|&(old, new)| [old, new]).flatten();
        self.1.filter(|_| objects.all(|object| object.mode != Mode::SYMLINK))
    }

    /// Makes this the difference across `earlier` and then itself.
    pub fn extend_back(&mut self, earlier: &Diff) {
        self.1 = None;
        for (path, &(old, middle)) in &earlier.0 {
            let new = self.0.remove(path).map_or(middle, |(_, new)| new);
            if old != new {
                self.0.insert(path.clone(), (old, new));
            }
        }
    }
}

#[doc(hidden)]
impl Diff {
    /// The change that a manifest describes.
    pub fn of_manifest(manifest: &Manifest) -> Self {
        let object = |mode: Option<Mode>, id: Option<ObjectId>| Some(Object { mode: mode?, id: id? });
        let changed = manifest.files.iter().filter(|entry| entry.is_changed());
        let edits = changed.map(|entry| {
            (entry.path.clone(), (object(entry.old_mode, entry.old_blob), object(entry.mode, entry.blob)))
        });
        Self(edits.collect(), None)
    }

    /// What a path was and what it is, if it changed.
    pub fn get(&self, path: &RepoPath) -> Option<(Option<Object>, Option<Object>)> {
        self.0.get(path).copied()
    }

    pub fn iter(&self) -> impl Iterator<Item = (&RepoPath, (Option<Object>, Option<Object>))> {
        self.0.iter().map(|(path, edit)| (path, *edit))
    }

    pub fn without(&self, paths: &BTreeSet<RepoPath>) -> Self {
        let kept = self.iter().filter(|(path, _)| !paths.contains(*path));
        Self(kept.map(|(path, edit)| (path.clone(), edit)).collect(), None)
    }
}

type Visit<'a> = dyn FnMut(RepoPath, Option<Object>, Option<Object>) -> Result<(), Error> + 'a;

impl Git {
    /// What changed from one tree, or from nothing, to another.
    pub fn diff(&self, old: Option<ObjectId>, new: ObjectId) -> Result<Diff, Error> {
        let mut diff = Diff(BTreeMap::new(), old.map(|old| [old, new]));
        self.compare(old, Some(new), b"", &mut 0, &mut |path, old, new| {
            diff.0.insert(path, (old, new));
            if diff.0.len() > limits::CHANGED_FILES { Err(Error::TooManyFiles) } else { Ok(()) }
        })?;
        Ok(diff)
    }

    /// Visits all but the folders below a tree, by their paths within it.
    pub fn walk(
        &self,
        tree: ObjectId,
        mut visit: impl FnMut(RepoPath, Object) -> Result<(), Error>,
    ) -> Result<(), Error> {
        self.compare(None, Some(tree), b"", &mut 0, &mut |path, _, new| new.map_or(Ok(()), |new| visit(path, new)))
    }

    fn compare(
        &self,
        old: Option<ObjectId>,
        new: Option<ObjectId>,
        folder: &[u8],
        seen: &mut usize,
        visit: &mut Visit,
    ) -> Result<(), Error> {
        let (old, new) = (self.tree(old)?, self.tree(new)?);
        let (mut olds, mut news) = (old.iter().peekable(), new.iter().peekable());
        loop {
            let (order, name) = match (olds.peek(), news.peek()) {
                (None, None) => return Ok(()),
                (Some(old), None) => (Ordering::Less, old.0),
                (None, Some(new)) => (Ordering::Greater, new.0),
                (Some(old), Some(new)) => (old.0.cmp(new.0), old.0.min(new.0)),
            };
            let old = olds.next_if(|_| order.is_le()).map(|(_, object)| object);
            let new = news.next_if(|_| order.is_ge()).map(|(_, object)| object);
            if old == new {
                continue;
            }
            *seen += 1;
            if *seen > MOST_ENTRIES {
                return Err(Error::TooManyFiles);
            }
            let path = [folder, name].concat();
            if path.len() > LONGEST_PATH {
                return Err(Error::UnsafePath { path: RepoPath::new(&path[..80]), why: "it goes on past 4,096 bytes" });
            }
            let (old_tree, new_tree) = (old.and_then(Object::as_tree), new.and_then(Object::as_tree));
            if old_tree.or(new_tree).is_some() {
                self.compare(old_tree, new_tree, &[&path[..], b"/"].concat(), seen, visit)?;
            }
            let (old, new) = (old.filter(|_| old_tree.is_none()), new.filter(|_| new_tree.is_none()));
            if old.or(new).is_some() {
                visit(RepoPath::new(path), old, new)?;
            }
        }
    }
}
