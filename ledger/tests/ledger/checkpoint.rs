//! Checkpoints against `signed_note` and `tlog_tiles`, which are independent implementations.

use base64::Engine as _;
use base64::engine::general_purpose::STANDARD;
use p256::ecdsa::signature::Signer as _;
use scanseal_ledger::log::tree::Frontier;
use scanseal_ledger::log::{Checkpoint, Origin, Sign, leaf_of};
use scanseal_schemas::PublicKey;
use signed_note::{Note, StandardSigner, StandardVerifier, VerifierList};

use crate::receipts::{Key, ORIGIN};

fn checkpoint(origin: &str, signer: Option<&dyn Sign>) -> Checkpoint {
    let mut tree = Frontier::default();
    tree.push(leaf_of(b"bundle"));
    Checkpoint::empty(origin.parse().unwrap()).successor(&tree, signer)
}

/// The usual key under `name`, as `signed_note` spells its two halves.
fn note_keys(name: &str) -> (StandardSigner, StandardVerifier) {
    let PublicKey::Ed25519(public) = *Key::usual().public_key() else { unreachable!() };
    let typed = [&[1], &public.as_bytes()[..]].concat();
    let label = format!("{name}+{:08x}", signed_note::key_id(name, &typed));
    let signer = StandardSigner::new(&format!("PRIVATE+KEY+{label}+{}", STANDARD.encode([1; 33]))).unwrap();
    (signer, StandardVerifier::new(&format!("{label}+{}", STANDARD.encode(typed))).unwrap())
}

fn signed_elsewhere(body: &str, names: &[&str]) -> String {
    let mut note = Note::new(body.as_bytes(), &[]).unwrap();
    names.iter().for_each(|name| note.add_sigs(&[&note_keys(name).0]).unwrap());
    String::from_utf8(note.to_bytes()).unwrap()
}

#[test]
fn other_implementations_read_and_write_the_same_bytes() {
    let ours = checkpoint(ORIGIN, Some(&Key::usual()));
    let note = Note::from_bytes(ours.to_string().as_bytes()).unwrap();
    let (verified, _) = note.verify(&VerifierList::new(vec![Box::new(note_keys(ORIGIN).1)])).unwrap();
    assert_eq!(verified.len(), 1);
    let theirs = tlog_tiles::Checkpoint::from_bytes(note.text()).unwrap();
    assert_eq!((theirs.origin(), theirs.size(), theirs.hash().0), (ORIGIN, 1, ours.root().0));
    assert_eq!(signed_elsewhere(str::from_utf8(&theirs.to_bytes()).unwrap(), &[ORIGIN]), ours.to_string());
}

#[test]
fn extension_lines_and_cosignatures_are_kept() {
    let text = signed_elsewhere(&format!("{}extension\n", checkpoint(ORIGIN, None)), &["witness", ORIGIN]);
    let parsed = Checkpoint::parse(&text).unwrap();
    assert!(parsed.is_signed_by(Key::usual().public_key()));
    assert_eq!(parsed.to_string(), text);
}

#[test]
fn only_that_key_over_that_text_under_that_name_counts() {
    let key = Key::usual();
    let (signed, unsigned) = (checkpoint(ORIGIN, Some(&key)), checkpoint(ORIGIN, None));
    assert!(signed.is_signed_by(key.public_key()) && !unsigned.is_signed());
    let other_log = checkpoint("other", Some(&key)).to_string();
    for text in [
        unsigned.to_string(),
        checkpoint(ORIGIN, Some(&Key::new(2))).to_string(),
        signed.to_string().replace("\n1\n", "\n2\n"),
        other_log.replace("other", ORIGIN),
        signed_elsewhere(&unsigned.to_string(), &["other"]),
    ] {
        assert!(!Checkpoint::parse(&text).unwrap().is_signed_by(key.public_key()), "{text}");
    }
}

#[test]
fn a_p256_signature_is_der_behind_the_truncated_digest_of_the_key() {
    struct P256(p256::ecdsa::SigningKey, PublicKey);
    impl Sign for P256 {
        fn public_key(&self) -> &PublicKey {
            &self.1
        }
        fn sign(&self, message: &[u8]) -> Vec<u8> {
            let signature: p256::ecdsa::Signature = self.0.sign(message);
            signature.to_der().as_bytes().to_vec()
        }
    }
    let secret = p256::ecdsa::SigningKey::from_slice(&[7; 32]).unwrap();
    let public = PublicKey::P256(*secret.verifying_key());
    let text = checkpoint(ORIGIN, Some(&P256(secret, public.clone()))).to_string();
    let bytes = STANDARD.decode(text.split_whitespace().last().unwrap()).unwrap();
    assert_eq!(bytes[..4], public.fingerprint().0[..4]);
    let parsed = Checkpoint::parse(&text).unwrap();
    assert!(parsed.is_signed_by(&public) && !parsed.is_signed_by(Key::usual().public_key()));
}

#[test]
fn a_saved_file_may_have_other_line_endings() {
    for original in [checkpoint(ORIGIN, Some(&Key::usual())), checkpoint(ORIGIN, None)] {
        let text = original.to_string();
        for saved in [text.replace('\n', "\r\n"), text.trim_end().into(), format!("\u{feff}{text}\n")] {
            assert_eq!(Checkpoint::parse(&saved).unwrap(), original);
        }
    }
}

#[test]
fn malformed_notes_and_origins_are_refused() {
    let text = checkpoint(ORIGIN, Some(&Key::usual())).to_string();
    let signature = format!("{}\n", text.lines().last().unwrap());
    assert!(Checkpoint::parse(&format!("{text}{}", signature.repeat(99))).is_ok());
    for (bad, cause) in [
        (String::new(), "three lines"),
        (text.replace("\n1\n", "\n01\n"), "size"),
        (text.replace("\n1\n", "\n+1\n"), "size"),
        (text.replace("\n1\n", "\n18446744073709551616\n"), "size"),
        (text.replace("=\n\n", "\n\n"), "hash"),
        (text.replace('\u{2014}', "-"), "signature"),
        (format!("\x1b{text}"), "control"),
        (format!("a b{text}"), "origin"),
        (format!("{text}{}", signature.repeat(100)), "100 signatures"),
        (format!("{}{text}", "x".repeat(70_000)), "64 KiB"),
    ] {
        assert!(Checkpoint::parse(&bad).unwrap_err().0.contains(cause), "{cause}");
    }
    for origin in ["", "a b", "a+b", "a\nb", &"a".repeat(256)] {
        assert!(origin.parse::<Origin>().is_err(), "{origin}");
    }
}
