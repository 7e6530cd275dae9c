//! Decides which findings from outside an answer's list count. Most only repeat one that is in it.

use scanseal_schemas::answer::QuotedFinding;
use scanseal_schemas::verdict::Severity;

use super::message::{Answer, Aside};
use super::quote::Quotable;

/// Gives the content of the file that the model means by a path.
type Code<'a> = &'a dyn Fn(&str) -> Option<Vec<u8>>;

/// Whether it has a true quote, and says something that `listed` lacks or rates lower.
pub(super) fn adds_to(listed: &[QuotedFinding], aside: &Aside, code: Code) -> bool {
    let finding = &aside.finding;
    let Some(file) = code(&finding.path).map(|content| Quotable::new(&content, Vec::new())) else { return false };
    let Some(line) = file.line_of(&finding.quote, finding.line) else { return false };
    let mut as_severe = listed
        .iter()
        .filter(|other| other.severity >= finding.severity && is_same_file(&other.path, &finding.path, code));
    // Its quote is just any changed line, so it counts only as an alarm that no finding explains.
    if aside.rates_the_file {
        return finding.severity >= Severity::High && as_severe.next().is_none();
    }
    // With no line of its own, a quote such as `}` may mean any line that has it.
    let is_meant =
        |other: u64| other == line || file.line_of(&finding.quote, finding.line.or(Some(other))) == Some(other);
    // A line of its own beside the quote may be the changed one that causes the flaw.
    let cause = finding.line.filter(|&stated| stated != line);
    let alike = as_severe.filter(|other| cause.is_none() || cause == other.line);
    !alike.filter_map(|other| file.line_of(&other.quote, other.line)).any(is_meant)
}

/// A model may think better of a draft, so a finished answer has the last word on each file that it lists.
pub(super) fn overrules(answer: &Answer, draft: &Aside, code: Code) -> bool {
    answer.finished && answer.files.iter().any(|file| is_same_file(&file.path, &draft.finding.path, code))
}

/// A model may spell a path from the root in one place, and as it is listed in another.
fn is_same_file(one: &str, other: &str, code: Code) -> bool {
    let [one, other] = [one, other].map(|path| path.trim_start_matches("./"));
    let ends_in = |full: &str, short: &str| full.starts_with('/') && full.ends_with(&format!("/{short}"));
    one == other || ((ends_in(one, other) || ends_in(other, one)) && code(one) == code(other))
}
