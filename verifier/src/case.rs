//! What the verifier itself knows, before it looks at any evidence.

use jiff::Timestamp;
use scanseal_ledger::scope::{Git, Rules, Scope};
use scanseal_schemas::Sha256;
use scanseal_schemas::policy::Policy;
use scanseal_schemas::receipt::Repository;

/// The repository, pull request and CI run in question.
#[derive(Clone, Debug)]
pub struct Subject {
    pub repository: Repository,
    pub pr: Option<u64>,
    pub run_id: Option<String>,
    /// The latest attempt that can exist, where the platform says.
    pub attempt: Option<u64>,
}

/// The expectations against which evidence is judged. Git is asked only for objects by their ids, so the verdict
/// depends on nothing but these values and the evidence.
#[derive(Clone, Copy)]
pub struct Case<'a> {
    pub subject: &'a Subject,
    pub git: &'a Git,
    /// Recomputed from git, never taken from a receipt.
    pub scope: &'a Scope,
    pub policy: &'a Policy,
    pub now: Timestamp,
    /// If any are given, exactly these receipts are accepted.
    pub pins: &'a [Sha256],
}

impl<'a> Case<'a> {
    pub(crate) fn rules(&self, version: u32) -> Rules<'a> {
        Rules::new(version, self.policy, scanseal_scanners::is_configuration)
    }
}
