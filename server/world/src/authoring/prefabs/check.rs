//! What makes a prefab, an instance and an override valid.

use std::fmt::Display;

use jarvig_protocol::ErrorKind::{InvalidOperation, InvalidValue, LimitExceeded, Unsupported};
use jarvig_protocol::components::{Described, Terrain};
use jarvig_protocol::prefab::{Instance, Override, PART, Prefab, Property};
use jarvig_protocol::{
    Asset, AssetKind, AssetUuid, EntityDetails, PropertyValue, Refusal, TypeId, limits, wire,
};

use super::super::assets::title;
use super::super::constraints::violation;
use super::super::{Named, check_name};
use super::Transaction;
use crate::edit::Edit;

impl Transaction<'_> {
    /// Leaves a prefab in its stored form. Prefabs may name each other, so the assets that it names
    /// are checked at the end of the request.
    pub(in super::super) fn check_prefab(
        &mut self,
        owner: &str,
        prefab: &mut Prefab,
    ) -> Result<(), Refusal> {
        if prefab
            .nodes
            .first()
            .is_none_or(|root| (root.uuid, root.parent) != (Prefab::ROOT, None))
        {
            return Err(InvalidValue.because(format!(
                "{owner}: its first node must be {}, with no parent",
                Prefab::ROOT
            )));
        }
        let (bytes, limit) = (wire::encoded_len(prefab), limits::PREFAB_BYTES);
        if bytes > limit {
            return Err(
                LimitExceeded.because(format!("{owner} has {bytes} bytes; the limit is {limit}"))
            );
        }
        self.prefabs.defers_assets = true;
        let checked = prefab
            .nodes
            .iter_mut()
            .try_for_each(|node| self.check_node(owner, node));
        self.prefabs.defers_assets = false;
        checked
    }

    fn check_node(&self, prefab: &str, node: &mut EntityDetails) -> Result<(), Refusal> {
        let (name, uuid) = (&node.name, node.uuid);
        check_name(name, format_args!("a node of {prefab}"))?;
        let owner = std::fmt::from_fn(|f| write!(f, "{} in {prefab}", Named(name, uuid)));
        let is_root = node.components.iter().any(|data| data.instance().is_some());
        let mut components = std::mem::take(&mut node.components);
        components
            .retain(|data| data.type_id != PART && (!is_root || Instance::owns(data.type_id)));
        for data in &components {
            refuse_terrain(&owner, data.type_id)?;
        }
        node.components = self.checked_components(&owner, components)?;
        let broken = node
            .components
            .iter()
            .find_map(|data| violation(data, &owner));
        broken.map_or(Ok(()), |broken| Err(InvalidValue.because(broken.message)))
    }

    /// Leaves its overrides in their stored form.
    pub(in super::super) fn check_instance(
        &self,
        owner: &dyn Display,
        instance: &mut Instance,
    ) -> Result<(), Refusal> {
        if !self.prefabs.defers_assets {
            self.check_asset(owner, instance.prefab, Some(AssetKind::Prefab))?;
        }
        instance.overrides.reverse();
        instance.overrides.sort_by_key(|found| found.key);
        instance.overrides.dedup_by_key(|found| found.key);
        instance
            .overrides
            .iter_mut()
            .try_for_each(|found| self.check_override(owner, found))
    }

    pub(super) fn check_override(
        &self,
        owner: &dyn Display,
        found: &mut Override,
    ) -> Result<(), Refusal> {
        use PropertyValue as V;
        let (property, is_root) = (found.key.property, found.key.source == Prefab::ROOT);
        let info = property
            .component()
            .map(|id| refuse_terrain(owner, id).and_then(|()| self.optional_type(owner, id)));
        match (property, &found.value, info.transpose()?) {
            _ if is_root && property.component().is_none_or(Instance::owns) => Err(InvalidValue
                .because(format!(
                    "{owner}: a root's name, place, pose and layer are its own, and no override"
                ))),
            (Property::Removed, V::Null, _)
            | (Property::Parent, V::Entity(_), _)
            | (Property::Component(_), V::Bool(_), _) => Ok(()),
            (Property::Name, V::Text(name), _) => check_name(name, owner),
            (Property::Field(_, field), value, Some(info)) => {
                found.value = self.checked_value(owner, info, (field, value.clone()))?;
                Ok(())
            }
            _ => {
                Err(InvalidValue
                    .because(format!("{owner}: an override has the wrong sort of value")))
            }
        }
    }

    pub(in super::super) fn check_written_prefabs(&self) -> Result<(), Refusal> {
        for uuid in self.written_prefabs() {
            let Some(asset) = self.world.assets.get(uuid) else {
                continue;
            };
            let owner = title(asset);
            for data in asset
                .as_prefab()
                .iter()
                .flat_map(|prefab| &prefab.nodes)
                .flat_map(|node| &node.components)
            {
                let overrides = data
                    .instance()
                    .into_iter()
                    .flat_map(|instance| &instance.overrides);
                let overridden = overrides.filter_map(|found| match found.key.property {
                    Property::Field(id, field) => Some((id, field, &found.value)),
                    _ => None,
                });
                let own = data
                    .fields
                    .iter()
                    .map(|(field, value)| (data.type_id, *field, value));
                for (id, field, value) in
                    own.filter(|_| data.instance().is_none()).chain(overridden)
                {
                    let kind = self
                        .world
                        .types()
                        .get(id)
                        .and_then(|info| info.field(field)?.kind.asset_kind());
                    value
                        .named_assets()
                        .try_for_each(|asset| self.check_asset(&owner, asset, kind))?;
                }
            }
            self.check_expansion(uuid)?;
        }
        Ok(())
    }

    /// Each once.
    pub(super) fn written_prefabs(&self) -> std::collections::BTreeSet<AssetUuid> {
        let edits = if self.world.assets.has_prefabs() {
            &self.edits[..]
        } else {
            &[]
        };
        let written = edits
            .iter()
            .filter(|edit| !matches!(edit, Edit::RemoveAsset(_)))
            .filter_map(Edit::asset);
        (written
            .filter(|asset| asset.as_prefab().is_some())
            .map(|asset| asset.uuid))
        .collect()
    }

    /// Neither it nor one that holds it may be a cycle, or too large.
    pub(super) fn check_expansion(&self, prefab: AssetUuid) -> Result<(), Refusal> {
        let assets = &self.world.assets;
        (assets.with_holders(prefab).into_iter())
            .try_for_each(|holder| assets.count_entities(holder).map(drop))?;
        let mut sources = foldhash::HashSet::default();
        let mut nodes = assets
            .get(prefab)
            .and_then(Asset::as_prefab)
            .into_iter()
            .flat_map(|prefab| &prefab.nodes);
        match nodes.find(|node| !sources.insert(node.uuid)) {
            Some(node) => {
                Err(InvalidOperation.because(format!("prefab {prefab} has {} twice", node.uuid)))
            }
            None => Ok(()),
        }
    }
}

fn refuse_terrain(owner: &dyn Display, component: TypeId) -> Result<(), Refusal> {
    match component {
        Terrain::TYPE => {
            Err(Unsupported.because(format!("{owner}: a prefab cannot hold a Terrain")))
        }
        _ => Ok(()),
    }
}
