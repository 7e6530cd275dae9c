//! A scan's findings, with the text that they point at.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use anyhow::Result;
use scanseal_checks::facts::{BaseScan, Filed, Location, Reported, Source};
use scanseal_ledger::scope::Error;
use scanseal_scanners::{Detail, Finish, Locator, Place, Record, Scan};
use scanseal_schemas::RepoPath;
use scanseal_schemas::manifest::{Entry, Manifest, Role};
use scanseal_schemas::observations::{Observed, SideScan};
use scanseal_schemas::policy::definition::{Blocks, Definition};
use scanseal_schemas::receipt::{Contents, Receipt, layout};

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
        let mut admitted = HashMap::<_, Vec<_>>::new();
        for entry in self.manifest.admitted() {
            admitted.entry(entry.path.file_name()).or_default().push(&entry.path);
        }
        let configuration = self.manifest.configuration.iter().map(|entry| &entry.path);
        Places { root, locator: Locator::new(root, files.chain(configuration)), admitted }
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
        let of_earlier_tries = tries.iter().rev().skip(1).map(|one| one.records.len()).sum();
        let filed: Vec<_> = tries.iter_mut().flat_map(|one| places.take_findings(one)).collect();
        let base = self.base_scan();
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
        old_paths.extend(flagged.iter().filter(|_| has_waivers));

        let wants_hunks = self.scanner.blocks != Blocks::ChangedFiles || has_waivers;
        Ok(Reported {
            sources: self.sources(flagged.union(&marked).copied(), |entry| self.head_source(entry, wants_hunks))?,
            old_sources: self.sources(old_paths.into_iter(), |entry| {
                Ok(text_if_present(self.case.git.old_text(entry))?.map(|text| Source { text, hunks: None }))
            })?,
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
        for entry in self.manifest.admitted().filter(|entry| self.scanner.rule.answers_for(entry)) {
            let text = text_if_present(self.case.git.text(entry))?;
            marked.extend(text.filter(|text| scanseal_checks::has_marker(self.scanner, text)).map(|_| &entry.path));
        }
        Ok(marked)
    }

    fn renames<'b>(&self, paths: impl Iterator<Item = &'b &'a RepoPath>) -> Result<BTreeMap<RepoPath, RepoPath>>
    where
        'a: 'b,
    {
        let entries = paths.filter_map(|path| self.manifest.entry(path));
        let added: Vec<_> = entries.filter(|entry| entry.role == Role::Admitted && entry.old_blob.is_none()).collect();
        let was_its_file = |entry: &&Entry| entry.rule.is_none() && self.scanner.rule.takes(&entry.path);
        let deleted: Vec<_> =
            self.manifest.files.iter().filter(|entry| entry.role == Role::Deleted).filter(was_its_file).collect();
        if added.is_empty() || deleted.is_empty() {
            return Ok(BTreeMap::new());
        }
        let rules = self.case.rules(self.receipt.rules);
        let renames = self.case.git.renames(&added, &deleted, self.case.scope.revisions.base.tree, &rules);
        Ok(text_if_present(renames.map(Some))?.unwrap_or_default())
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
        Ok(Some(Source { text, hunks: lines.map(|lines| lines.hunks().to_vec()) }))
    }

    fn entry(&self, path: &RepoPath) -> Option<&'a Entry> {
        self.manifest.given_entry(path)
    }
}

/// Turns a scanner's spellings into the files of one scanned tree.
pub(super) struct Places<'a> {
    root: &'a str,
    pub(super) locator: Locator,
    /// By the last part of their paths.
    admitted: HashMap<&'a [u8], Vec<&'a RepoPath>>,
}

impl Places<'_> {
    fn take_findings(&self, scan: &mut Scan) -> impl Iterator<Item = Filed> + use<'_> {
        scan.take_findings().into_iter().map(|(record, detail)| self.filed(record, detail))
    }

    pub(super) fn filed(&self, record: Record, detail: Detail) -> Filed {
        Filed {
            places: record.places.iter().map(|place| self.location(place)).collect(),
            related: record.related.iter().map(|place| self.location(place)).collect(),
            rule: record.rule,
            title: self.without_root(record.title),
            message: self.without_root(detail.message),
            own_fingerprint: detail.fingerprint.map(|text| self.without_root(text)),
            severity: record.severity,
            suppressed: record.suppressed,
            self_negating: record.self_negating,
            withdrawn: record.withdrawn,
        }
    }

    fn location(&self, place: &Place) -> Location {
        let candidates: Box<[_]> = self.locator.candidates(place).into_iter().cloned().collect();
        let spelling = place.to_string();
        let names_its_root = spelling.contains(self.root_name());
        let namesakes = candidates.first().filter(|_| !names_its_root).map(|path| self.namesakes(path));
        Location {
            spelling: self.without_root(spelling).into(),
            candidates,
            namesakes: namesakes.unwrap_or_default(),
            line: place.line,
            end_line: place.end_line,
            snippet: place.snippet().map(Box::from),
        }
    }

    fn namesakes(&self, path: &RepoPath) -> Box<[RepoPath]> {
        let is_below = |other: &&&RepoPath| {
            other.as_bytes().strip_suffix(path.as_bytes()).is_some_and(|folder| folder.ends_with(b"/"))
        };
        self.admitted.get(path.file_name()).into_iter().flatten().filter(is_below).map(|&other| other.clone()).collect()
    }

    /// The scanned folder has a random name, which must not make two scans' findings differ.
    fn without_root(&self, text: String) -> String {
        let name = self.root_name();
        if !text.contains(name) {
            return text;
        }
        let spellings = [self.root, self.root.trim_start_matches('/'), &format!("../{name}")];
        spellings.iter().fold(text, |text, root| text.replace(&format!("{root}/"), ""))
    }

    fn root_name(&self) -> &str {
        self.root.rsplit('/').next().unwrap_or_default()
    }
}

/// An auditor's clone may lack a file that was only context. Every changed file has been read by now.
pub(super) fn text_if_present<T>(read: Result<Option<T>, Error>) -> Result<Option<T>> {
    match read {
        Err(Error::MissingObject(_)) => Ok(None),
        read => Ok(read?),
    }
}
