//! Regular expressions in a scanner's definition.

use std::sync::{Arc, OnceLock};

use regex::bytes::Regex;
use schemars::JsonSchema;
use serde::Deserialize;

/// A regular expression over bytes. It is compiled at first use, since most verdicts need none.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(from = "String")]
#[schemars(with = "String")]
pub struct TextPattern {
    source: String,
    compiled: Arc<OnceLock<Result<Regex, String>>>,
}

impl TextPattern {
    /// The compiled expression. A policy with an invalid one is rejected when it is read.
    pub fn regex(&self) -> &Regex {
        self.compile().expect("a definition's patterns are checked when it is read")
    }

    pub(super) fn source(&self) -> &str {
        &self.source
    }

    pub(super) fn compile(&self) -> Result<&Regex, String> {
        let compiled = self.compiled.get_or_init(|| {
            Regex::new(&self.source).map_err(|error| {
                let error = error.to_string();
                let cause = error.lines().last().unwrap_or_default().trim_start_matches("error: ");
                format!("`{}` is not a regular expression: {cause}", self.source)
            })
        });
        compiled.as_ref().map_err(String::clone)
    }
}

impl From<String> for TextPattern {
    fn from(source: String) -> Self {
        Self { source, compiled: Arc::default() }
    }
}
