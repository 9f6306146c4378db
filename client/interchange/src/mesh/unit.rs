//! Which part of its nodes' poses dequantizes a mesh. A file does not say: one packer adds an
//! unnamed node for it, and another multiplies it into the artist's own pose.

use std::sync::Arc;

use glam::{DQuat, DVec3};
use jarvig_protocol::blob::MeshData;
use jarvig_protocol::components::Transform;

use crate::file::{Document, schema};
use crate::quantization::{KeptUnit, MeshNode, MeshUnit, Unit, bounds};
use crate::report::{At, Result};
use crate::scene::{Instances, Scene};
use crate::vector::axis_lengths;

/// How far from a mesh its origin may come to lie, in sizes of that mesh. A named node that is
/// farther off says where the artist put the mesh, and would make a poor pivot.
const NAMED_REACH: f64 = 0.5;
/// The same for an unnamed node. Past this, f32 vertices would be coarser than the file's.
const UNNAMED_REACH: f64 = 256.0;

/// The unit of `data`, which is `mesh` as `nodes` show it.
pub fn find(
    document: &Document<'_>,
    scene: &Scene,
    mesh: &schema::Mesh,
    nodes: &[usize],
    data: &MeshData,
    kept: Option<KeptUnit>,
) -> Result<MeshUnit> {
    let json = &document.json;
    let mut positions = (mesh.primitives.iter()).filter_map(|part| part.attributes.get("POSITION"));
    let quantized = positions.find(|&&index| document.is_quantized(index));
    let mut found = MeshUnit {
        bounds: bounds(&data.primitives),
        ..MeshUnit::default()
    };

    let mut uses = Vec::new();
    for &node in nodes {
        match Instances::of(document, &json.nodes[node]).at(format_args!("nodes/{node}"))? {
            Some(_) if quantized.is_none() => {}
            Some(all) => uses.extend((0..all.count).map(|i| (node, all.pose(i, |_| {})))),
            None => uses.push((node, scene.pose(node).clone())),
        }
    }
    let is_flat = (uses.iter()).any(|used| !used.1.scale.iter().all(|x| x.is_normal()));
    uses.retain_mut(|(_, pose)| unflatten(&mut pose.scale));
    let Some((index, first)) = uses.first() else {
        return Ok(found);
    };
    let node = &json.nodes[*index];
    let is_alone = uses.iter().all(|(_, pose)| pose == first);

    if let Some(accessor) = quantized {
        let is_whole = !json.accessors[accessor.0].normalized;
        let by_node = uses.chunk_by(|a, b| a.0 == b.0).flat_map(|uses| {
            let name = Arc::<str>::from(json.nodes[uses[0].0].name.get().unwrap_or_default());
            (uses.iter())
                .map(move |(node, pose)| (name.clone(), scale_of(scene, *node, pose, is_whole)))
        });
        found.uses = by_node.collect();
        let scale = match kept {
            Some(KeptUnit::Scale(scale)) => scale,
            _ => median_scale(&found.uses),
        };
        let mut unit = Unit {
            scale,
            offset: origin(first) * scale,
        };
        let [least, greatest] = found.bounds.map(|corner| unit.map(corner));
        let gap = least.max(-greatest).max_element();
        let reach = node.name.get().map_or(UNNAMED_REACH, |_| NAMED_REACH);
        if !(is_alone && gap <= reach * (greatest - least).max_element()) {
            unit.offset = DVec3::ZERO;
        }
        if let Some(KeptUnit::Whole(whole)) = kept {
            unit = whole;
        }
        (found.is_quantized, found.to_metres) = (true, unit);
    }

    let pose = found.to_metres.take_out_of(first);
    found.anchor = origin(&pose);
    let name = node.name.get().filter(|_| !is_alone);
    let has_namesake = (uses[1..].iter()).any(|(node, _)| json.nodes[*node].name.get() == name);
    let name = name.filter(|_| !has_namesake).map(str::to_owned);
    let was_one_entity = node.extensions.instancing.is_none() && !scene.is_sheared(*index);
    if was_one_entity && !is_flat && (is_alone || name.is_some()) {
        found.node = Some(MeshNode { name, pose });
    }
    Ok(found)
}

/// Gives each axis that has no scale the largest of the others. False if there is none.
fn unflatten(scale: &mut [f64; 3]) -> bool {
    let usable = scale.iter().filter(|factor| factor.is_normal());
    let Some(largest) = usable.map(|factor| factor.abs()).reduce(f64::max) else {
        return false;
    };
    *scale = scale.map(|factor| if factor.is_normal() { factor } else { largest });
    true
}

/// The scale of one use. Whole numbers at a scale of 1 may have their unit in a node further up.
fn scale_of(scene: &Scene, node: usize, pose: &Transform, is_whole: bool) -> DVec3 {
    let (scale, axes) = (DVec3::from(pose.scale).abs(), scene.frame(node).matrix3);
    match is_whole && scale == DVec3::ONE {
        true => axis_lengths(axes),
        false => scale,
    }
}

/// A pose's position, along its own axes and in its own scale.
fn origin(pose: &Transform) -> DVec3 {
    DQuat::from_array(pose.rotation).inverse() * DVec3::from(pose.position)
        / DVec3::from(pose.scale)
}

/// The scale that most uses have, if most agree. There must be one.
fn median_scale(uses: &[(Arc<str>, DVec3)]) -> DVec3 {
    let mut scales: Vec<_> = uses.iter().map(|(_, scale)| *scale).collect();
    scales.sort_by(|a, b| a.element_sum().total_cmp(&b.element_sum()));
    scales[(scales.len() - 1) / 2]
}
