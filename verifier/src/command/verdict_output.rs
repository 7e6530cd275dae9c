//! Where a verdict goes: to stdout, and to the CI platform.

use std::env;
use std::fs::File;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result};
use scanseal_schemas::verdict::full::FullReport;

use super::{Format, print, print_json};
use crate::Judgement;
use crate::render::{self, Detail, github, sarif};

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
enum VerdictFormat {
    /// For a person
    Text,
    /// For a program
    Json,
    /// The judged findings, for code scanning and editors
    Sarif,
}

/// The flags that say where a verdict goes.
#[derive(clap::Args)]
#[command(next_help_heading = "Output")]
pub struct VerdictOutput {
    /// How to print the result
    #[arg(long, value_enum, default_value = "text")]
    format: VerdictFormat,
    /// Also write SCANSEAL_VERDICT and SCANSEAL_RECEIPT_DIGEST to this file, for GitLab's dotenv report
    #[arg(long, value_name = "FILE")]
    dotenv: Option<PathBuf>,
}

impl VerdictOutput {
    pub(crate) fn new(format: Format, dotenv: Option<PathBuf>) -> Self {
        Self { format: if format == Format::Json { VerdictFormat::Json } else { VerdictFormat::Text }, dotenv }
    }

    /// Prints a verdict, and tells the CI platform. `signed` is the digests of the receipts that were just made.
    pub fn verdict(&self, judgement: &Judgement, signed: Option<&str>, detail: Detail) -> Result<ExitCode> {
        let report = judgement.full_report();
        match self.format {
            VerdictFormat::Text => print(render::full_verdict(report, detail))?,
            VerdictFormat::Json => print_json(report)?,
            VerdictFormat::Sarif => print_json(&sarif::log(report))?,
        }
        let digests: Vec<_> = report.receipts.iter().map(|receipt| receipt.digest.as_str()).collect();
        let digest = signed.map_or_else(|| digests.join(","), String::from);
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

fn tell_github(report: &FullReport, digest: &str) -> Result<()> {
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
