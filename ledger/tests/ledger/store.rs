//! A sound ledger: appending, reading, exporting, mirroring and comparing with a saved checkpoint.

use std::fs;
use std::os::unix::fs::PermissionsExt as _;

use scanseal_ledger::folder::Folder;
use scanseal_ledger::log::{Sign as _, check_inclusion};
use scanseal_ledger::store::{Error, Ledger};
use scanseal_schemas::bundle::Bundle;
use scanseal_schemas::verdict::Code;

use crate::receipts::{Evidence, Key, ORIGIN, SARIF, fill, numbers_in};
use crate::{names_in, scratch};

#[test]
fn a_ledger_is_made_once_and_keeps_its_origin() {
    let (folder, path) = scratch();
    assert!(matches!(Ledger::open(&path), Err(Error::Absent { .. })));
    assert!(matches!(Ledger::open_for_append(&path, Some("a b")), Err(Error::Usage { .. })));
    assert!(matches!(Ledger::open_for_append(folder.path(), None), Err(Error::Usage { .. })));
    assert!(names_in(&folder).is_empty());

    let origin = |name: &str, origin| {
        Ledger::open_for_append(&folder.path().join(name), origin).unwrap().checkpoint().unwrap().origin().to_owned()
    };
    assert_eq!([origin("a/b/ledger", Some("first")), origin("a/b/ledger", Some("second"))], ["first", "first"]);
    assert_ne!(origin("c", None), origin("d", None));
}

#[test]
fn one_digest_is_logged_once_even_under_another_signature() {
    let (_folder, path) = scratch();
    let evidence = Evidence::numbered(7);
    assert!(evidence.append_to(&path).unwrap().is_new);
    for again in [evidence.clone(), evidence.clone().signed_by(&Key::new(2))] {
        let appended = again.append_to(&path).unwrap();
        assert!(!appended.is_new);
        assert!(check_inclusion(&appended.proof, &evidence.bundle).unwrap().is_signed_by(Key::usual().public_key()));
    }
    assert_eq!(numbers_in(&path), [7]);
    let entry = Ledger::open(&path).unwrap().find(&evidence.digest()).unwrap().unwrap();
    assert_eq!(serde_json::to_value(entry).unwrap()["digest"], evidence.digest().tagged());
}

#[test]
fn a_checkpoint_is_unsigned_until_a_key_is_given() {
    let (_folder, path) = scratch();
    let (ledger, evidence) = (Ledger::open_for_append(&path, None).unwrap(), Evidence::numbered(0));
    ledger.append(&evidence.bundle, &evidence.files, None).unwrap();
    assert!(!ledger.checkpoint().unwrap().is_signed());
    evidence.append_to(&path).unwrap();
    assert!(ledger.checkpoint().unwrap().is_signed_by(Key::usual().public_key()));
}

#[test]
fn unfit_evidence_leaves_the_ledger_as_it_was() {
    let (_folder, path) = scratch();
    fill(&path, 0..1);
    let before = Ledger::open(&path).unwrap().checkpoint().unwrap();
    let altered = |number, bytes: Option<&[u8]>| {
        let mut evidence = Evidence::numbered(number);
        let sha256 = evidence.receipt.file(SARIF).unwrap().sha256;
        evidence.files.0.remove(&sha256);
        evidence.files.0.extend(bytes.map(|bytes| (sha256, bytes.to_vec())));
        evidence
    };
    let garbage = Bundle::seal(b"{}", Key::usual().public_key(), |message| Key::usual().sign(message));
    for (evidence, cause) in [
        (altered(1, None), SARIF),
        (altered(1, Some(b"findings of scan 2.")), SARIF),
        (altered(1, Some(b"findings of scan 1. And more")), SARIF),
        (altered(0, Some(b"")), SARIF),
        (Evidence::with_outputs(1, &[("files/../../escape", b"x")]), "escape"),
        (Evidence::with_outputs(1, &[("/escape", b"x")]), "escape"),
        (Evidence { bundle: garbage, ..Evidence::numbered(1) }, "malformed"),
    ] {
        let error = evidence.append_to(&path).unwrap_err();
        assert!(matches!(error, Error::Evidence { .. }) && error.to_string().contains(cause), "{error}");
    }
    let ledger = Ledger::open(&path).unwrap();
    assert_eq!(ledger.checkpoint().unwrap(), before);
    assert!(!ledger.knows_file(&Evidence::numbered(1).receipt.change.manifest).unwrap());
}

#[test]
fn a_reader_keeps_its_snapshot_while_writers_go_on() {
    let (_folder, path) = scratch();
    fill(&path, 0..2);
    let reader = Ledger::open(&path).unwrap();
    (2..12).for_each(|number| fill(&path, [number]));
    assert_eq!((reader.check().unwrap().entries, reader.checkpoint().unwrap().size()), (2, 2));
    assert!(matches!(reader.bundle(2), Err(Error::Usage { .. })));
    assert_eq!(numbers_in(&path).len(), 12);
}

#[test]
fn an_export_is_the_evidence_and_overwrites_nothing() {
    let (folder, path) = scratch();
    let large: Vec<u8> = std::iter::repeat_with(|| fastrand::u8(..)).take(300_000).collect();
    let evidence = Evidence::with_outputs(1, &[("files/a/large", &large), ("files/empty", b"")]);
    evidence.append_to(&path).unwrap();
    let (ledger, out) = (Ledger::open(&path).unwrap(), folder.path().join("new/out"));
    ledger.export(0, &out).unwrap();

    let exported = Folder::new(&out);
    let names = "files/a/large files/empty manifest.json observations.json proof.json receipt.sigstore.json";
    assert_eq!(exported.names().unwrap().join(" "), names);
    assert_eq!(exported.read("files/a/large", 1 << 20).unwrap(), large);
    let bundle = Bundle::parse(exported.read("receipt.sigstore.json", 1 << 20).unwrap()).unwrap();
    let proof = serde_json::from_slice(&exported.read("proof.json", 1 << 20).unwrap()).unwrap();
    assert_eq!(check_inclusion(&proof, &bundle).unwrap(), ledger.checkpoint().unwrap());
    let other = Ledger::open_for_append(&folder.path().join("other"), None).unwrap();
    assert!(other.append(&bundle, &exported, None).unwrap().is_new);

    for taken in [&out, &path] {
        assert!(ledger.export(0, taken).unwrap_err().to_string().contains("exists already"));
    }
    assert_eq!(names_in(&folder), ["ledger.redb", "new", "other"]);
}

#[test]
fn a_rollback_is_told_from_a_fork() {
    let (folder, path) = scratch();
    let (older, stranger) = (folder.path().join("older"), folder.path().join("stranger"));
    let checkpoint = |path| Ledger::open(path).unwrap().checkpoint().unwrap();
    fill(&path, []);
    let empty = checkpoint(&path);
    fill(&path, 0..2);
    fs::copy(&path, &older).unwrap();
    fill(&path, 2..3);
    let saved = checkpoint(&path);
    let code = |path| Ledger::open(path).unwrap().check_extends(&saved).err().map(|error| error.code().unwrap());

    assert_eq!(code(&path), None);
    fill(&path, 3..6);
    assert_eq!(code(&path), None);
    Ledger::open(&path).unwrap().check_extends(&empty).unwrap();
    assert_eq!(code(&older), Some(Code::LedgerRollback));
    for number in [10, 11] {
        fill(&older, [number]);
        assert_eq!(code(&older), Some(Code::LedgerFork));
    }
    drop(Ledger::open_for_append(&stranger, None).unwrap());
    fill(&stranger, 0..3);
    assert_eq!(code(&stranger), Some(Code::LedgerFork));
}

#[test]
fn a_mirror_follows_one_log_and_takes_no_appends() {
    let (folder, path) = scratch();
    let (fork, copy) = (folder.path().join("fork"), folder.path().join("mirror"));
    let follow = |source: &Ledger| {
        let mirror = Ledger::open_for_append(&copy, Some(ORIGIN)).unwrap();
        mirror.mirror(&source.checkpoint().unwrap(), |index| Ok(source.bundle(index).unwrap()), &source.contents())
    };
    fill(&path, 0..2);
    let earlier = Ledger::open(&path).unwrap();
    fill(&path, 2..3);
    assert_eq!(follow(&Ledger::open(&path).unwrap()).unwrap(), 3);
    assert_eq!(follow(&earlier).unwrap(), 0);
    fill(&fork, [0, 1, 8, 9]);
    assert_eq!(follow(&Ledger::open(&fork).unwrap()).unwrap_err().code(), Some(Code::LedgerFork));
    assert!(Evidence::numbered(5).append_to(&copy).unwrap_err().to_string().contains("mirror"));
    assert_eq!(numbers_in(&copy), [0, 1, 2]);
}

#[test]
fn a_file_that_cannot_be_written_is_read_even_if_its_writer_never_closed_it() {
    let (folder, closed) = scratch();
    let (unclosed, evidence) = (folder.path().join("unclosed"), Evidence::numbered(0));
    let writer = Ledger::open_for_append(&closed, None).unwrap();
    writer.append(&evidence.bundle, &evidence.files, None).unwrap();
    fs::copy(&closed, &unclosed).unwrap();
    drop(writer);
    let read_without_privileges = move || {
        // Root may write to any file, unless this thread gives that up.
        #[cfg(target_os = "linux")]
        {
            use rustix::thread::{CapabilitySet, CapabilitySets, capabilities, set_capabilities};
            let sets = CapabilitySets { effective: CapabilitySet::empty(), ..capabilities(None).unwrap() };
            set_capabilities(None, sets).unwrap();
        }
        for path in [closed, unclosed] {
            fs::set_permissions(&path, fs::Permissions::from_mode(0o444)).unwrap();
            let before = fs::read(&path).unwrap();
            assert_eq!(numbers_in(&path), [0]);
            assert!(matches!(Evidence::numbered(1).append_to(&path), Err(Error::Io { .. })));
            assert!(fs::read(&path).unwrap() == before);
        }
    };
    std::thread::spawn(read_without_privileges).join().unwrap();
}
