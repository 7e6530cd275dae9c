//! Bounds on input. Each is checked before the work that it bounds.

const MIB: u64 = 1 << 20;

/// Files in one change, context included.
pub const CHANGED_FILES: usize = 200_000;
/// One SARIF file, or another machine-readable output of a scanner.
pub const SARIF_BYTES: u64 = 512 * MIB;
/// One narrative report or attachment.
pub const REPORT_BYTES: u64 = 16 * MIB;
/// A receipt, or an inclusion proof.
pub const RECEIPT_BYTES: u64 = MIB;
/// A policy file.
pub const POLICY_BYTES: u64 = MIB;
/// A manifest, or the observations.
pub const MANIFEST_BYTES: u64 = 512 * MIB;
/// Scanner outputs in one receipt, which keeps the receipt under its own limit.
pub const BOUND_FILES: usize = 1_000;

/// A limit as a person reads it.
pub fn describe(bytes: u64) -> String {
    format!("{} MiB", bytes / MIB)
}
