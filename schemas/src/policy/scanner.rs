//! What a policy asks of one scanner.

use schemars::JsonSchema;
use semver::VersionReq;
use serde::Deserialize;

use super::Patterns;
use crate::RepoPath;
use crate::manifest::Entry;
use crate::verdict::{CoverageSource, Severity};

/// A `[[scanner]]` table.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ScannerRule {
    pub name: String,
    /// The files that it answers for; all of them if absent.
    pub paths: Option<Patterns>,
    /// Taken out of `paths`.
    #[serde(default)]
    pub exclude: Patterns,
    /// A requirement such as `>=1.9, <2`.
    #[schemars(with = "Option<String>")]
    pub versions: Option<VersionReq>,
    /// The least severity that blocks.
    #[serde(default = "medium")]
    pub fail_on: Severity,
    pub canary: Option<Canary>,
    /// The share of its files that must be covered, above 0 and at most 1.
    #[serde(default = "whole")]
    pub min_coverage: f64,
    /// The accepted kinds of evidence.
    #[serde(default = "every_source")]
    pub coverage: Vec<CoverageSource>,
    #[serde(default)]
    pub findings: FindingScope,
    #[serde(default)]
    pub suppressed: Suppressed,
    /// The scanner must have been confined, so that it could open neither the key nor the ledger.
    #[serde(default)]
    pub require_isolation: bool,
    /// Strix must record the mount-free transport.
    #[serde(default)]
    pub require_mount_free: bool,
    /// Accept a scan that ran in a job without the key, and that the signer did not watch.
    #[serde(default)]
    pub accept_unsigned_scan: bool,
}

/// A small known-bad file that the scanner must report.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Canary {
    pub path: RepoPath,
    pub content: String,
}

words! {
    /// Where a finding must lie to block.
    #[derive(Default)]
    FindingScope {
        #[default]
        ChangedFiles = "changed-files",
        ChangedLines = "changed-lines",
    }
}

words! {
    /// What a finding that the source suppresses does.
    #[derive(Default)]
    Suppressed {
        #[default]
        Allow = "allow",
        Block = "block",
    }
}

fn medium() -> Severity {
    Severity::Medium
}

fn whole() -> f64 {
    1.0
}

fn every_source() -> Vec<CoverageSource> {
    CoverageSource::ALL.to_vec()
}

impl ScannerRule {
    /// The rule of a scanner for which nothing but the name is given.
    pub fn strict(name: &str) -> Self {
        serde_json::from_value(serde_json::json!({"name": name})).expect("every other key has a default")
    }

    /// Whether this scanner must cover a file when it is admitted.
    pub fn answers_for(&self, entry: &Entry) -> bool {
        self.takes(&entry.path) || entry.links.iter().any(|link| self.takes(link))
    }

    /// Whether a path is among this scanner's.
    pub fn takes(&self, path: &RepoPath) -> bool {
        self.paths.as_ref().is_none_or(|paths| paths.matches(path)) && !self.exclude.matches(path)
    }

    pub(crate) fn check(&self) -> Result<(), String> {
        let is_plain = |c: char| !c.is_uppercase() && !c.is_whitespace() && !c.is_control();
        let fault = if !self.name.chars().all(is_plain) {
            "write its name in lower case, with `-` for a space"
        } else if self.paths.as_ref().is_some_and(Patterns::is_empty) {
            "`paths` is empty, so it would never be required; leave the key out for all files"
        } else if !(self.min_coverage > 0.0 && self.min_coverage <= 1.0) {
            "`min_coverage` is a share above 0 and at most 1, such as 0.9"
        } else if self.coverage.is_empty() {
            "`coverage` is empty, so no scan could pass"
        } else if self.canary.as_ref().is_some_and(|canary| !canary.path.is_safe() || canary.content.is_empty()) {
            "its canary needs a relative path and some content"
        } else {
            return Ok(());
        };
        Err(format!("scanner `{}`: {fault}", self.name))
    }
}
