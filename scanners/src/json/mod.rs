//! Streams a scanner's JSON into small structs, within the limits.

mod guard;
mod values;

use std::io::{self, BufReader, Read};

use encoding_rs_io::DecodeReaderBytesBuilder;
use scanseal_schemas::limits;
use scanseal_schemas::receipt::{BoundFile, Contents};
use serde::de::DeserializeOwned;
use serde_json::error::Category;

use self::guard::Guard;
pub(crate) use self::guard::Outline;
pub(crate) use self::values::{Count, List, Loose, Members, Text, text_of};
use crate::budget::{self, Mark};
use crate::text::short;

/// Why a file of no bytes was not read.
pub(crate) const EMPTY: &str = "is empty";
/// What a line of a report may cost, once the report has been split into sections.
const LINE_COST: usize = 64;

/// A file that could not be parsed.
pub(crate) struct Malformed {
    /// Completes a sentence that starts with the file's name.
    pub(crate) why: String,
    /// Absent if the file could not be opened.
    pub(crate) outline: Option<Outline>,
}

impl From<Malformed> for String {
    fn from(malformed: Malformed) -> Self {
        malformed.why
    }
}

/// The bytes as UTF-8, whatever their byte-order mark says.
fn decoded(bytes: impl Read) -> impl Read {
    DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(bytes)
}

/// Errors complete a sentence about the file.
fn open<'a>(file: &BoundFile, limit: u64, contents: &'a dyn Contents) -> Result<impl Read + use<'a>, String> {
    if file.size > limit {
        return Err(format!("is over the limit of {}", limits::describe(limit)));
    }
    let bytes = contents.open(file).map_err(|error| format!("cannot be read: {error}"))?;
    Ok(decoded(bytes.take(limit)))
}

/// Reads a whole report.
pub(crate) fn read_text(file: &BoundFile, contents: &dyn Contents) -> Result<String, String> {
    let mut bytes = Vec::new();
    let mut reader = open(file, limits::REPORT_BYTES, contents)?;
    reader.read_to_end(&mut bytes).map_err(|error| format!("cannot be read: {error}"))?;
    let text = String::from_utf8_lossy(&bytes).into_owned();
    // It is held as text, joined to the other reports, and again as sections.
    budget::spend(3 * text.len() + text.lines().filter(|line| !line.is_empty()).count() * LINE_COST)?;
    Ok(text)
}

/// Parses a file that should be `what`. A repeated key is an error wherever its value would be used.
pub(crate) fn parse<T: DeserializeOwned>(
    file: &BoundFile,
    contents: &dyn Contents,
    what: &str,
) -> Result<T, Malformed> {
    if file.size == 0 {
        return Err(Malformed { why: EMPTY.into(), outline: Some(Outline::default()) });
    }
    let bytes = open(file, file.kind.limit(), contents).map_err(|why| Malformed { why, outline: None })?;
    let mut guard = Guard::new(bytes);
    let before = Mark::now();
    let error = match serde_json::from_reader(BufReader::with_capacity(1 << 16, &mut guard)) {
        Ok(parsed) => return Ok(parsed),
        Err(error) => error,
    };
    let cause = short(&error.to_string());
    let why = match (budget::check(), error.classify()) {
        (Err(exceeded), _) => exceeded.to_string(),
        (_, Category::Io) => format!("cannot be read: {cause}"),
        (_, Category::Eof) => format!("is cut short: {cause}"),
        (_, Category::Syntax) => format!("is not JSON: {cause}"),
        (_, Category::Data) => format!("is not {what}: {cause}"),
    };
    before.refund();
    // What the file is may be said at its end. If that cannot be read either, the first error stands.
    let outline = if error.is_io() { guard.outline } else { guard.outline_of_all() };
    Err(Malformed { why, outline: Some(outline) })
}

/// The outline of some JSON of which only the start is at hand.
pub(crate) fn outline(start: &[u8]) -> Outline {
    Guard::new(decoded(start)).outline_of_all()
}

impl<R: Read> Guard<R> {
    fn outline_of_all(mut self) -> Outline {
        io::copy(&mut self, &mut io::sink()).ok();
        self.outline
    }
}
