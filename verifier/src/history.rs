//! What a ledger knows of a repository's other scans.

use std::collections::BTreeSet;

use scanseal_ledger::index::{Key, Reader, Source};
use scanseal_ledger::store::{Entry, Error, Ledger};
use scanseal_schemas::manifest::Manifest;
use scanseal_schemas::receipt::{BoundFile, Outcome, Receipt, layout};
use scanseal_schemas::share::Share;
use scanseal_schemas::{ObjectId, RepoPath, Sha256};

use crate::gather::bound::BoundFiles;

/// Finds one repository's entries. They only say where to look: each receipt is authenticated before it counts.
///
/// Every list is in the order of the log. Only what is asked for is read, unless the ledger has no index.
pub struct History<'a> {
    #[doc(hidden)]
    pub ledger: Reader<'a>,
}

/// How the finished scans of one change by one scanner compare.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Agreement {
    Agreed,
    Disagreed,
    NeverCompared,
}

impl<'a> History<'a> {
    /// The history under the ledger's checkpoint.
    pub fn of(ledger: &'a Ledger, repository: &str) -> Result<Self, Error> {
        Self::of_names(ledger, &[repository.into()])
    }

    /// Whether other finished scans of the same change reported the same findings, and how many there were.
    ///
    /// If the ledger is too damaged to tell, they were never compared.
    pub fn agreement(&self, receipt: &Receipt, digest: Sha256) -> (Agreement, usize) {
        self.checked_agreement(receipt, digest).unwrap_or((Agreement::NeverCompared, 0))
    }
}

#[doc(hidden)]
impl<'a> History<'a> {
    /// The history of a repository that may have had several names, in a ledger file or a shared home.
    pub fn of_names(source: &'a dyn Source, names: &[String]) -> Result<Self, Error> {
        Ok(Self { ledger: Reader::of(source, names)? })
    }

    /// The same from the entries themselves, for when the word of the checkpoint's signer is not enough.
    pub fn without_index(self) -> Result<Self, Error> {
        Ok(Self { ledger: self.ledger.without_index()? })
    }

    pub fn checked_agreement(&self, receipt: &Receipt, digest: Sha256) -> Result<(Agreement, usize), Error> {
        let mut others = self.ledger.known_entries(&[Key::ChangeSet(receipt.change.change_set)])?;
        others.retain(|entry| {
            entry.scanner == receipt.scanner.name && entry.outcome == Outcome::Completed && entry.digest != digest
        });
        // Shards and passes of one change are asked for other files, and so find other things.
        let own = self.part_asked_for(receipt);
        let mut repeats = Vec::new();
        for entry in others {
            let other = Receipt::from_payload(self.ledger.bundle(entry.index)?.unverified_payload());
            repeats.extend(other.is_ok_and(|other| self.part_asked_for(&other) == own).then_some(entry));
        }
        Ok(match repeats.len() {
            count if count == 0 || receipt.outcome() != Outcome::Completed => (Agreement::NeverCompared, 0),
            count if repeats.iter().all(|entry| entry.findings == receipt.findings) => (Agreement::Agreed, count),
            count => (Agreement::Disagreed, count),
        })
    }

    /// The files of a shard, a later pass or a scan that reuses others. `None` stands for the whole change.
    fn part_asked_for(&self, receipt: &Receipt) -> Option<Vec<RepoPath>> {
        let share = self.share_of(receipt)?;
        (share.shard.is_some() || share.pass > 1 || !share.reused.is_empty()).then_some(share.files)
    }

    /// Observations that cannot be read are for the verdict on that receipt to object to.
    pub(crate) fn share_of(&self, receipt: &Receipt) -> Option<Share> {
        BoundFiles::of(receipt, &self.ledger.contents()).observed()?.share
    }

    pub fn of_run(&self, id: &str) -> Result<Vec<Entry>, Error> {
        self.ledger.entries(&[Key::Run(id)])
    }

    pub fn of_change_set(&self, change_set: Sha256) -> Result<Vec<Entry>, Error> {
        self.ledger.entries(&[Key::ChangeSet(change_set)])
    }

    pub fn of_pull_request(&self, pr: u64) -> Result<Vec<Entry>, Error> {
        self.ledger.entries(&[Key::PullRequest(pr)])
    }

    pub fn of_head(&self, head: ObjectId) -> Result<Vec<Entry>, Error> {
        self.ledger.entries(&[Key::Head(head)])
    }

    /// Every entry of the repository that this release can read.
    pub fn all(&self) -> Result<Vec<Entry>, Error> {
        self.ledger.known_entries(&self.ledger.pages()?)
    }

    /// How many commits the scanned changes had.
    pub fn commit_counts(&self) -> Result<BTreeSet<u64>, Error> {
        Ok(self.ledger.postings(&[Key::CommitCounts])?.iter().filter_map(|posting| posting.label).collect())
    }

    /// The repository's first entry, unless that is of a newer release.
    pub(crate) fn first(&self) -> Result<Option<Entry>, Error> {
        let mut postings = self.ledger.postings(&[Key::CommitCounts])?;
        postings.truncate(1);
        Ok(self.ledger.read(&postings)?.into_iter().flatten().next())
    }

    /// Every repository of the ledger, sorted.
    pub fn repositories(&self) -> Result<Vec<String>, Error> {
        Ok(BTreeSet::from_iter(self.ledger.all_repositories()?).into_iter().collect())
    }

    /// The scans in which this scanner was to cover any of these contents. Those of a newer release are left out.
    pub fn scans_of(&self, scanner: &str, files: &[(&RepoPath, ObjectId)]) -> Result<Vec<Entry>, Error> {
        let keys: Vec<_> = files.iter().map(|&(path, blob)| Key::Scanned(scanner, path, blob)).collect();
        self.ledger.known_entries(&keys)
    }

    /// The entry of a receipt, if it is logged.
    pub fn find(&self, receipt: &Receipt, digest: Sha256) -> Result<Option<Entry>, Error> {
        let candidates = self.ledger.known_entries(&[Key::ChangeSet(receipt.change.change_set)])?;
        Ok(candidates.into_iter().find(|entry| entry.digest == digest))
    }

    /// The scans that had findings, and that were of this receipt's change or of any content that it answers for.
    pub(crate) fn with_findings(
        &self,
        receipt: &Receipt,
        manifest: &Manifest,
        answers_for: impl Fn(&RepoPath) -> bool,
    ) -> Result<Vec<Entry>, Error> {
        let mut keys = keys_of_findings(receipt, manifest);
        keys.retain(|key| !matches!(key, Key::Findings(_, path, _) if !answers_for(path)));
        let mut entries = self.ledger.entries(&keys)?;
        entries.retain(|entry| entry.findings.count > 0);
        Ok(entries)
    }

    /// Gets all that judging these receipts will look up in one go, since each round trip to a home costs.
    pub(crate) fn prepare(&self, receipts: &[Receipt], manifest: &Manifest) -> Result<(), Error> {
        let mut keys = Vec::new();
        for receipt in receipts {
            keys.extend(receipt.run.as_ref().map(|run| Key::Run(&run.id)));
        }
        // Shards of one scan would all give the same keys.
        let mut scanners = BTreeSet::new();
        for receipt in receipts.iter().filter(|receipt| scanners.insert(&receipt.scanner.name)) {
            keys.extend(keys_of_findings(receipt, manifest));
        }
        self.ledger.known_entries(&keys).map(drop)
    }

    /// Gets the files that hold these receipts' findings, and fails if one is lost.
    pub(crate) fn fetch_findings<'r>(&self, receipts: impl Iterator<Item = &'r Receipt>) -> Result<(), Error> {
        let is_read = |file: &&BoundFile| {
            file.of_try.is_some()
                || file.is_in(layout::BASE_FILES)
                || [layout::MANIFEST, layout::OBSERVATIONS].contains(&file.name.as_str())
        };
        let files: Vec<_> = receipts.flat_map(|receipt| &receipt.files).filter(is_read).cloned().collect();
        self.ledger.source().fetch_files(&files)
    }
}

fn keys_of_findings<'a>(receipt: &'a Receipt, manifest: &'a Manifest) -> Vec<Key<'a>> {
    let mut keys = vec![Key::ChangeSet(receipt.change.change_set), Key::Unplaced];
    // A finding that a deletion causes has no admitted file to be found by.
    keys.extend(receipt.pr.filter(|_| manifest.files.iter().any(|file| file.is_gone())).map(Key::PullRequest));
    keys.extend(
        manifest.admitted().filter_map(|file| Some(Key::Findings(&receipt.scanner.name, &file.path, file.blob?))),
    );
    keys
}
