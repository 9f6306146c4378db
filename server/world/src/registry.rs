//! The one store of entities: name, parent, order and membership.

use std::hash::BuildHasher;
use std::num::NonZeroU32;
use std::sync::Arc;

use hashbrown::HashTable;
use jarvig_protocol::components::{Described, Transform, registry};
use jarvig_protocol::wire::UpdateWriter;
use jarvig_protocol::{
    Class, EntityOutlineInfo, EntityUuid, FrameId, OrderKey, SlotId, TypeId, digest,
};

use crate::edit::{EditError, Place};
use crate::siblings::{Siblings, WORLD};
use crate::table::{Mark, Record, Table};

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

/// Which components an entity has: for each type, its record's slot in that type's subsystem.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Membership([u32; 8]);

impl Membership {
    const ABSENT: u32 = u32::MAX;
    pub const EMPTY: Self = Self([Self::ABSENT; _]);

    pub fn get(&self, component: TypeId) -> Option<u32> {
        let slot = self.0.get(usize::from(component.0).checked_sub(1)?)?;
        (*slot != Self::ABSENT).then_some(*slot)
    }

    /// Only for types that a subsystem has accepted.
    pub fn set(&mut self, component: TypeId, slot: Option<u32>) {
        self.0[usize::from(component.0) - 1] = slot.unwrap_or(Self::ABSENT);
    }

    pub fn iter(self) -> impl Iterator<Item = (TypeId, u32)> {
        (1..)
            .map(TypeId)
            .zip(self.0)
            .filter(|(_, slot)| *slot != Self::ABSENT)
    }

    pub fn class(self) -> Option<Class> {
        self.iter()
            .filter_map(|(component, _)| registry().get(component)?.class)
            .min()
    }
}

#[derive(Clone)]
pub(crate) struct EntityRecord {
    pub uuid: EntityUuid,
    pub name: Arc<str>,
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
            name: self.name.clone(),
            parent,
            order,
            class: self.members.class(),
            frame: self.frame,
        })
    }

    fn authored(&self) -> u128 {
        let parent = self.parent.map(|(_, uuid)| uuid);
        let is_folder = self.members.get(Transform::TYPE).is_none();
        digest::wide(1 << 32, &(self.uuid, &self.name, parent, is_folder))
    }

    fn write_removal(old: &EntityOutlineInfo, out: &mut UpdateWriter<impl FnMut(Vec<u8>)>) {
        out.push(&old.uuid);
    }
}

/// What is derived from the records, and follows them through writes and rollbacks alike.
#[derive(Default)]
struct Indexes {
    /// Half of each uuid's hash, and its slot. The uuid itself is in the record.
    by_uuid: HashTable<(u32, u32)>,
    hasher: foldhash::fast::RandomState,
    siblings: Siblings,
}

impl Indexes {
    fn short_hash(&self, uuid: EntityUuid) -> u32 {
        self.hasher.hash_one(u128::from_le_bytes(uuid.to_bytes())) as u32
    }

    fn follow(&mut self, slot: u32, old: Option<&EntityRecord>, new: Option<&EntityRecord>) {
        match (old, new) {
            (Some(old), Some(new)) if old.family() == new.family() && old.order == new.order => {
                return;
            }
            (None, Some(new)) => {
                let hash = self.short_hash(new.uuid);
                (self.by_uuid).insert_unique(widen(hash), (hash, slot), |entry| widen(entry.0));
            }
            (Some(old), None) => {
                let hash = widen(self.short_hash(old.uuid));
                if let Ok(entry) = self.by_uuid.find_entry(hash, |entry| entry.1 == slot) {
                    entry.remove();
                }
            }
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

/// The table picks a bucket by the low bits of a hash, and filters by the high ones.
fn widen(hash: u32) -> u64 {
    u64::from(hash) << 32 | u64::from(hash)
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
        let hash = self.indexes.short_hash(uuid);
        (self.indexes.by_uuid.iter_hash(widen(hash)))
            .filter(|entry| entry.0 == hash)
            .filter_map(|entry| self.table.at(entry.1))
            .find(|(_, record)| record.uuid == uuid)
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

    /// Whether more than `levels` levels lie below an entity. It walks the descendants only when
    /// the subtree has been that tall.
    pub(crate) fn is_taller_than(&self, top: EntityHandle, levels: usize) -> bool {
        self.indexes.siblings.height_bound(top.slot()) > levels
            && self.subtree(top).any(|(_, depth)| depth > levels)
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
        if self.children(Some(handle)).next().is_some() {
            return Err(EditError::HasChildren(record.uuid));
        }
        self.indexes.follow(handle.slot(), Some(record), None);
        self.table.remove(handle.slot()).ok_or(EditError::Dangling)
    }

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
        if self
            .lineage(new.parent_handle())
            .any(|(above, _)| above == handle)
        {
            return Err(EditError::Cycle(new.uuid));
        }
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
        let mut height = self.indexes.siblings.height_bound(slot);
        let mut below = self.table.at(slot);
        while let Some(parent) = below.and_then(|(_, record)| record.parent_handle()) {
            height += 1;
            if !self.indexes.siblings.raise(parent.slot(), height) {
                break;
            }
            below = self.table.at(parent.slot());
        }
    }

    pub(crate) fn roll_back(&mut self, mark: Mark) {
        let mut restored = Vec::new();
        self.table.roll_back(mark, |slot, undone, old| {
            self.indexes.follow(slot, undone, old);
            restored.push(slot);
        });
        for slot in restored {
            self.raise_heights(slot);
        }
    }
}
