//! Meshes: one asset for each of the file's, shared by the nodes that show it.

mod attributes;
mod draco;
mod morph;
mod normals;
mod primitive;
mod skin;
mod streams;
mod tangents;
mod topology;
mod unit;

use std::collections::BTreeMap;

use jarvig_protocol::blob::{MeshData, Primitive};
use jarvig_protocol::{AssetContent, AssetKind, BlobHash};

use crate::extras::Ours;
use crate::file::{Document, Int, schema};
use crate::material::{Materials, Surface};
use crate::names::is_stock;
use crate::output::{MatchHint, Output};
use crate::quantization::{KeptUnits, Unit, UvUnits};
use crate::report::{At, Result, check_blob_size, refuse};
use crate::scene::{NodeMeshes, Scene};
use morph::Morph;
use primitive::PrimitiveReader;
use skin::Pose;

/// Imports every mesh of the file, whether or not the scene shows it.
pub(crate) fn import(
    document: &Document<'_>,
    scene: &Scene,
    units: &KeptUnits,
    materials: &mut Materials,
    output: &mut Output,
) -> Result<NodeMeshes> {
    let json = &document.json;
    let mut users = vec![Vec::new(); json.meshes.len()];
    for node in scene.nodes() {
        if let Some(mesh) = json.nodes[node].mesh {
            (json.meshes.find("meshes", mesh)).at(format_args!("nodes/{node}"))?;
            users[mesh.0].push(node);
        }
    }

    // A node outside the scene still gives the unit of a mesh that no shown node uses.
    let mut any_user = vec![None; json.meshes.len()];
    for (index, node) in json.nodes.iter().enumerate() {
        if let Some(user) = node.mesh.and_then(|mesh| any_user.get_mut(mesh.0)) {
            user.get_or_insert(index);
        }
    }

    let mut node_meshes = NodeMeshes::default();
    for (index, users) in users.iter().enumerate() {
        if users.is_empty() && json.meshes[index].extras.is_for_collision() {
            continue;
        }
        let (mesh, name) = (&json.meshes[index], name(json, index, users, output));
        let extras = output.sort_extras(json, &mesh.extras, Ours::Uuid, &format!("meshes/{index}"));
        let mut add =
            |place: String, nodes: &[usize], morph: &Morph, pose: Option<&Pose>| -> Result<()> {
                let (mut data, surfaces) =
                    read(document, Int(index), morph, pose, materials, output)?;
                // A skin has brought the vertices into their node's frame already.
                let holders = match (pose, nodes) {
                    (Some(_), _) => &[],
                    (None, []) => any_user[index].as_slice(),
                    (None, nodes) => nodes,
                };
                let kept = units.get(&place).copied();
                let unit = Box::new(unit::find(document, scene, mesh, holders, &data, kept)?);
                let to_metres = unit.to_metres;
                let quantized = dequantize(&mut data, to_metres, &surfaces).at(&place)?;
                if to_metres != Unit::default() {
                    for surface in &surfaces {
                        output.note_mesh_scale(surface.uuid, to_metres.scale.element_sum() / 3.0);
                    }
                }
                let content = AssetContent::Mesh {
                    blob: (output.add_blob(data.encode())).at(format_args!("meshes/{index}"))?,
                    materials: surfaces.iter().map(|surface| surface.uuid).collect(),
                };
                let hint = MatchHint::Mesh { unit, quantized };
                let uuid = output.add_asset(place, &name, content, Some(hint))?;
                output.note_given_name(uuid, &mesh.name);
                output.note_mesh_extras(uuid, &extras.foreign)?;
                node_meshes.extend(nodes.iter().map(|&node| (node, (uuid, to_metres))));
                Ok(())
            };

        // A skin that moves the vertices gives its node a mesh of its own, and so do other weights.
        let default = Morph::new(&mesh.weights);
        let (mut plain, mut morphed) = (Vec::new(), BTreeMap::<_, Vec<_>>::new());
        for &node in users {
            let weights = &json.nodes[node].weights;
            let own = (!weights.is_empty()).then(|| Morph::new(weights));
            let pose = Pose::of(document, scene, node).at(format_args!("nodes/{node}"))?;
            match (pose, own.filter(|own| *own != default)) {
                (Some(pose), own) => {
                    let morph = own.as_ref().unwrap_or(&default);
                    add(format!("nodes/{node}/mesh"), &[node], morph, Some(&pose))?;
                }
                (None, Some(own)) => morphed.entry(own).or_default().push(node),
                (None, None) => plain.push(node),
            }
        }
        for (morph, nodes) in morphed {
            add(format!("nodes/{}/mesh", nodes[0]), &nodes, &morph, None)?;
        }
        if users.is_empty() || !plain.is_empty() {
            add(format!("meshes/{index}"), &plain, &default, None)?;
        }
    }
    Ok(node_meshes)
}

/// Brings a mesh into metres and real texture coordinates. Gives the hash that its drawn attributes
/// had, if that is not its own.
fn dequantize(data: &mut MeshData, unit: Unit, surfaces: &[Surface]) -> Result<Option<BlobHash>> {
    let is_real = |surface: &Surface| surface.uv_units == UvUnits::default();
    if unit == Unit::default() && surfaces.iter().all(is_real) {
        let has_attributes = data.primitives.iter().any(|it| !it.attributes.is_empty());
        return Ok(has_attributes.then(|| hash_of_drawn(data)));
    }
    let before = hash_of_drawn(data);
    for (primitive, surface) in data.primitives.iter_mut().zip(surfaces) {
        unit.apply(primitive);
        surface.uv_units.apply(primitive);
        let positions = primitive.positions.as_flattened();
        let uvs = primitive.uv0.iter().chain(&primitive.uv1).flatten();
        if !uvs.chain(positions).all(|x| x.is_finite()) {
            refuse!("a vertex is not finite once it is dequantized");
        }
    }
    Ok(Some(before))
}

/// The hash of a mesh without its further attributes.
fn hash_of_drawn(data: &mut MeshData) -> BlobHash {
    let parts = data.primitives.iter_mut();
    let further: Vec<_> = parts.map(|it| std::mem::take(&mut it.attributes)).collect();
    let hash = BlobHash::of(&data.encode());
    for (primitive, attributes) in data.primitives.iter_mut().zip(further) {
        primitive.attributes = attributes;
    }
    hash
}

/// People name their nodes and files more often than their meshes.
fn name(json: &schema::Root, mesh: usize, users: &[usize], output: &Output) -> String {
    let own = json.meshes[mesh].name.get();
    let mut names = users.iter().filter_map(|&node| json.nodes[node].name.get());
    let first = names.next();
    let shared = first.filter(|first| names.all(|name| name == *first));
    let file = (json.meshes.len() == 1).then_some(output.model_name.as_str());
    let mut candidates = [own, shared, file].into_iter().flatten();
    let chosen = candidates.find(|name| !is_stock(name));
    let name = chosen.or(own).or(first).map(str::to_owned);
    name.unwrap_or_else(|| output.invent_name(AssetKind::Mesh, mesh))
}

/// A mesh with its numbers as the file has them, and the material of each primitive.
fn read(
    document: &Document<'_>,
    mesh: Int,
    morph: &Morph,
    pose: Option<&Pose>,
    materials: &mut Materials,
    output: &mut Output,
) -> Result<(MeshData, Vec<Surface>)> {
    let mut data = MeshData::default();
    let mut surfaces = Vec::new();
    let mut bytes = 0;
    for (index, json) in document.json.meshes[mesh.0].primitives.iter().enumerate() {
        let place = format!("meshes/{mesh}/primitives/{index}");
        let surface = materials.surface(json.material, output).at(&place)?;
        let reader = PrimitiveReader {
            document,
            place: &place,
            warnings: &mut output.warnings,
        };
        if let Some(primitive) = reader.read(json, surface, morph, pose).at(&place)? {
            bytes += primitive.positions.len() * vertex_bytes(&primitive);
            bytes += size_of_val(&primitive.indices[..]);
            check_blob_size(bytes).at(format_args!("meshes/{mesh}"))?;
            data.primitives.push(primitive);
            surfaces.push(surface);
        }
    }
    Ok((data, surfaces))
}

/// The size of one vertex, with the normal that every vertex ends up with.
fn vertex_bytes(primitive: &Primitive) -> usize {
    fn one<T>(values: &[T]) -> usize {
        values.first().map_or(0, size_of_val)
    }
    let optional = one(&primitive.tangents)
        + one(&primitive.uv0)
        + one(&primitive.uv1)
        + one(&primitive.colors);
    let further: usize = primitive.attributes.iter().map(|it| it.width).sum();
    2 * size_of::<[f32; 3]>() + optional + further * size_of::<f32>()
}
