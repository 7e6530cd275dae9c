//! A policy that does not say what its author meant fails when it is loaded.
#![allow(clippy::unwrap_used)]

use scanseal_schemas::policy::definition::{Definition, builtin};
use scanseal_schemas::policy::{EmptyKind, Policy};
use scanseal_schemas::{RepoPath, decode_text};

fn parse(text: &str) -> Result<Policy, String> {
    Policy::parse(&format!("version = 1\n{text}")).map_err(|why| why.0)
}

#[test]
fn mistakes_are_named() {
    for (text, named) in [
        ("[freshness]\nmaxage = '1h'", "line 3: unknown field `maxage`"),
        ("[freshness]\nmax_age = 'soon'", "`soon` is not a duration"),
        ("[freshness]\nbase = 'any'", "`any`"),
        ("[scope]\nexclude = ['docs/']", "as in `docs/**`"),
        ("[scope]\nexclude = ['/docs/**']", "can match no path"),
        ("[scope]\nexclude = ['a/../b']", "can match no path"),
        ("[scope]\nexclude = ['docs\\**']", "use `/`"),
        ("[scope]\nexclude = ['!src/**']", "negated"),
        ("[scope]\nexclude = ['src/[a']", "unclosed"),
        ("[[scanner]]\nname = 'Bandit'", "lower case"),
        ("[[scanner]]\nname = 'a'\n[[scanner]]\nname = 'a'", "more than one [[scanner]]"),
        ("[[scanner]]\nname = 'a'\npaths = []", "never be required"),
        ("[[scanner]]\nname = 'a'\nmin_coverage = 0", "min_coverage"),
        ("[[scanner]]\nname = 'a'\nmin_coverage = 80", "min_coverage"),
        ("[[scanner]]\nname = 'a'\nmin_coverage = nan", "min_coverage"),
        ("[[scanner]]\nname = 'a'\ncoverage = []", "no scan could pass"),
        ("[[scanner]]\nname = 'a'\nversions = 'newest'", "line 4"),
        ("[[scanner]]\nname = 'a'\ncanary = { path = '../x.py', content = 'x' }", "relative path"),
        ("[[waiver]]\nfingerprint = 'f'\nreason = ' '\nexpires = 2030-01-01", "needs a reason"),
        ("[[waiver]]\nfingerprint = 'f'\nreason = 'r'", "`expires`"),
        ("[[waiver]]\nfingerprint = 'f'\nreason = 'r'\nexpires = 2030-01-01T10:00:00", "with its zone"),
        ("[[key]]\nname = 'k'\npublic_key = 'abc'", "PEM"),
        ("[ledger]\norigin = 'log'", "both `origin` and `keys`"),
        ("[ledger]\norigin = 'log'\nkeys = ['ci']", "no [[key]] has that name"),
        ("[[repository]]\nname = 'a/b'\n[[repository.scanner]]\nname = 'a'\nmin_coverage = 2", "min_coverage"),
        ("[[repository]]\nname = 'a/b'\n[[repository]]\nname = 'A/B'", "more than one [[repository]]"),
    ] {
        let why = parse(text).err().unwrap_or_else(|| panic!("accepted: {text}"));
        assert!(why.contains(named), "{text}: {why}");
    }
    assert!(Policy::parse("").unwrap_err().0.contains("version = 1"));
    assert!(Policy::parse("version = 2\nnew = true").unwrap_err().0.contains("reads version 1"));
}

#[test]
fn a_private_key_is_not_quoted() {
    let why = parse("[[key]]\nname = 'k'\npublic_key = '-----BEGIN PRIVATE KEY-----SECRET'").unwrap_err();
    assert!(why.contains("private key") && !why.contains("SECRET"), "{why}");
}

#[test]
fn a_policy_saved_on_windows_reads_the_same() {
    let text = "\u{feff}version = 1\r\n[scope]\r\nexclude = [\"däta/**\"]\r\n";
    for bytes in [text.as_bytes().to_vec(), text.encode_utf16().flat_map(u16::to_le_bytes).collect()] {
        assert!(Policy::parse(&decode_text(&bytes).unwrap()).unwrap().scope.exclude.matches(&RepoPath::new("däta/a")));
    }
    assert!(decode_text(b"exclude = ['d\xe4ta']").unwrap_err().0.contains("UTF-8"));
}

#[test]
fn patterns_match_whole_paths() {
    let exclude = parse("[scope]\nexclude = ['*.lock', 'docs/**', '**/gen/*.py']").unwrap().scope.exclude;
    for path in [&b"a.lock"[..], b"docs/a/b", b"docs/\xff\n", b"gen/a.py", b"x/y/gen/a.py"] {
        assert!(exclude.matches(&RepoPath::new(path)), "{path:?}");
    }
    for path in ["sub/a.lock", "a.lock.py", "docs", "docs2/a", "x/docs/a", "gen/sub/a.py", "DOCS/a"] {
        assert!(!exclude.matches(&RepoPath::new(path)), "{path}");
    }
}

#[test]
fn a_repository_block_applies_to_that_repository_only() {
    let waiver = "fingerprint = 'f'\nreason = 'r'\nexpires = 9999-12-31";
    let central = parse(&format!(
        "[scope]\nexclude = ['a']\nallow_empty = ['excluded']\n[[scanner]]\nname = 'shared'\n[[waiver]]\n{waiver}\n\
         [[repository]]\nname = 'acme/app'\nscope.exclude = ['b']\n\
         [[repository.scanner]]\nname = 'own'\n[[repository.waiver]]\n{waiver}"
    ))
    .unwrap();
    for (name, excluded, scanner, waivers) in [("Acme/App", "b", "own", 2), ("acme/app2", "a", "shared", 1)] {
        let policy = central.clone().for_repository(name);
        let matched: Vec<_> =
            ["a", "b"].into_iter().filter(|path| policy.scope.exclude.matches(&RepoPath::new(*path))).collect();
        assert_eq!((matched, policy.scanners.len(), policy.waivers.len()), (vec![excluded], 1, waivers));
        assert!(policy.scanner(scanner).is_some() && policy.scope.allow_empty == [EmptyKind::Excluded]);
    }
}

#[test]
fn mistakes_in_a_scanners_definition_are_named() {
    for (keys, named) in [
        ("like = 'bandito'", "the built-in scanners are bandit, "),
        ("command = []", "needs a program"),
        ("command = [' ', 'x']", "needs a program"),
        ("command = 'lint .'", "line 4"),
        ("env = { 'A=B' = 'c' }", "cannot set `A=B`"),
        ("env = { SCANSEAL_KEY = 'c' }", "cannot set `SCANSEAL_KEY`"),
        ("start_in = 'repo'", "`repo`"),
        ("output = 'stderr'", "`stderr`"),
        ("format = 'xml'", "`xml`"),
        ("sees = 'all'", "`all`"),
        ("findings = 'newer'", "`newer`"),
        ("default_severity = 'error'", "`error`"),
        ("configuration = ['/.lintrc']", "can match no path"),
        ("suppression_markers = [' ']", "would match every line"),
        ("empty_exit_codes = [0]", "cannot hold 0"),
        ("probes = true", "no built-in probes"),
        ("probes = 'yes'", "`probes` is true, false, or a list"),
        ("probes = [{ paths = [], append = 'x' }]", "a probe needs `paths`"),
        ("probes = [{ paths = ['*'], append = ' ' }]", "text to `append`"),
        ("identity = [{ rules = ['r'], pattern = '(' }]", "`(` is not a regular expression"),
        ("messages = [{ in = 'console', id = 'x', means = 'skipped' }]", "needs a `pattern`"),
        ("messages = [{ in = 'notice', id = '[', means = 'skipped' }]", "`[` is not a regular expression"),
        ("package_pattern = 'x'", "needs a group"),
        ("[scope]\nunassigned = 'allow'", "`allow`"),
    ] {
        let why =
            parse(&format!("[[scanner]]\nname = 'a'\n{keys}")).err().unwrap_or_else(|| panic!("accepted: {keys}"));
        assert!(why.contains(named), "{keys}: {why}");
    }
}

#[test]
fn mistakes_in_a_waiver_are_named() {
    for (keys, named) in [
        ("", "needs a `fingerprint`, or a `scanner` and a `rule`"),
        ("scanner = 's'", "needs a `fingerprint`, or a `scanner` and a `rule`"),
        ("rule = 'r'\npackage = 'p'", "needs a `fingerprint`, or a `scanner` and a `rule`"),
        ("fingerprint = 'f'\npaths = ['a']", "takes no `scanner`"),
        ("fingerprint = 'f'\ncount = 0", "line 4"),
        ("scanner = 's'\nrule = 'r'\ncount = 2", "only for a fingerprint"),
        ("scanner = 's'\nrule = 'r'\npaths = []", "would cover nothing"),
    ] {
        let text = format!("[[waiver]]\n{keys}\nreason = 'r'\nexpires = 2030-01-01");
        let why = parse(&text).err().unwrap_or_else(|| panic!("accepted: {keys}"));
        assert!(why.contains(named), "{keys}: {why}");
    }
}

/// Each built-in scanner's settings files under rules version 2.
const SETTINGS_FILES: &str = "\
bandit: **/.bandit global:**/.bandit
checkov: .checkov.yml .checkov.yaml
claude-code: **/CLAUDE.md **/claude.md **/CLAUDE.local.md **/claude.local.md **/AGENTS.md **/agents.md **/.claude/** **/.mcp.json
codeql: .github/codeql/codeql-config.yml .github/codeql/codeql-config.yaml
codex: **/AGENTS.md **/agents.md **/AGENTS.override.md **/agents.override.md **/.codex/** **/.agents/**
codex-security: **/SECURITY.md **/AGENTS.md **/AGENTS.override.md **/.codex/** **/.agents/**
eslint: **/eslint.config.{js,mjs,cjs,ts,mts,cts} **/.eslintrc **/.eslintrc.* .eslintignore eslint-suppressions.json
gemini-cli: **/GEMINI.md **/gemini.md **/.gemini/** **/.agents/** **/.geminiignore
gitleaks: .gitleaks.toml .gitleaks.json .gitleaksignore
gosec: **/.golangci.{yml,yaml,toml,json}
grype: .grype.* .grype/**
hadolint: .hadolint.yaml .hadolint.yml
opencode: **/AGENTS.md **/agents.md **/CLAUDE.md **/claude.md **/CONTEXT.md **/context.md **/opencode.{json,jsonc} **/.opencode/** **/.claude/** **/.agents/**
opengrep: **/.semgrepignore
osv-scanner: **/osv-scanner.toml
ruff: **/ruff.toml **/.ruff.toml shared:**/pyproject.toml
semgrep: **/.semgrepignore
strix:
tflint: **/.tflint.hcl **/.tflint.json **/.tflint.d/**
trivy: trivy.yaml trivy-secret.yaml .trivyignore
zizmor: zizmor.yml zizmor.yaml .github/zizmor.yml .github/zizmor.yaml";

#[test]
fn the_built_in_settings_files_are_those_of_rules_version_2() {
    for pinned in SETTINGS_FILES.lines() {
        let name = pinned.split_once(':').unwrap().0;
        let scanner = Definition::named(name);
        let shared = scanner.shared_configuration.iter().flat_map(|file| file.paths.texts());
        let mut words = vec![format!("{name}:")];
        words.extend(scanner.configuration.as_ref().unwrap().texts().iter().cloned());
        words.extend(scanner.global_configuration.texts().iter().map(|text| format!("global:{text}")));
        words.extend(shared.map(|text| format!("shared:{text}")));
        assert_eq!(
            words.join(" "),
            pinned,
            "These patterns are part of rules version 2: a verifier derives each receipt's manifest from them, so a \
             change would refuse old receipts. Raise RULES_VERSION, and keep the old patterns for the old version."
        );
    }
    assert_eq!(builtin::names().count(), SETTINGS_FILES.lines().count(), "pin the new scanner's patterns here");
}

#[test]
fn a_string_of_several_lines_is_the_same_with_crlf() {
    let text = "version = 1\n[[scanner]]\nname = 'lint'\ncommand = ['sh', '-c', '''\none \\\ntwo\n''']\n";
    let policy = Policy::parse(&text.replace('\n', "\r\n")).unwrap();
    assert_eq!(policy.definition("lint").unwrap().launch.unwrap().command[2], "one \\\ntwo\n");
}
