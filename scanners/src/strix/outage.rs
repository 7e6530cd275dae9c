//! Why a Strix run ended early. Only the error that ended it counts: never a retry, an advisory or a model's prose.

use std::sync::LazyLock;

use regex::Regex;
use scanseal_schemas::receipt::Outcome;

use super::log::log_entry;
use super::run::Run;
use crate::outage::Outage;
use crate::text::pattern;

const RUN_FAILED: &str = "Error during penetration test:";
const TRACEBACK: &str = "Traceback (most recent call last)";
/// How many lines of a wrapped message are read.
const MESSAGE_LINES: usize = 12;

/// The titles of the boxes with which Strix gives up before it has made a run folder.
const START_UP_FAILURES: [(&str, Outcome); 4] = [
    ("LLM CONNECTION FAILED", Outcome::ProviderUnavailable),
    ("DOCKER NOT AVAILABLE", Outcome::SandboxUnavailable),
    ("DOCKER NOT INSTALLED", Outcome::SandboxUnavailable),
    ("FAILED TO PULL IMAGE", Outcome::SandboxUnavailable),
];

static SANDBOX: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?ix) loginAsGuest\ failed\ after | docker\.errors\. | DockerException | SandboxInitializationError
        | \b(sandbox|container|docker|caido)\b .{0,60} \b(failed\ to\ start|did\ not\ start|not\ (available|running|ready)
            |unavailable|timed\ out)
        | \b(failed\ to|cannot|could\ not)\ (start|create|pull|connect\ to)\b .{0,40} \b(sandbox|container|docker|image)",
    )
});

static PROVIDER: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?ix) RateLimitError | RESOURCE_EXHAUSTED | insufficient_quota | tokens_limit_reached | overloaded_error
        | MidStreamFallbackError | APIConnectionError | APITimeoutError | ServiceUnavailableError | BadGatewayError
        | ThrottlingException | \.ModelBehaviorError | \b(openai|litellm|anthropic)[\w.]*\.(InternalServerError|Timeout)
        | \bError\ code:\ (402|408|429|5\d\d)\b | \brate.limit(ed|\ exceeded|\ reached) | too\ many\ requests
        | exceeded\ your\ current\ quota | quota\ exceeded | insufficient\ credits | credit\ balance\ is\ too\ low
        | ^(Connection\ error|Request\ timed\ out)\.",
    )
});

pub(crate) fn outage(deciding: Option<&Run>, console: &str, log: &str) -> Option<Outage> {
    match deciding.map(|run| run.status.as_str()) {
        None => start_up_failure(console).or_else(|| classify(&console_error(console)?)),
        Some("stopped") => {
            let from_runner = log.lines().filter_map(log_entry).filter(|(logger, _)| *logger == "strix.core.runner");
            let cause = from_runner.filter_map(|(_, message)| message.split_once(" stopped: ")).next_back()?.1;
            let words = cause.split(" Resume with").next().unwrap_or_default();
            cause.starts_with("persistent rate limit").then(|| Outage::new(Outcome::ProviderUnavailable, words))
        }
        // The log is this run's alone, while the console may also show a wrapper's earlier runs.
        Some("failed") => classify(&logged_error(log).or_else(|| console_error(console))?),
        Some(_) => None,
    }
}

fn classify(error: &str) -> Option<Outage> {
    if SANDBOX.is_match(error) {
        return Some(Outage::new(Outcome::SandboxUnavailable, error));
    }
    PROVIDER.is_match(error).then(|| Outage::new(Outcome::ProviderUnavailable, error))
}

/// The exception below the runner's last "Strix scan … failed".
fn logged_error(log: &str) -> Option<String> {
    let lines: Vec<&str> = log.lines().collect();
    let is_failure = |(logger, message): (&str, &str)| logger == "strix.core.runner" && message.ends_with(" failed");
    let at = lines.iter().rposition(|line| log_entry(line).is_some_and(is_failure))?;
    last_exception(lines[at + 1..].iter().copied().take_while(|line| log_entry(line).is_none())).map(str::to_owned)
}

/// The last "Error during penetration test", unwrapped, or the exception below it if that says more.
fn console_error(console: &str) -> Option<String> {
    let lines: Vec<&str> = console.lines().collect();
    // It follows the border of the progress box. Inside a box it would be the model speaking.
    let message_of = |line: &str| {
        let outside = line.rsplit('╯').next().filter(|_| !line.starts_with('│'))?;
        Some(outside.trim_start().strip_prefix(RUN_FAILED)?.to_owned())
    };
    let (at, first) = lines.iter().enumerate().rev().find_map(|(at, line)| Some((at, message_of(line)?)))?;
    let below = lines[at + 1..].iter().copied().take_while(|line| !line.starts_with('╭'));
    let wrapped = below.clone().take_while(|line| !line.is_empty() && !line.starts_with(TRACEBACK));
    let message = unwrapped([first.as_str()].into_iter().chain(wrapped.take(MESSAGE_LINES)));
    let exception = last_exception(below).filter(|_| classify(&message).is_none());
    Some(exception.map_or(message, str::to_owned))
}

/// Frames are indented, so the exception is the first line of a traceback that is not.
fn last_exception<'a>(lines: impl Iterator<Item = &'a str>) -> Option<&'a str> {
    let lines: Vec<&str> = lines.collect();
    let at = lines.iter().rposition(|line| line.starts_with(TRACEBACK))?;
    lines[at + 1..].iter().copied().find(|line| !line.is_empty() && !line.starts_with(' '))
}

/// The last box that opens with a known title. Its text is wrapped to the width of the terminal.
fn start_up_failure(console: &str) -> Option<Outage> {
    console.rsplit('╭').find_map(|panel| {
        let inside = panel.split('╰').next()?.lines().filter_map(|line| line.trim().strip_prefix('│'));
        let text = unwrapped(inside.map(|line| line.trim_end_matches('│')));
        let (_, outcome) = START_UP_FAILURES.into_iter().find(|(title, _)| text.starts_with(title))?;
        Some(Outage::new(outcome, &text))
    })
}

fn unwrapped<'a>(lines: impl Iterator<Item = &'a str>) -> String {
    lines.flat_map(str::split_whitespace).collect::<Vec<_>>().join(" ")
}
