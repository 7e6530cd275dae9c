//! The files beside a receipt are the ones that it binds, and they agree with it.

use scanseal_checks::facts::ArtifactFault;
use scanseal_schemas::Sha256;
use scanseal_schemas::verdict::{Code, Reason};

use crate::sketch::{Expect, one_file};

const MISMATCH: &str = "refused mismatch.artifact";

#[test]
fn an_edited_unreadable_or_added_file_is_named() {
    let judge = |fault| one_file("").judge_receipt(|given| given.artifact_faults.push(fault));
    let (signed, found) = (Sha256::of(b"signed"), Sha256::of(b"found"));
    let altered = judge(ArtifactFault::Altered { name: "a.sarif".into(), signed, found });
    altered.is(MISMATCH).says("a.sarif is not the file that was signed").compares(signed.tagged(), found.tagged());
    let unreadable = || ArtifactFault::Unreadable { name: "a.sarif".into(), why: "it is a link".into() };
    judge(unreadable()).is(MISMATCH).says("a.sarif cannot be read: it is a link.");
    assert_eq!(Reason::from(unreadable()).code, Code::MismatchArtifact);
    assert_eq!(judge(ArtifactFault::Unbound(vec!["b.sarif".into()])).is(MISMATCH).paths(), ["b.sarif"]);
}

#[test]
fn the_receipts_findings_must_be_those_in_its_files() {
    let digest = one_file("").receipt(1).receipt.findings.digest.tagged();
    let report = one_file("").judge_scan(|scan| scan.finding_set.count = 2);
    report.is("refused mismatch.findings").compares(format!("2 ({digest})"), format!("0 ({digest})"));
}

#[test]
fn the_scanners_files_must_agree_with_each_other() {
    let report = one_file("").judge_scan(|scan| scan.disagreements.push("One lists 2 findings, and one 0.".into()));
    report.is("refused mismatch.findings").says("One lists 2 findings, and one 0.");
}
