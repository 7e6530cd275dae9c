//! What `check` with no key adds to its slowest scanner, on a work tree with three changed files.

use std::fs;

use anyhow::Result;

use crate::bench::{Bench, Job, clean_sarif};
use crate::scope::files;

const ROUNDS: usize = 21;
const CHECK: &str = "scanseal check --repo clone --base origin/main --policy";

pub(crate) fn overhead(bench: &Bench) -> Result<()> {
    bench.pull_request(files(3, 4096))?;
    bench.run("git clone -q --branch pr repo clone")?;
    // So that the work tree must be turned into a commit first.
    fs::write(bench.path("clone/src/d0/f0.py"), "edited = True\n")?;
    stand_ins(bench)?;
    ruff(bench)
}

fn stand_ins(bench: &Bench) -> Result<()> {
    let mut policy = String::from("version = 1\n");
    let mut script = String::new();
    for (name, seconds) in [("quick", 0.1), ("middling", 0.2), ("slow", 0.3)] {
        let sarif = bench.path(&format!("{name}.sarif"));
        fs::write(&sarif, clean_sarif(files(3, 0).map(|(path, _)| path)).replace("fake", name))?;
        script = format!("sleep {seconds}; cat {}", sarif.display());
        policy += &format!("[[scanner]]\nname = '{name}'\noutput = 'stdout'\ncommand = ['sh', '-c', '{script}']\n");
    }
    fs::write(bench.path("stand-ins.toml"), policy)?;
    report(bench, "three stand-ins", "stand-ins.toml", Job::new("sh -c", "").then(&script))
}

/// The policy from `init` has a canary and probes, so ruff is started twice, side by side.
fn ruff(bench: &Bench) -> Result<()> {
    bench.run("git clone -q --branch pr repo other")?;
    bench.run("scanseal init --repo other --scanner ruff --platform github")?;
    fs::rename(bench.path("other/.scanseal/policy.toml"), bench.path("ruff.toml"))?;
    let alone = Job::new("ruff check --isolated --no-cache --select S --output-format sarif clone/src", "");
    report(bench, "ruff, with probes", "ruff.toml", alone)
}

fn report(bench: &Bench, name: &str, policy: &str, slowest: Job) -> Result<()> {
    let [ours, alone] = bench.compare(ROUNDS, [Job::new(format!("{CHECK} {policy}"), ""), slowest])?;
    let added = (ours.seconds - alone.seconds) * 1e3;
    println!("  {name}: scanseal check {ours}; the slowest alone {:.1} ms: {added:.1} ms more", alone.seconds * 1e3);
    Ok(())
}
