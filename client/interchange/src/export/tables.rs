//! What a reader needs to understand the nodes' `extras`: the assets that fields name, which are
//! bare uuids there, and the definitions of the custom types.

use std::collections::BTreeSet;

use foldhash::HashMap;
use jarvig_protocol::json::definition_to_json;
use jarvig_protocol::{Asset, AssetUuid, ComponentData, TypeId, TypeRegistry, builtin};
use serde_json::{Value, json};

use crate::file::{COMPONENTS_KEY, TYPES_KEY, UUID_KEY};

#[derive(Default)]
pub struct Tables {
    assets: BTreeSet<AssetUuid>,
    types: BTreeSet<TypeId>,
}

impl Tables {
    /// Notes what a component's fields name, also by default. Built-in assets go by name already.
    pub fn add(&mut self, types: &TypeRegistry, data: &ComponentData) {
        let fields = types
            .get(data.type_id)
            .into_iter()
            .flat_map(|info| &info.fields);
        let named = fields.flat_map(|field| field.value_in(&data.fields).named_assets());
        (self.assets).extend(named.filter(|uuid| !builtin::is_reserved(*uuid)));
        (self.types).extend(Some(data.type_id).filter(|id| id.is_custom()));
    }

    /// The `extras` of `asset`, or null. Assets are in the order of their uuids, and types in that
    /// of their names.
    pub fn to_json(&self, assets: &HashMap<AssetUuid, &Asset>, types: &TypeRegistry) -> Value {
        let row = |asset: &&Asset| {
            let (uuid, kind) = (asset.uuid.to_string(), asset.content.kind().to_string());
            json!({UUID_KEY: uuid, "kind": kind, "name": asset.name})
        };
        let assets = self.assets.iter().filter_map(|uuid| assets.get(uuid));
        let mut types = Vec::from_iter(self.types.iter().filter_map(|id| types.get(*id)));
        types.sort_by_key(|info| &info.name);
        let types = Vec::from_iter(types.into_iter().map(definition_to_json));
        let mut extras = Value::Null;
        for (key, rows) in [("assets", assets.map(row).collect()), (TYPES_KEY, types)] {
            if !rows.is_empty() {
                extras[COMPONENTS_KEY][key] = rows.into();
            }
        }
        extras
    }
}
