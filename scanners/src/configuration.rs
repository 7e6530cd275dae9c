//! The files with which a change could reconfigure the scanner that checks it.

use scanseal_schemas::RepoPath;
use scanseal_schemas::policy::definition::{Definition, SharedFile};

// Receipts of every rules version are checked against these lists, so they are frozen. A scanner's definition holds
// the list that may grow.
const IN_ANY_FOLDER: &[&str] = &[".bandit", "ruff.toml", ".ruff.toml", ".semgrepignore"];
#[rustfmt::skip]
const AT_ROOT: &[&str] = &[
    ".checkov.yml", ".checkov.yaml", ".github/codeql/codeql-config.yml", ".github/codeql/codeql-config.yaml",
    ".gitleaks.toml", ".gitleaks.json", ".gitleaksignore", "trivy.yaml", "trivy-secret.yaml", ".trivyignore",
    "zizmor.yml", "zizmor.yaml", ".github/zizmor.yml", ".github/zizmor.yaml",
];

/// Whether a path is a scanner's own configuration. A file that also has another job counts only for the
/// scanners that the policy has `listed`.
pub fn is_configuration(rules_version: u32, listed: &[&str], path: &RepoPath) -> bool {
    // Case is ignored, as some file systems ignore it.
    let path = path.as_bytes();
    let name = path.rsplit(|&byte| byte == b'/').next().unwrap_or_default();
    let is_among = |text: &[u8], known: &[&str]| known.iter().any(|known| text.eq_ignore_ascii_case(known.as_bytes()));
    let is_shared = listed.contains(&"ruff") && is_among(name, &["pyproject.toml"]);
    rules_version >= 1 && (is_among(name, IN_ANY_FOLDER) || is_among(path, AT_ROOT) || is_shared)
}

/// Whether a file that also has another job holds settings for the scanner. One that cannot be parsed may, so it does.
#[doc(hidden)]
pub fn configures(scanner: &Definition, path: &RepoPath, content: &[u8]) -> bool {
    shared_files(scanner, path).any(|shared| holds_table(shared, content))
}

/// The entries of `shared_configuration` that name this path, in its own case or in lower case.
pub(crate) fn shared_files<'a>(scanner: &'a Definition, path: &'a RepoPath) -> impl Iterator<Item = &'a SharedFile> {
    let lowered = RepoPath::new(path.as_bytes().to_ascii_lowercase());
    scanner
        .shared_configuration
        .iter()
        .filter(move |shared| shared.paths.matches(path) || shared.paths.matches(&lowered))
}

pub(crate) fn holds_table(shared: &SharedFile, content: &[u8]) -> bool {
    let Ok(document) = toml::from_slice::<toml::Value>(content) else { return true };
    shared.table.iter().try_fold(&document, |table, key| table.get(key)).is_some()
}
