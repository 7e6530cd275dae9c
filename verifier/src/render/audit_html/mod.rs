//! An audit as one self-contained page. It is complete without its script, which only filters.

mod landing;
mod timeline;

use std::fmt::Display;

use base64::prelude::{BASE64_STANDARD, Engine};
use maud::{DOCTYPE, Markup, PreEscaped, html};
use scanseal_schemas::audit::{FullAudit, Grade, PolicyChange};
use scanseal_schemas::{Sha256, inert};

use super::count;

const STYLE: &str = include_str!("page.css");
const SCRIPT: &str = include_str!("filter.js");
/// The browser lays out landings this many at a time, as they come into view.
const BATCH: usize = 100;

pub(crate) fn render(audit: &FullAudit) -> String {
    let page = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta http-equiv="Content-Security-Policy" content=(content_security_policy());
                meta name="viewport" content="width=device-width, initial-scale=1";
                title { "Scan audit of " (text(&audit.repository)) }
                // Without an icon, a browser asks a server for one.
                link rel="icon" href="data:,";
                style { (PreEscaped(STYLE)) }
            }
            body {
                (header(audit))
                main {
                    (totals(audit))
                    @if !audit.landings.is_empty() {
                        (timeline::render(&audit.landings))
                        (landings(audit))
                    }
                    (policy_changes(&audit.policy_changes))
                    (log(audit))
                }
                footer {
                    "Made by scanseal " (env!("CARGO_PKG_VERSION")) ". Dates are in UTC. "
                    "A commit's author, date and subject are its own claims. This page is not signed: "
                    "to check it, run the audit again."
                }
                script type="module" { (PreEscaped(SCRIPT)) }
            }
        }
    };
    page.into_string()
}

/// Allows the page's own style and script, and nothing else.
fn content_security_policy() -> String {
    let [style, script] = [STYLE, SCRIPT].map(|source| BASE64_STANDARD.encode(Sha256::of(source.as_bytes()).0));
    format!(
        "default-src 'none'; style-src 'sha256-{style}'; script-src 'sha256-{script}'; img-src data:; \
         base-uri 'none'; form-action 'none'"
    )
}

/// Other people's text. Maud escapes markup; this disarms what escaping leaves, such as reordering marks.
fn text(value: impl Display) -> String {
    inert(&value.to_string())
}

/// A grade's mark, so that colour is never the only sign, and its meaning.
fn legend(grade: Grade) -> (&'static str, &'static str) {
    match grade {
        Grade::Exact => ("✓", "A passing scan saw exactly the trees before and after."),
        Grade::Equivalent => ("≈", "A passing scan saw the same change, on another base."),
        Grade::NotApplicable => ("–", "Nothing was for a scanner to read, and the policy allowed that."),
        Grade::Changed => ("≠", "The pull request was scanned, but something else landed."),
        Grade::NonPassing => ("×", "What landed was scanned, and did not pass."),
        Grade::Unverifiable => ("?", "There is a receipt, but its evidence was pruned."),
        Grade::Missing => ("!", "No trusted receipt is for what landed."),
    }
}

fn badge(grade: Grade) -> Markup {
    html! { span.badge { i.mark aria-hidden="true" { (legend(grade).0) } (grade) } }
}

fn header(audit: &FullAudit) -> Markup {
    let bad = audit.landings.iter().filter(|landing| !landing.grade.is_good()).count();
    let all = count(audit.landings.len(), "landing");
    html! {
        header {
            p.eyebrow { "Scan audit" }
            h1 { (text(&audit.repository)) " " span.muted { (text(&audit.branch)) } }
            p.muted {
                @if let Some(since) = audit.since { "After " code { (since.short()) } }
                @else { "From the first commit" }
                " up to " code { (audit.tip.short()) } " · "
                a href="#policy" { (count(audit.policy_changes.len(), "policy change")) } " · "
                a href="#log" { (count(audit.log.size as usize, "receipt")) " in the log" }
            }
            @if audit.passed {
                p #result .exact { strong { "Pass" } " " (all) ", and each is accounted for." }
            } @else {
                p #result .non-passing { strong { "Refused" } " Of " (all) ", " (bad) " cannot be accounted for." }
            }
            @for note in &audit.notes { p.line.muted { code.tag { (note.code) } " " (text(&note.message)) } }
        }
    }
}

fn totals(audit: &FullAudit) -> Markup {
    html! {
        section #totals {
            @for (title, is_good) in [("Accounted for", true), ("Not accounted for", false)] {
                div {
                    h2 { (title) }
                    dl.card {
                        @for (&grade, &total) in audit.totals.iter().filter(|(grade, _)| grade.is_good() == is_good) {
                            div.(grade).zero[total == 0] {
                                dt { (badge(grade)) }
                                dd.muted { (legend(grade).1) }
                                dd.total { (total) }
                            }
                        }
                    }
                }
            }
        }
    }
}

fn landings(audit: &FullAudit) -> Markup {
    html! {
        section {
            h2 { "Landings " small { "newest first" } }
            form #filter role="search" hidden {
                select #grade aria-label="Grade" {
                    option value="" { "All grades" }
                    option value="bad" { "Not accounted for" }
                    @for (grade, total) in &audit.totals { option value=(grade) { (grade) " (" (total) ")" } }
                }
                input #words type="search" aria-label="Text" placeholder="Commit, #PR, file, scanner, reason…";
                output #shown .muted {}
            }
            div #landings .card {
                @for batch in audit.landings.chunks(BATCH) {
                    div.batch { @for one in batch { (landing::render(one)) } }
                }
            }
        }
    }
}

fn policy_changes(changes: &[PolicyChange]) -> Markup {
    html! {
        section #policy {
            h2 { "Policy changes " small { "each landing is judged by the policy just before it" } }
            @if changes.is_empty() { p.muted { "The policy did not change." } }
            @for change in changes {
                article.card {
                    p { strong { (text(&change.text.subject)) } }
                    p.muted {
                        code { (change.commit.short()) } " · " (change.text.committed_at.strftime("%F")) " · "
                        (text(&change.text.author)) " · "
                        @match change.policy {
                            Some(digest) => code { (digest.tagged()) },
                            None => "the policy was removed, or is invalid",
                        }
                    }
                    @for line in &change.removed { del.non-passing { "- " (text(line)) } }
                    @for line in &change.added { ins.exact { "+ " (text(line)) } }
                }
            }
        }
    }
}

fn log(audit: &FullAudit) -> Markup {
    html! {
        section #log {
            h2 { "The log's checkpoint" }
            dl.card.facts {
                dt { "Origin" } dd { code { (text(&audit.log.origin)) } }
                dt { "Size" } dd { (count(audit.log.size as usize, "receipt")) }
                dt { "Root" } dd { code { (audit.log.root) } }
            }
        }
    }
}
