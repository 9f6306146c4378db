//! Reading an asset of level text. A prefab's nodes are converted one at a time, since as JSON
//! values they would take ten times the memory of their text.

use std::fmt;

use foldhash::HashSet;
use jarvig_protocol::prefab::Prefab;
use jarvig_protocol::{Asset, EntityUuid, TypeRegistry};
use serde::de::value::MapAccessDeserializer;
use serde::de::{self, DeserializeSeed, IntoDeserializer, MapAccess, Visitor};
use serde::{Deserialize, Deserializer};

use super::items::{AssetText, Id, asset, node};

const PREFAB_KEY: &str = "prefab";

#[derive(Clone, Copy)]
pub struct AssetReader<'a>(pub &'a TypeRegistry);

impl<'de> DeserializeSeed<'de> for AssetReader<'_> {
    type Value = Asset;

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<Asset, D::Error> {
        deserializer.deserialize_map(self)
    }
}

impl<'de> Visitor<'de> for AssetReader<'_> {
    type Value = Asset;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an asset")
    }

    fn visit_map<A: MapAccess<'de>>(self, map: A) -> Result<Asset, A::Error> {
        let (types, prefab) = (self.0, None);
        let mut keys = OtherKeys { map, types, prefab };
        let text = AssetText::deserialize(MapAccessDeserializer::new(&mut keys))?;
        asset(types, text, keys.prefab).map_err(de::Error::custom)
    }
}

/// An asset's keys but for its prefab, which is read on the way.
struct OtherKeys<'a, A> {
    map: A,
    types: &'a TypeRegistry,
    prefab: Option<Prefab>,
}

impl<'de, A: MapAccess<'de>> MapAccess<'de> for OtherKeys<'_, A> {
    type Error = A::Error;

    fn next_key_seed<K: DeserializeSeed<'de>>(
        &mut self,
        seed: K,
    ) -> Result<Option<K::Value>, A::Error> {
        while let Some(key) = self.map.next_key::<String>()? {
            if key != PREFAB_KEY {
                return seed.deserialize(key.into_deserializer()).map(Some);
            }
            let prefab = self.map.next_value_seed(Nodes(self.types))?;
            if self.prefab.replace(prefab).is_some() {
                return Err(de::Error::duplicate_field(PREFAB_KEY));
            }
        }
        Ok(None)
    }

    fn next_value_seed<V: DeserializeSeed<'de>>(&mut self, seed: V) -> Result<V::Value, A::Error> {
        self.map.next_value_seed(seed)
    }
}

struct Nodes<'a>(&'a TypeRegistry);

impl<'de> DeserializeSeed<'de> for Nodes<'_> {
    type Value = Prefab;

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<Prefab, D::Error> {
        deserializer.deserialize_map(self)
    }
}

impl<'de> Visitor<'de> for Nodes<'_> {
    type Value = Prefab;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an object of nodes")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Prefab, A::Error> {
        let (mut nodes, mut sources) = (Vec::new(), HashSet::default());
        while let Some(source) = map.next_key::<Id<EntityUuid>>()? {
            if !sources.insert(source.0) {
                return Err(de::Error::custom(format_args!(
                    "\"{}\" is given twice",
                    source.0
                )));
            }
            nodes.push(node(self.0, source, map.next_value()?).map_err(de::Error::custom)?);
        }
        Ok(Prefab { nodes })
    }
}
