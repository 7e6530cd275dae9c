//! Which files a scanner is given, and in which version.

use crate::lab::{DELETED, Lab, fake_table};
use crate::support::{BLOCKED, each, lab, lint, lint_after, paths};

/// Writes each file's path and first line to `given`.
const LIST: &str =
    "(cd \"$SCANSEAL_SCOPE\"; find . -type f -exec grep -Hm1 '' {} + | cut -c3- | LC_ALL=C sort) >~/given";
const FOLDERS: &[(&str, &str)] =
    &[("app/a.tf", "old"), ("app/b.tf", "old"), ("app/sub/c.tf", "old"), ("lib/d.tf", "old")];

#[track_caller]
fn given(lab: &Lab, keys: &str) -> String {
    lab.check_change(&lab.policy(&lint_after(LIST, keys))).is("pass");
    lab.read("given").lines().collect::<Vec<_>>().join(" ")
}

#[test]
fn sees_adds_the_folder_or_the_tree() {
    let lab = Lab::with(FOLDERS, &[("app/a.tf", "new")]);
    assert_eq!(given(&lab, ""), "app/a.tf:new");
    assert_eq!(given(&lab, "sees = 'folder'"), "app/a.tf:new app/b.tf:old");
    assert_eq!(
        given(&lab, "sees = 'tree'"),
        "app/a.tf:new app/b.tf:old app/sub/c.tf:old lib/d.tf:old src/old.py:OLD = 1"
    );
}

#[test]
fn a_deletion_needs_a_scan_of_what_it_leaves() {
    let keys = |sees| format!("paths = ['**/*.tf']\nsees = '{sees}'\n[scope]\nallow_empty = ['deleted']");
    let beside_another = Lab::with(FOLDERS, &[("app/a.tf", DELETED)]);
    assert_eq!(given(&beside_another, &keys("folder")), "app/b.tf:old");
    beside_another.check_change(&beside_another.policy(&lint(&keys("change")))).is("not-applicable");
    let alone = Lab::with(FOLDERS, &[("lib/d.tf", DELETED)]);
    alone.check_change(&alone.policy(&lint(&keys("folder")))).is("not-applicable");
    assert_eq!(given(&alone, &keys("tree")), "app/a.tf:old app/b.tf:old app/sub/c.tf:old src/old.py:OLD = 1");
}

#[test]
fn a_changed_and_excluded_file_is_given_as_the_head_has_it() {
    let lab = Lab::with(&[("go.mod", "old")], &[("go.mod", "new"), ("a.go", "new")]);
    assert_eq!(given(&lab, "[scope]\nexclude = ['go.mod']"), "a.go:new");
    assert_eq!(given(&lab, "[scope]\nexclude = ['go.mod']\ncontext = ['go.mod']"), "a.go:new go.mod:new");
    assert_eq!(given(&lab, "sees = 'folder'\n[scope]\nexclude = ['go.mod']"), "a.go:new go.mod:new");
}

#[test]
fn configuration_comes_from_the_base_also_in_a_folder_of_its_own() {
    let base = [("conf/lint/rules.yml", "strict"), (".lintrc", "strict"), (".scanseal/rules.yml", "strict")];
    let change = base.map(|(name, _)| (name, "lax"));
    let lab = Lab::with(&base, &[&change[..], &[("conf/lint/more.yml", "lax"), ("app/a.py", "new")]].concat());
    assert_eq!(
        given(&lab, "configuration = ['.lintrc', 'conf/lint/*.yml']"),
        ".lintrc:strict .scanseal/rules.yml:strict app/a.py:new conf/lint/rules.yml:strict"
    );
}

#[test]
fn settings_that_govern_a_whole_scan_are_given_only_from_above_all_of_its_files() {
    let keys = "configuration = []\nglobal_configuration = ['**/.lintrc']";
    let lab = Lab::with(&[(".lintrc", "strict"), ("tests/.lintrc", "lax")], &[("tests/t.py", "new")]);
    assert_eq!(given(&lab, keys), "tests/.lintrc:lax tests/t.py:new");
    lab.commit(&[("app/a.py", "new")], "More");
    assert_eq!(given(&lab, keys), ".lintrc:strict app/a.py:new tests/t.py:new");
}

#[test]
fn only_a_scanner_that_reads_prose_answers_for_it() {
    let lab = lab("", &[], &[("README.md", "eval(key)\n")]);
    let judge = |keys: &str| lab.check_change(&lab.policy(&lint(&format!("{keys}\nallow_empty = ['excluded']"))));
    judge("[scope]").is("not-applicable");
    let report = judge("reads_prose = true\n[scope]").is(BLOCKED);
    assert_eq!(paths(&report), ["README.md"]);
    assert_eq!(each(&report["files"], "path"), ["README.md"]);
    judge("reads_prose = true\n[scope]\nexclude = ['*.md']").is("not-applicable");
}

#[test]
fn an_lfs_pointer_or_a_script_is_known_by_its_content() {
    let pointer = "version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 9\n";
    let rules = lint("paths = ['*.py']\n[scope]\nunassigned = 'refuse-code'");
    let lab = lab(&rules, &[], &[("big.py", pointer), ("run.txt", "#!/bin/sh\n"), ("data.txt", "1\n")]);
    assert_eq!(paths(&lab.check_change("").is("refused coverage.missing coverage.unassigned")), ["big.py", "run.txt"]);
}

#[test]
fn one_scanners_settings_are_ordinary_files_to_a_secret_scanner() {
    let secrets = fake_table("secrets", "reads_prose = true", "", "lines=token");
    let rules = lint("configuration = ['lint.cfg']") + &secrets;
    let lab = lab(&rules, &[], &[("lint.cfg", "token\n"), ("a.py", "a = 1\n")]);
    assert_eq!(paths(&lab.check_change("").is(BLOCKED)), ["lint.cfg"]);
}

#[test]
fn a_teams_own_settings_in_a_subfolder_cannot_govern_files_outside_it() {
    let lab = Lab::with(&[("tests/.lintrc", "lax")], &[("tests/t.py", "new"), ("app/a.py", "new")]);
    assert_eq!(given(&lab, "configuration = ['**/.lintrc']"), "app/a.py:new tests/t.py:new");
    let report = lab.check_change(&lab.policy(&lint("configuration = ['**/.lintrc']"))).is("pass");
    let mut notes = report["notes"].as_array().unwrap().iter();
    assert_eq!(notes.find(|note| note["code"] == "scope.withheld").unwrap()["paths"][0], "tests/.lintrc");
}
