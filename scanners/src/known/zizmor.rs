//! zizmor: GitHub Actions.

use super::{Configuration, PLAIN, Profile};
use crate::place::Form;

pub(super) static PROFILE: Profile = Profile {
    name: "zizmor",
    reads: &[".github/workflows/*.yml", ".github/workflows/*.yaml", "**/action.yml", "**/action.yaml"],
    // It writes SARIF only to its output. Unless it is strict, it passes over a broken workflow in silence.
    command: &[
        "sh",
        "-c",
        r#"zizmor --offline --strict-collection --collect=all --format sarif "$0" >"$1""#,
        "{scope}",
        "{sarif}",
    ],
    install: "pipx install zizmor",
    canary: Some((
        ".github/workflows/canary.yml",
        "on: issues\npermissions: {}\njobs:\n  a:\n    runs-on: ubuntu-latest\n    steps:\n      \
         - run: echo \"${{ github.event.issue.title }}\"\n",
    )),
    findings_exit_codes: &[11, 12, 13, 14],
    form: Form::Path,
    configuration: &[
        Configuration::at_root(1, "zizmor.yml"),
        Configuration::at_root(1, "zizmor.yaml"),
        Configuration::at_root(1, ".github/zizmor.yml"),
        Configuration::at_root(1, ".github/zizmor.yaml"),
    ],
    ..PLAIN
};
