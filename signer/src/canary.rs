//! Plants the known-bad file under a name that the change could not have guessed.

use std::path::Path;

use anyhow::Result;
use scanseal_ledger::scope::{class_of, write_file};
use scanseal_schemas::manifest::SourceClass;
use scanseal_schemas::observations::PlantedCanary;
use scanseal_schemas::policy::Canary;
use scanseal_schemas::{RepoPath, Sha256};

pub(crate) fn plant(canary: &Canary, tree: &Path) -> Result<PlantedCanary> {
    let path = disguise(&canary.path, &crate::random_hex(8)?);
    write_file(tree, &path, canary.content.as_bytes())?;
    Ok(PlantedCanary { path, sha256: Sha256::of(canary.content.as_bytes()) })
}

/// Scanners know code by its extension and workflows by their folder, but a lock file or a Dockerfile by its name.
fn disguise(path: &RepoPath, random: &str) -> RepoPath {
    let (folder, name, random) = (path.folder(), path.file_name(), random.as_bytes());
    let is_known_by_name = matches!(class_of(path), SourceClass::Dependencies | SourceClass::Build);
    RepoPath::new(match name.iter().position(|&byte| byte == b'.') {
        Some(dot @ 1..) if !is_known_by_name => [folder, &name[..dot], b"_", random, &name[dot..]].concat(),
        _ => [folder, b"canary_", random, b"/", name].concat(),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_a_scanner_goes_by_is_kept() {
        for (path, planted) in [
            ("canary.py", "canary_R.py"),
            (".github/workflows/bad.yml", ".github/workflows/bad_R.yml"),
            ("requirements.txt", "canary_R/requirements.txt"),
            ("ops/Dockerfile", "ops/canary_R/Dockerfile"),
            (".env", "canary_R/.env"),
        ] {
            assert_eq!(disguise(&RepoPath::new(path), "R").to_string(), planted);
        }
    }
}
