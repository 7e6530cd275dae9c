//! The scan is of this scope, and not of another folder or one left over from before.

use scanseal_schemas::manifest::Role;
use scanseal_schemas::observations::Observed;
use scanseal_schemas::verdict::{Code, CoverageSource, Reason};

use crate::facts::{AgentRun, Scan};
use crate::tally::Tally;

pub(crate) fn check(scan: &Scan, tally: &mut Tally) {
    tally.reasons.extend(scan.agent_runs.iter().filter_map(|run| objection(run, &scan.observed)));
    if lists_names_without_reading(scan) {
        let message = format!("{} lists changed files as scanned, but read nothing in the scope.", scan.name());
        let hint =
            "Give it {scope}, not the checkout. If it cannot be seen reading, set its `coverage = [\"declared\"]`.";
        tally.object(Reason::new(Code::MismatchTarget, message, hint));
    }
}

/// A checkout of the base has the same names with other content. Only a name that the change adds tells them apart.
fn lists_names_without_reading(scan: &Scan) -> bool {
    let read_nothing = scan.observed.reads.as_ref().is_some_and(|reads| reads.files.is_empty() && reads.gap.is_none());
    let listed = || scan.declared.iter().filter_map(|path| scan.manifest.entry(path));
    read_nothing
        && scan.scanner.rule.coverage.contains(&CoverageSource::Observed)
        && listed().any(|entry| entry.role == Role::Admitted)
        && listed().all(|entry| entry.old_blob.is_some())
}

fn objection(run: &AgentRun, observed: &Observed) -> Option<Reason> {
    let wrong =
        |what: &str, hint| Reason::new(Code::MismatchTarget, format!("The run in {} {what}.", run.folder), hint);
    if !run.targets.iter().any(|target| is_same_folder(target, &observed.scope_root)) {
        let reason = wrong("scanned another folder", "Give the scanner {scope} itself as its target, not a copy.");
        return Some(reason.comparing(&observed.scope_root, run.targets.join(", ")));
    }
    // A time in whole seconds may have been rounded down.
    let is_after_scope = run.started_at.is_some_and(|start| match start.subsec_nanosecond() {
        0 => start.as_second() >= observed.scope_created_at.as_second(),
        _ => start >= observed.scope_created_at,
    });
    if !is_after_scope {
        let reason = wrong("started before the scope existed", "Remove old runs from that folder, and scan again.");
        let start = run.started_at.map_or("no start time".into(), |start| start.to_string());
        return Some(reason.comparing(format!("after {}", observed.scope_created_at), start));
    }
    let lacks_nonce = observed.nonce.as_ref().is_some_and(|nonce| !run.instruction.contains(nonce));
    let problem = "may be of another scan: its instruction lacks the nonce, a random word that marks this one";
    lacks_nonce.then(|| wrong(problem, "Pass {instruction} to Strix's --instruction, whole."))
}

fn is_same_folder(a: &str, b: &str) -> bool {
    let parts = |path| str::split(path, '/').filter(|part| !matches!(*part, "" | "."));
    a.starts_with('/') == b.starts_with('/') && parts(a).eq(parts(b))
}
