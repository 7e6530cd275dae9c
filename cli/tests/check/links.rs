//! Links that show a file under a name for which it was not scanned.

use crate::support::{BLOCKED, each, lab, lint, paths};

const BAD: &str = "eval(input())\n";

fn rules(keys: &str) -> String {
    let scope = "[scope]\nexclude = ['lab/**']\nallow_empty = ['excluded', 'link']\nunassigned = 'refuse-code'";
    lint(&format!("paths = ['src/**']\n{keys}\n{scope}"))
}

#[track_caller]
fn assert_blocks(base: &[(&str, &str)], change: &[(&str, &str)], file: &str) {
    assert_eq!(paths(&lab(&rules("findings = 'new'"), base, change).check_change("").is(BLOCKED)), [file]);
}

#[test]
fn what_a_change_puts_behind_an_old_link_is_scanned() {
    for target in ["lab/a.py", "notes.md", "data.txt"] {
        let link = format!("-> ../{target}");
        assert_blocks(&[("src/a.py", &link)], &[(target, BAD)], target);
        assert_blocks(&[("src/a.py", &link), (target, "a = 1\n")], &[(target, BAD)], target);
    }
    assert_blocks(&[("src/lib", "-> ../lab")], &[("lab/a.py", BAD)], "lab/a.py");
    assert_blocks(&[("src/lib", "-> ../lab"), ("lab/a.py", "-> ../notes.md")], &[("notes.md", BAD)], "notes.md");
}

#[test]
fn an_old_link_that_the_change_redirects_exposes_all_of_its_target() {
    let base = [("src/a.py", "-> ../lab/next"), ("lab/a.py", BAD)];
    assert_blocks(&base, &[("lab/next", "-> a.py")], "lab/a.py");
    let base = [("src/a.py", "-> ../lab/new/../a.py"), ("lab/a.py", BAD)];
    assert_blocks(&base, &[("lab/new/.keep", "x\n")], "lab/a.py");
}

#[test]
fn a_link_to_a_folder_exposes_what_a_scanners_paths_kept_out_and_the_links_in_it() {
    assert_blocks(&[("data/a.txt", BAD)], &[("src/lib", "-> ../data")], "data/a.txt");
    assert_blocks(&[("lab/a.py", "-> ../notes.md"), ("notes.md", BAD)], &[("src/lib", "-> ../lab")], "notes.md");
}

#[test]
fn an_old_finding_behind_an_old_link_stays_old() {
    let base = [("src/a.py", "-> ../lab/a.py"), ("lab/a.py", BAD)];
    let lab = lab(&rules("findings = 'new'"), &base, &[("lab/a.py", &format!("{BAD}more = 1\n"))]);
    assert_eq!(each(&lab.check_change("").is("pass")["findings"], "class"), ["baseline"]);
}

#[test]
fn old_links_that_ask_for_no_further_scan_change_nothing() {
    let base = [
        ("lab/index.md", "-> ../README.md"),
        ("lab/up", "-> .."),
        ("lab/code", "-> ../src"),
        ("src/loop", "-> loop"),
        ("src/b.py", "-> ../lab/b.py"),
        ("lab/b.py", BAD),
    ];
    let judge = |change: &[(&str, &str)]| lab(&rules(""), &base, change).check_change("");
    judge(&[("README.md", BAD), ("lab/a.py", BAD)]).is("not-applicable");
    assert_eq!(each(&judge(&[("src/a.py", "a = 1\n")]).is("pass")["files"], "path"), ["src/a.py"]);
}

#[test]
fn every_line_behind_a_new_link_is_changed_although_the_file_is_edited_too() {
    let old = format!("{BAD}a = 1\nb = 2\n");
    let new = format!("{old}c = 3\n");
    for findings in ["changed-lines", "new"] {
        let rules = rules(&format!("findings = '{findings}'"));
        lab(&rules, &[("a.txt", &old)], &[("a.txt", &new), ("src/a.py", "-> ../a.txt")]).check_change("").is(BLOCKED);
    }
}
