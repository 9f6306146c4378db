//! Correcting the nodes of prefabs, and the overrides of the instances that they hold.

use foldhash::{HashMap, HashSet};
use jarvig_link::Link;
use jarvig_protocol::components::{Described, MeshRenderer, Transform};
use jarvig_protocol::prefab::{Expander, Flat, Instance, Override, OverrideKey, Prefab, Property};
use jarvig_protocol::{
    AssetContent, AssetUuid, Command, EntityDetails, EntityUuid, FieldId, TypeId,
};

use super::fields::{Changes, Tree};
use crate::Error;
use crate::users::asset_trees;

struct Nodes<'a> {
    prefab: &'a Prefab,
    flat: &'a Flat,
    /// In the model's own prefab, the nodes whose meshes and poses are the file's to give.
    from_file: Option<&'a HashSet<EntityUuid>>,
}

impl Tree for Nodes<'_> {
    fn entity(&self, source: EntityUuid) -> Option<&EntityDetails> {
        self.flat.node(source)
    }

    fn stores(&self, source: EntityUuid, component: TypeId, field: FieldId) -> bool {
        let Some(node) = self.flat.origin(source).map(|at| &self.prefab.nodes[at]) else {
            return false;
        };
        let Some(instance) = node.instance() else {
            return (component, field) == (MeshRenderer::TYPE, MeshRenderer::MATERIALS)
                || self.from_file.is_none_or(|nodes| !nodes.contains(&source));
        };
        let key = OverrideKey {
            source: match source == node.uuid {
                true => Prefab::ROOT,
                false => instance.salt.source_of(source),
            },
            property: Property::Field(component, field),
        };
        source == node.uuid && Instance::owns(component)
            || (instance.overrides.binary_search_by_key(&key, |it| it.key)).is_ok()
    }
}

/// Revises those of the prefabs that store a value which has to change.
pub(super) fn correct(
    link: &mut Link,
    changes: &mut Changes<'_>,
    prefabs: &[AssetUuid],
) -> Result<Vec<Command>, Error> {
    let (assets, earlier) = (asset_trees(link, prefabs)?, changes.earlier);
    let assets: HashMap<_, _> = assets.iter().map(|asset| (asset.uuid, asset)).collect();
    let (find, mut expander) = (|uuid| assets.get(&uuid).copied(), Expander::default());
    let mut commands = Vec::new();
    for old in prefabs.iter().filter_map(|uuid| find(*uuid)) {
        let Some(prefab) = old.as_prefab() else {
            continue;
        };
        let flat = expander.flatten(old.uuid, &find).map_err(Error::file)?;
        let is_models = earlier.prefabs.first() == Some(&old.uuid);
        let nodes = Nodes {
            prefab,
            flat: &flat,
            from_file: is_models.then_some(&earlier.file_nodes),
        };
        let mut values = Vec::new();
        for node in &flat.nodes {
            for (component, field, value) in changes.fields(&nodes, node) {
                let (source, property) = (node.uuid, Property::Field(component, field));
                // An instance stands where it is placed.
                let position = Property::Field(Transform::TYPE, Transform::POSITION);
                if (source, property) != (Prefab::ROOT, position) {
                    let key = OverrideKey { source, property };
                    values.push(Override { key, value });
                }
            }
        }
        if values.is_empty() {
            continue;
        }
        let mut new = Box::new(old.clone());
        if let AssetContent::Prefab(prefab) = &mut new.content {
            // Only another parent can be refused.
            prefab.absorb(&flat, &values).ok();
        }
        let old = Box::new(old.clone());
        commands.push(Command::ReviseAsset { old, new });
    }
    Ok(commands)
}
