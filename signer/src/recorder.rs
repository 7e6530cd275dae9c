//! Turns what was seen of each try into bound files, observations and a receipt.

use std::collections::{BTreeMap, HashMap};
use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use jiff::Timestamp;
use scanseal_ledger::folder::Folder;
use scanseal_ledger::scope::modified_files;
use scanseal_scanners::{Finish, Locator, Record, Scan, finding_set, redact, strix};
use scanseal_schemas::manifest::Manifest;
use scanseal_schemas::observations::{FlaggedFile, Observations, ObservationsFormat, RejectedFile};
use scanseal_schemas::policy::Suppressed;
use scanseal_schemas::receipt::{Execution, FileKind, Outcome, Receipt, Runner, Scanner, Try, layout};
use scanseal_schemas::{limits, to_json};

use crate::console::Log;
use crate::draft::portable;
use crate::outputs::{Outputs, open_regular};
use crate::process::Ending;
use crate::{Draft, Target, transcript};

/// How one try went.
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
    pub(crate) observations: Observations,
}

impl<'a> Recorder<'a> {
    pub(crate) fn new(
        target: &'a Target<'a>,
        tree: &'a Path,
        scope_created_at: Timestamp,
        name: Option<String>,
        draft: &'a mut Draft,
    ) -> Self {
        let observations = Observations {
            schema: ObservationsFormat::V1,
            scope_root: tree.to_string_lossy().into(),
            scope_created_at,
            nonce: None,
            expects_report: false,
            canary: None,
            reads: None,
            modified: Vec::new(),
            transcript: None,
            flagged: Vec::new(),
            rejected: Vec::new(),
            logs: Vec::new(),
        };
        Self { target, tree, draft, name, tries: Vec::new(), scans: Vec::new(), observations }
    }

    /// Keeps a try's files, hashes the tree again, and says how the try ended.
    pub(crate) fn record(&mut self, seen: Seen) -> Result<Outcome> {
        let (number, ended_at) = (self.tries.len() as u32 + 1, Timestamp::now());
        self.observations.modified = modified_files(&self.target.scope.manifest, self.tree);
        let runs = self.keep(seen.outputs, number)?;
        let files: Vec<_> = self.draft.files.iter().filter(|file| file.of_try == Some(number)).collect();
        let scan = scanseal_scanners::read(&files, &Folder::new(self.draft.path()));
        self.name = self.name.take().or_else(|| scan.tools.first().map(|tool| tool.name.clone()));

        let run = scan.runs.last().and_then(|run| runs.get(&run.folder));
        let run_log = run.and_then(|run| open_regular(&run.join(strix::LOG)).and_then(Log::read).ok());
        let tail = |log: &Option<Log>| log.as_ref().map(Log::tail).unwrap_or_default();
        let exit_code = if let Ending::Exited(code) = seen.ending { code } else { None };
        let name = self.name.as_deref().unwrap_or_default();
        let is_finished =
            self.observations.rejected.is_empty() && !matches!(scan.finish(name, exit_code), Finish::Unfinished(_));
        let (outcome, mut excerpt) = match seen.ending {
            Ending::TimedOut => (Outcome::Timeout, None),
            Ending::Interrupted => (Outcome::Interrupted, None),
            Ending::Exited(_) if is_finished => (Outcome::Completed, None),
            Ending::Exited(_) => match scan.outage(name, &tail(&seen.console), &tail(&run_log)) {
                Some(outage) => (outage.outcome, Some(outage.excerpt)),
                None => (Outcome::Incomplete, seen.console.as_ref().and_then(Log::last_words)),
            },
        };
        let finished_run = run.filter(|_| outcome == Outcome::Completed);
        self.observations.transcript =
            finished_run.map(|run| transcript::measure(self.target, run, &tail(&run_log))).transpose()?.flatten();
        for (name, log) in [("console", seen.console), (strix::LOG, run_log)] {
            self.observations.logs.extend(log.map(|log| log.digest(name, number, excerpt.take())));
        }
        let model = scan.runs.last().and_then(|run| run.model.clone());
        self.tries.push(Try { exit_code, outcome, model: model.map(short), started_at: seen.started_at, ended_at });
        self.scans.push(scan);
        Ok(outcome)
    }

    /// An attachment is the caller's convenience, so one that cannot be kept costs a warning and not the receipt.
    pub(crate) fn attach(&mut self, path: &Path) -> Result<()> {
        let read = || -> Result<Vec<u8>> {
            let mut bytes = Vec::new();
            File::open(path)?.take(limits::REPORT_BYTES + 1).read_to_end(&mut bytes)?;
            ensure!(!bytes.starts_with(b"SQLite format 3"), "a database cannot be redacted");
            let redacted = redact(&bytes);
            let size = bytes.len().max(redacted.len()) as u64;
            ensure!(size <= limits::REPORT_BYTES, "it is over the limit of {}", limits::describe(limits::REPORT_BYTES));
            ensure!(self.draft.files.len() < limits::BOUND_FILES, "the receipt has no room for more files");
            Ok(redacted)
        };
        match read() {
            Ok(bytes) => {
                let name = self.draft.free_name("files/attachments", &portable(path.file_name().unwrap_or_default()));
                self.draft.bind(&name, FileKind::Attachment, None, &bytes[..])?;
            }
            Err(why) => (self.target.tell)(format!("{} was not attached: {why}", path.display())),
        }
        Ok(())
    }

    /// Binds the manifest and the observations, and states the rest.
    pub(crate) fn finish(self, runner: Runner, confined: bool, version: Option<&str>) -> Result<Receipt> {
        let Self { target, draft, mut observations, .. } = self;
        let scope = target.scope;
        let (name, records) =
            (self.name.unwrap_or_else(|| "unknown".into()), self.scans.iter().flat_map(|scan| &scan.records));
        let suppressed_counts = target.policy.scanner(&name).is_some_and(|rule| rule.suppressed == Suppressed::Block);
        let standing = records.clone().filter(|one| (suppressed_counts || !one.suppressed) && one.withdrawn.is_none());
        observations.flagged = flagged(standing, &observations.scope_root, &scope.manifest);
        let manifest = draft.bind(layout::MANIFEST, FileKind::Manifest, None, &to_json(&scope.manifest)[..])?.sha256;
        draft.bind(layout::OBSERVATIONS, FileKind::Observations, None, &to_json(&observations)[..])?;
        let last_run = self.scans.last().and_then(|scan| scan.runs.last());
        let stated = self.scans.iter().rev().flat_map(|scan| &scan.tools).find_map(|tool| tool.version.as_deref());
        Ok(Receipt {
            rules: scope.manifest.rules,
            repository: target.repository.clone(),
            pr: target.pr,
            run: target.run.clone(),
            change: scope.change(target.base_ref.clone(), manifest),
            scanner: Scanner {
                name: short(name),
                version: stated.or(version).map(String::from).map(short),
                mode: last_run.and_then(|run| run.mode.clone()).map(short),
            },
            started_at: observations.scope_created_at,
            ended_at: Timestamp::now().max(observations.scope_created_at),
            files: draft.files.clone(),
            findings: finding_set(
                scope.manifest.rules,
                &observations.scope_root,
                observations.canary_path(),
                records.clone(),
            ),
            execution: Execution {
                runner,
                watched: observations
                    .reads
                    .as_ref()
                    .is_some_and(|reads| reads.gap.is_none() || !reads.files.is_empty()),
                confined,
                transport: last_run.and_then(|run| run.transport.clone()).map(short),
            },
            tries: self.tries,
            policy: target.policy.digest,
        })
    }

    /// Returns where each bound run folder came from.
    fn keep(&mut self, outputs: Outputs, number: u32) -> Result<HashMap<String, PathBuf>> {
        let folder = if number == 1 { layout::FILES.into() } else { format!("{}/try-{number}", layout::FILES) };
        let name_of = |path: &Path| portable(path.file_name().unwrap_or_default());
        for output in outputs.files {
            let source = if output.is_given { File::open(&output.path) } else { open_regular(&output.path) };
            self.keep_file(&self.draft.free_name(&folder, &name_of(&output.path)), output.kind, number, source)?;
        }
        let mut runs = HashMap::new();
        for run in outputs.runs {
            let record =
                self.draft.free_name(&folder, &format!("{}/{}/{}", strix::RUNS_FOLDER, name_of(&run), strix::RECORD));
            let bound = record.rsplit_once('/').map_or("", |(folder, _)| folder);
            for name in strix::KEPT.iter().filter(|name| run.join(name).symlink_metadata().is_ok()) {
                self.keep_file(&format!("{bound}/{name}"), FileKind::Strix, number, open_regular(&run.join(name)))?;
            }
            runs.insert(bound.to_owned(), run);
        }
        Ok(runs)
    }

    /// A file that cannot be kept is recorded as such, and the attempt still gets its receipt.
    fn keep_file(&mut self, name: &str, kind: FileKind, number: u32, source: io::Result<File>) -> Result<()> {
        let too_large = format!("is over the limit of {}", limits::describe(kind.limit()));
        let why = match source.and_then(|file| Ok((file.metadata()?, file))) {
            Err(error) => format!("could not be read: {error}"),
            Ok((metadata, _)) if metadata.is_dir() => "is a folder".into(),
            Ok((metadata, _)) if metadata.len() > kind.limit() => too_large,
            Ok(_) if self.draft.files.len() >= limits::BOUND_FILES => {
                format!("is past the limit of {} files in one receipt", limits::BOUND_FILES)
            }
            Ok((_, file)) => {
                if self.draft.bind(name, kind, Some(number), file.take(kind.limit() + 1))?.size <= kind.limit() {
                    return Ok(());
                }
                self.draft.unbind_last()?;
                too_large
            }
        };
        self.observations.rejected.push(RejectedFile { name: name.into(), why });
        Ok(())
    }
}

fn flagged<'a>(records: impl Iterator<Item = &'a Record>, scope_root: &str, manifest: &Manifest) -> Vec<FlaggedFile> {
    let locator = Locator::new(scope_root, manifest.admitted().map(|entry| &entry.path));
    let mut worst = BTreeMap::new();
    for record in records {
        let related = record.related.iter().filter(|_| !record.self_negating);
        for path in record.places.iter().chain(related).filter_map(|place| locator.locate(place)) {
            let severity = worst.entry(path).or_insert(record.severity);
            *severity = record.severity.max(*severity);
        }
    }
    worst.into_iter().map(|(path, severity)| FlaggedFile { path: path.clone(), severity }).collect()
}

/// What a scanner says of itself must not push the receipt past its own limit.
fn short(text: String) -> String {
    text.chars().take(200).collect()
}
