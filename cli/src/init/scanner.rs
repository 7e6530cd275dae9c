//! A chosen scanner.

use anyhow::{Result, ensure};
use scanseal_scanners::{Profile, canonical_name, profile};

/// No program has this name, so a workflow in which it was left cannot pass.
pub(super) const UNKNOWN_COMMAND: &str = "REPLACE--COMMAND";
#[rustfmt::skip]
const NOT_FOR_AN_AGENT: &[&str] = &[
    "**/*.lock", "**/package-lock.json", "**/npm-shrinkwrap.json", "**/pnpm-lock.yaml", "**/go.sum",
    "**/*.{bin,dat,db,sqlite,pdf,zip,gz,tgz,xz,jar,whl,wasm,so,dll,exe,mp3,mp4}",
];

pub(super) struct Scanner {
    pub(super) name: String,
    pub(super) profile: &'static Profile,
}

impl Scanner {
    /// One for each name, however often and in whichever spelling it is given.
    pub(super) fn all_named(names: &[String]) -> Result<Vec<Self>> {
        let mut scanners: Vec<Self> = Vec::new();
        for given in names {
            let name = canonical_name(given);
            ensure!(
                name.starts_with(|c: char| c.is_ascii_alphanumeric())
                    && name.chars().all(|c| c.is_ascii_alphanumeric() || "._+-".contains(c)),
                "`{given}` cannot name a scanner; use letters, digits, `.`, `_`, `+` and `-`"
            );
            let new = Self { profile: profile(&name), name };
            match scanners.iter().find(|old| old.job() == new.job()) {
                Some(old) => {
                    ensure!(old.name == new.name, "`{}` and `{given}` are too alike to name two jobs", old.name)
                }
                None => scanners.push(new),
            }
        }
        Ok(scanners)
    }

    pub(super) fn is_known(&self) -> bool {
        !self.profile.command.is_empty()
    }

    pub(super) fn job(&self) -> String {
        format!("scan-{}", self.name.replace(|c: char| !c.is_ascii_alphanumeric(), "-"))
    }

    /// An agent must read most of the added lines, which it will not do in a lock file and cannot in a binary one.
    pub(super) fn skips(&self) -> &'static [&'static str] {
        if self.profile.agentic { NOT_FOR_AN_AGENT } else { &[] }
    }

    /// The command as one line, which a shell and the action split in the same way.
    pub(super) fn command_line(&self) -> String {
        match self.profile.command {
            [] => format!("{UNKNOWN_COMMAND} {{scope}} {{sarif}}"),
            words => words.iter().map(|word| shell_word(word)).collect::<Vec<_>>().join(" "),
        }
    }
}

/// Unlike the usual quoting, this leaves a placeholder's braces bare: without a comma, a shell does too.
pub(super) fn shell_word(word: &str) -> String {
    let is_plain = !word.is_empty() && word.chars().all(|c| c.is_ascii_alphanumeric() || "{}/._=:+-".contains(c));
    if is_plain { word.into() } else { format!("'{}'", word.replace('\'', r"'\''")) }
}
