//! Which scanner ran, and how.

use scanseal_schemas::receipt::Runner;
use serde_json::Value;

use crate::forge::result;
use crate::world::{CHANGE, Expect, World};

const TWO: &str = "[[scanner]]\nname = 'py'\npaths = ['**/*.py']\n[[scanner]]\nname = 'go'\npaths = ['**/*.go']";

#[test]
fn each_scanner_with_a_file_is_required_and_no_other() {
    let world = World::new().under(TWO);
    world.verify(&[world.write(&world.scan().by("py")), world.path("absent")]).is("pass");
    world.commit("pr", &[("main.go", "package main\n")]);
    let [py, go] = ["py", "go"].map(|name| world.write(&world.scan().by(name)));
    world.verify(&[py.clone(), go]).is("pass");
    let twice = world.verify(&[py.clone(), py.clone()]);
    assert_eq!(twice.is("refused receipt.missing").paths(), ["main.go"]);
    assert_eq!((twice.receipts.len(), twice.files.len()), (1, 2));
    world.verify(&[py, world.path("absent")]).is("refused receipt.missing receipt.missing");
}

#[test]
fn a_scanner_that_is_not_required_need_not_finish_but_its_findings_count() {
    let world = World::new().under(TWO);
    let (py, go) = (world.write(&world.scan().by("py")), world.scan().by("go"));
    world.verify(&[py.clone(), world.write(&go.but(|scan| scan.sarif = Value::Null))]).is("pass");
    world.verify(&[py, world.write(&go.finding(result("error", "src/a.py", 1)))]).is("fail finding.blocking");
}

#[test]
fn a_self_check_asks_for_no_other_scanner() {
    let world = World::new().under(TWO);
    world.self_check(&world.scan().by("go")).is("not-applicable");
    world.commit("pr", &[("main.go", "package main\n")]);
    world.self_check(&world.scan().by("go")).is("pass");
    world.self_check(&world.scan().by("go").reading(&[])).is("refused coverage.missing");
    let docs = World::with(&[], &[("NOTES.md", "prose\n")]).under("[scope]\nallow_empty = ['excluded']");
    docs.self_check(&docs.scan()).is("not-applicable");
}

#[test]
fn the_scanner_must_be_listed_and_be_what_it_is_called() {
    let world = World::new().under(TWO);
    world.judge(&world.scan()).is("refused receipt.missing mismatch.scanner");
    world.judge(&world.scan().but(|scan| scan.receipt.scanner.name = "py".into())).is("refused mismatch.scanner");
}

#[test]
fn the_version_is_the_one_in_the_scanners_own_files() {
    let world = World::new().under("[[scanner]]\nname = 'fake'\nversions = '>=1.9, <2.0.1'");
    let (scan, wrong) = (world.scan(), "refused mismatch.scanner");
    for (stated, claimed, expected) in [
        (Some("1.10.0"), None, "pass"),
        (Some("v1.9"), None, "pass"),
        (Some("2.0.0-1+b2"), None, "pass"),
        (Some("2.0.1"), None, wrong),
        (Some("1.2.3"), Some("1.9.0"), wrong),
        (None, Some("1.9.0"), "pass"),
        (None, Some("nightly"), wrong),
        (None, None, wrong),
    ] {
        let scan = scan.but(|scan| {
            scan.sarif["tool"]["driver"]["version"] = stated.into();
            scan.receipt.scanner.version = claimed.map(String::from);
        });
        world.judge(&scan).is(expected);
    }
}

#[test]
fn a_change_cannot_configure_a_scanner_through_a_shared_file() {
    let mut world = World::with(&[], &[CHANGE, &[("pyproject.toml", "[project]\nname = 'app'\n")]].concat());
    world.judge(&world.scan().by("ruff")).is("pass");
    world.commit("pr", &[("pyproject.toml", "[tool.ruff.lint]\nignore = ['S']\n"), ("other.toml", "[tool.ruff]\n")]);
    world.judge(&world.scan()).is("pass");
    assert_eq!(world.judge(&world.scan().by("ruff")).is("refused mismatch.scope").paths(), ["pyproject.toml"]);
    world.set_policy("[[scanner]]\nname = 'ruff'");
    assert!(world.judge(&world.scan().by("ruff")).is("pass").note("scope.excluded").is_some());
}

#[test]
fn isolation_must_have_happened() {
    let world = World::new().under("[[scanner]]\nname = 'fake'\nrequire_isolation = true");
    world.judge(&world.scan()).is("refused isolation.required");
    world.judge(&world.scan().but(|scan| scan.receipt.execution.confined = true)).is("pass");
}

#[test]
fn a_scan_that_the_signer_did_not_watch_needs_the_policys_leave() {
    let mut world = World::new();
    let scan = world.scan().but(|scan| scan.receipt.execution.runner = Runner::UnsignedJob);
    world.judge(&scan).is("refused isolation.unsigned");
    world.set_policy("[[scanner]]\nname = 'fake'\naccept_unsigned_scan = true");
    assert!(world.judge(&scan).is("pass").note("scan.unsigned").is_some());
}
