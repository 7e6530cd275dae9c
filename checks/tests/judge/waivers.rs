//! A waiver covers what it names, and no more.

use jiff::SignedDuration;
use scanseal_checks::facts::{BaseScan, Filed, Question};
use scanseal_schemas::manifest::{Entry, SourceClass};
use scanseal_schemas::verdict::Severity;

use crate::sketch::{ABSENT, Expect, NEW, Sketch, Vary, at, one_file};

const PACKAGES: &str = "package_pattern = '^(\\w+) '\n";

fn waiver(subject: &str) -> String {
    waiver_until(subject, "2030-01-01")
}

fn waiver_until(subject: &str, day: &str) -> String {
    format!("[[waiver]]\n{subject}\nreason = 'reviewed'\nexpires = {day}\n")
}

/// A waiver of the fingerprint that the verdict shows first.
fn waiver_for(sketch: &Sketch) -> String {
    waiver(&format!("fingerprint = '{}'", sketch.judge().findings[0].finding.fingerprint))
}

fn evals(keys: &str, old: &str, new: &str) -> Sketch {
    Sketch::new(keys).file("a.py", old, new).flagging_evals()
}

#[test]
fn a_rule_is_waived_for_its_scanner_and_its_paths() {
    let sketch = Sketch::new("").added("src/a.py", "eval(x)\n").added("tests/a.py", "eval(x)\neval(x)\n");
    let judge = |subject| sketch.clone().flagging_evals().under(&waiver(subject)).judge().blocking();
    let all = "src/a.py:1 tests/a.py:1 tests/a.py:2";
    assert_eq!(judge("scanner = 'lint'\nrule = 'R1'"), "");
    assert_eq!(judge("scanner = 'lint'\nrule = 'R1'\npaths = ['tests/**']"), "src/a.py:1");
    assert_eq!(judge("scanner = 'lint'\nrule = 'R'"), all);
    assert_eq!(judge("scanner = 'other'\nrule = 'R1'"), all);
}

#[test]
fn an_advisory_is_waived_for_its_package_in_any_version() {
    let judge = |keys, message| {
        let sketch = Sketch::new(keys).under(&waiver("scanner = 'lint'\nrule = 'CVE-1'\npackage = 'Left'"));
        sketch.added("a.lock", "x\n").finds(at("a.lock", 1).of_rule("CVE-1").saying(message)).judge()
    };
    for message in ["left 1.0", "left 2.0"] {
        assert_eq!(judge(PACKAGES, message).is("pass").findings[0].package.as_deref(), Some("left"));
    }
    assert_eq!(judge(PACKAGES, "leftover 1.0").blocking(), "a.lock:1");
    assert_eq!(judge("", "left 1.0").blocking(), "a.lock:1");
}

#[test]
fn an_advisorys_fingerprint_survives_an_edit_to_the_lock_file_and_covers_no_other_package() {
    for line in [0, 1] {
        let locked = |content, package| {
            Sketch::new("").added("a.lock", content).finds(at("a.lock", line).of_rule("CVE-1").saying(package))
        };
        let waiver = waiver_for(&locked("one\n", "left 1.0"));
        assert!(waiver.contains("'v2:"), "{waiver}");
        assert_eq!(locked("two\nthree\n", "left 1.0").under(&waiver).judge().blocking(), "");
        assert_eq!(locked("one\n", "right 1.0").under(&waiver).judge().blocking(), format!("a.lock:{line}"));
    }
}

#[test]
fn a_fingerprint_does_not_cover_a_copy() {
    let waiver = waiver_for(&evals("", ABSENT, "eval(x)\n"));
    for keys in ["", NEW] {
        let judge = |old, new| evals(keys, old, new).under(&waiver).judge();
        assert_eq!(judge(ABSENT, "eval(x)\n").blocking(), "");
        assert_eq!(judge(ABSENT, "eval(x)\neval(x)\n").blocking(), "a.py:2");
        assert_eq!(judge("eval(x)\neval(x)\n", "eval(x)\neval(x)\nmore\n").blocking(), "");
        let copied = judge("a\neval(x)\n", "eval(x)\nb\na\neval(x)\n");
        assert_eq!(copied.blocking(), "a.py:1");
        assert!(copied.note("waiver.exceeded").unwrap().message.contains("--count"));
    }
}

#[test]
fn a_count_covers_that_many() {
    let three = evals("", ABSENT, &"eval(x)\n".repeat(3));
    let judge = |count| three.clone().under(&format!("{}count = {count}", waiver_for(&three))).judge().blocking();
    assert_eq!(judge(2), "a.py:3");
    assert_eq!(judge(3), "");
}

#[test]
fn two_findings_on_one_line_are_one_occurrence() {
    let twice = evals("", ABSENT, "eval(x) + eval(y)\n").flagging_evals();
    assert_eq!(twice.clone().under(&waiver_for(&twice)).judge().blocking(), "");
}

#[test]
fn no_fingerprint_covers_other_code_behind_the_same_first_line() {
    let safe = "import a\neval(\n'1')\n";
    // The release went by the flagged line alone, as it still does where that is the whole statement.
    let released = waiver_for(&Sketch::new("").added("a.py", safe).entry("a.py", not_code).flagging_evals());
    let current = waiver_for(&evals("", ABSENT, safe));
    assert!(released.contains("'v1:") && current.contains("'v2:"), "{released}{current}");
    for waiver in [released, current] {
        for keys in ["", NEW] {
            let judge = |old, new| evals(keys, old, new).under(&waiver).judge().blocking();
            assert_eq!(judge(ABSENT, safe), "");
            assert_eq!(judge(safe, "more\neval(\n'1')\n"), "");
            assert_eq!(judge(safe, "import a\neval(\ninput())\n"), "a.py:2", "{keys}{waiver}");
        }
    }
}

fn not_code(entry: &mut Entry) {
    entry.class = SourceClass::Other;
}

#[test]
fn a_finding_whose_message_changed_needs_a_waiver_of_its_own() {
    let old = waiver_for(&evals("", ABSENT, "eval(x)\n"));
    let sketch = Sketch::new(NEW).under(&old).file("a.py", "x = 1\neval(x)\n", "x = input()\neval(x)\n");
    let sketch = sketch.had(at("a.py", 2).saying("seems safe")).finds(at("a.py", 2));
    assert_eq!(sketch.judge().blocking(), "a.py:2");
    assert_eq!(sketch.clone().under(&waiver_for(&sketch)).judge().blocking(), "");
}

#[test]
fn a_waiver_warns_for_its_last_two_weeks_and_then_ends() {
    let rule = "scanner = 'lint'\nrule = 'R1'";
    let sketch = |day| evals("", ABSENT, "eval(x)\n").under(&waiver_until(rule, day));
    assert!(sketch("2027-01-25").judge().is("pass").note("waiver.expiring").is_none());
    for day in ["2027-01-24", "2027-01-10"] {
        let message = sketch(day).judge().is("pass").note("waiver.expiring").unwrap().message.clone();
        assert_eq!(message, format!("The waiver of lint R1 expires on {day}: reviewed"));
    }
    let ended = sketch("2027-01-09").judge();
    assert!(ended.is("fail finding.blocking").note("waiver.expired").is_some());
    assert!(ended.note("waiver.expiring").is_none());
    assert!(sketch("2027-01-11").under(&waiver(rule)).judge().note("waiver.expiring").is_none(), "it was renewed");
    let audited = sketch("2027-01-11").judge_facts(|facts| facts.question = Question::Landed);
    assert!(audited.is("pass").note("waiver.expiring").is_none());
}

#[test]
fn a_flow_through_a_waived_path_does_not_waive_a_finding_outside_it() {
    let sketch = Sketch::new("").file("src/a.py", "a\n", "a\nb\n").added("tests/t.py", "t\n");
    let sketch = sketch.under(&waiver("scanner = 'lint'\nrule = 'R1'\npaths = ['tests/**']"));
    let mut finding = at("tests/t.py", 1);
    finding.places.extend(at("src/a.py", 2).places);
    sketch.clone().finds(finding).judge().is("fail finding.blocking");

    let mut finding = at("src/a.py", 1);
    finding.related = at("tests/t.py", 1).places;
    sketch.file("src/a.py", "a\n", "a\n").finds(finding).judge().is("fail finding.blocking");
}

#[test]
fn a_fingerprint_does_not_cover_another_finding_that_joins_it_on_its_line() {
    for (name, keys) in [("sbom.json", ""), ("a.py", NEW)] {
        let one = Sketch::new(keys).added(name, "x\n").finds(at(name, 1).saying("left 1.0 is vulnerable"));
        let one = one.clone().under(&waiver_for(&one));
        one.judge().is("pass");
        one.finds(at(name, 1).saying("right 1.0 is vulnerable")).judge().is("fail finding.blocking");
    }
}

const RULE: &str = "scanner = 'lint'\nrule = 'R1'";

#[test]
fn a_waiver_lasts_to_the_last_moment_of_its_day() {
    let sketch = evals("", ABSENT, "eval(x)\n").under(&waiver_until(RULE, "2027-01-10"));
    let last_moment = sketch.policy().all_waivers()[0].expires.last();
    assert!(last_moment.to_string().starts_with("2027-01-10T23:59:59"));
    let report = sketch.judge_facts(|facts| facts.now = last_moment);
    assert_eq!(report.is("pass").notes("waiver.expiring; finding.waived a.py").classes(), "waived");
    assert_eq!(report.notes[1].message, "lint R1 is waived until 2027-01-10: reviewed");
    let later = sketch.judge_facts(|facts| facts.now = last_moment + SignedDuration::from_secs(1));
    later.is("fail finding.blocking").notes("waiver.expired a.py");
}

#[test]
fn an_audit_goes_by_the_waivers_of_the_day_of_the_scan() {
    let report = evals("", ABSENT, "eval(x)\n").under(&waiver_until(RULE, "2027-01-10")).judge_facts(|facts| {
        facts.question = Question::Landed;
        facts.now += SignedDuration::from_hours(24);
    });
    report.is("pass");
}

#[test]
fn a_waiver_of_something_else_renews_nothing() {
    let sketch = one_file("").under(&waiver_until(RULE, "2027-01-11")).under(&waiver("scanner = 'lint'\nrule = 'R2'"));
    sketch.judge().notes("waiver.expiring");
}

#[test]
fn a_waiver_changes_only_the_class_of_a_finding_that_would_stop_the_change() {
    let judge = |finding| one_file("").under(&waiver(RULE)).finds(finding).judge();
    assert_eq!(judge(at("unknown.py", 1)).is("pass").classes(), "waived");
    assert_eq!(judge(at("a.py", 1).rated(Severity::Low)).notes("").classes(), "below-threshold");
}

#[test]
fn a_finding_in_an_unknown_file_is_waived_by_its_spelling() {
    let sketch = one_file("").under(&waiver(&format!("{RULE}\npaths = ['vendor/**']")));
    let judge = |name| sketch.clone().finds(at(name, 1).placed(|place| place.candidates = [].into())).judge();
    judge("vendor/b.py").is("pass");
    judge("lib/b.py").is("refused finding.unbound");
}

#[test]
fn a_withdrawn_finding_does_not_use_up_a_waiver() {
    let twice = Sketch::new("").added("a.py", "eval(x)\neval(x)\n").finds(at("a.py", 2));
    let sketch = twice.clone().under(&waiver_for(&twice));
    sketch.finds(Filed { withdrawn: Some("mistaken".into()), ..at("a.py", 1) }).judge().is("pass");
}

#[test]
fn findings_with_no_line_are_an_occurrence_each_unless_the_fingerprint_is_tied_to_the_files_content() {
    for (keys, classes) in [("", "blocking waived"), ("format = 'strix'", "waived waived")] {
        let once = one_file(keys).finds(at("a.py", 0));
        assert_eq!(once.clone().under(&waiver_for(&once)).finds(at("a.py", 0)).judge().classes(), classes);
    }
}

#[test]
fn with_no_scan_of_the_base_the_copies_in_an_unchanged_file_are_old() {
    let once = one_file(NEW).file("b.lock", "x\n", "x\n").finds(at("b.lock", 0));
    let twice = once.clone().under(&waiver_for(&once)).finds(at("b.lock", 0));
    twice.judge_scan(|scan| scan.reported.base = BaseScan::NotRun).is("pass");
    assert_eq!(twice.judge().blocking(), "b.lock:0");
}

#[test]
fn a_copy_in_the_old_text_that_the_scan_of_the_base_did_not_flag_makes_no_room() {
    let sketch = evals(NEW, ABSENT, "eval(x)\n");
    let unflagged =
        Sketch::new(NEW).under(&waiver_for(&sketch)).file("a.py", "eval(x)\neval(x)\n", "eval(x)\neval(x)\nb\n");
    assert_eq!(unflagged.finds(at("a.py", 1)).finds(at("a.py", 2)).judge().blocking(), "a.py:2");
}

#[test]
fn a_v1_fingerprint_covers_other_messages_on_its_line_but_not_on_line_one_or_under_new() {
    let text = "a\nb\n";
    for (keys, line, blocking) in [("", 2, ""), ("", 1, "a.py:1"), (NEW, 2, "a.py:2")] {
        let waiver = waiver_for(&Sketch::new("").added("a.py", text).finds(at("a.py", line)));
        let sketch = Sketch::new(keys).under(&waiver).added("a.py", text).finds(at("a.py", line));
        assert_eq!(sketch.finds(at("a.py", line).saying("other")).judge().blocking(), blocking, "{keys} {line}");
    }
}

#[test]
fn a_fingerprint_covers_its_code_when_that_is_added_to_an_existing_file() {
    let waiver = waiver_for(&evals("", ABSENT, "eval(x)\n"));
    evals("", "a\n", "a\neval(x)\n").under(&waiver).judge().is("pass");
}

#[test]
fn an_old_copy_takes_up_an_agents_waiver_although_only_the_added_one_is_flagged() {
    let class = |keys, old: &str, line| {
        let sketch = Sketch::new(keys).file("a.py", old, &format!("{old}eval(\nx)\n")).finds(at("a.py", line));
        sketch.clone().under(&waiver_for(&sketch)).judge().classes()
    };
    let (agent, copy) = ("format = 'strix'", "a\neval(\nx)\n");
    assert_eq!(class(agent, copy, 4), "blocking");
    assert_eq!(class(agent, copy, 2), "waived");
    assert_eq!(class(agent, "a\n", 2), "waived");
    assert_eq!(class("", copy, 4), "waived");
}

#[test]
fn old_copies_do_not_fill_an_agents_waiver_if_the_change_adds_none() {
    let text = "a\neval(x)\nb\neval(x)\n";
    let sketch = Sketch::new(NEW).under("format = 'strix'").file("a.py", text, &text.replace("b\n", "b\n  "));
    let sketch = sketch.finds(at("a.py", 4));
    assert_eq!(sketch.clone().under(&waiver_for(&sketch)).judge().classes(), "waived");
}

#[test]
fn a_v1_fingerprint_covers_its_code_when_another_finding_is_removed() {
    let waiver = waiver_for(&evals("", ABSENT, "eval(x)\n"));
    assert!(waiver.contains("'v1:"), "{waiver}");
    assert_eq!(evals(NEW, "eval(other)\n", "eval(x)\n").under(&waiver).judge().classes(), "waived");
}
