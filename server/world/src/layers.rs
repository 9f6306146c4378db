//! Reading which layers entities are in.

use jarvig_protocol::AssetUuid;
use jarvig_protocol::layers::LayerFinder;

use crate::registry::EntityHandle;
use crate::scene::SceneWorld;

impl SceneWorld {
    /// `finder` must have seen no other state of the world.
    pub(crate) fn layer_of(
        &self,
        entity: EntityHandle,
        finder: &mut LayerFinder<EntityHandle>,
    ) -> AssetUuid {
        finder.layer_of(entity, |handle| {
            let own = self.entity_ownership(handle).and_then(|owns| owns.layer());
            let record = self.registry.table.get(handle);
            (own, record.and_then(|record| record.parent_handle()))
        })
    }

    /// The name of an entity's layer, if that is locked.
    pub(crate) fn locked_layer(&self, entity: EntityHandle) -> Option<&str> {
        let locked = Some(&self.assets.indexes.locked_layers).filter(|it| !it.is_empty())?;
        self.asset_name(*locked.get(&self.layer_of(entity, &mut LayerFinder::default()))?)
    }
}
