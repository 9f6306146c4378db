//! KHR_materials_pbrSpecularGlossiness, as the nearest metallic-roughness material.

use glam::{DVec3, DVec4};
use jarvig_protocol::components::Material;

use crate::file::schema::{self, SpecularGlossiness};

pub const EXTENSION: &str = "KHR_materials_pbrSpecularGlossiness";

/// What a surface that is no metal reflects head on.
const DIELECTRIC: f64 = 0.04;

/// The extension, unless its exporter has written a fallback, which may have converted the textures
/// too. Tools that only pass a file through add one that gives no colour.
pub fn preferred(json: &schema::Material, is_required: bool) -> Option<&SpecularGlossiness> {
    let has_fallback = (json.pbr_metallic_roughness.as_ref()).is_some_and(|pbr| {
        pbr.base_color_texture.is_some()
            || pbr.base_color_factor.is_some_and(|color| color != [1.0; 4])
    });
    (json.extensions.specular_glossiness.as_deref()).filter(|_| is_required || !has_fallback)
}

/// Colour, metallic and roughness. The diffuse texture serves as the base colour's.
pub fn convert(json: &SpecularGlossiness, mut warn: impl FnMut(&str)) -> Material {
    let mut material = Material {
        base_color: json.diffuse_factor.unwrap_or([1.0; 4]),
        metallic: 0.0,
        ..Material::default()
    };
    // The factors only scale that texture, and alone would make a mirror.
    if json.specular_glossiness_texture.is_some() {
        warn("its specular-glossiness texture is left out");
        return material;
    }
    material.roughness = 1.0 - json.glossiness_factor.unwrap_or(1.0);
    let specular = DVec3::from(json.specular_factor.unwrap_or_default()).min(DVec3::ONE);
    if specular.max_element() <= DIELECTRIC + 1e-3 {
        return material;
    }
    if json.diffuse_texture.is_some() {
        warn("its specular colour is left out, as it has a diffuse texture");
        return material;
    }
    // With base colour c and metallic m, the two models agree where
    //   diffuse (1 - specular) = c (1 - m) (1 - DIELECTRIC), and specular = c m + DIELECTRIC (1 - m).
    let diffuse = DVec4::from(material.base_color).truncate().max(DVec3::ZERO);
    let matte = diffuse * (1.0 - specular.max_element()) / (1.0 - DIELECTRIC);
    let b = matte.max_element() + specular.max_element() - 2.0 * DIELECTRIC;
    let discriminant = b * b + 4.0 * DIELECTRIC * (specular.max_element() - DIELECTRIC);
    material.metallic = ((discriminant.sqrt() - b) / (2.0 * DIELECTRIC)).min(1.0);
    let color = matte + specular - DIELECTRIC * (1.0 - material.metallic);
    let color = color.max(DVec3::ZERO).min(DVec3::ONE);
    material.base_color = color.extend(material.base_color[3]).into();
    material
}
