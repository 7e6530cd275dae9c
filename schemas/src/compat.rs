//! Released types that scanseal itself has outgrown. Programs may still use them to read its JSON.

use std::collections::BTreeMap;

use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Deserializer, Serialize};

use crate::audit::{AuditFormat, CommitText, Grade, LogState, PolicyChange};
use crate::observations::{FlaggedFile, LogDigest, PlantedCanary, Reads, RejectedFile, Transcript};
use crate::verdict::{FileCoverage, Finding, Note, Reason, ReceiptSummary};
use crate::{ObjectId, RepoPath, Sha256};

words! {
    /// The version of the observations' format.
    ObservationsFormat {
        V1 = "scanseal.observations/v1",
    }
}

/// Version 1 of `observations.json`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Observations {
    pub schema: ObservationsFormat,
    /// The absolute path of the folder that held the files, since scanners report paths under it.
    pub scope_root: String,
    #[schemars(with = "String")]
    pub scope_created_at: Timestamp,
    /// Set when the command used `{instruction}`; the run must then echo it.
    pub nonce: Option<String>,
    /// Whether the scanner was asked for a narrative report.
    pub expects_report: bool,
    pub canary: Option<PlantedCanary>,
    /// The reads of the last try. Absent when nothing was watched.
    pub reads: Option<Reads>,
    /// Given files that were changed or gone afterwards.
    pub modified: Vec<RepoPath>,
    /// What Strix's agents were shown in the run that decides the outcome.
    pub transcript: Option<Transcript>,
    /// The worst finding in each admitted file that has any, sorted by path. It holds no source, so it can stay when
    /// the scanner's files are pruned, and is used only then.
    pub flagged: Vec<FlaggedFile>,
    /// Outputs that could not be kept.
    pub rejected: Vec<RejectedFile>,
    pub logs: Vec<LogDigest>,
}

impl Observations {
    /// Where the canary was planted, if one was.
    pub fn canary_path(&self) -> Option<&RepoPath> {
        self.canary.as_ref().map(|canary| &canary.path)
    }
}

/// Whether each landing on a branch was scanned.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Audit {
    pub schema: AuditFormat,
    /// Whether every landing is `exact`, `equivalent` or `not-applicable`.
    pub passed: bool,
    pub repository: String,
    pub branch: String,
    pub tip: ObjectId,
    /// The commit after which the audit starts.
    pub since: Option<ObjectId>,
    pub log: LogState,
    pub totals: BTreeMap<Grade, u64>,
    #[serde(deserialize_with = "known_notes")]
    pub notes: Vec<Note>,
    /// Newest first.
    pub landings: Vec<Landing>,
    /// Newest first.
    pub policy_changes: Vec<PolicyChange>,
}

/// One commit of the branch, or a range of them that was scanned as one change.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Landing {
    /// Oldest first. All but the last were not scanned on their own.
    pub commits: Vec<ObjectId>,
    pub grade: Grade,
    /// From the receipt, or else from the commit's message.
    pub pr: Option<u64>,
    #[serde(flatten)]
    pub last_commit: CommitText,
    /// The digest of the policy that applied; absent for the defaults.
    pub policy: Option<Sha256>,
    pub reasons: Vec<Reason>,
    #[serde(deserialize_with = "known_notes")]
    pub notes: Vec<Note>,
    pub findings: Vec<Finding>,
    pub files: Vec<FileCoverage>,
    pub receipts: Vec<ReceiptSummary>,
}

/// Reads notes, and leaves out those with a code that came later than [`crate::verdict::NoteCode`].
pub(crate) fn known_notes<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<Note>, D::Error> {
    #[derive(Deserialize)]
    struct AnyNote {
        code: String,
        message: String,
        paths: Vec<RepoPath>,
    }
    let known = |note: AnyNote| Some(Note::new(note.code.parse().ok()?, note.message).about(note.paths));
    Ok(Vec::<AnyNote>::deserialize(deserializer)?.into_iter().filter_map(known).collect())
}
