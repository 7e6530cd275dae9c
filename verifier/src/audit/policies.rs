//! The policy of the day, from the audited branch or from a central repository.

use std::cell::RefCell;
use std::collections::HashMap;
use std::rc::Rc;

use anyhow::{Result, ensure};
use jiff::Timestamp;
use scanseal_ledger::scope::{Git, Object};
use scanseal_schemas::audit::PolicyChange;
use scanseal_schemas::policy::{POLICY_PATH, Policy};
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

pub(super) struct Policies<'a> {
    request: &'a Request<'a>,
    git: &'a Git,
    path: RepoPath,
    /// The auditor's signers, with every revocation that is known today.
    trust: Trust,
    latest_trust: Trust,
    days: RefCell<HashMap<Option<ObjectId>, Rc<Day>>>,
}

impl<'a> Policies<'a> {
    pub(super) fn new(request: &'a Request<'a>, branch: &Branch) -> Result<Self> {
        let (git, path, tip) = match &request.central {
            Some(central) => (&central.git, central.path.clone(), central.branch.tip),
            None => (request.git, RepoPath::new(POLICY_PATH), branch.tip),
        };
        let trust = request.trust.clone();
        let mut policies = Self { request, git, path, latest_trust: trust.clone(), trust, days: RefCell::default() };
        let today = policies.at(Some(tip))?;
        policies.trust = policies.trust.with_revocations(&today.policy);
        policies.latest_trust = today.trust.clone();
        policies.days.take();
        Ok(policies)
    }

    pub(super) fn latest_trust(&self) -> &Trust {
        &self.latest_trust
    }

    /// What applied just before a step.
    pub(super) fn before(&self, step: &Step) -> Result<Rc<Day>> {
        self.at(self.request.central.as_ref().map_or(step.before, |central| central.as_of(step.landed_at)))
    }

    /// Every change to the policy since the audit's start.
    pub(super) fn changes(&self, audited: &Branch) -> Result<Vec<PolicyChange>> {
        let steps = match (&self.request.central, audited.steps.last()) {
            (Some(central), Some(oldest)) => {
                let steps = &central.branch.steps;
                &steps[..steps.partition_point(|step| step.landed_at >= oldest.landed_at)]
            }
            _ => &audited.steps[..],
        };
        let mut changes = Vec::new();
        for step in steps {
            let (old, new) = (self.at(step.before)?, self.at(Some(step.after))?);
            if !Rc::ptr_eq(&old, &new) {
                let (added, removed) = (lines_beyond(&new.text, &old.text), lines_beyond(&old.text, &new.text));
                let policy = new.policy.digest.filter(|_| !new.text.is_empty());
                changes.push(PolicyChange {
                    commit: step.after.commit,
                    text: step.text.clone(),
                    policy,
                    added,
                    removed,
                });
            }
        }
        Ok(changes)
    }

    fn at(&self, revision: Option<Revision>) -> Result<Rc<Day>> {
        let file = revision.map(|revision| self.git.lookup(revision.tree, &self.path)).transpose()?.flatten();
        let id = file.map(|file| file.id);
        if let Some(day) = self.days.borrow().get(&id) {
            return Ok(Rc::clone(day));
        }
        let day = Rc::new(self.read(file)?);
        self.days.borrow_mut().insert(id, Rc::clone(&day));
        Ok(day)
    }

    fn read(&self, file: Option<Object>) -> Result<Day> {
        let text = file.map(|file| policy_file::text(self.git, file)).transpose()?;
        let parsed = match &text {
            Some(text) => text.clone().and_then(|text| Policy::parse(&text)),
            None => Ok(self.request.own_policy.clone().unwrap_or_default()),
        };
        let invalid = parsed.as_ref().err().cloned();
        let policy = parsed.unwrap_or_default().for_repository(self.request.repository);
        let text = text.and_then(Result::ok).unwrap_or_default();
        Ok(Day { trust: self.trust.clone().with_policy(&policy), policy, invalid, text })
    }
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
