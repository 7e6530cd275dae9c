//! The few parts of SARIF that are read.

use scanseal_schemas::verdict::Severity;
use serde::Deserialize;
use serde::de::IgnoredAny;

use super::bag::Bag;
use crate::json::{Count, List, Loose, Members, Text};
use crate::place::Place;
use crate::record::{severity_named, severity_scored};
use crate::text::cut;

const SNIPPET_BYTES: usize = 128;

/// Templates for messages, by id.
pub(super) type MessageStrings = Loose<Members<Loose<Content>>>;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Run<Results> {
    pub(super) tool: Tool,
    pub(super) results: Option<Results>,
    pub(super) invocations: List<Invocation>,
    pub(super) artifacts: List<Artifact>,
    pub(super) original_uri_base_ids: Option<Members<ArtifactLocation>>,
    pub(super) external_property_file_references: Option<ExternalFiles>,
    #[serde(default)]
    pub(super) properties: Loose<Bag>,
}

#[derive(Deserialize)]
pub(super) struct ExternalFiles {
    results: List<IgnoredAny>,
}

impl ExternalFiles {
    pub(super) fn hold_results(&self) -> bool {
        !self.results.is_empty()
    }
}

#[derive(Deserialize)]
pub(super) struct Tool {
    pub(super) driver: Component,
    pub(super) extensions: List<Component>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Component {
    pub(super) name: Text,
    pub(super) version: Option<Text>,
    pub(super) semantic_version: Option<Text>,
    pub(super) rules: List<Descriptor>,
    pub(super) notifications: List<Descriptor>,
    #[serde(default)]
    pub(super) global_message_strings: MessageStrings,
}

/// A rule, or a kind of notification.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Descriptor {
    pub(super) id: Option<Text>,
    pub(super) short_description: Option<Content>,
    #[serde(default)]
    pub(super) message_strings: MessageStrings,
    pub(super) default_configuration: Option<Configuration>,
    pub(super) properties: Option<Properties>,
}

#[derive(Deserialize)]
pub(super) struct Configuration {
    pub(super) level: Option<Level>,
}

/// A level that cannot be understood is high, so that a misspelling never hides a finding.
#[derive(Clone, Copy, Deserialize)]
#[serde(from = "Text")]
pub(super) struct Level(pub(super) Severity);

impl From<Text> for Level {
    fn from(word: Text) -> Self {
        Self(severity_named(&word.lossy()).unwrap_or(Severity::High))
    }
}

/// `security-severity`: a CVSS score as a string or a number, or a word.
#[derive(Clone, Copy, Default, Deserialize)]
#[serde(from = "Loose")]
pub(super) struct Score(pub(super) Option<Severity>);

impl From<Loose> for Score {
    fn from(value: Loose) -> Self {
        Self(value.number().map_or_else(|| severity_named(value.text()?), severity_scored))
    }
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Properties {
    #[serde(rename = "security-severity")]
    pub(super) security_severity: Score,
    /// Strix's mark on the location that it makes up for a finding that has none.
    pub(super) synthetic_location: Loose,
    pub(super) strix: Option<StrixProperties>,
}

#[derive(Deserialize)]
pub(super) struct StrixProperties {
    pub(super) id: Option<Text>,
    pub(super) severity: Option<Level>,
}

/// A description, a template or a snippet.
#[derive(Deserialize)]
pub(super) struct Content {
    pub(super) text: Option<Text>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Message {
    pub(super) text: Option<Text>,
    pub(super) markdown: Loose,
    /// Names a template, in place of `text`.
    pub(super) id: Loose,
    pub(super) arguments: Loose<IgnoredAny, Loose>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct Reference {
    pub(super) id: Option<Text>,
    pub(super) index: Count,
    pub(super) tool_component: Option<ComponentReference>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct ComponentReference {
    pub(super) index: Count,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Invocation {
    pub(super) execution_successful: Option<bool>,
    pub(super) tool_execution_notifications: List<Notification>,
    pub(super) tool_configuration_notifications: List<Notification>,
    pub(super) rule_configuration_overrides: List<Override>,
    #[serde(default)]
    pub(super) properties: Loose<Bag>,
}

#[derive(Deserialize)]
pub(super) struct Override {
    pub(super) descriptor: Reference,
    pub(super) configuration: Configuration,
}

#[derive(Deserialize)]
pub(super) struct Notification {
    pub(super) descriptor: Option<Reference>,
    pub(super) level: Option<Level>,
    pub(super) message: Option<Message>,
    pub(super) locations: List<Location>,
    #[serde(default)]
    pub(super) exception: Loose<Exception>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Exception {
    pub(super) message: Loose,
}

#[derive(Deserialize)]
pub(super) struct Artifact {
    pub(super) location: Option<ArtifactLocation>,
    pub(super) roles: List<Text>,
    #[serde(default)]
    pub(super) description: Loose<Content>,
    #[serde(default)]
    pub(super) properties: Loose<Box<Bag>>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct ArtifactLocation {
    pub(super) uri: Option<Text>,
    pub(super) uri_base_id: Option<Text>,
    pub(super) index: Count,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Location {
    physical_location: Option<PhysicalLocation>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct PhysicalLocation {
    artifact_location: Option<ArtifactLocation>,
    region: Option<Region>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Region {
    start_line: Count,
    end_line: Count,
    snippet: Loose<Content>,
}

/// Marks a spelling as an index into `artifacts`. No file name holds a NUL.
const BY_INDEX: &str = "\0artifact ";

impl ArtifactLocation {
    /// The place as far as it is known before the run's tables have been read: `base` holds the base's id, and an
    /// index stands in for a missing URI. `Files::resolve` settles both.
    pub(super) fn place(&self) -> Option<Place> {
        let spelling = match self.uri.as_ref().filter(|uri| !uri.0.is_empty()) {
            Some(uri) => uri.0.clone(),
            None => format!("{BY_INDEX}{}", self.index.0?).into_bytes().into(),
        };
        let base = self.uri_base_id.as_ref().map(|id| id.0[..].into());
        Some(Place { spelling, base, ..Place::of_path("") })
    }
}

/// The index of the artifact that an unresolved place stands for.
pub(super) fn artifact_index(place: &Place) -> Option<usize> {
    str::from_utf8(place.spelling.strip_prefix(BY_INDEX.as_bytes())?).ok()?.parse().ok()
}

impl Location {
    pub(super) fn place(&self) -> Option<Place> {
        let physical = self.physical_location.as_ref()?;
        let place = physical.artifact_location.as_ref()?.place()?;
        Some(match &physical.region {
            Some(region) => place.at(region.start_line.0, region.end_line.0),
            None => place,
        })
    }

    pub(super) fn place_with_snippet(&self) -> Option<Place> {
        let region = self.physical_location.as_ref()?.region.as_ref();
        let text = region.and_then(|region| region.snippet.object()?.text.as_ref());
        Some(Place { snippet: text.map(|text| cut(&text.0, SNIPPET_BYTES).into()), ..self.place()? })
    }
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct SarifResult {
    pub(super) rule_id: Option<Text>,
    pub(super) rule_index: Count,
    pub(super) rule: Option<Reference>,
    pub(super) kind: Option<Text>,
    pub(super) baseline_state: Option<Text>,
    pub(super) level: Option<Level>,
    pub(super) message: Option<Message>,
    pub(super) locations: List<Location>,
    pub(super) analysis_target: Option<ArtifactLocation>,
    pub(super) related_locations: List<Location>,
    pub(super) code_flows: List<CodeFlow>,
    pub(super) suppressions: List<Suppression>,
    pub(super) fingerprints: Loose<Members<Loose>>,
    pub(super) partial_fingerprints: Loose<Members<Loose>>,
    pub(super) properties: Option<Properties>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct CodeFlow {
    pub(super) thread_flows: List<ThreadFlow>,
}

#[derive(Deserialize)]
pub(super) struct ThreadFlow {
    pub(super) locations: List<Step>,
}

#[derive(Deserialize)]
pub(super) struct Step {
    pub(super) location: Option<Location>,
}

#[derive(Deserialize)]
pub(super) struct Suppression {
    /// Drafts of the standard called it `state`, and some tools still do.
    #[serde(alias = "state")]
    pub(super) status: Option<Text>,
}
