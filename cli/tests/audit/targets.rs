//! Ranges, when a tag, a commit or another branch than their target is audited.

use crate::project::{Project, graded};

fn with_a_range(land: fn(&Project, u64)) -> Project {
    let project = Project::new();
    project.open(1, &["src/a.py", "src/b.py"]);
    project.check(1, "");
    land(&project, 1);
    project
}

#[test]
fn a_tag_has_the_default_branchs_ranges_with_another_name_and_off_that_branch() {
    for land in [Project::rebase, Project::fast_forward] {
        let project = with_a_range(land);
        project.git("tag v1");
        graded(&project.audit("--branch v1 --target master"), "exact*2");
        project.git("checkout -q --detach");
        project.commit(&[], "Release");
        project.git("tag v2");
        for revision in ["v2", "HEAD"] {
            graded(&project.audit(&format!("--branch {revision}")), "exact*2 not-applicable");
        }
    }
}

#[test]
fn a_rebased_range_counts_wherever_its_target_has_it_too() {
    let project = with_a_range(Project::rebase);
    project.git("branch -m trunk");
    project.git("branch main");
    project.open(2, &["src/c.py", "src/d.py"]);
    project.check_with(2, "--base trunk", "");
    project.git("checkout -q trunk");
    project.git("cherry-pick -x trunk..pr2");
    project.git("tag v1");
    for revision in ["trunk", "v1"] {
        graded(&project.audit(&format!("--branch {revision}")), "exact*2 exact*2");
    }
    project.git("branch -D main");
    graded(&project.audit("--branch v1"), "missing missing exact*2");
}

#[test]
fn a_pull_request_to_the_default_branch_absorbs_no_landing_of_its_source() {
    let project = Project::new();
    project.open(1, &["src/a.py", "src/b.py"]);
    project.amend(1, &[]);
    project.check(1, "");
    project.fast_forward(1);
    graded(&project.audit("--branch pr1"), "missing missing not-applicable");
}

#[test]
fn a_tag_hides_no_failed_pull_request_that_its_branch_shows() {
    let project = Project::new();
    project.git("branch trunk");
    project.open(1, &["src/a.py"]);
    project.git("branch pr2");
    project.amend(2, &[("src/a.py", "fixed = 1\n")]);
    project.check_with(1, "--base trunk", "finding=error:src/a.py");
    project.check_with(2, "--base trunk", "");
    project.git("checkout -q -B trunk pr1");
    project.git("cherry-pick -x pr2");
    project.git("tag v1");
    for revision in ["trunk", "v1"] {
        graded(&project.audit(&format!("--branch {revision}")), "non-passing missing");
    }
}

#[test]
fn a_branch_keeps_its_ranges_beside_a_tag_of_its_name() {
    let project = with_a_range(Project::fast_forward);
    for name in ["main", "refs/heads/main"] {
        project.git(&format!("tag {name}"));
        graded(&project.audit(&format!("--branch {name}")), "exact*2");
        project.git(&format!("tag -d {name}"));
    }
}
