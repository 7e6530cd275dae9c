//! An audit for a terminal.

use scanseal_schemas::audit::{FullAudit, FullLanding};
use scanseal_schemas::verdict::NoteCode;
use scanseal_schemas::verdict::full::AddedNoteCode;

use super::{Page, count};

pub(crate) fn render(audit: &FullAudit) -> Page {
    let mut page = Page::default();
    let bad = audit.landings.iter().filter(|landing| !landing.grade.is_good()).count();
    let all = format!("{} on {} of {}", count(audit.landings.len(), "landing"), audit.branch, audit.repository);
    match bad {
        0 => page.lead(Page::GOOD, "PASS", format_args!("{all}, and each is accounted for.")),
        _ => page.lead(Page::BAD, "REFUSED", format_args!("Of {all}, {bad} cannot be accounted for.")),
    }
    let totals: Vec<_> =
        audit.totals.iter().filter(|(_, n)| **n > 0).map(|(grade, n)| format!("{n} {grade}")).collect();
    page.list("grades", (!totals.is_empty()).then(|| totals.join(", ")));
    page.list(
        "period",
        audit.period.map(|period| format!("{} to {}", period.from.strftime("%F"), period.to.strftime("%F"))),
    );
    let late = audit.landings.iter().filter(|landing| landing.afterwards).count();
    page.list("late", (late > 0).then(|| format!("{} passed only in a scan made afterwards", count(late, "landing"))));
    page.field("log", format_args!("{}, {}", audit.log.origin, count(audit.log.size as usize, "receipt")));
    page.gap();
    audit.landings.iter().for_each(|one| landing(&mut page, one));
    if !audit.policy_changes.is_empty() {
        page.heading("Policy changes");
        for change in &audit.policy_changes {
            let text = &change.text;
            page.line(format_args!(
                "  {}  {}  {}",
                change.commit.short(),
                text.committed_at.strftime("%F"),
                text.subject
            ));
            page.list("removed", &change.removed);
            page.list("added", &change.added);
        }
    }
    if !audit.notes.is_empty() {
        page.heading("Notes");
        audit.notes.iter().for_each(|note| page.line(format_args!("  {}: {}", note.code, note.message)));
    }
    page
}

fn landing(page: &mut Page, landing: &FullLanding) {
    let Some((last, inner)) = landing.commits.split_last() else { return };
    let (text, style) = (&landing.last_commit, if landing.grade.is_good() { Page::GOOD } else { Page::BAD });
    let pr = landing.pr.map_or(String::new(), |number| format!("#{number}"));
    let line = format!("{}  {}  {pr:<6} {}", last.short(), text.committed_at.strftime("%F"), text.subject);
    page.lead(style, format_args!("{:<14}", landing.grade), line);
    page.list("", inner.iter().rev().map(|commit| format!("   {}  not scanned on its own", commit.short())));
    page.some(&landing.reasons, |page, reason| {
        page.field("", format_args!("   {}: {}", reason.code, reason.message));
        page.list("", reason.paths.iter().map(|path| format!("     {path}")));
    });
    page.list("", landing.advice.iter().map(|advice| format!("   next: {advice}")));
    let of_later_scans = [AddedNoteCode::ScanAfterwards.into(), NoteCode::ScanDisagreed.into()];
    let late = landing.notes.iter().filter(|note| of_later_scans.contains(&note.code));
    page.list("", Vec::from_iter(late.map(|note| format!("   {}: {}", note.code, note.message))));
    let unscanned = landing.notes.iter().filter(|note| note.code == AddedNoteCode::ScopeUnscanned.into());
    page.list(
        "",
        Vec::from_iter(unscanned.flat_map(|note| &note.paths).map(|path| format!("   landed unscanned: {path}"))),
    );
}
