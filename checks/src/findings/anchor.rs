//! Which file a finding lies in, and how closely that concerns the change.

use scanseal_schemas::manifest::{Entry, Manifest, Role};
use scanseal_schemas::policy::definition::{Blocks, Definition};
use scanseal_schemas::{ObjectId, RepoPath};

use super::message;
use super::text::{Text, Texts};
use crate::facts::{Filed, Location};

/// How closely a place concerns the change, least first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Bearing {
    Canary,
    /// In no file that the scanner was given.
    Outside,
    Unchanged,
    Changed,
}

#[derive(Clone, Copy)]
pub(super) struct Anchor<'a> {
    pub(super) bearing: Bearing,
    pub(super) place: Option<&'a Location>,
    pub(super) entry: Option<&'a Entry>,
    /// It may as well lie in another file, so nothing that is said of this one may excuse it.
    pub(super) is_ambiguous: bool,
}

/// One tree that was scanned: the head's, or the merge base's.
pub(super) struct Tree<'a> {
    pub(super) scanner: &'a Definition,
    pub(super) manifest: &'a Manifest,
    pub(super) canary: Option<&'a RepoPath>,
    pub(super) texts: Texts<'a>,
    pub(super) is_merge_base: bool,
}

impl<'a> Tree<'a> {
    /// The first of a finding's places that concerns the change most. A flow that only passes through changed code
    /// concerns it too, but no other related place can speak for a finding.
    pub(super) fn anchor(&self, filed: &'a Filed) -> Anchor<'a> {
        let own = filed.places.iter().map(|place| self.bind(filed, place));
        let related = filed.related.iter().filter(|_| !filed.self_negating).map(|place| self.bind(filed, place));
        let anchors = own.chain(related.filter(|anchor| anchor.bearing == Bearing::Changed));
        closest(anchors).unwrap_or(Anchor { bearing: Bearing::Outside, place: None, entry: None, is_ambiguous: false })
    }

    /// Where a spelling fits several files, the snippet decides. Failing that, it counts against the change.
    pub(super) fn bind(&self, filed: &Filed, place: &'a Location) -> Anchor<'a> {
        let files = self.possible_files(place);
        let is_ambiguous = files.len() > 1;
        let anchors = files.into_iter().map(|path| {
            let entry = self.manifest.given_entry(path);
            Anchor { bearing: self.bearing(filed, place, path, entry), place: Some(place), entry, is_ambiguous }
        });
        closest(anchors).unwrap_or(Anchor { bearing: Bearing::Outside, place: Some(place), entry: None, is_ambiguous })
    }

    fn possible_files(&self, place: &'a Location) -> Vec<&'a RepoPath> {
        let spelled = Vec::from_iter(&place.candidates);
        if spelled.len() + place.namesakes.len() <= 1 {
            return spelled;
        }
        let fits = |path: &&RepoPath| {
            let text = self.texts.get(path).zip(place.line);
            text.is_none_or(|(text, line)| text.fits(line, place.snippet.as_deref()))
        };
        let mut fitting: Vec<_> = place.candidates.iter().filter(fits).collect();
        // An unknown scanner may have started in a subfolder.
        let is_in_doubt = (place.snippet.is_none() || place.line.is_none()) && !self.scanner.is_built_in;
        let has_none = fitting.is_empty();
        let may_be_meant = |path: &&RepoPath| has_none || (is_in_doubt && self.would_block_in(path, place));
        fitting.extend(place.namesakes.iter().filter(fits).filter(may_be_meant));
        if fitting.is_empty() { spelled } else { fitting }
    }

    /// Under `new`, an added finding blocks whichever file it is taken to be in. Only an edited one could hide.
    fn would_block_in(&self, path: &RepoPath, place: &Location) -> bool {
        let is_edited = || {
            let existed = self.manifest.entry(path).is_some_and(|entry| entry.old_blob.is_some());
            let lines = self.texts.get(path).zip(place.line).filter(|_| existed && !self.is_merge_base);
            lines.is_some_and(|(text, first)| text.is_touched(first, place.end_line.unwrap_or(first)) == Some(true))
        };
        self.scanner.blocks != Blocks::New || is_edited()
    }

    /// The content of a file in this tree.
    pub(super) fn blob(&self, entry: &Entry) -> Option<ObjectId> {
        if self.is_merge_base { entry.old_blob } else { entry.blob }
    }

    /// The text and the lines that an anchor points at, unless its line says nothing. Scanners put an advisory on
    /// line 1 of the lock file, or on a package's whole record.
    pub(super) fn lines(&self, filed: &Filed, anchor: &Anchor) -> Option<(&Text<'a>, u64, u64)> {
        let first = anchor.place?.line?;
        let last = anchor.place?.end_line.unwrap_or(first);
        let entry = anchor.entry?;
        let is_placeholder = last == 1 && message::has_placeholder_line(self.scanner, filed, entry);
        let is_useful = !is_placeholder && !message::is_advisory(self.scanner, filed);
        self.texts.get(&entry.path).filter(|_| is_useful).map(|text| (text, first, last))
    }

    /// Whether the flagged lines changed. When in doubt, as with no line or one that the file lacks, they did.
    pub(super) fn is_touched(&self, filed: &Filed, anchor: &Anchor) -> bool {
        self.lines(filed, anchor).and_then(|(text, first, last)| text.is_touched(first, last)).unwrap_or(true)
    }

    fn bearing(&self, filed: &Filed, place: &'a Location, path: &RepoPath, entry: Option<&'a Entry>) -> Bearing {
        let anchor = Anchor { bearing: Bearing::Changed, place: Some(place), entry, is_ambiguous: false };
        match entry.map(|entry| entry.role) {
            Some(Role::Admitted) if self.scanner.blocks != Blocks::ChangedLines => Bearing::Changed,
            Some(Role::Admitted) if self.is_touched(filed, &anchor) => Bearing::Changed,
            Some(Role::Admitted | Role::Context) => Bearing::Unchanged,
            None if self.canary == Some(path) => Bearing::Canary,
            // It was never given a deleted or excluded file, so it has scanned something else.
            Some(Role::Deleted | Role::Excluded) | None => Bearing::Outside,
        }
    }
}

fn closest<'a>(anchors: impl Iterator<Item = Anchor<'a>>) -> Option<Anchor<'a>> {
    anchors.reduce(|best, next| if next.bearing > best.bearing { next } else { best })
}
