//! What a verdict tells the CI platform: outputs, the summary, annotations and the dotenv file.

use serde_json::{Value, json};

use crate::lab::{Done, Lab, fake};
use crate::platform::assignments;

/// Scans as a step on GitHub that also writes a dotenv file.
fn scan(lab: &Lab, flags: &str, scanner: &[String]) -> Done {
    lab.write("event", "{}");
    lab.write("output", "earlier=kept\n");
    let mut run = lab.run_command("evidence", &format!("--dotenv dotenv {flags}"), scanner);
    run.envs([("GITHUB_ACTIONS", "true"), ("GITHUB_EVENT_NAME", "schedule"), ("GITHUB_EVENT_PATH", "event")]);
    run.envs([("GITHUB_REPOSITORY", "acme/app"), ("GITHUB_RUN_ID", "100")]);
    Done::of(run.envs([("GITHUB_OUTPUT", "output"), ("GITHUB_STEP_SUMMARY", "summary")]))
}

/// A scanner that declares `uri` and reports each of `messages` on its first line.
fn reporting(lab: &Lab, uri: &str, rule: &str, messages: &[String]) -> Vec<String> {
    let place = json!([{"physicalLocation": {"artifactLocation": {"uri": uri}, "region": {"startLine": 1}}}]);
    let result = |(number, text)| json!({"ruleId": format!("{rule}{number}"), "level": "error", "message": {"text": text}, "locations": place});
    let results: Vec<Value> = messages.iter().enumerate().map(result).collect();
    let run = json!({"tool": {"driver": {"name": "fake"}}, "results": results});
    lab.write("canned.sarif", json!({"version": "2.1.0", "runs": [run]}).to_string());
    ["cp", "{cwd}/canned.sarif", "{sarif}"].map(String::from).into()
}

fn commands(done: &Done) -> Vec<&str> {
    assert!(!done.stderr.contains("##[") && !done.stdout.contains("##["), "{done:?}");
    done.stderr.lines().chain(done.stdout.lines()).filter(|line| line.trim_start().starts_with("::")).collect()
}

#[test]
fn a_pass_sets_the_outputs_and_lists_the_files() {
    let lab = Lab::new();
    let done = scan(&lab, "", &fake("declare"));
    let report = done.is("pass");
    let digest = report["receipts"][0]["digest"].as_str().unwrap();
    assert_eq!(lab.read("output"), format!("earlier=kept\nverdict=pass\nreceipt-digest={digest}\n"));
    assert_eq!(lab.read("dotenv"), format!("SCANSEAL_VERDICT=pass\nSCANSEAL_RECEIPT_DIGEST={digest}\n"));
    let summary = lab.read("summary");
    assert!(summary.starts_with("## scanseal: pass\n") && summary.contains("| src/a.py | fake |"), "{summary}");
    assert_eq!(commands(&done), [""; 0]);
}

#[test]
fn a_refused_scan_still_announces_its_receipt() {
    let lab = Lab::new();
    let done = scan(&lab, "", &fake("no-output exit=70"));
    done.is("refused scan.incomplete");
    let outputs = assignments(&lab.read("output"));
    assert!(outputs["verdict"] == "refused" && outputs["receipt-digest"].starts_with("sha256:"), "{outputs:?}");
    assert!(commands(&done)[0].starts_with("::error title=scan.incomplete::"));
}

#[test]
fn an_unsigned_scan_announces_no_receipt() {
    let lab = Lab::new();
    let policy = lab.policy("[[scanner]]\nname = \"fake\"\naccept_unsigned_scan = true");
    scan(&lab, &format!("--unsigned --key none --ledger none {policy}"), &fake("declare")).is("pass");
    assert_eq!(assignments(&lab.read("output"))["receipt-digest"], "");
    assert_eq!(assignments(&lab.read("dotenv"))["SCANSEAL_RECEIPT_DIGEST"], "");
}

#[test]
fn names_and_messages_stay_text() {
    let lab = Lab::with(&[], &[("a,b:c%|\n::warning::x.py", "x = 1\n")]);
    let message = "100%0A ##[error] <img src=x> [a](https://example.invalid) www.example.invalid @team `c` | \x1b[2J";
    let uri = "a%2Cb%3Ac%25%7C%0A%3A%3Awarning%3A%3Ax.py";
    let done = scan(&lab, "", &reporting(&lab, uri, "R,::", &[message.into()]));
    done.is("fail finding.blocking");
    let [annotation] = commands(&done)[..] else { panic!("{done:?}") };
    let start = r"::error file=a%2Cb%3Ac%25|\n%3A%3Awarning%3A%3Ax.py,line=1,title=fake R%2C%3A%3A0 (high)::100%250A ";
    assert!(annotation.starts_with(start) && !annotation.contains('\x1b'), "{annotation}");

    let summary = lab.read("summary");
    for escaped in
        [r"\<img src\=x\>", r"\[a\]\(https\://", r"www\.example", r"\@team", r"\`c\` \|", r"c\%\|\\n\:\:warning"]
    {
        assert!(summary.contains(escaped), "{escaped}: {summary}");
    }
    assert_eq!(assignments(&lab.read("output")).len(), 3);
}

#[test]
fn a_flood_of_findings_stays_within_the_platforms_limits() {
    let lab = Lab::with(&[], &[("a.py", "x = 1\n")]);
    let done = scan(&lab, "", &reporting(&lab, "a.py", "R", &vec!["<\u{1f600}".repeat(500); 1500]));
    assert_eq!(done.is("fail finding.blocking")["findings"].as_array().unwrap().len(), 1500);
    assert_eq!(commands(&done).len(), 10);
    let summary = lab.read("summary");
    assert!(summary.len() < 1 << 20 && summary.contains("And 1400 more") && summary.contains("| Receipt |"));
}

#[test]
fn an_output_that_cannot_be_written_is_an_error() {
    let lab = Lab::new();
    lab.write("summary/folder", "");
    scan(&lab, "", &fake("declare")).is_error("could not write GITHUB_STEP_SUMMARY");
}
