//! Finds the given files that a sentence names.

use std::collections::{HashMap, HashSet};

use scanseal_schemas::RepoPath;

use super::{Locator, decoded, distinct};
use crate::place::Place;

/// The longest name, and the longest path, that a system allows.
const NAME_BYTES: usize = 255;
const PATH_BYTES: usize = 4096;
/// How many spaces and signs a path may hold and still be found. It bounds the work on a long line.
const MAX_GAPS: usize = 32;
/// What may stand directly before or after a path. A name may hold any of these too.
const SIGNS: &[u8] = b"\"'`()[]{}<>,;:=#|!?";
const QUOTES: [&str; 6] = ["\u{2018}", "\u{2019}", "\u{201c}", "\u{201d}", "\u{2026}", "\\\""];
/// After one of these, a bare word such as `app` is taken for a folder.
const FOLDER_NOUNS: [&str; 6] = ["chart", "module", "folder", "directory", "dir", "package"];

/// The last parts of the given paths.
pub(super) struct Names {
    files: HashMap<Vec<u8>, Vec<RepoPath>>,
    folders: HashSet<Vec<u8>>,
}

impl Names {
    fn of(locator: &Locator) -> Self {
        let mut names = Self { files: HashMap::new(), folders: HashSet::new() };
        let mangled = locator.mangled.iter().flat_map(|(name, files)| files.iter().map(move |file| (name, file)));
        for (spelling, file) in locator.paths.iter().chain(mangled) {
            let mut parts = spelling.rsplit(|&byte| byte == b'/').map(<[u8]>::to_vec);
            names.files.entry(parts.next().unwrap_or_default()).or_default().push(file.clone());
            names.folders.extend(parts);
        }
        names
    }

    fn has(&self, name: &[u8]) -> bool {
        let has = |name: &[u8]| self.files.contains_key(name) || self.folders.contains(name);
        has(name) || (name.contains(&b'%') && has(&decoded(name)))
    }
}

impl Locator {
    /// The files that a sentence names, and those below a folder that it names. The scope's own folder does not count.
    pub(crate) fn mentioned_in(&self, sentence: &[u8]) -> Vec<&RepoPath> {
        let names = self.names();
        let starts: Vec<usize> = (0..sentence.len()).filter(|&at| can_start(sentence, at)).collect();
        let mut found = Vec::new();
        let mut seen = HashSet::new();
        // Going backwards lets a whole path, such as `app v2/a.py`, hide the words that it starts with.
        let mut unclaimed = sentence.len();
        for end in (1..=sentence.len()).rev().filter(|&end| can_end(sentence, end)) {
            let before = &starts[..starts.partition_point(|&start| start < end)];
            let near = before[before.len().saturating_sub(MAX_GAPS)..].iter().copied();
            let spans = near.filter(|start| end - start <= PATH_BYTES && end <= unclaimed);
            let spans: Vec<usize> = spans.filter(|&start| names.has(last_part(&sentence[start..end]))).collect();
            let named = |&start: &usize| Some((start, self.named(&sentence[..start], &sentence[start..end])?));
            let by_tail = || spans.iter().find_map(|&start| Some((start, self.ending_with(&sentence[start..end])?)));
            if let Some((start, files)) = spans.iter().find_map(named).or_else(by_tail) {
                unclaimed = start;
                found.extend(files.into_iter().filter(|file| seen.insert(*file)));
            }
        }
        found
    }

    /// Whether a sentence names the scope's own folder, by its path or as `"."`.
    pub(crate) fn is_root_mentioned_in(&self, sentence: &[u8]) -> bool {
        let root = self.root.strip_suffix(b"/").unwrap_or_default();
        let is_root = |end: usize| {
            let words = &sentence[..end];
            words.ends_with(b"\".") || (!root.is_empty() && words.strip_suffix(b"/").unwrap_or(words).ends_with(root))
        };
        (1..=sentence.len()).any(|end| can_end(sentence, end) && is_root(end))
    }

    /// A scanner may name what it skipped from its module's folder, or by its name alone.
    pub(super) fn ending_with(&self, word: &[u8]) -> Option<Vec<&RepoPath>> {
        let tail = [b"/", word].concat();
        let namesakes = self.names().files.get(last_part(word))?;
        let files = namesakes.iter().filter(|file| file.as_bytes().ends_with(&tail));
        let is_ordinary_word = word.iter().all(u8::is_ascii_lowercase);
        Some(distinct(files)).filter(|files| !files.is_empty() && !is_ordinary_word)
    }

    fn names(&self) -> &Names {
        self.names.get_or_init(|| Names::of(self))
    }

    fn named(&self, before: &[u8], word: &[u8]) -> Option<Vec<&RepoPath>> {
        let mut paths = self.possible_paths(&Place::of_path(word));
        paths.retain(|path| !path.is_empty());
        let mut files = self.files(&paths);
        if files.is_empty() && (word.contains(&b'/') || announces_a_folder(before)) {
            files = self.files_below(&paths);
        }
        Some(files).filter(|files| !files.is_empty())
    }
}

fn announces_a_folder(before: &[u8]) -> bool {
    let words = before.trim_ascii_end();
    let words = words.strip_suffix(b":").unwrap_or(words);
    let last_word = words.rsplit(u8::is_ascii_whitespace).next().unwrap_or_default();
    before.last().is_some_and(|sign| b"\"'`=".contains(sign))
        || FOLDER_NOUNS.iter().any(|noun| last_word.eq_ignore_ascii_case(noun.as_bytes()))
}

fn last_part(path: &[u8]) -> &[u8] {
    let path = path.strip_suffix(b"/").unwrap_or(path);
    // Percent-encoding may triple a name. Anything longer is cut, and then matches nothing.
    let end = &path[path.len().saturating_sub(3 * NAME_BYTES + 1)..];
    end.rsplit(|&byte| byte == b'/').next().unwrap_or_default()
}

fn is_gap(byte: u8) -> bool {
    byte.is_ascii_whitespace() || SIGNS.contains(&byte)
}

fn can_start(sentence: &[u8], at: usize) -> bool {
    let before = &sentence[..at];
    before.last().is_none_or(|&byte| is_gap(byte)) || QUOTES.iter().any(|quote| before.ends_with(quote.as_bytes()))
}

fn can_end(sentence: &[u8], at: usize) -> bool {
    let after = &sentence[at..];
    let after_full_stop = after.strip_prefix(b".").unwrap_or(after);
    after_full_stop.first().is_none_or(|&byte| is_gap(byte))
        || after.starts_with(b"...")
        || QUOTES.iter().any(|quote| after.starts_with(quote.as_bytes()))
}
