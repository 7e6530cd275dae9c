//! Git trees.

use std::collections::HashMap;
use std::ops::Range;
use std::rc::Rc;

use scanseal_schemas::manifest::Mode;
use scanseal_schemas::{ObjectId, RepoPath};

use super::{Error, Git};

const CACHE_BYTES: usize = 8 << 20;

/// What a name in a tree stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Object {
    pub mode: Mode,
    pub id: ObjectId,
}

impl Object {
    /// The id, if this is a folder.
    pub fn as_tree(self) -> Option<ObjectId> {
        (self.mode == Mode::TREE).then_some(self.id)
    }
}

/// One folder, sorted by name.
#[derive(Default)]
pub(super) struct Tree {
    bytes: Vec<u8>,
    entries: Vec<(Range<usize>, Object)>,
}

#[derive(Default)]
pub(super) struct TreeCache {
    trees: HashMap<ObjectId, Rc<Tree>>,
    bytes: usize,
    pub(super) link_texts: HashMap<ObjectId, Option<Rc<[u8]>>>,
}

impl Tree {
    /// A name that holds a `/` or occurs twice could make a checkout differ from what is read here.
    pub(super) fn parse(bytes: Vec<u8>, id_length: usize) -> Option<Self> {
        let (mut entries, mut at) = (Vec::new(), 0);
        while at < bytes.len() {
            let space = at + bytes[at..].iter().position(|&byte| byte == b' ')?;
            let end = space + bytes[space..].iter().position(|&byte| byte == 0 || byte == b'/')?;
            let mode = canonical(u32::from_str_radix(str::from_utf8(&bytes[at..space]).ok()?, 8).ok()?)?;
            at = end + 1 + id_length;
            let id = ObjectId::from_bytes(bytes.get(end + 1..at).filter(|_| bytes[end] == 0)?)?;
            entries.push((space + 1..end, Object { mode, id }));
        }
        let name = |entry: &(Range<usize>, Object)| &bytes[entry.0.clone()];
        entries.sort_by(|a, b| name(a).cmp(name(b)));
        let is_unique = entries.windows(2).all(|pair| name(&pair[0]) != name(&pair[1]));
        is_unique.then_some(Self { bytes, entries })
    }

    pub(super) fn iter(&self) -> impl Iterator<Item = (&[u8], Object)> {
        self.entries.iter().map(|(name, object)| (&self.bytes[name.clone()], *object))
    }

    pub(super) fn get(&self, name: &[u8]) -> Option<Object> {
        let found = self.entries.binary_search_by(|(own, _)| self.bytes[own.clone()].cmp(name));
        found.ok().map(|index| self.entries[index].1)
    }
}

/// Old repositories hold modes such as 100664, which git reads as the nearest of its five.
fn canonical(mode: u32) -> Option<Mode> {
    match Mode(mode & 0o170000) {
        Mode(0o100000) if mode & 0o100 != 0 => Some(Mode::EXECUTABLE),
        Mode(0o100000) => Some(Mode::FILE),
        kind @ (Mode::TREE | Mode::SYMLINK | Mode::SUBMODULE) => Some(kind),
        _ => None,
    }
}

impl Git {
    /// What a path is in a tree. Symlinks are not followed, and the empty path is the tree itself.
    pub fn lookup(&self, root: ObjectId, path: &RepoPath) -> Result<Option<Object>, Error> {
        let mut found = Some(Object { mode: Mode::TREE, id: root });
        for name in path.as_bytes().split(|&byte| byte == b'/').filter(|name| !name.is_empty()) {
            found = self.tree(found.and_then(Object::as_tree))?.get(name);
        }
        Ok(found)
    }

    /// The regular files directly in a folder, whose path ends with `/` unless it is the root.
    pub(super) fn files_in(&self, root: ObjectId, folder: &[u8]) -> Result<Vec<(RepoPath, Object)>, Error> {
        let tree = self.tree(self.lookup(root, &RepoPath::new(folder))?.and_then(Object::as_tree))?;
        let files = tree.iter().filter(|(_, object)| object.mode.is_file());
        Ok(files.map(|(name, object)| (RepoPath::new([folder, name].concat()), object)).collect())
    }

    /// The regular files at any depth below a folder.
    #[doc(hidden)]
    pub fn files_below(&self, root: ObjectId, folder: &[u8]) -> Result<Vec<(RepoPath, Object)>, Error> {
        let mut files = Vec::new();
        if let Some(tree) = self.lookup(root, &RepoPath::new(folder))?.and_then(Object::as_tree) {
            self.walk(tree, |inner, object| {
                files.extend(
                    object.mode.is_file().then(|| (RepoPath::new([folder, inner.as_bytes()].concat()), object)),
                );
                Ok(())
            })?;
        }
        Ok(files)
    }

    /// Reads many folders at once, and keeps none of them.
    pub(super) fn for_each_tree(&self, ids: &[ObjectId], mut visit: impl FnMut(ObjectId, &Tree)) -> Result<(), Error> {
        self.for_each_whole(ids, "tree", u64::MAX, |id, bytes| {
            visit(id, &bytes.and_then(|bytes| Tree::parse(bytes, id.as_bytes().len())).ok_or(Error::Malformed(id))?);
            Ok(())
        })
    }

    /// A folder's entries; none for `None`.
    pub(super) fn tree(&self, id: Option<ObjectId>) -> Result<Rc<Tree>, Error> {
        let Some(id) = id else { return Ok(Rc::default()) };
        let cache = &mut *self.trees.borrow_mut();
        if let Some(tree) = cache.trees.get(&id) {
            return Ok(Rc::clone(tree));
        }
        let (_, bytes) = self.object(&id.to_string(), "tree")?.ok_or(Error::MissingObject(id))?;
        if cache.bytes > CACHE_BYTES.max(4 * bytes.len()) {
            cache.trees.clear();
            cache.bytes = 0;
        }
        cache.bytes += bytes.len();
        let tree = Rc::new(Tree::parse(bytes, id.as_bytes().len()).ok_or(Error::Malformed(id))?);
        cache.trees.insert(id, Rc::clone(&tree));
        Ok(tree)
    }
}
