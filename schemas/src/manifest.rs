//! The manifest: every file of a change, and what a scanner is to do with it.

use std::fmt;
use std::str::FromStr;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Blake3, Invalid, ObjectId, RepoPath, Sha256};

words! {
    /// The version of the manifest's format.
    ManifestFormat {
        V1 = "scanseal.manifest/v1",
    }
}

/// The same bytes for the same commits and rules.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Manifest {
    pub schema: ManifestFormat,
    /// The version of the built-in rules that gave each file its class and role.
    pub rules: u32,
    /// Every change, and the context files, sorted by path.
    pub files: Vec<Entry>,
    /// Scanner configuration that is written beside the files, as the base has it.
    pub configuration: Vec<Entry>,
}

impl Manifest {
    /// The entry for a path.
    pub fn entry(&self, path: &RepoPath) -> Option<&Entry> {
        self.files.binary_search_by(|entry| entry.path.cmp(path)).ok().map(|index| &self.files[index])
    }

    /// The same, but the base's version of a configuration file, since that is the one that a scanner is given.
    #[doc(hidden)]
    pub fn given_entry(&self, path: &RepoPath) -> Option<&Entry> {
        let configuration = self.configuration.binary_search_by(|entry| entry.path.cmp(path)).ok();
        configuration.map(|index| &self.configuration[index]).or_else(|| self.entry(path))
    }

    /// The files that a scanner must cover.
    pub fn admitted(&self) -> impl Iterator<Item = &Entry> {
        self.files.iter().filter(|entry| entry.role == Role::Admitted)
    }

    /// The files that a scanner is given.
    pub fn written(&self) -> impl Iterator<Item = &Entry> {
        let given = self.files.iter().filter(|entry| matches!(entry.role, Role::Admitted | Role::Context));
        given.chain(&self.configuration)
    }
}

/// One file. A deletion has no new side, and a submodule has no content.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Entry {
    pub path: RepoPath,
    pub role: Role,
    /// The rule that excludes the path, or that admits it although it is unchanged or excluded.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub rule: Option<String>,
    /// The names that changed symlinks give the file. A scanner that answers for one of them must cover it.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub links: Vec<RepoPath>,
    pub class: SourceClass,
    pub old_mode: Option<Mode>,
    pub old_blob: Option<ObjectId>,
    pub mode: Option<Mode>,
    pub blob: Option<ObjectId>,
    pub size: Option<u64>,
    pub sha256: Option<Sha256>,
    pub blake3: Option<Blake3>,
}

impl Entry {
    /// Whether the change touches this file, rather than only bringing it along.
    pub fn is_changed(&self) -> bool {
        (self.old_mode, self.old_blob) != (self.mode, self.blob)
    }

    /// Whether it was a regular file, and is now deleted, a symlink or a submodule.
    #[doc(hidden)]
    pub fn is_gone(&self) -> bool {
        self.old_mode.is_some_and(Mode::is_file) && !self.mode.is_some_and(Mode::is_file)
    }

    /// Whether it changed and a rule excludes it. A scanner may be given such a file all the same, as context.
    #[doc(hidden)]
    pub fn is_excluded(&self) -> bool {
        self.role == Role::Excluded || (self.role == Role::Context && self.is_changed())
    }

    /// Whether it is excluded for its name or kind, rather than by one of the built-in rules that no policy can undo.
    #[doc(hidden)]
    pub fn is_excluded_by_path(&self) -> bool {
        self.rule.as_deref().is_some_and(|name| !rule::BUILT_IN.contains(&name))
    }
}

/// The names of the built-in rules, as [`Entry::rule`] spells them. A policy's rule is `policy:` and its pattern.
pub mod rule {
    pub const SYMLINK: &str = "builtin:symlink";
    pub const SUBMODULE: &str = "builtin:submodule";
    pub const SCANNER_CONFIGURATION: &str = "builtin:scanner-configuration";
    pub const POLICY: &str = "builtin:policy";
    pub const LINK_TARGET: &str = "builtin:link-target";
    #[doc(hidden)]
    pub const PROSE: &str = "default:prose";

    pub(super) const BUILT_IN: [&str; 5] = [SYMLINK, SUBMODULE, SCANNER_CONFIGURATION, POLICY, LINK_TARGET];
}

words! {
    /// What a scanner is to do with a file.
    Role {
        /// Written out, and must be covered.
        Admitted = "admitted",
        /// Written out for scanners that need it, and need not be covered. It is unchanged, or a rule excludes it.
        Context = "context",
        /// Changed, but left out by a named rule.
        Excluded = "excluded",
        Deleted = "deleted",
    }
}

words! {
    /// What a file's name suggests that it holds.
    SourceClass {
        Code = "code",
        Workflow = "workflow",
        Dependencies = "dependencies",
        Build = "build",
        Configuration = "configuration",
        Prose = "prose",
        Image = "image",
        Font = "font",
        Link = "link",
        Other = "other",
    }
}

/// A git file mode, written in octal.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Mode(pub u32);

impl Mode {
    pub const TREE: Self = Self(0o040000);
    pub const FILE: Self = Self(0o100644);
    pub const EXECUTABLE: Self = Self(0o100755);
    pub const SYMLINK: Self = Self(0o120000);
    pub const SUBMODULE: Self = Self(0o160000);

    /// Whether this is a regular file.
    pub fn is_file(self) -> bool {
        self == Self::FILE || self == Self::EXECUTABLE
    }
}

impl fmt::Display for Mode {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:06o}", self.0)
    }
}

impl FromStr for Mode {
    type Err = Invalid;

    fn from_str(text: &str) -> Result<Self, Invalid> {
        u32::from_str_radix(text, 8).map(Self).map_err(|_| Invalid(format!("`{text}` is not a git file mode")))
    }
}

string_format!(Mode, "^[0-7]{6}$");
