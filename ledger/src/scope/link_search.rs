//! Finds the symlinks of a git tree. An audit asks this of thousands of trees that are nearly the same.

use std::collections::{HashMap, HashSet};
use std::rc::Rc;

use scanseal_schemas::manifest::Mode;
use scanseal_schemas::{ObjectId, RepoPath, limits};

use super::diff::LONGEST_PATH;
use super::{Error, Git};

/// Linux accepts no longer target.
const LONGEST_TARGET: u64 = 4096;
const MOST_REMEMBERED_FOLDERS: usize = 200_000;
const MOST_REMEMBERED_TARGETS: usize = 10_000;

#[derive(Default)]
pub(super) struct LinkCache {
    /// The folders that have no link at any depth.
    linkless: HashSet<ObjectId>,
    targets: HashMap<ObjectId, Option<Rc<[u8]>>>,
}

impl Git {
    /// The paths of all links in a tree.
    pub(super) fn links_below(&self, root: ObjectId) -> Result<Vec<RepoPath>, Error> {
        if self.trees.borrow().links.linkless.len() > MOST_REMEMBERED_FOLDERS {
            self.trees.borrow_mut().links.linkless.clear();
        }
        let mut links = Vec::new();
        self.add_links(root, b"", &mut links)?;
        Ok(links)
    }

    /// A link's text, unless it is too long to lead anywhere.
    pub(super) fn link_text(&self, blob: ObjectId) -> Result<Option<Rc<[u8]>>, Error> {
        if let Some(known) = self.trees.borrow().links.targets.get(&blob) {
            return Ok(known.clone());
        }
        let text = self.blob(blob, LONGEST_TARGET)?.map(Rc::from);
        let targets = &mut self.trees.borrow_mut().links.targets;
        if targets.len() > MOST_REMEMBERED_TARGETS {
            targets.clear();
        }
        targets.insert(blob, text.clone());
        Ok(text)
    }

    fn add_links(&self, id: ObjectId, folder: &[u8], links: &mut Vec<RepoPath>) -> Result<(), Error> {
        if self.trees.borrow().links.linkless.contains(&id) {
            return Ok(());
        }
        if folder.len() > LONGEST_PATH {
            return Err(Error::UnsafePath { path: RepoPath::new(&folder[..80]), why: "it goes on past 4,096 bytes" });
        }
        let known = links.len();
        for (name, object) in self.tree(Some(id))?.iter() {
            match object.mode {
                Mode::SYMLINK if links.len() == limits::CHANGED_FILES => return Err(Error::TooManyFiles),
                Mode::SYMLINK => links.push(RepoPath::new([folder, name].concat())),
                Mode::TREE => self.add_links(object.id, &[folder, name, b"/"].concat(), links)?,
                _ => {}
            }
        }
        if links.len() == known {
            self.trees.borrow_mut().links.linkless.insert(id);
        }
        Ok(())
    }
}
