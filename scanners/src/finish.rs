//! Whether a scan ran to its end.

use crate::text::short;
use crate::{Scan, profile, strix};

/// How a scan ended, by its own files and its exit code.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Finish {
    Completed,
    /// Strix completed but its wrapper failed afterwards, as the sentence says.
    CompletedDespite(String),
    /// One sentence with the cause.
    Unfinished(String),
}

impl Scan {
    /// `exit_code` is absent for a process that a signal ended.
    pub fn finish(&self, scanner: &str, exit_code: Option<i32>) -> Finish {
        let ending = match exit_code {
            Some(code) => format!("exited with code {code}"),
            None => "was ended by a signal, or never started".into(),
        };
        if let Some(fault) = self.faults.first() {
            return Finish::Unfinished(format!("{} {}.", fault.file, fault.why));
        }
        let deciding = self.runs.last();
        if let Some(run) = deciding.filter(|run| run.status != strix::COMPLETED) {
            let (folder, status) = (&run.folder, short(&run.status));
            return Finish::Unfinished(format!("{folder}/{} has the status `{status}`.", strix::RECORD));
        }
        if let Some(failure) = self.failures.first() {
            return Finish::Unfinished(failure.clone());
        }

        let named = if deciding.is_some() { strix::NAME } else { scanner };
        let is_findings_code = exit_code.is_some_and(|code| profile(named).findings_exit_codes.contains(&code));
        let has_findings = !self.records.is_empty() || self.has_complaints;
        let is_expected = exit_code == Some(0) || (is_findings_code && has_findings);
        let problem = match deciding {
            Some(_) if is_expected => return Finish::Completed,
            Some(_) if self.disagreements.is_empty() => {
                return Finish::CompletedDespite(format!("Strix's run completed, but the command {ending}."));
            }
            Some(_) => "and its files disagree",
            None if profile(scanner).agentic => "and left no run folder",
            None if !self.has_sarif => "and wrote no SARIF",
            None if is_expected => return Finish::Completed,
            None if is_findings_code => "and reported no finding to explain it",
            None => "so it did not finish",
        };
        Finish::Unfinished(format!("{scanner} {ending}, {problem}."))
    }
}
