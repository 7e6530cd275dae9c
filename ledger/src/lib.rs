//! The change under review, and the tamper-evident log of its receipts.

pub mod folder;
pub mod log;
pub mod store;
