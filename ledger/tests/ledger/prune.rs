//! Pruned bytes leave the file, and the log stays whole.

use std::fs;
use std::io::ErrorKind;
use std::os::unix::fs::{PermissionsExt as _, symlink};

use scanseal_ledger::store::{Checked, Ledger};
use scanseal_schemas::receipt::Contents as _;

use crate::receipts::{Evidence, SARIF, fill, numbers_in, positions};
use crate::{names_in, scratch};

const SECRET: &[u8] = b"token=hunter2-hunter2";

#[test]
fn the_bytes_leave_the_file_and_a_tombstone_stays() {
    let (folder, path) = scratch();
    let long = SECRET.repeat(10_000);
    let leaky = Evidence::with_outputs(1, &[(SARIF, SECRET), ("files/long", &long), ("files/kept", b"harmless")]);
    fill(&path, [0]);
    leaky.append_to(&path).unwrap();
    // Each later append leaves stale copies of shared pages behind.
    (2..8).for_each(|number| fill(&path, [number]));
    assert!(!positions(&fs::read(&path).unwrap(), SECRET).is_empty());
    let before = Ledger::open(&path).unwrap().checkpoint().unwrap();
    fs::set_permissions(&path, fs::Permissions::from_mode(0o640)).unwrap();
    let alias = folder.path().join("alias");
    symlink(&path, &alias).unwrap();

    let names = [SARIF.to_owned(), "files/long".into()];
    assert_eq!(Ledger::open(&alias).unwrap().prune(1, &names).unwrap(), names);
    assert!(!leaky.append_to(&path).unwrap().is_new);
    assert!(positions(&fs::read(&path).unwrap(), SECRET).is_empty());
    assert_eq!(fs::metadata(&path).unwrap().permissions().mode() & 0o777, 0o640);

    let ledger = Ledger::open(&path).unwrap();
    assert_eq!((ledger.check().unwrap(), ledger.checkpoint().unwrap()), (Checked { entries: 8, pruned: 1 }, before));
    let opened =
        |name| ledger.contents().open(leaky.receipt.file(name).unwrap()).map(drop).map_err(|error| error.kind());
    assert_eq!((opened(SARIF), opened("files/kept")), (Err(ErrorKind::NotFound), Ok(())));
    assert!(ledger.export(1, &folder.path().join("new/out")).unwrap_err().to_string().contains("pruned"));
    assert_eq!(names_in(&folder), ["alias", "ledger.redb"]);
    assert_eq!(ledger.prune(1, &[]).unwrap(), ["files/kept"]);
}

#[test]
fn only_a_scanners_output_can_be_pruned() {
    let (_folder, path) = scratch();
    fill(&path, [0]);
    for name in ["manifest.json", "files/absent"] {
        let error = Ledger::open(&path).unwrap().prune(0, &[SARIF.into(), name.into()]).unwrap_err();
        assert!(error.to_string().contains(&format!("`{name}` is not a scanner output")), "{error}");
    }
    assert_eq!(Ledger::open(&path).unwrap().check().unwrap().pruned, 0);
}

#[test]
fn no_append_is_lost_to_a_prune() {
    let (_folder, path) = scratch();
    fill(&path, 0..10);
    std::thread::scope(|scope| {
        for first in [10, 25] {
            let path = &path;
            scope.spawn(move || (first..first + 15).for_each(|number| fill(path, [number])));
        }
        (0..10).for_each(|index| assert_eq!(Ledger::open(&path).unwrap().prune(index, &[]).unwrap(), [SARIF]));
    });
    assert_eq!(numbers_in(&path).len(), 40);
    assert_eq!(Ledger::open(&path).unwrap().check().unwrap().pruned, 10);
}
