//! Runs a policy's scanners side by side on one change.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::thread;

use anyhow::{Context as _, Result};
use scanseal_ledger::scope::{GitPlace, Revisions, Rules, Scope};
use scanseal_schemas::RULES_VERSION;
use scanseal_schemas::policy::Policy;
use scanseal_schemas::receipt::Receipt;
use scanseal_signer::{
    Draft, Interrupts, RunOptions, ScannerOptions, SettingsSource, Surroundings, Workspace, run_among,
};
use scanseal_verifier::command::{Context, Setting};
use scanseal_verifier::{Judgement, required_scanners};

use super::progress::Progress;
use crate::run::Patience;
use crate::seal::{Sealer, target};

/// What is said on stderr while the scanners run.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Chatter {
    Nothing,
    Progress,
    /// Progress, and each scanner's own console.
    Consoles,
}

pub(crate) struct Scans<'a> {
    pub(crate) setting: &'a Setting,
    /// The scanners that are asked for. Those with no file in the change are not started.
    pub(crate) names: &'a [String],
    /// Gets a folder of evidence for each scanner.
    pub(crate) out: &'a Path,
    pub(crate) patience: &'a Patience,
    pub(crate) settings: &'a SettingsSource,
    pub(crate) interrupts: &'a Interrupts,
    pub(crate) is_for_another_job: bool,
    pub(crate) chatter: Chatter,
}

/// One scanner's work, with nothing in it that a thread cannot take along.
struct Job<'a> {
    name: &'a str,
    command: Vec<OsString>,
    out: PathBuf,
    place: GitPlace,
    revisions: Revisions,
    context: &'a Context,
    policy: &'a Policy,
    patience: &'a Patience,
    secrets: &'a [PathBuf],
    settings: &'a SettingsSource,
    interrupts: &'a Interrupts,
    is_for_another_job: bool,
    shows_console: bool,
}

struct Finished {
    draft: Draft,
    receipt: Receipt,
    /// Removing it can be slow, so that waits until the receipt is safe.
    _workspace: Workspace,
}

impl Scans<'_> {
    pub(crate) fn run_and_judge(&self, sealer: &mut Sealer) -> Result<Judgement> {
        let scope = self.setting.scope(None)?;
        let required = required_scanners(&self.setting.git, &scope, &self.setting.policy)?;
        let secrets = [sealer.secrets(), vec![self.out.to_owned()]].concat();
        let names = self.names.iter().filter(|name| required.contains(name));
        let jobs = names.map(|name| self.job(name, &secrets)).collect::<Result<Vec<_>>>()?;

        let progress = Progress::new(self.chatter);
        let results: Vec<_> = thread::scope(|threads| {
            let started: Vec<_> = jobs.iter().map(|job| threads.spawn(|| job.run(&progress))).collect();
            started
                .into_iter()
                .map(|thread| thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
                .collect()
        });
        // One scanner's error must not cost the others their receipts.
        let seal = |(job, result): (&Job, Result<Finished>)| {
            let finished = result.with_context(|| format!("could not run {}", job.name))?;
            sealer.seal(finished.draft, &finished.receipt, &job.out)
        };
        let sealed: Vec<_> = jobs.iter().zip(results).map(seal).collect();
        sealed.into_iter().collect::<Result<()>>()?;
        sealer.judge(&scope, self.names.iter().cloned())
    }

    fn job<'a>(&'a self, name: &'a str, secrets: &'a [PathBuf]) -> Result<Job<'a>> {
        let Setting { context, git, revisions, policy } = self.setting;
        let launch = policy.definition(name).and_then(|scanner| scanner.launch);
        let launch = launch.with_context(|| format!("the policy gives `{name}` no `command`, and none is built in"))?;
        let is_plain = |character: char| character.is_alphanumeric() || "-_+".contains(character);
        let folder: String =
            name.chars().map(|c| if is_plain(c) { c.into() } else { format!("%{:02x}", u32::from(c)) }).collect();
        Ok(Job {
            name,
            command: launch.command.into_iter().map(OsString::from).collect(),
            out: self.out.join(folder),
            place: git.place(),
            revisions: *revisions,
            context,
            policy,
            patience: self.patience,
            secrets,
            settings: self.settings,
            interrupts: self.interrupts,
            is_for_another_job: self.is_for_another_job,
            shows_console: self.chatter == Chatter::Consoles,
        })
    }
}

impl Job<'_> {
    fn run(&self, progress: &Progress) -> Result<Finished> {
        let git = self.place.open()?;
        let workspace = Workspace::create()?;
        let mut draft = Draft::claim(&self.out)?;
        let rules = Rules::new(RULES_VERSION, self.policy, scanseal_scanners::is_configuration).for_scanner(self.name);
        let scope = Scope::compute(&git, self.revisions, &rules, Some(workspace.tree()), &|_, _| {})?;
        let rule = self.policy.scanner(self.name);
        let files = scope.manifest.admitted().filter(|entry| rule.as_ref().is_some_and(|rule| rule.answers_for(entry)));
        let line = progress.start(self.name, files.count());

        let options = RunOptions {
            scanner: &ScannerOptions { name: Some(self.name.into()), ..ScannerOptions::default() },
            command: &self.command,
            timeout: self.patience.timeout,
            retries: self.patience.retries,
            secrets: self.secrets,
            unsigned: self.is_for_another_job,
        };
        let prefix = format!("[{}] ", self.name);
        let console_prefix = self.shows_console.then_some(prefix.as_str());
        let surroundings = Surroundings { interrupts: self.interrupts, settings: self.settings, console_prefix };
        let target = target(self.context, &git, self.policy, &scope);
        let receipt = run_among(&target, &workspace, &options, &surroundings, &mut draft)?;
        line.finish(receipt.outcome());
        Ok(Finished { draft, receipt, _workspace: workspace })
    }
}
