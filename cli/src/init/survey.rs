//! The files that the repository has, and those that its recent merges changed.

use std::collections::BTreeMap;

use anyhow::Result;
use scanseal_ledger::scope::{Git, Object, class_of};
use scanseal_schemas::manifest::{Mode, SourceClass};
use scanseal_schemas::policy::POLICY_FOLDER;
use scanseal_schemas::{RepoPath, kinds};
use scanseal_verifier::command::tell;

/// Twice what the advice suggests replaying, since a rebased pull request lands as several commits.
const RECENT_COMMITS: usize = 200;
/// A larger file is not read to see whether it is a script. If it is one, a change to it is refused.
const LARGEST_SCRIPT: u64 = 1 << 20;

pub(super) struct Survey {
    pub(super) files: Vec<File>,
    /// Whether there is, or recently was, a symlink or a submodule.
    pub(super) has_links: bool,
}

pub(super) struct File {
    pub(super) path: RepoPath,
    /// False if only recent history has it.
    pub(super) is_present: bool,
    is_executable: bool,
    /// The program that its first line names, as `python3` in `#!/usr/bin/env python3`.
    pub(super) interpreter: Option<String>,
}

impl Survey {
    /// `coming` are the files that adopting scanseal adds or edits.
    pub(super) fn of(git: &Git, coming: &[&str]) -> Result<Self> {
        let mut objects = Vec::new();
        if let Some(head) = git.find_commit("HEAD")? {
            git.walk(head.revision.tree, |path, object| {
                objects.push((path, object, true));
                Ok(())
            })?;
            match recently_written(git) {
                Ok(recent) => objects.extend(recent.into_iter().map(|(path, object)| (path, object, false))),
                Err(error) => tell(format_args!("looking only at today's files, since {error:#}")),
            }
        }
        let has_links = objects.iter().any(|(_, object, _)| !object.mode.is_file());
        let mut files = BTreeMap::new();
        for (path, object, is_present) in objects.into_iter().filter(|(_, object, _)| object.mode.is_file()) {
            let file = files.entry(path.clone()).or_insert(File::plain(path, is_present));
            file.is_executable |= object.mode == Mode::EXECUTABLE;
            if file.interpreter.is_none() && file.is_admitted() && class_of(&file.path) != SourceClass::Code {
                // A partial clone may lack the content. The file then counts as no script, which excludes less.
                let content = git.blob(object.id, LARGEST_SCRIPT).ok().flatten();
                file.interpreter = content.as_deref().and_then(interpreter_of);
            }
        }
        for path in coming.iter().map(|&path| RepoPath::new(path)) {
            files.entry(path.clone()).or_insert(File::plain(path, true));
        }
        Ok(Self { files: files.into_values().collect(), has_links })
    }
}

impl File {
    fn plain(path: RepoPath, is_present: bool) -> Self {
        Self { path, is_present, is_executable: false, interpreter: None }
    }

    /// False for what every policy excludes by default.
    pub(super) fn is_admitted(&self) -> bool {
        !matches!(class_of(&self.path), SourceClass::Prose | SourceClass::Image | SourceClass::Font)
            && !self.path.as_bytes().starts_with(POLICY_FOLDER.as_bytes())
    }

    /// Whether `unassigned = "refuse-code"` refuses it when no scanner answers for it.
    pub(super) fn may_be_code(&self) -> bool {
        self.is_executable || self.interpreter.is_some() || !kinds::holds_only_data(&self.path)
    }
}

/// Each version of a file that the branch's last commits wrote.
fn recently_written(git: &Git) -> Result<Vec<(RepoPath, Object)>> {
    let limit = format!("--max-count={RECENT_COMMITS}");
    let selection = ["log", "--first-parent", "-m", &limit, "--ignore-submodules=none", "--no-relative"];
    let layout = ["--format=", "--raw", "-z", "--no-abbrev", "--no-renames", "--no-show-signature", "HEAD", "--"];
    let listing = git.ask(&[&selection[..], &layout].concat())?.unwrap_or_default();
    let fields: Vec<_> = listing.split('\0').collect();
    let written = |record: &[&str]| {
        // As in `:100644 100755 OLD-ID NEW-ID M`, and then the path.
        let [_, mode, _, id, status] = record[0].split(' ').collect::<Vec<_>>()[..] else { return None };
        let object = Object { mode: Mode(u32::from_str_radix(mode, 8).ok()?), id: id.parse().ok()? };
        // A name that is not UTF-8 did not survive the listing.
        let is_usable = status != "D" && !record[1].contains(char::REPLACEMENT_CHARACTER);
        is_usable.then(|| (RepoPath::new(record[1]), object))
    };
    Ok(fields.chunks_exact(2).filter_map(written).collect())
}

fn interpreter_of(content: &[u8]) -> Option<String> {
    let content = content.strip_prefix("\u{feff}".as_bytes()).unwrap_or(content);
    let line = content.strip_prefix(b"#!")?.split(|&byte| byte == b'\n').next()?;
    let line = String::from_utf8_lossy(line);
    let mut programs = line.split_whitespace().filter_map(|word| word.rsplit('/').next());
    let program = programs.find(|word| *word != "env" && !word.starts_with('-') && !word.contains('='));
    // It goes into a comment of the policy.
    let is_plain =
        |name: &&str| (1..=20).contains(&name.len()) && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '.');
    Some(program.filter(is_plain).unwrap_or("an unknown program").into())
}
