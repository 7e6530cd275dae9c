//! Which earlier scans a new one builds on.

use jiff::SignedDuration;
use scanseal_checks::Work;
use scanseal_checks::facts::{BaseScan, Filed, ReusedScan};
use scanseal_checks::reuse::{Offer, Present, choose};
use scanseal_schemas::Sha256;
use scanseal_schemas::policy::definition::Launch;
use scanseal_schemas::receipt::{BoundFile, FileKind, Outcome};
use scanseal_schemas::verdict::Severity;

use crate::sketch::{ABSENT, NEW, Sketch, Vary, as_reused, at, names, noon, paths, repository};

const FOLDER: &str = "sees = 'folder'";

fn scanner(keys: &str) -> Sketch {
    Sketch::new(&format!("reuse = true\ncommand = ['lint']\n{keys}"))
}

fn change(keys: &str) -> Sketch {
    scanner(keys).file("x/a.py", "1\n", "2\n").added("x/b.py", "b\n").added("y/c.py", "c\n")
}

fn scanned(sketch: &Sketch, minutes_ago: i64) -> ReusedScan {
    let mut earlier = as_reused(sketch.receipt(minutes_ago.unsigned_abs()));
    earlier.receipt.ended_at -= SignedDuration::from_mins(minutes_ago);
    earlier
}

fn having_read(files: &[&str], mut earlier: ReusedScan) -> ReusedScan {
    earlier.scan.observed.reads.as_mut().unwrap().files = paths(files);
    earlier
}

/// What is taken from each scan, by its index, and what is left to scan, as in `1: a.py; 0: b.py; left: c.py`.
fn plan(sketch: &Sketch, earlier: &[ReusedScan]) -> String {
    let policy = sketch.policy();
    let work = Work { policy: &policy, scanner: &policy.definitions()[0], manifest: &sketch.manifest() };
    let launch = work.scanner.launch.as_ref().map(Launch::digest);
    let present = Present { work, repository: &repository(), launch, now: noon() };
    let mut wanted = work.files();
    let offers = earlier.iter().filter_map(|one| Offer::of(one, present, &wanted)).collect();
    let mut parts = Vec::from_iter(choose(present, &mut wanted, offers).iter().map(|reused| {
        let index = earlier.iter().position(|one| one.digest == reused.receipt).unwrap();
        format!("{index}: {}", names(&reused.files).join(" "))
    }));
    parts.extend((!wanted.is_empty()).then(|| format!("left: {}", names(&wanted).join(" "))));
    parts.join("; ")
}

fn is_reused(present: &Sketch, earlier: ReusedScan) -> bool {
    plan(present, &[earlier]).starts_with("0:")
}

#[test]
fn a_scan_is_reused_for_the_files_that_are_the_same_and_that_it_covered() {
    assert_eq!(plan(&change(""), &[scanned(&change(""), 0)]), "0: x/a.py x/b.py y/c.py");
    let earlier = having_read(&["x/a.py", "x/b.py"], scanned(&change(""), 0));
    assert_eq!(plan(&change("").added("x/b.py", "edited\n"), &[earlier]), "0: x/a.py; left: x/b.py y/c.py");
}

#[test]
fn a_folder_is_taken_whole_or_not_at_all() {
    let plan = |read| plan(&change(FOLDER), &[having_read(read, scanned(&change(FOLDER), 0))]);
    assert_eq!(plan(&["x/a.py", "y/c.py"]), "0: y/c.py; left: x/a.py x/b.py");
    assert_eq!(plan(&["x/a.py"]), "left: x/a.py x/b.py y/c.py");
}

#[test]
fn a_scan_after_a_deletion_is_reused_if_it_looked_at_what_is_left() {
    let sketch = scanner(FOLDER).file("a.tf", "a\n", ABSENT).file("b.tf", "b\n", "b\n");
    assert_eq!(plan(&sketch, &[scanned(&sketch, 0)]), "0: a.tf");
    assert_eq!(plan(&sketch, &[having_read(&[], scanned(&sketch, 0))]), "left: a.tf");
}

#[test]
fn a_scan_from_the_future_or_in_the_last_tenth_of_max_age_is_not_picked() {
    let sketch = change("[freshness]\nmax_age = '100m'");
    for (minutes_ago, is_picked) in [(-1, false), (0, true), (90, true), (91, false)] {
        assert_eq!(is_reused(&sketch, scanned(&sketch, minutes_ago)), is_picked, "{minutes_ago}");
    }
}

#[test]
fn a_scan_that_a_verifier_would_refuse_is_not_picked() {
    let mut unfinished = scanned(&change(""), 0);
    unfinished.receipt.tries[0].outcome = Outcome::Timeout;
    assert!(!is_reused(&change(""), unfinished));
    assert!(!is_reused(&change(""), scanned(&change("").finds(at("unknown.py", 1)), 0)));
}

#[test]
fn a_scan_with_a_finding_comes_first_and_then_the_newest() {
    let clean = change("");
    let newest = || having_read(&["x/a.py"], scanned(&clean, 1));
    assert_eq!(plan(&clean, &[scanned(&clean, 3), newest(), scanned(&clean, 2)]), "1: x/a.py; 2: x/b.py y/c.py");
    assert_eq!(plan(&clean, &[newest(), scanned(&change("").finds(at("x/a.py", 1)), 2)]), "1: x/a.py x/b.py y/c.py");
}

#[test]
fn a_blocking_finding_that_involves_a_file_that_has_changed_since_calls_for_a_fresh_scan() {
    let flow = Filed { related: at("y/c.py", 1).places, ..at("x/a.py", 1) };
    let edited = change("").added("y/c.py", "fixed\n");
    assert!(is_reused(&change(""), scanned(&change("").finds(flow.clone()), 0)));
    assert!(!is_reused(&edited, scanned(&change("").finds(flow.clone()), 0)));
    assert!(is_reused(&edited, scanned(&change("").finds(flow.rated(Severity::Low)), 0)));
}

#[test]
fn so_does_one_that_lies_outside_all_that_the_scanner_sees_with_the_changed_files() {
    for (name, is_picked) in [("x/same.py", true), ("z/same.py", false)] {
        let sketch = change(NEW).under(FOLDER).file(name, "x\n", "x\n");
        assert_eq!(is_reused(&sketch, scanned(&sketch.clone().finds(at(name, 1)), 0)), is_picked, "{name}");
    }
}

#[test]
fn so_does_one_in_a_file_that_may_now_be_a_renamed_one() {
    let deleting = change("").file("old.py", "b\n", ABSENT);
    assert!(!is_reused(&deleting, scanned(&change("").finds(at("x/b.py", 1)), 0)));
    assert!(is_reused(&deleting, scanned(&change("").finds(at("x/a.py", 1)), 0)), "the file is not new");
    assert!(is_reused(&deleting, scanned(&deleting.clone().finds(at("x/b.py", 1)), 0)), "the deletion is not new");
}

#[test]
fn so_does_one_that_was_not_compared_with_the_merge_base() {
    let compared = || scanned(&change(NEW).finds(at("x/a.py", 1)), 0);
    let mut uncompared = compared();
    uncompared.scan.reported.base = BaseScan::NotRun;
    assert!(is_reused(&change(NEW), compared()) && !is_reused(&change(NEW), uncompared));
}

#[test]
fn the_copies_hold_at_most_a_thousand_files_counting_each_receipt() {
    let bound =
        BoundFile { name: "a".into(), kind: FileKind::Sarif, of_try: Some(1), size: 1, sha256: Sha256::of(b"") };
    let plan = |sizes: [usize; 3]| {
        let earlier = (0..).zip(["x/a.py", "x/b.py", "y/c.py"]).zip(sizes).map(|((minutes_ago, file), size)| {
            let mut earlier = having_read(&[file], scanned(&change(""), minutes_ago));
            earlier.receipt.files = vec![bound.clone(); size];
            earlier
        });
        plan(&change(""), &Vec::from_iter(earlier))
    };
    assert_eq!(plan([499, 499, 0]), "0: x/a.py; 1: x/b.py; left: y/c.py");
    assert_eq!(plan([499, 500, 0]), "0: x/a.py; 2: y/c.py; left: x/b.py");
}
