//! Streams a scanner's JSON into small structs, within the limits.

use std::borrow::Cow;
use std::fmt;
use std::io::{self, BufReader, Read};

use encoding_rs_io::DecodeReaderBytesBuilder;
use scanseal_schemas::limits;
use scanseal_schemas::receipt::{BoundFile, Contents};
use serde::de::{self, DeserializeOwned, IgnoredAny};
use serde::{Deserialize, Deserializer};
use serde_json::error::Category;

const MAX_DEPTH: usize = 128;

/// Opens a file as UTF-8, whatever its byte-order mark says. Errors complete a sentence about the file.
fn open<'a>(file: &BoundFile, limit: u64, contents: &'a dyn Contents) -> Result<impl Read + use<'a>, String> {
    if file.size > limit {
        return Err(format!("is over the limit of {}", limits::describe(limit)));
    }
    let bytes = contents.open(file).map_err(|error| format!("cannot be read: {error}"))?;
    Ok(DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(bytes.take(limit)))
}

/// Reads a whole report.
pub(crate) fn read_text(file: &BoundFile, contents: &dyn Contents) -> Result<String, String> {
    let mut bytes = Vec::new();
    let mut reader = open(file, limits::REPORT_BYTES, contents)?;
    reader.read_to_end(&mut bytes).map_err(|error| format!("cannot be read: {error}"))?;
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}

/// Parses a file that should be `what`. A repeated key is an error wherever its value would be used.
pub(crate) fn parse<T: DeserializeOwned>(file: &BoundFile, contents: &dyn Contents, what: &str) -> Result<T, String> {
    if file.size == 0 {
        return Err("is empty".into());
    }
    let bytes = Shallow { inner: open(file, file.kind.limit(), contents)?, depth: 0, state: State::Structure };
    serde_json::from_reader(BufReader::with_capacity(1 << 16, bytes)).map_err(|error| {
        let cause = crate::text::short(&error.to_string());
        match error.classify() {
            Category::Io => format!("cannot be read: {cause}"),
            Category::Eof => format!("is cut short: {cause}"),
            Category::Syntax => format!("is not JSON: {cause}"),
            Category::Data => format!("is not {what}: {cause}"),
        }
    })
}

/// Enforces the nesting limit, which the parser does not do inside values that it skips.
struct Shallow<R> {
    inner: R,
    depth: usize,
    state: State,
}

#[derive(Clone, Copy)]
enum State {
    Structure,
    String,
    Escape,
}

impl<R: Read> Read for Shallow<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.inner.read(buffer)?;
        for &byte in &buffer[..count] {
            match (self.state, byte) {
                (State::Structure, b'"') | (State::Escape, _) => self.state = State::String,
                (State::String, b'"') => self.state = State::Structure,
                (State::String, b'\\') => self.state = State::Escape,
                (State::Structure, b'[' | b'{') if self.depth == MAX_DEPTH => {
                    return Err(io::Error::other(format!("it is nested deeper than the limit of {MAX_DEPTH}")));
                }
                (State::Structure, b'[' | b'{') => self.depth += 1,
                (State::Structure, b']' | b'}') => self.depth = self.depth.saturating_sub(1),
                _ => {}
            }
        }
        Ok(count)
    }
}

/// A JSON string as bytes, since scanners copy file names that are not UTF-8 into their output.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Text(pub(crate) Box<[u8]>);

impl Text {
    pub(crate) fn lossy(&self) -> Cow<'_, str> {
        String::from_utf8_lossy(&self.0)
    }

    /// Python writes a stray byte as a lone surrogate, U+DC80 to U+DCFF, which the parser hands over as three bytes.
    fn with_stray_bytes_restored(mut rest: &[u8]) -> Self {
        if !rest.contains(&0xed) {
            return Self(rest.into());
        }
        let mut bytes = Vec::with_capacity(rest.len());
        loop {
            let (byte, tail) = match rest {
                [0xed, high @ (0xb2 | 0xb3), low, tail @ ..] => ((high & 3) << 6 | low & 0x3f, tail),
                [byte, tail @ ..] => (*byte, tail),
                [] => return Self(bytes.into()),
            };
            bytes.push(byte);
            rest = tail;
        }
    }
}

/// The text of an optional field, empty when it is absent.
pub(crate) fn text_of(field: &Option<Text>) -> Cow<'_, str> {
    field.as_ref().map(Text::lossy).unwrap_or_default()
}

impl<'de> Deserialize<'de> for Text {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct Visitor;
        impl de::Visitor<'_> for Visitor {
            type Value = Text;

            fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str("a string")
            }

            fn visit_bytes<E>(self, bytes: &[u8]) -> Result<Text, E> {
                Ok(Text::with_stray_bytes_restored(bytes))
            }
        }
        deserializer.deserialize_bytes(Visitor)
    }
}

/// A line or an index. Scanners also write these as strings, and as -1 for "none".
#[derive(Clone, Copy, Debug, Default, Deserialize)]
#[serde(from = "serde_json::Value")]
pub(crate) struct Count(pub(crate) Option<u64>);

impl From<serde_json::Value> for Count {
    fn from(value: serde_json::Value) -> Self {
        let whole =
            || value.as_f64().filter(|number| *number >= 0.0 && number.fract() == 0.0).map(|number| number as u64);
        Self(value.as_u64().or_else(whole).or_else(|| value.as_str()?.trim().parse().ok()))
    }
}

impl Count {
    pub(crate) fn index(self) -> Option<u32> {
        self.0.and_then(|number| number.try_into().ok())
    }
}

/// The keys of an object in a property bag, where another tool may use the same name for anything else.
#[derive(Default)]
pub(crate) struct Keys(pub(crate) Vec<Text>);

impl<'de> Deserialize<'de> for Keys {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(Keys::default())
    }
}

impl<'de> de::Visitor<'de> for Keys {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: de::MapAccess<'de>>(mut self, mut map: A) -> Result<Self, A::Error> {
        while let Some((key, IgnoredAny)) = map.next_entry()? {
            self.0.push(key);
        }
        Ok(self)
    }

    fn visit_seq<A: de::SeqAccess<'de>>(self, items: A) -> Result<Self, A::Error> {
        IgnoredAny.visit_seq(items).map(|_| self)
    }

    fn visit_str<E>(self, _: &str) -> Result<Self, E> {
        Ok(self)
    }

    fn visit_bool<E>(self, _: bool) -> Result<Self, E> {
        Ok(self)
    }

    fn visit_u64<E>(self, _: u64) -> Result<Self, E> {
        Ok(self)
    }

    fn visit_i64<E>(self, _: i64) -> Result<Self, E> {
        Ok(self)
    }

    fn visit_f64<E>(self, _: f64) -> Result<Self, E> {
        Ok(self)
    }
}
