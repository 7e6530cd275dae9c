//! A scanner that is sent back for the files that it skipped.

use scanseal_schemas::Sha256;

use crate::lab::Done;
use crate::pushes::{LOG, Pushes, SIGNED, THREE};
use crate::support::{BLOCKED, lab, lint_after, paths};

/// The scanner reads only the first file that it is asked for, and then takes the habit in `habit-FILE`.
const LAZY: &str = r#"first=$(grep -o '[a-z]\.py' "$SCANSEAL_FILES" | head -n 1)
set -- "$@" "read=$first" $(cat "$HOME/habit-$first" 2>/dev/null || true)"#;

fn lazy(keys: &str, change: &[(&str, &str)]) -> Pushes {
    Pushes(lab(&lint_after(&format!("{LOG}\n{LAZY}"), keys), &[], change))
}

#[test]
fn passes_add_up_for_the_gate_and_the_audit() {
    let pushes = lazy("passes = 5", THREE);
    let (evidence, report) = pushes.check("", "pass");
    assert_eq!(pushes.starts(), ["a.py b.py c.py", "b.py c.py", "c.py"]);
    assert_eq!(report["receipts"].as_array().unwrap().len(), 3);
    assert_eq!(pushes.grade_of_squash(), "exact");

    pushes.git("reset -q --hard main~1");
    std::fs::remove_dir_all(pushes.path(&evidence).join("lint/pass-3")).unwrap();
    let report = pushes.verify(&format!("{evidence} --run-id {evidence}")).is("refused coverage.missing");
    assert_eq!(paths(&report), ["c.py"]);
}

#[test]
fn there_are_no_more_starts_than_the_policy_allows() {
    for (keys, left) in [("", &["b.py", "c.py"][..]), ("passes = 2", &["c.py"])] {
        let pushes = lazy(keys, THREE);
        assert_eq!(paths(&pushes.check("", "refused coverage.missing").1), left);
        assert_eq!(pushes.starts().len(), 3 - left.len());
    }
}

#[test]
fn passes_end_when_one_covers_nothing_or_breaks() {
    for (habit, verdict) in
        [("read=none", "refused coverage.missing"), ("exit=9", "refused scan.incomplete coverage.missing")]
    {
        let pushes = lazy("passes = 5", THREE);
        pushes.write("habit-b.py", habit);
        pushes.check("", verdict);
        assert_eq!(pushes.starts().len(), 2, "{habit}");
    }
}

#[test]
fn the_findings_of_every_pass_count() {
    let pushes = lazy("passes = 5", &[("a.py", "eval(x)\n"), ("b.py", "b = 1\n"), ("c.py", "eval(y)\n")]);
    assert_eq!(paths(&pushes.check("", BLOCKED).1), ["a.py", "c.py"]);
    assert_eq!(pushes.grade_of_squash(), "non-passing");
}

#[test]
fn another_job_signs_every_pass() {
    let pushes = lazy("passes = 5\naccept_unsigned_scan = true", THREE);
    pushes.check_change("--unsigned --out scan").is("pass");
    Done::of(&mut pushes.in_context(&format!("sign --work scan {SIGNED} --out evidence"), &[])).succeeds();
    pushes.verify("evidence --ledger ledger.redb").is("pass");
}

#[test]
fn run_makes_passes_too() {
    let pushes = Pushes(lab("[[scanner]]\nname = 'fake'\npasses = 3", &[], THREE));
    let wrapper = ["sh".into(), "-ec".into(), format!("{LAZY}\nexec \"$@\""), "wrapper".into()];
    let (evidence, done) = pushes.run("", &[&wrapper[..], &crate::lab::fake("")].concat());
    done.is("pass");
    pushes.verify(&evidence).is("pass");
}

#[test]
fn passes_end_when_enough_is_covered() {
    let pushes = lazy("passes = 5\nmin_coverage = 0.6", THREE);
    pushes.check("", "pass");
    assert_eq!(pushes.starts().len(), 2);
}

#[test]
fn leaving_out_a_later_pass_does_not_hide_its_finding_from_the_ledger() {
    for run in ["", "--run-id none --attempt none"] {
        let pushes = lazy("passes = 2", &[("a.py", "a = 1\n"), ("b.py", "eval(x)\n")]);
        pushes.check_change(&format!("{SIGNED} {run} --out evidence")).is(BLOCKED);
        std::fs::remove_dir_all(pushes.path("evidence/lint/pass-2")).unwrap();
        let lenient = pushes.policy(&lint_after(&format!("{LOG}\n{LAZY}"), "min_coverage = 0.5"));
        pushes.verify(&format!("evidence {lenient} {run} --ledger ledger.redb")).is("refused attempt.conflict");
    }
}

#[test]
fn a_home_that_loses_the_observations_of_a_later_pass_does_not_hide_its_finding() {
    let pushes = lazy("passes = 2", &[("a.py", "a = 1\n"), ("b.py", "eval(x)\n")]);
    let context = format!("--run-id none --attempt none --ledger-url file://{}", pushes.path("home").display());
    pushes.check_change(&format!("{SIGNED} {context} --out evidence")).is(BLOCKED);
    let lost = Sha256::of(pushes.read("evidence/lint/pass-2/observations.json").as_bytes()).to_string();
    std::fs::remove_file(pushes.path(format!("home/files/{}/{}/{lost}.0", &lost[..2], &lost[2..4]))).unwrap();
    std::fs::remove_dir_all(pushes.path("evidence/lint/pass-2")).unwrap();
    let lenient = pushes.policy(&lint_after(&format!("{LOG}\n{LAZY}"), "min_coverage = 0.5"));
    pushes.verify(&format!("evidence {lenient} {context}")).is("refused ledger.corrupt");
}

#[test]
fn show_takes_one_pass_and_compares_it_only_with_scans_of_the_same_files() {
    let pushes = lazy("passes = 2", &[("a.py", "a = 1\n"), ("b.py", "eval(x)\n")]);
    let repeats = |folder| {
        let shown = pushes.scanseal(&format!("show {folder} --ledger ledger.redb --format json")).succeeds().json();
        format!("{} {}", shown["repeats"]["agreement"].as_str().unwrap(), shown["repeats"]["count"])
    };
    pushes.check_change(&format!("{SIGNED} --out first")).is(BLOCKED);
    assert_eq!(repeats("first/lint"), "never-compared 0");
    pushes.check_change(&format!("{SIGNED} --out second")).is(BLOCKED);
    assert_eq!(repeats("second/lint/pass-2"), "agreed 1");
    assert!(pushes.scanseal("show second").succeeds().stdout.ends_with("  second/lint/pass-2\n"));

    let undivided = pushes.policy(&lint_after(&format!("{LOG}\n{LAZY}"), "min_coverage = 0.5"));
    pushes.check_change(&format!("{SIGNED} {undivided} --out third"));
    assert_eq!(repeats("third/lint"), "agreed 2");
}

#[test]
fn empty_files_do_not_end_a_shards_passes_early() {
    let names = Vec::from_iter(('a'..='n').map(|letter| format!("{letter}.py")));
    let files =
        Vec::from_iter(names.iter().enumerate().map(|(at, name)| (&name[..], if at < 6 { "x = 1\n" } else { "" })));
    let pushes = lazy("passes = 5\nmin_coverage = 0.6", &files);
    for shard in 1..=2 {
        pushes.check_change(&format!("{SIGNED} --shard {shard}/2 --out artifacts/{shard}")).is("pass");
    }
    pushes.verify("artifacts").is("pass");
}
