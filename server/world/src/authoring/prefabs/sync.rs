//! Bringing an instance's entities up to date with its prefab and its overrides.

use foldhash::{HashMap, HashSet};
use jarvig_protocol::ErrorKind::InvalidOperation;
use jarvig_protocol::components::unset_value;
use jarvig_protocol::prefab::{Flat, OverrideKey, Property};
use jarvig_protocol::{
    AssetUuid, EntityDetails, EntityUuid, FieldId, OrderKey, PropertyValue, Refusal, TypeId,
};

use super::super::hierarchy::{WhenOutOfRange, too_deep};
use super::super::terrain::field_edit;
use super::Transaction;
use crate::edit::{Edit, EntityState, Place};
use crate::history::{Aspect, component_differences};
use crate::prefabs::{Placed, mark_as_part};
use crate::prefetch;
use crate::registry::EntityHandle;

/// How a node differs from its earlier form.
enum Change {
    Fields(Vec<(TypeId, FieldId, PropertyValue)>),
    Other,
}

/// The nodes that differ. `None` if the trees do.
fn changes(old: &Flat, new: &Flat) -> Option<Vec<(EntityUuid, Change)>> {
    let place = |node: &EntityDetails| (node.uuid, node.parent);
    if !old.nodes.iter().map(place).eq(new.nodes.iter().map(place)) {
        return None;
    }
    let differing = old
        .nodes
        .iter()
        .zip(&new.nodes)
        .filter(|(old, new)| old != new);
    let change = |(old, new): (&EntityDetails, &EntityDetails)| {
        let types =
            |node: &EntityDetails| Vec::from_iter(node.components.iter().map(|data| data.type_id));
        if old.name != new.name || types(old) != types(new) {
            return (new.uuid, Change::Other);
        }
        let mut fields = Vec::new();
        for (old, new) in old.components.iter().zip(&new.components) {
            let mut aspects = Vec::new();
            component_differences(new.type_id, Some(old), Some(new), &mut aspects);
            fields.extend(aspects.into_iter().filter_map(|aspect| match aspect {
                Aspect::Field(id, field) => Some((id, field, new.stored(field).clone())),
                _ => None,
            }));
        }
        (new.uuid, Change::Fields(fields))
    };
    Some(differing.map(change).collect())
}

impl Transaction<'_> {
    pub(super) fn follow_prefab(
        &mut self,
        prefab: AssetUuid,
        old: Option<&Flat>,
    ) -> Result<(), Refusal> {
        let roots = Vec::from_iter(self.world.subsystems.components.instances_of(prefab));
        if roots.is_empty() {
            return Ok(());
        }
        let (count, known) = (
            self.world.assets.count_entities(prefab)?,
            old.map_or(usize::MAX, |old| old.nodes.len()),
        );
        self.check_room(count.saturating_sub(known).saturating_mul(roots.len()))?;
        let flat = self.world.assets.flatten(prefab)?;
        let Some(changes) = old.and_then(|old| changes(old, &flat)) else {
            roots
                .into_iter()
                .for_each(|(root, _)| self.prefabs.stale(root).tree = true);
            return Ok(());
        };
        self.touch(roots.len().saturating_mul(changes.len()))?;
        self.edits.reserve(roots.len() * changes.len());
        for (place, &(root, salt)) in roots.iter().enumerate() {
            if let Some((source, _)) = changes.first()
                && place % prefetch::ENTITIES == 0
            {
                let next = roots[place..].iter().take(prefetch::ENTITIES);
                let next = next.map(|(root, salt)| flat.mapping(*root, *salt).uuid(*source));
                self.world.prefetch_entities(next);
            }
            let mapping = flat.mapping(root, salt);
            let has_overrides = self.world.subsystems.overrides.bytes_of(root) > 0;
            for (source, change) in &changes {
                let entity = mapping.uuid(*source);
                // Without overrides, an instance has all of its prefab and nothing else.
                let (Change::Fields(fields), false) = (
                    change,
                    has_overrides || self.prefabs.stale.contains_key(&root),
                ) else {
                    self.prefabs.stale(root).entities.insert(entity);
                    continue;
                };
                for (id, field, value) in fields {
                    let old =
                        self.target(entity)?
                            .owns
                            .field(*id, *field, unset_value(*id, *field));
                    let mut new = value.clone();
                    new.redirect(&|source| mapping.entity(source));
                    self.count_copied_bytes(new.heap_bytes())?;
                    let is_own = entity == root && jarvig_protocol::prefab::Instance::owns(*id);
                    if let Some(old) = old.filter(|old| *old != new && !is_own) {
                        self.emit(field_edit(entity, (*id, *field), [old, new]))?;
                    }
                }
            }
        }
        Ok(())
    }

    /// What an instance's entity should be, in the place where it is.
    pub(super) fn expected(&self, placed: &Placed, entity: EntityUuid) -> Option<EntityState> {
        let (mapping, (handle, record)) = (placed.mapping(), self.world.registry.find(entity)?);
        let source = mapping.source(entity)?;
        let overrides = self
            .world
            .subsystems
            .overrides
            .of(placed.root, Some(source));
        let mut details = mapping.expand_one(placed.flat.node(source)?, overrides);
        let Place { parent, order } = record.place();
        if entity == placed.root {
            details.take_own_from(&self.at(handle).owns.state().into_details());
        } else {
            mark_as_part(&mut details);
        }
        Some(EntityState::new(EntityDetails { parent, ..details }, order))
    }

    /// Writes the name and components of a root or of one of its parts.
    pub(super) fn sync_entity(
        &mut self,
        placed: &Placed,
        entity: EntityUuid,
    ) -> Result<(), Refusal> {
        let is_member = self.world.root_of(entity) == Some(placed.root);
        match self.expected(placed, entity).filter(|_| is_member) {
            Some(state) => self.write_state(&state),
            None => Ok(()),
        }
    }

    fn write_state(&mut self, state: &EntityState) -> Result<(), Refusal> {
        let (mut blockers, known) = (Vec::new(), self.edits.len());
        self.rewrite(state, &mut blockers)?;
        if self.edits.len() > known {
            self.touch(1)?;
            self.count_copied_values(&state.components)?;
        }
        blockers.pop().map_or(Ok(()), |blocker| {
            Err(InvalidOperation.because(format!(
                "{} names an asset that does not exist",
                blocker.conflict.what
            )))
        })
    }

    /// Adds, moves, writes and removes parts.
    pub(super) fn sync_tree(&mut self, placed: &Placed) -> Result<(), Refusal> {
        let present = self.world.members(placed.handle).parts;
        let mut left: HashSet<_> = (present.iter())
            .filter_map(|part| self.world.registry.uuid(*part))
            .collect();
        let mut expected = self.expand_around_others(placed, &left)?;
        let new = expected[1..]
            .iter()
            .filter(|part| self.world.registry.resolve(part.uuid).is_none())
            .count();
        let going = (left.len() + new + 1).saturating_sub(expected.len());
        self.check_room(new.saturating_sub(going))?;
        self.touch(new)?;
        let keys = self.keys_of_parts(placed, &expected);
        self.sync_entity(placed, placed.root)?;
        let mut has_grown = new > 0;
        for (mut details, order) in expected.drain(..).zip(keys).skip(1) {
            mark_as_part(&mut details);
            let (entity, state) = (details.uuid, EntityState::new(details, order));
            left.remove(&entity);
            let Some(old) = self
                .world
                .registry
                .find(entity)
                .map(|(_, record)| record.place())
            else {
                self.count_copied_values(&state.components)?;
                self.outcome.created.push(entity);
                self.emit(Edit::InsertEntity(state))?;
                continue;
            };
            if old != state.place {
                has_grown |= old.parent != state.place.parent;
                self.emit(Edit::Move {
                    entity,
                    old,
                    new: state.place.clone(),
                })?;
            }
            self.write_state(&state)?;
        }
        let is_left = |part: &EntityHandle| {
            self.world
                .registry
                .uuid(*part)
                .is_some_and(|uuid| left.contains(&uuid))
        };
        self.remove_parts(Vec::from_iter(present.into_iter().filter(is_left)))?;
        let root = self.at(placed.handle);
        if has_grown
            && self.world.registry.is_taller_than(
                placed.handle,
                self.levels_left_under(root.record.parent_handle(), root)?,
            )
        {
            return Err(too_deep(root));
        }
        Ok(())
    }

    /// An instance's entities. One whose uuid belongs to something else, as to a part that was
    /// taken out, is removed by an override, unless it has been asked back.
    fn expand_around_others(
        &mut self,
        placed: &Placed,
        parts: &HashSet<EntityUuid>,
    ) -> Result<Vec<EntityDetails>, Refusal> {
        loop {
            let overrides: Vec<_> = self
                .world
                .subsystems
                .overrides
                .of(placed.root, None)
                .cloned()
                .collect();
            let expected = placed.mapping().expand(&overrides);
            let others = expected[1..]
                .iter()
                .map(|part| part.uuid)
                .filter(|uuid| !parts.contains(uuid));
            let taken: Vec<_> = others.filter(|uuid| self.is_taken(placed, *uuid)).collect();
            if taken.is_empty() {
                return Ok(expected);
            }
            for uuid in taken {
                let (source, property) = (placed.salt.source_of(uuid), Property::Removed);
                let key = OverrideKey { source, property };
                self.set_override((placed.root, placed.salt), key, Some(PropertyValue::Null))?;
            }
        }
    }

    /// An order key for each. Siblings stand as in the prefab, but for those that have been moved.
    fn keys_of_parts(&mut self, placed: &Placed, expected: &[EntityDetails]) -> Vec<OrderKey> {
        let mut keys = vec![OrderKey::last(0); expected.len()];
        let (mut families, mut numbers) = (Vec::<Vec<usize>>::new(), HashMap::default());
        for (index, part) in expected.iter().enumerate().skip(1) {
            let key = OverrideKey {
                source: placed.salt.source_of(part.uuid),
                property: Property::Parent,
            };
            let is_moved = self
                .world
                .subsystems
                .overrides
                .get(placed.root, key)
                .is_some();
            if is_moved && let Some((_, record)) = self.world.registry.find(part.uuid) {
                keys[index] = record.order.clone();
                continue;
            }
            let number = *numbers.entry(part.parent).or_insert(families.len());
            families.resize_with(families.len().max(number + 1), Vec::new);
            families[number].push(index);
        }
        for family in families {
            let uuids = family.iter().map(|index| expected[*index].uuid);
            let rising = self.rising_keys(expected[family[0]].parent, uuids);
            (family.into_iter().zip(rising)).for_each(|(index, key)| keys[index] = key);
        }
        keys
    }

    /// They are in tree order. What users have put under them moves up, and stays where it is.
    pub(super) fn remove_parts(&mut self, parts: Vec<EntityHandle>) -> Result<(), Refusal> {
        self.touch(parts.len())?;
        for part in parts.into_iter().rev() {
            let parent = self.at(part).record.parent_handle();
            for child in Vec::from_iter(self.world.registry.children(Some(part))) {
                let order = self.at(child).record.order.clone();
                let first = self.edits.len();
                self.move_keeping_pose(child, (parent, order), WhenOutOfRange::Clamp)?;
                self.override_poses_since(first)?;
            }
            self.emit(Edit::RemoveEntity(self.at(part).owns.state()))?;
        }
        Ok(())
    }

    /// A folder keeps its pose through its children's, and those may be parts of an instance.
    fn override_poses_since(&mut self, first: usize) -> Result<(), Refusal> {
        // The loop adds edits of its own.
        let edits = self.edits[first..].to_vec();
        for edit in edits {
            if let Edit::SetField {
                entity,
                component,
                field,
                new,
                ..
            } = edit
                && self.world.is_part(entity)
                && let Some((placed, source)) = self.member(entity)?
            {
                let property = Property::Field(component, field);
                let key = OverrideKey { source, property };
                self.set_override((placed.root, placed.salt), key, Some(new))?;
            }
        }
        Ok(())
    }
}
