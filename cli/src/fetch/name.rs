//! The names that a server can be asked for, and the refs under which the other commands then find them.

use std::str::FromStr;

use anyhow::{Result, ensure};
use scanseal_schemas::ObjectId;

#[derive(Clone)]
pub(super) enum Name {
    Commit(ObjectId),
    Branch(String),
    /// Any other full ref, such as `refs/pull/7/head`.
    Ref(String),
}

impl Name {
    pub(super) fn of_branch(branch: &str) -> Result<Self> {
        check_ref(branch).map(|()| Self::Branch(branch.into()))
    }

    pub(super) fn branch(&self) -> Option<&str> {
        if let Self::Branch(branch) = self { Some(branch) } else { None }
    }

    /// A branch is stored twice, so that both `main` and `origin/main` name it afterwards.
    pub(super) fn refspecs(&self) -> Vec<String> {
        match self {
            Self::Commit(id) => vec![format!("{id}:{}", self.local_ref())],
            Self::Branch(branch) => vec![
                format!("+refs/heads/{branch}:refs/heads/{branch}"),
                format!("+refs/heads/{branch}:{}", self.local_ref()),
            ],
            Self::Ref(name) => vec![format!("+{name}:{name}")],
        }
    }

    pub(super) fn local_ref(&self) -> String {
        match self {
            Self::Commit(id) => format!("refs/scanned/{id}"),
            Self::Branch(branch) => format!("refs/remotes/origin/{branch}"),
            Self::Ref(name) => name.clone(),
        }
    }
}

impl FromStr for Name {
    type Err = anyhow::Error;

    fn from_str(text: &str) -> Result<Self> {
        if let Ok(id) = text.parse::<ObjectId>() {
            ensure!(text.bytes().any(|digit| digit != b'0'), "an id of zeros stands for a deleted branch");
            return Ok(Self::Commit(id));
        }
        match ["refs/remotes/origin/", "refs/heads/", "origin/"].iter().find_map(|prefix| text.strip_prefix(prefix)) {
            Some(branch) => Self::of_branch(branch),
            None if text.starts_with("refs/") => check_ref(text).map(|()| Self::Ref(text.into())),
            None => Self::of_branch(text),
        }
    }
}

/// Keeps out what would change the meaning of a refspec or a revision. git itself refuses the other bad names.
fn check_ref(name: &str) -> Result<()> {
    let is_special = |character: char| character.is_ascii_control() || " :*?[\\~^".contains(character);
    ensure!(
        !name.is_empty() && !name.contains(is_special) && !name.contains("..") && !name.contains("@{"),
        "give a commit's full id, a branch or a full ref"
    );
    Ok(())
}

/// Whether the name is a path below a server's address, and so cannot lead to another place.
pub(super) fn is_repository(name: &str) -> bool {
    let is_plain = |character: char| character.is_ascii_alphanumeric() || "._-+".contains(character);
    name.contains('/') && name.split('/').all(|part| !matches!(part, "" | "." | "..") && part.chars().all(is_plain))
}
