//! The scanner was given the files that git and the policy say, and left them alone.

use scanseal_checks::facts::ScopeFault;
use scanseal_schemas::Sha256;
use scanseal_schemas::manifest::Role;

use crate::sketch::{Expect, one_file, paths};

#[test]
fn a_receipt_must_describe_the_change_that_git_does() {
    let (own, signed) = (Sha256::of(b"own"), one_file("").reported().change_set);
    let report = one_file("").judge_receipt(|given| given.scope_fault = Some(ScopeFault::OtherChange(own)));
    report.is("refused mismatch.scope").compares(own.tagged(), signed.tagged());
}

#[test]
fn the_files_that_were_left_out_or_excluded_are_named() {
    let own = one_file("").added("b.py", "b\n").added("c.py", "c\n").added("d.py", "d\n");
    let signed = one_file("").added("b.py", "b\n").added("c.py", "c\n").ruled("c.py", Role::Excluded, "policy:c.py");
    let fault = ScopeFault::OtherFiles { own: own.manifest().files, signed: signed.manifest().files };
    let report = own.judge_receipt(|given| given.scope_fault = Some(fault));
    report.is("refused mismatch.scope").compares("4 admitted files", "2 admitted files");
    assert_eq!(report.paths(), ["c.py", "d.py"]);
}

#[test]
fn a_scanner_may_not_edit_its_files() {
    let report = one_file("").judge_scan(|scan| scan.observed.modified = paths(&["a.py"]));
    assert_eq!(report.is("refused scope.modified").paths(), ["a.py"]);
}
