//! Waivers: findings that a policy accepts for a time.

use std::num::NonZeroU32;

use jiff::Timestamp;
use schemars::JsonSchema;
use serde::Deserialize;

use super::{Moment, Patterns};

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

/// Accepts some findings for a time: those with a fingerprint, or those of a scanner's rule.
#[doc(hidden)]
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "Waiver")]
pub struct WaiverTable {
    pub fingerprint: Option<String>,
    /// How many findings with the fingerprint it covers, if the merge base has fewer; 1 if absent.
    pub count: Option<NonZeroU32>,
    pub scanner: Option<String>,
    /// A rule's id, or an advisory's.
    pub rule: Option<String>,
    /// Narrows a rule to these files.
    pub paths: Option<Patterns>,
    /// Narrows an advisory to this package, in any version.
    pub package: Option<String>,
    pub reason: String,
    /// A date lasts to the end of that day, in UTC.
    pub expires: Moment,
}

impl WaiverTable {
    /// What it waives, for a message.
    pub fn subject(&self) -> String {
        if let Some(fingerprint) = &self.fingerprint {
            return fingerprint.clone();
        }
        let package = self.package.as_ref().map(|package| format!("in {package}"));
        let paths = self.paths.as_ref().map(|paths| format!("under {}", paths.texts().join(", ")));
        let words = [self.scanner.clone(), self.rule.clone(), package, paths];
        words.into_iter().flatten().collect::<Vec<_>>().join(" ")
    }

    pub(super) fn by_fingerprint(&self) -> Option<Waiver> {
        Some(Waiver { fingerprint: self.fingerprint.clone()?, reason: self.reason.clone(), expires: self.expires })
    }

    pub(super) fn check(&self) -> Result<(), String> {
        let is_given = |text: &Option<String>| text.as_ref().is_some_and(|text| !text.trim().is_empty());
        let has_rule_keys =
            self.scanner.is_some() || self.rule.is_some() || self.paths.is_some() || self.package.is_some();
        let fault = if self.fingerprint.is_some() && has_rule_keys {
            "names a fingerprint, so it takes no `scanner`, `rule`, `paths` or `package`"
        } else if self.fingerprint.is_none() && !(is_given(&self.scanner) && is_given(&self.rule)) {
            "needs a `fingerprint`, or a `scanner` and a `rule`"
        } else if self.fingerprint.is_none() && self.count.is_some() {
            "has a `count`, which is only for a fingerprint"
        } else if self.paths.as_ref().is_some_and(Patterns::is_empty) {
            "has empty `paths`, so it would cover nothing; leave the key out for all files"
        } else if self.reason.trim().is_empty() {
            "needs a reason"
        } else {
            return Ok(());
        };
        Err(match self.subject() {
            subject if subject.is_empty() => format!("a [[waiver]] {fault}"),
            subject => format!("the waiver of `{subject}` {fault}"),
        })
    }
}

impl From<&Waiver> for WaiverTable {
    fn from(waiver: &Waiver) -> Self {
        Self {
            fingerprint: Some(waiver.fingerprint.clone()),
            count: None,
            scanner: None,
            rule: None,
            paths: None,
            package: None,
            reason: waiver.reason.clone(),
            expires: waiver.expires,
        }
    }
}
