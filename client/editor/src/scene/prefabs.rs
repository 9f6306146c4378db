//! How entities belong to the instances of prefabs.

use jarvig_protocol::{AssetUuid, EntityUuid};

use super::{Scene, asset_label};

impl Scene<'_> {
    /// The prefab of which an entity is an instance's root.
    pub fn prefab_of(self, root: EntityUuid) -> Option<AssetUuid> {
        let mut records = self.snapshot.data_in(self.hierarchy.info(root)?.frame);
        records.find_map(|record| Some(record.data.instance()?.prefab))
    }

    /// The root of the instance that an entity is the root or a part of.
    pub fn instance_root(self, entity: EntityUuid) -> Option<EntityUuid> {
        self.snapshot.prefabs().next()?;
        let top = self.hierarchy.lineage(entity).find(|row| !row.is_part)?;
        self.prefab_of(top.uuid).map(|_| top.uuid)
    }

    /// Likewise, for a part only.
    pub fn root_of_part(self, part: EntityUuid) -> Option<EntityUuid> {
        self.instance_root(part).filter(|root| *root != part)
    }

    /// The root of the instance to which a user has added this entity as a child.
    pub fn added_to(self, child: EntityUuid) -> Option<EntityUuid> {
        let row = self.hierarchy.info(child).filter(|row| !row.is_part)?;
        self.instance_root(row.parent?)
    }

    /// What the editor calls the prefab of an instance.
    pub fn prefab_label(self, root: EntityUuid) -> Option<String> {
        let record = self.snapshot.prefab(self.prefab_of(root)?)?;
        Some(asset_label(record.asset, &record.name))
    }
}
