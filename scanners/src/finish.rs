//! Whether a scan ran to its end, and whether an outage is why it did not.

use scanseal_schemas::policy::definition::{Channel, Definition, Means, OutputFormat};
use scanseal_schemas::receipt::Outcome;

use crate::message::rule_for;
use crate::outage::Outage;
use crate::scan::Scan;
use crate::text::{short, uncoloured};
use crate::{json, strix};

/// A program that gives up says so in its last lines.
const LAST_LINES: usize = 5;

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
    #[doc(hidden)]
    pub fn finish_as(&self, scanner: &Definition, exit_code: Option<i32>) -> Finish {
        let is_one_of = |codes: &[i32]| exit_code.is_some_and(|code| codes.contains(&code));
        let had_nothing_to_check = is_one_of(&scanner.empty_exit_codes) && !scanner.is_agent();
        if let Some(sentence) = self.cause_in_files(had_nothing_to_check) {
            return Finish::Unfinished(sentence);
        }

        let deciding = self.runs.last().filter(|_| !scanner.answers());
        let is_findings_code = match deciding {
            // A wrapper of another name passes on Strix's own code.
            Some(_) if !scanner.is_agent() => is_one_of(&Definition::named(strix::NAME).finding_exit_codes),
            _ => is_one_of(&scanner.finding_exit_codes),
        };
        let is_expected = exit_code == Some(0) || (is_findings_code && self.has_results);
        let ending = match exit_code {
            Some(code) => format!("exited with code {code}"),
            None => "could not start or was killed".into(),
        };
        let problem = match deciding {
            Some(_) if is_expected => return Finish::Completed,
            Some(_) if self.disagreements.is_empty() => {
                return Finish::CompletedDespite(format!("Strix's run completed, but the command {ending}."));
            }
            Some(_) => "and its files disagree",
            None if scanner.answers() && self.review.is_none() => &format!("and left no records of {}", scanner.format),
            None if scanner.answers() && is_expected => return Finish::Completed,
            None if scanner.answers() => "although it gave an answer",
            None if scanner.is_agent() => "and left no run folder",
            None if had_nothing_to_check => return Finish::Completed,
            None if !self.has_sarif => "and wrote no SARIF",
            None if is_expected => return Finish::Completed,
            None if is_findings_code => "and reported no finding to explain it",
            None => "so its SARIF may be incomplete",
        };
        let skipped = self.skips().first().map(|skip| format!("; {}", skip.clause())).unwrap_or_default();
        Finish::Unfinished(format!("It {ending}, {problem}{skipped}."))
    }

    /// A scanner with nothing to check may leave an empty file, as it does when its output is redirected.
    fn cause_in_files(&self, may_be_empty: bool) -> Option<String> {
        if let Some(fault) = self.faults.iter().find(|fault| !(may_be_empty && fault.why == json::EMPTY)) {
            return Some(format!("{} {}.", fault.file, fault.why));
        }
        if let Some(run) = self.runs.last().filter(|run| run.status != strix::COMPLETED) {
            return Some(format!("{}/{} has the status `{}`.", run.folder, strix::RECORD, short(&run.status)));
        }
        self.failure.clone()
    }

    /// Why an unfinished scan ended, from its notices and from the ends of the console output and of the deciding
    /// Strix run's log.
    #[doc(hidden)]
    pub fn outage_as(&self, scanner: &Definition, console: &str, run_log: &str) -> Option<Outage> {
        let console = uncoloured(console);
        let is_strix = scanner.format == OutputFormat::Strix || !self.runs.is_empty();
        let of_strix = is_strix.then(|| strix::outage(self.runs.last(), &console, run_log)).flatten();
        of_strix.or_else(|| self.reported_outage.clone()).or_else(|| last_words(scanner, &console))
    }
}

/// Scanners print the code that they scan, so only their own known last words count.
fn last_words(scanner: &Definition, console: &str) -> Option<Outage> {
    let means_outage = |line: &&str| {
        rule_for(scanner, Channel::Console, b"", line.as_bytes()).is_some_and(|rule| rule.means == Means::Outage)
    };
    let mut last_lines = console.lines().rev().filter(|line| !line.trim().is_empty()).take(LAST_LINES);
    last_lines.find(means_outage).map(|line| Outage::new(Outcome::ProviderUnavailable, line))
}
