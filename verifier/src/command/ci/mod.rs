//! What a CI platform says about the change.

mod github;
mod gitlab;

use anyhow::{Context, Result};
use scanseal_schemas::receipt::Repository;

/// Defaults for the flags that were not given.
#[derive(Default)]
pub(super) struct Defaults {
    pub(super) repository: Option<Repository>,
    pub(super) pr: Option<u64>,
    pub(super) head: Option<String>,
    pub(super) base: Option<String>,
    pub(super) base_ref: Option<String>,
    pub(super) default_branch: Option<String>,
    pub(super) run_id: Option<String>,
    pub(super) attempt: Option<u64>,
    /// Whether all jobs of a run count attempts together, so that no job has seen a later one than this job.
    pub(super) attempts_are_shared: bool,
    /// Set when the event is about a pull request, but does not say which.
    pub(super) lacks_pull_request: Option<String>,
}

impl Defaults {
    /// A central workflow that scans another repository knows its own run, and nothing about that change.
    pub(super) fn for_repository(self, name: Option<&str>) -> Self {
        let is_own = |name: &str| self.repository.as_ref().is_some_and(|own| own.name.eq_ignore_ascii_case(name));
        if name.is_none_or(is_own) {
            return self;
        }
        Self {
            run_id: self.run_id,
            attempt: self.attempt,
            attempts_are_shared: self.attempts_are_shared,
            ..Self::default()
        }
    }
}

/// What the platform says about the change, before there is a repository to look in. It is all absent outside CI.
#[non_exhaustive]
pub struct PlatformChange {
    /// The address of the platform's git server.
    pub server: Option<String>,
    /// The repository's name there.
    pub repository: Option<String>,
    /// The pull request's number.
    pub pr: Option<u64>,
    /// The event is about a pull request and names its head, but neither its number nor its target.
    pub lacks_pull_request: bool,
    /// A commit's id.
    pub head: Option<String>,
    /// A commit's id, or the ref that is to hold a branch's live tip.
    pub base: Option<String>,
    /// The target branch, and then the default one.
    pub branches: Vec<String>,
}

impl PlatformChange {
    /// `repository` is the value of `--repository`. Of another one than its own, the platform knows only the server.
    pub fn detect(repository: Option<&str>) -> Result<Self> {
        let own = detect()?.unwrap_or_default();
        let server = own.repository.as_ref().and_then(|own| own.server.clone());
        let ci = own.for_repository(repository);
        Ok(Self {
            server,
            repository: ci.repository.map(|own| own.name).or(repository.map(String::from)),
            pr: ci.pr,
            lacks_pull_request: ci.lacks_pull_request.is_some(),
            head: ci.head,
            base: ci.base,
            branches: ci.base_ref.into_iter().chain(ci.default_branch).collect(),
        })
    }
}

pub(super) fn detect() -> Result<Option<Defaults>> {
    if is_github() {
        github::defaults().context("could not read the GitHub Actions context").map(Some)
    } else if variable("GITLAB_CI").is_some() {
        gitlab::defaults().context("could not read the GitLab CI context").map(Some)
    } else {
        Ok(None)
    }
}

pub(super) fn is_github() -> bool {
    is_true("GITHUB_ACTIONS")
}

fn is_true(name: &str) -> bool {
    variable(name).as_deref() == Some("true")
}

/// Both platforms set variables that do not apply to the empty string.
fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok().filter(|value| !value.is_empty())
}

fn required(name: &str) -> Result<String> {
    variable(name).with_context(|| format!("{name} is not set"))
}

fn number(name: &str) -> Result<Option<u64>> {
    variable(name).map(|text| text.parse().with_context(|| format!("{name} is `{text}`, not a number"))).transpose()
}

/// The tip of a branch as last fetched. The event's own copy of it can be hours old.
fn live_tip(branch: &str) -> String {
    format!("refs/remotes/origin/{branch}")
}

/// The commit before a push, which is all zeros for a new branch. It is a base only on the default branch or a
/// protected one: elsewhere, an earlier push could have brought unscanned code, or a policy of its own.
fn previous_tip(before: Option<String>, is_guarded: bool) -> Option<String> {
    before.filter(|id| is_guarded && id.bytes().any(|digit| digit != b'0'))
}
