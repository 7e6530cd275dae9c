//! A ledger in one redb file: the log, its receipts and the files that they bind.

mod append;
mod check;
mod contain;
mod entry;
mod error;
mod export;
#[cfg(test)]
mod faults;
mod files;
mod home;
mod index;
mod open;
mod prune;
mod source;
mod tables;

use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use redb::{Database, ReadableDatabase as _, ReadableTable as _};
use scanseal_schemas::Sha256;
use scanseal_schemas::bundle::Bundle;
use scanseal_schemas::proof::Proof;
use scanseal_schemas::receipt::Contents;

pub use append::Appended;
pub use check::Checked;
use contain::contain;
pub use entry::Entry;
pub use error::Error;
use error::Fault;
#[doc(hidden)]
pub use home::without_credentials;
use open::Pages;
use tables::{Draft, Snapshot};

use crate::log::Checkpoint;

/// An open ledger. Any number of processes may have one file open, to read or to append.
pub struct Ledger {
    path: PathBuf,
    access: Access,
}

enum Access {
    /// One snapshot serves every call, so that they agree with each other while writers are active.
    Read {
        snapshot: Arc<Snapshot>,
        _database: open::Reader,
    },
    Append(Database),
    Closed,
}

impl Ledger {
    /// Opens a ledger to add to it, at a cost that does not depend on its size.
    ///
    /// If it is absent it is created, with `origin` or a random one. One that exists keeps its own.
    pub fn open_for_append(path: &Path, origin: Option<&str>) -> Result<Self, Error> {
        let opened = contain(|| {
            open::create_if_absent(path, origin)?;
            open::for_writing(path, Pages::Trusted)
        });
        Self::appending(path, opened.map_err(|fault| fault.at(path))?)
    }

    /// Opens a ledger to read it as it is now, after verifying the checksum of every page.
    pub fn open(path: &Path) -> Result<Self, Error> {
        Self::reading(path, Pages::Checked).map_err(|error| match error {
            // A checksum does not say whose page it is. The log's own hashes may.
            Error::Corrupt { .. } => match Self::reading(path, Pages::Trusted).and_then(|ledger| ledger.check()) {
                Err(located @ Error::Corrupt { first_bad_entry: Some(_), .. }) => located,
                _ => error,
            },
            other => other,
        })
    }

    /// Opens a ledger to read a part of it, at a cost that does not depend on its size.
    ///
    /// Pages are not checked, but all that is read is checked against its hash.
    #[doc(hidden)]
    pub fn open_lazily(path: &Path) -> Result<Self, Error> {
        // Only the thorough way recovers from a killed writer, and says where damage lies.
        Self::reading(path, Pages::Trusted).or_else(|_| Self::open(path))
    }

    /// The newest checkpoint. Its signature has not been judged, and that of an empty ledger has none.
    pub fn checkpoint(&self) -> Result<Checkpoint, Error> {
        self.read(|snapshot| Ok(snapshot.head()?.0))
    }

    /// Every entry, in order. Each is read from its receipt, and together they give the checkpoint's root.
    pub fn entries(&self) -> Result<Vec<Entry>, Error> {
        self.read(|snapshot| {
            let mut entries = Vec::new();
            snapshot.walk(|index, bundle| Entry::of(index, bundle).map(|entry| entries.push(entry)))?;
            Ok(entries)
        })
    }

    /// The entry of the receipt with this digest.
    pub fn find(&self, digest: &Sha256) -> Result<Option<Entry>, Error> {
        self.read(|snapshot| snapshot.find(digest)?.map(|(index, bundle)| Entry::of(index, &bundle)).transpose())
    }

    /// The digests of the logged receipts from `first` to `last`.
    #[doc(hidden)]
    pub fn digests_between(&self, first: Sha256, last: Sha256) -> Result<Vec<Sha256>, Error> {
        self.read(|snapshot| {
            let mut digests = Vec::new();
            for row in snapshot.digests.range(&first.0[..]..=&last.0[..])? {
                digests.extend(row?.0.value().try_into().ok().map(Sha256));
            }
            Ok(digests)
        })
    }

    /// Whether the receipt with this digest is logged, whatever its version.
    #[doc(hidden)]
    pub fn holds(&self, digest: &Sha256) -> Result<bool, Error> {
        self.read(|snapshot| Ok(snapshot.find(digest)?.is_some()))
    }

    /// An entry's receipt, checked against its leaf.
    pub fn bundle(&self, index: u64) -> Result<Bundle, Error> {
        self.read(|snapshot| snapshot.bundle(existing(snapshot, index)?))
    }

    /// The files of the logged receipts. The error is `NotFound` only for one that was pruned.
    pub fn contents(&self) -> impl Contents + '_ {
        files::StoredFiles(self)
    }

    /// Whether the file with this digest is stored, or was pruned.
    pub fn knows_file(&self, sha256: &Sha256) -> Result<bool, Error> {
        self.read(|snapshot| Ok(snapshot.file(sha256)?.is_some()))
    }

    /// Whether it is a copy of a shared log, which only [`Ledger::mirror`] adds to.
    pub fn is_mirror(&self) -> Result<bool, Error> {
        self.read(|snapshot| snapshot.is_mirror())
    }

    /// The proof that an entry is under the newest checkpoint.
    pub fn proof(&self, index: u64) -> Result<Proof, Error> {
        self.read(|snapshot| snapshot.proof(existing(snapshot, index)?, &snapshot.checkpoint()?))
    }

    fn appending(path: &Path, database: Database) -> Result<Self, Error> {
        let ledger = Self { path: path.into(), access: Access::Append(database) };
        ledger.checkpoint()?;
        Ok(ledger)
    }

    fn reading(path: &Path, pages: Pages) -> Result<Self, Error> {
        let opened = contain(|| {
            let database = open::for_reading(path, pages)?;
            Ok(Access::Read { snapshot: Arc::new(Snapshot::of(&database.begin_read()?)?), _database: database })
        });
        Ok(Self { path: path.into(), access: opened.map_err(|fault| fault.at(path))? })
    }

    fn read<T>(&self, work: impl FnOnce(&Arc<Snapshot>) -> Result<T, Fault>) -> Result<T, Error> {
        let outcome = contain(|| match &self.access {
            Access::Read { snapshot, .. } => work(snapshot),
            Access::Append(database) => work(&Arc::new(Snapshot::of(&database.begin_read()?)?)),
            Access::Closed => Err(redb::Error::DatabaseClosed.into()),
        });
        outcome.map_err(|fault| fault.at(&self.path))
    }

    /// Runs `work` in one transaction, which is durable on return and leaves no trace if `work` fails.
    fn write<T>(&self, work: impl FnOnce(&mut Draft<'_>) -> Result<T, Fault>) -> Result<T, Error> {
        let outcome = contain(|| {
            let Access::Append(database) = &self.access else {
                return Err(Fault::Usage("it was opened for reading only".into()));
            };
            let transaction = database.begin_write()?;
            let value = work(&mut Draft::of(&transaction)?)?;
            transaction.commit()?;
            Ok(value)
        });
        outcome.map_err(|fault| fault.at(&self.path))
    }
}

impl Drop for Ledger {
    /// Closing reads pages too. If it fails, all that was committed is still there for the next open.
    fn drop(&mut self) {
        let _ = contain(|| {
            self.access = Access::Closed;
            Ok(())
        });
    }
}

impl fmt::Debug for Ledger {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Ledger").field(&self.path).finish()
    }
}

fn existing(snapshot: &Snapshot, index: u64) -> Result<u64, Fault> {
    let size = snapshot.checkpoint()?.size();
    if index < size { Ok(index) } else { Err(Fault::Usage(format!("it has {size} entries, so no entry {index}"))) }
}
