//! Several scans of one change: other scanners, repeats and pruned ones.

use std::time::Duration;

use crate::project::{Project, codes};

const BUG: &str = "finding=error:src/a.py";
const TWO_SCANNERS: &str = "[[scanner]]\nname = \"one\"\npaths = [\"**/*.py\"]\n[[scanner]]\nname = \"two\"\n";

/// Pull request 1, scanned with each set of habits in turn and then squashed. Also returns the receipts' digests.
fn scanned(rules: &str, scans: &[&str]) -> (Project, Vec<String>) {
    let project = Project::with_policy(rules);
    project.open(1, &["src/a.py"]);
    let check = |habits: &&str| {
        let name = habits.split_whitespace().find_map(|habit| habit.strip_prefix("name=")).unwrap_or("fake");
        project.check_with(1, &format!("--scanner {name}"), habits)
    };
    let digests = scans.iter().map(check).collect();
    project.squash(1);
    (project, digests)
}

#[test]
fn a_scan_that_did_not_pass_says_why() {
    for (habits, code) in [(BUG, "finding.blocking"), ("read=none", "coverage.missing"), ("exit=7", "scan.incomplete")]
    {
        let audit = scanned("", &[habits]).0.is_graded("non-passing");
        assert_eq!(codes(&audit["landings"][0]["reasons"]), [code]);
    }
}

#[test]
fn every_listed_scanner_must_pass_and_no_other_counts() {
    let [two_fails, stray_fails] = ["two", "stray"].map(|name| format!("name={name} {BUG}"));
    scanned(TWO_SCANNERS, &["name=one", "name=two", &stray_fails]).0.is_graded("exact");
    scanned(TWO_SCANNERS, &["name=one", &two_fails]).0.is_graded("non-passing");
    scanned(TWO_SCANNERS, &["name=stray"]).0.is_graded("non-passing");
    let audit = scanned(TWO_SCANNERS, &["name=one"]).0.is_graded("non-passing");
    assert_eq!(codes(&audit["landings"][0]["reasons"]), ["receipt.missing"]);
}

#[test]
fn with_none_listed_one_scanner_will_do_unless_another_found_something() {
    scanned("", &["name=one", "name=two exit=7"]).0.is_graded("exact");
    scanned("", &[BUG, "name=two"]).0.is_graded("non-passing");
}

#[test]
fn a_crash_before_or_after_a_pass_changes_nothing() {
    let audit = scanned("", &["exit=7", "", "exit=7"]).0.is_graded("exact");
    assert_eq!(audit["landings"][0]["receipts"].as_array().unwrap().len(), 3);
}

#[test]
fn a_finding_stands_before_or_after_a_pass() {
    for scans in [&[BUG, "", ""][..], &["", BUG]] {
        let audit = scanned("", scans).0.is_graded("non-passing");
        assert_eq!(audit["landings"][0]["findings"][0]["class"], "blocking");
    }
}

#[test]
fn nudging_another_file_and_scanning_again_does_not_clear_a_finding() {
    let project = Project::new();
    project.open(1, &["src/a.py"]);
    project.check(1, BUG);
    project.amend(1, &[("src/b.py", "nudge = 1\n")]);
    project.check(1, "");
    project.check(1, "name=two");
    project.squash(1);
    assert_eq!(codes(&project.is_graded("non-passing")["landings"][0]["reasons"]), ["attempt.conflict"]);
}

#[test]
fn a_finding_after_the_landing_is_a_note() {
    let (project, _) = scanned("", &[""]);
    // Git keeps whole seconds.
    std::thread::sleep(Duration::from_millis(1100));
    project.check_with(1, "--base start", BUG);
    assert_eq!(codes(&project.is_graded("exact")["landings"][0]["notes"]), ["scan.disagreed"]);
    assert!(project.audit("--format text").stdout.contains("scan.disagreed: A scan after the landing"));
}

#[test]
fn the_early_date_of_a_fast_forward_excuses_no_finding() {
    let project = Project::new();
    project.open(1, &["src/a.py"]);
    project.git_at("2021-01-01", "commit -q --amend --no-edit");
    project.check(1, "");
    project.check(1, BUG);
    project.fast_forward(1);
    project.is_graded("non-passing");
}

#[test]
fn pruned_evidence_is_unverifiable_unless_another_scan_stands_in() {
    for (scans, grade) in [(&["declare"][..], "unverifiable"), (&["declare", ""], "exact")] {
        let (project, digests) = scanned("", scans);
        project.prune(&digests[0]);
        assert_eq!(codes(&project.is_graded(grade)["landings"][0]["notes"]), ["ledger.pruned"]);
    }
}

#[test]
fn pruning_a_finding_does_not_clear_it() {
    for (scans, failing, grade) in
        [([BUG, ""], 0, "non-passing"), (["", BUG], 1, "unverifiable"), ([BUG, "name=two"], 0, "unverifiable")]
    {
        let (project, digests) = scanned("", &scans);
        project.prune(&digests[failing]);
        project.is_graded(grade);
    }
}

#[test]
fn pruning_one_scanners_evidence_does_not_hide_anothers_finding() {
    let (project, digests) = scanned(TWO_SCANNERS, &["name=one", &format!("name=two {BUG}")]);
    project.prune(&digests[0]);
    assert!(codes(&project.is_graded("non-passing")["landings"][0]["reasons"]).contains(&"finding.blocking"));
}

#[test]
fn a_leak_that_was_fixed_can_be_pruned() {
    let project = Project::new();
    project.open(1, &["src/a.py", "src/b.py"]);
    let leak = project.check(1, BUG);
    project.amend(1, &[("src/a.py", "fixed = 1\n")]);
    project.check(1, "");
    project.squash(1);
    project.prune(&leak);
    project.is_graded("exact");
}
