//! An agent covers only what its model was shown, and an AI reviewer only what it also quotes.

use scanseal_checks::facts::{Quoted, Scan};
use scanseal_schemas::observations::Transcript;
use scanseal_schemas::verdict::CoverageSource;
use scanseal_schemas::verdict::full::FullReport;

use crate::sketch::{ABSENT, Expect, Sketch, one_file, path, review_everything, scan_of};

const MISSING: &str = "refused coverage.missing";

/// The agent read `a.py` on disk and lists it, whatever `edit` takes from its transcript or its answer.
fn judge(agent: &str, keys: &str, edit: impl FnOnce(&mut Scan)) -> FullReport {
    Sketch::of(agent, keys).added("a.py", "a\n").judge_scan(|scan| {
        review_everything(scan);
        scan.declared.insert(path("a.py"));
        edit(scan);
    })
}

fn transcript(scan: &mut Scan) -> &mut Transcript {
    scan.observed.transcript.as_mut().unwrap()
}

#[test]
fn the_model_must_be_shown_four_fifths_of_the_changed_lines() {
    for (agent, who) in [("strix", "strix's agents were"), ("claude-code", "claude-code's model was")] {
        let shown = |lines| judge(agent, "", |scan| transcript(scan).files[0].shown = lines);
        assert_eq!(shown(8).is("pass").notes("").files[0].file.evidence, [CoverageSource::Transcript]);
        assert_eq!(shown(7).is(MISSING).says(&format!("{who} shown less than 80%")).paths(), ["a.py"]);
    }
}

#[test]
fn with_no_transcript_nothing_is_covered() {
    let lose = |scan: &mut Scan| scan.observed.transcript = None;
    judge("strix", "", lose).is(MISSING).says("no readable transcript").advises("agents.db");
    judge("claude-code", "", lose).is(MISSING).says("no session file").advises("{state}");
}

#[test]
fn a_transcript_covers_nothing_for_a_scanner_that_is_no_agent() {
    let report = one_file("").judge_scan(|scan| {
        review_everything(scan);
        scan.observed.reads = None;
    });
    report.is(MISSING);
}

#[test]
fn a_read_stands_in_only_if_the_policy_lists_it_and_the_transcript_was_compacted() {
    let lenient = "coverage = ['observed', 'transcript']";
    let judge = |keys, compacted, shown| {
        judge("strix", keys, |scan| {
            transcript(scan).compacted = compacted;
            transcript(scan).files[0].shown = shown;
        })
    };
    judge(lenient, true, 0).is("pass").notes("coverage.compacted a.py");
    judge(lenient, true, 10).is("pass").notes("");
    judge(lenient, false, 0).is(MISSING);
    judge("", true, 0).is(MISSING);
}

#[test]
fn an_ai_reviewer_must_quote_a_changed_line_of_each_file() {
    let left_out = judge("claude-code", "", |scan| scan.answer.as_mut().unwrap().quoted.clear());
    left_out.is(MISSING).says("its answer leaves them out");
    let misquote = |scan: &mut Scan| scan.answer.as_mut().unwrap().quoted.extend([(path("a.py"), Quoted::Falsely)]);
    judge("claude-code", "", misquote).is(MISSING).says("quotes no changed line");
}

#[test]
fn after_a_deletion_an_ai_reviewer_must_quote_a_file_that_is_left() {
    let sketch = Sketch::of("claude-code", "sees = 'folder'").file("a.py", "a\n", ABSENT).file("b.py", "b\n", "b\n");
    for (quoted, verdict) in [(Quoted::Truly, "pass"), (Quoted::Falsely, MISSING)] {
        let report = sketch.judge_facts(|facts| {
            facts.change.rescans.insert("claude-code".into());
            review_everything(scan_of(facts));
            scan_of(facts).answer.as_mut().unwrap().quoted.insert(path("b.py"), quoted);
        });
        report.is(verdict);
    }
}

#[test]
fn after_a_deletion_a_blank_file_shows_that_an_agent_looked_only_if_no_other_is_left() {
    let sketch = Sketch::of("strix", "sees = 'folder'").file("a.py", "a\n", ABSENT);
    let sketch = sketch.file("b.py", "\n", "\n").file("c.py", "c\n", "c\n");
    for (lines_of_the_other, verdict) in [(0, "pass"), (1, MISSING)] {
        let report = sketch.judge_facts(|facts| {
            facts.change.rescans.insert("strix".into());
            review_everything(scan_of(facts));
            for (file, lines) in transcript(scan_of(facts)).files.iter_mut().zip([0, lines_of_the_other]) {
                (file.lines, file.shown) = (lines, 0);
            }
        });
        report.is(verdict);
    }
}
