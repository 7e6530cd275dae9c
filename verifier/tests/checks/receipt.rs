//! The signature and the statement.

use std::fs;
use std::process::ExitCode;

use scanseal_schemas::bundle::Bundle;
use scanseal_schemas::limits;
use scanseal_schemas::receipt::{Receipt, layout};
use scanseal_schemas::verdict::{Code, Reason};
use scanseal_verifier::Judgement;
use serde_json::{Value, json};

use crate::forge::Key;
use crate::world::{Expect, World};

#[test]
fn honest_evidence_passes() {
    let world = World::new();
    let report = world.judge(&world.scan());
    assert!(report.is("pass").summary.starts_with("fake covered 2 of 2 admitted files"), "{}", report.summary);
    assert_eq!(report.receipts.len(), 1);
    assert!(report.note("ledger.not_consulted").is_some());
}

#[test]
fn no_evidence_is_refused() {
    let world = World::new();
    fs::create_dir(world.path("empty")).unwrap();
    for folders in [vec![], vec![world.path("empty")], vec![world.path("absent")]] {
        assert!(world.verify(&folders).is("refused receipt.missing").notes.is_empty());
    }
    world.verify(&[world.write(&world.scan()), world.path("absent")]).is("refused receipt.missing");
}

#[test]
fn nothing_in_an_untrusted_receipt_is_read() {
    let world = World::new();
    let scan = world.scan().finding(crate::forge::result("error", "src/a.py", 1));
    let report = world.judge(&scan.but(|scan| (scan.key, scan.receipt.pr) = (Key::from_seed(2), Some(8))));
    assert!(report.is("refused receipt.untrusted").findings.is_empty() && report.receipts.is_empty());
}

#[test]
fn broken_envelopes_are_refused() {
    let world = World::new();
    let folder = world.write(&world.scan());
    let path = folder.join(layout::RECEIPT);
    let original: Value = serde_json::from_slice(&fs::read(&path).unwrap()).unwrap();
    let signature = &original["dsseEnvelope"]["signatures"][0];
    for (pointer, value, expected) in [
        ("/dsseEnvelope/signatures", json!([]), "malformed"),
        ("/dsseEnvelope/signatures", json!([signature, signature]), "malformed"),
        ("/dsseEnvelope/signatures/0/sig", json!(""), "untrusted"),
        ("/dsseEnvelope/signatures/0/sig", json!("A".repeat(86) + "=="), "untrusted"),
        ("/dsseEnvelope/payloadType", json!("application/json"), "malformed"),
        ("/dsseEnvelope/payload", json!("e30="), "untrusted"),
        ("/mediaType", json!("application/json"), "malformed"),
    ] {
        let mut broken = original.clone();
        *broken.pointer_mut(pointer).unwrap() = value;
        fs::write(&path, broken.to_string()).unwrap();
        world.verify(std::slice::from_ref(&folder)).is(&format!("refused receipt.{expected}"));
    }
    for text in [String::new(), "{}".into(), "[".repeat(100_000), format!("{original}{{}}")] {
        fs::write(&path, text).unwrap();
        world.verify(std::slice::from_ref(&folder)).is("refused receipt.malformed");
    }
}

#[test]
fn a_receipt_may_be_as_large_as_its_limit_and_no_larger() {
    let world = World::new();
    let folder = world.write(&world.scan());
    let mut bytes = fs::read(folder.join(layout::RECEIPT)).unwrap();
    for (extra, expected) in [(0, "pass"), (1, "refused receipt.malformed")] {
        bytes.resize(limits::RECEIPT_BYTES as usize + extra, b' ');
        fs::write(folder.join(layout::RECEIPT), &bytes).unwrap();
        let report = world.verify(std::slice::from_ref(&folder));
        assert!(report.is(expected).reasons.iter().all(|reason| reason.message.contains("1 MiB")));
    }
}

#[test]
fn a_trusted_signature_over_anything_else_is_refused() {
    let world = World::new();
    let folder = world.write(&world.scan());
    let path = folder.join(layout::RECEIPT);
    let payload = Bundle::parse(fs::read(&path).unwrap()).unwrap().unverified_payload().to_vec();
    assert!((0..payload.len()).all(|length| Receipt::from_payload(&payload[..length]).is_err()));

    let text = String::from_utf8(payload).unwrap();
    let subjects = &text[text.find("[{").unwrap()..text.find(",\"predicateType").unwrap()];
    for (old, new) in [
        ("urn:scanseal:receipt:v1", "https://slsa.dev/provenance/v1"),
        ("Statement/v1", "Statement/v0.1"),
        (subjects, "[]"),
        ("gitCommit\":\"", "gitCommit\":\"0"),
        ("\"rules\":2", "\"rules\":99"),
        ("\"pr\":7", "\"pr\":7,\"pr\":8"),
        ("\"pr\":7", "\"pr\":7,\"approved\":true"),
        ("files/results.sarif", "files/../../results.sarif"),
        ("files/results.sarif", "/etc/hostname"),
        ("\"try\":1", "\"try\":2"),
        ("\"kind\":\"observations\"", "\"kind\":\"attachment\""),
    ] {
        assert!(text.contains(old), "{old}");
        fs::write(&path, Key::trusted().seal(text.replace(old, new).as_bytes()).bytes()).unwrap();
        world.verify(std::slice::from_ref(&folder)).is("refused receipt.malformed");
    }
}

#[test]
fn each_receipt_of_a_set_is_checked_as_strictly() {
    let world = World::new().under("[[scanner]]\nname = 'one'\n[[scanner]]\nname = 'two'");
    let scans = ["one", "two"].map(|name| world.scan().by(name));
    for spoiled in 0..2 {
        let mut folders = scans.each_ref().map(|scan| world.write(scan));
        world.verify(&folders).is("pass");
        folders[spoiled] = world.write(&scans[spoiled].but(|scan| scan.key = Key::from_seed(2)));
        world.verify(&folders).is("refused receipt.missing receipt.untrusted");
        folders[spoiled] = world.write(&scans[spoiled].but(|scan| scan.receipt.pr = Some(8)));
        world.verify(&folders).is("refused mismatch.pr");
    }
}

#[test]
fn a_refusal_keeps_its_reason_and_its_exit_code() {
    let refusal = Judgement::refusal(Reason::new(Code::LedgerFork, "It forked.", "Look into it."));
    refusal.report().is("refused ledger.fork");
    assert_eq!(refusal.exit_code(), ExitCode::from(3));
}
