//! Sculpting, and the limits on terrains.

use jarvig_protocol::ErrorKind::{InvalidOperation, InvalidValue, LimitExceeded};
use jarvig_protocol::components::{Described, Terrain};
use jarvig_protocol::terrain::Stroke;
use jarvig_protocol::{ComponentData, EntityUuid, FieldId, PropertyValue, Refusal, TypeId, limits};

use super::Transaction;
use crate::edit::Edit;

/// The cost of one tile of heights, in samples.
const TILE: usize = 1024;
/// The cost of creating or removing the objects of a terrain's chunks.
const CHUNKS: usize = 1000 * TILE;

impl Transaction<'_> {
    pub(super) fn sculpt(&mut self, entity: EntityUuid, stroke: &Stroke) -> Result<(), Refusal> {
        let target = self.target(entity)?;
        let data = target.owns.component(Terrain::TYPE);
        let terrain = data.and_then(|data| Terrain::from_fields(&data.fields));
        let absent = || InvalidOperation.because(format!("{target} has no Terrain to sculpt"));
        let (ground, title) = (terrain.ok_or_else(absent)?.ground(), target.to_string());
        let invalid = |cause| InvalidValue.because(format!("a stroke on {title}: {cause}"));
        stroke.check().map_err(invalid)?;

        let limit = limits::STROKE_SAMPLES;
        self.brush_samples += stroke.work_of_a_dab(&ground) * stroke.dabs.len();
        if self.brush_samples > limit {
            return Err(LimitExceeded.because(format!(
                "a stroke on {title}: the dabs of one request may cover {limit} samples in all; \
                 use fewer, or a smaller radius"
            )));
        }
        let heights = stroke.apply(&ground);
        if !heights.are_in_range() {
            let most = limits::TERRAIN_HEIGHT;
            return Err(invalid(format!(
                "it would take the ground beyond ±{most} m"
            )));
        }
        let rise = heights.minus(&ground.heights);
        self.emit(Edit::Sculpt { entity, rise })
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
            Edit::Sculpt { rise, .. } => (100 + rise.tiles().len()) * TILE,
            _ => return Ok(()),
        };
        self.add_terrain_samples(samples)
    }

    /// A copy shares its heights in memory, but the journal gets every tile.
    pub(super) fn count_copied_terrain(
        &mut self,
        components: &[ComponentData],
    ) -> Result<(), Refusal> {
        let data = components.iter().find(|data| data.type_id == Terrain::TYPE);
        let Some(terrain) = data.and_then(|data| Terrain::from_fields(&data.fields)) else {
            return Ok(());
        };
        self.add_terrain_samples(terrain.heights.tiles().len() * TILE)
    }

    fn add_terrain_samples(&mut self, samples: usize) -> Result<(), Refusal> {
        self.terrain_samples += samples;
        // Enough to replace every terrain of a world with another of the largest.
        let whole = (limits::TERRAIN_CELLS + 32).pow(2) + 4 * CHUNKS;
        if self.terrain_samples > limits::TERRAINS * whole {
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

/// The edit that takes a field from one value to another. Heights change only by sums, so that
/// any change to them can be reverted after any other.
pub(super) fn field_edit(
    entity: EntityUuid,
    (component, field): (TypeId, FieldId),
    [old, new]: [PropertyValue; 2],
) -> Edit {
    match (old, new) {
        (PropertyValue::Heights(old), PropertyValue::Heights(new)) => Edit::Sculpt {
            entity,
            rise: new.minus(&old),
        },
        (old, new) => Edit::SetField {
            entity,
            component,
            field,
            old,
            new,
        },
    }
}
