//! What version 0.1.0 can read. Level text that holds nothing else is written as it wrote it.

use crate::blob::MeshData;
use crate::components::{Block, BlockShape, Described, Material, Terrain};
use crate::{
    AssetContent, AssetUuid, ComponentData, FieldId, MinFilter, PropertyValue, TypeId, builtin,
};

/// Whether a type that it knows had this field.
pub fn has_field(component: TypeId, field: FieldId) -> bool {
    match component {
        Block::TYPE => field <= Block::MATERIAL,
        Terrain::TYPE => field <= Terrain::HEIGHTS,
        Material::TYPE => field <= Material::EMISSIVE_TEXTURE,
        _ => true,
    }
}

/// Whether it has this asset, or could be given it.
pub fn knows_asset(asset: AssetUuid) -> bool {
    use builtin::{CUBE, CYLINDER, GRID, GRID_TEXTURE, MATERIAL, PLANE, SPHERE};
    !builtin::is_reserved(asset)
        || [CUBE, SPHERE, CYLINDER, PLANE, GRID_TEXTURE, GRID, MATERIAL].contains(&asset)
}

/// Whether it knows an asset's kind, and all that is set in it.
pub fn knows_content(content: &AssetContent) -> bool {
    match content {
        AssetContent::Mesh { .. } => true,
        AssetContent::Texture { sampler, .. } => sampler.minify == MinFilter::default(),
        AssetContent::Material(fields) => fields.iter().all(|(field, value)| {
            has_field(Material::TYPE, *field)
                && !matches!(value, PropertyValue::Texture(Some(slot)) if slot.uv_set > 1)
        }),
        AssetContent::Type(_) | AssetContent::Prefab(_) | AssetContent::Layer(_) => false,
    }
}

/// Whether it reads the format of a mesh or texture.
pub fn knows_blob(bytes: &[u8]) -> bool {
    !MeshData::has_attributes(bytes)
}

/// Whether it knows a component's type, and all that is set in it.
pub fn knows_component(data: &ComponentData) -> bool {
    use BlockShape::{Box, Cylinder, Ramp, Stairs};
    data.type_id <= Terrain::TYPE
        && data
            .fields
            .iter()
            .all(|(field, _)| has_field(data.type_id, *field))
        && data.assets().all(knows_asset)
        && (data.type_id != Block::TYPE
            || matches!(
                Block::from_known_fields(&data.fields).shape,
                Box | Ramp | Stairs | Cylinder
            ))
}
