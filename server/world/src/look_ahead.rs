//! Reading records shortly before they are needed.
//!
//! To find an entity of a large world is to wait for memory several times, each time for the
//! address of the next. When each of those steps is taken for many entities in a short loop, the
//! processor waits for them all at once, and the commands then find them in its cache.

use std::hint::black_box;

use jarvig_protocol::{Command, SlotId};
use smallvec::SmallVec;

use crate::scene::SceneWorld;

/// How many are looked at together.
pub(crate) const ENTITIES: usize = 64;

impl SceneWorld {
    /// Reads the entities that these commands name, and their frames. It changes nothing.
    pub(crate) fn look_ahead(&self, commands: &[Command]) {
        if commands.len() < 2 {
            return;
        }
        let mut slots = SmallVec::<[u32; ENTITIES]>::new();
        for command in commands {
            if let Command::SetProperty { target, .. }
            | Command::Reparent { target, .. }
            | Command::DuplicateEntity { target }
            | Command::DestroyEntity { target } = *command
                && let Some(slot) = self.registry.likely_slot(target)
            {
                slots.push(slot);
            }
        }
        for slot in &mut slots {
            if let Some((_, record)) = self.registry.table.at(*slot) {
                black_box((record.uuid, record.members.iter().next()));
                *slot = record.frame.slot();
            }
        }
        for slot in slots {
            let frames = &self.subsystems.frames;
            let parts = (frames.at(slot)).map(|(_, it)| (it.entity, it.parent, it.local.rotation));
            black_box((parts, frames.is_shared(slot)));
        }
    }
}
