//! The scan was run the way that the policy demands.

use scanseal_scanners::Scan;
use scanseal_schemas::receipt::Runner;
use scanseal_schemas::verdict::{Code, Note, NoteCode, Reason};

use super::Reading;
use crate::judgement::Tally;

const MOUNT_FREE: &str = "mount-free";

pub(super) fn check(reading: &Reading, tally: &mut Tally) {
    let (name, execution) = (reading.name(), &reading.receipt.execution);
    if reading.rule.require_isolation && !execution.confined {
        let message = format!("{name} was not confined, so it could have opened the key and the ledger.");
        let hint = "Scan with `scanseal run` under this policy, on Linux with Landlock enabled.";
        tally.object(Reason::new(Code::IsolationRequired, message, hint));
    }
    if execution.runner == Runner::UnsignedJob {
        let message =
            format!("{name} ran in a job without the key. The signer did not watch it, and repeats that job's word.");
        let hint =
            "If that job runs only trusted code, set `accept_unsigned_scan = true` for the scanner in the policy.";
        match reading.rule.accept_unsigned_scan {
            true => tally.note(Note::new(NoteCode::ScanUnsigned, message)),
            false => tally.object(Reason::new(Code::IsolationUnsigned, message, hint)),
        }
    }
}

pub(super) fn check_transport(reading: &Reading, scan: &Scan, tally: &mut Tally) {
    let runs = reading.scans.iter().flat_map(|scan| &scan.runs);
    let other = runs.map(|run| run.transport.as_deref()).find(|&transport| transport != Some(MOUNT_FREE));
    if reading.rule.require_mount_free && (scan.runs.is_empty() || other.is_some()) {
        let message = "The run does not show that its sandbox was kept from the host's files.";
        let hint = "Use a Strix that records `\"transport\": \"mount-free\"` in run.json, with that transport on.";
        let actual = other.flatten().unwrap_or("none recorded");
        tally.object(Reason::new(Code::IsolationTransport, message, hint).comparing(MOUNT_FREE, actual));
    }
}
