//! The values of which the models are built. Each pays for its memory, so a model holds no `Vec`, `String` or `Value`.

use std::borrow::Cow;
use std::fmt;
use std::marker::PhantomData;
use std::ops::Deref;

use serde::de::value::MapAccessDeserializer;
use serde::de::{self, IgnoredAny};
use serde::{Deserialize, Deserializer};

use crate::budget;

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

            fn visit_bytes<E: de::Error>(self, bytes: &[u8]) -> Result<Text, E> {
                budget::spend(budget::block(bytes.len())).map_err(E::custom)?;
                Ok(Text::with_stray_bytes_restored(bytes))
            }
        }
        deserializer.deserialize_bytes(Visitor)
    }
}

/// An array. Scanners write `null` for an empty one.
pub(crate) struct List<T>(pub(crate) Vec<T>);

impl<T> Default for List<T> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<T> Deref for List<T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        &self.0
    }
}

impl<'de, T: Deserialize<'de>> Deserialize<'de> for List<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        // Asking for an option also makes serde read an absent field as an empty list.
        deserializer.deserialize_option(List::default())
    }
}

impl<'de, T: Deserialize<'de>> de::Visitor<'de> for List<T> {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an array")
    }

    fn visit_none<E>(self) -> Result<Self, E> {
        Ok(self)
    }

    fn visit_some<D: Deserializer<'de>>(self, deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_seq(self)
    }

    fn visit_seq<A: de::SeqAccess<'de>>(mut self, mut items: A) -> Result<Self, A::Error> {
        while let Some(item) = items.next_element()? {
            budget::push(&mut self.0, item).map_err(de::Error::custom)?;
        }
        Ok(self)
    }
}

/// An object with any keys.
pub(crate) struct Members<T>(pub(crate) Vec<(Text, T)>);

impl<'de, T: Deserialize<'de>> Deserialize<'de> for Members<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(Members(Vec::new()))
    }
}

impl<'de, T: Deserialize<'de>> de::Visitor<'de> for Members<T> {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: de::MapAccess<'de>>(mut self, mut map: A) -> Result<Self, A::Error> {
        while let Some(member) = map.next_entry()? {
            budget::push(&mut self.0, member).map_err(de::Error::custom)?;
        }
        Ok(self)
    }
}

/// A value of any type, where tools disagree on the type or use one name for different things. An object is read as
/// `O`, and the items of an array as `I`.
#[derive(Default)]
pub(crate) enum Loose<O = IgnoredAny, I = IgnoredAny> {
    #[default]
    Null,
    Bool(bool),
    Number(serde_json::Number),
    Text(Box<str>),
    Array(Vec<I>),
    Object(O),
}

impl<O, I> Loose<O, I> {
    pub(crate) fn text(&self) -> Option<&str> {
        if let Self::Text(text) = self { Some(text) } else { None }
    }

    pub(crate) fn object(&self) -> Option<&O> {
        if let Self::Object(object) = self { Some(object) } else { None }
    }

    pub(crate) fn items(&self) -> &[I] {
        if let Self::Array(items) = self { items } else { &[] }
    }

    /// A number, also one that is written as a string.
    pub(crate) fn number(&self) -> Option<f64> {
        if let Self::Number(number) = self { number.as_f64() } else { self.text()?.trim().parse().ok() }
    }

    /// A string, a number or a truth value as it reads. Anything else is empty.
    pub(crate) fn spelled(&self) -> Cow<'_, str> {
        match self {
            Self::Bool(truth) => truth.to_string().into(),
            Self::Number(number) => number.to_string().into(),
            _ => self.text().unwrap_or_default().into(),
        }
    }
}

impl<T, I> Loose<Members<T>, I> {
    pub(crate) fn members(&self) -> &[(Text, T)] {
        self.object().map_or(&[], |members| &members.0)
    }
}

impl<'de, O: Deserialize<'de>, I: Deserialize<'de>> Deserialize<'de> for Loose<O, I> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(LooseVisitor(PhantomData))
    }
}

struct LooseVisitor<O, I>(PhantomData<(O, I)>);

impl<'de, O: Deserialize<'de>, I: Deserialize<'de>> de::Visitor<'de> for LooseVisitor<O, I> {
    type Value = Loose<O, I>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("any value")
    }

    fn visit_unit<E>(self) -> Result<Self::Value, E> {
        Ok(Loose::Null)
    }

    fn visit_bool<E>(self, truth: bool) -> Result<Self::Value, E> {
        Ok(Loose::Bool(truth))
    }

    fn visit_u64<E>(self, number: u64) -> Result<Self::Value, E> {
        Ok(Loose::Number(number.into()))
    }

    fn visit_i64<E>(self, number: i64) -> Result<Self::Value, E> {
        Ok(Loose::Number(number.into()))
    }

    fn visit_f64<E>(self, number: f64) -> Result<Self::Value, E> {
        Ok(serde_json::Number::from_f64(number).map_or(Loose::Null, Loose::Number))
    }

    fn visit_str<E: de::Error>(self, text: &str) -> Result<Self::Value, E> {
        budget::spend(budget::block(text.len())).map_err(E::custom)?;
        Ok(Loose::Text(text.into()))
    }

    fn visit_seq<A: de::SeqAccess<'de>>(self, items: A) -> Result<Self::Value, A::Error> {
        List::default().visit_seq(items).map(|list| Loose::Array(list.0))
    }

    fn visit_map<A: de::MapAccess<'de>>(self, map: A) -> Result<Self::Value, A::Error> {
        O::deserialize(MapAccessDeserializer::new(map)).map(Loose::Object)
    }
}

/// A line or an index. Scanners also write these as strings, and as -1 for "none".
#[derive(Clone, Copy, Debug, Default, Deserialize)]
#[serde(from = "Loose")]
pub(crate) struct Count(pub(crate) Option<u64>);

impl From<Loose> for Count {
    fn from(value: Loose) -> Self {
        let Loose::Number(number) = &value else { return Self(value.text().and_then(|text| text.trim().parse().ok())) };
        let whole = number.as_f64().filter(|number| *number >= 0.0 && number.fract() == 0.0);
        Self(number.as_u64().or(whole.map(|number| number as u64)))
    }
}

impl Count {
    pub(crate) fn index(self) -> Option<u32> {
        self.0.and_then(|number| number.try_into().ok())
    }
}
