//! `doctor`. Each file checks one part of a set-up, and none of them changes anything.

mod ci_files;
mod kernel;
mod key;
mod ledger;
mod policy;
mod program;
mod report;
mod repository;
mod scanners;
mod terms;

use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Duration;

use anyhow::Result;
use clap::builder::NonEmptyStringValueParser;
use jiff::Timestamp;
use scanseal_verifier::command::Format;

use self::report::Report;

/// Check the set-up, and say what to mend: git, the policy, the key, the scanners, the ledger, the kernel and CI files
///
/// It scans nothing and changes nothing. It asks the built-in scanners for their versions, and never runs a policy's
/// `command`.
///
/// Exits with 0 if nothing failed, even with warnings, 1 if something failed, and 2 for an error.
#[derive(clap::Args)]
pub(crate) struct Args {
    /// The git repository [default: the current one]
    #[arg(long, value_name = "DIR")]
    repo: Option<PathBuf>,
    /// The repository's name [default: from the `origin` remote]
    #[arg(long, value_name = "OWNER/NAME", value_parser = NonEmptyStringValueParser::new())]
    repository: Option<String>,
    /// The branch that changes are merged into [default: the default branch]
    #[arg(long, value_name = "REV", value_parser = NonEmptyStringValueParser::new())]
    base: Option<String>,
    /// The policy [default: .scanseal/policy.toml on that branch, else in the work tree]
    #[arg(long, value_name = "FILE")]
    policy: Option<PathBuf>,
    /// The private key to check [default: the text in SCANSEAL_KEY, if set]
    #[arg(long, value_name = "FILE")]
    key: Option<PathBuf>,
    /// Also check that this CI job can get an OIDC token; no service is contacted
    #[arg(long)]
    keyless: bool,
    /// A public key (PEM) that `verify` is given beside the policy's; repeatable
    #[arg(long = "trusted-key", value_name = "PUB")]
    trusted_keys: Vec<PathBuf>,
    /// The shared ledger [default: the policy's, else the one in the CI files on that branch]
    #[arg(long, value_name = "URL", value_parser = NonEmptyStringValueParser::new())]
    ledger_url: Option<String>,
    /// How long to wait for each scanner, and for the ledger
    #[arg(long, value_name = "DURATION", default_value = "1m", value_parser = humantime::parse_duration)]
    timeout: Duration,
    /// How to print the result
    #[arg(long, value_enum, default_value = "text")]
    format: Format,
}

impl Args {
    pub(crate) fn run(&self) -> Result<ExitCode> {
        let mut report = Report::default();
        self.examine(&mut report)?;
        self.format.result(&report, Report::page)?;
        Ok(report.exit_code())
    }

    /// A fault of the set-up goes into the report. Only a fault of the arguments, or Ctrl-C, is an error.
    fn examine(&self, report: &mut Report) -> Result<()> {
        let now = Timestamp::now();
        let other_keys = key::read_trusted(&self.trusted_keys)?;
        let Some(repository) = repository::check(self, report) else { return Ok(()) };
        let mut found = policy::check(self.policy.as_deref(), &repository, report);
        let mut folders = 0;
        if let Some(found) = &mut found {
            found.policy.keys.extend(other_keys);
            terms::check(&found.policy, now, report);
            folders = policy::check_files(found, &repository, now, report);
        }
        let policy = found.as_ref().map(|found| &found.policy);
        key::check(self, policy, &repository, now, report);
        if let Some(found) = &found {
            scanners::check(found, &repository, self.timeout, report)?;
            ledger::check(self, found, &repository, report);
        }
        let scanners = policy.map(|policy| policy.definitions()).unwrap_or_default();
        kernel::check(&scanners, folders, self.key.as_deref(), report);
        ci_files::check(&repository, report);
        Ok(())
    }
}
