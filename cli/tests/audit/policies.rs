//! Which policy judges a landing, and who is trusted.

use jiff::{SignedDuration, Timestamp};
use serde_json::json;

use crate::lab::{Done, fake};
use crate::project::{ALLOW_PROSE, POLICY, Project, USUAL, codes, graded, policy};

const STRICT: &str = "[[scanner]]\nname = \"fake\"\nfail_on = \"low\"\n";

fn key(project: &Project, setting: &str) -> String {
    format!("[[key]]\nname = \"ci\"\npublic_key = {:?}\n{setting}\n", project.read("keys/scanseal.pub"))
}

fn set_policy(project: &Project, rules: &str) -> String {
    project.push(&[(POLICY, &policy(&format!("{ALLOW_PROSE}{rules}")))])
}

#[test]
fn each_landing_is_judged_by_the_policy_of_its_day_and_the_changes_are_listed() {
    let project = Project::with_policy(ALLOW_PROSE);
    project.land(1, "finding=note:src/f1.py");
    let tightened = set_policy(&project, STRICT);
    project.land(2, "finding=note:src/f2.py");
    let loosened = set_policy(&project, "# Too noisy\n");
    let audit = project.is_graded("exact not-applicable non-passing not-applicable");
    let [newer, older] = &audit["policy_changes"].as_array().unwrap()[..] else { panic!("{audit:#}") };
    let lines = json!(Vec::from_iter(STRICT.lines()));
    assert_eq!((&older["commit"], &older["added"]), (&json!(tightened), &lines));
    assert_eq!((&newer["commit"], &newer["added"], &newer["removed"]), (&json!(loosened), &json!([]), &lines));
    assert_eq!(audit["landings"][1]["policy"], older["policy"]);
}

#[test]
fn a_change_cannot_excuse_itself() {
    let project = Project::new();
    project.land(1, "");
    project.push(&[(POLICY, &policy(&format!("{ALLOW_PROSE}exclude = [\"src/**\"]"))), ("src/x.py", "x = 1\n")]);
    project.is_graded("exact missing");
}

#[test]
fn nothing_passes_under_an_invalid_policy() {
    let project = Project::with_policy(ALLOW_PROSE);
    project.open(1, &["src/a.py"]);
    project.check(1, "");
    project.push(&[(POLICY, "nonsense")]);
    project.squash(1);
    let audit = project.is_graded("missing non-passing");
    for landing in audit["landings"].as_array().unwrap() {
        assert_eq!(codes(&landing["reasons"]), ["scope.policy"]);
    }
}

#[test]
fn the_auditors_rules_apply_only_where_the_branch_had_none() {
    for (project, grade) in [(Project::new(), "non-passing"), (Project::with_policy(""), "exact")] {
        project.land(1, "finding=note:src/f1.py");
        graded(&project.audit(&project.policy(STRICT)), grade);
    }
}

fn commit_central(project: &Project, day: &str, rules: &str) {
    project.write("central/org.toml", policy(rules));
    project.git("-C ../central init -q");
    project.git("-C ../central add .");
    project.git_at(day, "-C ../central commit -q -m Policy");
}

const CENTRAL: &str = "--policy-repo central --policy-path org.toml";

#[test]
fn a_central_policy_applies_as_of_each_landings_date() {
    let project = Project::with_policy(STRICT);
    commit_central(&project, "2019-01-01", "");
    commit_central(
        &project,
        "2022-01-01",
        &format!("[[repository]]\nname = \"acme/app\"\n{}", STRICT.replace("[[", "[[repository.")),
    );
    // The last is backdated, which must not choose the older policy.
    for (pr, day) in [(1, "2021-01-01"), (2, "2023-01-01"), (3, "2021-06-01")] {
        project.land(pr, &format!("finding=note:src/f{pr}.py"));
        project.git_at(day, "commit -q --amend --no-edit");
    }
    let audit = graded(&project.audit(CENTRAL), "exact non-passing non-passing");
    assert_eq!(audit["policy_changes"].as_array().unwrap().len(), 1);
    assert_eq!(audit["policy_changes"][0]["commit"], project.git("-C ../central rev-parse HEAD"));
    project.audit("--policy-repo central").is_error("--policy-path");
}

#[test]
fn a_range_meets_the_central_policy_of_its_last_commit() {
    let project = Project::new();
    commit_central(&project, "2019-01-01", "");
    commit_central(&project, "2022-01-01", STRICT);
    project.open(1, &["src/a.py"]);
    project.git_at("2021-01-01", "commit -q --amend --no-edit");
    project.amend(1, &[("src/b.py", "b = 1\n")]);
    project.check(1, "finding=note:src/b.py");
    project.fast_forward(1);
    assert_eq!(graded(&project.audit(CENTRAL), "non-passing*2")["policy_changes"].as_array().unwrap().len(), 1);
}

#[test]
fn waivers_are_judged_at_the_receipts_time_and_age_does_not_count() {
    let day = |offset: i64| (Timestamp::now() + SignedDuration::from_hours(24 * offset)).strftime("%F").to_string();
    for (expires, landed, grade) in [(day(2), day(400), "equivalent"), (day(-2), day(-4), "non-passing")] {
        let project = Project::new();
        project.open(1, &["src/a.py"]);
        let (_, done) = project.run("--pr 1 --head pr1", &fake("finding=error:src/a.py"));
        let fingerprint = &done.json()["findings"][0]["fingerprint"];
        set_policy(
            &project,
            &format!("[[waiver]]\nfingerprint = {fingerprint}\nreason = \"Test\"\nexpires = {expires}"),
        );
        project.git_at(&day(-5), "commit -q --amend --no-edit");
        project.squash(1);
        project.git_at(&landed, "commit -q --amend --no-edit");
        graded(&project.audit("--since main~1"), grade);
    }
}

/// An audit that trusts only what the policies name.
fn audit_by_policy(project: &Project, flags: &str) -> Done {
    project.scanseal(&format!("{USUAL} --format json {flags}"))
}

#[test]
fn a_key_counts_while_the_policy_names_it() {
    let project = Project::with_policy(ALLOW_PROSE);
    project.land(1, "");
    set_policy(&project, &key(&project, ""));
    project.land(2, "");
    set_policy(&project, "");
    project.land(3, "");
    graded(&audit_by_policy(&project, ""), "missing not-applicable exact not-applicable missing");
}

#[test]
fn the_auditors_policy_can_revoke_a_key_or_end_its_window() {
    let project = Project::with_policy(ALLOW_PROSE);
    set_policy(&project, &key(&project, ""));
    project.land(1, "");
    project.is_graded("not-applicable exact");
    for setting in ["revoked = true", "not_after = 2021-01-01"] {
        graded(&project.audit(&project.policy(&key(&project, setting))), "not-applicable missing");
    }
}

#[test]
fn a_later_revocation_holds_until_the_key_is_named_again() {
    let project = Project::with_policy(ALLOW_PROSE);
    set_policy(&project, &key(&project, ""));
    project.land(1, "");
    let (revoked, restored) = (key(&project, "revoked = true"), key(&project, ""));
    for (rules, grade) in
        [(revoked.as_str(), "missing"), ("", "missing"), ("nonsense", "missing"), (&restored, "exact")]
    {
        set_policy(&project, rules);
        let audit = audit_by_policy(&project, "").json();
        assert_eq!(audit["landings"].as_array().unwrap().iter().nth_back(1).unwrap()["grade"], grade, "after {rules}");
    }
}

#[test]
fn the_audited_policy_cannot_replace_the_log_that_the_auditor_names() {
    let project = Project::with_policy(ALLOW_PROSE);
    project.land(1, "");
    let origin = project.is_graded("exact")["log"]["origin"].to_string();
    let naming = |origin: &str| format!("[ledger]\norigin = {origin}\nkeys = [\"ci\"]\n{}", key(&project, ""));
    set_policy(&project, &naming(&origin));
    project.is_graded("exact not-applicable");
    project.audit(&project.policy(&naming("\"acme/real-log\""))).is("refused ledger.corrupt");
}
