//! The programs of the built-in scanners, and how each is asked for its version.

use std::ffi::OsStr;
use std::os::unix::fs::PermissionsExt as _;
use std::path::{Path, PathBuf};
use std::process::Command;

use scanseal_schemas::policy::definition::{Definition, builtin};

/// Otherwise these ask a server whether there is a newer version.
const OFFLINE: [(&str, &str); 2] = [("TFLINT_DISABLE_VERSION_CHECK", "1"), ("SEMGREP_ENABLE_VERSION_CHECK", "0")];

/// All of this is built in. No word of it comes from a policy.
pub(super) struct Program {
    pub(super) name: &'static str,
    built_in: Definition,
    /// Whether the policy leaves the built-in command as it is.
    has_own_command: bool,
}

impl Program {
    /// The built-in scanner's program that a command starts, if it is the built-in command or begins with the program.
    pub(super) fn started_by(command: &[String]) -> Option<Self> {
        builtin::names().find_map(|scanner| {
            let built_in = Definition::named(scanner);
            let has_own_command = built_in.launch.as_ref().is_some_and(|launch| launch.command == command);
            let name = match scanner {
                "claude-code" => "claude",
                "gemini-cli" => "gemini",
                "gosec" => "golangci-lint",
                same => same,
            };
            let begins_with_it = command.first().is_some_and(|first| first == name);
            (has_own_command || begins_with_it).then_some(Self { name, built_in, has_own_command })
        })
    }

    pub(super) fn install(&self) -> Option<&str> {
        self.built_in.install.as_deref()
    }

    /// The version that the definition was written for, which is the first in its install line.
    pub(super) fn pinned_version(&self) -> Option<&str> {
        let mut numbers = self.install()?.split(|c: char| !c.is_ascii_digit() && c != '.');
        numbers.find(|text| text.split('.').filter(|part| !part.is_empty()).count() == 3)
    }

    /// Another program that it starts.
    pub(super) fn companion(&self) -> Option<&'static str> {
        match self.name {
            "golangci-lint" => Some("go"),
            "strix" => Some("docker"),
            _ => None,
        }
    }

    /// A package that the built-in command loads from beside the program at `path`, and that is not there.
    pub(super) fn missing_package(&self, path: &Path) -> Option<&'static str> {
        let packages = ["@microsoft/eslint-formatter-sarif", "eslint-plugin-security"];
        let real = path.canonicalize().ok().filter(|_| self.name == "eslint" && self.has_own_command)?;
        packages.into_iter().find(|package| !real.ancestors().nth(3).is_some_and(|all| all.join(package).exists()))
    }

    pub(super) fn version_arguments(&self) -> &'static [&'static str] {
        match self.name {
            // It refuses the format if it was installed without its `sarif` extra.
            "bandit" => &["-f", "sarif", "--version"],
            "gitleaks" => &["version"],
            _ => &["--version"],
        }
    }

    /// The built-in variables turn off telemetry, and keep what an agent writes in `scratch`.
    pub(super) fn version_command(&self, path: &Path, scratch: &Path) -> Command {
        let mut command = Command::new(path);
        command.args(self.version_arguments()).envs(OFFLINE);
        let scratch = scratch.to_string_lossy();
        for (name, value) in self.built_in.launch.iter().flat_map(|launch| &launch.env) {
            command.env(name, value.replace("{state}", &scratch).replace("{out}", &scratch));
        }
        command
    }
}

/// A scanner starts in an empty folder, so a relative entry such as `node_modules/.bin` finds nothing. Here it must
/// not either: it would find a file of the work tree.
pub(super) fn find_on(path: &OsStr, name: &str) -> Option<PathBuf> {
    let folders = std::env::split_paths(path).filter(|folder| folder.is_absolute());
    folders.map(|folder| folder.join(name)).find(|file| is_executable(file))
}

pub(super) fn is_executable(file: &Path) -> bool {
    file.metadata().is_ok_and(|metadata| metadata.is_file() && metadata.permissions().mode() & 0o111 != 0)
}

/// The version in the first line of what a program printed. Some builds give none, or only their compiler's.
pub(super) fn version_in(output: &str) -> Option<&str> {
    let line = output.lines().find(|line| !line.trim().is_empty())?;
    let is_number = |part: &str| !part.is_empty() && part.bytes().all(|byte| byte.is_ascii_digit());
    let is_version = |word: &&str| word.split_once('.').is_some_and(|(major, _)| is_number(major));
    line.split_whitespace().map(|word| word.trim_start_matches('v').trim_end_matches(['.', ','])).find(is_version)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn versions_are_read_as_the_programs_print_them() {
        for (output, version) in [
            ("bandit 1.9.4\n  python version = 3.11.7", Some("1.9.4")),
            ("\nv10.17.0\r\n", Some("10.17.0")),
            ("2.1.358 (Claude Code)", Some("2.1.358")),
            ("TFLint version 0.62.1\n+ ruleset.terraform (0.14.1-bundled)", Some("0.62.1")),
            ("CodeQL command-line toolchain release 2.25.6.", Some("2.25.6")),
            ("golangci-lint has version (devel) built with go1.26.2 on 2026-05-06T13:17:41Z", None),
            ("Version: dev\nCheck Bundle: 1.2", None),
        ] {
            assert_eq!(version_in(output), version, "{output}");
        }
    }

    #[test]
    fn every_built_in_command_is_known_as_its_own_scanners() {
        for name in builtin::names() {
            let command = Definition::named(name).launch.expect(name).command;
            let program = Program::started_by(&command).expect(name);
            assert_eq!(program.built_in.name(), name);
            assert!(command.iter().any(|word| word.contains(program.name)), "{name}");
            let pinned = program.pinned_version().expect(name);
            assert_eq!(scanseal_checks::parse_version(pinned).expect(name).to_string(), pinned);
        }
    }
}
