//! A run's tables of files and base folders.

use std::collections::HashMap;
use std::sync::Arc;

use scanseal_schemas::policy::definition::Spelling;

use super::bag::says_skipped;
use super::model::{self, Artifact, ArtifactLocation};
use crate::admission::Words;
use crate::budget::{self, Exceeded};
use crate::facts::Facts;
use crate::json::{Text, text_of};
use crate::place::{Extent, Place, is_absolute};
use crate::redact::excerpt;

/// Bases may refer to one another, also in a circle.
const LONGEST_CHAIN: usize = 16;
/// Four times the longest path. Every place under a base is joined to it, so its length must be bounded.
const BASE_BYTES: usize = 16 * 1024;
/// What a base costs in the tables beside its URI.
const BASE_COST: usize = 160;

pub(super) struct Files<'a> {
    artifacts: &'a [Artifact],
    bases: HashMap<&'a [u8], Arc<[u8]>>,
    form: Spelling,
}

impl<'a> Files<'a> {
    /// The error completes a sentence that starts with the file's name.
    pub(super) fn of<R>(run: &'a model::Run<R>, form: Spelling) -> Result<Self, String> {
        let members = run.original_uri_base_ids.as_ref().map_or(&[][..], |members| &members.0);
        budget::spend(members.len() * BASE_COST)?;
        let table: HashMap<&Text, &ArtifactLocation> = members.iter().map(|(id, base)| (id, base)).collect();
        let mut bases = HashMap::new();
        for (id, _) in members {
            let uri = base_uri(&table, id).ok_or("has a base URI that is over the limit of 16 KiB")?;
            budget::spend(uri.len())?;
            bases.insert(&*id.0, uri.into());
        }
        Ok(Self { artifacts: &run.artifacts, bases, form })
    }

    /// Looks up a place's artifact and base. A base that the run never defines is the scanned folder.
    fn resolve(&self, mut place: Place) -> Option<Place> {
        if let Some(index) = model::artifact_index(&place) {
            let location = self.artifacts.get(index)?.location.as_ref().filter(|location| location.uri.is_some())?;
            place = Place { snippet: place.snippet, ..location.place()?.at(place.line, place.end_line) };
        }
        let base = place.base.and_then(|id| self.bases.get(&*id)).filter(|uri| !uri.is_empty()).cloned();
        Some(Place { base, form: self.form, ..place })
    }

    /// Resolves places, and pays for the names that they take from the artifacts.
    pub(super) fn resolve_all(&self, places: Vec<Place>) -> Result<Vec<Place>, Exceeded> {
        let resolve = |place: Place| {
            let length = place.spelling.len();
            let place = self.resolve(place)?;
            Some(budget::spend(place.spelling.len().saturating_sub(length)).map(|()| place))
        };
        places.into_iter().filter_map(resolve).collect()
    }

    /// Adds the artifacts that were skipped, and those that the tool was told to scan. One with no role may only have
    /// been mentioned.
    pub(super) fn add_artifacts(&self, facts: &mut Facts) -> Result<(), Exceeded> {
        for artifact in self.artifacts {
            let place = || self.resolve(artifact.location.as_ref()?.place()?);
            if let Some(why) = why_skipped(artifact) {
                facts.skip(place().map(|place| place.with_extent(Extent::FileOrFolder)), &why)?;
            } else if artifact.roles.iter().any(|role| &*role.0 == b"analysisTarget") {
                place().map_or(Ok(()), |place| facts.declare(place))?;
            }
        }
        Ok(())
    }
}

fn why_skipped(artifact: &Artifact) -> Option<String> {
    let by_role = || artifact.roles.iter().map(Text::lossy).find(|role| role != "analysisTarget" && says_skipped(role));
    let by_description = || {
        let description = artifact.description.object().map(|content| text_of(&content.text));
        description.filter(|text| Words::of(text).admit_giving_up())
    };
    let by_properties = artifact.properties.object().and_then(|bag| bag.why_skipped());
    by_properties.or_else(|| Some(excerpt(by_role().or_else(by_description)?.as_bytes())))
}

/// Absent if it is too long.
fn base_uri(table: &HashMap<&Text, &ArtifactLocation>, id: &Text) -> Option<Vec<u8>> {
    let chain = std::iter::successors(table.get(id), |base| table.get(base.uri_base_id.as_ref()?));
    let mut uri = Vec::new();
    for folder in chain.take(LONGEST_CHAIN).filter_map(|base| base.uri.as_ref()).filter(|uri| !uri.0.is_empty()) {
        if folder.0.len() + uri.len() > BASE_BYTES {
            return None;
        }
        let separator: &[u8] = if folder.0.ends_with(b"/") { b"" } else { b"/" };
        uri = [&folder.0, separator, &uri].concat();
        if is_absolute(&uri) {
            break;
        }
    }
    Some(uri)
}
