//! The input is the keys of a `[[scanner]]` table and a text to use them on, with a NUL between them.
#![no_main]

use scanseal_scanners::{configures, read_console};
use scanseal_schemas::RepoPath;
use scanseal_schemas::content::lossy_text;
use scanseal_schemas::policy::Policy;
use scanseal_schemas::policy::definition::{Definition, Probe, Sees};

libfuzzer_sys::fuzz_target!(|text: &str| {
    let (keys, sample) = text.split_once('\0').unwrap_or((text, "src/api/upload.py"));
    let Ok(policy) = Policy::parse(&format!("version = 1\n[[scanner]]\n{keys}")) else { return };
    for scanner in policy.for_repository("acme/app").definitions() {
        check_patterns(&scanner, sample);
        scanner.probes.iter().for_each(|probe| check_probe(probe, sample));
        check_launch(&scanner);
        check_overriding(&scanner, keys);
    }
});

/// A pattern is compiled at first use, and one that the policy's check let through would panic there.
fn check_patterns(scanner: &Definition, sample: &str) {
    let facts = read_console(sample.as_bytes(), scanner, &scanseal_fuzz::locator()).unwrap();
    assert!(facts.skipped.keys().chain(&facts.scanned).all(|path| path.as_bytes().starts_with(b"src/")));
    for rule in &scanner.messages {
        assert!(rule.id.iter().chain(&rule.pattern).map(|pattern| pattern.regex().find(sample.as_bytes())).count() > 0);
    }
    scanner.identity.iter().for_each(|identity| _ = identity.pattern.regex().find(sample.as_bytes()));
    assert!(scanner.package_pattern.iter().all(|pattern| pattern.regex().captures_len() > 1));
    let path = RepoPath::new(sample.lines().next().unwrap_or_default());
    assert!(scanner.is_configured_by(&path) || !scanner.may_overreach_with(&path));
    configures(scanner, &path, sample.as_bytes());
    assert!(scanner.suppression_markers.iter().all(|marker| !marker.trim().is_empty()));
}

/// A probe starts on a line of its own, and that is the line from which its finding is expected.
fn check_probe(probe: &Probe, content: &str) {
    assert!(!probe.paths.is_empty() && !probe.append.trim().is_empty());
    if content.is_empty() || content.contains(['\0', '\r', '\u{feff}']) {
        return;
    }
    let probed = [content.as_bytes(), &probe.bytes_after(content.as_bytes(), 7)].concat();
    let line = Probe::first_line_after(content.as_bytes()) as usize;
    let first = probe.append.replace("{n}", "7");
    if !first.contains(['\0', '\r']) {
        assert_eq!(lossy_text(&probed).lines().nth(line - 1), first.lines().next());
    }
}

/// A receipt binds the digest, so another command or variable must give another.
fn check_launch(scanner: &Definition) {
    let Some(launch) = &scanner.launch else { return assert!(!scanner.states_command) };
    assert_eq!(scanner.launch_of(launch.command.clone()), *launch);
    assert!(launch.env.keys().all(|name| !scanseal_schemas::SECRET_VARIABLES.contains(&name.as_str())));
    assert!(launch.state_files.keys().all(|path| RepoPath::new(path.as_str()).is_safe()));
    let mut moved = launch.clone();
    match moved.env.pop_first() {
        Some((name, value)) => moved.command.extend([name, value]),
        None => moved.command.push(String::new()),
    }
    assert_ne!(moved.digest(), launch.digest());
}

fn check_overriding(scanner: &Definition, keys: &str) {
    // No table takes an instruction file from an agent's list.
    if scanner.answers() {
        let built_in = Definition::named(scanner.format.as_str());
        for name in ["CLAUDE.md", "a/AGENTS.md", "a/gemini.md", ".claude/x", ".codex/x", ".gemini/x", "opencode.json"] {
            assert!(scanner.is_configured_by(&RepoPath::new(name)) || !built_in.is_configured_by(&RepoPath::new(name)));
        }
    }
    // What is demanded of a scanner is never inherited. TOML can also spell a key with escapes.
    let states = |key: &str| keys.contains(key) || keys.contains('\\');
    assert!(states("sees") || scanner.sees == Sees::Change);
    assert!(states("paths") || scanner.rule.paths.is_none());
    assert!(states("exclude") || scanner.rule.exclude.is_empty());
    assert!(states("probes") || scanner.probes.is_empty());
    assert!(states("reuse") || !scanner.reuse);
    assert!((1..=100).contains(&scanner.passes) && !scanner.empty_exit_codes.contains(&0));
}
