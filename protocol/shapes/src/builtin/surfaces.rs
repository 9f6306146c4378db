//! The built-in materials for ground and buildings.

use std::sync::LazyLock;

use jarvig_schema::blob::{ImageEncoding, TextureData};
use jarvig_schema::components::{Described, Material};
use jarvig_schema::{AssetContent, AssetUuid, BlobHash, Sampler, TextureBinding, builtin};

use super::patterns::{self, Pattern, SIDE};

struct Surface {
    material: AssetUuid,
    texture: AssetUuid,
    pattern: Pattern,
    /// How often the texture repeats.
    metres: f64,
    roughness: f64,
}

const SURFACES: [Surface; 9] = [
    Surface {
        material: builtin::GRASS,
        texture: builtin::GRASS_TEXTURE,
        pattern: patterns::grass,
        metres: 4.0,
        roughness: 1.0,
    },
    Surface {
        material: builtin::DIRT,
        texture: builtin::DIRT_TEXTURE,
        pattern: patterns::dirt,
        metres: 3.0,
        roughness: 1.0,
    },
    Surface {
        material: builtin::ROCK,
        texture: builtin::ROCK_TEXTURE,
        pattern: patterns::rock,
        metres: 6.0,
        roughness: 0.9,
    },
    Surface {
        material: builtin::SAND,
        texture: builtin::SAND_TEXTURE,
        pattern: patterns::sand,
        metres: 3.0,
        roughness: 0.95,
    },
    Surface {
        material: builtin::BRICK,
        texture: builtin::BRICK_TEXTURE,
        pattern: patterns::brick,
        metres: 1.5,
        roughness: 0.9,
    },
    Surface {
        material: builtin::STONE,
        texture: builtin::STONE_TEXTURE,
        pattern: patterns::stone,
        metres: 2.0,
        roughness: 0.9,
    },
    Surface {
        material: builtin::WOOD,
        texture: builtin::WOOD_TEXTURE,
        pattern: patterns::wood,
        metres: 2.0,
        roughness: 0.75,
    },
    Surface {
        material: builtin::PLASTER,
        texture: builtin::PLASTER_TEXTURE,
        pattern: patterns::plaster,
        metres: 2.0,
        roughness: 0.95,
    },
    Surface {
        material: builtin::ROOF,
        texture: builtin::ROOF_TEXTURE,
        pattern: patterns::roof,
        metres: 2.0,
        roughness: 0.75,
    },
];

static BLOBS: LazyLock<[(BlobHash, Vec<u8>); SURFACES.len()]> = LazyLock::new(|| {
    SURFACES.map(|surface| {
        let texture = TextureData {
            width: SIDE,
            height: SIDE,
            encoding: ImageEncoding::Rgba8,
            bytes: &patterns::pixels(surface.pattern),
        };
        let blob = texture.encode();
        (BlobHash::of(&blob), blob)
    })
});

pub fn blob(hash: BlobHash) -> Option<&'static [u8]> {
    BLOBS
        .iter()
        .find(|blob| blob.0 == hash)
        .map(|blob| &blob.1[..])
}

/// Each texture, and then its material.
pub fn assets() -> impl Iterator<Item = (AssetUuid, AssetContent)> {
    SURFACES
        .iter()
        .zip(&*BLOBS)
        .flat_map(|(surface, &(blob, _))| {
            let binding = TextureBinding {
                scale: [1.0 / surface.metres; 2],
                ..TextureBinding::new(surface.texture)
            };
            let material = Material {
                roughness: surface.roughness,
                base_color_texture: Some(Box::new(binding)),
                ..Material::default()
            };
            let sampler = Sampler::default();
            [
                (surface.texture, AssetContent::Texture { blob, sampler }),
                (
                    surface.material,
                    AssetContent::Material(material.to_fields()),
                ),
            ]
        })
}
