//! Where a symlink leads within a git tree. The disk is never consulted.

use std::collections::HashMap;

use scanseal_schemas::manifest::{Mode, rule};
use scanseal_schemas::{ObjectId, RepoPath, limits};

use super::{Error, Git, Object, Rules};

/// Linux gives up after as many.
const MOST_HOPS: usize = 40;
/// Many links to one large folder give it more names than can be looked at.
const MOST_NAMES: usize = 10 * limits::CHANGED_FILES;

/// A file that must be scanned, and the name under which a link shows it.
pub(super) struct Exposed {
    pub(super) name: RepoPath,
    pub(super) path: RepoPath,
    pub(super) target: Object,
}

pub(super) struct Links<'a> {
    git: &'a Git,
    root: ObjectId,
    rules: &'a Rules<'a>,
    /// For each folder that a link leads to, the files in it that a new name could expose.
    folders: HashMap<RepoPath, Vec<Inner>>,
    names: usize,
    exposed: usize,
}

struct Inner {
    /// Within the folder.
    path: RepoPath,
    object: Object,
    /// Whether `exclude` or a settings pattern keeps it out under its own name.
    is_kept_out: bool,
}

impl<'a> Links<'a> {
    pub(super) fn new(git: &'a Git, root: ObjectId, rules: &'a Rules<'a>) -> Self {
        Self { git, root, rules, folders: HashMap::new(), names: 0, exposed: 0 }
    }

    /// A link's target; or, if that is a folder, the files in it that need more of a scan under their new names.
    pub(super) fn exposed_by(&mut self, link: &RepoPath) -> Result<Vec<Exposed>, Error> {
        let in_the_tree = |path: &RepoPath| self.git.lookup(self.root, path);
        let Some((path, target)) = resolve(self.git, &in_the_tree, link)? else { return Ok(Vec::new()) };
        self.exposed_as(link, path, target)
    }

    /// The same for a name whose target is known.
    pub(super) fn exposed_as(
        &mut self,
        name: &RepoPath,
        path: RepoPath,
        target: Object,
    ) -> Result<Vec<Exposed>, Error> {
        let Some(tree) = target.as_tree() else {
            return Ok(Vec::from_iter(target.mode.is_file().then(|| Exposed { name: name.clone(), path, target })));
        };
        if !self.folders.contains_key(&path) {
            self.folders.insert(path.clone(), self.files_in(&path, tree)?);
        }
        let files = &self.folders[&path];
        self.names += files.len();
        if self.names > MOST_NAMES {
            return Err(Error::TooManyFiles);
        }
        let expose = |inner: &Inner| {
            let file =
                Exposed { name: below(name, &inner.path), path: below(&path, &inner.path), target: inner.object };
            let is_exposed = match inner.is_kept_out {
                true => self.rules.is_to_be_scanned(&file.name),
                false => self.rules.exposes(&file.name, &file.path),
            };
            is_exposed.then_some(file)
        };
        let exposed = Vec::from_iter(files.iter().filter_map(expose));
        self.exposed += exposed.len();
        if self.exposed > limits::CHANGED_FILES { Err(Error::TooManyFiles) } else { Ok(exposed) }
    }

    fn files_in(&self, folder: &RepoPath, tree: ObjectId) -> Result<Vec<Inner>, Error> {
        let mut files = Vec::new();
        self.git.walk(tree, |inner, object| {
            let path = below(folder, &inner);
            let is_kept_out = match self.rules.exclusion_for(None, &path, object.mode).as_deref() {
                Some(rule::SCANNER_CONFIGURATION) if self.rules.is_kept_only_from_owners(&path) => true,
                Some(rule::SCANNER_CONFIGURATION | rule::POLICY | rule::SYMLINK | rule::SUBMODULE) => return Ok(()),
                rule => rule.is_some_and(|rule| rule.starts_with("policy:")),
            };
            if is_kept_out || self.rules.uses_definitions() {
                files.push(Inner { path: inner, object, is_kept_out });
            }
            if files.len() > MOST_NAMES { Err(Error::TooManyFiles) } else { Ok(()) }
        })?;
        Ok(files)
    }
}

pub(super) fn below(folder: &RepoPath, inner: &RepoPath) -> RepoPath {
    match folder.as_bytes() {
        b"" => inner.clone(),
        folder => RepoPath::new([folder, b"/", inner.as_bytes()].concat()),
    }
}

/// Whether a path is this folder, or lies below it.
pub(super) fn holds(folder: &RepoPath, path: &RepoPath) -> bool {
    let rest = path.as_bytes().strip_prefix(folder.as_bytes());
    folder.as_bytes().is_empty() || matches!(rest, Some([] | [b'/', ..]))
}

/// What a path is in a tree, or would be after a merge.
pub(super) type Lookup<'a> = &'a dyn Fn(&RepoPath) -> Result<Option<Object>, Error>;

/// Follows a path as the kernel would. `None` if it dangles, loops or leaves the tree.
pub(super) fn resolve(git: &Git, lookup: Lookup, link: &RepoPath) -> Result<Option<(RepoPath, Object)>, Error> {
    let parts = |path: &[u8]| path.rsplit(|&byte| byte == b'/').map(<[u8]>::to_vec).collect::<Vec<_>>();
    let root = RepoPath::new("");
    let mut reached = Vec::from_iter(lookup(&root)?.map(|object| (root, object)));
    let (mut pending, mut hops) = (parts(link.as_bytes()), 0);
    while let Some(name) = pending.pop() {
        let Some((folder, Object { mode: Mode::TREE, .. })) = reached.last() else { return Ok(None) };
        let path = below(folder, &RepoPath::new(&name[..]));
        match &name[..] {
            b"" | b"." => {}
            b".." => drop(reached.pop()),
            _ => match lookup(&path)? {
                None => return Ok(None),
                Some(Object { mode: Mode::SYMLINK, id }) => {
                    hops += 1;
                    let target = git.link_text(id)?.filter(|target| !target.starts_with(b"/"));
                    let Some(target) = target.filter(|_| hops <= MOST_HOPS) else { return Ok(None) };
                    // A checkout ends the target at its first NUL.
                    pending.extend(parts(target.split(|&byte| byte == 0).next().unwrap_or_default()));
                }
                Some(object) => reached.push((path, object)),
            },
        }
    }
    Ok(reached.pop())
}
