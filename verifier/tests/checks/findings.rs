//! Classes, fingerprints and waivers.

use scanseal_schemas::Sha256;
use serde_json::{Value, json};

use crate::forge::{location, result};
use crate::world::{Expect, World};

fn with(mut result: Value, key: &str, value: Value) -> Value {
    result[key] = value;
    result
}

fn fingerprint(world: &World, result: Value) -> String {
    world.judge(&world.scan().finding(result)).findings.remove(0).fingerprint
}

#[test]
fn the_threshold_decides_what_blocks() {
    let mut world = World::new();
    let scan = world.scan().finding(result("warning", "src/a.py", 2)).finding(result("note", "src/b.py", 1));
    let report = world.judge(&scan);
    assert_eq!(report.is("fail finding.blocking").classes(), ["blocking", "below-threshold"]);
    assert_eq!((report.paths(), report.findings[0].line), (vec!["src/a.py".to_owned()], Some(2)));
    world.set_policy("[[scanner]]\nname = 'fake'\nfail_on = 'high'");
    world.judge(&scan).is("pass");
}

#[test]
fn a_finding_outside_the_change_is_baseline_or_unbound() {
    let world = World::with(&[(".bandit", "[bandit]\n")], crate::world::CHANGE).under("[scope]\ncontext = ['src/**']");
    let judge = |result| world.judge(&world.scan().finding(result));
    assert_eq!(judge(result("error", "src/old.py", 1)).is("pass").classes(), ["baseline"]);
    assert_eq!(judge(result("error", ".bandit", 1)).is("pass").classes(), ["baseline"]);
    assert_eq!(judge(result("error", "vendor/src/a.py", 1)).is("refused finding.unbound").paths(), ["vendor/src/a.py"]);
    assert_eq!(judge(result("note", "go.mod", 1)).is("pass").classes(), ["below-threshold"]);
    judge(with(result("error", "", 1), "locations", json!([]))).is("refused finding.unbound");
}

#[test]
fn a_finding_blocks_if_any_of_its_places_is_in_the_change() {
    let world = World::new().under("[scope]\ncontext = ['**']");
    let judge = |uri, key, places| world.judge(&world.scan().finding(with(result("error", uri, 1), key, places)));
    let places = json!([location("src/old.py", 1), location("src/b.py", 1), location("src/a.py", 1)]);
    assert_eq!(judge("", "locations", places).is("fail finding.blocking").paths(), ["src/b.py"]);
    judge("src/old.py", "relatedLocations", json!([location("src/a.py", 1)])).is("fail finding.blocking");
    judge("go.mod", "relatedLocations", json!([location("src/old.py", 1)])).is("refused finding.unbound");
}

#[test]
fn a_name_that_fits_two_files_counts_against_the_changed_one() {
    let world = World::with(&[("a b.py", "old\n")], &[("a%20b.py", "new\n")]).under("[scope]\ncontext = ['**']");
    world.judge(&world.scan().finding(result("error", "a%20b.py", 1))).is("fail finding.blocking");
}

#[test]
fn changed_lines_leaves_old_findings_alone() {
    let world = World::with(&[("a.py", "1\n2\n3\n4\n5\n6\n7\n8\n")], &[("a.py", "1\nnew\n2\n3\n4\n5\n7\n8\n")]);
    let judge = |world: &World, first, last: u64| {
        let mut result = result("error", "a.py", first);
        result["locations"][0]["physicalLocation"]["region"]["endLine"] = last.into();
        world.judge(&world.scan().finding(result)).classes()[0] == "blocking"
    };
    assert!(judge(&world, 1, 1));
    let world = world.under("[[scanner]]\nname = 'fake'\nfindings = 'changed-lines'");
    let blocking: Vec<_> = (1..=9).filter(|&line| judge(&world, line, line)).collect();
    assert_eq!(blocking, [2, 6, 7, 9], "the added line, both sides of the removal, and a line that is not there");
    assert!(judge(&world, 1, 3) && !judge(&world, 3, 5));
}

#[test]
fn line_numbers_are_not_believed_where_scanners_count_lines_differently() {
    for ending in ["\r", "\u{2028}"] {
        let world = World::with(&[("a.py", "1\n2\n3\n4\n")], &[("a.py", "new\n1\n2\n3\n4\n")]);
        let world = world.under("[[scanner]]\nname = 'fake'\nfindings = 'changed-lines'");
        let old_text = fingerprint(&world, result("error", "a.py", 3));
        world.commit("pr", &[("a.py", &format!("{ending}{ending}eval(x)\n1\n2\n3\n4\n"))]);
        let report = world.judge(&world.scan().finding(result("error", "a.py", 3)));
        assert_ne!(report.is("fail finding.blocking").findings[0].fingerprint, old_text);
    }
}

#[test]
fn a_finding_in_a_file_that_was_never_given_is_unbound() {
    let change = [("a.py", "x\n"), ("NOTES.md", "prose\n"), ("src/old.py", crate::world::DELETED), (".bandit", "lax")];
    let world = World::with(&[(".bandit", "strict")], &change);
    for (uri, expected) in
        [("NOTES.md", "refused finding.unbound"), ("src/old.py", "refused finding.unbound"), (".bandit", "pass")]
    {
        world.judge(&world.scan().finding(result("error", uri, 1))).is(expected);
    }
}

#[test]
fn suppressions_are_listed_or_ignored() {
    let mut world = World::new();
    let scan =
        world.scan().finding(with(result("error", "src/a.py", 1), "suppressions", json!([{"kind": "inSource"}])));
    assert!(world.judge(&scan).is("pass").note("finding.suppressed").is_some());
    world.set_policy("[[scanner]]\nname = 'fake'\nsuppressed = 'block'");
    world.judge(&scan).is("fail finding.blocking");
}

#[test]
fn a_fingerprint_follows_the_flagged_text_and_nothing_else() {
    let world = World::with(&[], &[("a.py", "eval(x)\nexec(y)\n"), ("b.py", "eval(x)\n")]);
    let original = fingerprint(&world, result("error", "a.py", 1));
    assert_eq!(original, "v1:d209f35600b7b91dd0238f0cde04548e", "waivers in released policies name this");
    let mut two_lines = result("error", "a.py", 1);
    two_lines["locations"][0]["physicalLocation"]["region"]["endLine"] = 2.into();
    for other in [
        result("error", "a.py", 2),
        result("error", "b.py", 1),
        two_lines,
        with(result("error", "a.py", 1), "ruleId", "R2".into()),
    ] {
        assert_ne!(fingerprint(&world, other), original);
    }
    assert_ne!(
        world.judge(&world.scan().by("other").finding(result("error", "a.py", 1))).findings[0].fingerprint,
        original
    );
    world.commit("pr", &[("a.py", "if x:\r\n    eval(x)\r\n    other()\r\n")]);
    assert_eq!(
        fingerprint(&world, with(result("warning", "a.py", 2), "message", json!({"text": "reworded"}))),
        original
    );
}

#[test]
fn a_fingerprint_does_not_depend_on_the_other_findings() {
    let world = World::new();
    let results = [result("error", "src/a.py", 1), result("error", "src/b.py", 1)];
    let together = world.judge(&world.scan().finding(results[0].clone()).finding(results[1].clone())).findings;
    assert_eq!(
        Vec::from_iter(together.into_iter().map(|one| one.fingerprint)),
        results.map(|one| fingerprint(&world, one))
    );
}

#[test]
fn a_finding_with_no_text_is_tied_to_its_file_or_else_to_its_message() {
    let world = World::with(&[], &[("a.py", "one")]);
    let before = [result("error", "a.py", 2), result("error", "go.mod", 1)].map(|result| fingerprint(&world, result));
    world.commit("pr", &[("a.py", "two")]);
    assert_ne!(fingerprint(&world, result("error", "a.py", 2)), before[0]);
    assert_eq!(fingerprint(&world, result("error", "go.mod", 1)), before[1]);
    let reworded = with(result("error", "go.mod", 1), "message", json!({"text": "another package"}));
    assert_ne!(fingerprint(&world, reworded), before[1]);
}

#[test]
fn a_waiver_holds_to_the_end_of_its_day_for_its_finding_only() {
    let mut world = World::new();
    let scan = world.scan().finding(result("error", "src/a.py", 1));
    let waived = world.judge(&scan).findings.remove(0).fingerprint;
    let waiver = |day| format!("[[waiver]]\nfingerprint = '{waived}'\nreason = 'reviewed'\nexpires = 2027-01-{day}\n");
    world.set_policy(&waiver("09"));
    assert!(world.judge(&scan).is("fail finding.blocking").note("waiver.expired").is_some());
    world.set_policy(&(waiver("10") + &waiver("09")));
    assert!(world.judge(&scan).is("pass").note("finding.waived").unwrap().message.contains("reviewed"));
    world.judge(&scan.finding(result("error", "src/a.py", 2))).is("fail finding.blocking");
}

#[test]
fn the_signed_finding_set_must_be_the_one_in_the_files() {
    let world = World::new();
    let scan = world.scan().but(|scan| scan.lie = |receipt| receipt.findings.digest = Sha256::of(b"other"));
    world.judge(&scan).is("refused mismatch.findings");
}

#[test]
fn an_audit_judges_a_waiver_at_the_time_of_the_scan() {
    let world = World::new();
    let scan = world.scan().finding(result("error", "src/a.py", 1));
    let waived = world.verify(&[world.log(&scan)]).findings.remove(0).fingerprint;
    // The scan ends half a second after the commit's date.
    let until =
        |time| format!("[[waiver]]\nfingerprint = '{waived}'\nreason = 'r'\nexpires = 2027-01-10T12:00:{time}Z");
    assert_eq!(world.audit(&until("01")), "exact");
    assert_eq!(world.audit(&until("00.2")), "non-passing finding.blocking");
}
