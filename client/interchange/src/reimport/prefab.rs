//! A model's prefab, and what a new version of the file leaves of it.

use foldhash::{HashMap, HashSet};
use jarvig_protocol::components::{Described, Layer, Transform, registry};
use jarvig_protocol::prefab::{Prefab, Salt};
use jarvig_protocol::{ComponentData, EntityDetails, EntityUuid, limits, wire};

use super::identity::{NodeIds, settle_nodes};
use super::nodes::{NodeRecord, encode, field, of_name, of_value, pair_nodes, record};
use crate::names::is_stock;
use crate::report::{Warnings, quoted};
use crate::scene::placeable;

const OVERRULED: &str = "it was edited in the prefab, and the file's change replaces that";

/// A file's nodes, in tree order, and their records.
pub struct FileNodes {
    pub nodes: Vec<EntityDetails>,
    pub records: Vec<NodeRecord>,
}

impl FileNodes {
    /// The entities' uuids become their sources.
    pub fn new(mut nodes: Vec<EntityDetails>, mut ids: NodeIds, before: &[NodeRecord]) -> Self {
        settle_nodes(&mut nodes, &mut ids, before);
        for node in &mut nodes {
            node.components.sort_by_key(|data| data.type_id);
            node.components
                .iter_mut()
                .for_each(ComponentData::normalize);
        }
        let root = nodes.first().map(|root| root.uuid);
        rename(&mut nodes, |uuid| {
            (Some(uuid) == root).then_some(Prefab::ROOT)
        });
        let records = record(&nodes, &ids);
        Self { nodes, records }
    }

    /// Whether one asset can hold the nodes and their records.
    pub fn fit_a_prefab(&self) -> bool {
        wire::encoded_len(&self.nodes) + encode(&self.records).len() <= limits::PREFAB_BYTES
    }

    pub fn into_entities(mut self, root: EntityUuid) -> Vec<EntityDetails> {
        rename(&mut self.nodes, |source| {
            (source == Prefab::ROOT).then_some(root)
        });
        self.nodes
    }

    /// Gives each node the source that it had in the earlier version.
    pub fn keep_sources(&mut self, before: &[NodeRecord], lasting_meshes: &HashSet<u32>) {
        let names = self.nodes.iter().zip(&self.records);
        let chosen = names.filter(|(node, _)| !is_stock(&node.name));
        let chosen: HashSet<_> = chosen.map(|(_, record)| record.name).collect();
        let is_chosen = |name| chosen.contains(&name);
        let pairs = pair_nodes([before, &self.records], is_chosen, lasting_meshes);
        let pairs = self.nodes.iter().zip(pairs).skip(1);
        let sources = pairs.filter_map(|(node, was)| Some((node.uuid, before[was?].source)));
        let sources: HashMap<_, _> = sources.collect();
        rename(&mut self.nodes, |source| sources.get(&source).copied());
        let ids = self.nodes.iter().zip(&self.records);
        let ids = ids.filter_map(|(node, record)| Some((node.uuid, record.id?)));
        self.records = record(&self.nodes, &ids.collect());
    }

    /// Makes the changes that the file has made since `before`, and leaves all else as it is.
    pub fn merge_into(&self, prefab: &mut Prefab, before: &[NodeRecord], warnings: &mut Warnings) {
        let mut order = Vec::from_iter(prefab.nodes.iter().map(|node| node.uuid));
        let mut kept: HashMap<_, _> = prefab
            .nodes
            .drain(..)
            .map(|node| (node.uuid, node))
            .collect();
        let old: HashMap<_, _> = before.iter().map(|old| (old.source, old)).collect();
        for (node, new) in self.nodes.iter().zip(&self.records) {
            // What a designer has taken out of the prefab stays out, with all that it gains.
            let parent = node.parent.filter(|parent| kept.contains_key(parent));
            match (old.get(&node.uuid), kept.get_mut(&node.uuid)) {
                (Some(old), Some(kept)) => {
                    let was_under = before.get(old.parent as usize).map(|parent| parent.source);
                    if parent.is_some() && parent != was_under {
                        kept.parent = parent;
                    }
                    if merge_node(kept, node, [old, new]) {
                        warnings.add(format_args!("node {}", quoted(&node.name)), OVERRULED);
                    }
                }
                (None, _) if parent.is_some() => drop(kept.insert(node.uuid, node.clone())),
                _ => {}
            }
        }

        let sources = self.nodes.iter().map(|node| node.uuid);
        let present: HashSet<_> = sources.clone().collect();
        let mut gone = HashMap::default();
        for old in before.iter().filter(|old| !present.contains(&old.source)) {
            let Some(mut node) = kept.remove(&old.source) else {
                continue;
            };
            let place = format!("node {}", quoted(&node.name));
            if keep_designers_work(&mut node, old) {
                let cause = "it is no longer in the file, and stays in the prefab with only the \
                             components that were added or edited there";
                warnings.add(place, cause);
                kept.insert(node.uuid, node);
                continue;
            }
            let has_edits = node.components.iter().any(|data| is_edited(data, old));
            if has_edits || of_name(&node.name) != old.name {
                let cause =
                    "it was edited in the prefab, and is removed, as the file has dropped it";
                warnings.add(place, cause);
            }
            gone.insert(node.uuid, node);
        }
        kept.values_mut().for_each(|node| lift_out_of(node, &gone));
        if !sources.clone().eq(before.iter().map(|old| old.source)) {
            order.splice(..0, sources);
        }
        (prefab.nodes).extend(order.iter().filter_map(|source| kept.remove(source)));
    }
}

fn rename(nodes: &mut [EntityDetails], renamed: impl Fn(EntityUuid) -> Option<EntityUuid>) {
    for node in nodes {
        // No node of a file is an instance, so any salt will do.
        node.rebase(Salt(Prefab::ROOT), &renamed);
    }
}

/// Whether the file gave the node this component, and a designer has changed it since.
fn is_edited(data: &ComponentData, old: &NodeRecord) -> bool {
    let hashes = data.fields.iter().map(|(id, value)| (*id, of_value(value)));
    (old.component(data.type_id)).is_some_and(|given| !hashes.eq(given.iter().copied()))
}

/// If designers have added components to a node that its file has dropped, or edited its data
/// components, leaves it those, its pose and its layer. Says whether they have.
fn keep_designers_work(node: &mut EntityDetails, old: &NodeRecord) -> bool {
    let is_placement = |data: &ComponentData| matches!(data.type_id, Transform::TYPE | Layer::TYPE);
    let is_work = |data: &ComponentData| {
        let is_data = (registry().get(data.type_id)).is_none_or(|info| info.is_data());
        let is_added = old.component(data.type_id).is_none();
        !is_placement(data) && (is_added || is_data && is_edited(data, old))
    };
    let has_work = node.components.iter().any(is_work);
    if has_work {
        (node.components).retain(|data| is_placement(data) || is_work(data));
    }
    has_work
}

/// Says whether that has replaced something of a designer's.
fn merge_node(
    kept: &mut EntityDetails,
    node: &EntityDetails,
    [old, new]: [&NodeRecord; 2],
) -> bool {
    let mut is_overruled = false;
    if old.name != new.name {
        is_overruled = ![old.name, new.name].contains(&of_name(&kept.name));
        kept.name.clone_from(&node.name);
    }
    kept.components.retain(|data| {
        let stays = old.component(data.type_id).is_none() || new.component(data.type_id).is_some();
        is_overruled |= !stays && is_edited(data, old);
        stays
    });
    for (wanted, (type_id, after)) in node.components.iter().zip(&new.components) {
        let before = old.component(*type_id);
        if before == Some(after) {
            continue;
        }
        let Some(data) = (kept.components.iter_mut()).find(|data| data.type_id == *type_id) else {
            kept.components.push(wanted.clone());
            continue;
        };
        let before = before.unwrap_or_default();
        for &(id, _) in before.iter().chain(after) {
            let hashes = [field(before, id), field(after, id)];
            if hashes[0] != hashes[1] {
                is_overruled |= !hashes.contains(&data.get(id).map(of_value));
                data.fields.retain(|(own, _)| *own != id);
                (data.fields).extend(wanted.get(id).map(|value| (id, value.clone())));
            }
        }
        data.normalize();
    }
    is_overruled
}

/// Hands a node whose parent is `gone` to the nearest ancestor that stays, and leaves it standing
/// where it is.
fn lift_out_of(node: &mut EntityDetails, gone: &HashMap<EntityUuid, EntityDetails>) {
    let parent_of = |node: &EntityDetails| gone.get(&node.parent?);
    let ancestors = std::iter::successors(parent_of(node), |above| parent_of(above));
    let ancestors = Vec::from_iter(ancestors.take(limits::HIERARCHY_DEPTH));
    let Some(outermost) = ancestors.last() else {
        return;
    };
    let frame = |node: &EntityDetails| {
        let fields = node.component(Transform::TYPE).map(Vec::as_slice);
        Transform::from_known_fields(fields.unwrap_or_default()).to_affine()
    };
    let whole = (ancestors.iter()).fold(frame(node), |inner, above| frame(above) * inner);
    let (scale, rotation, position) = whole.to_scale_rotation_translation();
    let pose = Transform {
        position: position.into(),
        rotation: rotation.normalize().to_array(),
        scale: scale.into(),
    };
    node.parent = outermost.parent;
    node.components
        .retain(|data| data.type_id != Transform::TYPE);
    node.components.insert(0, placeable(pose, |_| {}).to_data());
}
