//! The forms in which a private key arrives.

use std::fs;

use base64::Engine as _;
use base64::engine::general_purpose::STANDARD;

use crate::lab::{Done, Lab, fake, project};
use crate::receipts::{pem, unpem};

fn fixture(name: &str) -> String {
    fs::read_to_string(project("cli/tests/keys/fixtures").join(name)).unwrap()
}

/// Scans with `flags` and `variables`, and checks that no line of `key` and no password is printed.
fn run(lab: &Lab, key: &str, flags: &str, variables: &[(&str, &str)]) -> (String, Done) {
    let evidence = lab.fresh("evidence");
    let flags = format!("{flags} --ledger {evidence}.redb");
    let done = Done::of(lab.run_command(&evidence, &flags, &fake("")).envs(variables.iter().copied()));
    let secrets = key.split_whitespace().filter(|word| word.len() > 20).chain(["hunter"]);
    secrets.for_each(|secret| assert!(!done.stdout.contains(secret) && !done.stderr.contains(secret), "{done:?}"));
    (evidence, done)
}

fn run_with_file(lab: &Lab, key: &str, variables: &[(&str, &str)]) -> (String, Done) {
    lab.write("given.key", key);
    run(lab, key, "--key given.key", variables)
}

#[track_caller]
fn assert_signed_by(lab: &Lab, (evidence, done): (String, Done), public: &str) {
    done.is("pass");
    lab.write("given.pub", fixture(public));
    lab.verify(&format!("{evidence} --trusted-key given.pub")).is("pass");
    lab.scanseal(&format!("ledger check --ledger {evidence}.redb --trusted-key given.pub --format json")).is("pass");
}

#[test]
fn openssl_s_keys_sign_however_they_were_pasted() {
    let lab = Lab::new();
    for (name, public) in [("ed25519.key", "ed25519.pub"), ("p256.key", "p256.pub"), ("p256-sec1.key", "p256.pub")] {
        let key = fixture(name);
        assert_signed_by(&lab, run_with_file(&lab, &key, &[]), public);
        let mangled = format!("\u{feff}  {}", key.trim_end().replace('\n', "\r\n  "));
        assert_signed_by(&lab, run_with_file(&lab, &mangled, &[]), public);
        for text in [mangled, key.replace('\n', " ")] {
            assert_signed_by(&lab, run(&lab, &key, "--key none", &[("SCANSEAL_KEY", &text)]), public);
        }
    }
}

#[test]
fn a_key_on_one_line_signs_as_a_masked_variable_needs() {
    let lab = Lab::new();
    let lines_of = |name: &str| [STANDARD.encode(unpem(&fixture(name))), STANDARD.encode(fixture(name))];
    let with_variable = |line: &str| run(&lab, line, "--key none", &[("SCANSEAL_KEY", line)]);
    for (name, public) in
        [("ed25519.key", "ed25519.pub"), ("p256-sec1.key", "p256.pub"), ("p256-cosign.key", "p256.pub")]
    {
        for line in lines_of(name) {
            assert_signed_by(&lab, with_variable(&line), public);
            run(&lab, &line, &format!("--key {line}"), &[]).1.is_error("--key takes a file's path");
        }
        for line in lines_of(public) {
            with_variable(&line).1.is_error("this is a public key");
        }
    }
    with_variable(&lines_of("ed25519.key")[0][..60]).1.is_error("damaged");
}

#[test]
fn cosign_s_keys_open_with_the_first_password_that_is_set() {
    let (lab, key) = (Lab::new(), fixture("ed25519-cosign.key"));
    let with =
        |ours, cosign| run_with_file(&lab, &key, &[("SCANSEAL_KEY_PASSWORD", ours), ("COSIGN_PASSWORD", cosign)]);
    assert_signed_by(&lab, with("", "hunter2"), "ed25519.pub");
    assert_signed_by(&lab, with("hunter2", "hunter3"), "ed25519.pub");
    with("hunter3", "hunter2").1.is_error("the password in SCANSEAL_KEY_PASSWORD is wrong");
    with("", "").1.is_error("it needs a password");

    let key = fixture("p256-cosign.key").trim_end().replace('\n', "\r\n\t");
    assert_signed_by(&lab, run(&lab, &key, "--key none", &[("SCANSEAL_KEY", &key)]), "p256.pub");
}

#[test]
fn an_unusable_key_is_named_for_what_it_is() {
    let (lab, key) = (Lab::new(), fixture("ed25519.key"));
    for (text, cause) in [
        (fixture("ed25519.pub"), "this is a public key"),
        (fixture("secp256k1.key"), "not an Ed25519 or P-256 key"),
        (fixture("ed25519-openssl-encrypted.key"), "OpenSSL encrypted it"),
        (key.replace("PRIVATE", "OPENSSH PRIVATE"), "in OpenSSL's or cosign's form"),
        (key.replace("MC4C", "MC!C"), "not base64"),
        (key[..key.len() - 30].into(), "not a whole private key"),
        (String::new(), "not a whole private key"),
        (key.clone() + &fixture("p256.key"), "several private keys"),
    ] {
        run_with_file(&lab, &text, &[]).1.is_error(cause);
    }
}

#[test]
fn halves_of_different_keys_are_refused() {
    use ed25519_dalek::pkcs8::{EncodePrivateKey, KeypairBytes, PublicKeyBytes};

    let (lab, seed) = (Lab::new(), *unpem(&fixture("ed25519.key")).last_chunk().unwrap());
    let paired_with = |public: &str| {
        let public_key = Some(PublicKeyBytes(*unpem(public).last_chunk().unwrap()));
        pem("PRIVATE KEY", KeypairBytes { secret_key: seed, public_key }.to_pkcs8_der().unwrap().as_bytes())
    };
    assert_signed_by(&lab, run_with_file(&lab, &paired_with(&fixture("ed25519.pub")), &[]), "ed25519.pub");
    run_with_file(&lab, &paired_with(&lab.read("keys/scanseal.pub")), &[]).1.is_error("public half");

    // A byte of the private scalar, which follows the header in both forms.
    for (name, label, at) in [("p256-sec1.key", "EC PRIVATE KEY", 20), ("p256.key", "PRIVATE KEY", 50)] {
        let mut der = unpem(&fixture(name));
        der[at] ^= 1;
        run_with_file(&lab, &pem(label, &der), &[]).1.is_error("public half");
    }
}
