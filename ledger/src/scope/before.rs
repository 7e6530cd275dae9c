//! A scope as it was at the merge base, so that findings can be compared.

use std::path::Path;

use scanseal_schemas::manifest::{Entry, Manifest, Mode, Role};

use super::context::Context;
use super::{Error, Git, Rules, Scope, content};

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
            Role::Excluded => rules.is_gone_from_the_scope(entry),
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
