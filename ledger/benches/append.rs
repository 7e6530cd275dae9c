//! The cost of opening a ledger, appending one receipt and closing it, at two sizes, and of reading the larger.

#![allow(clippy::print_stdout, clippy::unwrap_used, reason = "a benchmark")]

#[path = "../tests/ledger/receipts.rs"]
mod receipts;

use std::time::{Duration, Instant};

use receipts::{Evidence, fill};
use scanseal_ledger::store::Ledger;

const SIZES: [u64; 2] = [100, 100_000];
const ROUNDS: u64 = 51;

fn main() {
    // The system's temporary folder may be in memory, where a sync costs nothing.
    let folder = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
    let path = |size: u64| folder.path().join(format!("{size}.redb"));
    SIZES.into_iter().for_each(|size| fill(&path(size), 0..size));

    // The sizes take turns, so that a busy machine slows both alike.
    let mut times = SIZES.map(|_| Vec::new());
    for round in 0..ROUNDS {
        for (size, times) in SIZES.into_iter().zip(&mut times) {
            let evidence = Evidence::numbered(size + round);
            let start = Instant::now();
            assert!(evidence.append_to(&path(size)).unwrap().is_new);
            times.push(start.elapsed());
        }
    }
    let medians = times.map(median);
    for (size, time) in SIZES.into_iter().zip(medians) {
        let mebibytes = path(size).metadata().unwrap().len() as f64 / f64::from(1 << 20);
        println!("{size:>7} receipts, {mebibytes:6.1} MiB: {time:.2?} to open, append and close (median of {ROUNDS})");
    }
    println!("ratio: {:.2}", medians[1].div_duration_f64(medians[0]));

    let start = Instant::now();
    let ledger = Ledger::open(&path(SIZES[1])).unwrap();
    let opened = start.elapsed();
    let entries = ledger.entries().unwrap().len();
    println!("{entries:>7} receipts: {opened:.2?} to open for reading, {:.2?} to list", start.elapsed() - opened);
}

fn median(mut times: Vec<Duration>) -> Duration {
    times.sort();
    times[times.len() / 2]
}
