//! The integers, names and lists that the schema is built from.

use std::fmt;
use std::ops::{Deref, DerefMut};

use jarvig_protocol::limits;
use serde::de::{self, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer};

use crate::report::{Result, refuse};

/// An index, size or code. glTF allows one to be written as `3.0` or `3e0`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Deserialize)]
#[serde(try_from = "f64")]
pub struct Int(pub usize);

impl TryFrom<f64> for Int {
    type Error = String;

    fn try_from(number: f64) -> Result<Self, String> {
        if number >= 0.0 && number.fract() == 0.0 {
            // The cast saturates, and so leaves a huge number for its own range check to refuse.
            Ok(Self(number as usize))
        } else {
            Err(format!("{number} is not a whole number from 0"))
        }
    }
}

impl fmt::Display for Int {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

/// An optional name.
#[derive(Default, Deserialize)]
pub struct Name(Option<Box<str>>);

impl Name {
    /// The name, unless it is absent or empty.
    pub fn get(&self) -> Option<&str> {
        self.0.as_deref().filter(|name| !name.is_empty())
    }
}

/// An array of at most `MOST` objects. The bound applies while parsing, since `{}` takes a hundred
/// times more memory than text.
pub struct List<T, const MOST: usize = { limits::ASSETS }>(Vec<T>);

impl<T, const MOST: usize> List<T, MOST> {
    /// The item at `index`. `list` is what the file calls this list.
    pub fn find(&self, list: &str, index: Int) -> Result<&T> {
        match self.0.get(index.0) {
            Some(item) => Ok(item),
            None => refuse!("{list}/{index} does not exist"),
        }
    }
}

impl<T, const MOST: usize> Default for List<T, MOST> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<T, const MOST: usize> Deref for List<T, MOST> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        &self.0
    }
}

impl<T, const MOST: usize> DerefMut for List<T, MOST> {
    fn deref_mut(&mut self) -> &mut [T] {
        &mut self.0
    }
}

impl<'de, T: Deserialize<'de>, const MOST: usize> Deserialize<'de> for List<T, MOST> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(Self::default())
    }
}

impl<'de, T: Deserialize<'de>, const MOST: usize> Visitor<'de> for List<T, MOST> {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an array")
    }

    /// Some exporters write `null` for an empty list.
    fn visit_unit<E: de::Error>(self) -> Result<Self::Value, E> {
        Ok(self)
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut sequence: A) -> Result<Self::Value, A::Error> {
        let mut items = Vec::new();
        while let Some(item) = sequence.next_element()? {
            if items.len() == MOST {
                let cause = format_args!("it has more than the limit of {MOST} items");
                return Err(de::Error::custom(cause));
            }
            items.push(item);
        }
        items.shrink_to_fit();
        Ok(List(items))
    }
}
