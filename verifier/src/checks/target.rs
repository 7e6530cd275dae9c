//! A Strix run is of this scope, and not one left over from another.

use std::path::Path;

use scanseal_scanners::Run;
use scanseal_schemas::observations::Observations;
use scanseal_schemas::verdict::{Code, Reason};

use super::Reading;
use crate::judgement::Tally;

pub(super) fn check(reading: &Reading, tally: &mut Tally) {
    for run in reading.scans.iter().flat_map(|scan| &scan.runs) {
        tally.reasons.extend(objection(run, &reading.observations));
    }
}

fn objection(run: &Run, seen: &Observations) -> Option<Reason> {
    let wrong =
        |what: &str, hint| Reason::new(Code::MismatchTarget, format!("The run in {} {what}.", run.folder), hint);
    if !run.targets.iter().any(|target| Path::new(target) == Path::new(&seen.scope_root)) {
        let reason = wrong("scanned another folder", "Give the scanner {scope} itself as its target, not a copy.");
        return Some(reason.comparing(&seen.scope_root, run.targets.join(", ")));
    }
    // A time in whole seconds may have been rounded down.
    let is_after_scope = run.started_at.is_some_and(|start| match start.subsec_nanosecond() {
        0 => start.as_second() >= seen.scope_created_at.as_second(),
        _ => start >= seen.scope_created_at,
    });
    if !is_after_scope {
        let reason = wrong("started before the scope existed", "Remove old runs from that folder, and scan again.");
        let start = run.started_at.map_or("no start time".into(), |start| start.to_string());
        return Some(reason.comparing(format!("after {}", seen.scope_created_at), start));
    }
    let lacks_nonce = seen.nonce.as_ref().is_some_and(|nonce| !run.instruction.contains(nonce));
    lacks_nonce
        .then(|| wrong("lacks the nonce that it was given", "Pass {instruction} to Strix's --instruction, whole."))
}
