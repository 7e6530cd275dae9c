//! Shell completions and man pages, generated from the arguments' own definitions.

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, Result};
use clap::CommandFactory;
use scanseal_verifier::command::print;

use crate::Command;

/// Print a completion script for a shell
#[derive(clap::Args)]
pub(crate) struct Completions {
    shell: clap_complete::Shell,
}

impl Completions {
    pub(crate) fn run(&self) -> Result<ExitCode> {
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut Command::command(), "scanseal", &mut script);
        print(String::from_utf8(script)?)?;
        Ok(ExitCode::SUCCESS)
    }
}

/// Write man pages to a folder
#[derive(clap::Args)]
pub(crate) struct Man {
    /// The folder, such as ~/.local/share/man/man1
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
}

impl Man {
    pub(crate) fn run(&self) -> Result<ExitCode> {
        std::fs::create_dir_all(&self.out)
            .and_then(|()| clap_mangen::generate_to(Command::command(), &self.out))
            .with_context(|| format!("could not write to {}", self.out.display()))?;
        Ok(ExitCode::SUCCESS)
    }
}
