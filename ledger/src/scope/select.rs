//! Chooses the manifest's entries and their roles. Their digests are filled in afterwards.

use std::collections::{BTreeMap, BTreeSet};

use scanseal_schemas::manifest::{Entry, Mode, Role, SourceClass, rule};
use scanseal_schemas::{ObjectId, RepoPath, limits};

use super::links::{Exposed, Links};
use super::{Diff, Error, Git, Object, Revisions, Rules, class_of};

/// Where scanners look for the settings of a whole repository, whichever of its files they are given.
const SETTINGS_FOLDERS: [&[u8]; 2] = [b".github/", b".github/codeql/"];

/// Every change, and whatever a changed symlink turns into code.
pub(super) fn changed(git: &Git, diff: &Diff, head: ObjectId, rules: &Rules) -> Result<Vec<Entry>, Error> {
    let mut entries = BTreeMap::new();
    for (path, &(old, new)) in &diff.0 {
        let rule = new.or(old).and_then(|object| rules.exclusion(path, object.mode));
        let role = match (new, &rule) {
            (None, _) => Role::Deleted,
            (_, Some(_)) => Role::Excluded,
            (_, None) => Role::Admitted,
        };
        entries.insert(path.clone(), entry(path.clone(), old, new, role, rule)?);
    }
    let is_link = |path: &RepoPath, new: Object| new.mode == Mode::SYMLINK && !rules.is_configuration(path);
    let mut links = Links::new(git, head, rules);
    for (link, _) in diff.0.iter().filter(|(path, (_, new))| new.is_some_and(|new| is_link(path, new))) {
        for Exposed { name, path, target } in links.exposed_by(link)? {
            if rules.is_configuration(&path) {
                let why = "it links to a scanner's configuration, which can be neither scanned nor skipped";
                return Err(Error::UnsafePath { path: link.clone(), why });
            }
            let old = diff.0.get(&path).map_or(Some(target), |&(old, _)| old);
            let mut admitted = match entries.remove(&path) {
                Some(known) if known.role == Role::Admitted => known,
                _ => entry(path.clone(), old, Some(target), Role::Admitted, Some(rule::LINK_TARGET.into()))?,
            };
            admitted.links.push(name);
            entries.insert(path, admitted);
        }
    }
    Ok(entries.into_values().collect())
}

/// Adds the unchanged files that the policy's `context` names.
pub(super) fn add_context(git: &Git, files: &mut Vec<Entry>, head: ObjectId, rules: &Rules) -> Result<(), Error> {
    let patterns = &rules.policy.scope.context;
    if patterns.is_empty() {
        return Ok(());
    }
    let changed = files.len();
    git.walk(head, |path, object| {
        let is_new = || files[..changed].binary_search_by(|entry| entry.path.cmp(&path)).is_err();
        if object.mode.is_file() && patterns.matches(&path) && !rules.is_configuration(&path) && is_new() {
            files.push(entry(path, Some(object), Some(object), Role::Context, None)?);
        }
        if files.len() > limits::CHANGED_FILES { Err(Error::TooManyFiles) } else { Ok(()) }
    })?;
    files.sort_by(|a, b| a.path.cmp(&b.path));
    Ok(())
}

/// The scanner configuration in and above the folders of the given files. It is taken from the base's tip, since
/// the author of a change chooses its merge base.
pub(super) fn configuration(
    git: &Git,
    files: &[Entry],
    revisions: &Revisions,
    rules: &Rules,
) -> Result<Vec<Entry>, Error> {
    let mut folders = BTreeSet::new();
    for file in files.iter().filter(|file| matches!(file.role, Role::Admitted | Role::Context)) {
        let folder = file.path.folder();
        let ends = (0..=folder.len()).filter(|&end| end == 0 || folder[end - 1] == b'/');
        folders.extend(ends.map(|end| &folder[..end]));
    }
    let mut found = Vec::new();
    for &folder in folders.union(&SETTINGS_FOLDERS.into()).filter(|_| !folders.is_empty()) {
        let tree = git.lookup(revisions.base.tree, &RepoPath::new(folder))?.and_then(Object::as_tree);
        for (name, object) in git.tree(tree)?.iter().filter(|(_, object)| object.mode.is_file()) {
            let path = RepoPath::new([folder, name].concat());
            if !rules.is_configuration(&path) {
                continue;
            }
            if folders.contains(&[path.as_bytes(), b"/"].concat()[..]) {
                let why = "the base has a scanner's configuration there, and the change makes it a folder";
                return Err(Error::UnsafePath { path, why });
            }
            found.push(entry(path, Some(object), Some(object), Role::Context, None)?);
        }
    }
    found.sort_by(|a, b| a.path.cmp(&b.path));
    Ok(found)
}

fn entry(
    path: RepoPath,
    old: Option<Object>,
    new: Option<Object>,
    role: Role,
    rule: Option<String>,
) -> Result<Entry, Error> {
    if new.is_some() && !path.is_safe() {
        return Err(Error::UnsafePath { path, why: "it has a part that is empty, `.`, `..` or `.git`" });
    }
    let is_file = new.or(old).is_some_and(|object| object.mode.is_file());
    Ok(Entry {
        class: if is_file { class_of(&path) } else { SourceClass::Link },
        path,
        role,
        rule,
        links: Vec::new(),
        old_mode: old.map(|object| object.mode),
        old_blob: old.map(|object| object.id),
        mode: new.map(|object| object.mode),
        blob: new.map(|object| object.id),
        size: None,
        sha256: None,
        blake3: None,
    })
}
