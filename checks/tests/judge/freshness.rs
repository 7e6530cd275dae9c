//! The receipt is for this head, on this base, and is recent.

use jiff::SignedDuration;
use scanseal_checks::facts::{BaseMove, Kinship, OtherHead, Position, Question};
use scanseal_schemas::receipt::Runner;
use scanseal_schemas::verdict::full::FullReport;

use crate::sketch::{Expect, noon, object, one_file, paths};

const COMPATIBLE: &str = "[freshness]\nbase = 'compatible'";
const SECOND: SignedDuration = SignedDuration::from_secs(1);
const WEEK: SignedDuration = SignedDuration::from_hours(7 * 24);

fn at_age(policy: &str, age: SignedDuration) -> FullReport {
    one_file(policy).judge_facts(|facts| facts.now = noon() + age)
}

fn after(policy: &str, base_move: BaseMove) -> FullReport {
    let position = Position::Open { other_head: None, base: object("new base"), base_move };
    one_file(policy).judge_receipt(|given| given.position = position)
}

#[test]
fn a_scan_counts_for_a_week_or_for_max_age() {
    at_age("", WEEK).is("pass");
    let too_old = at_age("", WEEK + SECOND);
    too_old.is("refused stale.age").compares("within 7days of 2027-01-17T12:00:01Z", "2027-01-10T12:00:00Z");
    at_age("[freshness]\nmax_age = '1h'", SignedDuration::from_mins(61)).is("refused stale.age");
}

#[test]
fn the_signers_clock_may_be_five_minutes_ahead() {
    let five_minutes = SignedDuration::from_mins(5);
    at_age("", -five_minutes).is("pass");
    let ahead = at_age("", -five_minutes - SECOND);
    ahead.is("refused stale.age").says("future").compares("before 2027-01-10T11:54:59Z", "2027-01-10T12:00:00Z");
}

#[test]
fn signing_an_old_scan_does_not_make_it_young() {
    for (runner, verdict) in [(Runner::Signer, "pass"), (Runner::Caller, "refused stale.age")] {
        let report = one_file("").judge_receipt(|given| {
            given.receipt.execution.runner = runner;
            given.receipt.started_at = noon() - WEEK - SECOND;
        });
        report.is(verdict);
    }
}

#[test]
fn a_receipt_for_another_commit_is_refused_with_how_the_two_differ() {
    for (kinship, changed, ending) in [
        (Kinship::Ancestor, &["a.py"][..], "an earlier commit of this branch. These files differ between the two."),
        (Kinship::Descendant, &["a.py"], "a later commit than the head. These files differ between the two."),
        (Kinship::Diverged, &[], "a rebase or an amend. No file differs between the two."),
        (Kinship::NotInThisClone, &[], "which this clone does not have."),
    ] {
        let report = one_file("").judge_receipt(|given| {
            given.receipt.change.head.commit = object("scanned");
            let other_head = Some(OtherHead { kinship, changed: paths(changed) });
            given.position = Position::Open { other_head, base: object("base"), base_move: BaseMove::Unmoved };
        });
        assert_eq!(report.is("refused stale.head").compares(object("head"), object("scanned")).paths(), changed);
        assert!(report.reasons[0].message.ends_with(ending), "{:?}", report.reasons);
    }
}

#[test]
fn by_default_the_base_must_not_move() {
    let report = after("", BaseMove::Advanced { touched: Vec::new() });
    report.is("refused stale.base").compares(object("new base"), object("base")).advises("compatible");
}

#[test]
fn a_compatible_base_may_advance_but_not_touch_the_change_or_be_replaced() {
    after(COMPATIBLE, BaseMove::Advanced { touched: Vec::new() }).is("pass").notes("base.advanced");
    let touching = after(COMPATIBLE, BaseMove::Advanced { touched: paths(&["a.py"]) });
    assert_eq!(touching.is("refused stale.base").paths(), ["a.py"]);
    after(COMPATIBLE, BaseMove::Replaced).is("refused stale.base").says("another base");
}

#[test]
fn a_scan_of_a_landed_change_does_not_age_but_must_have_had_this_branchs_settings() {
    let judge = |foreign: &[&str]| {
        one_file("").judge_facts(|facts| {
            facts.question = Question::Landed;
            facts.now = noon() + WEEK * 52;
            facts.receipts[0].position = Position::Landed { foreign_configuration: paths(foreign) };
        })
    };
    judge(&[]).is("pass");
    assert_eq!(judge(&[".lintrc"]).is("refused mismatch.scope").paths(), [".lintrc"]);
}

#[test]
fn a_file_that_the_merge_may_carry_elsewhere_gets_only_that_reason() {
    let report = one_file(COMPATIBLE).judge_facts(|facts| {
        facts.change.carried_edits = paths(&["a.py"]);
        let base_move = BaseMove::Advanced { touched: paths(&["a.py"]) };
        facts.receipts[0].position = Position::Open { other_head: None, base: object("new base"), base_move };
    });
    report.is("refused stale.base").says("The base has moved");
}
