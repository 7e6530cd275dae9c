//! The temporary folder of a scan, and the removal of those that killed processes left.

use std::fs::{self, DirBuilder, File};
use std::os::unix::fs::{DirBuilderExt, MetadataExt};
use std::path::{Path, PathBuf};
use std::sync::Once;

use anyhow::{Context, Result};
use jiff::Timestamp;

use crate::random_hex;

/// A folder gets this name only once it is locked. So one that has the name and no lock is abandoned.
const LOCKED_PREFIX: &str = "scanseal-workspace-";
const ID_BYTES: usize = 8;

/// A private temporary folder for the scope and for each try's output. It is removed when dropped.
pub struct Workspace {
    root: PathBuf,
    tree: PathBuf,
    pub(crate) created_at: Timestamp,
    /// The kernel releases it however this process ends.
    lock: File,
}

impl Workspace {
    /// No part of its name is hidden or under `.git`, since scanners skip such paths.
    ///
    /// The first call also removes the workspaces that this user's killed processes left.
    pub fn create() -> Result<Self> {
        static SWEEP: Once = Once::new();
        let parent = std::env::temp_dir();
        SWEEP.call_once(|| sweep(&parent));
        Self::create_in(&parent).with_context(|| format!("could not make a folder in {}", parent.display()))
    }

    fn create_in(parent: &Path) -> Result<Self> {
        let id = random_hex(ID_BYTES)?;
        let root = parent.canonicalize()?.join(format!("scanseal-{id}"));
        DirBuilder::new().mode(0o700).create(&root)?;
        let mut this = Self { lock: File::open(&root)?, root, tree: PathBuf::new(), created_at: Timestamp::now() };
        // Some network file systems cannot lock a folder. There it keeps its first name, and is never swept.
        if this.lock.try_lock().is_ok() {
            let locked = this.root.with_file_name(format!("{LOCKED_PREFIX}{id}"));
            fs::rename(&this.root, &locked)?;
            this.root = locked;
        }
        // Scanners put this name before their paths, so it must not be one that the change could have too.
        this.tree = this.new_folder("scope")?;
        Ok(this)
    }

    /// Where the scope is to be written.
    pub fn tree(&self) -> &Path {
        &self.tree
    }

    pub(crate) fn new_folder(&self, prefix: &str) -> Result<PathBuf> {
        let path = self.root.join(format!("{prefix}-{}", random_hex(4)?));
        fs::create_dir(&path).with_context(|| format!("could not create {}", path.display()))?;
        Ok(path)
    }
}

impl Drop for Workspace {
    fn drop(&mut self) {
        let _ = fs::remove_dir_all(&self.root);
    }
}

/// What cannot be removed is left for the next time: tidying up must not stop a scan.
fn sweep(parent: &Path) {
    let user = rustix::process::geteuid().as_raw();
    for entry in fs::read_dir(parent).into_iter().flatten().flatten() {
        let is_ours = entry.file_name().to_str().is_some_and(is_locked_name)
            && entry.metadata().is_ok_and(|metadata| metadata.is_dir() && metadata.uid() == user);
        if is_ours
            && let Ok(folder) = File::open(entry.path())
            && folder.try_lock().is_ok()
        {
            let _ = fs::remove_dir_all(entry.path());
        }
    }
}

fn is_locked_name(name: &str) -> bool {
    name.strip_prefix(LOCKED_PREFIX).is_some_and(|id| hex::decode(id).is_ok_and(|bytes| bytes.len() == ID_BYTES))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_an_abandoned_workspace_is_swept() -> Result<()> {
        let parent = tempfile::tempdir()?;
        let live = [Workspace::create_in(parent.path())?, Workspace::create_in(parent.path())?];
        let abandoned = parent.path().join("scanseal-workspace-0123456789abcdef");
        fs::create_dir_all(abandoned.join("scope"))?;
        let others = ["scanseal-0123456789abcdef", "scanseal-workspace-notes", "scanseal-workspace-01"];
        for name in others {
            fs::create_dir(parent.path().join(name))?;
        }
        let link = parent.path().join("scanseal-workspace-aaaaaaaaaaaaaaaa");
        std::os::unix::fs::symlink(others[0], &link)?;

        sweep(parent.path());
        assert!(!abandoned.exists());
        assert!(live.iter().all(|workspace| workspace.tree().is_dir()));
        assert!(link.exists() && others.iter().all(|name| parent.path().join(name).is_dir()));
        Ok(())
    }
}
