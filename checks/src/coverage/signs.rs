//! What speaks for and against one scan having analysed one file.

use std::collections::{HashMap, HashSet};

use scanseal_schemas::RepoPath;
use scanseal_schemas::manifest::{Entry, Role};
use scanseal_schemas::observations::Exposure;
use scanseal_schemas::verdict::{Code, CoverageSource, Reason};

use crate::facts::{Quoted, Scan};
use crate::probes::{ProbeResult, Probes};

const PERCENT_SHOWN: u64 = Exposure::PERCENT_SHOWN;

/// Why a file is not covered.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Gap {
    LfsPointer,
    /// With the scanner's words.
    Skipped(String),
    ProbeMissed,
    Unseen,
    /// An agent was shown it, and left it out of its answer.
    Unanswered,
    Misquoted,
}

pub(super) struct Covered {
    pub(super) evidence: Vec<CoverageSource>,
    pub(super) is_probed: bool,
}

/// Everything that speaks for or against one scan having analysed a file.
pub(super) struct Signs<'a> {
    pub(super) scan: &'a Scan,
    read: HashSet<&'a RepoPath>,
    shown: HashMap<&'a RepoPath, &'a Exposure>,
    pub(super) skipped: HashMap<&'a RepoPath, &'a String>,
    said_scanned: HashSet<&'a RepoPath>,
    probes: Probes<'a>,
}

impl<'a> Signs<'a> {
    pub(super) fn of(scan: &'a Scan) -> Self {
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

    pub(super) fn cover(&self, entry: &Entry) -> Result<Covered, Gap> {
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
            None if self.scan.scanner.answers() && self.quoted(path).is_none() => Err(Gap::Unanswered),
            None if self.quoted(path) == Some(Quoted::Falsely) => Err(Gap::Misquoted),
            None if probe == ProbeResult::Missed => Err(Gap::ProbeMissed),
            None => Ok(Covered { evidence, is_probed: probe == ProbeResult::Reported }),
        }
    }

    /// Whether it looked at a file that it did not have to cover. For an agent, a blank one counts only if all are.
    pub(super) fn has_looked_at(&self, path: &RepoPath) -> bool {
        let scanner = &self.scan.scanner;
        if !scanner.is_agent() {
            return self.read.contains(path) || self.is_declared(path);
        }
        let exposure = self.shown.get(path);
        if exposure.is_some_and(|file| file.lines == 0) {
            let mut left = self.scan.manifest.files.iter().filter(|entry| entry.role == Role::Context);
            return left.all(|entry| self.shown.get(&entry.path).is_none_or(|file| file.lines == 0));
        }
        let was_shown = exposure.is_some_and(|file| file.shown > 0) || self.supports(CoverageSource::Observed, path);
        was_shown && (!scanner.answers() || self.quoted(path) == Some(Quoted::Truly))
    }

    fn quoted(&self, path: &RepoPath) -> Option<Quoted> {
        self.scan.answer.as_ref()?.quoted.get(path).copied()
    }

    fn is_declared(&self, path: &RepoPath) -> bool {
        self.scan.declared.contains(path) || self.scan.with_findings.contains(path)
    }

    fn supports(&self, source: CoverageSource, path: &RepoPath) -> bool {
        let is_agent = self.scan.scanner.is_agent();
        let was_shown = self.shown.get(path).is_some_and(|file| file.is_enough());
        let is_compacted = self.scan.observed.transcript.as_ref().is_some_and(|transcript| transcript.compacted);
        // One `grep -r` reads everything, so an agent's read counts only if the policy asks for that, and only where
        // the transcript may have lost its past.
        let reads_count = !is_agent || (self.scan.scanner.lists_observed && is_compacted && !was_shown);
        // semgrep opens a file with no extension to see what it is, and may then not scan it.
        let was_passed_over = self.scan.lists_every_file && !self.is_declared(path);
        !was_passed_over
            && match source {
                CoverageSource::Observed => reads_count && self.read.contains(path),
                CoverageSource::Declared => !is_agent && self.is_declared(path),
                CoverageSource::Transcript => is_agent && was_shown,
            }
    }

    pub(super) fn explain(&self, gap: Gap) -> Reason {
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
            Gap::Unanswered => (
                format!("{name} was shown these files, but its answer leaves them out."),
                "Scan again. With `passes = 3`, it is sent back for what it skipped.".into(),
            ),
            Gap::Misquoted => (
                format!("{name}'s answer quotes no changed line of these files."),
                "Scan again, with {instruction} as its prompt. If this keeps happening, set `passes = 3`, or use a \
                 stronger model."
                    .into(),
            ),
            Gap::Unseen if self.scan.scanner.answers() => self.explain_unshown_to_model(),
            Gap::Unseen if self.scan.scanner.is_agent() => self.explain_unshown_to_strix(),
            Gap::Unseen => self.explain_unread(),
        };
        Reason::new(Code::CoverageMissing, message, hint)
    }

    fn explain_unshown_to_model(&self) -> (String, String) {
        let name = self.scan.name();
        match self.scan.observed.transcript {
            None => (
                format!("{name} left no session file, so nothing shows that its model saw these files."),
                "Start it with its home in {state}, as the built-in `env` does, and let it save its session.".into(),
            ),
            Some(_) => (
                format!("{name}'s model was shown {}.", too_little()),
                "Scan again. With `passes = 3`, it is sent back for what it skipped. That cannot help with a file that \
                 the program will not show as text, such as a notebook in Claude Code. Put that in the scanner's `exclude`."
                    .into(),
            ),
        }
    }

    fn explain_unshown_to_strix(&self) -> (String, String) {
        let name = self.scan.name();
        match self.scan.observed.transcript {
            None => (
                format!("{name} left no readable transcript, so nothing shows that an agent saw these files."),
                "Keep .state/agents.db in the run's folder until it is signed; artifact uploads drop hidden files."
                    .into(),
            ),
            Some(_) => (
                format!("{name}'s agents were shown {}.", too_little()),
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

fn too_little() -> String {
    format!("less than {PERCENT_SHOWN}% of the changed lines of these files, or missed a removal or a long line")
}
