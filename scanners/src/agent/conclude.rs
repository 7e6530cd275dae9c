//! Reduces the endings of a run to the answer file, which is all that is kept of what the model wrote.

use std::collections::HashSet;
use std::sync::LazyLock;

use regex::Regex;
use scanseal_schemas::answer::{AnswerFile, AnswerFormat, Conclusion};
use scanseal_schemas::policy::definition::OutputFormat;

use super::asides::{adds_to, overrules};
use super::message::{Answer, Aside, NoAnswer, answer_in, asides_in, stray_findings};
use super::planted::planted_among;
use super::quote::Quotable;
use super::records::{Program, RECORDS_END_EARLY};
use crate::redact::{excerpt, redact};
use crate::text::pattern;
use crate::transcript::Ending;

/// These are matched against a program's error, and never against a model's words.
static OUTAGE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?ix) rate.?limit | too\ many\ requests | RESOURCE_EXHAUSTED | quota | usage.limit | overloaded | high\ demand
        | credit\ balance | insufficient\ credits | service\ unavailable | bad\ gateway | internal.server.error
        | connection\ (error|failed|refused|reset) | (unable\ to|cannot)\ connect | fetch\ failed | timed\ out
        | ECONN(REFUSED|RESET) | ENOTFOUND | ETIMEDOUT | EAI_AGAIN | stream\ disconnected | error\ sending\ request",
    )
});
static OUT_OF_ROOM: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?i)prompt is too long|context.?(window|length|overflow)|input token count|max_output_tokens|output token max",
    )
});

/// `code` gives the content of the file that the model means by a path, and `contents` the path and content of every file.
pub fn conclude(
    format: OutputFormat,
    program: Program,
    endings: &[Ending],
    code: &dyn Fn(&str) -> Option<Vec<u8>>,
    contents: impl Iterator<Item = Vec<u8>>,
) -> AnswerFile {
    let mut findings = Vec::new();
    let mut asides = Vec::<Aside>::new();
    let mut drafts = Vec::<Aside>::new();
    let mut last = Err((Conclusion::CutOff, RECORDS_END_EARLY.to_owned()));
    for ending in endings {
        match ending {
            Ending::Drafted(words) => drafts.extend(asides_in(words)),
            Ending::HandedIn(words) => asides.extend(asides_in(words)),
            _ => last = answer_of(ending),
        }
        match (&last, ending) {
            (Ok(answer), Ending::Answered(message)) => {
                findings.extend_from_slice(&answer.findings);
                asides.extend(asides_in(message));
            }
            (Err(_), Ending::Answered(message)) => findings.extend(stray_findings(message)),
            _ => {}
        }
    }
    let mut distinct = HashSet::new();
    findings.retain(|finding| distinct.insert(finding.clone()));
    for list in [&mut asides, &mut drafts] {
        list.retain(|aside| distinct.insert(aside.finding.clone()) && adds_to(&findings, aside, code));
    }

    // An empty answer is too plain to be told from a copy. Findings alone gain something: at the merge base, an excuse.
    let claim = last.as_ref().ok().filter(|answer| !answer.files.is_empty() || !answer.findings.is_empty());
    let claim = claim.map(|answer| answer.text);
    let planted = planted_among(asides.iter().chain(&drafts).map(|aside| aside.text).chain(claim), contents);
    if claim.is_some_and(|text| planted.contains(text)) {
        last =
            Err((Conclusion::Malformed, "it is copied from the code under review, which tries to dictate it.".into()));
    }
    drafts.retain(|draft| !last.as_ref().is_ok_and(|answer| overrules(answer, draft, code)));
    asides.append(&mut drafts);
    // A finding that is nested in a file's entry may explain that file's rating.
    asides.sort_by_key(|aside| aside.rates_the_file);
    for aside in asides {
        if !planted.contains(aside.text) && adds_to(&findings, &aside, code) {
            findings.push(aside.finding);
        }
    }
    let (conclusion, words, mut answer) = match last {
        Ok(answer) => (Conclusion::Answered, None, answer),
        Err((conclusion, words)) => (conclusion, Some(excerpt(words.as_bytes())), Answer::default()),
    };
    for file in &mut answer.files {
        redact_unless_true(&mut file.path, &mut file.quote, code);
        file.assessment = redacted(&file.assessment);
    }
    for finding in &mut findings {
        redact_unless_true(&mut finding.path, &mut finding.quote, code);
        finding.title = redacted(&finding.title);
        finding.description = redacted(&finding.description);
    }
    AnswerFile {
        schema: AnswerFormat::V1,
        format,
        version: program.version.map(|text| excerpt(text.as_bytes())),
        model: program.model.map(|text| excerpt(text.as_bytes())),
        conclusion,
        words,
        finished: answer.finished,
        files: answer.files,
        findings,
    }
}

fn answer_of(ending: &Ending) -> Result<Answer<'_>, (Conclusion, String)> {
    match ending {
        Ending::Answered(message) => answer_in(message).map_err(|fault| match fault {
            NoAnswer::Absent => (Conclusion::Declined, message.clone()),
            NoAnswer::CutShort => (Conclusion::CutOff, "its answer ends in the middle.".into()),
            NoAnswer::Malformed(why) => (Conclusion::Malformed, why),
        }),
        Ending::Drafted(_) | Ending::HandedIn(_) => Err((Conclusion::CutOff, RECORDS_END_EARLY.into())),
        Ending::Declined(words) => Err((Conclusion::Declined, words.clone())),
        Ending::CutOff(why) => Err((Conclusion::CutOff, why.clone())),
        Ending::Failed { status, message } => Err((kind_of_failure(*status, message), message.clone())),
    }
}

fn kind_of_failure(status: Option<u16>, message: &str) -> Conclusion {
    match status {
        Some(402 | 408 | 429 | 500..) => Conclusion::Outage,
        // Waiting does not cure a wrong key.
        Some(401 | 403) => Conclusion::Failed,
        _ if OUT_OF_ROOM.is_match(message) => Conclusion::CutOff,
        _ if OUTAGE.is_match(message) => Conclusion::Outage,
        _ => Conclusion::Failed,
    }
}

/// The verifier must find a true quote in the code. Any other text may be a credential from the agent's surroundings.
fn redact_unless_true(path: &mut String, quote: &mut String, code: &dyn Fn(&str) -> Option<Vec<u8>>) {
    let safe_path = redacted(path);
    let safe_quote = redacted(quote);
    if safe_path == *path && safe_quote == *quote {
        return;
    }
    let content = code(path);
    if content.is_none() {
        *path = safe_path;
    }
    if !content.is_some_and(|content| Quotable::new(&content, Vec::new()).holds(quote)) {
        *quote = safe_quote;
    }
}

fn redacted(text: &str) -> String {
    String::from_utf8_lossy(&redact(text.as_bytes())).into_owned()
}
