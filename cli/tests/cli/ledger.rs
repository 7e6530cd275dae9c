//! `ledger`, `log` and `show`.

use std::fs;

use serde_json::{Value, json};

use crate::lab::{Done, Lab, fake};

const TRUST: &str = "--trusted-key keys/scanseal.pub --format json";
const KEY: &str = "--key keys/scanseal.key";

fn entries(lab: &Lab, flags: &str) -> Vec<Value> {
    lab.scanseal(&format!("log --format json --ledger {flags}")).succeeds().json()["entries"]
        .as_array()
        .unwrap()
        .clone()
}

fn check(lab: &Lab, flags: &str) -> Done {
    lab.scanseal(&format!("ledger check {TRUST} --ledger {flags}"))
}

fn scan(lab: &Lab, flags: &str) -> String {
    lab.scan(flags, &fake("declare"))
}

#[test]
fn concurrent_runs_lose_nothing() {
    let lab = Lab::new();
    let start = |n| {
        lab.run_command(&format!("out{n}"), "--format text", &fake("declare"))
            .stdout(std::process::Stdio::null())
            .spawn()
    };
    let runs: Vec<_> = (0..6).map(start).collect();
    assert!(runs.into_iter().all(|run| run.unwrap().wait().unwrap().success()));
    assert_eq!(entries(&lab, "ledger.redb").len(), 6);
    check(&lab, "ledger.redb").is("pass");
}

#[test]
fn a_saved_checkpoint_tells_a_rollback_from_a_fork() {
    let lab = Lab::new();
    scan(&lab, "");
    fs::copy(lab.path("ledger.redb"), lab.path("older.redb")).unwrap();
    scan(&lab, "");
    let saved = lab.scanseal("ledger checkpoint --ledger ledger.redb").succeeds().stdout;
    lab.write("saved", format!("\u{feff}{}", saved.replace('\n', "\r\n")));
    scan(&lab, "");
    assert_eq!(check(&lab, "ledger.redb --checkpoint saved").is("pass")["notes"], json!([]));
    assert_eq!(check(&lab, "older.redb").is("pass")["notes"][0]["code"], "ledger.unpinned");
    check(&lab, "older.redb --checkpoint saved").is("refused ledger.rollback");
    scan(&lab, "--ledger older.redb");
    check(&lab, "older.redb --checkpoint saved").is("refused ledger.fork");
}

#[test]
fn damage_and_strangers_are_refused() {
    let lab = Lab::new();
    let evidence = scan(&lab, "");
    lab.scanseal("keygen --out other").succeeds();
    lab.scanseal("ledger check --ledger ledger.redb --trusted-key other/scanseal.pub --format json")
        .is("refused ledger.corrupt");
    lab.scanseal("ledger check --ledger ledger.redb").is_error("--trusted-key");
    let bytes = fs::read(lab.path("ledger.redb")).unwrap();
    lab.write("cut.redb", &bytes[..bytes.len() / 2]);
    check(&lab, "cut.redb").is("refused ledger.corrupt");
    lab.verify(&format!("{evidence} --ledger cut.redb")).is("refused ledger.corrupt");
    lab.verify(&format!("{evidence} --ledger absent.redb")).is_error("no ledger");
}

#[test]
fn import_takes_all_or_nothing_and_export_gives_it_back() {
    let lab = Lab::new();
    let [good, edited] = [scan(&lab, ""), scan(&lab, "")];
    lab.write(format!("{edited}/files/results.sarif"), "{}");
    let import = |folders: &str| lab.scanseal(&format!("ledger import {folders} --ledger new.redb {KEY} {TRUST}"));
    import(&format!("{good} {edited}")).is("refused mismatch.artifact");
    assert!(!lab.path("new.redb").exists());
    assert_eq!([import(&good).json()["added"].clone(), import(&good).json()["added"].clone()], [1, 0]);

    let digest = entries(&lab, "new.redb")[0]["digest"].as_str().unwrap().to_owned();
    lab.scanseal(&format!("ledger export {} --ledger new.redb --out again", &digest[7..19])).succeeds();
    lab.verify(&format!("again --expect-receipt {digest}")).is("pass");
    lab.scanseal(&format!("ledger prune {digest} --ledger new.redb")).succeeds();
    assert_eq!(check(&lab, "new.redb").is("pass")["notes"][0]["code"], "ledger.pruned");
    lab.scanseal(&format!("ledger export {digest} --ledger new.redb --out pruned")).is_error("pruned");
}

#[test]
fn pruning_a_real_scan_does_not_clear_its_finding() {
    let lab = Lab::new();
    let digest = lab.run("", &fake("declare finding=error:src/a.py")).1.json()["receipts"][0]["digest"].clone();
    lab.scanseal(&format!("ledger prune {} --ledger ledger.redb", digest.as_str().unwrap())).succeeds();
    lab.verify(&format!("{} --ledger ledger.redb", scan(&lab, ""))).is("refused attempt.conflict");
}

#[test]
fn log_filters_and_counts() {
    let lab = Lab::new();
    let first = lab.git("rev-parse pr");
    scan(&lab, "");
    lab.commit(&[], "Again");
    lab.scan("--pr 8", &fake("name=other exit=7"));
    lab.scan("--repository acme/lib", &fake("finding=note:src/a.py"));
    for (filter, expected) in [
        ("", &[0, 1, 2][..]),
        ("--repository ACME/lib", &[2]),
        ("--pr 7", &[0, 2]),
        (&format!("--commit {}", &first[..8]), &[0]),
        ("--scanner other", &[1]),
        ("--outcome completed --repository acme/app", &[0]),
        ("--since 2020-01-01 --until 2999-01-01", &[0, 1, 2]),
        ("--since 2999-01-01", &[]),
        ("--until 2020-01-01", &[]),
    ] {
        let found: Vec<_> =
            entries(&lab, &format!("ledger.redb {filter}")).iter().map(|entry| entry["index"].clone()).collect();
        assert_eq!(found, expected, "{filter}");
    }
    assert_eq!(
        lab.scanseal("log --ledger ledger.redb --summary --format json").json()["repositories"],
        json!([
            {"repository": "acme/app", "scans": 2, "with_findings": 0, "outcomes": {"completed": 1, "incomplete": 1}},
            {"repository": "acme/lib", "scans": 1, "with_findings": 1, "outcomes": {"completed": 1}},
        ])
    );
}

#[test]
fn show_compares_repeated_scans_and_gives_no_verdict() {
    let lab = Lab::new();
    let evidence = scan(&lab, "");
    let show = || lab.scanseal(&format!("show {evidence} --ledger ledger.redb")).succeeds().stdout;
    lab.scan("", &fake("exit=7"));
    assert!(show().contains("never compared") && !show().to_lowercase().contains("pass"));
    scan(&lab, "");
    assert!(show().contains(" agreed with 1 other scan"));
    lab.scan("", &fake("finding=note:src/a.py"));
    assert!(show().contains("disagreed"));
}

#[test]
fn neither_the_canary_nor_the_temporary_folder_makes_scans_disagree() {
    let lab = Lab::new();
    let policy = lab.policy("[[scanner]]\nname = 'fake'\ncanary = { path = 'canary.py', content = 'bad' }");
    let [evidence, _] = [(); 2].map(|()| lab.scan(&policy, &fake("grep=bad finding=note:{scope}/src/a.py")));
    let shown = lab.scanseal(&format!("show {evidence} --ledger ledger.redb --format json")).json();
    assert_eq!((&shown["repeats"]["agreement"], &shown["receipt"]["findings"]["count"]), (&json!("agreed"), &json!(1)));
}

#[test]
fn with_a_shared_home_every_attempt_is_pushed_and_verify_pulls() {
    for scheme in ["file", "git+file"] {
        let lab = Lab::new();
        lab.git("init -q --bare ../home");
        let url = format!("{scheme}://{}", lab.path("home").display());
        let key = format!("[[key]]\nname = 'ci'\npublic_key = '''{}'''", lab.read("keys/scanseal.pub"));
        let policy = lab.policy(&format!("{key}\n[ledger]\nurl = '{url}'\norigin = 'acme.log'\nkeys = ['ci']"));
        let first = scan(&lab, &format!("{policy} --ledger job1.redb"));
        lab.verify(&format!("{first} {policy}")).is("pass");
        lab.verify(&format!("{} {policy}", scan(&lab, "--ledger aside.redb"))).is("refused ledger.unlogged");
        lab.scan(&format!("{policy} --ledger job2.redb --attempt 2"), &fake("exit=7"));
        lab.verify(&format!("{first} {policy} --attempt 2")).is("refused stale.attempt");

        lab.scanseal(&format!("ledger push {url} --ledger aside.redb {KEY} {policy}")).succeeds();
        assert_eq!(lab.scanseal(&format!("ledger pull {url} --ledger mirror.redb {TRUST}")).json()["size"], 3);
        lab.run("--ledger mirror.redb", &fake("")).1.is_error("mirrors a shared log");
    }
}

#[test]
fn a_failed_push_keeps_the_evidence_and_says_how_to_retry() {
    let lab = Lab::new();
    let policy = lab.policy(&format!("[ledger]\nurl = 'git+file://{}'", lab.path("home").display()));
    let (evidence, done) = lab.run(&policy, &fake("declare"));
    let hint = done.is("refused ledger.unlogged")["reasons"][0]["hint"].as_str().unwrap().to_owned();
    lab.git("init -q --bare ../home");
    lab.verify(&format!("{evidence} {policy}")).is("refused ledger.unlogged");
    let retry =
        hint.split_once("scanseal ").unwrap().1.replace("KEY", "keys/scanseal.key").replace("PUB", "keys/scanseal.pub");
    lab.scanseal(&retry).succeeds();
    lab.verify(&format!("{evidence} {policy}")).is("pass");
}

#[test]
fn a_mirror_knows_which_home_it_was_pulled_from() {
    let lab = Lab::new();
    let [home, other] = ["home", "other"].map(|name| format!("file://{}", lab.path(name).display()));
    fs::create_dir(lab.path("home")).unwrap();
    scan(&lab, "--ledger job.redb");
    lab.scanseal(&format!("ledger push {home} --ledger job.redb {KEY} {TRUST}")).succeeds();
    lab.scanseal(&format!("ledger pull {home} --ledger mirror.redb {TRUST}")).succeeds();
    let mirror = scanseal_ledger::store::Ledger::open(&lab.path("mirror.redb")).unwrap();
    assert!(mirror.is_mirror_of(&format!("{home}/")).unwrap());
    assert!(!mirror.is_mirror_of(&other).unwrap());
}
