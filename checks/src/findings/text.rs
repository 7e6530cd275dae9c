//! The lines of a file that a finding points at.

use std::borrow::Cow;
use std::cell::RefCell;
use std::collections::{BTreeMap, HashMap};
use std::ops::Range;

use scanseal_schemas::RepoPath;
use scanseal_schemas::content::has_plain_lines;
use scanseal_schemas::manifest::{Manifest, SourceClass};
use scanseal_schemas::policy::definition::{Definition, NotebookLines};

use super::notebook;
use super::statement::{Syntax, is_a_named_argument};
use crate::facts::Source;

/// A `v1:` fingerprint covers no more lines.
const MOST_LINES: usize = 200;
const BYTE_ORDER_MARK: &[u8] = b"\xef\xbb\xbf";

pub(super) type Texts<'a> = BTreeMap<&'a RepoPath, Text<'a>>;

pub(super) fn texts<'a>(
    sources: &'a BTreeMap<RepoPath, Source>,
    manifest: &Manifest,
    scanner: &Definition,
) -> Texts<'a> {
    let is_code = |path| manifest.entry(path).is_some_and(|entry| entry.class == SourceClass::Code);
    sources.iter().map(|(path, source)| (path, Text::of(path, source, is_code(path), scanner))).collect()
}

/// Lines without the indentation and endings that a formatter may change.
type Lines<'a> = Vec<Cow<'a, [u8]>>;

pub(super) struct Text<'a> {
    /// The file's lines, if only a line feed ends them.
    plain: Option<Lines<'a>>,
    /// If the scanner's line numbers may not be those of `plain`, each way in which it may have counted.
    other_numberings: Vec<Lines<'a>>,
    hunks: Option<&'a [Range<usize>]>,
    /// Only for code. In other files the flagged lines are the statement.
    syntax: Option<Syntax>,
    /// A minified file can have thousands of findings on one long line.
    statements: RefCell<HashMap<Range<usize>, Range<usize>>>,
}

impl<'a> Text<'a> {
    fn of(path: &RepoPath, source: &'a Source, is_code: bool, scanner: &Definition) -> Self {
        let content = &source.text[..];
        let by_line_feed = || content.split(|&byte| byte == b'\n').map(|line| line.trim_ascii().into()).collect();
        let plain = has_plain_lines(content).then(by_line_feed);
        // A secret scanner reads a notebook as it reads any other file.
        let counts_file_lines =
            scanner.notebook_lines.map_or(scanner.reads_prose, |lines| lines == NotebookLines::File);
        let is_notebook = path.as_bytes().to_ascii_lowercase().ends_with(b".ipynb") && !counts_file_lines;
        let other_numberings = if is_notebook {
            notebook::numberings(content, scanner).iter().map(|text| owned(text.split('\n'))).collect()
        } else if plain.is_none() {
            // Python also ends a line at a lone carriage return, and JavaScript at U+2028 and U+2029.
            let text = String::from_utf8_lossy(content).replace("\r\n", "\n");
            let endings: [&[char]; 3] = [&['\n'], &['\n', '\r'], &['\n', '\r', '\u{2028}', '\u{2029}']];
            endings.map(|ends| owned(text.split(ends))).into()
        } else {
            Vec::new()
        };
        let syntax = (is_code || is_notebook || content.starts_with(b"#!")).then(|| Syntax::of(path));
        Self { plain, other_numberings, hunks: source.hunks.as_deref(), syntax, statements: RefCell::default() }
    }

    /// The lines `first..=last`, counted from 1, as a `v1:` fingerprint takes them.
    pub(super) fn flagged(&self, first: u64, last: u64) -> Option<Vec<u8>> {
        let lines = self.plain.as_ref()?;
        let range = within(lines, first, last)?;
        Some(lines[range.start..range.end.min(range.start + MOST_LINES)].join(&b'\n'))
    }

    /// The flagged lines, to the end of the call that they open, since many scanners flag only its first line. Where
    /// the numbering is in doubt, it holds what each numbering gives, so that an edit shows under any of them.
    pub(super) fn statement(&self, first: u64, last: u64) -> Option<Vec<u8>> {
        let mut readings: Vec<_> = self.numberings().filter_map(|lines| self.read(lines, first, last)).collect();
        readings.dedup();
        (!readings.is_empty()).then(|| readings.join(&b'\n'))
    }

    /// If a line is a named argument, the call that it lies in.
    pub(super) fn call_around(&self, line: u64) -> Option<Vec<u8>> {
        let lines = self.numberings().next()?;
        let index = within(lines, line, line)?.start;
        let call = self.syntax.filter(|_| is_a_named_argument(&lines[index]))?.around(lines, index)?;
        self.read(lines, call.start as u64 + 1, call.end as u64)
    }

    /// How often the file has a statement.
    pub(super) fn copies_of(&self, statement: &[u8]) -> usize {
        let lines = self.numberings().next().into_iter().flatten().map(|line| unmarked(line));
        let lines = Vec::from_iter(lines.filter(|line| !line.is_empty()));
        let wanted = Vec::from_iter(statement.split(|&byte| byte == b'\n'));
        lines.windows(wanted.len()).filter(|window| *window == wanted).count()
    }

    /// The first statement below a blank line. A scanner that counts from 0 points there.
    pub(super) fn statement_below(&self, line: u64) -> Option<Vec<u8>> {
        let mut below = (1..).zip(self.trusted_lines()?).skip(usize::try_from(line).ok()?);
        below.find(|(_, text)| !text.is_empty()).and_then(|(number, _)| self.statement(number, number))
    }

    /// Whether the statement is more than, or other than, what a `v1:` fingerprint covers.
    pub(super) fn outruns_flagged(&self, first: u64, last: u64) -> bool {
        let Some(lines) = self.trusted_lines() else { return true };
        within(lines, first, last)
            .is_none_or(|range| range.len() > MOST_LINES || self.extend(lines, range.clone()) != range)
    }

    /// The first line of each place, `span` lines longer than one, that has these flagged lines.
    pub(super) fn places_of(&self, flagged: &[u8], span: u64) -> Vec<u64> {
        let lines = (1..).zip(self.plain.iter().flatten());
        let starts = lines.filter(|(_, line)| flagged.starts_with(line)).map(|(number, _)| number);
        starts
            .filter(|&first| self.flagged(first, first.saturating_add(span)).is_some_and(|own| own == flagged))
            .collect()
    }

    /// The first line of each place that has the same lines and statement as `first..=last`.
    pub(super) fn places_like(&self, first: u64, last: u64) -> Option<Vec<u64>> {
        let span = last.saturating_sub(first);
        let statement = self.statement(first, last);
        let mut places = self.places_of(&self.flagged(first, last)?, span);
        places.retain(|&line| self.statement(line, line.saturating_add(span)) == statement);
        Some(places)
    }

    /// Whether the statement was added or lies next to a removal. `None` if the line numbers cannot be trusted.
    pub(super) fn is_touched(&self, first: u64, last: u64) -> Option<bool> {
        let lines = self.trusted_lines()?;
        let range = within(lines, first, last)
            .filter(|range| range.start + 1 < lines.len() || !lines[range.start].is_empty())?;
        let range = self.extend(lines, range);
        let reach = |hunk: &Range<usize>| {
            if hunk.is_empty() { hunk.start.saturating_sub(1)..hunk.end + 1 } else { hunk.clone() }
        };
        let hunks = self.hunks?;
        let next = hunks.partition_point(|hunk| reach(hunk).end <= range.start);
        Some(hunks.get(next).is_some_and(|hunk| reach(hunk).start < range.end))
    }

    /// Whether the change wrote this very line. When in doubt, it did.
    pub(super) fn is_added(&self, line: u64) -> bool {
        let index = self.trusted_lines().and_then(|lines| within(lines, line, line)).map(|range| range.start);
        index.zip(self.hunks).is_none_or(|(index, hunks)| hunks.iter().any(|hunk| hunk.contains(&index)))
    }

    /// One line, for a person to read.
    pub(super) fn line(&self, number: u64) -> Option<String> {
        let lines = self.numberings().find(|lines| within(lines, number, number).is_some())?;
        let line = &lines[within(lines, number, number)?.start];
        Some(String::from_utf8_lossy(&line[..line.len().min(1000)]).into_owned())
    }

    /// Whether the file has the line, and has the snippet's first line near it. Some scanners add a little context.
    pub(super) fn fits(&self, line: u64, snippet: Option<&[u8]>) -> bool {
        let Some(flagged) = self.statement(line, line) else { return false };
        let mut parts = snippet.unwrap_or_default().split(|&byte| byte == b'\n').map(<[u8]>::trim_ascii);
        parts.find(|part| !part.is_empty()).is_none_or(|part| flagged.windows(part.len()).any(|window| window == part))
    }

    pub(super) fn is_plainly_numbered(&self) -> bool {
        self.trusted_lines().is_some()
    }

    fn trusted_lines(&self) -> Option<&Lines<'a>> {
        self.plain.as_ref().filter(|_| self.other_numberings.is_empty())
    }

    fn numberings(&self) -> impl Iterator<Item = &Lines<'a>> {
        self.trusted_lines().into_iter().chain(&self.other_numberings)
    }

    fn read(&self, lines: &Lines, first: u64, last: u64) -> Option<Vec<u8>> {
        let statement = lines[self.extend(lines, within(lines, first, last)?)].iter();
        let code = statement.map(|line| unmarked(line)).filter(|line| !line.is_empty());
        Some(code.collect::<Vec<_>>().join(&b'\n')).filter(|text| !text.is_empty())
    }

    fn extend(&self, lines: &Lines, flagged: Range<usize>) -> Range<usize> {
        let Some(syntax) = self.syntax else { return flagged };
        if self.trusted_lines().is_none() {
            return syntax.extend(lines, flagged);
        }
        self.statements.borrow_mut().entry(flagged.clone()).or_insert_with(|| syntax.extend(lines, flagged)).clone()
    }
}

/// The indices of the lines `first..=last`, if there is a line `first`.
fn within(lines: &Lines, first: u64, last: u64) -> Option<Range<usize>> {
    let start = usize::try_from(first.checked_sub(1)?).ok().filter(|&start| start < lines.len())?;
    Some(start..usize::try_from(last.max(first)).unwrap_or(usize::MAX).min(lines.len()))
}

fn unmarked(line: &[u8]) -> &[u8] {
    line.strip_prefix(BYTE_ORDER_MARK).unwrap_or(line).trim_ascii()
}

fn owned<'a>(lines: impl Iterator<Item = &'a str>) -> Lines<'static> {
    lines.map(|line| line.trim().as_bytes().to_vec().into()).collect()
}
