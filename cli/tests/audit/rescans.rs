//! Which pass answers a finding in another scan of the same change.

use crate::lab::fake_table;
use crate::project::{POLICY, Project, codes, graded, policy};

const BUG: &str = "finding=error:src/a.py";

/// The scanner's settings were `lax` at the branch `old`, from which pull request 1 forks, and are `strict` on `main`.
fn with_tightened_settings() -> Project {
    let rules = policy("[[scanner]]\nname = 'fake'\nconfiguration = ['lint.cfg']");
    let project = Project::with(&[(POLICY, &rules), ("lint.cfg", "lax\n")]);
    project.git("branch old");
    project.open(1, &["src/a.py"]);
    project.push(&[("lint.cfg", "strict\n")]);
    project.git("tag -f start");
    project
}

#[test]
fn another_branch_at_an_old_commit_does_not_lend_its_settings() {
    let project = with_tightened_settings();
    project.check_with(1, "--base old", "");
    project.squash(1);
    assert_eq!(codes(&project.is_graded("non-passing")["landings"][0]["reasons"]), ["mismatch.scope"]);
    project.git("branch -f old main");
    project.is_graded("non-passing");
}

#[test]
fn an_old_commit_that_is_given_by_its_id_does_not_lend_its_settings() {
    let project = with_tightened_settings();
    project.check_with(1, &format!("--base {}", project.git("rev-parse old")), "");
    project.squash(1);
    assert_eq!(codes(&project.is_graded("non-passing")["landings"][0]["reasons"]), ["mismatch.scope"]);
}

#[test]
fn a_scan_against_the_tip_of_its_day_counts_after_the_branch_is_renamed() {
    for (is_in_the_future, grade) in [(false, "equivalent"), (true, "non-passing")] {
        let rules = policy("[[scanner]]\nname = 'fake'\nconfiguration = ['lint.cfg']");
        let project = Project::with(&[(POLICY, &rules), ("lint.cfg", "lax\n")]);
        project.open(1, &["src/a.py"]);
        project.check(1, "");
        // Git keeps whole seconds.
        std::thread::sleep(std::time::Duration::from_millis(1100));
        project.push(&[("lint.cfg", "strict\n")]);
        if is_in_the_future {
            project.git_at("2099-01-01", "commit -q --amend --no-edit");
        }
        project.git("tag -f start");
        project.squash(1);
        project.git("branch -m main trunk");
        graded(&project.audit("--branch trunk"), grade);
    }
}

#[test]
fn a_pass_under_other_settings_answers_a_finding_only_on_a_newer_base() {
    for (found_on, passed_on, grade) in [("main", "main~1", "non-passing"), ("main~1", "main", "equivalent")] {
        let project = with_tightened_settings();
        project.check_with(1, &format!("--base {found_on}"), BUG);
        project.check_with(1, &format!("--base {passed_on}"), "");
        project.squash(1);
        project.is_graded(grade);
    }
}

#[test]
fn a_queues_finding_stands_although_its_commit_is_dated_after_a_pass() {
    for (habits, grade) in [(BUG, "non-passing"), ("exit=7", "exact")] {
        let project = Project::new();
        project.open(1, &["src/a.py"]);
        project.check(1, "");
        project.git("commit -q --amend -m Queued");
        // Git keeps whole seconds.
        std::thread::sleep(std::time::Duration::from_millis(1100));
        project.check(1, habits);
        project.fast_forward(1);
        project.is_graded(grade);
    }
}

#[test]
fn a_shard_that_crashes_when_run_again_keeps_its_finding() {
    for (found, grade) in [(BUG, "non-passing"), ("finding=note:src/a.py", "exact")] {
        let rules = policy(&fake_table("lint", "", r#"set -- "$@" $(cat "$HOME/habit")"#, ""));
        let project = Project::with(&[(POLICY, &rules)]);
        project.open(1, &["src/a.py", "src/b.py"]);
        for (run, attempt, shard, habit) in [(1, 1, 1, ""), (1, 1, 2, ""), (2, 1, 1, found), (2, 2, 1, "exit=7")] {
            project.write("habit", habit);
            let signed = format!("--key keys/scanseal.key --ledger ledger.redb --out {}", project.fresh("evidence"));
            let job = format!("--run-id {run} --attempt {attempt} --shard {shard}/2");
            project.check_change(&format!("--pr 1 --head pr1 {job} {signed}"));
        }
        project.squash(1);
        let audit = project.is_graded(grade);
        assert_eq!(codes(&audit["landings"][0]["reasons"]).contains(&"finding.blocking"), found == BUG);
    }
}
