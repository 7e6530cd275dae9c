//! The receipt is for this repository, pull request and run, and is the pinned one.

use scanseal_schemas::Sha256;
use scanseal_schemas::receipt::Repository;
use scanseal_schemas::verdict::{Code, Reason};

use crate::judgement::Tally;
use crate::{Authentic, Case};

const HINT: &str = "Verify the evidence that this run's scan job made, and give both jobs the same context.";

pub(super) fn check(case: &Case, authentic: &Authentic, tally: &mut Tally) {
    let (subject, receipt) = (case.subject, authentic.receipt());
    let mut mismatch = |code, message: &str, expected: String, actual: String| {
        tally.object(Reason::new(code, message, HINT).comparing(expected, actual));
    };
    if !is_same_repository(&subject.repository, &receipt.repository) {
        let [expected, actual] = [&subject.repository, &receipt.repository].map(describe);
        mismatch(Code::MismatchRepository, "The receipt is for another repository.", expected, actual);
    }
    if subject.pr != receipt.pr {
        let [expected, actual] =
            [subject.pr, receipt.pr].map(|pr| pr.map_or("no pull request".into(), |n| format!("#{n}")));
        mismatch(Code::MismatchPr, "The receipt is for another pull request.", expected, actual);
    }
    match (&subject.run_id, &receipt.run) {
        (None, _) => {}
        (Some(id), Some(run)) if *id == run.id => {
            // The verify job can be re-run alone, so an earlier attempt is fine. A later one cannot exist yet.
            if let Some(own) = subject.attempt.filter(|&own| run.attempt > own) {
                let message = "The receipt is from a later attempt than this one.";
                mismatch(
                    Code::MismatchRun,
                    message,
                    format!("at most attempt {own}"),
                    format!("attempt {}", run.attempt),
                );
            }
        }
        (Some(id), run) => {
            let actual = run.as_ref().map_or("no run".into(), |run| run.id.clone());
            mismatch(Code::MismatchRun, "The receipt is from another CI run.", id.clone(), actual);
        }
    }
    if !case.pins.is_empty() && !case.pins.contains(&authentic.digest()) {
        let pins: Vec<_> = case.pins.iter().map(Sha256::tagged).collect();
        let message = "The receipt is not the one that the scan job announced.";
        mismatch(Code::MismatchReceipt, message, pins.join(" or "), authentic.digest().tagged());
    }
}

/// Leaving out a pinned receipt could hide its findings.
pub(super) fn check_pins_were_met(case: &Case, tally: &mut Tally) {
    if tally.receipts.is_empty() || tally.reasons.iter().any(|reason| reason.code == Code::MismatchReceipt) {
        return;
    }
    for pin in case.pins.iter().map(Sha256::tagged) {
        if !tally.receipts.iter().any(|receipt| receipt.digest == pin) {
            tally.object(Reason::new(Code::MismatchReceipt, format!("The pinned receipt {pin} was not given."), HINT));
        }
    }
}

/// A name can pass to another repository, so the server and id are compared too where both sides know them.
fn is_same_repository(a: &Repository, b: &Repository) -> bool {
    let agree = |a: &Option<String>, b: &Option<String>| a.is_none() || b.is_none() || a == b;
    a.name.eq_ignore_ascii_case(&b.name) && agree(&a.server, &b.server) && agree(&a.id, &b.id)
}

fn describe(repository: &Repository) -> String {
    let server = repository.server.as_ref().map(|server| format!(" on {server}"));
    let id = repository.id.as_ref().map(|id| format!(" (id {id})"));
    format!("{}{}{}", repository.name, server.unwrap_or_default(), id.unwrap_or_default())
}
