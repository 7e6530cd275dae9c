//! Each scanner analysed each file that it answers for.

use scanseal_checks::facts::Scan;
use scanseal_schemas::content::ContentTraits;
use scanseal_schemas::observations::Reads;
use scanseal_schemas::verdict::CoverageSource;

use crate::sketch::{ABSENT, Expect, NEW, Sketch, at, names, one_file, path, paths, scan_of};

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

#[test]
fn each_file_lists_the_accepted_evidence_that_it_has() {
    use CoverageSource::{Declared, Observed};
    let evidence = |keys| {
        let report = two_files(keys).judge_scan(|scan| scan.declared.extend([path("a.py")]));
        Vec::from_iter(report.files.into_iter().map(|full| (full.file.covered, full.file.evidence)))
    };
    assert_eq!(evidence(""), [(true, vec![Observed, Declared]), (true, vec![Observed])]);
    assert_eq!(evidence("coverage = ['declared']"), [(true, vec![Declared]), (false, vec![])]);
}

#[test]
fn the_advice_for_an_unread_file_goes_by_what_else_was_seen() {
    let judge = |keys, edit: fn(&mut Scan)| {
        let report = two_files(keys).judge_scan(|scan| {
            scan.observed.reads = Some(Reads::default());
            edit(scan);
        });
        report.is(MISSING).says("lint looked at these files").clone()
    };
    judge("", |_| {}).advises("It read none of the files");
    judge("", |scan| scan.observed.reads = None).advises("Reads were not watched");
    judge("", |scan| scan.observed.reads.as_mut().unwrap().gap = Some("too many".into())).advises("missed: too many.");
    judge("", |scan| scan.observed.reads.as_mut().unwrap().files = paths(&["a.py"])).advises("ignore files");
    judge("", |scan| scan.declared.extend([path("a.py")])).advises("ignore files");
    judge("", |scan| scan.with_findings.extend([path("a.py")])).advises("ignore files");
    judge("coverage = ['declared']", |_| {}).says("Nothing that the policy accepts");
}

#[test]
fn min_coverage_is_a_share_of_the_files_that_are_not_empty() {
    let judge = |least| {
        let sketch = two_files(&format!("min_coverage = {least}")).added("c.py", "c\n").added("d.py", "d\n");
        sketch.added("empty.py", "").judge_scan(|scan| scan.observed.reads.as_mut().unwrap().files.truncate(3))
    };
    let allowed = judge("0.75");
    assert!(
        allowed.is("pass").notes("coverage.partial d.py").notes[0].message.starts_with("lint covered 3 of 4 files")
    );
    assert_eq!(judge("0.755").is(MISSING).compares("75.5% covered", "3 of 4 files").paths(), ["d.py"]);
}

#[test]
fn files_that_are_uncovered_for_different_causes_get_a_reason_each() {
    let report = two_files("").judge_scan(|scan| {
        scan.observed.reads = None;
        scan.skipped.insert(path("b.py"), "bad syntax".into());
    });
    report.is("refused coverage.missing coverage.missing").compares("100% covered", "0 of 2 files");
    assert_eq!(report.paths(), ["b.py", "a.py"]);
}

#[test]
fn each_listed_scanner_must_cover_its_files_and_with_none_listed_any_one_will_do() {
    let judge = |sketch: Sketch, blind: &[usize]| {
        sketch.judge_facts(|facts| {
            facts.receipts.push(sketch.by("other").receipt(1));
            blind.iter().for_each(|&index| facts.receipts[index].scan.as_mut().unwrap().observed.reads = None);
        })
    };
    judge(one_file("[[scanner]]\nname = 'other'"), &[1]).is(MISSING).says("other");
    let unlisted = || Sketch::unlisted().added("a.py", "a\n");
    judge(unlisted(), &[1]).is("pass");
    judge(unlisted(), &[0, 1]).is("refused coverage.missing coverage.missing");
}

#[test]
fn a_skipped_file_beside_the_change_is_noted_if_it_is_the_scanners_own() {
    let sketch = one_file("paths = ['*.py']").file("b.py", "b\n", "b\n").file("c.js", "c\n", "c\n");
    let skip = |scan: &mut Scan| scan.skipped.extend(["b.py", "c.js"].map(|name| (path(name), "too large".into())));
    sketch.judge_scan(skip).is("pass").notes("coverage.partial b.py");
}

#[test]
fn after_a_deletion_a_listed_file_shows_that_the_scanner_looked_and_a_skipped_one_does_not() {
    let sketch = Sketch::new("sees = 'folder'").file("a.tf", "a\n", ABSENT).file("b.tf", "b\n", "b\n");
    let judge = |edit: fn(&mut Scan)| {
        sketch.judge_facts(|facts| {
            facts.change.rescans.insert("lint".into());
            scan_of(facts).observed.reads = None;
            scan_of(facts).declared.insert(path("b.tf"));
            edit(scan_of(facts));
        })
    };
    judge(|_| {}).is("pass");
    judge(|scan| scan.skipped.extend([(path("b.tf"), "bad syntax".into())])).is(MISSING).says("the deletions leave");
}
