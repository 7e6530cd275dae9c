//! Measures the binaries on `PATH` beside their peers. `bench/run` builds and starts this.
#![allow(clippy::print_stdout, reason = "the table is this program's result")]

mod audit;
mod bench;
mod check;
mod divided;
mod findings;
mod fleet;
mod scope;
mod small;
mod sweep;
mod watch;

use anyhow::Result;

use bench::Bench;

type Benchmark = fn(&Bench) -> Result<()>;

const BENCHMARKS: &[(&str, Benchmark)] = &[
    ("verify", small::verify),
    ("sign", small::sign),
    ("scope", scope::many_files),
    ("hex", scope::hex_words),
    ("check", check::overhead),
    ("blob", scope::large_blob),
    ("audit", audit::landings),
    ("fleet", fleet::verify),
    ("findings", findings::sarif),
    ("transcript", findings::transcript),
    ("shards", divided::shards),
    ("pushes", divided::pushes),
    ("bandit", watch::bandit),
    ("events", watch::events),
];

fn main() -> Result<()> {
    let chosen: Vec<_> = std::env::args().skip(1).collect();
    if let [word, clones @ ..] = &chosen[..]
        && word == "sweep"
    {
        return sweep::run(clones);
    }
    for &(name, benchmark) in BENCHMARKS {
        if chosen.is_empty() || chosen.iter().any(|word| word == name) {
            println!("{name}");
            benchmark(&Bench::new()?)?;
        }
    }
    Ok(())
}
