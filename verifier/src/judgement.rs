//! From reasons to a verdict.

use std::collections::BTreeSet;
use std::process::ExitCode;

use scanseal_schemas::verdict::{
    Code, FileCoverage, Finding, Note, Reason, ReceiptSummary, Report, Verdict, VerdictFormat,
};

/// A verdict that the checks reached. Nothing outside this crate can make one, or read one from a file.
#[derive(Debug)]
pub struct Judgement(Report);

impl Judgement {
    /// A refusal for one reason.
    pub fn refusal(reason: Reason) -> Self {
        Tally { reasons: vec![reason], ..Tally::default() }.conclude(Verdict::Refused, String::new())
    }

    /// The same, with one more thing in the way of a pass.
    pub fn with_reason(self, reason: Reason) -> Self {
        let Report { mut reasons, notes, findings, files, receipts, .. } = self.0;
        reasons.push(reason);
        Tally { reasons, notes, findings, files, receipts }.conclude(Verdict::Refused, String::new())
    }

    /// The verdict and all that led to it.
    pub fn report(&self) -> &Report {
        &self.0
    }

    pub(crate) fn into_report(self) -> Report {
        self.0
    }

    /// The code with which the process should exit.
    pub fn exit_code(&self) -> ExitCode {
        self.0.verdict.exit_code().into()
    }
}

/// What the checks have found so far.
#[derive(Default)]
pub(crate) struct Tally {
    pub(crate) reasons: Vec<Reason>,
    pub(crate) notes: Vec<Note>,
    pub(crate) findings: Vec<Finding>,
    pub(crate) files: Vec<FileCoverage>,
    pub(crate) receipts: Vec<ReceiptSummary>,
}

impl Tally {
    pub(crate) fn object(&mut self, reason: Reason) {
        self.reasons.push(reason);
    }

    pub(crate) fn note(&mut self, note: Note) {
        self.notes.push(note);
    }

    /// `otherwise` and `summary` are used only if there is no reason at all.
    pub(crate) fn conclude(mut self, otherwise: Verdict, summary: String) -> Judgement {
        self.reasons.sort_by_key(|reason| (effect(reason.code).0, reason.code));
        self.reasons.dedup();
        self.findings.sort_by_key(|finding| (finding.class, std::cmp::Reverse(finding.severity)));
        let mut seen = BTreeSet::new();
        self.receipts.retain(|receipt| seen.insert(receipt.digest.clone()));
        let (verdict, summary) = match self.reasons.first().map(|reason| effect(reason.code).1) {
            None => (otherwise, summary),
            Some(Verdict::Fail) => (Verdict::Fail, "The scan found something that blocks this change.".into()),
            Some(Verdict::Deferred) => (Verdict::Deferred, "The scan could not finish. Scan again.".into()),
            Some(_) => (Verdict::Refused, "The evidence does not hold up.".into()),
        };
        let Self { reasons, notes, findings, files, receipts } = self;
        Judgement(Report { schema: VerdictFormat::V1, verdict, summary, reasons, notes, findings, files, receipts })
    }
}

/// The lowest rank decides. Evidence about something else outranks what it says; a real finding outranks an outage.
fn effect(code: Code) -> (u8, Verdict) {
    let family = code.as_str().split('.').next().unwrap_or_default();
    match code {
        _ if matches!(family, "receipt" | "mismatch" | "stale" | "scope" | "ledger") => (0, Verdict::Refused),
        Code::FindingBlocking => (1, Verdict::Fail),
        Code::ScanProviderUnavailable | Code::ScanSandboxUnavailable | Code::ScanTimeout => (2, Verdict::Deferred),
        _ => (3, Verdict::Refused),
    }
}
