//! The arguments that say who is trusted.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow};
use scanseal_ledger::log::Checkpoint;
use scanseal_schemas::policy::Policy;

use crate::{Trust, policy_file};

/// Signers to trust beside those of the policy.
#[derive(clap::Args)]
#[command(next_help_heading = "Trust")]
pub struct TrustArgs {
    /// A public key (PEM) whose receipts are accepted; repeatable
    #[arg(long = "trusted-key", value_name = "PUB")]
    trusted_keys: Vec<PathBuf>,
    /// Sigstore's trusted_root.json for keyless receipts [default: the public instance's, built in]
    #[arg(long, value_name = "FILE")]
    trusted_root: Option<PathBuf>,
}

impl TrustArgs {
    /// These signers and the policy's.
    pub fn with(&self, policy: &Policy) -> Result<Trust> {
        let mut trust = Trust::default().with_policy(policy);
        for path in &self.trusted_keys {
            let key = policy_file::read(path, "key")?.parse();
            trust = trust.with_key(key.with_context(|| format!("could not use the key {}", path.display()))?);
        }
        let Some(path) = &self.trusted_root else { return Ok(trust) };
        let root = policy_file::read(path, "trusted root")?;
        trust.with_root(&root).map_err(|why| anyhow!("could not use the trusted root {}: {why}", path.display()))
    }
}

/// The policy in a file, or the defaults.
pub fn read_policy(path: Option<&Path>) -> Result<Policy> {
    Ok(path.map(policy_file::load).transpose()?.map(|(policy, _)| policy).unwrap_or_default())
}

/// A checkpoint that was saved earlier.
pub fn read_checkpoint(path: &Path) -> Result<Checkpoint> {
    let text = policy_file::read(path, "checkpoint")?;
    Checkpoint::parse(&text).with_context(|| format!("could not use the checkpoint {}", path.display()))
}
