//! An earlier scan answers for a file only if it held up, and was given what a scan today would be.

mod choice;
mod differences;

use std::collections::BTreeSet;

pub use choice::{Offer, choose};
use jiff::Timestamp;
use scanseal_schemas::receipt::Repository;
use scanseal_schemas::verdict::{Code, Reason};
use scanseal_schemas::{RepoPath, Sha256};

use self::differences::Differences;
use crate::facts::ReusedScan;
use crate::findings::{self, Classified};
use crate::share::Work;
use crate::tally::Tally;
use crate::{conduct, identity};

pub(crate) const SCAN_AGAIN: &str =
    "Scan again under the policy that the verifier uses. What no longer counts is not reused.";

/// The scan that would build on earlier ones.
#[derive(Clone, Copy)]
pub struct Present<'a> {
    pub work: Work<'a>,
    pub repository: &'a Repository,
    /// The digest of the command that it starts, or would start.
    pub launch: Option<Sha256>,
    pub now: Timestamp,
}

/// One earlier scan, as the present one finds it.
pub(crate) struct Reuse<'a> {
    present: Present<'a>,
    earlier: &'a ReusedScan,
    differences: Differences<'a>,
}

impl<'a> Reuse<'a> {
    pub(crate) fn of(earlier: &'a ReusedScan, present: Present<'a>) -> Self {
        Self { present, earlier, differences: Differences::between(&earlier.manifest, present.work) }
    }

    /// Its findings with today's classes, but for those whose input has changed since. An agent's finding stays as
    /// long as its file does, or touching a neighbour would buy another roll of the dice.
    pub(crate) fn findings(&self) -> Vec<Classified<'a>> {
        let scan = &self.earlier.scan;
        let still_stands = |path: &RepoPath| match scan.scanner.is_agent() {
            true => self.differences.spare_file(path),
            false => self.differences.spare_input_of(path),
        };
        let Present { work, now, .. } = self.present;
        let mut found = findings::classify(work.policy, now, &scan.scanner, &scan.manifest, &scan.reported);
        found.retain(|one| {
            one.full.finding.path.as_ref().filter(|path| scan.manifest.entry(path).is_some()).is_none_or(still_stands)
        });
        found
    }

    /// Returns whether the scan may answer for `files`. Its age, its findings and its coverage are checked elsewhere.
    pub(crate) fn check(&self, files: &[RepoPath], tally: &mut Tally) -> bool {
        let mut own = Tally::default();
        self.check_origin(&mut own);
        self.check_conduct(&mut own);
        let other: BTreeSet<_> = files.iter().filter(|path| !self.was_given_the_same(path)).cloned().collect();
        if !other.is_empty() {
            let message = "It was given these files with other content, context or settings than this change has.";
            own.object(Reason::new(Code::MismatchScope, message, SCAN_AGAIN).about(other));
        }
        let holds = own.reasons.is_empty();
        tally.reasons.extend(own.reasons.into_iter().map(|reason| against(self.earlier.digest, reason)));
        tally.notes.extend(own.notes);
        holds
    }

    fn check_origin(&self, tally: &mut Tally) {
        let ReusedScan { receipt, scan, .. } = self.earlier;
        let Present { work, repository, launch, .. } = self.present;
        if !identity::is_same_repository(repository, &receipt.repository) {
            let reason = Reason::new(Code::MismatchRepository, "It is of another repository.", SCAN_AGAIN);
            tally.object(reason.comparing(&repository.name, &receipt.repository.name));
        }
        let is_the_same_scanner =
            (receipt.scanner.name.as_str(), receipt.rules) == (work.scanner.name(), work.manifest.rules);
        if !is_the_same_scanner || launch.is_none() || scan.observed.method.launch != launch {
            tally.object(Reason::new(Code::MismatchScanner, "It ran another scanner or command.", SCAN_AGAIN));
        }
        // The console is not kept, so it cannot be read again under today's rules.
        if scan.observed.method.console_rules != work.scanner.console_rules() {
            tally.object(Reason::new(
                Code::MismatchScanner,
                "Its console was read by other `messages`, or as another scanner's.",
                SCAN_AGAIN,
            ));
        }
    }

    fn check_conduct(&self, tally: &mut Tally) {
        let ReusedScan { receipt, scan, .. } = self.earlier;
        conduct::check_input(scan, tally);
        crate::scanner::check_method(scan, tally);
        conduct::check_run(receipt, scan, tally);
    }

    fn was_given_the_same(&self, path: &RepoPath) -> bool {
        self.earlier.manifest.entry(path).is_some()
            && self.earlier.scan.observed.was_asked_for(path)
            && self.differences.spare_input_of(path)
    }
}

/// A reason about an earlier scan, worded so that nobody looks for its cause in the present one.
pub fn against(digest: Sha256, reason: Reason) -> Reason {
    let message = format!("The earlier scan {} cannot be reused. {}", digest.tagged(), reason.message);
    Reason { message, hint: SCAN_AGAIN.into(), ..reason }
}
