//! Bounds the memory that one scan's files can take.
//!
//! Three bytes of JSON, `{},`, can become a struct of hundreds, so a limit on a file's size is not enough. Every list
//! and string that is kept is paid for here first. The account belongs to the thread because serde's derived code has
//! no way to pass one along.

use std::cell::Cell;
use std::fmt;

use scanseal_schemas::limits;

/// What any scan may take. One with big files may take twice their size on top, as compact SARIF needs.
const BASE_BYTES: u64 = 192 << 20;
/// What an allocator adds to each block, roughly.
const BLOCK_OVERHEAD: usize = 24;

thread_local! {
    static LIMIT: Cell<u64> = const { Cell::new(BASE_BYTES) };
    static SPENT: Cell<u64> = const { Cell::new(0) };
}

/// The budget is spent. Its text completes a sentence that starts with the file's name.
#[derive(Debug)]
pub(crate) struct Exceeded;

impl fmt::Display for Exceeded {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "has too many parts: they are over the limit of {} of memory", limits::describe(LIMIT.get()))
    }
}

impl From<Exceeded> for String {
    fn from(exceeded: Exceeded) -> Self {
        exceeded.to_string()
    }
}

/// Opens a new account, for files of these sizes.
pub(crate) fn open(sizes: impl IntoIterator<Item = u64>) {
    let total = sizes.into_iter().fold(0, u64::saturating_add);
    LIMIT.set(BASE_BYTES + 2 * total.min(limits::SARIF_BYTES));
    SPENT.set(0);
}

pub(crate) fn spend(bytes: usize) -> Result<(), Exceeded> {
    SPENT.set(SPENT.get().saturating_add(bytes as u64));
    check()
}

pub(crate) fn check() -> Result<(), Exceeded> {
    if SPENT.get() > LIMIT.get() { Err(Exceeded) } else { Ok(()) }
}

/// What a string or list of this many bytes takes on the heap.
pub(crate) fn block(bytes: usize) -> usize {
    if bytes == 0 { 0 } else { bytes + BLOCK_OVERHEAD }
}

/// Pays for an item's room in a list. The list grows by a quarter, since doubling would waste up to half the budget.
pub(crate) fn push<T>(list: &mut Vec<T>, item: T) -> Result<(), Exceeded> {
    if list.len() == list.capacity() {
        let more = list.len() / 4 + 1;
        spend(block(more * size_of::<T>()))?;
        list.reserve_exact(more);
    }
    list.push(item);
    Ok(())
}

/// The state of the account, to return to when all that was made since has been dropped.
pub(crate) struct Mark(u64);

impl Mark {
    pub(crate) fn now() -> Self {
        Self(SPENT.get())
    }

    pub(crate) fn refund(self) {
        SPENT.set(self.0);
    }
}
