//! A policy file as it is written, and the checks that it must pass.

use std::collections::BTreeSet;

use schemars::JsonSchema;
use serde::Deserialize;

use super::definition::ScannerTable;
use super::{EmptyKind, Freshness, Identity, KeyRule, LedgerRule, Merges, Patterns, Unassigned, WaiverTable};
use crate::Invalid;

/// A policy file.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "Policy")]
pub(super) struct PolicyFile {
    /// The format's version: 1.
    #[serde(rename = "version")]
    _version: u32,
    #[serde(default)]
    pub(super) scope: ScopeTable,
    #[serde(default)]
    pub(super) freshness: Freshness,
    #[serde(default, rename = "key")]
    pub(super) keys: Vec<KeyRule>,
    #[serde(default, rename = "identity")]
    pub(super) identities: Vec<Identity>,
    /// With none listed, any one scanner must cover everything.
    #[serde(default, rename = "scanner")]
    pub(super) scanners: Vec<ScannerTable>,
    #[serde(default, rename = "waiver")]
    pub(super) waivers: Vec<WaiverTable>,
    #[serde(default)]
    pub(super) ledger: LedgerRule,
    #[serde(default)]
    pub(super) audit: AuditTable,
    #[serde(default, rename = "repository")]
    pub(super) repositories: Vec<RepositoryTable>,
}

#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "Scope")]
pub(super) struct ScopeTable {
    /// Added to the default exclusions.
    pub(super) exclude: Option<Patterns>,
    /// Takes an excluded path back in.
    pub(super) include: Option<Patterns>,
    /// Files that the scanner is given too, and need not cover.
    pub(super) context: Option<Patterns>,
    /// The kinds of change that may land with no file admitted.
    pub(super) allow_empty: Option<Vec<EmptyKind>>,
    pub(super) unassigned: Option<Unassigned>,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[schemars(rename = "Audit")]
pub(super) struct AuditTable {
    pub(super) merges: Merges,
}

/// What one repository does differently under a central policy.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "Repository")]
pub(super) struct RepositoryTable {
    /// `OWNER/NAME`.
    pub(super) name: String,
    /// Each key given replaces that key of the shared scope.
    #[serde(default)]
    pub(super) scope: ScopeTable,
    /// If any are given, they replace the shared scanners.
    #[serde(default, rename = "scanner")]
    pub(super) scanners: Vec<ScannerTable>,
    /// Added to the shared waivers.
    #[serde(default, rename = "waiver")]
    pub(super) waivers: Vec<WaiverTable>,
}

impl PolicyFile {
    pub(super) fn parse(text: &str) -> Result<Self, Invalid> {
        #[derive(Deserialize)]
        struct Version {
            version: Option<toml::Value>,
        }
        // The parser keeps a CRLF in a string of several lines, where it would break a shell script.
        let text = &text.replace("\r\n", "\n");
        // The version comes first, so that a newer policy is not blamed for its unknown keys.
        match toml::from_str::<Version>(text).map_err(|error| describe(&error, text))?.version {
            Some(toml::Value::Integer(1)) => {}
            Some(toml::Value::Integer(other)) => {
                return Err(Invalid(format!("it has `version = {other}`, and this scanseal reads version 1")));
            }
            _ => return Err(Invalid("it must start with `version = 1`, with no quotes".into())),
        }
        let file: Self = toml::from_str(text).map_err(|error| describe(&error, text))?;
        file.check().map_err(Invalid)?;
        Ok(file)
    }

    fn check(&self) -> Result<(), String> {
        unique("[[key]]", self.keys.iter().map(|key| key.name.clone()))?;
        unique("[[repository]]", self.repositories.iter().map(|block| block.name.to_ascii_lowercase()))?;
        self.keys.iter().try_for_each(|key| key.validity().check(&key.name))?;
        self.identities.iter().try_for_each(Identity::check)?;
        self.ledger.check()?;
        let blocks = self.repositories.iter().map(|block| (&block.scanners, &block.waivers));
        for (scanners, waivers) in blocks.chain([(&self.scanners, &self.waivers)]) {
            unique("[[scanner]]", scanners.iter().map(|scanner| scanner.name.clone()))?;
            scanners.iter().try_for_each(ScannerTable::check)?;
            waivers.iter().try_for_each(WaiverTable::check)?;
        }
        Ok(())
    }
}

fn unique(table: &str, mut names: impl Iterator<Item = String>) -> Result<(), String> {
    let mut seen = BTreeSet::new();
    names.try_for_each(|name| match name.trim().is_empty() {
        true => Err(format!("a {table} has an empty name")),
        false if seen.insert(name.clone()) => Ok(()),
        false => Err(format!("more than one {table} is named `{name}`")),
    })
}

/// Gives the line's number but not its text, which may be a key that was pasted in by mistake.
fn describe(error: &toml::de::Error, text: &str) -> Invalid {
    let line = error.span().map(|span| text.bytes().take(span.start).filter(|&byte| byte == b'\n').count() + 1);
    Invalid(line.map_or_else(|| error.message().into(), |line| format!("line {line}: {}", error.message())))
}
