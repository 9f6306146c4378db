//! Which glTF extensions a model may require.

use super::material_extensions::EXTENSIONS;
use super::schema::Root;
use crate::lookup;
use crate::report::{Result, Warnings, quoted, refuse};

/// Imported, as are the [material extensions](EXTENSIONS). Animations, and a texture in a format that
/// cannot be read, have warnings of their own.
const HANDLED: &[&str] = &[
    "EXT_mesh_gpu_instancing",
    "EXT_texture_avif",
    "EXT_texture_webp",
    "KHR_animation_pointer",
    "KHR_lights_punctual",
    "KHR_materials_emissive_strength",
    "KHR_materials_pbrSpecularGlossiness",
    "KHR_materials_unlit",
    "KHR_mesh_quantization",
    "KHR_node_visibility",
    "KHR_texture_basisu",
    "KHR_texture_transform",
    "MSFT_texture_dds",
    "OMI_physics_body",
    "OMI_physics_shape",
];

/// Handled too.
const COMPRESSION: &[&str] = &[
    "EXT_meshopt_compression",
    "KHR_draco_mesh_compression",
    "KHR_meshopt_compression",
];

/// What a model is still recognisable without, even if it requires that, and what is lost with each.
const LEFT_OUT: &[(&str, &str)] = &[
    ("KHR_materials_subsurface", "the material has no scattering"),
    (
        "KHR_materials_variants",
        "each mesh has its default materials, and the others are assets",
    ),
    (
        "KHR_materials_volume_scatter",
        "the material has no scattering",
    ),
    ("KHR_node_hoverability", "every node can be hovered over"),
    ("KHR_node_selectability", "every node can be selected"),
    ("KHR_xmp", "its metadata is not kept"),
    ("KHR_xmp_json_ld", "its metadata is not kept"),
];

pub fn is_compressed(json: &Root) -> bool {
    COMPRESSION.iter().any(|name| json.uses(name))
}

/// Refuses a model that cannot do without something unknown, and warns of what is passed over.
pub fn check(json: &Root, warnings: &mut Warnings) -> Result<()> {
    let required = json.extensions_required.iter().map(|name| (name, true));
    let used = json.extensions_used.iter().map(|name| (name, false));
    let in_materials = json
        .materials
        .iter()
        .flat_map(|it| it.extensions.others.keys());
    let unlisted = in_materials.map(|name| (name, false));
    let mut seen = foldhash::HashSet::default();
    for (name, is_required) in required.chain(used).chain(unlisted) {
        let name = name.as_str();
        let is_read = HANDLED.contains(&name)
            || COMPRESSION.contains(&name)
            || EXTENSIONS.iter().any(|known| known.name == name);
        if is_read || !seen.insert(name) {
            continue;
        }
        let cause = if let Some(loss) = lookup::code(LEFT_OUT, name) {
            format!("{name} is left out, so {loss}")
        } else if is_required {
            let name = quoted(name);
            refuse!("it requires the extension {name}, which is not supported");
        } else {
            format!("{} is not supported, and is ignored", quoted(name))
        };
        warnings.add("extensions", cause);
    }
    Ok(())
}
