//! What one SARIF run, or one list of files, says.

use std::rc::Rc;

use scanseal_schemas::policy::definition::{Definition, Means, MessageRule};
use scanseal_schemas::receipt::Outcome;

use crate::budget::{self, Exceeded};
use crate::message::captured;
use crate::outage::Outage;
use crate::place::{Extent, Place};
use crate::record::{Detail, Record};
use crate::redact::excerpt;
use crate::text::short;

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

/// Something that a scanner says it did not analyse.
#[doc(hidden)]
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Skip {
    /// Absent if it did not say what. It may stand for several files, which `Locator::candidates` gives.
    pub place: Option<Place>,
    /// The scanner's own words, short and redacted.
    pub why: String,
}

impl Skip {
    /// A clause such as "it did not analyse a.py (syntax error)".
    pub(crate) fn clause(&self) -> String {
        let what = self.place.as_ref().map_or("some input".into(), |place| end_of(&place.to_string()));
        format!("it did not analyse {what} ({})", self.why.trim_end_matches(['.', ':']))
    }
}

/// A path, cut at its start if it is long, since the end names the file.
pub(crate) fn end_of(path: &str) -> String {
    const SHOWN_BYTES: usize = 160;
    let start = path.ceil_char_boundary(path.len().saturating_sub(SHOWN_BYTES));
    format!("{}{}", if start > 0 { "…" } else { "" }, short(&path[start..]))
}

#[derive(Default)]
pub(crate) struct Facts {
    /// Absent for a list of files.
    pub(crate) tool: Option<Tool>,
    /// The definition by which a run was read.
    pub(crate) scanner: Option<Rc<Definition>>,
    pub(crate) records: Vec<Record>,
    /// One for each record.
    pub(crate) details: Vec<Detail>,
    /// Strix's own id for each record that has one, by the record's position.
    pub(crate) strix_ids: Vec<(usize, String)>,
    pub(crate) reviews: Vec<Record>,
    /// Results that the definition says are not findings, but that a receipt's finding set counts.
    pub(crate) set_aside: Vec<Record>,
    pub(crate) declared: Vec<Place>,
    pub(crate) lists_every_file: bool,
    pub(crate) skips: Vec<Skip>,
    /// Whether a result was not a finding, but may have set the scanner's exit code as one does.
    pub(crate) has_complaints: bool,
    /// Why the run did not finish. It completes a sentence that starts with the file's name.
    pub(crate) failure: Option<String>,
    pub(crate) outage: Option<Outage>,
}

/// A notice, or a result that is not a finding.
pub(crate) struct Remark<'a> {
    pub(crate) id: &'a [u8],
    pub(crate) text: &'a [u8],
    pub(crate) places: Vec<Place>,
}

impl Remark<'_> {
    /// Its own words, or else its id.
    pub(crate) fn excerpt(&self) -> String {
        let words = [self.text, self.id].into_iter().find(|words| !words.trim_ascii().is_empty());
        words.map_or("no reason was given".into(), excerpt)
    }
}

impl Facts {
    /// The first cause is the most telling one.
    pub(crate) fn fail(&mut self, why: impl FnOnce() -> String) {
        self.failure.get_or_insert_with(why);
    }

    pub(crate) fn fail_for(&mut self, remark: &Remark) {
        self.fail(|| {
            let place = remark.places.first().map(|place| format!(" in {}", end_of(&place.to_string())));
            format!("reports an error{}: {}", place.unwrap_or_default(), remark.excerpt().trim_end_matches(['.', ':']))
        });
    }

    pub(crate) fn declare(&mut self, place: Place) -> Result<(), Exceeded> {
        budget::spend(place.heap_bytes())?;
        budget::push(&mut self.declared, place)
    }

    pub(crate) fn skip(&mut self, place: Option<Place>, why: &str) -> Result<(), Exceeded> {
        // A scan holds the place a second time, in `unparsed`.
        let of_place = place.as_ref().map_or(0, |place| size_of::<Place>() + 2 * place.heap_bytes());
        budget::spend(of_place + budget::block(why.len()))?;
        budget::push(&mut self.skips, Skip { place, why: why.into() })
    }

    /// Skips the files and folders that a remark is located in, or something unnamed if there are none.
    pub(crate) fn skip_places_of(&mut self, remark: Remark, extent: Extent) -> Result<(), Exceeded> {
        let why = remark.excerpt();
        if remark.places.is_empty() {
            return self.skip(None, &why);
        }
        remark.places.into_iter().try_for_each(|place| self.skip(Some(Place { snippet: None, extent, ..place }), &why))
    }

    /// Takes a remark to mean what a rule of the definition says.
    pub(crate) fn apply(&mut self, rule: &MessageRule, mut remark: Remark) -> Result<(), Exceeded> {
        remark.places.extend(captured(rule, remark.text));
        match rule.means {
            Means::Scanned => return remark.places.into_iter().try_for_each(|place| self.declare(place)),
            Means::Skipped => return self.skip_places_of(remark, Extent::FileOrFolder),
            Means::Failure => self.fail_for(&remark),
            Means::Outage => {
                self.fail_for(&remark);
                let words = String::from_utf8_lossy(if remark.text.is_empty() { remark.id } else { remark.text });
                self.outage.get_or_insert_with(|| Outage::new(Outcome::ProviderUnavailable, &words));
            }
            Means::Harmless => {}
        }
        Ok(())
    }
}
