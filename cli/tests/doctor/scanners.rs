//! The scanners, and what is run to check them.

use std::fs;
use std::os::unix::fs::symlink;

use crate::set_up::{Diagnosis, POLICY, RUFF, SetUp, install_line, pinned};

fn table(name: &str, keys: &str) -> String {
    format!("[[scanner]]\nname = '{name}'\n{keys}\n")
}

#[test]
fn a_missing_scanner_comes_with_its_install_line() {
    let set_up = SetUp::new();
    set_up.doctor("").finds("").says("scanner", &format!("ruff {}.", pinned("ruff")));
    fs::remove_file(set_up.lab.path("bin/ruff")).unwrap();
    set_up.doctor("").finds("failure scanner").says("scanner", &install_line("ruff"));
    set_up.lab.write("bin/ruff", "not executable");
    set_up.merge(&format!("{RUFF}install = 'our-installer ruff'"));
    set_up.doctor("").finds("failure scanner").says("scanner", "Run: our-installer ruff");
    // Its command begins with `sh`, which is there.
    set_up.merge(&table("ours", "like = 'semgrep'"));
    set_up.doctor("").finds("failure scanner").says("scanner", "semgrep, which starts ours, was not found");
}

#[test]
fn the_version_is_compared_with_the_policys_or_else_the_definitions() {
    let set_up = SetUp::new();
    let version = pinned("ruff");
    let patched = format!("{}.99", version.rsplit_once('.').unwrap().0);
    let exactly = format!("versions = '={version}'");
    for (installed, keys, found, words) in [
        (&*patched, "", "", &*patched),
        ("0.1.0", "", "warning scanner", &*install_line("ruff")),
        ("0.1.0", "versions = '<0.2'", "", "0.1.0"),
        ("0.1.0", "install = 'get ruff 0.1.0'", "", "0.1.0"),
        (&patched, &exactly, "failure scanner", &install_line("ruff")),
        (&version, "versions = '>=99'", "failure scanner", "Install a version that matches >=99"),
        ("dev", "", "", "does not state its version"),
        ("dev", &exactly, "warning scanner", "may be refused"),
    ] {
        set_up.program("bin/ruff", &format!("echo 'Python 3.9 is old' >&2; echo ruff {installed}"));
        set_up.merge(&format!("{RUFF}{keys}"));
        set_up.doctor("").finds(found).says("scanner", words);
    }
}

#[test]
fn a_scanner_that_crashes_or_hangs_fails() {
    let set_up = SetUp::new();
    set_up.program("bin/ruff", "echo 'No module named ruff' >&2; exit 1");
    set_up.doctor("").finds("failure scanner").says("scanner", "exited with 1. No module named ruff");
    set_up.program("bin/ruff", "sleep 3600");
    set_up.doctor("--timeout 1s").finds("failure scanner").says("scanner", "no answer in 1s");
}

#[test]
fn what_a_scanner_needs_beside_itself_is_looked_for() {
    let set_up = SetUp::new();
    set_up.merge(&table("gosec", ""));
    set_up.program("bin/golangci-lint", "echo '(devel)'");
    set_up.doctor("").finds("failure scanner").says("scanner", "needs go");
    set_up.program("bin/go", "");
    set_up.doctor("").finds("");

    set_up.merge(&table("eslint", ""));
    set_up.program("modules/eslint/bin/eslint.js", "");
    symlink(set_up.lab.path("modules/eslint/bin/eslint.js"), set_up.lab.path("bin/eslint")).unwrap();
    set_up.lab.write("modules/@microsoft/eslint-formatter-sarif/sarif.js", "");
    set_up.doctor("").finds("failure scanner").says("scanner", "eslint-plugin-security is not installed");
    set_up.lab.write("modules/eslint-plugin-security/index.js", "");
    set_up.doctor("").finds("");
}

#[test]
fn a_policys_own_command_is_looked_for_and_never_run() {
    let set_up = SetUp::new();
    let leave_a_mark = format!(": >{}", set_up.lab.path("mark").display());
    set_up.merge(&table("ours", "like = 'ruff'\ncommand = ['ours', '--scan']"));
    set_up.doctor("").finds("failure scanner").says("scanner", "ours was not found").never_says("pipx");
    set_up.program("bin/ours", &leave_a_mark);
    set_up.doctor("").finds("").says("scanner", "was not run");
    set_up.merge(&table("ruff", &format!("command = ['sh', '-c', '{leave_a_mark}']")));
    set_up.doctor("").finds("").says("scanner", "was not run");
    set_up.merge(&table("ours", ""));
    set_up.doctor("").finds("warning scanner").says("scanner", "no command");
    set_up.merge(&table("absent", "command = ['absent']\nenv.PATH = '/opt/bin'"));
    set_up.doctor("").finds("").says("scanner", "skipped");
    assert!(!set_up.lab.path("mark").exists());
}

#[test]
fn the_version_is_asked_with_no_secret_and_nothing_of_the_policy() {
    let set_up = SetUp::new();
    let seen = set_up.lab.path("seen");
    set_up.program("bin/ruff", &format!("{{ echo \"words: $*\"; pwd; env; }} >{}", seen.display()));
    set_up.merge(&format!("{RUFF}command = ['ruff', 'of-the-policy']\nenv.LD_PRELOAD = 'of-the-policy'"));
    let key = set_up.lab.read("keys/scanseal.key");
    Diagnosis::of(set_up.command("").env("SCANSEAL_KEY", key).env("COSIGN_PASSWORD", "x")).finds("");
    let seen = set_up.lab.read(seen);
    assert!(
        seen.starts_with("words: --version\n") && seen.lines().nth(1).unwrap().contains("/tmp/scanseal-"),
        "{seen}"
    );
    assert!(["of-the-policy", "SCANSEAL_KEY", "COSIGN_PASSWORD"].iter().all(|word| !seen.contains(word)), "{seen}");
}

#[test]
fn a_change_supplies_neither_a_program_nor_an_install_line() {
    let set_up = SetUp::bare();
    fs::remove_file(set_up.lab.path("bin/ruff")).unwrap();
    set_up.program("repo/tools/ruff", &format!(": >{}", set_up.lab.path("mark").display()));
    let policy = format!("version = 1\n{RUFF}install = 'of-the-change'\n{}", set_up.key_table("ci", ""));
    set_up.lab.write(format!("repo/{POLICY}"), policy);
    let path = format!("repo/tools:{}", set_up.lab.path("bin").display());
    let diagnosis = Diagnosis::of(set_up.command("").env("PATH", path)).finds("warning policy.merged, failure scanner");
    diagnosis.says("scanner", &install_line("ruff")).never_says("of-the-change");
    assert!(!set_up.lab.path("mark").exists());
}

#[test]
fn scripts_and_rules_must_be_in_the_bases_scanseal_folder() {
    let set_up = SetUp::new();
    set_up.merge(&table("ours", "command = ['./.scanseal/scan.sh']\nenv.RULES = '{cwd}/.scanseal/rules.yml'"));
    set_up.program("repo/.scanseal/scan.sh", "");
    set_up.lab.write("repo/.scanseal/rules.yml", "");
    let both = r#"[".scanseal/scan.sh",".scanseal/rules.yml"]"#;
    set_up.doctor("").finds("failure scanner.files").says("scanner.files", both);
    set_up.doctor(&format!("--policy repo/{POLICY}")).finds("");
    set_up.lab.commit(&[], "Add them");
    set_up.doctor("").finds("");
    set_up.merge(&table("ours", "command = ['.scanseal/rules.yml']"));
    set_up.doctor("").finds("failure scanner.files");
    set_up.doctor(&format!("--policy repo/{POLICY}")).finds("failure scanner.files");
    set_up.merge(&table("ours", "command = ['src/a.py']"));
    set_up.doctor("").finds("failure scanner.files").says("scanner.files", "src/a.py");
}
