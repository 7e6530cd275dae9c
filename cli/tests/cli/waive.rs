//! `waive`.

use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::process::Stdio;

use scanseal_schemas::policy::Policy;

use crate::lab::{Done, Lab, SCANSEAL, fake};

const FINGERPRINT: &str = "v2:0123456789abcdef0123456789abcdef";
const POLICY: &str =
    "# Ours.\nversion = 1\n\n[[scanner]]\nname   = 'semgrep' # fast\n# canary = …\n\n[freshness]\n# max_age = '1d'\n";

fn lab_with(policy: impl AsRef<[u8]>) -> Lab {
    let lab = Lab::empty();
    lab.write("policy.toml", policy);
    lab
}

fn waive(lab: &Lab, subject: &str) -> Done {
    lab.scanseal(&format!("waive {subject} --reason Reviewed --expires 2999-01-01 --policy policy.toml --format json"))
}

fn added(subject: &str) -> String {
    format!("\n[[waiver]]\n{subject}\nreason = \"Reviewed\"\nexpires = 2999-01-01\n")
}

#[test]
fn a_waiver_applies_once_it_is_on_the_base_branch() {
    let lab = Lab::with(&[(".scanseal/policy.toml", "version = 1")], &[("src/a.py", "eval(input())\n")]);
    let scanner = fake("grep=eval(");
    let report = lab.run("", &scanner).1.is("fail finding.blocking");
    let fingerprint = report["findings"][0]["fingerprint"].as_str().unwrap();
    let reason = r#"It's "fine" \ really"#;
    let mut command = lab.command(SCANSEAL);
    command.current_dir(lab.path("repo/src")).args(["waive", fingerprint, "--reason", reason, "--expires=2999-01-01"]);
    assert!(Done::of(&mut command).succeeds().stdout.contains("once it is on the base branch"));
    assert_eq!(Policy::parse(&lab.read("repo/.scanseal/policy.toml")).unwrap().waivers[0].reason, reason);
    lab.run("--run-id 101", &scanner).1.is("fail finding.blocking");
    lab.commit_on("main", &[]);
    lab.run("--run-id 102", &scanner).1.is("pass");
}

#[test]
fn all_that_was_there_is_kept_in_its_encoding() {
    let encodings: [fn(&str) -> Vec<u8>; 4] = [
        |text| text.into(),
        |text| format!("\u{feff}{}", text.replace('\n', "\r\n")).into(),
        |text| format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect(),
        |text| format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_be_bytes).collect(),
    ];
    let expected = POLICY.to_owned()
        + &added(&format!("fingerprint = \"{FINGERPRINT}\"\ncount = 2"))
        + &added("scanner = \"semgrep\"\nrule = \"R\"\npackage = \"left-pad\"\npaths = [\"a/**\", \"b/**\"]");
    for encode in encodings {
        let lab = lab_with(encode(POLICY));
        waive(&lab, &format!("{FINGERPRINT} --count 2")).succeeds();
        waive(&lab, "--scanner Semgrep-OSS --rule R --package left-pad --paths a/** --paths b/**").succeeds();
        assert_eq!(fs::read(lab.path("policy.toml")).unwrap(), encode(&expected), "{}", lab.read("policy.toml"));
    }
}

#[test]
fn the_same_subject_is_renewed_and_a_narrower_or_wider_one_is_added() {
    let old = "version = 1\n[[waiver]]\nscanner = 's'\nrule = 'R'\npaths = ['a', 'b']\n# Why:\nreason = 'Old'\n\
               expires = 2020-01-01 # ask again\n[[repository]]\nname = 'acme/app'\n";
    let lab = lab_with(old);
    assert_eq!(waive(&lab, "--scanner s --rule R --paths b --paths a").succeeds().json()["renewed"], true);
    assert_eq!(lab.read("policy.toml"), old.replace("'Old'", "\"Reviewed\"").replace("2020", "2999"));
    for other in ["--rule R", "--rule R --paths a", "--rule Q --paths a --paths b", "--rule R --package p"] {
        assert_eq!(waive(&lab, &format!("--scanner s {other}")).succeeds().json()["renewed"], false);
    }
    assert_eq!(Policy::parse(&lab.read("policy.toml")).unwrap().all_waivers().len(), 5);
}

#[test]
fn waivers_that_are_written_inline_stay_so() {
    let lab = lab_with("version = 1\nwaiver = []\n");
    for count in ["--count 3", ""] {
        waive(&lab, &format!("{FINGERPRINT} {count}")).succeeds();
    }
    let waiver =
        format!(r#"{{ fingerprint = "{FINGERPRINT}", count = 3, reason = "Reviewed", expires = 2999-01-01 }}"#);
    assert_eq!(lab.read("policy.toml"), format!("version = 1\nwaiver = [{waiver}]\n"));
}

#[test]
fn edits_at_once_all_reach_a_links_target_and_keep_its_mode() {
    let lab = lab_with(POLICY);
    fs::set_permissions(lab.path("policy.toml"), fs::Permissions::from_mode(0o640)).unwrap();
    symlink("policy.toml", lab.path("link")).unwrap();
    let start = |number| {
        let words = format!("waive --scanner semgrep --rule R{number} --reason r --expires 2999-01-01 --policy link");
        lab.command(SCANSEAL).args(words.split(' ')).stdout(Stdio::null()).spawn().unwrap()
    };
    for mut child in (0..8).map(start).collect::<Vec<_>>() {
        assert!(child.wait().unwrap().success());
    }
    assert_eq!(Policy::parse(&lab.read("policy.toml")).unwrap().all_waivers().len(), 8);
    assert_eq!(fs::metadata(lab.path("policy.toml")).unwrap().permissions().mode() & 0o777, 0o640);
}

#[test]
fn bad_input_is_named_and_changes_nothing() {
    let lab = lab_with(POLICY);
    for (subject, cause) in [
        ("", "<FINGERPRINT>"),
        ("v1:0123", "32 hexadecimal digits"),
        (&FINGERPRINT.replace("v2", "v3"), "32 hexadecimal digits"),
        (&FINGERPRINT.replace('a', "g"), "32 hexadecimal digits"),
        (&format!("{FINGERPRINT} --paths a"), "cannot be used with"),
        (&format!("{FINGERPRINT} --count 0"), "--count"),
        ("--scanner semgrep", "--rule"),
        ("--scanner semgrep --rule=", "it is empty"),
        ("--scanner semgrep --rule R --count 2", "cannot be used with"),
        ("--scanner semgrep --rule R --paths /tests", "can match no path"),
        ("--scanner bandit --rule R", "lists no scanner `bandit`; it has semgrep"),
    ] {
        waive(&lab, subject).is_error(cause);
    }
    lab.git("init -q");
    lab.write("broken.toml", "version = 1\ncolour = 2\n");
    for (flags, cause) in [
        ("--expires 2020-01-01 --policy policy.toml", "in the past"),
        ("--expires soon --policy policy.toml", "neither a date"),
        ("--expires 2999-01-01 --policy absent.toml", "could not read the policy absent.toml"),
        ("--expires 2999-01-01 --policy broken.toml", "broken.toml is invalid: line 2"),
        ("--expires 2999-01-01 --repo repo", "scanseal init"),
    ] {
        lab.scanseal(&format!("waive {FINGERPRINT} --reason r {flags}")).is_error(cause);
    }
    assert_eq!(lab.read("policy.toml"), POLICY);
}
