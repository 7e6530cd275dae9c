//! What is judged without evidence.

use crate::world::{CHANGE, DELETED, Expect, World};

fn allowing(kinds: &str) -> String {
    format!("[scope]\nexclude = ['docs/**']\nallow_empty = [{kinds}]")
}

#[test]
fn each_kind_of_empty_change_needs_its_own_leave() {
    let base = [("README.md", "prose\n"), (".bandit", "[bandit]\n")];
    for (change, allowed_by) in [
        (("NOTES.md", "prose\n"), &["excluded"][..]),
        ((".bandit", "[bandit]\nskips = B101\n"), &["excluded"]),
        (("src/old.py", DELETED), &["deleted"]),
        ((".bandit", DELETED), &["deleted"]),
        (("README.md", DELETED), &["deleted", "excluded"]),
        (("latest", "-> /etc"), &["link"]),
    ] {
        let mut world = World::with(&base, &[change]);
        assert_eq!(world.verify(&[]).is("refused scope.empty").paths(), [change.0]);
        for kind in ["excluded", "deleted", "link"] {
            world.set_policy(&allowing(&format!("'{kind}'")));
            world.verify(&[]).is(if allowed_by.contains(&kind) { "not-applicable" } else { "refused scope.empty" });
        }
    }
}

#[test]
fn no_change_at_all_is_never_allowed() {
    let world = World::with(&[], &[]).under("[scope]\ncontext = ['**']\nallow_empty = ['excluded', 'deleted', 'link']");
    world.git(&["update-ref", "refs/heads/pr", "main"], "");
    world.verify(&[]).is("refused scope.empty");
}

#[test]
fn new_commits_with_an_empty_diff_count_as_excluded() {
    let world = World::with(&[], &[]).under(&allowing("'deleted', 'link'"));
    world.verify(&[]).is("refused scope.empty");
    world.under(&allowing("'excluded'")).verify(&[]).is("not-applicable");
}

#[test]
fn what_no_scanner_sees_is_listed() {
    let change = [("src/old.py", DELETED), ("link", "-> src/a.py"), (".bandit", "[bandit]\n"), ("NOTES.md", "prose\n")];
    let world = World::with(&[], &[CHANGE, &change, &[(".scanseal/policy.toml", "version = 1\n")]].concat());
    let report = world.judge(&world.scan());
    let listed =
        report.is("pass").notes.iter().flat_map(|note| note.paths.iter().map(|path| format!("{} {path}", note.code)));
    assert_eq!(
        listed.collect::<Vec<_>>(),
        [
            "scope.deleted src/old.py",
            "scope.excluded .scanseal/policy.toml",
            "scope.excluded .bandit",
            "scope.excluded link"
        ]
    );
}

#[test]
fn a_change_may_not_land_an_invalid_policy() {
    for policy in ["version = 1\n[scoop]\n", "version = 2\n", "-> ../src/old.py"] {
        let world = World::with(&[], &[CHANGE, &[(".scanseal/policy.toml", policy)]].concat());
        world.judge(&world.scan()).is("refused scope.policy");
    }
    let untouched = World::with(&[(".scanseal/policy.toml", "broken")], CHANGE).under("[scope]\ncontext = ['**']");
    untouched.judge(&untouched.scan()).is("pass");
}

#[test]
fn an_excluded_edit_may_not_follow_a_file_that_the_base_moved() {
    let base = [("docs/tool.py", "a = 1\n"), ("docs/other.py", "b = 1\n")];
    let world =
        World::with(&base, &[("docs/tool.py", "a = 2\n"), ("docs/new.py", "c = 1\n"), ("docs/more/x.py", "d\n")]);
    let world = world.under(&allowing("'excluded'"));
    world.commit("main", &[("docs/tool.py", "a = 1\nb = 2\n")]);
    let beside =
        World::with(&[("docs/a", "a\n"), ("docs/b", "b\n")], &[("docs/a.md", "new\n")]).under(&allowing("'excluded'"));
    beside.commit("main", &[("docs/a", DELETED)]);
    beside.verify(&[]).is("not-applicable");
    world.verify(&[]).is("not-applicable");
    world.commit("main", &[("docs/tool.py", DELETED), ("src/tool.py", "a = 1\n")]);
    assert_eq!(world.verify(&[]).is("refused stale.base").paths(), ["docs/tool.py"]);
    world.commit("main", &[("docs/other.py", DELETED), ("src/other.py", "b = 1\n")]);
    assert_eq!(world.verify(&[]).is("refused stale.base").paths(), ["docs/more/x.py", "docs/new.py", "docs/tool.py"]);
}

#[test]
fn every_admitted_file_needs_a_scanner_unless_it_is_empty() {
    let python = "[[scanner]]\nname = 'fake'\npaths = ['**/*.py']\nexclude = ['gen/**']";
    let world = World::with(&[], &[CHANGE, &[("py.typed", ""), ("NOTES.md", "prose\n")]].concat()).under(python);
    world.judge(&world.scan()).is("pass");
    world.commit("pr", &[("main.go", "package main\n"), ("gen/c.py", "c = 1\n")]);
    assert_eq!(world.judge(&world.scan()).is("refused coverage.unassigned").paths(), ["gen/c.py", "main.go"]);
}

#[test]
fn an_empty_file_that_is_for_no_scanner_may_land_alone() {
    let policy = "[scope]\nallow_empty = ['excluded']\n[[scanner]]\nname = 'fake'\npaths = ['**/*.py']";
    let verify = |change| World::with(&[("main.go", "package main\n")], &[change]).under(policy).verify(&[]);
    verify(("logs/.gitkeep", "")).is("not-applicable");
    verify(("main.go", "")).is("refused scope.empty");
    verify(("src/old.py", "")).is("refused receipt.missing");
}

#[test]
fn a_scanner_answers_for_what_a_link_of_its_kind_points_to() {
    let policy = "[[scanner]]\nname = 'fake'\n[[scanner]]\nname = 'py'\npaths = ['**/*.py']";
    let world = World::with(&[], &[("notes.txt", "import os\n"), ("src/run.py", "-> ../notes.txt")]).under(policy);
    assert_eq!(world.judge(&world.scan()).is("refused receipt.missing").paths(), ["notes.txt"]);
}
