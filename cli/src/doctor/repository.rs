//! git, the repository and its default branch.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use scanseal_checks::parse_version;
use scanseal_ledger::git_command;
use scanseal_ledger::scope::Git;
use scanseal_schemas::receipt::Revision;
use scanseal_schemas::{RepoPath, decode_text, limits};
use scanseal_verifier::command::{default_branch, repository_name};

use super::Args;
use super::report::{Check, Report};

/// A ledger in a git repository needs this one.
const OLDEST_GIT: (u64, u64) = (2, 36);

pub(super) struct Repository {
    pub(super) git: Git,
    pub(super) name: String,
    /// Absent if the repository is bare.
    pub(super) root: Option<PathBuf>,
    pub(super) base: Option<Branch>,
}

pub(super) struct Branch {
    pub(super) name: String,
    pub(super) tip: Revision,
}

/// With no repository, nothing else can be checked.
pub(super) fn check(args: &Args, report: &mut Report) -> Option<Repository> {
    let said = match git_command::without_secrets().arg("--version").output() {
        Ok(output) => String::from_utf8_lossy(&output.stdout).trim().to_owned(),
        Err(error) => {
            let hint = "Install git, and put it on PATH.";
            report.add(Check::failure("git", format!("git cannot be started: {error}."), hint));
            return None;
        }
    };
    report.add(judge_git(&said));
    let opened = open(args, report).inspect_err(|error| {
        let hint = "Run this in a clone of your repository, or name one with --repo.";
        report.add(Check::failure("repository", format!("{error:#}"), hint));
    });
    opened.ok()
}

fn judge_git(said: &str) -> Check {
    let (major, minor) = OLDEST_GIT;
    match said.split_whitespace().find_map(parse_version) {
        Some(version) if (version.major, version.minor) >= OLDEST_GIT => Check::ok("git", format!("git {version}.")),
        _ => Check::warning(
            "git",
            format!("git says `{said}`, and a ledger in a git repository needs {major}.{minor}."),
            format!("Install git {major}.{minor} or later."),
        ),
    }
}

fn open(args: &Args, report: &mut Report) -> Result<Repository> {
    let git = Git::open(&std::path::absolute(args.repo.as_deref().unwrap_or(Path::new(".")))?)?;
    let root = match git.has_work_tree()? {
        true => git.ask(&["rev-parse", "--show-toplevel"])?.map(PathBuf::from),
        false => None,
    };
    let name = repository_name(&git, args.repository.clone())?;
    let base = match (&args.base, default_branch(&git)?) {
        (Some(given), _) => {
            git.commit(given).map(|commit| Branch { name: given.clone(), tip: commit.revision }).map_err(Into::into)
        }
        (None, default) => default.context("No default branch was found.").and_then(|name| branch(&git, name)),
    };
    report.add(match &base {
        Ok(base) => Check::ok("repository", format!("{name}, with changes compared to {}.", base.name)),
        Err(error) => Check::failure(
            "repository",
            format!("{error:#}"),
            "Name the branch with --base. In a clone, run: git fetch origin && git remote set-head origin -a",
        ),
    });
    if git.ask(&["rev-parse", "--is-shallow-repository"])?.as_deref() == Some("true") {
        let message = "This clone is shallow, so a merge base may be missing, and `replay` and `audit` lack history.";
        report.add(Check::warning("repository.depth", message, "Run: git fetch --unshallow origin"));
    }
    Ok(Repository { git, name, root, base: base.ok() })
}

fn branch(git: &Git, reference: &str) -> Result<Branch> {
    let name = git.ask(&["rev-parse", "--abbrev-ref", reference])?.filter(|name| !name.is_empty());
    Ok(Branch { name: name.unwrap_or(reference.into()), tip: git.commit(reference)?.revision })
}

impl Repository {
    /// A small text file on the base, if it is there.
    pub(super) fn merged_text(&self, path: &str) -> Result<Option<String>> {
        let Some(base) = &self.base else { return Ok(None) };
        let Some(file) = self.git.lookup(base.tip.tree, &RepoPath::new(path))? else { return Ok(None) };
        anyhow::ensure!(file.mode.is_file(), "it is not a regular file");
        let bytes = self.git.blob(file.id, limits::POLICY_BYTES)?.context("it is too large")?;
        Ok(Some(decode_text(&bytes)?.into_owned()))
    }

    /// The same in the work tree. That may be anyone's change, so a link is not followed: it could lead to a key.
    pub(super) fn checked_out_text(&self, path: &str) -> Result<Option<String>> {
        let Some(path) = self.root.as_ref().map(|root| root.join(path)) else { return Ok(None) };
        let Ok(metadata) = path.symlink_metadata() else { return Ok(None) };
        anyhow::ensure!(metadata.is_file(), "it is not a regular file");
        anyhow::ensure!(metadata.len() <= limits::POLICY_BYTES, "it is too large");
        Ok(Some(decode_text(&std::fs::read(path)?)?.into_owned()))
    }
}
