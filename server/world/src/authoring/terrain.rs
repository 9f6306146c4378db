//! Sculpting and painting, and the limits on terrains.

use jarvig_protocol::ErrorKind::{InvalidOperation, InvalidValue, LimitExceeded};
use jarvig_protocol::components::{Described, Terrain};
use jarvig_protocol::terrain::{Heightfield, Heights, Paint, StrokeError};
use jarvig_protocol::{
    AssetKind, AssetUuid, Command, ComponentData, EntityUuid, FieldId, PropertyValue, Refusal,
    TypeId, limits,
};

use super::Transaction;
use crate::edit::Edit;

/// The cost of one tile of heights, in samples.
const TILE: usize = 1024;
/// The cost of creating or removing the objects of a terrain's chunks.
const CHUNKS: usize = 1000 * TILE;
/// The cost of changing a plane, apart from its tiles.
const PLANE: usize = 100 * TILE;
/// Enough to replace every terrain of a world with another of the largest, painted all over.
const ALLOWANCE: usize = limits::TERRAINS
    * (Terrain::PLANES.len() * (PLANE + (limits::TERRAIN_CELLS + 32).pow(2)) + 4 * CHUNKS);

impl Transaction<'_> {
    /// Carries out a [`Command::Sculpt`] or a [`Command::Paint`].
    pub(super) fn stroke(&mut self, entity: EntityUuid, command: &Command) -> Result<(), Refusal> {
        let target = self.target(entity)?;
        let data = target.owns.component(Terrain::TYPE);
        let terrain = data.and_then(|data| Terrain::from_fields(&data.fields));
        let verb = if matches!(command, Command::Paint { .. }) {
            "paint"
        } else {
            "sculpt"
        };
        let absent = || InvalidOperation.because(format!("{target} has no Terrain to {verb}"));
        let (old, place) = (
            terrain.ok_or_else(absent)?.ground(),
            format!("a stroke on {target}"),
        );
        if let Command::Paint { stroke, .. } = command
            && let Paint::Material(material) = stroke.paint
        {
            self.check_asset(&place, material, Some(AssetKind::Material))?;
        }
        let refusal = |error: StrokeError| {
            let kind = match error {
                StrokeError::Invalid(_) | StrokeError::TooHigh => InvalidValue,
                StrokeError::TooLong | StrokeError::NoFreeLayer => LimitExceeded,
            };
            kind.because(format!("{place}: {error}"))
        };
        let earlier = self.brush_samples;
        self.brush_samples = earlier.saturating_add(old.work_of(command));
        if earlier > 0 && self.brush_samples > limits::STROKE_SAMPLES {
            return Err(refusal(StrokeError::TooLong));
        }
        let change = old.after(command).map_err(refusal)?.minus(&old);
        if change.layers != old.layers {
            let layers = [&old, &change].map(|side| PropertyValue::Assets(side.layers.clone()));
            self.emit(field_edit(entity, (Terrain::TYPE, Terrain::LAYERS), layers))?;
        }
        for (field, rise) in Terrain::PLANES.into_iter().zip(change.planes()) {
            if !rise.is_flat() {
                let material = painted_material(&old, field);
                self.emit(sum_edit(entity, field, material, rise.clone()))?;
            }
        }
        Ok(())
    }

    /// Charges an edit's cost before it is applied, because a small edit can cause much work.
    pub(super) fn count_terrain_samples(&mut self, edit: &Edit) -> Result<(), Refusal> {
        let of_component =
            |data: &ComponentData| usize::from(data.type_id == Terrain::TYPE) * CHUNKS;
        let samples = match edit {
            Edit::InsertEntity(state) | Edit::RemoveEntity(state) => {
                state.components.iter().map(of_component).sum()
            }
            Edit::InsertComponent { component, .. } | Edit::RemoveComponent { component, .. } => {
                of_component(component)
            }
            Edit::SetField {
                component: Terrain::TYPE,
                ..
            } => CHUNKS,
            Edit::Sculpt { rise, .. } | Edit::Paint { rise, .. } => {
                PLANE + rise.tiles().len() * TILE
            }
            _ => return Ok(()),
        };
        self.add_terrain_samples(samples)
    }

    /// A copy shares its planes in memory, but the journal gets every tile.
    pub(super) fn count_copied_terrain(
        &mut self,
        components: &[ComponentData],
    ) -> Result<(), Refusal> {
        let data = components.iter().find(|data| data.type_id == Terrain::TYPE);
        let Some(terrain) = data.and_then(|data| Terrain::from_fields(&data.fields)) else {
            return Ok(());
        };
        let tiles = terrain.ground().planes().map(|plane| plane.tiles().len());
        self.add_terrain_samples(tiles.iter().sum::<usize>() * TILE)
    }

    fn add_terrain_samples(&mut self, samples: usize) -> Result<(), Refusal> {
        self.terrain_samples += samples;
        if self.terrain_samples > ALLOWANCE {
            let message = "the request changes terrains too many times: split it into several";
            return Err(LimitExceeded.because(message));
        }
        Ok(())
    }

    pub(super) fn check_terrain_count(&self) -> Result<(), Refusal> {
        let (count, limit) = (self.world.subsystems.terrains.len(), limits::TERRAINS);
        if count > limit {
            let message = format!("the world would hold {count} terrains; the limit is {limit}");
            return Err(LimitExceeded.because(message));
        }
        Ok(())
    }
}

fn sum_edit(
    entity: EntityUuid,
    field: FieldId,
    material: Option<AssetUuid>,
    rise: Heights,
) -> Edit {
    match field {
        Terrain::HEIGHTS => Edit::Sculpt { entity, rise },
        _ => Edit::Paint {
            entity,
            field,
            material,
            rise,
        },
    }
}

/// The material of the paint in a field, if it holds any.
fn painted_material(ground: &Heightfield, field: FieldId) -> Option<AssetUuid> {
    ground.layer(Terrain::slot_of(field).filter(|slot| !ground.paint[*slot].is_flat())?)
}

/// Notes in a change of paint which material was there, in the terrain as it was `before`.
pub(super) fn with_material(
    mut edit: Edit,
    before: impl FnOnce() -> Option<ComponentData>,
) -> Edit {
    if let Edit::Paint {
        field, material, ..
    } = &mut edit
    {
        let terrain = before().and_then(|data| Terrain::from_fields(&data.fields));
        *material = terrain.and_then(|terrain| painted_material(&terrain.ground(), *field));
    }
    edit
}

/// The edit that takes a field from one value to another. A terrain's planes change only by sums, so that
/// any change to them can be reverted after any other.
pub(super) fn field_edit(
    entity: EntityUuid,
    (component, field): (TypeId, FieldId),
    [old, new]: [PropertyValue; 2],
) -> Edit {
    match (old, new) {
        (PropertyValue::Heights(old), PropertyValue::Heights(new)) => {
            sum_edit(entity, field, None, new.minus(&old))
        }
        (old, new) => Edit::SetField {
            entity,
            component,
            field,
            old,
            new,
        },
    }
}

#[cfg(test)]
mod tests {
    use jarvig_protocol::terrain::PaintStroke;

    use super::*;

    #[test]
    fn a_world_of_the_largest_terrains_can_be_restored_with_all_their_paint() {
        let size = limits::TERRAIN_CELLS as f64;
        let ground = Terrain {
            size,
            ..Terrain::default()
        }
        .ground();
        let (target, stroke) = (
            EntityUuid::from_random_bits(1),
            PaintStroke::everywhere(Paint::Material(jarvig_protocol::builtin::ROCK)),
        );
        let painted = ground
            .after(&Command::Paint {
                target,
                stroke: stroke.into(),
            })
            .unwrap();
        let plane = PLANE + painted.paint[0].tiles().len() * TILE;
        assert!(plane > limits::TERRAIN_CELLS.pow(2));
        assert!(limits::TERRAINS * (Terrain::PLANES.len() * plane + 4 * CHUNKS) <= ALLOWANCE);
    }
}
