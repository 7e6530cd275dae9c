//! The sample of the migration guide does what the guide says that it keeps of the old gate, and what it changes.

use std::fs;

use serde_json::Value;

use crate::lab::{DELETED, project};
use crate::platform::github::Run;
use crate::platform::{Job, Site, example, yaml};

const GUIDE: &str = "docs/migrating.md";
const UPLOAD: &str = "src/api/upload.py";
const RECORDED: [&str; 3] = [".github/workflows/release.yml", UPLOAD, "src/auth/session.py"];

fn workflow() -> String {
    example(GUIDE, "yaml", "name: scanseal")
}

/// The central repository of the guide, with the lab's key and a ledger on the lab's server.
fn organisation() -> Site {
    let site = Site::new("--scanner bandit");
    let lab = &site.lab;
    let policy = example(GUIDE, "toml", "version = 1");
    let sample_key = policy.split("\"\"\"").nth(1).unwrap();
    let policy = policy.replace(sample_key, &lab.read("keys/scanseal.pub")).replace("https://github.com", &site.url());
    lab.git("init -q --bare ../server/acme/scan-ledger.git");
    lab.write("server/acme/security/policy.toml", policy);
    site.program("install-scanners.sh", "");
    fs::rename(lab.path("bin/install-scanners.sh"), lab.path("server/acme/security/install-scanners.sh")).unwrap();
    site.program("scan-strix", &example(GUIDE, "sh", "exec strix"));
    site.program("strix", "exit 70");
    site.scanner("osv-scanner", "");
    site
}

/// A Strix that plays a recording back, and counts its starts.
fn strix_plays(site: &Site, recording: &str) {
    let recording = project("testdata/recordings/strix/1.5.3").join(recording);
    let replay = project("cli/demo/replay.sh");
    let count = format!("echo >>'{}'", site.lab.path("starts").display());
    site.program("strix", &format!("{count}\nexec sh '{}' \"$7\" '{}'", replay.display(), recording.display()));
}

fn starts(site: &Site) -> usize {
    site.lab.read("starts").lines().count()
}

/// Changes the files that the recordings are of, to what `edit` makes of each.
fn recorded_files(edit: impl Fn(&str, String) -> String, apply: impl FnOnce(&[(&str, &str)])) {
    let read = |name| fs::read_to_string(project("testdata/recordings/strix/pr-source").join(name)).unwrap();
    let contents = RECORDED.map(|name| edit(name, read(name)));
    apply(&Vec::from_iter(RECORDED.into_iter().zip(contents.iter().map(String::as_str))));
}

fn open_the_recorded_change(site: &Site) {
    recorded_files(|_, text| text, |files| site.restart(files));
}

/// Each call is a run of its own.
fn required_check(site: &Site) -> Job {
    let mut run = Run::of(site, &workflow());
    run.context["github"]["run_id"] = site.lab.fresh("1").into();
    run.job("scan");
    run.job("sign");
    run.job("scanseal")
}

/// The verdict on a change to these files, before any scan.
fn unscanned(site: &Site, files: &[(&str, &str)]) -> Value {
    site.restart(files);
    let policy = site.lab.read("server/acme/security/policy.toml");
    site.lab.write("no-ledger.toml", policy.replace("url = ", "# url = "));
    site.lab.verify("--policy no-ledger.toml").json()
}

fn codes(verdict: &Value) -> Vec<&str> {
    verdict["reasons"].as_array().unwrap().iter().map(|reason| reason["code"].as_str().unwrap()).collect()
}

#[test]
fn nothing_ends_a_long_scan_and_reports_are_kept_for_five_days() {
    let text = workflow();
    assert!(!text.contains("timeout"));
    let workflow = yaml(&text);
    assert_eq!(workflow["concurrency"], Value::Null);
    for job in ["scan", "sign"] {
        let step = workflow["jobs"][job]["steps"].as_array().unwrap().last().unwrap();
        assert_eq!(step["with"]["retention-days"], 5);
    }
}

#[test]
fn strix_is_asked_for_each_file_that_the_old_gate_scans_and_for_no_other() {
    let extensions = "java kt kts groovy scala rs py js jsx ts tsx vue yaml yml sh sql xml json html css";
    let names = "Dockerfile web/Dockerfile.dev Containerfile Makefile package.json pom.xml scripts/ci/gate.sh \
                 web/infra/a.py src/test/A.java a.test.js .github/workflows/ci.yml";
    let mut scanned: Vec<_> = extensions.split(' ').map(|extension| format!("app/a.{extension}")).collect();
    scanned.extend(names.split(' ').map(String::from));
    let skipped = "README.md notes.txt logo.png tests/a.py app/tests/a.py app/src/test/A.java web/__tests__/a.js \
                   a.test.ts web/a.spec.tsx scripts/ci/test_gate.sh infra/main.yml main.go a.c a.cpp a.cs a.rb a.php \
                   a.swift a.R main.tf Cargo.toml a.mjs go.sum";
    let skipped: Vec<_> = skipped.split(' ').map(|name| (name, "one\n")).collect();

    let site = organisation();
    site.restart(&[&skipped[..], &[("src/old.py", DELETED)]].concat());
    required_check(&site).is("not-applicable");
    assert_eq!(unscanned(&site, &[("shortcut", "-> nowhere")])["verdict"], "not-applicable");

    site.program("strix", &format!("cp \"$SCANSEAL_FILES\" '{}'; exit 70", site.lab.path("asked").display()));
    site.restart(&[skipped, scanned.iter().map(|name| (name.as_str(), "one\n")).collect()].concat());
    required_check(&site).is("refused scan.incomplete");
    let mut asked: Vec<String> = serde_json::from_str(&site.lab.read("asked")).unwrap();
    asked.sort();
    scanned.sort();
    assert_eq!(asked, scanned);
}

#[test]
fn a_kind_of_code_that_is_in_neither_list_is_refused() {
    assert!(codes(&unscanned(&organisation(), &[("main.zig", "one\n")])).contains(&"coverage.unassigned"));
}

#[test]
fn every_lock_file_goes_to_the_dependency_scanner_alone() {
    let kinds = ["package-lock.json", "pnpm-lock.yaml", "yarn.lock", "uv.lock", "poetry.lock", "Cargo.lock"];
    let names: Vec<_> = kinds.iter().flat_map(|name| [name.to_string(), format!("web/{name}")]).collect();
    let site = organisation();
    site.restart(&Vec::from_iter(names.iter().map(|name| (name.as_str(), "one\n"))));
    let check = required_check(&site);
    check.is("pass");
    assert!(check.log.contains("osv-scanner covered 12 of 12"), "{}", check.log);
}

#[test]
fn a_finding_blocks_only_on_a_changed_line() {
    // The recorded finding is on line 12.
    for (line, verdict) in [(2, "pass"), (12, "fail finding.blocking")] {
        let site = organisation();
        strix_plays(&site, "real-high-finding");
        let before = |name: &str, text: String| {
            let edited = if name == UPLOAD { line } else { 1 };
            let mark = |(number, text)| format!("{text}{}\n", if number == edited { " # old" } else { "" });
            (1..).zip(text.lines()).map(mark).collect()
        };
        recorded_files(before, |files| site.push_base(files));
        open_the_recorded_change(&site);
        required_check(&site).is(verdict);
    }
}

#[test]
fn a_low_finding_passes_and_an_invented_file_or_an_outage_blocks() {
    for (recording, verdict, expected_starts) in [
        ("low-finding-only", "pass", 1),
        ("all-read-finding-in-missing-file", "refused finding.unbound", 1),
        ("failed-sandbox", "deferred", 2),
    ] {
        let site = organisation();
        strix_plays(&site, recording);
        open_the_recorded_change(&site);
        required_check(&site).is(verdict);
        assert_eq!(starts(&site), expected_starts, "{recording}");
    }
}

#[test]
fn a_push_of_prose_reuses_the_scan() {
    let site = organisation();
    strix_plays(&site, "clean-substantive");
    open_the_recorded_change(&site);
    required_check(&site).is("pass");
    site.push_head(&[("README.md", "Words.\n")]);
    required_check(&site).is("pass");
    assert_eq!(starts(&site), 1);
}

#[test]
fn strix_is_sent_back_for_a_file_that_it_skipped() {
    let site = organisation();
    strix_plays(&site, "clean-substantive");
    open_the_recorded_change(&site);
    site.push_head(&[("src/unread.py", "x = 1\n")]);
    required_check(&site).is("refused src/unread.py");
    assert_eq!(starts(&site), 2);
}

#[test]
fn scanning_again_does_not_forget_a_finding() {
    let site = organisation();
    open_the_recorded_change(&site);
    for recording in ["real-high-finding", "clean-substantive"] {
        strix_plays(&site, recording);
        let check = required_check(&site);
        assert!(check.failed && check.log.contains(UPLOAD), "{}", check.log);
    }
}

#[test]
fn a_template_report_is_refused_and_logged() {
    let site = organisation();
    strix_plays(&site, "all-read-template");
    open_the_recorded_change(&site);
    required_check(&site).is("refused report.template");

    let url = format!("git+{}/acme/scan-ledger.git", site.url());
    site.lab.scanseal(&format!("ledger pull {url} --ledger trial.redb --trusted-key keys/scanseal.pub")).succeeds();
    assert!(site.lab.scanseal("log --ledger trial.redb --summary").succeeds().stdout.contains("acme/app"));
}
