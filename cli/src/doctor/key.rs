//! The private key. Only its public half is ever described.

use std::os::unix::fs::PermissionsExt as _;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use jiff::Timestamp;
use scanseal_ledger::log::Sign as _;
use scanseal_schemas::policy::{KeyRule, Policy};
use scanseal_schemas::{PublicKey, decode_text};
use scanseal_signer::{KEY_VARIABLE, Keyless, Services, SigningKey};

use super::report::{Check, Report};
use super::repository::Repository;
use super::{Args, terms};

/// The keys of `--trusted-key`, as if the policy listed them.
pub(super) fn read_trusted(paths: &[PathBuf]) -> Result<Vec<KeyRule>> {
    let read = |path: &PathBuf| -> Result<KeyRule> {
        let public_key = decode_text(&std::fs::read(path)?)?.parse()?;
        Ok(KeyRule { name: path.display().to_string(), public_key, not_before: None, not_after: None, revoked: false })
    };
    paths.iter().map(|path| read(path).with_context(|| format!("could not use the key {}", path.display()))).collect()
}

pub(super) fn check(
    args: &Args,
    policy: Option<&Policy>,
    repository: &Repository,
    now: Timestamp,
    report: &mut Report,
) {
    if args.keyless {
        report.add(judge_keyless(policy));
    }
    let key = match SigningKey::find(args.key.as_deref()) {
        Ok(Some(key)) => key,
        Ok(None) if args.keyless && policy.is_some_and(|policy| policy.ledger.url.is_some()) => {
            let message = "The policy's shared ledger needs a key for its checkpoint, even with --keyless.";
            return report.add(Check::failure("key", message, format!("Give --key, or set {KEY_VARIABLE}.")));
        }
        Ok(None) => {
            let message = format!("No key was given, and only signing needs one. Give --key, or set {KEY_VARIABLE}.");
            return report.add(Check::skipped("key", message));
        }
        Err(error) => {
            let hint = "Give the private key, scanseal.key. `scanseal keygen` makes a new one.";
            return report.add(Check::failure("key", format!("{error:#}"), hint));
        }
    };
    report.add(match policy {
        Some(policy) => judge_trust(key.public_key(), policy, now),
        None => Check::ok("key", "The key can be read. With no policy, nothing says whether it is trusted."),
    });
    // A pipe, as in `--key <(...)`, has no mode and no place that matter.
    if let Some(path) = args.key.as_deref().filter(|path| path.is_file()) {
        check_mode(path, report);
        check_place(path, repository, report);
    }
}

fn judge_keyless(policy: Option<&Policy>) -> Check {
    const CHECK: &str = "key.keyless";
    match Keyless::prepare(&Services::default()) {
        Err(error) => Check::failure(CHECK, format!("{error:#}"), "Mend that, and run this in the CI job that signs."),
        Ok(_) if policy.is_some_and(|policy| policy.identities.is_empty()) => Check::failure(
            CHECK,
            "The policy trusts no workflow, so every keyless receipt is refused.",
            "Add an [[identity]] with the issuer and the workflow that signs.",
        ),
        Ok(_) => Check::ok(CHECK, "This job has an OIDC token, or may ask for one. No service was contacted."),
    }
}

fn judge_trust(key: &PublicKey, policy: &Policy, now: Timestamp) -> Check {
    let signs_checkpoints = policy.ledger_keys().is_ok_and(|keys| keys.contains(key));
    let replace = "Sign with a key that is valid, or add a new one to the policy.";
    let Some(KeyRule { name, .. }) = policy.keys.iter().find(|rule| rule.public_key == *key) else {
        if signs_checkpoints && !policy.identities.is_empty() {
            return Check::ok("key", "The key signs the ledger's checkpoints, and workflows sign the receipts.");
        }
        let message = format!("The policy does not trust this key ({:.12}).", key.fingerprint().to_string());
        return Check::failure("key", message, "Paste its public half, scanseal.pub, into a [[key]] of the policy.");
    };
    if let Some(limit) = terms::limit_on(key, policy, now) {
        Check::failure("key", format!("The key {limit}, so what it signs today is refused."), replace)
    } else if policy.ledger.origin.is_some() && !signs_checkpoints {
        let message = format!("The key `{name}` may sign receipts, but cannot add them to the shared ledger.");
        Check::warning("key", message, "Add its name to `keys` under [ledger], unless another job pushes the receipts.")
    } else if let Some(limit) = terms::limit_on(key, policy, terms::soon_after(now)) {
        Check::warning("key", format!("The key {limit}."), "Replace it before then.")
    } else {
        Check::ok("key", format!("The policy trusts this key as `{name}`."))
    }
}

fn check_mode(path: &Path, report: &mut Report) {
    let mode = path.metadata().map_or(0, |metadata| metadata.permissions().mode() & 0o777);
    if mode & 0o066 != 0 {
        let message = format!("Other users can open {} (mode {mode:o}).", path.display());
        let quoted = path.display().to_string().replace('\'', r"'\''");
        report.add(Check::warning("key.file", message, format!("Run: chmod 600 '{quoted}'")));
    }
}

fn check_place(path: &Path, repository: &Repository, report: &mut Report) {
    let (Some(Ok(root)), Ok(whole)) = (repository.root.as_deref().map(Path::canonicalize), path.canonicalize()) else {
        return;
    };
    let Ok(inside) = whole.strip_prefix(root) else { return };
    let pathspec = format!(":(top,literal){}", inside.display());
    let is_listed = |kind: &str| {
        let listing = repository.git.ask(&["ls-files", kind, "--exclude-standard", "--", &pathspec]);
        listing.is_ok_and(|listing| listing.is_some_and(|names| !names.is_empty()))
    };
    if is_listed("--cached") {
        report.add(Check::failure(
            "key.file",
            format!("git tracks the private key {}, so whoever can clone can sign.", inside.display()),
            "Remove it. If it was ever pushed, set `revoked = true` on its [[key]], and make a new one.",
        ));
    } else if is_listed("--others") {
        let message = format!("The private key {} lies in the work tree, where `git add` takes it.", inside.display());
        report.add(Check::warning("key.file", message, "Move it out of the repository, such as to ~/.scanseal."));
    }
}
