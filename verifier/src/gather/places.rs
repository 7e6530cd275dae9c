//! From a scanner's records to findings whose places are files of the manifest.

use std::collections::HashMap;

use scanseal_checks::facts::{Filed, Location};
use scanseal_scanners::{Detail, Locator, Place, Record, Scan};
use scanseal_schemas::RepoPath;
use scanseal_schemas::manifest::{Manifest, Role};

/// Turns a scanner's spellings into the files of one scanned tree.
pub(super) struct Places<'a> {
    root: &'a str,
    pub(super) locator: Locator,
    /// By the last part of their paths.
    admitted: HashMap<&'a [u8], Vec<&'a RepoPath>>,
}

impl<'a> Places<'a> {
    /// `files` are those that the tree held beside the configuration.
    pub(super) fn new(root: &'a str, files: impl Iterator<Item = &'a RepoPath>, manifest: &'a Manifest) -> Self {
        let files: Vec<_> = files.collect();
        let mut admitted = HashMap::<_, Vec<_>>::new();
        for &path in files.iter().filter(|path| manifest.entry(path).is_some_and(|entry| entry.role == Role::Admitted))
        {
            admitted.entry(path.file_name()).or_default().push(path);
        }
        let configuration = manifest.configuration.iter().map(|entry| &entry.path);
        Self { root, locator: Locator::new(root, files.into_iter().chain(configuration)), admitted }
    }

    pub(super) fn take_findings(&self, scan: &mut Scan) -> impl Iterator<Item = Filed> + use<'_, 'a> {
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
        spellings.iter().fold(text, |text, root| text.replace(&format!("{root}/"), "").replace(root, "."))
    }

    fn root_name(&self) -> &str {
        self.root.rsplit('/').next().unwrap_or_default()
    }
}
