//! Turns what was seen of each try into bound files, observations and a receipt.

use std::path::Path;

use anyhow::Result;
use jiff::Timestamp;
use scanseal_ledger::folder::Folder;
use scanseal_ledger::scope::{Scope, modified_files};
use scanseal_scanners::{Finish, Locator, Record, Scan, finding_set, read_console, strix};
use scanseal_schemas::manifest::{Entry, Role};
use scanseal_schemas::observations::{Console, FlaggedFinding, Method, Observed, SideScan};
use scanseal_schemas::policy::Suppressed;
use scanseal_schemas::policy::definition::Definition;
use scanseal_schemas::receipt::{Execution, FileKind, Outcome, Receipt, Runner, Scanner, Try, layout};
use scanseal_schemas::to_json;

use crate::answer::{self, KeptAnswer};
use crate::console::Log;
use crate::draft::portable;
use crate::outputs::{Outputs, open_regular};
use crate::process::Ending;
use crate::transcript::{Followed, StrixRuns, meter};
use crate::{Draft, Target, flagged};

/// How one start went.
pub(crate) struct Seen {
    pub(crate) started_at: Timestamp,
    pub(crate) ending: Ending,
    pub(crate) console: Option<Log>,
    pub(crate) outputs: Outputs,
}

pub(crate) struct Recorder<'a> {
    target: &'a Target<'a>,
    tree: &'a Path,
    draft: &'a mut Draft,
    name: Option<String>,
    tries: Vec<Try>,
    scans: Vec<Scan>,
    pub(crate) observed: Observed,
    /// What Strix's transcripts held during the try that is recorded next.
    pub(crate) followed: Followed,
}

impl<'a> Recorder<'a> {
    pub(crate) fn new(
        target: &'a Target<'a>,
        tree: &'a Path,
        scope_created_at: Timestamp,
        name: Option<String>,
        draft: &'a mut Draft,
    ) -> Self {
        let observed = Observed::new(tree.to_string_lossy().into(), scope_created_at);
        Self {
            target,
            tree,
            draft,
            name,
            tries: Vec::new(),
            scans: Vec::new(),
            observed,
            followed: Followed::default(),
        }
    }

    /// The scanner as far as it is known. Its first output may still name it.
    pub(crate) fn scanner(&self) -> Definition {
        self.target.definition(self.name.as_deref().unwrap_or_default())
    }

    /// Keeps a try's files, hashes the tree again, and says how the try ended.
    pub(crate) fn record(&mut self, mut seen: Seen) -> Result<Outcome> {
        let number = self.tries.len() as u32 + 1;
        let ended_at = Timestamp::now();
        self.observed.modified = modified_files(&self.target.scope.manifest, self.tree);
        self.observed.passed_over = std::mem::take(&mut seen.outputs.passed_over);
        let folder = if number == 1 { layout::FILES.into() } else { format!("{}/try-{number}", layout::FILES) };
        let answer = self.keep_answer(&mut seen.outputs, self.tree, &folder, Some(number))?;
        let kept = self.draft.keep(seen.outputs, &folder, Some(number))?;
        self.observed.rejected.extend(kept.rejected.into_iter().chain(answer.rejected));
        let scan = self.read_try(number);
        let scanner = self.scanner();
        self.observed.console = seen.console.as_ref().map(|log| self.read_console(log, &scanner)).unwrap_or_default();

        let run = scan.runs.last().and_then(|run| kept.runs.get(&run.folder));
        let run_log = run.and_then(|run| open_regular(&run.join(strix::LOG)).and_then(Log::read).ok());
        let tail = |log: &Option<Log>| log.as_ref().map(Log::tail).unwrap_or_default();
        let exit_code = seen.ending.exit_code();
        let is_finished = self.observed.rejected.is_empty()
            && self.observed.console.failure.is_none()
            && !matches!(scan.finish_as(&scanner, exit_code), Finish::Unfinished(_));
        let (outcome, mut excerpt) = match seen.ending {
            Ending::TimedOut => (Outcome::Timeout, None),
            Ending::Interrupted => (Outcome::Interrupted, None),
            Ending::Exited(_) if is_finished => (Outcome::Completed, None),
            Ending::Exited(_) => match scan.outage_as(&scanner, &tail(&seen.console), &tail(&run_log)) {
                Some(outage) => (outage.outcome, Some(outage.excerpt)),
                None => (Outcome::Incomplete, seen.console.as_ref().and_then(Log::last_words)),
            },
        };

        self.observed.transcript = None;
        if outcome == Outcome::Completed {
            let runs = StrixRuns {
                target: self.target,
                scanner: &scanner,
                scan: &scan,
                folders: &kept.runs,
                followed: &self.followed,
            };
            runs.measure(self.tree, &tail(&run_log), &mut self.observed)?;
        }
        if scanner.answers() {
            self.observed.transcript = answer.transcript.filter(|_| outcome == Outcome::Completed);
        }
        for (name, log) in [("console", seen.console), (strix::LOG, run_log)] {
            self.observed.logs.extend(log.map(|log| log.digest(name, number, excerpt.take())));
        }
        let model = scan.runs.last().and_then(|run| run.model.clone());
        let model = model.or_else(|| scan.review.as_ref()?.model.clone());
        self.tries.push(Try { exit_code, outcome, model: model.map(short), started_at: seen.started_at, ended_at });
        self.scans.push(scan);
        Ok(outcome)
    }

    fn keep_answer(
        &mut self,
        outputs: &mut Outputs,
        tree: &Path,
        folder: &str,
        of_try: Option<u32>,
    ) -> Result<KeptAnswer> {
        let Some(records) = outputs.records.take() else { return Ok(KeptAnswer::default()) };
        let meter = of_try.map(|_| meter(self.target, tree, &self.scanner(), &self.observed)).transpose()?;
        records.keep(meter, tree, self.draft, folder, of_try)
    }

    fn read_try(&mut self, number: u32) -> Scan {
        let files: Vec<_> = self.draft.files.iter().filter(|file| file.of_try == Some(number)).collect();
        let read = |name: &Option<String>| {
            let scanner = name.as_ref().map(|name| self.target.definition(name));
            scanseal_scanners::read_as(&files, &Folder::new(self.draft.path()), scanner.as_ref())
        };
        let scan = read(&self.name);
        if self.name.is_some() {
            return scan;
        }
        self.name = scan.tools.first().map(|tool| self.target.policy.name_for(&tool.name));
        // The policy may give that scanner habits by which its files read differently.
        if self.target.policy.scanners.is_empty() { scan } else { read(&self.name) }
    }

    fn read_console(&self, log: &Log, scanner: &Definition) -> Console {
        match log.replay().and_then(|lines| read_console(lines, scanner, &self.locator())) {
            Ok(said) => Console {
                skipped: said.skipped.into_iter().collect(),
                scanned: said.scanned.into_iter().collect(),
                unnamed_skip: said.unnamed_skip,
                failure: said.failure,
            },
            Err(error) => Console { failure: Some(format!("(it could not be read: {error})")), ..Console::default() },
        }
    }

    /// Keeps the files of a start on the probed tree or the merge base's. The verifier reads them.
    pub(crate) fn keep_side_scan(&mut self, folder: &str, tree: &Path, mut seen: Seen) -> Result<SideScan> {
        let answer = self.keep_answer(&mut seen.outputs, tree, folder, None)?;
        let mut kept = self.draft.keep(seen.outputs, folder, None)?;
        kept.rejected.extend(answer.rejected);
        let fault = match seen.ending {
            Ending::TimedOut => Some("ran out of time".into()),
            Ending::Interrupted => Some("was interrupted".into()),
            Ending::Exited(_) => kept.rejected.first().map(|file| format!("wrote {}, which {}", file.name, file.why)),
        };
        Ok(SideScan { scope_root: tree.to_string_lossy().into(), exit_code: seen.ending.exit_code(), fault })
    }

    /// Whether a finding could block, and the merge base has a file in which it could be old.
    pub(crate) fn has_something_to_compare(&self) -> bool {
        let scanner = self.scanner();
        let manifest = &self.target.scope.manifest;
        let existed = |entry: &Entry| entry.role != Role::Excluded && entry.old_blob.is_some();
        let had_its_files = manifest.files.iter().any(|entry| existed(entry) && scanner.rule.answers_for(entry));
        let locator = self.locator();
        let could_be_old = |record: &Record| {
            let files: Vec<_> = record.places.iter().flat_map(|place| locator.candidates(place)).collect();
            let is_the_canarys =
                !files.is_empty() && files.iter().all(|&path| Some(path) == self.observed.canary_path());
            !is_the_canarys
                && (had_its_files || files.iter().filter_map(|path| manifest.given_entry(path)).any(existed))
        };
        self.standing(&scanner).filter(|record| record.severity >= scanner.rule.fail_on).any(could_be_old)
    }

    /// An attachment is the caller's convenience, so one that cannot be kept costs a warning and not the receipt.
    pub(crate) fn attach(&mut self, path: &Path) -> Result<()> {
        match self.draft.read_attachment(path) {
            Ok(bytes) => {
                let name = self.draft.free_name("files/attachments", &portable(path.file_name().unwrap_or_default()));
                self.draft.bind(&name, FileKind::Attachment, None, &bytes[..])?;
            }
            Err(why) => (self.target.tell)(format!("{} was not attached: {why}", path.display())),
        }
        Ok(())
    }

    /// Binds the manifest and the observations, and states the rest. `scope` is the whole change, however little of it
    /// the scanner was given.
    pub(crate) fn finish(
        self,
        scope: &Scope,
        runner: Runner,
        confined: bool,
        version: Option<&str>,
    ) -> Result<Receipt> {
        let findings = self.flagged_findings()?;
        let Self { target, draft, mut observed, .. } = self;
        observed.flagged = flagged::files(&findings, &scope.manifest);
        observed.flagged_findings = Some(findings);
        let manifest = draft.bind(layout::MANIFEST, FileKind::Manifest, None, &to_json(&scope.manifest)[..])?.sha256;
        draft.bind(layout::OBSERVATIONS, FileKind::Observations, None, &to_json(&observed)[..])?;

        let last_run = self.scans.last().and_then(|scan| scan.runs.last());
        let stated = self.scans.iter().rev().flat_map(|scan| &scan.tools).find_map(|tool| tool.version.as_deref());
        let records = self.scans.iter().flat_map(Scan::receipt_records);
        Ok(Receipt {
            rules: scope.manifest.rules,
            repository: target.repository.clone(),
            pr: target.pr,
            run: target.run.clone(),
            change: scope.change(target.base_ref.clone(), manifest),
            scanner: Scanner {
                name: short(self.name.unwrap_or_else(|| "unknown".into())),
                version: stated.or(version).map(String::from).map(short),
                mode: last_run.and_then(|run| run.mode.clone()).map(short),
            },
            started_at: observed.scope_created_at,
            ended_at: Timestamp::now().max(observed.scope_created_at),
            files: draft.files.clone(),
            findings: finding_set(scope.manifest.rules, &observed.scope_root, observed.canary_path(), records),
            execution: Execution {
                runner,
                watched: observed.reads.as_ref().is_some_and(|reads| reads.gap.is_none() || !reads.files.is_empty()),
                confined,
                transport: last_run.and_then(|run| run.transport.clone()).map(short),
            },
            tries: self.tries,
            policy: target.policy.digest,
        })
    }

    fn flagged_findings(&self) -> Result<Vec<FlaggedFinding>> {
        let scanner = self.scanner();
        let root = &self.observed.scope_root;
        let manifest = &self.target.scope.manifest;
        if !scanner.answers() {
            return Ok(flagged::findings(self.standing(&scanner), root, manifest));
        }
        let locator = self.locator();
        let placed = self.standing(&scanner).map(|record| answer::placed(self.target, &locator, record));
        Ok(flagged::findings(placed.collect::<Result<Vec<_>>>()?.iter().flatten(), root, manifest))
    }

    fn standing(&self, scanner: &Definition) -> impl Iterator<Item = &Record> + use<'_> {
        let suppressed_counts = scanner.rule.suppressed == Suppressed::Block;
        let records = self.scans.iter().flat_map(|scan| &scan.records);
        records.filter(move |record| (suppressed_counts || !record.suppressed) && record.withdrawn.is_none())
    }

    fn locator(&self) -> Locator {
        let given = self.target.scope.manifest.written().map(|entry| &entry.path);
        Locator::new(&self.observed.scope_root, given.chain(self.observed.canary_path()))
    }
}

/// The part of a scan's method that writing its scope settles.
pub(crate) fn scope_method(scanner: &Definition) -> Method {
    Method { sees: scanner.sees, configuration: scanner.stated_configuration().to_vec(), ..Method::default() }
}

/// What a scanner says of itself must not push the receipt past its own limit.
fn short(text: String) -> String {
    text.chars().take(200).collect()
}
