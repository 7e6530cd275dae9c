//! Uncommitted work as a commit, whose objects lie outside the repository so that nothing is left behind.

use std::fs;
use std::path::{Path, PathBuf};

use super::{Commit, Error, Git, GitPlace};

/// Which uncommitted work a snapshot takes.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Uncommitted {
    /// Staged, unstaged and new files, but not those that git ignores.
    WorkTree,
    /// What `git commit` would commit.
    Staged,
}

struct Layout {
    has_work_tree: bool,
    objects: PathBuf,
    index: PathBuf,
}

#[doc(hidden)]
impl Git {
    /// Whether there are changed or new files that no commit holds.
    pub fn has_uncommitted_work(&self) -> Result<bool, Error> {
        let status = || self.ask(&["--no-optional-locks", "status", "--porcelain"]);
        Ok(self.has_work_tree()? && status()?.is_some_and(|listing| !listing.is_empty()))
    }

    pub fn has_work_tree(&self) -> Result<bool, Error> {
        Ok(self.ask(&["rev-parse", "--is-inside-work-tree"])?.as_deref() == Some("true"))
    }

    /// Commits the uncommitted work on top of `HEAD`. The new objects go to `scratch`, so only the `Git` that is
    /// returned can read them. With no such work, the commit is `HEAD` itself. `None` if there is no work tree.
    pub fn snapshot(&self, what: Uncommitted, scratch: &Path) -> Result<Option<(Git, Commit)>, Error> {
        let Layout { has_work_tree: true, objects, index: own_index } = self.layout()? else { return Ok(None) };
        let head = self.commit("HEAD")?;
        let git = self.borrowing(&objects, scratch)?;
        let index = scratch.join("index");
        let prepare = || -> std::io::Result<()> {
            if own_index.exists() {
                fs::copy(&own_index, &index)?;
                // git takes a file that is older than the index for unchanged, so the copy must not look newer.
                fs::File::options().write(true).open(&index)?.set_modified(own_index.metadata()?.modified()?)?;
            }
            Ok(())
        };
        prepare().map_err(|cause| Error::Write { path: scratch.into(), cause })?;

        let lfs = format!("lfs.storage={}", scratch.join("lfs").display());
        let run = |arguments: &[&str]| {
            let mut command = git.place().command();
            command.env("GIT_INDEX_FILE", &index);
            for role in ["AUTHOR", "COMMITTER"] {
                command.env(format!("GIT_{role}_NAME"), "scanseal").env(format!("GIT_{role}_EMAIL"), "");
            }
            command.args(["-c", "core.splitIndex=false", "-c", "core.safecrlf=false", "-c", &lfs]).args(arguments);
            git.succeed(command)
        };
        if what == Uncommitted::WorkTree {
            run(&["add", "--all", "--", ":/"])?;
        }
        let tree = run(&["write-tree"])?;
        if tree == head.revision.tree.to_string() {
            return Ok(Some((git, head)));
        }
        // While a merge is being committed, what it brings in is not part of the change.
        let parents = [Some(head), git.find_commit("MERGE_HEAD")?].into_iter().flatten();
        let parents: Vec<_> = parents.map(|parent| parent.revision.commit.to_string()).collect();
        let mut arguments = vec!["commit-tree", "--no-gpg-sign", "-m", "Uncommitted work", &tree];
        arguments.extend(parents.iter().flat_map(|parent| ["-p", parent]));
        let commit = git.commit(&run(&arguments)?)?;
        Ok(Some((git, commit)))
    }

    /// The same repository, whose new objects go to a folder in `scratch`.
    pub(super) fn with_objects_in(&self, scratch: &Path) -> Result<Git, Error> {
        self.borrowing(&self.layout()?.objects, scratch)
    }

    fn borrowing(&self, own_objects: &Path, scratch: &Path) -> Result<Git, Error> {
        let objects = scratch.join("objects");
        fs::create_dir_all(objects.join("info"))
            .and_then(|()| fs::write(objects.join("info/alternates"), own_objects.as_os_str().as_encoded_bytes()))
            .map_err(|cause| Error::Write { path: scratch.into(), cause })?;
        GitPlace { objects: Some(objects), ..self.place() }.open()
    }

    /// Asked in one call, since starting git takes most of the time of a small `check`.
    fn layout(&self) -> Result<Layout, Error> {
        let paths = ["--path-format=absolute", "--git-path", "objects", "--git-path", "index"];
        let answer = self.ask(&[&["rev-parse", "--is-inside-work-tree"], &paths[..]].concat())?.unwrap_or_default();
        let [inside, objects, index] = Vec::from_iter(answer.split('\n'))[..] else {
            return Err(Error::Git { repo: self.dir().into(), message: "its path has a line break".into() });
        };
        Ok(Layout { has_work_tree: inside == "true", objects: objects.into(), index: index.into() })
    }
}
