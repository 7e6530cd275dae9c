//! Waivers cover what they name, and no more.

use std::collections::{BTreeSet, HashMap};

use jiff::{SignedDuration, Timestamp};
use scanseal_schemas::RepoPath;
use scanseal_schemas::policy::{Patterns, Policy, WaiverTable};
use scanseal_schemas::verdict::NoteCode;
use scanseal_schemas::verdict::full::{AddedNoteCode, FullNote};

use super::anchor::{Anchor, Tree};
use super::fingerprint::{self, Fingerprints};
use super::message;
use super::pairing::Age;
use crate::facts::{Facts, Filed, Location, Question};
use crate::tally::Tally;

const WARNING_TIME: SignedDuration = SignedDuration::from_hours(14 * 24);

pub(crate) fn warn_of_expiring_waivers(facts: &Facts, tally: &mut Tally) {
    if matches!(facts.question, Question::Landed) {
        return;
    }
    let waivers = facts.policy.all_waivers();
    for waiver in waivers.iter().filter(|waiver| facts.now <= waiver.expires.last()) {
        let is_renewed =
            |other: &WaiverTable| other.expires.last() > waiver.expires.last() && other.subject() == waiver.subject();
        if waiver.expires.first().duration_since(facts.now) <= WARNING_TIME && !waivers.iter().any(is_renewed) {
            let message =
                format!("The waiver of {} expires on {}: {}", waiver.subject(), last_day(waiver), waiver.reason);
            tally.note(FullNote::new(AddedNoteCode::WaiverExpiring, message));
        }
    }
}

/// One finding, as a waiver sees it.
pub(super) struct Claim<'a> {
    pub(super) filed: &'a Filed,
    pub(super) anchor: &'a Anchor<'a>,
    pub(super) path: Option<&'a RepoPath>,
    pub(super) fingerprints: &'a Fingerprints,
    /// Known only if the merge base was scanned.
    pub(super) age: Option<Age>,
}

pub(super) struct Ruling {
    pub(super) is_waived: bool,
    pub(super) note: FullNote,
}

pub(super) struct Waivers<'a> {
    /// The longest-lasting first.
    all: Vec<WaiverTable>,
    now: Timestamp,
    head: &'a Tree<'a>,
    base: &'a Tree<'a>,
    /// The occurrences that each fingerprint has covered so far.
    used: HashMap<String, BTreeSet<Occurrence>>,
    claims: usize,
}

/// Several findings of one rule on one line are one occurrence.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Occurrence {
    /// Each message is another where pairing tells them apart, and on line 1, which may stand for the whole file.
    Message(u64, String),
    Line(u64),
    Finding(usize),
}

impl<'a> Waivers<'a> {
    pub(super) fn of(policy: &Policy, now: Timestamp, head: &'a Tree<'a>, base: &'a Tree<'a>) -> Self {
        let mut all = policy.all_waivers();
        all.sort_by_key(|waiver| std::cmp::Reverse(waiver.expires.last()));
        Self { all, now, head, base, used: HashMap::new(), claims: 0 }
    }

    pub(super) fn is_empty(&self) -> bool {
        self.all.is_empty()
    }

    /// Whether any waiver names a finding, also one that has expired.
    pub(super) fn name(&self, claim: &Claim) -> bool {
        self.all.iter().any(|waiver| self.names(waiver, claim))
    }

    /// What the waivers say of a finding. Each call uses up an occurrence, so old findings must come first.
    pub(super) fn rule_on(&mut self, claim: &Claim) -> Option<Ruling> {
        self.claims += 1;
        let naming: Vec<_> = self.all.iter().filter(|waiver| self.names(waiver, claim)).cloned().collect();
        let mut refusal = None;
        for waiver in naming {
            let subject = waiver.subject();
            if self.now > waiver.expires.last() {
                let message = format!("The waiver of {subject} ended on {}.", last_day(&waiver));
                refusal.get_or_insert(FullNote::new(NoteCode::WaiverExpired, message));
            } else if self.has_room(&waiver, claim) {
                let message = format!("{subject} is waived until {}: {}", last_day(&waiver), waiver.reason);
                return Some(Ruling { is_waived: true, note: FullNote::new(NoteCode::FindingWaived, message) });
            } else {
                let mut message = format!(
                    "The waiver of {subject} does not cover a further copy of that finding. To accept more, run \
                     `scanseal waive {subject} --count N`."
                );
                if self.head.scanner.is_agent() {
                    message += " N must count each copy of the line in the file, flagged or not.";
                }
                refusal.get_or_insert(FullNote::new(AddedNoteCode::WaiverExceeded, message));
            }
        }
        refusal.map(|note| Ruling { is_waived: false, note })
    }

    fn names(&self, waiver: &WaiverTable, claim: &Claim) -> bool {
        if let Some(fingerprint) = &waiver.fingerprint {
            return *fingerprint == claim.fingerprints.v2
                || (*fingerprint == claim.fingerprints.v1 && !self.is_other_code(claim));
        }
        // A flow that only passes through a waived file is not waived, nor is a file that a link shows elsewhere.
        let lies_within = |paths: &Patterns| {
            let is_within = |place: &Location| match &place.candidates[..] {
                [] => paths.matches(&RepoPath::new(place.spelling.as_bytes())),
                files => files.iter().all(|file| paths.matches(file)),
            };
            let mut links = claim.anchor.entry.into_iter().flat_map(|entry| &entry.links);
            claim.path.is_some_and(|path| paths.matches(path))
                && links.all(|link| paths.matches(link))
                && claim.filed.places.iter().all(is_within)
        };
        let is_its_package = |name: &String| {
            message::package(self.head.scanner, claim.filed).is_some_and(|own| own.eq_ignore_ascii_case(name))
        };
        waiver.scanner.as_deref() == Some(self.head.scanner.name())
            && waiver.rule.as_ref() == Some(&claim.filed.rule)
            && waiver.paths.as_ref().is_none_or(lies_within)
            && waiver.package.as_ref().is_none_or(is_its_package)
    }

    /// A `v1:` fingerprint stays the same when the rest of a call, or the finding's message, changes.
    fn is_other_code(&self, claim: &Claim) -> bool {
        claim.age == Some(Age::Replacement) || self.at_base(claim).is_some_and(|old| old.flagged > 0 && old.whole == 0)
    }

    /// A fingerprint covers as many occurrences as the merge base has, and at least its `count`.
    fn has_room(&mut self, waiver: &WaiverTable, claim: &Claim) -> bool {
        let Some(fingerprint) = &waiver.fingerprint else { return true };
        let is_tied_to_content =
            *fingerprint == claim.fingerprints.v1 && fingerprint::flagged(self.head, claim.anchor).is_none();
        let is_in_an_unchanged_file =
            claim.age.is_none() && claim.anchor.entry.is_some_and(|entry| !entry.is_changed());
        let is_free = is_tied_to_content || is_in_an_unchanged_file || claim.age == Some(Age::Old);
        let old_copies = self.at_base(claim).map_or(0, |old| old.whole);
        let in_old_text = if claim.age.is_none() { old_copies } else { 0 };
        let room = in_old_text.max(waiver.count.map_or(1, |count| count.get() as usize));
        let lines = self.head.lines(claim.filed, claim.anchor);
        let occurrence_at = |first: u64, last: u64| match last == 1 || claim.age.is_some() {
            true => Occurrence::Message(first, claim.fingerprints.v2.clone()),
            false => Occurrence::Line(first),
        };
        let occurrence = lines.map_or(Occurrence::Finding(self.claims), |(_, first, last)| occurrence_at(first, last));
        let used = self.used.entry(fingerprint.clone()).or_default();
        // An agent reviews the changed lines, so beside an added copy an old one takes up room, flagged or not.
        if let Some((text, first, last)) = lines.filter(|_| self.head.scanner.is_agent())
            && let Some(copies) = text.places_like(first, last).filter(|copies| copies.len() > old_copies)
        {
            let spans = copies.into_iter().map(|line| (line, line.saturating_add(last.saturating_sub(first))));
            let old = spans.filter(|&(first, last)| text.is_touched(first, last) == Some(false));
            used.extend(old.map(|(first, last)| occurrence_at(first, last)));
        }
        let has_room = is_free || used.contains(&occurrence) || used.len() < room;
        if has_room {
            used.insert(occurrence);
        }
        has_room
    }

    fn at_base(&self, claim: &Claim) -> Option<OldOccurrences> {
        let (text, first, last) = self.head.lines(claim.filed, claim.anchor)?;
        let old = self.base.texts.get(&claim.anchor.entry?.path)?;
        let span = last.saturating_sub(first);
        let places = old.places_of(&text.flagged(first, last)?, span);
        let statement = text.statement(first, last);
        let whole = places.iter().filter(|&&line| old.statement(line, line.saturating_add(span)) == statement).count();
        Some(OldOccurrences { flagged: places.len(), whole })
    }
}

/// How often the file had a finding's flagged lines at the merge base, and how often its whole statement.
struct OldOccurrences {
    flagged: usize,
    whole: usize,
}

fn last_day(waiver: &WaiverTable) -> impl std::fmt::Display {
    waiver.expires.last().strftime("%F")
}
