//! Results for people and for CI platforms. Other people's text is made inert here, at the last moment.

pub(crate) mod audit_csv;
pub(crate) mod audit_html;
pub(crate) mod audit_text;
pub(crate) mod github;
mod page;
pub(crate) mod sarif;
mod verdict;

pub use page::Page;
pub use verdict::reasons;
#[doc(hidden)]
pub use verdict::{Detail, full_verdict};

pub use crate::compat::verdict;

/// `1 file`, `2 files`.
pub fn count(number: usize, noun: &str) -> String {
    scanseal_schemas::count(number, noun)
}

/// `src/a.py:12`, as far as it is known.
pub fn place(path: Option<impl std::fmt::Display>, line: Option<u64>) -> String {
    match (path, line) {
        (Some(path), Some(line)) => format!("{path}:{line}"),
        (Some(path), None) => path.to_string(),
        (None, _) => "(no file)".into(),
    }
}
