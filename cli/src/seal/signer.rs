//! Who signs: a key, or the CI's identity.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, ensure};
use scanseal_ledger::log::Sign;
use scanseal_schemas::bundle::Bundle;
use scanseal_schemas::decode_text;
use scanseal_schemas::policy::Policy;
use scanseal_schemas::receipt::Receipt;
use scanseal_signer::{KEY_VARIABLE, Keyless, Services, SigningKey};
use scanseal_verifier::Trust;
use scanseal_verifier::command::tell;

use crate::ledger;

#[derive(clap::Args)]
#[command(next_help_heading = "Signing")]
pub(super) struct SignerArgs {
    #[command(flatten)]
    pub(super) identity: IdentityArgs,
    /// Sigstore's trusted_root.json, for the self-check [default: the public instance's, built in]
    #[arg(long, value_name = "FILE")]
    trusted_root: Option<PathBuf>,
}

// The command that takes these must also have a --trusted-root.
#[derive(clap::Args)]
#[command(next_help_heading = "Signing")]
pub(crate) struct IdentityArgs {
    /// The private key, from OpenSSL, cosign or `keygen` [default: the PEM text in SCANSEAL_KEY]
    ///
    /// The password of a cosign key is read from SCANSEAL_KEY_PASSWORD, else from COSIGN_PASSWORD.
    #[arg(long, value_name = "FILE")]
    pub(super) key: Option<PathBuf>,
    /// Sign as the CI workflow, through Sigstore; a key then signs only the ledger's checkpoint
    #[arg(long)]
    keyless: bool,
    /// A private instance's certificate authority [default: the public instance's]
    #[arg(long, value_name = "URL", requires_all = ["keyless", "timestamp_url", "trusted_root"])]
    fulcio_url: Option<String>,
    /// A private instance's RFC 3161 timestamp authority [default: the public instance's]
    #[arg(long, value_name = "URL", requires_all = ["keyless", "trusted_root"])]
    timestamp_url: Option<String>,
    /// Also put the signature, the certificate and a hash in this Rekor v2 log [default: no log]
    #[arg(long, value_name = "URL", requires = "keyless")]
    rekor_url: Option<String>,
}

pub(crate) enum Signer {
    Key(SigningKey),
    Keyless { identity: Box<Keyless>, checkpoint_key: Option<SigningKey> },
}

impl IdentityArgs {
    pub(crate) fn open(&self, policy: &Policy) -> Result<Signer> {
        if !self.keyless {
            return ledger::signing_key(self.key.as_deref()).map(Signer::Key);
        }
        let checkpoint_key = SigningKey::find(self.key.as_deref())?;
        ensure!(
            checkpoint_key.is_some() || policy.ledger.url.is_none(),
            "the policy's `[ledger] url` needs a key for the log's checkpoint, even with --keyless; give --key, or set \
             {KEY_VARIABLE}"
        );
        let [fulcio, timestamp, rekor] = [&self.fulcio_url, &self.timestamp_url, &self.rekor_url].map(Option::as_deref);
        let identity = Box::new(Keyless::prepare(&Services { fulcio, timestamp, rekor })?);
        Ok(Signer::Keyless { identity, checkpoint_key })
    }
}

impl SignerArgs {
    /// The policy's signers, and the key in use.
    pub(super) fn trust(&self, policy: &Policy, signer: &Signer) -> Result<Trust> {
        let mut trust = Trust::default().with_policy(policy);
        if let Some(key) = signer.key() {
            trust = trust.with_key(key.public_key().clone());
        }
        let Some(path) = &self.trusted_root else { return Ok(trust) };
        with_root(trust, path).with_context(|| format!("could not use the trusted root {}", path.display()))
    }
}

fn with_root(trust: Trust, path: &Path) -> Result<Trust> {
    trust.with_root(&decode_text(&std::fs::read(path)?)?).map_err(|why| anyhow!(why))
}

impl Signer {
    pub(super) fn seal(&self, receipt: &Receipt) -> Result<Bundle> {
        self.seal_statement(&receipt.to_payload())
    }

    pub(crate) fn seal_statement(&self, statement: &[u8]) -> Result<Bundle> {
        match self {
            Self::Key(key) => Ok(Bundle::seal(statement, key.public_key(), |message| key.sign(message))),
            Self::Keyless { identity, .. } => identity.seal_statement(statement, &|text| tell(text)),
        }
    }

    /// The key that signs checkpoints.
    pub(super) fn key(&self) -> Option<&SigningKey> {
        match self {
            Self::Key(key) => Some(key),
            Self::Keyless { checkpoint_key, .. } => checkpoint_key.as_ref(),
        }
    }
}
