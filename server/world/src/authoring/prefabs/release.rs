//! Taking parts out of their instance.

use jarvig_protocol::prefab::Property;
use jarvig_protocol::{ComponentData, EntityUuid, PropertyValue, Refusal};

use super::Transaction;
use crate::detach::Detached;
use crate::edit::Edit;
use crate::prefabs::Placed;

impl Transaction<'_> {
    /// [Releases](Self::release) a part, and records that its instance has lost those.
    pub(super) fn take_out(&mut self, placed: &Placed, part: EntityUuid) -> Result<(), Refusal> {
        for entity in self.release(part, Some(placed))? {
            if let Some(source) = placed.mapping().source(entity) {
                self.write_removal(placed, source)?;
            }
        }
        Ok(())
    }

    pub(super) fn write_removal(
        &mut self,
        placed: &Placed,
        source: EntityUuid,
    ) -> Result<(), Refusal> {
        self.write_override(placed, source, Property::Removed, Some(PropertyValue::Null))
    }

    /// [Detaches](Self::detach) an entity if it is a part.
    pub(super) fn release(
        &mut self,
        entity: EntityUuid,
        outer: Option<&Placed>,
    ) -> Result<Vec<EntityUuid>, Refusal> {
        match self.world.is_part(entity) {
            true => self.detach(entity, outer),
            false => Ok(Vec::new()),
        }
    }

    /// Makes plain entities of a root or a part and of the parts under it, and lists them. Those
    /// that are an instance nested in `outer` become an instance of their own.
    pub(super) fn detach(
        &mut self,
        top: EntityUuid,
        outer: Option<&Placed>,
    ) -> Result<Vec<EntityUuid>, Refusal> {
        let below = self.world.members(self.target(top)?.handle).parts;
        let below = below
            .into_iter()
            .filter_map(|part| self.world.registry.uuid(part));
        let all = Vec::from_iter([top].into_iter().chain(below));
        self.touch(all.len())?;
        let mut detached = Detached::default();
        (all.iter()).try_for_each(|entity| detached.add(self.world, outer, *entity))?;
        self.unroot(top)?;
        for &entity in all.iter().filter(|entity| detached.is_released(**entity)) {
            self.mark(entity, false)?;
            if let Some(instance) = detached.instance(entity) {
                self.root(entity, instance.clone())?;
            }
        }
        Ok(all)
    }

    pub(super) fn mark(&mut self, entity: EntityUuid, is_part: bool) -> Result<(), Refusal> {
        let component = ComponentData::part();
        match (self.world.is_part(entity), is_part) {
            (false, true) => self.emit(Edit::InsertComponent { entity, component }),
            (true, false) => self.emit(Edit::RemoveComponent { entity, component }),
            _ => Ok(()),
        }
    }
}
