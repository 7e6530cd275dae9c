//! What `doctor` found, for a person and for a program.

use std::fmt::Display;
use std::process::ExitCode;

use scanseal_verifier::render::{Page, count};
use serde::Serialize;

/// From the best to the worst.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
enum Status {
    /// There was nothing to check, or no safe way to.
    Skipped,
    Ok,
    /// It works today, but something will or may go wrong.
    Warning,
    /// A scan or a verdict will go wrong until this is mended.
    Failure,
}

#[derive(Serialize)]
pub(super) struct Check {
    check: &'static str,
    status: Status,
    #[serde(skip_serializing_if = "Option::is_none")]
    scanner: Option<String>,
    message: String,
    /// The files, lines or waivers that the message speaks of.
    items: Vec<String>,
    /// What to do next. Every warning and failure has one.
    #[serde(skip_serializing_if = "Option::is_none")]
    hint: Option<String>,
}

impl Check {
    pub(super) fn ok(check: &'static str, message: impl Display) -> Self {
        Self { check, status: Status::Ok, scanner: None, message: message.to_string(), items: Vec::new(), hint: None }
    }

    pub(super) fn skipped(check: &'static str, message: impl Display) -> Self {
        Self { status: Status::Skipped, ..Self::ok(check, message) }
    }

    pub(super) fn warning(check: &'static str, message: impl Display, hint: impl Display) -> Self {
        Self { status: Status::Warning, hint: Some(hint.to_string()), ..Self::ok(check, message) }
    }

    pub(super) fn failure(check: &'static str, message: impl Display, hint: impl Display) -> Self {
        Self { status: Status::Failure, ..Self::warning(check, message, hint) }
    }

    pub(super) fn about(self, items: impl IntoIterator<Item = impl Display>) -> Self {
        Self { items: items.into_iter().map(|item| item.to_string()).collect(), ..self }
    }

    pub(super) fn of_scanner(self, name: &str) -> Self {
        Self { scanner: Some(name.into()), ..self }
    }
}

#[derive(Serialize)]
pub(super) struct Report {
    schema: &'static str,
    /// That of the worst check.
    status: Status,
    checks: Vec<Check>,
}

impl Default for Report {
    fn default() -> Self {
        Self { schema: "scanseal.doctor/v1", status: Status::Ok, checks: Vec::new() }
    }
}

impl Report {
    pub(super) fn add(&mut self, check: Check) {
        self.status = self.status.max(check.status);
        self.checks.push(check);
    }

    pub(super) fn exit_code(&self) -> ExitCode {
        ExitCode::from(u8::from(self.status == Status::Failure))
    }

    pub(super) fn page(&self) -> Page {
        let mut page = Page::default();
        for Check { check, status, message, items, hint, .. } in &self.checks {
            let (style, word) = match status {
                Status::Skipped => (Page::STRONG, "skip"),
                Status::Ok => (Page::GOOD, "ok  "),
                Status::Warning => (Page::UNSURE, "WARN"),
                Status::Failure => (Page::BAD, "FAIL"),
            };
            page.lead(style, word, format_args!("{check:<17} {message}"));
            page.list("", items);
            if let Some(hint) = hint {
                page.field("next", hint);
            }
        }
        let number = |status| self.checks.iter().filter(|check| check.status == status).count();
        let failures = count(number(Status::Failure), "failure");
        let warnings = count(number(Status::Warning), "warning");
        page.gap();
        match self.status {
            Status::Failure => page.lead(Page::BAD, "FAIL", format_args!("{failures} to mend, and {warnings}.")),
            Status::Warning => page.lead(Page::UNSURE, "WARN", format_args!("Nothing failed, with {warnings}.")),
            Status::Ok | Status::Skipped => page.lead(Page::GOOD, "OK", "Found nothing to mend."),
        }
        page
    }
}
