//! What the fuzz targets share.

use std::io::{self, Read};

use scanseal_scanners::agent::Quotable;
use scanseal_scanners::{Locator, Scan, finding_set};
use scanseal_schemas::answer::{AnswerFile, Conclusion};
use scanseal_schemas::receipt::{BoundFile, Contents, FileKind};
use scanseal_schemas::{RepoPath, Sha256, to_json};

struct Files<'a>(&'a [(String, FileKind, &'a [u8])]);

impl Contents for Files<'_> {
    fn open(&self, file: &BoundFile) -> io::Result<Box<dyn Read + '_>> {
        let (_, _, bytes) = self.0.iter().find(|(name, ..)| *name == file.name).ok_or(io::ErrorKind::NotFound)?;
        Ok(Box::new(*bytes))
    }
}

pub fn locator() -> Locator {
    Locator::new("/scan/vulnerable", &["src/api/upload.py", "src/d\u{e4}ta loader.py"].map(RepoPath::new))
}

/// Reads a scanner's files, and uses the result as the verifier does.
pub fn read(files: &[(String, FileKind, &[u8])]) -> Scan {
    let bind = |(name, kind, bytes): &(String, FileKind, &[u8])| BoundFile {
        name: name.clone(),
        kind: *kind,
        of_try: Some(1),
        size: bytes.len() as u64,
        sha256: Sha256([0; 32]),
    };
    let bound: Vec<_> = files.iter().map(bind).collect();
    let scan = scanseal_scanners::read(&bound.iter().collect::<Vec<_>>(), &Files(files));
    assert_eq!(
        finding_set(1, "/scope", None, &scan.records),
        finding_set(1, "/scope", None, scan.records.iter().rev())
    );
    let locator = locator();
    for place in scan.records.iter().flat_map(|record| &record.places).chain(&scan.declared).chain(&scan.unparsed) {
        let candidates = locator.candidates(place);
        assert!(locator.certain(place).is_none_or(|file| candidates == [file]), "{place}");
    }
    scan
}

/// Checks an agent's answer, and looks its quotes up in `code` as the verifier does.
pub fn check_answer(answer: &AnswerFile, code: &str) {
    assert!(answer.conclusion == Conclusion::Answered || (!answer.finished && answer.files.is_empty()));
    assert_eq!(serde_json::from_slice::<AnswerFile>(&to_json(answer)).unwrap(), *answer);
    let quotable = Quotable::new(code.as_bytes(), vec![1]);
    for finding in &answer.findings {
        let line = quotable.line_of(&finding.quote, finding.line);
        assert_eq!(line.is_some(), quotable.holds(&finding.quote));
        assert!(line.is_none_or(|line| (1..=code.lines().count() as u64).contains(&line)));
    }
    assert!(answer.files.iter().all(|file| quotable.holds(&file.quote) || !quotable.shows_change(&file.quote)));
}
