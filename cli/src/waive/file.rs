//! A policy file that is replaced whole or not at all, in the encoding and line endings that it had.

use std::fs::{self, File};
use std::io::{Read, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use scanseal_schemas::{decode_text, limits};
use tempfile::NamedTempFile;

pub(super) struct PolicyFile {
    path: PathBuf,
    folder: PathBuf,
    bytes: Vec<u8>,
    /// With `\n` for line endings, and no byte-order mark.
    text: String,
    has_crlf: bool,
    /// On the folder, since the file is replaced. Without it, one of two edits at once would be lost.
    _lock: File,
}

impl PolicyFile {
    pub(super) fn open(path: &Path) -> Result<Self> {
        // A symlink stays, and its target is edited.
        let path = path.canonicalize()?;
        ensure!(path.is_file(), "it is not a regular file");
        let folder = path.parent().context("it has no folder")?.to_owned();
        let lock = File::open(&folder)?;
        // Some network file systems cannot lock a folder, which is no reason to refuse the edit.
        let _ = lock.lock();
        let mut bytes = Vec::new();
        File::open(&path)?.take(limits::POLICY_BYTES + 1).read_to_end(&mut bytes)?;
        check_size(&bytes)?;
        let text = decode_text(&bytes)?;
        let has_crlf = text.split_once('\n').is_some_and(|(first_line, _)| first_line.ends_with('\r'));
        let text = text.replace("\r\n", "\n");
        Ok(Self { path, folder, bytes, text, has_crlf, _lock: lock })
    }

    pub(super) fn text(&self) -> &str {
        &self.text
    }

    pub(super) fn replace(self, text: &str) -> Result<()> {
        let bytes = self.encode(text);
        check_size(&bytes)?;
        let mut new = NamedTempFile::new_in(&self.folder)?;
        new.write_all(&bytes)?;
        new.as_file().set_permissions(fs::metadata(&self.path)?.permissions())?;
        new.as_file().sync_all()?;
        new.persist(&self.path)?;
        Ok(())
    }

    fn encode(&self, text: &str) -> Vec<u8> {
        let text = if self.has_crlf { text.replace('\n', "\r\n") } else { text.into() };
        let marked = format!("\u{feff}{text}");
        match self.bytes[..] {
            [0xef, 0xbb, 0xbf, ..] => marked.into_bytes(),
            [0xff, 0xfe, ..] => marked.encode_utf16().flat_map(u16::to_le_bytes).collect(),
            [0xfe, 0xff, ..] => marked.encode_utf16().flat_map(u16::to_be_bytes).collect(),
            _ => text.into_bytes(),
        }
    }
}

fn check_size(bytes: &[u8]) -> Result<()> {
    let limit = limits::POLICY_BYTES;
    ensure!(bytes.len() as u64 <= limit, "a policy may have at most {}", limits::describe(limit));
    Ok(())
}
