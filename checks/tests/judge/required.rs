//! Which scanners owe a receipt.

use scanseal_checks::facts::Facts;
use scanseal_checks::required_scanners;
use scanseal_schemas::verdict::{Code, Reason};

use crate::sketch::{ABSENT, Expect, Sketch, at, one_file};

const MISSING: &str = "refused receipt.missing";

/// `lint` answers for Python, and `web` for JavaScript. The change adds `a.py`.
fn two_scanners() -> Sketch {
    one_file("paths = ['*.py']\n[[scanner]]\nname = 'web'\npaths = ['*.js']")
}

fn unusable(facts: &mut Facts, code: Code) {
    facts.unusable.push(Reason::new(code, "The folder is of no use.", "Look into it."));
}

#[test]
fn a_scanner_is_required_for_its_changed_files_or_for_a_deletion_beside_others() {
    two_scanners().conclude(&mut |facts| {
        assert_eq!(required_scanners(facts.policy, &facts.change), ["lint"]);
        facts.change.rescans.insert("web".into());
        assert_eq!(required_scanners(facts.policy, &facts.change), ["lint", "web"]);
    });
}

#[test]
fn a_missing_receipt_names_the_scanner_and_the_files_that_call_for_it() {
    let sketch = two_scanners().added("b.js", "b\n").file("old.js", "x\n", ABSENT).file("old.py", "x\n", ABSENT);
    assert_eq!(sketch.judge().is(MISSING).says("from web").paths(), ["b.js"]);
    let rescanned = sketch.judge_facts(|facts| facts.change.rescans.extend(["web".into()]));
    assert_eq!(rescanned.is(MISSING).paths(), ["b.js", "old.js"]);
}

#[test]
fn an_absent_folder_matters_only_if_a_receipt_is_lacking_and_a_faulty_one_always() {
    let judge = |sketch: Sketch, code| sketch.judge_facts(|facts| unusable(facts, code));
    judge(two_scanners(), Code::ReceiptMissing).is("pass");
    judge(two_scanners().added("b.js", "b\n"), Code::ReceiptMissing).is("refused receipt.missing receipt.missing");
    judge(two_scanners(), Code::ReceiptUntrusted).is("refused receipt.untrusted");
}

#[test]
fn with_no_scanner_listed_some_receipt_is_needed_and_every_folder_must_hold_one() {
    let sketch = Sketch::unlisted().added("a.py", "a\n");
    sketch.judge_facts(|facts| facts.receipts.clear()).is(MISSING).says("No scanner left a receipt");
    sketch.judge_facts(|facts| unusable(facts, Code::ReceiptMissing)).is(MISSING).says("of no use");
    let only_untrusted = sketch.judge_facts(|facts| {
        facts.receipts.clear();
        unusable(facts, Code::ReceiptUntrusted);
    });
    only_untrusted.is("refused receipt.untrusted");
}

#[test]
fn a_receipt_of_a_scanner_that_the_policy_does_not_list_is_refused() {
    let mut stranger = Sketch::of("stranger", "").receipt(1);
    stranger.scan = None;
    let report = two_scanners().judge_facts(|facts| facts.receipts.push(stranger));
    report.is("refused mismatch.scanner").compares("lint or web", "stranger");
}

#[test]
fn of_a_scanner_that_is_not_required_only_the_findings_count() {
    let judge = |web: Sketch| {
        two_scanners().judge_facts(|facts| {
            facts.receipts.push(web.receipt(1));
            facts.receipts[1].receipt.tries.clear();
        })
    };
    judge(two_scanners().by("web")).is("pass");
    assert_eq!(judge(two_scanners().by("web").finds(at("a.py", 1))).blocking(), "a.py:1");
}
