//! From edits of an instance's entities to overrides.

use jarvig_protocol::ErrorKind::{InvalidValue, Unsupported};
use jarvig_protocol::components::{Described, Solid, SpotLight, Terrain};
use jarvig_protocol::prefab::{OverrideKey, Prefab, Property};
use jarvig_protocol::{EntityUuid, FieldId, PropertyValue, Refusal, TypeId, limits};

use super::{Edited, Mode, Transaction};
use crate::edit::EntityState;
use crate::history::{Aspect, differences};
use crate::prefabs::{Placed, component_overrides, is_shared};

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
        let is_editing = self.prefabs.editing_of(placed.root).is_some();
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
            this.write_override(&placed, source, property, value)?;
            match component {
                SpotLight::TYPE => this.sync_cones(&placed, entity),
                // Styles go by the numbers of faces, which the prefab's shape could change.
                Solid::TYPE if field == Solid::FACES => {
                    let shape = this.target(entity)?.owns.component(component);
                    let shape = shape.map(|data| data.stored(Solid::SHAPE).clone());
                    let property = Property::Field(component, Solid::SHAPE);
                    this.write_override(&placed, source, property, shape)
                }
                _ => Ok(()),
            }
        })
    }

    /// A cone that has yielded to the other may follow its prefab again, once that has changed.
    /// Cones that a command has crossed are left, for the request to mend or be refused.
    fn sync_cones(&mut self, placed: &Placed, entity: EntityUuid) -> Result<(), Refusal> {
        match self.target(entity)?.owns.component(SpotLight::TYPE) {
            Some(light) if light.crossed_cones().is_none() => self.sync_entity(placed, entity),
            _ => Ok(()),
        }
    }

    /// The instance that an entity is the root or a part of, and its source there.
    pub(super) fn member(
        &self,
        entity: EntityUuid,
    ) -> Result<Option<(Placed, EntityUuid)>, Refusal> {
        Ok(self.world.instance_of(entity)?.and_then(|placed| {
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
        let placed = root.map_or(Ok(None), |root| self.world.placed(root))?;
        // Its source in an instance that it has left, and that has no record of it yet.
        let lost = placed.as_ref().and_then(|placed| {
            let source = placed.mapping().source(entity)?;
            let has_left = source != Prefab::ROOT && self.world.root_of(entity) != root;
            (has_left && !self.is_removed(placed, source)).then_some(source)
        });
        // A nested instance that was taken out shares its uuids with the outer one. A part that
        // moves from one to the other arrives as any other entity does.
        if !(is_moved && lost.is_some())
            && let Some((member, source)) = self.member(entity)?
        {
            if let Some(left) = root.filter(|_| lost.is_some()) {
                self.prefabs.stale(left).tree = true;
            }
            return self.capture_differences(&member, source, is_moved);
        }
        let Some(placed) = placed else {
            return self.release(entity, None).map(drop);
        };
        self.take_out(&placed, entity)?;
        // One override stands for all that has gone with a part.
        let is_topmost = |source: &EntityUuid| {
            (self.parent_of(&placed, *source))
                .is_some_and(|parent| self.world.root_of(placed.mapping().uuid(parent)) == root)
        };
        let lost = lost.filter(|source| !is_gone || is_topmost(source));
        lost.map_or(Ok(()), |source| self.write_removal(&placed, source))
    }

    pub(super) fn is_removed(&self, placed: &Placed, source: EntityUuid) -> bool {
        let (table, property) = (&self.world.subsystems.overrides, Property::Removed);
        table
            .get(placed.root, OverrideKey { source, property })
            .is_some()
    }

    /// A source and those above it in an instance, whether or not they are removed.
    pub(super) fn lineage_of(
        &self,
        placed: &Placed,
        source: EntityUuid,
    ) -> impl Iterator<Item = EntityUuid> {
        // Moves can form a cycle with a later change of the prefab.
        std::iter::successors(Some(source), |below| self.parent_of(placed, *below))
            .take(limits::HIERARCHY_DEPTH)
    }

    /// The source of the parent that a source has in an instance.
    pub(super) fn parent_of(&self, placed: &Placed, source: EntityUuid) -> Option<EntityUuid> {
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
        // The parts that went with it come back too.
        if self.is_removed(placed, source) {
            self.prefabs.stale(placed.root).tree = true;
        }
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
            // Moves that form a cycle do not count. One more can end the cycle, or close it.
            let is_in_cycle =
                |this: &Self| !this.lineage_of(placed, source).any(|it| it == Prefab::ROOT);
            let (was_in_cycle, parent) = (is_in_cycle(self), now.place.parent.map(Into::into));
            self.write_override(placed, source, Property::Parent, parent)?;
            if was_in_cycle || is_in_cycle(self) {
                self.prefabs.stale(placed.root).tree = true;
            }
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
        self.sync_cones(placed, entity)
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
        let node = placed.flat.node(source);
        let mut inherited = node.and_then(|node| node.component(type_id)).cloned();
        for (_, value) in inherited.iter_mut().flatten() {
            value.redirect(&|source| placed.mapping().entity(source));
        }
        (component_overrides(type_id, inherited, now).into_iter()).try_for_each(
            |(property, value)| self.write_override(placed, source, property, Some(value)),
        )
    }

    /// Records what a user has done. `value` refers to entities as the world has them.
    pub(super) fn write_override(
        &mut self,
        placed: &Placed,
        source: EntityUuid,
        property: Property,
        mut value: Option<PropertyValue>,
    ) -> Result<(), Refusal> {
        // An override could not tell that from a reference to the node's part.
        let is_source = |uuid: &EntityUuid| {
            placed.flat.node(*uuid).is_some() && placed.mapping().source(*uuid).is_none()
        };
        if let Some(uuid) = value
            .iter()
            .flat_map(PropertyValue::entities)
            .find(is_source)
        {
            let root = self.world.title(placed.root);
            let message = format!("{uuid} is a node of the prefab of {root}: refer to its part");
            return Err(InvalidValue.because(message));
        }
        value
            .iter_mut()
            .for_each(|value| value.redirect(&|entity| placed.mapping().source(entity)));
        let key = OverrideKey { source, property };
        if let Some(editing) = self
            .prefabs
            .editing_of(placed.root)
            .filter(|_| value.is_some())
        {
            editing.keys.insert(key);
        }
        self.set_override((placed.root, placed.salt), key, value)
    }
}
