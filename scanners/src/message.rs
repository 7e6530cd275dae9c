//! What a definition's `messages` make of something that a scanner said.

use regex::bytes::Regex;
use scanseal_schemas::policy::definition::{Channel, Definition, Means, MessageRule};

use crate::place::Place;

/// The most bytes of a notice or a console line that are read.
pub(crate) const MESSAGE_BYTES: usize = 16 * 1024;
/// How many other ends are tried for a name that may hold a line break.
const OTHER_ENDS: usize = 64;

/// The first of the scanner's rules that matches.
pub(crate) fn rule_for<'a>(
    scanner: &'a Definition,
    channel: Channel,
    id: &[u8],
    text: &[u8],
) -> Option<&'a MessageRule> {
    scanner.messages.iter().find(|rule| {
        rule.channel == channel
            && rule.id.as_ref().is_none_or(|wanted| wanted.regex().is_match(id))
            && rule.pattern.as_ref().is_none_or(|wanted| wanted.regex().is_match(text))
    })
}

/// The files that the rule's `path` group captures.
pub(crate) fn captured(rule: &MessageRule, text: &[u8]) -> Vec<Place> {
    let Some(regex) = rule.pattern.as_ref().map(|pattern| pattern.regex()) else { return Vec::new() };
    let mut places = Vec::new();
    for captures in regex.captures_iter(text) {
        let Some(path) = captures.name("path").filter(|path| !path.is_empty()) else { continue };
        let is_first = places.is_empty();
        places.push(Place::of_path(path.as_bytes()));
        let ends_the_line = text[path.end()..captures.get_match().end()].contains(&b'\n');
        if rule.means == Means::Skipped && ends_the_line && is_first {
            places.extend(longer_names(regex, text, path.range()));
        }
    }
    places
}

/// A name may itself hold the text that ends it, such as `:1:\n`. Each end is hidden in turn, to find the next.
fn longer_names(regex: &Regex, text: &[u8], mut name: std::ops::Range<usize>) -> Vec<Place> {
    let mut hidden = text.to_vec();
    let mut places = Vec::new();
    while let Some(end) = hidden.get_mut(name.end).filter(|_| places.len() < OTHER_ENDS) {
        *end = b'_';
        match regex.captures(&hidden).and_then(|captures| captures.name("path")) {
            Some(longer) if longer.start() == name.start && longer.end() > name.end => name = longer.range(),
            _ => break,
        }
        places.push(Place::of_path(&text[name.clone()]));
    }
    places
}
