//! `extras`: what our own export says there, and whatever any other program has.

use std::fmt::{self, Write};

use serde::de::{DeserializeSeed, IgnoredAny, MapAccess, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer};
use serde_json::{Map, Value};

/// The key in `extras` under which components are written, by name.
pub const COMPONENTS_KEY: &str = "jarvig";
/// The key among those for the index of a mesh that is not visible.
pub const HIDDEN_MESH_KEY: &str = "hidden_mesh";
/// The key among those that marks a node or a mesh which is there for collision alone.
pub const COLLISION_KEY: &str = "collision";
/// The keys among those for an entity's layer, and for the prefab that it is an instance of.
pub const LAYER_KEY: &str = "layer";
pub const PREFAB_KEY: &str = "prefab";
/// The key among those of `asset` for the definitions of the custom types.
pub const TYPES_KEY: &str = "types";
/// The key in `extras` for the uuid that an entity or asset had.
pub const UUID_KEY: &str = "uuid";
/// JSON readers refuse what is nested much deeper.
pub const EXTRAS_DEPTH: usize = 100;

#[derive(Default)]
pub struct Extras(Option<Box<Transcript>>);

#[derive(Default)]
struct Transcript {
    components: Map<String, Value>,
    /// All else. As values it could take a hundred times the memory.
    text: String,
    depth: usize,
    is_too_deep: bool,
}

impl Extras {
    /// All that is under [`COMPONENTS_KEY`].
    pub fn components(&self) -> impl Iterator<Item = (&String, &Value)> {
        self.0.iter().flat_map(|read| &read.components)
    }

    /// One of those.
    pub fn get(&self, key: &str) -> Option<&Value> {
        self.0.as_ref()?.components.get(key)
    }

    /// Adds one of those.
    pub fn insert(&mut self, key: &str, value: Value) {
        (self.0.get_or_insert_default().components).insert(key.into(), value);
    }

    /// Whether there is nothing of another program's.
    pub fn is_empty(&self) -> bool {
        self.rest() == Some("")
    }

    /// The rest as JSON, which is empty if there is none. `None` if it is nested too deeply.
    pub fn rest(&self) -> Option<&str> {
        match &self.0 {
            Some(read) if read.is_too_deep => None,
            Some(read) if read.text != "{}" => Some(&read.text),
            _ => Some(""),
        }
    }
}

impl<'de> Deserialize<'de> for Extras {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let mut transcript = Box::<Transcript>::default();
        transcript.as_mut().deserialize(deserializer)?;
        Ok(Self((transcript.text != "null").then_some(transcript)))
    }
}

/// Whether an object whose `extras` a world has no place for has any.
#[derive(Clone, Copy, Default, Deserialize)]
#[serde(from = "Extras")]
pub struct Unread(pub bool);

impl From<Extras> for Unread {
    fn from(extras: Extras) -> Self {
        Self(!extras.is_empty())
    }
}

impl Transcript {
    fn write(&mut self, value: impl Into<Value>) {
        write!(self.text, "{}", value.into()).ok();
    }

    fn open(&mut self, bracket: char) {
        self.depth += 1;
        self.text.push(bracket);
    }

    /// Each item has left a comma behind it.
    fn close(&mut self, bracket: char) {
        self.depth -= 1;
        self.text.truncate(self.text.trim_end_matches(',').len());
        self.text.push(bracket);
    }
}

impl<'de> DeserializeSeed<'de> for &mut Transcript {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<(), D::Error> {
        self.is_too_deep |= self.depth > EXTRAS_DEPTH;
        match self.is_too_deep {
            true => IgnoredAny::deserialize(deserializer).map(drop),
            false => deserializer.deserialize_any(self),
        }
    }
}

macro_rules! transcribe {
    ($($method:ident($type:ty))*) => {$(
        fn $method<E>(self, value: $type) -> Result<(), E> {
            self.write(value);
            Ok(())
        }
    )*};
}

impl<'de> Visitor<'de> for &mut Transcript {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("anything")
    }

    transcribe!(visit_bool(bool) visit_i64(i64) visit_u64(u64) visit_f64(f64) visit_str(&str));

    fn visit_unit<E>(self) -> Result<(), E> {
        self.write(Value::Null);
        Ok(())
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut sequence: A) -> Result<(), A::Error> {
        self.open('[');
        while sequence.next_element_seed(&mut *self)?.is_some() {
            self.text.push(',');
        }
        self.close(']');
        Ok(())
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<(), A::Error> {
        self.open('{');
        while let Some(key) = map.next_key::<String>()? {
            let is_ours = self.depth == 1 && key == COMPONENTS_KEY;
            let value = is_ours.then(|| map.next_value::<Value>()).transpose()?;
            if let Some(Value::Object(components)) = value {
                self.components = components;
                continue;
            }
            self.write(key);
            self.text.push(':');
            match value {
                Some(value) => self.write(value),
                None => map.next_value_seed(&mut *self)?,
            }
            self.text.push(',');
        }
        self.close('}');
        Ok(())
    }
}
