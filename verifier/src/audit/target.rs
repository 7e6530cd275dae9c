//! Whether the target branch that a receipt names is the audited branch.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet, HashSet};

use anyhow::Result;
use scanseal_ledger::scope::Git;
use scanseal_schemas::ObjectId;
use scanseal_schemas::receipt::Receipt;
use scanseal_schemas::verdict::full::{AddedNoteCode, FullNote};

use super::branch::first_parent_history;
use crate::command::default_branch;

/// Receipts of this rules version name the target as `--base` spelled it, such as `upstream/main`.
const WITH_REMOTES: u32 = 1;

pub(super) struct Target<'a> {
    git: &'a Git,
    /// The audited branch's name, and those that the auditor gave.
    names: Vec<String>,
    /// The default branch's name, if what is audited is a tag or a commit and so has none.
    default: Option<String>,
    /// By the name in a receipt and its rules version.
    plain_names: RefCell<BTreeMap<(String, u32), String>>,
    /// The commits that a branch has pointed to.
    histories: RefCell<BTreeMap<String, HashSet<ObjectId>>>,
    /// The other branches whose receipts would have made a range.
    others: RefCell<BTreeSet<String>>,
}

impl<'a> Target<'a> {
    pub(super) fn of(git: &'a Git, revision: &str, given: &[String]) -> Result<Self> {
        let own = branch_of(git, revision)?;
        let default = default_branch(git)?.filter(|_| own.is_none());
        Ok(Self {
            git,
            names: given.iter().cloned().chain(own).collect(),
            default: default.map(|default| branch_of(git, default)).transpose()?.flatten(),
            plain_names: RefCell::default(),
            histories: RefCell::default(),
            others: RefCell::default(),
        })
    }

    /// Whether the receipt is for the branch on which `last` landed, or names none.
    pub(super) fn is_of(&self, receipt: &Receipt, last: ObjectId, was_rebased: bool) -> Result<bool> {
        let Some(spelled) = &receipt.change.base_ref else { return Ok(true) };
        if self.names.contains(spelled) {
            return Ok(true);
        }
        let name = self.plain(spelled, receipt.rules)?;
        // Another branch may have got the commit from this one, but not by a pull request that was rebased into it.
        let may_be_first = was_rebased || self.default.as_ref() == Some(&name);
        Ok(self.names.contains(&name) || (may_be_first && self.once_was(&name, last)?))
    }

    /// The name without its remote.
    fn plain(&self, name: &str, rules: u32) -> Result<String> {
        let question = (name.to_owned(), rules);
        if let Some(known) = self.plain_names.borrow().get(&question) {
            return Ok(known.clone());
        }
        let exists = |prefix: &str| self.git.find_commit(&format!("{prefix}{name}")).map(|commit| commit.is_some());
        // The auditor's clone need not have the signer's remote, but `release/main` may be a branch.
        let plain = match without_remote(name) {
            Some(plain)
                if (rules == WITH_REMOTES || exists("refs/remotes/")?)
                    && !exists("refs/heads/")?
                    && !exists("refs/remotes/origin/")? =>
            {
                plain
            }
            _ => name,
        };
        self.plain_names.borrow_mut().insert(question, plain.into());
        Ok(plain.into())
    }

    fn once_was(&self, branch: &str, commit: ObjectId) -> Result<bool> {
        let mut histories = self.histories.borrow_mut();
        if !histories.contains_key(branch) {
            let mut history = HashSet::new();
            for prefix in ["refs/heads/", "refs/remotes/origin/"] {
                let Some(tip) = self.git.find_commit(&format!("{prefix}{branch}"))? else { continue };
                history.extend(first_parent_history(self.git, tip.revision.commit)?);
            }
            histories.insert(branch.into(), history);
        }
        Ok(histories[branch].contains(&commit))
    }

    /// Records that a receipt would have made a range, but for its target.
    pub(super) fn passed_over(&self, receipt: &Receipt) {
        self.others.borrow_mut().extend(receipt.change.base_ref.clone());
    }

    pub(super) fn note(&self) -> Option<FullNote> {
        let others = Vec::from_iter(self.others.borrow().iter().cloned());
        let message = format!(
            "Several commits were scanned as one change for another branch ({}), which does not account for them \
             here. If this branch had that name, give it with --target.",
            others.join(", ")
        );
        (!others.is_empty()).then(|| FullNote::new(AddedNoteCode::LandingOtherTarget, message))
    }
}

fn branch_of(git: &Git, revision: &str) -> Result<Option<String>> {
    let arguments = ["rev-parse", "--verify", "--quiet", "--symbolic-full-name", "--end-of-options", revision];
    let mut reference = git.ask(&arguments)?.unwrap_or_default();
    // git gives no answer for a name that a tag has too.
    for prefix in ["", "refs/heads/", "refs/remotes/"] {
        let name = format!("{prefix}{revision}");
        let is_wanted = reference.is_empty() && name.starts_with("refs/") && revision.parse::<ObjectId>().is_err();
        if is_wanted && git.ask(&["show-ref", "--verify", "--quiet", &name])?.is_some() {
            reference = name;
        }
    }
    let on_a_remote = || without_remote(reference.strip_prefix("refs/remotes/")?);
    Ok(reference.strip_prefix("refs/heads/").or_else(on_a_remote).map(String::from))
}

fn without_remote(name: &str) -> Option<&str> {
    Some(name.strip_prefix("refs/remotes/").unwrap_or(name).split_once('/')?.1)
}

#[cfg(test)]
mod tests {
    use std::process::Command;

    use scanseal_ledger::scope::Git;

    use super::Target;

    #[test]
    fn an_old_receipt_may_name_a_remote_that_the_clone_lacks() -> anyhow::Result<()> {
        let folder = tempfile::tempdir()?;
        for words in [
            "init -q -b main",
            "-c user.name=ci -c user.email=ci@example.invalid -c commit.gpgsign=false commit -q --allow-empty -m Start",
            "branch release/main",
        ] {
            assert!(Command::new("git").current_dir(&folder).args(words.split(' ')).status()?.success());
        }
        let git = Git::open(folder.path())?;
        let target = Target::of(&git, "main", &[])?;
        assert_eq!([target.plain("upstream/main", 1)?, target.plain("refs/remotes/upstream/main", 1)?], ["main"; 2]);
        assert_eq!(
            [target.plain("release/main", 1)?, target.plain("upstream/main", 2)?],
            ["release/main", "upstream/main"]
        );
        Ok(())
    }
}
