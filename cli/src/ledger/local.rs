//! The commands on one ledger file.

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use scanseal_ledger::store::Ledger;
use scanseal_verifier::command::{Format, read_checkpoint};
use scanseal_verifier::render::count;
use scanseal_verifier::{Evidence, Judgement, check_ledger};
use serde_json::json;

use super::{LedgerArgs, Trusted, done, find, signing_key};

/// Check every entry and the signed checkpoint, and print a verdict on the ledger
#[derive(clap::Args)]
pub(crate) struct Check {
    #[command(flatten)]
    ledger: LedgerArgs,
    /// A checkpoint saved earlier, which the ledger must extend
    #[arg(long, value_name = "FILE")]
    checkpoint: Option<PathBuf>,
    #[command(flatten)]
    trusted: Trusted,
}

impl Check {
    pub(super) fn run(&self) -> Result<ExitCode> {
        let saved = self.checkpoint.as_deref().map(read_checkpoint).transpose()?;
        self.ledger.format.verdict(&check_ledger(&self.ledger.path()?, &self.trusted.read()?.0, saved.as_ref())?)
    }
}

/// Print the signed checkpoint, to keep somewhere else
#[derive(clap::Args)]
pub(crate) struct Checkpoint {
    #[command(flatten)]
    ledger: LedgerArgs,
}

impl Checkpoint {
    pub(super) fn run(&self) -> Result<ExitCode> {
        let checkpoint = self.ledger.open()?.checkpoint()?;
        match self.ledger.format {
            Format::Text => scanseal_verifier::command::print(&checkpoint)?,
            Format::Json => scanseal_verifier::command::print_json(&json!({
                "schema": "scanseal.checkpoint/v1",
                "origin": checkpoint.origin(),
                "size": checkpoint.size(),
                "root": checkpoint.root(),
                "note": checkpoint.to_string(),
            }))?,
        }
        Ok(ExitCode::SUCCESS)
    }
}

/// Add evidence folders to a ledger: all of them if they are trusted and whole, or else none
#[derive(clap::Args)]
pub(crate) struct Import {
    /// Evidence folders, or folders that hold them
    #[arg(required = true)]
    evidence: Vec<PathBuf>,
    #[command(flatten)]
    ledger: LedgerArgs,
    /// The private key that signs the checkpoint [default: the PEM text in SCANSEAL_KEY]
    #[arg(long, value_name = "FILE")]
    key: Option<PathBuf>,
    #[command(flatten)]
    trusted: Trusted,
}

impl Import {
    pub(super) fn run(&self) -> Result<ExitCode> {
        let (key, (trust, _)) = (signing_key(self.key.as_deref())?, self.trusted.read()?);
        let evidence: Vec<_> = self.evidence.iter().flat_map(|path| Evidence::find(path)).collect();
        let bundles = match evidence.iter().map(|one| one.authentic_and_whole(&trust)).collect::<Result<Vec<_>, _>>() {
            Ok(bundles) => bundles,
            Err(reason) => return self.ledger.format.verdict(&Judgement::refusal(reason)),
        };
        let ledger = Ledger::open_for_append(&self.ledger.path()?, None)?;
        let mut added = 0;
        for (one, bundle) in evidence.iter().zip(bundles) {
            added += usize::from(ledger.append(bundle, one.folder(), Some(&key))?.is_new);
        }
        let present = evidence.len() - added;
        let sentence = format!("Added {}; {present} had been logged before.", count(added, "receipt"));
        done(self.ledger.format, sentence, json!({"schema": "scanseal.import/v1", "added": added, "present": present}))
    }
}

/// Write a receipt's evidence folder again
#[derive(clap::Args)]
pub(crate) struct Export {
    /// The receipt's digest, or its first digits
    digest: String,
    /// A new folder
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    #[command(flatten)]
    ledger: LedgerArgs,
}

impl Export {
    pub(super) fn run(&self) -> Result<ExitCode> {
        let ledger = self.ledger.open()?;
        let entry = find(&ledger, &self.digest)?;
        ledger.export(entry.index, &self.out)?;
        let (digest, out) = (entry.digest.tagged(), self.out.display().to_string());
        done(
            self.ledger.format,
            format!("Wrote {digest} to {out}."),
            json!({"schema": "scanseal.export/v1", "digest": digest, "out": out}),
        )
    }
}

/// Erase a receipt's scanner files for good, as when one holds a secret; the log stays whole
#[derive(clap::Args)]
pub(crate) struct Prune {
    /// The receipt's digest, or its first digits
    digest: String,
    /// A file to erase, as `show` names it; repeatable [default: all of the scanner's files]
    #[arg(long = "file", value_name = "NAME")]
    files: Vec<String>,
    #[command(flatten)]
    ledger: LedgerArgs,
}

impl Prune {
    pub(super) fn run(&self) -> Result<ExitCode> {
        let entry = find(&self.ledger.open()?, &self.digest)?;
        let pruned = Ledger::open_for_append(&self.ledger.path()?, None)?.prune(entry.index, &self.files)?;
        let (digest, files) = (entry.digest.tagged(), count(pruned.len(), "file"));
        let sentence = format!("Erased {files} of {digest} from this ledger. Copies elsewhere are untouched.");
        done(self.ledger.format, sentence, json!({"schema": "scanseal.prune/v1", "digest": digest, "pruned": pruned}))
    }
}
