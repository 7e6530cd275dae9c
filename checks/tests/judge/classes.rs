//! The class of each finding, and what the verdict says of each class.

use scanseal_checks::facts::{BaseScan, Filed};
use scanseal_schemas::manifest::Role;
use scanseal_schemas::verdict::Severity;

use crate::sketch::{ABSENT, Expect, NEW, Sketch, Vary, ask_for, at, one_file, review_everything};

const FAIL: &str = "fail finding.blocking";
const UNBOUND: &str = "refused finding.unbound";

#[test]
fn a_finding_blocks_from_fail_on_upwards() {
    let judge = |keys, severity| one_file(keys).finds(at("a.py", 1).rated(severity)).judge();
    assert_eq!(judge("", Severity::Low).is("pass").classes(), "below-threshold");
    judge("", Severity::Medium).is(FAIL).says("lint reported 1 finding at or above medium.");
    judge("fail_on = 'high'", Severity::Medium).is("pass");
    judge(NEW, Severity::Medium).is(FAIL).says("1 new finding");
}

#[test]
fn the_reason_counts_the_blocking_findings_and_names_each_of_their_files_once() {
    let sketch = Sketch::new("").added("a.py", "eval(x)\neval(y)\n").added("b.py", "eval(z)\n").added("c.py", "c\n");
    let report = sketch.flagging_evals().finds(at("c.py", 1).rated(Severity::Low)).judge();
    assert_eq!(report.is(FAIL).says("3 findings").paths(), ["a.py", "b.py"]);
}

#[test]
fn a_suppressed_finding_is_noted_unless_the_policy_makes_it_block() {
    let judge = |keys| one_file(keys).finds(at("a.py", 1).suppressed()).judge();
    assert_eq!(judge("").is("pass").notes("finding.suppressed a.py").classes(), "suppressed");
    judge("suppressed = 'block'").is(FAIL).notes("");
}

#[test]
fn a_finding_in_no_file_that_the_scanner_was_given_neither_fails_nor_clears() {
    let sketch =
        one_file("").file("old.py", "x\n", ABSENT).added("gen.py", "x\n").ruled("gen.py", Role::Excluded, "policy:*");
    for name in ["old.py", "gen.py", "unknown.py"] {
        let report = sketch.clone().finds(at(name, 1)).judge();
        assert_eq!(report.is(UNBOUND).says("1 finding in no file that it was given").paths(), [name]);
    }
    sketch.clone().finds(Filed { places: Vec::new(), ..at("", 0) }).judge().is(UNBOUND);
    sketch.finds(at("unknown.py", 1).rated(Severity::Low)).judge().is("pass");
    let reviewed = Sketch::of("claude-code", "").added("a.py", "a\n").finds(at("unknown.py", 1));
    reviewed.judge_scan(review_everything).is(UNBOUND).says("on code that is not in the file");
}

#[test]
fn a_record_that_says_nothing_is_wrong_is_a_note_only_if_it_has_no_place_in_the_change() {
    let judge = |filed| one_file("").finds(Filed { self_negating: true, ..filed }).judge();
    let nowhere = Filed { places: Vec::new(), related: at("a.py", 1).places, ..at("", 0) };
    assert_eq!(judge(nowhere).is("pass").notes("finding.self_negating").classes(), "self-negating");
    judge(at("a.py", 1)).is(FAIL);
}

#[test]
fn a_withdrawn_finding_is_a_note_with_the_agents_reason() {
    let report = one_file("").finds(Filed { withdrawn: Some("It is a test.".into()), ..at("a.py", 1) }).judge();
    assert_eq!(report.is("pass").notes("finding.withdrawn a.py").classes(), "withdrawn");
    assert!(report.notes[0].message.ends_with("deleted it: It is a test."));
}

#[test]
fn the_lack_of_a_scan_of_the_base_is_noted_only_where_one_could_have_cleared_a_finding() {
    let is_noted = |sketch: Sketch| {
        sketch.judge_scan(|scan| scan.reported.base = BaseScan::NotRun).note("finding.uncompared").is_some()
    };
    let edit = |keys| Sketch::new(keys).file("a.py", "1\n", "2\n");
    assert!(is_noted(edit(NEW).finds(at("a.py", 1))));
    assert!(!is_noted(edit("").finds(at("a.py", 1))));
    assert!(!is_noted(edit(NEW).finds(at("a.py", 1).rated(Severity::Low))));

    let beside_a_new_file = edit(NEW).added("b.py", "b\n").finds(at("b.py", 1));
    assert!(is_noted(beside_a_new_file.clone()));
    assert!(!is_noted(beside_a_new_file.clone().ruled("a.py", Role::Excluded, "policy:a.py")));
    assert!(!is_noted(beside_a_new_file.clone().under("paths = ['b.py']")));
    let mut shard = ask_for(beside_a_new_file.receipt(1), Some("1/2"), &["b.py"]);
    shard.scan.as_mut().unwrap().reported.base = BaseScan::NotRun;
    assert!(beside_a_new_file.judge_receipt(|given| *given = shard).note("finding.uncompared").is_none());
}
