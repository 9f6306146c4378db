//! From edits of an instance's entities to overrides.

use jarvig_protocol::ErrorKind::Unsupported;
use jarvig_protocol::components::{Described, Terrain};
use jarvig_protocol::prefab::{OverrideKey, Property};
use jarvig_protocol::{ComponentData, EntityUuid, FieldId, PropertyValue, Refusal, TypeId};

use super::{Edited, Mode, Transaction};
use crate::edit::{Edit, EntityState};
use crate::history::{Aspect, component_differences, differences};
use crate::prefabs::{Placed, is_shared};

impl Transaction<'_> {
    /// A field that is set is overridden, even if it had that value. One that is reset follows the
    /// prefab again.
    pub(in super::super) fn set_property_or_override(
        &mut self,
        entity: EntityUuid,
        component: TypeId,
        field: FieldId,
        value: PropertyValue,
    ) -> Result<(), Refusal> {
        let follows = self.world.assets.has_prefabs()
            && self
                .world
                .follows_prefab(entity, Aspect::Field(component, field));
        let Some((placed, source)) = follows.then(|| self.member(entity)).transpose()?.flatten()
        else {
            return self.set_property(entity, component, field, value);
        };
        let is_editing = self
            .prefabs
            .editing
            .is_some_and(|(root, _)| root == placed.root);
        let (is_reset, property) = (
            value == PropertyValue::Unset && !is_editing,
            Property::Field(component, field),
        );
        self.in_mode(Mode::Settled, |this| {
            this.set_property(entity, component, field, value)?;
            if is_reset {
                this.drop_override(placed.root, OverrideKey { source, property })?;
                return this.sync_entity(&placed, entity);
            }
            let unset = jarvig_protocol::components::unset_value(component, field);
            let value = this.target(entity)?.owns.field(component, field, unset);
            this.write_override(&placed, source, property, value)
        })
    }

    /// The instance that an entity is the root or a part of, and its source there.
    pub(super) fn member(
        &self,
        entity: EntityUuid,
    ) -> Result<Option<(Placed, EntityUuid)>, Refusal> {
        let placed = self
            .world
            .root_of(entity)
            .map(|root| self.world.placed(root))
            .transpose()?;
        Ok(placed.flatten().and_then(|placed| {
            let source = placed.mapping().source(entity)?;
            Some((placed, source))
        }))
    }

    pub(super) fn capture(
        &mut self,
        Edited {
            entity,
            root,
            is_moved,
        }: Edited,
    ) -> Result<(), Refusal> {
        let is_gone = self.world.registry.resolve(entity).is_none();
        if let Some(left) = root.filter(|_| !is_gone && self.world.root_of(entity) != root) {
            self.prefabs.stale(left).tree = true;
        }
        if let Some((placed, source)) = self.member(entity)? {
            return self.capture_differences(&placed, source, is_moved);
        }
        let released = self.release(entity)?;
        let Some(placed) = root
            .map(|root| self.world.placed(root))
            .transpose()?
            .flatten()
        else {
            return Ok(());
        };
        let mapping = placed.mapping();
        // One override stands for all that has gone with a part.
        let is_topmost = |source: &EntityUuid| {
            (self.parent_of(&placed, *source))
                .is_some_and(|parent| self.world.root_of(mapping.uuid(parent)) == root)
        };
        let gone = mapping
            .source(entity)
            .filter(|source| is_gone && is_topmost(source));
        for source in released
            .into_iter()
            .filter_map(|uuid| mapping.source(uuid))
            .chain(gone)
        {
            self.write_override(
                &placed,
                source,
                Property::Removed,
                Some(PropertyValue::Null),
            )?;
        }
        Ok(())
    }

    /// Makes plain entities of a part and of the parts under it, and lists them.
    pub(super) fn release(&mut self, entity: EntityUuid) -> Result<Vec<EntityUuid>, Refusal> {
        let Some(handle) = self
            .world
            .registry
            .resolve(entity)
            .filter(|_| self.world.is_part(entity))
        else {
            return Ok(Vec::new());
        };
        let below = self.world.members(handle).parts.into_iter();
        let all: Vec<_> = [entity]
            .into_iter()
            .chain(below.filter_map(|part| self.world.registry.uuid(part)))
            .collect();
        self.touch(all.len())?;
        all.iter()
            .try_for_each(|entity| self.mark(*entity, false))?;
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

    /// The source of the parent that a source has in an instance.
    fn parent_of(&self, placed: &Placed, source: EntityUuid) -> Option<EntityUuid> {
        let key = OverrideKey {
            source,
            property: Property::Parent,
        };
        let own = self.world.subsystems.overrides.get(placed.root, key);
        let own = own.and_then(|entry| entry.content.value.entities().next());
        (own.filter(|parent| placed.flat.node(*parent).is_some()))
            .or(placed.flat.node(source)?.parent)
    }

    fn capture_differences(
        &mut self,
        placed: &Placed,
        source: EntityUuid,
        is_moved: bool,
    ) -> Result<(), Refusal> {
        let (mapping, entity) = (placed.mapping(), placed.mapping().uuid(source));
        self.write_override(placed, source, Property::Removed, None)?;
        let Some((now, expected)) = self.world.state(entity).zip(self.expected(placed, entity))
        else {
            return Ok(());
        };
        if now.component(Terrain::TYPE).is_some() {
            let message = format!(
                "{} belongs to a prefab, which cannot hold a Terrain",
                self.world.title(entity)
            );
            return Err(Unsupported.because(message));
        }
        let parent = self
            .parent_of(placed, source)
            .map(|parent| mapping.uuid(parent));
        if entity != placed.root && (is_moved || parent != now.place.parent) {
            self.write_override(
                placed,
                source,
                Property::Parent,
                now.place.parent.map(Into::into),
            )?;
        }
        for aspect in differences(&expected, &now) {
            match aspect {
                Aspect::Whole | Aspect::Place => {}
                _ if entity == placed.root && !is_shared(aspect) => {}
                Aspect::Name => self.write_override(
                    placed,
                    source,
                    Property::Name,
                    Some(now.name.to_string().into()),
                )?,
                Aspect::Component(id) => self.capture_component(placed, source, id, &now)?,
                Aspect::Field(id, field) => self.write_override(
                    placed,
                    source,
                    Property::Field(id, field),
                    now.field(id, field).cloned(),
                )?,
            }
        }
        Ok(())
    }

    /// For a component that an entity has just gained or lost.
    fn capture_component(
        &mut self,
        placed: &Placed,
        source: EntityUuid,
        type_id: TypeId,
        now: &EntityState,
    ) -> Result<(), Refusal> {
        let own = self
            .world
            .subsystems
            .overrides
            .of(placed.root, Some(source));
        let old: Vec<_> = (own
            .map(|found| found.key)
            .filter(|key| key.property.component() == Some(type_id)))
        .collect();
        old.into_iter()
            .try_for_each(|key| self.drop_override(placed.root, key))?;
        let inherited = placed
            .flat
            .node(source)
            .and_then(|node| node.component(type_id));
        let present = now.component(type_id);
        if present.is_some() != inherited.is_some() {
            self.write_override(
                placed,
                source,
                Property::Component(type_id),
                Some(present.is_some().into()),
            )?;
        }
        let mut base = ComponentData {
            type_id,
            fields: inherited.cloned().unwrap_or_default(),
        };
        base.redirect(&|source| placed.mapping().entity(source));
        let mut changed = Vec::new();
        component_differences(type_id, Some(&base), present, &mut changed);
        for aspect in changed {
            if let Aspect::Field(id, field) = aspect {
                self.write_override(
                    placed,
                    source,
                    Property::Field(id, field),
                    now.field(id, field).cloned(),
                )?;
            }
        }
        Ok(())
    }

    /// `value` refers to entities as the world has them.
    pub(super) fn write_override(
        &mut self,
        placed: &Placed,
        source: EntityUuid,
        property: Property,
        mut value: Option<PropertyValue>,
    ) -> Result<(), Refusal> {
        value
            .iter_mut()
            .for_each(|value| value.redirect(&|entity| placed.mapping().source(entity)));
        self.set_override(
            (placed.root, placed.salt),
            OverrideKey { source, property },
            value,
        )
    }
}
