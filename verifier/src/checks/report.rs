//! A narrative report is about this change, and agrees with the findings. This can refuse a scan, but never vouches.

use anyhow::Result;
use scanseal_scanners::{Narrative, Scan};
use scanseal_schemas::manifest::Role;
use scanseal_schemas::verdict::{Code, Reason};

use super::Reading;
use crate::Case;
use crate::judgement::Tally;

const HINT: &str = "Scan again. If this keeps happening, give the scanner a stronger model.";

pub(super) fn check(case: &Case, reading: &Reading, scan: &Scan, tally: &mut Tally) -> Result<()> {
    let name = reading.name();
    let Some(narrative) = &scan.narrative else {
        if reading.observations.expects_report || scanseal_scanners::profile(name).agentic {
            let hint = "Check where the scanner writes its report, and scan again.";
            tally.object(Reason::new(Code::ReportMissing, format!("{name} finished without a report."), hint));
        }
        return Ok(());
    };
    if let Some(placeholder) = narrative.is_template() {
        let reason = Reason::new(Code::ReportTemplate, format!("{name}'s report is placeholder text."), HINT);
        tally.object(reason.comparing("an account of this change", placeholder));
        return Ok(());
    }
    if let Some(why) = hollow(case, reading, narrative)? {
        let reason = Reason::new(Code::ReportHollow, format!("{name}'s report is hollow."), HINT);
        tally.object(reason.comparing("an account of this change", format_args!("a report that {why}")));
    }
    if let Some(claim) = narrative.unfiled_vulnerability(&scan.records) {
        let message = format!("{name}'s report describes a vulnerability that it never filed.");
        let hint = "Read the report. Fix the vulnerability if it is real, and scan again.";
        tally.object(Reason::new(Code::ReportContradiction, message, hint).comparing("a filed finding", claim));
    }
    Ok(())
}

fn hollow(case: &Case, reading: &Reading, narrative: &Narrative) -> Result<Option<String>> {
    let files = &reading.manifest.files;
    let mut substance = narrative.substance(files.iter().map(|entry| &entry.path));
    let context = files.iter().filter(|entry| entry.role == Role::Context);
    for entry in reading.manifest.admitted().chain(context) {
        if substance.is_settled() {
            break;
        }
        substance.feed(&super::fingerprint::text_if_present(case.git, entry)?.unwrap_or_default());
    }
    Ok(substance.hollow())
}
