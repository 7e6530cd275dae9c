//! Turns results into records. Rules and artifacts may follow the results, so it takes two steps.

use std::collections::HashSet;
use std::fmt;

use scanseal_schemas::verdict::Severity;
use serde::{Deserialize, Deserializer, de};

use super::Facts;
use super::files::Files;
use super::model::{Location, Message, SarifResult};
use super::rules::{RuleIndex, Rules};
use crate::json::text_of;
use crate::record::RELATED_PLACES;
use crate::text::{headline, short};
use crate::{Place, Profile, Record};

/// Bounds memory against a file of nothing but tiny results.
const MAX_FINDINGS: usize = 2_000_000;
const KINDS_THAT_ARE_NOT_FINDINGS: [&str; 5] = ["pass", "notApplicable", "informational", "review", "open"];
const NO_RULE: &str = "no-rule";

/// The findings of a run, still without what they inherit.
#[derive(Default)]
pub(super) struct Results {
    records: Vec<Record>,
    ratings: Vec<Rating>,
    strix_ids: Vec<(usize, String)>,
}

/// What a result itself says of its severity.
struct Rating {
    score: Option<Severity>,
    level: Option<Severity>,
    index: RuleIndex,
}

impl<'de> Deserialize<'de> for Results {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_seq(Results::default())
    }
}

impl<'de> de::Visitor<'de> for Results {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an array of results")
    }

    fn visit_seq<A: de::SeqAccess<'de>>(mut self, mut results: A) -> Result<Self, A::Error> {
        while let Some(result) = results.next_element::<SarifResult>()? {
            if is_finding(&result) {
                self.add(result);
            }
            if self.records.len() > MAX_FINDINGS {
                return Err(de::Error::custom(format!("a run is over the limit of {MAX_FINDINGS} findings")));
            }
        }
        Ok(self)
    }
}

fn is_finding(result: &SarifResult) -> bool {
    !KINDS_THAT_ARE_NOT_FINDINGS.contains(&&*text_of(&result.kind)) && text_of(&result.baseline_state) != "absent"
}

impl Results {
    fn add(&mut self, mut result: SarifResult) {
        let reference = result.rule.take().unwrap_or_default();
        let properties = result.properties.take().unwrap_or_default();
        let rule = short(&text_of(&result.rule_id.take().or(reference.id.clone())));
        let mut record = Record::new(rule, title_of(&result.message), Severity::Medium);
        if properties.synthetic_location != true {
            record.places = result.locations.iter().flatten().filter_map(Location::place).collect();
        }
        let target = result.analysis_target.as_ref().and_then(|target| target.place());
        if record.places.is_empty() {
            record.places.extend(target.clone());
        }
        record.places.shrink_to_fit();
        record.related = related_places(&result, target, &record.places);
        record.suppressed = is_suppressed(&result);

        let mut index = RuleIndex::of(&reference);
        index.rule = index.rule.or(result.rule_index.index());
        let mut score = properties.security_severity.0;
        if let Some(strix) = properties.strix {
            score = strix.severity.map(|level| level.0).or(score);
            self.strix_ids.extend(strix.id.map(|id| (self.records.len(), id.lossy().into_owned())));
        }
        self.ratings.push(Rating { score, level: result.level.map(|level| level.0), index });
        self.records.push(record);
    }

    pub(super) fn resolve(mut self, rules: &Rules, files: &Files, profile: &Profile, facts: &mut Facts) {
        for (record, rating) in self.records.iter_mut().zip(self.ratings) {
            let rule = rules.find(&record.rule, rating.index);
            let score = rating.score.or_else(|| rule?.properties.as_ref()?.security_severity.0);
            record.severity = score.or(rating.level).or_else(|| rules.level(rule?)).unwrap_or(Severity::Medium);
            if record.rule.is_empty() {
                record.rule = rule.and_then(|rule| rule.id.as_ref()).map_or(NO_RULE.into(), |id| short(&id.lossy()));
            }
            if record.title.is_empty() || profile.titles_are_in_rules {
                let described = rule.map(|rule| title_of(&rule.short_description)).filter(|title| !title.is_empty());
                record.title = described.unwrap_or_else(|| record.rule.clone());
            }
            for places in [&mut record.places, &mut record.related] {
                *places = std::mem::take(places).into_iter().filter_map(|place| files.resolve(place)).collect();
            }
        }
        for complaint in self.records.extract_if(.., |record| (profile.is_complaint)(record)) {
            facts.has_complaints = true;
            facts.unparsed.extend(complaint.places);
        }
        facts.records = self.records;
        facts.strix_ids = self.strix_ids;
    }
}

fn title_of(message: &Option<Message>) -> String {
    message.as_ref().map(|message| headline(&text_of(&message.text))).unwrap_or_default()
}

/// One suppression that was rejected, or is still under review, keeps the finding alive.
fn is_suppressed(result: &SarifResult) -> bool {
    let suppressions = result.suppressions.as_deref().unwrap_or_default();
    !suppressions.is_empty() && suppressions.iter().all(|one| matches!(&*text_of(&one.status), "" | "accepted"))
}

/// Past the bound, only a place in another file is added: the step in a changed file must not be the one dropped.
fn related_places(result: &SarifResult, target: Option<Place>, own: &[Place]) -> Vec<Place> {
    let threads = result.code_flows.iter().flatten().flat_map(|flow| flow.thread_flows.iter().flatten());
    let steps = threads.flat_map(|thread| thread.locations.iter().flatten()).filter_map(|step| step.location.as_ref());
    let locations = result.related_locations.iter().flatten().chain(steps);
    let mut candidates = locations.filter_map(Location::place).chain(target).peekable();
    let mut related = Vec::new();
    if candidates.peek().is_none() {
        return related;
    }
    let mut seen: HashSet<Place> = own.iter().cloned().collect();
    let mut files = HashSet::new();
    for place in candidates {
        let is_new_file = files.insert((place.spelling.clone(), place.base.clone()));
        if (is_new_file || related.len() < RELATED_PLACES) && seen.insert(place.clone()) {
            related.push(place);
        }
    }
    related.shrink_to_fit();
    related
}
