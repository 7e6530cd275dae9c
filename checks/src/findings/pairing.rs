//! Pairs the head's findings with the merge base's, one to one. A paired finding is not new.
//!
//! Two findings pair by what they flag and say, never by place alone: `eval("1")` may have become `eval(input())`.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap, HashSet};

use scanseal_schemas::manifest::{Entry, Role};
use scanseal_schemas::policy::Suppressed;
use scanseal_schemas::{ObjectId, RepoPath, Sha256, Sha256Hasher};

use super::anchor::{Anchor, Bearing, Tree};
use super::statement::is_a_named_argument;
use super::text::Texts;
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
    /// The files that the base has changed since the merge base, as it has them now.
    pub(super) tip: &'a Texts<'a>,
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

/// A finding of the merge base that has no partner yet.
struct Spare<'a> {
    filed: &'a Filed,
    call: Option<Vec<u8>>,
}

impl<'a> Comparison<'a> {
    /// The age of each of `found`.
    pub(super) fn ages(&self, found: &[(&'a Filed, Anchor<'a>)], at_base: &'a [Filed]) -> Vec<Age> {
        let mut spare = HashMap::<_, Vec<_>>::new();
        for old in at_base.iter().filter(|old| old.withdrawn.is_none() && !old.self_negating) {
            if let Some(key) = self.key(old, Side::Base) {
                let anchor = self.base.anchor(old);
                let call = call_around(self.base, old, &anchor);
                spare.entry(key).or_default().push(Spare { filed: old, call });
            }
        }
        spare.values_mut().for_each(|olds| olds.sort_by_key(|old| Reverse(old.filed.severity)));

        // Of two copies, the one on untouched lines is the old one.
        let is_touched = |(filed, anchor): &(&Filed, Anchor)| {
            anchor.bearing == Bearing::Changed && self.head.is_touched(filed, anchor)
        };
        let mut order: Vec<_> = found.iter().map(is_touched).enumerate().collect();
        order.sort_by_key(|&(index, is_touched)| (Reverse(found[index].0.severity), is_touched));
        order.retain(|&(index, is_touched)| !(is_touched && self.is_an_agents_further_copy(&found[index])));
        let mut ages = vec![Age::New; found.len()];
        let mut pair = |index: usize, fits: &dyn Fn(&Spare<'a>) -> bool| {
            let new = found[index].0;
            let Some(olds) = self.key(new, Side::Head).and_then(|key| spare.get_mut(&key)) else { return false };
            let position = olds.iter().rposition(|old| self.answers_for(old.filed, new) && fits(old));
            if let Some(position) = position {
                olds.remove(position);
                ages[index] = Age::Old;
            }
            position.is_some()
        };
        order.retain(|&(index, is_touched)| {
            let call = call_around(self.head, found[index].0, &found[index].1);
            let is_alike = |old: &Spare| is_unedited(old.call.as_deref(), call.as_deref());
            !pair(index, &|old| is_alike(old) && !(is_touched && self.is_gone_from_the_tip(old.filed)))
        });
        // An argument that stays in its place stays old when the rest of its call is edited.
        order.sort_by_key(|&(_, is_touched)| is_touched);
        for (index, is_touched) in order {
            let call = call_around(self.head, found[index].0, &found[index].1);
            let has_stayed = |old: &Spare<'a>| self.is_in_the_same_call(old, &found[index], call.as_deref());
            pair(index, &|old| !is_touched || (has_stayed(old) && !self.is_gone_from_the_tip(old.filed)));
        }

        let gone: HashSet<_> =
            spare.values().flatten().map(|old| outline(self.base, old.filed, &self.base.anchor(old.filed))).collect();
        for (age, (filed, anchor)) in ages.iter_mut().zip(found).filter(|(age, _)| **age == Age::New) {
            if gone.contains(&outline(self.head, filed, anchor)) {
                *age = Age::Replacement;
            }
        }
        ages
    }

    /// A line also counts as touched when its neighbour is removed, or when it is only indented or loses its comma.
    fn is_in_the_same_call(&self, old: &Spare<'a>, (filed, anchor): &(&Filed, Anchor), call: Option<&[u8]>) -> bool {
        let (Some(old_call), Some(call)) = (&old.call, call) else { return false };
        let texts = self.head.lines(filed, anchor).zip(self.base.lines(old.filed, &self.base.anchor(old.filed)));
        let Some(((text, line, _), (old_text, ..))) = texts else { return false };
        // A diff also keeps the line when it removes all between the starts of two calls.
        let opening = lines_of(call)[0];
        let has_kept_its_call =
            lines_of(old_call)[0] == opening && text.copies_of(opening) >= old_text.copies_of(opening);
        // Many calls of a file may start with `get(` and `url,`.
        let names_one_call = |start: Vec<u8>| text.copies_of(&start) == 1 && old_text.copies_of(&start) == 1;
        (!text.is_added(line) && has_kept_its_call) || shared_start(old_call, call).is_some_and(names_one_call)
    }

    /// Whether the base has fixed or removed it since. A change that moves it would bring it back in the merge. A rule
    /// with an `identity` flags a whole block, which both sides may well edit, so nothing is said of that.
    fn is_gone_from_the_tip(&self, old: &'a Filed) -> bool {
        let anchor = &self.base.anchor(old);
        let Some(tip) = anchor.entry.and_then(|entry| self.tip.get(&entry.path)) else { return false };
        let Some((text, first, last)) = self.base.lines(old, anchor) else { return false };
        let is_fewer = |statement: Vec<u8>| tip.copies_of(&statement) < text.copies_of(&statement);
        !has_an_identity(self.base, old)
            && text.statement(first, last).is_some_and(is_fewer)
            && !anchor.entry.is_some_and(|entry| self.is_only_renamed(entry))
    }

    /// Every line of such a file counts as touched, but git takes the base's edits along to the new name.
    fn is_only_renamed(&self, old: &Entry) -> bool {
        let new_name = self.renames.iter().find(|(_, old_name)| **old_name == old.path);
        new_name.and_then(|(name, _)| self.head.manifest.entry(name)).is_some_and(|new| new.blob == old.old_blob)
    }

    /// An agent reviews the changed lines, so it may flag an added copy of a line and leave out the old one.
    fn is_an_agents_further_copy(&self, (filed, anchor): &(&Filed, Anchor)) -> bool {
        let lines = self.head.lines(filed, anchor).filter(|_| self.head.scanner.is_agent());
        let Some((entry, (text, first, last))) = anchor.entry.zip(lines) else { return false };
        let Some(old) = self.base.texts.get(self.renames.get(&entry.path).unwrap_or(&entry.path)) else { return false };
        text.statement(first, last).is_some_and(|statement| text.copies_of(&statement) > old.copies_of(&statement))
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
            (Side::Head, Role::Admitted) => !is_newly_linked(entry),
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

/// Whether a link shows the file under a name that it did not have before. Behind an old link, only an edit is new.
pub(crate) fn is_newly_linked(entry: &Entry) -> bool {
    !entry.links.is_empty() && (entry.rule.is_some() || !entry.is_changed())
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
        // An argument gains or loses its comma with the one after it.
        return Some(if is_a_named_argument(&statement) { without_comma(&statement).into() } else { statement });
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

fn has_an_identity(tree: &Tree, filed: &Filed) -> bool {
    tree.scanner.identity.iter().any(|identity| identity.applies_to(&filed.rule))
}

/// The call whose named argument a finding flags. `verify=False` is the same line in every call, and moving it to
/// another one is a new finding.
fn call_around(tree: &Tree, filed: &Filed, anchor: &Anchor) -> Option<Vec<u8>> {
    let (text, first, _) = tree.lines(filed, anchor).filter(|_| !has_an_identity(tree, filed))?;
    text.call_around(first)
}

/// The lines with which two calls both start, if they have the same first argument or one only has further arguments.
fn shared_start(old: &[u8], new: &[u8]) -> Option<Vec<u8>> {
    let (old, new) = (lines_of(old), lines_of(new));
    let is_part_of = |part: &[&[u8]], whole: &[&[u8]]| {
        let mut rest = whole.iter();
        part.iter().all(|line| rest.any(|other| without_comma(other) == without_comma(line)))
    };
    let start_alike = old.get(..2) == new.get(..2) && new.get(1).is_some_and(|line| !is_a_named_argument(line));
    let shared = old.iter().zip(&new).take_while(|(old, new)| old == new).count();
    (start_alike || is_part_of(&old, &new) || is_part_of(&new, &old)).then(|| new[..shared].join(&b'\n'))
}

/// Formatters add and remove final commas.
fn is_unedited(old_call: Option<&[u8]>, call: Option<&[u8]>) -> bool {
    let [old, new] =
        [old_call, call].map(|call| call.map(|call| Vec::from_iter(lines_of(call).into_iter().map(without_comma))));
    old == new
}

fn lines_of(call: &[u8]) -> Vec<&[u8]> {
    call.split(|&byte| byte == b'\n').collect()
}

fn without_comma(line: &[u8]) -> &[u8] {
    line.strip_suffix(b",").unwrap_or(line)
}

/// What a `v1:` fingerprint goes by.
fn outline<'a>(tree: &Tree, filed: &'a Filed, anchor: &Anchor<'a>) -> (&'a str, Option<&'a RepoPath>, Option<Vec<u8>>) {
    (&filed.rule, anchor.entry.map(|entry| &entry.path), fingerprint::flagged(tree, anchor))
}
