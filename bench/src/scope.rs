//! Writing out a large change.

use std::io::Write;

use anyhow::Result;

use crate::bench::{Bench, CONTEXT, Cost, Job, source};

fn scoping() -> Job {
    Job::new(format!("scanseal scope {CONTEXT} --out work"), "work")
}

/// Files of about this size, a hundred to a folder.
pub(crate) fn files(count: usize, bytes: usize) -> impl Iterator<Item = (String, Vec<u8>)> {
    (0..count).map(move |number| (format!("src/d{}/f{number}.py", number / 100), source(number, bytes)))
}

pub(crate) fn many_files(bench: &Bench) -> Result<()> {
    bench.pull_request(files(2_000, 4096))?;
    let tenth = bench.measure(5, scoping())?;
    bench.pull_request(files(20_000, 4096))?;
    println!("  {}", beside_git_archive(bench)?.growth_from(tenth));
    Ok(())
}

/// Random words have no repeats for deflate to use, so git inflates them byte by byte.
pub(crate) fn hex_words(bench: &Bench) -> Result<()> {
    let mut dice = fastrand::Rng::with_seed(0);
    let mut word = |number: usize| format!("{:08x}{}", dice.u32(..), if number % 8 == 7 { '\n' } else { ' ' });
    bench.pull_request(files(20_000, 0).map(|(path, _)| (path, (0..456).map(&mut word).collect::<String>().into())))?;
    beside_git_archive(bench).map(drop)
}

fn beside_git_archive(bench: &Bench) -> Result<Cost> {
    // Were the commits dated ahead of this machine's clock, tar would be slowed by a warning for each file.
    let script = "mkdir archive && git -C repo archive pr | tar -x --warning=no-timestamp -C archive";
    let archive = Job::new("sh -c", "archive").then(script);
    let [ours, peer] = bench.compare(7, [scoping(), archive])?;
    let (peer, ratio) = (peer.seconds * 1e3, peer.seconds / ours.seconds);
    println!("  20,000 files: scanseal {ours}; git archive and tar {peer:.1} ms: {ratio:.2} times as fast");
    Ok(ours)
}

pub(crate) fn large_blob(bench: &Bench) -> Result<()> {
    const MEBIBYTES: usize = 2048;
    bench.run("git -C repo config core.compression 1")?;
    bench.import(|import| {
        import.commit("main", "Start")?;
        import.commit("pr", "Change")?;
        writeln!(import.0, "from refs/heads/main\nM 644 inline large.bin\ndata {}", MEBIBYTES << 20)?;
        let piece = source(0, 1 << 10)[..1 << 10].repeat(1 << 10);
        Ok((0..MEBIBYTES).try_for_each(|_| import.0.write_all(&piece))?)
    })?;
    println!("  one blob of 2 GiB: scanseal {}", bench.measure(1, scoping())?);
    Ok(())
}
