//! The files beside the receipt.

use std::fs;
use std::os::unix::fs::symlink;
use std::process::Command;

use scanseal_schemas::bundle::Bundle;
use scanseal_schemas::receipt::layout;
use scanseal_schemas::verdict::Verdict;

use crate::forge::Key;
use crate::world::{Expect, World};

const BOUND: [&str; 3] = [layout::MANIFEST, layout::OBSERVATIONS, "files/results.sarif"];

#[test]
fn no_change_to_a_bound_byte_is_ever_a_pass() {
    let (world, mut dice) = (World::new(), fastrand::Rng::with_seed(1));
    let folders = [world.write(&world.scan())];
    for name in BOUND {
        let (path, original) = (folders[0].join(name), fs::read(folders[0].join(name)).unwrap());
        for _ in 0..12 {
            let (mut bytes, at) = (original.clone(), dice.usize(..original.len()));
            match dice.u8(..4) {
                0 => bytes[at] ^= 1 << dice.u8(..8),
                1 => bytes.insert(at, b' '),
                2 => bytes.truncate(at),
                _ => bytes.push(b'\n'),
            }
            fs::write(&path, bytes).unwrap();
            world.verify(&folders).is("refused mismatch.artifact");
        }
        fs::remove_file(&path).unwrap();
        world.verify(&folders).is("refused mismatch.artifact");
        fs::write(&path, original).unwrap();
    }
    world.verify(&folders).is("pass");
}

#[test]
fn no_change_to_the_envelope_keeps_its_signature() {
    let world = World::new();
    let original = fs::read(world.write(&world.scan()).join(layout::RECEIPT)).unwrap();
    let start = String::from_utf8_lossy(&original).find("\"dsseEnvelope\"").unwrap();
    let mut dice = fastrand::Rng::with_seed(2);
    for at in (start..original.len()).filter(|&at| !original[at].is_ascii_whitespace()).step_by(3) {
        let mut bytes = original.clone();
        bytes[at] ^= 1 << dice.u8(..8);
        assert!(!Bundle::parse(bytes).is_ok_and(|bundle| bundle.is_signed_by(&Key::trusted().public)), "byte {at}");
    }
}

#[test]
fn a_file_that_is_not_bound_is_refused() {
    let world = World::new();
    let folders = [world.write(&world.scan())];
    fs::write(folders[0].join("files/clean.sarif"), "{}").unwrap();
    assert_eq!(world.verify(&folders).is("refused mismatch.artifact").paths(), ["files/clean.sarif"]);
}

#[test]
fn links_and_pipes_are_refused_without_being_followed() {
    let world = World::new();
    for name in BOUND.into_iter().chain([layout::RECEIPT, layout::FILES]) {
        let folders = [world.write(&world.scan())];
        let (path, outside) = (folders[0].join(name), folders[0].with_extension("outside"));
        fs::rename(&path, &outside).unwrap();
        symlink(&outside, &path).unwrap();
        assert_eq!(world.verify(&folders).verdict, Verdict::Refused, "{name} as a link");
        fs::remove_file(&path).unwrap();
        assert!(Command::new("mkfifo").arg(&path).status().unwrap().success());
        assert_eq!(world.verify(&folders).verdict, Verdict::Refused, "{name} as a pipe");
    }
}

#[test]
fn a_folder_of_evidence_folders_is_searched() {
    let world = World::new();
    fs::create_dir(world.path("downloads")).unwrap();
    fs::rename(world.write(&world.scan()), world.path("downloads/scanseal-fake")).unwrap();
    world.verify(&[world.path("downloads")]).is("pass");
    world.verify(&[world.path("downloads/scanseal-fake/receipt.sigstore.json")]).is("pass");
}
