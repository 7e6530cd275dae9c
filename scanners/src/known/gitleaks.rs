//! gitleaks: secrets in any file.

use super::{Configuration, PLAIN, Profile};
use crate::place::Form;

#[rustfmt::skip]
pub(super) static PROFILE: Profile = Profile {
    name: "gitleaks",
    // Without `--redact` the secret itself would be in the SARIF, and so in the ledger.
    command: &[
        "gitleaks", "detect", "--no-git", "--no-banner", "--redact", "--source", "{scope}",
        "--report-format", "sarif", "--report-path", "{sarif}",
    ],
    install: r#"go install github.com/zricethezav/gitleaks/v8@latest && export PATH="$PATH:$(go env GOPATH)/bin""#,
    // The value is made up. It is split so that this file is not itself a finding.
    canary: Some(("canary.cfg", concat!("api_key", " = \"", "q7Zp2Lx9Vb4Nc8Rt1Ym6Kd3Hs5Wf0Gj", "\"\n"))),
    placeholder_versions: &["v8.0.0"],
    form: Form::Path,
    lists_its_rules: true,
    configuration: &[
        Configuration::at_root(1, ".gitleaks.toml"),
        // Once the TOML file exists it is loaded by its stem, and this ending is tried first.
        Configuration::at_root(1, ".gitleaks.json"),
        Configuration::at_root(1, ".gitleaksignore"),
    ],
    ..PLAIN
};
