//! The verdict, as `--format json` prints it.

#[doc(hidden)]
pub mod full;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::RepoPath;
use crate::receipt::{Outcome, Runner};

words! {
    /// The version of the verdict's format.
    VerdictFormat {
        V1 = "scanseal.verdict/v1",
    }
}

words! {
    /// The answer.
    Verdict {
        Pass = "pass",
        NotApplicable = "not-applicable",
        Fail = "fail",
        Deferred = "deferred",
        Refused = "refused",
    }
}

impl Verdict {
    /// The process's exit code. 2 is kept for errors.
    pub fn exit_code(self) -> u8 {
        match self {
            Self::Pass | Self::NotApplicable => 0,
            Self::Fail => 1,
            Self::Refused => 3,
            Self::Deferred => 4,
        }
    }
}

/// A verdict with all that led to it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Report {
    pub schema: VerdictFormat,
    pub verdict: Verdict,
    /// One sentence that claims no more than was checked.
    pub summary: String,
    pub reasons: Vec<Reason>,
    /// Those with a code that [`NoteCode`] lacks are left out.
    #[serde(deserialize_with = "crate::compat::known_notes")]
    pub notes: Vec<Note>,
    pub findings: Vec<Finding>,
    /// Each admitted file, once for each scanner that answers for it.
    pub files: Vec<FileCoverage>,
    /// The receipts that were authentic.
    pub receipts: Vec<ReceiptSummary>,
}

/// Something that stands in the way of a pass.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Reason {
    pub code: Code,
    pub message: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub expected: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub actual: Option<String>,
    /// What to do next.
    pub hint: String,
    pub paths: Vec<RepoPath>,
}

impl Reason {
    pub fn new(code: Code, message: impl Into<String>, hint: impl Into<String>) -> Self {
        Self { code, message: message.into(), expected: None, actual: None, hint: hint.into(), paths: Vec::new() }
    }

    /// Adds the two values that should have been equal.
    pub fn comparing(self, expected: impl ToString, actual: impl ToString) -> Self {
        Self { expected: Some(expected.to_string()), actual: Some(actual.to_string()), ..self }
    }

    /// Adds the files concerned.
    pub fn about(self, paths: impl IntoIterator<Item = RepoPath>) -> Self {
        Self { paths: paths.into_iter().collect(), ..self }
    }
}

/// Something that a reviewer should know, and that does not change the verdict.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Note {
    pub code: NoteCode,
    pub message: String,
    pub paths: Vec<RepoPath>,
}

impl Note {
    pub fn new(code: NoteCode, message: impl Into<String>) -> Self {
        Self { code, message: message.into(), paths: Vec::new() }
    }

    /// Adds the files concerned.
    pub fn about(self, paths: impl IntoIterator<Item = RepoPath>) -> Self {
        Self { paths: paths.into_iter().collect(), ..self }
    }
}

words! {
    /// The code of a reason.
    Code {
        ReceiptMissing = "receipt.missing",
        ReceiptMalformed = "receipt.malformed",
        ReceiptUntrusted = "receipt.untrusted",
        MismatchRepository = "mismatch.repository",
        MismatchPr = "mismatch.pr",
        MismatchRun = "mismatch.run",
        MismatchReceipt = "mismatch.receipt",
        MismatchScanner = "mismatch.scanner",
        MismatchScope = "mismatch.scope",
        MismatchArtifact = "mismatch.artifact",
        MismatchTarget = "mismatch.target",
        MismatchFindings = "mismatch.findings",
        StaleHead = "stale.head",
        StaleBase = "stale.base",
        StaleAge = "stale.age",
        StaleAttempt = "stale.attempt",
        ScopeEmpty = "scope.empty",
        ScopeModified = "scope.modified",
        ScopePolicy = "scope.policy",
        LedgerCorrupt = "ledger.corrupt",
        LedgerRollback = "ledger.rollback",
        LedgerFork = "ledger.fork",
        LedgerUnlogged = "ledger.unlogged",
        FindingBlocking = "finding.blocking",
        ScanProviderUnavailable = "scan.provider_unavailable",
        ScanSandboxUnavailable = "scan.sandbox_unavailable",
        ScanTimeout = "scan.timeout",
        ScanIncomplete = "scan.incomplete",
        ReportMissing = "report.missing",
        ReportTemplate = "report.template",
        ReportHollow = "report.hollow",
        ReportContradiction = "report.contradiction",
        CoverageMissing = "coverage.missing",
        CoverageUnassigned = "coverage.unassigned",
        CoverageCanary = "coverage.canary",
        FindingUnbound = "finding.unbound",
        AttemptConflict = "attempt.conflict",
        IsolationRequired = "isolation.required",
        IsolationTransport = "isolation.transport",
        IsolationUnsigned = "isolation.unsigned",
    }
}

words! {
    /// The code of a note.
    NoteCode {
        FindingSelfNegating = "finding.self_negating",
        FindingWithdrawn = "finding.withdrawn",
        FindingSuppressed = "finding.suppressed",
        FindingWaived = "finding.waived",
        WaiverExpired = "waiver.expired",
        ScopeDeleted = "scope.deleted",
        ScopeExcluded = "scope.excluded",
        BaseAdvanced = "base.advanced",
        ScanExitCode = "scan.exit_code",
        ScanRetried = "scan.retried",
        ScanUnsigned = "scan.unsigned",
        CoverageCompacted = "coverage.compacted",
        CoveragePartial = "coverage.partial",
        ScanDisagreed = "scan.disagreed",
        LandingRange = "landing.range",
        LedgerNotConsulted = "ledger.not_consulted",
        LedgerOtherRepository = "ledger.other_repository",
        LedgerPruned = "ledger.pruned",
        LedgerUnpinned = "ledger.unpinned",
        LedgerUnsigned = "ledger.unsigned",
        LedgerUntrusted = "ledger.untrusted",
    }
}

words! {
    /// How bad a finding is, least first.
    Severity {
        Info = "info",
        Low = "low",
        Medium = "medium",
        High = "high",
        Critical = "critical",
    }
}

words! {
    /// What a finding means for this change.
    Class {
        Blocking = "blocking",
        /// At or above the threshold, but in no file of the manifest.
        Unbound = "unbound",
        Waived = "waived",
        Suppressed = "suppressed",
        BelowThreshold = "below-threshold",
        /// In code that the change does not touch.
        Baseline = "baseline",
        SelfNegating = "self-negating",
        Withdrawn = "withdrawn",
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Finding {
    /// What a waiver names.
    pub fingerprint: String,
    pub scanner: String,
    pub rule: String,
    pub severity: Severity,
    pub class: Class,
    /// In the repository's spelling, or the scanner's if the file is unknown.
    pub path: Option<RepoPath>,
    pub line: Option<u64>,
    pub title: String,
}

words! {
    /// A kind of evidence that a scanner looked at a file.
    CoverageSource {
        /// The kernel reported that the file was read.
        Observed = "observed",
        /// The scanner's program listed it.
        Declared = "declared",
        /// The changed lines were returned to an agent.
        Transcript = "transcript",
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct FileCoverage {
    pub path: RepoPath,
    pub scanner: String,
    /// True with no evidence only for a file that has nothing to read.
    pub covered: bool,
    pub evidence: Vec<CoverageSource>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct ReceiptSummary {
    /// `sha256:HEX`.
    pub digest: String,
    pub scanner: String,
    pub version: Option<String>,
    /// The trusted key's name, or the keyless identity.
    pub signer: String,
    pub pr: Option<u64>,
    pub outcome: Outcome,
    pub runner: Runner,
    #[schemars(with = "String")]
    pub ended_at: jiff::Timestamp,
}
