//! A scanner's own list of the files that it scanned, in the form of semgrep's `--json-output`.

use std::collections::HashSet;

use scanseal_schemas::policy::definition::{Channel, Definition, Means};
use scanseal_schemas::receipt::{BoundFile, Contents};
use serde::Deserialize;
use serde::de::IgnoredAny;

use crate::budget::{self, Exceeded};
use crate::facts::{Facts, Remark};
use crate::json::{self, List, Loose, Text};
use crate::message::{MESSAGE_BYTES, rule_for};
use crate::place::{Extent, Place};
use crate::text::cut;

/// The reason with which a file is listed as skipped only because `errors` has an entry for it.
const HAD_AN_ERROR: &str = "analysis_failed_parser_or_internal_error";

#[derive(Deserialize)]
struct Output {
    paths: Option<Paths>,
    errors: List<Entry>,
}

#[derive(Deserialize)]
struct Paths {
    scanned: Option<List<Text>>,
    skipped: List<Entry>,
}

/// An error, or a skipped file.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Entry {
    path: Option<Text>,
    /// A name, or an array that starts with one.
    #[serde(rename = "type")]
    kind: Loose<IgnoredAny, Loose>,
    message: Option<Text>,
    reason: Loose,
}

impl Entry {
    fn remark(&self) -> Remark<'_> {
        let id = self.kind.text().or_else(|| self.kind.items().first()?.text()).or(self.reason.text());
        Remark {
            id: id.unwrap_or_default().as_bytes(),
            text: self.message.as_ref().map_or(&[], |text| cut(&text.0, MESSAGE_BYTES)),
            places: self.path.iter().map(|path| Place::of_path(&path.0)).collect(),
        }
    }
}

/// Whether some JSON is a known scanner's list of files, even a broken one.
pub fn is_file_list(file: &BoundFile, contents: &dyn Contents) -> bool {
    budget::open([file.size]);
    !matches!(parse(file, contents), Ok(None))
}

/// Other JSON is no list. The error completes a sentence that starts with the file's name.
pub(crate) fn read(file: &BoundFile, contents: &dyn Contents, scanner: &Definition) -> Result<Option<Facts>, String> {
    let Some((paths, errors)) = parse(file, contents)? else { return Ok(None) };
    Ok(Some(facts_of(paths, &errors, scanner)?))
}

fn parse(file: &BoundFile, contents: &dyn Contents) -> Result<Option<(Paths, List<Entry>)>, String> {
    let malformed = match json::parse::<Output>(file, contents, "semgrep's JSON") {
        Ok(output) => {
            return Ok(output.paths.filter(|paths| paths.scanned.is_some()).map(|paths| (paths, output.errors)));
        }
        Err(malformed) => malformed,
    };
    let is_other_json = malformed.outline.is_some_and(|outline| !outline.keys().take(2).eq(["version", "results"]));
    if is_other_json { Ok(None) } else { Err(malformed.why) }
}

fn facts_of(paths: Paths, errors: &[Entry], scanner: &Definition) -> Result<Facts, Exceeded> {
    let mut facts = Facts { lists_every_file: true, ..Facts::default() };
    for path in paths.scanned.unwrap_or_default().0 {
        facts.declare(Place::of_path(path.0))?;
    }
    // The errors are the notices of its SARIF over again, so the same rules apply.
    let mut excused = HashSet::new();
    for error in errors {
        let remark = error.remark();
        match rule_for(scanner, Channel::Notice, remark.id, remark.text) {
            Some(rule) if rule.means == Means::Harmless => excused.extend(&error.path),
            Some(rule) => facts.apply(rule, remark)?,
            None if error.path.is_some() => facts.skip_places_of(remark, Extent::File)?,
            None => {}
        }
    }
    for entry in paths.skipped.iter() {
        let Some(path) = &entry.path else { continue };
        if entry.reason.text() != Some(HAD_AN_ERROR) || !excused.contains(path) {
            facts.skip_places_of(entry.remark(), Extent::File)?;
        }
    }
    Ok(facts)
}
