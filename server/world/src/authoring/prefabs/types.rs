//! Prefabs and overrides, as their custom types change or go.

use jarvig_protocol::prefab::OverrideKey;
use jarvig_protocol::{EntityUuid, PropertyValue, Refusal, TypeId};

use super::Transaction;
use crate::custom_values::nodes_mut;
use crate::edit::Edit;

impl Transaction<'_> {
    /// Gives an override another value, or with none removes it.
    pub(in super::super) fn replace_override(
        &mut self,
        (root, key): (EntityUuid, OverrideKey),
        value: Option<PropertyValue>,
    ) -> Result<(), Refusal> {
        let salt = self.target(root)?.owns.instance().map(|it| it.salt);
        salt.map_or(Ok(()), |salt| self.set_override((root, salt), key, value))
    }

    /// Returns how many prefabs and how many overrides had it.
    pub(in super::super) fn take_type_from_prefabs(
        &mut self,
        id: TypeId,
    ) -> Result<[usize; 2], Refusal> {
        let overrides = self.world.subsystems.overrides.users_of(id.asset());
        let overrides = Vec::from_iter(overrides.map(|(root, found)| (root, found.key)));
        let prefabs = Vec::from_iter(self.world.assets.users_of(id.asset()).cloned());
        let counts = [prefabs.len(), overrides.len()];
        for (root, key) in overrides {
            self.drop_override(root, key)?;
        }
        for old in prefabs.into_iter().map(Box::new) {
            let mut new = old.clone();
            for node in nodes_mut(&mut new) {
                node.components.retain(|data| data.type_id != id);
                if let Some(instance) = node.instance_mut() {
                    (instance.overrides).retain(|found| found.key.property.component() != Some(id));
                }
            }
            self.emit(Edit::ReplaceAsset { old, new })?;
        }
        Ok(counts)
    }
}
