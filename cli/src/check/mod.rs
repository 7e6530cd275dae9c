//! `check`.

mod progress;
mod scans;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result, bail, ensure};
use scanseal_ledger::scope::Uncommitted;
use scanseal_schemas::policy::POLICY_PATH;
use scanseal_signer::{Interrupts, SettingsSource, Workspace};
use scanseal_verifier::command::{ContextArgs, Setting, VerdictOutput, tell};
use scanseal_verifier::render::Detail;

use crate::division::ShardArg;
use crate::run::Patience;
use crate::seal::{SealArgs, Sealer};
pub(crate) use scans::{Chatter, Scans};

/// Run every scanner of the policy that has a file in the change, and give one verdict
///
/// With no --out, nothing is signed, logged or left behind, and the change is the work tree as it is: staged, unstaged
/// and new files included. With --out, the change is a commit, and each scanner leaves a receipt for `verify`.
///
/// Exits with 0 for pass or not-applicable, 1 for fail, 2 for an error, 3 for refused and 4 for deferred.
#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("sealing").args(["key", "keyless", "ledger"]).multiple(true).requires("out"))]
pub(crate) struct Args {
    /// Run only this scanner of the policy; repeatable
    #[arg(long = "scanner", value_name = "NAME")]
    scanners: Vec<String>,
    /// Treat every file of the head as changed
    #[arg(long)]
    all: bool,
    /// Take what `git commit` would commit, in place of the whole work tree
    #[arg(long, conflicts_with_all = ["out", "head"])]
    staged: bool,
    /// Show the scanners' own output, and list every finding and file
    #[arg(long, short)]
    verbose: bool,
    /// A new folder for the evidence, with a folder in it for each scanner
    #[arg(long, value_name = "EVIDENCE")]
    out: Option<PathBuf>,
    /// Scan with no key, and leave the evidence for `sign --work` in a trusted job
    #[arg(long, requires = "out", conflicts_with_all = ["key", "keyless", "ledger"])]
    unsigned: bool,
    #[command(flatten)]
    shard: ShardArg,
    #[command(flatten)]
    patience: Patience,
    #[command(flatten)]
    seal: SealArgs,
    #[command(flatten)]
    output: VerdictOutput,
    #[command(flatten)]
    context: ContextArgs,
}

impl Args {
    pub(crate) fn run(&self) -> Result<ExitCode> {
        // Caught before anything is written, so that Ctrl-C leaves nothing behind.
        let interrupts = Interrupts::catch()?;
        let scratch = Workspace::create()?;
        let setting = self.open(scratch.tree())?;
        let names = self.scanner_names(&setting)?;
        let (mut sealer, settings) = match &self.out {
            None => (Sealer::for_a_trial(&setting)?, trial_settings(&setting, self.context.policy_file())),
            Some(_) if self.unsigned => (Sealer::leaving_unsigned(&setting)?, base_settings(&setting)),
            Some(_) => (Sealer::signing(&setting, &self.seal)?, base_settings(&setting)),
        };
        let out = self.out.clone().unwrap_or_else(|| scratch.tree().join("evidence"));
        claim(&out)?;
        sealer.try_ledger()?;

        let scans = Scans {
            setting: &setting,
            names: &names,
            out: &out,
            shard: self.shard.shard,
            patience: &self.patience,
            settings: &settings,
            interrupts: &interrupts,
            is_for_another_job: self.unsigned,
            // A CI log is all that is left of a scan that failed there.
            chatter: if self.verbose || self.out.is_some() { Chatter::Consoles } else { Chatter::Progress },
        };
        let judgement = scans.run_and_judge(&mut sealer)?;
        sealer.tidying.discard(scratch);
        let detail = if self.verbose { Detail::Everything } else { Detail::WhatBlocks };
        self.output.verdict(&judgement, Some(&sealer.announcement()), detail)
    }

    fn open(&self, scratch: &Path) -> Result<Setting> {
        let mut setting = self.context.open()?;
        if self.out.is_some() {
            let is_checked_out =
                setting.git.find_commit("HEAD")?.is_some_and(|at| at.revision == setting.revisions.head);
            if is_checked_out && setting.git.has_uncommitted_work()? {
                tell("there is uncommitted work, which is not scanned: a receipt is for a commit");
            }
        } else if !self.context.names_a_head()? {
            let what = if self.staged { Uncommitted::Staged } else { Uncommitted::WorkTree };
            let snapshot = setting.git.snapshot(what, scratch).context("could not read the uncommitted work")?;
            if let Some((git, commit)) = snapshot {
                setting.revisions = git.revisions(commit.revision, setting.revisions.base)?;
                setting.git = git;
            }
        }
        if self.all {
            setting.revisions = setting.revisions.with_every_file_changed();
        }
        Ok(setting)
    }

    fn scanner_names(&self, setting: &Setting) -> Result<Vec<String>> {
        let listed = listed_scanners(setting)?;
        let chosen: Vec<_> = self.scanners.iter().map(|name| setting.policy.name_for(name)).collect();
        if let Some(unknown) = chosen.iter().find(|name| !listed.contains(name)) {
            bail!("the policy has no scanner `{unknown}`; it lists {}", listed.join(", "));
        }
        Ok(listed.into_iter().filter(|name| chosen.is_empty() || chosen.contains(name)).collect())
    }
}

pub(crate) fn listed_scanners(setting: &Setting) -> Result<Vec<String>> {
    let names: Vec<_> = setting.policy.scanners.iter().map(|rule| rule.name.clone()).collect();
    ensure!(
        setting.policy.digest.is_some(),
        "the base has no {POLICY_PATH}; write one with `scanseal init`, and until it is merged give --policy \
         {POLICY_PATH}"
    );
    ensure!(
        !names.is_empty(),
        "the policy has no [[scanner]], so there is nothing to run; add one, as `scanseal init` does"
    );
    Ok(names)
}

fn base_settings(setting: &Setting) -> SettingsSource {
    SettingsSource::Tree(setting.revisions.base.tree)
}

/// Whoever tries a policy that is not merged yet means the scripts and rules beside it too.
pub(crate) fn trial_settings(setting: &Setting, policy: Option<&Path>) -> SettingsSource {
    let folder = policy.and_then(|path| Some(path.canonicalize().ok()?.parent()?.to_owned()));
    folder.filter(|folder| folder.ends_with(".scanseal")).map_or_else(|| base_settings(setting), SettingsSource::Folder)
}

/// The folder exists also when no scanner is needed, so that a later job finds what it expects.
fn claim(out: &Path) -> Result<()> {
    let unusable = || format!("cannot write evidence to {}", out.display());
    fs::create_dir_all(out).with_context(unusable)?;
    let is_empty = fs::read_dir(out).with_context(unusable)?.next().is_none();
    ensure!(is_empty, "{} is not empty, and evidence is never overwritten; give --out a new folder", out.display());
    Ok(())
}
