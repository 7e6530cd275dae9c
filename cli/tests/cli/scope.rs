//! `scope`.

use std::ffi::OsStr;
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::PermissionsExt;

use crate::lab::{CHANGE, Done, Lab, SCANSEAL, fake};

fn scope(lab: &Lab, flags: &str) -> Done {
    Done::of(&mut lab.in_context(&format!("scope {flags}"), &[("--format", "json")]))
}

fn roles(done: Done) -> Vec<String> {
    let manifest = done.succeeds().json();
    let files = manifest["files"].as_array().unwrap().iter();
    files.map(|file| format!("{} {}", file["role"].as_str().unwrap(), file["path"].as_str().unwrap())).collect()
}

#[test]
fn files_are_written_exactly_and_never_executable() {
    let script = "#!/bin/sh\r\necho \0\n";
    let lab = Lab::with(&[], &[("bin/tool", script), ("new\nline.py", "y\n")]);
    fs::set_permissions(lab.path("repo/bin/tool"), fs::Permissions::from_mode(0o755)).unwrap();
    lab.commit(&[], "Make it executable");
    assert_eq!(roles(scope(&lab, "--out one")), ["admitted bin/tool", "admitted new\nline.py"]);
    assert_eq!(lab.read("one/tree/bin/tool"), script);
    assert_eq!(fs::metadata(lab.path("one/tree/bin/tool")).unwrap().permissions().mode() & 0o777, 0o644);
    scope(&lab, "--out two").succeeds();
    assert_eq!(lab.read("one/manifest.json"), lab.read("two/manifest.json"));
    scope(&lab, "--out one").is_error("not empty");
}

#[test]
#[cfg(target_os = "linux")]
fn names_that_are_not_utf8_stay_apart() {
    let lab = Lab::new();
    for name in [b"caf\xe8.py", b"caf\xe9.py"] {
        lab.write(lab.path("repo").join(OsStr::from_bytes(name)), "x = 1\n");
    }
    lab.commit(&[], "Add");
    assert_eq!(roles(scope(&lab, "--out work"))[..2], ["admitted caf\0e8.py", "admitted caf\0e9.py"]);
    let report = lab.verify(&lab.scan("", &fake("finding=error:caf%E9.py"))).is("fail finding.blocking");
    assert_eq!(report["findings"][0]["path"], "caf\0e9.py");
}

#[test]
fn the_checkout_configures_nothing() {
    let lab = Lab::with(&[], &[CHANGE, &[(".gitattributes", "*.py export-ignore -diff eol=crlf ident\n")]].concat());
    let clean = scope(&lab, "--out clean").succeeds().stdout;
    lab.git(&format!("replace {} {}", lab.git("rev-parse pr:src/a.py"), lab.git("rev-parse pr:src/old.py")));
    lab.write("repo/.git/info/grafts", format!("{} {}\n", lab.git("rev-parse main"), lab.git("rev-parse pr")));
    lab.write("repo/src/b.py", "uncommitted\n");
    lab.write("repo/.scanseal/policy.toml", "version = 1\n[scope]\nexclude = ['**']\n");
    assert_eq!(scope(&lab, "--out planted").succeeds().stdout, clean);
    assert_eq!(lab.read("planted/tree/src/a.py"), CHANGE[0].1);
}

#[test]
fn the_policy_and_the_scanners_configuration_come_from_the_tip_of_the_base() {
    let policy = |glob| format!("version = 1\n[scope]\nexclude = ['{glob}']\n");
    let change = [
        ("src/a.py", "a\n"),
        ("gen/c.py", "c\n"),
        ("src/.bandit", "lax"),
        (".scanseal/policy.toml", &policy("src/**")),
    ];
    let lab = Lab::with(&[(".bandit", "old")], &change);
    lab.commit_on("main", &[(".bandit", "strict"), (".scanseal/policy.toml", &policy("gen/**"))]);
    assert_eq!(
        roles(scope(&lab, "--out work")),
        ["excluded .scanseal/policy.toml", "excluded gen/c.py", "excluded src/.bandit", "admitted src/a.py"]
    );
    assert_eq!(lab.read("work/tree/.bandit"), "strict");
    assert!(!lab.path("work/tree/src/.bandit").exists());
    lab.commit(&[(".scanseal/policy.toml", "version = 1\n[scoop]\n")], "Break");
    scope(&lab, "--out broken").is_error("scoop");
}

#[test]
fn a_change_with_no_single_merge_base_is_an_error() {
    let lab = Lab::new();
    let (head, base) = (lab.git("rev-parse pr"), lab.commit_on("main", &[("z.py", "z\n")]));
    lab.git(&format!("merge -q -m one {head}"));
    lab.git("checkout -q pr");
    lab.git(&format!("merge -q -m other {base}"));
    scope(&lab, "--out work").is_error("2 merge bases");
    lab.git("checkout -q --orphan alone");
    lab.commit(&[], "Unrelated");
    scope(&lab, "--out work --head alone").is_error("no merge base");
    scope(&lab, "--out work --base origin/gone")
        .is_error("git fetch origin '+refs/heads/gone:refs/remotes/origin/gone'");
    scope(&lab, "--out work --repo keys").is_error("not a git repository");
    assert!(!lab.path("work").exists());
}

#[test]
fn a_partial_clone_is_an_error_and_fetches_nothing() {
    let lab = Lab::new();
    lab.git("config uploadpack.allowFilter true");
    lab.git(&format!("clone -q --bare --filter=blob:none file://{} ../partial", lab.path("repo").display()));
    scope(&lab, "--out work --repo partial").is_error("git fetch");
}

#[test]
fn on_a_laptop_no_context_is_needed() {
    let lab = Lab::new();
    lab.git("remote add origin git@example.invalid:acme/app.git");
    let here = |words: &str| {
        let mut command = lab.command(SCANSEAL);
        command.current_dir(lab.path("repo/src")).args(words.split(' '));
        command
    };
    Done::of(here("run --key ../../keys/scanseal.key --out ../../evidence --").args(fake(""))).succeeds();
    Done::of(&mut here("verify ../../evidence --trusted-key ../../keys/scanseal.pub")).succeeds();
    lab.verify("evidence --pr none --run-id none").is("pass");
    assert!(lab.path("repo/.git/scanseal/ledger.redb").exists());
    assert!(Done::of(&mut here("log")).succeeds().stdout.contains("acme/app"));
}
