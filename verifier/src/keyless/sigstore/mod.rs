//! The one place that calls `sigstore-verify`. It says who signed and when, and trusts nobody.

use std::sync::{Arc, LazyLock};

use jiff::Timestamp;
use scanseal_schemas::bundle::Bundle as Receipt;
pub(super) use sigstore_verify::crypto::FulcioCiClaims as Claims;
use sigstore_verify::trust_root::{self, SIGSTORE_PRODUCTION_TRUSTED_ROOT};
use sigstore_verify::types::{Bundle, MessageSignature, SignatureContent, pae};
use sigstore_verify::{VerificationPolicy, Verifier};

/// Parsed on first use, so that commands which meet only plain keys never pay for it.
static PUBLIC_INSTANCE: LazyLock<Result<Verifier, String>> =
    LazyLock::new(|| verifier(SIGSTORE_PRODUCTION_TRUSTED_ROOT));

/// The authorities of a Sigstore instance. The default is the public one.
#[derive(Clone, Default)]
pub(crate) struct TrustedRoot(Option<Arc<Verifier>>);

/// What a Sigstore instance attests about a signature.
pub(super) struct Certified {
    pub(super) issuer: String,
    pub(super) workflow: String,
    pub(super) claims: Claims,
    /// Each time at which an authority saw the signature. There is at least one.
    pub(super) times: Vec<Timestamp>,
    pub(super) is_logged: bool,
}

impl TrustedRoot {
    pub(crate) fn parse(json: &str) -> Result<Self, String> {
        Ok(Self(Some(Arc::new(verifier(json)?))))
    }

    /// Given an envelope, the library parses the statement before it checks the signature. So it is given the same
    /// signature as one over opaque bytes, built from the very payload that the caller goes on to read.
    pub(super) fn certify_receipt(&self, receipt: &Receipt) -> Result<Certified, String> {
        let mut bundle = parse(receipt.bytes())?;
        let SignatureContent::DsseEnvelope(envelope) = &bundle.content else {
            return Err("it holds no envelope".into());
        };
        let signed = pae(&envelope.payload_type, receipt.unverified_payload());
        bundle.content = SignatureContent::MessageSignature(MessageSignature::new(envelope.signature.sig.clone()));
        self.certify(&bundle, &signed)
    }

    fn certify(&self, bundle: &Bundle, artifact: &[u8]) -> Result<Certified, String> {
        let verifier = match &self.0 {
            Some(verifier) => verifier,
            None => PUBLIC_INSTANCE.as_ref()?,
        };
        // A log entry that is present must hold. With none, the library demands a signed timestamp.
        let policy = match bundle.verification_material.tlog_entries.is_empty() {
            true => VerificationPolicy::any_identity().skip_tlog_unsafe(),
            false => VerificationPolicy::any_identity(),
        };
        let result = verifier.verify(artifact, bundle, &policy).map_err(|error| error.to_string())?;
        let certificate = result.certificate().ok_or("it has no certificate")?;
        let times = Some(result.verified_timestamps().to_vec()).filter(|times| !times.is_empty());
        Ok(Certified {
            issuer: certificate.issuer.clone().ok_or("its certificate names no issuer")?,
            workflow: certificate.identity.as_ref().ok_or("its certificate names no signer")?.as_str().into(),
            claims: certificate.ci_claims.clone(),
            times: times.ok_or("no authority says when it was signed")?,
            is_logged: result.tlog_verified(),
        })
    }
}

fn verifier(json: &str) -> Result<Verifier, String> {
    let root = trust_root::TrustedRoot::from_json(json).map_err(|error| error.to_string())?;
    Verifier::new(&root).map_err(|error| error.to_string())
}

fn parse(bytes: &[u8]) -> Result<Bundle, String> {
    let json = str::from_utf8(bytes).map_err(|error| error.to_string())?;
    Bundle::from_json(json).map_err(|error| error.to_string())
}

#[cfg(test)]
mod conformance;
