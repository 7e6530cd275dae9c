//! Renames and links that bring the branch's own edits into a scanner's reach. The gate and the audit must agree.

use serde_json::{Value, json};

use crate::lab::{DELETED, Done, fake_table};
use crate::project::{POLICY, Project, codes, policy};

fn text(first: &str, last: &str) -> String {
    format!("{first}{}{last}", String::from_iter((0..30).map(|number| format!("step_{number} = {number}\n"))))
}

/// `main` edits the end of `path` after the fork and before the scan. Returns the landing.
#[track_caller]
fn land(path: &str, change: &[(&str, &str)], grade: &str) -> Value {
    let scanner = fake_table("lint", "paths = ['**/*.py']", "", "");
    let rules =
        format!("[scope]\nunassigned = 'refuse-code'\nexclude = ['vendor/**']\n[audit]\nmerges = 'accept'\n{scanner}");
    let project = Project::with(&[(POLICY, &policy(&rules)), (path, &text("", ""))]);
    project.open(1, &["src/a.py"]);
    project.amend(1, change);
    project.push(&[(path, &text("", "eval(input())\n"))]);
    project.git("tag -f start");
    project.check_change("--pr 1 --head pr1 --key keys/scanseal.key --ledger ledger.redb --out evidence");
    let verdict = project.verify("evidence --pr 1 --head pr1");
    if grade == "changed" {
        assert_eq!(verdict.json()["reasons"][0]["paths"], json!([path]));
    }
    verdict.is(if grade == "changed" { "refused stale.base" } else { "pass" });
    project.squash(1);
    project.is_graded(grade)["landings"][0].take()
}

#[test]
fn a_rename_carries_no_edit_into_another_scan() {
    for (old_name, grade) in [("src/job.cfg", "changed"), ("vendor/job.py", "changed"), ("lib/job.py", "equivalent")] {
        land(old_name, &[(old_name, DELETED), ("src/job.py", &text("", ""))], grade);
    }
}

#[test]
fn a_link_carries_no_edit_into_another_scan() {
    let link = ("src/link.py", "-> ../docs/a.md");
    for change in [&[link][..], &[link, ("docs/a.md", &text("first = 1\n", ""))]] {
        let landing = land("docs/a.md", change, "changed");
        assert_eq!(codes(&landing["reasons"]), ["stale.base"]);
        assert_eq!(landing["reasons"][0]["paths"], json!(["docs/a.md"]));
    }
}

#[test]
fn the_branch_may_edit_a_links_target_that_is_scanned_alike() {
    land("src/job.py", &[("src/link.py", "-> job.py")], "equivalent");
}

/// The change edits `job.json`, under the name `new_name`. Before the scan, `main` makes its own edit of that file.
fn edit_data(new_name: &str, on_main: impl Fn(&Project)) -> Done {
    let rules = format!("[scope]\nunassigned = 'refuse-code'\n{}", fake_table("lint", "paths = ['**/*.py']", "", ""));
    let project = Project::with(&[(POLICY, &policy(&rules)), ("job.json", &plain())]);
    project.open(1, &["src/a.py"]);
    project.amend(1, &[("job.json", DELETED), (new_name, &edited())]);
    project.git("checkout -q main");
    on_main(&project);
    project.check_change("--pr 1 --head pr1")
}

fn make_executable(project: &Project, path: &str) {
    project.git(&format!("update-index --chmod=+x {path}"));
    project.git("commit -q -m Change");
    project.git("reset -q --hard");
}

#[test]
fn neither_side_may_make_edited_prose_a_program_behind_a_link() {
    for (link, reasons, grade) in [("bin/news", &["stale.base"][..], "changed"), ("web/news", &[], "equivalent")] {
        for (editor, other) in [("pr1", "main"), ("main", "pr1")] {
            let (verdict, graded) =
                cross_with(&[(link, "-> ../docs/news.md"), ("docs/news.md", &plain())], |project| {
                    project.git(&format!("checkout -q {editor}"));
                    project.commit(&[("docs/news.md", &edited())], "Edit");
                    project.git(&format!("checkout -q {other}"));
                    make_executable(project, "docs/news.md");
                    project.git("checkout -q main");
                });
            assert_eq!(codes(&verdict["reasons"]), reasons, "{link}, edited on {editor}");
            assert_eq!(graded, grade, "{link}, edited on {editor}");
        }
    }
}

#[test]
fn the_base_may_not_turn_edited_data_into_code() {
    let make_executable = |project: &Project| make_executable(project, "job.json");
    let start_with = |line| move |project: &Project| drop(project.push(&[("job.json", &text(line, ""))]));
    for name in ["job.json", "moved.json"] {
        for done in [edit_data(name, make_executable), edit_data(name, start_with("#!/bin/sh\n"))] {
            assert_eq!(done.is("refused stale.base")["reasons"][0]["paths"], json!(["job.json"]));
        }
        edit_data(name, start_with("first = 1\n")).is("pass");
    }
}

type Files<'a> = &'a [(&'a str, &'a str)];

/// The gate's verdict and the audit's grade, when `change` and `base` both start from `start`.
fn cross(start: Files, change: Files, base: Files) -> (Value, Value) {
    cross_with(start, |project| {
        project.amend(1, change);
        project.push(base);
    })
}

fn cross_with(start: Files, move_both_sides: impl Fn(&Project)) -> (Value, Value) {
    let scanners = fake_table("lint", "paths = ['**/*.py', 'bin/**']", "", "")
        + &fake_table("web", "paths = ['**/*.js']\nexclude = ['tests/**']", "", "")
        + &fake_table("secrets", "reads_prose = true", "", "");
    let rules = policy(&format!("[scope]\nexclude = ['vendor/**']\n[audit]\nmerges = 'accept'\n{scanners}"));
    let project = Project::with(&[&[(POLICY, rules.as_str())], start].concat());
    project.open(1, &["src/a.py"]);
    move_both_sides(&project);
    project.git("tag -f start");
    project.git("config merge.directoryRenames true");
    project.check_change("--pr 1 --head pr1 --key keys/scanseal.key --ledger ledger.redb --out evidence");
    let verdict = project.verify("evidence --pr 1 --head pr1").json();
    project.squash(1);
    (verdict, project.audit("").json()["landings"][0]["grade"].take())
}

#[track_caller]
fn is_refused(start: Files, change: Files, base: Files, path: &str) {
    let (verdict, grade) = cross(start, change, base);
    assert_eq!(codes(&verdict["reasons"]), ["stale.base"]);
    assert_eq!((&verdict["reasons"][0]["paths"], grade), (&json!([path]), json!("changed")));
}

#[track_caller]
fn passes(start: Files, change: Files, base: Files) {
    let (verdict, grade) = cross(start, change, base);
    assert_eq!((&verdict["reasons"], grade), (&json!([]), json!("equivalent")));
}

fn plain() -> String {
    text("", "")
}

fn edited() -> String {
    text("", "eval(input())\n")
}

#[test]
fn the_bases_rename_carries_no_edit_into_another_scan() {
    let rename = [("job.cfg", DELETED), ("job.py", &plain())];
    is_refused(&[("job.cfg", &plain())], &[("job.cfg", &edited())], &rename, "job.cfg");
}

#[test]
fn a_rename_with_a_link_carries_no_edit_into_another_scan() {
    let change = [("a.cfg", DELETED), ("b.cfg", &plain()), ("job.py", "-> b.cfg")];
    is_refused(&[("a.cfg", &plain())], &change, &[("a.cfg", &edited())], "a.cfg");
}

#[test]
fn padding_hides_no_rename() {
    let change = [("job.cfg", DELETED), ("job.py", &text(&"#\n".repeat(60), ""))];
    is_refused(&[("job.cfg", &plain())], &change, &[("job.cfg", &edited())], "job.cfg");
}

#[test]
fn a_decoy_hides_no_rename() {
    let change = [("job.cfg", DELETED), ("job.py", &text("#\n", "")), ("lib/job.cfg", &plain().replace('\n', " \n"))];
    is_refused(&[("job.cfg", &plain())], &change, &[("job.cfg", &edited())], "job.cfg");
}

#[test]
fn a_moved_folder_carries_no_new_file_into_another_scan() {
    let start = [("tests/a.js", &plain()[..])];
    let (moved, added) = ([("tests/a.js", DELETED), ("web/a.js", &plain())], [("tests/b.js", "eval(b)\n")]);
    is_refused(&start, &added, &moved, "tests/b.js");
    is_refused(&start, &moved, &added, "tests/b.js");
}

#[test]
fn a_new_file_moves_with_an_outer_folder_if_its_own_was_only_emptied() {
    let start = [("old/a.cfg", &plain()[..]), ("old/bin/gone", "x\n")];
    let moved = [("old/a.cfg", DELETED), ("old/bin/gone", DELETED), ("a.cfg", &plain())];
    let added = [("old/b.cfg", "b\n"), ("old/bin/job", "eval(b)\n")];
    is_refused(&start, &added, &moved, "old/bin/job");
    is_refused(&start, &moved, &added, "old/bin/job");
}

#[test]
fn the_base_may_not_fill_a_dangling_link() {
    is_refused(&[], &[("job.py", "-> b.py")], &[("b.py", &edited())], "job.py");
    let (verdict, _) = cross(&[], &[("job.py", "-> job.cfg")], &[("job.cfg", &edited())]);
    assert_eq!(verdict["reasons"][0]["paths"], json!(["job.cfg", "job.py"]));
}

#[test]
fn the_change_may_not_move_a_link_that_the_base_repoints_or_adds() {
    let start = [("a.cfg", "a\n"), ("b.cfg", "eval(b)\n"), ("job", "-> a.cfg"), ("vendor/a.py", "a = 1\n")];
    is_refused(&start, &[("job", DELETED), ("job.py", "-> a.cfg")], &[("job", "-> b.cfg")], "job");
    let moved = [("vendor/a.py", DELETED), ("lib/a.py", "a = 1\n")];
    is_refused(&start, &moved, &[("vendor/b.py", "-> ../b.cfg")], "vendor/b.py");
}

#[test]
fn the_change_may_not_fill_the_bases_new_link() {
    let (verdict, _) = cross(&[], &[("job.cfg", &edited())], &[("job.py", "-> job.cfg")]);
    assert_eq!(codes(&verdict["reasons"]), ["stale.base"]);
}

#[test]
fn the_base_may_not_repoint_the_middle_of_a_chain() {
    let start = [("a.cfg", "a\n"), ("b.cfg", "eval(b)\n"), ("middle", "-> a.cfg")];
    is_refused(&start, &[("job.py", "-> middle")], &[("middle", "-> b.cfg")], "job.py");
}

#[test]
fn the_base_may_not_delete_a_links_target() {
    is_refused(&[("b.py", "b\n")], &[("job.py", "-> b.py")], &[("b.py", DELETED)], "job.py");
}

#[test]
fn the_base_may_not_add_an_excluded_file_to_a_linked_folder() {
    is_refused(&[("vendor/a.py", "a\n")], &[("lib", "-> vendor")], &[("vendor/b.py", "eval(b)\n")], "vendor/b.py");
}

#[test]
fn a_rename_may_stand_beside_new_files_that_cannot_take_the_edit() {
    let [old, new] = [text("# Licence\n\n", ""), text("# Licence\n\n", "eval(input())\n")];
    let others = [("README.md", "# Job\n"), ("tests/t.py", "t = 1\n"), ("ci.yml", "# Licence\n\non: push\n")];
    let rename = [&[("a.py", DELETED), ("b.py", &old)], &others[..]].concat();
    passes(&[("a.py", &old)], &rename, &[("a.py", &new)]);
    passes(&[("a.py", &old)], &[("a.py", &new)], &rename);
}

#[test]
fn a_rename_may_lead_to_a_name_that_needs_no_more() {
    for (old, new) in [("bin/deploy", "bin/release"), ("web/a.js", "tests/a.js")] {
        passes(&[(old, &plain())], &[(old, DELETED), (new, &plain())], &[(old, &edited())]);
    }
}

#[test]
fn a_name_that_tools_know_is_not_scanned_like_a_script() {
    for (old, new) in [("bin/deploy", "bin/Dockerfile"), ("bin/deploy", "bin/Rakefile"), ("a.json", "package.json")] {
        is_refused(&[(old, &plain())], &[(old, DELETED), (new, &plain())], &[(old, &edited())], old);
    }
}

#[test]
fn the_base_may_edit_the_target_of_a_link_that_exposes_nothing() {
    for link in ["bin/job", "job.md"] {
        let target = format!("-> {}job.py", "../".repeat(link.matches('/').count()));
        passes(&[("job.py", &plain())], &[(link, &target)], &[("job.py", &edited())]);
    }
}

#[test]
fn neither_side_may_redirect_an_old_link_to_the_others_edit() {
    let (plain, edited) = (plain(), edited());
    let edit = [("vendor/a.py", &edited[..])];
    for (link, redirection) in
        [("-> vendor/next", ("vendor/next", "-> a.py")), ("-> new/../vendor/a.py", ("new/b.py", "b = 1\n"))]
    {
        let start = [("job.py", link), ("vendor/a.py", &plain)];
        is_refused(&start, &[redirection], &edit, "vendor/a.py");
        let (verdict, grade) = cross(&start, &edit, &[redirection]);
        assert_eq!(codes(&verdict["reasons"]), ["stale.base"]);
        assert_eq!((&verdict["reasons"][0]["paths"], grade), (&json!(["vendor/a.py"]), json!("non-passing")));
    }
}

#[test]
fn the_two_sides_may_not_lead_a_link_to_an_unscanned_file_between_them() {
    let start = [("job.py", "-> first"), ("vendor/a.py", "eval(a)\n")];
    let (first, second) = ([("first", "-> vendor/second")], [("vendor/second", "-> a.py")]);
    for (change, base) in [(first, second), (second, first)] {
        let (verdict, grade) = cross(&start, &change, &base);
        assert_eq!(codes(&verdict["reasons"]), ["stale.base"]);
        assert!(verdict["reasons"][0]["paths"].as_array().unwrap().contains(&json!("job.py")));
        assert_eq!(grade, "changed");
    }
}

#[test]
fn either_side_may_redirect_an_old_link_that_exposes_nothing() {
    let start = [("job.py", "-> now/a.py"), ("now", "-> v1"), ("v1/a.py", "a = 1\n"), ("v2/a.py", "a = 2\n")];
    let redirection = [("now", "-> v2")];
    for other in [("v2/a.py", "a = 3\n"), ("job.py", DELETED)] {
        passes(&start, &redirection, &[other, ("README.md", "# App\n")]);
        passes(&start, &[other, ("README.md", "# App\n")], &redirection);
    }
}

#[test]
fn the_base_may_reroute_an_old_link_to_the_same_file() {
    let start = [("job.py", "-> vendor/next"), ("vendor/next", "-> a.py"), ("vendor/a.py", "a = 1\n")];
    passes(&start, &[("vendor/a.py", "a = 2\n")], &[("vendor/next", "-> ./a.py")]);
}

#[test]
fn both_sides_may_edit_a_file_behind_an_old_link() {
    for (link, path) in [(("job.py", "-> job.cfg"), "job.cfg"), (("lib", "-> vendor"), "vendor/a.py")] {
        passes(&[link, (path, &plain())], &[(path, &edited())], &[(path, &text("first = 1\n", ""))]);
    }
}

#[test]
fn a_rename_carries_no_edit_behind_an_old_link() {
    let start = [("job.py", "-> b.cfg"), ("a.cfg", &plain())];
    let (rename, edit) = ([("a.cfg", DELETED), ("b.cfg", &plain())], [("a.cfg", &edited()[..])]);
    is_refused(&start, &rename, &edit, "a.cfg");
    is_refused(&start, &edit, &rename, "a.cfg");
    let linked_rename = [&rename[..], &start[..1]].concat();
    is_refused(&start[1..], &edit, &linked_rename, "a.cfg");
}

#[test]
fn a_rename_within_a_linked_folder_carries_no_edit_into_another_scan() {
    let start = [("lib", "-> vendor"), ("vendor/a.cfg", &plain())];
    let (rename, edit) = ([("vendor/a.cfg", DELETED), ("vendor/a.py", &plain())], [("vendor/a.cfg", &edited()[..])]);
    is_refused(&start, &edit, &rename, "vendor/a.cfg");
    is_refused(&start, &rename, &edit, "vendor/a.cfg");
}

#[test]
fn a_link_within_a_linked_folder_carries_no_edit_into_another_scan() {
    let (outer, inner) = (("lib", "-> vendor"), ("vendor/b.py", "-> ../b.cfg"));
    let (plain, edited) = (plain(), edited());
    let (files, edit) = ([("b.cfg", &plain[..]), ("vendor/a.cfg", "a\n")], ("b.cfg", &edited[..]));
    let is_stale = |old_links: Files, change, base| {
        let (verdict, grade) = cross(&[&files, old_links].concat(), &[change], &[base]);
        assert_eq!(codes(&verdict["reasons"]), ["stale.base"], "{change:?} and {base:?}");
        assert_ne!(grade, "equivalent");
    };
    for (old, new) in [(outer, inner), (inner, outer)] {
        is_stale(&[old], new, edit);
        is_stale(&[old], edit, new);
    }
    is_stale(&[], outer, inner);
}

#[test]
fn a_moved_folder_carries_no_new_file_to_where_an_old_link_points() {
    let start = [("job.py", "-> new/b.cfg"), ("old/a.cfg", &plain())];
    is_refused(&start, &[("old/b.cfg", "eval(b)\n")], &[("old/a.cfg", DELETED), ("new/a.cfg", &plain())], "old/b.cfg");
}

#[test]
fn either_side_may_rename_an_edited_file_within_a_linked_folder() {
    let start = [("bin", "-> tools"), ("tools/deploy", &plain())];
    let (rename, edit) = ([("tools/deploy", DELETED), ("tools/release", &plain())], [("tools/deploy", &edited()[..])]);
    passes(&start, &edit, &rename);
    passes(&start, &rename, &edit);
}

#[test]
fn the_base_may_remove_an_old_link_to_an_edited_file() {
    for path in ["job.cfg", "vendor/a.py"] {
        let target = format!("-> {path}");
        let start = [(path, "a = 1\n"), ("job.py", &target), ("job.js", &target)];
        let removals = [("job.py", DELETED), ("job.js", DELETED)];
        for base in [&removals[..1], &removals] {
            passes(&start, &[(path, "a = 2\n")], base);
        }
    }
}

#[test]
fn a_link_that_the_base_removes_makes_up_for_none_that_it_adds() {
    let start = [("job.cfg", "a = 1\n"), ("a.py", "-> job.cfg"), ("b.py", "-> job.cfg")];
    let base = [("a.py", DELETED), ("b.py", DELETED), ("job.js", "-> job.cfg")];
    let (verdict, grade) = cross(&start, &[("job.cfg", "a = 2\n")], &base);
    assert_eq!((codes(&verdict["reasons"]), grade), (vec!["stale.base"], json!("non-passing")));
}
