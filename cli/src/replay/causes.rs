//! Why merges would have been blocked, and the policy lines that would remove each cause.

use std::collections::{BTreeMap, BTreeSet};

use jiff::{SignedDuration, Timestamp};
use scanseal_schemas::policy::definition::Blocks;
use scanseal_schemas::policy::{EmptyKind, Policy, Unassigned};
use scanseal_schemas::verdict::full::FullFinding;
use scanseal_schemas::verdict::{Class, Code};
use scanseal_schemas::{ObjectId, RepoPath, kinds};
use serde::Serialize;

use super::report::Landing;
use crate::init::{literal_pattern, quoted};

const WAIVER_TIME: SignedDuration = SignedDuration::from_hours(90 * 24);

#[derive(Serialize)]
pub(super) struct Cause {
    pub(super) code: Code,
    pub(super) what: String,
    pub(super) commits: Vec<ObjectId>,
    pub(super) paths: BTreeSet<RepoPath>,
    pub(super) advice: String,
    pub(super) policy_lines: Vec<String>,
    /// The scanner and the rule, if the cause is a finding.
    #[serde(skip)]
    rule: Option<(String, String)>,
}

/// The cause that blocks the most merges comes first. Findings are told apart by their rules.
pub(super) fn of(landings: &[Landing], policy: &Policy) -> Vec<Cause> {
    let mut causes = BTreeMap::new();
    for landing in landings {
        let mut add = |code, what: String, hint: &str, paths: &[RepoPath], rule| {
            let cause = causes.entry((code, what.clone())).or_insert_with(|| Cause {
                code,
                what,
                commits: Vec::new(),
                paths: BTreeSet::new(),
                advice: hint.into(),
                policy_lines: Vec::new(),
                rule,
            });
            cause.commits.extend((cause.commits.last() != Some(&landing.commit)).then_some(landing.commit));
            cause.paths.extend(paths.iter().cloned());
        };
        for FullFinding { finding, .. } in &landing.findings {
            let code = if finding.class == Class::Unbound { Code::FindingUnbound } else { Code::FindingBlocking };
            let rule = Some((finding.scanner.clone(), finding.rule.clone()));
            add(code, format!("{} {}", finding.scanner, finding.rule), "", finding.path.as_slice(), rule);
        }
        let is_listed =
            |code| matches!(code, Code::FindingBlocking | Code::FindingUnbound) && !landing.findings.is_empty();
        for reason in landing.reasons.iter().filter(|reason| !is_listed(reason.code)) {
            add(reason.code, reason.message.clone(), &reason.hint, &reason.paths, None);
        }
    }
    let scope = WiderScope::for_all(causes.values(), policy);
    let mut causes: Vec<_> = causes.into_values().map(|cause| advise(cause, policy, &scope)).collect();
    causes.sort_by_key(|cause| std::cmp::Reverse(cause.commits.len()));
    causes
}

/// The values for `[scope]` that remove all causes at once, since a key can be set only once.
struct WiderScope {
    exclude: String,
    allow_empty: String,
}

impl WiderScope {
    fn for_all<'a>(causes: impl Iterator<Item = &'a Cause> + Clone, policy: &Policy) -> Self {
        let uncovered =
            causes.clone().filter(|cause| matches!(cause.code, Code::CoverageUnassigned | Code::CoverageMissing));
        let uncovered: BTreeSet<_> = uncovered.flat_map(|cause| &cause.paths).collect();
        let exclude = policy.scope.exclude.texts().iter().cloned().chain(uncovered.into_iter().map(literal_pattern));
        let is_wanted = |kind: &&EmptyKind| {
            let is_refused =
                |cause: &Cause| cause.code == Code::ScopeEmpty && cause.what.contains(&format!("`{kind}`"));
            policy.scope.allow_empty.contains(kind) || causes.clone().any(is_refused)
        };
        let allow_empty = EmptyKind::ALL.iter().filter(is_wanted).map(ToString::to_string);
        Self { exclude: list(exclude), allow_empty: list(allow_empty) }
    }
}

fn advise(cause: Cause, policy: &Policy, scope: &WiderScope) -> Cause {
    let paths = || list(cause.paths.iter().map(literal_pattern));
    let (advice, policy_lines) = match (&cause.rule, cause.code) {
        (Some((scanner, _)), _)
            if policy.definition(scanner).is_some_and(|known| known.blocks != Blocks::New && !known.is_agent()) =>
        {
            (
                format!(
                    "Some may be old. To block only what a change introduces, add this to the [[scanner]] {scanner}."
                ),
                vec!["findings = \"new\"".into()],
            )
        }
        (Some((scanner, rule)), _) => {
            let mut lines =
                vec!["[[waiver]]".into(), format!("scanner = {}", quoted(scanner)), format!("rule = {}", quoted(rule))];
            lines.extend((cause.code == Code::FindingBlocking).then(|| format!("paths = {}", paths())));
            lines.push("reason = \"WHY THIS IS ACCEPTABLE\"".into());
            lines.push(format!("expires = {}", (Timestamp::now() + WAIVER_TIME).strftime("%F")));
            ("These are what the gate is for. If you accept the rule in these files, waive it.".into(), lines)
        }
        (None, Code::CoverageUnassigned)
            if policy.unassigned() == Unassigned::Refuse && cause.paths.iter().any(kinds::holds_only_data) =>
        {
            (
                "To let data and settings land with no scanner, add this under [scope], and replay again.".into(),
                vec!["unassigned = \"refuse-code\"".into()],
            )
        }
        (None, Code::CoverageUnassigned | Code::CoverageMissing) if !cause.paths.is_empty() => (
            format!("{} To let them land unscanned, set this under [scope].", cause.advice),
            vec![format!("exclude = {}", scope.exclude)],
        ),
        (None, Code::ScopeEmpty) => (
            "To allow such changes, set this under [scope].".into(),
            vec![format!("allow_empty = {}", scope.allow_empty)],
        ),
        (None, _) => return cause,
    };
    Cause { advice, policy_lines, ..cause }
}

fn list(texts: impl Iterator<Item = String>) -> String {
    format!("[{}]", texts.map(|text| quoted(&text)).collect::<Vec<_>>().join(", "))
}
