//! `attest`.

use std::fs;

use scanseal_schemas::bundle::Bundle;
use serde_json::{Value, json};

use crate::ci::Job;
use crate::lab::{Done, Lab, SCANSEAL, fake, project};

const AUDIT: &str =
    "--repo repo --repository acme/app --branch main --ledger ledger.redb --trusted-key keys/scanseal.pub";
const KEY: &str = "--key keys/scanseal.key";

/// Scans the pull request and merges it.
pub(crate) fn land(lab: &Lab) {
    lab.scan("", &fake(""));
    lab.git("tag start main");
    lab.git("checkout -q main");
    lab.git("merge -q --no-ff -m Merge pr");
}

/// The words that write `summary.json`.
pub(crate) fn attest(flags: &str) -> String {
    let since = if flags.contains("--since") { "" } else { "--since start" };
    format!("attest {AUDIT} {since} --out summary.json {flags}")
}

pub(crate) fn attest_keyless(job: &Job) -> Done {
    let mut command = job.on_github(job.lab.command(SCANSEAL));
    Done::of(command.args(attest(&job.keyless()).split_whitespace()))
}

fn statement(bundle: &Bundle) -> Value {
    serde_json::from_slice(bundle.unverified_payload()).unwrap()
}

fn written(lab: &Lab) -> Bundle {
    Bundle::parse(lab.read("summary.json").into_bytes()).unwrap()
}

#[test]
fn a_summary_binds_the_tip_the_range_and_the_log() {
    let lab = Lab::new();
    land(&lab);
    let flags = format!("{KEY} --format json --resource-uri git+https://git.invalid/acme/app");
    let audit = lab.scanseal(&attest(&flags)).succeeds().json();
    let bundle = written(&lab);
    assert!(bundle.is_signed_by(&lab.read("keys/scanseal.pub").parse().unwrap()));
    let statement = statement(&bundle);
    assert_eq!(statement["subject"], json!([{"name": "acme/app", "digest": {"gitCommit": lab.git("rev-parse main")}}]));
    assert_eq!(statement["predicate"]["resourceUri"], "git+https://git.invalid/acme/app");
    assert_eq!(statement["predicate"]["policy"], json!({"uri": "urn:scanseal:policy:defaults"}));
    let audited = &statement["predicate"]["urn:scanseal:audit:v1"];
    assert_eq!(audited["since"], lab.git("rev-parse start"));
    assert_eq!(json!([audited["log"], audited["totals"]]), json!([audit["log"], audit["totals"]]));
}

#[test]
fn nothing_is_signed_but_a_passing_audit_of_something() {
    let lab = Lab::new();
    land(&lab);
    let refuses = |flags: &str, why: &str| {
        let done = lab.scanseal(&attest(&format!("{KEY} {flags}")));
        assert!(done.code == Some(3) && done.stderr.contains(why), "{done:#?}");
        assert!(!lab.path("summary.json").exists());
    };
    refuses("--since main", "no landing");

    fs::copy(lab.path("ledger.redb"), lab.path("older.redb")).unwrap();
    lab.scan("--base start --run-id 101", &fake(""));
    lab.write("saved", lab.scanseal("ledger checkpoint --ledger ledger.redb").succeeds().stdout);
    fs::rename(lab.path("older.redb"), lab.path("ledger.redb")).unwrap();
    refuses("--checkpoint saved", "did not pass");

    lab.commit(&[("src/direct.py", "pushed = 1\n")], "Push");
    refuses("", "did not pass");
}

#[test]
fn mistakes_are_errors_and_write_nothing() {
    let lab = Lab::new();
    land(&lab);
    lab.scanseal(&attest("")).is_error("no key to sign with");
    lab.scanseal(&attest(&format!("{KEY} --resource-uri acme/app"))).is_error("must be a URI");
    assert!(!lab.path("summary.json").exists());
    fs::create_dir(lab.path("summary.json")).unwrap();
    lab.scanseal(&attest(KEY)).is_error("could not write summary.json");
}

#[test]
fn a_summary_replaces_only_a_summary() {
    let lab = Lab::new();
    land(&lab);
    let receipt = fs::read(project("testdata/golden/v1/evidence/fake/receipt.sigstore.json")).unwrap();
    lab.write("receipt.json", receipt);
    for input in ["ledger.redb", "keys/scanseal.key", "receipt.json"] {
        let before = fs::read(lab.path(input)).unwrap();
        lab.scanseal(&attest(KEY).replace("summary.json", input)).is_error("is not a summary");
        assert!(fs::read(lab.path(input)).unwrap() == before);
    }
    lab.write("summary.json", "");
    for uri in ["urn:first", "urn:second"] {
        lab.scanseal(&attest(&format!("{KEY} --resource-uri {uri}"))).succeeds();
        assert_eq!(statement(&written(&lab))["predicate"]["resourceUri"], uri);
    }
}

#[test]
fn a_summary_is_no_receipt() {
    let lab = Lab::new();
    land(&lab);
    lab.scanseal(&attest(KEY)).succeeds();
    lab.write("evidence/receipt.sigstore.json", lab.read("summary.json"));
    lab.verify("evidence --base start").is("refused receipt.malformed");
}

#[test]
fn a_workflow_can_sign_with_no_key() {
    let job = Job::new();
    land(&job.lab);
    attest_keyless(&job).succeeds();
    assert!(written(&job.lab).is_keyless());
}

#[test]
fn the_golden_ledger_still_gives_the_golden_summary() {
    let lab = Lab::empty();
    Done::of(lab.command("cp").arg("-R").arg(project("testdata/golden/v2")).arg("v2")).succeeds();
    lab.git("clone -q -b main ../v2/repository.bundle .");
    let audit = "--repo repo --repository acme/app --branch main --since origin/base --ledger v2/ledger.redb";
    lab.scanseal(&format!("attest {audit} --checkpoint v2/checkpoint {KEY} --out summary.json")).succeeds();

    let folder = project("testdata/golden/summary-v1");
    let golden = Bundle::parse(fs::read(folder.join("summary.sigstore.json")).unwrap()).unwrap();
    assert!(golden.is_signed_by(&fs::read_to_string(folder.join("scanseal.pub")).unwrap().parse().unwrap()));
    let [golden, fresh] = [golden, written(&lab)].map(|bundle| {
        let mut statement = statement(&bundle);
        statement["predicate"]["timeVerified"].take();
        statement["predicate"]["verifier"]["version"].take();
        statement
    });
    assert_eq!(fresh, golden);
}
