//! The manual's examples are what the program prints. `SCANSEAL_BLESS=1` writes them into the pages again.
//!
//! A page puts `<!-- example: NAME -->` above a `text` block, and `cli/tests/manual/example.sh NAME` makes that text.

use std::path::Path;
use std::{env, fs};

use crate::lab::{Done, Lab, SCANSEAL, project};

pub(crate) struct Example<'a> {
    name: &'a str,
    pub(crate) shown: &'a str,
}

pub(crate) fn of(page: &str) -> impl Iterator<Item = Example<'_>> {
    page.split("<!-- example: ").skip(1).map(|rest| {
        let (name, rest) = rest.split_once(" -->\n```text\n").expect("a `text` block follows the comment");
        Example { name, shown: rest.split("```").next().unwrap() }
    })
}

impl Example<'_> {
    fn markdown(&self) -> String {
        format!("<!-- example: {} -->\n```text\n{}```", self.name, self.shown)
    }

    fn run(&self) -> String {
        let lab = Lab::empty();
        let programs = Path::new(SCANSEAL).parent().unwrap().display();
        let mut command = lab.command("sh");
        command.arg(project("cli/tests/manual/example.sh")).arg(self.name).current_dir(lab.path("repo"));
        let printed = Done::of(command.env("PATH", format!("{programs}:{}", env::var("PATH").unwrap()))).succeeds();
        assert!(!printed.stdout.is_empty(), "the example {} printed nothing: {printed:#?}", self.name);
        printed.stdout
    }
}

/// The words of a text, with ids and dates blanked, since those differ from run to run.
fn steady_words(text: &str) -> Vec<String> {
    let steady = |word: &str| {
        let shape = word.replace(|c: char| c.is_ascii_digit(), "0");
        match word.len() >= 12 && word.bytes().all(|digit| digit.is_ascii_hexdigit()) {
            true => "ID".into(),
            false if shape.starts_with("0000-00-00") => shape,
            false => word.into(),
        }
    };
    let ends_a_word = |c: char| !c.is_ascii_alphanumeric() && c != '-' && c != ':';
    let spaced = text.replace("sha256:", "sha256 ");
    let pieces = spaced.split_inclusive(ends_a_word);
    pieces
        .map(|piece| (piece, piece.trim_end_matches(ends_a_word)))
        .map(|(piece, word)| steady(word) + &piece[word.len()..])
        .collect()
}

fn check(name: &str) {
    let path = project(name);
    let page = fs::read_to_string(&path).unwrap();
    assert!(of(&page).count() > 10);
    let mut current = page.clone();
    let mut outdated = String::new();
    for example in of(&page) {
        let printed = example.run();
        if steady_words(&printed) != steady_words(example.shown) {
            let fresh = Example { shown: &printed, ..example }.markdown();
            current = current.replace(&example.markdown(), &fresh);
            outdated += &format!("{fresh}\n");
        }
    }
    if env::var_os("SCANSEAL_BLESS").is_some() {
        return fs::write(path, current).unwrap();
    }
    assert!(outdated.is_empty(), "{name} is out of date; if that is meant, run with SCANSEAL_BLESS=1:\n{outdated}");
}

#[test]
fn reasons_and_notes_are_shown_as_they_are_printed() {
    check("docs/reasons.md");
}

#[test]
fn troubles_are_shown_as_they_are_printed() {
    check("docs/troubleshooting.md");
}

#[test]
fn only_ids_and_dates_may_differ() {
    let shown = steady_words("2 files at 2026-12-29T07:22:36Z, sha256:a9dd12f3567cc370.");
    assert_eq!(shown, steady_words("2 files at 2031-01-02T11:00:09Z, sha256:5c5da050baed1608."));
    assert_ne!(shown, steady_words("3 files at 2026-12-29T07:22:36Z, sha256:a9dd12f3567cc370."));
    assert_ne!(shown, steady_words("2 files in 2026-12-29T07:22:36Z, sha256:a9dd12f3567cc370."));
}
