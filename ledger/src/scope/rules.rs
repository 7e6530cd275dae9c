//! Which changed files a scanner must cover. Everything is admitted unless a named rule says otherwise.

use scanseal_schemas::RepoPath;
use scanseal_schemas::manifest::{Mode, SourceClass, rule};
use scanseal_schemas::policy::{POLICY_PATH, Policy};

use super::class_of;

/// Given a rules version and the policy's scanners, whether a path configures a scanner.
type IsConfiguration = fn(u32, &[&str], &RepoPath) -> bool;

/// The built-in rules of one version, with a policy's own.
pub struct Rules<'a> {
    version: u32,
    pub(super) policy: &'a Policy,
    scanners: Vec<&'a str>,
    is_configuration: IsConfiguration,
}

impl<'a> Rules<'a> {
    /// `is_configuration` is what the known scanners say of their own files.
    pub fn new(version: u32, policy: &'a Policy, is_configuration: IsConfiguration) -> Self {
        let scanners = policy.scanners.iter().map(|scanner| scanner.name.as_str()).collect();
        Self { version, policy, scanners, is_configuration }
    }

    pub(super) fn version(&self) -> u32 {
        self.version
    }

    pub(super) fn is_configuration(&self, path: &RepoPath) -> bool {
        (self.is_configuration)(self.version, &self.scanners, path)
    }

    /// The rule that excludes a file, if one does. No policy can take back the first four.
    pub fn exclusion(&self, path: &RepoPath, mode: Mode) -> Option<String> {
        let scope = &self.policy.scope;
        match mode {
            Mode::SYMLINK => Some(rule::SYMLINK.into()),
            Mode::SUBMODULE => Some(rule::SUBMODULE.into()),
            _ if path.as_bytes() == POLICY_PATH.as_bytes() => Some(rule::POLICY.into()),
            _ if self.is_configuration(path) => Some(rule::SCANNER_CONFIGURATION.into()),
            _ if scope.include.matches(path) => None,
            _ => match class_of(path) {
                class @ (SourceClass::Prose | SourceClass::Image | SourceClass::Font) => {
                    Some(format!("default:{class}"))
                }
                _ => scope.exclude.matching(path).map(|pattern| format!("policy:{pattern}")),
            },
        }
    }
}
