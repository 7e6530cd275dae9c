//! A verdict for GitHub Actions: annotations and a step summary, within the platform's limits.

use std::fmt::{Display, Write as _};

use scanseal_schemas::inert;
use scanseal_schemas::verdict::full::FullReport;
use scanseal_schemas::verdict::{Class, Code};

use super::place;

/// GitHub shows ten errors for a step, and drops a summary of more than 1 MiB.
const MOST_ANNOTATIONS: usize = 10;
const MOST_ROWS: usize = 100;
const LONGEST_CELL: usize = 300;
const SUMMARY_BYTES: usize = 900 << 10;

/// Workflow commands that put the reasons on the run's page, and each blocking finding on its line.
pub(crate) fn annotations(report: &FullReport) -> String {
    let reasons = report.reasons.iter().filter(|reason| reason.code != Code::FindingBlocking);
    let reasons = reasons.map(|reason| {
        format!(
            "::error title={}::{}\n",
            property(reason.code),
            data(format_args!("{} {}", reason.message, reason.hint))
        )
    });
    let findings =
        report.findings.iter().map(|full| &full.finding).filter(|finding| finding.class == Class::Blocking).map(
            |finding| {
                let file = finding.path.as_ref().map(|path| format!("file={},", property(path))).unwrap_or_default();
                let line = finding.line.map(|line| format!("line={line},")).unwrap_or_default();
                let title = property(format_args!("{} {} ({})", finding.scanner, finding.rule, finding.severity));
                format!("::error {file}{line}title={title}::{}\n", data(&finding.title))
            },
        );
    reasons.chain(findings).take(MOST_ANNOTATIONS).collect()
}

fn data(text: impl Display) -> String {
    inert(&text.to_string()).replace('%', "%25")
}

fn property(text: impl Display) -> String {
    data(text).replace(':', "%3A").replace(',', "%2C")
}

/// Markdown for `GITHUB_STEP_SUMMARY`.
pub(crate) fn summary(report: &FullReport) -> String {
    let mut page = format!("## scanseal: {}\n\n{}\n", report.verdict, cell(&report.summary));
    let files = |paths: &[scanseal_schemas::RepoPath]| {
        paths.iter().take(MOST_ROWS).map(ToString::to_string).collect::<Vec<_>>().join(", ")
    };
    let reasons = report.reasons.iter().map(|reason| {
        let compared = reason.expected.as_ref().zip(reason.actual.as_ref());
        let compared = compared.map(|(expected, actual)| format!("expected {expected}; actual {actual}"));
        [
            reason.code.to_string(),
            reason.message.clone(),
            compared.unwrap_or_default(),
            files(&reason.paths),
            reason.hint.clone(),
        ]
    });
    table(&mut page, ["Reason", "What", "Values", "Files", "Next"], reasons);
    let notes = report.notes.iter().map(|note| [note.code.to_string(), note.message.clone(), files(&note.paths)]);
    table(&mut page, ["Note", "What", "Files"], notes);
    let findings = report.findings.iter().map(|full| &full.finding).map(|found| {
        let (at, what) = (place(found.path.as_ref(), found.line), format!("{}: {}", found.rule, found.title));
        [at, found.severity.to_string(), found.class.to_string(), what, found.fingerprint.clone()]
    });
    table(&mut page, ["Finding", "Severity", "Class", "What", "Fingerprint"], findings);
    let mut coverage: Vec<_> = report.files.iter().collect();
    coverage.sort_by_key(|full| full.file.covered);
    let coverage = coverage
        .into_iter()
        .map(|full| [full.file.path.to_string(), full.file.scanner.clone(), super::verdict::evidence(full)]);
    table(&mut page, ["File", "Scanner", "Evidence"], coverage);
    let receipts = report.receipts.iter().map(|one| [one.digest.clone(), one.scanner.clone(), one.signer.clone()]);
    table(&mut page, ["Receipt", "Scanner", "Signer"], receipts);
    page
}

fn table<const N: usize>(page: &mut String, titles: [&str; N], mut rows: impl ExactSizeIterator<Item = [String; N]>) {
    if rows.len() == 0 {
        return;
    }
    let _ = write!(page, "\n| {} |\n|{}\n", titles.join(" | "), "---|".repeat(N));
    for _ in 0..MOST_ROWS {
        let Some(row) = (page.len() < SUMMARY_BYTES).then(|| rows.next()).flatten() else { break };
        let _ = writeln!(page, "| {} |", row.map(|text| cell(&text)).join(" | "));
    }
    if rows.len() > 0 {
        let _ = writeln!(page, "\nAnd {} more; `--format json` lists them all.", rows.len());
    }
}

/// A backslash before every mark keeps text from becoming a link, an image, HTML or another cell.
fn cell(text: &str) -> String {
    let text = inert(text);
    let mut escaped = String::new();
    for character in text.chars().take(LONGEST_CELL) {
        if character.is_ascii_punctuation() && !matches!(character, '.' | '/' | '-' | ',')
            || escaped.ends_with("www") && character == '.'
        {
            escaped.push('\\');
        }
        escaped.push(character);
    }
    escaped + if text.chars().nth(LONGEST_CELL).is_some() { "…" } else { "" }
}
