//! What can go wrong with a ledger file.

use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use scanseal_schemas::verdict::Code;

/// Why a ledger could not be used.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The file is damaged or was altered. `why` is the whole message.
    #[error("{why}")]
    Corrupt { first_bad_entry: Option<u64>, why: String },
    #[error("{} was rolled back: it has {size} of the saved checkpoint's {saved} entries", path.display())]
    Rollback { path: PathBuf, size: u64, saved: u64 },
    #[error("{} is not the log of that checkpoint: {why}", path.display())]
    Fork { path: PathBuf, why: String },
    #[error("there is no ledger at {}", path.display())]
    Absent { path: PathBuf },
    #[error("cannot use {}: {cause}", path.display())]
    Io { path: PathBuf, cause: io::Error },
    #[error("{} needs a newer scanseal: {why}", path.display())]
    Newer { path: PathBuf, why: String },
    /// A receipt or one of its files is not fit to be logged.
    #[error("the evidence was not added to {}: {why}", path.display())]
    Evidence { path: PathBuf, why: String },
    /// The ledger is sound, but cannot do what was asked.
    #[error("{}: {why}", path.display())]
    Usage { path: PathBuf, why: String },
}

impl Error {
    /// The reason for a verdict, if this is one and not a plain error.
    pub fn code(&self) -> Option<Code> {
        match self {
            Self::Corrupt { .. } => Some(Code::LedgerCorrupt),
            Self::Rollback { .. } => Some(Code::LedgerRollback),
            Self::Fork { .. } => Some(Code::LedgerFork),
            _ => None,
        }
    }

    pub(crate) fn damaged(path: &Path, entry: Option<u64>, why: &str) -> Self {
        Fault::Corrupt(entry, why.into()).at(path)
    }
}

/// An [`Error`] that does not yet know its file.
#[derive(Debug)]
pub(super) enum Fault {
    Corrupt(Option<u64>, String),
    Rollback { size: u64, saved: u64 },
    Fork(String),
    Absent,
    Io(io::Error),
    Newer(String),
    Evidence(String),
    Usage(String),
}

impl Fault {
    pub(super) fn corrupt(why: impl ToString) -> Self {
        Self::Corrupt(None, why.to_string())
    }

    /// Blames an entry for damage that was met while reading it.
    pub(super) fn in_entry(self, index: u64) -> Self {
        match self {
            Self::Corrupt(None, why) => Self::Corrupt(Some(index), why),
            other => other,
        }
    }

    pub(super) fn at(self, path: &Path) -> Error {
        let path = path.to_owned();
        match self {
            Self::Corrupt(first_bad_entry, why) => {
                let place = first_bad_entry.map(|index| format!(" at entry {index}")).unwrap_or_default();
                Error::Corrupt { first_bad_entry, why: format!("{} is damaged{place}: {why}", path.display()) }
            }
            Self::Rollback { size, saved } => Error::Rollback { path, size, saved },
            Self::Fork(why) => Error::Fork { path, why },
            Self::Absent => Error::Absent { path },
            Self::Io(cause) => Error::Io { path, cause },
            Self::Newer(why) => Error::Newer { path, why },
            Self::Evidence(why) => Error::Evidence { path, why },
            Self::Usage(why) => Error::Usage { path, why },
        }
    }
}

/// Takes `io::Error` too, as redb's own error does.
impl<E: Into<redb::Error>> From<E> for Fault {
    fn from(error: E) -> Self {
        use redb::Error as Redb;
        match error.into() {
            // This is how redb reports a wrong magic number, and a page past the end of the file.
            Redb::Io(cause) if matches!(cause.kind(), ErrorKind::InvalidData | ErrorKind::UnexpectedEof) => {
                Self::corrupt(cause)
            }
            Redb::Io(cause) => Self::Io(cause),
            Redb::Corrupted(why) => Self::corrupt(why),
            error @ (Redb::UpgradeRequired(_)
            | Redb::TableDoesNotExist(_)
            | Redb::TableTypeMismatch(_)
            | Redb::TableIsMultimap(_)
            | Redb::TypeDefinitionChanged(_)) => Self::corrupt(error),
            other => Self::Io(io::Error::other(other.to_string())),
        }
    }
}
