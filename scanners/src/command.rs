//! Which known scanner a command starts.

use std::collections::BTreeSet;
use std::ffi::OsString;

use scanseal_schemas::policy::definition::builtin::known_as;

use crate::shell::{self, base_name};

/// Programs and shell words that start the program named after their own options.
#[rustfmt::skip]
const LAUNCHERS: &[&str] = &[
    "env", "exec", "nice", "nohup", "stdbuf", "sudo", "time", "timeout", "uvx", "uv", "pipx", "poetry", "pdm",
    "pipenv", "npx", "conda", "micromamba", "docker", "podman", "if", "then", "else", "do", "!", "{",
];
/// The launchers' options that take no value. Any other takes the next word, which is then not the program.
#[rustfmt::skip]
const SWITCHES: &[&str] = &[
    "--", "-i", "-t", "-it", "-q", "-y", "-E", "-oL", "--rm", "--init", "--read-only", "--quiet", "--yes",
    "--offline", "--isolated", "--frozen", "--locked", "--no-cache", "--no-project", "--no-sync", "--foreground",
    "--preserve-status",
];
const SHELLS: &[&str] = &["sh", "bash", "dash", "zsh"];
const DEEPEST_SCRIPT: usize = 4;

/// The one known scanner that a command starts. An argument that only has a scanner's name does not count.
pub fn named_by_command(words: &[OsString]) -> Option<&'static str> {
    let words: Vec<String> = words.iter().map(|word| word.to_string_lossy().into_owned()).collect();
    let mut found = BTreeSet::new();
    collect(&words, 0, &mut found);
    found.pop_first().filter(|_| found.is_empty())
}

fn collect(words: &[String], depth: usize, found: &mut BTreeSet<&'static str>) {
    let Some((first, arguments)) = without_launchers(words).split_first() else { return };
    // A package or an image may carry a version or extras.
    let program = base_name(first).split(['@', ':', '[', '=']).next().unwrap_or_default();
    if program.starts_with("python") {
        let module = arguments.iter().take_while(|word| word.starts_with('-')).position(|word| word == "-m");
        found.extend(module.and_then(|at| known_as(arguments.get(at + 1)?)));
    } else if SHELLS.contains(&program) && depth < DEEPEST_SCRIPT {
        let is_script_option = |word: &String| word.starts_with('-') && !word.starts_with("--") && word.contains('c');
        let after_option = arguments.iter().position(is_script_option).map(|at| &arguments[at + 1..]);
        if let Some((script, parameters)) = after_option.and_then(<[String]>::split_first) {
            for command in shell::commands(script) {
                let words: Vec<String> = command.into_iter().flat_map(|word| expand(word, parameters)).collect();
                collect(&words, depth + 1, found);
            }
        }
    } else if program == "find" {
        let action = arguments.iter().position(|word| word == "-exec" || word == "-execdir");
        if let Some(at) = action.filter(|_| depth < DEEPEST_SCRIPT) {
            collect(&arguments[at + 1..], depth + 1, found);
        }
    } else {
        found.extend(known_as(program));
    }
}

fn without_launchers(mut words: &[String]) -> &[String] {
    let mut is_launched = false;
    while let Some(word) = words.first().map(String::as_str) {
        let is_assignment = word.contains('=') && !word.contains("==");
        let is_duration = word.starts_with(|first: char| first.is_ascii_digit());
        let skipped = if LAUNCHERS.contains(&base_name(word)) {
            is_launched = true;
            1
        } else if is_assignment || (is_launched && (is_duration || matches!(word, "run" | "tool"))) {
            1
        } else if is_launched && word.starts_with('-') {
            if SWITCHES.contains(&word) { 1 } else { 2 }
        } else {
            break;
        };
        words = words.get(skipped..).unwrap_or_default();
    }
    words
}

/// Replaces `$0`, `$1` and `$@` with the words after the script.
fn expand(word: String, parameters: &[String]) -> Vec<String> {
    match word.strip_prefix('$').map(|name| name.trim_matches(['{', '}'])) {
        Some("@") => parameters.iter().skip(1).cloned().collect(),
        Some(name) => vec![name.parse().ok().and_then(|at: usize| parameters.get(at)).unwrap_or(&word).clone()],
        None => vec![word],
    }
}
