//! Finds wanted lines in what a shell printed, behind whatever the viewer put before them.

use std::sync::LazyLock;

use regex::Regex;

use super::index::{FileId, Index, LineId};
use crate::text::{pattern, uncoloured};

/// A file's name may itself hold something like `-2-`, so a few ends of the name are tried.
const PREFIXES_TRIED: usize = 4;

/// `cat -n`, `nl`, `grep -n`, `rg --column`, `awk`, `bat` and the like.
static NUMBER: LazyLock<Regex> = LazyLock::new(|| pattern(r"^\s*(?:L|[Ll]ine )?[0-9]+(?::[0-9]+:|\s*[|│→]|[:.)\-\s])"));
/// What `grep -rn` puts between the name and a matching or a neighbouring line.
static AFTER_NAME: LazyLock<Regex> = LazyLock::new(|| pattern(r":[0-9]+:(?:[0-9]+:)?|-[0-9]+-|:"));
/// `head`, `git diff`, `rg --heading` and hand-written loops announce a file on a line of its own.
static HEADING: LazyLock<Regex> = LazyLock::new(|| pattern(r"^[=#+*>\- ]*(?:(?i:file): ?)?(\S.*?)[=#*<:\- ]*$"));
/// A heading that a listing or a comment would not have.
static BANNER: LazyLock<Regex> = LazyLock::new(|| pattern(r"^(?:==|---|\+\+\+|###|>>>|\*\*\*|(?i:file):)"));
static PATH: LazyLock<Regex> = LazyLock::new(|| pattern(r"^[\w.@/-]*[./][\w-]+:?$"));
static CUT: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?:…|\.\.\.) ?[0-9]+ (?:tokens|chars|lines \([0-9]+ bytes\)) truncated ?(?:…|\.\.\.)"));

pub(super) enum Printed {
    Line {
        id: LineId,
        origin: Origin,
    },
    /// The name of a wanted file, alone on its line.
    Heading {
        file: FileId,
        is_banner: bool,
    },
    /// What may be the heading of a file that is not wanted.
    OtherHeading,
    /// Some of the output is missing here.
    Cut,
    Other,
}

/// Which file the line's own prefix names.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Origin {
    Unnamed,
    File(FileId),
}

/// Each line of the output that is not blank.
pub(super) fn printed(output: &str, folder: &str, index: &Index) -> Vec<Printed> {
    let output = uncoloured(output);
    let mut printed = Vec::new();
    for piece in CUT.split(&output) {
        printed.extend(piece.split(['\n', '\r']).filter_map(|line| recognise(line, folder, index)));
        printed.push(Printed::Cut);
    }
    printed.pop();
    printed
}

fn recognise(line: &str, folder: &str, index: &Index) -> Option<Printed> {
    let unnumbered = NUMBER.find(line).map(|number| &line[number.end()..]);
    if let Some(id) = content(line, index).or_else(|| content(unnumbered?, index)) {
        return Some(Printed::Line { id, origin: Origin::Unnamed });
    }
    if matches!(unnumbered.unwrap_or(line).trim(), "" | "+") {
        return None;
    }
    for separator in AFTER_NAME.find_iter(line).take(PREFIXES_TRIED) {
        if let Some(id) = content(&line[separator.end()..], index)
            && let Some(file) = index.file_named(folder, &line[..separator.start()])
        {
            return Some(Printed::Line { id, origin: Origin::File(file) });
        }
    }
    let name = HEADING.captures(line).and_then(|heading| heading.get(1));
    let is_banner = BANNER.is_match(line);
    Some(match name.and_then(|name| index.file_named(folder, name.as_str())) {
        Some(file) => Printed::Heading { file, is_banner },
        None if is_banner || name.is_some_and(|name| PATH.is_match(name.as_str())) => Printed::OtherHeading,
        None => Printed::Other,
    })
}

/// The line itself, an added line of a diff, or a line as `cat -A` ends it. A removed line is not the new content.
fn content(text: &str, index: &Index) -> Option<LineId> {
    let without_end_mark = || Some(text.strip_suffix('$')?.trim_end_matches("^M").replace("^I", ""));
    index.line(text).or_else(|| index.line(text.strip_prefix(['+', '>'])?)).or_else(|| index.line(&without_end_mark()?))
}
