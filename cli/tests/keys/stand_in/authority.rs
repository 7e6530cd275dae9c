//! What Fulcio, its certificate log, a timestamp authority and Rekor v2 sign.

use std::collections::BTreeMap;

use jiff::{SignedDuration, Timestamp};
use p256::ecdsa::signature::Signer as _;
use p256::ecdsa::{DerSignature, SigningKey};
use p256::pkcs8::EncodePublicKey;
use scanseal_schemas::bundle::Bundle;
use scanseal_schemas::{PublicKey, Sha256};
use serde_json::{Value, json};

use super::der::{bits, context, integer, octets, oid, sequence, set, tagged, utf8};
use crate::receipts::encode;

/// Fulcio's extensions, by the last number of their OID.
pub(crate) type Claims = BTreeMap<u8, String>;
pub(crate) const ISSUER: u8 = 8;
pub(crate) const WORKFLOW: u8 = 9;
pub(crate) const REPOSITORY: u8 = 12;
pub(crate) const REF: u8 = 14;
pub(crate) const REPOSITORY_ID: u8 = 15;
pub(crate) const TRIGGER: u8 = 20;
pub(crate) const RUN: u8 = 21;

const SHA256: &str = "2.16.840.1.101.3.4.2.1";
const ECDSA_SHA256: &str = "1.2.840.10045.4.3.2";
const TST_INFO: &str = "1.2.840.113549.1.9.16.1.4";
const ROOT_NAME: &str = "stand-in root";
const TIMESTAMPER_SERIAL: u8 = 2;
const LOG_NAME: &str = "127.0.0.1";
const LIFETIME: [&str; 2] = ["2020-01-01T00:00:00Z", "2049-01-01T00:00:00Z"];

pub(crate) struct Authority {
    root: Key,
    certificate_log: Key,
    timestamper: Key,
    log: Key,
    signer: Key,
}

struct Key(SigningKey);

impl Key {
    fn public(&self) -> Vec<u8> {
        self.0.verifying_key().to_public_key_der().unwrap().into_vec()
    }

    fn id(&self) -> [u8; 32] {
        Sha256::of(&self.public()).0
    }

    fn sign(&self, message: &[u8]) -> Vec<u8> {
        let signature: DerSignature = self.0.sign(message);
        signature.as_bytes().to_vec()
    }
}

impl Authority {
    /// Instances with different names share no key.
    pub(crate) fn new(name: &str) -> Self {
        let key = |n| Key(SigningKey::from_slice(&Sha256::of(format!("{name} {n}").as_bytes()).0).unwrap());
        Self { root: key(0), certificate_log: key(1), timestamper: key(2), log: key(3), signer: key(4) }
    }

    pub(crate) fn trusted_root(&self) -> String {
        let (url, valid) = (format!("http://{LOG_NAME}"), json!({"start": LIFETIME[0]}));
        let log = |key: &Key| {
            json!([{"baseUrl": url, "hashAlgorithm": "SHA2_256", "logId": {"keyId": encode(key.id())}, "publicKey":
                {"rawBytes": encode(key.public()), "keyDetails": "PKIX_ECDSA_P256_SHA_256", "validFor": valid}}])
        };
        let authority = |chain: &[Vec<u8>]| {
            let chain: Vec<_> = chain.iter().map(|der| json!({"rawBytes": encode(der)})).collect();
            json!([{"subject": {"organization": "test", "commonName": "test"}, "uri": url, "validFor": valid,
                "certChain": {"certificates": chain}}])
        };
        json!({
            "mediaType": "application/vnd.dev.sigstore.trustedroot+json;version=0.1",
            "tlogs": log(&self.log),
            "ctlogs": log(&self.certificate_log),
            "certificateAuthorities": authority(&[self.root_certificate()]),
            "timestampAuthorities": authority(&[self.timestamper_certificate(), self.root_certificate()]),
        })
        .to_string()
    }

    /// A whole bundle, as a workflow with these claims could have made it at `time`.
    pub(crate) fn sign(&self, payload: &[u8], claims: &Claims, time: Timestamp) -> Value {
        let mut signature = Vec::new();
        let bundle = Bundle::seal(payload, &PublicKey::P256(*self.signer.0.verifying_key()), |message| {
            signature = self.signer.sign(message);
            signature.clone()
        });
        let imprint = sequence(&[&sequence(&[&oid(SHA256)]), &octets(&Sha256::of(&signature).0)]);
        let mut bundle: Value = serde_json::from_slice(bundle.bytes()).unwrap();
        bundle["verificationMaterial"] = json!({
            "certificate": {"rawBytes": encode(self.certify(&self.signer.public(), claims, time))},
            "timestampVerificationData":
                {"rfc3161Timestamps": [{"signedTimestamp": encode(self.timestamp(&imprint, &[], time))}]},
        });
        bundle
    }

    /// A ten-minute certificate, with the certificate log's promise (RFC 6962) in it.
    pub(super) fn certify(&self, key: &[u8], claims: &Claims, time: Timestamp) -> Vec<u8> {
        let mut extensions = vec![
            extension("2.5.29.15", true, &tagged(0x03, &[7, 0x80])),
            extension("2.5.29.37", false, &sequence(&[&oid("1.3.6.1.5.5.7.3.3")])),
            extension("2.5.29.17", true, &sequence(&[&tagged(0x86, claims[&WORKFLOW].as_bytes())])),
        ];
        extensions
            .extend(claims.iter().map(|(n, text)| extension(&format!("1.3.6.1.4.1.57264.1.{n}"), false, &utf8(text))));
        let period = [time, time + SignedDuration::from_mins(10)];
        let unlogged = to_be_signed(3, &sequence(&[]), key, period, &extensions);
        let (millis, length) = (time.as_millisecond().to_be_bytes(), (unlogged.len() as u32).to_be_bytes());
        let entry = [&[0, 0], &millis[..], &[0, 1], &self.root.id(), &length[1..], &unlogged, &[0, 0]].concat();
        let signature = sized(&self.certificate_log.sign(&entry));
        let promise = [&[0], &self.certificate_log.id()[..], &millis, &[0, 0, 4, 3], &signature].concat();
        extensions.push(extension("1.3.6.1.4.1.11129.2.4.2", false, &octets(&sized(&sized(&promise)))));
        self.issue(&to_be_signed(3, &sequence(&[]), key, period, &extensions))
    }

    /// An RFC 3161 response. The imprint and the nonce are DER, as in the request.
    pub(super) fn timestamp(&self, imprint: &[u8], nonce: &[u8], time: Timestamp) -> Vec<u8> {
        let time = tagged(0x18, time.strftime("%Y%m%d%H%M%SZ").to_string().as_bytes());
        let info = sequence(&[&integer(1), &oid("1.3.6.1.4.1.57264.2"), imprint, &integer(1), &time, nonce]);
        let content_type = sequence(&[&oid("1.2.840.113549.1.9.3"), &set(&oid(TST_INFO))]);
        let digest = sequence(&[&oid("1.2.840.113549.1.9.4"), &set(&octets(&Sha256::of(&info).0))]);
        let (attributes, sha256) = ([content_type, digest].concat(), sequence(&[&oid(SHA256)]));
        let signer = sequence(&[
            &integer(1),
            &sequence(&[&name(ROOT_NAME), &integer(TIMESTAMPER_SERIAL)]),
            &sha256,
            &context(0, &attributes),
            &sequence(&[&oid(ECDSA_SHA256)]),
            &octets(&self.timestamper.sign(&set(&attributes))),
        ]);
        let content = sequence(&[&oid(TST_INFO), &context(0, &octets(&info))]);
        let certificates = context(0, &self.timestamper_certificate());
        let signed = sequence(&[&integer(3), &set(&sha256), &content, &certificates, &set(&signer)]);
        sequence(&[&sequence(&[&integer(0)]), &sequence(&[&oid("1.2.840.113549.1.7.2"), &context(0, &signed)])])
    }

    /// The only entry of a Rekor v2 log.
    pub(super) fn log(&self, request: &Value) -> Value {
        let request = &request["hashedRekordRequestV002"];
        let record =
            json!({"data": {"algorithm": "SHA2_256", "digest": request["digest"]}, "signature": request["signature"]});
        let body =
            json!({"apiVersion": "0.0.2", "kind": "hashedrekord", "spec": {"hashedRekordV002": record}}).to_string();
        let root = encode(Sha256::of(&[&[0], body.as_bytes()].concat()).0);
        let note = format!("{LOG_NAME}\n1\n{root}\n");
        let signature = encode([&self.log.id()[..4], &self.log.sign(note.as_bytes())].concat());
        json!({
            "logIndex": "0",
            "logId": {"keyId": encode(self.log.id())},
            "kindVersion": {"kind": "hashedrekord", "version": "0.0.2"},
            "canonicalizedBody": encode(body),
            "inclusionProof": {"logIndex": "0", "treeSize": "1", "rootHash": root, "hashes": [],
                "checkpoint": {"envelope": format!("{note}\n— {LOG_NAME} {signature}\n")}},
        })
    }

    pub(super) fn root_certificate(&self) -> Vec<u8> {
        let is_authority = extension("2.5.29.19", true, &sequence(&[&tagged(0x01, &[0xff])]));
        let extensions = [is_authority, extension("2.5.29.15", true, &tagged(0x03, &[1, 0x06]))];
        self.issue(&to_be_signed(1, &name(ROOT_NAME), &self.root.public(), lifetime(), &extensions))
    }

    fn timestamper_certificate(&self) -> Vec<u8> {
        let usage = extension("2.5.29.37", true, &sequence(&[&oid("1.3.6.1.5.5.7.3.8")]));
        let key = self.timestamper.public();
        self.issue(&to_be_signed(TIMESTAMPER_SERIAL, &name("stand-in timestamper"), &key, lifetime(), &[usage]))
    }

    fn issue(&self, to_be_signed: &[u8]) -> Vec<u8> {
        sequence(&[to_be_signed, &sequence(&[&oid(ECDSA_SHA256)]), &bits(&self.root.sign(to_be_signed))])
    }
}

fn to_be_signed(serial: u8, subject: &[u8], key: &[u8], period: [Timestamp; 2], extensions: &[Vec<u8>]) -> Vec<u8> {
    let [start, end] = period.map(|time| tagged(0x17, time.strftime("%y%m%d%H%M%SZ").to_string().as_bytes()));
    sequence(&[
        &context(0, &integer(2)),
        &integer(serial),
        &sequence(&[&oid(ECDSA_SHA256)]),
        &name(ROOT_NAME),
        &sequence(&[&start, &end]),
        subject,
        key,
        &context(3, &sequence(&[&extensions.concat()])),
    ])
}

fn extension(id: &str, is_critical: bool, value: &[u8]) -> Vec<u8> {
    let critical = if is_critical { tagged(0x01, &[0xff]) } else { Vec::new() };
    sequence(&[&oid(id), &critical, &octets(value)])
}

fn name(common_name: &str) -> Vec<u8> {
    sequence(&[&set(&sequence(&[&oid("2.5.4.3"), &utf8(common_name)]))])
}

fn lifetime() -> [Timestamp; 2] {
    LIFETIME.map(|time| time.parse().unwrap())
}

/// TLS's form of a list: a 16-bit length, then the bytes.
fn sized(bytes: &[u8]) -> Vec<u8> {
    [&(bytes.len() as u16).to_be_bytes(), bytes].concat()
}
