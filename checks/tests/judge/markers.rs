//! Comments that switch a scanner off.

use scanseal_checks::facts::Source;
use scanseal_checks::has_marker;
use scanseal_schemas::manifest::{Role, rule};
use scanseal_schemas::policy::definition::Definition;

use crate::sketch::{ABSENT, Expect, Sketch, names, path};

const KEYS: &str = "suppression_markers = ['nosec', 'lint: off']\n";

fn adds_a_marker(old: &str, new: &str) -> bool {
    Sketch::new(KEYS).file("a.py", old, new).judge().is("pass").note("finding.suppressed").is_some()
}

#[test]
fn an_added_marker_is_noted_or_fails() {
    let sketch = Sketch::new(KEYS).added("a.py", "eval(x)  # nosec\n").added("b.py", "b\n");
    assert_eq!(names(&sketch.judge().is("pass").note("finding.suppressed").unwrap().paths), ["a.py"]);
    assert_eq!(sketch.under("suppressed = 'block'").judge().is("fail finding.blocking").paths(), ["a.py"]);
}

#[test]
fn the_note_names_only_the_markers_that_the_files_have() {
    let sketch = Sketch::new("suppression_markers = ['nosec', 'NOLINT']\n").added("a.py", "eval(x)  # nolint\n");
    assert!(sketch.judge().note("finding.suppressed").unwrap().message.contains(" off (`NOLINT`);"));
}

#[test]
fn a_marker_is_known_in_any_case_and_spacing_but_not_inside_a_word() {
    for line in ["x #NoSec", "x # nosec_b307", "x # lint:off", "x # LINT: \t off", "a\rx # nosec", "nanosec # nosec"] {
        assert!(adds_a_marker("x\n", line), "{line:?}");
    }
    for line in ["nanosecond = 1", "# flint: off", "# lint: on"] {
        assert!(!adds_a_marker("x\n", line), "{line:?}");
    }
}

#[test]
fn an_old_marker_may_move_with_its_code_and_not_onto_other_code() {
    let beside = "eval(a) # nosec\n";
    assert!(!adds_a_marker(beside, "if x:\r\n    eval(a) # nosec\r\nmore\r\n"));
    assert!(adds_a_marker(beside, "eval(input()) # nosec\n"));
    assert!(adds_a_marker(beside, &beside.repeat(2)));
    let above = "# nosec\neval(a)\n";
    assert!(!adds_a_marker(above, "more\n# nosec\neval(a)\nmore\n"));
    assert!(adds_a_marker(above, "# nosec\neval(input())\neval(a)\n"));
    assert!(!adds_a_marker(above, "eval(a)\n"));
}

#[test]
fn a_renamed_file_keeps_its_markers_and_a_copied_one_adds_them() {
    let text = "eval(a) # nosec\n";
    let strict = Sketch::new(KEYS).under("suppressed = 'block'");
    strict.clone().renamed("a.py", "b.py", text, text).judge().is("pass");
    assert_eq!(
        strict.file("a.py", text, text).added("b.py", text).judge().is("fail finding.blocking").paths(),
        ["b.py"]
    );
}

#[test]
fn a_marker_in_another_scanners_file_is_nothing() {
    let policy = "suppressed = 'block'\npaths = ['*.py']\n[scope]\nunassigned = 'refuse-code'";
    Sketch::new(KEYS).under(policy).added("a.py", "a\n").added("notes.txt", "use nosec\n").judge().is("pass");
}

#[test]
fn a_marker_with_words_before_it_still_belongs_to_the_next_line() {
    assert!(adds_a_marker("# reviewed: nosec\neval(a)\n", "# reviewed: nosec\neval(input())\neval(a)\n"));
}

#[test]
fn a_file_has_a_marker_only_if_it_is_this_scanners() {
    let bandit = Definition::named("bandit");
    assert!(has_marker(&bandit, b"a\nb # nosec\n") && !has_marker(&bandit, b"a\nb\n"));
    assert!(!has_marker(&Definition::named("lint"), b"b # nosec\n"));
}

#[test]
fn a_marker_that_starts_its_line_belongs_to_the_next_and_removing_one_of_two_adds_none() {
    assert!(adds_a_marker("nosec\neval(a)\n", "nosec\neval(input())\n"));
    assert!(!adds_a_marker("a # nosec\na # nosec\n", "a # nosec\n"));
}

#[test]
fn a_marker_that_starts_with_a_sign_may_follow_a_word() {
    let sketch = Sketch::new("suppression_markers = ['#noqa']").added("a.py", "import a#noqa\n");
    sketch.judge().notes("finding.suppressed a.py");
}

/// For each `@` in a file, `x` if an edit there counts as one to marked code, and otherwise `-`.
fn reach(name: &str, text: &str) -> String {
    let is_marked = |(at, _)| {
        let edited = format!("{}edited{}", &text[..at], &text[at..]);
        let sketch = Sketch::new("suppression_markers = ['nosec', 'lint-disable']").file(name, text, &edited);
        if sketch.judge().notes.is_empty() { '-' } else { 'x' }
    };
    text.match_indices('@').map(is_marked).collect()
}

#[test]
fn a_marker_reaches_to_the_end_of_its_statement_only_in_code() {
    let text = "@\nrun(@ # nosec\n@)\n@\n";
    assert_eq!(reach("a.py", text), "-xx-");
    assert_eq!(reach("tool", &format!("#!/bin/sh\n{text}")), "-xx-");
    assert_eq!(reach("a.yml", text), "-x--");
    assert_eq!(reach("a.yml", "@\n@\n# nosec\n@\n@\n"), "--x-");
}

#[test]
fn a_marker_inside_a_call_reaches_its_start_if_it_is_short_or_the_marker_ends_it() {
    let call = |lines: usize, ending: &str| format!("run(@\n{}{ending}\n@\n", "a,\n".repeat(lines - 3));
    assert_eq!(reach("a.py", &call(20, "b, # nosec\n)")), "x-");
    assert_eq!(reach("a.py", &call(21, "b, # nosec\n)")), "--");
    assert_eq!(reach("a.py", &call(21, "b,\n) # nosec")), "x-");
}

#[test]
fn a_range_reaches_from_a_marker_on_its_own_line_to_the_next_one_that_ends_it() {
    let range = "# lint-disable\n@\n@\n# lint-enable @\n@\n";
    assert_eq!(reach("a.yml", &format!("@\n{range}{range}")), "-xxx-xxx-");
    assert_eq!(reach("a.yml", "a @ # lint-disable\n@\n# lint-enable\n"), "x-");
}

#[test]
fn a_link_to_prose_adds_its_markers_unless_the_policy_had_it_scanned() {
    for (scope, notes) in [("", "finding.suppressed a.md"), ("[scope]\ninclude = ['a.md']", "")] {
        let sketch = Sketch::new(KEYS).under(scope).file("a.md", "x # nosec\n", "x # nosec\n");
        let linked = sketch.ruled("a.md", Role::Admitted, rule::LINK_TARGET);
        linked.entry("a.md", |entry| entry.links = vec![path("a.py")]).judge().notes(notes);
    }
}

#[test]
fn a_marker_in_a_functions_body_does_not_reach_the_rest_of_the_body() {
    assert_eq!(reach("a.js", "each(@, () => {\n@\nrun(@) // nosec\n@\n})\n"), "--x-");
}

#[test]
fn the_words_of_a_marker_must_be_on_one_line() {
    let mut scanner = Definition::named("lint");
    scanner.suppression_markers = vec!["lint: off".into()];
    assert!(has_marker(&scanner, b"# lint:  off\n") && !has_marker(&scanner, b"# lint:\noff\n"));
}

fn adds_a_marker_to_the_merge(old: &str, new: &str, at_the_tip: &str) -> bool {
    let tip = Source { text: at_the_tip.into(), hunks: None };
    let sketch = Sketch::new(KEYS).file("a.py", old, new);
    !sketch.judge_scan(|scan| scan.reported.tip_sources.extend([(path("a.py"), tip)])).notes.is_empty()
}

#[test]
fn moving_a_marked_line_that_the_base_has_since_removed_adds_it() {
    let adds = |new, at_the_tip| adds_a_marker_to_the_merge("x # nosec\na\nb\n", new, at_the_tip);
    let moved = "a\nb\nx # nosec\n";
    assert!(adds(moved, "x\na\nb\n"));
    assert!(!adds(moved, "x # nosec\nother\n"), "the base still has it");
    assert!(!adds(moved, "x # nosec\nx # nosec\n"), "the base has more of it");
    assert!(!adds("x # nosec\na\nedited\n", "x\na\nb\n"), "the merge takes the base's edit");
}

#[test]
fn a_marker_on_a_line_of_its_own_is_known_on_the_base_by_its_code() {
    let adds = |new, at_the_tip| adds_a_marker_to_the_merge("\n\n# nosec\nx\na\n# nosec\ny\n", new, at_the_tip);
    let indented = "\n\n# nosec\nx\na\n  # nosec\n  y\n";
    assert!(!adds(indented, "a\n# nosec\ny\n"), "the base removed another");
    assert!(adds(indented, "# nosec\nx\na\n# nosec\nz\n"), "the base removed it, and added another");
}

#[test]
fn a_file_that_is_only_renamed_brings_back_no_marker() {
    let old = "x # nosec\na\n";
    let adds = |new| {
        let verdict = Sketch::new(KEYS).file("a.py", old, ABSENT).added("b.py", new).judge_scan(|scan| {
            scan.reported.renames.insert(path("b.py"), path("a.py"));
            scan.reported.tip_sources.insert(path("a.py"), Source { text: "x\na\n".into(), hunks: None });
        });
        verdict.note("finding.suppressed").is_some()
    };
    assert!(!adds(old) && adds("a\nx # nosec\n"));
}
