//! `run`: starts the scanner on the scope, watches it, and tries again after an outage.

use std::ffi::OsString;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use jiff::Timestamp;
use scanseal_scanners::{named_by_command, strix};
use scanseal_schemas::policy::ScannerRule;
use scanseal_schemas::receipt::{FileKind, Outcome, Receipt, Runner};

use crate::command::{Placeholders, uses};
use crate::confine::{Confinement, hide_this_process};
use crate::outputs::{Output, Outputs, strix_runs};
use crate::process::{Interrupts, Supervision, supervise};
use crate::recorder::{Recorder, Seen};
use crate::watch::Watch;
use crate::{Draft, ScannerOptions, Target, Workspace, canary, random_hex};

const LONGEST_BACKOFF: Duration = Duration::from_secs(60);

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

/// Scans the scope in `workspace`, and returns the receipt to sign, however the scan went.
pub fn run(target: &Target, workspace: &Workspace, options: &RunOptions, draft: &mut Draft) -> Result<Receipt> {
    let name =
        options.scanner.name_under(target.policy).or_else(|| named_by_command(options.command).map(String::from));
    let rule = rule_for(target, name.as_deref())?;
    let denied = options.secrets.iter().map(PathBuf::as_path).chain([draft.path()]);
    let confinement = rule.require_isolation.then(|| Confinement::denying(denied)).transpose()?;
    let mut recorder = Recorder::new(target, workspace.tree(), workspace.created_at, name, draft);
    let is_needed = target.scope.manifest.admitted().any(|entry| rule.answers_for(entry));
    let interrupts = Interrupts::catch()?;
    if is_needed {
        let scan = Scan { target, workspace, options, confinement: confinement.as_ref(), interrupts: &interrupts };
        scan.with_retries(&rule, &mut recorder)?;
    } else {
        (target.tell)("no changed file is for this scanner, so it was not started".into());
    }
    let runner = if options.unsigned { Runner::UnsignedJob } else { Runner::Signer };
    recorder.finish(runner, is_needed && confinement.is_some(), options.scanner.version.as_deref())
}

fn rule_for(target: &Target, name: Option<&str>) -> Result<ScannerRule> {
    let listed = &target.policy.scanners;
    let acts_before_the_scan = |rule: &ScannerRule| rule.canary.is_some() || rule.require_isolation;
    let names: Vec<_> = listed.iter().map(|rule| rule.name.as_str()).collect();
    ensure!(
        name.is_some() || !listed.iter().any(acts_before_the_scan),
        "the policy has a canary or isolation for a scanner, so it must be known which this is; give --scanner ({})",
        names.join(" or ")
    );
    let name = name.unwrap_or_default();
    Ok(target.policy.scanner(name).unwrap_or_else(|| ScannerRule::strict(name)))
}

struct Scan<'a> {
    target: &'a Target<'a>,
    workspace: &'a Workspace,
    options: &'a RunOptions<'a>,
    confinement: Option<&'a Confinement>,
    interrupts: &'a Interrupts,
}

impl Scan<'_> {
    fn with_retries(&self, rule: &ScannerRule, recorder: &mut Recorder) -> Result<()> {
        let (tree, command, seen) = (self.workspace.tree(), self.options.command, &mut recorder.observations);
        hide_this_process();
        seen.canary = rule.canary.as_ref().map(|canary| canary::plant(canary, tree)).transpose()?;
        let admitted =
            self.target.scope.manifest.admitted().filter(|entry| rule.answers_for(entry)).map(|entry| &entry.path);
        // The canary comes first, since a long list is cut short.
        let paths: Vec<_> = seen.canary.iter().map(|canary| &canary.path).chain(admitted).cloned().collect();
        let nonce = random_hex(16)?;
        let instruction = strix::instruction(&nonce, &paths);
        seen.nonce = uses(command, "instruction").then_some(nonce);
        seen.expects_report = uses(command, "report");

        let cwd = std::env::current_dir().context("could not find the current folder")?;
        let (mut retries_left, mut backoff) = (self.options.retries, Duration::from_secs(1));
        loop {
            let out = self.workspace.new_folder("out")?;
            let values = Placeholders { scope: tree, out, instruction: &instruction, cwd: &cwd };
            let outcome = self.once(&values, recorder)?;
            let is_outage = matches!(outcome, Outcome::ProviderUnavailable | Outcome::SandboxUnavailable);
            let may_retry = is_outage && retries_left > 0 && recorder.observations.modified.is_empty();
            if may_retry {
                (self.target.tell)(format!("{outcome}; trying again in {} s", backoff.as_secs()));
            }
            if !may_retry || self.interrupts.arrive_within(backoff) {
                let mut attachments = self.options.scanner.attachments.iter();
                return attachments.try_for_each(|path| recorder.attach(values.fill(path.as_os_str()).as_ref()));
            }
            (retries_left, backoff) = (retries_left - 1, LONGEST_BACKOFF.min(backoff * 2));
        }
    }

    fn once(&self, values: &Placeholders, recorder: &mut Recorder) -> Result<Outcome> {
        let mut command = values.command(self.options.command);
        if self.confinement.is_some() {
            // Nothing new can be made in a folder that lies above the key, and the usual one may.
            command.env("TMPDIR", self.workspace.new_folder("tmp")?);
        }
        let elsewhere = self.options.scanner.strix.as_ref().map(|path| PathBuf::from(values.fill(path.as_os_str())));
        let runs_elsewhere = || elsewhere.as_deref().map(strix_runs).unwrap_or_default();
        let (old_runs, started_at) = (runs_elsewhere(), Timestamp::now());

        let watch = Watch::start(values.scope, &self.target.scope.manifest);
        let how = Supervision {
            confinement: self.confinement,
            timeout: self.options.timeout,
            interrupts: self.interrupts,
            stdout: None,
            is_relayed: true,
        };
        let (ending, console) = supervise(command, &how)?;
        recorder.observations.reads = watch.map(Watch::stop);

        let mut outputs = Outputs::search(&values.out);
        if values.report().symlink_metadata().is_ok() {
            outputs.files.push(Output { path: values.report(), kind: FileKind::Report, is_given: false });
        }
        // If only old runs are there, they are bound, so that the verdict can say what they are.
        let (old, new): (Vec<_>, Vec<_>) = runs_elsewhere().into_iter().partition(|run| old_runs.contains(run));
        let has_only_old =
            new.is_empty() && outputs.runs.is_empty() && ending == crate::process::Ending::Exited(Some(0));
        outputs.add_runs(if has_only_old { old } else { new });
        recorder.record(Seen { started_at, ending, console: Some(console), outputs })
    }
}
