//! An evidence folder on disk. It may come from anyone, so nothing in it is followed or waited for.

use std::fs::{File, Permissions};
use std::io::{self, ErrorKind, Read, Write as _};
use std::os::unix::ffi::OsStrExt as _;
use std::os::unix::fs::PermissionsExt as _;
use std::path::{Path, PathBuf};

use rustix::fs::{AtFlags, FileType, Mode, OFlags};
use scanseal_schemas::proof::Proof;
use scanseal_schemas::receipt::{BoundFile, Contents, layout};
use scanseal_schemas::{RepoPath, limits, to_json};

/// Files and folders together. A receipt binds a tenth as many files.
const MAX_ENTRIES: usize = 10 * limits::BOUND_FILES;
const MAX_DEPTH: usize = 32;

/// A folder whose regular files can be read. Only the path to the folder itself may hold a symlink.
#[derive(Clone, Debug)]
pub struct Folder {
    path: PathBuf,
}

impl Folder {
    /// Names a folder, without touching it.
    pub fn new(path: &Path) -> Self {
        Self { path: path.into() }
    }

    /// The path that it was named by.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// A whole file of at most `limit` bytes. The error is `NotFound` if it is absent.
    pub fn read(&self, name: &str, limit: u64) -> io::Result<Vec<u8>> {
        let file = self.open_regular(name)?;
        let size = file.metadata()?.len();
        let mut bytes = Vec::new();
        if size <= limit {
            bytes.reserve_exact(size as usize);
            file.take(limit.saturating_add(1)).read_to_end(&mut bytes)?;
        }
        if size.max(bytes.len() as u64) > limit {
            let limit = if limit.is_multiple_of(1 << 20) { limits::describe(limit) } else { format!("{limit} bytes") };
            return Err(io::Error::new(ErrorKind::FileTooLarge, format!("`{name}` is over the limit of {limit}")));
        }
        Ok(bytes)
    }

    /// The relative name of every entry that is not a directory, sorted.
    pub fn names(&self) -> io::Result<Vec<String>> {
        self.open_root()?;
        let mut names = Vec::new();
        for (seen, entry) in walkdir::WalkDir::new(&self.path).min_depth(1).into_iter().enumerate() {
            let entry = entry?;
            if seen >= MAX_ENTRIES {
                return Err(invalid(format!("it is over the limit of {MAX_ENTRIES} entries")));
            }
            if entry.depth() > MAX_DEPTH {
                return Err(invalid(format!("it is over the limit of {MAX_DEPTH} levels")));
            }
            if !entry.file_type().is_dir() {
                let name = entry.path().strip_prefix(&self.path).map_err(io::Error::other)?;
                names.push(RepoPath::new(name.as_os_str().as_bytes()).to_string());
            }
        }
        names.sort();
        Ok(names)
    }

    /// Puts `proof` in the folder, in place of any older one. A reader sees one or the other, whole.
    pub fn write_proof(&self, proof: &Proof) -> io::Result<()> {
        let mut file = tempfile::Builder::new().permissions(Permissions::from_mode(0o666)).tempfile_in(&self.path)?;
        file.write_all(&to_json(proof))?;
        file.persist(self.path.join(layout::PROOF))?;
        Ok(())
    }

    fn open_root(&self) -> io::Result<File> {
        Ok(rustix::fs::open(&self.path, OFlags::RDONLY | OFlags::DIRECTORY | OFlags::CLOEXEC, Mode::empty())?.into())
    }

    fn open_regular(&self, name: &str) -> io::Result<File> {
        if !RepoPath::new(name).is_safe() {
            return Err(invalid(format!("`{name}` is not a name within the folder")));
        }
        let mut parts = name.split('/');
        let last = parts.next_back().unwrap_or_default();
        self.open_root()
            .and_then(|root| parts.try_fold(root, |parent, part| open_child(&parent, part, FileType::Directory)))
            .and_then(|parent| open_child(&parent, last, FileType::RegularFile))
            .map_err(|error| io::Error::new(error.kind(), format!("cannot open `{name}`: {error}")))
    }
}

impl Contents for Folder {
    fn open(&self, file: &BoundFile) -> io::Result<Box<dyn Read + '_>> {
        Ok(Box::new(self.open_regular(&file.name)?))
    }
}

/// The type is checked before, since opening a device can act on it, and after, since the entry can be swapped.
fn open_child(parent: &File, name: &str, wanted: FileType) -> io::Result<File> {
    let expect = |stat: rustix::fs::Stat| match FileType::from_raw_mode(stat.st_mode) {
        found if found == wanted => Ok(()),
        FileType::Symlink => Err(invalid(format!("`{name}` is a symlink, which is never followed"))),
        _ if wanted == FileType::Directory => Err(invalid(format!("`{name}` is not a folder"))),
        _ => Err(invalid(format!("`{name}` is not a regular file"))),
    };
    expect(rustix::fs::statat(parent, name, AtFlags::SYMLINK_NOFOLLOW)?)?;
    let flags = OFlags::RDONLY | OFlags::NOFOLLOW | OFlags::NONBLOCK | OFlags::NOCTTY | OFlags::CLOEXEC;
    let child = rustix::fs::openat(parent, name, flags, Mode::empty())?;
    expect(rustix::fs::fstat(&child)?)?;
    Ok(child.into())
}

fn invalid(message: String) -> io::Error {
    io::Error::new(ErrorKind::InvalidData, message)
}
