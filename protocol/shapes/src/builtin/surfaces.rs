//! The built-in materials for ground and buildings.

use std::sync::OnceLock;

use jarvig_schema::blob::{ImageEncoding, TextureData};
use jarvig_schema::components::{Described, Material};
use jarvig_schema::{AssetContent, AssetUuid, BlobHash, Sampler, TextureBinding, builtin};

use super::patterns::{self, Pattern, SIDE};

struct Surface {
    material: AssetUuid,
    texture: AssetUuid,
    pattern: Pattern,
    /// The address of the texture. It is written down so that only those who draw one make it.
    hash: [u128; 2],
    /// How often the texture repeats.
    metres: f64,
    roughness: f64,
}

const SURFACES: [Surface; 9] = [
    Surface {
        material: builtin::GRASS,
        texture: builtin::GRASS_TEXTURE,
        pattern: patterns::grass,
        hash: [
            0x2fe8056ce669bef7550598bc0adaab32,
            0xefc0c37b801566e29134b11c91ae95b0,
        ],
        metres: 4.0,
        roughness: 1.0,
    },
    Surface {
        material: builtin::DIRT,
        texture: builtin::DIRT_TEXTURE,
        pattern: patterns::dirt,
        hash: [
            0x0c5497cf801a7f784450d6e8028d08ef,
            0xb3d193381a1f66ce31c5bdf75eaec2a8,
        ],
        metres: 3.0,
        roughness: 1.0,
    },
    Surface {
        material: builtin::ROCK,
        texture: builtin::ROCK_TEXTURE,
        pattern: patterns::rock,
        hash: [
            0xccb52fe71f91627660e2cd622b5c8b4e,
            0xa9a1e278c3dc1b3aa9d047ce7cdbb9dd,
        ],
        metres: 6.0,
        roughness: 0.9,
    },
    Surface {
        material: builtin::SAND,
        texture: builtin::SAND_TEXTURE,
        pattern: patterns::sand,
        hash: [
            0x27f44f302539374b3961bdcbb052695c,
            0x8513eeb7586e56be16df003c85438ba7,
        ],
        metres: 3.0,
        roughness: 0.95,
    },
    Surface {
        material: builtin::BRICK,
        texture: builtin::BRICK_TEXTURE,
        pattern: patterns::brick,
        hash: [
            0x06fbaa4614544550ada5f77c26f9b2eb,
            0xcf0a04d6bae3a832c2659ab4bd2d7c83,
        ],
        metres: 1.5,
        roughness: 0.9,
    },
    Surface {
        material: builtin::STONE,
        texture: builtin::STONE_TEXTURE,
        pattern: patterns::stone,
        hash: [
            0x60f850a15c71aea94a6d482cf98a52d6,
            0x40fb8e922f3b9eedd2cdb35fcbb04c78,
        ],
        metres: 2.0,
        roughness: 0.9,
    },
    Surface {
        material: builtin::WOOD,
        texture: builtin::WOOD_TEXTURE,
        pattern: patterns::wood,
        hash: [
            0x1e47d4e296a87d46eb4a2b7bdfd32514,
            0xfcff7a8c830dad427ac251f22399931e,
        ],
        metres: 2.0,
        roughness: 0.75,
    },
    Surface {
        material: builtin::PLASTER,
        texture: builtin::PLASTER_TEXTURE,
        pattern: patterns::plaster,
        hash: [
            0x8f3dd57c8222454272375d26a0c4d678,
            0x9570ac6e3cae984fb3cb2f772c84b23e,
        ],
        metres: 2.0,
        roughness: 0.95,
    },
    Surface {
        material: builtin::ROOF,
        texture: builtin::ROOF_TEXTURE,
        pattern: patterns::roof,
        hash: [
            0xa8777e4a5f91e152b6b0d807c844da11,
            0xef50d0d08fe7f86a592e313cedf830d2,
        ],
        metres: 2.0,
        roughness: 0.75,
    },
];

impl Surface {
    fn hash(&self) -> BlobHash {
        let halves = self.hash.map(u128::to_be_bytes);
        BlobHash(std::array::from_fn(|index| halves.as_flattened()[index]))
    }

    fn encode(&self) -> Vec<u8> {
        let texture = TextureData {
            width: SIDE,
            height: SIDE,
            encoding: ImageEncoding::Rgba8,
            bytes: &patterns::pixels(self.pattern),
        };
        texture.encode()
    }
}

pub fn blob(hash: BlobHash) -> Option<&'static [u8]> {
    static BLOBS: [OnceLock<Vec<u8>>; SURFACES.len()] = [const { OnceLock::new() }; _];
    let index = SURFACES.iter().position(|surface| surface.hash() == hash)?;
    Some(BLOBS[index].get_or_init(|| SURFACES[index].encode()))
}

/// Each texture, and then its material.
pub fn assets() -> impl Iterator<Item = (AssetUuid, AssetContent)> {
    SURFACES.iter().flat_map(|surface| {
        let binding = TextureBinding {
            scale: [1.0 / surface.metres; 2],
            ..TextureBinding::new(surface.texture)
        };
        let material = Material {
            roughness: surface.roughness,
            base_color_texture: Some(Box::new(binding)),
            ..Material::default()
        };
        let (blob, sampler) = (surface.hash(), Sampler::default());
        [
            (surface.texture, AssetContent::Texture { blob, sampler }),
            (
                surface.material,
                AssetContent::Material(material.to_fields()),
            ),
        ]
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_texture_has_the_address_that_is_written_down() {
        for surface in &SURFACES {
            let made = BlobHash::of(blob(surface.hash()).unwrap());
            assert_eq!(made, surface.hash(), "{}", surface.texture);
        }
    }
}
