//! What a test expects of a verdict.

use scanseal_schemas::verdict::full::{FullNote, FullReport};

use super::names;

pub(crate) trait Expect {
    /// Checks the verdict and every reason's code, as in `refused stale.head`.
    fn is(&self, expected: &str) -> &FullReport;
    /// The paths of all reasons.
    fn paths(&self) -> Vec<String>;
    fn note(&self, code: &str) -> Option<&FullNote>;
    /// Where the blocking findings are, as in `a.py:2 b.py:0`.
    fn blocking(&self) -> String;
    /// Checks that the first reason's message has these words.
    fn says(&self, words: &str) -> &FullReport;
    /// The same for its hint.
    fn advises(&self, words: &str) -> &FullReport;
    /// Checks the two values that the first reason compares.
    fn compares(&self, expected: impl ToString, actual: impl ToString) -> &FullReport;
    /// Checks every note's code and files, as in `scope.deleted a.py b.py; scan.retried`.
    fn notes(&self, expected: &str) -> &FullReport;
    /// The class of each finding, as in `blocking baseline`.
    fn classes(&self) -> String;
}

impl Expect for FullReport {
    #[track_caller]
    fn is(&self, expected: &str) -> &FullReport {
        let words = [self.verdict.as_str()].into_iter().chain(self.reasons.iter().map(|reason| reason.code.as_str()));
        assert_eq!(words.collect::<Vec<_>>().join(" "), expected, "{self:#?}");
        self
    }

    fn paths(&self) -> Vec<String> {
        self.reasons.iter().flat_map(|reason| names(&reason.paths)).collect()
    }

    fn note(&self, code: &str) -> Option<&FullNote> {
        self.notes.iter().find(|note| note.code.to_string() == code)
    }

    #[track_caller]
    fn blocking(&self) -> String {
        let findings = self.findings.iter().map(|full| &full.finding);
        let places: Vec<_> = findings
            .filter(|finding| finding.class.as_str() == "blocking")
            .map(|finding| format!("{}:{}", finding.path.as_ref().unwrap(), finding.line.unwrap_or(0)))
            .collect();
        self.is(if places.is_empty() { "pass" } else { "fail finding.blocking" });
        places.join(" ")
    }

    #[track_caller]
    fn says(&self, words: &str) -> &FullReport {
        assert!(self.reasons[0].message.contains(words), "no `{words}` in {:#?}", self.reasons);
        self
    }

    #[track_caller]
    fn advises(&self, words: &str) -> &FullReport {
        assert!(self.reasons[0].hint.contains(words), "no `{words}` in {:#?}", self.reasons);
        self
    }

    #[track_caller]
    fn compares(&self, expected: impl ToString, actual: impl ToString) -> &FullReport {
        let reason = &self.reasons[0];
        assert_eq!((&reason.expected, &reason.actual), (&Some(expected.to_string()), &Some(actual.to_string())));
        self
    }

    #[track_caller]
    fn notes(&self, expected: &str) -> &FullReport {
        let outline = |note: &FullNote| [vec![note.code.to_string()], names(&note.paths)].concat().join(" ");
        assert_eq!(Vec::from_iter(self.notes.iter().map(outline)).join("; "), expected, "{:#?}", self.notes);
        self
    }

    fn classes(&self) -> String {
        Vec::from_iter(self.findings.iter().map(|full| full.finding.class.as_str())).join(" ")
    }
}
