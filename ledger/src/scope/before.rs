//! A scope as it was at the merge base, so that findings can be compared.

use std::collections::{BTreeMap, HashMap};
use std::path::Path;

use imara_diff::{Algorithm, Diff, InternedInput};
use scanseal_schemas::manifest::{Entry, Manifest, Mode, Role};
use scanseal_schemas::{ObjectId, RepoPath};

use super::configuration::folders_above;
use super::context::Context;
use super::{Error, Git, Rules, Scope, content};

/// As in git, a file was renamed if at least half of its lines stayed.
const LEAST_SIMILARITY: f64 = 0.5;
/// Each comparison is a diff, so past this many only files of the same name or content are matched.
const MOST_COMPARISONS: usize = 100_000;

#[doc(hidden)]
impl Scope {
    /// Writes the scanner's files once more.
    pub fn write(&self, git: &Git, tree: &Path) -> Result<(), Error> {
        let mut given: Vec<_> = self.manifest.written().cloned().collect();
        content::hash_and_write(git, &mut given, Some(tree), &|_, _| {})
    }

    /// Writes what the scanner would have been given at the merge base, under the same configuration.
    pub fn write_merge_base(&self, git: &Git, rules: &Rules, tree: &Path) -> Result<Manifest, Error> {
        let context = Context::of(&self.manifest.files, rules);
        let was_given = |entry: &&Entry| match entry.role {
            Role::Admitted | Role::Context => true,
            Role::Deleted => entry.rule.is_none() || (entry.is_excluded_by_path() && context.holds(&entry.path)),
            Role::Excluded => false,
        };
        let as_it_was =
            |entry: &Entry| Entry { role: Role::Context, mode: entry.old_mode, blob: entry.old_blob, ..entry.clone() };
        let existed = self.manifest.files.iter().filter(|entry| entry.old_mode.is_some_and(Mode::is_file));
        let files: Vec<_> = existed.filter(was_given).map(as_it_was).collect();
        if let Some(entry) = files.iter().find(|entry| !entry.path.is_safe()) {
            return Err(Error::UnsafePath { path: entry.path.clone(), why: "the merge base has it" });
        }
        let mut manifest = Manifest { files, configuration: self.manifest.configuration.clone(), ..self.manifest };
        content::hash_and_write(git, &mut manifest.files, Some(tree), &|_, _| {})?;
        content::hash_and_write(git, &mut manifest.configuration, Some(tree), &|_, _| {})?;
        Ok(manifest)
    }
}

#[doc(hidden)]
impl Git {
    /// For each of `added` that was renamed, the one of `deleted` that it was. No deleted file is used twice.
    ///
    /// A file that leaves a folder with scanner settings of its own is not followed: those may have hidden a finding
    /// when it landed.
    pub fn renames(
        &self,
        added: &[&Entry],
        deleted: &[&Entry],
        base: ObjectId,
        rules: &Rules,
    ) -> Result<BTreeMap<RepoPath, RepoPath>, Error> {
        let mut candidates = self.similar_pairs(added, deleted)?;
        candidates.sort_by(|a, b| b.similarity.total_cmp(&a.similarity).then(b.keeps_name().cmp(&a.keeps_name())));
        let mut renames = BTreeMap::new();
        let mut used = std::collections::BTreeSet::new();
        for Candidate { old, new, .. } in candidates {
            if !renames.contains_key(new) && !used.contains(old) && !self.leaves_settings(old, new, base, rules)? {
                used.insert(old);
                renames.insert(new.clone(), old.clone());
            }
        }
        Ok(renames)
    }

    fn similar_pairs<'a>(&self, added: &[&'a Entry], deleted: &[&'a Entry]) -> Result<Vec<Candidate<'a>>, Error> {
        let compares_all = added.len().saturating_mul(deleted.len()) <= MOST_COMPARISONS;
        let mut by_name = HashMap::<_, Vec<_>>::new();
        let mut by_blob = HashMap::<_, Vec<_>>::new();
        for &old in deleted {
            by_name.entry(old.path.file_name()).or_default().push(old);
            by_blob.entry(old.old_blob).or_default().push(old);
        }
        let mut pairs = Vec::new();
        for new in added {
            if let Some(same) = by_blob.get(&new.blob) {
                pairs.extend(same.iter().map(|old| Candidate { old: &old.path, new: &new.path, similarity: 1.0 }));
                continue;
            }
            let Some(text) = self.text(new)? else { continue };
            let namesakes = by_name.get(new.path.file_name()).map_or(&[][..], Vec::as_slice);
            for old in if compares_all { deleted } else { namesakes } {
                let similarity = self.old_text(old)?.map_or(0.0, |old_text| similarity(&old_text, &text));
                if similarity >= LEAST_SIMILARITY {
                    pairs.push(Candidate { old: &old.path, new: &new.path, similarity });
                }
            }
        }
        Ok(pairs)
    }

    fn leaves_settings(&self, old: &RepoPath, new: &RepoPath, base: ObjectId, rules: &Rules) -> Result<bool, Error> {
        for left in folders_above(old).filter(|folder| !new.as_bytes().starts_with(folder)) {
            if self.files_in(base, left)?.iter().any(|(path, _)| rules.is_configuration(path)) {
                return Ok(true);
            }
        }
        Ok(false)
    }
}

struct Candidate<'a> {
    old: &'a RepoPath,
    new: &'a RepoPath,
    similarity: f64,
}

impl Candidate<'_> {
    fn keeps_name(&self) -> bool {
        self.old.file_name() == self.new.file_name()
    }
}

/// The share of the longer file's lines that both have, white space aside.
fn similarity(old: &[u8], new: &[u8]) -> f64 {
    fn lines(text: &[u8]) -> impl Iterator<Item = &[u8]> {
        text.split(|&byte| byte == b'\n').map(<[u8]>::trim_ascii).filter(|line| !line.is_empty())
    }
    let mut input = InternedInput::default();
    input.update_before(lines(old));
    input.update_after(lines(new));
    let kept = input.after.len() - Diff::compute(Algorithm::Myers, &input).count_additions() as usize;
    kept as f64 / input.before.len().max(input.after.len()).max(1) as f64
}
