//! Which policy applies, whether it can be read, and whether it gives every file to a scanner.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use anyhow::Result;
use jiff::Timestamp;
use scanseal_ledger::scope::{Rules, Scope};
use scanseal_schemas::policy::{POLICY_PATH, Policy};
use scanseal_schemas::receipt::{self, Revision};
use scanseal_schemas::verdict::Code;
use scanseal_schemas::{RULES_VERSION, RepoPath};
use scanseal_verifier::command::read_policy;
use scanseal_verifier::render::count;
use scanseal_verifier::{Case, OwnScans, Subject, Trust, check_scans};

use super::report::{Check, Report};
use super::repository::Repository;

pub(super) struct Found {
    pub(super) policy: Policy,
    /// Absent for the base's policy.
    pub(super) file: Option<PathBuf>,
    /// It is the base's, or the user named it. A policy that merely lies in the work tree may be a stranger's, so its
    /// ledger is not contacted and its install lines are not recommended.
    pub(super) is_trusted: bool,
}

pub(super) fn check(given: Option<&Path>, repository: &Repository, report: &mut Report) -> Option<Found> {
    let base = repository.base.as_ref().map_or("the default branch", |base| &base.name);
    let own_file = repository.root.as_ref().map(|root| root.join(POLICY_PATH));
    let parse = |text: Result<Option<String>>| text.transpose().map(|text| anyhow::Ok(Policy::parse(&text?)?));
    let merged = parse(repository.merged_text(POLICY_PATH));
    let checked_out = parse(repository.checked_out_text(POLICY_PATH));
    let is_own_file = |path: &Path| {
        own_file
            .as_ref()
            .and_then(|own| own.canonicalize().ok())
            .is_some_and(|own| path.canonicalize().ok() == Some(own))
    };
    let awaits_merging = merged.is_none() && given.is_none_or(is_own_file);

    let (policy, place, file, edited) = match (given, merged, checked_out) {
        (Some(path), ..) => (read_policy(Some(path)), path.display().to_string(), Some(path.into()), None),
        (None, Some(merged), edited) => (merged, format!("{POLICY_PATH} on {base}"), None, edited),
        (None, None, Some(draft)) => (draft, format!("{POLICY_PATH} in the work tree"), own_file, None),
        (None, None, None) => {
            let message = format!("There is no {POLICY_PATH}, on {base} or in the work tree.");
            report.add(Check::failure("policy", message, "Run `scanseal init`, or name a policy with --policy."));
            return None;
        }
    };
    let policy = match policy {
        Ok(policy) => policy.for_repository(&repository.name),
        Err(error) => {
            let message = match given {
                Some(_) => format!("{error:#}"),
                None => format!("{place} is invalid: {error:#}"),
            };
            let hint = "Correct it, and check the corrected file with --policy FILE.";
            report.add(Check::failure("policy", message, hint));
            return None;
        }
    };
    report.add(match policy.scanners.len() {
        0 => Check::warning(
            "policy",
            format!("{place} lists no scanner, so `scanseal check` has nothing to run."),
            "Add a [[scanner]] table. Only `scanseal run` works without one.",
        ),
        scanners => Check::ok("policy", format!("{place} is valid, with {}.", count(scanners, "scanner"))),
    });
    if awaits_merging {
        let message = format!("The policy is not on {base} yet, and CI reads it only from there.");
        let hint = format!("Commit and merge it. Until then, give `scanseal check` --policy {POLICY_PATH}");
        report.add(Check::warning("policy.merged", message, hint));
    }
    check_edited(edited, &policy, report);
    Some(Found { is_trusted: given.is_some() || file.is_none(), policy, file })
}

/// Whoever has just edited the policy must not take the base's result for that of their edit.
fn check_edited(edited: Option<Result<Policy>>, merged: &Policy, report: &mut Report) {
    match edited {
        Some(Ok(edited)) if edited.digest != merged.digest => report.add(Check::skipped(
            "policy.edited",
            format!("The work tree has another policy. To check that one, give --policy {POLICY_PATH}"),
        )),
        Some(Err(error)) => report.add(Check::warning(
            "policy.edited",
            format!("The work tree's policy is invalid: {error:#}"),
            "Correct it. A change that would land an invalid policy is refused.",
        )),
        _ => {}
    }
}

/// Returns how many folders hold a file to scan.
pub(super) fn check_files(found: &Found, repository: &Repository, now: Timestamp, report: &mut Report) -> usize {
    // A policy that is not merged yet was written for the files beside it.
    let head = || repository.git.find_commit("HEAD").ok().flatten().map(|commit| commit.revision);
    let base = repository.base.as_ref().map(|base| base.tip);
    let tip = if found.file.is_some() { head().or(base) } else { base };
    let Some(tip) = tip.filter(|_| !found.policy.scanners.is_empty()) else { return 0 };
    let (unassigned, folders) = match survey(&found.policy, repository, tip, now) {
        Ok(surveyed) => surveyed,
        Err(error) => {
            report.add(Check::warning(
                "policy.files",
                format!("The repository's files could not be listed: {error:#}"),
                "Mend that if you need `check --all`. A change that leaves those files alone can still be scanned.",
            ));
            return 0;
        }
    };
    report.add(match unassigned.len() {
        0 => Check::ok("policy.files", "Every file has a scanner, or may land without one."),
        files => Check::warning(
            "policy.files",
            format!("No scanner answers for {}. A change to such a file is refused.", count(files, "file")),
            "Add a scanner for them, or add them to a scanner's `paths`, or to `exclude` under [scope].",
        )
        .about(unassigned),
    });
    folders
}

/// Asks the gate itself about a change to every file, so that the two cannot disagree.
fn survey(policy: &Policy, repository: &Repository, tip: Revision, now: Timestamp) -> Result<(Vec<RepoPath>, usize)> {
    let git = &repository.git;
    let rules = Rules::new(RULES_VERSION, policy, scanseal_scanners::is_configuration);
    let scope = Scope::compute(git, git.revisions(tip, tip)?.with_every_file_changed(), &rules, None, &|_, _| {})?;
    let repository = receipt::Repository { name: repository.name.clone(), server: None, id: None };
    let subject = Subject { repository, pr: None, run_id: None, attempt: None };
    let case = Case { subject: &subject, git, scope: &scope, policy, now, pins: &[] };
    let judgement = check_scans(&case, &[], &Trust::default(), OwnScans { scanners: BTreeSet::new(), is_trial: true })?;
    let reasons = judgement.report().reasons.iter().filter(|reason| reason.code == Code::CoverageUnassigned);
    let folders: BTreeSet<_> = scope.manifest.admitted().map(|entry| entry.path.folder()).collect();
    Ok((reasons.flat_map(|reason| reason.paths.clone()).collect(), folders.len()))
}
