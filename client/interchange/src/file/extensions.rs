//! Which glTF extensions a model may require.

use super::schema::Root;
use crate::report::{Result, Warnings, quoted, refuse};

/// Imported, or of no consequence to a still picture. A texture in a format that cannot be read
/// has a warning of its own.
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
    "KHR_node_hoverability",
    "KHR_node_selectability",
    "KHR_node_visibility",
    "KHR_texture_basisu",
    "KHR_texture_transform",
    "KHR_xmp",
    "KHR_xmp_json_ld",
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

/// Refinements of a material, which is still recognisable without them.
const NOT_DRAWN: &[&str] = &[
    "KHR_materials_anisotropy",
    "KHR_materials_clearcoat",
    "KHR_materials_diffuse_transmission",
    "KHR_materials_dispersion",
    "KHR_materials_ior",
    "KHR_materials_iridescence",
    "KHR_materials_sheen",
    "KHR_materials_specular",
    "KHR_materials_subsurface",
    "KHR_materials_transmission",
    "KHR_materials_variants",
    "KHR_materials_volume",
    "KHR_materials_volume_scatter",
];

pub fn is_compressed(json: &Root) -> bool {
    COMPRESSION.iter().any(|name| json.uses(name))
}

/// Refuses a model that cannot do without something unknown, and warns of what is passed over.
pub fn check(json: &Root, warnings: &mut Warnings) -> Result<()> {
    let required = json.extensions_required.iter().map(|name| (name, true));
    let used = json.extensions_used.iter().map(|name| (name, false));
    let mut seen = foldhash::HashSet::default();
    for (name, is_required) in required.chain(used) {
        let name = name.as_str();
        if HANDLED.contains(&name) || COMPRESSION.contains(&name) || !seen.insert(name) {
            continue;
        }
        let cause = if NOT_DRAWN.contains(&name) {
            format!("{name} is not drawn, so the base material is used")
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
