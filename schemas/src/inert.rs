//! Keeps other people's text from acting on a terminal or a CI log.

use std::fmt::Write as _;

/// One line of text that controls nothing: no escape sequence, line break, reordering mark or runner command.
pub fn inert(text: &str) -> String {
    let mut safe = String::with_capacity(text.len());
    for character in text.chars() {
        match character {
            // A path spells a stray byte as NUL and two hex digits.
            '\0' => safe.push_str("\\x"),
            '\t' => safe.push(character),
            _ if character.is_control() || moves_text(character) => {
                let _ = write!(safe, "{}", character.escape_default());
            }
            _ => safe.push(character),
        }
    }
    // GitHub's runner obeys `##[` anywhere in a line and `::` at its start; Azure's obeys `##vso[`.
    let safe = safe.replace("##[", "##\\[").replace("##vso[", "##vso\\[");
    if safe.trim_start().starts_with("::") { safe.replacen("::", "\\::", 1) } else { safe }
}

fn moves_text(character: char) -> bool {
    matches!(character, '\u{61c}' | '\u{200e}' | '\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

#[cfg(test)]
mod tests {
    use super::inert;

    #[test]
    fn commands_and_escapes_become_text() {
        assert_eq!(inert("a\x1b[2J\n::error::x"), "a\\u{1b}[2J\\n::error::x");
        assert_eq!(inert("  ::error::x"), "  \\::error::x");
        assert_eq!(inert("a##[error]b"), "a##\\[error]b");
        assert_eq!(inert("gpj.\u{202e}exe"), "gpj.\\u{202e}exe");
        assert_eq!(inert("däta 세션 std::io"), "däta 세션 std::io");
    }
}
