//! Pasting under the parts of a new instance, whose prefab may have lost them since they were read.
//!
//! A request creates the root, and then each part that is to hold something, with its mark. One
//! that the instance has is left as it is. Any other is a stand-in, and goes at the end of the
//! request as a part that leaves its prefab does: what is under it moves up, and keeps its pose.

use foldhash::HashSet;
use jarvig_protocol::prefab::INSTANCE;
use jarvig_protocol::{ComponentData, EntityUuid, Refusal};

use super::Transaction;

#[derive(Default)]
pub(super) struct StandIns {
    /// The roots that the request has created, and the stand-ins.
    holders: HashSet<EntityUuid>,
    /// Parents first.
    list: Vec<EntityUuid>,
}

impl Transaction<'_> {
    /// Whether an entity that is to be created has come with its root. Notes a stand-in.
    pub(in super::super) fn exists_as_part(
        &mut self,
        uuid: EntityUuid,
        parent: Option<EntityUuid>,
        components: &[ComponentData],
    ) -> bool {
        let (world, StandIns { holders, list }) = (&*self.world, &mut self.prefabs.stand_ins);
        if components.iter().any(|data| data.type_id == INSTANCE) {
            holders.insert(uuid);
        } else if let Some(parent) = parent
            && components.contains(&ComponentData::part())
            && holders.contains(&world.root_of(parent).unwrap_or(parent))
        {
            if world.is_part(uuid) {
                return true;
            }
            holders.insert(uuid);
            list.push(uuid);
        }
        false
    }

    pub(super) fn remove_stand_ins(&mut self) -> Result<(), Refusal> {
        for uuid in std::mem::take(&mut self.prefabs.stand_ins.list)
            .into_iter()
            .rev()
        {
            let handle = self.world.registry.resolve(uuid);
            self.remove_parts(Vec::from_iter(handle))?;
            self.follow()?;
        }
        Ok(())
    }
}
