//! Results go to stdout, and everything else to stderr.

use std::env;
use std::fmt::Display;
use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use scanseal_schemas::inert;
use scanseal_schemas::verdict::{Code, Reason, Report};

use crate::Judgement;
use crate::render::{self, Page, github};

/// How a result is printed.
#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum Format {
    /// For a person
    Text,
    /// For a program
    Json,
}

/// Where a verdict goes.
#[derive(clap::Args)]
#[command(next_help_heading = "Output")]
pub struct Output {
    /// How to print the result
    #[arg(long, value_enum, default_value = "text")]
    pub format: Format,
    /// Also write SCANSEAL_VERDICT and SCANSEAL_RECEIPT_DIGEST to this file, for GitLab's dotenv report
    #[arg(long, value_name = "FILE")]
    dotenv: Option<PathBuf>,
}

impl Output {
    /// Prints a verdict, and tells the CI platform. `receipt` is the digest of one that was just signed.
    pub fn verdict(&self, judgement: &Judgement, receipt: Option<&str>) -> Result<ExitCode> {
        let report = judgement.report();
        self.format.verdict(judgement)?;
        let digests: Vec<_> = report.receipts.iter().map(|receipt| receipt.digest.as_str()).collect();
        let digest = receipt.map_or_else(|| digests.join(","), String::from);
        if super::ci::is_github() {
            tell_github(report, &digest)?;
        }
        if let Some(path) = &self.dotenv {
            let lines = format!("SCANSEAL_VERDICT={}\nSCANSEAL_RECEIPT_DIGEST={digest}\n", report.verdict);
            std::fs::write(path, lines).with_context(|| format!("could not write {}", path.display()))?;
        }
        Ok(judgement.exit_code())
    }
}

impl Format {
    /// Prints a verdict, and gives its exit code.
    pub fn verdict(self, judgement: &Judgement) -> Result<ExitCode> {
        self.result(judgement.report(), render::verdict)?;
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

fn tell_github(report: &Report, digest: &str) -> Result<()> {
    let append = |variable, text: String| match env::var_os(variable).filter(|path| !path.is_empty()) {
        Some(path) => File::options()
            .append(true)
            .create(true)
            .open(&path)
            .and_then(|mut file| file.write_all(text.as_bytes()))
            .with_context(|| format!("could not write {variable} ({})", Path::new(&path).display())),
        None => Ok(()),
    };
    let _ = write!(anstream::stderr(), "{}", github::annotations(report));
    append("GITHUB_OUTPUT", format!("verdict={}\nreceipt-digest={digest}\n", report.verdict))?;
    append("GITHUB_STEP_SUMMARY", github::summary(report))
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

/// A log that is damaged, shorter or different has a code, and is a refusal. One that cannot be reached stays an error.
pub fn ledger_reason(code: Option<Code>, error: impl std::error::Error + Send + Sync + 'static) -> Result<Reason> {
    let Some(code) = code else { return Err(error.into()) };
    let hint = match code {
        Code::LedgerRollback | Code::LedgerFork => {
            "Keep both copies, and find out who could write to the log. Receipts may have been removed."
        }
        Code::ReceiptUntrusted => "If the signer is yours, name it with --trusted-key or in --policy.",
        _ => "Keep this copy for study. Restore the ledger from a backup, or pull a new one from its shared home.",
    };
    Ok(Reason::new(code, error.to_string(), hint))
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
