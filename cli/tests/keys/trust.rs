//! Which keys are trusted, and when.

use scanseal_ledger::log::Sign;
use scanseal_schemas::bundle::Bundle;
use scanseal_signer::SigningKey;
use serde_json::{Value, json};

use crate::lab::{Done, Lab, fake};
use crate::receipts::{self, assert_untrusted, dated, decode, encode, pem, unpem};

const NOON: &str = "2025-06-01T12:00:00Z";

/// A scan that can be signed again. The key pairs are in `keys/` and `next/`.
struct Signed {
    lab: Lab,
    evidence: String,
    bundle: Value,
}

impl Signed {
    fn new() -> Self {
        let lab = Lab::new();
        lab.scanseal("keygen --out next").succeeds();
        let evidence = lab.scan("", &fake(""));
        Self { bundle: receipts::read(&lab, &evidence), lab, evidence }
    }

    fn by(&self, pair: &str, time: &str) -> Value {
        let key = SigningKey::find(Some(&self.lab.path(pair).join("scanseal.key"))).unwrap().unwrap();
        let bundle = Bundle::seal(&dated(&self.bundle, time), key.public_key(), |message| key.sign(message));
        serde_json::from_slice(bundle.bytes()).unwrap()
    }

    fn rule(&self, name: &str, pair: &str, more: &str) -> String {
        format!(
            "[[key]]\nname = '{name}'\npublic_key = '''{}'''\n{more}\n",
            self.lab.read(format!("{pair}/scanseal.pub"))
        )
    }

    /// Judges a day after noon. `keys/` is also given with `--trusted-key`.
    fn judge(&self, bundle: &Value, policy: &str) -> Done {
        receipts::write(&self.lab, &self.evidence, bundle);
        self.lab.verify(&format!("{} --at 2025-06-02T12:00:00Z {}", self.evidence, self.lab.policy(policy)))
    }
}

#[test]
fn a_rotation_keeps_old_receipts_good_until_the_old_key_is_revoked() {
    let signed = Signed::new();
    let (before, during, after) = ("2025-05-30T12:00:00Z", NOON, "2025-06-02T11:00:00Z");
    let new = signed.rule("new", "next", "not_before = 2025-06-01");
    let policy = signed.rule("old", "keys", "not_after = 2025-06-01") + &new;
    for (pair, time, name) in
        [("keys", before, "old"), ("keys", during, "old"), ("next", during, "new"), ("next", after, "new")]
    {
        assert_eq!(signed.judge(&signed.by(pair, time), &policy).is("pass")["receipts"][0]["signer"], name);
    }
    assert_untrusted(&signed.judge(&signed.by("keys", after), &policy), "`old`, expired");
    assert_untrusted(&signed.judge(&signed.by("next", before), &policy), "`new`, was not valid until");

    let policy = signed.rule("old", "keys", "revoked = true") + &new;
    assert_untrusted(&signed.judge(&signed.by("keys", before), &policy), "`old`, is revoked");
    signed.judge(&signed.by("next", during), &policy).is("pass");
}

#[test]
fn windows_include_both_ends() {
    let signed = Signed::new();
    let (early, late) = ("2025-06-01T11:59:59.999999999Z", "2025-06-01T12:00:00.000000001Z");
    for (window, inside, edge, outside) in [
        (format!("not_before = {NOON}"), late, NOON, early),
        (format!("not_after = {NOON}"), early, NOON, late),
        ("not_after = 2025-06-01T14:00:00+02:00".into(), early, NOON, late),
        ("not_before = 2025-06-01".into(), NOON, "2025-06-01T00:00:00Z", "2025-05-31T23:59:59.999999999Z"),
        ("not_after = 2025-06-01".into(), NOON, "2025-06-01T23:59:59.999999999Z", "2025-06-02T00:00:00Z"),
    ] {
        let policy = signed.rule("ci", "next", &window);
        signed.judge(&signed.by("next", inside), &policy).is("pass");
        signed.judge(&signed.by("next", edge), &policy).is("pass");
        assert_untrusted(&signed.judge(&signed.by("next", outside), &policy), "and signed at");
    }
}

#[test]
fn one_key_under_two_names_is_one_signer() {
    let signed = Signed::new();
    let (bundle, plain) = (signed.by("next", NOON), signed.rule("a", "next", ""));
    let report = signed.judge(&bundle, &(plain.clone() + &signed.rule("b", "next", ""))).is("pass");
    assert_eq!(report["receipts"].as_array().unwrap().len(), 1);
    assert_untrusted(&signed.judge(&bundle, &(plain.clone() + &signed.rule("b", "next", "revoked = true"))), "revoked");

    let mut twice = bundle.clone();
    twice["dsseEnvelope"]["signatures"].as_array_mut().unwrap().push(bundle["dsseEnvelope"]["signatures"][0].clone());
    signed.judge(&twice, &plain).is("refused receipt.malformed");
}

#[test]
fn a_missing_or_wrong_signature_never_passes() {
    let signed = Signed::new();
    let mut bundle = signed.by("keys", NOON);
    signed.judge(&bundle, "").is("pass");
    let signature = |bundle: &Value| decode(&bundle["dsseEnvelope"]["signatures"][0]["sig"]);
    // Adding the group's order to S gives a second encoding of the same signature.
    let order = [0x5812631a5cf5d3ed_u128 | 0x14def9dea2f79cd6 << 64, 1 << 124];
    let good = signature(&bundle);
    let half = |at: usize| u128::from_le_bytes(good[at..at + 16].try_into().unwrap());
    let (low, carry) = half(32).overflowing_add(order[0]);
    let malleated =
        [&good[..32], &low.to_le_bytes(), &(half(48) + order[1] + u128::from(carry)).to_le_bytes()].concat();
    for wrong in [Vec::new(), vec![0; 64], signature(&signed.by("next", NOON)), malleated] {
        bundle["dsseEnvelope"]["signatures"] = json!([{"sig": encode(wrong)}]);
        assert_untrusted(&signed.judge(&bundle, ""), "no trusted key signed it");
    }
    for absent in [json!([]), json!([{}])] {
        bundle["dsseEnvelope"]["signatures"] = absent;
        signed.judge(&bundle, "").is("refused receipt.malformed");
    }
}

#[test]
fn a_bundle_s_own_key_and_hint_count_for_nothing() {
    let signed = Signed::new();
    let mut bundle = signed.by("next", NOON);
    let trusted_hint = signed.bundle["verificationMaterial"]["publicKey"]["hint"].clone();
    let own_key = encode(unpem(&signed.lab.read("next/scanseal.pub")));
    bundle["verificationMaterial"]["publicKey"] = json!({"hint": trusted_hint, "rawBytes": own_key});
    bundle["dsseEnvelope"]["signatures"][0]["keyid"] = trusted_hint;
    assert_untrusted(&signed.judge(&bundle, ""), "no trusted key signed it");
}

#[test]
fn a_small_order_key_cannot_be_trusted() {
    let signed = Signed::new();
    let mut der = unpem(&signed.lab.read("next/scanseal.pub"));
    *der.last_chunk_mut::<32>().unwrap() = std::array::from_fn(|at| u8::from(at == 0));
    signed.lab.write("next/scanseal.pub", pem("PUBLIC KEY", &der));
    signed.judge(&signed.bundle, &signed.rule("weak", "next", "")).is_error("weak: anyone can sign");
    signed
        .lab
        .verify(&format!("{} --trusted-key next/scanseal.pub", signed.evidence))
        .is_error("weak: anyone can sign");
}

#[test]
fn only_a_signed_time_counts() {
    let signed = Signed::new();
    let policy = signed.rule("ci", "keys", "not_after = 2025-05-31");
    let mut bundle = signed.by("keys", NOON);
    bundle["verificationMaterial"]["tlogEntries"] = json!([{"integratedTime": "1748600000"}]);
    assert_untrusted(&signed.judge(&bundle, &policy), "expired");
    bundle["dsseEnvelope"]["payload"] = encode(dated(&bundle, "2025-05-30T12:00:00Z")).into();
    assert_untrusted(&signed.judge(&bundle, &policy), "no trusted key signed it");
    signed.judge(&signed.by("keys", "2025-06-03T12:00:00Z"), "").is("refused stale.age");
}
