//! Sigstore keyless signatures: whether the policy trusts the workflow that a certificate names.

mod claims;
mod sigstore;

use jiff::SignedDuration;
use scanseal_schemas::bundle::Bundle;
use scanseal_schemas::policy::Identity;
use scanseal_schemas::receipt::Receipt;

use sigstore::Certified;
pub(crate) use sigstore::TrustedRoot;

/// How far a receipt's own time may lie from its timestamp: a slow service and a runner's clock, no more.
const TIME_TOLERANCE: SignedDuration = SignedDuration::from_mins(15);

/// A workflow that was trusted when it signed. Which receipts it may vouch for is still open.
pub(crate) struct Signer<'a> {
    certified: Certified,
    matches: Vec<&'a Identity>,
}

/// Checks the signature, the certificate and the signer, without reading the payload.
pub(crate) fn verify<'a>(
    bundle: &Bundle,
    root: &TrustedRoot,
    identities: &'a [Identity],
) -> Result<Signer<'a>, String> {
    let unproven = |why| format!("its keyless signature does not hold under the trusted root ({why})");
    Signer::among(root.certify_receipt(bundle).map_err(unproven)?, identities)
}

/// The workflow that signed, in the repository in which it ran, if the signature holds.
pub(crate) fn identity_of(bundle: &Bundle, root: &TrustedRoot) -> Option<Identity> {
    let certified = root.certify_receipt(bundle).ok()?;
    let runs_in = claims::home(&certified).map(String::from);
    Some(Identity { issuer: certified.issuer, workflow: certified.workflow, runs_in, ..Identity::default() })
}

impl<'a> Signer<'a> {
    /// Every identity that matches must accept the signature, so that a wider pattern cannot undo a restriction.
    fn among(certified: Certified, identities: &'a [Identity]) -> Result<Self, String> {
        let Certified { issuer, workflow, times, is_logged, .. } = &certified;
        let matches: Vec<_> = identities.iter().filter(|identity| identity.matches(issuer, workflow)).collect();
        if matches.is_empty() {
            return Err(format!("no [[identity]] has the issuer `{issuer}` and the workflow `{workflow}`"));
        }
        for identity in &matches {
            if let Some(objection) = times.iter().find_map(|&time| identity.validity().objection(time)) {
                return Err(format!("its signer, `{}`, {objection}", identity.workflow));
            }
            if identity.require_transparency_log && !is_logged {
                return Err(
                    "the policy demands a transparency log's entry, and it was signed without --rekor-url".into()
                );
            }
        }
        Ok(Self { certified, matches })
    }

    /// The signer's name, if its certificate agrees with what the receipt says.
    pub(crate) fn vouches_for(self, receipt: &Receipt) -> Result<String, String> {
        let ended_at = receipt.ended_at;
        let mut times = self.certified.times.iter();
        if let Some(time) = times.find(|time| time.duration_since(ended_at).abs() > TIME_TOLERANCE) {
            return Err(format!("it is dated {ended_at:.0}, but was signed at {time:.0}"));
        }
        claims::agree(&self.certified, &self.matches, receipt)?;
        Ok(self.certified.workflow)
    }
}
