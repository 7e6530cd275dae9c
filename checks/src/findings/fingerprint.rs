//! Names a finding in a way that survives edits elsewhere, and a model's rewording.

use scanseal_schemas::manifest::SourceClass;
use scanseal_schemas::{RepoPath, Sha256, Sha256Hasher};

use super::anchor::{Anchor, Tree};
use super::message;
use crate::facts::Filed;

/// A waiver may name either.
pub(crate) struct Fingerprints {
    /// From the flagged lines. With none, it is tied to the file's whole content, or to the change.
    pub(crate) v1: String,
    /// From the message and the whole statement. With no useful line, from the message alone.
    pub(crate) v2: String,
    /// Whether `v1` could also name other code or another package, or would not survive an unrelated edit.
    pub(super) needs_v2: bool,
}

impl Fingerprints {
    pub(super) fn of(tree: &Tree, filed: &Filed, anchor: &Anchor, path: Option<&RepoPath>, change_set: Sha256) -> Self {
        let content = anchor.entry.and_then(|entry| tree.blob(entry));
        let content = content.map_or(change_set.0.to_vec(), |blob| blob.as_bytes().to_vec());
        let digest = |version: &str, parts: &[&[u8]]| {
            let mut hasher = Sha256Hasher::default();
            hasher.field(tree.scanner.name()).field(&filed.rule).field(path.map_or(&[][..], RepoPath::as_bytes));
            parts.iter().for_each(|part| _ = hasher.field(part));
            format!("{version}:{:.32}", hasher.finish())
        };
        let v1 = digest("v1", &[&flagged(tree, anchor).unwrap_or(content.clone())]);

        let lines = tree.lines(filed, anchor);
        let message = message::settled(filed, anchor.entry.map(|entry| &entry.path));
        let has_useful_line = lines.is_some() || lacks_text(tree, filed, anchor);
        let statement = match lines.and_then(|(text, first, last)| text.statement(first, last)) {
            Some(statement) => statement,
            // An agent's findings have no message to go by.
            None if has_useful_line || message.is_empty() => content,
            None => Vec::new(),
        };
        // Outside code, line 1 may stand for the whole file, and then only the message tells findings apart.
        let is_code = anchor.entry.is_some_and(|entry| entry.class == SourceClass::Code);
        let needs_v2 = !tree.scanner.is_agent()
            && lines.is_none_or(|(text, first, last)| (last == 1 && !is_code) || text.outruns_flagged(first, last));
        Self { v1, v2: digest("v2", &[&statement, message.as_bytes()]), needs_v2 }
    }
}

/// The lines that a `v1:` fingerprint covers.
pub(super) fn flagged(tree: &Tree, anchor: &Anchor) -> Option<Vec<u8>> {
    let first = anchor.place?.line?;
    tree.texts.get(&anchor.entry?.path)?.flagged(first, anchor.place?.end_line.unwrap_or(first))
}

/// It has a line in a file that is too large to be held.
pub(super) fn lacks_text(tree: &Tree, filed: &Filed, anchor: &Anchor) -> bool {
    anchor.place.is_some_and(|place| place.line.is_some())
        && anchor.entry.is_some_and(|entry| !tree.texts.contains_key(&entry.path))
        && !message::is_advisory(tree.scanner, filed)
}
