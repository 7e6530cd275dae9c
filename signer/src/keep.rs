//! Copies a scanner's outputs into the evidence folder.

use std::collections::HashMap;
use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use scanseal_scanners::{redact, strix};
use scanseal_schemas::limits;
use scanseal_schemas::observations::RejectedFile;
use scanseal_schemas::receipt::FileKind;

use crate::Draft;
use crate::draft::portable;
use crate::outputs::{Outputs, open_regular};

#[derive(Default)]
pub(crate) struct Kept {
    /// Where each bound run folder came from.
    pub(crate) runs: HashMap<String, PathBuf>,
    /// A file that cannot be kept is recorded as such, and the attempt still gets its receipt.
    pub(crate) rejected: Vec<RejectedFile>,
}

impl Draft {
    pub(crate) fn keep(&mut self, outputs: Outputs, folder: &str, of_try: Option<u32>) -> Result<Kept> {
        let name_of = |path: &Path| portable(path.file_name().unwrap_or_default());
        let mut kept = Kept::default();
        for output in outputs.files {
            let source = if output.is_given { File::open(&output.path) } else { open_regular(&output.path) };
            let name = self.free_name(folder, &name_of(&output.path));
            kept.rejected.extend(self.keep_file(name, output.kind, of_try, source)?);
        }
        for run in outputs.runs {
            let record = self.free_name(folder, &format!("{}/{}/{}", strix::RUNS_FOLDER, name_of(&run), strix::RECORD));
            let bound = record.rsplit_once('/').map_or("", |(folder, _)| folder);
            for name in strix::KEPT.iter().filter(|name| run.join(name).symlink_metadata().is_ok()) {
                let source = open_regular(&run.join(name));
                kept.rejected.extend(self.keep_file(format!("{bound}/{name}"), FileKind::Strix, of_try, source)?);
            }
            kept.runs.insert(bound.to_owned(), run);
        }
        Ok(kept)
    }

    fn keep_file(
        &mut self,
        name: String,
        kind: FileKind,
        of_try: Option<u32>,
        source: io::Result<File>,
    ) -> Result<Option<RejectedFile>> {
        let too_large = format!("is over the limit of {}", limits::describe(kind.limit()));
        let why = match source.and_then(|file| Ok((file.metadata()?, file))) {
            Err(error) => format!("could not be read: {error}"),
            Ok((metadata, _)) if metadata.is_dir() => "is a folder".into(),
            Ok((metadata, _)) if metadata.len() > kind.limit() => too_large,
            Ok(_) if self.files.len() >= limits::BOUND_FILES => {
                format!("is past the limit of {} files in one receipt", limits::BOUND_FILES)
            }
            Ok((_, file)) => {
                if self.bind(&name, kind, of_try, file.take(kind.limit() + 1))?.size <= kind.limit() {
                    return Ok(None);
                }
                self.unbind_last()?;
                too_large
            }
        };
        Ok(Some(RejectedFile { name, why }))
    }

    /// The content of a further file to keep, with its credentials redacted.
    pub(crate) fn read_attachment(&self, path: &Path) -> Result<Vec<u8>> {
        let mut bytes = Vec::new();
        File::open(path)?.take(limits::REPORT_BYTES + 1).read_to_end(&mut bytes)?;
        ensure!(!bytes.starts_with(b"SQLite format 3"), "a database cannot be redacted");
        let redacted = redact(&bytes);
        let size = bytes.len().max(redacted.len()) as u64;
        ensure!(size <= limits::REPORT_BYTES, "it is over the limit of {}", limits::describe(limits::REPORT_BYTES));
        ensure!(self.files.len() < limits::BOUND_FILES, "the receipt has no room for more files");
        Ok(redacted)
    }
}
