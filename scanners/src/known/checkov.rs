//! checkov: infrastructure as code.

use super::{Configuration, PLAIN, Profile};

#[rustfmt::skip]
pub(super) static PROFILE: Profile = Profile {
    name: "checkov",
    reads: &["**/*.tf", "**/Dockerfile", ".github/workflows/*.yml", ".github/workflows/*.yaml"],
    // Its search for secrets opens files that no other check understands, which would make them look scanned.
    // The variables make it fail on a file that it cannot parse, and look into hidden folders.
    // That failure exits 1 as findings do, so findings are made to exit 0 and any failure 2.
    command: &[
        "env", "CKV_PARSE_ERROR_FAIL=true", "CKV_IGNORE_HIDDEN_DIRECTORIES=false", "sh", "-c",
        "checkov --directory \"$0\" --framework terraform dockerfile github_actions \
         --skip-download --quiet --compact --soft-fail --output sarif --output-file-path \"$1\" || exit 2",
        "{scope}", "{out}",
    ],
    install: "pipx install checkov",
    canary: Some(("canary.tf", "resource \"aws_ebs_volume\" \"canary\" {\n  encrypted = false\n}\n")),
    configuration: &[Configuration::at_root(1, ".checkov.yml"), Configuration::at_root(1, ".checkov.yaml")],
    ..PLAIN
};
