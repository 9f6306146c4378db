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
/// `builtin:grass`: short grass.
pub const GRASS: AssetUuid = uuid(128);
/// `builtin:dirt`: trodden earth.
pub const DIRT: AssetUuid = uuid(129);
/// `builtin:rock`: a weathered cliff.
pub const ROCK: AssetUuid = uuid(130);
/// `builtin:sand`: rippled sand.
pub const SAND: AssetUuid = uuid(131);
/// `builtin:brick`: a red brick wall.
pub const BRICK: AssetUuid = uuid(132);
/// `builtin:stone`: masonry.
pub const STONE: AssetUuid = uuid(133);
/// `builtin:wood`: planks.
pub const WOOD: AssetUuid = uuid(134);
/// `builtin:plaster`: an off-white wall.
pub const PLASTER: AssetUuid = uuid(135);
/// `builtin:roof`: clay tiles.
pub const ROOF: AssetUuid = uuid(136);
/// `builtin:grass-texture`.
pub const GRASS_TEXTURE: AssetUuid = uuid(192);
/// `builtin:dirt-texture`.
pub const DIRT_TEXTURE: AssetUuid = uuid(193);
/// `builtin:rock-texture`.
pub const ROCK_TEXTURE: AssetUuid = uuid(194);
/// `builtin:sand-texture`.
pub const SAND_TEXTURE: AssetUuid = uuid(195);
/// `builtin:brick-texture`.
pub const BRICK_TEXTURE: AssetUuid = uuid(196);
/// `builtin:stone-texture`.
pub const STONE_TEXTURE: AssetUuid = uuid(197);
/// `builtin:wood-texture`.
pub const WOOD_TEXTURE: AssetUuid = uuid(198);
/// `builtin:plaster-texture`.
pub const PLASTER_TEXTURE: AssetUuid = uuid(199);
/// `builtin:roof-texture`.
pub const ROOF_TEXTURE: AssetUuid = uuid(200);
/// `builtin:grid-texture`: white, with a line at its edge and fainter ones at its quarters.
pub const GRID_TEXTURE: AssetUuid = uuid(253);
/// `builtin:grid`: grey and matt, with [`GRID_TEXTURE`].
pub const GRID: AssetUuid = uuid(254);
/// `builtin:material`: white, metallic 0, roughness 0.5.
pub const MATERIAL: AssetUuid = uuid(255);

const NAMES: [(AssetUuid, &str); 25] = [
    (CUBE, "builtin:cube"),
    (SPHERE, "builtin:sphere"),
    (CYLINDER, "builtin:cylinder"),
    (PLANE, "builtin:plane"),
    (GRASS, "builtin:grass"),
    (GRASS_TEXTURE, "builtin:grass-texture"),
    (DIRT, "builtin:dirt"),
    (DIRT_TEXTURE, "builtin:dirt-texture"),
    (ROCK, "builtin:rock"),
    (ROCK_TEXTURE, "builtin:rock-texture"),
    (SAND, "builtin:sand"),
    (SAND_TEXTURE, "builtin:sand-texture"),
    (BRICK, "builtin:brick"),
    (BRICK_TEXTURE, "builtin:brick-texture"),
    (STONE, "builtin:stone"),
    (STONE_TEXTURE, "builtin:stone-texture"),
    (WOOD, "builtin:wood"),
    (WOOD_TEXTURE, "builtin:wood-texture"),
    (PLASTER, "builtin:plaster"),
    (PLASTER_TEXTURE, "builtin:plaster-texture"),
    (ROOF, "builtin:roof"),
    (ROOF_TEXTURE, "builtin:roof-texture"),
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
