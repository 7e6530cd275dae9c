//! How the commits of a receipt stand to the change's.

use std::collections::BTreeSet;

use anyhow::Result;
use scanseal_checks::facts::{BaseMove, Kinship, OtherHead, Position};
use scanseal_ledger::scope::{Error, Revisions, Scope};
use scanseal_schemas::manifest::{Entry, Manifest};
use scanseal_schemas::receipt::Receipt;
use scanseal_schemas::{ObjectId, RepoPath};

use crate::Case;

/// Also gives the revisions that were scanned, if they are this change on this base or an earlier one.
pub(super) fn of_open(case: &Case, receipt: &Receipt) -> Result<(Position, Option<Revisions>)> {
    let now = case.scope.revisions;
    let then = &receipt.change;
    let other_head = (now.head.commit != then.head.commit).then(|| other_head(case, then.head.commit)).transpose()?;
    let (base_move, scanned_base) = if now.base.commit == then.base {
        (BaseMove::Unmoved, Some(now.base))
    } else {
        match case.git.ancestor(then.base, now.base.commit)?.filter(|_| now.merge_base == then.merge_base) {
            Some(earlier) => (BaseMove::Advanced { touched: touched_since(case, earlier.tree)? }, Some(earlier)),
            None => (BaseMove::Replaced, None),
        }
    };
    let scanned = scanned_base.filter(|_| other_head.is_none()).map(|base| Revisions { base, ..now });
    Ok((Position::Open { other_head, base: now.base.commit, base_move }, scanned))
}

fn other_head(case: &Case, scanned: ObjectId) -> Result<OtherHead> {
    let head = case.scope.revisions.head;
    let Some(commit) = case.git.find_commit(&scanned.to_string())? else {
        return Ok(OtherHead { kinship: Kinship::NotInThisClone, changed: Vec::new() });
    };
    let kinship = if case.git.ancestor(scanned, head.commit)?.is_some() {
        Kinship::Ancestor
    } else if case.git.ancestor(head.commit, scanned)?.is_some() {
        Kinship::Descendant
    } else {
        Kinship::Diverged
    };
    match case.git.diff(Some(commit.revision.tree), head.tree) {
        Ok(diff) => Ok(OtherHead { kinship, changed: diff.paths().cloned().collect() }),
        // The receipt is stale either way, which must not turn into an error for want of an explanation.
        Err(Error::MissingObject(_) | Error::TooManyFiles) => {
            Ok(OtherHead { kinship: Kinship::NotInThisClone, changed: Vec::new() })
        }
        Err(error) => Err(error.into()),
    }
}

fn touched_since(case: &Case, earlier_base: ObjectId) -> Result<Vec<RepoPath>> {
    let base = case.scope.revisions.base.tree;
    let mut touched = Vec::new();
    for entry in case.scope.manifest.files.iter().filter(|entry| entry.is_changed() || entry.rule.is_some()) {
        if case.git.lookup(earlier_base, &entry.path)? != case.git.lookup(base, &entry.path)? {
            touched.push(entry.path.clone());
        }
    }
    Ok(touched)
}

/// The configuration that differs between what a scan was given and what the audited branch had.
pub(super) fn foreign_configuration(case: &Case, receipt: &Receipt, signed: &Manifest) -> Result<Vec<RepoPath>> {
    let rules = case.rules(receipt.rules).for_scanner(&receipt.scanner.name);
    let own = Scope::compute(case.git, case.scope.revisions, &rules, None, &|_, _| {})?.manifest.configuration;
    let given = &signed.configuration;
    let differs = |entry: &&Entry| !(given.contains(entry) && own.contains(entry));
    let paths: BTreeSet<_> = given.iter().chain(&own).filter(differs).map(|entry| entry.path.clone()).collect();
    Ok(paths.into_iter().collect())
}
