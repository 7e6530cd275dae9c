//! A scan's findings, with the text that they point at.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use anyhow::Result;
use scanseal_checks::facts::{BaseScan, Filed, Location, Reported, Source};
use scanseal_ledger::scope::Error;
use scanseal_scanners::{Finish, Scan};
use scanseal_schemas::manifest::{Entry, Manifest, Role};
use scanseal_schemas::observations::{Observed, SideScan};
use scanseal_schemas::policy::definition::{Blocks, Definition};
use scanseal_schemas::receipt::{Contents, Receipt, layout};
use scanseal_schemas::{RepoPath, limits};

use super::places::Places;
use super::quotes::Side;
use crate::Case;

/// Past this, a file is judged as one that is too large to be split into lines.
const MOST_SOURCE_BYTES: usize = 512 << 20;

/// One receipt's files, about to be read.
pub(super) struct Reading<'a> {
    pub(super) case: &'a Case<'a>,
    pub(super) receipt: &'a Receipt,
    pub(super) scanner: &'a Definition,
    pub(super) manifest: &'a Manifest,
    pub(super) observed: &'a Observed,
    pub(super) contents: &'a dyn Contents,
    /// The change that is judged, if this scan is only one part of the evidence for it.
    pub(super) whole_change: Option<&'a Manifest>,
}

impl<'a> Reading<'a> {
    pub(super) fn tries(&self) -> Vec<Scan> {
        let read = |number| {
            let files: Vec<_> = self.receipt.files.iter().filter(|file| file.of_try == Some(number)).collect();
            scanseal_scanners::read_as(&files, self.contents, Some(self.scanner))
        };
        (1..=self.receipt.tries.len() as u32).map(read).collect()
    }

    pub(super) fn head_places(&self) -> Places<'a> {
        let paths = self.manifest.files.iter().map(|entry| &entry.path);
        self.places(&self.observed.scope_root, paths.chain(self.observed.canary_path()))
    }

    /// The places of a tree that held these files and the configuration.
    pub(super) fn places(&self, root: &'a str, files: impl Iterator<Item = &'a RepoPath>) -> Places<'a> {
        Places::new(root, files, self.manifest)
    }

    /// The findings of the base's or the probed tree's scan, or why it does not count.
    pub(super) fn side_scan(&self, side: &SideScan, folder: &str, places: &Places) -> Result<Vec<Filed>, String> {
        let name = self.scanner.name();
        let files: Vec<_> = self.receipt.files.iter().filter(|file| file.is_in(folder)).collect();
        let mut scan = scanseal_scanners::read_as(&files, self.contents, Some(self.scanner));
        if let Some(fault) = &side.fault {
            return Err(format!("{name} {fault}."));
        }
        if let Finish::Unfinished(why) = scan.finish_as(self.scanner, side.exit_code) {
            return Err(why);
        }
        if let Some(other) = scan.tools.iter().find(|tool| !self.scanner.is_called(&tool.name)) {
            return Err(format!("its output is from {}.", other.name));
        }
        Ok(places.take_findings(&mut scan).collect())
    }

    /// Takes the findings out of `tries`.
    pub(super) fn reported(&self, tries: &mut [Scan], places: &Places) -> Result<Reported> {
        let mut filed = Vec::new();
        let mut of_earlier_tries = 0;
        for one in tries {
            let mut found: Vec<_> = places.take_findings(one).collect();
            self.place_by_quotes(&mut found, Side::Head)?;
            drop_repeated(&mut filed, &found);
            of_earlier_tries = filed.len();
            // Taking the list whole saves a copy of the largest thing in memory.
            if filed.is_empty() { filed = found } else { filed.extend(found) }
        }
        let mut base = self.base_scan();
        if let BaseScan::Finished(filed) = &mut base {
            self.place_by_quotes(filed, Side::MergeBase)?;
        }
        let at_base = if let BaseScan::Finished(filed) = &base { self.files_named(filed) } else { BTreeSet::new() };

        let flagged = self.files_named(&filed);
        let marked = self.files_with_markers()?;
        let renames = match at_base.is_empty() && marked.is_empty() {
            true => BTreeMap::new(),
            false => self.renames(flagged.union(&marked))?,
        };
        let has_waivers = !self.case.policy.all_waivers().is_empty();
        let mut old_paths = at_base;
        old_paths.extend(marked.iter().map(|&path| renames.get(path).unwrap_or(path)));
        let tip_sources = self.sources(old_paths.iter().copied(), |entry| self.tip_source(entry))?;
        old_paths.extend(flagged.iter().filter(|_| has_waivers));

        let wants_hunks = |entry: &Entry| {
            self.scanner.blocks != Blocks::ChangedFiles || has_waivers || tip_sources.contains_key(&entry.path)
        };
        // If the base has changed the old file too, git may not take its edits along, so every line stays touched.
        let renamed_from = |entry: &Entry| {
            let old_path = renames.get(&entry.path).filter(|&old_path| !tip_sources.contains_key(old_path))?;
            self.manifest.entry(old_path).filter(|_| self.scanner.blocks == Blocks::New)
        };
        let sources = self.sources(flagged.union(&marked).copied(), |entry| match renamed_from(entry) {
            Some(old) => {
                self.head_source(&Entry { old_blob: old.old_blob, old_mode: old.old_mode, ..entry.clone() }, true)
            }
            None => self.head_source(entry, wants_hunks(entry)),
        })?;
        Ok(Reported {
            sources,
            old_sources: self.sources(old_paths.into_iter(), |entry| {
                Ok(text_if_present(self.case.git.old_text(entry))?.map(|text| Source { text, hunks: None }))
            })?,
            tip_sources,
            filed,
            of_earlier_tries,
            canary: self.observed.canary_path().cloned(),
            change_set: self.receipt.change.change_set,
            base,
            renames,
        })
    }

    fn base_scan(&self) -> BaseScan {
        let Some(side) = self.observed.base_scan.as_ref().filter(|_| self.scanner.blocks == Blocks::New) else {
            return BaseScan::NotRun;
        };
        let existed = self.manifest.files.iter().filter(|entry| entry.old_blob.is_some()).map(|entry| &entry.path);
        let places = self.places(&side.scope_root, existed);
        self.side_scan(side, layout::BASE_FILES, &places).map_or_else(BaseScan::Unfinished, BaseScan::Finished)
    }

    /// A related place matters only in a changed file.
    fn files_named(&self, filed: &[Filed]) -> BTreeSet<&'a RepoPath> {
        let entries = |place: &Location| {
            Vec::from_iter(place.candidates.iter().chain(&place.namesakes).filter_map(|path| self.entry(path)))
        };
        let own = filed.iter().flat_map(|one| &one.places).flat_map(entries);
        let related = filed.iter().flat_map(|one| &one.related).flat_map(entries);
        own.chain(related.filter(|entry| entry.role == Role::Admitted)).map(|entry| &entry.path).collect()
    }

    fn files_with_markers(&self) -> Result<BTreeSet<&'a RepoPath>> {
        let mut marked = BTreeSet::new();
        if self.scanner.suppression_markers.is_empty() {
            return Ok(marked);
        }
        let answered = self.manifest.admitted().filter(|entry| self.observed.answers_for(&entry.path));
        for entry in answered.filter(|entry| self.scanner.rule.answers_for(entry)) {
            let text = text_if_present(self.case.git.text(entry))?;
            marked.extend(text.filter(|text| scanseal_checks::has_marker(self.scanner, text)).map(|_| &entry.path));
        }
        Ok(marked)
    }

    fn renames<'b>(&self, paths: impl Iterator<Item = &'b &'a RepoPath>) -> Result<BTreeMap<RepoPath, RepoPath>>
    where
        'a: 'b,
    {
        // The parts of a divided scan must agree, or two copies of a deleted file could each pass for it.
        let mut added: Vec<_> = match self.whole_change {
            Some(whole) => whole.admitted().filter(|entry| self.scanner.rule.answers_for(entry)).collect(),
            None => paths.filter_map(|path| self.manifest.entry(path)).collect(),
        };
        added.retain(|entry| entry.role == Role::Admitted && entry.old_blob.is_none());
        let change = self.whole_change.unwrap_or(self.manifest);
        let was_its_file = |entry: &&Entry| entry.rule.is_none() && self.scanner.rule.takes(&entry.path);
        let deleted: Vec<_> =
            change.files.iter().filter(|entry| entry.role == Role::Deleted).filter(was_its_file).collect();
        if added.is_empty() || deleted.is_empty() {
            return Ok(BTreeMap::new());
        }
        let mut followed = BTreeMap::new();
        for (new, old) in text_if_present(self.case.git.renames(&added, &deleted).map(Some))?.unwrap_or_default() {
            if self.manifest.entry(&old) == change.entry(&old) && !self.leaves_settings(&old, &new)? {
                followed.insert(new, old);
            }
        }
        Ok(followed)
    }

    /// Settings in the old folder may have hidden a finding when it landed there.
    fn leaves_settings(&self, old: &RepoPath, new: &RepoPath) -> Result<bool> {
        let git = self.case.git;
        let left = git.left_behind(old, new, self.case.scope.revisions.base.tree)?;
        for (path, file) in left.iter().filter(|(path, _)| self.scanner.is_configured_by(path)) {
            if holds_settings(self.scanner, path, || git.blob(file.id, limits::POLICY_BYTES))? {
                return Ok(true);
            }
        }
        Ok(false)
    }

    fn sources<'b>(
        &self,
        paths: impl Iterator<Item = &'b RepoPath>,
        read: impl Fn(&Entry) -> Result<Option<Source>>,
    ) -> Result<BTreeMap<RepoPath, Source>> {
        let mut sources = BTreeMap::new();
        let mut bytes = 0;
        for entry in paths.filter_map(|path| self.entry(path)) {
            if let Some(source) = read(entry)?.filter(|source| bytes + source.text.len() <= MOST_SOURCE_BYTES) {
                bytes += source.text.len();
                sources.insert(entry.path.clone(), source);
            }
        }
        Ok(sources)
    }

    fn head_source(&self, entry: &Entry, wants_hunks: bool) -> Result<Option<Source>> {
        let Some(text) = text_if_present(self.case.git.text(entry))? else { return Ok(None) };
        let lines = match wants_hunks && entry.role == Role::Admitted {
            true => text_if_present(self.case.git.changed_lines(entry))?,
            false => None,
        };
        let hunks = lines.map(|lines| match self.scanner.answers() {
            true => lines.numbers_that_block().into_iter().map(|number| number..number + 1).collect(),
            false => lines.hunks().to_vec(),
        });
        Ok(Some(Source { text, hunks }))
    }

    /// `None` unless both the change and the base have changed the file.
    fn tip_source(&self, entry: &Entry) -> Result<Option<Source>> {
        let git = self.case.git;
        if !entry.is_changed() {
            return Ok(None);
        }
        let text = match git.lookup(self.case.scope.revisions.base.tree, &entry.path)? {
            Some(file) if Some(file.id) == entry.old_blob => None,
            Some(file) if file.mode.is_file() => {
                text_if_present(git.old_text(&Entry { old_blob: Some(file.id), ..entry.clone() }))?
            }
            _ => Some(Vec::new()),
        };
        Ok(text.map(|text| Source { text, hunks: None }))
    }

    fn entry(&self, path: &RepoPath) -> Option<&'a Entry> {
        self.manifest.given_entry(path)
    }
}

/// A finding that a later try reports again is one finding, and not a second copy.
fn drop_repeated(earlier: &mut Vec<Filed>, later: &[Filed]) {
    let outline = |filed: &Filed| {
        let places: Vec<_> = filed.places.iter().map(|place| (place.spelling.clone(), place.line)).collect();
        let standing = (filed.severity, filed.suppressed, filed.self_negating, filed.withdrawn.is_some());
        (filed.rule.clone(), filed.title.clone(), filed.message.clone(), places, standing)
    };
    if !earlier.is_empty() {
        let repeated: HashSet<_> = later.iter().map(outline).collect();
        earlier.retain(|filed| !repeated.contains(&outline(filed)));
    }
}

/// Whether one of a scanner's settings files has any. One that also has another job, as `pyproject.toml` does, may not.
pub(super) fn holds_settings(
    scanner: &Definition,
    path: &RepoPath,
    read: impl FnOnce() -> Result<Option<Vec<u8>>, Error>,
) -> Result<bool> {
    let is_shared = scanner.shared_configuration.iter().any(|shared| shared.paths.matches(path));
    Ok(!is_shared || read()?.is_none_or(|content| scanseal_scanners::configures(scanner, path, &content)))
}

/// An auditor's clone may lack a file that was only context. Every changed file has been read by now.
pub(super) fn text_if_present<T>(read: Result<Option<T>, Error>) -> Result<Option<T>> {
    match read {
        Err(Error::MissingObject(_)) => Ok(None),
        read => Ok(read?),
    }
}
