//! A finding as its scanner filed it, and the digest of a set of them.

use scanseal_schemas::receipt::FindingSet;
use scanseal_schemas::verdict::Severity;
use scanseal_schemas::{RepoPath, Sha256, Sha256Hasher};

use crate::budget::block;
use crate::place::Place;

/// The most related places that are kept for one record.
pub(crate) const RELATED_PLACES: usize = 256;

/// One finding, before it is set against the change and the policy.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Record {
    /// The same from one scan to the next: never a serial number or prose.
    pub rule: String,
    pub title: String,
    pub severity: Severity,
    /// Its own locations, the primary one first.
    pub places: Vec<Place>,
    /// Related locations and the steps of its code flows.
    pub related: Vec<Place>,
    pub suppressed: bool,
    /// A model's record whose title and body both say that nothing is wrong.
    pub self_negating: bool,
    /// Why the agent deleted it after filing it.
    pub withdrawn: Option<String>,
}

impl Record {
    pub(crate) fn new(rule: String, title: String, severity: Severity) -> Self {
        Self {
            rule,
            title,
            severity,
            places: Vec::new(),
            related: Vec::new(),
            suppressed: false,
            self_negating: false,
            withdrawn: None,
        }
    }

    /// The memory that it holds beside itself.
    pub(crate) fn heap_bytes(&self) -> usize {
        let of_list = |places: &Vec<Place>| {
            block(places.capacity() * size_of::<Place>()) + places.iter().map(Place::heap_bytes).sum::<usize>()
        };
        let texts = [&self.rule, &self.title].into_iter().chain(&self.withdrawn);
        texts.map(|text| block(text.len())).sum::<usize>() + of_list(&self.places) + of_list(&self.related)
    }
}

/// What tells a finding from another of the same rule and place.
#[doc(hidden)]
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Detail {
    /// The result's message, cut at 2,000 bytes and not redacted. It is empty for Strix, whose words vary.
    pub message: String,
    /// The result's own `fingerprints` and `partialFingerprints`, sorted, one a line. A digest stands for all that is
    /// past 2,000 bytes.
    pub fingerprint: Option<String>,
}

impl Detail {
    pub(crate) fn heap_bytes(&self) -> usize {
        block(self.message.len()) + block(self.fingerprint.as_ref().map_or(0, String::len))
    }
}

/// Counts and digests records, in any order. Two scans that found the same give the same set, so the canary and
/// the scope's folder, whose names are random, are left out.
///
/// Receipts sign this, so it uses only what the scanner wrote: the rule, and the first place as it was spelled.
/// Severity and every heuristic stay out, so that they can improve without a new rules version.
pub fn finding_set<'a>(
    rules_version: u32,
    scope_root: &str,
    canary: Option<&RepoPath>,
    records: impl IntoIterator<Item = &'a Record>,
) -> FindingSet {
    let is_canary = |place: &Place| canary.is_some_and(|path| place.spelling.ends_with(path.as_bytes()));
    let is_only_canary =
        |record: &Record| !record.places.is_empty() && record.places.iter().chain(&record.related).all(is_canary);
    let scope_name = scope_root.rsplit('/').next().unwrap_or_default().as_bytes();
    let real = records.into_iter().filter(|record| !is_only_canary(record));
    let mut digests: Vec<Sha256> = real.map(|record| digest(record, scope_name)).collect();
    digests.sort_unstable();
    let mut hasher = Sha256Hasher::default();
    hasher.field("scanseal.findings").field(rules_version.to_be_bytes());
    digests.iter().for_each(|digest| hasher.update(&digest.0));
    FindingSet { count: digests.len() as u64, digest: hasher.finish() }
}

/// The only failing results that a finding set does not count: ruff's complaints about a file. Like the digest, this
/// list is frozen, so that a receipt does not depend on the `messages` of whoever reads it.
pub(crate) fn is_left_out_of_finding_set(tool: &str, record: &Record) -> bool {
    tool.eq_ignore_ascii_case("ruff")
        && (matches!(record.rule.as_str(), "invalid-syntax" | "E999" | "E902" | "io-error")
            || record.title.starts_with("SyntaxError:"))
}

fn digest(record: &Record, scope_name: &[u8]) -> Sha256 {
    let mut hasher = Sha256Hasher::default();
    hasher.field(&record.rule);
    if let Some(place) = record.places.first() {
        let parts: Vec<_> = place.spelling.split(|&byte| byte == b'/').collect();
        let start = parts.iter().position(|&part| part == scope_name).map_or(0, |scope| scope + 1);
        hasher.field(parts[start..].join(&b'/')).field(place.line.unwrap_or(0).to_be_bytes());
    }
    hasher.finish()
}

/// The severity that a word names, in SARIF's vocabulary or a scanner's own.
pub(crate) fn severity_named(word: &str) -> Option<Severity> {
    match word.trim().to_ascii_lowercase().as_str() {
        "critical" => Some(Severity::Critical),
        "error" | "high" => Some(Severity::High),
        "warning" | "medium" | "moderate" => Some(Severity::Medium),
        "note" | "low" => Some(Severity::Low),
        "none" | "info" | "informational" => Some(Severity::Info),
        _ => None,
    }
}

/// The severity of a CVSS score. Zero is what scanners write for "not rated".
pub(crate) fn severity_scored(score: f64) -> Option<Severity> {
    match score {
        9.0.. => Some(Severity::Critical),
        7.0.. => Some(Severity::High),
        4.0.. => Some(Severity::Medium),
        _ => (score > 0.0).then_some(Severity::Low),
    }
}
