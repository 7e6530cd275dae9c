//! Released items that scanseal itself no longer uses.

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use scanseal_schemas::verdict::{Reason, Report};

use crate::Judgement;
use crate::command::{Format, VerdictOutput};
use crate::render::{self, Detail, Page};

impl Judgement {
    /// A new verdict, with one more thing in the way of a pass.
    pub fn with_reason(self, reason: Reason) -> Self {
        self.conclusion.and_against(reason).into()
    }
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
        VerdictOutput::new(self.format, self.dotenv.clone()).verdict(judgement, receipt, Detail::Everything)
    }
}

/// The whole verdict.
pub fn verdict(report: &Report) -> Page {
    render::full_verdict(&report.clone().into(), Detail::Everything)
}
