//! An append on a disk that fails, fills up or loses power, at each of its writes in turn.

use std::io::{self, ErrorKind};
use std::ops::Bound;
use std::sync::{Arc, Mutex};

use redb::{BackendError, StorageBackend};

use super::open::{self, Pages};
use super::{Error, Ledger};
use crate::receipts::{Evidence, Key, SARIF, fill, numbers_in};

const SECTOR: usize = 512;

#[derive(Clone, Copy, Debug)]
enum Failure {
    /// The operation does nothing and fails.
    Lost,
    /// The operation happens, but is reported as failed.
    Unacknowledged,
    /// From now on, nothing can be written where nothing was before.
    DiskFull,
    /// This operation and all later ones fail.
    PowerCut,
}

#[derive(Debug)]
enum Change {
    Write(usize, Vec<u8>),
    Resize(usize),
}

impl Change {
    fn apply(&self, image: &mut Vec<u8>) {
        match self {
            Self::Resize(length) => image.resize(*length, 0),
            Self::Write(at, bytes) => {
                image.resize(image.len().max(at + bytes.len()), 0);
                image[*at..at + bytes.len()].copy_from_slice(bytes);
            }
        }
    }
}

#[derive(Debug)]
struct State {
    /// What reads see, and what is sure to outlast a power cut.
    cached: Vec<u8>,
    synced: Vec<u8>,
    unsynced: Vec<Change>,
    first_length: usize,
    operations: usize,
    fail_at: usize,
    failure: Failure,
}

#[derive(Clone, Debug)]
struct Disk(Arc<Mutex<State>>);

impl Disk {
    /// No changes at all stand for a sync.
    fn operate(&self, changes: Vec<Change>) -> Result<(), BackendError> {
        let state = &mut *self.0.lock().unwrap();
        let turn = state.operations.cmp(&state.fail_at);
        state.operations += 1;
        let needs_space =
            changes.iter().any(|change| matches!(change, Change::Write(at, _) if *at >= state.first_length));
        let (happens, fails) = match state.failure {
            Failure::Lost if turn.is_eq() => (false, true),
            Failure::Unacknowledged if turn.is_eq() => (true, true),
            Failure::DiskFull if turn.is_ge() && needs_space => {
                return Err(io::Error::from(ErrorKind::StorageFull).into());
            }
            Failure::PowerCut if turn.is_ge() => (false, true),
            _ => (true, false),
        };
        if happens && changes.is_empty() {
            state.unsynced.drain(..).for_each(|change| change.apply(&mut state.synced));
        } else if happens {
            changes.iter().for_each(|change| change.apply(&mut state.cached));
            state.unsynced.extend(changes);
        }
        if fails { Err(io::Error::other("injected failure").into()) } else { Ok(()) }
    }

    /// The file after a restart: what was synced, and whichever other sectors `survives` picks.
    fn after_restart(&self, mut survives: impl FnMut() -> bool) -> Vec<u8> {
        let state = self.0.lock().unwrap();
        let mut image = state.synced.clone();
        state.unsynced.iter().filter(|_| survives()).for_each(|change| change.apply(&mut image));
        image
    }
}

type Limit = Bound<u64>;

impl StorageBackend for Disk {
    fn len(&self) -> Result<u64, BackendError> {
        Ok(self.0.lock().unwrap().cached.len() as u64)
    }

    fn read(&self, offset: u64, out: &mut [u8]) -> Result<(), BackendError> {
        let (state, at) = (self.0.lock().unwrap(), offset as usize);
        out.copy_from_slice(state.cached.get(at..at + out.len()).ok_or(io::Error::from(ErrorKind::UnexpectedEof))?);
        Ok(())
    }

    fn set_len(&self, length: u64) -> Result<(), BackendError> {
        self.operate(vec![Change::Resize(length as usize)])
    }

    fn sync_data(&self) -> Result<(), BackendError> {
        self.operate(Vec::new())
    }

    fn write(&self, offset: u64, data: &[u8]) -> Result<(), BackendError> {
        let sectors = (offset as usize..).step_by(SECTOR).zip(data.chunks(SECTOR));
        self.operate(sectors.map(|(at, bytes)| Change::Write(at, bytes.into())).collect())
    }

    // There is one handle, so every lock is free.
    fn try_lock_range(&self, _: Limit, _: Limit) -> Result<bool, BackendError> {
        Ok(true)
    }

    fn try_lock_shared_range(&self, _: Limit, _: Limit) -> Result<bool, BackendError> {
        Ok(true)
    }

    fn lock_range(&self, _: Limit, _: Limit) -> Result<(), BackendError> {
        Ok(())
    }

    fn lock_shared_range(&self, _: Limit, _: Limit) -> Result<(), BackendError> {
        Ok(())
    }

    fn unlock_range(&self, _: Limit, _: Limit) -> Result<(), BackendError> {
        Ok(())
    }

    fn query_lock_range(&self, _: Limit, _: Limit) -> Result<bool, BackendError> {
        Ok(false)
    }
}

fn append_on(disk: &Disk, evidence: &Evidence) -> Result<(), Error> {
    let path = "disk".as_ref();
    let database = open::builder(Pages::Trusted).create_with_backend(disk.clone());
    let ledger = Ledger::appending(path, database.map_err(|error| super::Fault::from(error).at(path))?)?;
    ledger.append(&evidence.bundle, &evidence.files, Some(&Key::usual())).map(drop)
}

fn at_every_operation(failure: Failure) {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("ledger.redb");
    fill(&path, 0..2);
    let start = std::fs::read(&path).unwrap();
    let mut dice = fastrand::Rng::with_seed(1);
    // Large enough that the file must grow.
    let output: Vec<u8> = std::iter::repeat_with(|| dice.u8(..)).take(start.len()).collect();
    let evidence = Evidence::with_outputs(2, &[(SARIF, &output)]);
    let mut refusals = 0;
    for fail_at in 0.. {
        let (cached, synced, first_length) = (start.clone(), start.clone(), start.len());
        let state = State { cached, synced, unsynced: Vec::new(), first_length, operations: 0, fail_at, failure };
        let disk = Disk(Arc::new(Mutex::new(state)));
        let outcome = append_on(&disk, &evidence);
        if let Err(error) = &outcome {
            assert!(matches!(error, Error::Io { .. }), "{failure:?} at {fail_at}: {error}");
            refusals += 1;
        }
        let mut images =
            vec![disk.after_restart(|| true), disk.after_restart(|| false), disk.after_restart(|| dice.bool())];
        images.dedup();
        for image in images {
            std::fs::write(&path, &image).unwrap();
            // As a reader with no right to write would see it, and then the next writer.
            let copy = Ledger::appending(&path, open::recovered_copy(&path).unwrap()).unwrap();
            let is_logged = copy.check().unwrap().entries == 3;
            assert!(is_logged || outcome.is_err(), "{failure:?} at {fail_at} lost an acknowledged entry");
            assert!(std::fs::read(&path).unwrap() == image);
            assert_eq!(evidence.append_to(&path).unwrap().is_new, !is_logged, "{failure:?} at {fail_at}");
            assert_eq!(numbers_in(&path), [0, 1, 2]);
        }
        if disk.0.lock().unwrap().operations <= fail_at {
            assert!(outcome.is_ok() && refusals > 5, "{failure:?} was injected {refusals} times");
            return;
        }
    }
}

#[test]
fn a_lost_write_leaves_the_old_ledger_or_the_new() {
    at_every_operation(Failure::Lost);
}

#[test]
fn an_unacknowledged_write_leaves_the_old_ledger_or_the_new() {
    at_every_operation(Failure::Unacknowledged);
}

#[test]
fn a_full_disk_leaves_the_old_ledger_or_the_new() {
    at_every_operation(Failure::DiskFull);
}

#[test]
fn a_power_cut_leaves_the_old_ledger_or_the_new() {
    at_every_operation(Failure::PowerCut);
}
