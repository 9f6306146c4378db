//! Forward compatibility: unknown enum variants, and length-prefixed values.

use std::marker::PhantomData;

use serde::de::Visitor;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

/// The name of the catch-all variant that ends an extensible enum.
pub(crate) const UNKNOWN: &str = "Unknown";
/// What serde calls [`Prefixed`].
pub(crate) const PREFIXED: &str = "Prefixed";

/// A variant from a later version, kept as raw bytes. An enum that ends in
/// `Unknown(UnknownVariant)` reads any later tag as that. So a variant that is added to it must carry
/// its data as one [`prefixed`] value.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct UnknownVariant {
    tag: u32,
    #[serde(with = "serde_bytes")]
    bytes: Vec<u8>,
}

/// A length-prefixed value. A reader skips what a later version has appended to it, and gets
/// an error in its place if it cannot read it. Text, such as JSON, has the value as it is.
struct Prefixed<T>(T);

impl<T: Serialize> Serialize for Prefixed<T> {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        match to.is_human_readable() {
            true => self.0.serialize(to),
            false => to.serialize_bytes(&crate::encode(&self.0)),
        }
    }
}

impl<'a, T: Deserialize<'a>> Deserialize<'a> for Prefixed<Result<T, String>> {
    fn deserialize<D: Deserializer<'a>>(from: D) -> Result<Self, D::Error> {
        from.deserialize_newtype_struct(PREFIXED, Content(PhantomData))
    }
}

struct Content<T>(PhantomData<T>);

impl<'a, T: Deserialize<'a>> Visitor<'a> for Content<T> {
    type Value = Prefixed<Result<T, String>>;

    fn expecting(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("a value after its length")
    }

    fn visit_newtype_struct<D: Deserializer<'a>>(self, from: D) -> Result<Self::Value, D::Error> {
        Ok(Prefixed(
            T::deserialize(from).map_err(|error| error.to_string()),
        ))
    }
}

/// For `#[serde(with)]`: a length-prefixed value, which reads as its default if it is not
/// understood.
pub mod prefixed {
    use super::*;

    /// Writes it.
    pub fn serialize<T: Serialize, S: Serializer>(value: &T, to: S) -> Result<S::Ok, S::Error> {
        Prefixed(value).serialize(to)
    }

    /// Reads it.
    pub fn deserialize<'a, T, D>(from: D) -> Result<T, D::Error>
    where
        T: Deserialize<'a> + Default,
        D: Deserializer<'a>,
    {
        Ok(Prefixed::<Result<T, _>>::deserialize(from)?
            .0
            .unwrap_or_default())
    }
}

/// For `#[serde(with)]`: a list of length-prefixed items, so that the items can gain fields.
pub mod prefixed_items {
    use super::*;

    /// Writes it.
    pub fn serialize<T: Serialize, S: Serializer>(items: &[T], to: S) -> Result<S::Ok, S::Error> {
        to.collect_seq(items.iter().map(Prefixed))
    }

    /// Reads it.
    pub fn deserialize<'a, T, D>(from: D) -> Result<Vec<T>, D::Error>
    where
        T: Deserialize<'a>,
        D: Deserializer<'a>,
    {
        let items = Vec::<Prefixed<Result<T, _>>>::deserialize(from)?;
        let items: Result<_, _> = items.into_iter().map(|item| item.0).collect();
        items.map_err(serde::de::Error::custom)
    }
}
