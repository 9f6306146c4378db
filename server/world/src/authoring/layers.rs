//! Defining and removing layers, putting entities in them, and keeping locked ones as they are.

use std::cell::LazyCell;
use std::collections::BTreeSet;

use foldhash::{HashMap, HashSet};
use jarvig_protocol::ErrorKind::{Busy, InvalidOperation, InvalidValue};
use jarvig_protocol::components::{Described, Layer};
use jarvig_protocol::layers::{DEFAULT, DEFAULT_NAME, LayerFinder, LayerFlags, LayerInfo};
use jarvig_protocol::prefab::PART;
use jarvig_protocol::{
    Asset, AssetKind, AssetUuid, EntityUuid, PropertyValue, Refusal, digest, excerpt, limits,
};

use super::Transaction;
use super::types::counted;
use crate::assets::is_locked_layer;
use crate::edit::{Edit, EntityState};
use crate::registry::EntityHandle;
use crate::scene::Named;

/// Checks a layer's name, and that no other asset takes the default layer's uuid.
pub(super) fn check_layer(asset: &Asset) -> Result<(), Refusal> {
    let (is_layer, name) = (asset.content.kind() == AssetKind::Layer, &asset.name);
    let limit = limits::IDENTIFIER_BYTES;
    let fault = match (is_layer, asset.uuid == DEFAULT) {
        (false, false) => return Ok(()),
        (false, true) => "the uuid is kept for the layer Default".into(),
        (true, true) if name != DEFAULT_NAME => "the layer Default keeps its name".into(),
        _ if name.trim().is_empty() => "a layer needs a name".into(),
        _ if name.len() > limit => format!("a layer's name has {limit} bytes at most"),
        _ if name.parse::<AssetUuid>().is_ok() => "no layer has that uuid".into(),
        // A search has no way to write either.
        _ if name.contains(|c: char| c == '"' || c.is_control()) => {
            "a layer's name has no quotation marks or control characters".into()
        }
        _ => return Ok(()),
    };
    Err(InvalidValue.because(format!("\"{}\": {fault}", excerpt(name))))
}

impl Transaction<'_> {
    pub(super) fn define_layer(
        &mut self,
        name: &str,
        renamed_from: Option<&str>,
        locked: Option<bool>,
        exported: Option<bool>,
    ) -> Result<(), Refusal> {
        let (layers, name) = (self.world.assets.layers(), name.trim());
        let called = |name| layers.all().iter().filter(move |it| it.is_called(name));
        let is_taken = called(name).next().is_some();
        // A script that renames can be run again.
        let renamed_from = renamed_from.filter(|old| called(old).next().is_some() || !is_taken);
        let mut layer = match renamed_from {
            Some(old) => LayerInfo {
                name: name.into(),
                ..layers.named(old)?.clone()
            },
            None if is_taken => layers.named(name)?.clone(),
            None => LayerInfo {
                uuid: self.uuid_for_layer(name),
                name: name.into(),
                flags: LayerFlags::default(),
            },
        };
        if let Some(other) = called(name).find(|other| other.uuid != layer.uuid) {
            let message = format!("there is already a layer \"{}\"", excerpt(&other.name));
            return Err(InvalidOperation.because(message));
        }
        layer.flags.locked = locked.unwrap_or(layer.flags.locked);
        layer.flags.exported = exported.unwrap_or(layer.flags.exported);
        match self.world.assets.kind(layer.uuid) {
            Some(_) => self.replace_asset(Box::new(layer.into_asset())),
            None if layer == LayerInfo::default() => Ok(()),
            None => self.create_asset(Box::new(layer.into_asset())),
        }
    }

    /// It follows from the name, so layers that are made apart are one when level texts are merged.
    fn uuid_for_layer(&self, name: &str) -> AssetUuid {
        let mut bits = digest::hash128(0, &name.to_lowercase());
        loop {
            let uuid = AssetUuid::from_random_bits(bits);
            if self.world.assets.kind(uuid).is_none() {
                return uuid;
            }
            bits = digest::hash128(0, &uuid);
        }
    }

    pub(super) fn remove_layer(&mut self, name: &str) -> Result<(), Refusal> {
        let layer = self.world.assets.layers().named(name)?.clone();
        let name = excerpt(&layer.name).to_string();
        if layer.uuid == DEFAULT {
            return Err(InvalidOperation.because("the layer Default cannot be removed"));
        }
        if layer.flags.locked {
            return Err(Busy.because(format!("the layer \"{name}\" is locked: unlock it first")));
        }
        let members = self.world.subsystems.components.users_of(layer.uuid);
        let members: Vec<_> = members.map(|(entity, _)| entity).collect();
        self.touch(members.len())?;
        // Parts follow their prefabs and overrides.
        for &entity in &members {
            if !self.world.is_part(entity) {
                self.remove_component(entity, Layer::TYPE)?;
            }
        }
        self.take_layer_from_prefabs(layer.uuid)?;
        self.follow()?;
        if !members.is_empty() {
            let entities = counted(members.len(), "entity", "entities");
            self.warn(format!("took {entities} out of the layer \"{name}\""));
        }
        self.destroy_assets(&[layer.uuid])
    }

    pub(super) fn set_layer(
        &mut self,
        entity: EntityUuid,
        name: Option<&str>,
    ) -> Result<(), Refusal> {
        let layer = name.map(|name| self.layer_named(name)).transpose()?;
        let target = self.target(entity)?.unprotected("be put in a layer")?;
        match (layer.map(Layer::naming), target.owns.has(Layer::TYPE)) {
            (None, false) => Ok(()),
            (None, true) => self.remove_component(entity, Layer::TYPE),
            (Some(data), false) => self.add_component(entity, Layer::TYPE, data.to_fields()),
            (Some(data), true) => {
                let value = data.get(Layer::LAYER).unwrap_or(PropertyValue::Null);
                self.set_property_or_override(entity, Layer::TYPE, Layer::LAYER, value)
            }
        }
    }

    /// A request that moves many entities names one layer again and again.
    fn layer_named(&mut self, name: &str) -> Result<AssetUuid, Refusal> {
        let assets = &self.world.assets;
        if let Some((known, uuid)) = &self.named_layer
            && **known == *name
            && (assets.get(*uuid).and_then(LayerInfo::of))
                .map_or(*uuid == DEFAULT, |layer| layer.is_called(name))
        {
            return Ok(*uuid);
        }
        let uuid = assets.layers().named(name)?.uuid;
        self.named_layer = Some((name.into(), uuid));
        Ok(uuid)
    }

    /// Refuses a request that changes what is or was in a layer which it found and left locked.
    pub(super) fn check_locked_layers(&self) -> Result<(), Refusal> {
        if self.world.assets.indexes.locked_layers.is_empty() {
            return Ok(());
        }
        let (locked, mut finder) = (self.layers_kept_locked(), LayerFinder::default());
        // The removal of a part may not be checked, so what was under it must look past it.
        let removed_parts = LazyCell::new(|| {
            let removed = self.edits.iter().filter_map(|edit| {
                let Edit::RemoveEntity(state) = edit else {
                    return None;
                };
                state.component(PART).map(|_| (state.uuid, state))
            });
            HashMap::from_iter(removed)
        });
        let mut layer_of = |mut entity: Option<EntityUuid>| {
            for _ in 0..=limits::HIERARCHY_DEPTH {
                let Some(uuid) = entity else {
                    return Some(DEFAULT);
                };
                if let Some(handle) = self.world.registry.resolve(uuid) {
                    return Some(finder.layer_of(handle, |it| self.own_layer_and_parent(it)));
                }
                let part = removed_parts.get(&uuid)?;
                if let Some(own) = part.components.iter().find_map(Layer::named_by) {
                    return Some(own);
                }
                entity = part.place.parent;
            }
            None
        };
        let created = LazyCell::new(|| {
            let inserted = (self.edits.iter()).filter(|edit| matches!(edit, Edit::InsertEntity(_)));
            HashSet::from_iter(inserted.filter_map(Edit::entity))
        });
        for edit in self.world.guarded_edits(&self.edits) {
            let Some(entity) = edit.entity() else {
                continue;
            };
            let target = self.target(entity).ok();
            let is_exempt = matches!(edit, Edit::Recapture { .. })
                || target.is_some_and(|target| target.owns.is_world_settings());
            if is_exempt {
                continue;
            }
            let before = match self.origin(edit) {
                Origin::Same => None,
                Origin::Layer(layer) => Some(layer),
                Origin::Parent(parent) => layer_of(parent),
            };
            let is_locked = |layer: &AssetUuid| locked.contains(layer);
            let before = before.filter(|layer| is_locked(layer) && !created.contains(&entity));
            if let Some(layer) = before.or(layer_of(Some(entity)).filter(is_locked)) {
                let what = match edit {
                    Edit::RemoveEntity(state) => Named(&state.name, entity).to_string(),
                    _ => self.world.title(entity),
                };
                let is_there = before.is_some()
                    || !created.contains(&entity) && matches!(self.origin(edit), Origin::Same);
                let verb = if is_there { "is" } else { "would be" };
                let layer = excerpt(self.world.asset_name(layer).unwrap_or_default());
                return Err(Busy.because(format!(
                    "{what} {verb} in the locked layer \"{layer}\": unlock that first"
                )));
            }
        }
        Ok(())
    }

    fn layers_kept_locked(&self) -> BTreeSet<AssetUuid> {
        let mut locked = self.world.assets.indexes.locked_layers.clone();
        for edit in &self.edits {
            match edit {
                Edit::InsertAsset(asset) => drop(locked.remove(&asset.uuid)),
                Edit::ReplaceAsset { old, .. } if !is_locked_layer(old) => {
                    locked.remove(&old.uuid);
                }
                _ => {}
            }
        }
        locked
    }

    fn own_layer_and_parent(
        &self,
        handle: EntityHandle,
    ) -> (Option<AssetUuid>, Option<EntityHandle>) {
        let target = self.at(handle);
        (target.owns.layer(), target.record.parent_handle())
    }

    /// A parent that has itself changed layers, or gone, has an edit of its own to check.
    fn origin(&self, edit: &Edit) -> Origin {
        let own = |state: &EntityState| state.components.iter().find_map(Layer::named_by);
        let now = |entity| self.target(entity).ok();
        match edit {
            Edit::RemoveEntity(state) => {
                own(state).map_or(Origin::Parent(state.place.parent), Origin::Layer)
            }
            Edit::Move { entity, old, .. } => match now(*entity).and_then(|it| it.owns.layer()) {
                Some(_) => Origin::Same,
                None => Origin::Parent(old.parent),
            },
            Edit::InsertComponent { entity, component } if component.type_id == Layer::TYPE => {
                now(*entity).map_or(Origin::Same, |it| Origin::Parent(it.record.place().parent))
            }
            Edit::RemoveComponent { component, .. } => {
                Layer::named_by(component).map_or(Origin::Same, Origin::Layer)
            }
            Edit::SetField {
                component: Layer::TYPE,
                field,
                old,
                ..
            } => Origin::Layer(Layer::from_known_fields(&[(*field, old.clone())]).uuid()),
            _ => Origin::Same,
        }
    }
}

/// Where an entity had its layer from before an edit.
enum Origin {
    /// Where it has it from now.
    Same,
    Layer(AssetUuid),
    /// `None` is World.
    Parent(Option<EntityUuid>),
}
