//! The change under review, and the tamper-evident log of its receipts.
//!
//! [`scope::Scope`] says which files of a change need a scan, and [`store::Ledger`] opens a ledger file. Neither decides
//! whom to trust. The documentation of `scanseal-verifier` has an example of each.

pub mod folder;
#[doc(hidden)]
pub mod git_command;
#[doc(hidden)]
pub mod index;
pub mod log;
pub mod scope;
pub mod store;

// The unit tests share the fixtures of the integration tests, which use this crate by its name.
#[cfg(test)]
extern crate self as scanseal_ledger;
#[cfg(test)]
#[path = "../tests/ledger/receipts.rs"]
mod receipts;
