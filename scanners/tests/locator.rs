//! Spellings of a location.
#![allow(clippy::unwrap_used)]

mod support;

use scanseal_scanners::{Locator, Place, Scan};
use scanseal_schemas::RepoPath;
use serde_json::json;
use support::{at, run, sarif};

#[rustfmt::skip]
const PATHS: &[&[u8]] = &[
    b"src/a.py", "src/däta loader.py".as_bytes(), b"100%.py", b"x y.py", b"x%20y.py", b"src/%61.py", b"b.py",
    b"tree/b.py", b"back\\slash.py", b"c#d?.py", b"caf\xe9.py",
];

fn locator() -> Locator {
    Locator::new("/tmp/my job/tree", &PATHS.iter().map(|path| RepoPath::new(*path)).collect::<Vec<_>>())
}

fn located(scan: &Scan) -> Option<String> {
    locator().locate(scan.records[0].places.first()?).map(ToString::to_string)
}

fn by(tool: &str, uri: &str) -> Option<String> {
    located(&run(json!({"tool": {"driver": {"name": tool}}, "results": [{"locations": [at(json!({"uri": uri}))]}]})))
}

#[test]
fn every_spelling_of_a_file_in_the_scope() {
    #[rustfmt::skip]
    let spellings = [
        "src/a.py", "./src/a.py", "src//x/../a.py", "src\\a.py", ".\\src\\a.py", "src%2Fa.py", "src%5Ca.py",
        "src/a.py#L3", "%SRCROOT%/src/a.py", "/tmp/my job/tree/src/a.py", "file:///tmp/my%20job/tree/src/a.py",
        "file:/tmp/my job/tree/src/a.py", "FILE://localhost/tmp/my%20job/tree/./src/a.py", "file://src/a.py",
        "file:///tmp/my%20job/out/../tree/src/a.py", "../tree/src/a.py", "..\\tree\\src\\a.py", "tree/src/a.py",
        "../../my job/tree/src/a.py", "tmp/my%20job/tree/src/a.py", "/workspace/tree/src/a.py", "workspace/tree/src/a.py",
    ];
    for spelling in spellings {
        assert_eq!(by("fake", spelling).as_deref(), Some("src/a.py"), "{spelling}");
    }
}

#[test]
fn a_file_outside_the_scope_is_no_file_in_it() {
    #[rustfmt::skip]
    let spellings = [
        "vendor/src/a.py", "a.py", "../src/a.py", "../other/src/a.py", "/other/tree/src/a.py", "/tmp/my job/tree2/src/a.py",
        "/tmp/my job/tree/vendor/src/a.py", "/tmp/my job/tree/../src/a.py", "https://example.com/src/a.py",
        "/workspace/other/src/a.py", "SRC/A.PY", "src", "",
    ];
    for spelling in spellings {
        assert_eq!(by("fake", spelling), None, "{spelling}");
    }
}

#[test]
fn unusual_names() {
    for (tool, spelling, path) in [
        ("fake", "src/däta loader.py", "src/däta loader.py"),
        ("fake", "src/d%c3%A4ta%20loader.py", "src/däta loader.py"),
        ("fake", "100%.py", "100%.py"),
        ("fake", "100%25.py", "100%.py"),
        ("fake", "src/%61.py", "src/%61.py"),
        ("bandit", "x%20y.py", "x y.py"),
        ("bandit", "x%2520y.py", "x%20y.py"),
        ("semgrep", "x%20y.py", "x%20y.py"),
        ("fake", "tree/b.py", "tree/b.py"),
        ("fake", "../tree/b.py", "b.py"),
        ("fake", "tree/tree/b.py", "tree/b.py"),
        ("fake", "back\\slash.py", "back\\slash.py"),
        ("fake", "c#d?.py", "c#d?.py"),
        ("fake", "caf%E9.py", "caf\0e9.py"),
        ("fake", "caf\u{fffd}.py", "caf\0e9.py"),
    ] {
        assert_eq!(by(tool, spelling).as_deref(), Some(path), "{tool} {spelling}");
    }
    assert_eq!(locator().candidates(&Place::of_path("x%20y.py")).len(), 2);
}

#[test]
fn bytes_that_are_not_utf8() {
    let log =
        json!({"runs": [{"tool": {"driver": {"name": "x"}}, "results": [{"locations": [at(json!({"uri": "@"}))]}]}]});
    let log = log.to_string();
    let (before, after) = log.split_once('@').unwrap();
    for name in [&b"caf\xe9.py"[..], br"caf\udce9.py"] {
        assert_eq!(
            located(&sarif([before.as_bytes(), name, after.as_bytes()].concat())).as_deref(),
            Some("caf\0e9.py")
        );
    }
}

#[test]
fn bases_and_artifact_indexes() {
    let bases = json!({
        "ROOT": {"uri": "file:///tmp/my%20job/tree/"}, "SRC": {"uri": "src", "uriBaseId": "ROOT"}, "BLANK": {},
        "VENDOR": {"uri": "vendor/", "uriBaseId": "ROOT"}, "OTHER": {"uri": "file:///other/"},
        "LOOP": {"uri": "x/", "uriBaseId": "LOOP"},
    });
    let artifacts = json!([{"location": {"uri": "a.py", "uriBaseId": "SRC"}}, {"location": {"index": 1}}]);
    for (artifact, is_found) in [
        (json!({"uri": "src/a.py", "uriBaseId": "ROOT"}), true),
        (json!({"uri": "a.py", "uriBaseId": "SRC"}), true),
        (json!({"uri": "src/a.py", "uriBaseId": "BLANK"}), true),
        (json!({"uri": "src/a.py", "uriBaseId": "%UNDEFINED%"}), true),
        (json!({"uri": "/tmp/my job/tree/src/a.py", "uriBaseId": "OTHER"}), true),
        (json!({"index": 0}), true),
        (json!({"uri": "src/a.py", "uriBaseId": "VENDOR"}), false),
        (json!({"uri": "src/a.py", "uriBaseId": "OTHER"}), false),
        (json!({"uri": "src/a.py", "uriBaseId": "LOOP"}), false),
        (json!({"index": 1}), false),
        (json!({"index": 9}), false),
    ] {
        let results = json!([{"locations": [at(artifact.clone())]}]);
        let scan = run(json!({"results": results, "originalUriBaseIds": bases, "artifacts": artifacts}));
        assert_eq!(located(&scan).as_deref(), is_found.then_some("src/a.py"), "{artifact}");
    }
}

#[test]
fn only_a_spelling_with_one_meaning_is_certain() {
    let locator = locator();
    for (spelling, candidates, is_certain) in [
        ("src/a.py", &["src/a.py"][..], true),
        ("../tree/src/a.py", &["src/a.py"], true),
        ("/tmp/my job/tree/b.py", &["b.py"], true),
        ("/src/a.py", &["src/a.py"], false),
        ("file:///src/a.py", &["src/a.py"], false),
        ("tree/b.py", &["tree/b.py", "b.py"], false),
        ("x%20y.py", &["x%20y.py", "x y.py"], false),
        ("/usr/src/a.py", &[], false),
        ("src", &[], false),
    ] {
        let place = Place::of_path(spelling);
        assert_eq!(Vec::from_iter(locator.candidates(&place).iter().map(ToString::to_string)), candidates);
        assert_eq!(locator.certain(&place).is_some(), is_certain, "{spelling}");
    }
}

#[test]
fn names_that_are_printed_alike_are_both_candidates() {
    let paths = [&b"caf\xe8.py"[..], b"caf\xe9.py"].map(RepoPath::new);
    let locator = Locator::new("/scan", &paths);
    let place = Place::of_path("caf\u{fffd}.py");
    assert_eq!(locator.candidates(&place), paths.each_ref());
    assert_eq!(locator.certain(&place), None);
}

#[test]
fn a_path_inside_the_scope_is_not_also_read_from_the_root() {
    let paths = ["a.py", "src/a.py"].map(RepoPath::new);
    assert_eq!(Locator::new("/src", &paths).certain(&Place::of_path("/src/a.py")), Some(&paths[0]));
}
