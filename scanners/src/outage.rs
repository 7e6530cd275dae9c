//! A failure of the scanner's infrastructure, as against any other unfinished scan.

use scanseal_schemas::receipt::Outcome;

use crate::redact::redact;
use crate::text::short;

/// A failure that scanning again may cure.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Outage {
    pub outcome: Outcome,
    /// The words that show it, redacted.
    pub excerpt: String,
}

impl Outage {
    /// Redacts before cutting, since half a credential may no longer look like one.
    pub(crate) fn new(outcome: Outcome, words: &str) -> Self {
        Self { outcome, excerpt: short(&String::from_utf8_lossy(&redact(words.as_bytes()))) }
    }
}
