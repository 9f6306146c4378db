//! The primitive changes that every command comes down to.

use std::sync::Arc;

use jarvig_protocol::components::{Described, Terrain};
use jarvig_protocol::prefab::{INSTANCE, OverrideKey, PART};
use jarvig_protocol::terrain::Heights;
use jarvig_protocol::wire::UpdateHeader;
use jarvig_protocol::{
    Asset, AssetUuid, ComponentData, EntityDetails, EntityUuid, FieldId, OrderKey, PropertyValue,
    TypeId,
};

/// One primitive change. It holds what it replaced as well as what it wrote, and applying it
/// involves no rule but the world's structure, so a journal of edits replays under any later rules.
#[derive(Clone, Debug, PartialEq)]
#[expect(missing_docs, reason = "each variant describes its fields")]
pub enum Edit {
    /// An entity appears, with its components.
    InsertEntity(EntityState),
    /// A childless entity goes, with its components.
    RemoveEntity(EntityState),
    /// An entity's name changes.
    Rename {
        entity: EntityUuid,
        old: Arc<str>,
        new: Arc<str>,
    },
    /// An entity's parent or order key changes. Its local pose does not.
    Move {
        entity: EntityUuid,
        old: Place,
        new: Place,
    },
    /// An entity gains a component.
    InsertComponent {
        entity: EntityUuid,
        component: ComponentData,
    },
    /// An entity loses a component.
    RemoveComponent {
        entity: EntityUuid,
        component: ComponentData,
    },
    /// One field changes.
    SetField {
        entity: EntityUuid,
        component: TypeId,
        field: FieldId,
        old: PropertyValue,
        new: PropertyValue,
    },
    /// A probe's capture counter rises by `times`.
    Recapture { entity: EntityUuid, times: u32 },
    /// Something is added to a terrain's heights.
    Sculpt { entity: EntityUuid, rise: Heights },
    /// Something is added to a terrain's paint or holes. `material` is that of the paint which the
    /// slot had, if it had any, since an undo may find the slot given to another.
    Paint {
        entity: EntityUuid,
        field: FieldId,
        material: Option<AssetUuid>,
        rise: Heights,
    },
    /// An asset appears.
    InsertAsset(Box<Asset>),
    /// An asset that nothing names goes.
    RemoveAsset(Box<Asset>),
    /// An asset changes, and keeps its uuid and kind.
    ReplaceAsset { old: Box<Asset>, new: Box<Asset> },
    /// An instance gains, changes or loses an override. Its entities change by edits of their own.
    SetOverride(Box<OverrideChange>),
}

/// An override before and after; `None` if there is none.
#[derive(Clone, Debug, PartialEq)]
#[expect(missing_docs, reason = "the others are as an override has them")]
pub struct OverrideChange {
    pub root: EntityUuid,
    /// The uuid that the entity which it is about has, or had.
    pub part: EntityUuid,
    pub key: OverrideKey,
    pub old: Option<PropertyValue>,
    pub new: Option<PropertyValue>,
}

impl Edit {
    /// The entity that it changes, if it changes one.
    pub fn entity(&self) -> Option<EntityUuid> {
        match self {
            Self::InsertEntity(state) | Self::RemoveEntity(state) => Some(state.uuid),
            Self::Rename { entity, .. }
            | Self::Move { entity, .. }
            | Self::InsertComponent { entity, .. }
            | Self::RemoveComponent { entity, .. }
            | Self::SetField { entity, .. }
            | Self::Sculpt { entity, .. }
            | Self::Paint { entity, .. }
            | Self::Recapture { entity, .. } => Some(*entity),
            Self::SetOverride(change) => Some(change.part),
            Self::InsertAsset(_) | Self::RemoveAsset(_) | Self::ReplaceAsset { .. } => None,
        }
    }

    /// The plane of a terrain that it adds to, and what it adds.
    pub fn sum(&self) -> Option<(FieldId, &Heights)> {
        match self {
            Self::Sculpt { rise, .. } => Some((Terrain::HEIGHTS, rise)),
            Self::Paint { field, rise, .. } => Some((*field, rise)),
            _ => None,
        }
    }

    /// The asset that it writes or removes, if it does.
    pub fn asset(&self) -> Option<&Asset> {
        match self {
            Self::InsertAsset(asset)
            | Self::RemoveAsset(asset)
            | Self::ReplaceAsset { new: asset, .. } => Some(asset),
            _ => None,
        }
    }

    /// Whether it changes a prefab, an override, or what belongs to an instance.
    pub(crate) fn concerns_prefabs(&self) -> bool {
        let is_mark = |data: &ComponentData| matches!(data.type_id, INSTANCE | PART);
        match self {
            Self::InsertEntity(state) | Self::RemoveEntity(state) => {
                state.components.iter().any(is_mark)
            }
            Self::InsertComponent { component, .. } | Self::RemoveComponent { component, .. } => {
                is_mark(component)
            }
            Self::SetField { component, .. } => *component == INSTANCE,
            Self::SetOverride(_) => true,
            _ => self
                .asset()
                .is_some_and(|asset| asset.as_prefab().is_some()),
        }
    }

    /// The uuid of the entity or asset that it changes.
    pub fn subject(&self) -> [u8; 16] {
        match self.asset() {
            Some(asset) => asset.uuid.to_bytes(),
            None => self.entity().map_or([0; 16], EntityUuid::to_bytes),
        }
    }
}

/// Where an entity stands in the hierarchy.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Place {
    /// `None` is World.
    pub parent: Option<EntityUuid>,
    /// Among its siblings.
    pub order: OrderKey,
}

/// An entity's persistent state, without its handle or subsystem ids.
#[derive(Clone, Debug, PartialEq)]
pub struct EntityState {
    /// Its identity.
    pub uuid: EntityUuid,
    /// Its name.
    pub name: Arc<str>,
    /// Its parent and order.
    pub place: Place,
    /// Its components, each with the fields that are set.
    pub components: Vec<ComponentData>,
}

impl EntityState {
    /// What the inspector shows, which is all but a terrain's planes.
    pub(crate) fn into_inspected(mut self) -> EntityDetails {
        for data in (self.components.iter_mut()).filter(|data| data.type_id == Terrain::TYPE) {
            data.fields
                .retain(|(field, _)| !Terrain::PLANES.contains(field));
        }
        self.into_details()
    }

    pub(crate) fn into_details(self) -> EntityDetails {
        EntityDetails {
            uuid: self.uuid,
            name: self.name.to_string(),
            parent: self.place.parent,
            components: self.components,
        }
    }
}

/// Why an edit does not fit the world. Commands check first, so this means a damaged journal or
/// a fault in the server.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[expect(missing_docs, reason = "the messages describe the variants")]
pub enum EditError {
    #[error("there is no entity {0}")]
    NoEntity(EntityUuid),
    #[error("there is already an entity {0}")]
    InUse(EntityUuid),
    #[error("entity {0} still has children")]
    HasChildren(EntityUuid),
    #[error("entity {0} would be its own ancestor")]
    Cycle(EntityUuid),
    #[error("a sibling of entity {0} has the same order key")]
    PlaceTaken(EntityUuid),
    #[error("component {} of entity {} is unknown, absent, doubled or malformed", .1.0, .0)]
    Component(EntityUuid, TypeId),
    #[error("asset {0} is absent, doubled or malformed")]
    Asset(AssetUuid),
    #[error("a subsystem record is missing")]
    Dangling,
}

/// The numbers that only rise, and that are stored beside a world's content.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Counters {
    /// Rises with each request that changes the world.
    pub revision: u64,
    /// Rises with each request that changes a row.
    pub hierarchy_revision: u64,
    /// The serial number of the newest order key.
    pub order_serial: u64,
}

impl Counters {
    pub(crate) fn header(self, baseline: bool, replica_hash: u64) -> UpdateHeader {
        UpdateHeader {
            baseline,
            revision: self.revision,
            hierarchy_revision: self.hierarchy_revision,
            replica_hash: replica_hash.to_le_bytes(),
        }
    }
}
