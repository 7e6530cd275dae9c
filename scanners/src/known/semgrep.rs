//! semgrep: many languages, with rules that the user chooses.

use std::io::Read as _;

use scanseal_schemas::receipt::{BoundFile, Contents};
use serde::Deserialize;

use super::{Configuration, FileList, Meaning, Notice, PLAIN, Profile};
use crate::Place;
use crate::json::{self, Text};
use crate::place::Form;

#[rustfmt::skip]
pub(super) static PROFILE: Profile = Profile {
    name: "semgrep",
    aliases: &["semgrep-oss", "semgrep-pro", "semgrep-ce", "pysemgrep"],
    reads: &[
        "**/*.py", "**/*.js", "**/*.jsx", "**/*.mjs", "**/*.cjs", "**/*.ts", "**/*.tsx", "**/*.go", "**/*.java",
        "**/*.kt", "**/*.scala", "**/*.rb", "**/*.php", "**/*.c", "**/*.cs", "**/*.rs", "**/*.swift", "**/*.tf",
    ],
    // Left to itself it skips tests, vendored code and large files, and puts the rule file's path in rule ids.
    command: &[
        "semgrep", "scan", "--metrics", "off", "--disable-version-check", "--config", "p/default",
        "--x-ignore-semgrepignore-files", "--no-git-ignore", "--max-target-bytes", "0", "--no-rewrite-rule-ids",
        "--sarif", "-o", "{sarif}", "--json-output", "{out}/semgrep.json", "{scope}",
    ],
    install: "pipx install semgrep",
    form: Form::Path,
    lists_its_rules: true,
    meaning_of,
    file_list: Some(file_list),
    outage_pattern: Some(r"^(\[ERROR\] )?Failed to download config\w* from \S+ HTTP (429|50[0234])\b"),
    configuration: &[Configuration::anywhere(1, ".semgrepignore")],
    ..PLAIN
};

/// The longest path that a system allows.
const PATH_BYTES: usize = 4096;

/// It names a file only in the message: "Syntax error at line PATH:2:\n …" or "Timeout when running RULE on PATH:\n …".
fn meaning_of(notice: Notice) -> Meaning {
    let Some(rest) = notice.text.strip_prefix(notice.id.as_bytes()).filter(|_| !notice.id.starts_with("Rule ")) else {
        return Notice::plain_meaning(notice);
    };
    let places = if let Some(located) = rest.strip_prefix(b" at line ") {
        possible_names(located).filter_map(without_line).map(Place::of_path).collect()
    } else if let Some(named) = rest.strip_prefix(b" when running ").and_then(after_rule) {
        possible_names(named).map(Place::of_path).collect()
    } else {
        Vec::new()
    };
    if places.is_empty() { Notice::plain_meaning(notice) } else { Meaning::Unparsed(places) }
}

/// A name may itself hold the `:\n` that ends it, so each such place is a possible end.
fn possible_names(text: &[u8]) -> impl Iterator<Item = &[u8]> {
    let ends = text.windows(3).take(PATH_BYTES).enumerate().filter(|(_, window)| window == b":\n ");
    ends.map(|(end, _)| &text[..end])
}

fn without_line(name: &[u8]) -> Option<&[u8]> {
    let colon = name.iter().rposition(|&byte| byte == b':')?;
    name[colon + 1..].iter().all(u8::is_ascii_digit).then(|| &name[..colon])
}

fn after_rule(text: &[u8]) -> Option<&[u8]> {
    text.windows(4).position(|window| window == b" on ").map(|at| &text[at + 4..])
}

#[derive(Deserialize)]
struct Output {
    paths: Option<Paths>,
    #[serde(default)]
    errors: Vec<Named>,
}

#[derive(Deserialize)]
struct Paths {
    scanned: Vec<Text>,
    #[serde(default)]
    skipped: Vec<Named>,
}

#[derive(Deserialize)]
struct Named {
    path: Option<Text>,
}

/// Reads what `--json-output` wrote. Other JSON is no list.
fn file_list(file: &BoundFile, contents: &dyn Contents) -> Result<Option<FileList>, String> {
    match json::parse(file, contents, "semgrep's JSON") {
        Ok(Output { paths: Some(paths), errors }) => {
            let skipped = paths.skipped.into_iter().chain(errors).filter_map(|entry| entry.path);
            Ok(Some(FileList {
                scanned: paths.scanned.into_iter().map(|path| Place::of_path(path.0)).collect(),
                skipped: skipped.map(|path| Place::of_path(path.0)).collect(),
            }))
        }
        Err(why) if starts_like_its_json(file, contents) => Err(why),
        _ => Ok(None),
    }
}

fn starts_like_its_json(file: &BoundFile, contents: &dyn Contents) -> bool {
    let mut start = Vec::new();
    let is_read = contents.open(file).and_then(|bytes| bytes.take(64).read_to_end(&mut start)).is_ok();
    let start: String = String::from_utf8_lossy(&start).split_whitespace().collect();
    !is_read || (start.starts_with(r#"{"version":"#) && start.contains(r#","results":"#))
}
