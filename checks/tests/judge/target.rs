//! The scan is of this scope, and not of another folder or one left over from before.

use scanseal_checks::facts::{AgentRun, Scan};
use scanseal_schemas::observations::Reads;
use scanseal_schemas::verdict::full::FullReport;

use crate::sketch::{Expect, Sketch, paths, review_everything};

const MISMATCH: &str = "refused mismatch.target";

/// The scope `/tmp/scope` was made half a second after noon.
fn judge_run(edit: impl FnOnce(&mut AgentRun)) -> FullReport {
    let mut run = AgentRun {
        folder: "runs/1".into(),
        targets: vec!["/tmp/scope".into()],
        started_at: "2027-01-10T12:00:01Z".parse().ok(),
        instruction: "Review this. Nonce: n0nce".into(),
        transport: None,
    };
    edit(&mut run);
    Sketch::of("strix", "").added("a.py", "a\n").judge_scan(|scan| {
        review_everything(scan);
        scan.observed.scope_created_at = "2027-01-10T12:00:00.5Z".parse().unwrap();
        scan.observed.nonce = Some("n0nce".into());
        scan.agent_runs.push(run);
    })
}

#[test]
fn one_of_a_runs_targets_must_be_the_scope_however_it_is_spelled() {
    judge_run(|run| run.targets = vec!["https://app.example".into(), "/tmp//./scope/".into()]).is("pass");
    for other in ["/tmp/copy", "tmp/scope", "/tmp/scope/sub", "/tmp"] {
        let report = judge_run(|run| run.targets = vec![other.into()]);
        report.is(MISMATCH).says("The run in runs/1 scanned another folder.").compares("/tmp/scope", other);
    }
}

#[test]
fn a_run_must_not_start_before_the_scope_exists_but_whole_seconds_may_be_rounded_down() {
    let judge = |time| judge_run(|run| run.started_at = format!("2027-01-10T{time}Z").parse().ok());
    for time in ["12:00:00.5", "12:00:00.6", "12:00:00"] {
        judge(time).is("pass");
    }
    for time in ["12:00:00.4", "11:59:59"] {
        judge(time).is(MISMATCH).compares("after 2027-01-10T12:00:00.5Z", format!("2027-01-10T{time}Z"));
    }
    judge_run(|run| run.started_at = None).is(MISMATCH).compares("after 2027-01-10T12:00:00.5Z", "no start time");
}

#[test]
fn a_run_must_echo_its_nonce() {
    judge_run(|run| run.instruction = "Review this.".into()).is(MISMATCH).says("its instruction lacks the nonce");
}

#[test]
fn a_list_of_names_that_the_base_has_too_needs_a_read_in_the_scope() {
    let judge = |keys, edit: fn(&mut Scan)| {
        let sketch = Sketch::new(keys).file("a.py", "old\n", "new\n").added("empty.py", "").file("b.py", "b\n", "b\n");
        sketch.judge_scan(|scan| {
            scan.declared.extend(paths(&["a.py"]));
            scan.observed.reads = Some(Reads::default());
            edit(scan);
        })
    };
    judge("", |_| {}).is(MISMATCH).says("read nothing in the scope");
    judge("", |scan| scan.observed.reads.as_mut().unwrap().files = paths(&["b.py"])).is("pass");
    judge("", |scan| scan.observed.reads.as_mut().unwrap().gap = Some("the queue overflowed".into())).is("pass");
    judge("", |scan| scan.observed.reads = None).is("pass");
    judge("", |scan| scan.declared.extend(paths(&["empty.py"]))).is("pass");
    judge("coverage = ['declared']", |_| {}).is("pass");
    judge("", |scan| scan.declared = paths(&["b.py"]).into_iter().collect()).is("refused coverage.missing");
}
