//! Bringing entities and assets to desired states, as far as the world's structure allows. Undo and
//! restore both decide what they want, and leave the order of the edits to this.

use std::collections::BTreeMap;
use std::sync::Arc;

use foldhash::{HashMap, HashSet};
use jarvig_protocol::components::{Described, Environment, registry};
use jarvig_protocol::prefab::{INSTANCE, OverrideKey};
use jarvig_protocol::{
    Asset, AssetKind, AssetUuid, ComponentData, EntityUuid, FieldId, PropertyValue, Refusal,
    TypeId, TypeRegistry, limits,
};

use super::assets::title;
use super::terrain::{field_edit, with_material};
use super::{Named, Transaction};
use crate::edit::{Edit, EntityState};
use crate::history::{Aspect, Conflict, differences};
use crate::registry::EntityHandle;

/// How many ancestors are searched for whoever changed the hierarchy.
const SUSPECTS: usize = 16;

/// The state that each entity and asset should have. `None` means that it should not exist.
#[derive(Default)]
pub(super) struct DesiredState {
    pub entities: Vec<(EntityUuid, Option<EntityState>)>,
    pub assets: Vec<(AssetUuid, Option<Asset>)>,
    pub overrides: DesiredOverrides,
}

/// By root and key.
pub(super) type DesiredOverrides = BTreeMap<(EntityUuid, OverrideKey), Option<PropertyValue>>;

/// Why a part of the desired state cannot be reached.
pub(super) struct Blocker {
    /// The entity or asset that is blocked.
    pub subject: [u8; 16],
    pub aspect: Aspect,
    pub conflict: Conflict,
    /// Whether the edits made must be rolled back, and the caller must retry with less to change.
    pub needs_retry: bool,
}

impl Blocker {
    /// About an entity as a whole.
    pub fn new(
        state: &EntityState,
        later_change: impl Into<String>,
        causes: Vec<([u8; 16], Aspect)>,
    ) -> Self {
        let entity = (state.uuid, &*state.name);
        Self::of_part(entity, (Aspect::Whole, registry()), later_change, causes)
    }

    pub fn of_part(
        (entity, name): (EntityUuid, &str),
        (aspect, types): (Aspect, &TypeRegistry),
        later_change: impl Into<String>,
        causes: Vec<([u8; 16], Aspect)>,
    ) -> Self {
        let what = match aspect {
            Aspect::Whole => Named(name, entity).to_string(),
            _ => format!("the {} of {}", aspect.name(types), Named(name, entity)),
        };
        let later_change = later_change.into();
        let conflict = Conflict {
            what,
            later_change,
            causes,
        };
        // An entity's pose is written after its place, and must not be if the place was not.
        Self {
            subject: entity.to_bytes(),
            aspect,
            conflict,
            needs_retry: aspect == Aspect::Place,
        }
    }

    pub fn of_asset(asset: &Asset, later_change: &str, cause: ([u8; 16], Aspect)) -> Self {
        let conflict = Conflict {
            what: title(asset),
            later_change: later_change.into(),
            causes: vec![cause],
        };
        Self {
            subject: asset.uuid.to_bytes(),
            aspect: Aspect::Whole,
            conflict,
            needs_retry: false,
        }
    }
}

pub(super) const LOST_ASSET: &str = "removed an asset that it needs";

impl Transaction<'_> {
    /// Consumes the desired entities, whose components move into the edits.
    pub(super) fn reconcile(
        &mut self,
        desired: &mut DesiredState,
    ) -> Result<Vec<Blocker>, Refusal> {
        let exists = |uuid: &EntityUuid| self.world.registry.resolve(*uuid).is_some();
        let entities = std::mem::take(&mut desired.entities);
        let to_remove = (entities.iter()).filter(|(uuid, state)| state.is_none() && exists(uuid));
        let mut to_remove: Vec<EntityUuid> = to_remove.map(|(uuid, _)| *uuid).collect();
        let mut states: Vec<_> = entities
            .into_iter()
            .filter_map(|(_, state)| state)
            .collect();
        let new = states.iter().filter(|state| !exists(&state.uuid)).count();
        self.check_room(new.saturating_sub(to_remove.len()))?;

        let mut blockers = Vec::new();
        self.swap_world_settings(&mut states, &mut to_remove, &mut blockers)?;
        let first_asset_edit = self.edits.len();
        self.write_assets(&desired.assets, &mut blockers)?;
        if let Some(blocker) = self.unsound_prefab() {
            return Ok(vec![blocker]);
        }
        // A retry starts from the overrides as they were asked for.
        let mut overrides = desired.overrides.clone();
        self.leave_removed_layers(&mut states);
        self.conform(&mut states, &mut overrides, first_asset_edit)?;
        let mut placed = vec![None; states.len()];
        let order = self.parents_first(&states);
        for &index in &order {
            placed[index] = self.place(&mut states[index], &mut blockers)?;
        }
        for (state, placed) in states.iter().zip(&placed) {
            if *placed != Some(Aspect::Whole) {
                self.rewrite(state, &mut blockers)?;
            }
        }
        self.write_overrides(&overrides, &mut blockers)?;
        self.include_parts(&mut to_remove, &mut blockers);
        self.remove_entities(to_remove, &mut blockers)?;
        self.follow()?;
        self.follow_renamed_options()?;
        self.remove_assets(&desired.assets, &mut blockers)?;
        blockers.extend(self.unsuitable_types());
        let too_deep = |index: usize| self.too_deep(&states[index], placed[index]?);
        blockers.extend(order.into_iter().filter_map(too_deep));
        self.check_room(0)?;
        Ok(blockers)
    }

    /// A world has one World Settings at all times, so one comes only as the other goes.
    fn swap_world_settings(
        &mut self,
        states: &mut Vec<EntityState>,
        to_remove: &mut Vec<EntityUuid>,
        blockers: &mut Vec<Blocker>,
    ) -> Result<(), Refusal> {
        let Some(settings) = self.world.settings() else {
            return Ok(());
        };
        let is_other = |state: &EntityState| {
            state.uuid != settings && state.component(Environment::TYPE).is_some()
        };
        let is_being_removed = to_remove.extract_if(.., |uuid| *uuid == settings).count() > 0;
        if is_being_removed && let Some(present) = self.world.state(settings) {
            if states.iter().any(is_other) {
                return self.emit(Edit::RemoveEntity(present));
            }
            let later_change = "relied on it, as every world does";
            blockers.push(Blocker::new(&present, later_change, vec![]));
        }
        // A level may have given World Settings a uuid that was once an ordinary entity's.
        let is_at_odds = |state: &EntityState| match state.uuid == settings {
            true => {
                state.place.parent.is_some()
                    || !matches!(&state.components[..], [only] if only.type_id == Environment::TYPE)
            }
            false => is_other(state) || state.place.parent == Some(settings),
        };
        for state in states.extract_if(.., |state| is_at_odds(state)) {
            let causes = vec![(settings.to_bytes(), Aspect::Whole)];
            let later_change = "given the world other settings";
            blockers.push(Blocker::new(&state, later_change, causes));
        }
        Ok(())
    }

    /// In this order an entity's new ancestors are all in place before it moves, so no move makes
    /// a cycle that a later one would have undone.
    fn parents_first(&self, states: &[EntityState]) -> Vec<usize> {
        if states.len() < 2 {
            return Vec::from_iter(0..states.len());
        }
        let desired: HashMap<_, _> = states.iter().map(|state| state.uuid).zip(0u32..).collect();
        let changes_parent = |state: &&EntityState| {
            let now = self.world.registry.find(state.uuid);
            now.is_some_and(|(_, now)| now.place().parent != state.place.parent)
        };
        // Unmoved ancestors matter only if there are at least two moves to put in order.
        let looks_past_others = states.iter().filter(changes_parent).nth(1).is_some();
        let mut order = Vec::with_capacity(states.len());
        let (mut listed, mut passed) = (vec![false; states.len()], HashSet::default());
        for state in states {
            let (start, mut next) = (order.len(), Some(state.uuid));
            while let Some(uuid) = next {
                next = match desired.get(&uuid).map(|index| *index as usize) {
                    Some(index) if !std::mem::replace(&mut listed[index], true) => {
                        order.push(index);
                        states[index].place.parent
                    }
                    None if looks_past_others && passed.insert(uuid) => {
                        (self.world.registry.find(uuid)).and_then(|(_, now)| now.place().parent)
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
        blockers: &mut Vec<Blocker>,
    ) -> Result<Option<Aspect>, Refusal> {
        let (entity, registry) = (state.uuid, &self.world.registry);
        let (handle, old) = (registry
            .find(entity)
            .map(|(handle, record)| (handle, record.place())))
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
        let (later_change, causes) = match (parent, lost_asset.filter(|_| old.is_none())) {
            (Err(parent), _) => (
                format!("deleted the parent {parent}"),
                vec![(parent.to_bytes(), Aspect::Whole)],
            ),
            (_, Some(asset)) => (LOST_ASSET.into(), vec![(asset.to_bytes(), Aspect::Whole)]),
            (Ok(parent), _) if handle.is_some_and(|moved| self.world.is_in_tree(parent, moved)) => {
                (
                    "put its old parent under it".into(),
                    self.places_above(state),
                )
            }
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
        blockers.push(Blocker::of_part(
            (state.uuid, &state.name),
            (aspect, self.world.types()),
            later_change,
            causes,
        ));
        Ok(None)
    }

    fn places_above(&self, state: &EntityState) -> Vec<([u8; 16], Aspect)> {
        let registry = &self.world.registry;
        let above = registry.lineage(state.place.parent.and_then(|uuid| registry.resolve(uuid)));
        above
            .take(SUSPECTS)
            .map(|(_, record)| (record.uuid.to_bytes(), Aspect::Place))
            .collect()
    }

    fn too_deep(&self, state: &EntityState, aspect: Aspect) -> Option<Blocker> {
        let (registry, entity) = (&self.world.registry, state.uuid);
        let handle = registry.resolve(entity)?;
        let left = limits::HIERARCHY_DEPTH.checked_sub(self.level(handle));
        // Whatever is under a new entity has just been placed, and had its own depth checked.
        if left
            .is_some_and(|left| aspect == Aspect::Whole || !registry.is_taller_than(handle, left))
        {
            return None;
        }
        let below = registry
            .subtree(handle)
            .skip(1)
            .filter_map(|(under, _)| registry.uuid(under));
        let mut causes = self.places_above(state);
        causes.extend(
            below
                .take(SUSPECTS)
                .map(|uuid| (uuid.to_bytes(), Aspect::Place)),
        );
        let later_change = format!(
            "deepened the hierarchy, whose limit is {}",
            limits::HIERARCHY_DEPTH
        );
        Some(Blocker {
            needs_retry: true,
            ..Blocker::of_part(
                (state.uuid, &state.name),
                (aspect, self.world.types()),
                later_change,
                causes,
            )
        })
    }

    /// An entity's depth, found through its parent so that leaves stay out of the ancestor cache.
    fn level(&self, handle: EntityHandle) -> usize {
        self.world.level(self.at(handle).record.parent_handle()) + 1
    }

    fn lost_asset(&self, data: &ComponentData) -> Option<AssetUuid> {
        let mut fields = data.fields.iter();
        fields.find_map(|(field, value)| self.lost_asset_in(data.type_id, *field, value))
    }

    fn lost_asset_in(
        &self,
        id: TypeId,
        field: FieldId,
        value: &PropertyValue,
    ) -> Option<AssetUuid> {
        if id == INSTANCE {
            let is_lost = |prefab: &_| !self.world.assets.suits(*prefab, Some(AssetKind::Prefab));
            return value.named_assets().find(is_lost);
        }
        let kind = Some(registry().get(id)?.field(field)?.kind.asset_kind()?);
        (value.named_assets()).find(|asset| self.world.assets.kind(*asset) != kind)
    }

    /// Writes an entity's name and components.
    pub(super) fn rewrite(
        &mut self,
        state: &EntityState,
        blockers: &mut Vec<Blocker>,
    ) -> Result<(), Refusal> {
        let entity = state.uuid;
        let Some(now) = self.world.state(entity) else {
            return Ok(());
        };
        for aspect in differences(&now, state) {
            let (edit, lost_asset) = match aspect {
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
                        self.lost_asset(data),
                    ),
                    (None, None) => continue,
                },
                Aspect::Field(component, field) => {
                    let values = [&now, state].map(|side| side.field(component, field).cloned());
                    let [Some(old), Some(new)] = values else {
                        continue;
                    };
                    let lost = self.lost_asset_in(component, field, &new);
                    let edit = field_edit(entity, (component, field), [old, new]);
                    (
                        with_material(edit, || now.component(component).cloned()),
                        lost,
                    )
                }
            };
            match lost_asset {
                None => self.emit(edit)?,
                Some(asset) => {
                    let causes = vec![(asset.to_bytes(), Aspect::Whole)];
                    blockers.push(Blocker::of_part(
                        (now.uuid, &now.name),
                        (aspect, self.world.types()),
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
        to_remove: Vec<EntityUuid>,
        blockers: &mut Vec<Blocker>,
    ) -> Result<(), Refusal> {
        let registry = &self.world.registry;
        let mut to_remove: Vec<_> = to_remove
            .into_iter()
            .filter_map(|uuid| registry.resolve(uuid))
            .collect();
        to_remove.sort_by_cached_key(|handle| self.level(*handle));
        for handle in to_remove.into_iter().rev() {
            let state = self.at(handle).owns.state();
            let Some(child) = self.world.registry.children(Some(handle)).next() else {
                self.emit(Edit::RemoveEntity(state))?;
                continue;
            };
            let child = self.at(child);
            let causes = vec![(child.record.uuid.to_bytes(), Aspect::Place)];
            let later_change = format!("put {child} under it");
            blockers.push(Blocker::new(&state, later_change, causes));
        }
        Ok(())
    }
}
