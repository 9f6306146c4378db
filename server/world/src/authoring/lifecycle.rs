//! Creating, duplicating and destroying entities.

use std::cell::LazyCell;

use foldhash::HashMap;
use jarvig_protocol::ErrorKind::{InvalidOperation, LimitExceeded, Unsupported};
use jarvig_protocol::components::{Described, Environment, Terrain};
use jarvig_protocol::{ComponentData, EntityUuid, Refusal, limits};

use super::hierarchy::{WhenOutOfRange, cycle};
use super::{Named, Transaction, check_name, check_total};
use crate::edit::{Edit, EntityState, Place};
use crate::registry::EntityHandle;

pub(super) const WORLD_SETTINGS: &str = "World Settings";

impl Transaction<'_> {
    pub fn create_world_settings(&mut self, sky: &Environment) -> Result<(), Refusal> {
        let uuid = self.id_generator.uuid();
        self.insert(uuid, WORLD_SETTINGS.into(), None, vec![sky.to_data()])
    }

    pub(super) fn create_entity(
        &mut self,
        uuid: Option<EntityUuid>,
        name: &str,
        parent: Option<EntityUuid>,
        components: Vec<ComponentData>,
    ) -> Result<(), Refusal> {
        check_name(name, "a new entity")?;
        let uuid = uuid.unwrap_or_else(|| self.id_generator.uuid());
        self.check_unused(uuid)?;
        let owner = Named(name, uuid);
        if parent == Some(uuid) {
            return Err(cycle(owner));
        }
        self.levels_left_under(self.new_parent(parent)?, &owner)?;
        let components = self.checked_components(&owner, components)?;
        self.check_room(1)?;
        (components.iter()).for_each(|data| self.watch_references(uuid, data));
        self.insert(uuid, name.into(), parent, components)
    }

    fn check_unused(&self, uuid: EntityUuid) -> Result<(), Refusal> {
        self.world.registry.resolve(uuid).map_or(Ok(()), |holder| {
            let holder = self.at(holder);
            Err(InvalidOperation.because(format!("the uuid is in use by {holder}")))
        })
    }

    fn insert(
        &mut self,
        uuid: EntityUuid,
        name: std::sync::Arc<str>,
        parent: Option<EntityUuid>,
        components: Vec<ComponentData>,
    ) -> Result<(), Refusal> {
        let place = Place {
            parent,
            order: self.id_generator.last_key(),
        };
        self.outcome.created.push(uuid);
        components
            .iter()
            .for_each(|data| self.watch_constraints(uuid, data.type_id));
        self.emit(Edit::InsertEntity(EntityState {
            uuid,
            name,
            place,
            components,
        }))
    }

    pub(super) fn check_room(&self, more: usize) -> Result<(), Refusal> {
        check_total(self.world.entity_count() + more)
    }

    pub(super) fn duplicate_entity(&mut self, target: EntityUuid) -> Result<(), Refusal> {
        let source = self.target(target)?;
        let cause = if source.owns.has(Terrain::TYPE) {
            "it is a terrain".into()
        } else if source.owns.payloads().nth(1).is_some() {
            let names: Vec<&str> = source
                .owns
                .payloads()
                .map(|id| self.world.types().name_of(id))
                .collect();
            format!("it is a {} at once", names.join(" and a "))
        } else {
            return self.duplicate(&[(source.handle, 0)], &HashMap::default());
        };
        Err(Unsupported.because(format!(
            "{source} cannot be duplicated this way, because {cause}: \
             DuplicateTree copies it, along with any children"
        )))
    }

    /// `uuids` pairs entities with the uuids that their copies are to have.
    pub(super) fn duplicate_trees(
        &mut self,
        targets: &[EntityUuid],
        uuids: &[(EntityUuid, EntityUuid)],
    ) -> Result<(), Refusal> {
        let sources = self.trees(targets)?;
        self.duplicate(&sources, &uuids.iter().copied().collect())
    }

    /// Copies entities that are in tree order. One at depth 0 keeps its parent; each other goes
    /// under the copy of its parent. References among them point at the copies.
    fn duplicate(
        &mut self,
        sources: &[(EntityHandle, usize)],
        uuids: &HashMap<EntityUuid, EntityUuid>,
    ) -> Result<(), Refusal> {
        self.check_room(sources.len())?;
        let mut copies = Vec::with_capacity(sources.len());
        for &(handle, _) in sources {
            let uuid = self.at(handle).record.uuid;
            let copy = uuids.get(&uuid).copied();
            copies.push((uuid, copy.unwrap_or_else(|| self.id_generator.uuid())));
        }
        // Most trees hold no reference, and need no map.
        let by_source = LazyCell::new(|| HashMap::from_iter(copies.iter().copied()));
        let mut copied_ancestors = Vec::new();
        for (&(handle, depth), &(_, uuid)) in sources.iter().zip(&copies) {
            let mut state = self.at(handle).unprotected("be duplicated")?.owns.state();
            self.count_copied_terrain(&state.components)?;
            self.count_copied_values(&state.components)?;
            for data in &mut state.components {
                data.redirect(&|source| by_source.get(&source).copied());
            }
            if uuids.contains_key(&state.uuid) {
                self.check_unused(uuid)?;
            }
            copied_ancestors.truncate(depth);
            let parent = copied_ancestors.last().copied().or(state.place.parent);
            copied_ancestors.push(uuid);
            self.insert(uuid, state.name, parent, state.components)?;
        }
        Ok(())
    }

    /// A short command can copy a long list, and a request can hold millions of those.
    fn count_copied_values(&mut self, components: &[ComponentData]) -> Result<(), Refusal> {
        let fields = components.iter().flat_map(|data| &data.fields);
        self.copied_bytes += fields.map(|(_, value)| value.heap_bytes()).sum::<usize>();
        let custom = components.iter().filter(|data| data.type_id.is_custom());
        self.copied_bytes += custom
            .map(|data| size_of_val(&data.fields[..]))
            .sum::<usize>();
        if self.copied_bytes > limits::COPIED_BYTES {
            let limit = limits::COPIED_BYTES >> 20;
            return Err(LimitExceeded.because(format!(
                "the request copies over {limit} MiB of text and lists: split it into several"
            )));
        }
        Ok(())
    }

    pub(super) fn destroy_entity(&mut self, target: EntityUuid) -> Result<(), Refusal> {
        let handle = self.target(target)?.unprotected("be deleted")?.handle;
        let children: Vec<_> = self.world.registry.children(Some(handle)).collect();
        self.touch(children.len())?;
        for child in children {
            let order = self.at(child).record.order.clone();
            self.move_keeping_pose(child, (None, order), WhenOutOfRange::Clamp)?;
        }
        self.emit(Edit::RemoveEntity(self.at(handle).owns.state()))
    }

    pub(super) fn destroy_trees(&mut self, targets: &[EntityUuid]) -> Result<(), Refusal> {
        for (handle, _) in self.trees(targets)?.into_iter().rev() {
            let state = self.at(handle).unprotected("be deleted")?.owns.state();
            self.emit(Edit::RemoveEntity(state))?;
        }
        Ok(())
    }

    fn trees(&mut self, targets: &[EntityUuid]) -> Result<Vec<(EntityHandle, usize)>, Refusal> {
        let trees = self.world.trees(targets)?;
        // One entity was already counted for the command itself.
        self.touch(trees.len().saturating_sub(1))?;
        Ok(trees)
    }
}
