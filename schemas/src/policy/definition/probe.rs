//! Probes: known-bad text that is appended to a copy of a file, and that the scanner must report.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::content::{encode_like, lossy_text};
use crate::policy::Patterns;

/// One kind of file, and the text that must be reported in it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Probe {
    pub paths: Patterns,
    /// Taken out of `paths`.
    #[serde(default)]
    pub exclude: Patterns,
    /// `{n}` in it becomes a number that no other file's probe has, for languages in which names must be unique.
    pub append: String,
    /// The rule that must report it; any rule if absent.
    pub rule: Option<String>,
}

/// The value of `probes`.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(untagged, expecting = "`probes` is true, false, or a list such as [{ paths = [\"**/*.py\"], append = \"…\" }]")]
pub(super) enum ProbeChoice {
    /// `true` takes the built-in scanner's own.
    BuiltIn(bool),
    Listed(Vec<Probe>),
}

impl Probe {
    pub fn names(&self, path: &crate::RepoPath) -> bool {
        self.paths.matches(path) && !self.exclude.matches(path)
    }

    /// The bytes to add to a file, in its own encoding and line endings. A scanner that cannot read those must not be
    /// able to skip to a probe that it can.
    pub fn bytes_after(&self, content: &[u8], number: usize) -> Vec<u8> {
        let text = lossy_text(content);
        let ending = line_ending(&text);
        let mut added = String::new();
        if !text.ends_with(['\n', '\r']) {
            added += ending;
        }
        for line in self.append.replace("{n}", &number.to_string()).lines() {
            added.extend([line, ending]);
        }
        encode_like(content, &added)
    }

    /// The line, counted from 1, on which a probe starts in a file with this content.
    pub fn first_line_after(content: &[u8]) -> u64 {
        let text = lossy_text(content);
        let last_of_ending = if line_ending(&text) == "\r" { '\r' } else { '\n' };
        text.split_terminator(last_of_ending).count() as u64 + 1
    }
}

/// The ending of the last line that has one.
fn line_ending(text: &str) -> &'static str {
    match text.rfind(['\r', '\n']).map(|end| &text[..=end]) {
        Some(lines) if lines.ends_with("\r\n") => "\r\n",
        Some(lines) if lines.ends_with('\r') => "\r",
        _ => "\n",
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn probe() -> Probe {
        Probe { paths: Patterns::default(), exclude: Patterns::default(), append: "p{n}\nq".into(), rule: None }
    }

    #[test]
    fn a_probe_stands_on_lines_of_its_own_with_the_files_endings() {
        for (content, added, line) in [
            ("a\n", "p7\nq\n", 2),
            ("a\nb", "\np7\nq\n", 3),
            ("a\r\nb", "\r\np7\r\nq\r\n", 3),
            ("a\rb\r", "p7\rq\r", 3),
            ("\u{feff}a\n\n", "p7\nq\n", 3),
        ] {
            assert_eq!(probe().bytes_after(content.as_bytes(), 7), added.as_bytes(), "{content:?}");
            assert_eq!(Probe::first_line_after(content.as_bytes()), line, "{content:?}");
        }
    }

    #[test]
    fn a_probe_takes_the_files_encoding() {
        assert_eq!(probe().bytes_after(b"\xff\xfea\0\n\0", 7), b"p\x007\0\n\0q\0\n\0");
        assert_eq!(probe().bytes_after(b"\xfe\xff\0a\0\n", 7), b"\0p\x007\0\n\0q\0\n");
        assert_eq!(probe().bytes_after(b"a\0\n\0", 7), b"p\x007\0\n\0q\0\n\0");
        assert!(probe().bytes_after(b"\xff\xfe\0\0\n\0\0\0", 7).starts_with(b"p\0\0\x007\0\0\0"));
        assert!(probe().bytes_after(b"\0\0\0a\0\0\0\n", 7).starts_with(b"\0\0\0p\0\0\x007"));
        assert_eq!(Probe::first_line_after(b"\xff\xfea\0\n\0"), 2);
    }
}
