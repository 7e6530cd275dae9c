//! A sound set-up, for each test to spoil.

use std::fs;
use std::os::unix::fs::{PermissionsExt as _, symlink};
use std::process::Command;

use jiff::{SignedDuration, Timestamp};
use serde_json::Value;

use crate::lab::{Done, Lab, SCANSEAL};

pub(crate) const POLICY: &str = ".scanseal/policy.toml";
pub(crate) const RUFF: &str = "[[scanner]]\nname = 'ruff'\npaths = ['**/*.py']\n";

pub(crate) struct SetUp {
    pub(crate) lab: Lab,
}

impl SetUp {
    /// A repository with no policy. PATH has git, a few tools and a stand-in for ruff.
    pub(crate) fn bare() -> Self {
        let lab = Lab::empty();
        lab.git("init -q -b main");
        lab.commit(&[("src/a.py", "A = 1\n")], "Start");
        fs::create_dir(lab.path("bin")).unwrap();
        for tool in ["git", "sh", "sleep", "env"] {
            let found = Done::of(lab.command("sh").args(["-c", "command -v $0", tool])).succeeds().stdout;
            symlink(found.trim(), lab.path("bin").join(tool)).unwrap();
        }
        let this = Self { lab };
        this.program("bin/ruff", &format!("echo ruff {}", pinned("ruff")));
        this
    }

    /// The policy on `main` demands ruff, and trusts the lab's key as `ci`.
    pub(crate) fn new() -> Self {
        let this = Self::bare();
        this.merge(RUFF);
        this
    }

    pub(crate) fn key_table(&self, name: &str, more: &str) -> String {
        format!("[[key]]\nname = '{name}'\npublic_key = '''{}'''\n{more}\n", self.lab.read("keys/scanseal.pub"))
    }

    /// Commits a policy with these tables, and the key.
    pub(crate) fn merge(&self, tables: &str) {
        self.merge_only(&format!("{tables}\n{}", self.key_table("ci", "")));
    }

    pub(crate) fn merge_only(&self, tables: &str) {
        self.lab.commit(&[(POLICY, &format!("version = 1\n{tables}"))], "Set the policy");
    }

    pub(crate) fn program(&self, path: &str, script: &str) {
        // Written by another process, or a test beside this one could hold it open while it is started.
        fs::create_dir_all(self.lab.path(path).parent().unwrap()).unwrap();
        Done::of(self.lab.command("sh").args(["-c", "printf '#!/bin/sh\\n%s\\n' \"$1\" >\"$0\"", path, script]))
            .succeeds();
        fs::set_permissions(self.lab.path(path), fs::Permissions::from_mode(0o755)).unwrap();
    }

    pub(crate) fn command(&self, flags: &str) -> Command {
        let mut command = self.lab.command(SCANSEAL);
        command.env("PATH", self.lab.path("bin")).args(["doctor", "--repo", "repo"]).args(flags.split_whitespace());
        command
    }

    pub(crate) fn doctor(&self, flags: &str) -> Diagnosis {
        Diagnosis::of(&mut self.command(flags))
    }
}

pub(crate) fn pinned(scanner: &str) -> String {
    install_line(scanner).split("==").nth(1).unwrap().split([' ', '\'']).next().unwrap().into()
}

pub(crate) fn install_line(scanner: &str) -> String {
    scanseal_schemas::policy::definition::Definition::named(scanner).install.unwrap()
}

pub(crate) fn in_days(days: i64) -> String {
    (Timestamp::now() + SignedDuration::from_hours(24 * days)).strftime("%Y-%m-%d").to_string()
}

pub(crate) struct Diagnosis {
    pub(crate) done: Done,
    checks: Vec<Value>,
}

impl Diagnosis {
    pub(crate) fn of(command: &mut Command) -> Self {
        let done = Done::of(command.args(["--format", "json"]));
        Self { checks: done.json()["checks"].as_array().unwrap().clone(), done }
    }

    /// Checks every warning and failure, as in `warning policy.merged, failure ci`, and what follows from them.
    #[track_caller]
    pub(crate) fn finds(self, expected: &str) -> Self {
        let text = |check: &Value, key: &str| check[key].as_str().unwrap_or_default().to_owned();
        let faults = self.checks.iter().filter(|check| check["status"] == "warning" || check["status"] == "failure");
        assert!(faults.clone().all(|check| !text(check, "hint").is_empty()), "{}", self.done.stdout);
        let found = Vec::from_iter(faults.map(|check| format!("{} {}", text(check, "status"), text(check, "check"))));
        assert_eq!(found.join(", "), expected, "{}", self.done.stdout);
        let status = ["failure", "warning"].into_iter().find(|word| expected.contains(word)).unwrap_or("ok");
        assert_eq!(self.done.json()["status"], status);
        assert_eq!(self.done.code, Some(i32::from(status == "failure")));
        self
    }

    /// Some check of this name has `text` in its JSON.
    #[track_caller]
    pub(crate) fn says(self, check: &str, text: &str) -> Self {
        let mut named = self.checks.iter().filter(|own| own["check"] == check);
        assert!(named.any(|own| own.to_string().contains(text)), "no `{text}` in {check}: {}", self.done.stdout);
        self
    }

    #[track_caller]
    pub(crate) fn never_says(self, text: &str) -> Self {
        assert!(!self.done.stdout.contains(text) && !self.done.stderr.contains(text), "{:?}", self.done);
        self
    }
}
