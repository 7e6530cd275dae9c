//! The built-in scanners' `install` lines, run with stand-ins for the programs that they call.
#![allow(clippy::unwrap_used)]

use std::fs;
use std::os::unix::fs::PermissionsExt as _;
use std::process::Command;

use regex::Regex;
use scanseal_schemas::policy::Policy;
use scanseal_schemas::policy::definition::{Definition, builtin};

const PROGRAMS: [&str; 9] = ["chmod", "curl", "go", "mkdir", "npm", "pipx", "rm", "tar", "unzip"];

/// It counts the calls, and fails the one whose number is in `FAILING`.
const STAND_IN: &str = r#"#!/bin/sh
read -r calls <"$HOME/calls"
echo $((calls + 1)) >"$HOME/calls"
[ $((calls + 1)) != "$FAILING" ]
"#;

fn line_of(name: &str) -> String {
    Definition::named(name).install.unwrap()
}

#[test]
fn every_line_pins_the_version_that_the_docs_name() {
    let page = include_str!("../../docs/scanners.md");
    let version = Regex::new(r"\d+\.\d+\.\d+").unwrap();
    for name in builtin::names() {
        let line = line_of(name);
        let row = page.lines().find(|row| row.starts_with(&format!("| [{name}]"))).unwrap();
        let pinned = version.find(&line).unwrap_or_else(|| panic!("{name} has no version")).as_str();
        assert!(row.contains(&format!("| {pinned} |")), "{name}: {pinned}");
        assert!(!line.contains("latest") && !line.contains("/main/"), "{name}");
        if let Some(packages) = line.strip_prefix("npm install ") {
            assert!(packages.split(' ').all(|word| word.starts_with("--") || version.is_match(word)), "{name}");
        }
    }
}

#[test]
fn a_line_fails_when_any_part_of_it_does() {
    let home = tempfile::tempdir().unwrap();
    let stand_ins = home.path().join("stand-ins");
    let calls = home.path().join("calls");
    fs::create_dir_all(home.path().join(".local/bin")).unwrap();
    fs::create_dir(&stand_ins).unwrap();
    for program in PROGRAMS {
        fs::write(stand_ins.join(program), STAND_IN).unwrap();
        fs::set_permissions(stand_ins.join(program), fs::Permissions::from_mode(0o755)).unwrap();
    }
    // Nothing else is on PATH, and the shell has neither `-e` nor `pipefail`.
    let succeeds = |line: &str, failing: u32| {
        fs::write(&calls, "0\n").unwrap();
        let mut shell = Command::new("/bin/sh");
        shell.args(["-c", line]).env_clear().env("HOME", home.path()).env("PATH", &stand_ins);
        shell.env("FAILING", failing.to_string()).status().unwrap().success()
    };
    for name in builtin::names() {
        let line = line_of(name);
        assert!(succeeds(&line, 0), "{name}");
        let parts: u32 = fs::read_to_string(&calls).unwrap().trim().parse().unwrap();
        assert!(parts > 0, "{name}");
        for failing in 1..=parts {
            assert!(!succeeds(&line, failing), "{name}, when part {failing} fails");
        }
    }
}

/// Otherwise each new pin would make the receipts of open changes useless.
#[test]
fn a_receipt_binds_the_command_and_not_the_install_line() {
    for name in builtin::names() {
        let digest_with = |keys: &str| {
            let policy = Policy::parse(&format!("version = 1\n[[scanner]]\nname = '{name}'\n{keys}")).unwrap();
            policy.definition(name).unwrap().launch.unwrap().digest()
        };
        assert_eq!(digest_with("install = 'another line'"), digest_with(""), "{name}");
        assert_ne!(digest_with("command = ['another']"), digest_with(""), "{name}");
    }
}
