//! Finds the symlinks of a git tree. An audit asks this of thousands of trees that are nearly the same.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::rc::Rc;
use std::sync::{Arc, PoisonError};

use scanseal_schemas::manifest::Mode;
use scanseal_schemas::{ObjectId, RepoPath, limits};

use super::diff::LONGEST_PATH;
use super::link_map::LinkMap;
use super::{Diff, Error, Git, Object};

/// Linux accepts no longer target.
const LONGEST_TARGET: u64 = 4096;
const MOST_REMEMBERED_NAMES: usize = 500_000;
pub(super) const MOST_REMEMBERED_TEXTS: usize = 10_000;

/// What every reader of one repository knows of its links.
#[derive(Default)]
pub(super) struct LinkCache {
    /// By tree id. `None` for a folder that has no link at any depth.
    folders: HashMap<ObjectId, Option<Arc<Folder>>>,
    names: usize,
    latest: Option<(Arc<Folder>, Arc<LinkMap>)>,
}

/// A folder with all but its links left out. An edit of a file leaves it equal.
#[derive(Default, PartialEq, Eq)]
struct Folder {
    links_at_any_depth: usize,
    links: Vec<(Vec<u8>, ObjectId)>,
    folders: Vec<(Vec<u8>, Arc<Folder>)>,
}

/// The links and subfolders of each tree that has just been read.
type Listings = HashMap<ObjectId, Vec<(Vec<u8>, Object)>>;

impl Git {
    /// The links of a tree, if it has any. `diff` only saves reading.
    pub(super) fn link_map(&self, root: ObjectId, diff: &Diff) -> Result<Option<Arc<LinkMap>>, Error> {
        let cache = &mut *self.place.links.lock().unwrap_or_else(PoisonError::into_inner);
        if cache.folders.len() + cache.names > MOST_REMEMBERED_NAMES {
            *cache = LinkCache::default();
        }
        if let Some(twins) = diff.trees_with_the_same_links()
            && let Some(known) = twins.iter().find_map(|tree| cache.folders.get(tree)).cloned()
        {
            cache.folders.extend(twins.map(|tree| (tree, known.clone())));
        }
        let mut listings = self.read_unknown(root, cache)?;
        let Some(folder) = cache.remember(root, b"", &mut listings)? else { return Ok(None) };
        if folder.links_at_any_depth > limits::CHANGED_FILES {
            return Err(Error::TooManyFiles);
        }
        if let Some((_, map)) = cache.latest.as_ref().filter(|(latest, _)| *latest == folder) {
            return Ok(Some(Arc::clone(map)));
        }
        let mut links = BTreeMap::new();
        folder.list(b"", &mut links)?;
        let map = Arc::new(LinkMap::of(self, root, &links)?);
        cache.latest = Some((folder, Arc::clone(&map)));
        Ok(Some(map))
    }

    /// A link's text, unless it is too long to lead anywhere.
    pub(super) fn link_text(&self, blob: ObjectId) -> Result<Option<Rc<[u8]>>, Error> {
        self.read_link_texts([blob])?;
        Ok(self.trees.borrow().link_texts[&blob].clone())
    }

    /// Asks git for many texts at once, which [`Self::link_text`] then has at hand.
    pub(super) fn read_link_texts(&self, blobs: impl IntoIterator<Item = ObjectId>) -> Result<(), Error> {
        let texts = &mut self.trees.borrow_mut().link_texts;
        if texts.len() > MOST_REMEMBERED_TEXTS {
            texts.clear();
        }
        let unread = Vec::from_iter(blobs.into_iter().filter(|blob| !texts.contains_key(blob)));
        self.for_each_whole(&unread, "blob", LONGEST_TARGET, |blob, text| {
            texts.insert(blob, text.map(Rc::from));
            Ok(())
        })
    }

    /// Reads a level at a time, so that git is asked for many trees at once.
    fn read_unknown(&self, root: ObjectId, cache: &LinkCache) -> Result<Listings, Error> {
        let (mut listings, mut asked, mut level) = (Listings::new(), HashSet::new(), vec![root]);
        while !level.is_empty() {
            level.retain(|id| !cache.folders.contains_key(id) && asked.insert(*id));
            let mut next = Vec::new();
            self.for_each_tree(&level, |id, tree| {
                next.extend(tree.iter().filter_map(|(_, object)| object.as_tree()));
                let kept = tree.iter().filter(|(_, object)| matches!(object.mode, Mode::TREE | Mode::SYMLINK));
                listings.insert(id, kept.map(|(name, object)| (name.to_vec(), object)).collect());
            })?;
            level = next;
        }
        Ok(listings)
    }
}

impl LinkCache {
    fn remember(&mut self, id: ObjectId, path: &[u8], listings: &mut Listings) -> Result<Option<Arc<Folder>>, Error> {
        if let Some(known) = self.folders.get(&id) {
            return Ok(known.clone());
        }
        check_length(path)?;
        let mut folder = Folder::default();
        for (name, object) in listings.remove(&id).ok_or(Error::Malformed(id))? {
            if object.mode == Mode::SYMLINK {
                folder.links.push((name, object.id));
            } else if let Some(inner) = self.remember(object.id, &[path, &name, b"/"].concat(), listings)? {
                folder.folders.push((name, inner));
            }
        }
        let counts = folder.folders.iter().map(|(_, inner)| inner.links_at_any_depth);
        folder.links_at_any_depth = counts.fold(folder.links.len(), usize::saturating_add);
        self.names += folder.links.len() + folder.folders.len();
        let folder = (folder.links_at_any_depth > 0).then(|| Arc::new(folder));
        self.folders.insert(id, folder.clone());
        Ok(folder)
    }
}

impl Folder {
    fn list(&self, path: &[u8], links: &mut BTreeMap<RepoPath, ObjectId>) -> Result<(), Error> {
        check_length(path)?;
        links.extend(self.links.iter().map(|(name, blob)| (RepoPath::new([path, name].concat()), *blob)));
        self.folders.iter().try_for_each(|(name, inner)| inner.list(&[path, name, b"/"].concat(), links))
    }
}

fn check_length(path: &[u8]) -> Result<(), Error> {
    if path.len() > LONGEST_PATH {
        return Err(Error::UnsafePath { path: RepoPath::new(&path[..80]), why: "it goes on past 4,096 bytes" });
    }
    Ok(())
}
