//! GitLab CI.

use anyhow::Result;
use scanseal_schemas::receipt::Repository;

use super::{Defaults, is_true, live_tip, number, previous_tip, required, variable};

pub(super) fn defaults() -> Result<Defaults> {
    let pr = number("CI_MERGE_REQUEST_IID")?;
    // In a fork's pipeline, the project is the fork; the merge request belongs to the target.
    let (name, id) = match variable("CI_MERGE_REQUEST_PROJECT_PATH") {
        Some(target) => (target, variable("CI_MERGE_REQUEST_PROJECT_ID")),
        None => (required("CI_PROJECT_PATH")?, variable("CI_PROJECT_ID")),
    };
    let pushed = variable("CI_COMMIT_BRANCH");
    let is_guarded =
        pushed.is_some() && (pushed == variable("CI_DEFAULT_BRANCH") || is_true("CI_COMMIT_REF_PROTECTED"));
    let (head, before, branch) = match pr {
        Some(_) => (merge_request_head()?, None, Some(required("CI_MERGE_REQUEST_TARGET_BRANCH_NAME")?)),
        None => match previous_tip(variable("CI_COMMIT_BEFORE_SHA"), is_guarded) {
            Some(before) => (required("CI_COMMIT_SHA")?, Some(before), pushed),
            None => (required("CI_COMMIT_SHA")?, None, variable("CI_DEFAULT_BRANCH")),
        },
    };
    Ok(Defaults {
        repository: Some(Repository { name, server: variable("CI_SERVER_URL"), id }),
        pr,
        head: Some(head),
        base: before.or(branch.as_deref().map(live_tip)),
        base_ref: branch,
        default_branch: variable("CI_DEFAULT_BRANCH"),
        run_id: Some(required("CI_PIPELINE_ID")?),
        // A retried job gets a higher id, which orders the scans. It says nothing of the verify job's own.
        attempt: number("CI_JOB_ID")?,
        attempts_are_shared: false,
        lacks_pull_request: None,
    })
}

/// In a merged-results or merge-train pipeline, the commit is a temporary merge.
fn merge_request_head() -> Result<String> {
    match variable("CI_MERGE_REQUEST_EVENT_TYPE").as_deref() {
        Some("merged_result" | "merge_train") => required("CI_MERGE_REQUEST_SOURCE_BRANCH_SHA"),
        _ => variable("CI_MERGE_REQUEST_SOURCE_BRANCH_SHA").map_or_else(|| required("CI_COMMIT_SHA"), Ok),
    }
}
