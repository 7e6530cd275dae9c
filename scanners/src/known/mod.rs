//! What is known about particular scanners. To add one, write its file and add its name to the list below.

mod configuration;
mod notice;

use scanseal_schemas::receipt::{BoundFile, Contents};

use self::configuration::Configuration;
pub use self::configuration::is_configuration;
pub(crate) use self::notice::{Meaning, Notice};
use crate::place::Form;
use crate::{Place, Record};

mod bandit;
mod checkov;
mod codeql;
mod gitleaks;
mod ruff;
mod semgrep;
mod strix;
mod trivy;
mod zizmor;

static KNOWN: &[&Profile] = &[
    &bandit::PROFILE,
    &checkov::PROFILE,
    &codeql::PROFILE,
    &gitleaks::PROFILE,
    &ruff::PROFILE,
    &semgrep::PROFILE,
    &strix::PROFILE,
    &trivy::PROFILE,
    &zizmor::PROFILE,
];

/// One scanner's habits.
#[derive(Debug)]
pub struct Profile {
    /// Empty for a scanner that is not known.
    pub name: &'static str,
    /// A model does the scanning, so only its transcript shows coverage, and it owes a report.
    pub agentic: bool,
    /// Globs of the files that it really scans. Empty means every file.
    pub reads: &'static [&'static str],
    /// The recommended command, with placeholders. It starts in an empty folder.
    pub command: &'static [&'static str],
    /// One shell line that installs it in CI.
    pub install: &'static str,
    /// The path and content of a file that the recommended command reports.
    pub canary: Option<(&'static str, &'static str)>,

    /// Other names that it has in SARIF or as a program, in lower case with `-` for spaces.
    pub(crate) aliases: &'static [&'static str],
    /// Exit codes that mean "finished, with findings".
    pub(crate) findings_exit_codes: &'static [i32],
    /// What some builds report in place of their version.
    pub(crate) placeholder_versions: &'static [&'static str],
    pub(crate) form: Form,
    /// Its SARIF lists every rule that was loaded, so an empty list means that nothing was checked.
    pub(crate) lists_its_rules: bool,
    /// The keys of the run's `properties.metrics` are the files that it scanned.
    pub(crate) lists_files_in_metrics: bool,
    /// The first line of its messages makes a poor title.
    pub(crate) titles_are_in_rules: bool,
    pub(crate) meaning_of: fn(Notice) -> Meaning,
    /// Whether a result only says that its file could not be read.
    pub(crate) is_complaint: fn(&Record) -> bool,
    pub(crate) file_list: Option<FileListReader>,
    /// Matches the console line with which it gives up on a service that it depends on.
    pub(crate) outage_pattern: Option<&'static str>,
    configuration: &'static [Configuration],
}

/// Reads a scanner's own JSON. A file that is something else gives an empty list.
type FileListReader = fn(&BoundFile, &dyn Contents) -> Result<Option<FileList>, String>;

#[derive(Default)]
pub(crate) struct FileList {
    pub(crate) scanned: Vec<Place>,
    pub(crate) skipped: Vec<Place>,
}

/// A scanner that follows the SARIF standard and exits 1 on findings.
const PLAIN: Profile = Profile {
    name: "",
    agentic: false,
    reads: &[],
    command: &[],
    install: "",
    canary: None,
    aliases: &[],
    findings_exit_codes: &[1],
    placeholder_versions: &[],
    form: Form::Uri,
    lists_its_rules: false,
    lists_files_in_metrics: false,
    titles_are_in_rules: false,
    meaning_of: Notice::plain_meaning,
    is_complaint: |_| false,
    file_list: None,
    outage_pattern: None,
    configuration: &[],
};

/// The scanners that have a profile, by name.
pub fn known() -> &'static [&'static Profile] {
    KNOWN
}

/// The profile with this canonical name, or one for plain SARIF.
pub fn profile(name: &str) -> &'static Profile {
    KNOWN.iter().copied().find(|profile| profile.name == name).unwrap_or(&PLAIN)
}

/// The name by which a policy knows a tool: "Semgrep OSS" is `semgrep`.
pub fn canonical_name(tool: &str) -> String {
    let name = crate::text::short(tool).to_lowercase().replace(' ', "-");
    known_as(&name).map_or(name, str::to_owned)
}

pub(crate) fn known_as(name: &str) -> Option<&'static str> {
    KNOWN.iter().find(|profile| profile.name == name || profile.aliases.contains(&name)).map(|profile| profile.name)
}

impl Profile {
    pub(crate) fn is_real_version(&self, version: &str) -> bool {
        !version.is_empty() && !self.placeholder_versions.contains(&version)
    }
}
