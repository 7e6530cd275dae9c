//! Files that rules and observations version 2 wrote. A later release must open them as they are.

use std::fs;

use serde_json::{Value, json};

use crate::golden::breaks;
use crate::lab::{Done, Lab, fake, project};

const CHANGE: &str = "--head origin/pr --base origin/base";

fn lab() -> Lab {
    let lab = Lab::empty();
    Done::of(lab.command("cp").arg("-R").arg(project("testdata/golden/v2")).arg("v2")).succeeds();
    lab.git("clone -q -b main ../v2/repository.bundle .");
    lab
}

/// Some fields of each item of a list, one item to a string.
fn rows(list: &Value, keys: &[&str]) -> Vec<String> {
    let row = |item: &Value| Vec::from_iter(keys.iter().map(|key| item[key].to_string().replace('"', ""))).join(" ");
    list.as_array().unwrap().iter().map(row).collect()
}

#[track_caller]
fn assert_judged_as_when_written(report: &Value) {
    let mut findings = rows(&report["findings"], &["path", "rule", "class"]);
    findings.sort();
    assert_eq!(
        findings,
        [
            "a.lock CVE-0000-1 waived",
            "a.lock CVE-0000-2 waived",
            "src/a.py R1 baseline",
            "src/after.py R1 baseline",
            "src/beside.py R1 baseline",
            "tests/t.py R1 waived",
        ]
    );
    assert_eq!(
        rows(&report["files"], &["scanner", "path", "covered", "probed"]),
        [
            "deps README.md true false",
            "deps a.lock true false",
            "lint src/a.py true true",
            "lint src/after.py true true",
            "lint tests/t.py true true",
        ]
    );
    assert!(rows(&report["notes"], &["code", "paths"]).contains(&"scope.unscanned [data.json]".into()));
}

#[test]
fn evidence_verifies_under_its_policy() {
    let lab = lab();
    let receipt = lab.scanseal("show v2/evidence/lint --format json").succeeds().json()["receipt"].take();
    let observations: Value = serde_json::from_str(&lab.read("v2/evidence/lint/observations.json")).unwrap();
    assert_eq!(json!([receipt["rules"], observations["schema"]]), json!([2, "scanseal.observations/v2"]));
    let at = receipt["ended_at"].as_str().unwrap();
    for ledger in ["", "--ledger v2/ledger.redb"] {
        let done = lab.verify(&format!("v2/evidence {CHANGE} --trusted-key none --at {at} {ledger}"));
        assert_judged_as_when_written(&done.is("pass"));
    }
}

#[test]
fn the_ledger_opens_whole_explains_the_merge_and_takes_more() {
    let lab = lab();
    let ledger = "--ledger v2/ledger.redb --checkpoint v2/checkpoint --format json";
    lab.scanseal(&format!("ledger check --policy v2/policy.toml {ledger}")).is("pass");
    let audit = format!("audit --repo repo --repository acme/app --since origin/base {ledger}");
    let landing = lab.scanseal(&audit).succeeds().json()["landings"][0].take();
    assert_eq!(landing["grade"], "exact");
    assert_judged_as_when_written(&landing);
    lab.scan(&format!("{CHANGE} {} --ledger v2/ledger.redb", lab.policy("")), &fake(""));
    assert_eq!(lab.scanseal("ledger checkpoint --ledger v2/ledger.redb --format json").json()["size"], 3);
}

/// They hold the same two receipts as the ledger.
#[test]
fn indexed_homes_and_their_mirror_are_read_through_the_same_index() {
    let lab = lab();
    Done::of(lab.command("cp").arg("-R").arg(project("testdata/golden/index-v1")).arg("indexed")).succeeds();
    lab.git("clone -q --mirror ../indexed/home.bundle ../home.git");
    let receipt = lab.scanseal("show v2/evidence/lint --format json").succeeds().json()["receipt"].take();
    let trust = "--trusted-key indexed/log.pub";
    let verify = format!("v2/evidence {CHANGE} {trust} --at {}", receipt["ended_at"].as_str().unwrap());
    let check = |mirror: &str| {
        lab.scanseal(&format!("ledger check --ledger {mirror} --checkpoint indexed/checkpoint {trust} --format json"))
    };
    check("indexed/mirror.redb").is("pass");
    assert_judged_as_when_written(&lab.verify(&format!("{verify} --ledger indexed/mirror.redb")).is("pass"));
    for (scheme, home) in [("file", "indexed/home"), ("git+file", "home.git")] {
        let url = format!("{scheme}://{}", lab.path(home).display());
        lab.write("shared.toml", format!("{}\n[ledger]\nurl = '{url}'\n", lab.read("v2/policy.toml")));
        assert_judged_as_when_written(&lab.verify(&format!("{verify} --policy shared.toml")).is("pass"));
        let mirror = lab.fresh("mirror");
        lab.scanseal(&format!("ledger pull {url} --ledger {mirror} {trust}")).succeeds();
        check(&mirror).is("pass");
    }
}

#[test]
fn a_scan_in_shards_and_passes_that_reuses_another_verifies_and_explains_the_merge() {
    let lab = Lab::empty();
    Done::of(lab.command("cp").arg("-R").arg(project("testdata/golden/divided-v2")).arg("v2")).succeeds();
    lab.git("clone -q -b main ../v2/repository.bundle .");
    let receipt = lab.scanseal("show v2/evidence/lint.1-of-2 --format json").succeeds().json()["receipt"].take();
    let at = receipt["ended_at"].as_str().unwrap();
    let verdict = lab.verify(&format!("v2/evidence {CHANGE} --trusted-key none --at {at}")).is("pass");
    let audit = "audit --repo repo --repository acme/app --since origin/base --ledger v2/ledger.redb --format json";
    let landing = lab.scanseal(audit).succeeds().json()["landings"][0].take();
    assert_eq!(landing["grade"], "exact");
    for report in [verdict, landing] {
        assert_eq!(
            rows(&report["files"], &["path", "reused"]),
            ["a.py true", "b.py false", "c.py false", "d.py false"]
        );
        assert_eq!(rows(&report["findings"], &["path", "class"]), ["a.py baseline"]);
    }
}

/// `upgraded-v1/home` has the objects that `upgrade` added to the first release's folder. The git home is a log of one
/// repository.
#[test]
fn upgraded_homes_give_the_first_releases_log_with_an_index() {
    let lab = lab();
    for name in ["v1", "upgraded-v1"] {
        let files = project("testdata/golden").join(name).join(".");
        Done::of(lab.command("cp").arg("-R").arg(files).arg("v1")).succeeds();
    }
    lab.git("clone -q --mirror ../v1/home.bundle ../home.git");
    let trust = "--trusted-key v1/log.pub --repository acme/app --format json";
    for (scheme, home) in [("file", "v1/home"), ("git+file", "home.git#log={repository}")] {
        let mirror = format!("--ledger {}", lab.fresh("mirror"));
        lab.scanseal(&format!("ledger pull {scheme}://{} {mirror} {trust}", lab.path(home).display())).succeeds();
        lab.scanseal(&format!("ledger check {mirror} --checkpoint v1/checkpoint {trust}")).is("pass");
        assert!(lab.scanseal(&format!("ledger checkpoint {mirror}")).stdout.contains("\nscanseal.index/v1 "));
    }
}

/// Each file of `v2-results` is a command, with the exit code and the JSON that it gave. `LAB` is where it started.
#[test]
fn every_result_is_still_given() {
    let files: Vec<_> = fs::read_dir(project("testdata/golden/v2-results")).unwrap().map(Result::unwrap).collect();
    assert!(!files.is_empty());
    let mut all = Vec::new();
    for file in files {
        let lab = lab();
        Done::of(lab.command("cp").arg("-R").arg(project("testdata/golden/v1")).arg("v1")).succeeds();
        let then: Value = serde_json::from_slice(&fs::read(file.path()).unwrap()).unwrap();
        let done = lab.scanseal(&then["command"].as_str().unwrap().replace("LAB/", &lab.path("").to_string_lossy()));
        let now = json!({"command": then["command"], "exit_code": done.code, "output": done.json()});
        all.extend(breaks(&then, &now, &file.file_name().to_string_lossy()));
    }
    assert!(all.is_empty(), "{}", all.join("\n"));
}

/// Its advice is for people and its versions move on, so only the fields and their types are compared.
#[test]
fn init_still_gives_every_field() {
    fn shape(value: &Value) -> Value {
        match value {
            Value::Object(fields) => fields.iter().map(|(key, value)| (key.clone(), shape(value))).collect(),
            Value::Array(items) => items.iter().take(1).map(shape).collect(),
            Value::String(_) => "text".into(),
            Value::Number(_) => 0.into(),
            Value::Bool(_) => true.into(),
            Value::Null => Value::Null,
        }
    }
    let lab = lab();
    lab.git("rm -qr .scanseal");
    let then: Value =
        serde_json::from_slice(&fs::read(project("testdata/golden/init-v1/result.json")).unwrap()).unwrap();
    let now = lab.scanseal("init --repo repo --scanner bandit --platform github --format json").succeeds().json();
    assert_eq!((&now["schema"], &now["platform"]), (&then["schema"], &then["platform"]));
    assert_eq!(breaks(&shape(&then), &shape(&now), "init"), [""; 0]);
}

#[test]
fn a_saved_context_is_still_written_and_signed_from() {
    let lab = lab();
    Done::of(&mut lab.in_context(&format!("scope --out work --attempt none {CHANGE} {}", lab.policy("")), &[]))
        .succeeds();
    let now: Value = serde_json::from_str(&lab.read("work/context.json")).unwrap();
    let mut then: Value =
        serde_json::from_slice(&fs::read(project("testdata/golden/work-v1/context.json")).unwrap()).unwrap();
    for of_this_lab in ["/created_at", "/context/repo", "/context/policy"] {
        *then.pointer_mut(of_this_lab).unwrap() = now.pointer(of_this_lab).unwrap().clone();
    }
    assert_eq!(breaks(&then, &now, "context"), [""; 0]);

    lab.write("work/context.json", then.to_string());
    let mut scanner = lab.command("sh");
    scanner.args(&fake("declare")[1..]).env("SCANSEAL_SCOPE", lab.path("work/tree"));
    Done::of(scanner.env("SCANSEAL_SARIF", lab.path("work.sarif"))).succeeds();
    crate::sign::sign(&lab, "work", "--exit-code 0").is("pass");
}
