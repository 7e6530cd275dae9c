//! The built-in scanners: one file each in `builtin/`, with the keys of a `[[scanner]]` table.

use std::sync::OnceLock;

use super::ScannerTable;

macro_rules! files {
    ($($name:literal),+ $(,)?) => {
        [$(($name, include_str!(concat!("../../../builtin/", $name, ".toml")))),+]
    };
}

const FILES: [(&str, &str); 21] = files![
    "bandit",
    "checkov",
    "claude-code",
    "codeql",
    "codex",
    "codex-security",
    "eslint",
    "gemini-cli",
    "gitleaks",
    "gosec",
    "grype",
    "hadolint",
    "opencode",
    "opengrep",
    "osv-scanner",
    "ruff",
    "semgrep",
    "strix",
    "tflint",
    "trivy",
    "zizmor",
];

/// A file is parsed when it is first needed, which keeps `verify` quick.
static TABLES: [OnceLock<ScannerTable>; FILES.len()] = [const { OnceLock::new() }; FILES.len()];

/// The names of the built-in scanners, sorted.
pub fn names() -> impl Iterator<Item = &'static str> {
    FILES.iter().map(|(name, _)| *name)
}

/// The built-in scanner that has this name, or lists it in `tool_names`.
pub fn known_as(name: &str) -> Option<&'static str> {
    let by_tool_name = || {
        // Searching a file's text is far quicker than parsing it.
        let quoted = format!("\"{name}\"");
        let mut candidates = FILES.iter().filter(|(_, text)| text.contains(&quoted)).map(|(own, _)| *own);
        candidates
            .find(|own| table(own).is_some_and(|table| table.tool_names.iter().flatten().any(|other| other == name)))
    };
    names().find(|&own| own == name).or_else(by_tool_name)
}

pub(super) fn table(name: &str) -> Option<&'static ScannerTable> {
    let position = names().position(|own| own == name)?;
    Some(TABLES[position].get_or_init(|| toml::from_str(FILES[position].1).expect("the built-in scanners are valid")))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_file_is_a_valid_table_under_its_own_name() {
        let folder = std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/builtin")).unwrap();
        assert_eq!(folder.count(), FILES.len());
        for name in names() {
            let table = table(name).unwrap();
            assert_eq!((table.name.as_str(), table.check()), (name, Ok(())));
            assert!(table.tool_names.iter().flatten().all(|other| known_as(other) == Some(name)), "{name}");
        }
    }
}
