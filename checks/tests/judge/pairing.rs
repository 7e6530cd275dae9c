//! `findings = "new"`: which findings the merge base answers for.

use scanseal_checks::facts::{BaseScan, Filed, Source};
use scanseal_schemas::manifest::{Mode, Role, SourceClass, rule};
use scanseal_schemas::verdict::Severity;
use serde_json::json;

use crate::sketch::{ABSENT, Expect, NEW, Sketch, Vary, at, path};

const BAD: &str = "eval(x)\n";

fn blocking(old: &str, new: &str) -> String {
    Sketch::new(NEW).file("a.py", old, new).flagging_evals().judge().blocking()
}

/// Whether a finding on an untouched line is new, given what the base's scan said of that line.
fn is_new(keys: &str, old: Filed, new: Filed) -> bool {
    let sketch = Sketch::new(NEW).under(keys).file("a.py", BAD, "eval(x)\nmore = 1\n");
    !sketch.had(old).finds(new).judge().blocking().is_empty()
}

#[test]
fn of_two_copies_the_added_one_blocks() {
    assert_eq!(blocking("a\neval(x)\n", "eval(x)\nb\na\neval(x)\n"), "a.py:1");
    assert_eq!(blocking("eval(x)\na\n", "eval(x)\na\neval(x)\n"), "a.py:3");
}

#[test]
fn a_byte_order_mark_a_mode_or_a_final_newline_makes_nothing_new() {
    assert_eq!(blocking(BAD, "\u{feff}eval(x)\r\n"), "");
    assert_eq!(blocking("eval(x)", BAD), "");
    let sketch = Sketch::new(NEW).file("a.py", BAD, BAD).flagging_evals();
    let executable = sketch.entry("a.py", |entry| {
        entry.role = Role::Admitted;
        entry.mode = Some(Mode::EXECUTABLE);
    });
    assert_eq!(executable.judge().blocking(), "");
}

#[test]
fn a_statement_is_followed_past_its_flagged_line() {
    for statement in [
        "eval(\n  ARGUMENT\n)\n",
        "eval([\n  1,\n  ARGUMENT])\n",
        "eval(')',  # )\n  ARGUMENT)\n",
        "eval(a) + \\\n  ARGUMENT\n",
        "eval(a,\n  {'key':\n  ARGUMENT})\n",
        "eval(\"\"\"\n  it's (\n\"\"\" + ARGUMENT)\n",
        "eval(`\n  ${ARGUMENT}\n`)\n",
    ] {
        let old = statement.replace("ARGUMENT", "'1'");
        assert_eq!(blocking(&old, &statement.replace("ARGUMENT", "input()")), "a.py:1", "{statement}");
        assert_eq!(blocking(&format!("{old}after = 1\n"), &format!("{old}after = 2\n")), "", "{statement}");
    }
}

#[test]
fn the_body_that_a_flagged_line_opens_is_not_its_statement() {
    assert_eq!(blocking("if (eval(x)) {\n  one();\n}\n", "if (eval(x)) {\n  two();\n}\n"), "");
}

#[test]
fn every_flagged_line_counts() {
    let judge = |new| {
        let sketch = Sketch::new(NEW).file("a.tf", "one\ntwo\nthree\n", new);
        sketch.had(at("a.tf", 1).through(2)).finds(at("a.tf", 1).through(2)).judge().blocking()
    };
    assert_eq!(judge("one\nTWO\nthree\n"), "a.tf:1");
    assert_eq!(judge("one\ntwo\nTHREE\n"), "");
}

#[test]
fn the_rule_and_the_message_must_be_the_same_but_for_paths_and_positions() {
    let saying = |message| at("a.py", 1).saying(message);
    assert!(is_new("", at("a.py", 1), at("a.py", 1).of_rule("R2")));
    assert!(is_new("", saying("seems safe"), saying("untrusted input")));
    assert!(is_new("", saying("mode 644"), saying("mode 777")));
    assert!(!is_new("", saying("see line 3, and b.py:4:1"), saying("see line 30, and b.py:41:2")));
    let renamed = Sketch::new(NEW).renamed("a.py", "lib/b.py", BAD, BAD).had(saying("in a.py:1"));
    assert_eq!(renamed.finds(at("lib/b.py", 1).saying("in lib/b.py:1")).judge().blocking(), "");
}

#[test]
fn the_old_finding_must_be_unsuppressed_and_at_least_as_severe() {
    let high = || at("a.py", 1);
    assert!(is_new("", high().rated(Severity::Medium), high()));
    assert!(!is_new("", high().rated(Severity::Critical), high()));
    assert!(is_new("", high().suppressed(), high()));
    assert!(is_new("", Filed { withdrawn: Some("mistaken".into()), ..high() }, high()));
    assert!(is_new("suppressed = 'block'", high().suppressed(), high()));
    assert!(!is_new("suppressed = 'block'", high().suppressed(), high().suppressed()));
}

#[test]
fn a_mild_finding_does_not_use_up_the_severe_old_one() {
    let mut sketch = Sketch::new(NEW).file("a.py", "eval(x)\neval(x)\n", "eval(x)\neval(x)\nmore\n");
    sketch = sketch.had(at("a.py", 1)).had(at("a.py", 2).rated(Severity::Medium));
    assert_eq!(sketch.finds(at("a.py", 1).rated(Severity::Medium)).finds(at("a.py", 2)).judge().blocking(), "");
}

#[test]
fn a_new_finding_blocks_in_an_unchanged_file() {
    let judge = |keys| {
        let sketch = Sketch::new(keys).file("vars.tf", "on\n", "off\n").file("main.tf", "one\ntwo\n", "one\ntwo\n");
        sketch.had(at("main.tf", 1)).finds(at("main.tf", 1)).finds(at("main.tf", 2)).judge().blocking()
    };
    assert_eq!(judge(NEW), "main.tf:2");
    assert_eq!(judge(""), "");
}

#[test]
fn with_no_finished_scan_of_the_base_nothing_is_paired_and_a_note_says_why() {
    let sketch = Sketch::new(NEW).file("a.py", BAD, "eval(x)\nmore\n").flagging_evals();
    for (base, why) in [(BaseScan::Unfinished("it crashed.".into()), "it crashed."), (BaseScan::NotRun, "not scanned")]
    {
        let report = sketch.judge_scan(|scan| scan.reported.base = base);
        assert_eq!(report.blocking(), "a.py:1");
        assert!(report.note("finding.uncompared").unwrap().message.contains(why));
    }
    let all_new = Sketch::new(NEW).added("a.py", BAD).flagging_evals();
    assert!(all_new.judge_scan(|scan| scan.reported.base = BaseScan::NotRun).note("finding.uncompared").is_none());
}

#[test]
fn a_scan_of_the_base_excuses_nothing_unless_the_policy_asks_for_it() {
    assert_eq!(Sketch::new("").file("a.py", BAD, "eval(x)\nmore\n").flagging_evals().judge().blocking(), "a.py:1");
}

#[test]
fn a_file_too_large_to_hold_pairs_only_while_it_is_unchanged() {
    let judge = |new| {
        let sketch = Sketch::new(NEW).added("b.py", "b\n").file("a.py", BAD, new).flagging_evals();
        let report = sketch.judge_scan(|scan| {
            scan.reported.sources.clear();
            scan.reported.old_sources.clear();
        });
        report.blocking()
    };
    assert_eq!(judge(BAD), "");
    assert_eq!(judge("eval(y)\n"), "a.py:1");
}

#[test]
fn an_edit_shows_however_the_scanner_counts_odd_line_endings() {
    for ending in ["\r", "\u{2028}", "\u{2029}"] {
        let text = |argument: &str, tail: &str| format!("a{ending}eval({argument})\nsame\nlast\n{tail}");
        let judge = |line, new: String| {
            let sketch = Sketch::new(NEW).file("a.js", &text("1", ""), &new);
            sketch.had(at("a.js", line)).finds(at("a.js", line)).judge().blocking()
        };
        assert_eq!(judge(1, text("input", "")), "a.js:1");
        assert_eq!(judge(2, text("input", "")), "a.js:2");
        assert_eq!(judge(2, text("1", "more\n")), "");
    }
}

fn notebook(cells: &[&str]) -> String {
    let cell = |code: &&str| json!({"cell_type": "code", "source": Vec::from_iter(code.split_inclusive('\n'))});
    let prose = json!({"cell_type": "markdown", "source": "# Title\n\nWords\n"});
    let cells: Vec<_> = [prose].into_iter().chain(cells.iter().map(cell)).collect();
    serde_json::to_string_pretty(&json!({"cells": cells})).unwrap()
}

#[test]
fn a_notebooks_lines_are_those_of_its_code() {
    let judge = |keys, cells: &[&str], line| {
        let sketch = Sketch::new(NEW).under(keys).file("n.ipynb", &notebook(&["a = 1", "eval('1')"]), &notebook(cells));
        sketch.had(at("n.ipynb", 2)).finds(at("n.ipynb", line)).judge().blocking()
    };
    for keys in ["", "notebook_lines = 'code'"] {
        assert_eq!(judge(keys, &["a = 1", "eval(input())"], 2), "n.ipynb:2");
        assert_eq!(judge(keys, &["b = 2", "a = 1", "eval('1')"], 3), "");
    }
}

#[test]
fn an_edit_in_a_notebook_shows_to_a_scanner_that_counts_the_files_lines() {
    let old = notebook(&["eval('1')"]);
    let line = old.lines().position(|line| line.contains("eval(")).unwrap() as u64 + 1;
    for keys in ["", "notebook_lines = 'file'"] {
        let judge = |new: String| Sketch::new(NEW).under(keys).file("n.ipynb", &old, &new).flagging_evals().judge();
        assert_eq!(judge(notebook(&["eval(input())"])).blocking(), format!("n.ipynb:{line}"));
        assert_eq!(judge(notebook(&["b = 2", "eval('1')"])).blocking(), "");
    }
}

fn is_new_in_a_lock_file(keys: &str, old: Filed, new: Filed) -> bool {
    let sketch = Sketch::new(NEW).under(keys).file("a.lock", "one\nsame\n", "two\nsame\n");
    !sketch.had(old).finds(new).judge().blocking().is_empty()
}

#[test]
fn an_advisory_at_line_one_or_at_no_line_goes_by_its_message() {
    for line in [0, 1] {
        for rule in ["CVE-2027-1", "outdated"] {
            let about = |package| at("a.lock", line).of_rule(rule).saying(package);
            assert!(!is_new_in_a_lock_file("", about("left 1.0"), about("left 1.0")));
            assert!(is_new_in_a_lock_file("", about("left 1.0"), about("right 1.0")));
        }
    }
}

#[test]
fn an_advisory_stays_old_in_another_version_of_its_package() {
    let keys = r"package_pattern = '^(\w+) '";
    let about = |package, line| at("a.lock", line).of_rule("CVE-2027-1").saying(package);
    assert!(!is_new_in_a_lock_file(keys, about("left 1.0", 1), about("left 1.1", 2)));
    assert!(is_new_in_a_lock_file(keys, about("left 1.0", 2), about("right 1.0", 2)));
    assert!(is_new_in_a_lock_file(keys, about("left 1.0", 2), about("left 1.0", 2).of_rule("CVE-2027-2")));
}

#[test]
fn with_no_line_the_scanners_own_fingerprint_tells_findings_apart() {
    let named = |own: &str| Filed { own_fingerprint: Some(own.into()), ..at("a.lock", 0) };
    assert!(!is_new_in_a_lock_file("", named("f1"), named("f1")));
    assert!(is_new_in_a_lock_file("", named("f1"), named("f2")));
    let mute = || at("a.lock", 0).saying("");
    assert!(is_new_in_a_lock_file("", mute(), mute()), "nothing shows that it is the same one");
}

#[test]
fn a_code_rule_that_is_named_after_an_advisory_goes_by_its_lines() {
    let finding = || at("a.py", 2).of_rule("CVE-2027-1");
    let sketch = Sketch::new(NEW).file("a.py", "a\nload('1')\n", "a\nload(input())\n");
    assert_eq!(sketch.had(finding()).finds(finding()).judge().blocking(), "a.py:2");
}

#[test]
fn an_identity_pairs_by_all_that_it_captures_or_else_by_the_lines() {
    let is_new = |rule, old, new| {
        let keys = r"identity = [{ rules = ['step-*'], pattern = 'uses:\s*([^@\s]+)' }]";
        let finding = || at("ci.yml", 1).through(2).of_rule(rule);
        let sketch = Sketch::new(NEW).under(keys).file("ci.yml", old, new);
        !sketch.had(finding()).finds(finding()).judge().blocking().is_empty()
    };
    let old = "uses: a@1\nuses: b@1\n";
    assert!(!is_new("step-pin", old, "uses: a@2\nuses: b@3\n"));
    assert!(is_new("step-pin", old, "uses: a@1\nuses: c@1\n"));
    assert!(is_new("other", old, "uses: a@2\nuses: b@1\n"));
    assert!(is_new("step-pin", "run: one\nrun: two\n", "run: one\nrun: three\n"));
}

#[test]
fn code_cannot_be_moved_in_from_where_no_finding_blocked() {
    let moved = |keys: &str| Sketch::new(NEW).under(keys).renamed("lab/a.py", "src/a.py", BAD, BAD).flagging_evals();
    assert_eq!(moved("").judge().blocking(), "");
    let excluded = moved("").entry("lab/a.py", |entry| entry.rule = Some("policy:lab/**".into()));
    assert_eq!(excluded.judge().blocking(), "src/a.py:1");
    assert_eq!(moved("paths = ['src/**']").judge().blocking(), "src/a.py:1");

    let in_the_lab = Sketch::new("").added("lab/a.py", BAD).flagging_evals().judge();
    let by_fingerprint = format!("fingerprint = '{}'", in_the_lab.findings[0].finding.fingerprint);
    for subject in ["scanner = 'lint'\nrule = 'R1'\npaths = ['lab/**']", &by_fingerprint] {
        for expires in ["2030-01-01", "2020-01-01"] {
            let waiver = format!("[[waiver]]\n{subject}\nreason = 'a lab'\nexpires = {expires}");
            assert_eq!(moved(&waiver).judge().blocking(), "src/a.py:1", "{waiver}");
        }
    }
}

#[test]
fn code_that_a_new_link_exposes_is_new() {
    let sketch = Sketch::new(NEW).file("lab/a.py", BAD, BAD).flagging_evals().entry("lab/a.py", |entry| {
        entry.role = Role::Admitted;
        entry.links = vec![path("src/a.py")];
    });
    assert_eq!(sketch.judge().blocking(), "lab/a.py:1");
}

#[test]
fn a_deleted_files_finding_answers_for_no_file_that_it_was_not_renamed_to() {
    let sketch = Sketch::new(NEW).file("a.py", BAD, ABSENT).added("b.py", BAD);
    assert_eq!(sketch.flagging_evals().judge().blocking(), "b.py:1");
}

#[test]
fn code_on_the_first_line_of_a_manifest_goes_by_its_text() {
    let judge = |new| {
        let sketch = Sketch::new(NEW).file("Gemfile", "eval('1')\n", new).flagging_evals();
        sketch.entry("Gemfile", |entry| entry.class = SourceClass::Dependencies).judge().blocking()
    };
    assert_eq!(judge("eval(input())\n"), "Gemfile:1");
    assert_eq!(judge("# note\neval('1')\n"), "");
}

#[test]
fn a_position_in_a_message_is_set_aside_however_it_is_spelled() {
    for form in ["L@", "a.py#L@", "a.py(@,4)", "at @:4", "LINE @", "line=@", "row @", "`a.py`:@", "Dockerfile:@"] {
        let saying = |line| at("a.py", 1).saying(&format!("tainted, see {}", form.replace('@', line)));
        assert!(!is_new("", saying("12"), saying("13")), "{form}");
    }
}

#[test]
fn a_cell_that_is_not_python_does_not_stand_in_for_the_flagged_one() {
    for (cell, line) in [("%%bash\necho a", 1), ("pip install a", 1), ("%%time\na = 1", 3), ("run = 1", 2)] {
        let judge = |code| {
            let sketch = Sketch::new(NEW).under("notebook_lines = 'code'");
            let sketch = sketch.file("n.ipynb", &notebook(&[cell, "eval('1')\nb = 1"]), &notebook(&[cell, code]));
            sketch.had(at("n.ipynb", line)).finds(at("n.ipynb", line)).judge().blocking()
        };
        assert_eq!(judge("eval(input())\nb = 1"), format!("n.ipynb:{line}"), "{cell}");
        assert_eq!(judge("eval('1')\nb = 2"), "", "{cell}");
    }
}

#[test]
fn a_statement_is_followed_through_a_brace_inside_its_call() {
    let call = |argument| format!("eval(a, env={{\n  'k': 1,\n}}, b={argument})\n");
    assert_eq!(blocking(&call("'1'"), &call("input()")), "a.py:1");
    let divided = |argument| format!("x = a // 2 + eval(\n  {argument})\n");
    assert_eq!(blocking(&divided("'1'"), &divided("input()")), "a.py:1");
}

#[test]
fn a_statement_is_followed_in_a_script_with_no_ending() {
    let script = |argument| format!("#!/usr/bin/python3\neval(\n  {argument})\n");
    let sketch = Sketch::new(NEW).file("tool", &script("'1'"), &script("input()"));
    assert_eq!(sketch.flagging_evals().judge().blocking(), "tool:2");
}

#[test]
fn a_finding_on_a_blank_line_goes_by_the_statement_below() {
    let judge = |new| {
        Sketch::new(NEW)
            .file("a.py", "a\n\neval('1')\n", new)
            .had(at("a.py", 2))
            .finds(at("a.py", 2))
            .judge()
            .blocking()
    };
    assert_eq!(judge("a\n\neval(input())\n"), "a.py:2");
    assert_eq!(judge("b\n\neval('1')\n"), "");
}

#[test]
fn a_port_in_a_message_is_no_line_number() {
    for form in ["db.example.com:@ is open", "public at @"] {
        let saying = |port| at("a.py", 0).saying(&form.replace('@', port));
        assert!(is_new("", saying("443"), saying("22")), "{form}");
    }
}

#[test]
fn an_empty_identity_leaves_the_rule_the_file_and_the_message() {
    let sketch = Sketch::new(NEW).under("identity = [{ rules = ['R1'], pattern = '' }]");
    let sketch = sketch.file("a.py", "one\n", "two\n").had(at("a.py", 1));
    assert_eq!(sketch.clone().finds(at("a.py", 1)).judge().blocking(), "");
    assert_eq!(sketch.finds(at("a.py", 1).saying("worse")).judge().blocking(), "a.py:1");
}

#[test]
fn only_the_files_whole_name_is_set_aside_in_a_message() {
    for (form, is_old) in [("see @ or @", true), ("see x@", false), ("see @c", false), ("see _@", false)] {
        let saying = |folder: &str, name| at(&format!("{folder}{name}"), 1).saying(&form.replace('@', name));
        let sketch = Sketch::new(NEW).renamed("x/a.py", "y/b.py", BAD, BAD);
        let report = sketch.had(saying("x/", "a.py")).finds(saying("y/", "b.py")).judge();
        assert_eq!(report.blocking().is_empty(), is_old, "{form}");
    }
}

#[test]
fn a_finding_with_no_line_stays_old_when_a_position_in_its_own_file_moves() {
    for form in ["see line @", "see a.py:@"] {
        let saying = |line| at("a.py", 0).saying(&form.replace('@', line));
        assert!(!is_new("", saying("12"), saying("13")), "{form}");
    }
}

#[test]
fn a_suppressed_finding_is_listed_as_that_although_the_base_had_it() {
    let finding = || at("a.py", 1).suppressed();
    let sketch = Sketch::new(NEW).file("a.py", BAD, "eval(x)\nmore\n").had(finding()).finds(finding());
    assert_eq!(sketch.judge().classes(), "suppressed");
}

#[test]
fn a_record_that_says_nothing_is_wrong_answers_for_no_finding() {
    assert!(is_new("", Filed { self_negating: true, ..at("a.py", 1) }, at("a.py", 1)));
}

#[test]
fn a_finding_in_an_unknown_file_pairs_by_its_spelling() {
    let judge = |name| Sketch::new(NEW).added("a.py", "a\n").had(at("vendor/b.py", 1)).finds(at(name, 1)).judge();
    assert_eq!(judge("vendor/b.py").is("pass").classes(), "baseline");
    judge("vendor/c.py").is("refused finding.unbound");
}

#[test]
fn a_finding_past_the_last_statement_is_about_the_whole_file_unless_the_lines_are_in_doubt() {
    let judge =
        |old, new| Sketch::new(NEW).file("a.py", old, new).had(at("a.py", 9)).finds(at("a.py", 9)).judge().blocking();
    assert_eq!(judge("a\nb\n", "a\nc\n"), "");
    assert_eq!(judge("a\rb\n", "a\rc\n"), "a.py:9");
}

#[test]
fn an_identity_with_no_group_pairs_by_all_that_it_matches() {
    let judge = |new| {
        let sketch = Sketch::new(NEW).under("identity = [{ rules = ['R1'], pattern = '[a-z]+@' }]");
        sketch.file("a.py", "left@1\n", new).had(at("a.py", 1)).finds(at("a.py", 1)).judge().blocking()
    };
    assert_eq!(judge("left@2\n"), "");
    assert_eq!(judge("right@1\n"), "a.py:1");
}

#[test]
fn an_identity_with_a_group_ignores_the_rest_of_its_match() {
    let sketch = Sketch::new(NEW).under("identity = [{ rules = ['R1'], pattern = '([a-z]+)@[0-9]' }]");
    sketch.file("a.py", "left@1\n", "left@2\n").had(at("a.py", 1)).finds(at("a.py", 1)).judge().is("pass");
}

#[test]
fn an_edit_behind_an_old_link_leaves_a_finding_old_unless_only_the_link_admits_the_file() {
    let edited = Sketch::new(NEW).file("a.py", BAD, "eval(x)\nmore\n").flagging_evals();
    let linked = edited.entry("a.py", |entry| entry.links = vec![path("src/a.py")]);
    assert_eq!(linked.judge().blocking(), "");
    assert_eq!(linked.ruled("a.py", Role::Admitted, rule::LINK_TARGET).judge().blocking(), "a.py:1");
}

#[test]
fn moving_code_that_the_base_has_since_removed_makes_it_new() {
    let judge = |keys, new, at_the_tip: &str| {
        let sketch = Sketch::new(NEW).under(keys).file("a.py", "eval(\nx)\na\nb\n", new).flagging_evals();
        let tip = Source { text: at_the_tip.into(), hunks: None };
        sketch.judge_scan(|scan| scan.reported.tip_sources.extend([(path("a.py"), tip)])).blocking()
    };
    let (moved, fixed) = ("a\nb\neval(\nx)\n", "parse(\nx)\na\nb\n");
    assert_eq!(judge("", moved, fixed), "a.py:3");
    assert_eq!(judge("", moved, "eval(\n\n  x)\nother\nlines\nhere\n"), "", "the base still has it");
    assert_eq!(judge("", moved, &"eval(\nx)\n".repeat(2)), "", "the base has more of it");
    assert_eq!(judge("", "eval(\nx)\na\nedited\n", fixed), "", "the merge takes the base's fix");
    assert_eq!(judge("identity = [{ rules = ['R1'], pattern = 'eval' }]", moved, fixed), "");
}

#[test]
fn only_a_named_argument_belongs_to_the_call_around_it() {
    for (line, is_new) in [
        ("on_load=eval(x)", true),
        ("OnLoad: eval(x),", true),
        ("result = eval(x)", false),
        ("eval(x),", false),
        (":key, eval(x),", false),
    ] {
        let moved = blocking(&format!("one(\n{line}\n)\ntwo(\n)\n"), &format!("one(\n)\ntwo(\n{line}\n)\n"));
        assert_eq!(!moved.is_empty(), is_new, "{line}");
    }
}

#[test]
fn a_named_argument_stays_old_when_its_whole_call_moves() {
    let call = "run(\ncheck=eval(x),\n)\n";
    assert_eq!(blocking(&format!("a\nb\n{call}c\n"), &format!("c\nd\n{call}a\n")), "");
}

#[test]
fn an_agent_that_flags_only_the_added_copy_of_an_old_line_has_found_something_new() {
    let class = |keys, new, line| {
        let sketch = Sketch::new(NEW).under(keys).file("a.py", "eval(x)\na\n", new).had(at("a.py", 1));
        sketch.finds(at("a.py", line)).judge().classes()
    };
    let (agent, copied) = ("format = 'strix'", "eval(x)\na\neval(x)\n");
    assert_eq!(class(agent, copied, 3), "blocking");
    assert_eq!(class(agent, copied, 1), "baseline");
    assert_eq!(class(agent, "a\neval(x)\n", 2), "baseline");
    assert_eq!(class("", copied, 3), "baseline");
}

#[test]
fn a_touched_argument_stays_old_in_a_call_that_starts_alike_or_has_only_lost_arguments() {
    let call = |before: &str, indent: &str, after: &str| format!("get(\n{before}{indent}check=eval(x),\n{after})\n");
    for (old, new, is_old) in [
        (call("ours,\n", "", "a,\n"), call("ours,\n", "  ", "b,\n"), true),
        (call("ours,\n", "", ""), call("", "  ", ""), true),
        (call("ours,\n", "", ""), call("theirs,\n", "  ", ""), false),
        (call("", "", "url=ours,\n"), call("", "  ", "url=theirs,\n"), false),
    ] {
        assert_eq!(blocking(&old, &new).is_empty(), is_old, "{old} became {new}");
    }
}

#[test]
fn a_flagged_argument_is_new_in_another_call_that_starts_alike() {
    let flagged = "check=eval(x),\n";
    for (one, other) in
        [("url,\na,\n", "url,\nb,\n"), ("[\nours,\n],\n", "[\ntheirs,\n],\n"), ("a=1,\nb=2,\n", "a=1,\n")]
    {
        let (old, new) = (format!("get(\n{one}{flagged})\n"), format!("get(\n{other}{flagged})\n"));
        let (bare_one, bare_other) = (format!("get(\n{one})\n"), format!("get(\n{other})\n"));
        let indented = new.replace("check", "  check");
        for (old, new) in [
            (format!("{old}{bare_other}"), format!("{bare_one}{new}")),
            (format!("{old}{bare_other}"), indented.clone()),
            (old.clone(), format!("{bare_one}{indented}")),
        ] {
            assert_ne!(blocking(&old, &new), "", "{old} became {new}");
        }
    }
}

#[test]
fn a_flagged_argument_stays_old_when_its_neighbour_goes() {
    let twin = "get(\nurl,\n)\n";
    assert_eq!(
        blocking(
            &format!("get(\nurl,\nwait=3,\ncheck=eval(x),\n)\n{twin}"),
            &format!("get(\nurl,\ncheck=eval(x),\n)\n{twin}")
        ),
        ""
    );
    for first in ["url,", "url=a,"] {
        let (longer, shorter) =
            (format!("get(\n{first}\ncheck=eval(x),\nwait=3\n)\n"), format!("get(\n{first}\ncheck=eval(x)\n)\n"));
        assert_eq!(blocking(&longer, &shorter), "", "{first}");
    }
    assert_ne!(blocking("eval(x),\n", "eval(x)\n"), "", "only an argument's comma is passed over");
}

#[test]
fn a_file_that_is_only_renamed_brings_back_nothing_that_the_base_has_fixed() {
    let old = "eval(x)\na\nb\n";
    let judge = |new| {
        let sketch = Sketch::new(NEW).file("a.py", old, ABSENT).added("b.py", new).flagging_evals();
        let sketch = sketch.file("c.py", "c\n", ABSENT).added("0.py", "c\n");
        let verdict = sketch.judge_scan(|scan| {
            scan.reported.renames.extend([(path("b.py"), path("a.py")), (path("0.py"), path("c.py"))]);
            scan.reported.tip_sources.insert(path("a.py"), Source { text: "a\nb\n".into(), hunks: None });
        });
        verdict.blocking()
    };
    assert_eq!(judge(old), "");
    assert_eq!(judge("a\nb\neval(x)\n"), "b.py:3");
}

#[test]
fn a_flagged_argument_is_new_in_the_call_above_when_its_own_is_removed() {
    for opening in ["get(", "post("] {
        let old = format!("{opening}\ntheirs,\n)\nget(\nours,\ncheck=eval(x),\n)\n");
        assert_ne!(blocking(&old, &format!("{opening}\ntheirs,\ncheck=eval(x),\n)\n")), "", "{opening}");
    }
}

#[test]
fn a_flagged_argument_stays_old_when_it_gains_a_comma() {
    assert_eq!(blocking("get(\nurl=a,\ncheck=eval(x)\n)\n", "get(\nurl=a,\ncheck=eval(x),\nwait=3\n)\n"), "");
    let formatted = "get(\nurl,\ncheck=eval(x),\n)\nget(\nurl,\nwait=3,\n)\n";
    assert_eq!(blocking(&formatted.replace(",\n)", "\n)"), formatted), "");
}
