//! The scan finished.

use scanseal_checks::facts::{AnswerFacts, Ending, Scan};
use scanseal_schemas::Sha256;
use scanseal_schemas::answer::Conclusion;
use scanseal_schemas::observations::{LogDigest, RejectedFile};
use scanseal_schemas::receipt::Outcome;

use crate::sketch::{Expect, Sketch, at, one_file, path, scan_of};

const INCOMPLETE: &str = "refused scan.incomplete";

fn crash(scan: &mut Scan) {
    scan.ending = Ending::Unfinished("It crashed.".into());
}

#[test]
fn the_signers_word_stops_a_scan_whose_files_look_finished() {
    for (outcome, verdict, words) in [
        (Outcome::Timeout, "deferred scan.timeout", "lint ran out of time."),
        (Outcome::ProviderUnavailable, "deferred scan.provider_unavailable", "could not use its provider"),
        (Outcome::SandboxUnavailable, "deferred scan.sandbox_unavailable", "could not start its sandbox"),
        (Outcome::Interrupted, INCOMPLETE, "lint was interrupted."),
        (Outcome::Incomplete, INCOMPLETE, "lint did not finish."),
        (Outcome::NotStarted, INCOMPLETE, "lint did not finish."),
    ] {
        one_file("").judge_receipt(|given| given.receipt.tries[0].outcome = outcome).is(verdict).says(words);
    }
    one_file("").judge_receipt(|given| given.receipt.tries.clear()).is(INCOMPLETE).says("lint was never started.");
}

#[test]
fn the_signers_word_does_not_finish_a_scan_whose_files_say_otherwise() {
    one_file("").judge_scan(crash).is(INCOMPLETE).says("lint did not finish: It crashed.");
    one_file("").judge_scan(|scan| scan.ending = Ending::NeverStarted).is(INCOMPLETE).says("It was never started.");
    let rejected = RejectedFile { name: "a.sarif".into(), why: "is too large".into() };
    one_file("").judge_scan(|scan| scan.observed.rejected.push(rejected)).is(INCOMPLETE).says("a.sarif is too large.");
}

#[test]
fn an_unfinished_scan_names_what_it_skipped_and_is_not_also_blamed_for_its_coverage() {
    let report = one_file("").judge_scan(|scan| {
        crash(scan);
        scan.skipped.insert(path("a.py"), "timed out".into());
    });
    assert_eq!(report.is(INCOMPLETE).paths(), ["a.py"]);
}

#[test]
fn a_finding_stands_although_the_scan_then_crashed() {
    one_file("").finds(at("a.py", 1)).judge_scan(crash).is("fail finding.blocking scan.incomplete");
}

#[test]
fn a_second_run_and_a_failed_wrapper_are_noted() {
    one_file("").judge_scan(|scan| scan.runs = 2).is("pass").notes("scan.retried");
    let despite = Ending::CompletedDespite("It exited with 9.".into());
    one_file("").judge_scan(|scan| scan.ending = despite).is("pass").notes("scan.exit_code");
}

#[test]
fn files_that_are_not_sarif_are_named_if_there_is_no_other_output() {
    let message = |has_output: bool, passed_over: &[&str]| {
        let mut report = one_file("").judge_scan(|scan| {
            crash(scan);
            scan.tools.retain(|_| has_output);
            scan.observed.passed_over = passed_over.iter().map(ToString::to_string).collect();
        });
        report.reasons.remove(0).message
    };
    assert!(message(false, &["a.json", "b.txt"]).ends_with("as it is not SARIF: a.json, b.txt."));
    assert!(message(true, &["a.json"]).ends_with("It crashed."));
    assert!(message(false, &[]).ends_with("It crashed."));
}

#[test]
fn the_log_of_the_last_try_is_quoted() {
    let log = |of_try, excerpt: &str| LogDigest {
        name: "stderr".into(),
        of_try,
        size: 1,
        sha256: Sha256::of(b"log"),
        excerpt: Some(excerpt.into()),
    };
    let report = one_file("").judge_facts(|facts| {
        facts.receipts[0].receipt.tries.extend_from_within(..);
        crash(scan_of(facts));
        scan_of(facts).observed.logs = vec![log(1, "rate limit"), log(2, "out of memory")];
    });
    report.is(INCOMPLETE).compares("a finished scan", "out of memory");
}

#[test]
fn the_install_line_is_advised_only_if_the_program_may_be_missing() {
    for (exit_code, has_output, advice) in [
        (None, false, "run: pipx install lint"),
        (Some(127), false, "run: pipx install lint"),
        (Some(127), true, "Read its output"),
        (Some(2), false, "Read its output"),
    ] {
        let report = one_file("install = 'pipx install lint'").judge_facts(|facts| {
            facts.receipts[0].receipt.tries[0].exit_code = exit_code;
            crash(scan_of(facts));
            scan_of(facts).tools.retain(|_| has_output);
        });
        report.is(INCOMPLETE).advises(advice);
    }
}

#[test]
fn the_advice_for_an_ai_reviewer_goes_by_how_its_run_ended() {
    for (conclusion, advice) in [
        (None, "print its records as JSON"),
        (Some(Conclusion::Declined), "use a stronger model"),
        (Some(Conclusion::CutOff), "limit on turns"),
        (Some(Conclusion::Answered), "answer.json"),
        (Some(Conclusion::Failed), "credentials"),
    ] {
        let report = Sketch::of("claude-code", "").added("a.py", "a\n").judge_scan(|scan| {
            crash(scan);
            scan.answer = conclusion.map(|conclusion| AnswerFacts { conclusion, quoted: [].into() });
        });
        report.is(INCOMPLETE).advises(advice);
    }
}
