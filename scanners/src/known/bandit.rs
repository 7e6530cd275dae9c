//! bandit: Python.

use super::{Configuration, Notice, PLAIN, Profile};

pub(super) static PROFILE: Profile = Profile {
    name: "bandit",
    reads: &["**/*.py", "**/*.pyw"],
    // Its default exclusions match any part of a path, so `.git` would also drop the scripts in `.github`.
    command: &["bandit", "-q", "-r", "{scope}", "-x", "/.git/", "-f", "sarif", "-o", "{sarif}"],
    install: "pipx install 'bandit[sarif]'",
    canary: Some(("canary.py", "eval(input())\n")),
    lists_files_in_metrics: true,
    // It reports a file that it cannot parse as an error in its configuration.
    meaning_of: |notice| Notice::plain_meaning(Notice { is_about_configuration: false, ..notice }),
    configuration: &[Configuration::anywhere(1, ".bandit")],
    ..PLAIN
};
