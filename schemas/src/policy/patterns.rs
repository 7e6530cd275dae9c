//! Path patterns.

use globset::{Candidate, GlobBuilder, GlobSet};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::{Invalid, RepoPath};

/// Globs over whole paths from the repository's root. `*` stays within a folder and `**` crosses folders.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(try_from = "Vec<String>")]
#[schemars(with = "Vec<String>")]
pub struct Patterns {
    texts: Vec<String>,
    set: GlobSet,
}

impl Patterns {
    /// Whether there is no pattern.
    pub fn is_empty(&self) -> bool {
        self.texts.is_empty()
    }

    /// The patterns as they were written.
    #[doc(hidden)]
    pub fn texts(&self) -> &[String] {
        &self.texts
    }

    /// Whether any pattern matches.
    pub fn matches(&self, path: &RepoPath) -> bool {
        !self.is_empty() && self.set.is_match_candidate(&Candidate::from_bytes(path.as_bytes()))
    }

    /// The first pattern that matches.
    pub fn matching(&self, path: &RepoPath) -> Option<&str> {
        let first = self.set.matches_candidate(&Candidate::from_bytes(path.as_bytes())).into_iter().min()?;
        Some(&self.texts[first])
    }
}

impl PartialEq for Patterns {
    fn eq(&self, other: &Self) -> bool {
        self.texts == other.texts
    }
}

impl Eq for Patterns {}

impl serde::Serialize for Patterns {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.texts.serialize(serializer)
    }
}

impl TryFrom<Vec<String>> for Patterns {
    type Error = Invalid;

    fn try_from(texts: Vec<String>) -> Result<Self, Invalid> {
        let mut set = GlobSet::builder();
        for text in &texts {
            // Habits from other dialects would match nothing here, silently.
            if text.starts_with('!') {
                return Err(Invalid(format!("the pattern `{text}` is negated; use `include` or `exclude` instead")));
            }
            if text.contains("\\**") && !text.contains('/') {
                return Err(Invalid(format!(
                    "in the pattern `{text}`, use `/` between folders; `\\` escapes a character"
                )));
            }
            if text.split('/').any(|part| matches!(part, "" | "." | "..")) {
                let advice = "write it from the repository's root, as in `docs/**`";
                return Err(Invalid(format!("the pattern `{text}` can match no path; {advice}")));
            }
            let glob = GlobBuilder::new(text).literal_separator(true).backslash_escape(true).build();
            set.add(glob.map_err(|error| Invalid(error.to_string()))?);
        }
        Ok(Self { set: set.build().map_err(|error| Invalid(error.to_string()))?, texts })
    }
}
