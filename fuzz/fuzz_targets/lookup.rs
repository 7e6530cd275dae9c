//! The input is a log: how much of it is indexed, what its storage damages, and then two bytes for each entry.
#![no_main]

use std::collections::HashMap;
use std::convert::Infallible;
use std::io::{self, Read};
use std::path::Path;
use std::sync::LazyLock;

use scanseal_ledger::index::{Filing, Key, Link, Map, Reader, Source};
use scanseal_ledger::log::Checkpoint;
use scanseal_ledger::store::Error;
use scanseal_schemas::bundle::Bundle;
use scanseal_schemas::policy::Policy;
use scanseal_schemas::proof::Proof;
use scanseal_schemas::receipt::BoundFile;
use scanseal_schemas::{ObjectId, PublicKey, RepoPath, Sha256, to_json};
use serde_json::json;

const REPOSITORIES: [&str; 4] = ["acme/app", "ACME/App", "acme/other", "acme/old"];
const PATHS: [&str; 4] = ["a.py", "b.py", "a/b.py", "A.py"];

static KEY: LazyLock<PublicKey> = LazyLock::new(|| {
    Policy::parse(include_str!("../../testdata/golden/v1/keys.toml")).unwrap().keys[0].public_key.clone()
});

#[derive(Clone, Copy)]
struct Scan {
    repository: &'static str,
    pr: u64,
    has_findings: bool,
    is_pruned: bool,
    /// One bit for each of `PATHS`.
    files: u8,
}

#[derive(Default)]
struct Log {
    bundles: Vec<Bundle>,
    files: HashMap<Sha256, Vec<u8>>,
    index: Option<(Sha256, u64)>,
    nodes: HashMap<Sha256, Vec<u8>>,
    /// Storage gives this entry in place of the next.
    swapped: Option<u64>,
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let [indexed, damage, entries @ ..] = bytes else { return };
    let scans = Vec::from_iter(entries.as_chunks::<2>().0.iter().take(24).map(|&[kind, files]| Scan {
        repository: REPOSITORIES[usize::from(kind % 4)],
        pr: u64::from(kind >> 2 & 1),
        has_findings: kind & 8 != 0,
        is_pruned: kind >> 4 == 15,
        files,
    }));
    let mut log = Log::of(&scans, usize::from(*indexed) % (scans.len() + 1));
    let is_damaged = *damage >= 128;
    if is_damaged {
        log.swapped = Some(u64::from(damage % 32));
        log.nodes.retain(|hash, _| hash.0[0] % 8 != damage % 16);
    }

    let reader = Reader::of(&log, &["acme/app".into(), "acme/old".into()]).unwrap();
    let expect = |key: Key, belongs: &dyn Fn(&Scan) -> bool| {
        let own = (0..).zip(&scans).filter(|(_, scan)| scan.repository != "acme/other" && belongs(scan));
        let wanted = Vec::from_iter(own.map(|(index, _)| index));
        let Ok(postings) = reader.postings(&[key]) else { return assert!(is_damaged) };
        assert_eq!(Vec::from_iter(postings.iter().map(|posting| posting.index)), wanted);
        let Ok(bundles) = reader.bundles(&wanted) else { return assert!(is_damaged) };
        assert!(wanted.iter().zip(bundles).all(|(&index, got)| got.bytes() == log.bundles[index as usize].bytes()));
    };
    expect(Key::Page(0), &|_| true);
    expect(Key::PullRequest(1), &|scan| scan.pr == 1);
    expect(Key::Unplaced, &|scan| scan.has_findings && scan.is_pruned);
    for (bit, path) in PATHS.map(RepoPath::new).iter().enumerate() {
        let has_it = |scan: &Scan| scan.files >> bit & 1 == 1 && !scan.is_pruned;
        expect(Key::Scanned("ruff", path, blob()), &has_it);
        expect(Key::Findings("ruff", path, blob()), &|scan| has_it(scan) && scan.has_findings);
        expect(Key::Findings("bandit", path, blob()), &|_| false);
    }
});

fn blob() -> ObjectId {
    "ab".repeat(20).parse().unwrap()
}

impl Log {
    fn of(scans: &[Scan], indexed: usize) -> Self {
        let mut log = Self::default();
        scans.iter().enumerate().for_each(|(number, scan)| log.append(number, scan));
        let mut postings = Vec::new();
        for (index, bundle) in (0..).zip(&log.bundles[..indexed]) {
            let read = |file: &BoundFile| Ok::<_, Infallible>(log.files.get(&file.sha256).cloned());
            postings.extend(Filing::of(index, bundle).unwrap().postings(read).unwrap());
        }
        let mut map = Map::default();
        log.nodes.extend(map.insert(postings, &mut ()).unwrap().into_iter().map(|(link, node)| (link.hash, node)));
        log.index = (indexed > 0).then(|| (map.root(), indexed as u64));
        log
    }

    fn append(&mut self, number: usize, scan: &Scan) {
        let paths = PATHS.iter().enumerate().filter(|(bit, _)| scan.files >> bit & 1 == 1);
        let files = Vec::from_iter(paths.map(|(_, path)| json!({"path": path, "role": "admitted", "blob": blob()})));
        let manifest = to_json(&json!({"files": files, "number": number}));
        let sha256 = Sha256::of(&manifest);
        let statement = json!({"predicate": {
            "repository": {"name": scan.repository},
            "pr": scan.pr,
            "change": {"head": {"commit": blob()}, "change_set": sha256, "commits": 1},
            "scanner": {"name": "ruff"},
            "files": [{"name": "manifest.json", "size": manifest.len(), "sha256": sha256}],
            "findings": {"count": u8::from(scan.has_findings)},
        }});
        self.bundles.push(Bundle::seal(&to_json(&statement), &KEY, |_| Vec::new()));
        self.files.extend((!scan.is_pruned).then_some((sha256, manifest)));
    }
}

impl Source for Log {
    fn name(&self) -> &Path {
        "log".as_ref()
    }

    fn checkpoint(&self) -> Result<Checkpoint, Error> {
        Err(Error::Absent { path: "checkpoint".into() })
    }

    fn is_mirror_of(&self, _: &str) -> Result<bool, Error> {
        Ok(false)
    }

    fn index(&self) -> Result<Option<(Sha256, u64)>, Error> {
        Ok(self.index)
    }

    fn visit_from(&self, first: u64, visit: &mut dyn FnMut(u64, &Bundle)) -> Result<(), Error> {
        (0..).zip(&self.bundles).skip(first as usize).for_each(|(index, bundle)| visit(index, bundle));
        Ok(())
    }

    fn nodes(&self, links: &[Link]) -> Result<Vec<Option<Vec<u8>>>, Error> {
        Ok(links.iter().map(|link| self.nodes.get(&link.hash).cloned()).collect())
    }

    fn bundles(&self, indices: &[u64]) -> Result<Vec<Bundle>, Error> {
        let stored = |&index: &u64| self.swapped.filter(|swapped| swapped + 1 == index).unwrap_or(index) as usize;
        Ok(indices.iter().map(|index| self.bundles[stored(index)].clone()).collect())
    }

    fn fetch_files(&self, _: &[BoundFile]) -> Result<(), Error> {
        Ok(())
    }

    fn open(&self, file: &BoundFile) -> io::Result<Box<dyn Read + '_>> {
        Ok(Box::new(&self.files.get(&file.sha256).ok_or(io::ErrorKind::NotFound)?[..]))
    }

    fn proof(&self, _: u64) -> Result<Proof, Error> {
        Err(Error::Absent { path: "proof".into() })
    }
}
