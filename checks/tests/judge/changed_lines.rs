//! `findings = "changed-lines"`: which edits concern a finding.

use std::ops::Range;

use scanseal_checks::facts::Filed;
use scanseal_schemas::manifest::SourceClass::{self, Code, Dependencies, Other, Workflow};

use crate::sketch::{Expect, Sketch, Vary, at, path};

fn edited(keys: &str, name: &str, class: SourceClass, text: &str) -> Sketch {
    let sketch = Sketch::new("findings = 'changed-lines'").under(keys).file(name, "old", text);
    sketch.entry(name, |entry| entry.class = class)
}

/// Whether the finding blocks if just these lines, counted from 0, differ from the merge base.
fn blocks(sketch: &Sketch, finding: Filed, hunks: &[Range<usize>]) -> bool {
    let name = path(&finding.places[0].spelling);
    let sketch = sketch.clone().finds(finding);
    let report = sketch.judge_scan(|scan| scan.reported.sources.get_mut(&name).unwrap().hunks = Some(hunks.into()));
    report.classes() == "blocking"
}

#[test]
fn a_finding_blocks_on_an_added_line_and_on_either_side_of_a_removal() {
    let sketch = edited("", "a.py", Code, "a\n\nc\nd\ne\nf");
    let blocking =
        |hunks: [Range<usize>; 2]| Vec::from_iter((1..=6).filter(|&line| blocks(&sketch, at("a.py", line), &hunks)));
    assert_eq!(blocking([0..1, 3..5]), [1, 4, 5]);
    assert_eq!(blocking([0..0, 3..3]), [1, 3, 4]);
}

/// Checks that the statement which line 1 starts has `length` lines.
#[track_caller]
fn check_length(name: &str, text: &str, length: usize) {
    let sketch = edited("", name, Code, text);
    let takes_in = |index: usize| blocks(&sketch, at(name, 1), std::slice::from_ref(&(index..index + 1)));
    assert!(takes_in(length - 1) && !takes_in(length), "{name}: {text}");
}

#[test]
fn a_statement_runs_to_the_end_of_the_brackets_that_it_opens() {
    check_length("a.py", "run(a)\nnext()", 1);
    check_length("a.py", "run([\n1],\nb)\nnext()", 3);
    check_length("a.py", "x = a + \\\nb\nnext()", 2);
    check_length("a.py", "run(\nnever closed", 1);
}

#[test]
fn a_statement_is_followed_for_two_thousand_further_lines() {
    let call = |further_lines| format!("run({})\nnext()", "\n".repeat(further_lines));
    check_length("a.py", &call(2000), 2001);
    check_length("a.py", &call(2001), 1);
}

#[test]
fn a_brace_in_a_call_continues_the_statement_if_it_starts_a_value_and_not_a_body() {
    check_length("a.py", "run(env={\n}, args=x)\nnext()", 2);
    check_length("a.js", "run(a, {\n})\nnext()", 2);
    check_length("a.go", "dial(&tls.Config{\nA: 1,\n})\nnext()", 3);
    check_length("a.js", "app.get('/', (request) => {\nbody()\n})", 1);
    check_length("a.go", "t.Run(\"x\", func() error {\nbody()\n})", 1);
    check_length("a.js", "try{\nbody()\n}", 1);
    check_length("a.js", "run(a,\n() => {\nbody()\n})\nnext()", 4);
}

#[test]
fn a_bracket_in_a_comment_of_the_files_language_does_not_count() {
    check_length("a.py", "run(  # (\n')',\n)\nnext()", 3);
    check_length("a.py", "run(a // 2,\nb)\nnext()", 2);
    check_length("tool", "run(  # (\nx)\nnext()", 2);
    check_length("a.js", "run(  // (\nx)\nnext()", 2);
    check_length("a.js", "this.#run(\nx)", 2);
}

#[test]
fn a_bracket_in_a_string_does_not_count_and_only_a_long_string_spans_lines() {
    check_length("a.py", "run(f\"\"\"\nls ) {x}\n\"\"\", shell=True)\nnext()", 3);
    check_length("a.js", "query(`\n${x}\n`)\nnext()", 3);
    check_length("a.py", "run('a\\')',\nb)\nnext()", 2);
    check_length("a.py", "run(\"it's )\", '',\nb)\nnext()", 2);
    check_length("a.js", "run(/'/,\nb)\nnext()", 2);
}

#[test]
fn a_line_may_start_inside_a_long_string() {
    check_length("a.py", "\"\"\", verify=False)\nnext()\n\"\"\"Text", 1);
    check_length("a.py", "text''', run(\nx))\nnext()", 2);
    check_length("a.py", "x = ''', '''.join(\nparts)\nnext()", 2);
    check_length("a.py", "x = '''text\n'''\nnext()", 2);
}

#[test]
fn a_statement_goes_on_from_the_last_flagged_line() {
    let sketch = edited("", "a.py", Code, "a\nb\nrun(\nx)\nnext()\n");
    let takes_in = |index: usize| blocks(&sketch, at("a.py", 2).through(3), std::slice::from_ref(&(index..index + 1)));
    assert_eq!([0, 1, 2, 3, 4].map(takes_in), [false, true, true, true, false]);
}

#[test]
fn outside_code_the_flagged_lines_are_the_statement() {
    let sketch = edited("", "a.yml", Other, "a\nrun(\nx)\n");
    assert!(!blocks(&sketch, at("a.yml", 2), &[0..1, 2..3]));
}

#[test]
fn line_one_stands_for_the_whole_file_if_the_finding_may_be_about_a_package() {
    for (name, class, rule, message, is_about_the_file) in [
        ("Cargo.LOCK", Dependencies, "R1", "outdated", true),
        ("go.sum", Dependencies, "R1", "outdated", true),
        ("npm-shrinkwrap.json", Dependencies, "R1", "outdated", true),
        ("go.mod", Dependencies, "R1", "outdated", false),
        ("go.mod", Dependencies, "R1", "left is Vulnerable", true),
        ("go.mod", Dependencies, "R1", "left 1.0", true),
        ("a.lock", Dependencies, "api-token", "left 1.0", false),
        ("a.lock", Dependencies, "api-token", "left 1.0 is vulnerable", true),
        ("sbom.json", Other, "SNYK-1", "left 1.0", true),
        ("sbom.json", Other, "R1", "left 1.0 is vulnerable", true),
        ("sbom.json", Other, "R1", "left 1.0", false),
        ("sbom.json", Other, "old-syntax", "left 1.0", false),
        ("sbom.json", Other, "SNYK-1", "left is vulnerable", false),
        ("a.py", Code, "SNYK-1", "left 1.0 is vulnerable", false),
        ("ci.yml", Workflow, "SNYK-1", "left 1.0 is vulnerable", false),
    ] {
        let finding = at(name, 1).of_rule(rule).saying(message);
        assert_eq!(
            blocks(&edited("", name, class, "a\nb\n"), finding, &[]),
            is_about_the_file,
            "{name} {rule} {message}"
        );
    }
}

#[test]
fn an_advisorys_id_on_line_one_stands_for_the_whole_file_unless_an_agent_gave_it() {
    let blocks =
        |keys, line| blocks(&edited(keys, "a.py", Code, "a\nb\n"), at("a.py", line).of_rule("CVE-2027-1"), &[]);
    assert!(blocks("", 1) && !blocks("", 2) && !blocks("format = 'strix'", 1));
}

#[test]
fn a_final_operator_continues_a_statement_as_far_as_the_start_of_a_body() {
    for first_line in ["a +", "a &&", "a ||", "a =", "a +="] {
        check_length("a.js", &format!("{first_line}\nb\nnext()"), 2);
    }
    for first_line in ["a++", "KEY="] {
        check_length("a.js", &format!("{first_line}\nnext()"), 1);
    }
    check_length("a.js", "const run =\n() => {\nbody()\n}", 2);
}

#[test]
fn a_brace_after_an_operator_opens_a_value() {
    check_length("a.py", "q = \"\"\"SELECT\n\"\"\" % {\n'a': x,\n}\nnext()", 4);
    check_length("a.py", "q = 'SELECT' % {\n'a': x,\n}\nnext()", 3);
    check_length("a.js", "a ||\n  {\nx: 1,\n};\nnext()", 4);
    check_length("a.ps1", "iex $a | % {\nbody\n}", 1);
    check_length("a.js", "page.html+=\nx;\nnext()", 2);
}
