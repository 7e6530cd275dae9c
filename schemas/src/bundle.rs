//! The receipt's wrapping: a DSSE envelope in a Sigstore bundle.

use base64::Engine as _;
use base64::engine::general_purpose::STANDARD;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::{Invalid, PublicKey, Sha256, limits};

const MEDIA_TYPE: &str = "application/vnd.dev.sigstore.bundle.v0.3+json";
const PAYLOAD_TYPE: &str = "application/vnd.in-toto+json";

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
struct Wire {
    media_type: String,
    verification_material: Value,
    dsse_envelope: Envelope,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
struct Envelope {
    payload: String,
    payload_type: String,
    signatures: Vec<Signature>,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Signature {
    sig: String,
    /// Only a hint, and cosign rejects most values, so it is never written or used.
    #[serde(rename = "keyid", default, skip_serializing)]
    _key_id: Option<String>,
}

/// A well-formed bundle whose signature has not been checked.
#[derive(Clone, Debug)]
pub struct Bundle {
    bytes: Vec<u8>,
    payload: Vec<u8>,
    signature: Vec<u8>,
    keyless: bool,
}

impl Bundle {
    /// Wraps `payload`. `sign` is given the bytes that `key` must sign.
    pub fn seal(payload: &[u8], key: &PublicKey, sign: impl FnOnce(&[u8]) -> Vec<u8>) -> Self {
        let signature = sign(&pre_authentication_encoding(payload));
        let wire = Wire {
            media_type: MEDIA_TYPE.into(),
            verification_material: json!({"publicKey": {"hint": STANDARD.encode(key.fingerprint().0)}}),
            dsse_envelope: Envelope {
                payload: STANDARD.encode(payload),
                payload_type: PAYLOAD_TYPE.into(),
                signatures: vec![Signature { sig: STANDARD.encode(&signature), _key_id: None }],
            },
        };
        Self { bytes: crate::to_json(&wire), payload: payload.to_vec(), signature, keyless: false }
    }

    /// Reads a bundle that holds one signature over an in-toto payload.
    pub fn parse(bytes: Vec<u8>) -> Result<Self, Invalid> {
        if bytes.len() as u64 > limits::RECEIPT_BYTES {
            return Err(Invalid(format!("it is over the limit of {}", limits::describe(limits::RECEIPT_BYTES))));
        }
        let wire: Wire =
            serde_json::from_slice(&bytes).map_err(|error| Invalid(format!("it is not a Sigstore bundle: {error}")))?;
        let envelope = wire.dsse_envelope;
        for (found, wanted) in [(&wire.media_type, MEDIA_TYPE), (&envelope.payload_type, PAYLOAD_TYPE)] {
            if found != wanted {
                return Err(Invalid(format!("its type is `{found}`, not `{wanted}`")));
            }
        }
        let [signature] = &envelope.signatures[..] else {
            return Err(Invalid(format!("it has {} signatures, not one", envelope.signatures.len())));
        };
        let decode = |what, text| STANDARD.decode(text).map_err(|_| Invalid(format!("its {what} is not base64")));
        Ok(Self {
            payload: decode("payload", &envelope.payload)?,
            signature: decode("signature", &signature.sig)?,
            keyless: wire.verification_material.get("certificate").is_some(),
            bytes,
        })
    }

    /// The file's bytes.
    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    /// The statement's bytes, whoever wrote them.
    pub fn unverified_payload(&self) -> &[u8] {
        &self.payload
    }

    /// The receipt's digest: the SHA-256 of its payload.
    pub fn digest(&self) -> Sha256 {
        Sha256::of(&self.payload)
    }

    /// Whether it carries a Fulcio certificate in place of a key's hint.
    pub fn is_keyless(&self) -> bool {
        self.keyless
    }

    /// Whether `key` signed the payload.
    pub fn is_signed_by(&self, key: &PublicKey) -> bool {
        key.verifies(&pre_authentication_encoding(&self.payload), &self.signature)
    }
}

fn pre_authentication_encoding(payload: &[u8]) -> Vec<u8> {
    [format!("DSSEv1 {} {PAYLOAD_TYPE} {} ", PAYLOAD_TYPE.len(), payload.len()).as_bytes(), payload].concat()
}
