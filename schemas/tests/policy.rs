//! A policy that does not say what its author meant fails when it is loaded.
#![allow(clippy::unwrap_used)]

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
