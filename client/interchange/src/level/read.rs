//! From level text to content, one asset or entity at a time.

use std::fmt;
use std::path::Path;

use jarvig_protocol::json::definitions_from_json;
use jarvig_protocol::{Content, EntityDetails, EntityUuid, TypeInfo, TypeRegistry, limits};
use serde::de::{self, DeserializeSeed, IgnoredAny, MapAccess, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer};
use serde_json::Value;

use super::assets::AssetReader;
use super::instances::expand;
use super::items::{EntityText, Id, entity};
use super::order::in_tree_order;
use super::{FORMAT, VERSION};
use crate::file::{Budget, read_regular};
use crate::json::{Unique, decode, unreadable};
use crate::report::{ImportError, Result, refuse};

/// The content of the level text at `path`, in tree order. Its blobs are not read.
pub fn read_level(path: &Path, types: &TypeRegistry) -> Result<Content> {
    parse_level(&read_regular(path, usize::MAX, &Budget::default())?, types)
}

/// [`read_level`], of a file's bytes.
pub fn parse_level(bytes: &[u8], types: &TypeRegistry) -> Result<Content> {
    if bytes.starts_with(b"glTF") {
        refuse!("it is a GLB model, which `import` reads");
    }
    let text = &*decode(bytes)?;
    match text.trim_ascii_start().chars().next() {
        Some('{') => {}
        None => refuse!("it is empty"),
        Some(_) => refuse!("it is not level text, which starts with {{"),
    }
    // The version may come last, and decides what the rest means.
    let header: Header = serde_json::from_str(text).or_else(|error| unreadable(text, &error))?;
    if header.format != FORMAT {
        refuse!("it is not level text: it lacks \"format\": \"{FORMAT}\"");
    }
    match header.version.as_f64() {
        Some(version) if (1..=VERSION).any(|known| version == known as f64) => {}
        Some(version) if version > VERSION as f64 => refuse!(
            "it is level text of version {version}, and this JARVIG reads up to version {VERSION}: \
             use a newer one"
        ),
        _ => refuse!("its \"version\" is not a number from 1 to {VERSION}"),
    }
    let defined: Vec<Value> = header.types.into_iter().map(Value::from).collect();
    let built_in = types.with_custom([]);
    let defined = definitions_from_json(&built_in, &defined);
    let types = built_in.with_custom(defined.map_err(|refusal| ImportError::new(refusal.message))?);
    let read = serde_json::Deserializer::from_str(text).deserialize_map(Level(&types));
    let Content {
        mut assets,
        entities,
    } = read.or_else(|error| unreadable(text, &error))?;
    assets.extend(
        types
            .types
            .into_iter()
            .filter(|info| info.id.is_custom())
            .map(TypeInfo::into_asset),
    );
    let order: Vec<_> = header.order.into_iter().map(|id| id.0).collect();
    let entities = in_tree_order(expand(entities, &assets, &order)?)?;
    Ok(Content { assets, entities })
}

#[derive(Deserialize)]
struct Header {
    #[serde(default)]
    format: Value,
    #[serde(default)]
    version: Value,
    #[serde(default)]
    types: Vec<Unique<Value>>,
    #[serde(default)]
    order: Vec<Id<EntityUuid>>,
}

struct Level<'a>(&'a TypeRegistry);

impl<'de> Visitor<'de> for Level<'_> {
    type Value = Content;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a level")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Content, A::Error> {
        const KEYS: &[&str] = &["format", "version", "types", "assets", "entities", "order"];
        let (mut assets, mut entities) = (None, None);
        while let Some(key) = map.next_key::<String>()? {
            let is_repeated = match key.as_str() {
                "format" | "version" | "types" | "order" => {
                    map.next_value::<IgnoredAny>().map(|_| false)?
                }
                "assets" => {
                    let list = List(4 * limits::ASSETS, AssetReader(self.0));
                    assets.replace(map.next_value_seed(list)?).is_some()
                }
                "entities" => {
                    let list = List(limits::ENTITIES, EntityReader(self.0));
                    entities.replace(map.next_value_seed(list)?).is_some()
                }
                _ => return Err(de::Error::unknown_field(&key, KEYS)),
            };
            if is_repeated {
                return Err(de::Error::custom(format_args!("\"{key}\" is given twice")));
            }
        }
        Ok(Content {
            assets: assets.unwrap_or_default(),
            entities: entities.ok_or_else(|| de::Error::missing_field("entities"))?,
        })
    }
}

#[derive(Clone, Copy)]
struct EntityReader<'a>(&'a TypeRegistry);

impl<'de> DeserializeSeed<'de> for EntityReader<'_> {
    type Value = EntityDetails;

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<Self::Value, D::Error> {
        entity(self.0, EntityText::deserialize(deserializer)?).map_err(de::Error::custom)
    }
}

/// An array of at most so many items, each converted as soon as it is read.
struct List<Reader>(usize, Reader);

impl<'de, Reader: DeserializeSeed<'de> + Copy> DeserializeSeed<'de> for List<Reader> {
    type Value = Vec<Reader::Value>;

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<Self::Value, D::Error> {
        deserializer.deserialize_seq(self)
    }
}

impl<'de, Reader: DeserializeSeed<'de> + Copy> Visitor<'de> for List<Reader> {
    type Value = Vec<Reader::Value>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an array")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut sequence: A) -> Result<Self::Value, A::Error> {
        let (Self(most, reader), mut items) = (self, Vec::new());
        while let Some(item) = sequence.next_element_seed(reader)? {
            if items.len() == most {
                let cause = format!("the list is past the limit of {most} items");
                return Err(de::Error::custom(cause));
            }
            items.push(item);
        }
        Ok(items)
    }
}
