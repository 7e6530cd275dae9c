//! The policy: who is trusted, what is in scope, and what a scan must show.

mod patterns;
mod scanner;
mod time;
mod trust;

use std::collections::BTreeSet;

use jiff::Timestamp;
use schemars::JsonSchema;
use serde::Deserialize;

pub use patterns::Patterns;
pub use scanner::{Canary, FindingScope, ScannerRule, Suppressed};
pub use time::{MaxAge, Moment};
pub use trust::{Identity, KeyRule, LedgerRule, Validity};

use crate::{Invalid, PublicKey, Sha256};

/// Where a repository keeps its policy.
pub const POLICY_PATH: &str = ".scanseal/policy.toml";

/// A policy file. The default value is the strict policy that applies when there is none.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Policy {
    /// The format's version: 1.
    version: u32,
    #[serde(default)]
    pub scope: ScopeRule,
    #[serde(default)]
    pub freshness: Freshness,
    #[serde(default, rename = "key")]
    pub keys: Vec<KeyRule>,
    #[serde(default, rename = "identity")]
    pub identities: Vec<Identity>,
    /// With none listed, any one scanner must cover everything.
    #[serde(default, rename = "scanner")]
    pub scanners: Vec<ScannerRule>,
    #[serde(default, rename = "waiver")]
    pub waivers: Vec<Waiver>,
    #[serde(default)]
    pub ledger: LedgerRule,
    #[serde(default, rename = "repository")]
    repositories: Vec<RepositoryRule>,
    /// The digest of the text that this was read from.
    #[serde(skip)]
    pub digest: Option<Sha256>,
}

#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct ScopeRule {
    /// Added to the default exclusions.
    pub exclude: Patterns,
    /// Takes an excluded path back in.
    pub include: Patterns,
    /// Unchanged files that the scanner is given too.
    pub context: Patterns,
    /// The kinds of change that may land with no file admitted.
    pub allow_empty: Vec<EmptyKind>,
}

words! {
    /// A kind of change that gives a scanner nothing to read.
    EmptyKind {
        Excluded = "excluded",
        Deleted = "deleted",
        Link = "link",
    }
}

#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Freshness {
    #[serde(default)]
    pub base: BaseRule,
    #[serde(default)]
    pub max_age: MaxAge,
}

words! {
    /// How far the base may move after a scan.
    #[derive(Default)]
    BaseRule {
        #[default]
        Exact = "exact",
        /// It may advance if it touched no file that the change does.
        Compatible = "compatible",
    }
}

/// Accepts one finding for a time.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Waiver {
    pub fingerprint: String,
    pub reason: String,
    /// A date lasts to the end of that day, in UTC.
    pub expires: Moment,
}

impl Waiver {
    /// Whether it still holds at `time`.
    pub fn holds_at(&self, time: Timestamp) -> bool {
        time <= self.expires.last()
    }
}

/// What one repository does differently under a central policy.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct RepositoryRule {
    /// `OWNER/NAME`.
    name: String,
    /// Each key given replaces that key of the shared scope.
    #[serde(default)]
    scope: ScopeOverride,
    /// If any are given, they replace the shared scanners.
    #[serde(default, rename = "scanner")]
    scanners: Vec<ScannerRule>,
    /// Added to the shared waivers.
    #[serde(default, rename = "waiver")]
    waivers: Vec<Waiver>,
}

#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct ScopeOverride {
    exclude: Option<Patterns>,
    include: Option<Patterns>,
    context: Option<Patterns>,
    allow_empty: Option<Vec<EmptyKind>>,
}

impl Policy {
    /// Reads and checks a policy, with every `[[repository]]` block in it.
    pub fn parse(text: &str) -> Result<Self, Invalid> {
        #[derive(Deserialize)]
        struct Version {
            version: Option<toml::Value>,
        }

        // The version comes first, so that a newer policy is not blamed for its unknown keys.
        match toml::from_str::<Version>(text).map_err(|error| describe(&error, text))?.version {
            Some(toml::Value::Integer(1)) => {}
            Some(toml::Value::Integer(other)) => {
                return Err(Invalid(format!("it has `version = {other}`, and this scanseal reads version 1")));
            }
            _ => return Err(Invalid("it must start with `version = 1`, with no quotes".into())),
        }
        let policy: Self = toml::from_str(text).map_err(|error| describe(&error, text))?;
        policy.check().map_err(Invalid)?;
        Ok(Self { digest: Some(Sha256::of(text.as_bytes())), ..policy })
    }

    /// The policy as it applies to one repository.
    pub fn for_repository(mut self, name: &str) -> Self {
        let blocks = std::mem::take(&mut self.repositories);
        if let Some(block) = blocks.into_iter().find(|block| block.name.eq_ignore_ascii_case(name)) {
            let (own, shared) = (block.scope, self.scope);
            self.scope = ScopeRule {
                exclude: own.exclude.unwrap_or(shared.exclude),
                include: own.include.unwrap_or(shared.include),
                context: own.context.unwrap_or(shared.context),
                allow_empty: own.allow_empty.unwrap_or(shared.allow_empty),
            };
            if !block.scanners.is_empty() {
                self.scanners = block.scanners;
            }
            self.waivers.extend(block.waivers);
        }
        self
    }

    /// The rule for a scanner: its own, or the default one if the policy lists none.
    pub fn scanner(&self, name: &str) -> Option<ScannerRule> {
        match &self.scanners[..] {
            [] => Some(ScannerRule::strict(name)),
            listed => listed.iter().find(|rule| rule.name == name).cloned(),
        }
    }

    /// The keys that may sign the log's checkpoints, if the policy names any.
    pub fn ledger_keys(&self) -> Result<Vec<PublicKey>, Invalid> {
        let resolve = |text: &String| match self.keys.iter().find(|key| &key.name == text) {
            Some(key) => Ok(key.public_key.clone()),
            None if text.contains("-----") => text.parse(),
            None => Err(Invalid(format!("`[ledger] keys` names `{text}`, but no [[key]] has that name"))),
        };
        self.ledger.keys.iter().map(resolve).collect()
    }

    fn check(&self) -> Result<(), String> {
        debug_assert_eq!(self.version, 1);
        unique("[[key]]", self.keys.iter().map(|key| key.name.clone()))?;
        unique("[[repository]]", self.repositories.iter().map(|block| block.name.to_ascii_lowercase()))?;
        self.keys.iter().try_for_each(|key| key.validity().check(&key.name))?;
        self.identities.iter().try_for_each(Identity::check)?;
        self.ledger.check()?;
        self.ledger_keys().map_err(|invalid| invalid.0)?;
        let blocks = self.repositories.iter().map(|block| (&block.scanners, &block.waivers));
        for (scanners, waivers) in blocks.chain([(&self.scanners, &self.waivers)]) {
            unique("[[scanner]]", scanners.iter().map(|scanner| scanner.name.clone()))?;
            scanners.iter().try_for_each(ScannerRule::check)?;
            if let Some(waiver) = waivers.iter().find(|waiver| waiver.reason.trim().is_empty()) {
                return Err(format!("the waiver of `{}` needs a reason", waiver.fingerprint));
            }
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
