//! Wavefront OBJ. ufbx reads the numbers as one mesh, and the [outline](outline) divides its faces.

mod lines;
mod mtl;
mod outline;
mod repair;
mod space;

use std::collections::BTreeMap;

use foldhash::HashMap;
use glam::{DAffine3, DVec3};
use serde_json::json;

use super::Builder;
use super::geometry::{NONE, Placing, Welder, corners};
use super::load::vector;
use crate::report::{At, Result, quoted, refuse};
use outline::Outline;
pub use space::{LengthUnit, ObjSpace, UpAxis};

/// A model that is larger than this, in metres, is more likely in a smaller unit.
const PLAUSIBLE_SIZE: f64 = 50.0;

pub(super) fn translate(bytes: &[u8], given: ObjSpace, builder: &mut Builder<'_>) -> Result<()> {
    let text = lines::joined(builder.text(bytes, "the file")?);
    let outline = Outline::read(&text, builder)?;
    let options = || ufbx::LoadOpts {
        file_format: ufbx::FileFormat::Obj,
        obj_merge_objects: true,
        obj_merge_groups: true,
        ..Default::default()
    };
    let scene = match builder.load(text.as_bytes(), options()) {
        Err(error) if !error.past_limit => {
            let repaired = repair::repaired(&text, builder)?;
            builder.load(repaired.as_bytes(), options())?
        }
        loaded => loaded?,
    };
    let [mesh] = &*scene.meshes else {
        refuse!("it is damaged, and does not parse");
    };

    // The faces of each node, by material.
    let mut nodes = vec![BTreeMap::<_, Vec<u32>>::new(); outline.nodes.len()];
    let mut smoothing = vec![0; mesh.faces.len()];
    let mut faces = (0..mesh.faces.len()).filter(|&face| mesh.faces[face].num_indices >= 3);
    for run in &outline.runs {
        let own = nodes[run.node].entry(run.material).or_default();
        for _ in 0..run.faces {
            let Some(face) = faces.next() else {
                refuse!("it is damaged: a face does not parse");
            };
            own.push(face as u32);
            smoothing[face] = run.smoothing;
        }
    }

    warn_of_missing_uvs(mesh, builder);
    let space = given.or(ObjSpace::stated_in(&text));
    if space.unit.is_none() {
        warn_of_size(mesh, builder);
    }
    let libraries = mtl::read_libraries(&outline, builder)?;
    let surfaces = mtl::Surfaces::parse(&libraries);
    let mut materials = HashMap::default();
    let mut welder = Welder::new(
        mesh,
        Placing::Rigid(DAffine3::from_mat3(space.map())),
        &smoothing,
        "the file",
        builder,
    )?;
    let mut shown = Vec::new();
    for (name, parts) in outline.nodes.iter().zip(nodes) {
        let name = name.unwrap_or(builder.resolver.model_name());
        let mut primitives = Vec::new();
        for (material, faces) in parts {
            let primitive = welder.primitive(&faces, builder);
            let mut primitive = primitive.at(format_args!("object {}", quoted(name)))?;
            let index = match (materials.get(&material), material) {
                (Some(&index), _) => index,
                (None, Some(number)) => surfaces.translate(outline.materials[number], builder)?,
                (None, None) => builder.default_material()?,
            };
            materials.insert(material, index);
            primitive["material"] = index.into();
            primitives.push(primitive);
        }
        let mesh = builder.push("meshes", json!({"name": name, "primitives": primitives}));
        shown.push(builder.push("nodes", json!({"name": name, "mesh": mesh})));
    }
    builder.push("scenes", json!({"nodes": shown}));
    Ok(())
}

/// ufbx takes an index past the end for none.
fn warn_of_missing_uvs(mesh: &ufbx::Mesh, builder: &mut Builder<'_>) {
    let is_partial =
        |indices: &[u32]| indices.contains(&NONE) && indices.iter().any(|&it| it != NONE);
    let mut faces =
        (mesh.faces.iter()).filter_map(|&face| mesh.vertex_uv.indices.get(corners(face)));
    if faces.any(is_partial) {
        builder.warn(
            "the file",
            "some corners of a face have no texture coordinates",
        );
    }
}

fn warn_of_size(mesh: &ufbx::Mesh, builder: &mut Builder<'_>) {
    let points = mesh.vertices.iter().map(|&point| vector(point));
    let (least, greatest) = points.fold((DVec3::MAX, DVec3::MIN), |(a, b), it| {
        (a.min(it), b.max(it))
    });
    let size = (greatest - least).max_element();
    if (PLAUSIBLE_SIZE..1e12).contains(&size) {
        let cause = format!(
            "it states no unit, and in metres it is {size:.0} m across; \
             `import --unit cm` reads it in centimetres"
        );
        builder.warn("the file", cause);
    }
}
