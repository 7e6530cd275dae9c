//! A scanner's console and log files, which hold source and secrets and so are never put in the evidence.

use std::collections::VecDeque;
use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::os::unix::fs::FileExt;

use scanseal_schemas::observations::LogDigest;
use scanseal_schemas::{Sha256Hasher, inert};

/// What ended a scan is said near the end.
const TAIL_BYTES: usize = 256 << 10;
const SPOOL_BYTES: u64 = 256 << 20;
const LONGEST_LINE: u64 = 64 << 10;
const LONGEST_EXCERPT: usize = 300;

/// A log: its digest, its end, and for as long as this lives, all of it.
#[derive(Default)]
pub(crate) struct Log {
    hasher: Sha256Hasher,
    size: u64,
    tail: VecDeque<u8>,
    spool: Spool,
}

/// The whole of a log.
#[derive(Default)]
enum Spool {
    /// The log is so short that the tail is all of it.
    #[default]
    Unneeded,
    /// It has no name, so it goes when this process does.
    File(File),
    Lost(io::Error),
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
        if let Err(error) = self.spool(bytes) {
            self.spool = Spool::Lost(error);
        }
        self.tail.drain(..self.tail.len().saturating_sub(TAIL_BYTES));
    }

    fn spool(&mut self, bytes: &[u8]) -> io::Result<()> {
        match &mut self.spool {
            Spool::Unneeded if self.tail.len() > TAIL_BYTES => {
                let mut file = tempfile::tempfile()?;
                file.write_all(self.tail.make_contiguous())?;
                self.spool = Spool::File(file);
                Ok(())
            }
            Spool::File(_) if self.size > SPOOL_BYTES => {
                Err(io::Error::new(io::ErrorKind::FileTooLarge, format!("it is over {} MiB", SPOOL_BYTES >> 20)))
            }
            Spool::File(file) => file.write_all(bytes),
            Spool::Unneeded | Spool::Lost(_) => Ok(()),
        }
    }

    /// The log from its start. Fails unless all of it was kept, since any line may say that a file was skipped.
    pub(crate) fn replay(&self) -> io::Result<impl BufRead> {
        let (front, back) = self.tail.as_slices();
        let whole: Box<dyn Read> = match &self.spool {
            Spool::Unneeded => Box::new(front.chain(back)),
            Spool::File(file) => Box::new(Replay { file, position: 0 }),
            Spool::Lost(error) => {
                return Err(io::Error::new(error.kind(), format!("the scanner's log could not be kept: {error}")));
            }
        };
        Ok(BufReader::new(whole))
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

/// Reads a file from a position of its own, so that replays do not disturb each other.
struct Replay<'a> {
    file: &'a File,
    position: u64,
}

impl Read for Replay<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = self.file.read_at(buffer, self.position)?;
        self.position += length as u64;
        Ok(length)
    }
}

/// A very long line comes in pieces.
pub(crate) fn for_each_line(output: impl Read, mut visit: impl FnMut(&[u8])) {
    let mut output = BufReader::new(output);
    let mut line = Vec::new();
    while output.by_ref().take(LONGEST_LINE).read_until(b'\n', &mut line).is_ok_and(|length| length > 0) {
        visit(&line);
        line.clear();
    }
}

/// Passes a line of a scanner's output on to stderr. Scanners quote the change, so it is made inert first.
pub(crate) fn relay(prefix: &str, line: &[u8]) {
    let shown = inert(&[prefix, String::from_utf8_lossy(line).trim_end_matches(['\r', '\n'])].concat()) + "\n";
    let _ = io::stderr().write_all(shown.as_bytes());
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_log_is_replayed_whole_or_not_at_all() -> io::Result<()> {
        let text: String = (0..100_000).map(|number| format!("line {number}\n")).collect();
        for length in [0, 9, TAIL_BYTES, TAIL_BYTES + 1, text.len()] {
            let log = Log::read(&text.as_bytes()[..length])?;
            for replay in [log.replay()?, log.replay()?] {
                assert!(io::read_to_string(replay)? == text[..length], "{length} bytes");
            }
        }
        let mut log = Log::read(text.as_bytes())?;
        log.size = SPOOL_BYTES;
        log.push(b"the end");
        assert!(log.replay().is_err_and(|error| error.to_string().contains("256 MiB")));
        assert!(log.tail().ends_with("the end"));
        Ok(())
    }
}
