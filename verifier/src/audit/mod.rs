//! Grades every landing on a branch, from a clone and a ledger alone.

mod account;
mod branch;
mod choice;
mod comparison;
mod difference;
mod grading;
mod index;
mod inner;
mod landed;
mod link_targets;
mod log;
mod matching;
mod policies;
mod read_ahead;
mod scans;
mod target;
mod unscanned;
mod whole_scans;

use std::collections::BTreeMap;

use anyhow::Result;
use jiff::Timestamp;
use scanseal_ledger::log::Checkpoint;
use scanseal_ledger::scope::Git;
use scanseal_ledger::store::Ledger;
use scanseal_schemas::audit::{AuditFormat, FullAudit, Grade, LogState, Period};
use scanseal_schemas::policy::Policy;
use scanseal_schemas::verdict::NoteCode;
use scanseal_schemas::verdict::full::{AddedNoteCode, FullNote};
use scanseal_schemas::{ObjectId, count};

pub(crate) use policies::Central;

use crate::{History, Trust};
use branch::Branch;
use grading::Grader;
use index::Index;
use policies::Policies;
use target::Target;

pub(crate) struct Request<'a> {
    pub(crate) git: &'a Git,
    /// The repository's name, and then its former names. Never empty.
    pub(crate) names: &'a [String],
    pub(crate) branch: &'a str,
    /// Other names by which receipts know the branch.
    pub(crate) targets: &'a [String],
    pub(crate) since: Option<&'a str>,
    pub(crate) ledger: &'a Ledger,
    pub(crate) saved: Option<&'a Checkpoint>,
    /// The auditor's own keys, and those of the auditor's policy.
    pub(crate) trust: Trust,
    /// Its rules apply where the branch had no policy.
    pub(crate) own_policy: Option<Policy>,
    pub(crate) central: Option<Central>,
}

pub(crate) fn audit(request: Request, progress: &dyn Fn(u64, u64)) -> Result<FullAudit> {
    let repository = &request.names[0];
    let mut history = History::of_names(request.ledger, request.names)?;
    let branch = Branch::read(request.git, request.branch, request.since)?;
    let policies = Policies::new(&request, &branch, renamed_at(&request)?)?;
    let checkpoint = request.ledger.checkpoint()?;
    let mut notes = log::check(&request, &checkpoint, policies.today())?;
    // A saved checkpoint vouches for the entries even against the log's own keys, but only for its own index.
    if request.saved.is_some_and(|saved| saved.index_root() != checkpoint.index_root()) {
        history = history.without_index()?;
    }
    let index = Index::of(&history)?;
    if index.is_empty() && checkpoint.size() > 0 {
        let some = Vec::from_iter(history.repositories()?.into_iter().take(5)).join(", ");
        let message = format!("No receipt is for `{repository}`; check --repository. The ledger has {some}.");
        notes.push(FullNote::new(NoteCode::LedgerOtherRepository, message));
    }

    let target = Target::of(request.git, request.branch, request.targets)?;
    let mut grader = Grader::new(&request, &branch, &target, &policies, &history, index);
    let mut landings = Vec::new();
    let mut next = 0;
    while next < branch.steps.len() {
        let landing = grader.grade(next)?;
        next += landing.commits.len();
        progress(next as u64, branch.steps.len() as u64);
        landings.push(landing);
    }
    notes.extend(target.note());
    notes.extend(possible_merges(&grader.possible_merges));
    notes.extend(future_dates(&branch));
    let dates = || landings.iter().map(|landing| landing.last_commit.committed_at);
    let period = dates().min().zip(dates().max()).map(|(from, to)| Period { from, to });
    let mut totals: BTreeMap<_, _> = Grade::ALL.iter().map(|&grade| (grade, 0)).collect();
    landings.iter().for_each(|landing| *totals.entry(landing.grade).or_default() += 1);
    Ok(FullAudit {
        schema: AuditFormat::V1,
        passed: landings.iter().all(|landing| landing.grade.is_good()),
        repository: repository.clone(),
        former_names: request.names[1..].to_vec(),
        branch: request.branch.into(),
        tip: branch.tip.commit,
        since: branch.since,
        period,
        log: LogState { origin: checkpoint.origin().into(), size: checkpoint.size(), root: checkpoint.root() },
        totals,
        notes,
        landings,
        policy_changes: policies.changes(&branch),
    })
}

fn possible_merges(commits: &[ObjectId]) -> Option<FullNote> {
    let message = format!(
        "{} with the message of a merge may have landed unscanned, before a scanned change wrote over that work. The \
         newest is {}.",
        count(commits.len(), "commit"),
        commits.first()?
    );
    Some(FullNote::new(NoteCode::LandingRange, message))
}

fn future_dates(branch: &Branch) -> Option<FullNote> {
    let number = branch.steps.iter().filter(|step| step.is_in_the_future).count();
    let message = format!(
        "The date of {} is in the future, so a scan made after the merge may not show.",
        count(number, "commit")
    );
    (number > 0).then(|| FullNote::new(AddedNoteCode::ScanAfterwards, message))
}

/// When a repository with former names was first scanned under its present one.
fn renamed_at(request: &Request) -> Result<Option<Timestamp>> {
    let [present, _, ..] = request.names else { return Ok(None) };
    Ok(History::of(request.ledger, present)?.first()?.map(|entry| entry.ended_at))
}
