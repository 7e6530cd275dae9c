//! What was seen during the scan. The verifier cannot derive this again, so here it takes the signer's word.

use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub use crate::compat::{Observations, ObservationsFormat};
use crate::policy::definition::{Probe, Sees};
use crate::share::{Shard, Share};
use crate::verdict::Severity;
use crate::{RepoPath, Sha256};

words! {
    /// The version of the observations' format.
    #[doc(hidden)]
    ObservedFormat {
        V1 = "scanseal.observations/v1",
        V2 = "scanseal.observations/v2",
    }
}

/// `observations.json`, in any version. It grows with the change, which is why it is not in the receipt.
#[doc(hidden)]
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "Observations")]
pub struct Observed {
    pub schema: ObservedFormat,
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
    /// What an agent's model was shown in the last try: for Strix, in its completed runs but `unused_runs`.
    pub transcript: Option<Transcript>,
    /// The worst finding in each admitted file that has any, sorted by path. It holds no source, so it can stay when
    /// the scanner's files are pruned, and is used only then.
    pub flagged: Vec<FlaggedFile>,
    /// Outputs that could not be kept.
    pub rejected: Vec<RejectedFile>,
    pub logs: Vec<LogDigest>,

    /// The keys from here on came with version 2.
    #[serde(default)]
    pub method: Method,
    /// What the console of the last try said about the files.
    #[serde(default)]
    pub console: Console,
    /// Files in the last try's output folder that were not taken for its output.
    #[serde(default)]
    pub passed_over: Vec<String>,
    /// Each finding behind `flagged`, without its text, so that after pruning only the same finding answers for it.
    pub flagged_findings: Option<Vec<FlaggedFinding>>,
    /// The scan of the merge base, if there was something to compare.
    pub base_scan: Option<SideScan>,
    /// The scan of the tree in which the files end with their probes.
    pub probe_scan: Option<SideScan>,
    /// The bound folders of the last try's completed Strix runs that add nothing to `transcript`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub unused_runs: Vec<String>,
    /// Absent if this one receipt answers for the whole change.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub share: Option<Share>,
}

/// How the scanner was run, which must be how the verifier's policy says.
#[doc(hidden)]
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Method {
    /// The digest of the command with its `env`, `start_in` and `output`. Absent if the caller ran the scanner.
    pub launch: Option<Sha256>,
    pub sees: Sees,
    /// The policy's own `configuration` patterns.
    pub configuration: Vec<String>,
    pub probes: Vec<Probe>,
    /// Whether those were the built-in scanner's own.
    pub has_built_in_probes: bool,
    /// The digest of the policy's `messages` and `like`, by which the signer read the console.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub console_rules: Option<Sha256>,
}

/// What a scanner's console said about its files.
#[doc(hidden)]
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Console {
    /// The files that it skipped or did not finish, with its words, redacted.
    pub skipped: Vec<(RepoPath, String)>,
    pub scanned: Vec<RepoPath>,
    /// Words that say that a file was skipped, and not which.
    pub unnamed_skip: Option<String>,
    /// Words that say that the whole scan failed.
    pub failure: Option<String>,
}

/// A further start of the same command, on another tree.
#[doc(hidden)]
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct SideScan {
    pub scope_root: String,
    pub exit_code: Option<i32>,
    /// What the signer saw that stops it from counting. It completes a sentence about the scanner.
    pub fault: Option<String>,
}

#[doc(hidden)]
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct FlaggedFinding {
    /// The changed files among its places, sorted.
    pub paths: Vec<RepoPath>,
    /// The line of its first place.
    pub line: Option<u64>,
    pub rule: String,
    pub severity: Severity,
}

impl Observed {
    /// The observations of a scan that has not started yet.
    pub fn new(scope_root: String, scope_created_at: Timestamp) -> Self {
        Self {
            schema: ObservedFormat::V2,
            scope_root,
            scope_created_at,
            nonce: None,
            expects_report: false,
            canary: None,
            reads: None,
            modified: Vec::new(),
            transcript: None,
            flagged: Vec::new(),
            rejected: Vec::new(),
            logs: Vec::new(),
            method: Method::default(),
            console: Console::default(),
            passed_over: Vec::new(),
            flagged_findings: None,
            base_scan: None,
            probe_scan: None,
            unused_runs: Vec::new(),
            share: None,
        }
    }

    pub fn shard(&self) -> Option<Shard> {
        self.share.as_ref()?.shard
    }

    /// Whether the scanner was to cover this file, if it is one of its changed files.
    pub fn was_asked_for(&self, path: &RepoPath) -> bool {
        self.share.as_ref().is_none_or(|share| share.files.binary_search(path).is_ok())
    }

    /// The same, or an earlier scan that the receipt reuses covers it.
    pub fn answers_for(&self, path: &RepoPath) -> bool {
        self.share.as_ref().is_none_or(|share| share.answers_for(path))
    }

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
    /// The scanner's files that the kernel reported as read, sorted.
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

#[doc(hidden)]
impl Exposure {
    /// How much of a file's change an agent must have been shown.
    pub const PERCENT_SHOWN: u64 = 80;

    pub fn is_enough(&self) -> bool {
        u128::from(self.shown) * 100 >= u128::from(self.lines) * u128::from(Self::PERCENT_SHOWN)
    }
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
