//! Property bags. The standard has no word for "skipped", so tools say it there, each in its own way.

use std::fmt;

use serde::de::{self, IgnoredAny};
use serde::{Deserialize, Deserializer};

use crate::admission::Words;
use crate::budget::{self, Exceeded};
use crate::facts::Facts;
use crate::json::{Loose, Members, Text};
use crate::place::{Extent, Place};
use crate::redact::excerpt;

/// Keys are compared in lower case, without signs and without these words: `num_skipped_files` is `skipped`.
const FILLERS: [&str; 12] =
    ["files", "file", "paths", "targets", "artifacts", "inputs", "count", "numberof", "num", "total", "with", "list"];
#[rustfmt::skip]
const SKIPPED: &[&str] = &[
    "skipped", "isskipped", "skipreason", "skippedreason", "unscanned", "notscanned", "unanalyzed", "unanalysed",
    "notanalyzed", "notanalysed", "unparsed", "unparsable", "unparseable", "parseerror", "parseerrors", "parsingerrors",
    "failedtoparse", "timedout", "toolarge", "deferred", "incomplete",
];
/// A file under one of these was not analysed, but a count may be of files that nobody asked for.
const LEFT_OUT: &[&str] = &["excluded", "ignored", "failed"];
const ANALYSED: &[&str] = &["analyzed", "analysed", "scanned", "parsed"];
const STATUS: &[&str] = &["status", "state", "analysisstatus", "scanstatus"];
/// Keys of the bags inside a bag that are searched too.
const SECTIONS: &[&str] = &["coverage", "paths", "files", "summary", "stats", "statistics"];

/// A file's name, or an object that holds it.
type Entry = Loose<Named>;

#[derive(Default, Deserialize)]
#[serde(default)]
struct Named {
    path: Loose,
    file: Loose,
    filename: Loose,
    uri: Loose,
    reason: Loose,
}

/// The members of a bag that bear on coverage.
#[derive(Default)]
pub(super) struct Bag {
    pub(super) metrics: Option<Loose<Members<IgnoredAny>>>,
    members: Vec<Member>,
}

struct Member {
    key: Text,
    topic: Topic,
    value: Loose<Members<Entry>, Entry>,
}

#[derive(Clone, Copy, PartialEq)]
enum Topic {
    Skipped,
    LeftOut,
    Analysed,
    Status,
}

impl Topic {
    fn of(key: &str) -> Option<Self> {
        let stem = FILLERS.iter().fold(key.to_owned(), |stem, filler| stem.replace(filler, ""));
        let topics =
            [(SKIPPED, Self::Skipped), (LEFT_OUT, Self::LeftOut), (ANALYSED, Self::Analysed), (STATUS, Self::Status)];
        topics.into_iter().find(|(stems, _)| stems.contains(&stem.as_str())).map(|(_, topic)| topic)
    }
}

fn letters(key: &Text) -> String {
    key.0.iter().filter(|byte| byte.is_ascii_alphabetic()).map(|byte| char::from(byte.to_ascii_lowercase())).collect()
}

impl<'de> Deserialize<'de> for Bag {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        // An artifact's bag is boxed.
        budget::spend(budget::block(size_of::<Bag>())).map_err(de::Error::custom)?;
        deserializer.deserialize_map(Bag::default())
    }
}

impl<'de> de::Visitor<'de> for Bag {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: de::MapAccess<'de>>(mut self, mut map: A) -> Result<Self, A::Error> {
        while let Some(key) = map.next_key::<Text>()? {
            let name = letters(&key);
            let mut members = Vec::new();
            if &*key.0 == b"metrics" {
                if self.metrics.is_some() {
                    return Err(de::Error::duplicate_field("metrics"));
                }
                self.metrics = map.next_value()?;
            } else if let Some(topic) = Topic::of(&name) {
                members.push(Member { key, topic, value: map.next_value()? });
            } else if !SECTIONS.contains(&name.as_str()) {
                map.next_value::<IgnoredAny>()?;
            } else if let Loose::<Bag>::Object(section) = map.next_value()? {
                members = section.members;
            }
            members
                .into_iter()
                .try_for_each(|member| budget::push(&mut self.members, member))
                .map_err(de::Error::custom)?;
        }
        Ok(self)
    }
}

impl Member {
    fn said(&self) -> String {
        excerpt(format!("{}: {}", self.key.lossy(), self.value.spelled()).trim_end_matches([':', ' ']).as_bytes())
    }

    /// The names that it lists, each with any reason. An object maps names to reasons.
    fn listed(&self) -> impl Iterator<Item = (&[u8], Option<&str>)> {
        let items = self.value.items().iter().filter_map(|entry| {
            let Some(named) = entry.object() else { return Some((entry.text()?.as_bytes(), None)) };
            let name = [&named.path, &named.file, &named.filename, &named.uri].into_iter().find_map(Loose::text)?;
            Some((name.as_bytes(), named.reason.text()))
        });
        let members = self.value.members().iter().map(|(name, reason)| (&*name.0, reason.text()));
        items
            .chain(members)
            .chain(self.value.text().map(|name| (name.as_bytes(), None)))
            .filter(|(name, _)| !name.is_empty())
    }

    fn is_set(&self) -> bool {
        match &self.value {
            Loose::Array(items) => !items.is_empty(),
            Loose::Object(members) => !members.0.is_empty(),
            value => !["", "0", "false", "no", "none"].contains(&value.spelled().to_lowercase().as_str()),
        }
    }
}

impl Bag {
    /// For an artifact's bag: the words that say that it was not analysed.
    pub(super) fn why_skipped(&self) -> Option<String> {
        let admits = |member: &&Member| match member.topic {
            Topic::Skipped | Topic::LeftOut => member.is_set(),
            Topic::Analysed => member.value.spelled() == "false",
            Topic::Status => member.value.text().is_some_and(says_skipped),
        };
        self.members.iter().find(admits).map(Member::said)
    }

    /// For a run's bag: adds the files that it lists as skipped, or an unnamed skip if it only counts them.
    pub(super) fn add_skips(&self, facts: &mut Facts) -> Result<(), Exceeded> {
        for member in self.members.iter().filter(|member| matches!(member.topic, Topic::Skipped | Topic::LeftOut)) {
            let is_about_files = member.topic == Topic::Skipped && letters(&member.key).contains("file");
            if !member.is_set() {
                continue;
            }
            let said = member.said();
            if member.value.number().is_some() || member.listed().next().is_none() {
                if is_about_files {
                    facts.skip(None, &said)?;
                }
                continue;
            }
            for (name, reason) in member.listed() {
                let why = reason.map_or_else(|| said.clone(), |reason| excerpt(reason.as_bytes()));
                facts.skip(Some(Place::of_path(name).with_extent(Extent::FileOrFolder)), &why)?;
            }
        }
        Ok(())
    }
}

/// Whether a status or a role, such as `not_analyzed`, says that a file was left out.
pub(super) fn says_skipped(word: &str) -> bool {
    let name: String = word.chars().filter(char::is_ascii_alphabetic).collect::<String>().to_ascii_lowercase();
    matches!(Topic::of(&name), Some(Topic::Skipped | Topic::LeftOut))
        || ["error", "timeout", "partial"].contains(&name.as_str())
        || (word.contains(' ') && Words::of(word).admit_giving_up())
}
