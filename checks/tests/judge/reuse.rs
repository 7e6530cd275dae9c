//! An earlier scan answers for a file only if it held up, and was given what a scan today would be.

use jiff::SignedDuration;
use scanseal_checks::Work;
use scanseal_checks::facts::{Facts, Question, Scan};
use scanseal_schemas::Sha256;
use scanseal_schemas::manifest::Role;
use scanseal_schemas::receipt::{Outcome, Receipt};
use scanseal_schemas::share::{Reused, Share};
use scanseal_schemas::verdict::full::FullReport;
use scanseal_schemas::verdict::{Code, Reason};

use crate::sketch::{ABSENT, Expect, Sketch, as_reused, at, noon, path, review_everything, scan_of};

const OTHER_INPUT: &str = "refused mismatch.scope";

fn change(keys: &str) -> Sketch {
    Sketch::new(&format!("reuse = true\ncommand = ['lint']\n{keys}")).added("x/a.py", "a\n").added("x/b.py", "b\n")
}

/// Takes x/a.py from the scan of `earlier`, and leaves the other files to the present scan.
fn reuse(facts: &mut Facts, earlier: &Sketch, edit: impl FnOnce(&mut Receipt, &mut Scan)) {
    let mut reused = as_reused(earlier.receipt(0));
    edit(&mut reused.receipt, &mut reused.scan);
    let claim = Reused { receipt: reused.digest, files: vec![path("x/a.py")] };
    let policy = facts.policy;
    let scan = scan_of(facts);
    let mut files = Work { policy, scanner: &scan.scanner, manifest: &scan.manifest }.files();
    files.retain(|file| !claim.files.contains(file));
    scan.observed.share = Some(Share { files, ..share("", vec![claim]) });
    facts.receipts[0].reused = vec![Ok(reused)];
}

fn reusing(present: &Sketch, earlier: &Sketch, edit: impl FnOnce(&mut Receipt, &mut Scan)) -> FullReport {
    present.judge_facts(|facts| reuse(facts, earlier, edit))
}

fn share(file: &str, reused: Vec<Reused>) -> Share {
    Share { shard: None, pass: 1, began_at: noon(), files: vec![path(file)], reused }
}

#[test]
fn a_neighbour_may_differ_only_if_the_scanner_does_not_see_it() {
    for (keys, verdict) in [
        ("", "pass"),
        ("sees = 'folder'", OTHER_INPUT),
        ("sees = 'tree'", OTHER_INPUT),
        ("[scope]\ncontext = ['x/b.py']", OTHER_INPUT),
    ] {
        reusing(&change(keys), &change(keys).added("x/b.py", "other\n"), |_, _| {}).is(verdict);
    }
}

#[test]
fn the_file_must_have_had_the_same_old_and_new_content_and_no_more_context() {
    for earlier in [
        change("").added("x/a.py", "other\n"),
        change("").file("x/a.py", "old\n", "a\n"),
        change("").file("conftest.py", "same\n", "same\n"),
        Sketch::new("command = ['lint']").added("x/b.py", "b\n"),
    ] {
        reusing(&change(""), &earlier, |_, _| {}).is(OTHER_INPUT);
    }
}

#[test]
fn the_scan_must_be_of_this_repository_and_command_and_have_covered_the_file() {
    type Edit = fn(&mut Receipt, &mut Scan);
    let cases: [(Edit, &str); 8] = [
        (|receipt, _| receipt.repository.name = "acme/other".into(), "refused mismatch.repository"),
        (|receipt, _| receipt.scanner.name = "other".into(), "refused mismatch.scanner"),
        (|receipt, _| receipt.rules = 1, "refused mismatch.scanner"),
        (
            |_, scan| scan.observed.method.launch = Some(Sha256::of(b"other")),
            "refused mismatch.scanner mismatch.scanner",
        ),
        (|receipt, _| receipt.tries[0].outcome = Outcome::Interrupted, "refused scan.incomplete"),
        (|_, scan| scan.observed.share = Some(share("x/b.py", Vec::new())), OTHER_INPUT),
        (|_, scan| scan.observed.reads = None, "refused coverage.missing"),
        (|receipt, _| receipt.pr = Some(8), "pass"),
    ];
    for (edit, verdict) in cases {
        reusing(&change(""), &change(""), edit).is(verdict);
    }
}

#[test]
fn a_finding_counts_as_long_as_its_file_is_the_same_whoever_answers_for_it() {
    let earlier = change("").finds(at("x/b.py", 1));
    reusing(&change(""), &earlier, |_, _| {}).is("fail finding.blocking");
    reusing(&change("").added("x/b.py", "fixed\n"), &earlier, |_, _| {}).is("pass");
}

#[test]
fn a_claim_with_no_scan_behind_it_covers_nothing() {
    let claim = Reused { receipt: Sha256::of(b"nothing"), files: vec![path("x/a.py")] };
    change("")
        .judge_scan(|scan| scan.observed.share = Some(share("x/b.py", vec![claim])))
        .is("refused coverage.missing");
}

#[test]
fn the_verdict_shows_what_was_reused_and_from_when() {
    let report = reusing(&change(""), &change(""), |receipt, _| receipt.ended_at -= SignedDuration::from_hours(1));
    let note = &report.is("pass").notes("scan.reused").notes[0].message;
    assert_eq!(
        note,
        "lint reused 1 earlier scan for 1 file that had not changed. The oldest is of 2027-01-10T11:00:00Z."
    );
    let [own, earlier] = [1, 0].map(|attempt| change("").receipt(attempt).digest.tagged());
    let vouching = Vec::from_iter(report.files.iter().map(|full| (full.receipt.as_ref().unwrap(), full.reused)));
    assert_eq!(vouching, [(&earlier, true), (&own, false)]);
    assert_eq!(Vec::from_iter(report.receipts.iter().map(|receipt| &receipt.digest)), [&own, &earlier]);
}

#[test]
fn the_policy_must_allow_reuse() {
    let strict = Sketch::new("command = ['lint']").added("x/a.py", "a\n").added("x/b.py", "b\n");
    reusing(&strict, &strict, |_, _| {}).is("refused mismatch.scanner").says("does not allow that").notes("");
}

#[test]
fn a_scan_whose_command_is_unknown_is_not_reused() {
    let unknown = Sketch::new("reuse = true").added("x/a.py", "a\n").added("x/b.py", "b\n");
    reusing(&unknown, &unknown, |_, _| {}).is("refused mismatch.scanner").says("another scanner or command");
}

#[test]
fn reuse_does_not_reset_a_scans_age_but_an_audit_does_not_ask_for_it() {
    let age = |receipt: &mut Receipt, _: &mut Scan| receipt.ended_at -= SignedDuration::from_hours(8 * 24);
    let report = reusing(&change(""), &change(""), age);
    let whose = format!("The earlier scan {} cannot be reused.", change("").receipt(0).digest.tagged());
    report.is("refused stale.age").says(&whose).advises("What no longer counts is not reused.");
    assert_eq!(report.paths(), ["x/a.py"]);
    let audit = change("").judge_facts(|facts| {
        reuse(facts, &change(""), age);
        facts.question = Question::Landed;
    });
    audit.is("pass");
}

#[test]
fn an_earlier_scan_that_is_not_authentic_or_that_edited_its_files_refuses_the_receipt() {
    let forged = change("").judge_facts(|facts| {
        reuse(facts, &change(""), |_, _| {});
        facts.receipts[0].reused = vec![Err(Reason::new(Code::ReceiptUntrusted, "It is forged.", "Scan again."))];
    });
    forged.is("refused receipt.untrusted");
    reusing(&change(""), &change(""), |_, scan| scan.observed.modified.push(path("x/b.py")))
        .is("refused scope.modified");
}

#[test]
fn in_a_folder_only_prose_and_files_that_the_scanner_is_not_given_may_differ() {
    for (keys, name, role, verdict) in [
        ("", "x/notes.md", Role::Context, "pass"),
        ("reads_prose = true", "x/notes.md", Role::Context, OTHER_INPUT),
        ("", "x/notes.md", Role::Admitted, OTHER_INPUT),
        ("", "x/c.py", Role::Context, OTHER_INPUT),
        ("", "x/c.py", Role::Excluded, "pass"),
    ] {
        let earlier = change("sees = 'folder'").under(keys);
        let present = earlier.clone().added(name, "x\n").entry(name, |entry| entry.role = role);
        reusing(&present, &earlier, |_, _| {}).is(verdict);
    }
    let earlier = change("sees = 'folder'");
    reusing(&earlier.clone().file("x/c.py", "x\n", ABSENT), &earlier, |_, _| {}).is(OTHER_INPUT);
}

#[test]
fn another_folder_that_the_change_touches_may_differ() {
    let earlier = change("sees = 'folder'");
    for new in ["2\n", ABSENT] {
        let present = earlier.clone().file("y/c.py", "1\n", new).file("y/d.py", "same\n", "same\n");
        reusing(&present, &earlier, |_, _| {}).is("pass");
    }
}

#[test]
fn the_settings_that_can_govern_the_file_must_be_the_same() {
    let local = "configuration = ['**/.lintrc']\nglobal_configuration = []";
    for (keys, settings, verdict) in [
        (local, ".lintrc", OTHER_INPUT),
        (local, "x/.lintrc", OTHER_INPUT),
        (local, "y/.lintrc", "pass"),
        (local, ".otherrc", "pass"),
        (local, ".scanseal/rules.yml", OTHER_INPUT),
        (&format!("{local}\nsees = 'tree'"), "y/.lintrc", OTHER_INPUT),
        ("configuration = ['**/.lintrc']", "y/.lintrc", OTHER_INPUT),
        ("configuration = ['y/lint.toml']", "y/lint.toml", OTHER_INPUT),
        ("", ".otherrc", OTHER_INPUT),
        ("", "y/.otherrc", "pass"),
    ] {
        let with = |content| change(keys).configured(settings, content);
        reusing(&with("1\n"), &with("1\n"), |_, _| {}).is("pass");
        reusing(&with("2\n"), &with("1\n"), |_, _| {}).is(verdict);
    }
}

#[test]
fn touching_a_neighbour_clears_a_scanners_finding_but_not_an_agents() {
    for (keys, verdict) in [("", "pass"), ("format = 'strix'", "fail finding.blocking")] {
        let before = change("sees = 'folder'").under(keys).added("y/c.py", "c\n");
        let report = before.clone().added("y/d.py", "d\n").judge_facts(|facts| {
            review_everything(scan_of(facts));
            reuse(facts, &before.finds(at("y/c.py", 1)), |_, scan| review_everything(scan));
        });
        report.is(verdict);
    }
}

#[test]
fn a_finding_that_the_present_scan_repeats_counts_once() {
    let flagged = change("").finds(at("x/b.py", 1));
    assert_eq!(reusing(&flagged, &flagged, |_, _| {}).blocking(), "x/b.py:1");
}
