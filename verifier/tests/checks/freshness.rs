//! Head, base and age.

use jiff::SignedDuration;
use scanseal_schemas::receipt::Runner;

use crate::world::{CHANGE, Expect, World, noon};

const COMPATIBLE: &str = "[freshness]\nbase = 'compatible'";

#[test]
fn a_new_head_is_stale_even_with_the_same_files() {
    let world = World::new();
    let scan = world.scan();
    world.commit("pr", &[]);
    world.judge(&scan).is("refused stale.head");
}

#[test]
fn an_exact_base_may_not_move() {
    let world = World::new();
    let scan = world.scan().finding(crate::forge::result("error", "src/a.py", 1));
    world.commit("main", &[("src/elsewhere.py", "z = 1\n")]);
    world.judge(&scan).is("refused stale.base finding.blocking");
}

#[test]
fn a_compatible_base_may_advance_beside_the_change() {
    let world =
        World::with(&[(".bandit", "[bandit]\n")], CHANGE).under(&format!("{COMPATIBLE}\n[scope]\ncontext = ['**']"));
    let scan = world.scan();
    assert!(world.judge(&scan).is("pass").note("base.advanced").is_none());
    world.commit("main", &[("src/old.py", "OLD = 2\n"), (".bandit", "[bandit]\nskips = B101\n")]);
    assert!(world.judge(&scan).is("pass").note("base.advanced").is_some());
    world.commit("main", &[("src/a.py", "clash = 1\n")]);
    assert_eq!(world.judge(&scan).is("refused stale.base").paths(), ["src/a.py"]);
}

#[test]
fn a_compatible_base_may_edit_an_excluded_file_but_no_configuration_or_link() {
    for (path, theirs, expected) in [
        ("CHANGES.md", "theirs\n", "pass"),
        ("vendor/x.js", "theirs\n", "pass"),
        ("CHANGES.md", "-> src/old.py", "refused stale.base"),
        (".semgrepignore", "theirs\n", "refused stale.base"),
        (".scanseal/notes.md", "theirs\n", "refused stale.base"),
    ] {
        let world = World::with(&[(path, "old\n")], &[CHANGE, &[(path, "ours\n")]].concat())
            .under(&format!("{COMPATIBLE}\n[scope]\nexclude = ['vendor/**']"));
        let scan = world.scan();
        world.commit("main", &[(path, theirs)]);
        world.judge(&scan).is(expected);
    }
}

#[test]
fn a_compatible_base_may_not_edit_what_a_new_link_points_to() {
    let world = World::with(&[("notes.md", "harmless\n")], &[("run.py", "-> notes.md")]).under(COMPATIBLE);
    let scan = world.scan();
    world.commit("main", &[("notes.md", "import os\n")]);
    assert_eq!(world.judge(&scan).is("refused stale.base").paths(), ["notes.md"]);
}

#[test]
fn a_compatible_base_may_not_be_rewritten_or_take_part_of_the_change() {
    let world = World::new().under(COMPATIBLE);
    world.commit("main", &[("src/elsewhere.py", "z = 1\n")]);
    let scan = world.scan();
    world.git(&["update-ref", "refs/heads/main", "main^"], "");
    world.judge(&scan).is("refused stale.base");

    world.commit("pr", &[("src/c.py", "c = 1\n")]);
    let scan = world.scan();
    world.git(&["update-ref", "refs/heads/main", "pr^"], "");
    assert!(world.judge(&scan).is("refused stale.base").paths().is_empty());
}

#[test]
fn age_is_judged_to_the_second() {
    let mut world = World::new();
    let (scan, week) = (world.scan(), 7 * 24 * 3600);
    for (seconds, expected) in
        [(week, "pass"), (week + 1, "refused stale.age"), (-300, "pass"), (-301, "refused stale.age")]
    {
        world.now = noon() + SignedDuration::from_secs(seconds);
        world.judge(&scan).is(expected);
    }
}

#[test]
fn signing_an_old_scan_does_not_make_it_young() {
    let world = World::new().under("[freshness]\nmax_age = '30m'");
    world.judge(&world.scan()).is("pass");
    world.judge(&world.scan().but(|scan| scan.receipt.execution.runner = Runner::Caller)).is("refused stale.age");
}
