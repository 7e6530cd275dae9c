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
        let old = old_source.map(|old| marked_code(&scan.scanner, entry, &old.text)).unwrap_or_default();
        let new = marked_code(&scan.scanner, entry, &source.text);
        let on_the_base = old_source.zip(reported.tip_sources.get(old_path));
        if new.iter().any(|(code, count)| old.get(code).is_none_or(|old_count| count > old_count))
            || on_the_base.is_some_and(|(old, tip)| revives_a_marker(&scan.scanner, source, old, tip))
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

/// Whether the change moves a marked line that the base has removed since. The merge would bring it back.
fn revives_a_marker(scanner: &Definition, new: &Source, old: &Source, tip: &Source) -> bool {
    let [new_text, old_text, tip_text] = [new, old, tip].map(|source| lossy_text(&source.text).to_lowercase());
    let markers = markers_in(scanner, &new_text);
    let is_marked = |line: &&str| markers.iter().any(|marker| find_marker(line, marker).is_some());
    let mut lost = HashMap::<_, isize>::new();
    for (text, step) in [(&old_text, 1), (&tip_text, -1)] {
        text.lines().filter(is_marked).for_each(|line| *lost.entry(line.trim()).or_default() += step);
    }
    let is_added = |index| new.hunks.as_ref().is_none_or(|hunks| hunks.iter().any(|hunk| hunk.contains(&index)));
    let mut lines = new_text.lines().enumerate();
    lines.any(|(index, line)| lost.get(line.trim()).is_some_and(|&copies| copies > 0) && is_added(index))
}

/// Whether the scanner answers for a file under its own name, so that its markers were seen when they landed.
fn was_its_file(policy: &Policy, scanner: &Definition, entry: &Entry) -> bool {
    let is_left_out = matches!(entry.class, SourceClass::Prose | SourceClass::Image | SourceClass::Font)
        || policy.scope.exclude.matches(&entry.path);
    scanner.rule.takes(&entry.path) && (!is_left_out || policy.scope.include.matches(&entry.path))
}

/// Each marker with the code that it is about, and how often that occurs. Otherwise an old marker could hide new code.
fn marked_code(scanner: &Definition, entry: &Entry, content: &[u8]) -> HashMap<Sha256, usize> {
    let mut marked = HashMap::new();
    let text = lossy_text(content).to_lowercase();
    let markers = markers_in(scanner, &text);
    if markers.is_empty() {
        return marked;
    }
    let lines = Vec::from_iter(text.split(['\r', '\n']).map(str::trim).filter(|line| !line.is_empty()));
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
        *marked.entry(Sha256::of(lines[reach].join("\n").as_bytes())).or_default() += 1;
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
