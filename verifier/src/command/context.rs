//! Which change is meant: from the flags, else from the CI platform, else from the repository.

use std::path::{Path, PathBuf};

use anyhow::{Context as _, Result, ensure};
use clap::builder::NonEmptyStringValueParser;
use scanseal_ledger::scope::{Git, Revisions, Rules, Scope};
use scanseal_schemas::policy::{POLICY_PATH, Policy};
use scanseal_schemas::receipt::{Repository, Run};
use scanseal_schemas::{RULES_VERSION, RepoPath};
use serde::{Deserialize, Serialize};

use super::{ProgressBar, ci};
use crate::{Subject, policy_file};

const DEFAULT_BRANCHES: [&str; 5] = [
    "refs/remotes/origin/HEAD",
    "refs/remotes/origin/main",
    "refs/remotes/origin/master",
    "refs/heads/main",
    "refs/heads/master",
];

/// The flags that name a change.
#[derive(clap::Args, Clone, Default)]
#[command(next_help_heading = "Context (read from GitHub Actions or GitLab CI when absent)")]
pub struct ContextArgs {
    /// The git repository [default: the current one]
    #[arg(long, value_name = "DIR")]
    repo: Option<PathBuf>,
    /// The repository's name [default: from the `origin` remote]
    #[arg(long, value_name = "OWNER/NAME", value_parser = NonEmptyStringValueParser::new())]
    repository: Option<String>,
    /// The pull request's number
    #[arg(long, value_name = "N")]
    pr: Option<u64>,
    /// The commit under review [default: HEAD; for `check` with no --out, the work tree]
    #[arg(long, value_name = "REV", value_parser = NonEmptyStringValueParser::new())]
    head: Option<String>,
    /// The live tip of the target branch [default: the default branch]
    #[arg(long, value_name = "REV", value_parser = NonEmptyStringValueParser::new())]
    base: Option<String>,
    /// The CI run
    #[arg(long, value_name = "ID", value_parser = NonEmptyStringValueParser::new())]
    run_id: Option<String>,
    /// The CI run's attempt
    #[arg(long, value_name = "N")]
    attempt: Option<u64>,
    /// The policy [default: .scanseal/policy.toml as of the base commit]
    #[arg(long, value_name = "FILE")]
    policy: Option<PathBuf>,
    /// The shared ledger, as if the policy's `[ledger] url` named it
    #[arg(long, value_name = "URL", value_parser = NonEmptyStringValueParser::new())]
    ledger_url: Option<String>,
}

/// A change with every default filled in, in a form that `scope` can leave for `sign`.
#[derive(Clone, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Context {
    repo: PathBuf,
    /// The repository that the change is for.
    pub repository: Repository,
    /// Its pull request.
    pub pr: Option<u64>,
    /// The run, as a receipt binds it.
    pub run: Option<Run>,
    /// The latest attempt that can exist, where the platform says.
    latest_attempt: Option<u64>,
    head: String,
    base: String,
    /// The target branch's name, where known.
    pub base_ref: Option<String>,
    /// The text of `--policy`.
    policy: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    ledger_url: Option<String>,
}

/// A context with its repository open and its policy read.
pub struct Setting {
    /// What was asked for, with the head and the base as commit ids.
    pub context: Context,
    /// The repository.
    pub git: Git,
    /// The commits of the change.
    pub revisions: Revisions,
    /// The policy, as it applies to this repository.
    pub policy: Policy,
}

impl ContextArgs {
    /// Whether any flag was given.
    pub fn is_given(&self) -> bool {
        let Self { repo, repository, pr, head, base, run_id, attempt, policy, ledger_url } = self;
        let texts = [repository, head, base, run_id, ledger_url].iter().any(|flag| flag.is_some());
        texts || repo.is_some() || policy.is_some() || pr.is_some() || attempt.is_some()
    }

    /// A context with no change in it yet, whose policy is the one at the tip of `branch`.
    #[doc(hidden)]
    pub fn at(repo: Option<PathBuf>, repository: Option<String>, branch: &str, policy: Option<PathBuf>) -> Self {
        Self { repo, repository, head: Some(branch.into()), base: Some(branch.into()), policy, ..Self::default() }
    }

    /// Whether a flag or the CI platform says which commit is under review.
    #[doc(hidden)]
    pub fn names_a_head(&self) -> Result<bool> {
        let ci = ci::detect()?.unwrap_or_default().for_repository(self.repository.as_deref());
        Ok(self.head.is_some() || ci.head.is_some())
    }

    /// The value of `--policy`.
    #[doc(hidden)]
    pub fn policy_file(&self) -> Option<&Path> {
        self.policy.as_deref()
    }

    /// Fills in the defaults and finds the commits.
    pub fn open(&self) -> Result<Setting> {
        let repo =
            std::path::absolute(self.repo.as_deref().unwrap_or(Path::new("."))).context("could not find --repo")?;
        let git = Git::open(&repo)?;
        let policy = self.policy.as_deref().map(policy_file::load).transpose()?;
        let ci = ci::detect()?.unwrap_or_default().for_repository(self.repository.as_deref());
        if let Some(lack) = &ci.lacks_pull_request {
            ensure!(self.pr.is_some() && self.base.is_some(), "{lack}; give --pr and --base");
        }
        let repository = match ci.repository {
            Some(repository) => repository,
            None => Repository { name: repository_name(&git, self.repository.clone())?, server: None, id: None },
        };
        let (base, base_ref) = match (&self.base, ci.base) {
            (Some(base), _) => (base.clone(), branch_name(&git, base)?.or(ci.base_ref)),
            (None, Some(base)) => (base, ci.base_ref),
            (None, None) => {
                let base = default_branch(&git)?.context(
                    "found no default branch to compare with; give --base, or run: git fetch origin && git remote set-head origin -a",
                )?;
                (base.into(), branch_name(&git, base)?)
            }
        };
        // The platform's attempt counts only for the platform's run.
        let is_ci_run = self.run_id.is_none() || self.run_id == ci.run_id;
        let attempt = self.attempt.or(ci.attempt.filter(|_| is_ci_run));
        let context = Context {
            repo,
            repository,
            pr: self.pr.or(ci.pr),
            run: self.run_id.clone().or(ci.run_id).map(|id| Run { id, attempt: attempt.unwrap_or(1) }),
            latest_attempt: self.attempt.or(attempt.filter(|_| ci.attempts_are_shared)),
            head: self.head.clone().or(ci.head).unwrap_or_else(|| "HEAD".into()),
            base,
            base_ref,
            policy: policy.as_ref().map(|(_, text)| text.clone()),
            ledger_url: self.ledger_url.clone(),
        };
        context.open_with(git, policy.map(|(policy, _)| policy))
    }
}

impl Context {
    /// Opens the repository again.
    pub fn open(self) -> Result<Setting> {
        let policy = self.policy.as_deref().map(Policy::parse).transpose().context("the saved policy is invalid")?;
        let git = Git::open(&self.repo)?;
        self.open_with(git, policy)
    }

    fn open_with(mut self, git: Git, given: Option<Policy>) -> Result<Setting> {
        let (head, base) = (git.unshadowed_commit(&self.head)?.revision, git.unshadowed_commit(&self.base)?.revision);
        let revisions = git.revisions(head, base)?;
        let mut policy = match (given, git.lookup(base.tree, &RepoPath::new(POLICY_PATH))?) {
            (Some(policy), _) => policy,
            (None, Some(file)) => {
                policy_file::text(&git, file)?.and_then(|text| Policy::parse(&text)).with_context(|| {
                    format!("the policy {POLICY_PATH} on the base ({}) is invalid", base.commit.short())
                })?
            }
            (None, None) => Policy::default(),
        };
        if let Some(given) = &self.ledger_url {
            // The audit sees only the policy, and could not tell that the origin had been given a repository's name.
            let shares_an_origin = policy.ledger.origin.is_some() && !policy.ledger.needs_repository();
            ensure!(
                !(shares_an_origin && given.contains("{repository}")),
                "--ledger-url has {{repository}}, so the policy's `[ledger] origin` must have it too"
            );
            let named = policy.ledger.url.get_or_insert_with(|| given.clone());
            ensure!(named == given, "--ledger-url is not the policy's `[ledger] url`; give the same, or only one");
        }
        (self.head, self.base) = (head.commit.to_string(), base.commit.to_string());
        Ok(Setting { policy: policy.for_repository(&self.repository.name), context: self, git, revisions })
    }

    /// What a verifier expects of a receipt.
    pub fn subject(&self) -> Subject {
        let run_id = self.run.as_ref().map(|run| run.id.clone());
        Subject { repository: self.repository.clone(), pr: self.pr, run_id, attempt: self.latest_attempt }
    }
}

impl Setting {
    /// Derives the scope from git. With `tree`, the scanner's files are written there.
    pub fn scope(&self, tree: Option<&Path>) -> Result<Scope> {
        self.scope_of(self.revisions, tree)
    }

    /// The same for other commits, under this policy.
    pub fn scope_of(&self, revisions: Revisions, tree: Option<&Path>) -> Result<Scope> {
        self.scanner_scope(None, revisions, tree)
    }

    /// The same for one scanner, to which its `sees` and `reads_prose` may give more files.
    #[doc(hidden)]
    pub fn scanner_scope(&self, scanner: Option<&str>, revisions: Revisions, tree: Option<&Path>) -> Result<Scope> {
        let rules = Rules::new(RULES_VERSION, &self.policy, scanseal_scanners::is_configuration);
        let rules = rules.for_scanner(scanner.unwrap_or_default());
        let bar = ProgressBar::new("files");
        Ok(Scope::compute(&self.git, revisions, &rules, tree, &|done, total| bar.set(done, total))?)
    }
}

/// The given name, else the path of the `origin` remote, else the name of the repository's folder.
pub fn repository_name(git: &Git, given: Option<String>) -> Result<String> {
    if let Some(name) = given {
        return Ok(name);
    }
    if let Some(url) = git.ask(&["config", "--get", "remote.origin.url"])? {
        return Ok(name_in_url(&url));
    }
    let common = git.ask(&["rev-parse", "--path-format=absolute", "--git-common-dir"])?.unwrap_or_default();
    Ok(common.trim_end_matches(".git").trim_end_matches('/').rsplit('/').next().unwrap_or_default().into())
}

/// All of a hosted path, since GitLab nests groups; the last two parts of a local one.
fn name_in_url(url: &str) -> String {
    let url = url.trim_end_matches('/').trim_end_matches(".git").trim_end_matches('/');
    let hosted = match url.split_once("://") {
        Some(("file", _)) => None,
        Some((_, rest)) => rest.split_once('/').map(|(_, path)| path),
        None => url.split_once(':').map(|(_, path)| path.trim_start_matches('/')),
    };
    let start = url.rmatch_indices('/').nth(1).map_or(0, |(slash, _)| slash + 1);
    hosted.unwrap_or(&url[start..]).into()
}

pub fn default_branch(git: &Git) -> Result<Option<&'static str>> {
    for name in DEFAULT_BRANCHES {
        if git.find_commit(name)?.is_some() {
            return Ok(Some(name));
        }
    }
    Ok(None)
}

/// Without its remote, which another clone may know by another name.
fn branch_name(git: &Git, revision: &str) -> Result<Option<String>> {
    if revision.contains(['~', '^', '{']) || revision.parse::<scanseal_schemas::ObjectId>().is_ok() {
        return Ok(None);
    }
    let exists = |prefix: &str| git.find_commit(&format!("{prefix}{revision}")).map(|commit| commit.is_some());
    let on_a_remote = match revision.strip_prefix("refs/remotes/") {
        None if revision.contains('/') && exists("refs/remotes/")? && !exists("refs/heads/")? => Some(revision),
        spelled_out => spelled_out,
    };
    let name = match on_a_remote.and_then(|name| name.split_once('/')) {
        Some((_, name)) => name,
        None => ["refs/heads/", "origin/"].iter().find_map(|prefix| revision.strip_prefix(prefix)).unwrap_or(revision),
    };
    Ok((name != "HEAD").then(|| name.into()))
}

#[cfg(test)]
mod tests {
    use super::name_in_url;

    #[test]
    fn every_spelling_of_a_remote_gives_the_same_name() {
        for url in [
            "https://example.invalid/acme/app",
            "https://user:token@example.invalid:8443/acme/app.git/",
            "git@example.invalid:acme/app.git",
            "ssh://git@example.invalid:22/acme/app.git",
            "/srv/git/acme/app/.git",
            "file:///srv/git/acme/app.git",
        ] {
            assert_eq!(name_in_url(url), "acme/app", "{url}");
        }
        assert_eq!(name_in_url("git@example.invalid:acme/team/app.git"), "acme/team/app");
    }
}
