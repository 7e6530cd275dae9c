//! Signing and verifying a pull request of three files.

use std::fs;

use anyhow::Result;

use crate::bench::{Bench, CONTEXT, Job, SEAL, clean_sarif, source};

const ROUNDS: usize = 41;
const FILES: [&str; 3] = ["src/a.py", "src/b.py", "src/api/c.py"];

pub(crate) fn signing(bench: &Bench) -> Result<Job> {
    bench.pull_request(FILES.iter().enumerate().map(|(seed, path)| (path.to_string(), source(seed, 4096))))?;
    bench.run(&format!("scanseal scope {CONTEXT} --out work"))?;
    fs::write(bench.path("scan.sarif"), clean_sarif(FILES.map(String::from)))?;
    Ok(Job::new(format!("scanseal sign --work work --sarif scan.sarif --exit-code 0 {SEAL}"), "evidence"))
}

/// cosign, offline, checking only the signature of the same receipt.
pub(crate) fn cosign(bench: &Bench) -> Result<Job> {
    bench.measure(1, signing(bench)?)?;
    fs::write(bench.path("root.json"), r#"{"mediaType":"application/vnd.dev.sigstore.trustedroot+json;version=0.1"}"#)?;
    let flags = "--new-bundle-format --bundle evidence/receipt.sigstore.json --key keys/scanseal.pub \
                 --trusted-root root.json --insecure-ignore-tlog --type urn:scanseal:receipt:v1 evidence/manifest.json";
    Ok(Job::new(format!("cosign verify-blob-attestation {flags}"), ""))
}

pub(crate) fn verify(bench: &Bench) -> Result<()> {
    let with = |program| Job::new(format!("{program} verify evidence {CONTEXT} --trusted-key keys/scanseal.pub"), "");
    let [small, whole, peer] = bench.compare(ROUNDS, [with("scanseal-verify"), with("scanseal"), cosign(bench)?])?;
    println!("  cosign {peer}");
    println!("  scanseal-verify {small}: {:.1} times as fast", peer.seconds / small.seconds);
    println!("  scanseal {whole}: {:.1} times as fast", peer.seconds / whole.seconds);
    Ok(())
}

pub(crate) fn sign(bench: &Bench) -> Result<()> {
    let peer = Job::new("in-toto-run -n scan --signing-key keys/scanseal.key -m work/tree -p scan.sarif -x", "");
    let [ours, peer] = bench.compare(ROUNDS, [signing(bench)?, peer])?;
    println!("  scanseal {ours}; in-toto-run {peer}: {:.1} times as fast", peer.seconds / ours.seconds);
    Ok(())
}
