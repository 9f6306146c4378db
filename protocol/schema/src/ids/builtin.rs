//! The uuids of the assets that every world has.

use super::AssetUuid;

/// `builtin:cube`.
pub const CUBE: AssetUuid = uuid(1);
/// `builtin:sphere`.
pub const SPHERE: AssetUuid = uuid(2);
/// `builtin:cylinder`, around the Y axis.
pub const CYLINDER: AssetUuid = uuid(3);
/// `builtin:plane`, facing +Y.
pub const PLANE: AssetUuid = uuid(4);
/// `builtin:grid-texture`: white, with a line at its edge and fainter ones at its quarters.
pub const GRID_TEXTURE: AssetUuid = uuid(253);
/// `builtin:grid`: grey and matt, with [`GRID_TEXTURE`].
pub const GRID: AssetUuid = uuid(254);
/// `builtin:material`: white, metallic 0, roughness 0.5.
pub const MATERIAL: AssetUuid = uuid(255);

const NAMES: [(AssetUuid, &str); 7] = [
    (CUBE, "builtin:cube"),
    (SPHERE, "builtin:sphere"),
    (CYLINDER, "builtin:cylinder"),
    (PLANE, "builtin:plane"),
    (GRID_TEXTURE, "builtin:grid-texture"),
    (GRID, "builtin:grid"),
    (MATERIAL, "builtin:material"),
];

const fn uuid(number: u8) -> AssetUuid {
    let mut bytes = *b"jarvig\x80\0\x80\0\0\0\0\0\0\0";
    bytes[15] = number;
    AssetUuid(bytes)
}

/// Whether a uuid is set aside for built-in assets, present or future.
pub fn is_reserved(asset: AssetUuid) -> bool {
    asset.0[..15] == CUBE.0[..15]
}

pub(crate) fn name(asset: AssetUuid) -> Option<&'static str> {
    NAMES.iter().find(|row| row.0 == asset).map(|row| row.1)
}

pub(crate) fn named(name: &str) -> Option<AssetUuid> {
    NAMES.iter().find(|row| row.1 == name).map(|row| row.0)
}
