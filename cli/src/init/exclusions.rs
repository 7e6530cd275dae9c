//! The kinds of committed file that no chosen scanner reads.

use std::collections::BTreeMap;

use anyhow::Result;
use scanseal_ledger::scope::{Git, Rules, class_of};
use scanseal_schemas::manifest::{Mode, SourceClass};
use scanseal_schemas::policy::{Patterns, Policy, ScannerRule};
use scanseal_schemas::{RULES_VERSION, RepoPath};
use serde::Serialize;

use super::Scanner;

pub(super) struct Exclusions {
    pub(super) kinds: Vec<Kind>,
    /// The scanners' own patterns that an exclusion would hide, as `**/*.yml` hides the workflows.
    pub(super) taken_back: Vec<&'static str>,
}

#[derive(Clone, Serialize)]
pub(super) struct Kind {
    pub(super) pattern: String,
    pub(super) files: usize,
    pub(super) is_code: bool,
}

impl Exclusions {
    /// `workflow` is about to be committed too.
    pub(super) fn find(git: &Git, scanners: &[Scanner], workflow: &str) -> Result<Self> {
        let mut policy = Policy::default();
        policy.scanners = scanners.iter().map(rule_of).collect::<Result<_>>()?;
        let rules = Rules::new(RULES_VERSION, &policy, scanseal_scanners::is_configuration);
        let mut kinds = BTreeMap::new();
        let mut count = |path: RepoPath, mode| {
            if rules.exclusion(&path, mode).is_none() && !policy.scanners.iter().any(|rule| rule.takes(&path)) {
                let (pattern, is_code) = (pattern_for(&path), class_of(&path) == SourceClass::Code);
                kinds.entry(pattern.clone()).or_insert(Kind { pattern, files: 0, is_code }).files += 1;
            }
        };
        count(RepoPath::new(workflow), Mode::FILE);
        if let Some(head) = git.find_commit("HEAD")? {
            git.walk(head.revision.tree, |path, object| {
                count(path, object.mode);
                Ok(())
            })?;
        }
        let excluded = Patterns::try_from(kinds.keys().cloned().collect::<Vec<_>>())?;
        let is_hidden = |glob: &&str| excluded.matches(&RepoPath::new(glob.replace("**/", "").replace('*', "x")));
        let mut taken_back: Vec<_> =
            scanners.iter().flat_map(|scanner| scanner.profile.reads).copied().filter(is_hidden).collect();
        taken_back.sort_unstable();
        taken_back.dedup();
        Ok(Self { kinds: kinds.into_values().collect(), taken_back })
    }
}

fn rule_of(scanner: &Scanner) -> Result<ScannerRule> {
    let patterns = |globs: &[&str]| Patterns::try_from(globs.iter().map(|&glob| glob.to_owned()).collect::<Vec<_>>());
    let paths = Some(patterns(scanner.profile.reads)?).filter(|paths| !paths.is_empty());
    Ok(ScannerRule { paths, exclude: patterns(scanner.skips())?, ..ScannerRule::strict(&scanner.name) })
}

/// A kind is an extension. A file with none goes by its name, and so does a list of dependencies, to be seen.
fn pattern_for(path: &RepoPath) -> String {
    let name = path.file_name();
    match name.iter().rposition(|&byte| byte == b'.') {
        Some(dot @ 1..) if dot + 1 < name.len() && class_of(path) != SourceClass::Dependencies => {
            format!("**/*{}", literal(&name[dot..]))
        }
        _ => format!("**/{}", literal(name)),
    }
}

fn literal(name: &[u8]) -> String {
    let mut glob = String::new();
    for chunk in name.utf8_chunks() {
        for character in chunk.valid().chars() {
            glob.extend(r"\*?[]{}".contains(character).then_some('\\'));
            glob.push(character);
        }
        // TOML cannot spell a byte that is not UTF-8, so this stands for any one byte but printable ASCII.
        glob += &"[! -~]".repeat(chunk.invalid().len());
    }
    glob
}
