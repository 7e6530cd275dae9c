//! A scanner's console and log files, which hold source and secrets and so are never kept whole.

use std::collections::VecDeque;
use std::io::{self, BufRead, BufReader, Read, Write};

use scanseal_schemas::observations::LogDigest;
use scanseal_schemas::{Sha256Hasher, inert};

/// What ended a scan is said near the end.
const TAIL_BYTES: usize = 256 << 10;
const LONGEST_LINE: u64 = 64 << 10;
const LONGEST_EXCERPT: usize = 300;

/// The digest of a log, and its end.
#[derive(Clone, Default)]
pub(crate) struct Log {
    hasher: Sha256Hasher,
    size: u64,
    tail: VecDeque<u8>,
}

impl Log {
    pub(crate) fn read(mut source: impl Read) -> io::Result<Self> {
        let mut log = Self::default();
        io::copy(&mut source, &mut log)?;
        Ok(log)
    }

    pub(crate) fn push(&mut self, bytes: &[u8]) {
        self.hasher.update(bytes);
        self.size += bytes.len() as u64;
        self.tail.extend(bytes);
        self.tail.drain(..self.tail.len().saturating_sub(TAIL_BYTES));
    }

    pub(crate) fn tail(&self) -> String {
        String::from_utf8_lossy(&Vec::from(self.tail.clone())).into_owned()
    }

    /// The last line that says anything. All of the tail is redacted first, since a secret can span lines.
    pub(crate) fn last_words(&self) -> Option<String> {
        let redacted = scanseal_scanners::redact(self.tail().as_bytes());
        let text = String::from_utf8_lossy(&redacted);
        let line = text.lines().rfind(|line| line.contains(char::is_alphanumeric))?;
        Some(line.trim().chars().take(LONGEST_EXCERPT).collect())
    }

    pub(crate) fn digest(&self, name: &str, of_try: u32, excerpt: Option<String>) -> LogDigest {
        LogDigest { name: name.into(), of_try, size: self.size, sha256: self.hasher.clone().finish(), excerpt }
    }
}

impl Write for Log {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.push(bytes);
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// Passes a scanner's output on to stderr. Scanners quote the change, so each line is made inert first.
pub(crate) fn relay(output: impl Read, mut record: impl FnMut(&[u8])) {
    let (mut output, mut line) = (BufReader::new(output), Vec::new());
    while output.by_ref().take(LONGEST_LINE).read_until(b'\n', &mut line).is_ok_and(|length| length > 0) {
        record(&line);
        let shown = inert(String::from_utf8_lossy(&line).trim_end_matches(['\r', '\n'])) + "\n";
        let _ = io::stderr().write_all(shown.as_bytes());
        line.clear();
    }
}
