//! The list of terrains. Each owns an object for each of its chunks.

use std::sync::Arc;

use jarvig_protocol::components::{Described, Terrain};
use jarvig_protocol::snapshot::{Removal, TerrainChange, TerrainRecord};
use jarvig_protocol::terrain::{Chunk, ChunkId, Heights};
use jarvig_protocol::wire::UpdateWriter;
use jarvig_protocol::{AssetUuid, EntityUuid, FieldId, FrameId, PropertyValue, SlotId, digest};

use super::Subsystems;
use super::objects::Appearance;
use crate::assets::Assets;
use crate::edit::EditError;
use crate::table::{LocalId, Record};

#[derive(Clone)]
pub(crate) struct TerrainEntry {
    pub entity: EntityUuid,
    pub frame: FrameId,
    pub terrain: Terrain,
    /// The slots of its chunks' objects.
    pub objects: Arc<[u32]>,
}

impl Record for TerrainEntry {
    type Id = LocalId;
    type Streamed = TerrainRecord;

    fn extract(&self, _: LocalId) -> Option<TerrainRecord> {
        Some(TerrainRecord {
            entity: self.entity,
            frame: self.frame,
            ground: self.terrain.ground(),
        })
    }

    fn authored(&self) -> u128 {
        let mut fields = self.terrain.to_fields();
        fields.retain(|(field, _)| *field != Terrain::HEIGHTS);
        // The other planes go by their digests too, since their bytes take long to hash.
        for (_, value) in &mut fields {
            if let PropertyValue::Heights(plane) = value {
                *value = PropertyValue::Text(plane.digest().to_string());
            }
        }
        let heights = self.terrain.heights.digest();
        digest::hash128(Terrain::TYPE.0.into(), &(self.entity, fields, heights))
    }

    fn removal(old: &TerrainRecord) -> impl digest::Streamed {
        Removal::Terrain(old.entity)
    }

    fn write_change(
        old: &TerrainRecord,
        new: &TerrainRecord,
        out: &mut UpdateWriter<impl FnMut(Vec<u8>)>,
    ) {
        out.push(&TerrainChange {
            entity: new.entity,
            difference: new.ground.minus(&old.ground),
        });
    }
}

fn chunks(terrain: &Terrain) -> Vec<ChunkId> {
    Chunk::all(&terrain.ground()).map(Chunk::id).collect()
}

impl Subsystems {
    /// Replaces the terrain in `slot`, or with none adds one, and returns its slot.
    pub(super) fn put_terrain(
        &mut self,
        slot: Option<u32>,
        (entity, frame): (EntityUuid, FrameId),
        terrain: Terrain,
        assets: &Assets,
    ) -> Result<u32, EditError> {
        let ids = chunks(&terrain);
        let old = slot.and_then(|slot| Some(self.terrains.at(slot)?.1.clone()));
        let objects = match old {
            Some(old)
                if old.terrain.material == terrain.material && chunks(&old.terrain) == ids =>
            {
                old.objects
            }
            old => {
                let mut old = old.iter().flat_map(|entry| &*entry.objects);
                (old.try_for_each(|slot| self.objects.remove(*slot))).ok_or(EditError::Dangling)?;
                let add = |id| {
                    let appearance = Appearance::of_chunk(id, terrain.material, assets)?;
                    (self.objects.put(None, (entity, frame), appearance)).ok_or(EditError::Dangling)
                };
                ids.into_iter().map(add).collect::<Result<_, _>>()?
            }
        };
        let entry = TerrainEntry {
            entity,
            frame,
            terrain,
            objects,
        };
        (self.terrains.put(slot, entry).map(SlotId::slot)).ok_or(EditError::Dangling)
    }

    /// Adds to one of the planes of the terrain in `slot`.
    pub fn add_to_terrain(&mut self, slot: u32, (field, rise): (FieldId, &Heights)) -> Option<()> {
        let PropertyValue::Heights(plane) = self.terrains.at(slot)?.1.terrain.get(field)? else {
            return None;
        };
        let sum = plane.plus(rise).into();
        self.terrains.update(slot, |entry| {
            entry.terrain.set(field, &sum);
        })
    }

    /// The material of each layer of each terrain.
    pub fn painted_materials(&self) -> impl Iterator<Item = (AssetUuid, EntityUuid)> {
        self.terrains.iter().flat_map(|(_, entry)| {
            (entry.terrain.layers.iter().flatten()).map(|material| (*material, entry.entity))
        })
    }

    pub(super) fn remove_terrain(&mut self, slot: u32) -> Option<()> {
        let objects = self.terrains.at(slot)?.1.objects.clone();
        objects
            .iter()
            .try_for_each(|slot| self.objects.remove(*slot))?;
        self.terrains.remove(slot)
    }
}
