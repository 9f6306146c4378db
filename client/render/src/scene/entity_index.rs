//! Finds an entity's instances, which a snapshot cannot.

use std::hash::BuildHasher;

use hashbrown::HashTable;
use jarvig_protocol::{EntityUuid, RenderInstanceId};

/// It keeps 32 bits of each uuid's hash, and not the uuid.
#[derive(Default)]
pub(super) struct EntityIndex {
    hasher: foldhash::fast::RandomState,
    by_slot: Vec<Option<u32>>,
    slots: HashTable<u32>,
}

impl EntityIndex {
    pub fn with_capacity(instances: usize) -> Self {
        Self {
            slots: HashTable::with_capacity(instances),
            ..Self::default()
        }
    }

    pub fn set(&mut self, slot: u32, owner: Option<EntityUuid>) {
        let tag = owner.map(|entity| self.tag(entity));
        if self.by_slot.len() <= slot as usize {
            self.by_slot.resize(slot as usize + 1, None);
        }
        let old = std::mem::replace(&mut self.by_slot[slot as usize], tag);
        if old == tag {
            return;
        }
        if let Some(old) = old
            && let Ok(entry) = self.slots.find_entry(widen(old), |&other| other == slot)
        {
            entry.remove();
        }
        if let Some(tag) = tag {
            let rehash = |&slot: &u32| self.by_slot[slot as usize].map_or(0, widen);
            self.slots.insert_unique(widen(tag), slot, rehash);
        }
    }

    /// An entity's instances, and very rarely another's too.
    pub fn instances_of(&self, entity: EntityUuid) -> impl Iterator<Item = RenderInstanceId> {
        let tag = self.tag(entity);
        let slots = self.slots.iter_hash(widen(tag)).copied();
        (slots.filter(move |&slot| self.by_slot[slot as usize] == Some(tag))).map(RenderInstanceId)
    }

    fn tag(&self, entity: EntityUuid) -> u32 {
        self.hasher.hash_one(entity) as u32
    }
}

/// The table reads both ends of a hash.
fn widen(tag: u32) -> u64 {
    u64::from(tag) << 32 | u64::from(tag)
}
