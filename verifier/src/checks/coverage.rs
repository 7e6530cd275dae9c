//! The scanner looked at each file that it answers for.

use std::collections::{BTreeSet, HashMap, HashSet};

use scanseal_scanners::{Place, Scan};
use scanseal_schemas::RepoPath;
use scanseal_schemas::observations::Exposure;
use scanseal_schemas::verdict::{Code, CoverageSource, FileCoverage, Note, NoteCode, Reason};

use super::Reading;
use crate::Case;
use crate::judgement::Tally;

/// How much of a file's change an agent must have been shown.
const PERCENT_SHOWN: u64 = 80;

/// Everything that speaks for or against a file having been scanned.
struct Signs<'a> {
    is_agentic: bool,
    is_compacted: bool,
    lists_every_file: bool,
    read: HashSet<&'a RepoPath>,
    declared: HashSet<&'a RepoPath>,
    unparsed: HashSet<&'a RepoPath>,
    shown: HashMap<&'a RepoPath, &'a Exposure>,
}

impl<'a> Signs<'a> {
    fn gather(reading: &'a Reading, scan: &'a Scan) -> Self {
        let seen = &reading.observations;
        let locate = |place: &Place| reading.locator.locate(place);
        let with_findings = scan.records.iter().flat_map(|record| record.places.first());
        Self {
            is_agentic: scanseal_scanners::profile(reading.name()).agentic,
            is_compacted: seen.transcript.as_ref().is_some_and(|transcript| transcript.compacted),
            lists_every_file: scan.lists_every_file,
            read: seen.reads.iter().flat_map(|reads| &reads.files).collect(),
            declared: scan.declared.iter().chain(with_findings).filter_map(locate).collect(),
            unparsed: scan.unparsed.iter().flat_map(|place| reading.locator.candidates(place)).collect(),
            shown: seen.transcript.iter().flat_map(|transcript| &transcript.files).map(|f| (&f.path, f)).collect(),
        }
    }

    fn supports(&self, source: CoverageSource, path: &RepoPath) -> bool {
        let was_shown = self.shown.get(path).is_some_and(|file| file.shown * 100 >= file.lines * PERCENT_SHOWN);
        // One `grep -r` reads everything, so for an agent a read counts only where the transcript has lost its past.
        let reads_count = !self.is_agentic || (self.is_compacted && !was_shown);
        // semgrep opens a file with no extension to see what it is, and may then not scan it.
        let was_passed_over = self.lists_every_file && !self.declared.contains(path);
        !self.unparsed.contains(path)
            && !was_passed_over
            && match source {
                CoverageSource::Observed => reads_count && self.read.contains(path),
                CoverageSource::Declared => !self.is_agentic && self.declared.contains(path),
                CoverageSource::Transcript => self.is_agentic && was_shown,
            }
    }
}

pub(super) fn check(reading: &Reading, scan: &Scan, tally: &mut Tally) {
    let (name, rule, signs) = (reading.name(), &reading.rule, Signs::gather(reading, scan));
    let (mut needed, mut missing, mut stood_in) = (0, Vec::new(), Vec::new());
    for entry in reading.manifest.admitted().filter(|entry| rule.answers_for(entry)) {
        let path = &entry.path;
        let evidence: Vec<_> = rule.coverage.iter().copied().filter(|&source| signs.supports(source, path)).collect();
        let is_empty = entry.size == Some(0);
        let covered = is_empty || !evidence.is_empty();
        needed += usize::from(!is_empty);
        if !covered {
            missing.push(path.clone());
        } else if signs.is_agentic && evidence.contains(&CoverageSource::Observed) {
            stood_in.push(path.clone());
        }
        tally.files.push(FileCoverage { path: path.clone(), scanner: name.into(), covered, evidence });
    }
    if !stood_in.is_empty() {
        let message = "The transcript was compacted, so for these files only a read was observed, which is weaker.";
        tally.note(Note::new(NoteCode::CoverageCompacted, message).about(stood_in));
    }
    if missing.is_empty() {
        return;
    }
    let share = format!("{} of {}", needed - missing.len(), crate::render::count(needed, "file"));
    if (needed - missing.len()) as f64 / needed as f64 >= rule.min_coverage {
        let message = format!("{name} covered {share}, which `min_coverage` allows. These were not covered.");
        return tally.note(Note::new(NoteCode::CoveragePartial, message).about(missing));
    }
    let (unparsed, unseen): (Vec<_>, _) = missing.into_iter().partition(|path| signs.unparsed.contains(path));
    let skipped = (
        format!("{name} says that it could not parse these files, or skipped them."),
        "Correct their syntax or update the scanner. If they are not for it, leave them out of its `paths`.".into(),
    );
    for (paths, (message, hint)) in [(unparsed, skipped), (unseen, explain(reading, &signs))] {
        if !paths.is_empty() {
            let wanted = format!("{}% covered", (rule.min_coverage * 1e4).round() / 100.0);
            tally.object(Reason::new(Code::CoverageMissing, message, hint).comparing(wanted, &share).about(paths));
        }
    }
}

fn explain(reading: &Reading, signs: &Signs) -> (String, String) {
    let (name, seen) = (reading.name(), &reading.observations);
    let no_sign = format!("Nothing shows that {name} looked at these files.");
    let gap = seen.reads.as_ref().and_then(|reads| reads.gap.as_ref());
    match (signs.is_agentic, &seen.transcript, gap) {
        (true, None, _) => (
            format!("{name} left no readable transcript, so nothing shows that an agent saw these files."),
            "Keep .state/agents.db in the run's folder until it is signed; artifact uploads drop hidden files.".into(),
        ),
        (true, Some(_), _) => (
            format!("{name}'s agents were shown less than {PERCENT_SHOWN}% of the changed lines of these files."),
            "Scan again, with {instruction} as Strix's --instruction. A file that is not text belongs in `exclude`."
                .into(),
        ),
        _ if reading.rule.coverage.len() < CoverageSource::ALL.len() => (
            format!("Nothing that the policy accepts shows that {name} looked at these files."),
            "Compare the scanner's `coverage` in the policy with the evidence that this scanner can give.".into(),
        ),
        _ if seen.reads.is_none() => (
            no_sign,
            "Reads were not watched. Scan with `scanseal run` on Linux, or have the scanner list its files.".into(),
        ),
        (_, _, Some(gap)) => (no_sign, format!("Some reads were missed: {gap}.")),
        _ if signs.read.is_empty() && signs.declared.is_empty() => {
            (no_sign, "It read none of the files. Check that it is given {scope}, and has rules for them.".into())
        }
        _ => (
            no_sign,
            "Check the scanner's ignore files, size limits, cache and rules. If these files are not for it, \
             narrow its `paths` or add them to `exclude` in the base's policy."
                .into(),
        ),
    }
}

/// With no scanner listed, any one must cover everything; the others then only add their findings.
pub(super) fn let_one_scanner_suffice(case: &Case, tally: &mut Tally) {
    let scanners: BTreeSet<_> = tally.files.iter().map(|file| &file.scanner).collect();
    let covered_all = |name: &&String| tally.files.iter().all(|file| file.covered || file.scanner != **name);
    if case.policy.scanners.is_empty() && scanners.iter().any(covered_all) {
        tally.reasons.retain(|reason| reason.code != Code::CoverageMissing);
    }
}
