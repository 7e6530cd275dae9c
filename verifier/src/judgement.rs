//! A verdict, as this crate hands it out.

use std::process::ExitCode;
use std::sync::OnceLock;

use scanseal_checks::Conclusion;
use scanseal_schemas::verdict::full::FullReport;
use scanseal_schemas::verdict::{Reason, Report};

/// A verdict that the checks reached. It cannot be edited, or read from a file.
#[derive(Debug)]
pub struct Judgement {
    pub(crate) conclusion: Conclusion,
    report: OnceLock<Report>,
}

impl Judgement {
    /// A refusal for one reason.
    pub fn refusal(reason: Reason) -> Self {
        Conclusion::against(reason).into()
    }

    /// The verdict and all that led to it.
    pub fn report(&self) -> &Report {
        self.report.get_or_init(|| self.full_report().into())
    }

    /// The same with the fields and notes that [`Report`] lacks.
    #[doc(hidden)]
    pub fn full_report(&self) -> &FullReport {
        self.conclusion.report()
    }

    /// The code with which the process should exit.
    pub fn exit_code(&self) -> ExitCode {
        self.full_report().verdict.exit_code().into()
    }
}

#[doc(hidden)]
impl From<Conclusion> for Judgement {
    fn from(conclusion: Conclusion) -> Self {
        Self { conclusion, report: OnceLock::new() }
    }
}
