//! Reads the files that people write: policies, keys and checkpoints.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use anyhow::{Context, Result};
use scanseal_ledger::scope::{Git, Object};
use scanseal_schemas::policy::Policy;
use scanseal_schemas::{Invalid, decode_text, limits};

/// The text of a policy in git. The outer error is git's; the inner one is the file's.
pub(crate) fn text(git: &Git, file: Object) -> Result<Result<String, Invalid>> {
    if !file.mode.is_file() {
        return Ok(Err(Invalid("it is not a regular file".into())));
    }
    Ok(decode(git.blob(file.id, limits::POLICY_BYTES)?))
}

/// The text of a small file on disk.
pub(crate) fn read(path: &Path, what: &str) -> Result<String> {
    let read = || -> Result<String> {
        let mut bytes = Vec::new();
        File::open(path)?.take(limits::POLICY_BYTES + 1).read_to_end(&mut bytes)?;
        Ok(decode((bytes.len() as u64 <= limits::POLICY_BYTES).then_some(bytes))?)
    };
    read().with_context(|| format!("could not read the {what} {}", path.display()))
}

/// A policy on disk, with its text.
pub(crate) fn load(path: &Path) -> Result<(Policy, String)> {
    let text = read(path, "policy")?;
    Ok((Policy::parse(&text).with_context(|| format!("the policy {} is invalid", path.display()))?, text))
}

fn decode(bytes: Option<Vec<u8>>) -> Result<String, Invalid> {
    let bytes =
        bytes.ok_or_else(|| Invalid(format!("it is over the limit of {}", limits::describe(limits::POLICY_BYTES))))?;
    Ok(decode_text(&bytes)?.into_owned())
}
