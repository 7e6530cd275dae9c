//! What can go wrong with a shared home.

use std::{fmt, io};

use scanseal_ledger::store;
use scanseal_schemas::verdict::Code;

/// Why a push or a pull failed. `home` is its URL, without credentials.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    #[error("the log at {home} is damaged or forged: {why}")]
    Corrupt { home: String, why: String },
    #[error("the log at {home} was rolled back: it has {size} of the {seen} entries that it once had")]
    Rollback { home: String, size: u64, seen: u64 },
    #[error("the log at {home} is not the one expected: {why}")]
    Fork { home: String, why: String },
    #[error("not pushed to {home}: {why}")]
    Untrusted { home: String, why: String },
    #[error("cannot use {home}: {why}")]
    Unavailable { home: String, why: String },
    #[error("{0}")]
    Usage(String),
    /// The local ledger or mirror is at fault.
    #[error(transparent)]
    Ledger(#[from] store::Error),
}

impl Error {
    /// The reason for a verdict, if this is one and not a plain error.
    pub fn code(&self) -> Option<Code> {
        match self {
            Self::Corrupt { .. } => Some(Code::LedgerCorrupt),
            Self::Rollback { .. } => Some(Code::LedgerRollback),
            Self::Fork { .. } => Some(Code::LedgerFork),
            Self::Untrusted { .. } => Some(Code::ReceiptUntrusted),
            Self::Ledger(error) => error.code(),
            Self::Unavailable { .. } | Self::Usage(_) => None,
        }
    }
}

/// An [`Error`] that does not yet know its home.
#[derive(Debug)]
pub(crate) enum Fault {
    Corrupt(String),
    Rollback { size: u64, seen: u64 },
    Fork(String),
    Untrusted(String),
    Unavailable(String),
    Usage(String),
    Ledger(store::Error),
}

impl Fault {
    /// Nobody could pull or push after a checkpoint that is not trusted.
    pub(crate) fn own_key_untrusted(why: String) -> Self {
        Self::Untrusted(format!("this key's checkpoint would not be trusted: {why}"))
    }

    pub(crate) fn at(self, home: &impl fmt::Display) -> Error {
        let home = home.to_string();
        match self {
            Self::Corrupt(why) => Error::Corrupt { home, why },
            Self::Rollback { size, seen } => Error::Rollback { home, size, seen },
            Self::Fork(why) => Error::Fork { home, why },
            Self::Untrusted(why) => Error::Untrusted { home, why },
            Self::Unavailable(why) => Error::Unavailable { home, why },
            Self::Usage(why) => Error::Usage(why),
            Self::Ledger(error) => Error::Ledger(error),
        }
    }
}

impl From<store::Error> for Fault {
    fn from(error: store::Error) -> Self {
        Self::Ledger(error)
    }
}

impl From<io::Error> for Fault {
    fn from(error: io::Error) -> Self {
        // A ledger's file readers wrap its errors.
        error.downcast().map_or_else(|error| Self::Unavailable(error.to_string()), Self::Ledger)
    }
}
