//! `init`.

mod advice;
mod agent;
mod exclusions;
mod files;
mod github;
mod gitlab;
mod glob;
mod ledger;
mod platform;
mod policy;
mod proposal;
mod scanner;
mod settings;
mod survey;

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result, ensure};
use scanseal_ledger::scope::Git;
use scanseal_schemas::policy::definition::Sees;
use scanseal_schemas::policy::{POLICY_PATH, Policy};
use scanseal_schemas::{PublicKey, decode_text, limits};
use scanseal_verifier::command::Format;
use scanseal_verifier::command::default_branch;

use self::advice::Advice;
use self::exclusions::Exclusions;
use self::ledger::LedgerHome;
use self::platform::{Home, Platform};
use self::scanner::Scanner;
use self::survey::Survey;

const SETUP_JOB: &str = "scanseal-setup";
const SCAN_JOB: &str = "scanseal-scan";
const LOG_JOB: &str = "scanseal-log";

/// Write a policy, and the CI jobs that scan, keep a ledger and audit
///
/// With no --scanner, it chooses scanners for the committed files. The policy excludes each kind of code that the
/// scanners do not read. If one of the files exists already, nothing is written.
#[derive(clap::Args)]
pub(crate) struct Args {
    /// A scanner to require, such as semgrep, bandit or strix; any that writes SARIF will do; repeatable [default:
    /// those that suit the committed files]
    #[arg(long = "scanner", value_name = "NAME")]
    scanners: Vec<String>,
    /// Write a workflow that reports its verdict and never fails
    #[arg(long)]
    trial: bool,
    /// Spread each scanner's files over this many CI jobs
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = clap::value_parser!(u32).range(1..=256))]
    shards: u32,
    /// Where CI keeps the ledger: `own` for a ref of this repository if it is private, `own-public` for the same if
    /// anyone may read the findings, git+URL, s3://BUCKET/PREFIX, or `none`
    #[arg(long, value_name = "HOME", default_value = "own")]
    ledger_home: LedgerHome,
    /// The public key (PEM) whose receipts the policy accepts
    #[arg(long, value_name = "PUB")]
    trusted_key: Option<PathBuf>,
    /// The CI platform [default: from the `origin` remote, else from the files there are]
    #[arg(long, value_enum)]
    platform: Option<Platform>,
    /// Your copy of scanseal's repository, which holds the action and the GitLab template [default: a placeholder]
    #[arg(long, visible_alias = "template", value_name = "OWNER/REPO@REF")]
    action: Option<Home>,
    /// The git repository [default: the current one]
    #[arg(long, value_name = "DIR")]
    repo: Option<PathBuf>,
    /// How to print the result
    #[arg(long, value_enum, default_value = "text")]
    format: Format,
}

/// All that was chosen, from which the files and the advice are written.
struct Plan {
    platform: Platform,
    /// The branch whose pull requests are gated.
    branch: String,
    is_branch_guessed: bool,
    home: Home,
    trial: bool,
    shards: u32,
    ledger: LedgerHome,
    key: Option<PublicKey>,
    scanners: Vec<Scanner>,
    exclusions: Exclusions,
    has_links: bool,
}

impl Plan {
    /// How many jobs share the files, if it is more than one. A scanner that sees the whole tree is never split.
    fn shards(&self) -> Option<u32> {
        let can_split = self.scanners.iter().any(|scanner| scanner.definition.sees != Sees::Tree);
        (self.shards > 1 && can_split).then_some(self.shards)
    }

    fn jobs_before_verify(&self) -> Vec<&'static str> {
        [SETUP_JOB, SCAN_JOB].into_iter().chain(self.keeps_a_ledger().then_some(LOG_JOB)).collect()
    }

    /// As the advice names them.
    fn files_with_jobs(&self) -> &'static str {
        let has_two = self.platform == Platform::Github && self.keeps_a_ledger();
        if has_two { "both workflows" } else { self.platform.workflow_path() }
    }

    fn keeps_a_ledger(&self) -> bool {
        self.ledger != LedgerHome::None
    }
}

impl Args {
    pub(crate) fn run(&self) -> Result<ExitCode> {
        let git = Git::open(self.repo.as_deref().unwrap_or(Path::new(".")))?;
        let root =
            PathBuf::from(git.ask(&["rev-parse", "--show-toplevel"])?.context("the repository has no work tree")?);
        let platform = self.platform.map_or_else(|| Platform::of(&git, &root), Ok)?;
        let named = Scanner::all_named(&self.scanners)?;
        let survey = Survey::of(&git, &[platform.pipeline_path()])?;
        let named: Vec<_> = named.into_iter().map(|scanner| scanner.with_scripts_of(&survey)).collect::<Result<_>>()?;
        let scanners = if named.is_empty() { proposal::scanners_for(&survey)? } else { named };
        let default = default_branch(&git)?;
        let plan = Plan {
            platform,
            branch: gated_branch(&git, default)?,
            is_branch_guessed: is_branch_guessed(default),
            home: self.action.clone().unwrap_or_else(Home::placeholder),
            trial: self.trial,
            shards: self.shards,
            ledger: self.ledger_home.clone(),
            key: self.trusted_key.as_deref().map(read_key).transpose()?,
            exclusions: Exclusions::find(&survey, &scanners)?,
            has_links: survey.has_links,
            scanners,
        };
        let policy = policy::write(&plan);
        ensure!(
            policy.len() as u64 <= limits::POLICY_BYTES,
            "the repository has too many kinds of file to list in a policy; write one that excludes their folders"
        );
        Policy::parse(&policy).context("the policy for this repository would be invalid")?;
        let workflow = match platform {
            Platform::Github => github::write(&plan),
            Platform::Gitlab => gitlab::write(&plan)?,
        };
        let mut files = vec![(POLICY_PATH, policy), (platform.workflow_path(), workflow)];
        if platform == Platform::Github && plan.keeps_a_ledger() {
            files.push((github::AUDIT_PATH, github::write_audit(&plan)));
        }
        files::create_all(&root, &files)?;
        let written = files.iter().map(|(name, _)| *name).collect();
        self.format.result(&Advice::new(&plan, written), Advice::page)?;
        Ok(ExitCode::SUCCESS)
    }
}

fn read_key(path: &Path) -> Result<PublicKey> {
    let read = || -> Result<PublicKey> { Ok(decode_text(&std::fs::read(path)?)?.parse()?) };
    read().with_context(|| format!("could not use the key {}", path.display()))
}

/// The default branch, or else the one that is checked out.
fn gated_branch(git: &Git, default: Option<&str>) -> Result<String> {
    let known = default.unwrap_or("HEAD");
    let reference = git.ask(&["symbolic-ref", "--quiet", known])?.unwrap_or_else(|| known.into());
    let name = ["refs/heads/", "refs/remotes/origin/"].iter().find_map(|prefix| reference.strip_prefix(prefix));
    Ok(name.unwrap_or("main").into())
}

/// A clone knows the server's default branch. A repository whose remote was added by hand does not.
fn is_branch_guessed(default: Option<&str>) -> bool {
    default.is_none_or(|known| !known.ends_with("/HEAD") && known.starts_with("refs/remotes/"))
}

/// A string in TOML or YAML. Both accept JSON's, but for one control character that JSON leaves as it is.
pub(crate) fn quoted(text: &str) -> String {
    serde_json::Value::from(text).to_string().replace('\x7f', "\\u007f")
}

/// A pattern that matches this path alone.
pub(crate) fn literal_pattern(path: &scanseal_schemas::RepoPath) -> String {
    glob::literal(path.as_bytes())
}
