//! Meshes: one asset for each of the file's, shared by the nodes that show it.

mod draco;
pub(crate) mod normals;
mod primitive;
mod skin;
mod streams;
mod tangents;
mod topology;

use foldhash::HashMap;
use jarvig_protocol::blob::{MeshData, Primitive};
use jarvig_protocol::{AssetContent, AssetKind, AssetUuid};

use crate::file::{Document, Int, schema};
use crate::material::Materials;
use crate::names::is_stock;
use crate::output::{Output, check_blob_size};
use crate::report::{At, Result};
use crate::scene::Scene;
use primitive::PrimitiveReader;
use skin::Pose;

/// The mesh asset of each node that has one, by the node's index.
pub(crate) type NodeMeshes = HashMap<usize, AssetUuid>;

/// Imports every mesh of the file, whether or not the scene shows it.
pub(crate) fn import(
    document: &Document<'_>,
    scene: &Scene,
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

    let mut node_meshes = NodeMeshes::default();
    for (index, users) in users.iter().enumerate() {
        let name = name(json, index, users, output);
        let mut add = |place, pose: Option<&Pose>, output: &mut Output| {
            let content = read(document, Int(index), pose, materials, output)?;
            output.add_asset(place, &name, content)
        };

        // A skin that moves the vertices gives its node a mesh of its own.
        let mut unposed = Vec::new();
        for &node in users {
            match Pose::of(document, scene, node).at(format_args!("nodes/{node}"))? {
                Some(pose) => {
                    let place = format!("nodes/{node}/mesh");
                    node_meshes.insert(node, add(place, Some(&pose), output)?);
                }
                None => unposed.push(node),
            }
        }
        if users.is_empty() || !unposed.is_empty() {
            let uuid = add(format!("meshes/{index}"), None, output)?;
            node_meshes.extend(unposed.into_iter().map(|node| (node, uuid)));
        }
    }
    Ok(node_meshes)
}

/// People name their nodes and files more often than their meshes.
fn name(json: &schema::Root, mesh: usize, users: &[usize], output: &Output) -> String {
    let own = json.meshes[mesh].name.get();
    let mut names = users.iter().filter_map(|&node| json.nodes[node].name.get());
    let first = names.next();
    let shared = first.filter(|first| names.all(|it| it == *first));
    let file = (json.meshes.len() == 1).then_some(output.model_name.as_str());
    let chosen = [own, shared, file]
        .into_iter()
        .flatten()
        .find(|it| !is_stock(it));
    let name = chosen.or(own).or(first).map(str::to_owned);
    name.unwrap_or_else(|| output.invent_name(AssetKind::Mesh, mesh))
}

fn read(
    document: &Document<'_>,
    mesh: Int,
    pose: Option<&Pose>,
    materials: &mut Materials,
    output: &mut Output,
) -> Result<AssetContent> {
    let mut data = MeshData::default();
    let mut material_uuids = Vec::new();
    let mut bytes = 0;
    for (index, json) in document.json.meshes[mesh.0].primitives.iter().enumerate() {
        let place = format!("meshes/{mesh}/primitives/{index}");
        let surface = materials.surface(json.material, output).at(&place)?;
        let reader = PrimitiveReader {
            document,
            place: &place,
            warnings: &mut output.warnings,
        };
        if let Some(primitive) = reader.read(json, surface, pose).at(&place)? {
            bytes += primitive.positions.len() * vertex_bytes(&primitive);
            bytes += size_of_val(&primitive.indices[..]);
            check_blob_size(bytes).at(format_args!("meshes/{mesh}"))?;
            data.primitives.push(primitive);
            material_uuids.push(surface.uuid);
        }
    }
    Ok(AssetContent::Mesh {
        blob: (output.add_blob(data.encode())).at(format_args!("meshes/{mesh}"))?,
        materials: material_uuids,
    })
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
    2 * size_of::<[f32; 3]>() + optional
}
