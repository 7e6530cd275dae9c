//! Signs, in a trusted job, what `run --unsigned` left in another. All of it is read as data.

use std::io::Read;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use jiff::Timestamp;
use scanseal_ledger::folder::Folder;
use scanseal_schemas::receipt::{Contents, Execution, Receipt, Runner, layout};
use scanseal_schemas::{ObjectId, Sha256, limits, to_json};

use crate::{Draft, Target};

/// The folder of a scan that nobody has signed.
pub struct Unsigned {
    folder: Folder,
    claim: Receipt,
}

impl Unsigned {
    /// `None` if the folder is not one that `run --unsigned` wrote.
    pub fn open(path: &Path) -> Result<Option<Self>> {
        if path.join(layout::UNSIGNED).symlink_metadata().is_err() {
            return Ok(None);
        }
        let folder = Folder::new(path);
        let read =
            || -> Result<_> { Ok(Receipt::from_payload(&folder.read(layout::UNSIGNED, limits::RECEIPT_BYTES)?)?) };
        let claim = read().with_context(|| format!("could not use {}", path.join(layout::UNSIGNED).display()))?;
        Ok(Some(Self { folder, claim }))
    }

    /// The base that the scan job says it used, which may have advanced since.
    pub fn claimed_base(&self) -> ObjectId {
        self.claim.change.base
    }

    /// The scanner that the scan job says it ran.
    #[doc(hidden)]
    pub fn claimed_scanner(&self) -> &str {
        &self.claim.scanner.name
    }

    /// Returns the receipt to sign, if the scan is of the change that this job derived for itself.
    pub fn adopt(self, target: &Target, latest_attempt: Option<u64>, draft: &mut Draft) -> Result<Receipt> {
        let (claim, scope) = (&self.claim, target.scope);
        let change = scope.change(target.base_ref.clone(), Sha256::of(&to_json(&scope.manifest)));
        let same_run = match (&claim.run, &target.run) {
            (Some(claimed), Some(own)) => {
                claimed.id == own.id && latest_attempt.is_none_or(|latest| claimed.attempt <= latest)
            }
            (claimed, own) => claimed == own,
        };
        for (what, is_same) in [
            ("repository", claim.repository.name.eq_ignore_ascii_case(&target.repository.name)),
            ("pull request", claim.pr == target.pr),
            ("run", same_run),
            ("head", claim.change.head == change.head),
            ("base", claim.change.base == change.base),
            ("scope", (claim.change.manifest, claim.rules) == (change.manifest, scope.manifest.rules)),
        ] {
            ensure!(
                is_same,
                "the unsigned scan is for another {what} than this job's, so it was not signed; scan again"
            );
        }
        let now = Timestamp::now();
        self.copy_files(draft).inspect_err(|_| draft.discard())?;
        Ok(Receipt {
            repository: target.repository.clone(),
            change,
            started_at: claim.started_at.min(now),
            // A key's window is judged at this time, so it is never the other job's to choose.
            ended_at: now,
            execution: Execution { runner: Runner::UnsignedJob, ..claim.execution.clone() },
            policy: target.policy.digest,
            ..self.claim
        })
    }

    fn copy_files(&self, draft: &mut Draft) -> Result<()> {
        for file in &self.claim.files {
            ensure!(!file.name.contains("/."), "the unsigned scan holds a hidden file, {}", file.name);
            let source =
                self.folder.open(file).with_context(|| format!("could not read {} of the unsigned scan", file.name))?;
            let copy = draft.bind(&file.name, file.kind, file.of_try, source.take(file.size + 1))?;
            ensure!(
                copy == file,
                "{} of the unsigned scan was changed after the scan, so it was not signed",
                file.name
            );
        }
        Ok(())
    }
}
