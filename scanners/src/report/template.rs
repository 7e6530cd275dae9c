//! Placeholder text.

use crate::text::short;

/// The descriptions of the parameters of Strix's `finish_scan`, which a weak model hands back as its answers.
const PARAMETER_DESCRIPTIONS: [&str; 4] = [
    "business level summary for leadership",
    "frameworks scope and approach",
    "consolidated findings systemic themes",
    "prioritized actionable remediation",
];
const FILLERS: [&str; 7] = ["todo", "tbd", "placeholder", "string", "xxx", "to be completed", "to be determined"];
const PROMPTS: [&str; 6] = ["insert ", "your ", "describe ", "add ", "fill in ", "enter "];

pub(super) fn placeholder(account: &[String], advice: &str) -> Option<String> {
    let mut lines = account.iter().map(String::as_str).chain([advice]).flat_map(str::lines);
    let known = lines.find(|line| is_known_placeholder(line));
    known
        .or_else(|| account.iter().find_map(|section| only_line(section).filter(|line| is_blank_to_fill(line))))
        .map(short)
}

/// A line of nothing but placeholders, perhaps behind a label. A sentence that uses the same words is not one.
fn is_known_placeholder(line: &str) -> bool {
    let said = words(line.rsplit(':').next().unwrap_or_default());
    let rest = PARAMETER_DESCRIPTIONS.iter().fold(said.clone(), |rest, description| rest.replace(description, ""));
    (!said.is_empty() && rest.trim().is_empty()) || said.starts_with("lorem ipsum dolor")
}

fn is_blank_to_fill(line: &str) -> bool {
    let is_between = |open: char, close: char| line.starts_with(open) && line.trim_end_matches('.').ends_with(close);
    let said = words(line);
    let is_prompt = PROMPTS.iter().any(|prompt| said.starts_with(prompt)) || said.ends_with(" here");
    let is_variable = !line.trim_matches(['{', '}', '<', '>', ' ']).contains(|inner: char| " <>\"".contains(inner));
    let is_bracketed = is_between('<', '>') || is_between('{', '}');
    FILLERS.contains(&said.as_str())
        || (is_bracketed && is_variable)
        || ((is_bracketed || is_between('[', ']')) && is_prompt)
}

fn only_line(section: &str) -> Option<&str> {
    let mut lines = section.lines().map(str::trim).filter(|line| !line.is_empty() && !line.starts_with('#'));
    lines.next().filter(|_| lines.next().is_none())
}

fn words(line: &str) -> String {
    let words = line.split(|character: char| !character.is_alphabetic()).filter(|word| !word.is_empty());
    words.collect::<Vec<_>>().join(" ").to_lowercase()
}
