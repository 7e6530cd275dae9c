//! The jobs that `init --shards` writes.

use std::fs;

use crate::platform::github::Run;
use crate::platform::gitlab::Pipeline;
use crate::platform::{Site, yaml};

const SCAN: &str = "scanseal-scan";

/// Five files in the change, and three shards.
fn site(flags: &str) -> Site {
    let site = Site::new(&format!("--scanner bandit --shards 3 {flags}"));
    site.push_head(&[("src/c.py", "c = 1\n"), ("src/d.py", "d = 1\n"), ("src/e.py", "e = 1\n")]);
    site
}

#[test]
fn on_github_one_failed_shard_is_run_again_alone() {
    for flags in ["", "--ledger-home none"] {
        let site = site(flags);
        let gate = |run: &mut Run| if flags.is_empty() { run.gate() } else { run.job("scanseal") };
        let mut run = Run::new(&site);
        run.shard(SCAN, 1).is("pass");
        run.shard(SCAN, 3).is("pass");
        site.scanner("bandit", "exit 70");
        run.shard(SCAN, 2).is("refused");
        gate(&mut run).is("refused scan.incomplete");

        site.scanner("bandit", "");
        run.attempt = 2;
        run.shard(SCAN, 2).is("pass");
        let verify = gate(&mut run);
        verify.is("pass");
        assert!(verify.log.contains("5 of 5"), "{}", verify.log);
    }
}

#[test]
fn on_github_a_lost_shard_is_refused_even_if_its_earlier_attempt_passed() {
    let site = site("");
    let mut run = Run::new(&site);
    run.shard(SCAN, 1).is("pass");
    run.shard(SCAN, 2).is("pass");
    run.end_shard(SCAN, 3, true);
    run.gate().is("refused coverage.missing");
    run.attempt = 2;
    run.shard(SCAN, 3).is("pass");
    run.gate().is("pass");
    run.attempt = 3;
    run.end_shard(SCAN, 3, true);
    run.gate().is("refused succeed");
}

#[test]
fn on_github_a_finding_in_any_shard_fails_the_check_and_an_empty_shard_does_not() {
    let site = Site::new("--scanner bandit --shards 4");
    for (run_id, verdict) in [(100, "pass"), (101, "fail finding.blocking src/bad.py")] {
        let mut run = Run::new(&site);
        run.context["github"]["run_id"] = run_id.into();
        let failures = (1..=4).filter(|&number| run.shard(SCAN, number).failed).count();
        assert_eq!(failures, usize::from(verdict != "pass"));
        run.gate().is(verdict);
        site.push_head(&[("src/bad.py", &format!("eval(input({run_id}))\n"))]);
    }
}

#[test]
fn on_gitlab_each_shard_is_pinned_and_one_can_be_retried() {
    let site = site("--platform gitlab");
    let mut pipeline = Pipeline::new(&site);
    pipeline.job("scanseal-scan 1/3").is("pass");
    pipeline.job("scanseal-scan 3/3").is("pass");
    pipeline.lose("scanseal-scan 2/3");
    pipeline.gate().is("refused coverage.missing");
    site.scanner("bandit", "exit 70");
    pipeline.job("scanseal-scan 2/3").is("refused");
    pipeline.gate().is("refused scan.incomplete");
    site.scanner("bandit", "");
    pipeline.job("scanseal-scan 2/3").is("pass");
    pipeline.gate().is("pass");

    let current = pipeline.artifacts("scanseal-scan 2/3");
    let earlier = site.lab.path("earlier");
    fs::rename(&current, &earlier).unwrap();
    pipeline.job("scanseal-scan 2/3").is("pass");
    fs::remove_dir_all(&current).unwrap();
    fs::rename(earlier, current).unwrap();
    pipeline.gate().is("refused mismatch.receipt");
}

#[test]
fn there_is_a_matrix_only_if_some_scanner_can_be_split() {
    for (flags, has_matrix) in
        [("--shards 2", false), ("--scanner bandit --shards 2", true), ("--scanner bandit", false)]
    {
        let site = Site::new(&format!("--scanner codeql {flags}"));
        let jobs = &yaml(&site.lab.read("repo/.github/workflows/scanseal.yml"))["jobs"];
        assert_eq!(jobs[SCAN]["strategy"].is_object(), has_matrix, "{flags}");
    }
}

#[test]
fn a_change_to_prose_passes_every_shard() {
    let prose = |flags| {
        let site = site(flags);
        site.restart(&[("README.md", "Words.\n")]);
        site
    };
    let site = prose("");
    let mut run = Run::new(&site);
    (1..=3).for_each(|number| run.shard(SCAN, number).is("not-applicable"));
    run.gate().is("not-applicable");

    let site = prose("--platform gitlab");
    let mut pipeline = Pipeline::new(&site);
    (1..=3).for_each(|number| pipeline.job(&format!("{SCAN} {number}/3")).is("not-applicable"));
    pipeline.gate().is("not-applicable");
}
