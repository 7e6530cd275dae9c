//! `{cwd}` for a command from the policy: a private folder that holds `.scanseal/` and nothing else.

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;

use anyhow::{Context, Result};
use scanseal_ledger::scope::{Git, path_below, write_file};
use scanseal_schemas::ObjectId;
use scanseal_schemas::manifest::Mode;
use scanseal_schemas::policy::POLICY_FOLDER;

use crate::Workspace;

/// Where the wrapper scripts and rule files under `.scanseal/` come from.
#[derive(Clone)]
pub enum SettingsSource {
    /// A git tree. For a scan that is signed, it is the base's.
    Tree(ObjectId),
    /// A `.scanseal` folder on disk, for trying a policy that is not merged yet.
    Folder(PathBuf),
}

impl SettingsSource {
    pub(crate) fn write(&self, git: &Git, workspace: &Workspace) -> Result<PathBuf> {
        let cwd = workspace.new_folder("cwd")?;
        let written = match self {
            Self::Tree(tree) => write_tree(git, *tree, &cwd),
            Self::Folder(folder) => std::os::unix::fs::symlink(folder, cwd.join(".scanseal")).map_err(Into::into),
        };
        written.context("could not write .scanseal/ for the scanner")?;
        Ok(cwd)
    }
}

fn write_tree(git: &Git, tree: ObjectId, cwd: &std::path::Path) -> Result<()> {
    for (path, file) in git.files_below(tree, POLICY_FOLDER.as_bytes())?.into_iter().filter(|(path, _)| path.is_safe())
    {
        write_file(cwd, &path, &git.blob(file.id, u64::MAX)?.unwrap_or_default())?;
        if file.mode == Mode::EXECUTABLE {
            fs::set_permissions(path_below(cwd, &path), Permissions::from_mode(0o755))?;
        }
    }
    Ok(())
}
