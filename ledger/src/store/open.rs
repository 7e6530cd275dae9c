//! Creating the file, and opening it beside other processes.

use std::fs::{self, File, Permissions};
use std::io::{self, ErrorKind};
use std::os::unix::fs::{MetadataExt as _, PermissionsExt as _};
use std::path::Path;
use std::time::{Duration, Instant};

use redb::backends::FileBackend;
use redb::{Builder, ConcurrencyMode, Database, DatabaseError, ReadableDatabase, StorageBackend};

use super::error::Fault;
use super::tables::Draft;
use crate::log::{Checkpoint, Origin};

const CACHE_BYTES: usize = 16 << 20;
/// How long to wait for a prune, which has the file to itself, or for a prune to get it.
const PATIENCE: Duration = Duration::from_secs(120);

pub(super) type Reader = Box<dyn ReadableDatabase + Send + Sync>;

/// Whether every page's checksum is verified first, which takes time in proportion to the file.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Pages {
    Checked,
    Trusted,
}

pub(super) fn builder(pages: Pages) -> Builder {
    let mut builder = Builder::new();
    builder.set_cache_size(CACHE_BYTES).set_concurrency_mode(ConcurrencyMode::MultiWriter);
    builder.set_check_integrity_on_open(pages == Pages::Checked);
    builder
}

/// Makes an empty ledger under another name and then links it, so that a file at `path` is always a whole one.
pub(super) fn create_if_absent(path: &Path, origin: Option<&str>) -> Result<(), Fault> {
    if path.try_exists()? {
        return Ok(());
    }
    let origin = match origin {
        Some(name) => name.parse().map_err(|why| Fault::Usage(format!("{why}")))?,
        None => Origin::random()?,
    };
    let folder = parent(path);
    let absent_folders = folder.ancestors().take_while(|folder| !or_current(folder).exists()).count();
    fs::create_dir_all(folder)?;
    let file = tempfile::Builder::new().permissions(Permissions::from_mode(0o666)).tempfile_in(folder)?;
    initialise(FileBackend::new(file.reopen()?), origin)?.close()?;
    match file.persist_noclobber(path) {
        Err(lost) if lost.error.kind() != ErrorKind::AlreadyExists => Err(lost.error.into()),
        _ => folder.ancestors().take(absent_folders + 1).try_for_each(|folder| sync_folder(or_current(folder))),
    }
}

pub(super) fn initialise(backend: impl StorageBackend, origin: Origin) -> Result<Database, Fault> {
    let database = builder(Pages::Trusted).create_with_backend(backend)?;
    let transaction = database.begin_write()?;
    Draft::of(&transaction)?.initialise(&Checkpoint::empty(origin))?;
    transaction.commit()?;
    Ok(database)
}

pub(super) fn for_writing(path: &Path, pages: Pages) -> Result<Database, Fault> {
    Ok(when_free(path, true, |file| builder(pages).create_with_backend(file))??)
}

/// Waits until no other handle has the file open, and keeps them out.
pub(super) fn exclusively(path: &Path) -> Result<Database, Fault> {
    let mut builder = builder(Pages::Checked);
    builder.set_concurrency_mode(ConcurrencyMode::ExclusiveWriter);
    Ok(when_free(path, true, |file| builder.create_with_backend(file))??)
}

pub(super) fn for_reading(path: &Path, pages: Pages) -> Result<Reader, Fault> {
    match when_free(path, false, |file| builder(pages).open_read_only_with_backend(file))? {
        // A writer was killed, and only a writable open can recover from that.
        Err(DatabaseError::RepairAborted) if pages == Pages::Checked => Ok(Box::new(recovered(path)?)),
        opened => Ok(Box::new(opened?)),
    }
}

fn recovered(path: &Path) -> Result<Database, Fault> {
    match for_writing(path, Pages::Checked) {
        Err(Fault::Io(error))
            if matches!(error.kind(), ErrorKind::PermissionDenied | ErrorKind::ReadOnlyFilesystem) =>
        {
            recovered_copy(path)
        }
        opened => opened,
    }
}

pub(super) fn recovered_copy(path: &Path) -> Result<Database, Fault> {
    let mut copy = tempfile::tempfile()?;
    io::copy(&mut File::open(path)?, &mut copy)?;
    Ok(builder(Pages::Checked).create_with_backend(FileBackend::new(copy))?)
}

fn when_free<T>(
    path: &Path,
    write: bool,
    open: impl Fn(FileBackend) -> Result<T, DatabaseError>,
) -> Result<Result<T, DatabaseError>, Fault> {
    let start = Instant::now();
    while start.elapsed() < PATIENCE {
        let file = existing_file(path, write)?;
        let identity = |metadata: fs::Metadata| (metadata.dev(), metadata.ino());
        let opened = identity(file.metadata()?);
        match open(FileBackend::new(file)) {
            Err(DatabaseError::DatabaseAlreadyOpen) => std::thread::sleep(Duration::from_millis(10)),
            // A prune replaced the file before it was locked. What is written to the old one would be lost.
            Ok(_) if identity(fs::metadata(path)?) != opened => {}
            outcome => return Ok(outcome),
        }
    }
    let why = format!("another process has kept it locked for {} seconds", PATIENCE.as_secs());
    Err(Fault::Io(io::Error::new(ErrorKind::TimedOut, why)))
}

fn existing_file(path: &Path, write: bool) -> Result<File, Fault> {
    match fs::metadata(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => Err(Fault::Absent),
        Ok(metadata) if !metadata.is_file() => Err(Fault::Usage("a ledger is a regular file, and this is not".into())),
        // redb would make a new database of it.
        Ok(metadata) if metadata.len() == 0 => Err(Fault::corrupt("the file is empty")),
        _ => Ok(File::options().read(true).write(write).open(path)?),
    }
}

pub(super) fn parent(path: &Path) -> &Path {
    or_current(path.parent().unwrap_or(path))
}

fn or_current(folder: &Path) -> &Path {
    if folder.as_os_str().is_empty() { Path::new(".") } else { folder }
}

pub(super) fn sync_folder(folder: &Path) -> Result<(), Fault> {
    Ok(File::open(folder)?.sync_all()?)
}
