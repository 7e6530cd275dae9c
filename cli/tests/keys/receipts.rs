//! Takes receipts apart and puts them together again.

use base64::Engine as _;
use base64::engine::general_purpose::STANDARD;
use serde_json::Value;

use crate::lab::{Done, Lab};

pub(crate) fn encode(bytes: impl AsRef<[u8]>) -> String {
    STANDARD.encode(bytes)
}

pub(crate) fn decode(text: &Value) -> Vec<u8> {
    STANDARD.decode(text.as_str().unwrap()).unwrap()
}

pub(crate) fn pem(label: &str, der: &[u8]) -> String {
    let lines: Vec<_> = der.chunks(48).map(encode).collect();
    format!("-----BEGIN {label}-----\n{}\n-----END {label}-----\n", lines.join("\n"))
}

/// The bytes of the last block.
pub(crate) fn unpem(text: &str) -> Vec<u8> {
    STANDARD.decode(text.rsplit("-----").nth(2).unwrap().replace('\n', "")).unwrap()
}

pub(crate) fn read(lab: &Lab, evidence: &str) -> Value {
    serde_json::from_str(&lab.read(format!("{evidence}/receipt.sigstore.json"))).unwrap()
}

pub(crate) fn write(lab: &Lab, evidence: &str, bundle: &Value) {
    lab.write(format!("{evidence}/receipt.sigstore.json"), bundle.to_string());
}

/// The payload, after an edit to its predicate.
pub(crate) fn edited(bundle: &Value, edit: impl FnOnce(&mut Value)) -> Vec<u8> {
    let mut statement: Value = serde_json::from_slice(&decode(&bundle["dsseEnvelope"]["payload"])).unwrap();
    edit(&mut statement["predicate"]);
    statement.to_string().into_bytes()
}

/// The payload of a scan that began and ended at `time`.
pub(crate) fn dated(bundle: &Value, time: &str) -> Vec<u8> {
    edited(bundle, |receipt| ["started_at", "ended_at"].into_iter().for_each(|field| receipt[field] = time.into()))
}

#[track_caller]
pub(crate) fn assert_untrusted(done: &Done, cause: &str) {
    let report = done.is("refused receipt.untrusted");
    assert!(report["reasons"][0]["message"].as_str().unwrap().contains(cause), "wanted `{cause}`: {report:#}");
    assert_eq!(report["receipts"], Value::Array(Vec::new()));
}
