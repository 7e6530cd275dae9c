//! Runs and watches a scanner, collects what it wrote, and signs. It records, and leaves the judging to the verifier.

mod answer;
mod brief;
mod canary;
mod command;
mod confine;
mod console;
mod draft;
mod flagged;
mod gather;
mod job;
mod keep;
mod key;
mod keyless;
mod outputs;
mod process;
mod recorder;
#[doc(hidden)]
pub mod rehearsal;
mod run;
mod settings;
mod side_trees;
mod start;
mod transcript;
mod unsigned;
mod watch;
mod watchdog;
mod workspace;

use std::path::PathBuf;

use scanseal_ledger::scope::{Git, Rules, Scope};
use scanseal_schemas::policy::Policy;
use scanseal_schemas::policy::definition::Definition;
use scanseal_schemas::receipt::{Repository, Run};

pub use brief::write_brief;
pub use draft::Draft;
pub use gather::{Finished, gather, gather_with_transcript};
pub use key::{KEY_VARIABLE, SigningKey};
pub use keyless::{Keyless, Services};
pub use outputs::{Unbound, read_unbound};
pub use run::{RunOptions, run};
pub use unsigned::Unsigned;
pub use workspace::Workspace;
#[doc(hidden)]
pub use {
    process::Interrupts,
    run::{Surroundings, run_among},
    settings::SettingsSource,
};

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

impl<'a> Target<'a> {
    /// A scanner that the policy does not list is still recorded. The verifier refuses it.
    fn definition(&self, name: &str) -> Definition {
        self.policy.definition(name).unwrap_or_else(|| Definition::named(name))
    }

    fn narrowed_to(&self, scope: &'a Scope) -> Self {
        Self {
            scope,
            repository: self.repository.clone(),
            run: self.run.clone(),
            base_ref: self.base_ref.clone(),
            ..*self
        }
    }

    fn rules(&self, scanner: &Definition) -> Rules<'a> {
        Rules::new(self.scope.manifest.rules, self.policy, scanseal_scanners::is_configuration)
            .for_scanner(scanner.name())
    }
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
    #[doc(hidden)]
    pub fn name_under(&self, policy: &Policy) -> Option<String> {
        match (&self.name, &policy.scanners[..]) {
            (Some(name), _) => Some(policy.name_for(name)),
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
