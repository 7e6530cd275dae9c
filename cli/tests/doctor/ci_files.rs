//! The CI files, as `init` writes them.

use crate::set_up::SetUp;

const WORKFLOW: &str = "repo/.github/workflows/scanseal.yml";

fn adopted(flags: &str) -> SetUp {
    let set_up = SetUp::bare();
    let usual = "init --repo repo --trusted-key keys/scanseal.pub --ledger-home none --scanner ruff";
    set_up.lab.scanseal(&format!("{usual} {flags}")).succeeds();
    set_up.lab.commit(&[], "Adopt");
    set_up
}

#[test]
fn placeholders_fail_until_they_are_replaced_with_a_commit() {
    let set_up = adopted("--platform github");
    let text = set_up.lab.read(WORKFLOW);
    let line = text.lines().position(|line| line.contains("uses: REPLACE--")).unwrap() + 1;
    set_up.doctor("").finds("failure ci").says("ci", &format!("\".github/workflows/scanseal.yml:{line}\""));
    let text = text.replace("REPLACE--OWNER", "acme").replace('\n', "\r\n");
    set_up.lab.write(WORKFLOW, text.replace("REPLACE--COMMIT", "v1"));
    set_up.doctor("").finds("warning ci").says("ci", "branch or tag");
    let sound = text.replace("REPLACE--COMMIT", &"a".repeat(40));
    set_up.lab.write(WORKFLOW, format!("# It once said REPLACE--OWNER.\n{sound}"));
    set_up.lab.write("repo/.github/workflows/other.yml", "# TO DO: more\nname: REPLACE--ME\n");
    set_up.doctor("").finds("").says("ci", "Nothing is left");
    set_up.lab.write(WORKFLOW, format!("{sound}      # TO DO: install it\n"));
    set_up.doctor("").finds("warning ci").says("ci", "TO DO");
}

#[test]
fn gitlabs_jobs_must_be_included() {
    adopted("--platform gitlab").doctor("").finds("failure ci, warning ci");
    let set_up = adopted(&format!("--platform gitlab --template acme/scanseal@{}", "a".repeat(40)));
    set_up.lab.write("repo/.gitlab-ci.yml", "# - local: .scanseal/gitlab-ci.yml\n");
    set_up.doctor("").finds("warning ci").says("ci", "does not include");
    set_up.lab.write("repo/.gitlab-ci.yml", "include:\n  - local: .scanseal/gitlab-ci.yml\n");
    set_up.doctor("").finds("");
}
