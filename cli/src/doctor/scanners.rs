//! Whether each scanner is installed, and in which version. A policy's own `command` is looked for, and never run.

use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::Result;
use scanseal_checks::parse_version;
use scanseal_schemas::RepoPath;
use scanseal_schemas::manifest::Mode;
use scanseal_schemas::policy::POLICY_FOLDER;
use scanseal_schemas::policy::definition::{Definition, Launch, builtin};
use scanseal_signer::Interrupts;
use scanseal_signer::rehearsal::{self, Answer};

use super::policy::Found;
use super::program::{Program, find_on, is_executable, version_in};
use super::report::{Check, Report};
use super::repository::Repository;

const CHECK: &str = "scanner";

pub(super) fn check(found: &Found, repository: &Repository, timeout: Duration, report: &mut Report) -> Result<()> {
    let interrupts = &Interrupts::catch()?;
    let definitions = found.policy.definitions();
    // Side by side, since a Python program can take seconds to say its version.
    let checks: Vec<_> = std::thread::scope(|scope| {
        let start = |definition| {
            let scanner = Scanner { definition, is_trusted: found.is_trusted, timeout, interrupts };
            scope.spawn(move || scanner.judge())
        };
        let threads: Vec<_> = definitions.iter().map(start).collect();
        threads
            .into_iter()
            .map(|thread| thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
            .collect()
    });
    anyhow::ensure!(!interrupts.arrive_within(Duration::ZERO), "interrupted");
    for (scanner, check) in definitions.iter().zip(checks) {
        report.add(check.of_scanner(scanner.name()));
        let missing = Vec::from_iter(scanner.launch.iter().flat_map(|launch| missing_files(launch, found, repository)));
        if !missing.is_empty() {
            let message = format!("{}'s command names files that it will not be given, or cannot run.", scanner.name());
            let hint =
                "Keep them in .scanseal/, make a script executable, and merge them. A command gets no other file.";
            report.add(Check::failure("scanner.files", message, hint).about(missing).of_scanner(scanner.name()));
        }
    }
    Ok(())
}

struct Scanner<'a> {
    definition: &'a Definition,
    is_trusted: bool,
    timeout: Duration,
    interrupts: &'a Interrupts,
}

impl Scanner<'_> {
    fn judge(&self) -> Check {
        let name = self.definition.name();
        let Some(launch) = &self.definition.launch else {
            let message = format!("{name} has no command, so `scanseal check` cannot start it.");
            let hint = "Give it a `command` in the policy, unless you start it with `scanseal run`.";
            return Check::warning(CHECK, message, hint);
        };
        if launch.env.contains_key("PATH") {
            return Check::skipped(CHECK, format!("The policy gives {name} a PATH of its own, which is not searched."));
        }
        let program = Program::started_by(&launch.command);
        let word = program.as_ref().map_or(launch.command[0].as_str(), |program| program.name);
        if own_file(word).is_some() {
            return Check::ok(CHECK, format!("{name} is started by {word}, which was not run."));
        }
        let Some(path) = locate(word) else {
            let whose = if word == name { String::new() } else { format!(", which starts {name},") };
            return Check::failure(CHECK, format!("{word}{whose} was not found."), self.remedy(program.as_ref()));
        };
        match &program {
            Some(program) => self.judge_installed(program, &path),
            None => Check::ok(CHECK, format!("{name} is started by {}, which was not run.", path.display())),
        }
    }

    fn judge_installed(&self, program: &Program, path: &Path) -> Check {
        let name = self.definition.name();
        if let Some(companion) = program.companion().filter(|companion| locate(companion).is_none()) {
            let message = format!("{name} needs {companion}, which was not found.");
            return Check::failure(CHECK, message, format!("Install {companion}, and put it on PATH."));
        }
        if let Some(package) = program.missing_package(path) {
            let message = format!("{package} is not installed beside {}.", path.display());
            return Check::failure(CHECK, message, self.remedy(Some(program)));
        }
        let question = format!("`{} {}`", program.name, program.version_arguments().join(" "));
        match rehearsal::ask(|scratch| program.version_command(path, scratch), self.timeout, self.interrupts) {
            Ok(Answer::Printed(output)) => self.judge_version(program, version_in(&output)),
            Ok(Answer::Failed(code, said)) => {
                let ending = code.map_or("did not run to its end".into(), |code| format!("exited with {code}"));
                Check::failure(CHECK, format!("{question} {ending}. {said}"), self.remedy(Some(program)))
            }
            Ok(Answer::TimedOut) => Check::failure(
                CHECK,
                format!("{question} gave no answer in {}.", humantime::format_duration(self.timeout)),
                "Run it yourself to see what it waits for. On a slow machine, raise --timeout.",
            ),
            Err(error) => Check::failure(
                CHECK,
                format!("{name} cannot be started: {error:#}"),
                "A scan needs /bin/sh, and a temporary folder that it can write to; TMPDIR names another.",
            ),
        }
    }

    fn judge_version(&self, program: &Program, text: Option<&str>) -> Check {
        let name = self.definition.name();
        let wanted = self.definition.rule.versions.as_ref();
        let Some((text, version)) = text.and_then(|text| Some((text, parse_version(text)?))) else {
            let message = format!("{name} is installed, and this build does not state its version.");
            let Some(wanted) = wanted else { return Check::ok(CHECK, message) };
            let message = format!("{message} The policy demands {wanted}, so its scans may be refused.");
            return Check::warning(CHECK, message, self.remedy(Some(program)));
        };
        let pinned = program.pinned_version().and_then(parse_version);
        let is_policys_choice = self.definition.install.as_deref().is_some_and(|line| line.contains(text));
        match (wanted, pinned) {
            (Some(wanted), _) if !wanted.matches(&version) => {
                let message = format!("{name} is {text}, and the policy demands {wanted}, so its scans are refused.");
                Check::failure(CHECK, message, self.remedy(Some(program)))
            }
            (None, Some(pinned))
                if !is_policys_choice && (pinned.major, pinned.minor) != (version.major, version.minor) =>
            {
                let message = format!("{name} is {text}, and its definition is for {pinned}, so verdicts may differ.");
                Check::warning(CHECK, message, self.remedy(Some(program)))
            }
            _ => Check::ok(CHECK, format!("{name} {text}.")),
        }
    }

    fn remedy(&self, program: Option<&Program>) -> String {
        let is_inherited = |line| builtin::names().any(|name| Definition::named(name).install.as_ref() == Some(line));
        if let Some(own) = self.definition.install.as_ref().filter(|&line| self.is_trusted && !is_inherited(line)) {
            return format!("Run: {own}");
        }
        let pinned = program.and_then(Program::pinned_version).and_then(parse_version);
        let is_for_this_machine = |line: &str| {
            !line.contains("/releases/download/") || cfg!(all(target_os = "linux", target_arch = "x86_64"))
        };
        match (program.and_then(Program::install).zip(pinned), &self.definition.rule.versions) {
            (Some((_, pinned)), Some(wanted)) if !wanted.matches(&pinned) => {
                format!("Install a version that matches {wanted}, or change `versions` in the policy.")
            }
            (Some((line, _)), _) if is_for_this_machine(line) => format!("Run: {line}"),
            (Some((_, pinned)), _) => format!("Install version {pinned} for this platform, and put it on PATH."),
            (None, _) => "Install it and put it on PATH, or correct `command` in the policy.".into(),
        }
    }
}

fn locate(word: &str) -> Option<PathBuf> {
    match word.starts_with('/') {
        true => Some(PathBuf::from(word)).filter(|path| is_executable(path)),
        false => find_on(&std::env::var_os("PATH")?, word),
    }
}

/// The path below `{cwd}` of a program that is given by one.
fn own_file(program: &str) -> Option<&str> {
    let path = program.strip_prefix("{cwd}/").or(Some(program).filter(|word| word.contains('/')))?;
    (!path.starts_with('/')).then(|| path.trim_start_matches("./"))
}

/// The wrapper scripts and rule files that a command names, and that `{cwd}` will not hold.
fn missing_files<'a>(launch: &'a Launch, found: &Found, repository: &Repository) -> Vec<&'a str> {
    let words = launch.command[1..].iter().chain(launch.env.values());
    let is_plain = |path: &&str| path.starts_with(POLICY_FOLDER) && !path.contains([' ', '{', '*', ',', ':']);
    let named = words.filter_map(|word| word.strip_prefix("{cwd}/")).filter(is_plain);
    // As in `check`, a policy file in a `.scanseal` folder brings the files beside it.
    let folder = found.file.as_ref().and_then(|file| Some(file.canonicalize().ok()?.parent()?.to_owned()));
    let folder = folder.filter(|folder| folder.ends_with(POLICY_FOLDER));
    let is_given = |path: &str, is_program: bool| match (path.strip_prefix(POLICY_FOLDER), &folder, &repository.base) {
        (Some(below), Some(folder), _) if is_program => is_executable(&folder.join(below)),
        (Some(below), Some(folder), _) => folder.join(below).exists(),
        (Some(_), None, Some(base)) => {
            let file = repository.git.lookup(base.tip.tree, &RepoPath::new(path)).ok().flatten();
            file.is_some_and(|file| !is_program || file.mode == Mode::EXECUTABLE)
        }
        _ => false,
    };
    let program = own_file(&launch.command[0]).filter(|path| !is_given(path, true));
    program.into_iter().chain(named.filter(|path| !is_given(path, false))).collect()
}
