//! Reduces an agent's records to its answer, and to how much of each file it was shown. The records are never kept.

use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use anyhow::Result;
use scanseal_ledger::scope::path_below;
use scanseal_scanners::agent::{Program, Quotable, RecordReader, conclude, is_session_file};
use scanseal_scanners::transcript::{Event, Meter};
use scanseal_scanners::{Locator, Record};
use scanseal_schemas::answer::FILE_NAME;
use scanseal_schemas::observations::{RejectedFile, Transcript};
use scanseal_schemas::policy::definition::OutputFormat;
use scanseal_schemas::receipt::FileKind;
use scanseal_schemas::{RepoPath, Sha256, Sha256Hasher, limits, to_json};
use walkdir::WalkDir;

use crate::draft::Hashed;
use crate::outputs::open_regular;
use crate::{Draft, Target};

/// Where one start's records lie.
pub(crate) struct Records {
    pub(crate) format: OutputFormat,
    pub(crate) stdout: File,
    /// Oldest first.
    pub(crate) sessions: Vec<PathBuf>,
}

#[derive(Default)]
pub(crate) struct KeptAnswer {
    /// Absent if the records that show what the model was given are missing.
    pub(crate) transcript: Option<Transcript>,
    pub(crate) rejected: Option<RejectedFile>,
}

impl Records {
    /// Links are not followed.
    pub(crate) fn find(format: OutputFormat, mut stdout: File, state: &Path) -> io::Result<Self> {
        io::Seek::rewind(&mut stdout)?;
        let files = WalkDir::new(state).into_iter().flatten().filter(|entry| entry.file_type().is_file());
        let is_session = |path: &PathBuf| path.strip_prefix(state).is_ok_and(|path| is_session_file(format, path));
        let mut sessions = Vec::from_iter(files.map(walkdir::DirEntry::into_path).filter(is_session));
        // Their names start with the time, and a sub-agent's may lie in a folder below.
        sessions.sort_by_key(|path| (path.components().count(), path.clone()));
        Ok(Self { format, stdout, sessions })
    }

    /// Binds the answer in `folder`, unless the program left no records at all. A side scan has no try or meter.
    pub(crate) fn keep(
        self,
        mut meter: Option<Meter>,
        tree: &Path,
        draft: &mut Draft,
        folder: &str,
        of_try: Option<u32>,
    ) -> Result<KeptAnswer> {
        let rejected =
            |name: &str, why| KeptAnswer { transcript: None, rejected: Some(RejectedFile { name: name.into(), why }) };
        let mut endings = Vec::new();
        let mut emit = |event| match (event, &mut meter) {
            (Event::Ended(ending), _) => endings.push(ending),
            (event, Some(meter)) => meter.add(event),
            (_, None) => {}
        };
        let (program, sha256) = match self.read(&mut emit) {
            Ok((Some(program), sha256)) => (program, sha256),
            Ok((None, _)) => return Ok(KeptAnswer::default()),
            Err(error) => return Ok(rejected("transcript", format!("could not be read: {error}"))),
        };
        let answer = to_json(&conclude(self.format, program, &endings, &|path| content_of(tree, path), contents(tree)));
        let name = draft.free_name(folder, FILE_NAME);
        if answer.len() as u64 > FileKind::Report.limit() {
            return Ok(rejected(&name, format!("is over the limit of {}", limits::describe(FileKind::Report.limit()))));
        }
        draft.bind(&name, FileKind::Report, of_try, &answer[..])?;
        let is_complete = !self.sessions.is_empty() || !self.format.keeps_sessions();
        Ok(KeptAnswer {
            transcript: meter.filter(|_| is_complete).map(|meter| meter.transcript(sha256)),
            rejected: None,
        })
    }

    /// Also gives the digest of all the files, one after the other.
    fn read(&self, emit: &mut dyn FnMut(Event)) -> io::Result<(Option<Program>, Sha256)> {
        let mut reader = RecordReader::new(self.format, emit);
        let mut hasher = Sha256Hasher::default();
        for path in &self.sessions {
            reader.read_session(Hashed { source: open_regular(path)?, hasher: &mut hasher })?;
        }
        reader.read_stdout(Hashed { source: &self.stdout, hasher: &mut hasher })?;
        Ok((reader.finish(), hasher.finish()))
    }
}

/// The file of the tree that a model names, by a path that is absolute or relative to the tree.
fn content_of(tree: &Path, spelling: &str) -> Option<Vec<u8>> {
    let relative = Path::new(spelling).strip_prefix(tree).unwrap_or(spelling.trim_start_matches("./").as_ref());
    let path = Some(RepoPath::new(relative.as_os_str().as_encoded_bytes())).filter(RepoPath::is_safe)?;
    read(&path_below(tree, &path))
}

/// The path and content of every file of the tree, one file at a time.
fn contents(tree: &Path) -> impl Iterator<Item = Vec<u8>> {
    let files = WalkDir::new(tree).into_iter().flatten().filter(|entry| entry.file_type().is_file());
    files.map(|file| [file.path().as_os_str().as_encoded_bytes(), &read(file.path()).unwrap_or_default()].concat())
}

fn read(path: &Path) -> Option<Vec<u8>> {
    let mut content = Vec::new();
    open_regular(path).ok()?.take(limits::SARIF_BYTES).read_to_end(&mut content).ok()?;
    Some(content)
}

/// A finding on the line where the verifier will put it, or `None` if its quote is false.
pub(crate) fn placed(target: &Target, locator: &Locator, record: &Record) -> Result<Option<Record>> {
    let mut record = record.clone();
    let Some(place) = record.places.first_mut() else { return Ok(None) };
    let entry = locator.candidates(place).first().and_then(|path| target.scope.manifest.given_entry(path));
    let Some(changed) = entry.map(|entry| target.git.changed_lines(entry)).transpose()?.flatten() else {
        return Ok(None);
    };
    place.line = Quotable::new(changed.content(), changed.numbers_that_block()).line_of(&place.quote(), place.line);
    Ok(place.line.is_some().then_some(record))
}
