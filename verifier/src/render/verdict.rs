//! A verdict for a tired engineer: the answer first, then each reason with what to do about it.

use scanseal_schemas::verdict::{Class, FileCoverage, Finding, Reason, Report, Verdict};

use super::{Page, place};

/// The whole verdict.
pub fn verdict(report: &Report) -> Page {
    let mut page = Page::default();
    let style = match report.verdict {
        Verdict::Pass | Verdict::NotApplicable => Page::GOOD,
        Verdict::Deferred => Page::UNSURE,
        Verdict::Fail | Verdict::Refused => Page::BAD,
    };
    page.lead(style, report.verdict.as_str().to_uppercase(), &report.summary);
    reasons(&mut page, &report.reasons);
    if !report.findings.is_empty() {
        page.heading("Findings");
        page.some(&report.findings, finding);
    }
    let covered: Vec<_> = report.files.iter().filter(|file| file.covered).collect();
    if !covered.is_empty() {
        page.heading("Covered");
        page.some(covered, |page, file| page.field(&file.scanner, format_args!("{} ({})", file.path, evidence(file))));
    }
    if !report.notes.is_empty() {
        page.heading("Notes");
        // Every note is shown: a long list of one kind must not push a changed policy out of sight.
        for note in &report.notes {
            page.line(format_args!("  {}: {}", note.code, note.message));
            page.list("", &note.paths);
        }
    }
    if !report.receipts.is_empty() {
        page.heading("Receipts");
        for receipt in &report.receipts {
            page.field(&receipt.scanner, format_args!("{}, signed by {}", receipt.digest, receipt.signer));
        }
    }
    page
}

/// Each reason as a paragraph.
pub fn reasons(page: &mut Page, reasons: &[Reason]) {
    page.some(reasons, |page, reason| {
        page.gap();
        page.lead(Page::BAD, reason.code, &reason.message);
        page.list("expected", &reason.expected);
        page.list("actual", &reason.actual);
        page.list("files", &reason.paths);
        page.field("next", &reason.hint);
    });
}

fn finding(page: &mut Page, finding: &Finding) {
    let Finding { severity, class, rule, title, fingerprint, .. } = finding;
    page.field(
        severity.as_str(),
        format_args!("{} [{rule}] {title} ({class})", place(finding.path.as_ref(), finding.line)),
    );
    if matches!(class, Class::Blocking | Class::Unbound) {
        page.field("", format_args!("fingerprint {fingerprint}"));
    }
}

/// What shows that a file was looked at, in a word or two.
pub(super) fn evidence(file: &FileCoverage) -> String {
    match (file.covered, &file.evidence[..]) {
        (false, _) => "not covered".into(),
        (true, []) => "empty".into(),
        (true, sources) => sources.iter().map(|source| source.as_str()).collect::<Vec<_>>().join(", "),
    }
}
