//! The one store of entities: name, parent, order and membership.

use std::num::NonZeroU32;

use jarvig_protocol::components::{Described, Transform};
use jarvig_protocol::{
    EntityOutlineInfo, EntityUuid, FrameId, OrderKey, OutlineRow, SlotId, UuidIndex, digest,
};
use smol_str::SmolStr;
use xxhash_rust::xxh3::xxh3_128;

use crate::edit::{EditError, Place};
use crate::membership::Membership;
use crate::siblings::{Siblings, WORLD};
use crate::table::{Record, Table, TableSavepoint};

/// Where an entity lives in this process. It cannot be serialized, and it goes stale when the
/// entity is destroyed, whatever later takes the slot.
///
/// ```compile_fail,E0277
/// fn send(handle: jarvig_world::EntityHandle) -> Vec<u8> {
///     jarvig_protocol::wire::encode(&handle)
/// }
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct EntityHandle(u32, NonZeroU32);

impl SlotId for EntityHandle {
    fn new(slot: u32, generation: NonZeroU32) -> Self {
        Self(slot, generation)
    }

    fn slot(self) -> u32 {
        self.0
    }

    fn generation(self) -> NonZeroU32 {
        self.1
    }
}

#[derive(Clone)]
pub(crate) struct EntityRecord {
    pub uuid: EntityUuid,
    /// Up to 23 bytes lie in the record itself.
    pub name: SmolStr,
    /// With its uuid, so that a row can be extracted from this record alone.
    pub parent: Option<(EntityHandle, EntityUuid)>,
    pub order: OrderKey,
    /// Every entity has a frame. Without a Transform it is the identity.
    pub frame: FrameId,
    pub members: Membership,
}

impl EntityRecord {
    pub fn parent_handle(&self) -> Option<EntityHandle> {
        self.parent.map(|(handle, _)| handle)
    }

    pub fn place(&self) -> Place {
        Place {
            parent: self.parent.map(|(_, uuid)| uuid),
            order: self.order.clone(),
        }
    }

    pub fn row(&self) -> OutlineRow<'_> {
        OutlineRow {
            uuid: self.uuid,
            name: &self.name,
            parent: self.parent.map(|(_, uuid)| uuid),
            order: &self.order,
            class: self.members.class(),
            frame: self.frame,
            is_part: self.members.is_part(),
        }
    }

    fn family(&self) -> u32 {
        family(self.parent_handle())
    }
}

fn family(parent: Option<EntityHandle>) -> u32 {
    parent.map_or(WORLD, EntityHandle::slot)
}

impl Record for EntityRecord {
    type Id = EntityHandle;
    type Streamed = EntityOutlineInfo;

    fn extract(&self, _: EntityHandle) -> Option<EntityOutlineInfo> {
        let Place { parent, order } = self.place();
        Some(EntityOutlineInfo {
            uuid: self.uuid,
            name: self.name.clone().into(),
            parent,
            order,
            class: self.members.class(),
            frame: self.frame,
            is_part: self.members.is_part(),
        })
    }

    fn streamed(&self, _: EntityHandle) -> u64 {
        self.row().digest()
    }

    fn authored(&self) -> u128 {
        let parent = self.parent.map(|(_, uuid)| uuid);
        let is_folder = self.members.get(Transform::TYPE).is_none();
        let [[a, b], [c, d]] = [Some(self.uuid), parent].map(digest::uuid_words);
        let name = xxh3_128(self.name.as_bytes());
        let (e, f) = (name as u64, (name >> 64) as u64);
        let flags = u64::from(is_folder) | u64::from(self.members.is_part()) << 1;
        digest::hash128_words(1 << 32, [a, b, c, d, e, f, flags])
    }

    fn removal(old: &EntityOutlineInfo) -> impl digest::Streamed {
        old.uuid
    }
}

/// Indexes derived from the records, and updated on every write and rollback.
#[derive(Default)]
struct Indexes {
    by_uuid: UuidIndex,
    siblings: Siblings,
}

impl Indexes {
    fn follow(&mut self, slot: u32, old: Option<&EntityRecord>, new: Option<&EntityRecord>) {
        match (old, new) {
            (Some(old), Some(new)) if old.family() == new.family() && old.order == new.order => {
                return;
            }
            (None, Some(new)) => self.by_uuid.insert(new.uuid, slot),
            (Some(old), None) => self.by_uuid.remove(old.uuid, slot),
            _ => {}
        }
        if let Some(old) = old {
            self.siblings.remove(old.family(), &old.order);
        }
        if let Some(new) = new {
            self.siblings
                .insert(new.family(), &new.order, slot, new.uuid);
        }
    }
}

/// Every entity of a world. Payloads are not here, but in the subsystems of its `SceneWorld`.
#[derive(Default)]
pub struct EntityRegistry {
    pub(crate) table: Table<EntityRecord>,
    indexes: Indexes,
}

impl EntityRegistry {
    /// How many entities there are.
    pub fn len(&self) -> usize {
        self.table.len()
    }

    /// Whether there are none.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The handle of a living entity.
    pub fn resolve(&self, uuid: EntityUuid) -> Option<EntityHandle> {
        self.find(uuid).map(|(handle, _)| handle)
    }

    /// The uuid behind a handle, unless the handle is stale.
    pub fn uuid(&self, handle: EntityHandle) -> Option<EntityUuid> {
        self.table.get(handle).map(|record| record.uuid)
    }

    /// The children of an entity, or of World, in order.
    pub fn children(
        &self,
        parent: Option<EntityHandle>,
    ) -> impl DoubleEndedIterator<Item = EntityHandle> {
        let alive = parent.is_none_or(|parent| self.table.get(parent).is_some());
        let slots = self.indexes.siblings.children(family(parent));
        slots.filter_map(move |slot| Some(self.table.at(slot).filter(|_| alive)?.0))
    }

    pub(crate) fn find(&self, uuid: EntityUuid) -> Option<(EntityHandle, &EntityRecord)> {
        (self.indexes.by_uuid.candidates(uuid))
            .filter_map(|slot| self.table.at(slot))
            .find(|(_, record)| record.uuid == uuid)
    }

    /// An entity's probable slot, from the index alone. A hash collision can make it wrong.
    pub(crate) fn likely_slot(&self, uuid: EntityUuid) -> Option<u32> {
        self.indexes.by_uuid.candidates(uuid).next()
    }

    /// An entity and its ancestors, upward. Empty for World.
    pub(crate) fn lineage(
        &self,
        start: Option<EntityHandle>,
    ) -> impl Iterator<Item = (EntityHandle, &EntityRecord)> {
        let entry = |handle: Option<EntityHandle>| Some((handle?, self.table.get(handle?)?));
        std::iter::successors(entry(start), move |(_, record)| {
            entry(record.parent_handle())
        })
    }

    /// An entity and its descendants in tree order, each with its depth below `top`.
    pub(crate) fn subtree(&self, top: EntityHandle) -> impl Iterator<Item = (EntityHandle, usize)> {
        let mut pending = vec![(top, 0)];
        std::iter::from_fn(move || {
            let (handle, depth) = pending.pop()?;
            pending.extend(
                self.children(Some(handle))
                    .rev()
                    .map(|child| (child, depth + 1)),
            );
            Some((handle, depth))
        })
    }

    pub(crate) fn has_children(&self, parent: EntityHandle) -> bool {
        (self.indexes.siblings.children(parent.slot()).next()).is_some()
    }

    /// Whether more than `levels` levels lie below an entity.
    pub(crate) fn is_taller_than(&self, top: EntityHandle, levels: usize) -> bool {
        self.indexes.siblings.is_taller_than(top.slot(), levels)
    }

    /// The key of the sibling that stands just before `record`.
    pub(crate) fn key_before(&self, record: &EntityRecord) -> Option<&OrderKey> {
        self.indexes
            .siblings
            .key_before(record.family(), &record.order)
    }

    /// The slot of the entity that is listed under `record`'s parent and key.
    pub(crate) fn slot_in_place_of(&self, record: &EntityRecord) -> Option<u32> {
        self.indexes.siblings.child(record.family(), &record.order)
    }

    /// The share of the authored hash that covers the order of siblings.
    pub(crate) fn order_hash(&self) -> u128 {
        self.indexes.siblings.order_hash()
    }

    pub(crate) fn insert(&mut self, record: EntityRecord) -> Result<(), EditError> {
        if self.find(record.uuid).is_some() {
            return Err(EditError::InUse(record.uuid));
        }
        self.check_vacant(&record)?;
        let handle = self.table.insert(record);
        self.indexes
            .follow(handle.slot(), None, self.table.get(handle));
        self.raise_heights(handle.slot());
        Ok(())
    }

    /// Removes an entity that has no children.
    pub(crate) fn retire(&mut self, handle: EntityHandle) -> Result<(), EditError> {
        let record = self.table.get(handle).ok_or(EditError::Dangling)?;
        if self.has_children(handle) {
            return Err(EditError::HasChildren(record.uuid));
        }
        self.indexes.follow(handle.slot(), Some(record), None);
        self.table.remove(handle.slot()).ok_or(EditError::Dangling)
    }

    /// `parent` must not be in the entity's own tree.
    pub(crate) fn set_place(
        &mut self,
        handle: EntityHandle,
        parent: Option<(EntityHandle, EntityUuid)>,
        order: OrderKey,
    ) -> Result<(), EditError> {
        let old = self.table.get(handle).ok_or(EditError::Dangling)?;
        let new = EntityRecord {
            parent,
            order,
            ..old.clone()
        };
        self.check_vacant(&new)?;
        self.indexes.follow(handle.slot(), Some(old), Some(&new));
        self.table.update(handle.slot(), |record| *record = new);
        self.raise_heights(handle.slot());
        Ok(())
    }

    fn check_vacant(&self, record: &EntityRecord) -> Result<(), EditError> {
        if self.slot_in_place_of(record).is_some() {
            return Err(EditError::PlaceTaken(record.uuid));
        }
        Ok(())
    }

    fn raise_heights(&mut self, slot: u32) {
        let parent = |slot: &u32| Some(self.table.at(*slot)?.1.parent_handle()?.slot());
        let ancestors = std::iter::successors(parent(&slot), parent);
        self.indexes.siblings.raise_heights(slot, ancestors);
    }

    pub(crate) fn roll_back(&mut self, savepoint: TableSavepoint) {
        let mut restored = Vec::new();
        self.table.roll_back(savepoint, |slot, undone, old| {
            self.indexes.follow(slot, undone, old);
            restored.push(slot);
        });
        for slot in restored {
            self.raise_heights(slot);
        }
    }
}
