//! Names a finding in a way that survives edits elsewhere in its file, and a model's rewording.

use anyhow::Result;
use scanseal_ledger::scope::{Error, Git, has_plain_lines};
use scanseal_schemas::Sha256Hasher;
use scanseal_schemas::manifest::Entry;

/// A finding that flags a whole file is named by its start, so that many such findings stay cheap.
const MOST_LINES: usize = 200;

/// One file's lines, without the indentation and line endings that a formatter may change.
pub(super) struct SourceLines(Vec<Vec<u8>>);

impl SourceLines {
    pub(super) fn read(git: &Git, entry: &Entry) -> Result<Option<Self>> {
        let lines =
            |text: Vec<u8>| Self(text.split(|&byte| byte == b'\n').map(|line| line.trim_ascii().to_vec()).collect());
        Ok(text_if_present(git, entry)?.filter(|text| has_plain_lines(text)).map(lines))
    }

    /// The lines `first..=last`, counted from 1, if the file has the first.
    pub(super) fn flagged(&self, first: u64, last: u64) -> Option<Vec<u8>> {
        let start = usize::try_from(first.checked_sub(1)?).ok().filter(|&start| start < self.0.len())?;
        let count = usize::try_from(last.saturating_sub(first)).map_or(MOST_LINES, |more| more.saturating_add(1));
        Some(self.0[start..self.0.len().min(start + count.min(MOST_LINES))].join(&b'\n'))
    }
}

/// Version 1 covers the scanner, the rule, the path and the flagged source text.
pub(super) fn of(scanner: &str, rule: &str, path: &[u8], flagged: &[u8]) -> String {
    let mut hasher = Sha256Hasher::default();
    hasher.field(scanner).field(rule).field(path).field(flagged);
    format!("v1:{}", &hasher.finish().to_string()[..32])
}

/// An auditor's clone may lack a file that was only context. Every changed file has been read by now.
pub(super) fn text_if_present(git: &Git, entry: &Entry) -> Result<Option<Vec<u8>>> {
    match git.text(entry) {
        Err(Error::MissingObject(_)) => Ok(None),
        text => Ok(text?),
    }
}
