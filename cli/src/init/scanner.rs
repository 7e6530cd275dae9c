//! A chosen scanner.

use anyhow::{Result, ensure};
use scanseal_schemas::RepoPath;
use scanseal_schemas::policy::Patterns;
use scanseal_schemas::policy::definition::{Definition, builtin, tool_name};

use super::glob::literal;
use super::survey::{File, Survey};

pub(super) struct Scanner {
    pub(super) definition: Definition,
    /// Why `init` chose it, if the user did not.
    pub(super) proposed_for: Option<String>,
}

impl Scanner {
    pub(super) fn named(given: &str) -> Self {
        let name = tool_name(given);
        let built_in = builtin::known_as(&name).and_then(Definition::recommended);
        Self { definition: built_in.unwrap_or_else(|| Definition::named(&name)), proposed_for: None }
    }

    /// One for each name, however often and in whichever spelling it is given.
    pub(super) fn all_named(names: &[String]) -> Result<Vec<Self>> {
        let mut scanners: Vec<Self> = Vec::new();
        for given in names {
            let new = Self::named(given);
            let name = new.name();
            ensure!(
                name.starts_with(|c: char| c.is_ascii_alphanumeric())
                    && name.chars().all(|c| c.is_ascii_alphanumeric() || "._+-".contains(c)),
                "`{given}` cannot name a scanner; use letters, digits, `.`, `_`, `+` and `-`"
            );
            if scanners.iter().all(|old| old.name() != name) {
                scanners.push(new);
            }
        }
        Ok(scanners)
    }

    pub(super) fn name(&self) -> &str {
        self.definition.name()
    }

    pub(super) fn is_known(&self) -> bool {
        self.definition.launch.is_some()
    }

    /// Its `paths`. With none it answers for every file.
    pub(super) fn globs(&self) -> &[String] {
        self.definition.rule.paths.as_ref().map_or(&[], Patterns::texts)
    }

    pub(super) fn reads(&self, file: &File) -> bool {
        file.is_admitted() && self.definition.rule.takes(&file.path)
    }

    /// Adds the Python scripts with no ending to its `paths`, if its command can be given them.
    pub(super) fn with_scripts_of(mut self, survey: &Survey) -> Result<Self> {
        let takes_scripts =
            self.definition.launch.as_ref().is_some_and(|launch| launch.command.contains(&"{scripts}".into()));
        if takes_scripts && self.definition.rule.takes(&RepoPath::new("a.py")) {
            let is_python = |file: &&File| file.interpreter.as_ref().is_some_and(|name| name.starts_with("python"));
            let scripts = survey.files.iter().filter(is_python).filter(|file| !file.path.file_name().contains(&b'.'));
            let paths = self.globs().iter().cloned().chain(scripts.map(|file| literal(file.path.as_bytes())));
            self.definition.rule.paths = Some(Patterns::try_from(paths.collect::<Vec<_>>())?);
        }
        Ok(self)
    }

    pub(super) fn install(&self) -> Option<&str> {
        self.definition.install.as_deref()
    }

    /// The install line for a script. Under `set -e` alone, a shell goes on when the `A` of `A && B` fails.
    pub(super) fn install_or_exit(&self) -> Option<String> {
        self.install().map(|line| if line.contains("&&") { format!("{{ {line}; }} || exit") } else { line.into() })
    }
}
