//! The CI platform, and the place from which it gets scanseal.

use std::path::Path;
use std::str::FromStr;

use anyhow::Result;
use scanseal_ledger::scope::Git;
use scanseal_schemas::ObjectId;

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum, serde::Serialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Platform {
    Github,
    Gitlab,
}

impl Platform {
    pub(super) fn of(git: &Git, root: &Path) -> Result<Self> {
        let url = git.ask(&["config", "--get", "remote.origin.url"])?.unwrap_or_default().to_lowercase();
        let host = host_in(&url);
        let is_gitlab = host.contains("gitlab") || !host.contains("github") && root.join(".gitlab-ci.yml").exists();
        Ok(if is_gitlab { Self::Gitlab } else { Self::Github })
    }

    /// On GitLab it is a file to include, since most projects have a `.gitlab-ci.yml` already.
    pub(super) fn workflow_path(self) -> &'static str {
        match self {
            Self::Github => ".github/workflows/scanseal.yml",
            Self::Gitlab => ".scanseal/gitlab-ci.yml",
        }
    }

    /// The file that the platform itself reads.
    pub(super) fn pipeline_path(self) -> &'static str {
        match self {
            Self::Github => self.workflow_path(),
            Self::Gitlab => ".gitlab-ci.yml",
        }
    }
}

fn host_in(url: &str) -> &str {
    let authority = url.split_once("://").map_or(url, |(_, rest)| rest).split('/').next().unwrap_or_default();
    authority.rsplit('@').next().and_then(|host| host.split(':').next()).unwrap_or_default()
}

/// A copy of scanseal's repository, at one revision.
#[derive(Clone, PartialEq, Eq)]
pub(super) struct Home {
    pub(super) repository: String,
    pub(super) revision: String,
}

impl Home {
    /// GitHub gives out no account name with `--` in it, so a stranger cannot register this one.
    pub(super) fn placeholder() -> Self {
        Self { repository: "REPLACE--OWNER/scanseal".into(), revision: "REPLACE--COMMIT".into() }
    }

    pub(super) fn is_pinned(&self) -> bool {
        self.revision.parse::<ObjectId>().is_ok()
    }
}

impl FromStr for Home {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let is_plain = |c: char| c.is_ascii_alphanumeric() || "._-".contains(c);
        let is_path = |path: &str| {
            path.split('/').all(|part| !matches!(part, "" | "." | "..") && !part.starts_with('-'))
                && path.chars().all(|c| is_plain(c) || c == '/')
        };
        match text.split_once('@') {
            Some((repository, revision)) if repository.contains('/') && is_path(repository) && is_path(revision) => {
                Ok(Self { repository: repository.into(), revision: revision.into() })
            }
            _ => Err("write it as OWNER/REPO@REF, best with a commit's full id as REF"),
        }
    }
}
