//! Tells a failure of the scanner's infrastructure from any other unfinished scan.

use scanseal_schemas::receipt::Outcome;

use crate::text::{pattern, short, uncoloured};
use crate::{Scan, profile, redact, strix};

/// A program that gives up says so in its last lines.
const LAST_LINES: usize = 5;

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

impl Scan {
    /// Why an unfinished scan ended, from the ends of the console output and of the deciding Strix run's log.
    pub fn outage(&self, scanner: &str, console: &str, run_log: &str) -> Option<Outage> {
        let console = uncoloured(console);
        if profile(scanner).agentic || !self.runs.is_empty() {
            return strix::outage(self.runs.last(), &console, run_log);
        }
        // Other scanners print the code that they scan, so only their own known last words count.
        let gave_up = pattern(profile(scanner).outage_pattern?);
        let mut last_lines = console.lines().rev().filter(|line| !line.trim().is_empty()).take(LAST_LINES);
        last_lines.find(|line| gave_up.is_match(line)).map(|line| Outage::new(Outcome::ProviderUnavailable, line))
    }
}
