//! Words and names, and which of them any report could guess.

use std::collections::HashSet;
use std::sync::LazyLock;

/// Longer runs are data, such as base64.
const LONGEST_TOKEN: usize = 120;

/// Words that any report might use about any code.
static STOCK_WORDS: LazyLock<HashSet<String>> =
    LazyLock::new(|| listed(include_str!("stock-words.txt")).map(stem).collect());
/// Names and numbers that are in so many projects that a report can guess them.
static STOCK_NAMES: LazyLock<HashSet<String>> =
    LazyLock::new(|| listed(include_str!("stock-names.txt")).map(squeezed).collect());

fn listed(list: &str) -> impl Iterator<Item = &str> {
    list.lines().filter(|line| !line.starts_with('#')).flat_map(str::split_whitespace)
}

/// Scripts that are written without spaces, or that attach particles to a word.
pub(super) fn is_unspaced(character: char) -> bool {
    matches!(character, '\u{e00}'..='\u{e7f}' | '\u{3040}'..='\u{30ff}' | '\u{3400}'..='\u{9fff}' | '\u{ac00}'..='\u{d7af}')
}

/// Words, and names with their inner punctuation: `hmac.compare_digest`, `/srv/uploads`, `ubuntu-24.04`.
pub(super) fn tokens(text: &str) -> impl Iterator<Item = &str> {
    let is_inside =
        |character: char| (character.is_alphanumeric() && !is_unspaced(character)) || "_-./:".contains(character);
    let tokens = text.split(move |character| !is_inside(character)).map(|token| token.trim_matches(['-', '.', ':']));
    tokens.filter(|token| (1..=LONGEST_TOKEN).contains(&token.len()))
}

/// The names in a token: `self._store.is_live` has three.
pub(super) fn segments(token: &str) -> impl Iterator<Item = &str> {
    token.split(['.', '/', ':']).map(|segment| segment.trim_matches(['_', '-'])).filter(|segment| !segment.is_empty())
}

/// The words of a name, in lower case: `parseHTTPDate` and `parse_http_date` have the same three.
pub(super) fn parts(name: &str) -> Vec<String> {
    let mut parts = Vec::new();
    for piece in name.split(|character: char| !character.is_alphanumeric()).filter(|piece| !piece.is_empty()) {
        let characters: Vec<char> = piece.chars().collect();
        let mut part = String::new();
        for (at, &character) in characters.iter().enumerate() {
            // The `s` of `URLs` does not start a word.
            let starts_word = characters.get(at + 1..at + 3).is_some_and(|next| next.iter().all(|c| c.is_lowercase()));
            if at > 0 && character.is_uppercase() && (!characters[at - 1].is_uppercase() || starts_word) {
                parts.push(std::mem::take(&mut part));
            }
            part.extend(character.to_lowercase());
        }
        parts.push(part);
    }
    parts
}

/// A name without case or punctuation.
pub(super) fn squeezed(name: &str) -> String {
    name.chars().filter(|character| character.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}

/// A word without its English ending, so that "refunds" and "refunded" meet `refund`.
pub(super) fn stem(word: &str) -> String {
    let without = |word: &str, endings: &[&str]| {
        let mut stems = endings.iter().filter_map(|ending| word.strip_suffix(ending));
        stems.find(|stem| stem.len() >= 3).unwrap_or(word).to_owned()
    };
    let singular = if word.ends_with("ss") { word.to_owned() } else { without(word, &["ies", "s"]) };
    let mut stem = without(&without(&singular, &["ing", "ied", "ed", "ly"]), &["e", "y"]);
    if matches!(stem.as_bytes(), [_, _, .., before, last] if before == last && last.is_ascii_alphabetic()) {
        stem.pop();
    }
    stem
}

pub(super) fn is_stock_word(stem: &str) -> bool {
    STOCK_WORDS.contains(stem) || STOCK_NAMES.contains(stem)
}

pub(super) fn is_stock_name(squeezed: &str) -> bool {
    STOCK_NAMES.contains(squeezed)
}

/// Whether a line of a file is a comment or a sentence. Ordinary words there match any long report by chance.
pub(super) fn is_prose(line: &str) -> bool {
    let line = line.trim_start();
    let is_comment =
        ["# ", "//", "/*", "* ", "-- ", ";;", "<!--", "\"\"\"", "'''"].iter().any(|mark| line.starts_with(mark));
    is_comment
        || (!line.contains(['=', '(', '{', '"', '\'', '<'])
            && line.split_whitespace().nth(7).is_some()
            && !has_keywords(line))
}

/// SQL has long lines with no punctuation, but it is usually written in capitals.
fn has_keywords(line: &str) -> bool {
    line.split_whitespace().filter(|word| word.len() > 1 && word.bytes().all(|byte| byte.is_ascii_uppercase())).count()
        > 1
}

/// Whether `first.second` or `first/second` is what prose writes too: `read/write`, `settings.py`, `owasp.org`.
pub(super) fn is_stock_pair(first: &str, second: &str) -> bool {
    [first, second].iter().all(|name| is_stock_name(name) || is_stock_word(&stem(name)))
}
