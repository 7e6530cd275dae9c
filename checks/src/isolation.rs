//! The scanner was kept apart as the policy demands.

use scanseal_schemas::receipt::{Receipt, Runner};
use scanseal_schemas::verdict::full::FullNote;
use scanseal_schemas::verdict::{Code, NoteCode, Reason};

use crate::facts::Scan;
use crate::tally::Tally;

const MOUNT_FREE: &str = "mount-free";

pub(crate) fn check(receipt: &Receipt, scan: &Scan, tally: &mut Tally) {
    let name = scan.name();
    if scan.scanner.rule.require_isolation && !receipt.execution.confined {
        let message = format!("{name} was not confined, so it could have opened the key and the ledger.");
        let hint = "Scan with `scanseal check` or `run` under this policy, on Linux with Landlock enabled.";
        tally.object(Reason::new(Code::IsolationRequired, message, hint));
    }
    if receipt.execution.runner == Runner::UnsignedJob {
        let message =
            format!("{name} ran in a job without the key. The signer did not watch it, and repeats that job's word.");
        let hint =
            "If that job runs only trusted code, set `accept_unsigned_scan = true` for the scanner in the policy.";
        match scan.scanner.rule.accept_unsigned_scan {
            true => tally.note(FullNote::new(NoteCode::ScanUnsigned, message)),
            false => tally.object(Reason::new(Code::IsolationUnsigned, message, hint)),
        }
    }
}

pub(crate) fn check_transport(scan: &Scan, tally: &mut Tally) {
    let mut transports = scan.agent_runs.iter().map(|run| run.transport.as_deref());
    let other = transports.find(|&transport| transport != Some(MOUNT_FREE));
    if scan.scanner.rule.require_mount_free && (scan.agent_runs.is_empty() || other.is_some()) {
        let message = "The run does not show that its sandbox was kept from the host's files.";
        let hint = "Use a Strix that records `\"transport\": \"mount-free\"` in run.json, with that transport on.";
        let actual = other.flatten().unwrap_or("none recorded");
        tally.object(Reason::new(Code::IsolationTransport, message, hint).comparing(MOUNT_FREE, actual));
    }
}
