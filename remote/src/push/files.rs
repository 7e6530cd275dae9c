//! Storing the objects that an entry refers to. Any writer would store the same bytes, so nobody loses these races.

use std::io::{ErrorKind, Read as _};
use std::time::Duration;

use scanseal_ledger::store;
use scanseal_schemas::Sha256;
use scanseal_schemas::receipt::{BoundFile, Contents};

use crate::error::Fault;
use crate::layout::{OBJECT_BYTES, part_keys, tombstone_key};
use crate::objects::Objects;

/// S3 also refuses a create while a rival's is under way, and that one may then fail.
const CREATE_TRIES: u32 = 8;

/// Stores a file of the local ledger, or a tombstone if it was pruned there.
pub(super) fn upload(objects: &mut dyn Objects, contents: &dyn Contents, file: &BoundFile) -> Result<(), Fault> {
    let source = match contents.open(file) {
        Err(error) if error.kind() == ErrorKind::NotFound => return ensure(objects, &tombstone_key(file), b""),
        opened => opened?,
    };
    // Checked first, since wrong bytes would hold this key for good.
    if Sha256::of_reader(source)? != (file.sha256, file.size) {
        let why = format!("the local ledger is damaged: `{}` is not the file that its receipt binds", file.name);
        return Err(store::Error::Corrupt { first_bad_entry: None, why }.into());
    }
    let mut source = contents.open(file)?;
    for key in part_keys(file) {
        let mut part = Vec::new();
        (&mut source).take(OBJECT_BYTES).read_to_end(&mut part)?;
        ensure(objects, &key, &part)?;
    }
    Ok(())
}

/// Returns once `key` holds exactly these bytes.
pub(super) fn ensure(objects: &mut dyn Objects, key: &str, bytes: &[u8]) -> Result<(), Fault> {
    for tries in 0..CREATE_TRIES {
        if objects.create(key, bytes)? {
            return Ok(());
        }
        match objects.get(key)? {
            Some(stored) if stored == bytes => return Ok(()),
            Some(_) => return Err(Fault::Corrupt(format!("`{key}` does not hold what it should"))),
            None => std::thread::sleep(Duration::from_millis(fastrand::u64(..50 << tries))),
        }
    }
    Err(Fault::Unavailable(format!("`{key}` can be neither created nor read")))
}
