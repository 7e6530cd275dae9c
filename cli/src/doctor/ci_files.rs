//! What `init` left for a person to fill in, in the CI files.

use scanseal_schemas::ObjectId;

use super::report::{Check, Report};
use super::repository::Repository;

const CHECK: &str = "ci";
const GITHUB_FOLDER: &str = ".github/workflows";
const GITHUB_JOBS: &str = ".github/workflows/scanseal.yml";
const GITLAB_JOBS: &str = ".scanseal/gitlab-ci.yml";
const GITLAB_PIPELINE: &str = ".gitlab-ci.yml";
/// Every placeholder that `init` writes starts so.
const PLACEHOLDER: &str = "REPLACE--";

/// It reads the work tree, so that a file can be checked before it is committed.
pub(super) fn check(repository: &Repository, report: &mut Report) {
    let files = files_of_scanseal(repository);
    if files.is_empty() {
        return report.add(Check::skipped(CHECK, "No GitHub or GitLab CI file in the work tree uses scanseal."));
    }
    let lines_where = |is_wanted: &dyn Fn(&str, &str) -> bool| {
        let lines = files.iter().flat_map(|(path, text)| (1..).zip(text.lines()).map(move |line| (path, line)));
        let wanted = lines.filter(|(path, (_, line))| is_wanted(path, line));
        Vec::from_iter(wanted.map(|(path, (number, _))| format!("{path}:{number}")))
    };
    let placeholders = lines_where(&|_, line| without_comment(line).contains(PLACEHOLDER));
    let tasks = lines_where(&|path, line| path.contains("scanseal") && line.trim_start().starts_with("# TO DO:"));
    let unpinned = lines_where(&|_, line| names_a_moving_revision(without_comment(line)));
    let has = |wanted: &str| files.iter().find(|(path, _)| path == wanted);
    let is_included = has(GITLAB_PIPELINE).is_some_and(|(_, text)| {
        text.lines().map(without_comment).any(|line| line.contains(GITLAB_JOBS) || line.contains(".scanseal/*"))
    });

    let mut faults = Vec::new();
    if !placeholders.is_empty() {
        let message = "These lines still have a placeholder, so the CI jobs cannot run.";
        let hint = "Replace each word that starts with REPLACE--. OWNER and COMMIT name your copy of scanseal's \
                    repository, and a commit of it.";
        faults.push(Check::failure(CHECK, message, hint).about(placeholders));
    }
    if !tasks.is_empty() {
        let hint = "Do what each comment says, and remove it.";
        faults.push(Check::warning(CHECK, "These lines are marked TO DO.", hint).about(tasks));
    }
    if !unpinned.is_empty() {
        let message = "These lines take scanseal from a branch or tag. Whoever can move that gets the key.";
        faults.push(Check::warning(CHECK, message, "Name a commit by its full id.").about(unpinned));
    }
    if has(GITLAB_JOBS).is_some() && !is_included {
        let message = format!("{GITLAB_PIPELINE} does not include {GITLAB_JOBS}, so its jobs may never run.");
        let hint = format!("Add `- local: {GITLAB_JOBS}` under `include:`, unless another file includes it.");
        faults.push(Check::warning(CHECK, message, hint));
    }
    if faults.is_empty() {
        let paths = Vec::from_iter(files.iter().map(|(path, _)| path.as_str()));
        report.add(Check::ok(CHECK, format!("Nothing is left to fill in: {}.", paths.join(", "))));
    }
    faults.into_iter().for_each(|fault| report.add(fault));
}

/// The value of `SCANSEAL_LEDGER`. Only the base's files are read, since a change must not choose whom we contact.
pub(super) fn ledger_home(repository: &Repository) -> Option<String> {
    [GITHUB_JOBS, GITLAB_JOBS].into_iter().find_map(|path| {
        let text = repository.merged_text(path).ok()??;
        let value = text.lines().find_map(|line| value_of(line, "SCANSEAL_LEDGER"))?;
        (!value.contains('$')).then(|| value.to_owned())
    })
}

/// Each with its text.
fn files_of_scanseal(repository: &Repository) -> Vec<(String, String)> {
    let folder = repository.root.as_ref().and_then(|root| root.join(GITHUB_FOLDER).read_dir().ok());
    let names = folder.into_iter().flatten().flatten().filter_map(|entry| entry.file_name().into_string().ok());
    let workflows = names.filter(|name| name.ends_with(".yml") || name.ends_with(".yaml"));
    let mut paths = Vec::from_iter(workflows.map(|name| format!("{GITHUB_FOLDER}/{name}")));
    paths.sort();
    paths.extend([GITLAB_PIPELINE, GITLAB_JOBS].map(String::from));
    let read = |path: String| Some((repository.checked_out_text(&path).ok()??, path));
    paths
        .into_iter()
        .filter_map(read)
        .filter(|(text, _)| text.contains("scanseal"))
        .map(|(text, path)| (path, text))
        .collect()
}

fn names_a_moving_revision(line: &str) -> bool {
    let of_action = value_of(line, "uses").and_then(|action| action.split_once('@'));
    let of_action =
        of_action.filter(|(path, _)| path.split('/').nth(1) == Some("scanseal")).map(|(_, revision)| revision);
    of_action.or(value_of(line, "SCANSEAL_REF")).is_some_and(|revision| {
        !revision.contains(PLACEHOLDER) && !revision.contains('$') && revision.parse::<ObjectId>().is_err()
    })
}

/// For a line of the form `key: value`, as `init` writes them.
fn value_of<'a>(line: &'a str, key: &str) -> Option<&'a str> {
    let value = without_comment(line).trim_start_matches([' ', '-']).strip_prefix(key)?.strip_prefix(':')?;
    Some(value.trim().trim_matches(['"', '\'']))
}

fn without_comment(line: &str) -> &str {
    if line.starts_with('#') { "" } else { line.split(" #").next().unwrap_or_default() }
}
