//! Sigstore keyless signatures.

use scanseal_schemas::bundle::Bundle;
use scanseal_schemas::policy::Identity;
use scanseal_schemas::receipt::Receipt;

#[derive(Clone, Default)]
pub(crate) struct TrustedRoot;

impl TrustedRoot {
    pub(crate) fn parse(_json: &str) -> Result<Self, String> {
        Err("this build cannot check keyless signatures".into())
    }
}

pub(crate) enum Signer {}

impl Signer {
    pub(crate) fn vouches_for(self, _receipt: &Receipt) -> Result<String, String> {
        match self {}
    }
}

pub(crate) fn verify(_bundle: &Bundle, _root: &TrustedRoot, _identities: &[Identity]) -> Result<Signer, String> {
    Err("this build cannot check keyless signatures".into())
}
