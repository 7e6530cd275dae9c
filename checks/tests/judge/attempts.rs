//! Other scans of the same content.

use scanseal_checks::facts::{EarlierFindings, EarlierScan, Facts, Filed, LaterAttempt};
use scanseal_schemas::Sha256;
use scanseal_schemas::observations::{FlaggedFile, FlaggedFinding};
use scanseal_schemas::receipt::{FindingSet, Outcome};
use scanseal_schemas::verdict::Severity;
use scanseal_schemas::verdict::full::FullReport;

use crate::sketch::{Expect, NEW, Sketch, Vary, as_self_check, at, expected, object, path, review_everything};

const CONFLICT: &str = "refused attempt.conflict";

fn change(keys: &str) -> Sketch {
    Sketch::new(keys).file("app/a.py", "eval(x)\n", "eval(x)\nexec(y)\n")
}

fn after(earlier: &Sketch, findings: EarlierFindings, now: &Sketch) -> FullReport {
    let digest = Sha256::of(b"earlier");
    now.judge_scan(|scan| {
        review_everything(scan);
        scan.earlier.push(EarlierScan { digest, manifest: earlier.manifest(), findings });
    })
}

fn after_kept(earlier: &Sketch, now: &Sketch) -> FullReport {
    after(earlier, EarlierFindings::Kept(earlier.reported()), now)
}

#[test]
fn a_later_attempt_replaces_a_failed_one_but_not_its_findings() {
    let judge = |first: Sketch| {
        change("").judge_facts(|facts| {
            facts.receipts = vec![first.receipt(1), change("").receipt(2)];
            facts.receipts[0].receipt.tries[0].outcome = Outcome::Timeout;
            facts.receipts[0].later_attempts =
                vec![LaterAttempt { digest: facts.receipts[1].digest, attempt: 2, shard: None }];
            expected(facts).pins = vec![facts.receipts[1].digest];
        })
    };
    assert!(judge(change("")).is("pass").note("scan.superseded").is_some());
    assert_eq!(judge(change("").finds(at("app/a.py", 2))).blocking(), "app/a.py:2");
}

#[test]
fn a_replaced_attempt_lends_no_coverage() {
    let report = change("").judge_facts(|facts| {
        facts.receipts.push(change("").receipt(2));
        facts.receipts[1].scan.as_mut().unwrap().observed.reads = None;
    });
    report.is("refused coverage.missing");
}

#[test]
fn only_a_lost_finding_that_would_block_now_conflicts() {
    let flagging = |line| change(NEW).had(at("app/a.py", 1)).finds(at("app/a.py", line));
    assert_eq!(after_kept(&flagging(2), &change(NEW)).is(CONFLICT).paths(), ["app/a.py"]);
    after_kept(&flagging(1), &change(NEW)).is("pass");
    after_kept(&flagging(2), &change("findings = 'new'\nfail_on = 'critical'")).is("pass");
}

#[test]
fn an_old_finding_does_not_answer_for_a_lost_copy_of_it() {
    let copied = Sketch::new(NEW).file("a.py", "eval(x)\n", "eval(x)\neval(x)\n");
    let only_the_old_one = copied.clone().had(at("a.py", 1)).finds(at("a.py", 1));
    after_kept(&copied.flagging_evals(), &only_the_old_one).is(CONFLICT);
}

#[test]
fn the_same_input_is_all_that_the_scanner_sees() {
    for (sees, edited, verdict) in [
        ("change", "app/b.py", CONFLICT),
        ("folder", "app/b.py", "pass"),
        ("folder", "app/sub/b.py", CONFLICT),
        ("folder", "lib/b.py", CONFLICT),
        ("tree", "lib/b.py", "pass"),
    ] {
        let before = change(&format!("sees = '{sees}'")).added(edited, "one\n");
        let earlier = before.clone().finds(at("app/a.py", 2));
        after_kept(&earlier, &before).is(CONFLICT);
        after_kept(&earlier, &before.added(edited, "two\n")).is(verdict);
    }
}

#[test]
fn only_the_same_finding_answers_for_a_pruned_one() {
    let waiver = |rule| format!("[[waiver]]\nscanner = 'lint'\nrule = '{rule}'\nreason = 'r'\nexpires = 2030-01-01\n");
    let clean = change(&(waiver("R1") + &waiver("R2")));
    let judge = |own: &[Filed]| {
        let lost = FlaggedFinding {
            paths: vec![path("app/a.py")],
            line: Some(2),
            rule: "R1".into(),
            severity: Severity::High,
        };
        let set = FindingSet { count: 1, digest: Sha256::of(b"earlier") };
        let pruned = EarlierFindings::Pruned { set, files: Vec::new(), findings: Some(vec![lost]) };
        after(&clean, pruned, &own.iter().cloned().fold(clean.clone(), Sketch::finds))
    };
    judge(&[at("app/a.py", 2)]).is("pass");
    assert!(judge(&[]).is(CONFLICT).reasons[0].message.contains("since pruned"));
    for other in [at("app/a.py", 1), at("app/a.py", 2).of_rule("R2"), at("app/a.py", 2).rated(Severity::Low)] {
        judge(&[other]).is(CONFLICT);
    }
}

#[test]
fn with_only_its_files_left_a_pruned_scan_needs_the_very_same_findings() {
    let now = change("").finds(at("app/a.py", 1).suppressed());
    let judge = |set| {
        let files = vec![FlaggedFile { path: path("app/a.py"), severity: Severity::High }];
        after(&now, EarlierFindings::Pruned { set, files, findings: None }, &now)
    };
    judge(now.receipt(1).receipt.findings).is("pass");
    judge(FindingSet { count: 2, digest: Sha256::of(b"earlier") }).is(CONFLICT);
}

#[test]
fn only_a_later_attempt_of_the_same_run_scanner_and_head_replaces_one_and_only_at_the_gate() {
    let is_replaced = |edit: fn(&mut Facts)| {
        let report = change("").judge_facts(|facts| {
            facts.receipts.push(change("").receipt(2));
            edit(facts);
        });
        report.note("scan.superseded").is_some()
    };
    assert!(is_replaced(|_| {}));
    assert!(!is_replaced(|facts| facts.receipts[1].receipt.run.as_mut().unwrap().id = "101".into()));
    assert!(!is_replaced(|facts| facts.receipts[1].receipt.run = None));
    assert!(!is_replaced(|facts| facts.receipts[1].receipt.scanner.name = "other".into()));
    assert!(!is_replaced(|facts| facts.receipts[1].receipt.change.head.commit = object("other")));
    assert!(!is_replaced(|facts| as_self_check(facts, "lint", false)));
}

#[test]
fn a_later_attempt_that_only_the_ledger_has_refuses_this_one() {
    let digest = Sha256::of(b"later");
    let report =
        change("").judge_receipt(|given| given.later_attempts.push(LaterAttempt { digest, attempt: 3, shard: None }));
    report.is("refused stale.attempt").compares("attempt 3", "attempt 1").advises(&digest.tagged());
}

#[test]
fn a_lost_finding_is_named_once_with_its_fingerprint_and_the_scan_that_has_it() {
    let earlier = change("").finds(at("app/a.py", 2));
    let digests = [b"1", b"2"].map(|name| Sha256::of(name));
    let report = change("").judge_scan(|scan| {
        let kept = || EarlierFindings::Kept(earlier.reported());
        scan.earlier.extend(digests.map(|digest| EarlierScan {
            digest,
            manifest: earlier.manifest(),
            findings: kept(),
        }));
    });
    report.is(CONFLICT).says("\"Tainted input\" (high, R1)").advises(&digests[0].tagged());
    report.advises(&earlier.judge().findings[0].finding.fingerprint);
}

#[test]
fn a_finding_that_is_now_rated_too_low_or_withdrawn_is_lost() {
    let finding = || at("app/a.py", 2);
    let judge = |now| after_kept(&change("").finds(finding()), &change("").finds(now));
    judge(finding().rated(Severity::Medium)).is("fail finding.blocking");
    judge(finding().rated(Severity::Low)).is(CONFLICT);
    judge(finding().rated(Severity::Low).suppressed()).is(CONFLICT);
    judge(Filed { withdrawn: Some("mistaken".into()), ..finding() }).is(CONFLICT);
}

#[test]
fn a_scanner_must_find_each_copy_again_and_an_agent_only_one() {
    for (keys, verdict) in
        [("", "fail finding.blocking attempt.conflict"), ("format = 'strix'", "fail finding.blocking")]
    {
        let twice = Sketch::new(keys).added("a.py", "eval(x)\neval(x)\n");
        after_kept(&twice.clone().flagging_evals(), &twice.finds(at("a.py", 1))).is(verdict);
    }
}

#[test]
fn an_agents_input_is_the_findings_file_alone() {
    let before = change("format = 'strix'\nsees = 'tree'");
    let earlier = before.clone().finds(at("app/a.py", 2));
    after_kept(&earlier, &before.clone().added("app/b.py", "b\n").configured(".scanseal/rules", "x\n")).is(CONFLICT);
    after_kept(&earlier, &before.added("app/a.py", "fixed\n")).is("pass");
}

#[test]
fn any_changed_file_may_have_caused_a_finding_in_a_context_file() {
    let before = change(NEW).file("context.py", "x\n", "x\n");
    let earlier = before.clone().finds(at("context.py", 1));
    after_kept(&earlier, &before).is(CONFLICT);
    after_kept(&earlier, &before.added("app/a.py", "fixed\n")).is("pass");
}

#[test]
fn the_scanners_own_settings_above_the_file_are_input_too() {
    let before = change("configuration = ['**/.lintrc']");
    for (settings, verdict) in
        [("app/.lintrc", "pass"), (".scanseal/rules", "pass"), ("lib/.lintrc", CONFLICT), (".otherrc", CONFLICT)]
    {
        after_kept(&before.clone().finds(at("app/a.py", 2)), &before.clone().configured(settings, "x\n")).is(verdict);
    }
}

/// The verdicts after a scan of `change` whose one finding was pruned, in both forms in which that may remain.
fn after_pruned(severity: Severity, now: &Sketch) -> [FullReport; 2] {
    let set = FindingSet { count: 1, digest: Sha256::of(b"earlier") };
    let lost = FlaggedFinding { paths: vec![path("app/a.py")], line: Some(2), rule: "R1".into(), severity };
    [Some(vec![lost]), None].map(|findings| {
        let files = vec![FlaggedFile { path: path("app/a.py"), severity }];
        after(&change(""), EarlierFindings::Pruned { set, files, findings }, now)
    })
}

#[test]
fn a_pruned_finding_conflicts_if_it_would_block_and_its_file_is_the_same_and_is_not_flagged_again() {
    for (severity, now, verdict) in [
        (Severity::Medium, change(""), CONFLICT),
        (Severity::Low, change(""), "pass"),
        (Severity::High, change("").added("app/a.py", "fixed\n"), "pass"),
        (Severity::High, change("").finds(at("app/a.py", 2)), "fail finding.blocking"),
        (
            Severity::High,
            change("").added("b.py", "b\n").finds(at("b.py", 2)),
            "fail finding.blocking attempt.conflict",
        ),
    ] {
        for report in after_pruned(severity, &now) {
            report.is(verdict);
        }
    }
}

#[test]
fn a_copy_on_another_line_answers_for_a_lost_finding_only_if_it_blocks_by_itself() {
    let twice = Sketch::new("").added("a.py", "eval(x)\neval(x)\n");
    let judge = |now| after_kept(&twice.clone().finds(at("a.py", 2)), &twice.clone().finds(now));
    judge(at("a.py", 2).suppressed()).is("pass");
    judge(at("a.py", 1).suppressed()).is(CONFLICT);
    judge(at("a.py", 1)).is("fail finding.blocking");
}
