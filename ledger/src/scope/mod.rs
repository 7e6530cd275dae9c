//! From a git change to a manifest and a directory. Everything is read from git objects, never from a work tree.

mod aliases;
mod before;
mod class;
mod configuration;
mod content;
mod context;
mod crossing;
mod demand;
mod diff;
mod git;
mod history;
mod lines;
mod link_map;
mod link_search;
mod links;
mod merge;
mod pack;
mod renames;
mod rules;
mod select;
mod shared_edits;
mod sight;
mod snapshot;
mod tree;

use std::io;
use std::path::{Path, PathBuf};

use scanseal_schemas::manifest::{Manifest, ManifestFormat};
use scanseal_schemas::receipt::Change;
use scanseal_schemas::{ObjectId, RepoPath, Sha256, limits};

pub use class::class_of;
#[doc(hidden)]
pub use configuration::withheld_settings;
pub use content::{Progress, modified_files, path_below, write_file};
#[doc(hidden)]
pub use crossing::Crossings;
pub use diff::Diff;
pub use git::Git;
#[doc(hidden)]
pub use git::GitPlace;
pub use history::{Commit, Revisions};
pub use lines::{ChangedLines, has_plain_lines};
#[doc(hidden)]
pub use merge::{Merge, Merger, Versions};
pub use rules::Rules;
#[doc(hidden)]
pub use snapshot::Uncommitted;
pub use tree::Object;

/// Why a change could not be read. None of these is a verdict.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("could not run git: {0}")]
    Spawn(io::Error),
    #[error("git could not read {}: {message}", repo.display())]
    Git { repo: PathBuf, message: String },
    #[error("`{name}` is not a commit in this clone; check the name, or run: {fetch}")]
    UnknownRevision { name: String, fetch: String },
    #[error("this clone lacks the object {0}; run: git fetch --refetch --no-filter origin")]
    MissingObject(ObjectId),
    #[error(
        "this shallow clone does not reach the merge base of {head} and {base}; \
         run: git fetch --unshallow origin {head} {base}"
    )]
    Shallow { head: ObjectId, base: ObjectId },
    #[error("this shallow clone has no history before {0}; run: git fetch --unshallow origin")]
    ShallowHistory(ObjectId),
    #[error("{head} and {base} have no merge base; check --base, or if history is missing run: git fetch origin")]
    Unrelated { head: ObjectId, base: ObjectId },
    #[error(
        "{head} and {base} have {count} merge bases, so their diff is not what would land; \
         merge the base into the branch, or rebase it"
    )]
    SeveralMergeBases { head: ObjectId, base: ObjectId, count: usize },
    #[error("the path `{path}` is unsafe: {why}")]
    UnsafePath { path: RepoPath, why: &'static str },
    #[error("the git object {0} is malformed")]
    Malformed(ObjectId),
    #[error("the scope is over the limit of 200,000 files; split the change, or narrow `context`")]
    TooManyFiles,
    #[error("could not write {}: {cause}", path.display())]
    Write { path: PathBuf, cause: io::Error },
}

/// What a scanner must look at for one change.
#[derive(Clone, Debug)]
pub struct Scope {
    pub revisions: Revisions,
    pub manifest: Manifest,
    pub change_set: Sha256,
}

impl Scope {
    /// Hashes the change from the merge base to the head. With `tree`, the scanner's files are written there too.
    pub fn compute(
        git: &Git,
        revisions: Revisions,
        rules: &Rules,
        tree: Option<&Path>,
        progress: Progress,
    ) -> Result<Self, Error> {
        let diff = git.diff(Some(revisions.merge_base.tree), revisions.head.tree)?;
        let mut files = select::changed(git, &diff, revisions.head.tree, rules)?;
        context::Context::of(&files, rules).add_to(&mut files, git, revisions.head.tree)?;
        if files.len() > limits::CHANGED_FILES {
            return Err(Error::TooManyFiles);
        }
        let mut configuration = configuration::of(git, &files, revisions.base.tree, rules)?;
        content::hash_and_write(git, &mut files, tree, progress)?;
        content::hash_and_write(git, &mut configuration, tree, &|_, _| {})?;
        let manifest = Manifest { schema: ManifestFormat::V1, rules: rules.version(), files, configuration };
        Ok(Self { revisions, manifest, change_set: diff.digest() })
    }

    /// The scope of what has landed, without context or configuration, which depend on where it was scanned.
    pub fn of_landing(git: &Git, revisions: Revisions, diff: &Diff, rules: &Rules) -> Result<Self, Error> {
        let mut files = select::changed(git, diff, revisions.head.tree, rules)?;
        content::hash_and_write(git, &mut files, None, &|_, _| {})?;
        let manifest =
            Manifest { schema: ManifestFormat::V1, rules: rules.version(), files, configuration: Vec::new() };
        Ok(Self { revisions, manifest, change_set: diff.digest() })
    }

    /// The change as a receipt binds it, given the digest of the manifest's file.
    pub fn change(&self, base_ref: Option<String>, manifest: Sha256) -> Change {
        let Revisions { head, base, merge_base, commits } = self.revisions;
        Change { head, base_ref, base: base.commit, merge_base, commits, manifest, change_set: self.change_set }
    }
}

/// Gives the fuzzer the parsers of commits and trees.
#[cfg(fuzzing)]
pub fn fuzz_objects(bytes: &[u8]) {
    let _ = ObjectId::from_bytes(&[0; 20]).map(|id| history::parse(id, bytes));
    for tree in [20, 32].into_iter().filter_map(|id_length| tree::Tree::parse(bytes.to_vec(), id_length)) {
        assert!(tree.iter().all(|(name, object)| !name.contains(&b'/') && tree.get(name) == Some(object)));
    }
}
