//! What a finding's message says about which finding it is.

use std::sync::LazyLock;

use regex::Regex;
use scanseal_schemas::RepoPath;
use scanseal_schemas::policy::definition::Definition;

use crate::facts::Filed;

const ADVISORY_PREFIXES: [&str; 7] = ["CVE-", "GHSA-", "GO-", "OSV-", "PYSEC-", "RUSTSEC-", "MAL-"];

/// `line 12`, `lines 3-5`, and the numbers of `a.py:12:4`.
static POSITIONS: LazyLock<Regex> = LazyLock::new(|| {
    let in_words = r"\b(?:[Ll]ines?|[Cc]olumns?):? ?#?[0-9]+(?:(?:-| to | and |, )[0-9]+)*";
    let after_a_name = r"(?<name>\x00|\.[a-z]+)(?::[0-9]+(?:[-,][0-9]+)*)+";
    Regex::new(&format!("(?-u){in_words}|{after_a_name}")).expect("the pattern is valid")
});

/// The message without what changes when its code merely moves: the file's path, and line numbers.
pub(super) fn settled(filed: &Filed, path: Option<&RepoPath>) -> String {
    let mut message = filed.message.clone();
    for name in path.into_iter().flat_map(|path| [path.as_bytes(), path.file_name()]) {
        message = without_name(&message, &String::from_utf8_lossy(name));
    }
    if !message.contains(|character: char| character.is_ascii_digit()) {
        return message;
    }
    POSITIONS.replace_all(&message, "$name").into_owned()
}

/// Only a whole name is replaced: a file called `a` must not turn `eval` and `evil` into one word.
fn without_name(message: &str, name: &str) -> String {
    let is_in_a_word = |character: char| character.is_alphanumeric() || character == '_';
    let mut rest = String::new();
    let mut copied = 0;
    for (start, _) in message.match_indices(name) {
        let end = start + name.len();
        if !message[..start].ends_with(is_in_a_word) && !message[end..].starts_with(is_in_a_word) {
            rest.extend([&message[copied..start], "\0"]);
            copied = end;
        }
    }
    rest + &message[copied..]
}

/// The package that an advisory is about, without its version.
pub(super) fn package(scanner: &Definition, filed: &Filed) -> Option<String> {
    let captures = scanner.package_pattern.as_ref()?.regex().captures(filed.message.as_bytes())?;
    Some(String::from_utf8_lossy(captures.iter().skip(1).flatten().next()?.as_bytes()).into_owned())
}

pub(super) fn is_advisory(scanner: &Definition, filed: &Filed) -> bool {
    // Some code rules are named after the advisory that they look for, and those flag code.
    let has_advisory_id = ADVISORY_PREFIXES.iter().any(|prefix| filed.rule.starts_with(prefix))
        && filed.places.first().is_none_or(|place| place.end_line.or(place.line).is_none_or(|line| line == 1));
    (has_advisory_id && !scanner.is_agent()) || package(scanner, filed).is_some()
}
