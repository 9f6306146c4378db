//! Creating, duplicating and destroying entities.

use std::cell::LazyCell;

use foldhash::HashMap;
use jarvig_protocol::ErrorKind::{Busy, InvalidOperation, LimitExceeded, Unsupported};
use jarvig_protocol::components::{Described, Environment, Layer, Terrain};
use jarvig_protocol::prefab::{INSTANCE, PART, Salt};
use jarvig_protocol::{ComponentData, EntityUuid, Refusal, limits};

use super::hierarchy::{WhenOutOfRange, cycle};
use super::{Named, Transaction, check_name, check_total};
use crate::detach::Detached;
use crate::edit::{Edit, EntityState, Place};
use crate::prefabs::Members;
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
        if self.exists_as_part(uuid, parent, &components) {
            return Ok(());
        }
        self.check_unused(uuid)?;
        let owner = Named(name, uuid);
        if parent == Some(uuid) {
            return Err(cycle(owner));
        }
        self.levels_left_under(self.new_parent(parent)?, &owner)?;
        let mut components = self.checked_components(&owner, components)?;
        components.retain(|data| data.type_id != PART);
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

    /// A new root of an instance gets parts of its own, once the command is done.
    fn insert(
        &mut self,
        uuid: EntityUuid,
        name: std::sync::Arc<str>,
        parent: Option<EntityUuid>,
        mut components: Vec<ComponentData>,
    ) -> Result<(), Refusal> {
        let overrides = components
            .iter_mut()
            .find_map(ComponentData::instance_mut)
            .map(|instance| {
                instance.salt = Salt::of(uuid);
                (instance.salt, std::mem::take(&mut instance.overrides))
            });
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
        }))?;
        overrides.map_or(Ok(()), |(salt, overrides)| {
            self.add_overrides((uuid, salt), overrides)
        })
    }

    pub(super) fn check_room(&self, more: usize) -> Result<(), Refusal> {
        check_total(self.world.entity_count() + more)
    }

    pub(super) fn duplicate_entity(&mut self, target: EntityUuid) -> Result<(), Refusal> {
        let source = self.target(target)?;
        let sources = [(source.handle, 0)];
        let detached = self.world.detached(&sources)?;
        let is_root = source.owns.has(INSTANCE) || detached.instance(target).is_some();
        let cause = if source.owns.has(Terrain::TYPE) {
            "it is a terrain".into()
        } else if source.owns.payloads().nth(1).is_some() && !is_root {
            let names: Vec<&str> = source
                .owns
                .payloads()
                .map(|id| self.world.types().name_of(id))
                .collect();
            format!("it is a {} at once", names.join(" and a "))
        } else {
            return self.duplicate(&sources, &detached, &HashMap::default());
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
        let detached = self.world.detached(&sources)?;
        self.duplicate(&sources, &detached, &uuids.iter().copied().collect())
    }

    /// Copies entities that are in tree order. One at depth 0 keeps its parent; each other goes
    /// under the copy of its parent. References among them point at the copies.
    fn duplicate(
        &mut self,
        sources: &[(EntityHandle, usize)],
        detached: &Detached,
        uuids: &HashMap<EntityUuid, EntityUuid>,
    ) -> Result<(), Refusal> {
        self.check_room(sources.len())?;
        let (mut copies, mut salts) = (Vec::with_capacity(sources.len()), Vec::new());
        for &(handle, depth) in sources {
            let source = self.at(handle);
            let uuid = source.record.uuid;
            let instance = source.owns.instance().or(detached.instance(uuid));
            let instance = instance.map(|instance| instance.salt);
            // A part whose root is copied is that copy's part.
            salts.truncate(depth);
            let within: Option<[Salt; 2]> = salts
                .last()
                .copied()
                .flatten()
                .filter(|_| source.owns.has(PART) && !detached.is_released(uuid));
            let copy = within
                .map(|[old, new]| new.part_of(old.source_of(uuid)))
                .or(uuids.get(&uuid).copied());
            let copy = copy.unwrap_or_else(|| self.id_generator.uuid());
            salts.push(within.or(instance.map(|old| [old, Salt::of(copy)])));
            copies.push((uuid, copy, within.is_some()));
        }
        // Most trees hold no reference, and need no map.
        let by_source = LazyCell::new(|| {
            HashMap::from_iter(copies.iter().map(|&(source, copy, _)| (source, copy)))
        });
        let mut copied_ancestors = Vec::new();
        for (&(handle, depth), &(source, uuid, is_part)) in sources.iter().zip(&copies) {
            copied_ancestors.truncate(depth);
            let parent = copied_ancestors.last().copied();
            copied_ancestors.push(uuid);
            if is_part {
                continue;
            }
            let mut state = self.at(handle).unprotected("be duplicated")?.owns.state();
            detached.rewrite(source, &mut state.components);
            if let Some(instance) = state
                .components
                .iter_mut()
                .find_map(ComponentData::instance_mut)
            {
                (instance.overrides)
                    .extend(self.world.subsystems.overrides.of(source, None).cloned());
            }
            self.count_copied_terrain(&state.components)?;
            self.count_copied_values(&state.components)?;
            for data in &mut state.components {
                data.redirect(&|source| by_source.get(&source).copied());
            }
            if uuids.contains_key(&source) {
                self.check_unused(uuid)?;
            }
            self.insert(
                uuid,
                state.name,
                parent.or(state.place.parent),
                state.components,
            )?;
            self.follow()?;
        }
        Ok(())
    }

    /// A short command can copy a long list, and a request can hold millions of those.
    pub(super) fn count_copied_values(
        &mut self,
        components: &[ComponentData],
    ) -> Result<(), Refusal> {
        let fields = components.iter().flat_map(|data| &data.fields);
        let custom = components.iter().filter(|data| data.type_id.is_custom());
        let bytes = (fields.map(|(_, value)| value.heap_bytes()))
            .chain(custom.map(|data| size_of_val(&data.fields[..])));
        self.count_copied_bytes(bytes.sum())
    }

    pub(super) fn count_copied_bytes(&mut self, bytes: usize) -> Result<(), Refusal> {
        self.copied_bytes += bytes;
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
        let Members { parts, added } = match self.at(handle).owns.has(INSTANCE) {
            true => self.world.members(handle),
            false => Members {
                added: self.world.registry.children(Some(handle)).collect(),
                parts: Vec::new(),
            },
        };
        self.touch(added.len() + parts.len())?;
        let layers = self.inherited_layers(&added);
        for child in added {
            let order = self.at(child).record.order.clone();
            self.move_keeping_pose(child, (None, order), WhenOutOfRange::Clamp)?;
        }
        for (child, layer) in layers {
            self.add_component(child, Layer::TYPE, Layer::naming(layer).to_fields())?;
        }
        let mut doomed = parts.into_iter().rev().chain([handle]);
        doomed.try_for_each(|handle| self.emit(Edit::RemoveEntity(self.at(handle).owns.state())))
    }

    pub(super) fn destroy_trees(&mut self, targets: &[EntityUuid]) -> Result<(), Refusal> {
        for (handle, _) in self.trees(targets)?.into_iter().rev() {
            let state = self.at(handle).unprotected("be deleted")?.owns.state();
            self.emit(Edit::RemoveEntity(state))?;
        }
        Ok(())
    }

    pub(super) fn destroy_trees_if_unchanged(
        &mut self,
        targets: &[EntityUuid],
        digest: [u8; 32],
    ) -> Result<(), Refusal> {
        if self.world.digest_of_trees(targets)? != digest {
            return Err(Busy.because("nothing was deleted, since it was edited after it was read"));
        }
        self.destroy_trees(targets)
    }

    fn trees(&mut self, targets: &[EntityUuid]) -> Result<Vec<(EntityHandle, usize)>, Refusal> {
        let trees = self.world.trees(targets)?;
        // One entity was already counted for the command itself.
        self.touch(trees.len().saturating_sub(1))?;
        Ok(trees)
    }
}
