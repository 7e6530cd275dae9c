//! Which file and which lines a finding is taken to be about.

use scanseal_checks::facts::Filed;
use scanseal_schemas::manifest::Role;

use crate::sketch::{ABSENT, Expect, NEW, Sketch, Vary, at, names, one_file, path, review_everything};

const CHANGED_LINES: &str = "findings = 'changed-lines'";

/// `a.py` is unchanged, and `sub/a.py` is added.
fn two_of_a_name(keys: &str) -> Sketch {
    Sketch::new(keys).file("a.py", "old()\n", "old()\n").added("sub/a.py", "new()\nsecond()\n")
}

fn in_either(line: u64, snippet: Option<&str>) -> Filed {
    at("a.py", line).placed(|place| {
        place.candidates = [path("a.py"), path("sub/a.py")].into();
        place.snippet = snippet.map(|text| text.as_bytes().into());
    })
}

#[test]
fn the_snippet_decides_between_two_files_and_doubt_counts_against_the_change() {
    let judge = |snippet| two_of_a_name("").finds(in_either(1, snippet)).judge().blocking();
    assert_eq!(judge(Some("  old()\n")), "");
    for snippet in [Some("new()"), Some("neither()"), Some("()"), None] {
        assert_eq!(judge(snippet), "sub/a.py:1", "{snippet:?}");
    }
}

#[test]
fn a_path_from_a_subfolder_is_found_by_its_snippet_or_its_line() {
    let judge = |line, snippet: Option<&str>| {
        let finding = in_either(line, snippet).placed(|place| {
            place.candidates = [path("a.py")].into();
            place.namesakes = [path("sub/a.py")].into();
        });
        two_of_a_name("").finds(finding).judge().blocking()
    };
    assert_eq!(judge(1, Some("new()")), "sub/a.py:1");
    assert_eq!(judge(2, None), "sub/a.py:2");
    assert_eq!(judge(1, Some("old()")), "");
}

#[test]
fn an_ambiguous_finding_is_neither_paired_nor_waived_by_path() {
    let both = Sketch::new(NEW).file("a.py", "x\n", "x\na\n").file("sub/a.py", "x\n", "x\nb\n");
    assert_eq!(both.clone().had(at("a.py", 1)).finds(in_either(1, None)).judge().blocking(), "a.py:1");
    let waived =
        both.under("[[waiver]]\nscanner = 'lint'\nrule = 'R1'\npaths = ['a.py']\nreason = 'r'\nexpires = 2030-01-01");
    assert_eq!(waived.clone().finds(at("a.py", 1)).judge().blocking(), "");
    assert_eq!(waived.finds(in_either(1, None)).judge().blocking(), "a.py:1");
}

#[test]
fn changed_lines_counts_the_rest_of_a_statement() {
    let judge = |new| Sketch::new(CHANGED_LINES).file("a.py", "eval(\na,\nb)\nc\nd\n", new).flagging_evals().judge();
    assert_eq!(judge("eval(\na,\ninput())\nc\nd\n").blocking(), "a.py:1");
    assert_eq!(judge("eval(\na,\nb)\nc\ninput()\n").blocking(), "");
}

#[test]
fn changed_lines_counts_the_whole_file_where_a_line_number_says_nothing() {
    let blocks = |name, first_line: &str, finding: Filed| {
        let old = format!("{first_line}\ntwo\nthree\n");
        let sketch = Sketch::new(CHANGED_LINES).file(name, &old, &format!("{old}added\n"));
        !sketch.finds(finding).judge().blocking().is_empty()
    };
    assert!(!blocks("a.py", "one", at("a.py", 1)));
    assert!(!blocks("a.lock", "one", at("a.lock", 2)));
    for line in [0, 5, 99, u64::MAX] {
        assert!(blocks("a.py", "one", at("a.py", line)), "line {line}");
    }
    assert!(blocks("a.py", "o\rne", at("a.py", 2)));
    assert!(blocks("a.js", "o\u{2028}ne", at("a.js", 2)));
    assert!(blocks("a.ipynb", "{", at("a.ipynb", 2)));
    assert!(blocks("a.lock", "one", at("a.lock", 1)));
    assert!(blocks("deps.txt", "one", at("deps.txt", 1).of_rule("GHSA-xxxx")));
}

#[test]
fn the_flagged_line_is_quoted_unless_it_is_a_secret() {
    let source = |keys| {
        let mut report = Sketch::new(keys).added("a.py", "a\n  eval(x)\n").flagging_evals().judge();
        report.findings.remove(0).source
    };
    assert_eq!(source("").as_deref(), Some("eval(x)"));
    assert_eq!(source("reads_prose = true"), None);
}

#[test]
fn a_result_that_asks_for_review_is_named_if_it_may_concern_the_change() {
    let judge = |review| two_of_a_name("").judge_scan(|scan| scan.reviews.push(review));
    let report = judge(at("sub/a.py", 2));
    let note = report.is("pass").note("finding.review").unwrap();
    assert_eq!(names(&note.paths), ["sub/a.py"]);
    assert!(note.message.contains("\"Tainted input\" (R1, line 2)"), "{}", note.message);
    assert!(judge(Filed { places: Vec::new(), ..at("", 0) }).note("finding.review").is_some());
    assert!(judge(at("a.py", 1)).note("finding.review").is_none());
}

#[test]
fn a_secret_is_not_quoted_whoever_flags_its_line() {
    let sketch = Sketch::new("").added("a.py", "send('SG.abc')\n").finds(at("a.py", 1));
    let report = sketch.finds(at("a.py", 1).of_rule("hardcoded-password")).judge();
    assert_eq!(Vec::from_iter(report.findings.iter().map(|full| full.source.is_none())), [true, true]);
    let released = Sketch::of("gitleaks", "").added("a.py", "eval(x)\n").flagging_evals().judge();
    assert_eq!(released.findings[0].source, None);
}

#[test]
fn a_path_that_may_start_in_a_subfolder_counts_against_the_change() {
    let finding = at("a.py", 1).placed(|place| place.namesakes = [path("sub/a.py")].into());
    assert_eq!(two_of_a_name("").finds(finding).judge().blocking(), "sub/a.py:1");
}

#[test]
fn a_finding_is_not_old_if_it_may_mean_an_edited_line_of_a_namesake() {
    let finding = at("a.py", 1).placed(|place| place.namesakes = [path("sub/a.py")].into());
    let judge = |new| {
        let sketch = Sketch::new(NEW).file("a.py", "a\n", "a\n").file("sub/a.py", "eval('1')\nb\nc\n", new);
        sketch.had(finding.clone()).finds(finding.clone()).judge().blocking()
    };
    assert_eq!(judge("eval(input())\nb\nc\n"), "sub/a.py:1");
    assert_eq!(judge("eval('1')\nb\nd\n"), "");
}

#[test]
fn a_password_is_cut_from_a_title() {
    let finding = Filed { title: "Possible hardcoded password: 'abc'".into(), ..at("a.py", 1) };
    let report = Sketch::new("").added("a.py", "a\n").finds(finding).judge();
    assert_eq!(report.findings[0].finding.title, "Possible hardcoded password");
}

#[test]
fn a_finding_is_shown_at_the_first_of_its_places_that_concerns_the_change_most() {
    let sketch = two_of_a_name("").added("b.py", "b\n").file("old.py", "x\n", ABSENT);
    let shown = |own: &[&str], related: &[&str]| {
        let places = |names: &[&str]| names.iter().flat_map(|name| at(name, 1).places).collect();
        let mut report =
            sketch.clone().finds(Filed { places: places(own), related: places(related), ..at("", 0) }).judge();
        let finding = report.findings.remove(0).finding;
        format!("{} {}", finding.class, finding.path.unwrap())
    };
    assert_eq!(shown(&["old.py", "a.py", "sub/a.py", "b.py"], &[]), "blocking sub/a.py");
    assert_eq!(shown(&["old.py", "a.py"], &[]), "baseline a.py");
    assert_eq!(shown(&["a.py"], &["b.py"]), "blocking b.py");
    assert_eq!(shown(&["old.py"], &["a.py"]), "unbound old.py");
}

#[test]
fn a_namesake_is_not_meant_if_the_scanner_is_built_in_and_the_named_file_fits() {
    let judge = |keys, line| {
        let finding = at("a.py", line).placed(|place| place.namesakes = [path("sub/a.py")].into());
        two_of_a_name(keys).finds(finding).judge().blocking()
    };
    assert_eq!(judge("like = 'bandit'", 1), "");
    assert_eq!(judge("like = 'bandit'", 2), "sub/a.py:2");
}

#[test]
fn a_snippet_with_no_line_does_not_rule_out_a_namesake() {
    let finding = at("a.py", 0).placed(|place| {
        place.namesakes = [path("sub/a.py")].into();
        place.snippet = Some(b"old()"[..].into());
    });
    assert_eq!(two_of_a_name("").finds(finding).judge().blocking(), "sub/a.py:0");
}

#[test]
fn an_added_namesake_does_not_make_an_old_finding_new() {
    let finding = at("a.py", 1).placed(|place| place.namesakes = [path("sub/a.py")].into());
    assert_eq!(two_of_a_name(NEW).had(finding.clone()).finds(finding).judge().blocking(), "");
}

#[test]
fn a_review_is_named_if_any_file_that_it_may_mean_is_admitted() {
    let sketch = two_of_a_name("");
    let judge = |sketch: &Sketch| sketch.judge_scan(|scan| scan.reviews.push(in_either(1, None)));
    judge(&sketch).notes("finding.review a.py sub/a.py");
    let excluded = sketch.added("b.py", "b\n").ruled("sub/a.py", Role::Excluded, "policy:sub/**");
    assert!(judge(&excluded).note("finding.review").is_none());
}

#[test]
fn only_a_blocking_line_is_quoted_and_at_most_a_thousand_bytes_of_it() {
    let source =
        |finding| one_file("").added("a.py", &"x".repeat(1001)).finds(finding).judge().findings.remove(0).source;
    assert_eq!(source(at("a.py", 1)), Some("x".repeat(1000)));
    assert_eq!(source(at("a.py", 1).suppressed()), None);
}

#[test]
fn a_line_may_be_a_secret_by_a_whole_word_of_the_title_or_because_a_model_flagged_it() {
    let is_quoted = |scanner, title: &str| {
        let sketch = Sketch::of(scanner, "").added("a.py", "a\n").finds(Filed { title: title.into(), ..at("a.py", 1) });
        sketch.judge_scan(review_everything).findings[0].source.is_some()
    };
    assert!(!is_quoted("lint", "An API_KEY in the code") && is_quoted("lint", "A keyboard trap"));
    assert!(!is_quoted("claude-code", "A keyboard trap"));
}
