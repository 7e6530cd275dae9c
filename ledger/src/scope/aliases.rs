//! The further names that a change's files have through links which the change leaves alone.
//!
//! An old link shows whatever a change puts at its target, and can lead through a link that the change adds.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use scanseal_schemas::manifest::Mode;
use scanseal_schemas::{ObjectId, RepoPath, limits};

use super::link_map::LinkMap;
use super::links::{below, holds, resolve};
use super::{Diff, Error, Git, Object, Rules};

/// How many links to folders may lie on the way to a link. Folders that link to each other give names without end.
const MOST_NESTING: usize = 2;
const MOST_NAMES_TRIED: usize = 50 * limits::CHANGED_FILES;

/// One more name of a file or a folder.
pub(super) struct Alias {
    pub(super) name: RepoPath,
    /// The link that `name` is, or starts with.
    pub(super) link: RepoPath,
    pub(super) path: RepoPath,
    pub(super) target: Object,
    /// Whether it may have led elsewhere, or nowhere, before the change.
    pub(super) is_new: bool,
    /// Whether `link` leads to a folder that it lies in, as `.` and `..` do.
    pub(super) leads_up: bool,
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

/// The aliases that are new, or that show a changed file which some scanner need not cover. The changed links
/// themselves are left out.
pub(super) fn of(git: &Git, diff: &Diff, head: ObjectId, rules: &Rules) -> Result<Vec<Alias>, Error> {
    let now = |is_wanted: fn(Mode) -> bool| {
        diff.iter().filter(move |(_, (_, new))| new.is_some_and(|new| is_wanted(new.mode))).map(|(path, _)| path)
    };
    let changed_links = Vec::from_iter(now(|mode| mode == Mode::SYMLINK));
    let mut exposable = now(Mode::is_file).filter(|path| !is_for_every_scanner(path, rules)).peekable();
    if changed_links.is_empty() && exposable.peek().is_none() && !adds_a_folder(git, diff, head)? {
        return Ok(Vec::new());
    }
    let Some(map) = git.link_map(head, diff)? else { return Ok(Vec::new()) };
    let mut renewed = BTreeSet::from_iter(changed_links.iter().filter_map(|link| map.by_hop.get(*link)).flatten());
    for (folder, links) in &map.by_detour {
        if is_a_new_folder(git, diff, head, folder)? {
            renewed.extend(links);
        }
    }
    let places = places_of(exposable);

    let in_the_tree = |path: &RepoPath| git.lookup(head, path);
    let mut links = BTreeMap::new();
    for link in on_the_way(&map, &renewed, &places) {
        let Some((path, target)) = resolve(git, &in_the_tree, link)? else { continue };
        let (is_new, leads_up) = (renewed.contains(link), holds(&path, link));
        links.insert(link.clone(), Alias { name: link.clone(), link: link.clone(), path, target, is_new, leads_up });
    }
    let inner: BTreeMap<_, _> =
        links.iter().filter(|(_, alias)| !alias.leads_up).map(|(link, alias)| (link.clone(), alias)).collect();
    let mut nesting = Nesting { inner: &inner, places: &places, found: Vec::new(), tried: 0 };
    links.values().try_for_each(|outer| nesting.add_below(outer, MOST_NESTING))?;
    let nested = nesting.found;
    Ok(links.into_values().filter(|alias| diff.get(&alias.link).is_none()).chain(nested).collect())
}

/// No other name can ask more of such a file.
fn is_for_every_scanner(path: &RepoPath, rules: &Rules) -> bool {
    let is_admitted = |scanner| rules.exclusion_for(scanner, path, Mode::FILE).is_none();
    match &rules.definitions[..] {
        [] => is_admitted(None),
        scanners => scanners.iter().all(|scanner| scanner.rule.takes(path) && is_admitted(Some(scanner))),
    }
}

fn adds_a_folder(git: &Git, diff: &Diff, head: ObjectId) -> Result<bool, Error> {
    let added = diff.iter().filter(|(_, (old, _))| old.is_none());
    for folder in BTreeSet::from_iter(added.filter_map(|(path, _)| path.folder().strip_suffix(b"/"))) {
        if is_a_new_folder(git, diff, head, &RepoPath::new(folder))? {
            return Ok(true);
        }
    }
    Ok(false)
}

/// Whether the change adds all that is in a folder.
fn is_a_new_folder(git: &Git, diff: &Diff, head: ObjectId, folder: &RepoPath) -> Result<bool, Error> {
    if within(folder, &diff.0).next().is_none() {
        return Ok(false);
    }
    let Some(tree) = git.lookup(head, folder)?.and_then(Object::as_tree) else { return Ok(false) };
    let mut pending = vec![(folder.clone(), tree)];
    while let Some((folder, tree)) = pending.pop() {
        for (name, object) in git.tree(Some(tree))?.iter() {
            let path = below(&folder, &RepoPath::new(name));
            match object.as_tree() {
                Some(inner) => pending.push((path, inner)),
                None if diff.get(&path).is_some_and(|(old, _)| old.is_none()) => {}
                None => return Ok(false),
            }
        }
    }
    Ok(true)
}

/// These paths, and every folder above one.
fn places_of<'a>(paths: impl Iterator<Item = &'a RepoPath>) -> HashSet<&'a [u8]> {
    let places = paths.map(RepoPath::as_bytes).flat_map(|path| {
        (0..=path.len())
            .filter(move |&end| end == 0 || end == path.len() || path[end] == b'/')
            .map(move |end| &path[..end])
    });
    places.collect()
}

/// The links that can be part of a name that is new, or that shows one of these places.
fn on_the_way<'a>(
    map: &'a LinkMap,
    renewed: &BTreeSet<&'a RepoPath>,
    places: &HashSet<&[u8]>,
) -> BTreeSet<&'a RepoPath> {
    let leading_to =
        |places: &HashSet<&[u8]>| Vec::from_iter(places.iter().filter_map(|place| map.by_target.get(*place)).flatten());
    let (mut inner, mut outer) = (renewed.clone(), renewed.clone());
    outer.extend(leading_to(places));
    for _ in 0..MOST_NESTING {
        let targets = BTreeSet::from_iter(inner.iter().map(|link| &map.targets[*link]));
        inner.extend(targets.into_iter().flat_map(|target| within(target, &map.targets)).map(|(_, link, _)| link));
        let above = leading_to(&places_of(outer.iter().copied()));
        outer.extend(above);
    }
    &inner | &outer
}

/// The links in a linked folder get further names too.
struct Nesting<'a> {
    inner: &'a BTreeMap<RepoPath, &'a Alias>,
    places: &'a HashSet<&'a [u8]>,
    found: Vec<Alias>,
    tried: usize,
}

impl Nesting<'_> {
    fn add_below(&mut self, outer: &Alias, depth: usize) -> Result<(), Error> {
        for (name, _, inner) in outer.names_in(self.inner).filter(|(.., inner)| !holds(&inner.path, &outer.path)) {
            let (link, path, is_new) = (outer.link.clone(), inner.path.clone(), outer.is_new || inner.is_new);
            let alias = Alias { name, link, path, target: inner.target, is_new, leads_up: outer.leads_up };
            if depth > 1 {
                self.add_below(&alias, depth - 1)?;
            }
            if is_new || self.places.contains(alias.path.as_bytes()) {
                self.found.push(alias);
            }
            self.tried += 1;
            if self.found.len() > limits::CHANGED_FILES || self.tried > MOST_NAMES_TRIED {
                return Err(Error::TooManyFiles);
            }
        }
        Ok(())
    }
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
