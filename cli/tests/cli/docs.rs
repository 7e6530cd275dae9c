//! The docs keep up with the code.

use std::fs;

use scanseal_schemas::policy::Policy;
use scanseal_schemas::verdict::full::AddedNoteCode;
use scanseal_schemas::verdict::{Code, NoteCode};
use walkdir::WalkDir;

use crate::examples;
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

/// The `#anchor` that GitHub and GitLab give a heading.
fn anchor(heading: &str) -> String {
    let kept = heading.trim().chars().filter(|c| c.is_alphanumeric() || "-_ ".contains(*c));
    kept.collect::<String>().to_lowercase().replace(' ', "-")
}

/// The lines outside code blocks, where `#` starts a heading and not a comment.
fn prose(page: &str) -> impl Iterator<Item = &str> {
    let mut is_code = false;
    page.lines().filter(move |line| {
        is_code ^= line.trim_start().starts_with("```");
        !is_code
    })
}

fn anchors(page: &str) -> Vec<String> {
    let headings = prose(page).filter_map(|line| line.strip_prefix('#')?.trim_start_matches('#').strip_prefix(' '));
    let plain: Vec<_> = headings.map(anchor).collect();
    let numbered = |(at, own): (usize, &String)| match plain[..at].iter().filter(|earlier| *earlier == own).count() {
        0 => own.clone(),
        repeats => format!("{own}-{repeats}"),
    };
    plain.iter().enumerate().map(numbered).collect()
}

/// `examples.rs` checks that each example is what the program prints.
#[test]
fn every_code_has_an_example_and_a_remedy() {
    let page = fs::read_to_string(project("docs/reasons.md")).unwrap();
    let reasons: Vec<_> = Code::ALL.iter().map(|code| code.as_str()).collect();
    let released_notes = NoteCode::ALL.iter().map(|code| code.as_str());
    let notes = released_notes.chain(AddedNoteCode::ALL.iter().map(|code| code.as_str()));
    let headings = (reasons.iter().map(|&code| (code, format!("`{code}`")))).chain(
        notes.map(|code| (code, format!("`{code}`{}", if reasons.contains(&code) { " as a note" } else { "" }))),
    );
    for (code, heading) in headings {
        assert!(page.contains(&format!("[`{code}`](#{})", anchor(&heading))), "the index lacks {heading}");
        let (_, rest) = page.split_once(&format!("\n### {heading}\n")).unwrap_or_else(|| panic!("no {heading}"));
        let section = rest.split("\n##").next().unwrap();
        let shows_it = examples::of(section).any(|example| example.shown.contains(code));
        assert!(shows_it, "{heading} has no example that shows it");
        let remedy = section.split_once("\n**What to do:** ");
        assert!(remedy.is_some_and(|(_, words)| !words.trim().is_empty()), "{heading} has no remedy");
    }
}

#[test]
fn the_readme_lists_every_page() {
    let readme = fs::read_to_string(project("README.md")).unwrap();
    let (_, table) = readme.split_once("\n## Documentation\n").unwrap();
    for (path, _) in files(&["docs"], "md") {
        let name = path.file_name().unwrap().to_str().unwrap();
        assert!(table.contains(&format!("](docs/{name})")), "the README's table lacks {name}");
    }
}

#[test]
fn every_rust_example_is_a_doctest() {
    let sources: String =
        files(&["schemas/src/lib.rs", "verifier/src/lib.rs"], "rs").into_iter().map(|file| file.1).collect();
    let comments = sources.lines().filter_map(|line| line.strip_prefix("//!"));
    let visible = comments.map(|line| line.strip_prefix(' ').unwrap_or(line)).filter(|line| !line.starts_with("# "));
    let doctests = Vec::from_iter(visible).join("\n");
    let page = fs::read_to_string(project("docs/library.md")).unwrap();
    let blocks: Vec<_> = page.split("```rust\n").skip(1).filter_map(|rest| rest.split("```").next()).collect();
    assert!(blocks.len() > 3);
    blocks.iter().for_each(|block| assert!(doctests.contains(&format!("```\n{block}```")), "no doctest is:\n{block}"));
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
    let mut broken = Vec::new();
    for (path, text) in pages() {
        let links = prose(&text).flat_map(|line| line.split("](").skip(1)).filter_map(|rest| rest.split(')').next());
        for link in links.filter(|link| !link.contains("://")) {
            let (file, heading) = link.split_once('#').unwrap_or((link, ""));
            let target = if file.is_empty() { path.clone() } else { path.with_file_name(file) };
            let has_heading = || anchors(&fs::read_to_string(&target).unwrap()).iter().any(|own| own == heading);
            if !target.exists() || !(heading.is_empty() || has_heading()) {
                broken.push(format!("{}: {link}", path.display()));
            }
        }
    }
    assert!(broken.is_empty(), "{broken:#?}");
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
