//! The bundles of sigstore/sigstore-conformance. A folder whose name ends in `_fail` must be rejected.

use std::fs;
use std::path::{Path, PathBuf};

use scanseal_schemas::PublicKey;
use scanseal_schemas::policy::Identity;

use super::{SignatureContent, TrustedRoot, parse};
use crate::keyless::Signer;

const ISSUER: &str = "https://token.actions.githubusercontent.com";
const WORKFLOW: &str = "https://github.com/sigstore-conformance/extremely-dangerous-public-oidc-beacon/.github/\
                        workflows/extremely-dangerous-oidc-beacon.yml@refs/heads/main";

fn check(case: &Path) -> Result<(), String> {
    let text = |name| fs::read_to_string(case.join(name)).ok().map(|text| text.trim().to_owned());
    let bundle = parse(&fs::read(case.join("bundle.sigstore.json")).unwrap())?;
    let artifact = fs::read(case.join("artifact")).or_else(|_| fs::read(case.with_file_name("a.txt"))).unwrap();
    // As with receipts, a plain key's signature is checked without Sigstore.
    if let (Some(key), SignatureContent::MessageSignature(message)) = (text("key.pub"), &bundle.content) {
        let key = key.parse::<PublicKey>().map_err(|why| why.0)?;
        return key.verifies(&artifact, message.signature.as_bytes()).then_some(()).ok_or("wrong key".into());
    }
    let root = text("trusted_root.json").map(|json| TrustedRoot::parse(&json)).transpose()?.unwrap_or_default();
    let identity = Identity {
        issuer: text("issuer").unwrap_or(ISSUER.into()),
        workflow: text("identity").unwrap_or(WORKFLOW.into()),
        require_transparency_log: true,
        ..Identity::default()
    };
    Signer::among(root.certify(&bundle, &artifact)?, &[identity]).map(drop)
}

#[test]
#[ignore = "needs the bundles; .ci/sigstore runs it"]
fn every_bundle_is_judged_rightly() {
    let folder = PathBuf::from(std::env::var_os("SCANSEAL_CONFORMANCE").expect("SCANSEAL_CONFORMANCE is not set"));
    let entries = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    let cases: Vec<_> = entries.filter(|path| path.is_dir()).collect();
    let judged = cases.iter().map(|case| (case, check(case)));
    let wrong: Vec<_> =
        judged.filter(|(case, result)| case.to_str().unwrap().ends_with("_fail") != result.is_err()).collect();
    println!("sigstore-conformance: {} of {}", cases.len() - wrong.len(), cases.len());
    assert!(wrong.is_empty(), "{wrong:#?}");
    assert_eq!(cases.len(), 70);
}
