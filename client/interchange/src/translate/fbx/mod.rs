//! FBX, binary and ASCII: nodes, and the meshes that they show.

mod attributes;
mod complete;
mod deform;
mod material;
mod space;

use std::collections::BTreeMap;

use foldhash::{HashMap, HashSet};
use glam::{DAffine3, DMat4};
use serde_json::{Value, json};
use ufbx::{ElementType, Mesh, Node, Scene};

use super::Builder;
use super::geometry::{Placing, UV_SETS, Welder, charge_triangulation};
use crate::file::FBX_MAGIC;
use crate::report::{At, Result, quoted, refuse};
use space::Space;

pub(super) fn translate(bytes: &[u8], builder: &mut Builder<'_>) -> Result<()> {
    let options = ufbx::LoadOpts {
        file_format: ufbx::FileFormat::Fbx,
        // So that a door turns about its hinge.
        pivot_handling: ufbx::PivotHandling::AdjustToPivot,
        generate_missing_normals: true,
        use_blender_pbr_material: true,
        clean_skin_weights: true,
        ..Default::default()
    };
    let scene = if bytes.starts_with(FBX_MAGIC) {
        complete::check_binary(bytes)?;
        builder.load(bytes, options)?
    } else {
        let text = builder.text(bytes, "the file")?;
        complete::check_ascii(&text)?;
        builder.load(text.as_bytes(), options)?
    };
    if scene.root_node.children.is_empty() && scene.materials.is_empty() {
        refuse!("it holds no objects");
    }
    // So that the refusal does not wait for the meshes before the one that passes the limit.
    let mut spent = 0;
    for mesh in &scene.meshes {
        charge_triangulation(mesh, &mut spent)?;
    }
    material::translate_all(&scene, builder)?;

    let space = Space::of(&scene)?;
    let hidden = hidden_nodes(&scene, builder);
    let mut meshes = Meshes::default();
    let mut children = vec![Vec::new(); scene.nodes.len()];
    for node in scene.nodes.iter().flat_map(|node| node.children.iter()) {
        children[parent_of(&scene, node).element.typed_id as usize].push(node.element.typed_id);
    }
    let children = |node: &Node| &children[node.element.typed_id as usize];
    // The root keeps its place in the list, so that nodes have ufbx's numbers. No scene shows it.
    for node in &scene.nodes {
        let place = format!("node {}", quoted(&node.element.name));
        let pose = space.pose(node, parent_of(&scene, node));
        if !pose.is_finite() {
            refuse!("{place}: its pose is not finite");
        }
        let mut json = json!({
            "name": &*node.element.name,
            "children": children(node),
            "matrix": DMat4::from(pose).to_cols_array(),
            "extras": attributes::extras(&node.element),
        });
        if let Some(mesh) = &node.mesh {
            json["mesh"] = meshes.of(node, mesh, &space, builder).at(&place)?.into();
        }
        attributes::add(&scene, node, &space, &mut json, builder);
        if hidden.contains(&node.element.typed_id) {
            json["extensions"]["KHR_node_visibility"]["visible"] = false.into();
        }
        builder.push("nodes", json);
    }
    builder.push("scenes", json!({"nodes": children(&scene.root_node)}));
    warn_of_omissions(&scene, builder);
    Ok(())
}

/// Blender writes a skinned mesh beside its armature, and puts it back under that when it reads one.
fn parent_of<'a>(scene: &'a Scene, node: &'a Node) -> &'a Node {
    let parent = node.parent.as_deref().unwrap_or(node);
    let armature = || {
        let cluster = node
            .mesh
            .as_ref()?
            .skin_deformers
            .first()?
            .clusters
            .first()?;
        let mut above =
            std::iter::successors(cluster.bone_node.as_deref(), |it| it.parent.as_deref());
        let armature = above.find(|it| it.bone.is_none())?;
        // No mesh may come to lie under itself, and a scale of zero cannot be undone.
        let is_usable = armature.mesh.is_none()
            && above.all(|it| it.mesh.is_none())
            && ufbx::matrix_determinant(&armature.node_to_world).is_normal();
        is_usable.then_some(armature)
    };
    let is_moved = parent.is_root && space::is_blender(scene);
    is_moved.then(armature).flatten().unwrap_or(parent)
}

fn hidden_nodes(scene: &Scene, builder: &mut Builder<'_>) -> HashSet<u32> {
    let layers = scene.display_layers.iter().filter(|layer| !layer.visible);
    let mut hidden: HashSet<_> = (scene.nodes.iter().filter(|node| !node.visible))
        .chain(layers.flat_map(|layer| layer.nodes.iter()))
        .map(|node| node.element.typed_id)
        .collect();
    for group in scene
        .nodes
        .iter()
        .filter(|node| node.attrib_type == ElementType::LodGroup)
    {
        hidden.extend(
            group
                .children
                .iter()
                .skip(1)
                .map(|node| node.element.typed_id),
        );
        let place = format!("node {}", quoted(&group.element.name));
        builder.warn(place, "all levels of detail but the first are hidden");
    }
    hidden
}

fn warn_of_omissions(scene: &Scene, builder: &mut Builder<'_>) {
    let posed = "they are left out, so the model is in its rest pose";
    let nurbs = scene.nurbs_surfaces.len() + scene.nurbs_trim_surfaces.len();
    let curves = scene.nurbs_curves.len() + scene.line_curves.len();
    for (count, place, cause) in [
        (scene.anim_curves.len(), "animations", posed),
        (
            scene.skin_deformers.len(),
            "skins",
            "skinned meshes are imported in their rest pose",
        ),
        (
            scene.blend_deformers.len(),
            "blend shapes",
            "they are fixed at their default weights",
        ),
        (
            scene.cache_deformers.len(),
            "geometry caches",
            "they are not read",
        ),
        (
            scene.constraints.len(),
            "constraints",
            "they are not applied",
        ),
        (scene.audio_clips.len(), "sounds", "sounds are left out"),
        (
            nurbs,
            "NURBS",
            "surfaces are left out: convert them to polygons",
        ),
        (
            scene.procedural_geometries.len(),
            "procedural geometry",
            "it is left out",
        ),
        (curves, "curves", "curves and lines are left out"),
    ] {
        if count > 0 {
            builder.warn(place, cause);
        }
    }
}

/// A mesh's number, the bits of the map into its node's frame, and that node if it has a skin.
type Shape = (u32, [u64; 12], Option<u32>);

/// Nodes share a mesh unless their geometric transforms, skins or materials differ.
#[derive(Default)]
struct Meshes {
    /// The primitive for each of a mesh's material slots.
    shapes: HashMap<Shape, Vec<(u32, Value)>>,
    meshes: HashMap<(Shape, Vec<u32>), usize>,
}

impl Meshes {
    /// `None` if it has no face.
    fn of(
        &mut self,
        node: &Node,
        mesh: &Mesh,
        space: &Space,
        builder: &mut Builder<'_>,
    ) -> Result<Option<usize>> {
        let map = space.geometry_map(node);
        let skinned = (!mesh.skin_deformers.is_empty()).then_some(node.element.typed_id);
        let shape = (
            mesh.element.typed_id,
            map.to_cols_array().map(f64::to_bits),
            skinned,
        );
        let materials = node.materials.iter().map(|it| it.element.typed_id);
        let key = (shape, materials.collect::<Vec<_>>());
        if let Some(&index) = self.meshes.get(&key) {
            return Ok(Some(index));
        }
        let parts = match self.shapes.remove(&shape) {
            Some(parts) => parts,
            None => parts(node, mesh, map, builder)?,
        };
        let parts = self.shapes.entry(shape).or_insert(parts);
        if parts.is_empty() {
            return Ok(None);
        }
        // About what a primitive's JSON takes.
        builder.budget.reserve(parts.len(), 1024)?;
        let mut primitives = Vec::new();
        for (slot, primitive) in parts {
            primitive["material"] = match key.1.get(*slot as usize) {
                Some(&material) => material.into(),
                None => builder.default_material()?.into(),
            };
            primitives.push(primitive.clone());
        }
        // Maya and 3ds Max name only the node.
        let name = Some(&*mesh.element.name).filter(|name| !name.is_empty());
        let extras = attributes::extras(&mesh.element);
        let index = builder.push(
            "meshes",
            json!({"name": name, "primitives": primitives, "extras": extras}),
        );
        self.meshes.insert(key, index);
        Ok(Some(index))
    }
}

fn parts(
    node: &Node,
    mesh: &Mesh,
    map: DAffine3,
    builder: &mut Builder<'_>,
) -> Result<Vec<(u32, Value)>> {
    let place = format!("node {}", quoted(&node.element.name));
    // Any number of nodes may each need the mesh in another shape.
    (builder.budget).unpack((mesh.vertices.len() + mesh.num_indices) * size_of::<u32>())?;
    let mut slots = BTreeMap::<u32, Vec<u32>>::new();
    for (index, face) in mesh.faces.iter().enumerate() {
        if face.num_indices >= 3 && mesh.face_hole.get(index) != Some(&true) {
            let slot = mesh.face_material.get(index).copied().unwrap_or(0);
            slots.entry(slot).or_default().push(index as u32);
        }
    }
    for (is_so, cause) in [
        (
            mesh.faces.iter().any(|face| face.num_indices < 3),
            "points and lines are skipped",
        ),
        (
            mesh.faces.is_empty(),
            "its mesh has no faces, and is skipped",
        ),
        (
            mesh.uv_sets.len() > UV_SETS,
            "only eight sets of texture coordinates are kept",
        ),
        (
            mesh.color_sets.len() > 1,
            "only the first set of vertex colours is kept",
        ),
        (
            mesh.subdivision_display_mode != ufbx::SubdivisionDisplayMode::Disabled
                && mesh.subdivision_preview_levels > 0,
            "its mesh is not subdivided",
        ),
    ] {
        if is_so {
            builder.warn(&place, cause);
        }
    }
    let placing = match mesh.skin_deformers.is_empty() && mesh.blend_deformers.is_empty() {
        true => Placing::Rigid(map),
        false => deform::at_rest(node, mesh, map, builder.budget)?,
    };
    let mut welder = Welder::new(mesh, placing, &[], &place, builder)?;
    let slots = slots.into_iter();
    slots
        .map(|(slot, faces)| Ok((slot, welder.primitive(&faces, builder)?)))
        .collect()
}
