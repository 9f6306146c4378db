//! The Khronos extensions whose properties are fields of a material.

use jarvig_protocol::FieldId;
use jarvig_protocol::components::Material;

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
