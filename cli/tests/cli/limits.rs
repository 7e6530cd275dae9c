//! Each limit at its value and just past it. The limits on files and receipts are tested in their own crates.

use std::fs::File;

use scanseal_schemas::limits::{POLICY_BYTES, REPORT_BYTES, SARIF_BYTES};

use crate::lab::{Done, Lab, SCANSEAL};
use crate::sign::{scanned, sign};

/// Signs with a cap on memory and processor time, so that input which is not refused quickly fails the test.
fn sign_capped(lab: &Lab, work: &str, flags: &str) -> Done {
    let seal = format!("--key keys/scanseal.key --ledger ledger.redb --out {} --format json", lab.fresh("evidence"));
    let words = format!("sign --work {work} --sarif {work}.sarif --exit-code 0 {seal} {flags}");
    let capped = "ulimit -d 262144; ulimit -t 600; exec \"$@\"";
    Done::of(lab.command("sh").args(["-c", capped, "sh", SCANSEAL]).args(words.split_whitespace()))
}

fn pad(lab: &Lab, name: &str, size: u64) {
    let mut file = File::options().append(true).open(lab.path(name)).unwrap();
    let missing = size - file.metadata().unwrap().len();
    std::io::copy(&mut std::io::Read::take(std::io::repeat(b' '), missing), &mut file).unwrap();
}

fn names(done: &Done, file: &str, limit: &str) {
    let report = done.is("refused scan.incomplete");
    let message = report["reasons"][0]["message"].as_str().unwrap();
    assert!(message.contains(file) && message.contains(limit), "{message}");
}

#[test]
fn a_policy() {
    let lab = Lab::new();
    let flag = lab.policy("");
    for (size, is_read) in [(POLICY_BYTES, true), (POLICY_BYTES + 1, false)] {
        pad(&lab, flag.trim_start_matches("--policy "), size);
        lab.commit_on("main", &[(".scanseal/policy.toml", &lab.read(flag.trim_start_matches("--policy ")))]);
        for done in [lab.verify(&flag), lab.verify("")] {
            if is_read { drop(done.is("refused receipt.missing")) } else { done.is_error("1 MiB") }
        }
    }
}

#[test]
fn a_report() {
    let lab = Lab::new();
    let work = scanned(&lab, "declare");
    lab.write("report.md", "`alpha` adds one to `x`, and `beta` doubles `y`.");
    pad(&lab, "report.md", REPORT_BYTES + 1);
    names(&sign_capped(&lab, &work, "--report report.md"), "report.md", "16 MiB");
}

#[test]
fn sarif_past_its_size() {
    let lab = Lab::new();
    let work = scanned(&lab, "declare");
    File::options().write(true).open(lab.path(format!("{work}.sarif"))).unwrap().set_len(SARIF_BYTES + 1).unwrap();
    names(&sign_capped(&lab, &work, ""), ".sarif", "512 MiB");
}

#[test]
#[ignore = "writes and reads gigabytes, which is slow without optimisation"]
fn sarif_and_a_report_at_their_sizes() {
    let lab = Lab::new();
    let work = scanned(&lab, "declare");
    lab.write("report.md", "`alpha` adds one to `x`, and `beta` doubles `y`.");
    pad(&lab, "report.md", REPORT_BYTES);
    pad(&lab, &format!("{work}.sarif"), SARIF_BYTES);
    sign_capped(&lab, &work, "--report report.md").is("pass");
}

#[test]
fn nesting() {
    let lab = Lab::new();
    let nested = |depth: usize| {
        let work = scanned(&lab, "declare");
        let inner = "[".repeat(depth - 1) + &"]".repeat(depth - 1);
        let sarif = lab.read(format!("{work}.sarif")).replacen('{', &format!("{{\"properties\": {inner}, "), 1);
        lab.write(format!("{work}.sarif"), sarif);
        work
    };
    sign(&lab, &nested(128), "--exit-code 0").is("pass");
    for depth in [129, 1_000_000] {
        names(&sign_capped(&lab, &nested(depth), ""), ".sarif", "128");
    }
}
