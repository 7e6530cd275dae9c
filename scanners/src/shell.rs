//! Splits a shell line well enough to see which programs and files it names. Nothing is expanded or run.

/// The words of each simple command, without their quotes.
pub(crate) fn commands(script: &str) -> Vec<Vec<String>> {
    let (mut commands, mut words, mut word) = (Vec::new(), Vec::new(), String::new());
    let mut quote = None;
    let mut characters = script.chars().chain(['\n']).peekable();
    while let Some(character) = characters.next() {
        match (quote, character) {
            (Some(open), _) if character == open => quote = None,
            (Some('"'), '\\') => word.push(characters.next_if(|next| "\"\\$`".contains(*next)).unwrap_or('\\')),
            (Some(_), _) => word.push(character),
            (None, '\'' | '"') => quote = Some(character),
            (None, '\\') => word.extend(characters.next().filter(|&next| next != '\n')),
            (None, ' ' | '\t' | '<' | '>' | '\n' | ';' | '&' | '|' | '(' | ')') => {
                if !word.is_empty() {
                    words.push(std::mem::take(&mut word));
                }
                if !matches!(character, ' ' | '\t' | '<' | '>') && !words.is_empty() {
                    commands.push(std::mem::take(&mut words));
                }
            }
            (None, _) => word.push(character),
        }
    }
    commands
}

/// The last part of a path.
pub(crate) fn base_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or_default()
}
