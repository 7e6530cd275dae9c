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
    let [watched, alone] = bench.compare(11, [Job::new(watched, "evidence"), Job::new(alone, "")])?;
    let added = (watched.seconds / alone.seconds - 1.0) * 100.0;
    println!("  {count} files: scanseal run {watched}; bandit alone {alone}: {added:+.1}%, scope and signing included");
    Ok(())
}

/// It passes only if every read was seen, since the scanner lists no file.
pub(crate) fn events(bench: &Bench) -> Result<()> {
    bench.pull_request(files(200_000, 1))?;
    fs::write(bench.path("clean.sarif"), clean_sarif([]))?;
    let scanner = r#"grep -r absent "$SCANSEAL_SCOPE"; cp "$SCANSEAL_CWD/clean.sarif" "$SCANSEAL_SARIF""#;
    let run = Job::new(format!("scanseal run {CONTEXT} {SEAL} -- sh -c"), "evidence").then(scanner);
    println!("  200,000 files read by `grep -r`, with no event lost: scanseal run {}", bench.measure(1, run)?);
    Ok(())
}
