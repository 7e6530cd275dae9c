//! The files beside a receipt are the ones that it binds, and no others.

use std::io::{self, Read};

use scanseal_schemas::manifest::Manifest;
use scanseal_schemas::observations::Observations;
use scanseal_schemas::receipt::{BoundFile, Contents, Receipt, layout};
use scanseal_schemas::verdict::{Code, Reason};
use scanseal_schemas::{RepoPath, Sha256};
use serde::de::DeserializeOwned;

use crate::Evidence;
use crate::judgement::Tally;

const HINT: &str = "Download the evidence again, or scan again. Nothing in the folder may be added, edited or removed.";

/// Returns whether every bound file is intact, and so may be read.
pub(crate) fn check(receipt: &Receipt, contents: &dyn Contents, tally: &mut Tally) -> bool {
    let before = tally.reasons.len();
    for file in &receipt.files {
        match open(file, contents).and_then(Sha256::of_reader) {
            Ok(found) if found == (file.sha256, file.size) => {}
            Ok((sha256, _)) => tally.object(altered(file).comparing(file.sha256.tagged(), sha256.tagged())),
            Err(error) => tally.object(unreadable(&file.name, error)),
        }
    }
    tally.reasons.len() == before
}

/// A file that was slipped in beside signed ones would be taken for signed by whoever reads the folder next.
pub(super) fn check_nothing_is_unbound(receipt: &Receipt, evidence: &Evidence, tally: &mut Tally) {
    let is_expected =
        |name: &String| name == evidence.statement || name == layout::PROOF || receipt.file(name).is_some();
    match evidence.folder.names() {
        Ok(mut names) => {
            names.retain(|name| !is_expected(name));
            if !names.is_empty() {
                let message = "The evidence folder holds files that the receipt does not bind.";
                tally.object(
                    Reason::new(Code::MismatchArtifact, message, HINT).about(names.into_iter().map(RepoPath::new)),
                );
            }
        }
        Err(error) => tally.object(unreadable("The evidence folder", error)),
    }
}

pub(crate) fn is_pruned(file: &BoundFile, ledger: &dyn Contents) -> bool {
    ledger.open(file).is_err_and(|error| error.kind() == io::ErrorKind::NotFound)
}

pub(crate) fn manifest(receipt: &Receipt, contents: &dyn Contents) -> Result<Manifest, Reason> {
    parse(receipt, layout::MANIFEST, contents)
}

pub(super) fn observations(receipt: &Receipt, contents: &dyn Contents) -> Result<Observations, Reason> {
    parse(receipt, layout::OBSERVATIONS, contents)
}

fn parse<T: DeserializeOwned>(receipt: &Receipt, name: &str, contents: &dyn Contents) -> Result<T, Reason> {
    let file = receipt.file(name).ok_or_else(|| unreadable(name, "the receipt does not bind it"))?;
    let mut bytes = Vec::new();
    open(file, contents)
        .and_then(|mut reader| reader.read_to_end(&mut bytes))
        .map_err(|error| unreadable(name, error))?;
    if Sha256::of(&bytes) != file.sha256 {
        return Err(altered(file));
    }
    serde_json::from_slice(&bytes).map_err(|error| unreadable(name, error))
}

/// Reads one byte more than was signed, which is enough to tell that a file grew.
fn open<'a>(file: &BoundFile, contents: &'a dyn Contents) -> io::Result<impl Read + use<'a>> {
    Ok(contents.open(file)?.take(file.size + 1))
}

fn altered(file: &BoundFile) -> Reason {
    Reason::new(Code::MismatchArtifact, format!("{} is not the file that was signed.", file.name), HINT)
}

fn unreadable(name: &str, why: impl std::fmt::Display) -> Reason {
    Reason::new(Code::MismatchArtifact, format!("{name} cannot be read: {why}."), HINT)
}
