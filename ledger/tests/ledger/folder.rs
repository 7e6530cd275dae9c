//! Evidence folders that hold what they should not.

use std::fs;
use std::io::ErrorKind;
use std::os::unix::fs::symlink;
use std::process::Command;

use scanseal_ledger::folder::Folder;

use crate::receipts::Evidence;
use crate::scratch;

#[test]
fn nothing_is_followed_or_waited_for() {
    let root = tempfile::tempdir().unwrap();
    let (inside, outside) = (root.path().join("evidence"), root.path().join("outside"));
    fs::create_dir_all(inside.join("files")).unwrap();
    fs::create_dir(&outside).unwrap();
    fs::write(outside.join("secret"), "secret").unwrap();
    fs::write(inside.join("files/plain"), "plain").unwrap();
    symlink(outside.join("secret"), inside.join("files/link")).unwrap();
    symlink(&outside, inside.join("door")).unwrap();
    assert!(Command::new("mkfifo").arg(inside.join("pipe")).status().unwrap().success());
    // The folder itself is the caller's choice, and may be reached through a link.
    symlink(&inside, root.path().join("alias")).unwrap();

    let folder = Folder::new(&root.path().join("alias"));
    assert_eq!(folder.names().unwrap(), ["door", "files/link", "files/plain", "pipe"]);
    assert_eq!(folder.read("files/plain", 5).unwrap(), b"plain");
    assert_eq!(folder.read("files/absent", 5).unwrap_err().kind(), ErrorKind::NotFound);
    let absolute = outside.join("secret");
    for (name, cause) in [
        ("files/link", "symlink"),
        ("door/secret", "symlink"),
        ("pipe", "not a regular file"),
        ("pipe/x", "not a folder"),
        ("files", "not a regular file"),
        ("../outside/secret", "within the folder"),
        (absolute.to_str().unwrap(), "within the folder"),
        ("", "within the folder"),
    ] {
        let error = folder.read(name, 100).unwrap_err();
        assert!(error.kind() != ErrorKind::NotFound && error.to_string().contains(cause), "{name}: {error}");
    }
}

#[test]
fn each_limit_holds_at_its_value_and_is_named_past_it() {
    let root = tempfile::tempdir().unwrap();
    let folder = Folder::new(root.path());
    fs::write(root.path().join("file"), vec![0; 1 << 20]).unwrap();
    assert_eq!(folder.read("file", 1 << 20).unwrap().len(), 1 << 20);
    fs::write(root.path().join("file"), vec![0; (1 << 20) + 1]).unwrap();
    assert!(folder.read("file", 1 << 20).unwrap_err().to_string().contains("limit of 1 MiB"));

    fs::create_dir_all(root.path().join("d/".repeat(32))).unwrap();
    assert_eq!(folder.names().unwrap(), ["file"]);
    fs::create_dir_all(root.path().join("d/".repeat(33))).unwrap();
    assert!(folder.names().unwrap_err().to_string().contains("32 levels"));
    fs::remove_dir_all(root.path().join("d")).unwrap();

    let add = |number: u32| fs::hard_link(root.path().join("file"), root.path().join(number.to_string())).unwrap();
    (1..10_000).for_each(add);
    assert_eq!(folder.names().unwrap().len(), 10_000);
    add(10_000);
    assert!(folder.names().unwrap_err().to_string().contains("10000 entries"));
}

#[test]
fn a_proof_replaces_a_link_and_not_what_it_points_to() {
    let (root, ledger) = scratch();
    let (evidence, victim) = (root.path().join("evidence"), root.path().join("victim"));
    fs::create_dir(&evidence).unwrap();
    fs::write(&victim, "untouched").unwrap();
    symlink(&victim, evidence.join("proof.json")).unwrap();
    let folder = Folder::new(&evidence);
    for number in 0..2 {
        let proof = Evidence::numbered(number).append_to(&ledger).unwrap().proof;
        folder.write_proof(&proof).unwrap();
        assert_eq!(folder.read("proof.json", 1 << 20).unwrap(), scanseal_schemas::to_json(&proof));
    }
    assert_eq!(folder.names().unwrap(), ["proof.json"]);
    assert_eq!(fs::read_to_string(victim).unwrap(), "untouched");
}
