//! What the policy asks of a file under a name, so that two names can be compared.

use scanseal_schemas::manifest::{Entry, Mode, SourceClass, rule};
use scanseal_schemas::policy::Unassigned;
use scanseal_schemas::{RepoPath, kinds};

use super::{Rules, class_of};

pub(super) struct Demand {
    /// The listed scanners that must cover it, by position.
    scanners: Vec<usize>,
    may_land_unscanned: bool,
    /// It lands unscanned only for as long as it is neither executable nor a script.
    pub(super) is_taken_for_data: bool,
    /// The policy or a scanner's configuration, which the verdict names for a person to review.
    is_settings: bool,
    /// What scanners tell its language by.
    kind: (SourceClass, Vec<u8>),
}

impl Demand {
    /// Whether an edit that met this demand may land in a file with the other.
    pub(super) fn does_for(&self, other: &Self) -> bool {
        let is_read_alike = other.may_land_unscanned || self.kind == other.kind;
        let keeps_its_review = !other.is_settings || (self.is_settings && self.kind == other.kind);
        self.does_for_link(other) && is_read_alike && keeps_its_review
    }

    /// A link's target is scanned under its own name, so the link can add only scanners.
    pub(super) fn does_for_link(&self, link: &Self) -> bool {
        link.may_land_unscanned
            || (!self.may_land_unscanned && link.scanners.iter().all(|scanner| self.scanners.contains(scanner)))
    }
}

impl Rules<'_> {
    /// Whether a scan of an edit under the first name does for the name under which it lands. A scan of `notes.txt`
    /// says nothing of `notes.py`.
    #[doc(hidden)]
    pub fn are_scanned_alike(&self, edited: &RepoPath, landed: &RepoPath) -> bool {
        self.demand(edited).does_for(&self.demand(landed))
    }

    /// Whether a scan of an edit, under its path and its links' names, does for a name that a link gives it on landing.
    #[doc(hidden)]
    pub fn does_for_link(&self, edited: &RepoPath, its_links: &[RepoPath], link: &RepoPath) -> bool {
        !self.exposes(link, edited) || its_links.iter().any(|name| self.are_scanned_alike(name, link))
    }

    /// Whether a link shows this file under a name for which a scan of the file itself does not do. A file that
    /// was behind its links before the change does not count: every edit of it needed a scan under their names.
    #[doc(hidden)]
    pub fn is_exposed_by_a_link(&self, entry: &Entry) -> bool {
        // An added file may be a renamed one, to which git carries edits that were made outside the link.
        let is_edited = entry.is_changed() && entry.old_mode.is_some_and(Mode::is_file);
        let was_behind_them = self.uses_definitions() && entry.rule.is_none() && is_edited;
        !was_behind_them && entry.links.iter().any(|link| self.exposes(link, &entry.path))
    }

    /// Whether another name could ask more of this file.
    pub(super) fn may_be_exposed(&self, path: &RepoPath) -> bool {
        let demand = self.demand(path);
        demand.may_land_unscanned || demand.scanners.len() < self.policy.scanners.len()
    }

    pub(super) fn exposes(&self, link: &RepoPath, target: &RepoPath) -> bool {
        !self.demand(target).does_for_link(&self.demand(link))
    }

    /// The same whichever scanner these rules are for.
    pub(super) fn demand(&self, path: &RepoPath) -> Demand {
        let must_cover = |&position: &usize| {
            let definition = self.definitions.get(position);
            let rule = definition.map_or(&self.policy.scanners[position], |scanner| &scanner.rule);
            rule.takes(path) && self.exclusion_for(definition, path, Mode::FILE).is_none()
        };
        let scanners = Vec::from_iter((0..self.policy.scanners.len()).filter(must_cover));
        let exclusion = self.exclusion_for(None, path, Mode::FILE);
        let is_tolerated_data = !self.policy.scanners.is_empty()
            && self.policy.unassigned() == Unassigned::RefuseCode
            && kinds::holds_only_data(path);
        Demand {
            may_land_unscanned: scanners.is_empty() && (exclusion.is_some() || is_tolerated_data),
            is_taken_for_data: scanners.is_empty() && exclusion.is_none() && is_tolerated_data,
            is_settings: matches!(exclusion.as_deref(), Some(rule::POLICY | rule::SCANNER_CONFIGURATION)),
            scanners,
            kind: kind_of(path),
        }
    }
}

/// Scripts such as `deploy` have no ending. Tools know `Rakefile` or `BUILD` by the whole name, which then stands for one.
fn kind_of(path: &RepoPath) -> (SourceClass, Vec<u8>) {
    let name = path.file_name();
    let is_script = !name.ends_with(b"file") && !name.iter().any(|&byte| byte == b'.' || byte.is_ascii_uppercase());
    let ending = name.rsplit(|&byte| byte == b'.').next().filter(|_| !is_script);
    (class_of(path), ending.unwrap_or_default().to_vec())
}
