//! The scanner was given the files that git and the policy say, and left them alone.

use std::borrow::Cow;
use std::collections::BTreeSet;

use anyhow::Result;
use scanseal_ledger::scope::{Revisions, Rules, Scope};
use scanseal_schemas::manifest::{Entry, Manifest, Role};
use scanseal_schemas::receipt::{Contents, Receipt};
use scanseal_schemas::verdict::{Code, Reason};

use super::{Reading, artifacts};
use crate::Case;
use crate::judgement::Tally;

const HINT: &str = "Scan again under the policy that the verifier uses.";

/// Returns the receipt's manifest, if it is the one that the verifier derives for the revisions that were scanned.
pub(super) fn check(
    case: &Case,
    receipt: &Receipt,
    scanned: Revisions,
    contents: &dyn Contents,
    tally: &mut Tally,
) -> Result<Option<Manifest>> {
    let Some(signed) = read(receipt, contents, tally) else { return Ok(None) };
    let mut own = Cow::Borrowed(case.scope);
    if (scanned, receipt.rules) != (own.revisions, own.manifest.rules) {
        let rules = Rules::new(receipt.rules, case.policy, scanseal_scanners::is_configuration);
        own = Cow::Owned(Scope::compute(case.git, scanned, &rules, None, &|_, _| {})?);
    }
    let claimed = &receipt.change;
    if (claimed.head, claimed.merge_base, claimed.change_set) != (scanned.head, scanned.merge_base, own.change_set) {
        let reason = Reason::new(Code::MismatchScope, "The receipt describes another change than git does.", HINT);
        tally.object(reason.comparing(own.change_set.tagged(), claimed.change_set.tagged()));
        return Ok(None);
    }
    let all =
        |manifest: &'_ Manifest| manifest.files.iter().chain(&manifest.configuration).cloned().collect::<Vec<_>>();
    if signed != own.manifest {
        tally.object(differs(&all(&own.manifest), &all(&signed)));
        return Ok(None);
    }
    Ok(Some(signed))
}

/// The same for a change that has landed, perhaps on another base, where the context is no longer what it was.
pub(super) fn check_landed(
    case: &Case,
    receipt: &Receipt,
    contents: &dyn Contents,
    tally: &mut Tally,
) -> Option<Manifest> {
    let signed = read(receipt, contents, tally)?;
    let changed: Vec<_> = signed.files.iter().filter(|entry| entry.role != Role::Context).cloned().collect();
    if changed != case.scope.manifest.files || !signed.files.is_sorted_by(|a, b| a.path < b.path) {
        tally.object(differs(&case.scope.manifest.files, &changed));
        return None;
    }
    Some(signed)
}

pub(super) fn check_unmodified(reading: &Reading, tally: &mut Tally) {
    let modified = &reading.observations.modified;
    if !modified.is_empty() {
        let message = format!("These files were changed or removed while {} ran.", reading.name());
        let hint = "Turn off the scanner's fixing or formatting, and scan again.";
        tally.object(Reason::new(Code::ScopeModified, message, hint).about(modified.iter().cloned()));
    }
}

fn read(receipt: &Receipt, contents: &dyn Contents, tally: &mut Tally) -> Option<Manifest> {
    artifacts::manifest(receipt, contents).map_err(|reason| tally.object(reason)).ok()
}

fn differs(own: &[Entry], signed: &[Entry]) -> Reason {
    let facts = |entries: &[Entry]| -> BTreeSet<_> {
        entries.iter().map(|entry| (entry.path.clone(), entry.role, entry.rule.clone(), entry.sha256)).collect()
    };
    let (own_facts, signed_facts) = (facts(own), facts(signed));
    let paths: BTreeSet<_> = own_facts.symmetric_difference(&signed_facts).map(|facts| facts.0.clone()).collect();
    let admitted = |entries: &[Entry]| {
        crate::render::count(entries.iter().filter(|entry| entry.role == Role::Admitted).count(), "admitted file")
    };
    let message = "The scanner was not given the scope that git and the policy describe.";
    Reason::new(Code::MismatchScope, message, HINT).comparing(admitted(own), admitted(signed)).about(paths)
}
