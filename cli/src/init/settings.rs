//! What the owner must set on the CI platform, which no file can do for them.

use serde_json::json;

use super::ledger::LedgerHome;
use super::{Plan, Platform};

const MERGE: &str = "Commit these files, and merge them on review alone. That change cannot be verified yet: the policy \
                     and its keys are read from the target branch, so that no change can choose its own.";
const TRIAL: &str = "Read the verdicts for a while. The trial blocks nothing; the workflow says how to end it.";

/// In the order in which to do them.
pub(super) fn tasks(plan: &Plan) -> Vec<String> {
    let (before, after) = match plan.platform {
        Platform::Github => (before_merging_on_github(plan), after_merging_on_github(plan)),
        Platform::Gitlab => (before_merging_on_gitlab(plan), after_merging_on_gitlab()),
    };
    let public_ledger = (plan.ledger == LedgerHome::Own).then(|| {
        format!(
            "If the repository is PUBLIC, set SCANSEAL_LEDGER in {} to own-public, which publishes the findings, or to \
             a private home. Until then no scan passes.",
            plan.files_with_jobs()
        )
    });
    let after = if plan.trial { vec![TRIAL.into()] } else { after };
    [before, Vec::from_iter(public_ledger), plan.ledger.tasks(plan.platform), vec![MERGE.into()], after].concat()
}

/// A shell line with which an administrator lets the workflow start in a public repository. The policy is for this
/// workflow alone, and is a list of all that may start it, so it must name the merge queue too.
pub(super) fn event_policy_command(platform: Platform) -> Option<String> {
    let policy = json!({
        "name": "scanseal",
        "enforcement": "active",
        "conditions": {"workflow_path": {"include": [platform.workflow_path()], "exclude": []}},
        "rules": [{
            "type": "restrict_action_events",
            "parameters": {"allowed_events": ["pull_request_target", "merge_group"]},
        }],
    });
    let request = "gh api 'repos/{owner}/{repo}/actions/policies' -X POST -H 'X-GitHub-Api-Version: 2026-03-10'";
    (platform == Platform::Github).then(|| format!("echo '{policy}' | {request} --input -"))
}

fn before_merging_on_github(plan: &Plan) -> Vec<String> {
    let workflow = plan.platform.workflow_path();
    let action = &plan.home.repository;
    vec![
        "In Settings > Environments, make the environment `scanseal`. Limit it to the default branch, and with a merge \
         queue add gh-readonly-queue/BRANCH/*. Store scanseal.key there as the secret SCANSEAL_KEY, and never commit \
         it. If your plan has no environments, make it a repository secret, which anyone who may push can read."
            .into(),
        format!(
            "If the repository is PUBLIC, the workflow never starts until an Actions event policy allows it. In \
             Settings > Actions > Policies, add an active one for {workflow} that allows pull_request_target and \
             merge_group, or run the command below. No policy of the organisation may forbid them."
        ),
        format!(
            "If Settings > Actions > General allows only some actions, allow {action}@*, {action}/action/setup@* and \
             GitHub's own. If {action} is private, share it in its own settings there; a public repository needs a \
             public copy."
        ),
    ]
}

fn after_merging_on_github(plan: &Plan) -> Vec<String> {
    vec![
        format!(
            "Then make the check `scanseal` required on {}, and none of the other jobs. To gate another protected \
             branch, add it to the workflow's `branches`.",
            plan.branch
        ),
        "A pull request can add a job of its own with that name. So require a code owner's review of /.github/ and \
         /.scanseal/, or have an organisation's ruleset require the workflow itself."
            .into(),
    ]
}

fn before_merging_on_gitlab(plan: &Plan) -> Vec<String> {
    vec![
        format!(
            "In .gitlab-ci.yml, add `- local: {}` under `include:`. If you have `workflow:rules`, they must let \
             merge_request_event in, or pipelines will pass with no scan.",
            plan.platform.workflow_path()
        ),
        "Store scanseal.key, in base64 on one line, as the CI/CD variable SCANSEAL_KEY. Mask it, but do not protect \
         it, or merge requests will lack it. Never commit it."
            .into(),
        format!(
            "In {}, under Settings > CI/CD > Job token permissions, let this project's job token read it.",
            plan.home.repository
        ),
        "Use GitLab Runner 17.3 or later, and leave \"Auto-cancel redundant pipelines\" on. The file sets \
         `workflow:auto_cancel`, so a push will cancel only those of your own jobs that are marked interruptible."
            .into(),
    ]
}

fn after_merging_on_gitlab() -> Vec<String> {
    vec![
        "Then turn on \"Pipelines must succeed\", and do not count skipped pipelines.".into(),
        "A merge request can edit these jobs, and so read the key. Unless you trust all who may push, enforce the \
         jobs with a pipeline execution policy, or keep the CI configuration file in another project."
            .into(),
    ]
}
