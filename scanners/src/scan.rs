//! All that the files of one try say.

use scanseal_schemas::receipt::{BoundFile, Contents, FileKind};

use crate::{Narrative, Place, Record, Run, json, known, profile, sarif, strix};

/// The facts in a scanner's files.
#[derive(Debug, Default)]
pub struct Scan {
    pub tools: Vec<Tool>,
    /// The findings of all runs.
    pub records: Vec<Record>,
    /// Files that the scanner's program listed as scanned. The places of findings are not among them.
    pub declared: Vec<Place>,
    /// Whether `declared` is all that it scanned, so that any other file was at most opened.
    pub lists_every_file: bool,
    /// Files that it says it could not parse, or skipped.
    pub unparsed: Vec<Place>,
    pub faults: Vec<Fault>,
    /// Sentences on how Strix's files contradict each other.
    pub disagreements: Vec<String>,
    /// The report of the deciding Strix run, or else a report file.
    pub narrative: Option<Narrative>,
    /// Strix's runs by start time. The last one decides.
    pub runs: Vec<Run>,
    /// Sentences on why the files themselves say that the scan did not finish.
    pub(crate) failures: Vec<String>,
    /// Whether any SARIF file was read.
    pub(crate) has_sarif: bool,
    /// Whether a result was a complaint about a file, which also sets the scanner's exit code.
    pub(crate) has_complaints: bool,
}

/// A program that wrote some of the files.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Tool {
    /// As [`canonical_name`](crate::canonical_name) gives it.
    pub name: String,
    pub version: Option<String>,
}

/// A file that could not be understood.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Fault {
    pub file: String,
    /// Completes a sentence that starts with the file's name.
    pub why: String,
}

/// How a file that a scanner left in its output folder is read, if it is kept. Strix's folders are not covered.
pub fn kind_of_output(relative_name: &str) -> Option<FileKind> {
    let name = relative_name.to_ascii_lowercase();
    if name.split('/').any(|part| part == strix::RUNS_FOLDER) {
        None
    } else if name.ends_with(".sarif") || name.ends_with(".sarif.json") {
        Some(FileKind::Sarif)
    } else {
        (name.ends_with(".json") && !name.contains('/')).then_some(FileKind::FileList)
    }
}

/// Whether some JSON is a known scanner's list of files, even a broken one.
pub fn is_file_list(file: &BoundFile, contents: &dyn Contents) -> bool {
    let mut readers = known().iter().filter_map(|profile| profile.file_list);
    readers.any(|read| !matches!(read(file, contents), Ok(None)))
}

/// Reads the bound files of one try. A file that cannot be understood becomes a [`Fault`].
pub fn read(files: &[&BoundFile], contents: &dyn Contents) -> Scan {
    let of_kind = |kind| files.iter().copied().filter(move |file| file.kind == kind);
    let mut scan = Scan::default();
    strix::read(of_kind(FileKind::Strix), contents, &mut scan);
    for file in of_kind(FileKind::Sarif) {
        match sarif::read(file, contents) {
            Ok(runs) => scan.add_sarif(file, runs),
            Err(why) => scan.add_fault(&file.name, why),
        }
    }
    for file in of_kind(FileKind::FileList) {
        scan.add_file_list(file, contents);
    }
    let mut reports = Vec::new();
    for file in of_kind(FileKind::Report) {
        match json::read_text(file, contents) {
            Ok(text) => reports.push(text),
            Err(why) => scan.add_fault(&file.name, why),
        }
    }
    if scan.runs.is_empty() && !reports.is_empty() {
        scan.narrative = Some(Narrative::from_markdown(&reports.join("\n\n")));
    }
    scan
}

impl Scan {
    pub(crate) fn add_fault(&mut self, file: &str, why: String) {
        self.faults.push(Fault { file: file.into(), why });
    }

    pub(crate) fn add_tool(&mut self, tool: Tool) {
        if !self.tools.contains(&tool) {
            self.tools.push(tool);
        }
    }

    fn add_sarif(&mut self, file: &BoundFile, runs: Vec<sarif::Facts>) {
        self.has_sarif = true;
        if runs.is_empty() {
            self.failures.push(format!("{} holds no run.", file.name));
        }
        for mut run in runs {
            if run.tool.name == strix::NAME && !self.runs.is_empty() {
                // A wrapper copied it out of a run's folder, where the same findings were read in full.
                run.records.retain(|copy| !self.records.iter().any(|record| strix::is_same_finding(record, copy)));
            } else {
                self.failures.extend(run.failure.map(|why| format!("{} {why}.", file.name)));
            }
            self.add_tool(run.tool);
            self.has_complaints |= run.has_complaints;
            self.lists_every_file |= run.lists_every_file;
            self.declared.append(&mut run.declared);
            self.unparsed.append(&mut run.unparsed);
            // Taking the list whole saves a copy of the largest thing in memory.
            if self.records.is_empty() {
                self.records = run.records;
            } else {
                self.records.append(&mut run.records);
            }
        }
    }

    /// A list counts only beside SARIF from a scanner that is known to write one.
    fn add_file_list(&mut self, file: &BoundFile, contents: &dyn Contents) {
        let reader = self.tools.iter().find_map(|tool| profile(&tool.name).file_list);
        match reader.map(|read| read(file, contents)) {
            Some(Ok(Some(mut list))) => {
                self.lists_every_file = true;
                self.declared.append(&mut list.scanned);
                self.unparsed.append(&mut list.skipped);
            }
            Some(Err(why)) => self.add_fault(&file.name, why),
            Some(Ok(None)) | None => {}
        }
    }
}
