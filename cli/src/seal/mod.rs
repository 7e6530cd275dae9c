//! What `check`, `run` and `sign` share: checking everything that can fail beforehand, then signing and logging.

mod logging;
mod signer;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use anyhow::{Result, anyhow};
use clap::builder::NonEmptyStringValueParser;
use jiff::Timestamp;
use scanseal_ledger::log::Sign as _;
use scanseal_ledger::scope::{Git, Scope};
use scanseal_ledger::store::Ledger;
use scanseal_remote::Home;
use scanseal_schemas::policy::Policy;
use scanseal_schemas::receipt::Receipt;
use scanseal_signer::{Draft, ScannerOptions, SigningKey, Target};
use scanseal_verifier::command::{Context, Setting, tell};
use scanseal_verifier::{Case, Evidence, Judgement, OwnScans, Trust, check_scans};

use crate::ledger;
use crate::tidying::Tidying;
use logging::Logging;
pub(crate) use signer::IdentityArgs;
use signer::{Signer, SignerArgs};

/// What the caller of `run` or `sign` says about the scanner.
#[derive(clap::Args)]
#[command(next_help_heading = "Scanner")]
pub(crate) struct ScannerArgs {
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
}

impl ScannerArgs {
    pub(crate) fn options(&self) -> ScannerOptions {
        ScannerOptions {
            name: self.scanner.clone(),
            version: self.scanner_version.clone(),
            strix: self.strix.clone(),
            attachments: self.attach.clone(),
        }
    }
}

#[derive(clap::Args)]
#[command(next_help_heading = "Sealing")]
pub(crate) struct SealArgs {
    /// The ledger to append to [default: scanseal/ledger.redb in the git directory]
    #[arg(long, value_name = "FILE")]
    ledger: Option<PathBuf>,
    /// Only read the shared ledger, and leave the receipt for another job to push
    #[arg(long)]
    no_push: bool,
    #[command(flatten)]
    signer: SignerArgs,
}

/// Turns finished scans into evidence, and judges that as a verifier would. So a pipeline with no verify job still
/// fails closed.
pub(crate) struct Sealer<'a> {
    setting: &'a Setting,
    way: Way,
    trust: Trust,
    /// Each with the name of its scanner.
    evidence: Vec<(String, Evidence)>,
    /// The digests of the receipts that were signed.
    digests: Vec<String>,
    pub(crate) tidying: Tidying,
}

enum Way {
    Signed(Box<Signing>),
    /// A key that nobody keeps lets the checks run on a scan that another job will sign, or that nobody will.
    Unsigned {
        stand_in: Box<SigningKey>,
        is_kept: bool,
    },
}

struct Signing {
    signer: Signer,
    key_file: Option<PathBuf>,
    ledger: PathBuf,
    home: Option<Home>,
    /// Whether another job pushes the receipts to the home.
    no_push: bool,
}

impl<'a> Sealer<'a> {
    /// Checks all that is needed to sign, before any time is spent on a scan.
    pub(crate) fn signing(setting: &'a Setting, args: &SealArgs) -> Result<Self> {
        let signer = args.signer.identity.open(&setting.policy)?;
        let trust = args.signer.trust(&setting.policy, &signer)?;
        let home = setting.policy.ledger.url.as_ref().map(|url| ledger::home::of_policy(url, setting)).transpose()?;
        let ledger = args.ledger.clone().map_or_else(|| ledger::in_git_dir(&setting.git, ledger::FILE_NAME), Ok)?;
        let key_file = args.signer.identity.key.clone();
        let way = Way::Signed(Box::new(Signing { signer, key_file, ledger, home, no_push: args.no_push }));
        Ok(Self::new(setting, way, trust))
    }

    /// For a scan that another job will sign.
    pub(crate) fn leaving_unsigned(setting: &'a Setting) -> Result<Self> {
        Self::unsigned(setting, true)
    }

    /// For a scan of which nothing is kept.
    pub(crate) fn for_a_trial(setting: &'a Setting) -> Result<Self> {
        Self::unsigned(setting, false)
    }

    fn unsigned(setting: &'a Setting, is_kept: bool) -> Result<Self> {
        let stand_in = Box::new(SigningKey::generate()?);
        // The policy's signers vouch for the scans that are reused.
        let trust = Trust::default().with_policy(&setting.policy).with_key(stand_in.public_key().clone());
        Ok(Self::new(setting, Way::Unsigned { stand_in, is_kept }, trust))
    }

    fn new(setting: &'a Setting, way: Way, trust: Trust) -> Self {
        Self { setting, way, trust, evidence: Vec::new(), digests: Vec::new(), tidying: Tidying::default() }
    }

    /// Finds out now, rather than after the scan, that the ledger cannot be written.
    pub(crate) fn try_ledger(&self) -> Result<()> {
        let Way::Signed(signing) = &self.way else { return Ok(()) };
        let is_mirror = Ledger::open_for_append(&signing.ledger, None)?.is_mirror()?;
        anyhow::ensure!(!is_mirror, "{} mirrors a shared log; give --ledger another file", signing.ledger.display());
        Ok(())
    }

    /// What a confined scanner may not open.
    pub(crate) fn secrets(&self) -> Vec<PathBuf> {
        let Way::Signed(signing) = &self.way else { return Vec::new() };
        let local_home = signing.home.as_ref().and_then(Home::local_folder);
        signing.key_file.iter().chain([&signing.ledger]).cloned().chain(local_home).collect()
    }

    /// Completes the folder that the user knows as `out`.
    pub(crate) fn seal(&mut self, draft: Draft, receipt: &Receipt, out: &Path) -> Result<()> {
        let signing = match &self.way {
            Way::Signed(signing) => signing,
            Way::Unsigned { stand_in, is_kept } => {
                let evidence = Evidence::unsigned(&draft.leave_unsigned(receipt)?, stand_in.seal(receipt));
                self.evidence.push((receipt.scanner.name.clone(), evidence));
                if *is_kept {
                    let out = out.display();
                    tell(format_args!(
                        "wrote unsigned evidence to {out}; it counts once `scanseal sign --work` signs it"
                    ));
                }
                return Ok(());
            }
        };
        let bundle = match signing.signer.seal(receipt) {
            Ok(bundle) => bundle,
            Err(error) => return Err(keep_unsigned(draft, receipt, out, &error)),
        };
        let folder = draft.seal(&bundle)?;
        tell(format_args!("wrote receipt {} to {}", bundle.digest().tagged(), out.display()));
        self.digests.push(bundle.digest().tagged());
        self.trust = self.trust.clone().with_own_signer(&bundle);

        let key = signing.signer.key();
        let logging = Logging {
            key,
            trust: &self.trust,
            policy: &self.setting.policy,
            repository: &receipt.repository.name,
            bundle: &bundle,
            folder: &folder,
        };
        let logged = logging.to(&signing.ledger, signing.home.as_ref().filter(|_| !signing.no_push));
        let evidence = Evidence::with_bundle(&folder, bundle);
        let evidence = match logged {
            Ok(ledger) => {
                self.tidying.discard(ledger);
                evidence
            }
            Err(failure) => evidence.unlogged(failure.cause, failure.retry),
        };
        self.evidence.push((receipt.scanner.name.clone(), evidence));
        Ok(())
    }

    /// The verdict on what the scanners that were asked for have left. `scope` is the change's.
    pub(crate) fn judge(&self, scope: &Scope, scanners: impl IntoIterator<Item = String>) -> Result<Judgement> {
        let scanners: BTreeSet<_> = scanners.into_iter().collect();
        let theirs = self.evidence.iter().filter(|(scanner, _)| scanners.contains(scanner));
        let evidence: Vec<_> = theirs.map(|(_, evidence)| evidence.clone()).collect();
        let Setting { context, git, policy, .. } = self.setting;
        let mut policy = policy.clone();
        if matches!(&self.way, Way::Signed(signing) if signing.no_push) {
            // The shared log can give its proof only once the other job has pushed.
            policy.ledger.origin = None;
        }
        let case = Case { subject: &context.subject(), git, scope, policy: &policy, now: Timestamp::now(), pins: &[] };
        check_scans(&case, &evidence, &self.trust, OwnScans { scanners, is_trial: self.is_a_trial() })
    }

    pub(crate) fn is_a_trial(&self) -> bool {
        matches!(self.way, Way::Unsigned { is_kept: false, .. })
    }

    pub(crate) fn trust(&self) -> &Trust {
        &self.trust
    }

    pub(crate) fn local_ledger(&self) -> Option<&Path> {
        let Way::Signed(signing) = &self.way else { return None };
        Some(&signing.ledger)
    }

    /// What the job announces, for `verify --expect-receipt`.
    pub(crate) fn announcement(&self) -> String {
        self.digests.join(",")
    }
}

/// A signing service's outage must not cost the scan.
fn keep_unsigned(draft: Draft, receipt: &Receipt, out: &Path, cause: &anyhow::Error) -> anyhow::Error {
    let out = out.display();
    match draft.leave_unsigned(receipt) {
        Ok(_) => anyhow!(
            "could not sign: {cause:#}. The scan is kept, unsigned, in {out}. Finish with `scanseal sign --work {out} \
             --out NEW_FOLDER` and the same signing and context flags; the scanner's policy must then have \
             `accept_unsigned_scan = true`"
        ),
        Err(error) => anyhow!("could not sign: {cause:#}; and {error:#}"),
    }
}

pub(crate) fn target<'a>(context: &Context, git: &'a Git, policy: &'a Policy, scope: &'a Scope) -> Target<'a> {
    Target {
        repository: context.repository.clone(),
        pr: context.pr,
        run: context.run.clone(),
        base_ref: context.base_ref.clone(),
        git,
        scope,
        policy,
        tell: &|text| tell(text),
    }
}
