//! Scans that came after a landing.

use serde_json::Value;

use crate::lab::{DELETED, fake};
use crate::project::{Project, codes, graded};

/// Git keeps whole seconds.
fn let_a_second_pass() {
    std::thread::sleep(std::time::Duration::from_millis(1100));
}

fn note(landing: &Value) -> &str {
    let mut notes = landing["notes"].as_array().unwrap().iter();
    notes.find(|note| note["code"] == "scan.afterwards").map_or("", |note| note["message"].as_str().unwrap())
}

/// A failed merge and two direct pushes that `release` lacks.
fn three_bad_landings() -> Project {
    let project = Project::new();
    project.git("branch release");
    project.land(1, "finding=error:src/f1.py");
    project.git("commit -q --amend -m Change");
    project.push(&[("src/f1.py", "fixed = 1\n")]);
    project.push(&[("src/x.py", "x = 1\n")]);
    project
}

#[test]
fn a_pull_request_to_a_release_branch_absorbs_no_landing() {
    let project = three_bad_landings();
    project.run("--head main --base release --pr 2", &fake("")).1.is("pass");
    project.git("checkout -q release");
    project.git("merge -q --no-ff -m Release main");
    project.git("tag v1 main");
    project.git("update-ref refs/remotes/origin/main main");
    for branch in ["main", "origin/main", "v1"] {
        let audit = graded(&project.audit(&format!("--branch {branch}")), "non-passing missing missing");
        assert!(codes(&audit["notes"]).contains(&"landing.other_target"));
    }
    graded(&project.audit("--branch release"), "exact");
}

#[test]
fn a_range_is_found_under_any_name_of_the_branch() {
    let project = Project::new();
    project.open(1, &["src/a.py", "src/b.py"]);
    project.check(1, "");
    project.rebase(1);
    project.git("update-ref refs/remotes/upstream/main main");
    project.git("tag v1");
    for branch in ["HEAD", "upstream/main", "v1", &project.git("rev-parse main")] {
        graded(&project.audit(&format!("--branch {branch}")), "exact*2");
    }
    project.git("branch -m trunk");
    graded(&project.audit("--branch trunk"), "missing missing");
    graded(&project.audit("--branch trunk --target main"), "exact*2");
}

#[test]
fn a_later_scan_of_a_range_hides_no_failed_merge_and_says_that_it_came_afterwards() {
    let project = three_bad_landings();
    project.run("--head main --base main~3 --pr 2", &fake("")).1.is("pass");
    project.is_graded("non-passing missing missing");
    project.run("--head main --base main~2 --pr 2", &fake("")).1.is("pass");
    let landing = &project.is_graded("non-passing exact*2")["landings"][0];
    assert_eq!(landing["afterwards"], true);
    assert!(note(landing).contains("would not be accounted for"));
}

#[test]
fn a_pass_after_the_merge_says_that_it_came_afterwards() {
    for first_scan in [None, Some("exit=7")] {
        let project = Project::new();
        project.open(1, &["src/a.py"]);
        first_scan.map(|habits| project.check(1, habits));
        project.squash(1);
        let_a_second_pass();
        project.check_with(1, "--base start", "");
        let landing = &project.is_graded("exact")["landings"][0];
        assert_eq!(landing["afterwards"], true);
        assert!(note(landing).contains("after the date of the landing"));
    }
}

#[test]
fn a_later_scan_is_mentioned_only_if_the_grade_rests_on_it() {
    let project = Project::new();
    project.open(2, &["src/a.py"]);
    project.check(2, "");
    project.land(1, "");
    project.squash(2);
    for head in ["main~1", "main"] {
        project.run(&format!("--head {head} --base {head}~1 --pr none"), &fake("")).1.is("pass");
    }
    let landings = &project.is_graded("exact exact")["landings"];
    assert!(note(&landings[0]).ends_with("Without it the grade would be `equivalent`."));
    assert_eq!(note(&landings[1]), "");
    assert_eq!([&landings[0]["afterwards"], &landings[1]["afterwards"]], [false, false]);
}

#[test]
fn a_fast_forward_says_that_its_date_cannot_tell() {
    let project = Project::new();
    project.open(1, &["src/a.py"]);
    project.check(1, "");
    project.fast_forward(1);
    let landing = &project.is_graded("exact")["landings"][0];
    assert_eq!(landing["afterwards"], false);
    assert!(note(landing).contains("git does not show"));
}

#[test]
fn a_rerun_replaces_a_pass_only_before_the_merge() {
    for (is_merged_first, habits, grade, notes) in [
        (false, "exit=7", "non-passing", &[][..]),
        (true, "exit=7", "exact", &[]),
        (true, "", "exact", &[]),
        (true, "finding=error:src/a.py", "exact", &["scan.disagreed"]),
    ] {
        let project = Project::new();
        project.open(1, &["src/a.py"]);
        project.run("--pr 1 --head pr1", &fake("")).1.is("pass");
        if is_merged_first {
            project.squash(1);
            let_a_second_pass();
        }
        project.run("--pr 1 --head pr1 --base start --attempt 2", &fake(habits));
        if !is_merged_first {
            project.squash(1);
        }
        assert_eq!(codes(&project.is_graded(grade)["landings"][0]["notes"]), notes);
    }
}

#[test]
fn a_release_branch_that_was_fast_forwarded_lends_a_tag_no_range() {
    let project = Project::new();
    project.git("branch release");
    project.push(&[("src/x.py", "eval(input())\n")]);
    project.push(&[("src/x.py", "x = 1\n")]);
    project.run("--head main --base release --pr 2", &fake("")).1.is("pass");
    project.git("branch -f release main");
    project.git("tag v1 main");
    for revision in ["v1", &project.git("rev-parse main")] {
        graded(&project.audit(&format!("--branch {revision}")), "missing missing");
    }
    graded(&project.audit("--branch v1 --target release"), "exact*2");
}

#[test]
fn a_range_is_found_without_the_remote_that_it_was_scanned_against() {
    for (reference, base, grades) in [
        ("refs/remotes/upstream/main", "upstream/main", "exact*2"),
        ("refs/remotes/upstream/main", "refs/remotes/upstream/main", "exact*2"),
        ("refs/heads/release/main", "release/main", "missing missing"),
    ] {
        let project = Project::new();
        project.open(1, &["src/a.py", "src/b.py"]);
        project.git(&format!("update-ref {reference} main"));
        project.check_with(1, &format!("--base {base}"), "");
        project.git(&format!("update-ref -d {reference}"));
        project.rebase(1);
        project.is_graded(grades);
    }
}

#[test]
fn a_date_in_the_future_hides_no_later_scan() {
    let project = Project::new();
    project.open(1, &["src/a.py"]);
    project.git("checkout -q main");
    project.git_at("2099-01-01", "commit -q --allow-empty -m Empty");
    project.squash(1);
    let_a_second_pass();
    project.check_with(1, "--base start", "");
    assert_eq!(project.is_graded("not-applicable exact")["landings"][0]["afterwards"], true);

    project.git_at("2099-01-02", "commit -q --amend --no-edit");
    let audit = project.is_graded("not-applicable exact");
    assert!(note(&audit["landings"][0]).contains("dated in the future"));
    assert!(note(&audit).contains("2 commits"));
}

#[test]
fn a_later_scan_of_commits_that_undo_each_other_says_that_it_came_afterwards() {
    for (path, grades) in [("src/x.py", "not-applicable*2"), ("x.md", "not-applicable not-applicable")] {
        let project = Project::with_policy("[scope]\nallow_empty = ['excluded']");
        project.push(&[(path, "eval(input())\n")]);
        project.push(&[(path, DELETED), ("README.md", "# App\n")]);
        project.run("--head main --base main~2 --pr none", &fake("")).1.is("not-applicable");
        assert_eq!(project.is_graded(grades)["landings"][0]["afterwards"], path == "src/x.py");
    }
}
