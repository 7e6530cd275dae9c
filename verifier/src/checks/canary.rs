//! The scanner reported the known-bad file. Reading is not scanning: an empty rule set reads every file.

use scanseal_scanners::{Record, Scan};
use scanseal_schemas::Sha256;
use scanseal_schemas::verdict::{Code, Reason};

use super::Reading;
use crate::judgement::Tally;

pub(super) fn check(reading: &Reading, scan: &Scan, tally: &mut Tally) {
    let Some(wanted) = &reading.rule.canary else { return };
    let planted = reading.observations.canary.as_ref();
    let Some(planted) = planted.filter(|planted| planted.sha256 == Sha256::of(wanted.content.as_bytes())) else {
        let hint = "Scan with `scanseal run`, under the policy that the verifier uses.";
        return tally.object(Reason::new(Code::CoverageCanary, "The scan was not given the policy's canary.", hint));
    };
    let reports_it = |record: &Record| {
        let stands = !record.suppressed && !record.self_negating && record.withdrawn.is_none();
        stands && record.places.iter().any(|place| reading.locator.locate(place) == Some(&planted.path))
    };
    if !scan.records.iter().any(reports_it) {
        let message =
            format!("{} did not report the canary, so its silence on the change means nothing.", reading.name());
        let hint = "Check that its rules loaded, and that one of them flags the canary in the policy.";
        tally.object(Reason::new(Code::CoverageCanary, message, hint).about([planted.path.clone()]));
    }
}
