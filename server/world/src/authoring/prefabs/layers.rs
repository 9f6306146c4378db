//! Taking a layer that is being removed out of prefabs and overrides.

use foldhash::HashSet;
use jarvig_protocol::components::{Described, Layer};
use jarvig_protocol::prefab::{OverrideKey, Property};
use jarvig_protocol::{AssetContent, AssetUuid, PropertyValue, Refusal};

use super::Transaction;

/// The override that adds a part's `Layer`, and the one that says which.
const PROPERTIES: [Property; 2] = [
    Property::Component(Layer::TYPE),
    Property::Field(Layer::TYPE, Layer::LAYER),
];

impl Transaction<'_> {
    pub(in super::super) fn take_layer_from_prefabs(
        &mut self,
        layer: AssetUuid,
    ) -> Result<(), Refusal> {
        let overrides = self.world.subsystems.overrides.users_of(layer);
        for (root, source) in Vec::from_iter(overrides.map(|(root, it)| (root, it.key.source))) {
            for property in PROPERTIES {
                self.drop_override(root, OverrideKey { source, property })?;
            }
        }
        for mut asset in Vec::from_iter(self.world.assets.users_of(layer).cloned()) {
            let AssetContent::Prefab(prefab) = &mut asset.content else {
                continue;
            };
            for node in &mut prefab.nodes {
                (node.components).retain(|data| Layer::named_by(data) != Some(layer));
                let Some(instance) = node.instance_mut() else {
                    continue;
                };
                let naming = instance.overrides.iter();
                let naming = naming.filter(|found| found.value == PropertyValue::Asset(layer));
                let sources = HashSet::from_iter(naming.map(|found| found.key.source));
                instance.overrides.retain(|found| {
                    !(sources.contains(&found.key.source)
                        && PROPERTIES.contains(&found.key.property))
                });
            }
            self.replace_asset(Box::new(asset))?;
        }
        Ok(())
    }
}
