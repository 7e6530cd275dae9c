//! The files with which a change could reconfigure the scanner that checks it.

use scanseal_schemas::RepoPath;

use super::{KNOWN, Profile};

const WORKFLOWS: &[u8] = b".github/workflows/";

/// A file that a scanner obeys when it finds it in the scanned folder.
#[derive(Debug)]
pub(super) struct Configuration {
    /// The rules version that first knew of it. Older receipts are checked without it.
    since: u32,
    path: &'static str,
    in_any_folder: bool,
    /// For a TOML file that also has another job: the keys of the table that holds the scanner's settings.
    shared_table: Option<&'static [&'static str]>,
}

impl Configuration {
    pub(super) const fn anywhere(since: u32, path: &'static str) -> Self {
        Self { since, path, in_any_folder: true, shared_table: None }
    }

    pub(super) const fn at_root(since: u32, path: &'static str) -> Self {
        Self { since, path, in_any_folder: false, shared_table: None }
    }

    pub(super) const fn shared(self, table: &'static [&'static str]) -> Self {
        Self { shared_table: Some(table), ..self }
    }

    /// Case is ignored, as some file systems ignore it. A workflow is code to scan, whatever it is called.
    fn matches(&self, path: &RepoPath) -> bool {
        let path = path.as_bytes();
        let (folder, name) = path.split_at(path.len().saturating_sub(self.path.len()));
        name.eq_ignore_ascii_case(self.path.as_bytes())
            && (folder.is_empty() || (self.in_any_folder && folder.ends_with(b"/")))
            && !is_workflow(path)
    }
}

fn is_workflow(path: &[u8]) -> bool {
    let path = path.to_ascii_lowercase();
    path.starts_with(WORKFLOWS) && (path.ends_with(b".yml") || path.ends_with(b".yaml"))
}

/// Whether a path is a scanner's own configuration. A file that also has another job counts only for the
/// scanners that the policy has `listed`.
pub fn is_configuration(rules_version: u32, listed: &[&str], path: &RepoPath) -> bool {
    KNOWN.iter().any(|profile| {
        let applies = |file: &Configuration| file.shared_table.is_none() || listed.contains(&profile.name);
        profile.configuration.iter().any(|file| file.since <= rules_version && file.matches(path) && applies(file))
    })
}

impl Profile {
    /// Whether the scanner takes settings from this file, which also has another job.
    pub fn shares_file(&self, path: &RepoPath) -> bool {
        self.configuration.iter().any(|file| file.shared_table.is_some() && file.matches(path))
    }

    /// Whether a shared file holds settings for the scanner. One that cannot be parsed may, so it does.
    pub fn is_configured_by(&self, content: &[u8]) -> bool {
        let mut tables = self.configuration.iter().filter_map(|file| file.shared_table);
        match toml::from_slice::<toml::Value>(content) {
            Ok(document) => tables.any(|keys| keys.iter().try_fold(&document, |table, key| table.get(key)).is_some()),
            Err(_) => tables.next().is_some(),
        }
    }
}
