//! Adds a receipt that was just signed to the local ledger, and to the shared one.

use std::path::Path;

use anyhow::{Context, Result};
use scanseal_ledger::folder::Folder;
use scanseal_ledger::log::Sign;
use scanseal_ledger::store::Ledger;
use scanseal_remote::Home;
use scanseal_schemas::bundle::Bundle;
use scanseal_schemas::policy::Policy;
use scanseal_signer::SigningKey;
use scanseal_verifier::Trust;

use crate::ledger::home::{Judge, warn_if_unindexed};

pub(super) struct Logging<'a> {
    pub(super) key: Option<&'a SigningKey>,
    pub(super) trust: &'a Trust,
    pub(super) policy: &'a Policy,
    pub(super) repository: &'a str,
    pub(super) bundle: &'a Bundle,
    pub(super) folder: &'a Path,
}

pub(super) struct Failure {
    pub(super) cause: String,
    /// The command that tries again.
    pub(super) retry: String,
}

impl Logging<'_> {
    /// The shared log's proof replaces the local one's. Returns the local ledger, in which the receipt is durable.
    pub(super) fn to(&self, path: &Path, home: Option<&Home>) -> Result<Ledger, Failure> {
        let policy = match &self.policy.ledger.origin {
            // Without these, a first push would give the log a random origin for good.
            Some(_) => format!(" --policy POLICY --repository {}", self.repository),
            None if self.bundle.is_keyless() => " --policy POLICY".into(),
            None => String::new(),
        };
        let failure = |error: anyhow::Error, command: String| Failure {
            cause: format!("{error:#}"),
            retry: format!("scanseal ledger {command} --ledger {} --key KEY --trusted-key PUB{policy}", path.display()),
        };
        let ledger = self.append(path).map_err(|error| failure(error, format!("import {}", self.folder.display())))?;
        if let Some(home) = home {
            self.push(&ledger, home).map_err(|error| failure(error, format!("push {home}")))?;
        }
        Ok(ledger)
    }

    fn append(&self, path: &Path) -> Result<Ledger> {
        let folder = Folder::new(self.folder);
        let ledger = Ledger::open_for_append(path, None)?;
        folder.write_proof(&ledger.append(self.bundle, &folder, self.key.map(|key| key as &dyn Sign))?.proof)?;
        Ok(ledger)
    }

    fn push(&self, ledger: &Ledger, home: &Home) -> Result<()> {
        let key = self.key.context("there is no key for the checkpoint")?;
        let origin = self.policy.ledger.origin.as_deref();
        let pushed = scanseal_remote::push(home, ledger, Some(self.bundle.digest()), origin, key, &Judge(self.trust))?;
        warn_if_unindexed(home, &pushed.checkpoint);
        Ok(pushed.proof.map_or(Ok(()), |proof| Folder::new(self.folder).write_proof(&proof))?)
    }
}
