//! What the URLs of all homes share.

use std::ffi::OsString;
use std::os::unix::ffi::OsStringExt as _;
use std::path::PathBuf;

pub(crate) use scanseal_ledger::store::without_credentials;

/// The path that follows `file://`, in which `%20` is a space.
pub(crate) fn decode_path(path: &str) -> PathBuf {
    OsString::from_vec(percent_encoding::percent_decode_str(path).collect()).into()
}
