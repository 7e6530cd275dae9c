//! Whether the ledger is the log that the policies name. Each receipt stands on its own signature, so this only tells
//! whether any were left out.

use anyhow::Result;
use scanseal_ledger::log::Checkpoint;
use scanseal_ledger::store::Error;
use scanseal_schemas::verdict::NoteCode;
use scanseal_schemas::verdict::full::FullNote;

use super::Request;
use super::policies::Day;

pub(super) fn check(request: &Request, checkpoint: &Checkpoint, today: &Day) -> Result<Vec<FullNote>> {
    let mut notes = Vec::new();
    match request.saved {
        Some(saved) => request.ledger.check_extends(saved)?,
        None => notes.push(scanseal_checks::ledger::unpinned()),
    }
    let refuse = |why| Err(Error::Corrupt { first_bad_entry: None, why }.into());
    let own_rule = request.own_policy.as_ref().map(|own| own.ledger.clone().for_repository(&request.names[0]));
    let url = own_rule.and_then(|rule| rule.url).or_else(|| today.policy.ledger.url.clone());

    // The audited policy must not be able to name another log than the auditor does.
    let pinned = if request.trust.names_a_log() { request.trust.checkpoint(checkpoint) } else { Ok(()) };
    if let Err(why) = pinned.and_then(|()| today.trust.checkpoint(checkpoint)) {
        let why = format!("its checkpoint is not accepted: {why}");
        if today.trust.names_a_log() || url.is_some() {
            return refuse(why);
        }
        notes.push(FullNote::new(NoteCode::LedgerUnsigned, format!("The ledger may be incomplete, as {why}.")));
    }
    // With no origin to go by, any job's local ledger would do, and that holds only the job's own scan.
    let is_known_by_origin = today.trust.names_a_log() || request.saved.is_some();
    if let Some(url) = url.filter(|_| !is_known_by_origin)
        && !request.ledger.is_mirror_of(&url)?
    {
        return refuse("The policy names a shared log, and the ledger is not a copy of that one.".into());
    }
    Ok(notes)
}
