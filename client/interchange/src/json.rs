//! Reading and writing JSON that people edit and merge.

use std::borrow::Cow;
use std::fmt;
use std::marker::PhantomData;

use jarvig_protocol::decode_text;
use serde::de::{self, MapAccess, Visitor};
use serde::{Deserialize, Deserializer};
use serde_json::{Map, Value};

use crate::file::check_encoding;
use crate::report::{Result, quoted, refuse};

pub fn decode(bytes: &[u8]) -> Result<Cow<'_, str>> {
    let Some(text) = decode_text(bytes) else {
        let valid = bytes.utf8_chunks().next().map_or("", |chunk| chunk.valid());
        let line = valid.split('\n').count();
        refuse!("line {line}: it is not UTF-8, which it must be saved as")
    };
    check_encoding(&text).map(|()| text)
}

pub fn unreadable<T>(text: &str, error: &serde_json::Error) -> Result<T> {
    let (line, column, cause) = (error.line(), error.column(), error.to_string());
    let cause = cause.trim_end_matches(&format!(" at line {line} column {column}"));
    if error.is_data() {
        refuse!("line {line}: {cause}");
    }
    let shown = text.lines().nth(line.saturating_sub(1));
    if shown.is_some_and(|line| line.starts_with("<<<<<<<")) {
        refuse!("line {line}: a merge conflict is not resolved");
    }
    refuse!("line {line}, column {column}: it is not valid JSON: {cause}")
}

/// An object in which no key repeats. A careless merge leaves both sides' lines, and to take the
/// last would silently drop someone's edit.
pub struct Unique<V>(pub Map<String, Value>, PhantomData<V>);

impl<V> Default for Unique<V> {
    fn default() -> Self {
        Self(Map::new(), PhantomData)
    }
}

impl<V> From<Unique<V>> for Value {
    fn from(object: Unique<V>) -> Self {
        object.0.into()
    }
}

impl<'de, V: Deserialize<'de> + Into<Value>> Deserialize<'de> for Unique<V> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(Self::default())
    }
}

impl<'de, V: Deserialize<'de> + Into<Value>> Visitor<'de> for Unique<V> {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut map: A) -> Result<Self, A::Error> {
        while let Some(key) = map.next_key::<String>()? {
            if self.0.contains_key(&key) {
                let cause = format!("{} is given twice", quoted(&key));
                return Err(de::Error::custom(cause));
            }
            self.0.insert(key, map.next_value::<V>()?.into());
        }
        Ok(self)
    }
}

/// What goes before the item at `index`.
pub fn comma(index: usize) -> &'static str {
    if index == 0 { "" } else { "," }
}
