//! Bringing entities and assets to wanted states, as far as the world's structure allows. Undo and
//! restore both decide what they want, and leave the order of the edits to this.

use std::sync::Arc;

use foldhash::{HashMap, HashSet};
use jarvig_protocol::components::{Described, Environment, registry};
use jarvig_protocol::{Asset, AssetKind, AssetUuid, ComponentData, EntityUuid, Refusal, limits};

use super::assets::title;
use super::terrain::field_edit;
use super::{Named, Transaction};
use crate::edit::{Edit, EntityState};
use crate::history::{Aspect, Conflict, differences};
use crate::registry::EntityHandle;

/// How many ancestors are looked into, for who has changed the hierarchy.
const SUSPECTS: usize = 16;

/// `None` wants it gone.
#[derive(Default)]
pub(super) struct Wanted {
    pub entities: Vec<(EntityUuid, Option<EntityState>)>,
    pub assets: Vec<(AssetUuid, Option<Asset>)>,
}

/// A part of what was wanted that cannot be had.
pub(super) struct Obstacle {
    /// The entity or asset that it holds back.
    pub subject: [u8; 16],
    pub aspect: Aspect,
    pub conflict: Conflict,
    /// Whether the edits made are unfit to keep: the caller must want less and start again.
    pub spoils: bool,
}

impl Obstacle {
    pub fn new(
        (entity, name): (EntityUuid, &str),
        aspect: Aspect,
        deed: impl Into<String>,
        causes: Vec<([u8; 16], Aspect)>,
    ) -> Self {
        let what = match aspect {
            Aspect::Whole => Named(name, entity).to_string(),
            _ => format!("the {aspect} of {}", Named(name, entity)),
        };
        let conflict = Conflict {
            what,
            deed: deed.into(),
            causes,
        };
        // An entity's pose is written after its place, and must not be if the place was not.
        Self {
            subject: entity.to_bytes(),
            aspect,
            conflict,
            spoils: aspect == Aspect::Place,
        }
    }

    pub fn of_asset(asset: &Asset, deed: &str, cause: ([u8; 16], Aspect)) -> Self {
        let conflict = Conflict {
            what: title(asset),
            deed: deed.into(),
            causes: vec![cause],
        };
        Self {
            subject: asset.uuid.to_bytes(),
            aspect: Aspect::Whole,
            conflict,
            spoils: false,
        }
    }
}

/// Each kind names only those before it.
pub(super) const ASSET_KINDS: [AssetKind; 3] =
    [AssetKind::Texture, AssetKind::Material, AssetKind::Mesh];
pub(super) const LOST_ASSET: &str = "removed an asset that it needs";

impl Transaction<'_> {
    /// It takes the wanted entities, whose components become those of its edits.
    pub(super) fn reconcile(&mut self, wanted: &mut Wanted) -> Result<Vec<Obstacle>, Refusal> {
        let exists = |uuid: &EntityUuid| self.world.registry.resolve(*uuid).is_some();
        let entities = std::mem::take(&mut wanted.entities);
        let doomed = (entities.iter()).filter(|(uuid, it)| it.is_none() && exists(uuid));
        let mut doomed: Vec<EntityUuid> = doomed.map(|(uuid, _)| *uuid).collect();
        let mut states: Vec<_> = entities.into_iter().filter_map(|(_, it)| it).collect();
        let new = states.iter().filter(|state| !exists(&state.uuid)).count();
        self.check_room(new.saturating_sub(doomed.len()))?;

        let mut obstacles = Vec::new();
        self.swap_world_settings(&mut states, &mut doomed, &mut obstacles)?;
        self.write_assets(&wanted.assets, &mut obstacles)?;
        let mut placed = vec![None; states.len()];
        let order = self.parents_first(&states);
        for &index in &order {
            placed[index] = self.place(&mut states[index], &mut obstacles)?;
        }
        for (state, placed) in states.iter().zip(&placed) {
            if *placed != Some(Aspect::Whole) {
                self.rewrite(state, &mut obstacles)?;
            }
        }
        self.remove_entities(doomed, &mut obstacles)?;
        self.remove_assets(&wanted.assets, &mut obstacles)?;
        let too_deep = |index: usize| self.too_deep(&states[index], placed[index]?);
        obstacles.extend(order.into_iter().filter_map(too_deep));
        self.check_room(0)?;
        Ok(obstacles)
    }

    /// A world has one World Settings at all times, so one comes only as the other goes.
    fn swap_world_settings(
        &mut self,
        states: &mut Vec<EntityState>,
        doomed: &mut Vec<EntityUuid>,
        obstacles: &mut Vec<Obstacle>,
    ) -> Result<(), Refusal> {
        let Some(present) = (self.world.settings()).and_then(|uuid| self.world.state(uuid)) else {
            return Ok(());
        };
        let is_other = |state: &EntityState| {
            state.uuid != present.uuid && state.component(Environment::TYPE).is_some()
        };
        let is_doomed = doomed.extract_if(.., |it| *it == present.uuid).count() > 0;
        if is_doomed && states.iter().any(is_other) {
            return self.emit(Edit::RemoveEntity(present));
        }
        if is_doomed {
            let (entity, deed) = (
                (present.uuid, &*present.name),
                "relied on it, as every world does",
            );
            obstacles.push(Obstacle::new(entity, Aspect::Whole, deed, Vec::new()));
        }
        // A level may have given World Settings a uuid that was once an ordinary entity's.
        let is_at_odds = |state: &EntityState| match state.uuid == present.uuid {
            true => {
                state.place.parent.is_some()
                    || !matches!(&state.components[..], [only] if only.type_id == Environment::TYPE)
            }
            false => is_other(state) || state.place.parent == Some(present.uuid),
        };
        for state in states.extract_if(.., |it| is_at_odds(it)) {
            let causes = vec![(present.uuid.to_bytes(), Aspect::Whole)];
            let (entity, deed) = ((state.uuid, &*state.name), "given the world other settings");
            obstacles.push(Obstacle::new(entity, Aspect::Whole, deed, causes));
        }
        Ok(())
    }

    /// In this order an entity's new ancestors are all in place before it moves, so no move makes
    /// a cycle that a later one would have undone.
    fn parents_first(&self, states: &[EntityState]) -> Vec<usize> {
        let wanted: HashMap<_, _> = states.iter().map(|state| state.uuid).zip(0u32..).collect();
        let changes_parent = |state: &&EntityState| {
            let now = self.world.registry.find(state.uuid);
            now.is_some_and(|(_, it)| it.place().parent != state.place.parent)
        };
        // It takes two moves for one to wait for the other across entities that stay.
        let looks_past_others = states.iter().filter(changes_parent).nth(1).is_some();
        let mut order = Vec::with_capacity(states.len());
        let (mut listed, mut passed) = (vec![false; states.len()], HashSet::default());
        for state in states {
            let (start, mut next) = (order.len(), Some(state.uuid));
            while let Some(uuid) = next {
                next = match wanted.get(&uuid).map(|index| *index as usize) {
                    Some(index) if !std::mem::replace(&mut listed[index], true) => {
                        order.push(index);
                        states[index].place.parent
                    }
                    None if looks_past_others && passed.insert(uuid) => {
                        (self.world.registry.find(uuid)).and_then(|(_, it)| it.place().parent)
                    }
                    _ => None,
                };
            }
            order[start..].reverse();
        }
        order
    }

    /// Inserts or moves an entity, and says which it did. An insert takes the state's components.
    fn place(
        &mut self,
        state: &mut EntityState,
        obstacles: &mut Vec<Obstacle>,
    ) -> Result<Option<Aspect>, Refusal> {
        let (entity, registry) = (state.uuid, &self.world.registry);
        let (handle, old) = (registry
            .find(entity)
            .map(|(it, record)| (it, record.place())))
        .unzip();
        if old.as_ref() == Some(&state.place) {
            return Ok(None);
        }
        let aspect = if old.is_some() {
            Aspect::Place
        } else {
            Aspect::Whole
        };
        let parent = state
            .place
            .parent
            .map(|uuid| registry.resolve(uuid).ok_or(uuid))
            .transpose();
        let lost_asset = state
            .components
            .iter()
            .find_map(|data| self.lost_asset(data));
        let (deed, causes) = match (parent, lost_asset.filter(|_| old.is_none())) {
            (Err(parent), _) => (
                format!("deleted the parent {parent}"),
                vec![(parent.to_bytes(), Aspect::Whole)],
            ),
            (_, Some(asset)) => (LOST_ASSET.into(), vec![(asset.to_bytes(), Aspect::Whole)]),
            (Ok(parent), _) if handle.is_some_and(|it| self.world.is_in_tree(parent, it)) => (
                "put its old parent under it".into(),
                self.places_above(state),
            ),
            (Ok(_), _) => {
                self.outcome.created.extend(old.is_none().then_some(entity));
                self.emit(match old {
                    Some(old) => Edit::Move {
                        entity,
                        old,
                        new: state.place.clone(),
                    },
                    None => Edit::InsertEntity(EntityState {
                        components: std::mem::take(&mut state.components),
                        ..state.clone()
                    }),
                })?;
                return Ok(Some(aspect));
            }
        };
        obstacles.push(Obstacle::new((entity, &state.name), aspect, deed, causes));
        Ok(None)
    }

    fn places_above(&self, state: &EntityState) -> Vec<([u8; 16], Aspect)> {
        let registry = &self.world.registry;
        let above = registry.lineage(state.place.parent.and_then(|uuid| registry.resolve(uuid)));
        above
            .take(SUSPECTS)
            .map(|(_, it)| (it.uuid.to_bytes(), Aspect::Place))
            .collect()
    }

    fn too_deep(&self, state: &EntityState, aspect: Aspect) -> Option<Obstacle> {
        let (registry, entity) = (&self.world.registry, state.uuid);
        let handle = registry.resolve(entity)?;
        let left = limits::HIERARCHY_DEPTH.checked_sub(self.level(handle));
        // Whatever is under a new entity has just been placed, and answers for itself.
        if left
            .is_some_and(|left| aspect == Aspect::Whole || !registry.is_taller_than(handle, left))
        {
            return None;
        }
        let below = registry
            .subtree(handle)
            .skip(1)
            .filter_map(|(it, _)| registry.uuid(it));
        let mut causes = self.places_above(state);
        causes.extend(
            below
                .take(SUSPECTS)
                .map(|uuid| (uuid.to_bytes(), Aspect::Place)),
        );
        let deed = format!(
            "deepened the hierarchy, whose limit is {}",
            limits::HIERARCHY_DEPTH
        );
        Some(Obstacle {
            spoils: true,
            ..Obstacle::new((entity, &state.name), aspect, deed, causes)
        })
    }

    /// It asks about the parent, so that no leaf takes room in the cache of ancestors.
    fn level(&self, handle: EntityHandle) -> usize {
        self.world.level(self.at(handle).record.parent_handle()) + 1
    }

    fn lost_asset(&self, data: &ComponentData) -> Option<AssetUuid> {
        let info = registry().get(data.type_id)?;
        data.fields.iter().find_map(|(field, value)| {
            let kind = Some(info.field(*field)?.kind.asset_kind()?);
            (value.assets().into_iter()).find(|asset| self.world.assets.kind(*asset) != kind)
        })
    }

    /// Writes an entity's name and components.
    fn rewrite(
        &mut self,
        state: &EntityState,
        obstacles: &mut Vec<Obstacle>,
    ) -> Result<(), Refusal> {
        let entity = state.uuid;
        let Some(now) = self.world.state(entity) else {
            return Ok(());
        };
        for aspect in differences(&now, state) {
            let (edit, written) = match aspect {
                Aspect::Whole | Aspect::Place => continue,
                Aspect::Name => {
                    let (old, new) = (Arc::clone(&now.name), Arc::clone(&state.name));
                    (Edit::Rename { entity, old, new }, None)
                }
                Aspect::Component(id) => match (now.component(id).cloned(), state.component(id)) {
                    (Some(component), _) => (Edit::RemoveComponent { entity, component }, None),
                    (_, Some(data)) => (
                        Edit::InsertComponent {
                            entity,
                            component: data.clone(),
                        },
                        Some(data.clone()),
                    ),
                    (None, None) => continue,
                },
                Aspect::Field(component, field) => {
                    let values = [&now, state].map(|it| it.field(component, field).cloned());
                    let [Some(old), Some(new)] = values else {
                        continue;
                    };
                    let data = ComponentData {
                        type_id: component,
                        fields: vec![(field, new.clone())],
                    };
                    (
                        field_edit(entity, (component, field), [old, new]),
                        Some(data),
                    )
                }
            };
            match written.and_then(|data| self.lost_asset(&data)) {
                None => self.emit(edit)?,
                Some(asset) => {
                    let causes = vec![(asset.to_bytes(), Aspect::Whole)];
                    obstacles.push(Obstacle::new(
                        (entity, &now.name),
                        aspect,
                        LOST_ASSET,
                        causes,
                    ));
                }
            }
        }
        Ok(())
    }

    fn remove_entities(
        &mut self,
        doomed: Vec<EntityUuid>,
        obstacles: &mut Vec<Obstacle>,
    ) -> Result<(), Refusal> {
        let registry = &self.world.registry;
        let mut doomed: Vec<_> = doomed
            .into_iter()
            .filter_map(|it| registry.resolve(it))
            .collect();
        doomed.sort_by_cached_key(|handle| self.level(*handle));
        for handle in doomed.into_iter().rev() {
            let state = self.at(handle).owns.state();
            let Some(child) = self.world.registry.children(Some(handle)).next() else {
                self.emit(Edit::RemoveEntity(state))?;
                continue;
            };
            let child = self.at(child);
            let causes = vec![(child.record.uuid.to_bytes(), Aspect::Place)];
            let deed = format!("put {child} under it");
            obstacles.push(Obstacle::new(
                (state.uuid, &state.name),
                Aspect::Whole,
                deed,
                causes,
            ));
        }
        Ok(())
    }
}
