//! What our own export says in `extras`, where any other program may have put anything.

use std::fmt;

use serde::de::{IgnoredAny, MapAccess, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer};
use serde_json::{Map, Value};

/// The key in `extras` under which components are written, by name.
pub const COMPONENTS_KEY: &str = "jarvig";
/// The key among those for the index of a mesh that is not visible.
pub const HIDDEN_MESH_KEY: &str = "hidden_mesh";

#[derive(Default)]
pub struct Extras(Option<Box<Map<String, Value>>>);

impl Extras {
    pub fn get(&self, key: &str) -> Option<&Value> {
        self.0.as_ref()?.get(key)
    }
}

impl<'de> Deserialize<'de> for Extras {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(Self::default())
    }
}

macro_rules! pass_over {
    ($($method:ident($($type:ty)?))*) => {$(
        fn $method<E>(self $(, _: $type)?) -> Result<Self, E> {
            Ok(self)
        }
    )*};
}

impl<'de> Visitor<'de> for Extras {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("anything")
    }

    pass_over!(visit_unit() visit_bool(bool) visit_i64(i64) visit_u64(u64) visit_f64(f64) visit_str(&str));

    fn visit_seq<A: SeqAccess<'de>>(self, sequence: A) -> Result<Self, A::Error> {
        IgnoredAny.visit_seq(sequence).map(|_| self)
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut map: A) -> Result<Self, A::Error> {
        while let Some(key) = map.next_key::<String>()? {
            if key != COMPONENTS_KEY {
                map.next_value::<IgnoredAny>()?;
            } else if let Value::Object(components) = map.next_value()? {
                self.0 = Some(Box::new(components));
            }
        }
        Ok(self)
    }
}
