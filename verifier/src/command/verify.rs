//! `verify`.

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::Result;
use jiff::Timestamp;
use scanseal_ledger::store::{self, Ledger};
use scanseal_schemas::Sha256;
use scanseal_schemas::policy::Moment;
use scanseal_schemas::verdict::{Code, Reason};

use super::{ContextArgs, Output, Setting, TrustArgs};
use crate::{Case, Evidence, History, Judgement, Trust, ledger_check};

/// Judge a change by its evidence
///
/// Exits with 0 for pass or not-applicable, 1 for fail, 2 for an error, 3 for refused and 4 for deferred.
#[derive(clap::Args)]
pub struct VerifyArgs {
    /// Evidence folders, or folders that hold them
    evidence: Vec<PathBuf>,
    /// Also look for later attempts and earlier findings in this ledger
    #[arg(long, value_name = "FILE")]
    ledger: Option<PathBuf>,
    /// Accept only this receipt, as the scan job announced it; repeatable
    #[arg(long, value_name = "sha256:HEX", value_delimiter = ',')]
    expect_receipt: Vec<String>,
    /// Judge as of this time (RFC 3339), or the start of this day in UTC [default: now]
    #[arg(long, value_name = "TIME")]
    at: Option<Moment>,
    #[command(flatten)]
    context: ContextArgs,
    #[command(flatten)]
    trust: TrustArgs,
    #[command(flatten)]
    output: Output,
}

/// Given the path of `--ledger`, says which ledger to consult, or why none can be.
type FindLedger<'a> = &'a dyn Fn(&Setting, &Trust, Option<&Path>) -> Result<Result<Option<PathBuf>, Reason>>;

impl VerifyArgs {
    /// Runs the command with no network.
    pub fn run(&self) -> Result<ExitCode> {
        self.run_with(&|_, _, given| Ok(Ok(given.map(Path::to_owned))))
    }

    /// Runs the command, letting the caller bring a ledger up to date first.
    pub fn run_with(&self, find_ledger: FindLedger) -> Result<ExitCode> {
        self.output.verdict(&self.judge(find_ledger)?, None)
    }

    fn judge(&self, find_ledger: FindLedger) -> Result<Judgement> {
        let setting = self.context.open()?;
        let trust = self.trust.with(&setting.policy)?;
        // A scan job that died announces nothing, and that must not read as "any receipt will do".
        if self.expect_receipt.iter().any(String::is_empty) {
            let message = "--expect-receipt is empty, so the scan job announced no receipt.";
            return Ok(Judgement::refusal(Reason::new(
                Code::ReceiptMissing,
                message,
                "Read that job's log, and run it again.",
            )));
        }
        let pins = self.expect_receipt.iter().map(|pin| Sha256::from_tagged(pin)).collect::<Result<Vec<_>, _>>();
        let pins = anyhow::Context::context(pins, "--expect-receipt needs a receipt's digest")?;
        let (subject, scope) = (setting.context.subject(), setting.scope(None)?);
        let needs_receipts = scope.manifest.admitted().next().is_some();
        let found = needs_receipts.then(|| find_ledger(&setting, &trust, self.ledger.as_deref())).transpose()?;
        let ledger = match found.unwrap_or(Ok(None)) {
            Ok(path) => path,
            Err(reason) => return Ok(Judgement::refusal(reason)),
        };
        let now = self.at.map_or_else(Timestamp::now, Moment::first);
        let case =
            Case { subject: &subject, git: &setting.git, scope: &scope, policy: &setting.policy, now, pins: &pins };
        let evidence: Vec<_> = self.evidence.iter().flat_map(|path| Evidence::find(path)).collect();
        let judge = || {
            let ledger = ledger.as_deref().map(Ledger::open).transpose()?;
            let history = ledger.as_ref().map(|ledger| History::of(ledger, &subject.repository.name)).transpose()?;
            crate::verify(&case, &evidence, &trust, history.as_ref())
        };
        judge().or_else(|error| Ok(Judgement::refusal(ledger_check::objection(error.downcast::<store::Error>()?)?)))
    }
}
