//! Public keys, and the one place where a plain signature is checked.

use std::fmt;
use std::str::FromStr;

use ed25519_dalek::pkcs8::spki::der::pem::LineEnding;
use ed25519_dalek::pkcs8::{DecodePublicKey, EncodePublicKey};
use p256::ecdsa::signature::Verifier as _;

use crate::{Invalid, Sha256};

/// A key that receipts and checkpoints can be signed with. As text it is SPKI in PEM.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum PublicKey {
    /// Plain Ed25519, not the prehashed variant.
    Ed25519(ed25519_dalek::VerifyingKey),
    /// ECDSA over P-256 with SHA-256 and DER signatures, as cosign uses it.
    P256(p256::ecdsa::VerifyingKey),
}

impl PublicKey {
    /// Whether `signature` is this key's signature of `message`.
    pub fn verifies(&self, message: &[u8], signature: &[u8]) -> bool {
        match self {
            Self::Ed25519(key) => ed25519_dalek::Signature::from_slice(signature)
                .is_ok_and(|signature| key.verify_strict(message, &signature).is_ok()),
            Self::P256(key) => p256::ecdsa::Signature::from_der(signature)
                .is_ok_and(|signature| key.verify(message, &signature).is_ok()),
        }
    }

    /// The SHA-256 of the key's SPKI encoding.
    pub fn fingerprint(&self) -> Sha256 {
        let der = match self {
            Self::Ed25519(key) => key.to_public_key_der(),
            Self::P256(key) => key.to_public_key_der(),
        };
        Sha256::of(der.expect("a valid key has an encoding").as_bytes())
    }
}

impl fmt::Display for PublicKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let pem = match self {
            Self::Ed25519(key) => key.to_public_key_pem(LineEnding::LF),
            Self::P256(key) => key.to_public_key_pem(LineEnding::LF),
        };
        f.write_str(&pem.map_err(|_| fmt::Error)?)
    }
}

impl FromStr for PublicKey {
    type Err = Invalid;

    fn from_str(text: &str) -> Result<Self, Invalid> {
        if text.contains("PRIVATE KEY") {
            return Err(Invalid("this is a private key; give the public one, and keep this one secret".into()));
        }
        // A key inside a TOML or YAML string is often indented.
        let pem: String = text.lines().map(str::trim).filter(|line| !line.is_empty()).flat_map(|l| [l, "\n"]).collect();
        match (
            ed25519_dalek::VerifyingKey::from_public_key_pem(&pem),
            p256::ecdsa::VerifyingKey::from_public_key_pem(&pem),
        ) {
            (Ok(key), _) if key.is_weak() => Err(Invalid("this Ed25519 key is weak: anyone can sign for it".into())),
            (Ok(key), _) => Ok(Self::Ed25519(key)),
            (_, Ok(key)) => Ok(Self::P256(key)),
            _ => Err(Invalid("not an Ed25519 or P-256 public key in PEM form (-----BEGIN PUBLIC KEY-----)".into())),
        }
    }
}

string_format!(PublicKey, "BEGIN PUBLIC KEY");
