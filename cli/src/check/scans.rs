//! Runs a policy's scanners side by side on one change.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::thread;

use anyhow::{Context as _, Result};
use scanseal_ledger::scope::{GitPlace, Revisions, Rules, Scope};
use scanseal_schemas::RULES_VERSION;
use scanseal_schemas::policy::Policy;
use scanseal_schemas::receipt::Receipt;
use scanseal_schemas::share::Shard;
use scanseal_signer::{
    Draft, Interrupts, RunOptions, ScannerOptions, SettingsSource, Surroundings, Workspace, run_among,
};
use scanseal_verifier::command::{Context, Setting};
use scanseal_verifier::{Judgement, required_scanners};

use super::progress::Progress;
use crate::division::{Division, Order};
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
    pub(crate) shard: Option<Shard>,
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

/// One pass of a job.
struct Pass<'a> {
    job: &'a Job<'a>,
    draft: Draft,
    division: Option<Division>,
}

impl Scans<'_> {
    pub(crate) fn run_and_judge(&self, sealer: &mut Sealer) -> Result<Judgement> {
        let scope = self.setting.scope(None)?;
        let required = required_scanners(&self.setting.git, &scope, &self.setting.policy)?;
        let secrets = [sealer.secrets(), vec![self.out.to_owned()]].concat();
        let names = self.names.iter().filter(|name| required.contains(name));
        let jobs = names.map(|name| self.job(name, &secrets)).collect::<Result<Vec<_>>>()?;
        let mut passes = jobs.iter().map(|job| self.first_pass(job, sealer)).collect::<Result<Vec<_>>>()?;
        while !passes.is_empty() {
            passes = self.run_side_by_side(passes, sealer)?;
        }
        sealer.judge(&scope, self.names.iter().cloned())
    }

    fn first_pass<'a>(&self, job: &'a Job, sealer: &Sealer) -> Result<Pass<'a>> {
        let mut draft = Draft::claim(&job.out)?;
        let order = Order { name: job.name, command: &job.command, shard: self.shard };
        let division = Division::plan(self.setting, sealer, &order, &mut draft)?;
        Ok(Pass { job, draft, division })
    }

    /// Returns the passes that must follow.
    fn run_side_by_side<'a>(&self, mut passes: Vec<Pass<'a>>, sealer: &mut Sealer) -> Result<Vec<Pass<'a>>> {
        let progress = Progress::new(self.chatter);
        let results: Vec<_> = thread::scope(|threads| {
            let started: Vec<_> = passes.iter_mut().map(|pass| threads.spawn(|| pass.run(&progress))).collect();
            started
                .into_iter()
                .map(|thread| thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
                .collect()
        });
        // One scanner's error must not cost the others their receipts.
        let seal = |(Pass { job, draft, division }, result): (Pass<'a>, Result<(Receipt, Workspace)>)| {
            let (receipt, workspace) = result.with_context(|| format!("could not run {}", job.name))?;
            let out = division.as_ref().map_or(job.out.clone(), |division| division.folder(&job.out));
            sealer.seal(draft, &receipt, &out)?;
            sealer.tidying.discard(workspace);
            let Some(next) = Division::next(division, self.setting, sealer)? else { return Ok(None) };
            Ok(Some(Pass { job, draft: Draft::claim(&next.folder(&job.out))?, division: Some(next) }))
        };
        let following: Vec<_> = passes.into_iter().zip(results).map(seal).collect();
        following.into_iter().filter_map(Result::transpose).collect()
    }

    fn job<'a>(&'a self, name: &'a str, secrets: &'a [PathBuf]) -> Result<Job<'a>> {
        let Setting { context, git, revisions, policy } = self.setting;
        let launch = policy.definition(name).and_then(|scanner| scanner.launch);
        let launch = launch.with_context(|| format!("the policy gives `{name}` no `command`, and none is built in"))?;
        let is_plain = |character: char| character.is_alphanumeric() || "-_+".contains(character);
        let mut folder: String =
            name.chars().map(|c| if is_plain(c) { c.into() } else { format!("%{:02x}", u32::from(c)) }).collect();
        // The shards' folders must not collide when CI downloads them into one.
        folder.extend(self.shard.map(|shard| format!(".{}-of-{}", shard.number, shard.of)));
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

impl Pass<'_> {
    fn run(&mut self, progress: &Progress) -> Result<(Receipt, Workspace)> {
        let job = self.job;
        let git = job.place.open()?;
        let workspace = Workspace::create()?;
        let rules = Rules::new(RULES_VERSION, job.policy, scanseal_scanners::is_configuration).for_scanner(job.name);
        let scope = match &self.division {
            Some(division) => division.scope.clone(),
            None => Scope::compute(&git, job.revisions, &rules, Some(workspace.tree()), &|_, _| {})?,
        };
        let share = self.division.as_ref().map(|division| &division.share);
        let rule = job.policy.scanner(job.name);
        let its_own =
            scope.manifest.admitted().filter(|entry| rule.as_ref().is_some_and(|rule| rule.answers_for(entry)));
        let line = match share.map(|share| share.files.len()) {
            Some(0) => None,
            files => Some(progress.start(job.name, files.unwrap_or_else(|| its_own.count()))),
        };

        let options = RunOptions {
            scanner: &ScannerOptions { name: Some(job.name.into()), ..ScannerOptions::default() },
            command: &job.command,
            timeout: job.patience.timeout,
            retries: job.patience.retries,
            secrets: job.secrets,
            unsigned: job.is_for_another_job,
        };
        let prefix = format!("[{}] ", job.name);
        let console_prefix = job.shows_console.then_some(prefix.as_str());
        let surroundings = Surroundings { interrupts: job.interrupts, settings: job.settings, console_prefix, share };
        let target = target(job.context, &git, job.policy, &scope);
        let receipt = run_among(&target, &workspace, &options, &surroundings, &mut self.draft)?;
        if let Some(line) = line {
            line.finish(receipt.outcome());
        }
        Ok((receipt, workspace))
    }
}
