//! Knowing a file's nodes, and the meshes that they show, by the uuids that our export gave them.
//!
//! Blender keeps those uuids, and little else that pairing could go by: it numbers the names that
//! repeat, rounds the poses, and writes every mesh anew.

use std::cmp::Reverse;

use foldhash::{HashMap, HashSet};
use jarvig_protocol::components::{Described, MeshRenderer};
use jarvig_protocol::{AssetKind, Command, EntityDetails, EntityUuid, PropertyValue};

use super::Part;
use super::hashes::{of_content, of_text};
use super::nodes::{NodeRecord, of_name, of_value};
use crate::Model;

/// The hash of each entity's uuid in the file, if it has one there.
pub type NodeIds = HashMap<EntityUuid, u64>;

pub fn node_ids(model: &Model) -> NodeIds {
    let known = model.exported_as.iter();
    known
        .map(|(node, uuid)| (*node, of_content(uuid)))
        .collect()
}

fn by_id(records: &[NodeRecord]) -> HashMap<u64, &NodeRecord> {
    records.iter().filter_map(|it| Some((it.id?, it))).collect()
}

/// `Wall`, if the name is one such as `Wall.001`.
fn unnumbered(name: &str, least_digits: usize) -> Option<&str> {
    let (stem, number) = name.rsplit_once('.')?;
    (number.len() >= least_digits && number.bytes().all(|it| it.is_ascii_digit())).then_some(stem)
}

/// Leaves each id to one node, and gives a node that has only been numbered its name of `before`.
///
/// A node that is duplicated in Blender passes its uuid on. The original is the one that has kept
/// its name, or else the first, and references to that uuid mean the original.
pub fn settle_nodes(nodes: &mut [EntityDetails], ids: &mut NodeIds, before: &[NodeRecord]) {
    let before = by_id(before);
    let kept_name = |node: &EntityDetails, id| {
        let was = before.get(&id)?.name;
        let names = [Some(&node.name[..]), unnumbered(&node.name, 3)];
        let mut names = names.into_iter().flatten();
        names.find(|name| of_name(name) == was).map(str::to_owned)
    };
    let mut claims: HashMap<u64, Vec<usize>> = HashMap::default();
    for (index, node) in nodes.iter().enumerate() {
        if let Some(id) = ids.get(&node.uuid) {
            claims.entry(*id).or_default().push(index);
        }
    }
    let mut originals = HashMap::default();
    for (id, indices) in claims {
        let named = (indices.iter()).filter_map(|&it| Some((it, kept_name(&nodes[it], id)?)));
        let mut original = indices[0];
        if let Some((index, name)) = named.min_by_key(|(index, _)| &nodes[*index].name) {
            (original, nodes[index].name) = (index, name);
        }
        for copy in indices.into_iter().filter(|index| *index != original) {
            ids.remove(&nodes[copy].uuid);
            originals.insert(nodes[copy].uuid, nodes[original].uuid);
        }
    }
    for data in nodes.iter_mut().flat_map(|node| &mut node.components) {
        data.redirect(&|uuid| originals.get(&uuid).copied());
    }
}

/// Tells each new mesh which of `old` most of its nodes showed before. One that has only been
/// numbered since gets that mesh's name.
pub fn follow_meshes(model: &Model, before: &[NodeRecord], old: &[Part], new: &mut [Part]) {
    let (ids, before) = (node_ids(model), by_id(before));
    let hash = |part: &Part| of_value(&PropertyValue::Asset(part.asset.uuid));
    let meshes = |parts: &[Part]| -> HashMap<u32, usize> {
        let parts = parts.iter().enumerate();
        let meshes = parts.filter(|(_, part)| part.kind() == AssetKind::Mesh);
        meshes.map(|(index, part)| (hash(part), index)).collect()
    };
    let (old_meshes, new_meshes) = (meshes(old), meshes(new));
    let meshes_of = |command: &Command| {
        let Command::CreateEntity {
            uuid, components, ..
        } = command
        else {
            return None;
        };
        let was = before.get(ids.get(uuid.as_ref()?)?)?.mesh()?;
        let renderer = components
            .iter()
            .find(|it| it.type_id == MeshRenderer::TYPE)?;
        let is = of_value(renderer.get(MeshRenderer::MESH)?);
        Some((*old_meshes.get(&was)?, *new_meshes.get(&is)?))
    };
    let mut votes: HashMap<_, usize> = HashMap::default();
    for pair in model.commands.iter().filter_map(meshes_of) {
        *votes.entry(pair).or_default() += 1;
    }

    let mut votes = Vec::from_iter(votes);
    votes.sort_by_key(|&((was, is), count)| (Reverse(count), &new[is].asset.name, was, is));
    let mut taken = HashSet::default();
    for ((was, is), _) in votes {
        let (old, new) = (&old[was], &mut new[is]);
        if new.predecessor.is_some() || !taken.insert(was) {
            continue;
        }
        new.predecessor = Some(old.asset.uuid);
        // Blender's number takes the place of one that the name ends in, as in `Box 1 x 2.5`.
        let is_old = |stem| {
            of_text(stem) == old.provenance.name || unnumbered(&old.asset.name, 1) == Some(stem)
        };
        if unnumbered(&new.asset.name, 3).is_some_and(is_old) {
            new.asset.name.clone_from(&old.asset.name);
            new.provenance.name = old.provenance.name;
            new.provenance.given_name = old.provenance.given_name;
        }
    }
}
