//! The scanner reported the known-bad file. Reading is not scanning: an empty rule set reads every file.

use scanseal_schemas::Sha256;
use scanseal_schemas::verdict::{Code, Reason};

use crate::facts::{Filed, Scan};
use crate::tally::Tally;

pub(crate) fn check(scan: &Scan, tally: &mut Tally) {
    let Some(wanted) = &scan.scanner.rule.canary else { return };
    let planted = scan.observed.canary.as_ref();
    // An earlier scanseal planted it with the line endings of the policy's file.
    let digests = [&wanted.content, &wanted.content.replace('\n', "\r\n")].map(|text| Sha256::of(text.as_bytes()));
    let Some(planted) = planted.filter(|planted| digests.contains(&planted.sha256)) else {
        let hint = "Scan with `scanseal check` or `run`, under the policy that the verifier uses.";
        return tally.object(Reason::new(Code::CoverageCanary, "The scan was not given the policy's canary.", hint));
    };
    let reports_it = |filed: &Filed| {
        let stands = !filed.suppressed && !filed.self_negating && filed.withdrawn.is_none();
        stands && filed.places.iter().any(|place| place.only_file() == Some(&planted.path))
    };
    if !scan.reported.of_last_try().iter().any(reports_it) {
        let message = format!("{} did not report the canary, so its silence on the change means nothing.", scan.name());
        let hint = "Check that its rules loaded, and that one of them flags the canary in the policy.";
        tally.object(Reason::new(Code::CoverageCanary, message, hint).about([planted.path.clone()]));
    }
}
