//! A verdict on a ledger itself.

use std::path::Path;

use anyhow::{Result, ensure};
use scanseal_checks::ledger::{CheckpointTrust, WholeLedger, judge_whole};
use scanseal_ledger::log::Checkpoint;
use scanseal_ledger::store::{Error, Ledger};
use scanseal_schemas::verdict::{Code, Reason};

use crate::{Judgement, Trust};

/// Checks every entry and blob, the checkpoint's signature, and that the log has only grown since `saved`.
pub fn check_ledger(path: &Path, trust: &Trust, saved: Option<&Checkpoint>) -> Result<Judgement> {
    ensure!(
        !trust.is_empty(),
        "no signer is trusted, so the checkpoint cannot be checked; give --trusted-key or --policy"
    );
    match read_whole(path, trust, saved) {
        Ok(ledger) => Ok(judge_whole(&ledger).into()),
        Err(error) => Ok(Judgement::refusal(objection(error)?)),
    }
}

/// A log that is damaged, shorter or different has a code, and is a refusal. One that cannot be reached stays an error.
pub fn ledger_reason(code: Option<Code>, error: impl std::error::Error + Send + Sync + 'static) -> Result<Reason> {
    match code {
        Some(code) => Ok(scanseal_checks::ledger::fault(code, error.to_string())),
        None => Err(error.into()),
    }
}

/// The refusal for an error of the ledger file, if it is one.
pub(crate) fn objection(error: Error) -> Result<Reason> {
    ledger_reason(error.code(), error)
}

fn read_whole(path: &Path, trust: &Trust, saved: Option<&Checkpoint>) -> Result<WholeLedger, Error> {
    let ledger = Ledger::open(path)?;
    let checked = ledger.check()?;
    let checkpoint = ledger.checkpoint()?;
    let last = checkpoint.size().checked_sub(1);
    let may_be_unsigned = || last.map_or(Ok(true), |index| ledger.bundle(index).map(|bundle| bundle.is_keyless()));
    let checkpoint_trust = match trust.checkpoint(&checkpoint) {
        Ok(()) => CheckpointTrust::Trusted,
        Err(_) if !checkpoint.is_signed() && !trust.names_a_log() && may_be_unsigned()? => {
            CheckpointTrust::RightlyUnsigned
        }
        Err(why) => CheckpointTrust::Rejected(why),
    };
    let mut untrusted = Vec::new();
    for index in 0..checked.entries {
        if trust.authenticate(&ledger.bundle(index)?).is_err() {
            untrusted.push(index);
        }
    }
    saved.map(|saved| ledger.check_extends(saved)).transpose()?;
    Ok(WholeLedger {
        origin: checkpoint.origin().into(),
        entries: checked.entries,
        pruned_files: checked.pruned,
        checkpoint: checkpoint_trust,
        untrusted,
        saved_size: saved.map(Checkpoint::size),
    })
}
