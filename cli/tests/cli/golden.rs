//! Files that format version 1 wrote. They are never made again: a later release must open them as they are.

use std::fs;

use serde_json::{Value, json};

use crate::lab::{Done, Lab, project};

const CONTEXT: &str = "--head origin/pr --base origin/base --policy v1/policy.toml --trusted-key none";

fn lab() -> (Lab, String) {
    let lab = Lab::empty();
    Done::of(lab.command("cp").arg("-R").arg(project("testdata/golden/v1")).arg("v1")).succeeds();
    lab.git("clone -q -b main ../v1/repository.bundle .");
    let receipt = lab.scanseal("show v1/evidence/strix --format json").succeeds().json();
    (lab, format!("{CONTEXT} --at {}", receipt["receipt"]["ended_at"].as_str().unwrap()))
}

#[test]
fn evidence_verifies_under_its_policy() {
    let (lab, context) = lab();
    let report = lab.verify(&format!("v1/evidence {context} --ledger v1/mirror.redb")).is("pass");
    let classes: Vec<_> =
        report["findings"].as_array().unwrap().iter().map(|finding| finding["class"].clone()).collect();
    assert_eq!(classes, ["waived", "below-threshold"]);
}

#[test]
fn the_ledger_opens_whole_and_takes_more() {
    let (lab, _) = lab();
    lab.scanseal("ledger check --ledger v1/ledger.redb --policy v1/keys.toml --format json").is("pass");
    let audit = "audit --repo repo --repository acme/app --since origin/base --policy v1/policy.toml --format json";
    let audit = lab.scanseal(&format!("{audit} --ledger v1/mirror.redb --checkpoint v1/checkpoint")).succeeds().json();
    assert_eq!(audit["landings"][0]["grade"], "exact");
    lab.scan("--head origin/pr --base origin/base --ledger v1/ledger.redb", &crate::lab::fake(""));
    assert_eq!(lab.scanseal("ledger checkpoint --ledger v1/ledger.redb --format json").json()["size"], 4);
}

#[test]
fn both_shared_homes_give_the_same_log() {
    let (lab, _) = lab();
    lab.git("clone -q --mirror ../v1/home.bundle ../home.git");
    for url in
        [format!("file://{}", lab.path("v1/home").display()), format!("git+file://{}", lab.path("home.git").display())]
    {
        let mirror = format!("--ledger {} --policy v1/policy.toml", lab.fresh("mirror"));
        lab.scanseal(&format!("ledger pull {url} {mirror}")).succeeds();
        lab.scanseal(&format!("ledger check {mirror} --checkpoint v1/checkpoint --format json")).is("pass");
    }
}

/// Each file of `v1-results` is a command, with the exit code and the JSON that the first release gave for it.
#[test]
fn every_result_of_the_release_is_still_given() {
    let (lab, _) = lab();
    let policy = lab.read("v1/policy.toml");
    lab.write("unwaived.toml", policy.replace("v1:ad8d", "v1:0000"));
    lab.write("revoked.toml", policy.replace("revoked = false", "revoked = true"));
    Done::of(lab.command("cp").args(["-R", "v1/evidence", "altered"])).succeeds();
    let sarif = "altered/fake/files/results.sarif";
    lab.write(sarif, lab.read(sarif) + "\n");

    let files: Vec<_> = fs::read_dir(project("testdata/golden/v1-results")).unwrap().map(Result::unwrap).collect();
    assert!(!files.is_empty());
    let mut all = Vec::new();
    for file in files {
        let released: Value = serde_json::from_slice(&fs::read(file.path()).unwrap()).unwrap();
        let done = lab.scanseal(released["command"].as_str().unwrap());
        let now = json!({"command": released["command"], "exit_code": done.code, "output": done.json()});
        all.extend(breaks(&released, &now, &file.file_name().to_string_lossy()));
    }
    assert!(all.is_empty(), "{}", all.join("\n"));
}

#[test]
fn only_added_fields_added_notes_and_other_sentences_are_no_break() {
    let released = json!({"message": "One.", "pr": null, "reasons": [{"code": "a"}], "notes": [{"code": "n"}]});
    let breaks_with = |key: &str, value: Value| {
        let mut now = released.clone();
        now[key] = value;
        !breaks(&released, &now, "").is_empty()
    };
    assert!(!breaks_with("message", json!("Two.")) && !breaks_with("more", json!(1)));
    assert!(!breaks_with("notes", json!([{"code": "m"}, {"code": "n", "more": 1}])));
    assert!(breaks_with("message", Value::Null) && breaks_with("pr", json!(7)));
    assert!(breaks_with("notes", json!([{"code": "m"}])) && breaks_with("reasons", json!([{"code": "b"}])));
    assert!(breaks_with("reasons", json!([{"code": "a"}, {"code": "b"}])));
}

/// Where `now` lacks or contradicts what was released. `place` names the value, and ends with its key.
pub(crate) fn breaks(released: &Value, now: &Value, place: &str) -> Vec<String> {
    let key = place.rsplit('/').next().unwrap();
    match (released, now) {
        (Value::Object(released), Value::Object(now)) => {
            let of_field = |(key, old): (&String, &Value)| match now.get(key) {
                Some(new) => breaks(old, new, &format!("{place}/{key}")),
                None => vec![format!("{place}/{key} is gone")],
            };
            released.iter().flat_map(of_field).collect()
        }
        (Value::Array(released), Value::Array(notes)) if key == "notes" => {
            let lost = released.iter().filter(|old| !notes.iter().any(|new| breaks(old, new, "").is_empty()));
            lost.map(|old| format!("{place} lacks {old}, and is {now}")).collect()
        }
        (Value::Array(released), Value::Array(now)) if released.len() == now.len() => {
            let pairs = released.iter().zip(now).enumerate();
            pairs.flat_map(|(index, (old, new))| breaks(old, new, &format!("{place}/{index}"))).collect()
        }
        (Value::String(old), Value::String(_)) if is_for_people(key, old) => Vec::new(),
        _ if released == now => Vec::new(),
        _ => vec![format!("{place} was {released}, and is {now}")],
    }
}

/// `expected` and `actual` hold either a value, such as a commit's id, or words.
fn is_for_people(key: &str, text: &str) -> bool {
    matches!(key, "summary" | "message" | "hint") || matches!(key, "expected" | "actual") && text.contains(' ')
}
