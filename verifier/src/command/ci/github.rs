//! GitHub Actions. `GITHUB_SHA` is seldom the head: it is a test merge, or the default branch.

use anyhow::{Context, Result};
use scanseal_schemas::receipt::Repository;
use serde_json::Value;

use super::{Defaults, is_true, live_tip, number, previous_tip, required, variable};

pub(super) fn defaults() -> Result<Defaults> {
    let path = required("GITHUB_EVENT_PATH")?;
    let bytes = std::fs::read(&path).with_context(|| format!("could not read {path}"))?;
    let event = Event(serde_json::from_slice(&bytes).with_context(|| format!("{path} is not JSON"))?);
    let default_branch = event.text("/repository/default_branch").ok();
    let run = Defaults {
        repository: Some(Repository {
            name: required("GITHUB_REPOSITORY")?,
            server: variable("GITHUB_SERVER_URL"),
            id: variable("GITHUB_REPOSITORY_ID"),
        }),
        run_id: Some(required("GITHUB_RUN_ID")?),
        attempt: number("GITHUB_RUN_ATTEMPT")?,
        attempts_are_shared: true,
        head: variable("GITHUB_SHA"),
        base: default_branch.as_deref().map(live_tip),
        base_ref: default_branch.clone(),
        default_branch,
        ..Defaults::default()
    };
    match required("GITHUB_EVENT_NAME")?.as_str() {
        "pull_request" | "pull_request_target" | "pull_request_review" | "pull_request_review_comment" => {
            pull_request(&event, "/pull_request", run)
        }
        "merge_group" => merge_group(&event, run),
        "push" => push(&event, run),
        "workflow_run" => workflow_run(&event, run),
        _ => Ok(run),
    }
}

struct Event(Value);

impl Event {
    fn text(&self, pointer: &str) -> Result<String> {
        self.get(pointer, |value| value.as_str().map(String::from))
    }

    fn number(&self, pointer: &str) -> Result<u64> {
        self.get(pointer, Value::as_u64)
    }

    fn get<T>(&self, pointer: &str, read: impl Fn(&Value) -> Option<T>) -> Result<T> {
        self.0
            .pointer(pointer)
            .and_then(read)
            .with_context(|| format!("the event has no {}", pointer[1..].replace('/', ".")))
    }
}

fn pull_request(event: &Event, at: &str, run: Defaults) -> Result<Defaults> {
    let branch = event.text(&format!("{at}/base/ref"))?;
    Ok(Defaults {
        pr: Some(event.number(&format!("{at}/number")).or_else(|_| event.number("/number"))?),
        head: Some(event.text(&format!("{at}/head/sha"))?),
        base: Some(live_tip(&branch)),
        base_ref: Some(branch),
        ..run
    })
}

/// The candidate is scanned against the entry before it. Only its ref, `.../pr-N-SHA`, names the pull request.
fn merge_group(event: &Event, run: Defaults) -> Result<Defaults> {
    let entry = event.text("/merge_group/head_ref").unwrap_or_default();
    Ok(Defaults {
        pr: entry.rsplit_once("/pr-").and_then(|(_, rest)| rest.split('-').next()?.parse().ok()),
        head: Some(event.text("/merge_group/head_sha")?),
        base: Some(event.text("/merge_group/base_sha")?),
        base_ref: event.text("/merge_group/base_ref").ok().map(|name| name.trim_start_matches("refs/heads/").into()),
        ..run
    })
}

fn push(event: &Event, run: Defaults) -> Result<Defaults> {
    let head = Some(event.text("/after")?);
    let branch = event.text("/ref").ok().and_then(|name| name.strip_prefix("refs/heads/").map(String::from));
    let is_guarded = branch.is_some() && (branch == run.base_ref || is_true("GITHUB_REF_PROTECTED"));
    Ok(match previous_tip(event.text("/before").ok(), is_guarded) {
        Some(before) => Defaults { head, base: Some(before), base_ref: branch, ..run },
        None => Defaults { head, ..run },
    })
}

/// The run that counts is the one that triggered this one.
fn workflow_run(event: &Event, run: Defaults) -> Result<Defaults> {
    let head = event.text("/workflow_run/head_sha")?;
    let run = Defaults {
        run_id: Some(event.number("/workflow_run/id")?.to_string()),
        attempt: Some(event.number("/workflow_run/run_attempt")?),
        head: Some(head.clone()),
        ..run
    };
    let trigger = event.text("/workflow_run/event").unwrap_or_else(|_| "pull_request".into());
    if !trigger.starts_with("pull_request") {
        return Ok(run);
    }
    let listed = own_pull_requests(event);
    let [only] = &listed[..] else {
        let lack = format!("the workflow_run event lists {} pull requests, and lists none for a fork", listed.len());
        return Ok(Defaults { lacks_pull_request: Some(lack), ..run });
    };
    // The listed head is the pull request's latest, which may be newer than the one that the run was for.
    Ok(Defaults { head: Some(head), ..pull_request(event, only, run)? })
}

/// The list goes by the head's branch, so it can hold pull requests that others opened in their forks.
fn own_pull_requests(event: &Event) -> Vec<String> {
    let differ = |a: &str, b: &str| matches!((event.number(a), event.number(b)), (Ok(a), Ok(b)) if a != b);
    let is_own = |at: &String| {
        !differ(&format!("{at}/base/repo/id"), "/repository/id")
            && !differ(&format!("{at}/head/repo/id"), "/workflow_run/head_repository/id")
    };
    let listed = event.get("/workflow_run/pull_requests", |list| list.as_array().map(Vec::len)).unwrap_or(0);
    (0..listed).map(|index| format!("/workflow_run/pull_requests/{index}")).filter(is_own).collect()
}
