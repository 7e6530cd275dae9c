//! What a console says about skipped files. `consoles/` holds what real scanners printed about one tree.
#![allow(clippy::unwrap_used)]

mod support;

use std::io::BufReader;

use scanseal_scanners::{ConsoleFacts, Locator, read_console};
use scanseal_schemas::RepoPath;
use scanseal_schemas::policy::definition::Definition;
use support::defined;

/// The files called `bad`, `big` and `broken` cannot be analysed. The others have findings, and text that admits a skip.
#[rustfmt::skip]
const TREE: &[&str] = &[
    ".github/workflows/bad.yml", ".github/workflows/skip.yml", "Dockerfile", "charts/app/Chart.yaml",
    "charts/app/templates/bad.yaml", "charts/app/templates/map.yaml", "infra/bad.tf", "infra/main.tf", "rules/a.yml",
    "src/big.py", "src/broken.py", "src/parser.py", "src/skip.py", "src/timed out.py", "src/däta (1).py",
];
const CHART: [&str; 3] = ["charts/app/Chart.yaml", "charts/app/templates/bad.yaml", "charts/app/templates/map.yaml"];

fn read_in(tree: &[&str], scanner: &Definition, console: &[u8]) -> ConsoleFacts {
    let locator = Locator::new("/scan/tree", &Vec::from_iter(tree.iter().map(|path| RepoPath::new(*path))));
    read_console(BufReader::with_capacity(61, console), scanner, &locator).unwrap()
}

fn read(console: &str) -> ConsoleFacts {
    read_in(TREE, &Definition::named("unheard-of"), console.as_bytes())
}

fn skipped(facts: &ConsoleFacts) -> Vec<String> {
    facts.skipped.keys().map(ToString::to_string).collect()
}

#[test]
fn real_consoles_name_only_what_was_skipped_with_or_without_a_definition() {
    let of_trivy = [&CHART[..], &["infra/bad.tf"]].concat();
    for (name, files) in [
        ("bandit", &["src/broken.py"][..]),
        ("checkov", &["infra/bad.tf"]),
        ("ruff", &[]),
        ("ruff-concise", &["src/broken.py"]),
        ("semgrep", &[]),
        ("semgrep-verbose", &["src/big.py"]),
        ("trivy", &of_trivy),
        ("zizmor", &[]),
    ] {
        let console = std::fs::read(format!("{}/tests/consoles/{name}.txt", env!("CARGO_MANIFEST_DIR"))).unwrap();
        let unknown = read_in(TREE, &Definition::named("unheard-of"), &console);
        assert_eq!(skipped(&unknown), files, "{name}");
        assert_eq!(unknown.unnamed_skip.is_some(), name == "zizmor", "{name}: {unknown:?}");
        let known = read_in(TREE, &Definition::named(name.split('-').next().unwrap()), &console);
        assert_eq!(skipped(&known), files, "{name}");
    }
}

#[test]
fn a_line_that_gives_up_on_a_file_marks_it() {
    for line in [
        "Skipping src/big.py",
        "src/big.py: skipped",
        "src/big.py ... SKIPPED",
        "Checking src/big.py...skipped.",
        "warning: couldn't parse './src/big.py'",
        "error: Failed to parse /scan/tree/src/big.py:1:5: Expected an identifier",
        "[WARN] file:///scan/tree/src/big.py could not be fully analysed.",
        "WARN unable to decode ../tree/src/big.py as UTF-8",
        "cannot read \u{2018}src/big.py\u{2019}",
        "Warning: 1 timeout error(s) in src/big.py when running the following rules: [a]",
        "Analysis of big.py timed out after 30 s",
        "analysis did not finish for /src/big.py",
        "src/big.py is too large (3 MB)",
        "src/big.py exceeds the maximum file size",
        "src/big.py was not scanned",
        "src/big.py:3:1: syntax error: unexpected newline",
        "src/big.py:3: error: could not parse this",
        "SyntaxError in src/big.py",
        "2026/12/25 19:00:00 main.go:12: giving up on src/big.py",
        r#"{"level":"warn","path":"src/big.py","msg":"skipping file"}"#,
        r#"level=error msg="cannot parse \"src/big.py\"""#,
        "\x1b[33mWRN\x1b[0m skipping \x1b[1msrc/big.py\x1b[0m\r\n",
        "\u{feff}src/big.py: parse error",
        "10%\r50%\rskipped src/big.py",
        "Skipped files:\n  - src/big.py\nFindings:\n  src/skip.py",
        "1 file failed to parse: src/big.py",
        "src/big.py:1:1: error: file could not be parsed",
        "src/big.py:1: warning: file skipped (too large)",
        "src/big.py:1: note: this file was ignored",
        "src/big.py:3:1: E999 SyntaxError: invalid syntax",
        "src/big.py:1:1: unexpected token, parse error",
        "::warning file=src/big.py,line=1::file was skipped",
        "1700000000  WARN failed to parse src/big.py",
        "1: skipped src/big.py",
        "| src/skip.py | ok |\n| src/big.py | skipped (too large) |",
        "Timeout: src/big.py",
        "src/big.py: timed-out",
        "src/big.py: crashed",
        "internal error in src/big.py",
        "src/big.py ignored: binary file",
        "'src/big.py' was omitted",
        "omitting src/big.py",
        "Ignoring binary file 'src/big.py'",
        "excluded src/big.py: minified",
        "src/big.py: truncated at 1000 lines",
        "failed to parse:\nsrc/big.py",
        "WARN could not analyse these:\n  src/big.py",
        "src/skip.py\n  1:1  error  No eval  no-eval\n\n/scan/tree/src/big.py\n  1:1  warning  Odd\n  2:1  error  Parsing error: Unexpected token",
        "skipped src/big.py\n1 file skipped",
    ] {
        let facts = read(line);
        assert_eq!(skipped(&facts), ["src/big.py"], "{line}");
        assert_eq!(facts.unnamed_skip, None, "{line}");
    }
}

#[test]
fn names_may_hold_spaces_signs_and_stray_bytes() {
    assert_eq!(skipped(&read("skipped src/däta (1).py, src/timed out.py.")), ["src/däta (1).py", "src/timed out.py"]);
    assert_eq!(skipped(&read("cannot parse file:///scan/tree/src/d%C3%A4ta%20(1).py")), ["src/däta (1).py"]);
    assert_eq!(skipped(&read("skipping Dockerfile")), ["Dockerfile"]);

    let stray = [RepoPath::new(&b"caf\xe9.py"[..])];
    for line in [&b"skipped caf\xe9.py"[..], "skipped caf\u{fffd}.py".as_bytes()] {
        let facts = read_console(line, &Definition::named("fake"), &Locator::new("/scan", &stray)).unwrap();
        assert!(facts.skipped.keys().eq(&stray));
    }
}

#[test]
fn a_decoy_cannot_hide_a_skip() {
    for (decoy, line) in [("failed to parse a.py", "failed to parse a.py"), ("a.py: skipped", "a.py: skipped")] {
        assert!(!read_in(&["a.py", decoy], &Definition::named("fake"), line.as_bytes()).skipped.is_empty(), "{decoy}");
    }
}

#[test]
fn a_folder_marks_the_files_below_it() {
    for line in [
        "could not render charts/app",
        "ERROR failed to load chart /scan/tree/charts/app/",
        "skipping directory charts",
    ] {
        assert_eq!(skipped(&read(line)), CHART, "{line}");
    }
    assert_eq!(skipped(&read("failed to parse module=\"infra\"")), ["infra/bad.tf", "infra/main.tf"]);
}

#[test]
fn a_warning_that_names_no_file_is_an_unnamed_skip() {
    for line in [
        " WARN collect_inputs: zizmor::registry::input: failed to parse input: did not find expected ','",
        "2026-12-25T19:07:13Z\tERROR\t[helm scanner] Failed to render Chart files\tfile_path=\".\"",
        "[main]\tWARNING\t3 files could not be parsed",
        "7:07PM WRN skipping file: too large",
        "time=\"now\" level=warning msg=\"error parsing source\"",
        "Error: failed to parse files in /scan/tree",
    ] {
        let facts = read(line);
        assert!(facts.unnamed_skip.is_some() && facts.skipped.is_empty(), "{line}: {facts:?}");
    }
}

#[test]
fn a_count_of_skipped_files_needs_no_level() {
    for line in [
        "1 file skipped",
        "Done: 8 files scanned, 2 files were skipped.",
        "INFO skipped 3 large files",
        "2 of 9 files could not be parsed",
        "Files skipped: 2",
        r#"level=info msg="1 file(s) not analysed""#,
    ] {
        assert_eq!(read(line).unnamed_skip.as_deref(), Some(line));
    }
    assert_eq!(read("skipped src/big.py\n2 files skipped").unnamed_skip.unwrap(), "2 files skipped");
}

#[test]
fn ordinary_output_marks_nothing() {
    for line in [
        "Scanning src/parser.py",
        "Parsing src/skip.py",
        "Checked src/timed out.py",
        "WARNING src/skip.py is a file with 2 findings",
        "src/skip.py: parsed successfully, no syntax errors",
        "src/skip.py: 3 passed, 0 skipped",
        "src/skip.py: skipped: 0",
        "src/skip.py: 3 checks skipped",
        "WARNING: 0 files skipped",
        "WARNING: no files were skipped",
        "src/skip.py:7:5: S113 Probable use of `requests` call without timeout",
        "src/skip.py:3: warning: validation is skipped when input cannot be parsed",
        "src/timed out.py:3:1: R1 the file could not be read safely",
        "::error file=src/skip.py,line=3::verification is skipped",
        "  12 | log('failed to parse src/skip.py')",
        "12\tprint('WARNING: failed to parse input')",
        "+ scan --skip-dirs vendor --timeout 5 src/skip.py",
        "WARN skipping rule no-eval for src/skip.py",
        "INFO skipping hidden files in /scan/tree",
        "WARN failed to parse rules",
        "WARN failed to parse config file",
        "WARN failed to parse file /etc/other.yml",
        "skipping vendor/src/skip.py",
        "skipping src/skip.pyc",
        "src/skip.py: 3 checks passed, 1 skipped",
        "src/skip.py: Passed checks: 3, Failed checks: 0, Skipped checks: 1",
        "Skipping cache for src/skip.py",
        "Scanning src/skip.py (timeout 30s)",
        "src/skip.py: timeout 30s",
        "src/skip.py: ignored 2 findings",
        "Ignored: src/skip.py:3 R1",
        "src/skip.py:3:1: R2 Skipping TLS verification",
        "src/skip.py:3:1: R3 Redundant types in `except (OSError, SyntaxError, KeyError)`",
        "src/skip.py:3:1: R4 A parse error is ignored here",
        "src/skip.py:3:1: R5 The file handle is dropped, so 2 files are skipped",
        "src/skip.py:3: warning: truncated value",
        "src/skip.py\n  3:1  warning  Function too large  max-lines\n  4:1  error  Skipping verification  tls",
        "| src/skip.py | 3 | Skipping TLS verification |",
        "1: log('skipped src/skip.py')",
        "1: # skipped src/skip.py",
        "3 |     skipped src/skip.py",
        "echo '3 files skipped'",
        "n += 1  # 3 files skipped",
        "12 files scanned, 0 files skipped",
        "3 files checked, 2 rules skipped",
        "1 config file skipped",
        r#"{"runs":[{"results":[{"message":{"text":"skipped"},"level":"error","uri":"src/skip.py"}]}]}"#,
        r#"      "text": "src/skip.py could not be parsed","#,
    ] {
        assert_eq!(read(line), ConsoleFacts::default(), "{line}");
    }
}

#[test]
fn the_definition_decides_first() {
    let scanner = defined(
        r#"messages = [
            { in = "console", pattern = 'cached', means = "harmless" },
            { in = "console", pattern = '^done (?<path>.+)$', means = "scanned" },
            { in = "console", pattern = '^lost (?<path>.+)$', means = "skipped" },
            { in = "console", pattern = '^oops', means = "skipped" },
            { in = "console", pattern = '^dead', means = "failure" },
            { in = "notice", pattern = 'skipped', means = "harmless" },
        ]"#,
    );
    let console = "skipped src/skip.py (cached)\ndone src/parser.py\r\ndone /src/big.py\nlost infra\noops in Dockerfile\n\
                   oops\ndead: token=abc123\nskipped rules/a.yml";
    let facts = read_in(TREE, &scanner, console.as_bytes());
    assert_eq!(skipped(&facts), ["Dockerfile", "infra/bad.tf", "infra/main.tf", "rules/a.yml"]);
    assert_eq!(Vec::from_iter(facts.scanned), [RepoPath::new("src/parser.py")]);
    assert_eq!(facts.unnamed_skip.unwrap(), "oops");
    assert_eq!(facts.failure.unwrap(), "dead: token=[redacted]");
}

#[test]
fn an_agents_prose_is_not_read() {
    assert_eq!(read_in(TREE, &Definition::named("strix"), b"I skipped src/big.py"), ConsoleFacts::default());
}

#[test]
fn a_long_line_is_cut_and_the_next_is_read() {
    let facts = read(&format!("skipped src/big.py {}\nskipped src/skip.py", "x".repeat(1 << 20)));
    assert_eq!(skipped(&facts), ["src/big.py", "src/skip.py"]);
    assert!(facts.skipped.values().all(|why| why.len() < 256));
}
