//! Which added files are deleted ones under a new name.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

use scanseal_schemas::manifest::Entry;
use scanseal_schemas::{ObjectId, RepoPath};

use super::configuration::folders_above;
use super::{Error, Git, Object};

/// As in git, a file was renamed if at least half of its lines stayed.
const LEAST_SIMILARITY: f64 = 0.5;
/// Past this many, only files of the same name or content are matched.
const MOST_COMPARISONS: usize = 100_000;

#[doc(hidden)]
impl Git {
    /// For each of `added` that was renamed, the one of `deleted` that it was. No deleted file is used twice.
    pub fn renames(&self, added: &[&Entry], deleted: &[&Entry]) -> Result<BTreeMap<RepoPath, RepoPath>, Error> {
        let outline =
            |path, blob, text: Option<Vec<u8>>| Outline { path, blob, lines: line_hashes(&text.unwrap_or_default()) };
        let olds = deleted.iter().map(|entry| Ok(outline(&entry.path, entry.old_blob, self.old_text(entry)?)));
        let olds = olds.collect::<Result<Vec<_>, Error>>()?;
        let news = added.iter().map(|entry| Ok(outline(&entry.path, entry.blob, self.text(entry)?)));
        let news = news.collect::<Result<Vec<_>, Error>>()?;

        let mut renames = BTreeMap::new();
        match_within(&olds, &news, |file| (file.blob, file.path.file_name()), &mut renames);
        match_within(&olds, &news, |file| file.blob, &mut renames);
        match_within(&olds, &news, |file| file.path.file_name(), &mut renames);
        match_within(&olds, &news, |_| (), &mut renames);
        Ok(renames)
    }

    /// The files of the base in the folders that a rename leaves. A scanner's settings there no longer apply.
    pub fn left_behind(
        &self,
        old: &RepoPath,
        new: &RepoPath,
        base: ObjectId,
    ) -> Result<Vec<(RepoPath, Object)>, Error> {
        let mut files = Vec::new();
        for folder in folders_above(old).filter(|folder| !new.as_bytes().starts_with(folder)) {
            files.extend(self.files_in(base, folder)?);
        }
        Ok(files)
    }
}

struct Outline<'a> {
    path: &'a RepoPath,
    blob: Option<ObjectId>,
    /// Sorted.
    lines: Vec<u64>,
}

/// Of the files that are still unmatched, matches the most similar ones within each group.
fn match_within<'a, Group: std::hash::Hash + Eq>(
    olds: &'a [Outline<'a>],
    news: &'a [Outline<'a>],
    group_of: impl Fn(&'a Outline<'a>) -> Group,
    renames: &mut BTreeMap<RepoPath, RepoPath>,
) {
    let mut used: HashSet<_> = renames.values().cloned().collect();
    let mut groups = HashMap::<_, (Vec<_>, Vec<_>)>::new();
    for old in olds.iter().filter(|old| !used.contains(old.path)) {
        groups.entry(group_of(old)).or_default().0.push(old);
    }
    for new in news.iter().filter(|new| !renames.contains_key(new.path)) {
        groups.entry(group_of(new)).or_default().1.push(new);
    }
    for (olds, news) in groups.values().filter(|(olds, news)| olds.len() * news.len() <= MOST_COMPARISONS) {
        let pairs = olds.iter().flat_map(|old| news.iter().map(move |new| (similarity(old, new), old.path, new.path)));
        let mut pairs: Vec<_> = pairs.filter(|(similarity, ..)| *similarity >= LEAST_SIMILARITY).collect();
        pairs.sort_by(|a, b| b.0.total_cmp(&a.0));
        for (_, old, new) in pairs {
            if !renames.contains_key(new) && used.insert(old.clone()) {
                renames.insert(new.clone(), old.clone());
            }
        }
    }
}

/// White space and blank lines aside.
fn line_hashes(text: &[u8]) -> Vec<u64> {
    let lines = text.split(|&byte| byte == b'\n').map(<[u8]>::trim_ascii).filter(|line| !line.is_empty());
    let mut hashes: Vec<_> = lines.map(|line| BuildHasherDefault::<DefaultHasher>::new().hash_one(line)).collect();
    hashes.sort_unstable();
    hashes
}

/// The share of the longer file's lines that both have.
fn similarity(old: &Outline, new: &Outline) -> f64 {
    if old.blob == new.blob {
        return 1.0;
    }
    let mut olds = old.lines.iter().peekable();
    let is_kept = |line: &&u64| {
        while olds.next_if(|old| old < line).is_some() {}
        olds.next_if_eq(line).is_some()
    };
    new.lines.iter().filter(is_kept).count() as f64 / old.lines.len().max(new.lines.len()).max(1) as f64
}
