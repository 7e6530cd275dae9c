//! The scanner was given the files that git and the policy say, and left them alone.

use std::collections::BTreeSet;

use scanseal_schemas::count;
use scanseal_schemas::manifest::{Entry, Role};
use scanseal_schemas::verdict::{Code, Reason};

use crate::facts::{ReceiptFacts, Scan, ScopeFault};
use crate::tally::Tally;

const HINT: &str = "Scan again under the policy that the verifier uses.";

pub(crate) fn check(given: &ReceiptFacts, tally: &mut Tally) {
    match &given.scope_fault {
        None => {}
        Some(ScopeFault::OtherChange(own)) => {
            let reason = Reason::new(Code::MismatchScope, "The receipt describes another change than git does.", HINT);
            tally.object(reason.comparing(own.tagged(), given.receipt.change.change_set.tagged()));
        }
        Some(ScopeFault::OtherFiles { own, signed }) => tally.object(differs(own, signed)),
    }
}

pub(crate) fn check_unmodified(scan: &Scan, tally: &mut Tally) {
    let modified = &scan.observed.modified;
    if !modified.is_empty() {
        let message = format!("These files were changed or removed while {} ran.", scan.name());
        let hint = "Turn off the scanner's fixing or formatting, and scan again.";
        tally.object(Reason::new(Code::ScopeModified, message, hint).about(modified.iter().cloned()));
    }
}

fn differs(own: &[Entry], signed: &[Entry]) -> Reason {
    let outline = |entries: &[Entry]| -> BTreeSet<_> {
        entries.iter().map(|entry| (entry.path.clone(), entry.role, entry.rule.clone(), entry.sha256)).collect()
    };
    let paths: BTreeSet<_> = outline(own).symmetric_difference(&outline(signed)).map(|entry| entry.0.clone()).collect();
    let admitted =
        |entries: &[Entry]| count(entries.iter().filter(|entry| entry.role == Role::Admitted).count(), "admitted file");
    let message = "The scanner was not given the scope that git and the policy describe.";
    Reason::new(Code::MismatchScope, message, HINT).comparing(admitted(own), admitted(signed)).about(paths)
}
