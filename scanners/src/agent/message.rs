//! Finds the answer in a model's final message.

use std::sync::LazyLock;

use regex::Regex;
use scanseal_schemas::answer::{QuotedFinding, ReviewedFile};
use scanseal_schemas::verdict::Severity;
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::Value;

use crate::record::{severity_named, severity_scored};
use crate::text::pattern;

/// With the start of a JSON value, so that words about code such as `{"findings": rows}` are not taken for an answer.
static KEY_OF_AN_ANSWER: LazyLock<Regex> =
    LazyLock::new(|| pattern(r#""(?:finished|findings)"\s*:\s*(?:["\[{]|(?i:true|false|null)\b)"#));
static START_OF_AN_OBJECT: LazyLock<Regex> = LazyLock::new(|| pattern(r#"\{\s*""#));
/// A key under which a model lists what it does not report. Whole names only, since `not_fixed` means the opposite.
static KEY_OF_THE_DISMISSED: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r#"(?ix) " ( dismissed | discarded | rejected | withdrawn | fixed | resolved | ruled[_\ -]?out | examples?
        | false[_\ -]?positives? | non[_\ -]?(issue|finding)s? ) ([_\ -]?(findings|issues|candidates))? " \s* :"#,
    )
});

#[derive(Default)]
pub(super) struct Answer<'a> {
    /// The object as the model wrote it.
    pub(super) text: &'a str,
    pub(super) finished: bool,
    pub(super) files: Vec<ReviewedFile>,
    pub(super) findings: Vec<QuotedFinding>,
}

/// An object that looks like a finding, wherever it stands.
pub(super) struct Aside<'a> {
    /// As the model wrote it.
    pub(super) text: &'a str,
    pub(super) finding: QuotedFinding,
    /// It is an entry of `files` to which the model has added a severity.
    pub(super) rates_the_file: bool,
}

pub(super) enum NoAnswer {
    Absent,
    /// The message ends in the middle of it. Not every program says that it reached its limit of tokens.
    CutShort,
    /// With the cause.
    Malformed(String),
}

/// The answer as a model writes it. It may add keys, and leave out prose.
#[derive(Deserialize)]
struct Written {
    finished: bool,
    files: Vec<WrittenEntry>,
    findings: Vec<WrittenEntry>,
}

#[derive(Deserialize)]
struct WrittenEntry {
    path: String,
    #[serde(default)]
    line: Value,
    quote: Option<String>,
    assessment: Option<String>,
    severity: Option<String>,
    title: Option<String>,
    description: Option<String>,
}

/// The one answer in a message. Words, a code fence and other JSON may stand around it.
pub(super) fn answer_in(message: &str) -> Result<Answer<'_>, NoAnswer> {
    let Some(first_key) = KEY_OF_AN_ANSWER.find(message) else { return Err(NoAnswer::Absent) };
    let malformed = |why: &str| NoAnswer::Malformed(why.into());
    let (start, end) = object_around(message, first_key.start())?;
    // The change itself may hold something that looks like a clean answer, so none is ever chosen among several.
    if KEY_OF_AN_ANSWER.is_match(&message[end..]) {
        return Err(malformed("the final message holds more than one."));
    }
    let written: Written =
        serde_json::from_str(&message[start..end]).map_err(|error| malformed(&format!("{error}.")))?;
    let findings = written.findings.into_iter().map(finding).collect::<Option<_>>();
    Ok(Answer {
        text: &message[start..end],
        finished: written.finished,
        files: written.files.into_iter().map(reviewed_file).collect(),
        findings: findings
            .ok_or_else(|| malformed("a finding's severity is not critical, high, medium, low or info."))?,
    })
}

/// Each whole finding in a message that holds no usable answer. They are kept, or scanning again would clear them.
pub(super) fn stray_findings(message: &str) -> impl Iterator<Item = QuotedFinding> {
    objects_in(message).filter_map(|(_, object)| stray_finding(&object))
}

/// Only those that state a severity. Beside a usable answer, an object without one is more likely an entry of `files`.
pub(super) fn asides_in(message: &str) -> impl Iterator<Item = Aside<'_>> {
    objects_in(message).filter(|(_, object)| stated_severity(object).is_some()).filter_map(|(text, object)| {
        let rates_the_file = object.get("assessment").is_some()
            && ["title", "line", "description"].iter().all(|key| object[key].is_null());
        Some(Aside { text, finding: stray_finding(&object)?, rates_the_file })
    })
}

/// At any depth and with its text, but for those that the model dismisses.
fn objects_in(message: &str) -> impl Iterator<Item = (&str, Value)> {
    let mut dismissals = KEY_OF_THE_DISMISSED.find_iter(message).map(|key| key.end()).peekable();
    let mut dismissed_until = 0;
    START_OF_AN_OBJECT.find_iter(message).filter_map(move |found| {
        while let Some(start) = dismissals.next_if(|&start| start <= found.start()) {
            let end = value_at(&message[start..]).map_or(0, |(text, _)| start + text.len());
            dismissed_until = dismissed_until.max(end);
        }
        if found.start() < dismissed_until { None } else { value_at(&message[found.start()..]) }
    })
}

/// The value with which a text starts. It is nested at most 128 deep, which bounds how often one byte is read.
fn value_at(text: &str) -> Option<(&str, Value)> {
    let mut values = serde_json::Deserializer::from_str(text).into_iter::<Value>();
    let value = values.next()?.ok()?;
    Some((text.get(..values.byte_offset())?, value))
}

fn stated_severity(object: &Value) -> Option<Severity> {
    let severity = &object["severity"];
    severity.as_str().and_then(severity_named).or_else(|| severity_scored(severity.as_f64()?))
}

/// Its odd field may be the very flaw that spoiled the answer, so it needs only a place and one key of a finding.
fn stray_finding(object: &Value) -> Option<QuotedFinding> {
    let text = |key: &str| object[key].as_str().map(String::from);
    ["severity", "title", "description"].iter().find_map(|key| object.get(key))?;
    Some(QuotedFinding {
        path: text("path")?,
        line: line_number(&object["line"]),
        quote: text("quote")?,
        severity: stated_severity(object).unwrap_or(Severity::High),
        title: text("title").unwrap_or_default(),
        description: text("description").unwrap_or_default(),
    })
}

/// The start and end of the outermost valid JSON object that holds this position.
fn object_around(message: &str, position: usize) -> Result<(usize, usize), NoAnswer> {
    /// Each try may read the whole message, and no honest one has so many objects before its answer.
    const MOST_TRIES: usize = 1000;
    let starts = START_OF_AN_OBJECT.find_iter(message).map(|found| found.start());
    for start in starts.take_while(|&start| start < position).take(MOST_TRIES) {
        let mut values = serde_json::Deserializer::from_str(&message[start..]).into_iter::<IgnoredAny>();
        match values.next() {
            Some(Ok(_)) if start + values.byte_offset() > position => return Ok((start, start + values.byte_offset())),
            Some(Err(error)) if error.is_eof() => return Err(NoAnswer::CutShort),
            _ => {}
        }
    }
    Err(NoAnswer::Malformed("it is not valid JSON.".into()))
}

fn reviewed_file(entry: WrittenEntry) -> ReviewedFile {
    ReviewedFile {
        path: entry.path,
        quote: entry.quote.unwrap_or_default(),
        assessment: entry.assessment.unwrap_or_default(),
    }
}

fn finding(entry: WrittenEntry) -> Option<QuotedFinding> {
    Some(QuotedFinding {
        path: entry.path,
        line: line_number(&entry.line),
        quote: entry.quote.unwrap_or_default(),
        severity: severity_named(&entry.severity?)?,
        title: entry.title.unwrap_or_default(),
        description: entry.description.unwrap_or_default(),
    })
}

fn line_number(line: &Value) -> Option<u64> {
    line.as_u64().or_else(|| line.as_str()?.parse().ok())
}
