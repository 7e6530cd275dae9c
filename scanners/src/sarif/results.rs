//! Turns results into records. Rules and artifacts may follow the results, so it takes two steps.

use std::collections::HashSet;
use std::fmt;

use scanseal_schemas::Sha256;
use scanseal_schemas::policy::definition::{Channel, Definition, Means};
use scanseal_schemas::verdict::Severity;
use serde::{Deserialize, Deserializer, de};

use super::files::Files;
use super::model::{self, Location, Message, SarifResult};
use super::rules::{RuleIndex, Rules, wording};
use crate::admission::{is_about_the_file, is_rule_of_the_parser};
use crate::budget::{self, Exceeded, Mark};
use crate::facts::{Facts, Remark};
use crate::json::{Loose, text_of};
use crate::message::rule_for;
use crate::place::{Extent, Place};
use crate::record::{Detail, RELATED_PLACES, Record, is_left_out_of_finding_set};
use crate::text::{cut, headline, short};

const NO_RULE: &str = "no-rule";
const DETAIL_BYTES: usize = 2000;
/// What a location costs while its result is converted: its place, and its entries in two hash sets.
const LOCATION_COST: usize = 5 * size_of::<Place>();
/// What semgrep writes for every result when it has no fingerprint.
const NO_FINGERPRINT: &str = "requires login";

/// The findings of a run and the results that ask for review, still without what they inherit.
#[derive(Default)]
pub(super) struct Results {
    records: Vec<Record>,
    /// One for each record.
    pending: Vec<Pending>,
}

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Finding,
    Review,
    /// No finding, but it says that its file was not analysed.
    Admission,
}

/// What a result says beside its record.
struct Pending {
    kind: Kind,
    score: Option<Severity>,
    level: Option<Severity>,
    index: RuleIndex,
    detail: Detail,
    /// A message with no text, whose template is in the rules.
    unworded: Option<Box<Message>>,
    strix_id: Option<Box<str>>,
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
        loop {
            let before = Mark::now();
            let Some(result) = results.next_element::<SarifResult>()? else { return Ok(self) };
            budget::spend(location_count(&result) * LOCATION_COST).map_err(de::Error::custom)?;
            let kept = kind_of(&result).map(|kind| split(result, kind));
            before.refund();
            if let Some((record, pending)) = kept {
                self.add(record, pending).map_err(de::Error::custom)?;
            }
        }
    }
}

fn kind_of(result: &SarifResult) -> Option<Kind> {
    let admits = || {
        result.message.as_ref().is_some_and(|said| is_about_the_file(&detail_text(&wording(said, None, DETAIL_BYTES))))
    };
    match &*text_of(&result.kind) {
        _ if text_of(&result.baseline_state) == "absent" => None,
        "pass" => None,
        "notApplicable" | "informational" => admits().then_some(Kind::Admission),
        "review" | "open" => Some(Kind::Review),
        _ => Some(Kind::Finding),
    }
}

fn split(mut result: SarifResult, kind: Kind) -> (Record, Pending) {
    let reference = result.rule.take().unwrap_or_default();
    let properties = result.properties.take().unwrap_or_default();
    let message = result.message.take().unwrap_or_default();
    let rule = short(&text_of(&result.rule_id.take().or(reference.id.clone())));
    let mut record = Record::new(rule, headline(&text_of(&message.text)), Severity::Medium);
    if !matches!(properties.synthetic_location, Loose::Bool(true)) {
        record.places = result.locations.iter().filter_map(Location::place_with_snippet).collect();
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
    let strix = properties.strix.as_ref();
    let needs_template = message.text.is_none() && message.id.text().is_some();
    let pending = Pending {
        kind,
        score: strix.and_then(|strix| Some(strix.severity?.0)).or(properties.security_severity.0),
        level: result.level.map(|level| level.0),
        index,
        detail: Detail {
            message: detail_text(&wording(&message, None, DETAIL_BYTES)),
            fingerprint: fingerprint(&result),
        },
        unworded: needs_template.then(|| Message { markdown: Loose::Null, ..message }.into()),
        strix_id: strix.and_then(|strix| Some(short(&strix.id.as_ref()?.lossy()).into())),
    };
    (record, pending)
}

fn detail_text(words: &[u8]) -> String {
    String::from_utf8_lossy(words).trim().into()
}

/// The order of the keys, and values that say nothing, make no difference. It stays text, so that the scope's
/// path can be taken out of it.
fn fingerprint(result: &SarifResult) -> Option<String> {
    let members = result.fingerprints.members().iter().chain(result.partial_fingerprints.members());
    let mut parts: Vec<_> = members.map(|(key, value)| (&key.0, value.spelled())).collect();
    parts.retain(|(_, value)| !value.is_empty() && value != NO_FINGERPRINT);
    parts.sort();
    let mut text = String::new();
    for (key, value) in &parts {
        text += &format!("{}\t{}\n", key.escape_ascii(), value.replace('\\', r"\\").replace('\n', r"\n"));
    }
    if text.len() > DETAIL_BYTES {
        // With the digest it is longer than any text that was left whole, so it equals none of those either.
        let rest = text.split_off(text.floor_char_boundary(DETAIL_BYTES));
        text += &Sha256::of(rest.as_bytes()).to_string();
    }
    text.shrink_to_fit();
    (!text.is_empty()).then_some(text)
}

impl Pending {
    fn heap_bytes(&self) -> usize {
        let of_message = |message: &Message| {
            let parts = message.arguments.items().iter().chain([&message.id]);
            size_of::<Message>()
                + parts.map(|part| 2 * size_of::<Loose>() + budget::block(part.spelled().len())).sum::<usize>()
        };
        let of_id = self.strix_id.as_ref().map_or(0, |id| 2 * budget::block(id.len() + 1));
        self.detail.heap_bytes() + self.unworded.as_deref().map_or(0, of_message) + of_id
    }
}

impl Results {
    fn add(&mut self, record: Record, pending: Pending) -> Result<(), Exceeded> {
        // Until it is resolved, each place holds its own copy of its base's id.
        let bases = record.places.iter().chain(&record.related).filter_map(|place| place.base.as_ref());
        let of_bases: usize = bases.map(|id| budget::block(id.len() + 1)).sum();
        budget::spend(record.heap_bytes() + of_bases + pending.heap_bytes())?;
        budget::push(&mut self.records, record)?;
        budget::push(&mut self.pending, pending)
    }

    pub(super) fn resolve(
        self,
        tool: &model::Tool,
        rules: &Rules,
        files: &Files,
        scanner: &Definition,
        facts: &mut Facts,
    ) -> Result<(), Exceeded> {
        let tool_name = short(&tool.driver.name.lossy());
        let mut pending = self.pending.into_iter();
        let mut outcome = Ok(());
        let mut resolve = |record: &mut Record, mut pending: Pending| {
            inherit(record, &mut pending, rules, files, scanner)?;
            sort_out(record, pending, &tool_name, scanner, facts)
        };
        // The list is the largest thing in memory, so it is sifted in place.
        let mut records = self.records;
        records.retain_mut(|record| {
            let Some(pending) = pending.next().filter(|_| outcome.is_ok()) else { return false };
            resolve(record, pending).unwrap_or_else(|exceeded| {
                outcome = Err(exceeded);
                false
            })
        });
        facts.records = records;
        outcome
    }
}

/// Fills in what a result takes from its rule and from the run's tables.
fn inherit(
    record: &mut Record,
    pending: &mut Pending,
    rules: &Rules,
    files: &Files,
    scanner: &Definition,
) -> Result<(), Exceeded> {
    let rule = rules.find(&record.rule, pending.index);
    let score = pending.score.or_else(|| rule?.properties.as_ref()?.security_severity.0);
    record.severity = score.or(pending.level).or_else(|| rules.level(rule?)).unwrap_or(scanner.default_severity);
    if record.rule.is_empty() {
        record.rule = rule.and_then(|rule| rule.id.as_ref()).map_or(NO_RULE.into(), |id| short(&id.lossy()));
        budget::spend(budget::block(record.rule.len()))?;
    }
    if record.title.is_empty() || scanner.titles_from_rules {
        let description = rule.and_then(|rule| rule.short_description.as_ref()?.text.as_ref());
        let title = description.map(|text| headline(&String::from_utf8_lossy(cut(&text.0, DETAIL_BYTES))));
        record.title = title.filter(|title| !title.is_empty()).unwrap_or_else(|| record.rule.clone());
        budget::spend(budget::block(record.title.len()))?;
    }
    if let Some(message) = pending.unworded.take() {
        pending.detail.message = detail_text(&rules.words(&message, rule, DETAIL_BYTES));
        budget::spend(budget::block(pending.detail.message.len()))?;
    }
    record.places = files.resolve_all(std::mem::take(&mut record.places))?;
    record.related = files.resolve_all(std::mem::take(&mut record.related))?;
    Ok(())
}

/// Says whether a record is a finding. Any other is put where it belongs.
fn sort_out(
    record: &Record,
    pending: Pending,
    tool: &str,
    scanner: &Definition,
    facts: &mut Facts,
) -> Result<bool, Exceeded> {
    let id = record.rule.as_bytes();
    let text = pending.detail.message.as_bytes();
    let rule = rule_for(scanner, Channel::Result, id, text);
    let remark = || Remark { id, text, places: record.places.clone() };
    if let Some(rule) = rule {
        facts.has_complaints |= rule.means != Means::Scanned && pending.kind != Kind::Admission;
        facts.apply(rule, remark())?;
    } else if pending.kind == Kind::Admission || (is_rule_of_the_parser(&record.rule) && !scanner.is_agent()) {
        facts.skip_places_of(remark(), Extent::FileOrFolder)?;
    }
    match (pending.kind, rule) {
        (Kind::Finding, None) => {
            facts.strix_ids.extend(pending.strix_id.map(|id| (facts.details.len(), id.into())));
            budget::push(&mut facts.details, if scanner.is_agent() { Detail::default() } else { pending.detail })?;
            return Ok(true);
        }
        (Kind::Finding, Some(_)) if is_left_out_of_finding_set(tool, record) => {}
        (Kind::Finding, Some(_)) => budget::push(&mut facts.set_aside, record.clone())?,
        (Kind::Review, None) => budget::push(&mut facts.reviews, record.clone())?,
        (Kind::Review, Some(_)) | (Kind::Admission, _) => {}
    }
    Ok(false)
}

/// One suppression that was rejected, or is still under review, keeps the finding alive.
fn is_suppressed(result: &SarifResult) -> bool {
    let suppressions = &result.suppressions;
    !suppressions.is_empty() && suppressions.iter().all(|one| matches!(&*text_of(&one.status), "" | "accepted"))
}

fn location_count(result: &SarifResult) -> usize {
    result.locations.len() + related_locations(result).count()
}

fn related_locations(result: &SarifResult) -> impl Iterator<Item = &Location> {
    let threads = result.code_flows.iter().flat_map(|flow| flow.thread_flows.iter());
    let steps = threads.flat_map(|thread| thread.locations.iter()).filter_map(|step| step.location.as_ref());
    result.related_locations.iter().chain(steps)
}

/// Past the bound, only a place in another file is added: the step in a changed file must not be the one dropped.
fn related_places(result: &SarifResult, target: Option<Place>, own: &[Place]) -> Vec<Place> {
    let mut candidates = related_locations(result).filter_map(Location::place).chain(target).peekable();
    let mut related = Vec::new();
    if candidates.peek().is_none() {
        return related;
    }
    let mut seen: HashSet<Place> = own.iter().map(|place| Place { snippet: None, ..place.clone() }).collect();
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
