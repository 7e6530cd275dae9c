//! What a scanner's console output says about the files that it was given.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{self, BufRead};
use std::sync::LazyLock;

use regex::Regex;
use scanseal_schemas::RepoPath;
use scanseal_schemas::policy::definition::{Channel, Definition, Means, MessageRule};

use crate::admission::{Words, is_about_the_file, is_status_of_a_skip};
use crate::locator::Locator;
use crate::message::{MESSAGE_BYTES, captured, rule_for};
use crate::place::{Extent, Place};
use crate::redact::{excerpt, without_escapes};
use crate::text::pattern;

/// A line of the scanned code, behind a gutter or a label, or a line of a JSON report.
static QUOTED: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r#"(?x) ^[\ \t>]*[0-9]{1,7}(?:\t|\ {2}|:(?:\ |$)|\ ?[|┆│\[┌└]) | ^[\ \t]*[|┆] | ^[\ \t]*(?:Finding|Secret|Match|Suppress\ comment):
        | ^[\ \t]*"[^"]*":\  | ^[\ \t]*[\[{].*"(?:runs|results|ruleId|[$]schema)":"#,
    )
});

/// The start of a line in the form `path:line: message`, or `::warning file=…::message`, up to the message.
static FINDING: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?x) ^[\ \t]* (?: (?<path>[^:]+?) (?::[0-9]+(?:[:-][0-9]+)*|\([0-9,]+\)):?\ + | ::[a-z]+\ .*line=.*?:: )
        (?i-u:(?:fatal\ )?(?:error|warning):?\ )?",
    )
});

/// The start of a line in the form `  3:1  error  message`, which is about the file that is named above it.
static UNDER_A_FILE: LazyLock<Regex> = LazyLock::new(|| pattern(r"^[ \t]+[0-9]+:[0-9]+ +(?i-u:error|warning) +"));

/// A numbered line of plain words. Quoted code has signs, or is indented.
static NUMBERED: LazyLock<Regex> = LazyLock::new(|| pattern(r#"^[0-9]+: (?<words>[A-Za-z][^"'`=;{}#]*)$"#));

/// A level of warning or worse, behind at most a time and a logger's name.
static WARNING: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r#"(?x) ^(?:[^A-Za-z]|[0-9](?:T|Z|AM|PM)|\[[^\]]*\]|[A-Za-z0-9_.-]+:)*
            (?i-u:warn|warni|warning|wrn|error|erro|err|fatal|ftl)(?-u:\b)
        | (?i-u:\b(?:level|severity)"?[=:]\ ?"?(?:warn|error|fatal))"#,
    )
});

/// What the console output of one start says.
#[doc(hidden)]
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct ConsoleFacts {
    /// The files that it did not analyse, each with the first line that says so.
    pub skipped: BTreeMap<RepoPath, String>,
    /// The files that it says it analysed. One may also be in `skipped`, which then counts.
    pub scanned: BTreeSet<RepoPath>,
    /// The first line that says that it skipped something, and not what.
    pub unnamed_skip: Option<String>,
    /// The first line that says that the whole scan failed.
    pub failure: Option<String>,
}

/// Reads a scanner's console output as a stream. The lines that it keeps are short and redacted.
#[doc(hidden)]
pub fn read_console(mut console: impl BufRead, scanner: &Definition, locator: &Locator) -> io::Result<ConsoleFacts> {
    let mut reader =
        Reader { scanner, locator, facts: ConsoleFacts::default(), heading: None, above: Vec::new(), counted: None };
    let mut line = Vec::new();
    while next_line(&mut console, &mut line)? {
        let is_whole = line.len() < MESSAGE_BYTES;
        let plain = without_escapes(line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&line));
        reader.add(plain.trim_ascii_end(), is_whole);
    }
    // A summary may count the very files that other lines name.
    if let Some((_, line)) = reader.counted.filter(|(count, _)| *count > reader.facts.skipped.len()) {
        reader.facts.unnamed_skip.get_or_insert(line);
    }
    Ok(reader.facts)
}

/// Reads the start of the next line, and says whether there was one. A progress bar ends its lines with `\r` alone.
fn next_line(console: &mut impl BufRead, line: &mut Vec<u8>) -> io::Result<bool> {
    line.clear();
    loop {
        let buffer = match console.fill_buf() {
            Ok([]) => return Ok(!line.is_empty()),
            Ok(buffer) => buffer,
            Err(error) if error.kind() == io::ErrorKind::Interrupted => continue,
            Err(error) => return Err(error),
        };
        let end = buffer.iter().position(|byte| matches!(byte, b'\n' | b'\r'));
        let length = end.unwrap_or(buffer.len());
        line.extend(&buffer[..length.min(MESSAGE_BYTES - line.len())]);
        console.consume(length + usize::from(end.is_some()));
        if end.is_some() {
            return Ok(true);
        }
    }
}

struct Reader<'a> {
    scanner: &'a Definition,
    locator: &'a Locator,
    facts: ConsoleFacts,
    /// A line such as "Skipped files:", while the list below it lasts.
    heading: Option<Vec<u8>>,
    /// The last line that may name the file which the lines below it are about.
    above: Vec<u8>,
    /// The highest count of skipped files, with its line.
    counted: Option<(usize, String)>,
}

impl<'a> Reader<'a> {
    fn add(&mut self, line: &[u8], is_whole: bool) {
        if line.is_empty() {
            return;
        }
        let heading = self.heading.take();
        match rule_for(self.scanner, Channel::Console, b"", line) {
            // The name at the end of a line that was cut may be the start of another.
            Some(rule) if rule.means == Means::Scanned && !is_whole => {}
            Some(rule) => self.apply(rule, line),
            // An agent's console shows its model's prose, which says anything about any file.
            None if self.scanner.is_agent() => {}
            None => self.apply_general_rule(line, heading),
        }
    }

    fn apply(&mut self, rule: &MessageRule, line: &[u8]) {
        let places = captured(rule, line);
        match rule.means {
            Means::Scanned => {
                self.facts.scanned.extend(places.iter().filter_map(|place| self.locator.certain(place)).cloned())
            }
            Means::Skipped => {
                let has_path = !places.is_empty();
                let places = places.into_iter().map(|place| place.with_extent(Extent::FileOrFolder));
                let mut files: Vec<_> = places.flat_map(|place| self.locator.candidates(&place)).collect();
                if files.is_empty() {
                    files = self.locator.mentioned_in(line);
                }
                if files.is_empty() && !has_path {
                    self.skip_unnamed(line);
                }
                self.skip(files, line);
            }
            Means::Failure => {
                self.facts.failure.get_or_insert_with(|| excerpt(line));
            }
            // A scanner may try again and finish, so an outage counts only among its last lines.
            Means::Outage | Means::Harmless => {}
        }
    }

    fn apply_general_rule(&mut self, line: &[u8], heading: Option<Vec<u8>>) {
        let text = String::from_utf8_lossy(line);
        let with_files = |start: regex::Match| (start.end(), self.files_called(self.above.trim_ascii()));
        if let Some((start, files)) = UNDER_A_FILE.find(&text).map(with_files).filter(|(_, files)| !files.is_empty()) {
            if is_about_the_file(&text[start..]) {
                self.skip(files, line.trim_ascii());
            }
            return;
        }
        line.clone_into(&mut self.above);
        if let Some(row) = text.trim_start().strip_prefix('|').and_then(|row| row.strip_suffix('|')) {
            return self.add_row(row, line);
        }
        let is_numbered_admission = |found: regex::Captures| Words::of(&found["words"]).open_with_giving_up();
        if QUOTED.is_match(&text) && !NUMBERED.captures(&text).is_some_and(is_numbered_admission) {
            return;
        }
        if let Some(heading) = heading.filter(|_| is_list_item(&text)) {
            self.skip(self.locator.mentioned_in(line), &heading);
            self.heading = Some(heading);
        }
        let words = Words::of(&text);
        if !words.admit_giving_up() || self.is_finding(&text) {
            return;
        }
        let files = self.locator.mentioned_in(line);
        if !files.is_empty() {
            if Words::of(&without_spaced_name(&text, files[0])).admit_giving_up() {
                self.skip(files, line);
            }
            return;
        }
        let is_about_all = words.are_about_input() && self.locator.is_root_mentioned_in(line);
        let is_warning = WARNING.is_match(&text);
        if is_warning && (words.admit_an_unnamed_skip() || is_about_all) {
            self.skip_unnamed(line);
        }
        let highest = self.counted.as_ref().map_or(0, |(count, _)| *count);
        if let Some(count) = words.count_of_skipped_files().filter(|count| *count > highest) {
            self.counted = Some((count, excerpt(line)));
        }
        if text.ends_with(':') && (words.are_about_input() || words.open_with_giving_up() || is_warning) {
            self.heading = Some(line.to_vec());
        }
    }

    /// A row of a table may have a file in one cell and its status in another.
    fn add_row(&mut self, row: &str, line: &[u8]) {
        if row.split('|').any(is_status_of_a_skip) {
            let files = row.split('|').flat_map(|cell| self.files_called(cell.trim().as_bytes())).collect();
            self.skip(files, line);
        }
    }

    fn files_called(&self, path: &[u8]) -> Vec<&'a RepoPath> {
        self.locator.candidates(&Place::of_path(path))
    }

    /// A compiler's syntax error has the same form, but opens with its admission or is about the file itself.
    fn is_finding(&self, line: &str) -> bool {
        let Some(start) = FINDING.captures(line) else { return false };
        let is_given = |path: regex::Match| !self.files_called(path.as_str().as_bytes()).is_empty();
        let message = &line[start.get_match().end()..];
        start.name("path").is_none_or(is_given)
            && !Words::of(message).open_with_giving_up()
            && !is_about_the_file(message)
    }

    fn skip(&mut self, mut files: Vec<&RepoPath>, line: &[u8]) {
        files.retain(|file| !self.facts.skipped.contains_key(*file));
        if !files.is_empty() {
            let why = excerpt(line);
            self.facts.skipped.extend(files.into_iter().map(|file| (file.clone(), why.clone())));
        }
    }

    fn skip_unnamed(&mut self, line: &[u8]) {
        self.facts.unnamed_skip.get_or_insert_with(|| excerpt(line));
    }
}

fn is_list_item(line: &str) -> bool {
    let item = line.trim_start_matches([' ', '\t', '-', '*', '•']);
    !item.ends_with(':') && (item.len() < line.len() || !item.contains(' '))
}

/// `src/timed out.py` admits nothing. Only a name that starts and ends like a path is taken out, so that nobody can
/// hide "failed to parse a.py" by adding a file of that name.
fn without_spaced_name(line: &str, file: &RepoPath) -> String {
    let name = String::from_utf8_lossy(file.as_bytes());
    match (name.split_once(' '), name.rsplit_once(' ')) {
        (Some((first, _)), Some((_, last))) if last.contains('.') && !name.contains(':') => {
            line.replace(&format!("{}{name}", if first.contains('/') { "" } else { "/" }), "/file")
        }
        _ => line.into(),
    }
}
