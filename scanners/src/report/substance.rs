//! Whether a report holds anything that could only have come from the content of the scoped files.
//!
//! The report and the content are cut into the same terms. Names that they share are strong evidence. Shared plain
//! words are weak, and count only beyond what a text of that length would share with that much code by chance.

use std::collections::{HashMap, HashSet};

use scanseal_schemas::RepoPath;

use super::disclaimer::Disclaimers;
use super::terms::{self, is_stock_name, is_stock_word, is_unspaced, parts, segments, squeezed, stem, tokens};

/// The points that make a report specific: one name, or a few numbers and words.
const ENOUGH: usize = 3;
/// Roughly how many uncommon words there are to choose from. It sets how many are shared by chance.
const VOCABULARY: usize = 5_000;
/// A scope with no more specific terms than this gives a report little to say.
const SPARSE: usize = 6;
/// A report that says nothing specific in this many bytes will not do so later.
const REPORT_BYTES: usize = 1 << 20;
/// The characters of a literal in an unspaced script that a report must repeat.
const QUOTED_RUN: usize = 6;
#[rustfmt::skip]
const NOT_PROGRAMS: &[&str] = &[
    "yml", "yaml", "json", "toml", "lock", "txt", "cfg", "ini", "conf", "xml", "properties", "env", "mod", "sum", "tf",
    "md", "csv", "css", "html", "sql", "gradle", "in",
];

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
enum Term {
    /// An identifier of several words, a path or a version.
    Name(String),
    /// A number, or a word as it is spelled in code. A report has one only where it quotes code.
    Literal(String),
    /// Two neighbouring words, at least one of them uncommon.
    Phrase(String, String),
    Word(String),
    /// A common word, which counts only in a sparse scope.
    Stock(String),
}

/// Compares a report with the scope's files, one at a time.
#[derive(Debug)]
pub struct Substance {
    /// The report's terms, and whether the content has them.
    said: HashMap<Term, bool>,
    /// The names and words of the paths, which a listing gives away.
    listed: HashSet<String>,
    /// The content's specific terms, up to `VOCABULARY` of them.
    offered: HashSet<Term>,
    strong_points: usize,
    disclaimers: Disclaimers,
    has_programs: bool,
}

impl Substance {
    pub(super) fn new<'a>(
        report: &str,
        disclaimers: Disclaimers,
        paths: impl IntoIterator<Item = &'a RepoPath>,
    ) -> Self {
        let (mut listed, mut has_programs) = (HashSet::new(), false);
        let mut seen_parts = HashSet::new();
        for path in paths {
            let name = String::from_utf8_lossy(path.file_name()).to_lowercase();
            let extension = name.rsplit_once('.').filter(|(stem, _)| !stem.is_empty()).map(|(_, extension)| extension);
            has_programs |= extension.is_some_and(|extension| !NOT_PROGRAMS.contains(&extension));
            for part in path.as_bytes().split(|&byte| byte == b'/').filter(|part| seen_parts.insert(*part)) {
                let part = String::from_utf8_lossy(part);
                listed.extend(segments(&part).map(squeezed));
                listed.extend(parts(&part).iter().map(|word| stem(word)));
            }
        }
        let mut said = HashMap::new();
        for line in report[..report.floor_char_boundary(REPORT_BYTES)].lines() {
            // Every second piece is between backticks.
            for (piece, is_quoted) in line.split('`').zip([false, true].into_iter().cycle()) {
                let source = if is_quoted { Source::Code } else { Source::Report };
                cut(piece, source, &listed, &mut |term| said.extend([(term, false)]));
            }
        }
        Self { said, listed, offered: HashSet::new(), strong_points: 0, disclaimers, has_programs }
    }

    /// Adds the content of one file.
    pub fn feed(&mut self, content: &[u8]) {
        for line in content.split(|&byte| byte == b'\n').map(String::from_utf8_lossy) {
            if self.is_settled() {
                return;
            }
            for target in [&mut self.disclaimers.example_target, &mut self.disclaimers.tested_address] {
                target.take_if(|target| line.to_lowercase().contains(&target.name));
            }
            let source = if terms::is_prose(&line) { Source::Comment } else { Source::Code };
            cut(&line, source, &self.listed, &mut |term| {
                if let Some(is_shared @ false) = self.said.get_mut(&term) {
                    *is_shared = true;
                    self.strong_points += if matches!(term, Term::Name(_)) { ENOUGH } else { 0 };
                }
                if matches!(term, Term::Name(_) | Term::Word(_)) && self.offered.len() < VOCABULARY {
                    self.offered.insert(term);
                }
            });
        }
    }

    /// Whether more content can no longer change the answer.
    pub fn is_settled(&self) -> bool {
        let is_specific = self.strong_points >= self.points_needed();
        self.admission().is_some() || (is_specific && self.disclaimers.example_target.is_none())
    }

    /// Why the report is hollow. This completes a sentence that starts with "The report".
    pub fn hollow(&self) -> Option<String> {
        let Disclaimers { no_source, example_target, tested_address, .. } = &self.disclaimers;
        if let Some(why) = self.admission().or(example_target.as_ref().map(|target| &target.why)) {
            return Some(why.clone());
        }
        if self.strong_points + self.weak_points() >= self.points_needed() {
            return None;
        }
        if let Some(why) = no_source.as_ref().or(tested_address.as_ref().map(|target| &target.why)) {
            return Some(why.clone());
        }
        let shares_anything = self.said.values().any(|&is_shared| is_shared);
        let is_excused = self.offered.len() <= 1 || (self.offered.len() <= SPARSE && shares_anything);
        (!is_excused).then(|| "holds nothing specific to the content of the scanned files".into())
    }

    fn admission(&self) -> Option<&String> {
        let no_source = self.disclaimers.no_source.as_ref().filter(|_| self.has_programs);
        self.disclaimers.nothing_assessed.as_ref().or(no_source)
    }

    fn points_needed(&self) -> usize {
        if self.disclaimers.tested_address.is_some() { 2 * ENOUGH } else { ENOUGH }
    }

    fn weak_points(&self) -> usize {
        let shared = self.said.iter().filter(|(_, is_shared)| **is_shared);
        let points =
            shared.map(|(term, _)| usize::from(!matches!(term, Term::Name(_) | Term::Stock(_)))).sum::<usize>();
        let words = self.said.keys().filter(|term| matches!(term, Term::Word(_))).count();
        points.saturating_sub(words * self.offered.len() / VOCABULARY)
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Source {
    Code,
    Comment,
    Report,
}

/// Gives the terms of a line, leaving out whatever is stock or is `listed` in a path.
fn cut(line: &str, source: Source, listed: &HashSet<String>, add: &mut impl FnMut(Term)) {
    let mut previous: Option<String> = None;
    for token in tokens(line) {
        cut_names(token, source, listed, add);
        if source == Source::Comment {
            continue;
        }
        for segment in segments(token) {
            let words = parts(segment);
            // The parts of an invented name must not match the parts of real ones.
            let is_whole_name = source == Source::Report && words.len() > 1 && !segment.contains('-');
            if is_whole_name || (words.len() > 1 && is_stock_name(&squeezed(segment))) {
                previous = None;
                continue;
            }
            for word in &words {
                let stem = stem(word);
                cut_word(word, &stem, source == Source::Code && words.len() == 1, listed, add);
                let is_telling = |stem: &str| stem.len() > 2 && !is_stock_word(stem) && !listed.contains(stem);
                if let Some(before) = previous.take().filter(|before| is_telling(before) || is_telling(&stem)) {
                    add(Term::Phrase(before, stem.clone()));
                }
                previous = Some(stem).filter(|stem| stem.len() > 3);
            }
        }
    }
    if source != Source::Comment && !line.is_ascii() {
        let characters: Vec<char> = line.chars().filter(|character| !character.is_whitespace()).collect();
        let runs = characters.windows(QUOTED_RUN).filter(|run| run.iter().all(|&character| is_unspaced(character)));
        runs.for_each(|run| add(Term::Literal(run.iter().collect())));
    }
}

fn cut_word(word: &str, stem: &str, is_spelled_as_code: bool, listed: &HashSet<String>, add: &mut impl FnMut(Term)) {
    if listed.contains(stem) || word.chars().count() < 3 {
        return;
    }
    if is_stock_word(stem) || is_stock_name(word) {
        if word.len() > 4 {
            add(Term::Stock(stem.into()));
        }
        return;
    }
    let is_number = word.bytes().all(|byte| byte.is_ascii_digit());
    if is_number && word.parse().is_ok_and(|year: u32| (2000..2040).contains(&year)) {
        return;
    }
    add(Term::Word(stem.into()));
    if is_number || is_spelled_as_code {
        add(Term::Literal(word.into()));
    }
}

/// A name is written as only code is: with `_`, an inner capital, `.` or `/`. Prose has hyphens too.
fn cut_names(token: &str, source: Source, listed: &HashSet<String>, add: &mut impl FnMut(Term)) {
    let is_unlisted = |name: &str| !is_stock_name(name) && !listed.contains(name);
    let is_uncommon = |word: &String| word.len() > 2 && !is_stock_word(&stem(word)) && !listed.contains(&stem(word));
    let segments: Vec<&str> = segments(token).collect();
    for segment in &segments {
        let (words, name) = (parts(segment), squeezed(segment));
        let is_code = !segment.contains('-') || (source != Source::Comment && words.iter().any(is_uncommon));
        if words.len() > 1 && name.len() > 4 && is_code && is_unlisted(&name) {
            add(Term::Name(if segment.contains('-') { segment.to_lowercase() } else { name }));
        }
    }
    let is_number = |segment: &&str| segment.trim_start_matches('v').parse::<u32>().is_ok();
    if segments.len() == 3 && segments.iter().all(is_number) {
        add(Term::Name(segments.join(".").trim_start_matches('v').into()));
    }
    for pair in segments.windows(2).filter(|pair| !pair.iter().any(|segment| is_number(segment) || segment.len() < 2)) {
        let (first, second) = (squeezed(pair[0]), squeezed(pair[1]));
        let is_in_listing = [&first, &second].iter().all(|name| listed.contains(*name));
        if !is_in_listing && !is_stock_name(&format!("{first}{second}")) && !terms::is_stock_pair(&first, &second) {
            add(Term::Name(format!("{first}.{second}")));
        }
    }
}
