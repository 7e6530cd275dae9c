//! A branch's first-parent history.

use std::collections::HashSet;

use anyhow::{Result, bail};
use jiff::{SignedDuration, Timestamp};
use scanseal_ledger::scope::{Commit, Git};
use scanseal_schemas::ObjectId;
use scanseal_schemas::audit::CommitText;
use scanseal_schemas::receipt::Revision;

const LONGEST_SUBJECT: usize = 300;
/// How far a committer's clock may be ahead of the auditor's.
const CLOCK_SKEW: SignedDuration = SignedDuration::from_mins(5);

pub(super) struct Branch {
    pub(super) tip: Revision,
    pub(super) since: Option<ObjectId>,
    /// The date of `since`, or else of the first commit.
    pub(super) started_at: Timestamp,
    /// Newest first.
    pub(super) steps: Vec<Step>,
    /// The steps, and the commits before `since` too.
    first_parents: HashSet<ObjectId>,
}

/// One commit that the branch pointed to.
pub(super) struct Step {
    pub(super) before: Option<Revision>,
    pub(super) after: Revision,
    pub(super) merged: Vec<ObjectId>,
    pub(super) text: CommitText,
    /// The commit's date, but never before its parent's: backdating must not choose an older policy.
    pub(super) landed_at: Timestamp,
    /// The same, except that an earlier commit's date in the future does not carry over. Scans are compared with it.
    pub(super) dated_at: Timestamp,
    /// Whether the commit's own date has yet to come, and so says nothing of when it landed.
    pub(super) is_in_the_future: bool,
    /// The pull request that the message names, which is only a hint.
    pub(super) pr: Option<u64>,
    /// Whether the message is one that GitHub or GitLab writes for a merge.
    pub(super) has_a_platforms_message: bool,
}

impl Branch {
    pub(super) fn read(git: &Git, name: &str, since: Option<&str>) -> Result<Self> {
        let stop = since.map(|since| git.commit(since)).transpose()?;
        let since = stop.as_ref().map(|commit| commit.revision.commit);
        let first = git.unshadowed_commit(name)?;
        let now = Timestamp::now() + CLOCK_SKEW;
        let (tip, mut next, mut steps) = (first.revision, Some(first), Vec::new());
        while let Some(commit) = next.take_if(|commit| Some(commit.revision.commit) != since) {
            next = git.first_parent(&commit)?;
            steps.push(Step {
                before: next.as_ref().map(|parent| parent.revision),
                after: commit.revision,
                merged: commit.parents.iter().skip(1).copied().collect(),
                text: text_of(&commit),
                landed_at: commit.committed_at,
                dated_at: commit.committed_at,
                is_in_the_future: commit.committed_at > now,
                pr: pull_request(&commit.message),
                has_a_platforms_message: is_a_platforms(&commit.message),
            });
        }
        if let (Some(since), None) = (since, &next) {
            bail!(
                "{since} is not on the first-parent history of `{name}`; give --since a commit that the branch once was"
            );
        }
        let first_date = steps.last().map_or(Timestamp::MIN, |step| step.landed_at);
        let started_at = stop.map_or(first_date, |commit| commit.committed_at);
        let mut latest = started_at;
        let mut latest_past = if started_at > now { Timestamp::MIN } else { started_at };
        for step in steps.iter_mut().rev() {
            if !step.is_in_the_future {
                latest_past = latest_past.max(step.dated_at);
                step.dated_at = latest_past;
            }
            latest = latest.max(step.landed_at);
            step.landed_at = latest;
        }
        let mut first_parents: HashSet<_> = steps.iter().map(|step| step.after.commit).collect();
        if let Some(since) = since {
            first_parents.extend(first_parent_history(git, since)?);
        }
        Ok(Self { tip, since, started_at, steps, first_parents })
    }

    /// Whether a commit is on the first-parent history.
    pub(super) fn once_was(&self, commit: ObjectId) -> bool {
        self.first_parents.contains(&commit)
    }
}

/// A commit, and those that its branch pointed to before it.
pub(super) fn first_parent_history(git: &Git, tip: ObjectId) -> Result<Vec<ObjectId>> {
    let ids = git.ask(&["rev-list", "--first-parent", &tip.to_string(), "--"])?.unwrap_or_default();
    Ok(ids.lines().filter_map(|id| id.parse().ok()).collect())
}

fn text_of(commit: &Commit) -> CommitText {
    let subject = commit.message.lines().next().unwrap_or_default().chars().take(LONGEST_SUBJECT).collect();
    CommitText { committed_at: commit.committed_at, author: commit.author.clone(), subject }
}

/// `Merge pull request #7`, `Title (#7)`, or GitLab's `See merge request acme/app!7`.
fn pull_request(message: &str) -> Option<u64> {
    let number = |text: &str| text.split(|c: char| !c.is_ascii_digit()).next()?.parse().ok();
    let subject = message.lines().next()?;
    let gitlab =
        || message.lines().find_map(|line| number(line.strip_prefix("See merge request ")?.rsplit_once('!')?.1));
    let last_in_subject = || subject.rsplit('#').take(subject.matches('#').count()).find_map(number);
    subject.strip_prefix("Merge pull request #").and_then(number).or_else(gitlab).or_else(last_in_subject)
}

/// Not `Fix #7`, which an author writes of an issue.
fn is_a_platforms(message: &str) -> bool {
    let subject = message.lines().next().unwrap_or_default().trim_end();
    let last_in_brackets = subject.strip_suffix(')').and_then(|rest| rest.rsplit_once("(#"));
    subject.starts_with("Merge pull request #")
        || last_in_brackets.is_some_and(|(_, number)| number.parse::<u64>().is_ok())
        || message.lines().any(|line| line.starts_with("See merge request "))
}

#[cfg(test)]
mod tests {
    use super::pull_request;

    #[test]
    fn the_platforms_spellings_are_understood() {
        assert_eq!(pull_request("Merge pull request #7 from acme/fix-#3\n\nFixes #9"), Some(7));
        assert_eq!(pull_request("Fix #12 in the parser (#34)"), Some(34));
        assert_eq!(pull_request("Merge branch 'a' into 'main'\n\nSee merge request acme/app!56"), Some(56));
        assert_eq!(pull_request("2 fixes for C#\n\nCloses #4"), None);
    }
}
