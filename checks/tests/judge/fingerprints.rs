//! What a fingerprint is made from, and which version the verdict prints.

use scanseal_checks::facts::{Filed, Scan};
use scanseal_schemas::Sha256Hasher;

use crate::sketch::{NEW, Sketch, Vary, at, object};

fn printed(sketch: Sketch, finding: Filed, edit: fn(&mut Scan)) -> String {
    sketch.finds(finding).judge_scan(edit).findings.remove(0).finding.fingerprint
}

fn of(keys: &str, content: &str, finding: Filed) -> String {
    printed(Sketch::new(keys).added(&finding.places[0].spelling, content), finding, |_| {})
}

/// Receipts of the first rules version always show `v1:`.
fn v1(content: &str, finding: Filed) -> String {
    printed(Sketch::new(NEW).added("a.py", content), finding, |scan| scan.manifest.rules = 1)
}

/// Waivers name these digests, so they must never change.
fn digest(version: &str, path: &str, parts: &[&[u8]]) -> String {
    let mut hasher = Sha256Hasher::default();
    for part in [b"lint", &b"R1"[..], path.as_bytes()].iter().chain(parts) {
        hasher.field(part);
    }
    format!("{version}:{}", &hasher.finish().to_string()[..32])
}

#[test]
fn v1_is_made_from_the_flagged_lines_or_else_the_file_or_else_the_change() {
    let text = "a\n  eval(\r\n  x,\n  y)\n";
    assert_eq!(v1(text, at("a.py", 2).through(3)), digest("v1", "a.py", &[b"eval(\nx,"]));
    assert_eq!(v1(text, at("a.py", 0)), digest("v1", "a.py", &[object(text).as_bytes()]));
    let change = Sketch::new("").added("a.py", text).reported().change_set;
    assert_eq!(v1(text, at("unknown.py", 1)), digest("v1", "unknown.py", &[&change.0]));
}

#[test]
fn v1_covers_at_most_two_hundred_lines() {
    let first_lines = ["x"; 200].join("\n");
    assert_eq!(v1(&"x\n".repeat(300), at("a.py", 3).through(250)), digest("v1", "a.py", &[first_lines.as_bytes()]));
}

#[test]
fn v2_is_made_from_the_message_and_the_whole_statement_if_there_is_one() {
    let text = "a\n  eval(\r\n\n  x)\n";
    assert_eq!(of(NEW, text, at("a.py", 2)), digest("v2", "a.py", &[b"eval(\nx)", b"tainted input"]));
    assert_eq!(of(NEW, text, at("a.py", 0)), digest("v2", "a.py", &[b"", b"tainted input"]));
}

#[test]
fn v2_is_tied_to_the_file_if_its_line_cannot_be_read_or_it_has_neither_line_nor_message() {
    let tied = |message: &[u8]| digest("v2", "a.py", &[object("a\n").as_bytes(), message]);
    assert_eq!(of(NEW, "a\n", at("a.py", 3)), tied(b"tainted input"));
    assert_eq!(of(NEW, "a\n", at("a.py", 0).saying("")), tied(b""));
    let too_large =
        |finding| printed(Sketch::new(NEW).added("a.py", "a\n"), finding, |scan| scan.reported.sources.clear());
    assert_eq!(too_large(at("a.py", 1)), tied(b"tainted input"));
    assert_eq!(too_large(at("a.py", 0)), of(NEW, "other\n", at("a.py", 0)));
    let advisory = || at("a.py", 1).of_rule("CVE-2027-1");
    assert_eq!(too_large(advisory()), of(NEW, "other\n", advisory()));
}

#[test]
fn v1_is_printed_for_agents_and_wherever_it_names_just_this_finding() {
    let long = "x\n".repeat(201);
    for (keys, content, finding, version) in [
        ("", "a\nb\n", at("a.py", 1), "v1"),
        ("", "a\nb\n", at("a.tf", 2), "v1"),
        ("", &long, at("a.py", 1).through(200), "v1"),
        ("format = 'strix'", "a\nb\n", at("a.py", 0), "v1"),
        ("format = 'strix'\nfindings = 'new'", "a\nb\n", at("a.py", 1), "v1"),
        (NEW, "a\nb\n", at("a.py", 1), "v2"),
        ("", "a\nb\n", at("a.py", 0), "v2"),
        ("", "a\nb\n", at("a.py", 9), "v2"),
        ("", "a\nb\n", at("a.tf", 1), "v2"),
        ("", "eval(\nx)\n", at("a.py", 1), "v2"),
        ("", "a\rb\n", at("a.py", 1), "v2"),
        ("", &long, at("a.py", 1).through(201), "v2"),
    ] {
        let line = finding.places[0].line;
        assert_eq!(&of(keys, content, finding)[..2], version, "{keys:?} {content:?} {line:?}");
    }
}
