//! Each scanner analysed each file that it answers for. Coverage is the union of a scanner's finished scans.

use std::collections::{BTreeMap, HashMap, HashSet};

use scanseal_schemas::manifest::{Entry, Role};
use scanseal_schemas::observations::Exposure;
use scanseal_schemas::verdict::full::{AddedNoteCode, FullCoverage, FullNote};
use scanseal_schemas::verdict::{Code, CoverageSource, FileCoverage, NoteCode, Reason};
use scanseal_schemas::{RepoPath, count};

use crate::facts::{Facts, Scan};
use crate::probes::{ProbeResult, Probes};
use crate::tally::Tally;

/// How much of a file's change an agent must have been shown.
const PERCENT_SHOWN: u64 = 80;

pub(crate) fn check(facts: &Facts, finished: &BTreeMap<&str, Vec<&Scan>>, tally: &mut Tally) {
    let by_scanner: Vec<_> = finished.values().map(|scans| check_scanner(facts, scans, tally)).collect();
    // With no scanner listed, any one must cover everything. The others then only add their findings.
    if !(facts.policy.scanners.is_empty() && by_scanner.iter().any(Vec::is_empty)) {
        tally.reasons.extend(by_scanner.into_iter().flatten());
    }
}

/// Why a file is not covered.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
enum Gap {
    LfsPointer,
    /// With the scanner's words.
    Skipped(String),
    ProbeMissed,
    Unseen,
}

struct Covered {
    evidence: Vec<CoverageSource>,
    is_probed: bool,
}

fn check_scanner(facts: &Facts, scans: &[&Scan], tally: &mut Tally) -> Vec<Reason> {
    let signs: Vec<_> = scans.iter().map(|scan| Signs::of(scan)).collect();
    let Some(first) = signs.first() else { return Vec::new() };
    let scanner = &first.scan.scanner;
    let entries = scans.iter().flat_map(|scan| &scan.manifest.files);
    let duties: BTreeMap<_, _> =
        entries.filter(|entry| facts.policy.must_cover(scanner, entry)).map(|entry| (&entry.path, entry)).collect();
    tally.notes.extend(note_skipped_context(first));
    if duties.is_empty() {
        return Vec::from_iter(check_looked_after_deletion(first));
    }

    let mut gaps = BTreeMap::<_, Vec<_>>::new();
    let mut oddly_encoded = Vec::new();
    let mut only_read = Vec::new();
    for (&path, entry) in &duties {
        let traits = facts.change.traits_of(path);
        let results = signs.iter().map(|signs| signs.cover(entry));
        let result = if traits.is_lfs_pointer { None } else { results.reduce(Result::or) };
        let covered =
            result.unwrap_or(Err(Gap::LfsPointer)).map_err(|gap| gaps.entry(gap).or_default().push(path.clone()));
        let is_covered = covered.is_ok();
        let Covered { evidence, is_probed } = covered.unwrap_or(Covered { evidence: Vec::new(), is_probed: false });
        if is_covered && traits.is_oddly_encoded && (!is_probed || traits.can_hide_code) {
            oddly_encoded.push(path.clone());
        }
        if scanner.is_agent() && evidence.contains(&CoverageSource::Observed) {
            only_read.push(path.clone());
        }
        let file = FileCoverage { path: path.clone(), scanner: scanner.name().into(), covered: is_covered, evidence };
        tally.files.push(FullCoverage { file, probed: is_probed });
    }
    if !oddly_encoded.is_empty() {
        let message = format!(
            "These are in UTF-16 or another odd encoding, or have bare carriage returns, so {} may have read them \
             without understanding them. Save them as UTF-8, with LF or CRLF.",
            scanner.name()
        );
        tally.note(FullNote::new(AddedNoteCode::CoverageEncoding, message).about(oddly_encoded));
    }
    if !only_read.is_empty() {
        let message = "The transcript was compacted, so for these files only a read was observed, which is weaker.";
        tally.note(FullNote::new(NoteCode::CoverageCompacted, message).about(only_read));
    }
    let needed = duties.values().filter(|entry| entry.size != Some(0)).count();
    weigh(first, needed, gaps, tally)
}

/// The reasons for some gaps, or a note if `min_coverage` allows them.
fn weigh(signs: &Signs, needed: usize, gaps: BTreeMap<Gap, Vec<RepoPath>>, tally: &mut Tally) -> Vec<Reason> {
    if gaps.is_empty() {
        return Vec::new();
    }
    let least = signs.scan.scanner.rule.min_coverage;
    let covered = needed - gaps.values().map(Vec::len).sum::<usize>();
    let share = format!("{covered} of {}", count(needed, "file"));
    if covered as f64 / needed as f64 >= least {
        let name = signs.scan.name();
        let message = format!("{name} covered {share}, which `min_coverage` allows. These were not covered.");
        tally.note(FullNote::new(NoteCode::CoveragePartial, message).about(gaps.into_values().flatten()));
        return Vec::new();
    }
    let wanted = format!("{}% covered", (least * 1e4).round() / 100.0);
    let reason = |(gap, paths): (Gap, Vec<RepoPath>)| signs.explain(gap).comparing(&wanted, &share).about(paths);
    gaps.into_iter().map(reason).collect()
}

/// They need no coverage, but a finding that the change causes in one of them would be missed.
fn note_skipped_context(signs: &Signs) -> Option<FullNote> {
    let context = signs.scan.manifest.files.iter().filter(|entry| entry.role == Role::Context);
    let its_own = context.filter(|entry| signs.scan.scanner.rule.answers_for(entry));
    let skipped: Vec<_> =
        its_own.map(|entry| entry.path.clone()).filter(|path| signs.skipped.contains_key(path)).collect();
    let message =
        format!("{} says that it skipped these files, which it was given beside the change.", signs.scan.name());
    (!skipped.is_empty()).then(|| FullNote::new(NoteCode::CoveragePartial, message).about(skipped))
}

/// A scan that only a deletion called for has no file to cover, but must have looked at what is left.
fn check_looked_after_deletion(signs: &Signs) -> Option<Reason> {
    let scan = signs.scan;
    let left = scan.manifest.files.iter().filter(|entry| entry.role == Role::Context);
    let mut analysed = left.map(|entry| &entry.path).filter(|path| !signs.skipped.contains_key(path));
    let has_looked = analysed.any(|path| signs.read.contains(path) || signs.is_declared(path));
    (!has_looked).then(|| {
        let message = format!("Nothing shows that {} looked at the files that the deletions leave.", scan.name());
        Reason::new(Code::CoverageMissing, message, "Check that it is given {scope}, and has rules for them.")
    })
}

/// Everything that speaks for or against one scan having analysed a file.
struct Signs<'a> {
    scan: &'a Scan,
    read: HashSet<&'a RepoPath>,
    shown: HashMap<&'a RepoPath, &'a Exposure>,
    skipped: HashMap<&'a RepoPath, &'a String>,
    said_scanned: HashSet<&'a RepoPath>,
    probes: Probes<'a>,
}

impl<'a> Signs<'a> {
    fn of(scan: &'a Scan) -> Self {
        let observed = &scan.observed;
        let on_console = observed.console.skipped.iter().map(|(path, why)| (path, why));
        Self {
            scan,
            read: observed.reads.iter().flat_map(|reads| &reads.files).collect(),
            shown: observed.transcript.iter().flat_map(|whole| &whole.files).map(|file| (&file.path, file)).collect(),
            skipped: on_console.chain(&scan.skipped).collect(),
            said_scanned: observed.console.scanned.iter().collect(),
            probes: Probes::of(scan),
        }
    }

    fn cover(&self, entry: &Entry) -> Result<Covered, Gap> {
        let path = &entry.path;
        let accepted = self.scan.scanner.rule.coverage.iter().copied();
        let evidence: Vec<_> = accepted.filter(|&source| self.supports(source, path)).collect();
        if entry.size == Some(0) {
            return Ok(Covered { evidence, is_probed: false });
        }
        let probe = self.probes.result(entry);
        let is_vouched_for =
            probe == ProbeResult::Reported || self.is_declared(path) || self.said_scanned.contains(path);
        let unnamed_skip = self.scan.unnamed_skip.as_ref().or(self.scan.observed.console.unnamed_skip.as_ref());
        match self.skipped.get(path).copied().or(unnamed_skip.filter(|_| !is_vouched_for)) {
            Some(words) => Err(Gap::Skipped(words.clone())),
            None if evidence.is_empty() => Err(Gap::Unseen),
            None if probe == ProbeResult::Missed => Err(Gap::ProbeMissed),
            None => Ok(Covered { evidence, is_probed: probe == ProbeResult::Reported }),
        }
    }

    fn is_declared(&self, path: &RepoPath) -> bool {
        self.scan.declared.contains(path) || self.scan.with_findings.contains(path)
    }

    fn supports(&self, source: CoverageSource, path: &RepoPath) -> bool {
        let is_agent = self.scan.scanner.is_agent();
        let was_shown = self.shown.get(path).is_some_and(|file| file.shown * 100 >= file.lines * PERCENT_SHOWN);
        let is_compacted = self.scan.observed.transcript.as_ref().is_some_and(|transcript| transcript.compacted);
        // One `grep -r` reads everything, so for an agent a read counts only where the transcript has lost its past.
        let reads_count = !is_agent || (is_compacted && !was_shown);
        // semgrep opens a file with no extension to see what it is, and may then not scan it.
        let was_passed_over = self.scan.lists_every_file && !self.is_declared(path);
        !was_passed_over
            && match source {
                CoverageSource::Observed => reads_count && self.read.contains(path),
                CoverageSource::Declared => !is_agent && self.is_declared(path),
                CoverageSource::Transcript => is_agent && was_shown,
            }
    }

    fn explain(&self, gap: Gap) -> Reason {
        let name = self.scan.name();
        let (message, hint) = match gap {
            Gap::LfsPointer => (
                format!("These are Git LFS pointers, so {name} was not given their content."),
                "Keep them in git itself, or add them to `exclude` in the base's policy.".into(),
            ),
            Gap::Skipped(words) => (
                format!("{name} says that it could not parse these files, or skipped them: {words}"),
                "Correct their syntax or update the scanner. If they are not for it, leave them out of its `paths`."
                    .into(),
            ),
            Gap::ProbeMissed => self.probes.explain(),
            Gap::Unseen if self.scan.scanner.is_agent() => self.explain_unshown(),
            Gap::Unseen => self.explain_unread(),
        };
        Reason::new(Code::CoverageMissing, message, hint)
    }

    fn explain_unshown(&self) -> (String, String) {
        let name = self.scan.name();
        match self.scan.observed.transcript {
            None => (
                format!("{name} left no readable transcript, so nothing shows that an agent saw these files."),
                "Keep .state/agents.db in the run's folder until it is signed; artifact uploads drop hidden files."
                    .into(),
            ),
            Some(_) => (
                format!("{name}'s agents were shown less than {PERCENT_SHOWN}% of the changed lines of these files."),
                "Scan again, with {instruction} as Strix's --instruction. A file that is not text belongs in `exclude`."
                    .into(),
            ),
        }
    }

    fn explain_unread(&self) -> (String, String) {
        let name = self.scan.name();
        if self.scan.scanner.rule.coverage.len() < CoverageSource::ALL.len() {
            return (
                format!("Nothing that the policy accepts shows that {name} looked at these files."),
                "Compare the scanner's `coverage` in the policy with the evidence that this scanner can give.".into(),
            );
        }
        let hint = match self.scan.observed.reads.as_ref().map(|reads| &reads.gap) {
            None => {
                "Reads were not watched. Scan with `scanseal run` on Linux, or have the scanner list its files.".into()
            }
            Some(Some(gap)) => format!("Some reads were missed: {gap}."),
            Some(None)
                if self.read.is_empty() && self.scan.declared.is_empty() && self.scan.with_findings.is_empty() =>
            {
                "It read none of the files. Check that it is given {scope}, and has rules for them.".into()
            }
            Some(None) => "Check the scanner's ignore files, size limits, cache and rules. If these files are not for \
                           it, narrow its `paths` or add them to `exclude` in the base's policy."
                .into(),
        };
        (format!("Nothing shows that {name} looked at these files."), hint)
    }
}
