//! Where the links of a tree would lead if every path that they name were there.
//!
//! That depends on the links alone, so one map serves every commit until a link changes.

use std::cell::RefCell;
use std::collections::{BTreeMap, HashMap};

use scanseal_schemas::manifest::Mode;
use scanseal_schemas::{ObjectId, RepoPath};

use super::link_search::MOST_REMEMBERED_TEXTS;
use super::links::{holds, resolve};
use super::{Error, Git, Object};

/// Links that loop or leave the tree are in none of these.
#[derive(Default)]
pub(super) struct LinkMap {
    pub(super) targets: BTreeMap<RepoPath, RepoPath>,
    pub(super) by_target: HashMap<RepoPath, Vec<RepoPath>>,
    /// For each link, itself and the links that lead through it.
    pub(super) by_hop: HashMap<RepoPath, Vec<RepoPath>>,
    /// `x/../a.txt` leads nowhere until there is a folder `x`.
    pub(super) by_detour: HashMap<RepoPath, Vec<RepoPath>>,
}

impl LinkMap {
    /// `links` has each link's blob.
    pub(super) fn of(git: &Git, root: ObjectId, links: &BTreeMap<RepoPath, ObjectId>) -> Result<Self, Error> {
        let mut map = Self::default();
        for some in Vec::from_iter(links).chunks(MOST_REMEMBERED_TEXTS / 10) {
            git.read_link_texts(some.iter().map(|(_, blob)| **blob))?;
            some.iter().try_for_each(|(link, _)| map.add(git, root, links, link))?;
        }
        Ok(map)
    }

    fn add(
        &mut self,
        git: &Git,
        root: ObjectId,
        links: &BTreeMap<RepoPath, ObjectId>,
        link: &RepoPath,
    ) -> Result<(), Error> {
        let (hops, folders) = (RefCell::new(Vec::new()), RefCell::new(Vec::new()));
        let lookup = |path: &RepoPath| {
            let (passed, object) = match links.get(path) {
                Some(&id) => (&hops, Object { mode: Mode::SYMLINK, id }),
                None => (&folders, Object { mode: Mode::TREE, id: root }),
            };
            passed.borrow_mut().push(path.clone());
            Ok(Some(object))
        };
        let Some((target, _)) = resolve(git, &lookup, link)? else { return Ok(()) };
        let hops = hops.into_inner();
        for folder in folders.into_inner() {
            if !hops.iter().chain([&target]).any(|end| holds(&folder, end)) {
                self.by_detour.entry(folder).or_default().push(link.clone());
            }
        }
        hops.into_iter().for_each(|hop| self.by_hop.entry(hop).or_default().push(link.clone()));
        self.by_target.entry(target.clone()).or_default().push(link.clone());
        self.targets.insert(link.clone(), target);
        Ok(())
    }
}
