//! The policy of the day, from the audited branch or from a central repository.

use std::collections::HashMap;
use std::rc::Rc;

use anyhow::{Result, ensure};
use jiff::Timestamp;
use scanseal_ledger::scope::{Git, Object};
use scanseal_schemas::audit::PolicyChange;
use scanseal_schemas::policy::{Identity, KeyRule, POLICY_PATH, Policy};
use scanseal_schemas::receipt::Revision;
use scanseal_schemas::{Invalid, ObjectId, RepoPath};

use super::Request;
use super::branch::{Branch, Step};
use crate::{Trust, policy_file};

/// A repository that holds the policy of many others.
pub(crate) struct Central {
    git: Git,
    branch: Branch,
    path: RepoPath,
}

impl Central {
    pub(crate) fn open(git: Git, branch: &str, path: &str) -> Result<Self> {
        let (history, path) = (Branch::read(&git, branch, None)?, RepoPath::new(path));
        let exists = git.lookup(history.tip.tree, &path)?.is_some();
        ensure!(exists, "`{branch}` of {} has no {path}; name the policy with --policy-path", git.dir().display());
        Ok(Self { git, branch: history, path })
    }

    fn as_of(&self, time: Timestamp) -> Option<Revision> {
        let steps = &self.branch.steps;
        steps.get(steps.partition_point(|step| step.landed_at > time)).map(|step| step.after)
    }
}

/// The rules and the trusted signers at one time.
pub(super) struct Day {
    pub(super) policy: Policy,
    pub(super) trust: Trust,
    /// Set if the policy could not be read. Nothing could then have been verified.
    pub(super) invalid: Option<Invalid>,
    text: String,
}

/// Every version of the policy that the audit can meet.
pub(super) struct Policies<'a> {
    central: Option<&'a Central>,
    /// By commit of the repository that holds the policy. `None` is the time before its first.
    days: HashMap<Option<ObjectId>, Rc<Day>>,
    today: Rc<Day>,
    /// From this time on, the gate no longer applied the `[[repository]]` block of a former name.
    since_renamed: Option<(Timestamp, Box<Self>)>,
}

impl<'a> Policies<'a> {
    pub(super) fn new(request: &'a Request<'a>, audited: &Branch, renamed_at: Option<Timestamp>) -> Result<Self> {
        let of_present_name = |time| Self::of(&request.names[..1], request, audited).map(|own| (time, Box::new(own)));
        let since_renamed = renamed_at.map(of_present_name).transpose()?;
        Ok(Self { since_renamed, ..Self::of(request.names, request, audited)? })
    }

    fn of(names: &[String], request: &'a Request<'a>, audited: &Branch) -> Result<Self> {
        let (git, branch, path) = match &request.central {
            Some(central) => (&central.git, &central.branch, central.path.clone()),
            None => (request.git, audited, RepoPath::new(POLICY_PATH)),
        };
        // Versions are numbered newest first.
        let (mut versions, mut by_blob, mut by_commit) = (Vec::new(), HashMap::new(), Vec::new());
        for revision in [Some(branch.tip)].into_iter().chain(branch.steps.iter().map(|step| step.before)) {
            let file = revision.map(|revision| git.lookup(revision.tree, &path)).transpose()?.flatten();
            let version = *by_blob.entry(file.map(|file| file.id)).or_insert(versions.len());
            if version == versions.len() {
                versions.push(Day::read(git, file, request, names)?);
            }
            by_commit.push((revision.map(|revision| revision.commit), version));
        }
        let trust = request.trust.clone().with_revocations(&last_word_on_signers(&versions));
        let with_trust = |day: Day| Rc::new(Day { trust: trust.clone().with_policy(&day.policy), ..day });
        let versions: Vec<_> = versions.into_iter().map(with_trust).collect();
        let days = by_commit.into_iter().map(|(commit, version)| (commit, Rc::clone(&versions[version]))).collect();
        Ok(Self { central: request.central.as_ref(), days, today: Rc::clone(&versions[0]), since_renamed: None })
    }

    pub(super) fn today(&self) -> &Day {
        &self.today
    }

    /// What applied to a landing on `base` at a time.
    pub(super) fn for_landing(&self, base: Option<Revision>, time: Timestamp) -> Rc<Day> {
        match &self.since_renamed {
            Some((renamed_at, present)) if time.as_second() >= renamed_at.as_second() => {
                present.for_landing(base, time)
            }
            _ => Rc::clone(self.at(self.central.map_or(base, |central| central.as_of(time)))),
        }
    }

    /// Every change to the policy since the audit's start.
    pub(super) fn changes(&self, audited: &Branch) -> Vec<PolicyChange> {
        let steps = match self.central {
            Some(Central { branch, .. }) => {
                &branch.steps[..branch.steps.partition_point(|step| step.landed_at >= audited.started_at)]
            }
            None => &audited.steps[..],
        };
        let change = |step: &Step| {
            let (old, new) = (self.at(step.before), self.at(Some(step.after)));
            (!Rc::ptr_eq(old, new)).then(|| PolicyChange {
                commit: step.after.commit,
                text: step.text.clone(),
                policy: new.policy.digest.filter(|_| !new.text.is_empty()),
                added: lines_beyond(&new.text, &old.text),
                removed: lines_beyond(&old.text, &new.text),
            })
        };
        steps.iter().filter_map(change).collect()
    }

    fn at(&self, revision: Option<Revision>) -> &Rc<Day> {
        &self.days[&revision.map(|revision| revision.commit)]
    }
}

impl Day {
    /// Trusts no one yet: that takes the revocations of later days.
    fn read(git: &Git, file: Option<Object>, request: &Request, names: &[String]) -> Result<Self> {
        let text = file.map(|file| policy_file::text(git, file)).transpose()?;
        let parsed = match &text {
            Some(text) => text.clone().and_then(|text| Policy::parse(&text)),
            None => Ok(request.own_policy.clone().unwrap_or_default()),
        };
        let invalid = parsed.as_ref().err().cloned();
        let policy = parsed.unwrap_or_default().for_any_of(names);
        let text = text.and_then(Result::ok).unwrap_or_default();
        Ok(Self { policy, trust: Trust::default(), invalid, text })
    }
}

/// Each signer as the newest policy to name it has it, so that tidying a revoked key away does not restore it.
fn last_word_on_signers(newest_first: &[Day]) -> Policy {
    let mut all = Policy::default();
    // The auditor's policy stands in for an absent one, but is not the repository's word.
    for Day { policy, .. } in newest_first.iter().filter(|day| !day.text.is_empty()) {
        let is_new_key = |key: &&KeyRule| all.keys.iter().all(|newer| newer.public_key != key.public_key);
        let keys: Vec<_> = policy.keys.iter().filter(is_new_key).cloned().collect();
        let is_new_identity = |identity: &&Identity| {
            let name = (&identity.issuer, &identity.workflow, &identity.runs_in);
            all.identities.iter().all(|newer| (&newer.issuer, &newer.workflow, &newer.runs_in) != name)
        };
        let identities: Vec<_> = policy.identities.iter().filter(is_new_identity).cloned().collect();
        all.keys.extend(keys);
        all.identities.extend(identities);
    }
    all
}

/// The lines of `text` that `other` has fewer of.
fn lines_beyond(text: &str, other: &str) -> Vec<String> {
    let mut spare = HashMap::<&str, i64>::new();
    other.lines().for_each(|line| *spare.entry(line.trim()).or_default() += 1);
    let settings = text.lines().map(str::trim).filter(|line| !line.is_empty() && !line.starts_with('#'));
    let is_new = |line: &&str| {
        let left = spare.get_mut(*line);
        left.is_none_or(|left| std::mem::replace(left, *left - 1) <= 0)
    };
    settings.filter(is_new).map(String::from).collect()
}
