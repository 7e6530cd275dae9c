//! `fetch`.

mod clone;
mod name;

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, Result, ensure};
use clap::builder::NonEmptyStringValueParser;
use scanseal_schemas::ObjectId;
use scanseal_verifier::command::{Format, PlatformChange};
use scanseal_verifier::render::Page;
use serde::Serialize;

pub(crate) use self::clone::holds_credentials;
use self::clone::{BareClone, Server};
use self::name::Name;

/// Fetch a change and its live target branch into a new bare repository
///
/// Nothing is checked out, and it does not matter what the job has cloned. Give the later commands the same --repo,
/// --repository, --pr, --head and --base. On GitHub Actions and GitLab CI, --repo is enough.
///
/// For a private repository, set SCANSEAL_LOGIN to USER:TOKEN. It is kept off the disk and out of git's arguments.
#[derive(clap::Args)]
pub(crate) struct Args {
    /// A new folder for the repository
    #[arg(long, value_name = "DIR")]
    repo: PathBuf,
    /// Where to fetch from [default: the repository on the CI platform's server]
    #[arg(long, value_name = "URL", value_parser = NonEmptyStringValueParser::new())]
    from: Option<String>,
    /// Also write the base's .scanseal/ into this new folder, for a command that `run` starts there
    #[arg(long, value_name = "DIR")]
    settings: Option<PathBuf>,
    /// How to print the result
    #[arg(long, value_enum, default_value = "text")]
    format: Format,
    #[command(flatten)]
    change: ChangeArgs,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Context (read from GitHub Actions or GitLab CI when absent)")]
struct ChangeArgs {
    /// The repository's name on the platform's server
    #[arg(long, value_name = "OWNER/NAME", value_parser = NonEmptyStringValueParser::new())]
    repository: Option<String>,
    /// The pull request's number; one that the platform does not name needs --head and --base
    #[arg(long, value_name = "N")]
    pr: Option<u64>,
    /// The commit under review: its full id, a branch, or a ref such as refs/pull/7/head [default: the base]
    #[arg(long, value_name = "REV")]
    head: Option<Name>,
    /// The target branch, or a commit's full id [default: the default branch]
    #[arg(long, value_name = "REV")]
    base: Option<Name>,
}

/// What to fetch. An absent base is the server's default branch, and an absent head is the base.
struct Wanted {
    head: Option<Name>,
    base: Option<Name>,
    /// The branches that go with a base that is a commit, so that a later command can be given one as --base.
    branches: Vec<Name>,
}

#[derive(Serialize)]
struct Fetched {
    schema: &'static str,
    head: ObjectId,
    base: ObjectId,
}

impl Args {
    pub(crate) fn run(&self) -> Result<ExitCode> {
        let platform = PlatformChange::detect(self.change.repository.as_deref())?;
        let server = Server::new(self.url(&platform)?)?;
        let Wanted { head, base, branches } = self.change.over(platform)?;
        let target = base.iter().chain(&branches).find_map(Name::branch);

        let clone = BareClone::create(&server, target, &self.repo)?;
        let base = base.unwrap_or_else(|| clone.branch());
        let head = head.unwrap_or_else(|| base.clone());
        clone.fetch(&server, [&head, &base].into_iter().chain(&branches))?;
        let fetched = Fetched { schema: "scanseal.fetch/v1", head: clone.commit(&head)?, base: clone.commit(&base)? };
        if let Some(folder) = &self.settings {
            clone.write_settings(fetched.base, folder)?;
        }
        clone.keep();

        self.format.result(&fetched, |Fetched { head, base, .. }| {
            let mut page = Page::default();
            page.line(format_args!("Fetched the head {} and the base {}.", head.short(), base.short()));
            page
        })?;
        Ok(ExitCode::SUCCESS)
    }

    fn url(&self, platform: &PlatformChange) -> Result<String> {
        if let Some(url) = &self.from {
            return Ok(url.clone());
        }
        let place = platform.server.as_ref().zip(platform.repository.as_ref());
        let (server, name) = place.context("no CI platform names the repository's server; give --from URL")?;
        ensure!(name::is_repository(name), "`{name}` cannot name a repository; write it as OWNER/NAME");
        Ok(format!("{}/{name}.git", server.trim_end_matches('/')))
    }
}

impl ChangeArgs {
    /// Each flag replaces what the platform says, as it does for the other commands.
    fn over(&self, platform: PlatformChange) -> Result<Wanted> {
        if let Some(pr) = self.pr.filter(|&pr| platform.pr != Some(pr)) {
            // Otherwise the default branch, with its policy, would silently stand in for the target or the head.
            let has_head = self.head.is_some() || platform.lacks_pull_request;
            ensure!(has_head && self.base.is_some(), "no event describes pull request {pr}; give --head and --base");
        }
        let given_or = |given: &Option<Name>, named: Option<String>, what: &str| match given {
            Some(name) => Ok(Some(name.clone())),
            None => named.map(|text| text.parse()).transpose().with_context(|| format!("this event names no {what}")),
        };
        let head = given_or(&self.head, platform.head, "commit to scan")?;
        let base = given_or(&self.base, platform.base, "target branch")?;
        let branches = platform.branches.iter().filter(|_| matches!(base, Some(Name::Commit(_))));
        let branches = branches.map(|branch| Name::of_branch(branch)).collect::<Result<_>>()?;
        Ok(Wanted { head, base, branches })
    }
}
