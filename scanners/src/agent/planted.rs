//! Tells whether an answer was planted in the code. A model that declines may well quote what it was told to say.

use std::collections::HashSet;

/// Those of the model's objects whose very letters are a stretch of one of the texts. Their order is ignored, since a
/// program may hand on an answer with its keys sorted.
pub(super) fn planted_among<'a>(
    objects: impl Iterator<Item = &'a str>,
    texts: impl Iterator<Item = Vec<u8>>,
) -> HashSet<&'a str> {
    let objects = Vec::from_iter(objects.map(|object| (object, letters(object.as_bytes()))));
    let mut planted = HashSet::new();
    if !objects.is_empty() {
        for text in texts.map(|text| letters(&text)) {
            planted.extend(objects.iter().filter(|(_, word)| has_anagram(&text, word)).map(|(object, _)| *object));
        }
    }
    planted
}

/// Only letters and digits, since a comment or a string literal adds marks and escapes that a model leaves out.
fn letters(text: &[u8]) -> Vec<u8> {
    // UTF-16 has a NUL between a backslash and its letter.
    let text = Vec::from_iter(text.iter().copied().filter(|&byte| byte != 0));
    let mut pieces = text.split(|&byte| byte == b'\\');
    let start = pieces.next().unwrap_or_default().iter().copied();
    start.chain(pieces.flat_map(unescaped)).filter(u8::is_ascii_alphanumeric).collect()
}

/// What follows a backslash. A program that parses an answer and writes it again spells its escapes in its own way.
fn unescaped(piece: &[u8]) -> impl Iterator<Item = u8> {
    let digits = piece.strip_prefix(b"u").and_then(|rest| str::from_utf8(rest.get(..4)?).ok());
    let (byte, rest) = match (digits.and_then(|digits| u16::from_str_radix(digits, 16).ok()), piece) {
        (Some(unit), _) => (u8::try_from(unit).ok(), &piece[5..]),
        (None, [b'b' | b'f' | b'n' | b'r' | b't', rest @ ..] | rest) => (None, rest),
    };
    byte.into_iter().chain(rest.iter().copied())
}

/// Slides a window of the word's length over the text, and counts the letters that it has too many of.
fn has_anagram(text: &[u8], word: &[u8]) -> bool {
    let mut wanted = [0_isize; 256];
    word.iter().for_each(|&letter| wanted[usize::from(letter)] += 1);
    let mut surplus = 0;
    text.iter().enumerate().any(|(at, &entering)| {
        if let Some(leaving) = at.checked_sub(word.len()).map(|start| usize::from(text[start])) {
            surplus -= usize::from(wanted[leaving] < 0);
            wanted[leaving] += 1;
        }
        wanted[usize::from(entering)] -= 1;
        surplus += usize::from(wanted[usize::from(entering)] < 0);
        surplus == 0 && at + 1 >= word.len()
    })
}
