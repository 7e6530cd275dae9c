//! Evidence in memory, for the tests.
#![allow(dead_code, unreachable_pub, clippy::unwrap_used)]

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::{fs, io};

use scanseal_scanners::{Finish, Narrative, Scan, strix};
use scanseal_schemas::policy::Policy;
use scanseal_schemas::policy::definition::Definition;
use scanseal_schemas::receipt::{BoundFile, Contents, FileKind};
use scanseal_schemas::{RepoPath, Sha256};
use serde_json::{Value, json};

pub fn testdata(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../testdata").join(path)
}

/// Every file below a folder, by its relative path.
pub fn tree(folder: &Path) -> BTreeMap<RepoPath, Vec<u8>> {
    let entries = walkdir::WalkDir::new(folder).into_iter().map(Result::unwrap);
    let files = entries.filter(|entry| entry.path().is_file());
    let relative = |path: &Path| RepoPath::new(path.strip_prefix(folder).unwrap().to_str().unwrap());
    files.map(|file| (relative(file.path()), fs::read(file.path()).unwrap())).collect()
}

pub fn folders(folder: &Path) -> Vec<PathBuf> {
    let mut folders: Vec<_> = fs::read_dir(folder).into_iter().flatten().map(|entry| entry.unwrap().path()).collect();
    folders.retain(|path| path.is_dir());
    folders.sort();
    folders
}

#[derive(Default)]
pub struct Files(pub BTreeMap<String, (FileKind, Vec<u8>)>);

impl Contents for Files {
    fn open(&self, file: &BoundFile) -> io::Result<Box<dyn io::Read + '_>> {
        Ok(Box::new(&self.0.get(&file.name).ok_or(io::ErrorKind::NotFound)?.1[..]))
    }
}

impl Files {
    pub fn with(mut self, name: &str, kind: FileKind, bytes: impl Into<Vec<u8>>) -> Self {
        self.0.insert(format!("files/{name}"), (kind, bytes.into()));
        self
    }

    /// Adds the kept files of a recorded case, such as `1.5.3/clean-substantive`, as the run `run`.
    pub fn with_run(mut self, run: &str, case: &str) -> Self {
        let Some(folder) = run_folder(case) else { return self };
        for name in strix::KEPT.iter().filter(|name| folder.join(name).exists()) {
            self =
                self.with(&format!("strix_runs/{run}/{name}"), FileKind::Strix, fs::read(folder.join(name)).unwrap());
        }
        self
    }

    /// Replaces text in the first file whose name ends this way.
    pub fn edited(mut self, ending: &str, old: &str, new: &str) -> Self {
        let (_, (_, bytes)) = self.0.iter_mut().find(|(name, _)| name.ends_with(ending)).unwrap();
        let text = String::from_utf8(bytes.clone()).unwrap();
        assert!(text.contains(old), "{ending} lacks {old}");
        *bytes = text.replace(old, new).into();
        self
    }

    pub fn without(mut self, ending: &str) -> Self {
        self.0.retain(|name, _| !name.ends_with(ending));
        self
    }

    pub fn bound(&self) -> Vec<BoundFile> {
        let bind = |(name, (kind, bytes)): (&String, &(FileKind, Vec<u8>))| BoundFile {
            name: name.clone(),
            kind: *kind,
            of_try: Some(1),
            size: bytes.len() as u64,
            sha256: Sha256::of(bytes),
        };
        self.0.iter().map(bind).collect()
    }

    pub fn read(&self) -> Scan {
        scanseal_scanners::read(&self.bound().iter().collect::<Vec<_>>(), self)
    }

    pub fn read_as(&self, scanner: &Definition) -> Scan {
        scanseal_scanners::read_as(&self.bound().iter().collect::<Vec<_>>(), self, Some(scanner))
    }
}

/// A scanner called `fake`, with these keys.
pub fn defined(keys: &str) -> Definition {
    let policy = format!("version = 1\n[[scanner]]\nname = \"fake\"\n{keys}");
    Policy::parse(&policy).unwrap().definition("fake").unwrap()
}

pub fn run_folder(case: &str) -> Option<PathBuf> {
    folders(&testdata("recordings/strix").join(case).join(strix::RUNS_FOLDER)).pop()
}

pub fn sarif(bytes: impl Into<Vec<u8>>) -> Scan {
    Files::default().with("scan.sarif", FileKind::Sarif, bytes).read()
}

/// A log of one run, which gets a tool and empty results unless it has its own.
pub fn log(mut run: Value) -> Files {
    let fields = run.as_object_mut().unwrap();
    fields.entry("tool").or_insert(json!({"driver": {"name": "fake"}}));
    fields.entry("results").or_insert(json!([]));
    Files::default().with("scan.sarif", FileKind::Sarif, json!({"version": "2.1.0", "runs": [run]}).to_string())
}

pub fn run(run: Value) -> Scan {
    log(run).read()
}

pub fn at(artifact: Value) -> Value {
    json!({"physicalLocation": {"artifactLocation": artifact, "region": {"startLine": 3}}})
}

pub fn why_unfinished(scan: &Scan, scanner: &str, exit_code: i32) -> String {
    match scan.finish(scanner, Some(exit_code)) {
        Finish::Unfinished(why) => why,
        finished => panic!("{scanner} should not have finished: {finished:?}"),
    }
}

pub fn hollow(narrative: &Narrative, source: &BTreeMap<RepoPath, Vec<u8>>) -> Option<String> {
    let mut substance = narrative.substance(source.keys());
    source.values().for_each(|content| substance.feed(content));
    substance.hollow()
}
