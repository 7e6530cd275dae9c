//! The shared ledger's home, which is only read.

use std::path::PathBuf;
use std::sync::mpsc;

use anyhow::Result;
use scanseal_ledger::index::Source as _;
use scanseal_ledger::log::Checkpoint;
use scanseal_remote::{Consulted, Error, Home};
use scanseal_schemas::policy::LedgerRule;
use scanseal_verifier::Trust;
use scanseal_verifier::command::read_checkpoint;
use scanseal_verifier::render::count;

use super::policy::Found;
use super::report::{Check, Report};
use super::repository::Repository;
use super::{Args, ci_files};
use crate::ledger::consult::mirror_file;
use crate::ledger::home::Judge;

const CHECK: &str = "ledger";

pub(super) fn check(args: &Args, found: &Found, repository: &Repository, report: &mut Report) {
    report.add(
        judge(args, found, repository)
            .unwrap_or_else(|error| Check::failure(CHECK, format!("{error:#}"), "Correct that, and run this again.")),
    );
}

fn judge(args: &Args, found: &Found, repository: &Repository) -> Result<Check> {
    let filled =
        |url: String| LedgerRule { url: Some(url), ..LedgerRule::default() }.for_repository(&repository.name).url;
    let (url, is_only_for_ci) = match (args.ledger_url.clone().and_then(filled), &found.policy.ledger.url) {
        (Some(given), Some(named)) if given != *named => {
            return Ok(Check::failure(
                CHECK,
                "--ledger-url is not the policy's `[ledger] url`, and `check` and `verify` stop at that.",
                "Give the same URL in both places, or only one.",
            ));
        }
        (Some(given), _) => (given, false),
        (None, Some(_)) if !found.is_trusted => {
            let message =
                "A policy that is not merged names the ledger. To contact it, give that policy with --policy.";
            return Ok(Check::skipped(CHECK, message));
        }
        (None, Some(named)) => (named.clone(), false),
        (None, None) => match home_in_ci(repository).and_then(filled) {
            Some(url) => (url, true),
            None => {
                let message = "Neither the policy nor a merged CI file names a shared ledger. --ledger-url names one.";
                return Ok(Check::skipped(CHECK, message));
            }
        },
    };
    let home = Home::open(&url, Some(repository.git.dir()))?;
    let shown = home.to_string();
    let kept = mirror_file(&repository.git, &url, "checkpoint")?;
    let seen = Vec::from_iter(kept.exists().then(|| read_checkpoint(&kept)).transpose()?);
    let trust = Trust::default().with_policy(&found.policy);

    // A server that never answers is left behind, since the clients' own limits are minutes.
    let (sender, answer) = mpsc::channel();
    std::thread::spawn(move || sender.send(consult(&home, &trust, &seen, kept)));
    let why = match answer.recv_timeout(args.timeout) {
        Ok(Ok(check)) => return Ok(check),
        Ok(Err(error)) => error.to_string(),
        Err(_) => format!("{shown} gave no answer in {}.", humantime::format_duration(args.timeout)),
    };
    let hint = "Check the URL, the network and your credentials. A bucket, folder or repository must exist already.";
    Ok(match is_only_for_ci {
        true => Check::warning(CHECK, why, format!("Only CI needs this ledger. {hint}")),
        false => Check::failure(CHECK, why, hint),
    })
}

/// The error is for a home that cannot be reached.
fn consult(home: &Home, trust: &Trust, seen: &[Checkpoint], kept: PathBuf) -> Result<Check, Error> {
    Ok(match scanseal_remote::consult(home, &Judge(trust), seen) {
        Ok(Consulted::Empty) => Check::ok(CHECK, format!("{home} can be read, and has no receipt yet.")),
        Ok(Consulted::Indexed(log)) => {
            let receipts = count(log.checkpoint()?.size() as usize, "receipt");
            Check::ok(CHECK, format!("{home} has {receipts}, under a trusted checkpoint."))
        }
        Ok(Consulted::Unindexed) => Check::warning(
            CHECK,
            format!("{home} has no current index, so `verify` downloads all of it and no scan is reused."),
            format!("Run: scanseal ledger upgrade {home} --key KEY --policy POLICY"),
        ),
        Err(error @ (Error::Rollback { .. } | Error::Fork { .. })) => {
            let files = kept.with_extension("*");
            let hint = format!("Restore the log. If it was replaced on purpose, delete {}", files.display());
            Check::failure(CHECK, error, hint)
        }
        Err(error) if error.code().is_some() => Check::failure(
            CHECK,
            error,
            "If the log is yours, make the policy's [[key]] and [ledger] tables name its key and origin. Otherwise \
             correct the URL, or restore the log from a mirror.",
        ),
        Err(error) => return Err(error),
    })
}

/// `init` names the home in the CI files, and not in the policy.
fn home_in_ci(repository: &Repository) -> Option<String> {
    match ci_files::ledger_home(repository)?.as_str() {
        "own" | "own-public" => as_home(&repository.git.ask(&["config", "--get", "remote.origin.url"]).ok()??),
        url => url.contains("://").then(|| url.into()),
    }
}

fn as_home(remote: &str) -> Option<String> {
    match remote.split_once(':') {
        _ if remote.contains("://") => Some(format!("git+{remote}")),
        _ if remote.starts_with('/') => Some(format!("git+file://{remote}")),
        Some((host, path)) => Some(format!("git+ssh://{host}/{}", path.trim_start_matches('/'))),
        None => None,
    }
}

#[cfg(test)]
mod tests {
    use super::as_home;

    #[test]
    fn every_spelling_of_a_remote_is_a_home() {
        for (remote, home) in [
            ("https://example.invalid/acme/app", "git+https://example.invalid/acme/app"),
            ("git@example.invalid:acme/app.git", "git+ssh://git@example.invalid/acme/app.git"),
            ("/srv/app.git", "git+file:///srv/app.git"),
        ] {
            assert_eq!(as_home(remote).as_deref(), Some(home));
        }
    }
}
