//! What a terrain records of its heightmap, so that anyone can import a newer version of the file.

use std::collections::BTreeSet;

use jarvig_protocol::components::{Described, Extras};
use jarvig_protocol::{BlobHash, Command, ComponentData, EntityDetails, PropertyValue};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use super::component;
use super::pixels::check_size;

/// Its key in the JSON of the entity's `Extras`.
const KEY: &str = "heightmap_source";

#[derive(Serialize, Deserialize)]
pub(super) struct Source {
    pub file: String,
    /// The hashes of the folders that it was imported from, which do not reveal them.
    pub folders: BTreeSet<String>,
    /// The hash of the file's bytes.
    pub content: String,
    /// The image's width and height.
    pub pixels: [usize; 2],
    /// The metres from black up to white, unless the file holds metres.
    pub height: Option<f64>,
    /// The digest of the heights before anyone sculpted them.
    pub heights: String,
}

impl Source {
    /// Anyone can edit the record, so one that makes no sense counts as none.
    pub fn of(entity: &EntityDetails) -> Option<Self> {
        let mut keys: Map<_, _> = serde_json::from_str(&component::<Extras>(entity)?.json).ok()?;
        let source: Self = serde_json::from_value(keys.shift_remove(KEY)?).ok()?;
        check_size(source.pixels).is_ok().then_some(source)
    }

    pub fn to_data(&self) -> ComponentData {
        let extras = Extras {
            json: json!({ KEY: self }).to_string(),
            ..Extras::default()
        };
        extras.to_data()
    }

    /// Keeps the entity's other extras. Those that are no JSON object leave no room for a record.
    pub fn store_in(&self, entity: &EntityDetails) -> Option<Command> {
        let (target, extras) = (entity.uuid, component::<Extras>(entity));
        let Some(extras) = extras else {
            return Some(Command::AddComponent {
                target,
                component: Extras::TYPE,
                fields: self.to_data().fields,
            });
        };
        let mut keys = match &*extras.json {
            "" => Map::new(),
            text => serde_json::from_str(text).ok()?,
        };
        keys.insert(KEY.into(), json!(self));
        Some(Command::SetProperty {
            target,
            component: Extras::TYPE,
            field: Extras::JSON,
            value: PropertyValue::Text(Value::Object(keys).to_string()),
        })
    }
}

/// A terrain's extras without the record, if they have one. It means nothing outside its world.
pub(crate) fn without_heightmap_source(extras: &str) -> Option<String> {
    let mut keys: Map<_, _> = serde_json::from_str(extras).ok()?;
    keys.shift_remove(KEY)?;
    Some(if keys.is_empty() {
        String::new()
    } else {
        Value::Object(keys).to_string()
    })
}

pub(super) fn content_hash(bytes: &[u8]) -> String {
    hex(u128::from_be_bytes(BlobHash::of(bytes).0.as_chunks().0[0]))
}

pub(super) fn hex(hash: u128) -> String {
    format!("{hash:x}")
}
