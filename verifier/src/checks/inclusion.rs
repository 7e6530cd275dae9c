//! The receipt is in the log, where the policy demands that.

use anyhow::Result;
use scanseal_ledger::log::check_inclusion;
use scanseal_schemas::bundle::Bundle;
use scanseal_schemas::proof::Proof;
use scanseal_schemas::verdict::{Code, Note, NoteCode, Reason};

use crate::judgement::Tally;
use crate::{Case, Evidence, History, Trust};

const HINT: &str = "Add it with `scanseal ledger push`, or scan again, and verify against that log.";

pub(super) fn check(
    case: &Case,
    evidence: &Evidence,
    bundle: &Bundle,
    trust: &Trust,
    history: Option<&History>,
    tally: &mut Tally,
) -> Result<()> {
    let mut logged = None;
    if let Some(History { ledger, .. }) = history {
        match ledger.find(&bundle.digest())? {
            Some(entry) => logged = Some(ledger.proof(entry.index)?),
            None => {
                let message = "The ledger does not hold this receipt, so it may lack other attempts too.";
                match case.policy.ledger.url.is_some() {
                    true => tally.object(Reason::new(Code::LedgerUnlogged, message, HINT)),
                    false => tally.note(Note::new(NoteCode::LedgerNotConsulted, message)),
                }
            }
        }
    }
    let Some(origin) = &case.policy.ledger.origin else { return Ok(()) };
    let holds = |proof: Proof| {
        let checkpoint = check_inclusion(&proof, bundle).map_err(|why| why.0)?;
        trust.checkpoint(&checkpoint).map_err(|why| format!("its checkpoint is not accepted: {why}"))
    };
    if logged.is_none_or(|proof| holds(proof).is_err())
        && let Err(why) = evidence.proof().and_then(holds)
    {
        let message = format!("No proof shows that the receipt is in the log `{origin}`: {why}.");
        tally.object(Reason::new(Code::LedgerUnlogged, message, HINT));
    }
    Ok(())
}
