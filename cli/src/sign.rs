//! `sign`.

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, Result, ensure};
use scanseal_signer::{Finished, Unsigned, gather};
use scanseal_verifier::command::ContextArgs;

use crate::scope::Work;
use crate::seal::{SealArgs, target};

/// Sign a scan that is over: one that you ran after `scope`, or one from `run --unsigned`
///
/// After `scope`, the context is the one that it saved, and no reads were watched, so the scanner must list its files.
/// After `run --unsigned`, the context is this job's own, and the scope is derived again. The exit code is as for `run`.
#[derive(clap::Args)]
pub(crate) struct Args {
    /// The folder that `scope` or `run --unsigned` wrote
    #[arg(long, value_name = "WORK")]
    work: PathBuf,
    /// The scanner's exit code; needed after `scope`
    #[arg(long, value_name = "N", allow_negative_numbers = true)]
    exit_code: Option<i32>,
    /// The scanner's SARIF; repeatable
    #[arg(long, value_name = "FILE", requires = "exit_code")]
    sarif: Vec<PathBuf>,
    /// The scanner's own list of scanned files, such as semgrep's --json-output
    #[arg(long, value_name = "FILE", requires = "exit_code")]
    file_list: Option<PathBuf>,
    /// The scanner's narrative report
    #[arg(long, value_name = "FILE", requires = "exit_code")]
    report: Option<PathBuf>,
    /// The scanner's console output, which tells an outage from a crash; only its digest and one line are kept
    #[arg(long, value_name = "FILE", requires = "exit_code")]
    log: Option<PathBuf>,
    #[command(flatten)]
    seal: SealArgs,
    #[command(flatten)]
    context: ContextArgs,
}

impl Args {
    pub(crate) fn run(&self) -> Result<ExitCode> {
        match Unsigned::open(&self.work)? {
            Some(unsigned) => self.after_unsigned_run(unsigned),
            None => self.after_scope(),
        }
    }

    fn after_scope(&self) -> Result<ExitCode> {
        // Without --exit-code, the caller expects an unsigned scan, and must not be handed a context by another job.
        let missing = || format!("{} holds no unsigned scan; after `scope`, give --exit-code", self.work.display());
        let exit_code = self.exit_code.with_context(missing)?;
        ensure!(!self.context.is_given(), "the context was fixed by `scope`; give its flags there, and not to `sign`");
        let (work, tree) = Work::read(&self.work)?;
        let setting = work.context.open()?;
        let mut seal = self.seal.prepare(&setting)?;
        let scope = setting.scope(None)?;
        let scan = Finished {
            scanner: &self.seal.scanner(),
            tree: &tree,
            scope_created_at: work.created_at,
            exit_code,
            sarif: &self.sarif,
            file_list: self.file_list.as_deref(),
            report: self.report.as_deref(),
            log: self.log.as_deref(),
        };
        let receipt = gather(&target(&setting, &scope), &scan, &mut seal.draft)?;
        seal.finish(&scope, &receipt)
    }

    fn after_unsigned_run(&self, unsigned: Unsigned) -> Result<ExitCode> {
        let scanner = self.seal.scanner();
        let describes_a_scan = scanner.name.or(scanner.version).is_some() || scanner.strix.is_some();
        ensure!(
            self.exit_code.is_none() && !describes_a_scan && scanner.attachments.is_empty(),
            "{} is from `run --unsigned`, which recorded the scan; give `sign` no flag that describes it",
            self.work.display()
        );
        let setting = self.context.open()?;
        let mut seal = self.seal.prepare(&setting)?;
        let (live, mut scanned) = (setting.scope(None)?, None);
        // Whether the base was allowed to advance since the scan is for the verifier to say.
        let claimed = setting.git.ancestor(unsigned.claimed_base(), live.revisions.base.commit)?;
        if let Some(base) = claimed.filter(|&base| base != live.revisions.base) {
            scanned = Some(setting.scope_of(setting.git.revisions(live.revisions.head, base)?, None)?);
        }
        let target = target(&setting, scanned.as_ref().unwrap_or(&live));
        let receipt = unsigned.adopt(&target, setting.context.subject().attempt, &mut seal.draft)?;
        seal.finish(&live, &receipt)
    }
}
