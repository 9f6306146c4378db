//! The types and layers that an export brings to a world which lacks them.

use jarvig_protocol::json::definitions_from_json;
use jarvig_protocol::layers::{self, LayerInfo};
use jarvig_protocol::{AssetKind, AssetUuid, Command, limits};
use serde_json::Value;

use crate::extras::Destination;
use crate::file::{Extras, LAYER_KEY, TYPES_KEY, schema};
use crate::report::{ImportError, Warnings};

impl Destination {
    /// The world once it has the file's types and layers, and the commands that make those. What it
    /// has under the same name stays as it is. `None` if it lacks nothing.
    pub(crate) fn with_definitions(
        &self,
        json: &schema::Root,
        warnings: &mut Warnings,
    ) -> Option<(Self, Vec<Command>)> {
        let given = json.asset.extras.get(TYPES_KEY).and_then(Value::as_array);
        let is_new =
            |it: &&Value| (it["name"].as_str()).is_some_and(|it| self.types.named(it).is_none());
        let mut given = Vec::from_iter(given.into_iter().flatten().filter(is_new).cloned());
        for definition in given.iter_mut().filter_map(Value::as_object_mut) {
            // These would make it a revision of another type.
            definition.retain(|key, _| key != "id" && key != "renamed_from");
        }
        let types = definitions_from_json(&self.types, &given).unwrap_or_else(|refusal| {
            let cause = ImportError::new(format!("its types are left out: {}", refusal.message));
            warnings.add("asset", cause);
            Vec::new()
        });
        let named = json
            .nodes
            .iter()
            .filter_map(|node| layer_name(&node.extras));
        let mut layers = named
            .filter(|name| self.layer_named(name).is_none())
            .peekable();
        if types.is_empty() && layers.peek().is_none() {
            return None;
        }

        let (mut world, mut commands) = (self.clone(), Vec::new());
        for mut info in types {
            let is_here = |asset: &AssetUuid| self.has_asset(*asset, None);
            let mut is_reset = info.marker.model.take_if(|model| !is_here(model)).is_some();
            for field in info.fields.iter_mut() {
                if !field.default.assets().iter().all(is_here) {
                    (field.default, is_reset) = (field.kind.plain_value(), true);
                }
            }
            if is_reset {
                let cause =
                    "a type's model or default is reset: it names an asset of another world";
                warnings.add(ImportError::new(&info.name), cause);
            }
            world.types.insert(info.clone());
            commands.push(Command::define_type(None, info));
        }
        for name in layers {
            if world.layer_named(name).is_none() && world.layers.len() < limits::LAYERS {
                let uuid = layers::uuid_for(name, |uuid| world.assets.contains_key(&uuid));
                let layer = LayerInfo {
                    uuid,
                    name: name.into(),
                    ..LayerInfo::default()
                };
                world.assets.insert(uuid, AssetKind::Layer);
                world.layers.push(layer.clone());
                commands.push(Command::CreateAsset(Box::new(layer.into_asset())));
            }
        }
        Some((world, commands))
    }

    pub(crate) fn layer_named(&self, name: &str) -> Option<AssetUuid> {
        let found = self.layers.iter().find(|layer| layer.is_called(name));
        found.map(|layer| layer.uuid)
    }
}

/// The layer that our export has named for a node.
pub(crate) fn layer_name(extras: &Extras) -> Option<&str> {
    let name = extras.get(LAYER_KEY)?.as_str()?.trim();
    (1..=limits::NAME_BYTES)
        .contains(&name.len())
        .then_some(name)
}
