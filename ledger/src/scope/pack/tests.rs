//! Packs that git wrote, against the content that it was given.
#![allow(clippy::unwrap_used)]

use std::io::Write as _;
use std::path::PathBuf;
use std::process::{Command, Stdio};

use super::*;

struct Packed {
    repo: tempfile::TempDir,
    ids: Vec<ObjectId>,
}

impl Packed {
    /// `options` are those of `git fast-import`.
    fn new(object_format: &str, options: &str, contents: &[Vec<u8>]) -> Self {
        let mut packed = Self { repo: tempfile::tempdir().unwrap(), ids: Vec::new() };
        packed.git(&format!("init -q --bare --template= --object-format={object_format}"), b"");
        let mut stream = Vec::new();
        for (number, content) in contents.iter().enumerate() {
            write!(stream, "blob\nmark :{}\ndata {}\n", number + 1, content.len()).unwrap();
            stream.extend(content);
        }
        packed.git(&format!("-c fastimport.unpackLimit=0 fast-import --quiet --export-marks=marks {options}"), &stream);
        let marks = fs::read_to_string(packed.repo.path().join("marks")).unwrap();
        packed.ids = marks.lines().map(|line| line.split_once(' ').unwrap().1.parse().unwrap()).collect();
        assert_eq!(packed.ids.len(), contents.len());
        packed
    }

    fn git(&self, words: &str, input: &[u8]) {
        let mut command = Command::new("git");
        command.current_dir(self.repo.path()).env_clear().env("PATH", std::env::var_os("PATH").unwrap());
        let mut child = command.args(words.split(' ')).stdin(Stdio::piped()).stdout(Stdio::null()).spawn().unwrap();
        child.stdin.take().unwrap().write_all(input).unwrap();
        assert!(child.wait().unwrap().success(), "git {words}");
    }

    fn folder(&self) -> PathBuf {
        self.repo.path().join("objects/pack")
    }

    fn file(&self, extension: &str) -> PathBuf {
        fs::read_dir(self.folder()).unwrap().next().unwrap().unwrap().path().with_extension(extension)
    }

    fn read_all(&self) -> Vec<Option<Vec<u8>>> {
        let packs = Packs::in_folder(&self.folder());
        let mut reader = packs.reader();
        self.ids.iter().map(|&id| reader.blob(id).map(Vec::from)).collect()
    }
}

/// Deflate cannot shorten it.
fn noise(size: usize) -> Vec<u8> {
    let mut bytes = vec![0; size];
    fastrand::Rng::with_seed(size as u64).fill(&mut bytes);
    bytes
}

fn all_of(contents: &[Vec<u8>]) -> Vec<Option<Vec<u8>>> {
    contents.iter().cloned().map(Some).collect()
}

#[test]
fn whole_blobs_are_read_at_every_length_of_header_with_either_hash() {
    let sizes = [0, 1, 15, 16, 2047, 2048, 3580, 4096, (1 << 18) - 1, 1 << 18, LARGEST_BLOB];
    let contents: Vec<_> = sizes.iter().flat_map(|&size| [noise(size), vec![b'a'; size]]).collect();
    for object_format in ["sha1", "sha256"] {
        assert!(Packed::new(object_format, "--depth=0", &contents).read_all() == all_of(&contents));
    }
}

#[test]
fn blobs_are_read_in_any_order_and_from_packs_in_turn() {
    let contents: Vec<_> = (3000..3040).map(noise).collect();
    let (here, there) = contents.split_at(20);
    let (mut packed, other) = (Packed::new("sha1", "--depth=0", here), Packed::new("sha1", "--depth=0", there));
    for path in [other.file("pack"), other.file("idx")] {
        fs::copy(&path, packed.folder().join(path.file_name().unwrap())).unwrap();
    }
    let mut blobs: Vec<_> = packed.ids.iter().chain(&other.ids).copied().zip(all_of(&contents)).collect();
    fastrand::Rng::with_seed(0).shuffle(&mut blobs);
    let expected: Vec<_>;
    (packed.ids, expected) = blobs.into_iter().unzip();
    assert!(packed.read_all() == expected);
}

#[test]
fn ids_are_found_where_more_start_with_one_byte_than_one_read_holds() {
    let starts_with_zero = |content: &String| {
        scanseal_schemas::Sha256::of(format!("blob {}\0{content}", content.len()).as_bytes()).0[0] == 0
    };
    let numbers = (0..).map(|number: u32| number.to_string()).filter(starts_with_zero);
    let contents: Vec<_> = numbers.take(700).map(String::into_bytes).collect();
    let mut packed = Packed::new("sha256", "--depth=0", &contents);
    assert!(packed.ids.iter().all(|id| id.as_bytes()[0] == 0));
    assert_eq!(packed.read_all(), all_of(&contents));

    let neighbour = |id: &ObjectId| ObjectId::from_bytes(&[&id.as_bytes()[..31], &[!id.as_bytes()[31]]].concat());
    packed.ids = packed.ids.iter().filter_map(neighbour).collect();
    assert_eq!(packed.read_all(), vec![None; 700]);
}

#[test]
fn offsets_of_64_bits_are_followed() {
    let contents = [noise(100), noise(200), noise(300)];
    let packed = Packed::new("sha1", "--depth=0", &contents);
    let index = packed.file("idx");
    let short = fs::metadata(&index).unwrap().len();
    fs::remove_file(&index).unwrap();
    // This makes every offset above 64 a large one.
    packed.git(&format!("index-pack --index-version=2,64 {}", index.with_extension("pack").display()), b"");
    assert_eq!(fs::metadata(&index).unwrap().len(), short + 16);
    assert_eq!(packed.read_all(), all_of(&contents));
}

#[test]
fn deltas_and_large_blobs_are_left_to_git() {
    let contents = [noise(5000), [noise(5000), b"more".to_vec()].concat(), vec![0; LARGEST_BLOB + 1]];
    assert_eq!(Packed::new("sha1", "--depth=9", &contents).read_all(), [Some(noise(5000)), None, None]);
}

#[test]
fn no_damaged_byte_gives_other_content() {
    let contents = [noise(40), vec![b'a'; 300]];
    let packed = Packed::new("sha1", "--depth=0", &contents);
    for path in [packed.file("pack"), packed.file("idx")] {
        let sound = fs::read(&path).unwrap();
        let mut noticed = 0;
        for at in 0..sound.len() {
            let mut flipped = sound.clone();
            flipped[at] ^= 0xff;
            for damaged in [&flipped[..], &sound[..at]] {
                fs::remove_file(&path).and_then(|()| fs::write(&path, damaged)).unwrap();
                for (read, content) in packed.read_all().iter().zip(&contents) {
                    assert!(read.as_ref().is_none_or(|read| read == content), "{} at {at}", path.display());
                    noticed += usize::from(read.is_none());
                }
            }
        }
        assert!(noticed > 0);
        fs::write(&path, sound).unwrap();
    }
}
