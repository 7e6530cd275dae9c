//! The docs keep up with the code.

use std::fs;

use scanseal_schemas::policy::Policy;
use scanseal_schemas::verdict::{Code, NoteCode};
use walkdir::WalkDir;

use crate::lab::project;

fn files(folders: &[&str], extension: &str) -> Vec<(std::path::PathBuf, String)> {
    let entries =
        folders.iter().flat_map(|folder| WalkDir::new(project(folder))).map(|entry| entry.unwrap().into_path());
    let chosen = entries.filter(|path| path.extension().is_some_and(|own| own == extension));
    chosen.map(|path| (path.clone(), fs::read_to_string(path).unwrap())).collect()
}

fn pages() -> Vec<(std::path::PathBuf, String)> {
    files(&["docs", "README.md", "SECURITY.md"], "md")
}

#[test]
fn every_code_has_its_cause_and_its_remedy() {
    let page = fs::read_to_string(project("docs/reasons.md")).unwrap();
    let filled_cells = |code: &str| {
        let row = page.lines().find(|line| line.starts_with(&format!("| `{code}` |"))).unwrap_or_default();
        row.split('|').filter(|cell| !cell.trim().is_empty()).count()
    };
    Code::ALL.iter().for_each(|code| assert_eq!(filled_cells(code.as_str()), 3, "{code}"));
    NoteCode::ALL.iter().for_each(|code| assert_eq!(filled_cells(code.as_str()), 2, "{code}"));
}

#[test]
fn every_test_that_security_md_names_exists() {
    let crates = ["cli", "ledger", "remote", "scanners", "schemas", "signer", "verifier"];
    let source: String = files(&crates, "rs").into_iter().map(|(_, text)| text).collect();
    let page = fs::read_to_string(project("SECURITY.md")).unwrap();
    let last_cells = page.lines().filter_map(|line| line.strip_suffix("` |")?.rsplit_once(" | "));
    let names: Vec<_> = last_cells.flat_map(|(_, cell)| cell.split(", ")).map(|name| name.trim_matches('`')).collect();
    assert!(names.len() > 10);
    names.iter().for_each(|name| assert!(source.contains(&format!("fn {name}()")), "no test {name}"));
}

#[test]
fn every_link_leads_somewhere() {
    for (path, text) in pages() {
        let targets = text.split("](").skip(1).filter_map(|rest| rest.split([')', '#']).next());
        for target in targets.filter(|target| !target.contains("://")) {
            assert!(path.with_file_name(target).exists(), "{}: {target}", path.display());
        }
    }
}

#[test]
fn every_policy_example_is_valid() {
    let mut examples = 0;
    for (path, text) in pages() {
        let blocks = text.split("```toml\n").skip(1).filter_map(|rest| rest.split("```").next());
        // An example with a key or a fingerprint left out cannot be parsed.
        for block in blocks.filter(|block| !block.contains('…') && !block.contains("...")) {
            let whole = if block.contains("version = 1") { block.into() } else { format!("version = 1\n{block}") };
            Policy::parse(&whole).unwrap_or_else(|why| panic!("{}: {why}", path.display()));
            examples += 1;
        }
    }
    assert!(examples > 2);
}
