//! A comment that switches the scanner off is seen when a change adds one. Most scanners drop such findings silently.

use std::collections::HashMap;

use scanseal_schemas::content::lossy_text;
use scanseal_schemas::policy::definition::Definition;
use scanseal_schemas::policy::{Policy, Suppressed};
use scanseal_schemas::verdict::full::FullNote;
use scanseal_schemas::verdict::{Code, NoteCode, Reason};

use crate::facts::Scan;
use crate::tally::Tally;

/// Whether a file holds any of a scanner's markers. The facts must have the text of each such file.
pub fn has_marker(scanner: &Definition, content: &[u8]) -> bool {
    !marked_lines(scanner, content).is_empty()
}

pub(crate) fn check(policy: &Policy, scan: &Scan, tally: &mut Tally) {
    let reported = &scan.reported;
    let mut adding = Vec::new();
    for (path, source) in &reported.sources {
        if !scan.manifest.entry(path).is_some_and(|entry| policy.must_cover(&scan.scanner, entry)) {
            continue;
        }
        let old_path = reported.renames.get(path).unwrap_or(path);
        let old =
            reported.old_sources.get(old_path).map(|old| marked_lines(&scan.scanner, &old.text)).unwrap_or_default();
        let new = marked_lines(&scan.scanner, &source.text);
        if new.iter().any(|(line, count)| old.get(line).is_none_or(|old_count| count > old_count)) {
            adding.push(path.clone());
        }
    }
    if adding.is_empty() {
        return;
    }
    let markers = scan.scanner.suppression_markers.join("`, `");
    let message = format!("The change adds or edits lines that switch {} off (`{markers}`)", scan.name());
    match scan.scanner.rule.suppressed {
        Suppressed::Allow => {
            let note = FullNote::new(NoteCode::FindingSuppressed, format!("{message}; check that each is meant."));
            tally.note(note.about(adding));
        }
        Suppressed::Block => {
            let hint = "Remove the comment, and fix or waive what the scanner then reports.";
            tally.object(Reason::new(Code::FindingBlocking, format!("{message}."), hint).about(adding));
        }
    }
}

/// Each marked line, and how often it occurs. A marker on a line of its own is about the next line, so that is part
/// of it: otherwise an old marker could be moved onto new code.
fn marked_lines(scanner: &Definition, content: &[u8]) -> HashMap<String, usize> {
    let mut marked = HashMap::new();
    if scanner.suppression_markers.is_empty() {
        return marked;
    }
    let markers: Vec<_> = scanner.suppression_markers.iter().map(|marker| marker.to_lowercase()).collect();
    let text = lossy_text(content).to_lowercase();
    let mut lines = text.split(['\r', '\n']).map(str::trim).filter(|line| !line.is_empty()).peekable();
    while let Some(line) = lines.next() {
        if let Some(start) = markers.iter().filter_map(|marker| find_marker(line, marker)).min() {
            let stands_alone = start == 0 || line.starts_with(['#', '/', '*', '-', '<', '{', '%']);
            let next = lines.peek().filter(|_| stands_alone).copied().unwrap_or_default();
            *marked.entry(format!("{line}\n{next}")).or_default() += 1;
        }
    }
    marked
}

/// It must start a word, since `nanosecond` is no `nosec`. A space in it stands for any white space, or none.
fn find_marker(line: &str, marker: &str) -> Option<usize> {
    let first_word = marker.split_whitespace().next()?;
    let starts = line.match_indices(first_word).map(|(start, _)| start);
    starts
        .filter(|&start| {
            !(first_word.starts_with(char::is_alphanumeric) && line[..start].ends_with(char::is_alphanumeric))
        })
        .find(|&start| {
            marker
                .split_whitespace()
                .try_fold(&line[start..], |rest, word| rest.trim_start().strip_prefix(word))
                .is_some()
        })
}
