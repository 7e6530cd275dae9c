//! What was seen during the scan. The verifier cannot derive this again, so here it takes the signer's word.

use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::verdict::Severity;
use crate::{RepoPath, Sha256};

words! {
    /// The version of the observations' format.
    ObservationsFormat {
        V1 = "scanseal.observations/v1",
    }
}

/// `observations.json`. It grows with the change, which is why it is not in the receipt.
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

/// The known-bad file that was added to the tree.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct PlantedCanary {
    pub path: RepoPath,
    pub sha256: Sha256,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Reads {
    /// The admitted files that the kernel reported as read, sorted.
    pub files: Vec<RepoPath>,
    /// Why reads may have been missed, with the setting to raise.
    pub gap: Option<String>,
}

/// What was derived from a transcript, which itself holds source and secrets and is never kept.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Transcript {
    pub sha256: Sha256,
    /// Whether older messages were replaced by a summary, so that what is missing is unknown.
    pub compacted: bool,
    /// Sorted by path.
    pub files: Vec<Exposure>,
}

/// How much of one file's change was returned to an agent.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Exposure {
    pub path: RepoPath,
    /// The lines that the change adds, or that surround a removal. Blank lines are not counted.
    pub lines: u64,
    pub shown: u64,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct FlaggedFile {
    pub path: RepoPath,
    pub severity: Severity,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct RejectedFile {
    pub name: String,
    /// Completes a sentence that starts with the name.
    pub why: String,
}

/// A raw log, reduced to what is safe to keep.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct LogDigest {
    pub name: String,
    /// Counted from 1.
    #[serde(rename = "try")]
    pub of_try: u32,
    pub size: u64,
    pub sha256: Sha256,
    /// The line that explains a failure, redacted. Absent for a scan that finished.
    pub excerpt: Option<String>,
}
