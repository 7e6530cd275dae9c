//! Turning an entry back into an evidence folder.

use std::fs::{self, File};
use std::io::ErrorKind;
use std::path::Path;

use scanseal_schemas::receipt::layout;
use scanseal_schemas::to_json;

use super::entry::logged_receipt;
use super::error::Fault;
use super::open::parent;
use super::tables::Snapshot;
use super::{Error, Ledger, existing};

impl Ledger {
    /// Writes an entry's receipt, files and proof to `out`, which must be absent or an empty folder.
    pub fn export(&self, index: u64, out: &Path) -> Result<(), Error> {
        self.read(|snapshot| export(snapshot, existing(snapshot, index)?, out).map_err(|fault| fault.in_entry(index)))
            .map_err(|error| match error {
                Error::Io { cause, .. } => Error::Io { path: out.into(), cause },
                other => other,
            })
    }
}

fn export(snapshot: &Snapshot, index: u64, out: &Path) -> Result<(), Fault> {
    let bundle = snapshot.bundle(index)?;
    let proof = snapshot.proof(index, &snapshot.checkpoint()?)?;
    // The folder is built where it can be renamed into place, and its parents are made only once it is whole.
    let nearest = parent(out).ancestors().find(|folder| folder.is_dir()).unwrap_or(Path::new("."));
    let staging = tempfile::tempdir_in(nearest)?;
    let folder = staging.path().join("evidence");
    fs::create_dir(&folder)?;
    fs::write(folder.join(layout::RECEIPT), bundle.bytes())?;
    fs::write(folder.join(layout::PROOF), to_json(&proof))?;
    // Parsing a receipt rejects every name that could leave the folder.
    for file in logged_receipt(index, &bundle)?.files {
        let path = folder.join(&file.name);
        fs::create_dir_all(parent(&path))?;
        if !snapshot.copy_file(&file, &mut File::create_new(path)?)? {
            return Err(Fault::Usage(format!("entry {index} cannot be exported, since `{}` was pruned", file.name)));
        }
    }
    fs::create_dir_all(parent(out))?;
    fs::rename(folder, out).map_err(|error| match error.kind() {
        ErrorKind::DirectoryNotEmpty | ErrorKind::AlreadyExists | ErrorKind::NotADirectory => {
            Fault::Io(std::io::Error::new(ErrorKind::AlreadyExists, "it exists already, and is never overwritten"))
        }
        _ => Fault::Io(error),
    })
}
