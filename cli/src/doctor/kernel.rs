//! What a scan needs of the kernel, found out by trying it.

use std::path::{Path, PathBuf};

use anyhow::Result;
use scanseal_schemas::policy::definition::{Definition, Means};
use scanseal_signer::rehearsal::{self, Watching};

use super::report::{Check, Report};

const READS: &str = "kernel.reads";
const ISOLATION: &str = "kernel.isolation";

/// `folders` is how many a scan of the whole repository would watch.
pub(super) fn check(scanners: &[Definition], folders: usize, key: Option<&Path>, report: &mut Report) {
    report.add(judge_reads(scanners, folders).unwrap_or_else(|error| {
        Check::failure(READS, format!("{error:#}"), "Set TMPDIR to a folder that you can write to, with room in it.")
    }));
    report.add(judge_isolation(scanners, key));
}

fn judge_reads(scanners: &[Definition], folders: usize) -> Result<Check> {
    let unlisting = Vec::from_iter(scanners.iter().filter(|scanner| !says_what_it_scanned(scanner)));
    let names = unlisting.iter().map(|scanner| scanner.name());
    let (why, hint) = match rehearsal::watch(1)? {
        Watching::Works => {
            return Ok(match rehearsal::watch(folders)? {
                Watching::Fails(why) if !unlisting.is_empty() => Check::warning(
                    READS,
                    format!("Reads cannot be watched in all {folders} folders at once: {why}."),
                    "Raise that limit, or a big change and `check --all` are refused.",
                ),
                _ => Check::ok(READS, "inotify shows which files a scanner reads."),
            });
        }
        Watching::Fails(why) => {
            (why, "Raise the limit, or end programs that use it up. TMPDIR must be on a local disk.")
        }
        Watching::Unsupported => ("this is not Linux".into(), "Scan on Linux, or with scanners that list their files."),
    };
    let message = format!("Reads cannot be watched: {why}.");
    // A scanner that is not built in may list its files in its SARIF.
    Ok(if unlisting.iter().any(|scanner| scanner.is_built_in) {
        Check::failure(READS, format!("{message} These scanners need that."), hint).about(names)
    } else if unlisting.is_empty() {
        Check::skipped(READS, format!("{message} No scanner of the policy needs that."))
    } else {
        Check::warning(READS, format!("{message} These scanners need that, unless they list their files."), hint)
            .about(names)
    })
}

fn says_what_it_scanned(scanner: &Definition) -> bool {
    scanner.is_agent()
        || scanner.file_list.is_some()
        || scanner.messages.iter().any(|rule| rule.means == Means::Scanned)
}

fn judge_isolation(scanners: &[Definition], key: Option<&Path>) -> Check {
    let is_required = scanners.iter().any(|scanner| scanner.rule.require_isolation);
    if let Err(error) = rehearsal::confine(&[]) {
        let message = format!("A scanner cannot be confined here: {}.", error.root_cause());
        return match is_required {
            true => Check::failure(
                ISOLATION,
                message,
                "Scan on Linux 6.2 or later with Landlock enabled, or take `require_isolation` out of the policy.",
            ),
            false => Check::skipped(ISOLATION, format!("{message} Only `require_isolation` needs that.")),
        };
    }
    match key.filter(|_| is_required).map(|key| rehearsal::confine(&[PathBuf::from(key)])) {
        Some(Err(error)) => Check::failure(ISOLATION, format!("{error:#}"), "Keep the key in a file with one name."),
        _ => Check::ok(ISOLATION, "Landlock can keep a scanner from the key."),
    }
}
