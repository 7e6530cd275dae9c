//! Facts about a change in, a verdict out. This crate reads no repository, file, database or clock, and it alone can
//! make a pass. The gate, the signer's self-check and the audit all call [`judge`].
//!
//! It serves the other scanseal crates, so none of its items is promised to stay.
#![doc(hidden)]

mod artifacts;
mod attempts;
mod canary;
mod change;
mod conduct;
mod coverage;
pub mod facts;
mod findings;
mod freshness;
mod identity;
mod isolation;
mod judge;
pub mod ledger;
mod outcome;
mod probes;
mod report;
pub mod reuse;
mod scanned;
mod scanner;
mod scope;
mod share;
mod suppressions;
mod tally;
mod target;

pub use change::needs_scan;
pub use findings::title_to_show;
pub use judge::judge;
pub use scanner::{parse_version, required_scanners};
pub use share::Work;
pub use suppressions::has_marker;
pub use tally::Conclusion;
