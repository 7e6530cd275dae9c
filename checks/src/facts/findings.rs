//! A scan's findings, with the text that they point at.

use std::collections::BTreeMap;
use std::ops::Range;

use scanseal_schemas::verdict::Severity;
use scanseal_schemas::{RepoPath, Sha256};

pub struct Reported {
    pub filed: Vec<Filed>,
    /// How many of them are from tries before the last.
    pub of_earlier_tries: usize,
    pub canary: Option<RepoPath>,
    pub change_set: Sha256,
    pub base: BaseScan,
    /// The head's text of each file that has a finding or a suppression marker. A very large file has none.
    pub sources: BTreeMap<RepoPath, Source>,
    /// The merge base's text of those files and of the base scan's, by their paths there.
    pub old_sources: BTreeMap<RepoPath, Source>,
    /// The text at the base's tip, of each file with an old finding or a marker that the base has changed since the
    /// merge base. It is empty if the file is gone.
    pub tip_sources: BTreeMap<RepoPath, Source>,
    /// The old path of each file of `sources` that was renamed.
    pub renames: BTreeMap<RepoPath, RepoPath>,
}

impl Reported {
    pub(crate) fn of_last_try(&self) -> &[Filed] {
        &self.filed[self.of_earlier_tries..]
    }
}

/// The scan of the merge base.
pub enum BaseScan {
    NotRun,
    /// With the cause.
    Unfinished(String),
    Finished(Vec<Filed>),
}

/// A finding as its scanner filed it. The scanned folder's own path is taken out of its text.
#[derive(Clone)]
pub struct Filed {
    pub rule: String,
    pub title: String,
    pub message: String,
    /// The scanner's own way to tell it from others.
    pub own_fingerprint: Option<String>,
    pub severity: Severity,
    /// Its own locations, the primary one first.
    pub places: Vec<Location>,
    /// Related locations and the steps of its code flows.
    pub related: Vec<Location>,
    pub suppressed: bool,
    /// A model's record whose title and body both say that nothing is wrong.
    pub self_negating: bool,
    /// Why the agent deleted it after filing it.
    pub withdrawn: Option<String>,
}

#[derive(Clone)]
pub struct Location {
    /// As the scanner wrote it.
    pub spelling: Box<str>,
    /// Every given file that the spelling can mean, the likeliest first.
    pub candidates: Box<[RepoPath]>,
    /// Changed files that it would mean if the scanner had started in their subfolder.
    pub namesakes: Box<[RepoPath]>,
    pub line: Option<u64>,
    pub end_line: Option<u64>,
    pub snippet: Option<Box<[u8]>>,
}

impl Location {
    /// The file, if the spelling can mean only one.
    pub(crate) fn only_file(&self) -> Option<&RepoPath> {
        match &self.candidates[..] {
            [only] => Some(only),
            _ => None,
        }
    }
}

pub struct Source {
    pub text: Vec<u8>,
    /// The lines, counted from 0, of each difference from the merge base. A pure removal is an empty range.
    pub hunks: Option<Vec<Range<usize>>>,
}
