//! The audit on a machine with no network.

use std::os::unix::fs::MetadataExt;
use std::path::Path;

use crate::lab::{Done, SCANSEAL};
use crate::project::{TRUSTED, USUAL, graded};
use crate::samples::{EVERY_GRADE, every_grade};

#[test]
#[ignore = "needs network namespaces and both binaries; run .ci/browser"]
fn both_binaries_give_the_same_audit_with_no_network() {
    let project = every_grade();
    let online = project.is_graded(EVERY_GRADE);
    let is_root = project.path("repo").metadata().unwrap().uid() == 0;
    let words = format!("{USUAL} {TRUSTED} --format json");
    for binary in ["scanseal", "scanseal-verify"] {
        let mut unshare = project.command("unshare");
        unshare.arg(if is_root { "-n" } else { "-rn" }).arg(Path::new(SCANSEAL).with_file_name(binary));
        assert_eq!(graded(&Done::of(unshare.args(words.split_whitespace())), EVERY_GRADE), online);
    }
}
