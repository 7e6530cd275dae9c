//! A temporary repository through which the home is fetched and pushed, so that no checkout is ever written to.

use std::ffi::{OsStr, OsString};
use std::fs::File;
use std::os::unix::ffi::OsStrExt as _;
use std::path::Path;
use std::process::{Command, Stdio};

use scanseal_ledger::git_command;
use scanseal_schemas::inert;
use tempfile::TempDir;

use super::url::{GitUrl, PROTOCOLS};
use crate::error::Fault;

/// The URL is passed as this remote's setting, and never as an argument.
pub(super) const REMOTE: &str = "scanseal-home";

/// What a hook or a wrapper may have set, which would point git at another repository.
const INHERITED: [&str; 9] = [
    "GIT_DIR",
    "GIT_WORK_TREE",
    "GIT_COMMON_DIR",
    "GIT_INDEX_FILE",
    "GIT_OBJECT_DIRECTORY",
    "GIT_ALTERNATE_OBJECT_DIRECTORIES",
    "GIT_QUARANTINE_PATH",
    "GIT_SHALLOW_FILE",
    "GIT_NAMESPACE",
];
/// The settings of a checkout that bear on reaching a server.
const CONNECTION_SETTINGS: [&str; 6] = ["http.", "credential.", "url.", "ssh.", "core.sshcommand", "core.askpass"];
const FIXED_SETTINGS: [(&str, &str); 7] = [
    ("core.hooksPath", "/dev/null"),
    ("gc.auto", "0"),
    ("maintenance.auto", "false"),
    // Version 2 lists only the refs that are asked for, and serves any object by its id.
    ("protocol.version", "2"),
    // Saying which commits are here would make the server leave out their trees.
    ("fetch.negotiationAlgorithm", "noop"),
    ("http.lowSpeedLimit", "1"),
    ("http.lowSpeedTime", "120"),
];

type Setting = (OsString, OsString);

pub(super) struct Scratch {
    folder: TempDir,
    url: GitUrl,
    settings: Vec<Setting>,
}

impl Scratch {
    pub(super) fn new(url: &GitUrl, checkout: Option<&Path>) -> Result<Self, Fault> {
        let mut scratch = Self { folder: tempfile::tempdir()?, url: url.clone(), settings: Vec::new() };
        scratch.run(&["init", "--quiet", "--bare", "--template=", "--object-format=sha1"], None)?;
        if let Some(checkout) = checkout {
            // What applies here anyway must not be given twice: a server rejects two `Authorization` headers.
            let shared = scratch.connection_settings(scratch.command())?;
            let mut in_checkout = git_command::local(checkout);
            for name in INHERITED {
                in_checkout.env_remove(name);
            }
            scratch.settings = scratch.connection_settings(in_checkout)?;
            scratch.settings.retain(|setting| !shared.contains(setting));
        }
        let mut set = |key: &str, value: &str| scratch.settings.push((key.into(), value.into()));
        FIXED_SETTINGS.iter().for_each(|(key, value)| set(key, value));
        set(&format!("remote.{REMOTE}.url"), url.with_credentials());
        if url.is_local() {
            // This process starts the server, so it can turn on what git leaves off by default.
            set(&format!("remote.{REMOTE}.uploadpack"), "git -c uploadpack.allowFilter=true upload-pack");
        }
        Ok(scratch)
    }

    pub(super) fn command(&self) -> Command {
        let mut command = git();
        command.env("GIT_DIR", self.folder.path());
        // Only CodeCommit's credential helper needs AWS's keys.
        if !self.url.is_on_aws() {
            for (name, _) in std::env::vars_os().filter(|(name, _)| name.as_bytes().starts_with(b"AWS_")) {
                command.env_remove(name);
            }
        }
        // Settings go in the environment, after any that are there, so that no secret is on disk or in `ps`.
        let given = std::env::var("GIT_CONFIG_COUNT").ok().and_then(|count| count.parse().ok()).unwrap_or(0);
        for (number, (key, value)) in (given..).zip(&self.settings) {
            command.env(format!("GIT_CONFIG_KEY_{number}"), key).env(format!("GIT_CONFIG_VALUE_{number}"), value);
        }
        command.env("GIT_CONFIG_COUNT", (given + self.settings.len()).to_string());
        command
    }

    /// Runs git and returns what it printed, trimmed.
    pub(super) fn run(&self, arguments: &[&str], input: Option<File>) -> Result<String, Fault> {
        let mut command = self.command();
        command.stdin(input.map_or_else(Stdio::null, Stdio::from));
        Ok(String::from_utf8_lossy(&self.output(command, arguments)?).trim().into())
    }

    fn output(&self, mut command: Command, arguments: &[&str]) -> Result<Vec<u8>, Fault> {
        let output = command.args(arguments).output();
        let output = output.map_err(|error| Fault::Unavailable(format!("cannot start git: {error}")))?;
        if output.status.success() {
            return Ok(output.stdout);
        }
        let said = self.url.redact(&String::from_utf8_lossy(&output.stderr));
        let lines: Vec<_> = said.lines().map(str::trim).filter(|line| !line.is_empty()).collect();
        Err(Fault::Unavailable(format!("git {} failed: {}", arguments[0], inert(&lines.join("; ")))))
    }

    fn connection_settings(&self, command: Command) -> Result<Vec<Setting>, Fault> {
        let listing = self.output(command, &["config", "--list", "--null"])?;
        let wanted = |entry: &&[u8]| CONNECTION_SETTINGS.iter().any(|start| entry.starts_with(start.as_bytes()));
        let setting = |entry: &[u8]| {
            let mut parts = entry.splitn(2, |&byte| byte == b'\n').map(|part| OsStr::from_bytes(part).to_owned());
            (parts.next().unwrap_or_default(), parts.next().unwrap_or_else(|| "true".into()))
        };
        Ok(listing.split(|&byte| byte == 0).filter(wanted).map(setting).collect())
    }
}

fn git() -> Command {
    let mut command = git_command::without_secrets();
    for name in INHERITED {
        command.env_remove(name);
    }
    command.env("GIT_ALLOW_PROTOCOL", PROTOCOLS.join(":"));
    command.env("GIT_TERMINAL_PROMPT", "0").env("GIT_NO_LAZY_FETCH", "1");
    command
}
