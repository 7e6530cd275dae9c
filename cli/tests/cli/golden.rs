//! Files that format version 1 wrote. They are never made again: a later release must open them as they are.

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
