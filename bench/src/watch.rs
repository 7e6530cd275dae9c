//! What watching costs, and whether it keeps up.

use std::fs;
use std::process::Command;

use anyhow::{Context, Result};
use walkdir::WalkDir;

use crate::bench::{Bench, CONTEXT, Job, SEAL, clean_sarif};
use crate::scope::files;

/// The change is the source of pip, which every Python has.
pub(crate) fn bandit(bench: &Bench) -> Result<()> {
    let found = Command::new("python3").args(["-c", "import pip._internal as p; print(p.__path__[0])"]).output()?;
    let package = std::path::PathBuf::from(String::from_utf8(found.stdout)?.trim());
    let mut sources = Vec::new();
    for entry in WalkDir::new(&package) {
        let path = entry.context("could not find pip's source")?.into_path();
        if path.extension().is_some_and(|extension| extension == "py") {
            sources.push((path.strip_prefix(&package)?.display().to_string(), fs::read(&path)?));
        }
    }
    let count = sources.len();
    bench.pull_request(sources)?;
    bench.run(&format!("scanseal scope {CONTEXT} --out work"))?;
    fs::write(bench.path("policy.toml"), "version = 1\n[[scanner]]\nname = 'bandit'\nfail_on = 'critical'\n")?;
    let scan = "bandit -q --exit-zero -f sarif -r";
    let watched = format!("scanseal run {CONTEXT} {SEAL} --policy policy.toml -- {scan} {{scope}} -o {{sarif}}");
    let alone = format!("{scan} {} -o alone.sarif", bench.path("work/tree").display());
    // bandit's own time varies by more than all that is added, so that is measured by itself too.
    let around = reading_everything(bench, "other")?;
    let [watched, alone, around] = bench.compare(11, [Job::new(watched, "evidence"), Job::new(alone, ""), around])?;
    let (added, share) = ((watched.seconds / alone.seconds - 1.0) * 100.0, around.seconds / alone.seconds * 100.0);
    println!("  {count} files: scanseal run {watched}; bandit alone {alone}: {added:+.1}%");
    println!("  all of `run` around `grep -r` on the same files: {around}, or {share:.1}% of bandit's time");
    Ok(())
}

pub(crate) fn events(bench: &Bench) -> Result<()> {
    bench.pull_request(files(200_000, 1))?;
    let cost = bench.measure(1, reading_everything(bench, "evidence")?)?;
    println!("  200,000 files read by `grep -r`, with no event lost: scanseal run {cost}");
    Ok(())
}

/// It passes only if every read was seen, since the scanner lists no file.
fn reading_everything(bench: &Bench, out: &'static str) -> Result<Job> {
    fs::write(bench.path("clean.sarif"), clean_sarif([]))?;
    let scanner = r#"grep -r no-such-text "$SCANSEAL_SCOPE"; cp "$SCANSEAL_CWD/clean.sarif" "$SCANSEAL_SARIF""#;
    Ok(Job::new(format!("scanseal run {CONTEXT} {} -- sh -c", SEAL.replace("evidence", out)), out).then(scanner))
}
