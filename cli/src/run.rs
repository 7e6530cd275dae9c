//! `run`.

use std::ffi::OsString;
use std::process::ExitCode;
use std::time::Duration;

use anyhow::Result;
use scanseal_signer::{RunOptions, Workspace};
use scanseal_verifier::command::ContextArgs;

use crate::seal::{SealArgs, target};

/// Scope a change, run and watch a scanner on it, and sign the receipt
///
/// Every attempt gets a receipt. The exit code is the verifier's verdict on it: 0 for pass or not-applicable, 1 for
/// fail, 3 for refused and 4 for deferred; 2 is an error.
///
/// In COMMAND, {scope} is the folder to scan, {out} the empty folder in which the scanner starts, {sarif} and {report}
/// are files in it, {instruction} is text for Strix, and {cwd} is where you stand. A script gets the same values as
/// SCANSEAL_SCOPE, SCANSEAL_OUT and so on. No shell is involved.
#[derive(clap::Args)]
pub(crate) struct Args {
    /// The scanner and its arguments
    #[arg(last = true, required = true, value_name = "COMMAND")]
    command: Vec<OsString>,
    /// End a try that takes longer than this, such as 90m [default: no limit]
    #[arg(long, value_name = "DURATION", value_parser = humantime::parse_duration)]
    timeout: Option<Duration>,
    /// Try again this many times after a provider or sandbox outage
    #[arg(long, value_name = "N", default_value_t = 0, value_parser = clap::value_parser!(u32).range(..=20))]
    retries: u32,
    /// Scan with no key, and leave the evidence for `sign --work` in a trusted job
    #[arg(long, conflicts_with_all = ["key", "keyless", "ledger"])]
    unsigned: bool,
    #[command(flatten)]
    seal: SealArgs,
    #[command(flatten)]
    context: ContextArgs,
}

impl Args {
    pub(crate) fn run(&self) -> Result<ExitCode> {
        let (setting, scanner) = (self.context.open()?, self.seal.scanner());
        let options = |secrets| RunOptions {
            scanner: &scanner,
            command: &self.command,
            timeout: self.timeout,
            retries: self.retries,
            secrets,
            unsigned: self.unsigned,
        };
        let workspace = Workspace::create()?;
        if self.unsigned {
            let mut draft = self.seal.claim()?;
            let scope = setting.scope(Some(workspace.tree()))?;
            let receipt = scanseal_signer::run(&target(&setting, &scope), &workspace, &options(&[]), &mut draft)?;
            return self.seal.leave_unsigned(&setting, &scope, draft, &receipt);
        }
        let mut seal = self.seal.prepare(&setting)?;
        let scope = setting.scope(Some(workspace.tree()))?;
        seal.try_ledger()?;
        let secrets = seal.secrets();
        let receipt = scanseal_signer::run(&target(&setting, &scope), &workspace, &options(&secrets), &mut seal.draft)?;
        seal.finish(&scope, &receipt)
    }
}
