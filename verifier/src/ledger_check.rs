//! A verdict on a ledger itself.

use std::path::Path;

use anyhow::{Result, ensure};
use scanseal_ledger::log::Checkpoint;
use scanseal_ledger::store::{Error, Ledger};
use scanseal_schemas::verdict::{Code, Note, NoteCode, Reason, Verdict};

use crate::judgement::Tally;
use crate::render::count;
use crate::{Judgement, Trust};

/// Checks every entry and blob, the checkpoint's signature, and that the log has only grown since `saved`.
pub fn check_ledger(path: &Path, trust: &Trust, saved: Option<&Checkpoint>) -> Result<Judgement> {
    ensure!(
        !trust.is_empty(),
        "no signer is trusted, so the checkpoint cannot be checked; give --trusted-key or --policy"
    );
    let mut tally = Tally::default();
    let summary = match examine(path, trust, saved, &mut tally) {
        Ok(summary) => summary,
        Err(error) => return Ok(Judgement::refusal(objection(error)?)),
    };
    Ok(tally.conclude(Verdict::Pass, summary))
}

/// The refusal for an error of the ledger file, if it is one.
pub(crate) fn objection(error: Error) -> Result<Reason> {
    crate::command::ledger_reason(error.code(), error)
}

fn examine(path: &Path, trust: &Trust, saved: Option<&Checkpoint>, tally: &mut Tally) -> Result<String, Error> {
    let ledger = Ledger::open(path)?;
    let checked = ledger.check()?;
    let checkpoint = ledger.checkpoint()?;
    match (trust.checkpoint(&checkpoint), checkpoint.size().checked_sub(1)) {
        (Ok(()), _) => {}
        (Err(_), last) if !checkpoint.is_signed() && !trust.names_a_log() && may_be_unsigned(&ledger, last)? => {
            tally.note(Note::new(
                NoteCode::LedgerUnsigned,
                "No key signed the checkpoint, so anyone could have made it.",
            ));
        }
        (Err(why), _) => {
            let hint = "If its key is yours, name it with --trusted-key or in --policy. Otherwise restore a good copy.";
            tally.object(Reason::new(Code::LedgerCorrupt, format!("The checkpoint is not accepted: {why}."), hint));
        }
    }
    let mut untrusted = Vec::new();
    for index in 0..checked.entries {
        if trust.authenticate(&ledger.bundle(index)?).is_err() {
            untrusted.push(index);
        }
    }
    if let Some(first) = untrusted.first() {
        let some = count(untrusted.len(), "receipt");
        let message = format!("{some} of the log, first at entry {first}, would not be trusted by a verifier.");
        tally.note(Note::new(NoteCode::LedgerUntrusted, message));
    }
    if checked.pruned > 0 {
        tally.note(Note::new(NoteCode::LedgerPruned, format!("{} pruned.", count(checked.pruned as usize, "file"))));
    }
    match saved {
        Some(saved) => ledger.check_extends(saved)?,
        None => tally.note(unpinned()),
    }
    let grown = saved.map(|saved| format!(", and has only grown since it had {}", saved.size()));
    let size = count(checked.entries as usize, "receipt");
    Ok(format!("The log `{}` is whole, with {size}{}.", checkpoint.origin(), grown.unwrap_or_default()))
}

/// A keyless signer has no key for the checkpoint, and nobody has appended to an empty log.
fn may_be_unsigned(ledger: &Ledger, last: Option<u64>) -> Result<bool, Error> {
    last.map_or(Ok(true), |index| Ok(ledger.bundle(index)?.is_keyless()))
}

pub(crate) fn unpinned() -> Note {
    Note::new(
        NoteCode::LedgerUnpinned,
        "No --checkpoint was given, so a log that was rolled back or replaced would not show.",
    )
}
