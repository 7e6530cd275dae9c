//! Making or advancing a local mirror of a shared log.
//!
//! All that is new is downloaded and checked before the mirror is opened for writing.

use std::collections::{HashMap, HashSet};
use std::io::{self, ErrorKind, Read};
use std::ops::Range;
use std::path::Path;

use scanseal_ledger::log::Checkpoint;
use scanseal_ledger::log::tree::Frontier;
use scanseal_ledger::store::{self, Ledger};
use scanseal_schemas::bundle::Bundle;
use scanseal_schemas::receipt::{BoundFile, Contents};
use scanseal_schemas::{Sha256, Sha256Hasher};

use crate::error::{Error, Fault};
use crate::layout::{bound_files, entry_key, part_keys, tombstone_key};
use crate::objects::Objects;
use crate::spool::Spool;
use crate::{Home, Trust, shared_log};

/// Entries that are fetched together.
const BATCH: u64 = 1_000;

/// What a pull did.
#[derive(Clone, Debug)]
pub struct Pulled {
    pub added: u64,
    /// The home's checkpoint. `None` means that the home is empty, and that no mirror was made.
    pub checkpoint: Option<Checkpoint>,
}

/// Makes or advances the ledger at `mirror`, if the home's checkpoint is trusted and its log has only grown.
///
/// Receipts are not judged here: those of a signer who was revoked since are part of the log too.
pub fn pull(home: &Home, mirror: &Path, trust: &dyn Trust) -> Result<Pulled, Error> {
    let pull = || {
        let pulled = pull_from(&mut *home.connect()?, mirror, trust)?;
        if pulled.checkpoint.is_some() {
            Ledger::open_for_append(mirror, None)?.record_home(&home.to_string())?;
        }
        Ok(pulled)
    };
    pull().map_err(|fault: Fault| fault.at(home))
}

pub(crate) fn pull_from(objects: &mut dyn Objects, path: &Path, trust: &dyn Trust) -> Result<Pulled, Fault> {
    // The mirror is read before the home, or a rival pull could make the home seem to be behind it.
    let mirror = match Ledger::open(path) {
        Err(store::Error::Absent { .. }) => None,
        opened => Some(opened?),
    };
    let target = shared_log::head(objects, trust, &[])?.map(|head| head.checkpoint);
    let known = mirror.as_ref().map(|mirror| check_grown(mirror, path, target.as_ref())).transpose()?;
    let Some(target) = target else { return Ok(Pulled { added: 0, checkpoint: None }) };
    if known.as_ref() == Some(&target) {
        return Ok(Pulled { added: 0, checkpoint: Some(target) });
    }

    let start = known.map_or((0, Frontier::default().root()), |known| (known.size(), known.root()));
    let download = Download::fetch(objects, mirror.as_ref(), start, &target)?;
    drop(mirror);
    let bundle = |index: u64| {
        let place = index.checked_sub(start.0).and_then(|offset| download.bundles.get(offset as usize));
        let place = place.ok_or_else(|| io::Error::other("it was replaced during the pull"))?;
        Bundle::parse(download.spool.read(place)?).map_err(io::Error::other)
    };
    let added = Ledger::open_for_append(path, Some(target.origin()))?.mirror(&target, bundle, &download)?;
    Ok(Pulled { added, checkpoint: Some(target) })
}

/// The mirror's checkpoint, unless the home's log cannot have grown from it.
fn check_grown(mirror: &Ledger, path: &Path, target: Option<&Checkpoint>) -> Result<Checkpoint, Fault> {
    let known = mirror.checkpoint()?;
    let (size, seen) = (target.map_or(0, Checkpoint::size), known.size());
    let is_same_log = target.is_some_and(|target| target.origin() == known.origin());
    if !is_same_log && !mirror.is_mirror()? {
        let path = path.display();
        return Err(Fault::Usage(format!("{path} is a local ledger with a log of its own; pull into a separate file")));
    }
    match target {
        None => Err(Fault::Rollback { size, seen }),
        Some(target) if !is_same_log => Err(Fault::Fork(format!(
            "it is `{}`, and {} mirrors `{}`; if it is meant to be another log, pull into a separate file",
            target.origin(),
            path.display(),
            known.origin()
        ))),
        Some(target) if size <= seen => match mirror.check_extends(target) {
            Err(store::Error::Fork { .. }) => Err(differs(size)),
            Err(error) => Err(error.into()),
            Ok(()) if size < seen => Err(Fault::Rollback { size, seen }),
            Ok(()) => Ok(known),
        },
        Some(_) => Ok(known),
    }
}

fn differs(size: u64) -> Fault {
    Fault::Fork(format!("its first {size} entries are not the mirror's"))
}

/// New entries and their files, all checked against the trusted checkpoint.
struct Download {
    spool: Spool,
    bundles: Vec<Range<u64>>,
    /// `None` is a file that the home has pruned.
    files: HashMap<Sha256, Option<Range<u64>>>,
}

impl Download {
    fn fetch(
        objects: &mut dyn Objects,
        mirror: Option<&Ledger>,
        (start, mut root): (u64, Sha256),
        target: &Checkpoint,
    ) -> Result<Self, Fault> {
        let mut download = Self { spool: Spool::new()?, bundles: Vec::new(), files: HashMap::new() };
        let (mut digests, mut seen_files) = (HashSet::new(), HashSet::new());
        let mut tree: Option<Frontier> = None;
        for first in (start..target.size()).step_by(BATCH as usize) {
            let batch = first..target.size().min(first + BATCH);
            objects.prefetch(&batch.clone().map(entry_key).collect::<Vec<_>>())?;
            let mut wanted = Vec::new();
            for index in batch {
                let step = shared_log::step(objects, index)?;
                match &tree {
                    None if step.before.root() != root => return Err(differs(start)),
                    Some(tree) if *tree != step.before => {
                        return Err(Fault::Corrupt(format!("entry {index} does not follow the one before it")));
                    }
                    _ => (tree, root) = (Some(step.after().0), step.checkpoint.root()),
                }
                let digest = step.bundle.digest();
                if !digests.insert(digest) || mirror.map_or(Ok(None), |mirror| mirror.find(&digest))?.is_some() {
                    return Err(Fault::Corrupt(format!("entry {index} logs {} a second time", digest.tagged())));
                }
                for file in bound_files(&step.bundle)?.into_iter().filter(|file| seen_files.insert(file.sha256)) {
                    if !mirror.map_or(Ok(false), |mirror| mirror.knows_file(&file.sha256))? {
                        wanted.push((index, file));
                    }
                }
                download.bundles.push(download.spool.push(step.bundle.bytes())?);
            }
            objects.prefetch(&wanted.iter().flat_map(|(_, file)| part_keys(file)).collect::<Vec<_>>())?;
            wanted.iter().try_for_each(|(index, file)| download.fetch_file(objects, *index, file))?;
        }
        if root != target.root() {
            return Err(Fault::Corrupt("its entries do not give its checkpoint's root".into()));
        }
        Ok(download)
    }

    fn fetch_file(&mut self, objects: &mut dyn Objects, index: u64, file: &BoundFile) -> Result<(), Fault> {
        let corrupt = |what| Fault::Corrupt(format!("entry {index}: `{}` {what}", file.name.escape_debug()));
        let (start, mut hasher) = (self.spool.end(), Sha256Hasher::default());
        for key in part_keys(file) {
            let Some(part) = objects.get(&key)? else {
                self.files.insert(file.sha256, None);
                return if objects.contains(&tombstone_key(file))? { Ok(()) } else { Err(corrupt("is lost")) };
            };
            hasher.update(&part);
            self.spool.push(&part)?;
        }
        if (self.spool.end() - start, hasher.finish()) != (file.size, file.sha256) {
            return Err(corrupt("is not the file that its receipt binds"));
        }
        self.files.insert(file.sha256, Some(start..self.spool.end()));
        Ok(())
    }
}

impl Contents for Download {
    fn open(&self, file: &BoundFile) -> io::Result<Box<dyn Read + '_>> {
        match self.files.get(&file.sha256) {
            Some(Some(place)) => Ok(Box::new(self.spool.reader(place))),
            Some(None) => Err(ErrorKind::NotFound.into()),
            None => Err(io::Error::other("the mirror was replaced during the pull")),
        }
    }
}
