//! Pairs the head's findings with the merge base's, one to one. A paired finding is not new.
//!
//! Two findings pair by what they flag and say, never by place alone: `eval("1")` may have become `eval(input())`.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap, HashSet};

use scanseal_schemas::manifest::{Entry, Role};
use scanseal_schemas::policy::Suppressed;
use scanseal_schemas::{ObjectId, RepoPath, Sha256, Sha256Hasher};

use super::anchor::{Anchor, Bearing, Tree};
use super::{fingerprint, message};
use crate::facts::Filed;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Age {
    Old,
    New,
    /// New, in the place of an old finding with the same flagged lines. A waiver of that one must not cover it.
    Replacement,
}

pub(super) struct Comparison<'a> {
    pub(super) head: &'a Tree<'a>,
    pub(super) base: &'a Tree<'a>,
    /// The old path of each renamed file.
    pub(super) renames: &'a BTreeMap<RepoPath, RepoPath>,
    /// Whether a waiver names a finding of the base.
    pub(super) is_waived: &'a dyn Fn(&Filed, &Anchor) -> bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Side {
    Head,
    Base,
}

impl<'a> Comparison<'a> {
    /// The age of each of `found`.
    pub(super) fn ages(&self, found: &[(&'a Filed, Anchor<'a>)], at_base: &'a [Filed]) -> Vec<Age> {
        let mut spare = HashMap::<_, Vec<_>>::new();
        for old in at_base.iter().filter(|old| old.withdrawn.is_none() && !old.self_negating) {
            if let Some(key) = self.key(old, Side::Base) {
                spare.entry(key).or_default().push(old);
            }
        }
        spare.values_mut().for_each(|olds| olds.sort_by_key(|old| Reverse(old.severity)));

        // Of two copies, the one on untouched lines is the old one.
        let mut order: Vec<_> = (0..found.len()).collect();
        order.sort_by_cached_key(|&index| {
            let (filed, anchor) = &found[index];
            (Reverse(filed.severity), anchor.bearing == Bearing::Changed && self.head.is_touched(filed, anchor))
        });
        let mut ages = vec![Age::New; found.len()];
        for index in order {
            let new = found[index].0;
            let Some(olds) = self.key(new, Side::Head).and_then(|key| spare.get_mut(&key)) else { continue };
            if let Some(position) = olds.iter().rposition(|old| self.answers_for(old, new)) {
                olds.remove(position);
                ages[index] = Age::Old;
            }
        }

        let gone: HashSet<_> =
            spare.values().flatten().map(|old| outline(self.base, old, &self.base.anchor(old))).collect();
        for (age, (filed, anchor)) in ages.iter_mut().zip(found).filter(|(age, _)| **age == Age::New) {
            if gone.contains(&outline(self.head, filed, anchor)) {
                *age = Age::Replacement;
            }
        }
        ages
    }

    fn answers_for(&self, old: &Filed, new: &Filed) -> bool {
        // Under `allow`, a suppressed finding is listed as that, so that a reviewer sees it.
        let counts_suppressed = self.head.scanner.rule.suppressed == Suppressed::Block;
        old.severity >= new.severity && old.suppressed == new.suppressed && (counts_suppressed || !new.suppressed)
    }

    /// What two findings must have in common. `None` for one that cannot be paired at all.
    fn key(&self, filed: &'a Filed, side: Side) -> Option<Sha256> {
        let tree = if side == Side::Head { self.head } else { self.base };
        let anchors: Vec<_> = filed.places.iter().map(|place| tree.bind(filed, place)).collect();
        let mut key = Sha256Hasher::default();
        key.field(&filed.rule);
        let mut has_lines = false;
        for anchor in &anchors {
            let Some(entry) = anchor.entry else {
                key.field(anchor.place?.spelling.as_bytes());
                continue;
            };
            key.field(self.path_at_base(filed, anchor, entry, side)?.as_bytes());
            if let Some(flagged) = identity(tree, filed, anchor, tree.blob(entry)) {
                key.field(flagged);
                has_lines = true;
            }
        }
        // An advisory stays the same one when its package moves to another version that it also affects.
        if let Some(package) = message::package(tree.scanner, filed) {
            key.field(package);
            return Some(key.finish());
        }
        key.field(message::settled(filed, anchors.first().and_then(|anchor| Some(&anchor.entry?.path))));
        if !has_lines {
            // An agent's finding with no line has only prose, which cannot show that it is the same one.
            key.field(filed.own_fingerprint.as_deref().or((!filed.message.is_empty()).then_some(""))?);
        }
        Some(key.finish())
    }

    /// Code must not land where no finding blocks, and then be moved or linked out of there as if it were old.
    fn path_at_base(&self, filed: &Filed, anchor: &Anchor, entry: &'a Entry, side: Side) -> Option<&'a RepoPath> {
        let may_pair = match (side, entry.role) {
            _ if anchor.is_ambiguous => false,
            (Side::Head, Role::Admitted) => entry.links.is_empty(),
            (Side::Head, role) => role == Role::Context,
            (Side::Base, Role::Deleted) => {
                entry.rule.is_none() && self.base.scanner.rule.takes(&entry.path) && !(self.is_waived)(filed, anchor)
            }
            (Side::Base, role) => role != Role::Excluded,
        };
        let renamed_from = self.renames.get(&entry.path).filter(|_| side == Side::Head);
        may_pair.then(|| renamed_from.unwrap_or(&entry.path))
    }
}

/// The statement that a finding flags, or the part of it that the scanner's `identity` captures.
fn identity(tree: &Tree, filed: &Filed, anchor: &Anchor, blob: Option<ObjectId>) -> Option<Vec<u8>> {
    let whole_file = || blob.map(|blob| blob.as_bytes().to_vec());
    let Some((text, first, last)) = tree.lines(filed, anchor) else {
        return whole_file().filter(|_| fingerprint::lacks_text(tree, filed, anchor));
    };
    // A rule about a whole file may point past its last statement.
    let Some(statement) = text.statement(first, last).or_else(|| text.statement_below(first)) else {
        return whole_file().filter(|_| !text.is_plainly_numbered());
    };
    let Some(identity) = tree.scanner.identity.iter().find(|identity| identity.applies_to(&filed.rule)) else {
        return Some(statement);
    };
    let pattern = identity.pattern.regex();
    if pattern.as_str().is_empty() {
        return None;
    }
    let whole_match = usize::from(pattern.captures_len() > 1);
    let mut captured = Vec::new();
    for captures in pattern.captures_iter(&statement) {
        for group in captures.iter().skip(whole_match).flatten().filter(|group| !group.is_empty()) {
            captured.extend([group.as_bytes(), b"\0"].concat());
        }
    }
    Some(if captured.is_empty() { statement } else { captured })
}

/// What a `v1:` fingerprint goes by.
fn outline<'a>(tree: &Tree, filed: &'a Filed, anchor: &Anchor<'a>) -> (&'a str, Option<&'a RepoPath>, Option<Vec<u8>>) {
    (&filed.rule, anchor.entry.map(|entry| &entry.path), fingerprint::flagged(tree, anchor))
}
