//! A comment that switches the scanner off is seen when a change adds one. Most scanners drop such findings silently.

use std::collections::{HashMap, HashSet};
use std::ops::Range;

use scanseal_schemas::Sha256;
use scanseal_schemas::content::lossy_text;
use scanseal_schemas::manifest::{Entry, SourceClass};
use scanseal_schemas::policy::definition::Definition;
use scanseal_schemas::policy::{Policy, Suppressed};
use scanseal_schemas::verdict::full::FullNote;
use scanseal_schemas::verdict::{Code, NoteCode, Reason};

use crate::facts::{Scan, Source};
use crate::findings::{Syntax, is_newly_linked};
use crate::tally::Tally;

/// In the middle of a longer statement, such as a table, a marker is about its own line.
const LONGEST_CALL: usize = 20;

/// For the digest of each marker with the code that it is about, the indices of the lines that have such a marker.
type Marks = HashMap<Sha256, Vec<usize>>;

/// Whether a file holds any of a scanner's markers. The facts must have the text of each such file.
pub fn has_marker(scanner: &Definition, content: &[u8]) -> bool {
    !markers_in(scanner, &lossy_text(content).to_lowercase()).is_empty()
}

pub(crate) fn check(policy: &Policy, scan: &Scan, tally: &mut Tally) {
    if scan.scanner.suppression_markers.is_empty() {
        return;
    }
    let reported = &scan.reported;
    let mut adding = Vec::new();
    let mut present = HashSet::new();
    for (path, source) in &reported.sources {
        let Some(entry) = scan.manifest.entry(path).filter(|entry| policy.must_cover(&scan.scanner, entry)) else {
            continue;
        };
        let old_path = reported.renames.get(path).unwrap_or(path);
        let old_source = reported.old_sources.get(old_path);
        let old_source = old_source.filter(|_| !is_newly_linked(entry) || was_its_file(policy, &scan.scanner, entry));
        let marks_in = |source: &Source| marked_code(&scan.scanner, entry, &source.text);
        let (old, new) = (old_source.map(marks_in).unwrap_or_default(), marks_in(source));
        // Into a file that was only renamed, git takes the base's edits along.
        let tip = reported.tip_sources.get(old_path).filter(|_| old_source.is_some_and(|old| old.text != source.text));
        if new.iter().any(|(code, lines)| lines.len() > copies(&old, code))
            || tip.is_some_and(|tip| revives_a_marker(source, &new, &old, &marks_in(tip)))
        {
            adding.push(path.clone());
            present.extend(markers_in(&scan.scanner, &lossy_text(&source.text).to_lowercase()));
        }
    }
    if adding.is_empty() {
        return;
    }
    let markers = scan.scanner.suppression_markers.iter().filter(|marker| present.contains(&marker.to_lowercase()));
    let markers = Vec::from_iter(markers.map(String::as_str)).join("`, `");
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

/// Whether the change moves marked code that the base has removed since. The merge would bring it back.
fn revives_a_marker(source: &Source, new: &Marks, old: &Marks, tip: &Marks) -> bool {
    let is_added = |index| source.hunks.as_ref().is_none_or(|hunks| hunks.iter().any(|hunk| hunk.contains(index)));
    new.iter().any(|(code, lines)| copies(tip, code) < copies(old, code) && lines.iter().any(is_added))
}

fn copies(marks: &Marks, code: &Sha256) -> usize {
    marks.get(code).map_or(0, Vec::len)
}

/// Whether the scanner answers for a file under its own name, so that its markers were seen when they landed.
fn was_its_file(policy: &Policy, scanner: &Definition, entry: &Entry) -> bool {
    let is_left_out = matches!(entry.class, SourceClass::Prose | SourceClass::Image | SourceClass::Font)
        || policy.scope.exclude.matches(&entry.path);
    scanner.rule.takes(&entry.path) && (!is_left_out || policy.scope.include.matches(&entry.path))
}

/// A marker counts together with its code, or an old marker could hide new code.
fn marked_code(scanner: &Definition, entry: &Entry, content: &[u8]) -> Marks {
    let mut marked = Marks::new();
    let text = lossy_text(content).to_lowercase();
    let markers = markers_in(scanner, &text);
    if markers.is_empty() {
        return marked;
    }
    let numbered = text.split('\n').enumerate();
    let numbered = numbered.flat_map(|(place, line)| line.split('\r').map(move |part| (place, part.trim())));
    let (places, lines): (Vec<_>, Vec<_>) = numbered.filter(|(_, line)| !line.is_empty()).unzip();
    let syntax = (entry.class == SourceClass::Code || text.starts_with("#!")).then(|| Syntax::of(&entry.path));
    let range_ends = range_ends(&markers, &lines);
    for (index, line) in lines.iter().enumerate() {
        let found = markers.iter().filter_map(|marker| Some((find_marker(line, marker)?, marker)));
        let Some((start, marker)) = found.min() else { continue };
        let stands_alone = start == 0 || line.starts_with(['#', '/', '*', '-', '<', '{', '%']);
        let own = index..lines.len().min(index + 1 + usize::from(stands_alone));
        // `eslint-disable-next-line` opens no range.
        let ends = range_ends.get(marker).filter(|_| stands_alone && !line.contains("-line"));
        let reach = match ends.and_then(|ends| ends.get(ends.partition_point(|&end| end <= index))) {
            Some(&end) => index..end + 1,
            None => syntax.map_or(own.clone(), |syntax| statement_of(syntax, &lines, own)),
        };
        marked.entry(Sha256::of(lines[reach].join("\n").as_bytes())).or_default().push(places[index]);
    }
    marked
}

/// Scanners take a marker on any line of a statement for the whole of it.
fn statement_of(syntax: Syntax, lines: &[&str], own: Range<usize>) -> Range<usize> {
    let opened = syntax.extend(lines, own.clone());
    let is_about_it = |around: &Range<usize>| around.len() <= LONGEST_CALL || around.end == own.end;
    let around = syntax.around(lines, own.start).filter(is_about_it);
    around.map_or(opened.clone(), |around| around.start..around.end.max(opened.end))
}

/// For each marker such as `ruff: disable`, the lines that switch the scanner on again.
fn range_ends<'a>(markers: &'a [String], lines: &[&str]) -> HashMap<&'a String, Vec<usize>> {
    let ends = |marker: &String| {
        let end = marker.replace("disable", "enable");
        Vec::from_iter((0..lines.len()).filter(|&index| find_marker(lines[index], &end).is_some()))
    };
    markers.iter().filter(|marker| marker.contains("disable")).map(|marker| (marker, ends(marker))).collect()
}

/// The scanner's markers that a text in lower case has. Most have none, and so are never split into lines.
fn markers_in(scanner: &Definition, text: &str) -> Vec<String> {
    let markers = scanner.suppression_markers.iter().map(|marker| marker.to_lowercase());
    markers.filter(|marker| find_marker(text, marker).is_some()).collect()
}

/// It must start a word, since `nanosecond` is no `nosec`. A space in it stands for any white space within
/// a line, or none.
fn find_marker(text: &str, marker: &str) -> Option<usize> {
    // `contains` is many times as fast as `match_indices`.
    let first_word = marker.split_whitespace().next().filter(|&word| text.contains(word))?;
    let is_a_space = |character: char| character.is_whitespace() && !matches!(character, '\r' | '\n');
    let starts = text.match_indices(first_word).map(|(start, _)| start);
    starts
        .filter(|&start| {
            !(first_word.starts_with(char::is_alphanumeric) && text[..start].ends_with(char::is_alphanumeric))
        })
        .find(|&start| {
            marker
                .split_whitespace()
                .try_fold(&text[start..], |rest, word| rest.trim_start_matches(is_a_space).strip_prefix(word))
                .is_some()
        })
}
