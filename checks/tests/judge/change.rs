//! Files that no scanner answers for.

use scanseal_schemas::content::ContentTraits;
use scanseal_schemas::manifest::{Mode, Role};

use crate::sketch::{Expect, Sketch, names, path};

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
        sketch = sketch.added(name, "x\n").entry(name, |entry| {
            entry.role = role;
            entry.rule = Some(rule.into());
        });
    }
    assert_eq!(names(&sketch.judge().is("pass").note("scope.unscanned").unwrap().paths), ["gen/b.py", "gen/given.py"]);
}
