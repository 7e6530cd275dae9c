//! The kinds of code that no chosen scanner reads.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;
use scanseal_ledger::scope::class_of;
use scanseal_schemas::manifest::SourceClass;
use scanseal_schemas::policy::Patterns;
use scanseal_schemas::{RepoPath, kinds};
use serde::Serialize;

use super::Scanner;
use super::glob::{literal, samples};
use super::survey::{File, Survey};

pub(super) struct Exclusions {
    pub(super) kinds: Vec<Kind>,
    /// What a scanner reads and an exclusion would hide, as `**/*.dev` hides `Dockerfile.dev`.
    pub(super) taken_back: Vec<String>,
}

#[derive(Clone, Serialize)]
pub(super) struct Kind {
    pub(super) pattern: String,
    /// 0 if only recent history has any.
    pub(super) files: usize,
    /// Whether it is known to be code, and not merely unknown.
    pub(super) is_code: bool,
    /// The programs that its scripts name in their first lines.
    pub(super) interpreters: BTreeSet<String>,
}

/// A pattern that could exclude a file, and paths that stand for all that it matches.
struct Candidate {
    pattern: String,
    samples: Vec<RepoPath>,
}

impl Exclusions {
    pub(super) fn find(survey: &Survey, scanners: &[Scanner]) -> Result<Self> {
        let is_handled = |file: &File| {
            scanners.iter().any(|scanner| scanner.reads(file) || scanner.definition.is_configured_by(&file.path))
        };
        let mut kinds = BTreeMap::new();
        let mut excluded_samples = BTreeSet::new();
        for file in survey.files.iter().filter(|file| file.is_admitted() && file.may_be_code() && !is_handled(file)) {
            let Candidate { pattern, samples } = widest_safe_pattern(&file.path, scanners);
            excluded_samples.extend(samples);
            let empty = Kind { pattern: pattern.clone(), files: 0, is_code: false, interpreters: BTreeSet::new() };
            let kind = kinds.entry(pattern).or_insert(empty);
            kind.files += usize::from(file.is_present);
            kind.is_code |= file.interpreter.is_some() || class_of(&file.path) == SourceClass::Code;
            kind.interpreters.extend(file.interpreter.clone());
        }
        let excluded = Patterns::try_from(Vec::from_iter(kinds.keys().cloned()))?;
        let mut taken_back = BTreeSet::new();
        for scanner in scanners {
            taken_back.extend(hidden_from(scanner, &excluded, &excluded_samples, survey)?);
        }
        Ok(Self { kinds: kinds.into_values().collect(), taken_back: taken_back.into_iter().collect() })
    }
}

/// The file's whole kind, else the pattern by which a scanner skips it, else its own path.
fn widest_safe_pattern(path: &RepoPath, scanners: &[Scanner]) -> Candidate {
    let skipping = scanners.iter().filter_map(|scanner| scanner.definition.rule.exclude.matching(path)).map(|glob| {
        Candidate { pattern: glob.into(), samples: samples(glob, "x").into_iter().map(RepoPath::new).collect() }
    });
    let is_read = |sample: &RepoPath| scanners.iter().any(|scanner| scanner.definition.rule.takes(sample));
    let safe = kind_of(path).into_iter().chain(skipping).find(|candidate| !candidate.samples.iter().any(is_read));
    safe.unwrap_or_else(|| Candidate { pattern: literal(path.as_bytes()), samples: vec![path.clone()] })
}

/// A kind is an extension, or a name if there is none. An extension of data, as in an executable `a.json`, is too wide.
fn kind_of(path: &RepoPath) -> Option<Candidate> {
    let name = path.file_name();
    let by_name = Candidate { pattern: format!("**/{}", literal(name)), samples: vec![RepoPath::new(name)] };
    let extension = match name.iter().rposition(|&byte| byte == b'.') {
        Some(dot @ 1..) if dot + 1 < name.len() => &name[dot..],
        _ => return Some(by_name),
    };
    let within = |folder: &[u8], folder_glob: &str| Candidate {
        pattern: format!("{folder_glob}*{}", literal(extension)),
        samples: vec![RepoPath::new([folder, b"x", extension].concat())],
    };
    let anywhere = within(b"", "**/");
    let in_its_folder = within(path.folder(), &literal(path.folder()));
    let is_code = |candidate: &Candidate| !candidate.samples.iter().any(kinds::holds_only_data);
    // `a.sh`, `.github/workflows/a.yml` and `CMakeLists.txt` are each code for another reason.
    [anywhere, in_its_folder, by_name].into_iter().find(is_code)
}

/// The patterns for `include` that give a scanner back what `excluded` hides from it, today or in a later change.
fn hidden_from(
    scanner: &Scanner,
    excluded: &Patterns,
    excluded_samples: &BTreeSet<RepoPath>,
    survey: &Survey,
) -> Result<Vec<String>> {
    let is_hidden = |path: &RepoPath| excluded.matches(path) && scanner.definition.rule.takes(path);
    let known = survey.files.iter().filter(|file| scanner.reads(file) && is_hidden(&file.path));
    let known: Vec<_> = known.map(|file| file.path.clone()).collect();
    if scanner.globs().is_empty() {
        return Ok(known.iter().map(|path| literal(path.as_bytes())).collect());
    }
    let mut patterns = Vec::new();
    for glob in scanner.globs() {
        let own = Patterns::try_from(vec![glob.clone()])?;
        let possible = excluded_samples.iter().flat_map(|sample| blends(glob, sample)).filter(is_hidden);
        let hidden: Vec<_> = possible.chain(known.iter().cloned()).filter(|path| own.matches(path)).collect();
        // `include` beats every exclusion, so the whole glob would also bring back files that the scanner skips.
        if survey.files.iter().any(|file| own.matches(&file.path) && !scanner.reads(file)) {
            patterns.extend(hidden.iter().map(|path| format!("**/{}", literal(path.file_name()))));
        } else if !hidden.is_empty() {
            patterns.push(glob.clone());
        }
    }
    Ok(patterns)
}

/// Paths that are partly like a glob and partly like a sample: of `**/Dockerfile.*` and `x.sh`, `Dockerfile.sh`.
fn blends(glob: &str, sample: &RepoPath) -> Vec<RepoPath> {
    let name = String::from_utf8_lossy(sample.file_name());
    let extension = name.rsplit('.').next().unwrap_or_default();
    let filled = ["x", extension, &name].into_iter().flat_map(|filling| samples(glob, filling));
    let in_each_folder = |path: String| [[sample.folder(), path.as_bytes()].concat(), path.into_bytes()];
    filled.flat_map(in_each_folder).map(RepoPath::new).collect()
}
