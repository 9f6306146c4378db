//! Prefabs, their instances and overrides. `docs/contributing/architecture/prefabs.md` explains them.

mod absorb;
mod expand;
mod merge;
mod salt;

use serde::{Deserialize, Serialize};

pub use self::expand::{Expander, Flat, Mapping};
pub use self::salt::Salt;
use crate::components::{Described, Transform};
use crate::{AssetUuid, ComponentData, EntityDetails, EntityUuid, FieldId, PropertyValue, TypeId};

/// The component of an instance's root. It is in no registry, so users never see it as one.
pub const INSTANCE: TypeId = TypeId(62);
/// The component, likewise, that marks every other entity of an instance. It has no fields.
pub const PART: TypeId = TypeId(63);

/// A tree of entities, to be placed many times.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Prefab {
    /// [`Self::ROOT`] first, and siblings in their order. Their uuids are *sources*, which no entity
    /// of a world has. A node may hold an [`Instance`], whose parts may be the parents of others.
    pub nodes: Vec<EntityDetails>,
}

impl Prefab {
    /// The source of every prefab's root.
    pub const ROOT: EntityUuid = Salt::NEUTRAL.0;
    /// In the overrides of a nested instance, where [`Self::ROOT`] is that instance's root: the root
    /// of the prefab that holds it.
    const HOLDER: EntityUuid = EntityUuid(*b"\0\0\0\0\0\0\x40\0\x80\0\0\0\0\0\0\x01");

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

/// What makes an entity the root of an instance.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Instance {
    /// What it is an instance of.
    pub prefab: AssetUuid,
    /// Gives its parts their uuids.
    pub salt: Salt,
    /// By key. A world keeps them apart, and lists them here only in a read of content.
    pub overrides: Vec<Override>,
}

impl Instance {
    /// As a component.
    pub fn into_data(self) -> ComponentData {
        let fields = vec![(FieldId(0), PropertyValue::Instance(Box::new(self)))];
        ComponentData {
            type_id: INSTANCE,
            fields,
        }
    }
}

/// One way in which an instance differs from its prefab.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Override {
    /// What differs.
    pub key: OverrideKey,
    /// What it is instead. A reference to a part of the same instance holds that part's source.
    pub value: PropertyValue,
}

/// What an override is about.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct OverrideKey {
    /// Which entity of the prefab.
    pub source: EntityUuid,
    /// What of it.
    pub property: Property,
}

/// What of an entity can be overridden, and the value that the override then has.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum Property {
    /// It and all under it are left out. The value is null.
    Removed,
    /// Its parent's source. Its place among its siblings is then its own too.
    Parent,
    /// Its name.
    Name,
    /// Whether it has a component.
    Component(TypeId),
    /// A field's value.
    Field(TypeId, FieldId),
}

impl Property {
    /// The component that it concerns.
    pub fn component(self) -> Option<TypeId> {
        match self {
            Self::Component(id) | Self::Field(id, _) => Some(id),
            Self::Removed | Self::Parent | Self::Name => None,
        }
    }

    /// Whether it changes the tree.
    pub fn is_structural(self) -> bool {
        matches!(self, Self::Removed | Self::Parent)
    }
}

impl Override {
    /// Every asset that it needs, a custom type's definition included.
    pub fn assets(&self) -> Vec<AssetUuid> {
        let custom = self.key.property.component().filter(|id| id.is_custom());
        let mut assets = self.value.assets();
        assets.extend(custom.map(TypeId::asset));
        assets
    }
}

/// Which overrides a command means.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Overrides {
    /// An instance's root, for all of them; a part, for its own; or a child that was added.
    pub target: EntityUuid,
    /// With the root as the target: only those of the part that has or had this uuid.
    pub part: Option<EntityUuid>,
    /// Only this one.
    pub property: Option<Property>,
}

impl From<EntityUuid> for Overrides {
    fn from(target: EntityUuid) -> Self {
        Self {
            target,
            part: None,
            property: None,
        }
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

impl ComponentData {
    /// The instance that it holds, if it is that component.
    #[doc(hidden)]
    pub fn instance(&self) -> Option<&Instance> {
        match &self.fields[..] {
            [(_, PropertyValue::Instance(instance))] if self.type_id == INSTANCE => Some(instance),
            _ => None,
        }
    }

    /// Likewise, to change.
    #[doc(hidden)]
    pub fn instance_mut(&mut self) -> Option<&mut Instance> {
        match &mut self.fields[..] {
            [(_, PropertyValue::Instance(instance))] if self.type_id == INSTANCE => Some(instance),
            _ => None,
        }
    }

    /// The mark of a part.
    #[doc(hidden)]
    pub const fn part() -> Self {
        Self {
            type_id: PART,
            fields: Vec::new(),
        }
    }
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
