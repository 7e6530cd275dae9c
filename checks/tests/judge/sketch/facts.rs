//! Common edits to a sketch's facts.

use scanseal_checks::facts::{AnswerFacts, Expected, Facts, Question, Quoted, ReceiptFacts, ReusedScan, Scan};
use scanseal_schemas::Sha256;
use scanseal_schemas::answer::Conclusion;
use scanseal_schemas::manifest::Entry;
use scanseal_schemas::observations::{Exposure, Transcript};
use scanseal_schemas::share::Share;

use super::{noon, paths};

/// The scan of the first receipt.
pub(crate) fn scan_of<'a>(facts: &'a mut Facts) -> &'a mut Scan {
    facts.receipts[0].scan.as_mut().unwrap()
}

pub(crate) fn expected<'a>(facts: &'a mut Facts) -> &'a mut Expected {
    let Question::Gate(expected) = &mut facts.question else { unreachable!() };
    expected
}

/// Makes it the question that a scan job asks about its own scan by `scanner`.
pub(crate) fn as_self_check(facts: &mut Facts, scanner: &str, is_trial: bool) {
    let Question::Gate(expected) = std::mem::replace(&mut facts.question, Question::Landed) else { unreachable!() };
    facts.question = Question::SelfCheck { expected, scanners: [scanner.into()].into(), is_trial };
}

/// Makes it the receipt of a scan that had to cover only `files`, in a shard such as `1/2`.
pub(crate) fn ask_for(mut given: ReceiptFacts, shard: Option<&str>, files: &[&str]) -> ReceiptFacts {
    given.digest = Sha256::of(format!("{} {shard:?} {files:?}", given.digest).as_bytes());
    given.summary.digest = given.digest.tagged();
    let shard = shard.map(|text| text.parse().unwrap());
    let share = Share { shard, pass: 1, began_at: noon(), files: paths(files), reused: Vec::new() };
    given.scan.as_mut().unwrap().observed.share = Some(share);
    given
}

pub(crate) fn as_reused(given: ReceiptFacts) -> ReusedScan {
    let ReceiptFacts { receipt, digest, summary, scan: Some(scan), .. } = given else { unreachable!() };
    ReusedScan { receipt, digest, summary, manifest: scan.manifest.clone(), scan }
}

/// Makes it the scan of an agent that was shown every file, and gave the report or the answer that it owes.
pub(crate) fn review_everything(scan: &mut Scan) {
    let shown = |entry: &Entry| Exposure { path: entry.path.clone(), lines: 10, shown: 10 };
    let files = scan.manifest.written().map(shown).collect();
    scan.observed.transcript = Some(Transcript { sha256: Sha256::of(b"transcript"), compacted: false, files });
    scan.reports[0].is_present = true;
    if scan.scanner.answers() {
        let quoted = scan.manifest.written().map(|entry| (entry.path.clone(), Quoted::Truly)).collect();
        scan.answer = Some(AnswerFacts { conclusion: Conclusion::Answered, quoted });
    }
}
