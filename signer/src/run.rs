//! Prepares one scan, has a [`Job`] do it, and returns its receipt.

use std::ffi::OsString;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use scanseal_checks::Work;
use scanseal_ledger::scope::Scope;
use scanseal_scanners::named_by_command;
use scanseal_schemas::RepoPath;
use scanseal_schemas::manifest::Role;
use scanseal_schemas::observations::Method;
use scanseal_schemas::policy::Policy;
use scanseal_schemas::policy::definition::{Definition, Launch};
use scanseal_schemas::receipt::{Receipt, Runner};
use scanseal_schemas::share::Share;

use crate::brief::Brief;
use crate::confine::{Confinement, hide_this_process};
use crate::job::Job;
use crate::process::Interrupts;
use crate::recorder::Recorder;
use crate::settings::SettingsSource;
use crate::start::Starter;
use crate::{Draft, ScannerOptions, Target, Workspace, random_hex};

/// How to run the scanner.
pub struct RunOptions<'a> {
    pub scanner: &'a ScannerOptions,
    /// The program and its arguments, with placeholders.
    pub command: &'a [OsString],
    /// For each try.
    pub timeout: Option<Duration>,
    /// How many more tries an outage may cause.
    pub retries: u32,
    /// What a confined scanner may not open: the key and the ledger.
    pub secrets: &'a [PathBuf],
    /// Whether another job is to sign.
    pub unsigned: bool,
}

/// What `check` and `run` settle for a scan, beyond the released [`RunOptions`].
#[doc(hidden)]
pub struct Surroundings<'a> {
    pub interrupts: &'a Interrupts,
    pub settings: &'a SettingsSource,
    /// With this, the scanner's console is shown on stderr behind it.
    pub console_prefix: Option<&'a str>,
    /// With this, the workspace's tree must still be empty, and gets only what the share needs.
    pub share: Option<&'a Share>,
}

impl RunOptions<'_> {
    /// The scanner that the caller, the policy or the command names. Failing that, its output will.
    #[doc(hidden)]
    pub fn scanner_name(&self, policy: &Policy) -> Result<Option<String>> {
        let listed = policy.definitions();
        let has_the_command = |scanner: &&Definition| {
            scanner.launch.as_ref().is_some_and(|launch| launch.command.iter().map(String::as_str).eq(self.command))
        };
        let name = self.scanner.name_under(policy);
        let name = name.or_else(|| Some(listed.iter().find(has_the_command)?.name().to_owned()));
        let name = name.or_else(|| Some(policy.name_for(named_by_command(self.command)?)));
        let is_prepared_for = |scanner: &Definition| {
            let rule = &scanner.rule;
            rule.canary.is_some()
                || rule.require_isolation
                || scanner.has_own_scope(&listed)
                || !scanner.probes.is_empty()
        };
        ensure!(
            name.is_some() || !listed.iter().any(is_prepared_for),
            "the policy has a canary, probes, isolation or a scope of its own for a scanner, so it must be known which \
             this is; give --scanner ({})",
            listed.iter().map(Definition::name).collect::<Vec<_>>().join(" or ")
        );
        Ok(name)
    }
}

/// Scans the scope in `workspace`, and returns the receipt to sign, however the scan went.
pub fn run(target: &Target, workspace: &Workspace, options: &RunOptions, draft: &mut Draft) -> Result<Receipt> {
    let settings = SettingsSource::Tree(target.scope.revisions.base.tree);
    let surroundings =
        Surroundings { interrupts: &Interrupts::catch()?, settings: &settings, console_prefix: Some(""), share: None };
    run_among(target, workspace, options, &surroundings, draft)
}

/// The same, beside other scanners.
#[doc(hidden)]
pub fn run_among(
    target: &Target,
    workspace: &Workspace,
    options: &RunOptions,
    surroundings: &Surroundings,
    draft: &mut Draft,
) -> Result<Receipt> {
    let name = options.scanner_name(target.policy)?;
    let scanner = target.definition(name.as_deref().unwrap_or_default());
    let denied = options.secrets.iter().map(PathBuf::as_path).chain([draft.path()]);
    let confinement = scanner.rule.require_isolation.then(|| Confinement::denying(denied)).transpose()?;
    let launch = scanner.launch_of(options.command.iter().map(|word| word.to_string_lossy().into()).collect());
    let whole = target.scope;
    let narrowed = surroundings.share.map(|share| write_share(target, &scanner, share, workspace)).transpose()?;
    let target = &target.narrowed_to(narrowed.as_ref().unwrap_or(whole));
    let mut recorder = Recorder::new(target, workspace.tree(), workspace.created_at, name, draft);
    recorder.observed.share = surroundings.share.cloned();
    let files = files_to_cover(target, &scanner, surroundings.share)?;
    if files.is_empty() {
        (target.tell)(match surroundings.share.map(|_| scanner.name()).filter(|name| !name.is_empty()) {
            Some(name) => format!("no file is left for {name}, so it was not started"),
            None => "no changed file is for this scanner, so it was not started".into(),
        });
    } else {
        hide_this_process();
        let cwd = match scanner.launch.as_ref() == Some(&launch) {
            true => surroundings.settings.write(target.git, workspace)?,
            false => std::env::current_dir().context("could not find the current folder")?,
        };
        let starter = Starter {
            words: options.command,
            launch: &launch,
            workspace,
            cwd: &cwd,
            nonce: &random_hex(16)?,
            brief: &Brief::of(target, &scanner)?,
            confinement: confinement.as_ref(),
            timeout: options.timeout,
            interrupts: surroundings.interrupts,
        };
        let job = Job { target, options, starter, console_prefix: surroundings.console_prefix };
        job.scan_head(&scanner, &files, &mut recorder)?;
        job.scan_merge_base(&mut recorder)?;
    }
    recorder.observed.method = method(&recorder.scanner(), &launch);
    let runner = if options.unsigned { Runner::UnsignedJob } else { Runner::Signer };
    recorder.finish(whole, runner, !files.is_empty() && confinement.is_some(), options.scanner.version.as_deref())
}

fn method(scanner: &Definition, launch: &Launch) -> Method {
    Method {
        launch: Some(launch.digest()),
        probes: scanner.probes.clone(),
        has_built_in_probes: scanner.has_built_in_probes,
        console_rules: scanner.console_rules(),
        ..crate::recorder::scope_method(scanner)
    }
}

/// Writes what the scanner is given for a share, and returns that scope.
fn write_share(target: &Target, scanner: &Definition, share: &Share, workspace: &Workspace) -> Result<Scope> {
    let whole = target.scope;
    let manifest = Work { policy: target.policy, scanner, manifest: &whole.manifest }.given_for(&share.files);
    let scope = Scope { manifest, ..*whole };
    scope.write(target.git, workspace.tree())?;
    Ok(scope)
}

/// The changed files that the scanner answers for. If there are only deletions, the files that those leave.
fn files_to_cover(target: &Target, scanner: &Definition, share: Option<&Share>) -> Result<Vec<RepoPath>> {
    let with_role = |role| {
        let entries = target.scope.manifest.files.iter();
        let its_own = entries.filter(|entry| entry.role == role && scanner.rule.answers_for(entry));
        its_own.map(|entry| entry.path.clone()).collect::<Vec<_>>()
    };
    let mut changed = with_role(Role::Admitted);
    changed.retain(|path| share.is_none_or(|share| share.files.binary_search(path).is_ok()));
    let has_only_deletions = changed.is_empty()
        && match share {
            Some(share) => !share.files.is_empty(),
            None => target.scope.deletes_beside_other_files(target.git, &target.rules(scanner))?,
        };
    Ok(if has_only_deletions { with_role(Role::Context) } else { changed })
}
