//! What a world stores of a prefab's instance.

use serde::{Deserialize, Serialize};

use super::{ComponentData, PropertyValue, Salt};
use crate::{AssetUuid, EntityUuid, FieldId, TypeId};

/// The component of an instance's root. It is in no registry, so users never see it as one.
pub const INSTANCE: TypeId = TypeId(62);
/// The component, likewise, that marks every other entity of an instance. It has no fields.
pub const PART: TypeId = TypeId(63);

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
    pub fn assets(&self) -> impl Iterator<Item = AssetUuid> {
        let custom = self.key.property.component().filter(|id| id.is_custom());
        self.value.own_assets().chain(custom.map(TypeId::asset))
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
