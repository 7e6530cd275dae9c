//! What can be said of a change without any evidence.

use scanseal_schemas::content::ContentTraits;
use scanseal_schemas::manifest::{Mode, Role, SourceClass, rule};

use crate::sketch::{ABSENT, Expect, Sketch, names, one_file, path, paths};

const UNASSIGNED: &str = "refused coverage.unassigned";

fn python(scope: &str) -> Sketch {
    Sketch::new(&format!("paths = ['*.py']\n[scope]\n{scope}"))
}

fn beside_python(name: &str) -> Sketch {
    python("unassigned = 'refuse-code'").added("a.py", "a\n").added(name, "x\n")
}

#[test]
fn data_may_land_unscanned_and_is_named() {
    let report = beside_python("data.json").judge();
    assert_eq!(names(&report.is("pass").note("scope.unscanned").unwrap().paths), ["data.json"]);
    assert_eq!(python("").added("a.py", "a\n").added("data.json", "x\n").judge().is(UNASSIGNED).paths(), ["data.json"]);
}

#[test]
fn unknown_kinds_workflows_executables_scripts_and_link_targets_are_code() {
    for name in ["main.go", "deploy", "a.unheard-of", ".github/workflows/ci.yml"] {
        assert_eq!(beside_python(name).judge().is(UNASSIGNED).paths(), [name]);
    }
    let text = || beside_python("run.txt");
    text().entry("run.txt", |entry| entry.mode = Some(Mode::EXECUTABLE)).judge().is(UNASSIGNED);
    text().entry("run.txt", |entry| entry.links = vec![path("run.sh")]).judge().is(UNASSIGNED);
    let script = ContentTraits { is_script: true, ..ContentTraits::default() };
    text().judge_facts(|facts| facts.change.traits.extend([(path("run.txt"), script)])).is(UNASSIGNED);
}

#[test]
fn data_alone_counts_as_excluded() {
    let judge = |allowed: &str| {
        let sketch = python(&format!("unassigned = 'refuse-code'\nallow_empty = ['{allowed}']"));
        sketch.added("data.json", "x\n").judge_facts(|facts| facts.receipts.clear())
    };
    assert!(judge("excluded").is("not-applicable").note("scope.unscanned").is_some());
    assert_eq!(judge("deleted").is("refused scope.empty").paths(), ["data.json"]);
}

#[test]
fn excluded_files_are_named_but_for_prose() {
    let mut sketch = python("").added("a.py", "a\n");
    for (name, role, rule) in [
        ("gen/b.py", Role::Excluded, "policy:gen/**"),
        ("gen/given.py", Role::Context, "policy:gen/**"),
        ("README.md", Role::Excluded, "default:prose"),
    ] {
        sketch = sketch.added(name, "x\n").ruled(name, role, rule);
    }
    assert_eq!(names(&sketch.judge().is("pass").note("scope.unscanned").unwrap().paths), ["gen/b.py", "gen/given.py"]);
}

#[test]
fn a_change_that_no_scanner_reads_lands_only_if_each_of_its_kinds_is_allowed() {
    let excluded = |sketch: Sketch, role| sketch.ruled("x.py", role, "policy:x.py");
    let link = python("").added("x.py", "target").ruled("x.py", Role::Excluded, rule::SYMLINK);
    for (sketch, name, kinds) in [
        (python("").file("x.py", "x\n", ABSENT), "x.py", &["deleted"][..]),
        (excluded(python("").file("x.py", "x\n", ABSENT), Role::Deleted), "x.py", &["deleted", "excluded"]),
        (excluded(python("").added("x.py", "x\n"), Role::Excluded), "x.py", &["excluded"]),
        (excluded(python("").added("x.py", "x\n"), Role::Context), "x.py", &["excluded"]),
        (link.entry("x.py", |entry| entry.class = SourceClass::Link), "x.py", &["link"]),
        (python("").added("x.go", ""), "x.go", &["excluded"]),
        (python("").file("x.go", "x\n", ""), "x.go", &["deleted"]),
        (python("unassigned = 'refuse-code'").file("x.json", "1\n", "2\n"), "x.json", &["excluded"]),
    ] {
        let sketch = sketch.file("context.py", "same\n", "same\n");
        for allowed in ["deleted", "excluded", "link"] {
            let report = sketch.clone().under(&format!("allow_empty = ['{allowed}']")).judge();
            if kinds.contains(&allowed) {
                report.is("not-applicable");
            } else {
                assert_eq!(report.is("refused scope.empty").says(&format!("`{}`", kinds[0])).paths(), [name]);
            }
        }
    }
}

#[test]
fn an_empty_diff_counts_as_excluded_if_it_has_new_commits() {
    let lenient = python("allow_empty = ['excluded']");
    lenient.judge().is("not-applicable");
    python("allow_empty = ['deleted']").judge().is("refused scope.empty").says("`excluded`");
    lenient.judge_facts(|facts| facts.change.commits = 0).is("refused scope.empty").says("changes nothing");
}

#[test]
fn with_no_scanner_listed_only_an_admitted_file_needs_a_scan() {
    let lenient = || Sketch::unlisted().under("[scope]\nallow_empty = ['deleted']");
    lenient().file("a.py", "a\n", ABSENT).judge().is("not-applicable");
    lenient().added("a.py", "a\n").judge().is("pass");
}

#[test]
fn a_file_that_no_scanner_answers_for_is_refused_alone_too_and_is_not_said_to_land() {
    assert_eq!(python("").added("main.go", "x\n").judge().is(UNASSIGNED).notes("").paths(), ["main.go"]);
}

#[test]
fn data_that_a_scanner_reads_is_not_said_to_land_unscanned() {
    one_file("[scope]\nunassigned = 'refuse-code'").added("data.json", "x\n").judge().is("pass").notes("");
}

#[test]
fn deletions_and_what_the_built_in_rules_exclude_are_named() {
    one_file("").file("old.py", "x\n", ABSENT).judge().is("pass").notes("scope.deleted old.py");
    for (rule, words) in [
        (rule::POLICY, "The policy changes"),
        (rule::SCANNER_CONFIGURATION, "configuration changes"),
        (rule::SYMLINK, "Symlinks change"),
        (rule::SUBMODULE, "Submodules change"),
    ] {
        let report = one_file("").added("x", "x\n").ruled("x", Role::Excluded, rule).judge();
        assert!(report.is("pass").notes("scope.excluded x").notes[0].message.contains(words), "{rule}");
    }
}

#[test]
fn a_change_may_not_land_an_invalid_policy() {
    let report = one_file("").judge_facts(|facts| facts.change.invalid_policy = Some("line 3 is wrong".into()));
    assert_eq!(report.is("refused scope.policy").says("line 3 is wrong").paths(), [".scanseal/policy.toml"]);
}

#[test]
fn an_edit_that_the_merge_may_carry_to_another_file_is_refused() {
    let own = one_file("").judge_facts(|facts| facts.change.carried_edits = paths(&["a.py"]));
    assert_eq!(own.is("refused stale.base").says("The base has moved").paths(), ["a.py"]);
    let the_bases = one_file("").judge_facts(|facts| facts.change.carried_base_edits = paths(&["b.cfg"]));
    assert_eq!(the_bases.is("refused stale.base").says("The change moves").paths(), ["b.cfg"]);
}

#[test]
fn the_advice_for_an_unassigned_file_says_if_a_link_on_the_base_points_to_it() {
    let edited = python("").file("a.go", "1\n", "2\n");
    edited.judge().is(UNASSIGNED).advises("unless a symlink points to them");
    let linked = edited.entry("a.go", |entry| entry.links = vec![path("b.go")]);
    linked.judge().is(UNASSIGNED).advises("A symlink on the base");
    linked.ruled("a.go", Role::Admitted, rule::LINK_TARGET).judge().is(UNASSIGNED).advises("unless a symlink");
}

#[test]
fn a_script_is_refused_for_its_name_only_if_that_alone_keeps_it_from_every_scanner() {
    let judge = |keys: &str, name, role, rule| {
        let sketch = one_file(&format!("{keys}\n[scope]\nunassigned = 'refuse-code'")).added(name, "#!/bin/sh\n");
        sketch.ruled(name, role, rule).judge_facts(|facts| {
            facts.change.traits.insert(path(name), ContentTraits { is_script: true, ..ContentTraits::default() });
        })
    };
    judge("", "run.md", Role::Excluded, rule::PROSE).is(UNASSIGNED).says("start with `#!`").notes("");
    judge("reads_prose = true", "run.md", Role::Context, rule::PROSE).is("pass").notes("");
    judge("", "run.md", Role::Deleted, rule::PROSE).is("pass");
    judge("", "run.md", Role::Excluded, rule::SCANNER_CONFIGURATION).is("pass");
    judge("", "run.sh", Role::Excluded, "policy:*.sh").is("pass").notes("scope.unscanned run.sh");
}
