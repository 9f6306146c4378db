//! The assets that fields in `extras` name, which are bare uuids there.

use std::collections::BTreeSet;

use foldhash::HashMap;
use jarvig_protocol::{Asset, AssetUuid, ComponentData, TypeRegistry, builtin};
use serde_json::{Value, json};

use crate::file::UUID_KEY;

#[derive(Default)]
pub struct AssetTable(BTreeSet<AssetUuid>);

impl AssetTable {
    /// Notes what a component's fields name, also by default. Built-in assets go by name already.
    pub fn add(&mut self, types: &TypeRegistry, data: &ComponentData) {
        let fields = types
            .get(data.type_id)
            .into_iter()
            .flat_map(|info| &info.fields);
        let named = fields.flat_map(|field| field.value_in(&data.fields).named_assets());
        self.0
            .extend(named.filter(|uuid| !builtin::is_reserved(*uuid)));
    }

    /// In the order of their uuids.
    pub fn rows(&self, assets: &HashMap<AssetUuid, &Asset>) -> Vec<Value> {
        let row = |asset: &&Asset| {
            let (uuid, kind) = (asset.uuid.to_string(), asset.content.kind().to_string());
            json!({UUID_KEY: uuid, "kind": kind, "name": asset.name})
        };
        self.0
            .iter()
            .filter_map(|uuid| assets.get(uuid))
            .map(row)
            .collect()
    }
}
