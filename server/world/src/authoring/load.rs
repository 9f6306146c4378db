//! Replacing a world's content with that of a level.

use foldhash::{HashMap, HashSet};
use jarvig_protocol::ErrorKind::{InvalidOperation, InvalidValue, ProtectedEntity};
use jarvig_protocol::components::{Described, Environment};
use jarvig_protocol::{
    Asset, AssetUuid, ComponentData, Content, EntityDetails, EntityUuid, OrderKey, Refusal,
    builtin, limits,
};

use super::hierarchy::too_deep;
use super::prefabs::Mode;
use super::reconcile::DesiredState;
use super::{Named, Transaction, check_name, check_total};
use crate::assets::rank;
use crate::edit::{EntityState, Place};

/// What is known of an entity that has been read, for those under it.
#[derive(Default)]
struct Parent {
    level: usize,
    is_world_settings: bool,
}

impl Transaction<'_> {
    /// Everything is checked as if it were typed. Only what differs is written.
    pub fn load(&mut self, Content { assets, entities }: Content) -> Result<(), Refusal> {
        check_total(entities.len())?;
        self.prefabs.switch_to(Mode::Follow);
        let kept_assets = self.load_assets(assets)?;
        self.check_written_prefabs()?;
        let mut parents = HashMap::default();
        parents.insert(None, Parent::default());
        let mut desired = DesiredState::default();
        let present = self.world.subsystems.overrides.table.iter();
        (desired.overrides)
            .extend(present.map(|(_, entry)| ((entry.root, entry.content.key), None)));
        let keys = self.loaded_keys(&entities);
        for entity in entities.into_iter().zip(keys) {
            let mut state = self.loaded_state(entity, &mut parents)?;
            let named = state.components.iter().flat_map(ComponentData::assets);
            check_kept(Named(&state.name, state.uuid), named, &kept_assets)?;
            if let Some(instance) = state
                .components
                .iter_mut()
                .find_map(ComponentData::instance_mut)
            {
                let own = instance.overrides.drain(..);
                (desired.overrides)
                    .extend(own.map(|found| ((state.uuid, found.key), Some(found.value))));
            }
            if self.world.state(state.uuid).as_ref() != Some(&state) {
                desired.entities.push((state.uuid, Some(state)));
            }
        }
        let count = parents
            .values()
            .filter(|parent| parent.is_world_settings)
            .count();
        if count != 1 {
            let message = format!("a level has one entity with an Environment, not {count}");
            return Err(ProtectedEntity.because(message));
        }

        let present = self
            .world
            .registry
            .table
            .iter()
            .map(|(_, record)| record.uuid);
        let to_remove = present.filter(|uuid| !parents.contains_key(&Some(*uuid)));
        desired.entities.extend(to_remove.map(|uuid| (uuid, None)));
        let to_remove = self.world.assets.authored().map(|asset| asset.uuid);
        let to_remove = to_remove.filter(|uuid| !kept_assets.contains(uuid));
        desired.assets.extend(to_remove.map(|uuid| (uuid, None)));
        self.touch(desired.entities.len())?;
        drop(parents);
        self.reconcile_or_refuse(desired, "loaded")?;
        self.outcome.created.clear();
        Ok(())
    }

    fn load_assets(&mut self, mut assets: Vec<Asset>) -> Result<HashSet<AssetUuid>, Refusal> {
        assets.sort_by_key(|asset| rank(asset.content.kind()));
        let listed: HashSet<_> = assets.iter().map(|asset| asset.uuid).collect();
        let mut kept = HashSet::default();
        for asset in assets {
            let owner = Named(&asset.name, asset.uuid);
            check_kept(&owner, asset.needs(), &listed)?;
            if !kept.insert(asset.uuid) {
                return Err(InvalidOperation.because(format!("{owner} is in the level twice")));
            }
            match self.world.assets.kind(asset.uuid) {
                Some(_) => self.replace_asset(Box::new(asset))?,
                None => self.create_asset(Box::new(asset))?,
            }
        }
        Ok(kept)
    }

    /// An order key for each entity. As many as possible keep their present key, so that they count
    /// as unchanged.
    fn loaded_keys(&mut self, entities: &[EntityDetails]) -> Vec<OrderKey> {
        let mut by_family: Vec<usize> = (0..entities.len()).collect();
        by_family.sort_by_key(|index| entities[*index].parent);
        let mut keys = vec![OrderKey::last(0); entities.len()];
        for family in by_family.chunk_by(|a, b| entities[*a].parent == entities[*b].parent) {
            let uuids = family.iter().map(|index| entities[*index].uuid);
            let rising = self.rising_keys(entities[family[0]].parent, uuids);
            (family.iter().zip(rising)).for_each(|(index, key)| keys[*index] = key);
        }
        keys
    }

    /// Keys that put entities in this order under a parent.
    pub(super) fn rising_keys(
        &mut self,
        parent: Option<EntityUuid>,
        uuids: impl ExactSizeIterator<Item = EntityUuid>,
    ) -> Vec<OrderKey> {
        let mut keys = Vec::with_capacity(uuids.len());
        let (count, old) = (
            uuids.len(),
            uuids.enumerate().filter_map(|(index, uuid)| {
                let place = self.world.registry.find(uuid)?.1.place();
                (place.parent == parent).then_some((index, place.order))
            }),
        );
        let old: Vec<_> = old.collect();
        let mut kept = longest_rising(&old).into_iter().peekable();
        for index in 0..count {
            keys.push(match (kept.next_if(|kept| kept.0 == index), kept.peek()) {
                (Some((_, key)), _) => key.clone(),
                (None, Some((_, high))) => {
                    OrderKey::between(keys.last(), high, self.id_generator.serial())
                }
                (None, None) => self.id_generator.last_key(),
            });
        }
        keys
    }

    fn loaded_state(
        &mut self,
        (entity, order): (EntityDetails, OrderKey),
        parents: &mut HashMap<Option<EntityUuid>, Parent>,
    ) -> Result<EntityState, Refusal> {
        let (uuid, parent) = (entity.uuid, entity.parent);
        check_name(&entity.name, format_args!("entity {uuid}"))?;
        let owner = Named(&entity.name, uuid);
        let is_world_settings = entity.component(Environment::TYPE).is_some();
        let present = self
            .world
            .registry
            .resolve(uuid)
            .map(|handle| self.at(handle));
        if present.is_some_and(|target| target.owns.is_world_settings() != is_world_settings) {
            let message = format!("{owner}: an Environment cannot be added or removed");
            return Err(ProtectedEntity.because(message));
        }

        let Some(above) = parents.get(&parent) else {
            let message = format!("the parent of {owner} is not among the entities before it");
            return Err(InvalidOperation.because(message));
        };
        if above.is_world_settings
            || is_world_settings && (parent.is_some() || entity.components.len() > 1)
        {
            return Err(ProtectedEntity.because(format!(
                "{owner}: World Settings has no parent, no child and no other component"
            )));
        }
        let level = above.level + 1;
        if level > limits::HIERARCHY_DEPTH {
            return Err(too_deep(owner));
        }
        let itself = Parent {
            level,
            is_world_settings,
        };
        if parents.insert(Some(uuid), itself).is_some() {
            return Err(InvalidOperation.because(format!("{owner} is in the level twice")));
        }

        let mut given = entity.components;
        let components = match given.pop_if(|_| is_world_settings) {
            Some(ComponentData { type_id, fields }) => {
                let fields =
                    self.checked_fields(&owner, self.component_type(&owner, type_id)?, fields)?;
                vec![ComponentData { type_id, fields }]
            }
            None => self.checked_components(&owner, given)?,
        };
        (components.iter()).for_each(|data| self.watch_constraints(uuid, data.type_id));
        Ok(EntityState {
            uuid,
            name: entity.name.into(),
            place: Place { parent, order },
            components,
        })
    }
}

/// An asset that the world has and the level lacks is about to go, so nothing may name it.
fn check_kept(
    owner: impl std::fmt::Display,
    named: impl IntoIterator<Item = AssetUuid>,
    kept: &HashSet<AssetUuid>,
) -> Result<(), Refusal> {
    let is_lacking = |uuid: &AssetUuid| !kept.contains(uuid) && !builtin::is_reserved(*uuid);
    match named.into_iter().find(is_lacking) {
        Some(uuid) => Err(InvalidValue.because(format!(
            "{owner} names asset {uuid}, which is not in the level"
        ))),
        None => Ok(()),
    }
}

/// The longest subsequence whose keys increase.
fn longest_rising(items: &[(usize, OrderKey)]) -> Vec<&(usize, OrderKey)> {
    // For each length, the item with the least key that ends a subsequence of that length.
    let (mut ends, mut previous) = (Vec::<usize>::new(), Vec::new());
    for (index, (_, key)) in items.iter().enumerate() {
        let length = ends.partition_point(|end| items[*end].1 < *key);
        previous.push(length.checked_sub(1).map(|shorter| ends[shorter]));
        match ends.get_mut(length) {
            Some(end) => *end = index,
            None => ends.push(index),
        }
    }
    let run = std::iter::successors(ends.last().copied(), |index| previous[*index]);
    let mut run: Vec<_> = run.map(|index| &items[index]).collect();
    run.reverse();
    run
}
