//! Results go to stdout, and everything else to stderr.

use std::fmt::Display;
use std::io::{self, BufWriter, Write};
use std::process::ExitCode;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use scanseal_schemas::inert;

use crate::Judgement;
use crate::render::{self, Detail, Page};

/// How a result is printed.
#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum Format {
    /// For a person
    Text,
    /// For a program
    Json,
}

impl Format {
    /// Prints a verdict, and gives its exit code.
    pub fn verdict(self, judgement: &Judgement) -> Result<ExitCode> {
        self.result(judgement.full_report(), |report| render::full_verdict(report, Detail::Everything))?;
        Ok(judgement.exit_code())
    }

    /// Prints a result as JSON, or as `text` renders it.
    pub fn result<T: serde::Serialize>(self, result: &T, text: impl FnOnce(&T) -> Page) -> Result<()> {
        match self {
            Self::Text => print(text(result)),
            Self::Json => print_json(result),
        }
    }
}

/// Writes to stdout, in colour only if that is a terminal.
pub fn print(text: impl Display) -> Result<()> {
    let mut stdout = anstream::stdout();
    stdout.write_all(text.to_string().as_bytes()).and_then(|()| stdout.flush()).context("could not write the result")
}

/// Writes JSON to stdout.
pub fn print_json(value: &impl serde::Serialize) -> Result<()> {
    let mut stdout = BufWriter::new(std::io::stdout().lock());
    // JSON is shown in terminals and CI logs too. Its own escapes keep the value, and disarm the text.
    for character in serde_json::to_string_pretty(value)?.replace("##", "#\\u0023").chars().chain(['\n']) {
        match character {
            '\u{7f}'..='\u{9f}' | '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}' => {
                write!(stdout, "\\u{:04x}", u32::from(character))
            }
            _ => stdout.write_all(character.encode_utf8(&mut [0; 4]).as_bytes()),
        }
        .context("could not write the result")?;
    }
    stdout.flush().context("could not write the result")
}

/// Says one line on stderr.
pub fn tell(text: impl Display) {
    let _ = writeln!(anstream::stderr(), "scanseal: {}", inert(&text.to_string()));
}

/// The end of `main`: an error is printed with its causes, and exits with 2.
pub fn exit(result: Result<ExitCode>) -> ExitCode {
    result.unwrap_or_else(|error| {
        // Whoever pipes a result into `head` has seen what they wanted.
        if error.downcast_ref::<io::Error>().is_none_or(|cause| cause.kind() != io::ErrorKind::BrokenPipe) {
            let mut page = Page::default();
            page.lead(Page::BAD, "error:", format_args!("{error:#}"));
            let _ = write!(anstream::stderr(), "{page}");
        }
        ExitCode::from(2)
    })
}

/// A bar on stderr that shows only on a terminal, and only once the work has taken a while.
pub struct ProgressBar {
    bar: indicatif::ProgressBar,
    start: Instant,
}

impl ProgressBar {
    /// `what` names the things that are counted.
    pub fn new(what: &'static str) -> Self {
        let style = indicatif::ProgressStyle::with_template("{bar:30} {human_pos}/{human_len} {prefix}");
        let bar =
            indicatif::ProgressBar::no_length().with_prefix(what).with_finish(indicatif::ProgressFinish::AndClear);
        Self { bar: bar.with_style(style.expect("the template is valid")), start: Instant::now() }
    }

    /// Moves the bar.
    pub fn set(&self, done: u64, total: u64) {
        if done.is_multiple_of(64) && self.start.elapsed() > Duration::from_millis(300) {
            self.bar.set_length(total);
            self.bar.set_position(done);
        }
    }
}
