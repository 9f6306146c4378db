//! Prefabs, their instances and overrides. `docs/contributing/architecture/prefabs.md` explains them.

mod absorb;
mod cones;
mod expand;
mod merge;

use serde::{Deserialize, Serialize};

pub use self::expand::{Expander, Flat, Mapping};
pub use crate::asset::Prefab;
use crate::components::{Described, Layer, Transform};
pub use crate::value::{
    INSTANCE, Instance, Override, OverrideKey, Overrides, PART, Property, Salt,
};
use crate::{AssetUuid, ComponentData, EntityDetails, EntityUuid, PropertyValue};

impl Prefab {
    /// The source of every prefab's root.
    pub const ROOT: EntityUuid = Salt::NEUTRAL.0;
    /// In the overrides of a nested instance, where [`Self::ROOT`] is that instance's root: the root
    /// of the prefab that holds it.
    const HOLDER: EntityUuid = EntityUuid(*b"jarvig\x40\0\x80\0holder");

    /// The prefab of which these entities would be an instance with the root's uuid. They are in
    /// tree order, and the parts of instances among them are passed over.
    pub fn of_tree(mut entities: Vec<EntityDetails>) -> Self {
        let root = entities.first().map_or(Self::ROOT, |root| root.uuid);
        let (salt, uuids) = (
            Salt::of(root),
            foldhash::HashSet::from_iter(entities.iter().map(|entity| entity.uuid)),
        );
        let source_of = |uuid| match uuid == root {
            true => Some(Self::ROOT),
            false => uuids.contains(&uuid).then(|| salt.source_of(uuid)),
        };
        entities.retain(|entity| !entity.is_part());
        for entity in &mut entities {
            entity.rebase(salt.inverse(), &source_of);
        }
        if let Some(root) = entities.first_mut() {
            root.parent = None;
            root.components.retain(|data| data.type_id != Layer::TYPE);
            let pose = root
                .components
                .iter_mut()
                .find(|data| data.type_id == Transform::TYPE);
            pose.into_iter().for_each(|data| {
                data.fields
                    .retain(|(field, _)| *field != Transform::POSITION)
            });
        }
        Self { nodes: entities }
    }

    /// The instances that it holds.
    pub fn nested(&self) -> impl Iterator<Item = &Instance> {
        self.nodes.iter().filter_map(EntityDetails::instance)
    }
}

/// How an entity belongs to an instance.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct InstanceReport {
    /// The instance's prefab.
    pub prefab: AssetUuid,
    /// Its root.
    pub root: EntityUuid,
    /// The overrides of a part, or of a whole instance if its root was asked about, up to a
    /// [limit](crate::limits::LISTED_OVERRIDES).
    pub overrides: Vec<OverrideReport>,
    /// Likewise, the children that users have added.
    pub added: Vec<EntityUuid>,
}

/// An override, as users see it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct OverrideReport {
    /// The uuid that its part has, or had.
    pub part: EntityUuid,
    /// The part's name in the prefab. It is empty for one that has left the prefab.
    pub name: String,
    /// What differs.
    pub property: Property,
    /// With references as the world has them.
    pub value: PropertyValue,
    /// Whether what it is about has left the prefab.
    pub is_orphaned: bool,
}

impl EntityDetails {
    /// The instance of a prefab whose root it is.
    #[doc(hidden)]
    pub fn instance(&self) -> Option<&Instance> {
        self.components.iter().find_map(ComponentData::instance)
    }

    /// Likewise, to change.
    #[doc(hidden)]
    pub fn instance_mut(&mut self) -> Option<&mut Instance> {
        self.components
            .iter_mut()
            .find_map(ComponentData::instance_mut)
    }

    /// Whether it is a part of a prefab's instance, other than the root.
    pub fn is_part(&self) -> bool {
        self.component(PART).is_some()
    }

    /// Gives it, its parent and what it refers to the uuids that `renamed` has for them. The parts
    /// of an instance that it holds move by `salt`.
    #[doc(hidden)]
    pub fn rebase(&mut self, salt: Salt, renamed: &impl Fn(EntityUuid) -> Option<EntityUuid>) {
        self.uuid = renamed(self.uuid).unwrap_or(self.uuid);
        self.parent = self.parent.map(|parent| renamed(parent).unwrap_or(parent));
        let within_instance = |uuid| match uuid {
            Prefab::ROOT => None,
            Prefab::HOLDER => renamed(Prefab::ROOT),
            _ => renamed(uuid).map(|new| {
                if new == Prefab::ROOT {
                    Prefab::HOLDER
                } else {
                    new
                }
            }),
        };
        for data in &mut self.components {
            match data.instance_mut() {
                Some(instance) => {
                    instance.salt = salt.then(instance.salt);
                    data.redirect(&within_instance);
                }
                None => data.redirect(renamed),
            }
        }
    }
}
