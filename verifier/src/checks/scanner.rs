//! The right scanners ran, in the right versions, under settings that the change did not choose.

use std::collections::BTreeSet;

use anyhow::Result;
use scanseal_scanners::Scan;
use scanseal_schemas::policy::ScannerRule;
use scanseal_schemas::receipt::Receipt;
use scanseal_schemas::verdict::{Code, Reason};
use semver::Version;

use super::Reading;
use crate::Case;
use crate::judgement::Tally;

pub(super) fn rule(case: &Case, receipt: &Receipt) -> Result<ScannerRule, Reason> {
    case.policy.scanner(&receipt.scanner.name).ok_or_else(|| {
        let listed: Vec<_> = case.policy.scanners.iter().map(|rule| rule.name.as_str()).collect();
        let hint = "Run a listed scanner, or add a [[scanner]] for this one to the base's policy.";
        let reason = Reason::new(Code::MismatchScanner, "The policy does not list this scanner.", hint);
        reason.comparing(listed.join(" or "), &receipt.scanner.name)
    })
}

/// Whether a scanner answers for any admitted file.
pub(super) fn is_required(case: &Case, name: &str) -> bool {
    let rule = case.policy.scanner(name);
    rule.is_some_and(|rule| case.scope.manifest.admitted().any(|entry| rule.answers_for(entry)))
}

pub(super) fn check_required(case: &Case, judged: &BTreeSet<String>, tally: &mut Tally) {
    let is_about_a_receipt = |reason: &Reason| reason.code.as_str().starts_with("receipt.");
    let hint = "Run its scan job, and give the verifier that job's evidence folder.";
    if case.policy.scanners.is_empty() {
        if judged.is_empty() && !tally.reasons.iter().any(is_about_a_receipt) {
            tally.object(Reason::new(Code::ReceiptMissing, "No scanner left a receipt for this change.", hint));
        }
        return;
    }
    // The policy says exactly which receipts are needed, so a folder that a skipped job never made is no fault.
    let (absent, others): (Vec<_>, _) = tally.reasons.drain(..).partition(|reason| reason.code == Code::ReceiptMissing);
    tally.reasons = others;
    let lacking = |rule: &&ScannerRule| !judged.contains(&rule.name) && is_required(case, &rule.name);
    for rule in case.policy.scanners.iter().filter(lacking) {
        let files =
            case.scope.manifest.admitted().filter(|entry| rule.answers_for(entry)).map(|entry| entry.path.clone());
        let message = format!("There is no trusted receipt from {}, which answers for these files.", rule.name);
        tally.object(Reason::new(Code::ReceiptMissing, message, hint).about(files));
        tally.reasons.extend(absent.iter().cloned());
    }
}

pub(super) fn check(case: &Case, reading: &Reading, tally: &mut Tally) -> Result<()> {
    let name = reading.name();
    if let Some(other) = reading.scans.iter().flat_map(|scan| &scan.tools).find(|tool| tool.name != name) {
        let hint = format!("Run {name}, or call this scanner `{}` in the policy and in --scanner.", other.name);
        let reason =
            Reason::new(Code::MismatchScanner, "The output is from another scanner than the receipt names.", hint);
        tally.object(reason.comparing(name, &other.name));
    }
    // Such a file is kept from the change's hands only when the policy lists the scanner.
    let profile = scanseal_scanners::profile(name);
    for entry in reading.manifest.admitted().filter(|entry| entry.is_changed() && profile.shares_file(&entry.path)) {
        if case.git.text(entry)?.is_none_or(|content| profile.is_configured_by(&content)) {
            let message = format!("{name} could take its settings from a file that this change edits.");
            let hint =
                format!("Add a [[scanner]] named \"{name}\" to the base's policy; it then gets the base's version.");
            tally.object(Reason::new(Code::MismatchScope, message, hint).about([entry.path.clone()]));
        }
    }
    Ok(())
}

pub(super) fn check_version(reading: &Reading, scan: &Scan, tally: &mut Tally) {
    let Some(wanted) = &reading.rule.versions else { return };
    let mut versions: Vec<_> = scan.tools.iter().filter_map(|tool| tool.version.as_deref()).collect();
    if versions.is_empty() {
        versions.push(reading.receipt.scanner.version.as_deref().unwrap_or("unknown"));
    }
    if let Some(wrong) =
        versions.into_iter().find(|text| !parse_version(text).is_some_and(|found| wanted.matches(&found)))
    {
        let message = format!("The policy does not accept this version of {}.", reading.name());
        let hint = "Install an accepted version. If the scanner does not state its own, give --scanner-version.";
        tally.object(Reason::new(Code::MismatchScanner, message, hint).comparing(wanted, wrong));
    }
}

/// Scanners write `v1.2`, `1.2.3.4` and `1.2.3-1+b2`, so only the leading numbers are compared.
fn parse_version(text: &str) -> Option<Version> {
    let digits = text.trim().trim_start_matches('v').split(|c: char| !c.is_ascii_digit() && c != '.').next()?;
    let mut numbers = digits.split('.').map_while(|number| number.parse().ok());
    Some(Version::new(numbers.next()?, numbers.next().unwrap_or(0), numbers.next().unwrap_or(0)))
}
