//! A run's tables of files and base folders.

use std::collections::HashMap;
use std::sync::Arc;

use super::model::{self, Artifact, ArtifactLocation};
use crate::json::Text;
use crate::place::{Form, Place, is_absolute};

/// Bases may refer to one another, also in a circle.
const LONGEST_CHAIN: usize = 16;

pub(super) struct Files<'a> {
    artifacts: &'a [Artifact],
    bases: HashMap<&'a [u8], Arc<[u8]>>,
    form: Form,
}

impl<'a> Files<'a> {
    pub(super) fn of(run: &'a model::Run, form: Form) -> Self {
        let mut bases = HashMap::new();
        if let Some(table) = &run.original_uri_base_ids {
            bases.extend(table.keys().map(|id| (&*id.0, base_uri(table, id).into())));
        }
        Self { artifacts: run.artifacts.as_deref().unwrap_or_default(), bases, form }
    }

    /// Looks up a place's artifact and base. A base that the run never defines is the scanned folder.
    pub(super) fn resolve(&self, mut place: Place) -> Option<Place> {
        if let Some(index) = model::artifact_index(&place) {
            let location = self.artifacts.get(index)?.location.as_ref().filter(|location| location.uri.is_some())?;
            place = location.place()?.at(place.line, place.end_line);
        }
        let base = place.base.and_then(|id| self.bases.get(&*id)).filter(|uri| !uri.is_empty()).cloned();
        Some(Place { base, form: self.form, ..place })
    }

    /// The artifacts that the tool was told to scan. One with no role may only have been mentioned.
    pub(super) fn analysis_targets(&self) -> impl Iterator<Item = Place> {
        let is_target =
            |artifact: &&Artifact| artifact.roles.iter().flatten().any(|role| &*role.0 == b"analysisTarget");
        self.artifacts
            .iter()
            .filter(is_target)
            .filter_map(|artifact| self.resolve(artifact.location.as_ref()?.place()?))
    }
}

fn base_uri(table: &HashMap<Text, ArtifactLocation>, id: &Text) -> Vec<u8> {
    let chain = std::iter::successors(table.get(id), |base| table.get(base.uri_base_id.as_ref()?));
    let mut uri = Vec::new();
    for folder in chain.take(LONGEST_CHAIN).filter_map(|base| base.uri.as_ref()).filter(|uri| !uri.0.is_empty()) {
        let separator: &[u8] = if folder.0.ends_with(b"/") { b"" } else { b"/" };
        uri = [&folder.0, separator, &uri].concat();
        if is_absolute(&uri) {
            break;
        }
    }
    uri
}
