//! Turns redb's panics on damaged pages into errors.
//!
//! redb checks its pages only by reading all of them, which an append cannot afford.

use std::cell::Cell;
use std::panic::{self, AssertUnwindSafe};
use std::sync::Once;

use super::error::Fault;

thread_local! {
    static CONTAINED: Cell<bool> = const { Cell::new(false) };
}

pub(super) fn contain<T>(work: impl FnOnce() -> Result<T, Fault>) -> Result<T, Fault> {
    static QUIETEN: Once = Once::new();
    if !std::thread::panicking() {
        QUIETEN.call_once(|| {
            let report = panic::take_hook();
            panic::set_hook(Box::new(move |info| {
                if !CONTAINED.get() {
                    report(info);
                }
            }));
        });
    }
    let outer = CONTAINED.replace(true);
    let outcome = panic::catch_unwind(AssertUnwindSafe(work));
    CONTAINED.set(outer);
    outcome.unwrap_or_else(|panic| {
        let message = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref::<&str>().copied());
        Err(Fault::corrupt(format!("a page cannot be read ({})", message.unwrap_or("no reason given"))))
    })
}
