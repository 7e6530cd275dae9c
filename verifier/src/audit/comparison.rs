//! How what landed differs from a change that was scanned.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;
use scanseal_ledger::scope::{Diff, Merge, Object, Versions};
use scanseal_schemas::RepoPath;
use scanseal_schemas::manifest::{Manifest, Mode};
use scanseal_schemas::policy::Merges;
use scanseal_schemas::receipt::Receipt;

use super::difference::Difference;
use super::landed::Landed;
use crate::gather::landed::ScannedChange;

/// How many files are tried as the new name of one that is gone.
const NAMES_TRIED: usize = 8;

pub(super) struct Comparison {
    pub(super) scanned: ScannedChange,
    /// The files that landed as git's merge, each with the path under which it was scanned.
    pub(super) merged: BTreeMap<RepoPath, RepoPath>,
    /// If there are none, the scan is of what landed.
    pub(super) differences: BTreeMap<RepoPath, Difference>,
}

impl Comparison {
    pub(super) fn of(landed: &Landed, receipt: &Receipt, manifest: &Manifest) -> Result<Self> {
        let scanned = &Diff::of_manifest(manifest);
        let rules = landed.rules(receipt.rules);
        let ungiven_then = scanned.ungiven(landed.git, landed.after().tree, &rules)?;
        let ungiven_now = landed.diff.ungiven(landed.git, landed.after().tree, &rules)?;
        let plays_no_part = |path: &RepoPath| {
            (scanned.get(path).is_none() || ungiven_then.contains(path))
                && (landed.diff.get(path).is_none() || ungiven_now.contains(path))
        };
        let paths = scanned.paths().chain(landed.diff.paths());
        let unequal = paths.filter(|path| scanned.get(path) != landed.diff.get(path)).cloned();
        let (ignored, unequal): (BTreeSet<_>, _) = unequal.partition(plays_no_part);

        let mut comparer =
            Comparer { landed, receipt, manifest, scanned, merged: BTreeMap::new(), differences: BTreeMap::new() };
        for path in unequal {
            match comparer.difference(&path)? {
                Some(difference) => drop(comparer.differences.insert(path, difference)),
                None => drop(comparer.merged.insert(path.clone(), path)),
            }
        }
        comparer.follow_renames()?;
        let Comparer { merged, differences, .. } = comparer;
        Ok(Self { scanned: ScannedChange { diff: scanned.without(&ignored), ignored }, merged, differences })
    }
}

struct Comparer<'a> {
    landed: &'a Landed<'a>,
    receipt: &'a Receipt,
    manifest: &'a Manifest,
    scanned: &'a Diff,
    merged: BTreeMap<RepoPath, RepoPath>,
    differences: BTreeMap<RepoPath, Difference>,
}

/// What one path was at each of the four points of a merge.
#[derive(Clone, Copy)]
struct Sides {
    merge_base: Option<Object>,
    scanned: Option<Object>,
    branch: Option<Object>,
    landed: Option<Object>,
}

impl Comparer<'_> {
    /// `None` if the file landed as git merges it, and the policy accepts that.
    fn difference(&self, path: &RepoPath) -> Result<Option<Difference>> {
        if self.scanned.get(path).is_none() {
            return Ok(Some(Difference::Added));
        }
        let sides = self.sides(path)?;
        if sides.branch == sides.merge_base {
            return Ok(Some(if sides.landed == sides.branch { Difference::Dropped } else { Difference::Edited }));
        }
        self.merge(sides, path)
    }

    fn merge(&self, sides: Sides, scanned_as: &RepoPath) -> Result<Option<Difference>> {
        if self.landed.day.policy.merges() == Merges::Refuse {
            return Ok(Some(Difference::MergeRefused));
        }
        // What such a scan took for old code may never have been scanned, or have been on the branch.
        if !self.landed.descends_from(self.receipt.change.merge_base.commit)? {
            return Ok(Some(Difference::OtherBase));
        }
        if sides.branch == sides.scanned && sides.landed == sides.scanned {
            return Ok(None);
        }
        let entry = self.manifest.entry(scanned_as);
        // The links to a name that the change gave the file were compared when the rename was followed.
        let is_renamed = self.receipt.rules > 1 && entry.is_some_and(|entry| entry.old_blob.is_none());
        let rules = self.landed.rules(self.receipt.rules);
        let is_exposed = entry.is_some_and(|entry| rules.is_exposed_by_a_link(entry));
        if is_exposed && !(is_renamed && sides.merge_base.is_some()) {
            return Ok(Some(Difference::LinkTarget));
        }
        let files = [sides.merge_base, sides.scanned, sides.branch, sides.landed];
        let [Some(merge_base), Some(scanned), Some(branch), Some(landed)] =
            files.map(|side| side.filter(|object| object.mode.is_file()))
        else {
            return Ok(Some(Difference::NotGitsMerge));
        };
        let mode = if scanned.mode == merge_base.mode { branch.mode } else { scanned.mode };
        let is_made_executable = scanned.mode != branch.mode && mode == Mode::EXECUTABLE;
        if is_made_executable && self.landed.git.is_linked_prose(self.landed.after().tree, scanned_as, &rules)? {
            return Ok(Some(Difference::LinkTarget));
        }
        let content = entry.and_then(|entry| entry.size.zip(entry.sha256));
        let Some((scanned_size, scanned_sha256)) = content.filter(|_| landed.mode == mode) else {
            return Ok(Some(Difference::NotGitsMerge));
        };
        let versions = Versions {
            merge_base: merge_base.id,
            scanned: scanned.id,
            scanned_size,
            scanned_sha256,
            branch: branch.id,
            landed: landed.id,
        };
        Ok(match self.landed.merger()?.check(versions)? {
            Merge::Clean => None,
            Merge::Other => Some(Difference::NotGitsMerge),
            Merge::Unknown => Some(Difference::NotRebuilt),
        })
    }

    /// When one side renames a file and the other edits it, git merges the edit into the new name.
    fn follow_renames(&mut self) -> Result<()> {
        let is_merge = |(_, difference): &(&RepoPath, &Difference)| **difference == Difference::NotGitsMerge;
        let old_names: Vec<_> = self.differences.iter().filter(is_merge).map(|(path, _)| path.clone()).collect();
        for old_name in old_names {
            let old = self.sides(&old_name)?;
            if old.merge_base.is_none() || old.landed.is_some() {
                continue;
            }
            let is_free = |(_, kind): &(&RepoPath, &Difference)| matches!(kind, Difference::Added | Difference::Edited);
            let mut new_names: Vec<_> = self.differences.iter().filter(is_free).map(|(path, _)| path.clone()).collect();
            new_names.sort_by_key(|name| name.file_name() != old_name.file_name());
            for new_name in new_names.into_iter().take(NAMES_TRIED) {
                if let Some(scanned_as) = self.merges_into(&old_name, old, &new_name)? {
                    self.differences.remove(&old_name);
                    self.differences.remove(&new_name);
                    self.merged.insert(new_name, scanned_as);
                    break;
                }
            }
        }
        Ok(())
    }

    /// The name under which the file was scanned, if it landed under the new name as git merges it.
    fn merges_into(&self, old_name: &RepoPath, old: Sides, new_name: &RepoPath) -> Result<Option<RepoPath>> {
        let are_scanned_alike = self.landed.rules(self.receipt.rules).are_scanned_alike(old_name, new_name);
        if !are_scanned_alike || self.landed.git.lookup(self.receipt.change.merge_base.tree, new_name)?.is_some() {
            return Ok(None);
        }
        let new = self.sides(new_name)?;
        let (sides, scanned_as) = match (old.scanned, old.branch) {
            // The change renamed it.
            (None, Some(_)) if new.branch.is_none() => {
                (Sides { scanned: new.scanned, landed: new.landed, ..old }, new_name)
            }
            // The branch did.
            (Some(_), None) if new.scanned.is_none() => {
                (Sides { branch: new.branch, landed: new.landed, ..old }, old_name)
            }
            _ => return Ok(None),
        };
        // The side that edited the file had it scanned only under the names that its own links gave it.
        let (git, rules) = (self.landed.git, self.landed.rules(self.receipt.rules));
        let scanned_through = match (self.manifest.entry(old_name), self.landed.before()) {
            (Some(entry), _) if old.scanned.is_some() => entry.links.clone(),
            (_, Some(before)) => git.exposing_names(before.tree, old_name, &rules)?,
            _ => Vec::new(),
        };
        let landed_through = git.exposing_names(self.landed.after().tree, new_name, &rules)?;
        if !landed_through.iter().all(|link| rules.does_for_link(old_name, &scanned_through, link)) {
            return Ok(None);
        }
        Ok(self.merge(sides, scanned_as)?.is_none().then(|| scanned_as.clone()))
    }

    fn sides(&self, path: &RepoPath) -> Result<Sides> {
        let (merge_base, scanned) = self.scanned.get(path).unwrap_or_default();
        let (branch, landed) = match self.landed.diff.get(path) {
            Some(edit) => edit,
            None => {
                let kept = self.landed.git.lookup(self.landed.after().tree, path)?;
                let kept = kept.filter(|object| object.as_tree().is_none());
                (kept, kept)
            }
        };
        Ok(Sides { merge_base, scanned, branch, landed })
    }
}
