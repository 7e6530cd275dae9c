//! trivy: infrastructure as code, and dependencies.

use super::{Configuration, PLAIN, Profile};

#[rustfmt::skip]
pub(super) static PROFILE: Profile = Profile {
    name: "trivy",
    reads: &["**/*.tf", "**/Dockerfile", "**/Containerfile"],
    command: &[
        "trivy", "config", "--quiet", "--skip-check-update", "--skip-version-check", "--disable-telemetry",
        "--cache-dir", "{out}/cache", "--format", "sarif", "--output", "{sarif}", "{scope}",
    ],
    install: r#"conda create -qy -p "$HOME/trivy" -c conda-forge trivy && export PATH="$PATH:$HOME/trivy/bin""#,
    canary: Some(("canary.tf", "resource \"aws_ebs_volume\" \"canary\" {\n  encrypted = false\n}\n")),
    placeholder_versions: &["dev"],
    titles_are_in_rules: true,
    outage_pattern: Some(r"^\S+\s+FATAL\s.*failed to download (vulnerability|Java) DB"),
    // It looks for these in its working folder, which is the scope only if a wrapper goes there.
    configuration: &[
        Configuration::at_root(1, "trivy.yaml"),
        Configuration::at_root(1, "trivy-secret.yaml"),
        Configuration::at_root(1, ".trivyignore"),
    ],
    ..PLAIN
};
