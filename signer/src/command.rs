//! The scanner's command line, with its placeholders filled in. No shell is involved.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::{Path, PathBuf};
use std::process::Command;

use scanseal_schemas::SECRET_VARIABLES;

/// The values of one try.
pub(crate) struct Placeholders<'a> {
    pub(crate) scope: &'a Path,
    pub(crate) out: PathBuf,
    pub(crate) instruction: &'a str,
    pub(crate) cwd: &'a Path,
}

/// Whether any word has `{name}` in it.
pub(crate) fn uses(words: &[OsString], name: &str) -> bool {
    words.iter().any(|word| word.to_string_lossy().contains(&format!("{{{name}}}")))
}

impl Placeholders<'_> {
    pub(crate) fn report(&self) -> PathBuf {
        self.out.join("report.md")
    }

    /// The command, to start in `{out}`.
    pub(crate) fn command(&self, words: &[OsString]) -> Command {
        let mut words = words.iter().map(|word| self.fill(word));
        let program = words.next().unwrap_or_default();
        // `./scan.sh` means what it would mean where it was typed.
        let is_path = program.as_bytes().contains(&b'/');
        let mut command = Command::new(if is_path { self.cwd.join(program).into() } else { program });
        command.args(words).current_dir(&self.out).env("PWD", &self.out);
        command.envs(self.values().map(|(name, value)| (format!("SCANSEAL_{}", name.to_uppercase()), value)));
        for name in SECRET_VARIABLES {
            command.env_remove(name);
        }
        command
    }

    /// One pass, so that a file of the change that is called `{out}` stays a name within `{instruction}`.
    pub(crate) fn fill(&self, word: &OsStr) -> OsString {
        let values = self.values().map(|(name, value)| (format!("{{{name}}}"), value));
        let (mut filled, mut rest) = (Vec::new(), word.as_bytes());
        while !rest.is_empty() {
            let found = values.iter().find(|(pattern, _)| rest.starts_with(pattern.as_bytes()));
            let (taken, put) = found.map_or((1, &rest[..1]), |(pattern, value)| (pattern.len(), value.as_bytes()));
            filled.extend_from_slice(put);
            rest = &rest[taken..];
        }
        OsString::from_vec(filled)
    }

    fn values(&self) -> [(&'static str, OsString); 6] {
        [
            ("scope", self.scope.into()),
            ("out", self.out.clone().into()),
            ("sarif", self.out.join("results.sarif").into()),
            ("report", self.report().into()),
            ("instruction", self.instruction.into()),
            ("cwd", self.cwd.into()),
        ]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn values_are_not_filled_in_again() {
        let values =
            Placeholders { scope: "/s".as_ref(), out: "/o".into(), instruction: "read {out}", cwd: "/c".as_ref() };
        assert_eq!(values.fill("{instruction} --in={scope}/a {other} {".as_ref()), "read {out} --in=/s/a {other} {");
    }
}
