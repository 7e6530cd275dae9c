//! Who signed a receipt, and whether that signer is trusted.

use scanseal_ledger::log::Checkpoint;
use scanseal_schemas::bundle::Bundle;
use scanseal_schemas::policy::{Identity, Policy, Validity};
use scanseal_schemas::receipt::Receipt;
use scanseal_schemas::verdict::{Code, Reason, ReceiptSummary};
use scanseal_schemas::{PublicKey, Sha256};

use crate::keyless::{self, TrustedRoot};

/// The signers that are accepted. A restriction on a key holds wherever else that key is named.
#[derive(Clone, Default)]
pub struct Trust {
    keys: Vec<TrustedKey>,
    identities: Vec<Identity>,
    root: TrustedRoot,
    /// The log that checkpoints must come from, and its keys, if a policy names one.
    log: Option<(String, Vec<PublicKey>)>,
}

#[derive(Clone)]
struct TrustedKey {
    name: String,
    key: PublicKey,
    validity: Validity,
}

/// A receipt whose signature was checked. Only [`Trust::authenticate`] makes one.
pub struct Authentic {
    receipt: Receipt,
    digest: Sha256,
    signer: String,
}

impl Authentic {
    /// What the signer says.
    pub fn receipt(&self) -> &Receipt {
        &self.receipt
    }

    pub(crate) fn digest(&self) -> Sha256 {
        self.digest
    }

    pub(crate) fn summary(&self) -> ReceiptSummary {
        let receipt = &self.receipt;
        ReceiptSummary {
            digest: self.digest.tagged(),
            scanner: receipt.scanner.name.clone(),
            version: receipt.scanner.version.clone(),
            signer: self.signer.clone(),
            pr: receipt.pr,
            outcome: receipt.outcome(),
            runner: receipt.execution.runner,
            ended_at: receipt.ended_at,
        }
    }
}

impl Trust {
    /// Also trusts a key, at any time.
    pub fn with_key(mut self, key: PublicKey) -> Self {
        let name = format!("key {}", &key.fingerprint().to_string()[..12]);
        self.keys.push(TrustedKey { name, key, validity: Validity::default() });
        self
    }

    /// Also trusts a policy's keys and identities.
    pub fn with_policy(mut self, policy: &Policy) -> Self {
        let named = policy.keys.iter().map(|rule| TrustedKey {
            name: rule.name.clone(),
            key: rule.public_key.clone(),
            validity: rule.validity(),
        });
        self.keys.splice(0..0, named);
        self.identities.extend(policy.identities.iter().cloned());
        if let Some(origin) = &policy.ledger.origin {
            self.log = Some((origin.clone(), policy.ledger_keys().unwrap_or_default()));
        }
        self
    }

    /// Also trusts the workflow that signed this keyless receipt. Only for a receipt that the caller has just made.
    pub fn with_own_signer(mut self, bundle: &Bundle) -> Self {
        if bundle.is_keyless() {
            self.identities.extend(keyless::identity_of(bundle, &self.root));
        }
        self
    }

    /// Checks keyless signatures against this `trusted_root.json`, in place of the public Sigstore instance's.
    pub fn with_root(self, json: &str) -> Result<Self, String> {
        Ok(Self { root: TrustedRoot::parse(json)?, ..self })
    }

    /// Takes only the revocations from a policy.
    pub(crate) fn with_revocations(self, policy: &Policy) -> Self {
        let mut revoked = Policy::default();
        revoked.keys = policy.keys.iter().filter(|key| key.revoked).cloned().collect();
        revoked.identities = policy.identities.iter().filter(|identity| identity.revoked).cloned().collect();
        self.with_policy(&revoked)
    }

    /// Checks the signature first. Nothing in a receipt that fails is used or shown.
    pub fn authenticate(&self, bundle: &Bundle) -> Result<Authentic, Reason> {
        let read = || Receipt::from_payload(bundle.unverified_payload()).map_err(|why| malformed(&why.0));
        if bundle.is_keyless() {
            let signer = keyless::verify(bundle, &self.root, &self.identities).map_err(untrusted)?;
            let receipt = read()?;
            let signer = signer.vouches_for(&receipt).map_err(untrusted)?;
            return Ok(Authentic { receipt, digest: bundle.digest(), signer });
        }
        let Some(signer) = self.keys.iter().find(|trusted| bundle.is_signed_by(&trusted.key)) else {
            return Err(untrusted(match self.keys.is_empty() {
                true => "no key is trusted here".into(),
                false => "no trusted key signed it, or it was changed after signing".into(),
            }));
        };
        let receipt = read()?;
        for trusted in self.keys.iter().filter(|trusted| trusted.key == signer.key) {
            if let Some(objection) = trusted.validity.objection(receipt.ended_at) {
                let message = format!("The receipt's key, `{}`, {objection}.", trusted.name);
                return Err(Reason::new(Code::ReceiptUntrusted, message, "Scan again, and sign with a current key."));
            }
        }
        Ok(Authentic { receipt, digest: bundle.digest(), signer: signer.name.clone() })
    }

    /// Why a checkpoint is not accepted. It carries no time, so only revocation applies to its key.
    pub fn checkpoint(&self, checkpoint: &Checkpoint) -> Result<(), String> {
        let signer = match &self.log {
            Some((origin, _)) if origin != checkpoint.origin() => {
                return Err(format!("it is from the log `{}`, and the policy names `{origin}`", checkpoint.origin()));
            }
            Some((_, keys)) => keys.iter().find(|key| checkpoint.is_signed_by(key)),
            None => self.keys.iter().map(|trusted| &trusted.key).find(|key| checkpoint.is_signed_by(key)),
        };
        let signer = signer.ok_or("no trusted key signed it")?;
        match self.keys.iter().find(|trusted| trusted.key == *signer && trusted.validity.revoked) {
            Some(revoked) => Err(format!("its key, `{}`, is revoked", revoked.name)),
            None => Ok(()),
        }
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.keys.is_empty() && self.identities.is_empty() && self.log.is_none()
    }

    /// Whether a policy names the log that receipts must be in.
    pub(crate) fn names_a_log(&self) -> bool {
        self.log.is_some()
    }
}

pub(crate) fn malformed(why: &str) -> Reason {
    let hint = "Download the evidence again, or scan again. Nothing in the folder may be edited.";
    Reason::new(Code::ReceiptMalformed, format!("The receipt cannot be read: {why}."), hint)
}

fn untrusted(why: String) -> Reason {
    let hint = "If the signer is yours, name it with --trusted-key, or in a [[key]] or [[identity]] of the policy on the \
                base branch. Otherwise scan again with a trusted one.";
    Reason::new(Code::ReceiptUntrusted, format!("The receipt is not trusted: {why}."), hint)
}
