//! Chooses the manifest's entries and their roles. Their digests are filled in afterwards.

use std::collections::BTreeMap;

use scanseal_schemas::manifest::{Entry, Mode, Role, SourceClass, rule};
use scanseal_schemas::policy::POLICY_PATH;
use scanseal_schemas::policy::definition::Definition;
use scanseal_schemas::{ObjectId, RepoPath};

use super::aliases::{self, Alias};
use super::links::{Exposed, Links};
use super::{Diff, Error, Git, Object, Rules, class_of};

/// Prose is often linked to under these names, which have no ending that shows what they hold.
#[rustfmt::skip]
const NAMES_FOR_PROSE: [&str; 16] = [
    ".clinerules", ".cursorrules", ".goosehints", ".roorules", ".rules", ".windsurfrules", "authors", "changelog",
    "changes", "contributing", "contributors", "history", "llms.txt", "news", "readme", "readme.txt",
];

/// Every change, and whatever a symlink turns into code.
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
    let is_link = |path: &RepoPath, new: Object| {
        new.mode == Mode::SYMLINK && (rules.uses_definitions() || !rules.is_configuration(path))
    };
    let mut selection = Selection { entries, diff, rules };
    let mut links = Links::new(git, head, rules);
    for (link, _) in diff.0.iter().filter(|(path, (_, new))| new.is_some_and(|new| is_link(path, new))) {
        links.exposed_by(link)?.into_iter().try_for_each(|exposed| selection.expose(link, exposed, Shown::Newly))?;
    }
    let aliases = if rules.uses_definitions() { aliases::of(git, diff, head, rules)? } else { Vec::new() };
    for alias in aliases {
        let (files, shown) = match alias.is_new {
            true => (links.exposed_as(&alias.name, alias.path, alias.target)?, Shown::Newly),
            false => (changed_behind(&alias, diff, rules), Shown::AsBefore),
        };
        for file in files.into_iter().filter(|file| rules.exposes(&file.name, &file.path)) {
            selection.expose(&alias.link, file, shown)?;
        }
    }
    Ok(selection.entries.into_values().collect())
}

impl Git {
    /// The names that a tree's links give a file, and under which an edit of it needs a further scan.
    #[doc(hidden)]
    pub fn exposing_names(&self, tree: ObjectId, path: &RepoPath, rules: &Rules) -> Result<Vec<RepoPath>, Error> {
        let Some(file) = self.lookup(tree, path)?.filter(|_| rules.uses_definitions()) else { return Ok(Vec::new()) };
        let mut edit = Diff::default();
        edit.0.insert(path.clone(), (Some(file), Some(file)));
        let aliases = aliases::of(self, &edit, tree, rules)?;
        let shown = aliases.iter().flat_map(|alias| changed_behind(alias, &edit, rules));
        Ok(shown.map(|file| file.name).filter(|name| rules.exposes(name, path)).collect())
    }

    /// Prose behind a link such as `bin/news` lands unscanned only while it is not executable. So an edit of it needs
    /// another scan once the other side of a merge has made it executable, as it is in `tree`.
    #[doc(hidden)]
    pub fn is_linked_prose(&self, tree: ObjectId, path: &RepoPath, rules: &Rules) -> Result<bool, Error> {
        Ok(class_of(path) == SourceClass::Prose && !self.exposing_names(tree, path, rules)?.is_empty())
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Shown {
    /// All of the file is new under the link's name.
    Newly,
    /// Only the change's edit is.
    AsBefore,
}

struct Selection<'a> {
    entries: BTreeMap<RepoPath, Entry>,
    diff: &'a Diff,
    rules: &'a Rules<'a>,
}

impl Selection<'_> {
    fn expose(&mut self, link: &RepoPath, exposed: Exposed, shown: Shown) -> Result<(), Error> {
        let old = self.diff.get(&exposed.path).map_or(Some(exposed.target), |(old, _)| old);
        let is_an_edit = shown == Shown::AsBefore && old.is_some_and(|old| old.mode.is_file());
        let Some(role) = role_of(link, &exposed, is_an_edit, self.rules)? else { return Ok(()) };
        let Exposed { name, path, target } = exposed;
        let rule = match (role, shown) {
            (Role::Admitted, Shown::Newly) => Some(rule::LINK_TARGET.to_owned()),
            (Role::Admitted, Shown::AsBefore) => None,
            _ => Some(rule::SCANNER_CONFIGURATION.to_owned()),
        };
        let is_all_new = role == Role::Admitted && shown == Shown::Newly && self.rules.uses_definitions();
        let mut linked = match self.entries.remove(&path) {
            Some(known) if known.role == Role::Admitted && is_all_new => Entry { rule, ..known },
            Some(known) if known.role == role || known.role == Role::Admitted => known,
            known => Entry {
                links: known.map(|known| known.links).unwrap_or_default(),
                ..entry(path.clone(), old, Some(target), role, rule)?
            },
        };
        linked.links.push(name);
        self.entries.insert(path, linked);
        Ok(())
    }
}

/// The added and edited files that an alias shows. Settings that are kept from every scanner stay so in a linked folder.
fn changed_behind(alias: &Alias, diff: &Diff, rules: &Rules) -> Vec<Exposed> {
    let may_be_scanned = |path: &RepoPath| {
        path.as_bytes() != POLICY_PATH.as_bytes()
            && (!rules.is_configuration(path) || rules.is_kept_only_from_owners(path))
    };
    let itself = diff.0.get_key_value(&alias.path).map(|(path, edit)| (alias.name.clone(), path, edit));
    let edits = alias.names_in(&diff.0).filter(|(_, path, _)| may_be_scanned(path)).chain(itself);
    let exposed =
        edits.filter_map(|(name, path, (_, new))| Some(Exposed { name, path: path.clone(), target: (*new)? }));
    // A link to `.` or `..` gives all that is around it a second name, and must not undo every `exclude`.
    let is_only_a_longer_name = |file: &Exposed| {
        let takes_only_the_name =
            |scanner: &Definition| scanner.rule.takes(&file.name) && !scanner.rule.takes(&file.path);
        alias.leads_up && !rules.definitions.iter().any(takes_only_the_name)
    };
    exposed.filter(|file| file.target.mode.is_file() && !is_only_a_longer_name(file) && !stays_prose(file)).collect()
}

fn stays_prose(file: &Exposed) -> bool {
    NAMES_FOR_PROSE.iter().any(|name| file.name.file_name().eq_ignore_ascii_case(name.as_bytes()))
        && class_of(&file.path) == SourceClass::Prose
        && file.target.mode != Mode::EXECUTABLE
}

/// What a link makes of a file, if anything. Settings that only other scanners must cover stay excluded, but are listed
/// with the link, so that the verifier asks for those scanners.
fn role_of(link: &RepoPath, exposed: &Exposed, is_an_edit: bool, rules: &Rules) -> Result<Option<Role>, Error> {
    let Exposed { name, path, .. } = exposed;
    if rules.is_configuration(name) && !rules.is_taken_back(name) {
        return Ok(None);
    }
    if !rules.is_configuration(path) {
        return Ok(Some(Role::Admitted));
    }
    if rules.uses_definitions() && rules.exclusion_for(None, name, Mode::FILE).is_some() && !rules.is_taken_back(name) {
        return Ok(None);
    }
    let covers = |scanner: &Definition| rules.policy.takes_through_link(scanner, name, path);
    let is_covered = rules.definitions.iter().any(covers);
    let is_hidden_from = |scanner: &Definition| scanner.rule.takes(name) && !covers(scanner);
    // Reviewers often share their settings through links, and one of them cannot be given its own.
    let is_shared = rules.is_kept_only_from_owners(path) && (name != link || rules.is_kept_only_from_owners(name));
    // No change can bring such a link and its target together, so an old pair is older than the policy. Its settings
    // must stay editable, and the verdict names them for review.
    if !is_shared && !is_an_edit && (!is_covered || rules.definitions.iter().any(is_hidden_from)) {
        let why = "it links to a scanner's configuration, which can be neither scanned nor skipped";
        return Err(Error::UnsafePath { path: link.clone(), why });
    }
    Ok(is_covered.then(|| if rules.viewer().is_some_and(covers) { Role::Admitted } else { Role::Excluded }))
}

pub(super) fn entry(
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
