//! Names that can mislead: a tag that is called like a branch, and a repository's former name.

use crate::project::{Project, graded};

#[test]
fn a_tag_does_not_stand_in_for_the_audited_branch() {
    let project = Project::new();
    project.land(1, "");
    project.git("tag main");
    project.git("tag origin/main");
    graded(&project.audit("--branch main"), "exact");
    project.commit(&[("src/x.py", "eval(input())\n")], "Push");
    project.git("update-ref refs/remotes/origin/main HEAD");
    for name in ["main", "origin/main", "main^0"] {
        project.audit(&format!("--branch {name}")).is_error("has a branch's name");
    }
    graded(&project.audit("--branch refs/heads/main"), "exact missing");
    graded(&project.audit("--branch refs/tags/main"), "exact");
}

#[test]
fn a_tag_does_not_lend_the_gate_another_policy() {
    let project = Project::new();
    project.git("update-ref refs/remotes/origin/main main");
    project.open(1, &[]);
    let lax = "version = 1\n[scope]\nexclude = ['src/**']\nallow_empty = ['excluded']\n";
    let trap = project.commit(&[(".scanseal/policy.toml", lax)], "Loosen");
    project.amend(1, &[("src/x.py", "eval(input())\n")]);
    for (tag, base) in [("origin/main", "origin/main"), ("refs/remotes/origin/HEAD", "none")] {
        project.git(&format!("tag {tag} {trap}"));
        project.verify(&format!("--head pr1 --base {base}")).is_error("has a branch's name");
    }
    project.verify("--head pr1 --base refs/remotes/origin/main").is("refused receipt.missing");
}

#[test]
fn a_tag_may_have_a_branchs_full_name() {
    let project = Project::new();
    project.land(1, "");
    project.git("tag refs/heads/main");
    graded(&project.audit("--branch refs/heads/main"), "exact");
    project.push(&[("src/x.py", "eval(input())\n")]);
    graded(&project.audit("--branch refs/heads/main"), "exact missing");
}

#[test]
fn a_branch_may_be_named_as_anothers_upstream() {
    let project = Project::new();
    project.land(1, "");
    project.open(2, &["src/b.py"]);
    project.git("branch -q --set-upstream-to main");
    for base in ["@{u}", "pr2@{upstream}", "@{u}~0"] {
        graded(&project.audit(&format!("--branch {base}")), "exact");
        project.verify(&format!("--head pr2 --base {base}")).is("refused receipt.missing");
    }
}

#[test]
fn a_tag_does_not_stand_in_for_a_commits_short_id() {
    let project = Project::new();
    project.land(1, "");
    let tip = project.push(&[("src/x.py", "eval(input())\n")]);
    let short = &tip[..8];
    project.git(&format!("tag {short} main"));
    graded(&project.audit(&format!("--branch {short}")), "exact missing");
    project.git(&format!("tag -f {short} main~1"));
    project.audit(&format!("--branch {short}")).is_error("short id");
    project.git("tag 20240101 main~1");
    graded(&project.audit("--branch 20240101"), "exact");
}

#[test]
fn a_former_names_block_ends_with_the_rename() {
    let project = Project::with_policy(
        "[[repository]]\nname = 'acme/old'\n[repository.scope]\nexclude = ['lib/**']\nallow_empty = ['excluded']",
    );
    project.push(&[("lib/a.py", "a = 1\n")]);
    project.git_at("2021-01-01", "commit -q --amend --no-edit");
    project.open(1, &["lib/b.py"]);
    project.check(1, "finding=error:lib/b.py");
    project.squash(1);
    project.push(&[("lib/c.py", "c = 1\n")]);
    graded(&project.audit("--repository acme/app --repository acme/old"), "not-applicable non-passing missing");
}
