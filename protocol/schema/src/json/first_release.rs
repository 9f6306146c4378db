//! What version 0.1.0 can read. Level text that holds nothing else is written as it wrote it.

use crate::components::{Block, BlockShape, Described, Terrain};
use crate::{AssetUuid, ComponentData, FieldId, TypeId, builtin};

pub(super) fn has_field(component: TypeId, field: FieldId) -> bool {
    match component {
        Block::TYPE => field <= Block::MATERIAL,
        Terrain::TYPE => field <= Terrain::HEIGHTS,
        _ => true,
    }
}

/// Whether it has this asset, or could be given it.
pub fn knows_asset(asset: AssetUuid) -> bool {
    use builtin::{CUBE, CYLINDER, GRID, GRID_TEXTURE, MATERIAL, PLANE, SPHERE};
    !builtin::is_reserved(asset)
        || [CUBE, SPHERE, CYLINDER, PLANE, GRID_TEXTURE, GRID, MATERIAL].contains(&asset)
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
