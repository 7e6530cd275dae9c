//! ruff: Python, with its port of bandit's rules.

use super::{Configuration, PLAIN, Profile};

#[rustfmt::skip]
pub(super) static PROFILE: Profile = Profile {
    name: "ruff",
    reads: &["**/*.py", "**/*.pyi", "**/*.ipynb"],
    // A warm cache would answer for a file without opening it. Every result is an error, so `assert` is left out.
    // Without E902 it says nothing of a file that it cannot decode.
    command: &[
        "ruff", "check", "--isolated", "--no-cache", "--no-respect-gitignore", "--exclude", ".git",
        "--select", "S,E902", "--ignore", "S101", "--output-format", "sarif", "-o", "{sarif}", "{scope}",
    ],
    install: "pipx install ruff",
    canary: Some(("canary.py", "eval(input())\n")),
    is_complaint: |record| {
        matches!(record.rule.as_str(), "invalid-syntax" | "E999" | "E902" | "io-error")
            || record.title.starts_with("SyntaxError:")
    },
    configuration: &[
        Configuration::anywhere(1, "ruff.toml"),
        Configuration::anywhere(1, ".ruff.toml"),
        Configuration::anywhere(1, "pyproject.toml").shared(&["tool", "ruff"]),
    ],
    ..PLAIN
};
