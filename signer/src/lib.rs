//! Runs and watches a scanner, collects what it wrote, and signs. It records, and leaves the judging to the verifier.

mod canary;
mod command;
mod confine;
mod console;
mod draft;
mod gather;
mod key;
mod keyless;
mod outputs;
mod process;
mod recorder;
mod run;
mod transcript;
mod unsigned;
mod watch;
mod watchdog;
mod workspace;

use std::path::PathBuf;

use scanseal_ledger::scope::{Git, Scope};
use scanseal_schemas::policy::Policy;
use scanseal_schemas::receipt::{Repository, Run};

pub use draft::Draft;
pub use gather::{Finished, gather};
pub use key::{KEY_VARIABLE, SigningKey};
pub use keyless::{Keyless, Services};
pub use outputs::{Unbound, read_unbound};
pub use run::{RunOptions, run};
pub use unsigned::Unsigned;
pub use workspace::Workspace;

/// The change that a receipt is to be bound to.
pub struct Target<'a> {
    pub repository: Repository,
    pub pr: Option<u64>,
    pub run: Option<Run>,
    pub base_ref: Option<String>,
    pub git: &'a Git,
    pub scope: &'a Scope,
    pub policy: &'a Policy,
    /// Is told what a person should know along the way.
    pub tell: &'a dyn Fn(String),
}

/// What the caller says about the scanner and its files.
#[derive(Clone, Default)]
pub struct ScannerOptions {
    pub name: Option<String>,
    /// Used if the scanner's own files state none.
    pub version: Option<String>,
    /// Where Strix's runs are, if not in the output folder.
    pub strix: Option<PathBuf>,
    /// Further files to keep, with credentials redacted.
    pub attachments: Vec<PathBuf>,
}

impl ScannerOptions {
    /// The name that the caller or the policy gives.
    fn name_under(&self, policy: &Policy) -> Option<String> {
        match (&self.name, &policy.scanners[..]) {
            (Some(name), _) => Some(scanseal_scanners::canonical_name(name)),
            (None, [only]) => Some(only.name.clone()),
            (None, _) => None,
        }
    }
}

fn random_hex(bytes: usize) -> anyhow::Result<String> {
    let mut random = vec![0; bytes];
    getrandom::fill(&mut random)?;
    Ok(hex::encode(random))
}
