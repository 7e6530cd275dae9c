//! The scanner was kept apart as the policy demands.

use scanseal_checks::facts::AgentRun;
use scanseal_schemas::receipt::Runner;

use crate::sketch::{Expect, Sketch, noon, one_file, review_everything};

#[test]
fn a_policy_may_demand_that_the_scanner_was_confined() {
    let strict = one_file("require_isolation = true");
    strict.judge().is("refused isolation.required");
    strict.judge_receipt(|given| given.receipt.execution.confined = true).is("pass");
}

#[test]
fn a_scan_from_a_job_with_no_key_counts_only_if_the_policy_accepts_that() {
    let judge = |keys| one_file(keys).judge_receipt(|given| given.receipt.execution.runner = Runner::UnsignedJob);
    judge("").is("refused isolation.unsigned");
    judge("accept_unsigned_scan = true").is("pass").notes("scan.unsigned");
}

#[test]
fn a_policy_may_demand_that_every_run_records_the_mount_free_transport() {
    let run = |transport: &Option<&str>| AgentRun {
        folder: "runs/1".into(),
        targets: vec!["/tmp/scope".into()],
        started_at: Some(noon()),
        instruction: String::new(),
        transport: transport.map(Into::into),
    };
    let judge = |keys, transports: &[Option<&str>]| {
        Sketch::of("strix", keys).added("a.py", "a\n").judge_scan(|scan| {
            review_everything(scan);
            scan.agent_runs = transports.iter().map(run).collect();
        })
    };
    let strict = "require_mount_free = true";
    judge("", &[Some("mount")]).is("pass");
    judge(strict, &[Some("mount-free")]).is("pass");
    for (transports, actual) in
        [(&[Some("mount-free"), Some("mount")][..], "mount"), (&[None], "none recorded"), (&[], "none recorded")]
    {
        judge(strict, transports).is("refused isolation.transport").compares("mount-free", actual);
    }
}
