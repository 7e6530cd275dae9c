//! Dates and durations as people write them in TOML.

use std::borrow::Cow;
use std::fmt;
use std::str::FromStr;
use std::time::Duration;

use jiff::civil::{Date, Time};
use jiff::tz::TimeZone;
use jiff::{SignedDuration, Timestamp};
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::Deserialize;

use crate::Invalid;

/// An instant, or a whole day in UTC.
#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(try_from = "toml::Value")]
pub struct Moment {
    first: Timestamp,
    last: Timestamp,
}

impl Moment {
    /// When it begins.
    pub fn first(self) -> Timestamp {
        self.first
    }

    /// When it ends.
    pub fn last(self) -> Timestamp {
        self.last
    }
}

impl TryFrom<toml::Value> for Moment {
    type Error = Invalid;

    fn try_from(value: toml::Value) -> Result<Self, Invalid> {
        match value {
            toml::Value::Datetime(time) => time.to_string().parse(),
            toml::Value::String(text) => text.parse(),
            other => Err(Invalid(format!("expected a date such as 2027-03-01, found {}", other.type_str()))),
        }
    }
}

impl FromStr for Moment {
    type Err = Invalid;

    fn from_str(text: &str) -> Result<Self, Invalid> {
        if let Ok(instant) = text.parse() {
            return Ok(Self { first: instant, last: instant });
        }
        let day = text.parse::<Date>().ok().filter(|_| !text.contains(':')).ok_or_else(|| {
            Invalid(format!("`{text}` is neither a date (2027-03-01) nor a time with its zone (2027-03-01T12:00:00Z)"))
        })?;
        // 9999-12-31, the usual way to say never, lies just past the last timestamp.
        let at = |time| TimeZone::UTC.to_timestamp(day.to_datetime(time)).unwrap_or(Timestamp::MAX);
        Ok(Self { first: at(Time::MIN), last: at(Time::MAX) })
    }
}

impl JsonSchema for Moment {
    fn schema_name() -> Cow<'static, str> {
        "Moment".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({"type": "string", "description": "A date, or an RFC 3339 time"})
    }
}

/// How old a receipt may be, such as `7d` or `12h`.
#[derive(Clone, Copy, Debug, Deserialize, JsonSchema)]
#[serde(try_from = "String")]
#[schemars(with = "String")]
pub struct MaxAge(Duration);

impl MaxAge {
    /// Whether something of this age is too old.
    pub fn is_exceeded_by(self, age: SignedDuration) -> bool {
        age.is_positive() && age.unsigned_abs() > self.0
    }
}

impl Default for MaxAge {
    fn default() -> Self {
        Self(Duration::from_secs(7 * 24 * 60 * 60))
    }
}

impl fmt::Display for MaxAge {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        humantime::format_duration(self.0).fmt(f)
    }
}

impl TryFrom<String> for MaxAge {
    type Error = Invalid;

    fn try_from(text: String) -> Result<Self, Invalid> {
        let duration = humantime::parse_duration(&text).ok().filter(|duration| !duration.is_zero());
        duration.map(Self).ok_or_else(|| Invalid(format!("`{text}` is not a duration such as \"7d\" or \"12h\"")))
    }
}
