//! Streams blobs through both hashes and onto the disk, and checks later that they are still there.

use std::ffi::OsStr;
use std::fs::{self, File};
use std::io::{self, BufRead, Write};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{OpenOptionsExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering};
use std::thread;

use scanseal_schemas::content::{ContentTraits, TraitFinder};
use scanseal_schemas::manifest::{Entry, Manifest, Mode, Role};
use scanseal_schemas::{Blake3, RepoPath, Sha256, Sha256Hasher};

use super::pack::Packs;
use super::{Error, Git, GitPlace};

/// Below this, starting another git costs more than it saves.
const FILES_PER_WORKER: usize = 500;
const MOST_WORKERS: usize = 8;
/// Bounds the memory of an audit, which hashes the blobs of every landing.
const MOST_REMEMBERED: usize = 50_000;

/// Is told how many files are done, and how many there are.
pub type Progress<'a> = &'a (dyn Fn(u64, u64) + Sync);

/// What one reading of a blob gives.
#[derive(Clone, Copy)]
pub(super) struct Hashed {
    size: u64,
    sha256: Sha256,
    blake3: Blake3,
    traits: ContentTraits,
}

impl Git {
    /// What is special about the content of a file of a manifest.
    #[doc(hidden)]
    pub fn traits(&self, entry: &Entry) -> Result<ContentTraits, Error> {
        let Some(blob) = entry.blob.filter(|_| entry.mode.is_some_and(Mode::is_file)) else {
            return Ok(ContentTraits::default());
        };
        let known = self.hashed.borrow().get(&blob).copied();
        Ok(known.map_or_else(|| stream(self, &[entry], None, &|| {}).map(|read| read[0]), Ok)?.traits)
    }
}

/// Fills in sizes and digests. With `tree`, also writes the files that a scanner is given.
pub(super) fn hash_and_write(
    git: &Git,
    entries: &mut [Entry],
    tree: Option<&Path>,
    progress: Progress,
) -> Result<(), Error> {
    // Each scanner's scope holds much the same blobs, so they are hashed once.
    let mut known = git.hashed.take();
    if known.len() > MOST_REMEMBERED {
        known.clear();
    }
    let blob_of = |entry: &Entry| entry.blob.filter(|_| entry.mode != Some(Mode::SUBMODULE));
    let must_be_read = |entry: &&Entry| blob_of(entry).is_some_and(|blob| tree.is_some() || !known.contains_key(&blob));
    let unread: Vec<_> = entries.iter().filter(must_be_read).collect();
    let read = stream_on_all_cores(git, &unread, tree, progress)?;
    known.extend(unread.iter().filter_map(|entry| entry.blob).zip(read));
    for entry in entries {
        if let Some(hashed) = blob_of(entry).and_then(|blob| known.get(&blob)) {
            entry.size = Some(hashed.size);
            entry.sha256 = Some(hashed.sha256);
            entry.blake3 = Some(hashed.blake3);
        }
    }
    git.hashed.replace(known);
    Ok(())
}

fn stream_on_all_cores(
    git: &Git,
    entries: &[&Entry],
    tree: Option<&Path>,
    progress: Progress,
) -> Result<Vec<Hashed>, Error> {
    let done = AtomicU64::new(0);
    let total = entries.len();
    let tick = || progress(done.fetch_add(1, Ordering::Relaxed) + 1, total as u64);
    if total < 2 * FILES_PER_WORKER {
        return stream(git, entries, tree, &tick);
    }
    // Two for each core, since a worker that creates a file often waits for the disk.
    let cores = thread::available_parallelism().map_or(1, usize::from);
    let workers = (2 * cores).min(MOST_WORKERS).min(total / FILES_PER_WORKER);
    let place = git.place();
    let folder = git.ask(&["rev-parse", "--git-path", "objects/pack"])?.unwrap_or_default();
    let packs = Packs::in_folder(&git.dir().join(folder));
    let work = |share| read_share(&packs, &place, share, tree, &tick);
    thread::scope(|scope| {
        let shares = entries.chunks(total.div_ceil(workers));
        let threads: Vec<_> = shares.map(|share| scope.spawn(move || work(share))).collect();
        let mut read = Vec::with_capacity(total);
        for thread in threads {
            read.extend(thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))?);
        }
        Ok(read)
    })
}

/// Takes what it can from the packs, and the rest from a git of its own.
fn read_share(
    packs: &Packs,
    place: &GitPlace,
    entries: &[&Entry],
    tree: Option<&Path>,
    tick: &dyn Fn(),
) -> Result<Vec<Hashed>, Error> {
    let mut reader = packs.reader();
    let mut read = Vec::with_capacity(entries.len());
    let mut rest = Vec::new();
    for &entry in entries {
        if let Some(mut content) = entry.blob.and_then(|id| reader.blob(id)) {
            let size = content.len() as u64;
            read.push(Some(take_in(entry, &mut content, size, tree)?));
            tick();
        } else {
            read.push(None);
            rest.push(entry);
        }
    }
    let mut streamed =
        if rest.is_empty() { Vec::new() } else { stream(&place.open()?, &rest, tree, tick)? }.into_iter();
    Ok(read.into_iter().filter_map(|hashed| hashed.or_else(|| streamed.next())).collect())
}

fn stream(git: &Git, entries: &[&Entry], tree: Option<&Path>, tick: &dyn Fn()) -> Result<Vec<Hashed>, Error> {
    let ids: Vec<_> = entries.iter().filter_map(|entry| entry.blob).collect();
    let mut read = Vec::with_capacity(ids.len());
    git.for_each_blob(&ids, |index, size, blob| {
        read.push(take_in(entries[index], blob, size, tree)?);
        tick();
        Ok(())
    })?;
    Ok(read)
}

/// Hashes a blob, and writes it if there is a tree and a scanner is given the file.
fn take_in(entry: &Entry, blob: &mut dyn BufRead, size: u64, tree: Option<&Path>) -> Result<Hashed, Error> {
    let target = tree.filter(|_| entry.role != Role::Excluded).map(|tree| path_below(tree, &entry.path));
    let hashed = target.as_deref().map(create).transpose().and_then(|file| copy_and_hash(blob, size, file));
    hashed.map_err(|cause| Error::Write { path: target.unwrap_or_default(), cause })
}

fn copy_and_hash(blob: &mut dyn BufRead, size: u64, mut file: Option<File>) -> io::Result<Hashed> {
    let mut sha256 = Sha256Hasher::default();
    let mut blake3 = blake3::Hasher::new();
    let mut traits = TraitFinder::default();
    loop {
        let chunk = blob.fill_buf()?;
        if chunk.is_empty() {
            let blake3 = Blake3(blake3.finalize().into());
            return Ok(Hashed { size, sha256: sha256.finish(), blake3, traits: traits.finish() });
        }
        sha256.update(chunk);
        blake3.update(chunk);
        traits.update(chunk);
        if let Some(file) = &mut file {
            file.write_all(chunk)?;
        }
        let length = chunk.len();
        blob.consume(length);
    }
}

/// Two names that one file system takes for the same are an error here, not one file hiding another.
fn create(path: &Path) -> io::Result<File> {
    let open = || File::options().write(true).create_new(true).mode(0o644).open(path);
    let file = match (open(), path.parent()) {
        (Err(error), Some(folder)) if error.kind() == io::ErrorKind::NotFound => {
            fs::create_dir_all(folder).and_then(|()| open())
        }
        (opened, _) => opened,
    }?;
    // A scanner in a container may run as another user, so the umask must not narrow this.
    if file.metadata()?.permissions().mode() & 0o777 != 0o644 {
        file.set_permissions(fs::Permissions::from_mode(0o644))?;
    }
    Ok(file)
}

/// Adds a file of one's own to a written tree.
pub fn write_file(tree: &Path, path: &RepoPath, content: &[u8]) -> Result<(), Error> {
    let path = path_below(tree, path);
    create(&path).and_then(|mut file| file.write_all(content)).map_err(|cause| Error::Write { path, cause })
}

/// Where a file is in a written tree.
pub fn path_below(tree: &Path, path: &RepoPath) -> PathBuf {
    tree.join(OsStr::from_bytes(path.as_bytes()))
}

/// The written files that are no longer what the manifest says. Files that were added do not count.
pub fn modified_files(manifest: &Manifest, tree: &Path) -> Vec<RepoPath> {
    let is_intact = |entry: &Entry| -> io::Result<bool> {
        let path = path_below(tree, &entry.path);
        let metadata = fs::symlink_metadata(&path)?;
        let may_be = metadata.is_file() && Some(metadata.len()) == entry.size;
        Ok(may_be && Some(Sha256::of_reader(File::open(&path)?)?.0) == entry.sha256)
    };
    manifest.written().filter(|entry| !is_intact(entry).unwrap_or(false)).map(|entry| entry.path.clone()).collect()
}
