//! Streams blobs through both hashes and onto the disk, and checks later that they are still there.

use std::ffi::OsStr;
use std::fs::{self, File};
use std::io::{self, BufRead, Write};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{OpenOptionsExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering};
use std::thread;

use scanseal_schemas::manifest::{Entry, Manifest, Mode, Role};
use scanseal_schemas::{Blake3, RepoPath, Sha256, Sha256Hasher};

use super::{Error, Git};

/// Below this, starting another git costs more than it saves.
const FILES_PER_WORKER: usize = 500;
const MOST_WORKERS: usize = 8;

/// Is told how many files are done, and how many there are.
pub type Progress<'a> = &'a (dyn Fn(u64, u64) + Sync);

/// Fills in sizes and digests. With `tree`, also writes the files that a scanner is given.
pub(super) fn hash_and_write(
    git: &Git,
    entries: &mut [Entry],
    tree: Option<&Path>,
    progress: Progress,
) -> Result<(), Error> {
    let mut entries: Vec<_> =
        entries.iter_mut().filter(|entry| entry.mode.is_some_and(|mode| mode != Mode::SUBMODULE)).collect();
    let (done, total) = (AtomicU64::new(0), entries.len());
    let tick = || progress(done.fetch_add(1, Ordering::Relaxed) + 1, total as u64);
    if total < 2 * FILES_PER_WORKER {
        return stream(git, &mut entries, tree, &tick);
    }
    let workers =
        thread::available_parallelism().map_or(1, usize::from).min(MOST_WORKERS).min(total / FILES_PER_WORKER);
    let (dir, tick) = (git.dir(), &tick);
    thread::scope(|scope| {
        let shares = entries.chunks_mut(total.div_ceil(workers));
        let threads: Vec<_> =
            shares.map(|share| scope.spawn(move || stream(&Git::open(dir)?, share, tree, tick))).collect();
        threads
            .into_iter()
            .try_for_each(|thread| thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
    })
}

fn stream(git: &Git, entries: &mut [&mut Entry], tree: Option<&Path>, tick: &dyn Fn()) -> Result<(), Error> {
    let ids: Vec<_> = entries.iter().filter_map(|entry| entry.blob).collect();
    git.for_each_blob(&ids, |index, size, blob| {
        let entry = &mut entries[index];
        let target = tree.filter(|_| entry.role != Role::Excluded).map(|tree| path_below(tree, &entry.path));
        let digests = target.as_deref().map(create).transpose().and_then(|file| copy_and_hash(blob, file));
        let (sha256, blake3) = digests.map_err(|cause| Error::Write { path: target.unwrap_or_default(), cause })?;
        (entry.size, entry.sha256, entry.blake3) = (Some(size), Some(sha256), Some(blake3));
        tick();
        Ok(())
    })
}

fn copy_and_hash(blob: &mut dyn BufRead, mut file: Option<File>) -> io::Result<(Sha256, Blake3)> {
    let (mut sha256, mut blake3) = (Sha256Hasher::default(), blake3::Hasher::new());
    loop {
        let chunk = blob.fill_buf()?;
        if chunk.is_empty() {
            return Ok((sha256.finish(), Blake3(blake3.finalize().into())));
        }
        sha256.update(chunk);
        blake3.update(chunk);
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
    file.set_permissions(fs::Permissions::from_mode(0o644))?;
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
