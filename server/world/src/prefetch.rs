//! Prefetching: reads records into the processor's cache shortly before they are needed.
//!
//! Looking up an entity in a large world is a chain of cache misses, each of which gives the
//! address of the next. Doing each link of the chain for many entities in a tight loop lets the
//! misses overlap, and the commands then find their records in the cache.

use std::hint::black_box;

use jarvig_protocol::{Command, EntityUuid, SlotId};
use smallvec::SmallVec;

use crate::scene::SceneWorld;

/// How many entities are prefetched together.
pub(crate) const ENTITIES: usize = 64;

impl SceneWorld {
    /// Reads the entities that these commands name, and their frames. It changes nothing.
    pub(crate) fn prefetch(&self, commands: &[Command]) {
        if commands.len() < 2 {
            return;
        }
        self.prefetch_entities(commands.iter().filter_map(|command| match *command {
            Command::SetProperty { target, .. }
            | Command::Reparent { target, .. }
            | Command::DuplicateEntity { target }
            | Command::DestroyEntity { target } => Some(target),
            _ => None,
        }));
    }

    /// Likewise, for about [`ENTITIES`] of them.
    pub(crate) fn prefetch_entities(&self, entities: impl Iterator<Item = EntityUuid>) {
        let slots = entities.filter_map(|entity| self.registry.likely_slot(entity));
        let mut slots = SmallVec::<[u32; ENTITIES]>::from_iter(slots);
        for slot in &mut slots {
            if let Some((_, record)) = self.registry.table.at(*slot) {
                black_box((record.uuid, record.members.iter().next()));
                *slot = record.frame.slot();
            }
        }
        for slot in slots {
            let frames = &self.subsystems.frames;
            let parts = (frames.at(slot))
                .map(|(_, frame)| (frame.entity, frame.parent, frame.local.rotation));
            black_box((parts, frames.is_shared(slot)));
        }
    }
}
