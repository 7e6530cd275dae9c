//! Compares each step's trees on another core, while the steps before it are being judged.

use std::sync::mpsc::{self, Receiver};
use std::thread;

use scanseal_ledger::scope::{Diff, Git};

use super::branch::Branch;

const STEPS_AHEAD: usize = 16;

pub(super) struct ReadAhead {
    diffs: Receiver<Option<Diff>>,
    next: usize,
}

impl ReadAhead {
    /// The thread ends when this is dropped.
    pub(super) fn start(git: &Git, branch: &Branch) -> Self {
        let trees = Vec::from_iter(branch.steps.iter().map(|step| (step.before.map(|one| one.tree), step.after.tree)));
        let (dir, (sender, diffs)) = (git.dir().to_owned(), mpsc::sync_channel(STEPS_AHEAD));
        thread::spawn(move || {
            let git = Git::open(&dir).ok()?;
            trees.into_iter().try_for_each(|(before, after)| sender.send(git.diff(before, after).ok())).ok()
        });
        Self { diffs, next: 0 }
    }

    /// `None` if the step was passed already or could not be read. The caller then reads it, and gets the error.
    pub(super) fn take(&mut self, position: usize) -> Option<Diff> {
        let skipped = position.checked_sub(self.next)?;
        self.next = position + 1;
        self.diffs.iter().nth(skipped)?
    }
}
