//! Files that were read and not analysed.

use scanseal_checks::facts::Scan;
use scanseal_schemas::content::ContentTraits;

use crate::sketch::{ABSENT, Expect, NEW, Sketch, at, names, path};

const MISSING: &str = "refused coverage.missing";

fn two_files(keys: &str) -> Sketch {
    Sketch::new(keys).added("a.py", "a\n").added("b.py", "b\n")
}

#[test]
fn an_lfs_pointer_is_never_covered() {
    let report = two_files("").judge_facts(|facts| {
        facts.change.traits.insert(path("a.py"), ContentTraits { is_lfs_pointer: true, ..ContentTraits::default() });
        facts.receipts[0].scan.as_mut().unwrap().declared.insert(path("a.py"));
    });
    assert_eq!(report.is(MISSING).paths(), ["a.py"]);
    assert!(report.reasons[0].message.contains("Git LFS"));
}

#[test]
fn an_odd_encoding_is_noted() {
    let odd = ContentTraits { is_oddly_encoded: true, ..ContentTraits::default() };
    let report = two_files("").judge_facts(|facts| facts.change.traits.extend([(path("b.py"), odd)]));
    assert_eq!(names(&report.is("pass").note("coverage.encoding").unwrap().paths), ["b.py"]);
}

#[test]
fn a_skipped_file_is_not_covered_although_it_was_read_and_listed() {
    let skips: [fn(&mut Scan); 2] = [
        |scan| scan.skipped.extend([(path("b.py"), "bad syntax".into())]),
        |scan| scan.observed.console.skipped.push((path("b.py"), "bad syntax".into())),
    ];
    for skip in skips {
        let report = two_files("").judge_scan(|scan| {
            scan.declared.insert(path("b.py"));
            skip(scan);
        });
        assert_eq!(report.is(MISSING).paths(), ["b.py"]);
        assert!(report.reasons[0].message.ends_with("bad syntax"));
        let tolerant = two_files("min_coverage = 0.5").judge_scan(skip);
        assert_eq!(names(&tolerant.is("pass").note("coverage.partial").unwrap().paths), ["b.py"]);
    }
}

#[test]
fn a_skip_that_names_no_file_costs_every_file_that_is_not_vouched_for() {
    let skips: [fn(&mut Scan); 2] = [
        |scan| scan.unnamed_skip = Some("1 file skipped".into()),
        |scan| scan.observed.console.unnamed_skip = Some("1 file skipped".into()),
    ];
    let vouchers: [fn(&mut Scan); 3] = [
        |scan| scan.declared.extend([path("a.py")]),
        |scan| scan.with_findings.extend([path("a.py")]),
        |scan| scan.observed.console.scanned.push(path("a.py")),
    ];
    for skip in skips {
        assert_eq!(two_files("").judge_scan(skip).is(MISSING).paths(), ["a.py", "b.py"]);
        for vouch in vouchers {
            let report = two_files("").judge_scan(|scan| {
                skip(scan);
                vouch(scan);
            });
            assert_eq!(report.is(MISSING).paths(), ["b.py"]);
        }
    }
}

#[test]
fn a_read_does_not_count_against_a_complete_list() {
    let report = two_files("").judge_scan(|scan| {
        scan.lists_every_file = true;
        scan.declared.insert(path("a.py"));
    });
    assert_eq!(report.is(MISSING).paths(), ["b.py"]);
}

#[test]
fn a_failure_on_the_console_undoes_a_clean_exit() {
    let report = two_files("").judge_scan(|scan| scan.observed.console.failure = Some("no rules loaded".into()));
    assert!(report.is("refused scan.incomplete").reasons[0].message.ends_with("no rules loaded"));
}

#[test]
fn a_deletion_beside_other_files_needs_a_scan_that_looked_at_them() {
    let sketch = Sketch::new(NEW).under("sees = 'folder'").file("a.tf", "a\n", ABSENT).file("b.tf", "b\n", "b\n");
    let judge = |edit: fn(&mut Scan)| {
        sketch.judge_facts(|facts| {
            facts.change.rescans.insert("lint".into());
            edit(facts.receipts[0].scan.as_mut().unwrap());
        })
    };
    assert!(judge(|_| {}).is("pass").summary.contains("what the deletions leave"));
    judge(|scan| scan.observed.reads = None).is(MISSING);
    assert_eq!(judge(|scan| scan.reported.filed.push(at("b.tf", 1))).blocking(), "b.tf:1");
    let unscanned = sketch.judge_facts(|facts| {
        facts.change.rescans.insert("lint".into());
        facts.receipts.clear();
    });
    assert_eq!(unscanned.is("refused receipt.missing").paths(), ["a.tf"]);
}
