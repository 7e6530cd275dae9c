//! checkov: infrastructure as code.

use super::{Configuration, PLAIN, Profile};

#[rustfmt::skip]
pub(super) static PROFILE: Profile = Profile {
    name: "checkov",
    reads: &["**/*.tf", "**/Dockerfile", ".github/workflows/*.yml", ".github/workflows/*.yaml"],
    // Its search for secrets opens files that no other check understands, which would make them look scanned.
    // The variables make it fail on a file that it cannot parse, and look into hidden folders.
    command: &[
        "env", "CKV_PARSE_ERROR_FAIL=true", "CKV_IGNORE_HIDDEN_DIRECTORIES=false",
        "checkov", "--directory", "{scope}", "--framework", "terraform", "dockerfile", "github_actions",
        "--skip-download", "--quiet", "--compact", "--output", "sarif", "--output-file-path", "{out}",
    ],
    install: "pipx install checkov",
    canary: Some(("canary.tf", "resource \"aws_ebs_volume\" \"canary\" {\n  encrypted = false\n}\n")),
    configuration: &[Configuration::at_root(1, ".checkov.yml"), Configuration::at_root(1, ".checkov.yaml")],
    ..PLAIN
};
