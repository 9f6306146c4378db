//! The village's own materials.

use jarvig_protocol::components::{AlphaMode, Described, Material};
use jarvig_protocol::{AssetContent, AssetUuid, Command, TextureBinding, builtin};

use crate::template::Content;

pub const FIRELIGHT: [f64; 3] = [1.0, 0.5, 0.16];

pub struct Palette {
    pub ochre: AssetUuid,
    pub timber: AssetUuid,
    pub slate: AssetUuid,
    pub thatch: AssetUuid,
    pub cobbles: AssetUuid,
    pub moss: AssetUuid,
    pub teal: AssetUuid,
    pub red: AssetUuid,
    pub linen: AssetUuid,
    pub iron: AssetUuid,
    pub brass: AssetUuid,
    pub skin: AssetUuid,
    pub needles: AssetUuid,
    pub leaves: AssetUuid,
    pub autumn: AssetUuid,
    pub water: AssetUuid,
    pub glass: AssetUuid,
    pub flame: AssetUuid,
}

fn plain([red, green, blue]: [f64; 3], roughness: f64) -> Material {
    Material {
        base_color: [red, green, blue, 1.0],
        roughness,
        ..Material::default()
    }
}

/// A built-in texture that repeats after some metres.
fn tinted(texture: AssetUuid, metres: f64, tint: [f64; 3]) -> Material {
    let binding = TextureBinding {
        scale: [1.0 / metres; 2],
        ..TextureBinding::new(texture)
    };
    Material {
        base_color_texture: Some(Box::new(binding)),
        ..plain(tint, 0.95)
    }
}

impl Palette {
    pub fn new(content: &mut Content) -> Self {
        use builtin::{GRASS_TEXTURE, PLASTER_TEXTURE, SAND_TEXTURE, STONE_TEXTURE, WOOD_TEXTURE};
        let metal = |colour| Material {
            metallic: 1.0,
            ..plain(colour, 0.4)
        };
        let glass = Material {
            base_color: [0.1, 0.05, 0.02, 0.6],
            alpha_mode: AlphaMode::Blend,
            emissive: FIRELIGHT,
            emissive_strength: 2.0,
            ..Material::default()
        };
        let flame = Material {
            emissive: FIRELIGHT,
            emissive_strength: 10.0,
            ..plain([0.0; 3], 1.0)
        };
        let mut assets = Vec::new();
        let mut add = |name, material: Material| {
            let asset = content.asset(name, AssetContent::Material(material.to_fields()));
            assets.push(asset);
            asset
        };
        let palette = Self {
            ochre: add("Ochre", tinted(PLASTER_TEXTURE, 2.0, [0.9, 0.62, 0.3])),
            timber: add("Timber", tinted(WOOD_TEXTURE, 2.0, [0.3, 0.26, 0.25])),
            slate: add("Slate", tinted(STONE_TEXTURE, 2.0, [0.18, 0.3, 0.5])),
            thatch: add("Thatch", tinted(SAND_TEXTURE, 4.0, [0.72, 0.45, 0.2])),
            cobbles: add("Cobbles", tinted(STONE_TEXTURE, 2.4, [1.0, 0.9, 0.78])),
            moss: add("Moss", tinted(GRASS_TEXTURE, 5.0, [0.5, 0.66, 0.55])),
            teal: add("Teal paint", plain([0.02, 0.17, 0.19], 0.6)),
            red: add("Red paint", plain([0.45, 0.035, 0.025], 0.7)),
            linen: add("Linen", plain([0.75, 0.68, 0.55], 1.0)),
            iron: add("Iron", metal([0.08, 0.08, 0.09])),
            brass: add("Brass", metal([0.91, 0.68, 0.25])),
            skin: add("Skin", plain([0.6, 0.33, 0.2], 0.8)),
            needles: add("Needles", plain([0.022, 0.085, 0.035], 1.0)),
            leaves: add("Leaves", plain([0.09, 0.19, 0.025], 1.0)),
            autumn: add("Autumn leaves", plain([0.5, 0.19, 0.02], 1.0)),
            water: add("Water", plain([0.015, 0.11, 0.12], 0.1)),
            glass: add("Lit glass", glass),
            flame: add("Flame", flame),
        };
        let folder = "Materials".into();
        (content.commands).push(Command::MoveAssets { assets, folder });
        palette
    }
}
