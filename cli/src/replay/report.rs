//! The result of a replay.

use std::collections::BTreeMap;

use anyhow::Result;
use scanseal_ledger::scope::Commit;
use scanseal_schemas::ObjectId;
use scanseal_schemas::policy::Policy;
use scanseal_schemas::verdict::full::{FullFinding, FullNote};
use scanseal_schemas::verdict::{Class, Reason, Verdict};
use scanseal_verifier::Judgement;
use scanseal_verifier::render::{Page, count, place};
use serde::Serialize;

use super::causes::{self, Cause};

/// The verdict of a commit that could not be judged.
const ERROR: &str = "error";

#[derive(Serialize)]
pub(super) struct Replay {
    schema: &'static str,
    /// How many landings have each verdict.
    totals: BTreeMap<&'static str, usize>,
    causes: Vec<Cause>,
    /// Newest first.
    landings: Vec<Landing>,
}

#[derive(Serialize)]
pub(super) struct Landing {
    pub(super) commit: ObjectId,
    subject: String,
    pub(super) verdict: &'static str,
    pub(super) reasons: Vec<Reason>,
    /// Only those that stand in the way.
    pub(super) findings: Vec<FullFinding>,
    notes: Vec<FullNote>,
    /// How many files had their probe reported, once for each scanner.
    probed: usize,
    #[serde(skip_serializing_if = "Option::is_none")]
    error: Option<String>,
}

impl Landing {
    pub(super) fn of(commit: &Commit, judgement: Result<Judgement>) -> Self {
        let unjudged = Self {
            commit: commit.revision.commit,
            subject: commit.message.lines().next().unwrap_or_default().chars().take(100).collect(),
            verdict: ERROR,
            reasons: Vec::new(),
            findings: Vec::new(),
            notes: Vec::new(),
            probed: 0,
            error: judgement.as_ref().err().map(|error| format!("{error:#}")),
        };
        let Ok(report) = judgement.as_ref().map(Judgement::full_report) else { return unjudged };
        let blocks = |full: &&FullFinding| matches!(full.finding.class, Class::Blocking | Class::Unbound);
        Self {
            verdict: report.verdict.as_str(),
            reasons: report.reasons.clone(),
            findings: report.findings.iter().filter(blocks).cloned().collect(),
            notes: report.notes.clone(),
            probed: report.files.iter().filter(|file| file.probed).count(),
            ..unjudged
        }
    }

    fn is_blocked(&self) -> bool {
        !self.reasons.is_empty() || self.error.is_some()
    }
}

impl Replay {
    pub(super) fn of(landings: Vec<Landing>, policy: &Policy) -> Self {
        let mut totals: BTreeMap<_, _> = Verdict::ALL.iter().map(|verdict| (verdict.as_str(), 0)).collect();
        for landing in &landings {
            *totals.entry(landing.verdict).or_default() += 1;
        }
        Self { schema: "scanseal.replay/v1", totals, causes: causes::of(&landings, policy), landings }
    }

    pub(super) fn has_errors(&self) -> bool {
        self.totals.contains_key(ERROR)
    }

    pub(super) fn page(&self) -> Page {
        let mut page = Page::default();
        let blocked: Vec<_> = self.landings.iter().filter(|landing| landing.is_blocked()).collect();
        let merges = count(self.landings.len(), "merge");
        page.lead(Page::STRONG, "REPLAY", format_args!("The policy would have blocked {} of {merges}.", blocked.len()));
        let totals = self.totals.iter().filter(|(_, number)| **number > 0);
        page.field(
            "verdicts",
            totals.map(|(verdict, number)| format!("{number} {verdict}")).collect::<Vec<_>>().join(", "),
        );
        if !blocked.is_empty() {
            page.heading("Blocked");
        }
        page.some(blocked, |page, landing| {
            page.field(landing.verdict, format_args!("{}  {}", landing.commit.short(), landing.subject));
            let findings = landing.findings.iter().take(3).map(|FullFinding { finding, .. }| {
                format!("  {} [{}] {}", place(finding.path.as_ref(), finding.line), finding.rule, finding.title)
            });
            page.list("", findings);
            page.list("", &landing.error);
        });
        page.some(&self.causes, |page, cause| {
            page.gap();
            page.lead(Page::BAD, cause.code, format_args!("{}: {}", count(cause.commits.len(), "merge"), cause.what));
            page.list("files", &cause.paths);
            page.field("next", &cause.advice);
            page.list("policy", &cause.policy_lines);
        });
        page
    }
}
