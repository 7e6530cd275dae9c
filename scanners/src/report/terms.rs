//! Cuts code and prose into the same terms, so that they can be compared.

use std::collections::HashSet;

use super::words::{is_stock_name, is_stock_pair, is_stock_word, is_unspaced, parts, segments, squeezed, stem, tokens};

/// The characters of a literal in an unspaced script that a report must repeat.
const QUOTED_RUN: usize = 6;
const DEFINING_WORDS: [&str; 9] = ["def", "fn", "func", "function", "fun", "sub", "class", "struct", "interface"];

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) enum Term {
    /// An identifier of several words, a path or a version.
    Name(String),
    /// The name of a function or a type, however common. A report has one where it marks the word as a name.
    Defined(String),
    /// An uncommon name of a function in lower case, which prose may also use as a word.
    Mentioned(String),
    /// A number, a run of an unspaced script, or a word as it is spelled in code.
    Literal(String),
    /// Two neighbouring words, at least one of them uncommon.
    Phrase(String, String),
    Word(String),
    /// A common word, which counts only in a sparse scope.
    Stock(String),
    /// A word that the file's type gives away, such as `react` or `div`. It counts only in a trivial scope.
    Guessable(String),
}

impl Term {
    /// What sharing it is worth, unless it is a name, which is enough by itself.
    pub(super) fn weak_points(&self) -> usize {
        match self {
            Self::Defined(_) => 2,
            Self::Mentioned(_) | Self::Literal(_) | Self::Phrase(..) | Self::Word(_) => 1,
            Self::Name(_) | Self::Stock(_) | Self::Guessable(_) => 0,
        }
    }
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Source {
    Code,
    Comment,
    Report,
    /// A report's text between backticks.
    Quoted,
}

/// Gives the terms of a line, leaving out whatever is stock or is `listed` in a path.
pub(super) fn cut(line: &str, source: Source, listed: &HashSet<String>, add: &mut impl FnMut(Term)) {
    let mut previous: Option<String> = None;
    let mut is_being_defined = false;
    match source {
        Source::Report => cut_unquoted_names(line, listed, add),
        // Go puts a method's receiver before its name.
        Source::Code => {
            let after_receiver = line.strip_prefix("func (").and_then(|rest| rest.split_once(')'));
            let method = after_receiver.and_then(|(_, rest)| tokens(rest).next());
            method.into_iter().for_each(|name| add(Term::Defined(name.into())));
        }
        Source::Comment | Source::Quoted => {}
    }
    for token in tokens(line) {
        cut_names(token, source, listed, add);
        if source == Source::Comment {
            continue;
        }
        // Only on its own, since dates and times are made of such numbers.
        if token.len() == 2 && token.bytes().all(|byte| byte.is_ascii_digit()) && !is_stock_name(token) {
            add(Term::Literal(token.into()));
        }
        for segment in segments(token) {
            if (is_being_defined || source == Source::Quoted) && !listed.contains(&squeezed(segment)) {
                add(Term::Defined(segment.into()));
                if is_being_defined {
                    add(Term::Mentioned(segment.into()));
                }
            }
            is_being_defined = source == Source::Code && DEFINING_WORDS.contains(&segment);
            let words = parts(segment);
            // The parts of an invented name must not match the parts of real ones.
            let is_whole_name = source == Source::Report && words.len() > 1 && !segment.contains('-');
            let is_stock = words.len() > 1 && is_stock_name(&squeezed(segment));
            if is_stock {
                add(Term::Stock(squeezed(segment)));
            }
            if is_whole_name || is_stock {
                previous = None;
                continue;
            }
            for word in &words {
                let stem = stem(word);
                cut_word(word, &stem, source != Source::Report && words.len() == 1, listed, add);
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
        // Kana alone spell verb endings and loan words, which any two Japanese texts share.
        let is_kana = |character: &&char| ('\u{3040}'..='\u{30ff}').contains(*character);
        let telling = runs.filter(|run| run.iter().filter(is_kana).count() <= QUOTED_RUN / 2);
        telling.for_each(|run| add(Term::Literal(run.iter().collect())));
    }
}

/// Words of prose that may be defined names. A capital marks one, except in a heading or at a sentence's start.
fn cut_unquoted_names(line: &str, listed: &HashSet<String>, add: &mut impl FnMut(Term)) {
    if line.starts_with('#') {
        return;
    }
    for sentence in line.split(['.', ':', '|', '?', '!']) {
        for (at, word) in tokens(sentence).enumerate() {
            let name = squeezed(word);
            if name.len() < 3 || listed.contains(&name) || is_stock_name(&name) {
                continue;
            }
            if at > 0 && word.starts_with(char::is_uppercase) {
                add(Term::Defined(word.into()));
            } else if !is_stock_word(&stem(&name)) {
                add(Term::Mentioned(word.into()));
            }
        }
    }
}

fn cut_word(word: &str, stem: &str, is_spelled_as_code: bool, listed: &HashSet<String>, add: &mut impl FnMut(Term)) {
    if listed.contains(stem) || word.chars().count() < 3 {
        return;
    }
    if is_stock_word(stem) || is_stock_name(word) {
        if word.len() > 4 {
            let is_guessable = is_stock_name(word) || is_stock_name(stem);
            add(if is_guessable { Term::Guessable(stem.into()) } else { Term::Stock(stem.into()) });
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
        if !is_in_listing && !is_stock_name(&format!("{first}{second}")) && !is_stock_pair(&first, &second) {
            add(Term::Name(format!("{first}.{second}")));
        }
    }
}
