//! What `run` and `sign` share: checking everything that can fail beforehand, then signing, logging and the self-check.

mod signer;

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result, anyhow};
use clap::builder::NonEmptyStringValueParser;
use jiff::Timestamp;
use scanseal_ledger::folder::Folder;
use scanseal_ledger::log::Sign;
use scanseal_ledger::scope::Scope;
use scanseal_ledger::store::Ledger;
use scanseal_remote::Home;
use scanseal_schemas::bundle::Bundle;
use scanseal_schemas::receipt::Receipt;
use scanseal_schemas::verdict::{Code, Reason};
use scanseal_signer::{Draft, ScannerOptions, SigningKey, Target};
use scanseal_verifier::command::{Output, Setting, tell};
use scanseal_verifier::{Case, Evidence, Judgement, Trust, self_check};

use crate::ledger::{self, home::Judge};
use signer::{Signer, SignerArgs};

#[derive(clap::Args)]
#[command(next_help_heading = "Sealing")]
pub(crate) struct SealArgs {
    /// A new folder for the evidence
    #[arg(long, value_name = "EVIDENCE")]
    out: PathBuf,
    /// The ledger to append to [default: scanseal/ledger.redb in the git directory]
    #[arg(long, value_name = "FILE")]
    ledger: Option<PathBuf>,
    /// The scanner's name [default: from the policy, the command or the SARIF]
    #[arg(long, value_name = "NAME", value_parser = NonEmptyStringValueParser::new())]
    scanner: Option<String>,
    /// The scanner's version, if its own files do not state it
    #[arg(long, value_name = "VERSION")]
    scanner_version: Option<String>,
    /// Where Strix's runs are, if not in {out}
    #[arg(long, value_name = "DIR")]
    strix: Option<PathBuf>,
    /// Another file to keep, with credentials redacted; repeatable
    #[arg(long, value_name = "FILE")]
    attach: Vec<PathBuf>,
    #[command(flatten)]
    output: Output,
    #[command(flatten)]
    signer: SignerArgs,
}

/// All that is needed to sign, checked before any time is spent on a scan.
pub(crate) struct Seal<'a> {
    args: &'a SealArgs,
    setting: &'a Setting,
    signer: Signer,
    trust: Trust,
    ledger: PathBuf,
    home: Option<Home>,
    pub(crate) draft: Draft,
}

impl SealArgs {
    pub(crate) fn scanner(&self) -> ScannerOptions {
        ScannerOptions {
            name: self.scanner.clone(),
            version: self.scanner_version.clone(),
            strix: self.strix.clone(),
            attachments: self.attach.clone(),
        }
    }

    pub(crate) fn prepare<'a>(&'a self, setting: &'a Setting) -> Result<Seal<'a>> {
        let signer = self.signer.open(&setting.policy)?;
        let trust = self.signer.trust(&setting.policy, &signer)?;
        let home = setting.policy.ledger.url.as_ref().map(|url| ledger::home::of_policy(url, setting)).transpose()?;
        let ledger = self.ledger.clone().map_or_else(|| ledger::in_git_dir(&setting.git, ledger::FILE_NAME), Ok)?;
        Ok(Seal { args: self, setting, signer, trust, ledger, home, draft: self.claim()? })
    }

    pub(crate) fn claim(&self) -> Result<Draft> {
        Draft::claim(&self.out)
    }

    /// Ends a scan that another job will sign. A key that nobody keeps lets the verifier's checks run on it now.
    pub(crate) fn leave_unsigned(
        &self,
        setting: &Setting,
        scope: &Scope,
        draft: Draft,
        receipt: &Receipt,
    ) -> Result<ExitCode> {
        let (folder, key) = (draft.leave_unsigned(receipt)?, SigningKey::generate()?);
        tell(format_args!(
            "wrote unsigned evidence to {}; it counts once `scanseal sign --work` signs it",
            self.out.display()
        ));
        let (trust, evidence) =
            (Trust::default().with_key(key.public_key().clone()), Evidence::unsigned(&folder, key.seal(receipt)));
        self.output.verdict(&check(setting, scope, evidence, &trust)?, Some(""))
    }

    /// A signing service's outage must not cost the scan.
    fn keep_unsigned(&self, draft: Draft, receipt: &Receipt, cause: &anyhow::Error) -> anyhow::Error {
        let out = self.out.display();
        match draft.leave_unsigned(receipt) {
            Ok(_) => anyhow!(
                "could not sign: {cause:#}. The scan is kept, unsigned, in {out}. Finish with `scanseal sign --work \
                 {out} --out NEW_FOLDER` and the same signing and context flags; the scanner's policy must then have \
                 `accept_unsigned_scan = true`"
            ),
            Err(error) => anyhow!("could not sign: {cause:#}; and {error:#}"),
        }
    }
}

impl Seal<'_> {
    /// Finds out now, rather than after the scan, that the ledger cannot be written.
    pub(crate) fn try_ledger(&self) -> Result<()> {
        let is_mirror = Ledger::open_for_append(&self.ledger, None)?.is_mirror()?;
        anyhow::ensure!(!is_mirror, "{} mirrors a shared log; give --ledger another file", self.ledger.display());
        Ok(())
    }

    /// What a confined scanner may not open.
    pub(crate) fn secrets(&self) -> Vec<PathBuf> {
        let local_home = self.home.as_ref().and_then(Home::local_folder);
        self.args.signer.key.iter().chain([&self.ledger]).cloned().chain(local_home).collect()
    }

    /// Signs and logs, then exits as a verifier would, so that a pipeline with no verify job still fails closed.
    pub(crate) fn finish(self, scope: &Scope, receipt: &Receipt) -> Result<ExitCode> {
        let Self { args, setting, signer, trust, ledger, home, draft } = self;
        let bundle = match signer.seal(receipt) {
            Ok(bundle) => bundle,
            Err(error) => return Err(args.keep_unsigned(draft, receipt, &error)),
        };
        let folder = draft.seal(&bundle)?;
        tell(format_args!("wrote receipt {} to {}", bundle.digest().tagged(), args.out.display()));
        let trust = trust.with_own_signer(&bundle);
        let logged = Logging { key: signer.key(), trust: &trust, setting, bundle: &bundle, folder: &folder }
            .to(&ledger, home.as_ref());
        let mut judgement = check(setting, scope, Evidence::with_bundle(&folder, bundle.clone()), &trust)?;
        if let Err(reason) = logged {
            judgement = judgement.with_reason(reason);
        }
        args.output.verdict(&judgement, Some(&bundle.digest().tagged()))
    }
}

struct Logging<'a> {
    key: Option<&'a SigningKey>,
    trust: &'a Trust,
    setting: &'a Setting,
    bundle: &'a Bundle,
    folder: &'a Path,
}

impl Logging<'_> {
    /// Appends to the local ledger and then to the shared one, whose proof replaces the local one's.
    fn to(&self, path: &Path, home: Option<&Home>) -> Result<(), Reason> {
        let folder = Folder::new(self.folder);
        let append = || -> Result<Ledger> {
            let ledger = Ledger::open_for_append(path, None)?;
            folder.write_proof(&ledger.append(self.bundle, &folder, self.key.map(|key| key as &dyn Sign))?.proof)?;
            Ok(ledger)
        };
        let push = |ledger: &Ledger, home| -> Result<()> {
            let (only, origin) = (Some(self.bundle.digest()), self.setting.policy.ledger.origin.as_deref());
            let key = self.key.context("there is no key for the checkpoint")?;
            let pushed = scanseal_remote::push(home, ledger, only, origin, key, &Judge(self.trust))?;
            Ok(pushed.proof.map_or(Ok(()), |proof| folder.write_proof(&proof))?)
        };
        let policy = if self.bundle.is_keyless() { " --policy POLICY" } else { "" };
        let unlogged = |error: anyhow::Error, retry: String| {
            let message = format!("The receipt was signed and its evidence is kept, but it was not logged: {error:#}.");
            Reason::new(
                Code::LedgerUnlogged,
                message,
                format!("Correct the cause, and retry with: {retry} --key KEY --trusted-key PUB{policy}"),
            )
        };
        let (evidence, file) = (self.folder.display(), path.display());
        let ledger =
            append().map_err(|error| unlogged(error, format!("scanseal ledger import {evidence} --ledger {file}")))?;
        let Some(home) = home else { return Ok(()) };
        push(&ledger, home).map_err(|error| unlogged(error, format!("scanseal ledger push {home} --ledger {file}")))
    }
}

pub(crate) fn target<'a>(setting: &'a Setting, scope: &'a Scope) -> Target<'a> {
    let context = &setting.context;
    Target {
        repository: context.repository.clone(),
        pr: context.pr,
        run: context.run.clone(),
        base_ref: context.base_ref.clone(),
        git: &setting.git,
        scope,
        policy: &setting.policy,
        tell: &|text| tell(text),
    }
}

fn check(setting: &Setting, scope: &Scope, evidence: Evidence, trust: &Trust) -> Result<Judgement> {
    let (subject, git, policy) = (&setting.context.subject(), &setting.git, &setting.policy);
    self_check(&Case { subject, git, scope, policy, now: Timestamp::now(), pins: &[] }, evidence, trust)
}
