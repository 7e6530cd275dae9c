//! Closing a ledger and removing a workspace mostly wait for the disk, so they are done beside the work that follows.

use std::thread::{self, JoinHandle};

/// Drops values on other threads. Dropping it waits for them, so nothing is left behind when the program ends.
#[derive(Default)]
pub(crate) struct Tidying(Vec<JoinHandle<()>>);

impl Tidying {
    pub(crate) fn discard(&mut self, value: impl Send + 'static) {
        self.0.push(thread::spawn(move || drop(value)));
    }
}

impl Drop for Tidying {
    fn drop(&mut self) {
        for thread in self.0.drain(..) {
            let _ = thread.join();
        }
    }
}
