//! Tries out what a scan needs of this machine, with the code that a scan uses, and scans nothing.

use std::fs;
use std::io::{self, Read as _, Seek as _};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use anyhow::{Result, bail};
use scanseal_ledger::scope::{path_below, write_file};
use scanseal_schemas::{RepoPath, SECRET_VARIABLES};

use crate::Workspace;
use crate::confine::{Confinement, hide_this_process};
use crate::process::{Ending, Interrupts, Supervision, supervise};
use crate::watch::Watch;

const LONGEST_ANSWER: u64 = 4096;

/// Whether the kernel reports a scanner's reads.
pub enum Watching {
    Works,
    /// Why not, with the setting to raise if there is one.
    Fails(String),
    /// This is not Linux.
    Unsupported,
}

/// Watches this many folders, and reads a file in one of them.
pub fn watch(folders: usize) -> Result<Watching> {
    let workspace = Workspace::create()?;
    let files = Vec::from_iter((0..folders.max(1)).map(|number| RepoPath::new(format!("{number}/file"))));
    files.iter().try_for_each(|file| write_file(workspace.tree(), file, b"text"))?;
    let Some(watch) = Watch::start(workspace.tree(), &files.iter().collect()) else {
        return Ok(Watching::Unsupported);
    };
    let read = fs::read(path_below(workspace.tree(), &files[0]));
    let seen = watch.stop();
    read?;
    Ok(match seen.gap {
        Some(gap) => Watching::Fails(gap),
        None if seen.files.contains(&files[0]) => Watching::Works,
        None => Watching::Fails("a file was read, and the kernel did not report it".into()),
    })
}

/// Fails unless a scanner can be kept from these paths.
pub fn confine(secrets: &[PathBuf]) -> Result<()> {
    Confinement::denying(secrets.iter().map(PathBuf::as_path)).map(drop)
}

/// How a program answered a short question.
pub enum Answer {
    /// The start of its standard output.
    Printed(String),
    /// With its exit code and the end of its standard error.
    Failed(Option<i32>, String),
    TimedOut,
}

/// Starts a program as a scanner would be, but in an empty folder. `command` is given that folder.
pub fn ask(command: impl FnOnce(&Path) -> Command, timeout: Duration, interrupts: &Interrupts) -> Result<Answer> {
    hide_this_process();
    let workspace = Workspace::create()?;
    let mut command = command(workspace.tree());
    command.current_dir(workspace.tree()).env("PWD", workspace.tree());
    for name in SECRET_VARIABLES {
        command.env_remove(name);
    }
    let mut stdout = tempfile::tempfile()?;
    let how = Supervision {
        confinement: None,
        timeout: Some(timeout),
        interrupts,
        stdout: Some(&stdout),
        console_prefix: None,
    };
    let (ending, console) = supervise(command, &how)?;
    Ok(match ending {
        Ending::Exited(Some(0)) => Answer::Printed(start_of(&mut stdout)?),
        Ending::Exited(code) => Answer::Failed(code, console.last_words().unwrap_or_default()),
        Ending::TimedOut => Answer::TimedOut,
        Ending::Interrupted => bail!("interrupted"),
    })
}

fn start_of(file: &mut fs::File) -> io::Result<String> {
    let mut bytes = Vec::new();
    file.rewind()?;
    file.take(LONGEST_ANSWER).read_to_end(&mut bytes)?;
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}
