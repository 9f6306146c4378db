//! Materials, textures and images, each written once.

use std::borrow::Cow;
use std::io::{self, Cursor};

use image::{DynamicImage, ImageFormat, ImageReader, Limits, RgbaImage};
use jarvig_protocol::blob::{ImageEncoding, TextureData};
use jarvig_protocol::components::{AlphaMode, Described, Material};
use jarvig_protocol::json::value_to_json;
use jarvig_protocol::{
    Asset, AssetContent, AssetUuid, BlobHash, PropertyValue, Sampler, TextureBinding, limits,
};
use serde_json::{Value, json};

use super::{Exporter, Key, extras, named, titled, unusable, within_one};
use crate::file::material_extensions::{DISPERSION, EXTENSIONS, VOLUME};
use crate::file::schema::{FILTERS, MIN_FILTERS, WRAPS};
use crate::lookup;

/// In the order of [`Material::textures`].
const SLOTS: [&str; 5] = [
    "baseColor",
    "metallicRoughness",
    "normal",
    "occlusion",
    "emissive",
];

/// A material, as a primitive uses it.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Finish {
    Plain(AssetUuid),
    /// A copy that blends, for a layer of a terrain.
    Painted(AssetUuid),
    /// One that shows nothing.
    Clear,
}

impl Exporter<'_> {
    /// A material's index, and how many sets of texture coordinates a primitive needs for it.
    pub(super) fn material(&mut self, finish: Finish) -> io::Result<(usize, usize)> {
        if let Some(&known) = self.materials.get(&finish) {
            return Ok(known);
        }
        let (Finish::Plain(uuid) | Finish::Painted(uuid)) = finish else {
            let clear = json!({"baseColorFactor": [0, 0, 0, 0]});
            let json =
                json!({"name": "Invisible", "alphaMode": "MASK", "pbrMetallicRoughness": clear});
            let write = |exporter: &mut Self| exporter.glb.push("materials", &json);
            return Ok((self.once(Key::ClearMaterial, write)?, 0));
        };
        let asset = self.asset(uuid)?;
        let AssetContent::Material(fields) = &asset.content else {
            return Err(unusable(asset, "it is not a material"));
        };
        let (mut material, mut json) = (Material::from_known_fields(fields), titled(asset));
        if let Finish::Painted(_) = finish {
            material.alpha_mode = AlphaMode::Blend;
            json["name"] = format!("{} (painted)", asset.name).into();
            json["extras"] = json!({});
        }
        let mut json = self.factors(json, &material);
        extras::add_foreign(&mut json["extras"], &material.extras);
        for (name, slot) in SLOTS.into_iter().zip(material.textures()) {
            let Some(binding) = slot else { continue };
            let mut info = self.binding(binding)?;
            let mut owner = &mut json;
            match name {
                "normal" => info["scale"] = material.normal_scale.into(),
                "occlusion" => info["strength"] = material.occlusion_strength.into(),
                "emissive" => {}
                _ => owner = &mut owner["pbrMetallicRoughness"],
            }
            owner[format!("{name}Texture")] = info;
        }
        self.extensions(&mut json, &material)?;
        let sets = fields.iter().fold(0, |sets, (_, value)| match value {
            PropertyValue::Texture(Some(slot)) => sets.max(usize::from(slot.uv_set) + 1),
            _ => sets,
        });
        let written = (self.glb.push("materials", &json)?, sets);
        self.materials.insert(finish, written);
        Ok(written)
    }

    fn factors(&mut self, mut json: Value, material: &Material) -> Value {
        json["pbrMetallicRoughness"] = json!({
            "baseColorFactor": material.base_color,
            "metallicFactor": material.metallic,
            "roughnessFactor": material.roughness,
        });
        match material.alpha_mode {
            AlphaMode::Opaque => {}
            AlphaMode::Blend => json["alphaMode"] = "BLEND".into(),
            AlphaMode::Mask => {
                json["alphaMode"] = "MASK".into();
                json["alphaCutoff"] = material.alpha_cutoff.into();
            }
        }
        if material.two_sided {
            json["doubleSided"] = true.into();
        }
        let (emissive, strength) = within_one(material.emissive, material.emissive_strength);
        if emissive != [0.0; 3] {
            json["emissiveFactor"] = json!(emissive);
            if strength != 1.0 {
                let value = json!({"emissiveStrength": strength});
                self.extend(&mut json, "KHR_materials_emissive_strength", value);
            }
        }
        if material.unlit {
            self.extend(&mut json, "KHR_materials_unlit", json!({}));
        }
        json
    }

    /// Writes each extension that has a field set, with those fields.
    fn extensions(&mut self, json: &mut Value, material: &Material) -> io::Result<()> {
        let fields = material.to_fields();
        for extension in &EXTENSIONS {
            let mut properties = Value::Null;
            for (field, value) in &fields {
                let Some(key) = lookup::code(extension.properties, *field) else {
                    continue;
                };
                properties[key] = match value {
                    PropertyValue::Texture(Some(binding)) => self.binding(binding)?,
                    PropertyValue::Float(ior) if *field == Material::IOR && *ior > 0.0 => {
                        ior.max(1.0).into()
                    }
                    _ => value_to_json(value),
                };
                if *field == Material::CLEARCOAT_NORMAL_TEXTURE {
                    properties[key]["scale"] = material.clearcoat_normal_scale.into();
                }
            }
            if !properties.is_null() {
                self.extend(json, extension.name, properties);
            }
        }
        // Dispersion is a property of a volume, even of one that has only defaults.
        let has = |name| {
            json.get("extensions")
                .is_some_and(|all| all.get(name).is_some())
        };
        if has(DISPERSION) && !has(VOLUME) {
            self.extend(json, VOLUME, json!({}));
        }
        Ok(())
    }

    fn extend(&mut self, object: &mut Value, extension: &'static str, value: Value) {
        self.glb.extensions.insert(extension);
        object["extensions"][extension] = value;
    }

    fn binding(&mut self, binding: &TextureBinding) -> io::Result<Value> {
        let (offset, rotation, scale) = (binding.offset, binding.rotation, binding.scale);
        let mut info = json!({"index": self.texture(binding.texture)?, "texCoord": binding.uv_set});
        if (offset, rotation, scale) != ([0.0; 2], 0.0, [1.0; 2]) {
            let transform = json!({"offset": offset, "rotation": rotation, "scale": scale});
            self.extend(&mut info, "KHR_texture_transform", transform);
        }
        Ok(info)
    }

    fn texture(&mut self, uuid: AssetUuid) -> io::Result<usize> {
        self.once(Key::Texture(uuid), |exporter| {
            let asset = exporter.asset(uuid)?;
            let AssetContent::Texture { blob, sampler } = asset.content else {
                return Err(unusable(asset, "it is not a texture"));
            };
            let mut json = titled(asset);
            json["source"] = exporter.image(asset, blob)?.into();
            json["sampler"] = exporter.sampler(sampler)?.into();
            exporter.glb.push("textures", &json)
        })
    }

    fn sampler(&mut self, sampler: Sampler) -> io::Result<usize> {
        let json = json!({
            "magFilter": lookup::code(&FILTERS, sampler.magnify),
            "minFilter": lookup::code(&MIN_FILTERS, sampler.minify),
            "wrapS": lookup::code(&WRAPS, sampler.wrap_u),
            "wrapT": lookup::code(&WRAPS, sampler.wrap_v),
        });
        let write = |exporter: &mut Self| exporter.glb.push("samplers", &json);
        self.once(Key::Sampler(sampler), write)
    }

    fn image(&mut self, asset: &Asset, hash: BlobHash) -> io::Result<usize> {
        self.once(Key::Image(hash), |exporter| {
            let blob = exporter.blob(hash)?;
            let (media_type, bytes) = portable(&blob).map_err(|cause| unusable(asset, cause))?;
            let mut json = named(&asset.name);
            json["mimeType"] = media_type.into();
            json["bufferView"] = exporter.glb.view(&bytes, None)?.into();
            exporter.glb.push("images", &json)
        })
    }
}

/// An image's media type and bytes.
type Portable<'a> = (&'static str, Cow<'a, [u8]>);

/// An image as PNG or JPEG, the two that every reader takes.
fn portable(blob: &[u8]) -> Result<Portable<'_>, Box<dyn std::error::Error>> {
    let texture = TextureData::decode(blob)?;
    let image: DynamicImage = match texture.encoding {
        ImageEncoding::Png => return Ok(("image/png", texture.bytes.into())),
        ImageEncoding::Jpeg => return Ok(("image/jpeg", texture.bytes.into())),
        ImageEncoding::Rgba8 => {
            let image = RgbaImage::from_raw(texture.width, texture.height, texture.bytes.to_vec());
            image.ok_or("its pixels do not fill it")?.into()
        }
        ImageEncoding::WebP => {
            let mut reader =
                ImageReader::with_format(Cursor::new(texture.bytes), ImageFormat::WebP);
            let mut ceilings = Limits::no_limits();
            ceilings.max_image_width = Some(limits::TEXTURE_SIDE);
            ceilings.max_image_height = Some(limits::TEXTURE_SIDE);
            reader.limits(ceilings);
            reader.decode()?
        }
    };
    let mut png = Cursor::new(Vec::new());
    image.write_to(&mut png, ImageFormat::Png)?;
    Ok(("image/png", png.into_inner().into()))
}
