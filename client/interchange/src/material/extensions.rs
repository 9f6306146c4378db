//! The Khronos extensions whose properties are fields of a material.

use jarvig_protocol::components::{Described, Material, TextureSlot};
use jarvig_protocol::{FieldId, PropertyValue};
use serde::Deserialize;
use serde_json::Value;

use crate::file::schema::{self, TextureInfo};
use crate::lookup;
use crate::report::quoted;
use crate::texture::Role;

pub struct Extension {
    pub name: &'static str,
    /// Each field, with the name of its property. Their defaults are the same.
    pub properties: &'static [(FieldId, &'static str)],
}

pub const DISPERSION: &str = "KHR_materials_dispersion";
pub const VOLUME: &str = "KHR_materials_volume";

pub const EXTENSIONS: [Extension; 10] = [
    Extension {
        name: "KHR_materials_anisotropy",
        properties: &[
            (Material::ANISOTROPY, "anisotropyStrength"),
            (Material::ANISOTROPY_ROTATION, "anisotropyRotation"),
            (Material::ANISOTROPY_TEXTURE, "anisotropyTexture"),
        ],
    },
    Extension {
        name: "KHR_materials_clearcoat",
        properties: &[
            (Material::CLEARCOAT, "clearcoatFactor"),
            (Material::CLEARCOAT_TEXTURE, "clearcoatTexture"),
            (Material::CLEARCOAT_ROUGHNESS, "clearcoatRoughnessFactor"),
            (
                Material::CLEARCOAT_ROUGHNESS_TEXTURE,
                "clearcoatRoughnessTexture",
            ),
            (Material::CLEARCOAT_NORMAL_TEXTURE, "clearcoatNormalTexture"),
        ],
    },
    Extension {
        name: "KHR_materials_diffuse_transmission",
        properties: &[
            (Material::DIFFUSE_TRANSMISSION, "diffuseTransmissionFactor"),
            (
                Material::DIFFUSE_TRANSMISSION_TEXTURE,
                "diffuseTransmissionTexture",
            ),
            (
                Material::DIFFUSE_TRANSMISSION_COLOR,
                "diffuseTransmissionColorFactor",
            ),
            (
                Material::DIFFUSE_TRANSMISSION_COLOR_TEXTURE,
                "diffuseTransmissionColorTexture",
            ),
        ],
    },
    Extension {
        name: DISPERSION,
        properties: &[(Material::DISPERSION, "dispersion")],
    },
    Extension {
        name: "KHR_materials_ior",
        properties: &[(Material::IOR, "ior")],
    },
    Extension {
        name: "KHR_materials_iridescence",
        properties: &[
            (Material::IRIDESCENCE, "iridescenceFactor"),
            (Material::IRIDESCENCE_TEXTURE, "iridescenceTexture"),
            (Material::IRIDESCENCE_IOR, "iridescenceIor"),
            (
                Material::IRIDESCENCE_THICKNESS_MIN,
                "iridescenceThicknessMinimum",
            ),
            (
                Material::IRIDESCENCE_THICKNESS_MAX,
                "iridescenceThicknessMaximum",
            ),
            (
                Material::IRIDESCENCE_THICKNESS_TEXTURE,
                "iridescenceThicknessTexture",
            ),
        ],
    },
    Extension {
        name: "KHR_materials_sheen",
        properties: &[
            (Material::SHEEN_COLOR, "sheenColorFactor"),
            (Material::SHEEN_COLOR_TEXTURE, "sheenColorTexture"),
            (Material::SHEEN_ROUGHNESS, "sheenRoughnessFactor"),
            (Material::SHEEN_ROUGHNESS_TEXTURE, "sheenRoughnessTexture"),
        ],
    },
    Extension {
        name: "KHR_materials_specular",
        properties: &[
            (Material::SPECULAR, "specularFactor"),
            (Material::SPECULAR_TEXTURE, "specularTexture"),
            (Material::SPECULAR_COLOR, "specularColorFactor"),
            (Material::SPECULAR_COLOR_TEXTURE, "specularColorTexture"),
        ],
    },
    Extension {
        name: "KHR_materials_transmission",
        properties: &[
            (Material::TRANSMISSION, "transmissionFactor"),
            (Material::TRANSMISSION_TEXTURE, "transmissionTexture"),
        ],
    },
    Extension {
        name: VOLUME,
        properties: &[
            (Material::THICKNESS, "thicknessFactor"),
            (Material::THICKNESS_TEXTURE, "thicknessTexture"),
            (Material::ATTENUATION_DISTANCE, "attenuationDistance"),
            (Material::ATTENUATION_COLOR, "attenuationColor"),
        ],
    },
];

/// Sets the fields that a material's extensions give, with the textures that `bind` makes. Returns a
/// warning for each property that is left out.
pub fn read<E>(
    json: &schema::Material,
    material: &mut Material,
    mut bind: impl FnMut(&TextureInfo, Role) -> Result<TextureSlot, E>,
) -> Result<Vec<String>, E> {
    let mut warnings = Vec::new();
    for Extension { name, properties } in &EXTENSIONS {
        let given = json.extensions.others.get(*name).and_then(Value::as_object);
        // Scripts write an infinite distance as null.
        for (key, given) in given.into_iter().flatten().filter(|(_, it)| !it.is_null()) {
            let mut warn =
                |cause: &str| warnings.push(format!("{} of {name} {cause}", quoted(key)));
            let Some(field) = lookup::value(properties, key.as_str()) else {
                warn("is left out");
                continue;
            };
            let value = match material.get(field) {
                Some(PropertyValue::Float(_)) => given.as_f64().map(PropertyValue::Float),
                Some(PropertyValue::Vec3(_)) => Deserialize::deserialize(given)
                    .ok()
                    .map(PropertyValue::Vec3),
                _ => match TextureInfo::deserialize(given) {
                    Ok(info) => {
                        if info.has_extras() {
                            warn("has extras, which are left out");
                        }
                        if field == Material::CLEARCOAT_NORMAL_TEXTURE {
                            material.clearcoat_normal_scale = info.scale.unwrap_or(1.0);
                        }
                        bind(&info, role(field))?.map(|binding| Some(binding).into())
                    }
                    Err(_) => None,
                },
            };
            if value
                .and_then(|value| material.set(field, &value))
                .is_none()
            {
                warn("is not valid, and is left out");
            }
        }
    }
    Ok(warnings)
}

fn role(field: FieldId) -> Role {
    match field {
        Material::CLEARCOAT_NORMAL_TEXTURE => Role::NORMAL,
        Material::ANISOTROPY_TEXTURE => Role::ANISOTROPY,
        _ => Role::FACTOR,
    }
}
