//! The order in which the checks run.

use std::collections::{BTreeMap, BTreeSet};

use scanseal_schemas::count;
use scanseal_schemas::verdict::full::{AddedNoteCode, FullNote};
use scanseal_schemas::verdict::{Code, Reason, Verdict};

use crate::facts::{Facts, Question, ReceiptFacts, Scan};
use crate::tally::{Conclusion, Tally};
use crate::{
    artifacts, attempts, canary, change, coverage, findings, freshness, identity, isolation, ledger, outcome, report,
    scanner, scope, suppressions, target,
};

/// Judges a change by all the facts about it.
pub fn judge(facts: &Facts) -> Conclusion {
    let mut tally = Tally::default();
    identity::check_pins_were_announced(facts, &mut tally);
    change::check(facts, &mut tally);
    findings::warn_of_expiring_waivers(facts, &mut tally);
    if let Question::SelfCheck { is_trial: true, .. } = facts.question {
        let message = "Nothing was signed or logged, so this verdict counts only here.";
        tally.note(FullNote::new(AddedNoteCode::CheckUnsigned, message));
    }
    if !change::needs_scan(facts.policy, &facts.change) {
        let summary = "No changed file is for a scanner to read, and the policy allows that.";
        return tally.conclude(Verdict::NotApplicable, summary.into());
    }
    if !ledger::check(facts, &mut tally) {
        return tally.conclude(Verdict::Refused, String::new());
    }

    let mut finished = BTreeMap::<_, Vec<_>>::new();
    let mut seen = BTreeSet::new();
    for receipt in &facts.receipts {
        check_receipt(facts, receipt, &mut tally);
        if let Some(scan) = receipt.scan.as_ref().filter(|_| seen.insert(receipt.digest))
            && check_scan(facts, receipt, scan, &mut tally)
        {
            finished.entry(scan.name()).or_default().push(scan);
        }
    }
    identity::check_pins_were_met(facts, &mut tally);
    scanner::check_required(facts, &mut tally);
    if let Question::SelfCheck { scanners, .. } = &facts.question
        && !scanners.iter().any(|name| scanner::is_required(facts, name))
    {
        return tally.conclude(Verdict::NotApplicable, "This scanner answers for no file of this change.".into());
    }
    coverage::check(facts, &finished, &mut tally);

    // A pass needs positive evidence, so a path through the checks that judged no scan cannot end in one.
    if tally.reasons.is_empty() && (finished.is_empty() || scanner::lacking(facts, &finished).next().is_some()) {
        tally.object(Reason::new(Code::CoverageMissing, "No scan covered any file.", "Scan again."));
    }
    let summary = summary(facts, finished.into_keys().collect(), &tally);
    tally.conclude(Verdict::Pass, summary)
}

/// The receipt is whole, logged, and about this change.
fn check_receipt(facts: &Facts, receipt: &ReceiptFacts, tally: &mut Tally) {
    if !matches!(facts.question, Question::SelfCheck { is_trial: true, .. }) {
        tally.receipts.push(receipt.summary.clone());
    }
    identity::check(facts, receipt, tally);
    tally.reasons.extend(receipt.artifact_faults.iter().map(artifacts::objection));
    if !attempts::is_replaced(facts, receipt) {
        ledger::check_logged(facts, receipt, tally);
        freshness::check(facts, receipt, tally);
        scope::check(receipt, tally);
        scanner::check_listed(facts, receipt, tally);
        attempts::check_superseded(receipt, tally);
    }
}

/// What the scanner did. Returns whether the scan finished, and so may count towards coverage.
fn check_scan(facts: &Facts, receipt: &ReceiptFacts, scan: &Scan, tally: &mut Tally) -> bool {
    let now = if matches!(facts.question, Question::Landed) { receipt.receipt.ended_at } else { facts.now };
    let classified = findings::classify(facts.policy, now, &scan.scanner, &scan.manifest, &scan.reported);
    findings::check(&receipt.receipt, scan, &classified, tally);
    if attempts::is_replaced(facts, receipt) {
        attempts::note_replaced(receipt, tally);
        return false;
    }
    scope::check_unmodified(scan, tally);
    target::check(scan, tally);
    scanner::check(scan, tally);
    if !scanner::is_required(facts, scan.name()) {
        return false;
    }
    scanner::check_method(scan, tally);
    isolation::check(&receipt.receipt, scan, tally);
    suppressions::check(facts.policy, scan, tally);
    if !outcome::check(&receipt.receipt, scan, tally) {
        return false;
    }
    scanner::check_version(&receipt.receipt, scan, tally);
    isolation::check_transport(scan, tally);
    canary::check(scan, tally);
    report::check(scan, tally);
    attempts::check_conflict(facts.policy, now, scan, &classified, tally);
    true
}

fn summary(facts: &Facts, scanners: Vec<&str>, tally: &Tally) -> String {
    let names = match &scanners[..] {
        [others @ .., last] if !others.is_empty() => format!("{} and {last}", others.join(", ")),
        _ => scanners.concat(),
    };
    // A trial may be of uncommitted work, which has no commit to name.
    let is_trial = matches!(facts.question, Question::SelfCheck { is_trial: true, .. });
    let at_head = if is_trial { String::new() } else { format!(" at {}", facts.change.head.short()) };
    if tally.files.is_empty() {
        return format!("{names} scanned what the deletions leave{at_head}, with no blocking finding.");
    }
    let files = tally.files.iter().map(|full| &full.file);
    let covered: BTreeSet<_> = files.clone().filter(|file| file.covered).map(|file| &file.path).collect();
    let admitted = facts.change.manifest.admitted().map(|entry| &entry.path);
    let all: BTreeSet<_> = admitted.chain(files.map(|file| &file.path)).collect();
    let all = count(all.len(), "admitted file");
    format!("{names} covered {} of {all}{at_head}, with no blocking finding.", covered.len())
}
