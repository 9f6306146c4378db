//! Defining and removing layers, and putting entities in them.

use jarvig_protocol::ErrorKind::{Busy, InvalidOperation, InvalidValue};
use jarvig_protocol::components::{Described, Layer};
use jarvig_protocol::layers::{self, DEFAULT, DEFAULT_NAME, LayerFinder, LayerFlags, LayerInfo};
use jarvig_protocol::{
    Asset, AssetKind, AssetUuid, EntityUuid, PropertyValue, Refusal, excerpt, limits,
};

use super::Transaction;
use super::types::counted;
use crate::edit::EntityState;
use crate::registry::{EntityHandle, EntityRecord};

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
                uuid: layers::uuid_for(name, |uuid| self.world.assets.kind(uuid).is_some()),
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
        let elsewhere = self.parts_in_other_layers(layer.uuid);
        self.take_layer_from_prefabs(layer.uuid)?;
        self.follow()?;
        // An override that only changed a part's layer has lost the component that it changed.
        for (part, other) in elsewhere {
            if !self.target(part)?.owns.has(Layer::TYPE) {
                self.add_component(part, Layer::TYPE, Layer::naming(other).to_fields())?;
            }
        }
        if !members.is_empty() {
            let entities = counted(members.len(), "entity", "entities");
            self.warn(format!("took {entities} out of the layer \"{name}\""));
        }
        self.destroy_assets(&[layer.uuid])
    }

    /// Each with its own layer. There are none to look after unless a prefab names this layer.
    fn parts_in_other_layers(&self, layer: AssetUuid) -> Vec<(EntityUuid, AssetUuid)> {
        let world = &*self.world;
        if world.assets.users_of(layer).next().is_none() {
            return Vec::new();
        }
        let parts = (world.registry.table.iter()).filter(|(_, record)| record.members.is_part());
        let own = |(handle, record): (_, &EntityRecord)| {
            Some((record.uuid, self.at(handle).owns.layer()?))
        };
        let placed = parts.filter_map(own);
        placed.filter(|(_, own)| *own != layer).collect()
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

    /// What each of these would lose by a move to World: the layer that it has from its parent.
    pub(super) fn inherited_layers(
        &self,
        entities: &[EntityHandle],
    ) -> Vec<(EntityUuid, AssetUuid)> {
        let (mut finder, has_layers) = (LayerFinder::default(), self.world.assets.has_layers());
        let targets = (entities.iter().filter(|_| has_layers)).map(|handle| self.at(*handle));
        let heirs = targets.filter(|target| target.owns.layer().is_none());
        let layers = heirs.map(|it| (it.record.uuid, self.world.layer_of(it.handle, &mut finder)));
        layers.filter(|(_, layer)| *layer != DEFAULT).collect()
    }

    /// Those that an undo or a restore would put in a layer which is gone go in their parents'.
    pub(super) fn leave_removed_layers(&mut self, states: &mut [EntityState]) {
        let (assets, mut left) = (&self.world.assets, 0);
        let is_gone = |layer| layer != DEFAULT && assets.kind(layer) != Some(AssetKind::Layer);
        for EntityState { components, .. } in states {
            let known = components.len();
            components.retain(|data| !Layer::named_by(data).is_some_and(is_gone));
            left += known - components.len();
        }
        if left > 0 {
            let entities = counted(left, "entity", "entities");
            self.warn(format!(
                "the layer of {entities} was not brought back: it has been removed since"
            ));
        }
    }
}
