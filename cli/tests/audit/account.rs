//! What the audit says of each file, of the period and of the repository's names.

use serde_json::{Value, json};

use crate::lab::{DELETED, fake_table};
use crate::project::{POLICY, Project, codes, graded, policy};
use crate::samples;

const SIGNED: &str = "--key keys/scanseal.key --ledger ledger.redb --out evidence";

fn changes(landing: &Value) -> Vec<String> {
    let spell =
        |file: &Value| ["path", "edit", "answer", "scanners", "rule"].map(|key| file[key].to_string()).join(" ");
    landing["changes"].as_array().unwrap().iter().map(|file| spell(file).replace('"', "")).collect()
}

#[test]
fn every_changed_file_has_what_answered_for_it() {
    let scanners = fake_table("one", "paths = ['**/*.py']", "", "") + &fake_table("two", "paths = ['src/*']", "", "");
    let project =
        Project::with_policy(&format!("[scope]\nunassigned = 'refuse-code'\nexclude = ['vendor/**']\n{scanners}"));
    project.open(1, &["README.md", "data.json", "src/a.py", "tool.py", "vendor/x.js"]);
    project.amend(1, &[("src/old.py", DELETED), ("empty.rb", ""), ("link", "-> tool.py")]);
    project.check_change(&format!("--pr 1 --head pr1 {SIGNED}")).is("pass");
    project.squash(1);
    project.push(&[("src/a.py", "pushed = 1\n"), ("data.json", "[]\n")]);
    let audit = project.is_graded("exact missing");
    assert_eq!(
        changes(&audit["landings"][1]),
        [
            "README.md added excluded [] default:prose",
            "data.json added data [] null",
            "empty.rb added no-content [] null",
            "link added excluded [] builtin:symlink",
            "src/a.py added scanned [one,two] null",
            "src/old.py deleted no-content [] null",
            "tool.py added scanned [one] null",
            "vendor/x.js added excluded [] policy:vendor/**",
        ]
    );
    assert_eq!(
        changes(&audit["landings"][0]),
        ["data.json modified data [] null", "src/a.py modified nothing [] null"]
    );
}

#[test]
fn each_bad_grade_has_advice_and_only_a_scan_counts_as_scanned() {
    let audit = samples::every_grade().is_graded(samples::EVERY_GRADE);
    let landings: Vec<_> = audit["landings"].as_array().unwrap().iter().rev().collect();
    let column = |cell: fn(&Value) -> bool| Vec::from_iter(landings.iter().map(|landing| cell(landing)));
    assert_eq!(column(|landing| landing["scanned"] == true), [true, true, false, false, true, true, false]);
    assert_eq!(column(|landing| landing["advice"].is_string()), [false, false, false, true, true, true, true]);
    assert_eq!(codes(&landings[3]["reasons"]), ["mismatch.scope"]);
}

#[test]
fn the_period_runs_from_the_first_landing_to_the_last() {
    let project = Project::new();
    project.land(1, "");
    project.git_at("2030-01-02", "commit -q --amend --no-edit");
    project.git_at("2030-03-04", "commit -q --allow-empty -m Empty");
    let period = json!({"from": "2030-01-02T12:00:00Z", "to": "2030-03-04T12:00:00Z"});
    assert_eq!(project.is_graded("exact not-applicable")["period"], period);
    assert_eq!(graded(&project.audit("--since main"), "")["period"], Value::Null);
}

#[test]
fn neighbours_that_the_branch_changed_are_named_and_the_gate_agrees() {
    for (sees, neighbours) in
        [("change", Value::Null), ("folder", json!(["src/old.py"])), ("tree", json!(["far.py", "src/old.py"]))]
    {
        let scanner = fake_table("lint", &format!("paths = ['**/*.py']\nsees = '{sees}'"), "", "");
        let project = Project::with_policy(&format!("[freshness]\nbase = 'compatible'\n{scanner}"));
        project.open(1, &["src/a.py"]);
        project.check_change(&format!("--pr 1 --head pr1 {SIGNED}")).is("pass");
        project.push(&[("src/old.py", "OLD = 2\n"), ("far.py", "far = 1\n"), ("src/notes.md", "Notes\n")]);
        project.verify("evidence --pr 1 --head pr1").is("pass");
        project.squash(1);
        let notes = &project.is_graded("missing equivalent")["landings"][0]["notes"];
        assert_eq!(notes[0]["paths"], neighbours);
        assert_eq!(codes(notes).contains(&"landing.context"), sees != "change");
    }
}

#[test]
fn former_names_count_with_their_findings_and_their_part_of_the_policy() {
    let block = "[[repository]]\nname = 'acme/old'\nscope.exclude = ['vendor/**']";
    let project = Project::with(&[(POLICY, &policy(block))]);
    project.open(1, &["src/a.py", "vendor/x.py"]);
    project.check_with(1, "--repository acme/old", "");
    project.squash(1);
    // Git keeps whole seconds, and a landing in the second of the new name's first scan counts as after the rename.
    std::thread::sleep(std::time::Duration::from_millis(1100));
    project.land(2, "");
    project.open(3, &["src/c.py"]);
    project.check_with(3, "--repository acme/old", "finding=error:src/c.py");
    project.amend(3, &[("src/nudge.py", "nudge = 1\n")]);
    project.check(3, "");
    project.squash(3);
    project.is_graded("missing exact exact");
    let audit = graded(&project.audit("--repository acme/app --repository acme/old"), "exact exact non-passing");
    assert_eq!(json!([audit["repository"], audit["former_names"]]), json!(["acme/app", ["acme/old"]]));
}

#[test]
fn a_changed_landing_sets_apart_the_files_that_landed_as_they_were_scanned() {
    for (habits, answer) in [("", "as-scanned"), ("no-output exit=7", "nothing")] {
        let project = Project::new();
        project.open(1, &["src/a.py", "src/b.py"]);
        project.check(1, habits);
        project.amend(1, &[("src/b.py", "late = 1\n")]);
        project.squash(1);
        assert_eq!(
            changes(&project.is_graded("changed")["landings"][0]),
            [&format!("src/a.py added {answer} [] null"), "src/b.py added nothing [] null"]
        );
    }
}
