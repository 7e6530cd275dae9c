//! Names, commands and configuration files of the known scanners.
#![allow(clippy::unwrap_used)]

mod support;

use std::ffi::OsString;

use scanseal_scanners::{
    canonical_name, configures, is_configuration, kind_of_output, known, named_by_command, profile,
};
use scanseal_schemas::RepoPath;
use scanseal_schemas::receipt::FileKind;

fn named(words: &[&str]) -> Option<&'static str> {
    named_by_command(&words.iter().map(OsString::from).collect::<Vec<_>>())
}

#[test]
fn every_profile_is_whole() {
    for known in known() {
        assert_eq!((profile(known.name).name, named(known.command)), (known.name, Some(known.name)));
        assert!(!known.install.is_empty(), "{}", known.name);
        let compile = |glob| globset::GlobBuilder::new(glob).literal_separator(true).build().unwrap().compile_matcher();
        let globs: Vec<_> = known.reads.iter().copied().map(compile).collect();
        let is_read = |(path, _)| globs.is_empty() || globs.iter().any(|glob| glob.is_match(path));
        assert!(known.canary.is_none_or(is_read), "{}", known.name);
    }
    assert!(profile("strix").agentic && !profile("unheard-of").agentic);
}

#[test]
fn tools_get_their_policy_names() {
    let names =
        ["Semgrep OSS", "Bandit", "CodeQL command-line toolchain", " My  Tool\n", "ruffian"].map(canonical_name);
    assert_eq!(names, ["semgrep", "bandit", "codeql", "my-tool", "ruffian"]);
}

#[test]
fn a_command_is_named_by_its_program_alone() {
    for (command, name) in [
        ("/opt/bin/bandit -r ruff", Some("bandit")),
        ("python3.12 -I -m bandit", Some("bandit")),
        ("uvx --with bandit ruff@0.9 check", Some("ruff")),
        ("uv run --frozen python -m semgrep", Some("semgrep")),
        ("pipx run bandit[sarif]==1.9", Some("bandit")),
        ("env A=1 timeout -k 5 30m strix -n", Some("strix")),
        ("docker run --rm -v /a:/b --name ruff aquasec/trivy:1 config", Some("trivy")),
        ("find . -name ruff -exec hadolint {} +", Some("hadolint")),
        ("/opt/semgrep/bin/wrapper --config semgrep", None),
        ("python scan.py -m bandit", None),
        ("uvx --from semgrep other", None),
        ("bandit-wrapper", None),
        ("env -u", None),
    ] {
        assert_eq!(named(&command.split(' ').collect::<Vec<_>>()), name, "{command}");
    }
    assert_eq!(named(&["sh", "-c", r#""$0" --offline "$1" >"$2""#, "/bin/zizmor", "ruff", "x"]), Some("zizmor"));
    assert_eq!(named(&["bash", "-ec", "cd semgrep && exec \"$@\"", "sh", "ruff"]), Some("ruff"));
    assert_eq!(
        [named(&["sh", "-c", "ruff check; bandit ."]), named(&["sh", "-c", "echo 'a; ruff'"]), named(&[])],
        [None; 3]
    );
}

#[test]
fn configuration_is_where_its_scanner_looks() {
    let is = |listed: &[&str], path: &str| is_configuration(1, listed, &RepoPath::new(path));
    for path in [".bandit", "a/b/.BANDIT", "a/.semgrepignore", "a/ruff.toml", ".gitleaks.toml", ".github/zizmor.yml"] {
        assert!(is(&[], path), "{path}");
    }
    assert!(is(&[], ".github/workflows/.bandit") && is(&[], ".GitHub/workflows/a/ruff.toml"));
    for path in ["a.bandit", ".bandit/a.py", "a/.gitleaks.toml", ".github/workflows/zizmor.yml"] {
        assert!(!is(&["zizmor"], path), "{path}");
    }
    assert!(is(&["ruff"], "a/pyproject.toml") && !is(&["bandit"], "a/pyproject.toml"));
    assert!(!is_configuration(0, &[], &RepoPath::new(".bandit")));
}

#[test]
fn a_shared_file_configures_only_if_it_has_the_table() {
    let (ruff, pyproject) = (profile("ruff"), RepoPath::new("pyproject.toml"));
    assert!(ruff.shares_file(&pyproject) && !ruff.shares_file(&RepoPath::new("ruff.toml")));
    assert!(!profile("bandit").shares_file(&pyproject));
    for content in ["[tool.ruff.lint]", "tool = { \"r\\u0075ff\" = {} }", "not [ toml"] {
        assert!(ruff.is_configured_by(content.as_bytes()), "{content}");
    }
    assert!(!ruff.is_configured_by(b"# [tool.ruff]\n[project]\ndependencies = ['ruff']"));
}

#[test]
fn a_definition_says_which_table_configures_it() {
    let scanner =
        support::defined(r#"shared_configuration = [{ paths = ["**/tools.toml"], table = ["lint", "own"] }]"#);
    let is = |path: &str, content: &str| configures(&scanner, &RepoPath::new(path), content.as_bytes());
    assert!(is("a/tools.toml", "[lint.own]") && is("Tools.toml", "[lint.own]") && is("tools.toml", "not [ toml"));
    assert!(is("tools.toml", "\u{feff}[lint.own]\r\n") && !is("tools.toml", "\u{feff}[lint.other]\r\n"));
    assert!(!is("other.toml", "[lint.own]"));
}

#[test]
fn outputs_are_kept_by_name() {
    let kinds =
        ["a.sarif", "x/b.SARIF.json", "c.json", "x/d.json", "e.log", "strix_runs/a/findings.sarif"].map(kind_of_output);
    assert_eq!(kinds, [Some(FileKind::Sarif), Some(FileKind::Sarif), Some(FileKind::FileList), None, None, None]);
}
