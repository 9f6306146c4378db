//! The terrains of a snapshot, as the server has them and as they are shown.

use std::collections::BTreeMap;

use jarvig_schema::{EntityUuid, RenderInstanceId};
use jarvig_shapes::terrain::{Chunk, Heightfield};

use super::frames::FrameTree;
use super::slots::Slots;
use super::{InstanceRecord, SnapshotError, TerrainChange, TerrainRecord};
use crate::digest::Streamed;

#[derive(Debug, Default)]
pub(super) struct TerrainTable {
    records: BTreeMap<EntityUuid, TerrainRecord>,
    /// What stands in for the ground of the records.
    previews: BTreeMap<EntityUuid, Heightfield>,
    /// The records with their previews, as of the last [`Self::resolve`].
    shown: BTreeMap<EntityUuid, TerrainRecord>,
    is_stale: bool,
    pub digest: u64,
}

impl TerrainTable {
    pub fn shown(&self, entity: EntityUuid) -> Option<&TerrainRecord> {
        self.shown.get(&entity)
    }

    pub fn all_shown(&self) -> impl Iterator<Item = &TerrainRecord> {
        self.shown.values()
    }

    pub fn put(&mut self, record: TerrainRecord) {
        self.remove(record.entity);
        self.digest = self.digest.wrapping_add(record.digest());
        self.records.insert(record.entity, record);
    }

    pub fn remove(&mut self, entity: EntityUuid) -> Option<TerrainRecord> {
        self.is_stale = true;
        let old = self.records.remove(&entity)?;
        self.digest = self.digest.wrapping_sub(old.digest());
        Some(old)
    }

    pub fn change(&mut self, change: TerrainChange) -> Result<(), SnapshotError> {
        let old = self.remove(change.entity);
        let old = old.ok_or(SnapshotError("a change names a terrain that is not there"))?;
        let ground = old.ground.plus(&change.difference);
        self.put(TerrainRecord { ground, ..old });
        Ok(())
    }

    /// Says whether there is anything to [resolve](Self::resolve).
    pub fn preview(&mut self, previews: BTreeMap<EntityUuid, Heightfield>) -> bool {
        self.is_stale |= std::mem::replace(&mut self.previews, previews) != self.previews;
        self.is_stale
    }

    /// Brings what is shown up to date, and lists the instances of the chunks that it changes.
    pub fn resolve(
        &mut self,
        frames: &FrameTree,
        instances: &Slots<InstanceRecord>,
        changed: &mut Vec<RenderInstanceId>,
    ) {
        if !std::mem::take(&mut self.is_stale) {
            return;
        }
        let before = std::mem::replace(&mut self.shown, self.records.clone());
        for (entity, now) in &mut self.shown {
            if let Some(preview) = self.previews.get(entity) {
                // Which chunks there are is for the server to say.
                let Heightfield { size, spacing, .. } = now.ground;
                now.ground = Heightfield {
                    size,
                    spacing,
                    ..preview.clone()
                };
            }
            let Some(old) = before.get(entity).filter(|old| old.ground != now.ground) else {
                continue;
            };
            let chunks = Chunk::changed(&old.ground, &now.ground);
            changed.extend(frames.instances(now.frame).iter().filter(|id| {
                let chunk = instances.get(id.0).and_then(|record| record.chunk);
                chunk.is_some_and(|id| chunks.contains(&id))
            }));
        }
    }
}
