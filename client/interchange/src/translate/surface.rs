//! A material as FBX and MTL describe one, and the glTF material that is nearest to it.

use glam::{DVec2, DVec3};
use serde_json::{Value, json};

use super::Builder;
use super::images::{Alpha, Image, Recipe};
use crate::report::{Result, quoted};

/// A texture, and how it lies on a surface.
#[derive(Clone)]
pub struct Map<'a> {
    pub image: Image<'a>,
    pub uv_set: usize,
    pub is_clamped: [bool; 2],
    /// Coordinates, whose V points up, are scaled, turned and then offset.
    pub scale: DVec2,
    pub rotation: f64,
    pub offset: DVec2,
}

impl<'a> Map<'a> {
    pub fn new(image: Image<'a>) -> Self {
        Self {
            image,
            uv_set: 0,
            is_clamped: [false; 2],
            scale: DVec2::ONE,
            rotation: 0.0,
            offset: DVec2::ZERO,
        }
    }

    fn lies_as(&self, other: &Self) -> bool {
        (self.uv_set, self.is_clamped) == (other.uv_set, other.is_clamped)
            && self.scale.abs_diff_eq(other.scale, 1e-6)
            && self.offset.abs_diff_eq(other.offset, 1e-6)
            && (self.rotation - other.rotation).abs() <= 1e-6
    }
}

/// Each map takes the place of its value.
#[derive(Default)]
pub struct Maps<'a> {
    pub color: Option<Map<'a>>,
    pub opacity: Option<Map<'a>>,
    pub normal: Option<Map<'a>>,
    /// Exporters put both normal maps and heights here.
    pub bump: Option<Map<'a>>,
    pub roughness: Option<Map<'a>>,
    pub glossiness: Option<Map<'a>>,
    pub metallic: Option<Map<'a>>,
    pub emissive: Option<Map<'a>>,
    pub occlusion: Option<Map<'a>>,
}

pub struct Surface<'a> {
    pub name: &'a str,
    pub color: DVec3,
    pub opacity: f64,
    pub metallic: f64,
    pub roughness: f64,
    pub emissive: DVec3,
    pub emissive_strength: f64,
    pub normal_scale: f64,
    pub is_two_sided: bool,
    pub maps: Maps<'a>,
    pub extras: Value,
}

impl<'a> Surface<'a> {
    /// The light grey that modelling programs give a face with no material.
    pub fn plain(name: &'a str) -> Self {
        Self {
            name,
            color: DVec3::splat(0.8),
            opacity: 1.0,
            metallic: 0.0,
            roughness: 1.0,
            emissive: DVec3::ZERO,
            emissive_strength: 1.0,
            normal_scale: 1.0,
            is_two_sided: false,
            maps: Maps::default(),
            extras: Value::Null,
        }
    }

    pub fn place(&self) -> String {
        format!("material {}", quoted(self.name))
    }
}

impl Builder<'_> {
    /// For faces that have none. glTF's own default is a metal.
    pub(super) fn default_material(&mut self) -> Result<usize> {
        if let Some(index) = self.default_material {
            return Ok(index);
        }
        let index = self.material(Surface::plain("default material"))?;
        Ok(*self.default_material.insert(index))
    }

    pub(super) fn material(&mut self, surface: Surface<'_>) -> Result<usize> {
        let (place, maps) = (surface.place(), &surface.maps);
        let mut json = json!({"name": surface.name, "extras": surface.extras});
        let mut pbr = json!({});

        let mut alpha = Alpha::Opaque;
        let color = maps.color.as_ref().map(|map| &map.image);
        if let Some(map) = maps.color.as_ref().or(maps.opacity.as_ref()) {
            let recipe = match &maps.opacity {
                Some(opacity) => Recipe::WithOpacity(color, &opacity.image),
                None => Recipe::Plain(&map.image),
            };
            let made = self.image(recipe, &place)?;
            pbr["baseColorTexture"] = self.bind(made.index, map);
            alpha = made.alpha;
        }
        // Programs write the value of a socket that a map has replaced, and it may be 0.
        let opacity = if maps.opacity.is_some() {
            1.0
        } else {
            surface.opacity
        };
        let color = color.map_or(surface.color, |_| DVec3::ONE);
        pbr["baseColorFactor"] = json!(color.extend(opacity).to_array());
        json["alphaMode"] = match alpha {
            Alpha::Opaque if opacity > 0.999 => "OPAQUE",
            Alpha::Cutout => "MASK",
            _ => "BLEND",
        }
        .into();
        // Leaves and fences are single faces, which modelling programs show from both sides.
        json["doubleSided"] = (surface.is_two_sided || alpha != Alpha::Opaque).into();

        let rough = maps.roughness.as_ref().or(maps.glossiness.as_ref());
        let mut is_mapped = [rough.is_some(), maps.metallic.is_some()];
        if let Some(map) = rough.or(maps.metallic.as_ref()) {
            let [rough, metallic] = [rough, maps.metallic.as_ref()].map(|map| Some(&map?.image));
            let is_gloss = maps.roughness.is_none() && rough.is_some();
            // One image for both is packed already, and a surface that is no metal reads only green.
            let is_ready = rough == metallic || metallic.is_none() && surface.metallic == 0.0;
            let recipe = match is_ready && !is_gloss {
                true => Recipe::Plain(&map.image),
                false => Recipe::Packed {
                    rough,
                    is_gloss,
                    metallic,
                },
            };
            let made = self.image(recipe, &place)?;
            is_mapped = [0, 1].map(|at| is_mapped[at] && !made.lacks[at]);
            let map = maps
                .metallic
                .as_ref()
                .filter(|_| made.lacks[0])
                .unwrap_or(map);
            pbr["metallicRoughnessTexture"] = self.bind(made.index, map);
        }
        pbr["roughnessFactor"] = if is_mapped[0] { 1.0 } else { surface.roughness }.into();
        pbr["metallicFactor"] = if is_mapped[1] { 1.0 } else { surface.metallic }.into();

        for (first, second, names) in [
            (maps.color.as_ref(), &maps.opacity, ["colour", "opacity"]),
            (rough, &maps.metallic, ["roughness", "metallic"]),
        ] {
            if first
                .zip(second.as_ref())
                .is_some_and(|(a, b)| !a.lies_as(b))
            {
                let [first, second] = names;
                let cause = format!(
                    "its {second} map is placed as its {first} map is, since they become one texture"
                );
                self.warn(&place, cause);
            }
        }

        let bump = match (&maps.normal, &maps.bump) {
            (None, Some(bump)) if !self.is_height(&bump.image)? => Some(bump),
            (normal, Some(bump)) if normal.as_ref().is_none_or(|map| map.image != bump.image) => {
                self.warn(
                    &place,
                    "its bump map is left out: only a normal map is drawn",
                );
                None
            }
            _ => None,
        };
        for (slot, map) in [
            ("normalTexture", maps.normal.as_ref().or(bump)),
            ("emissiveTexture", maps.emissive.as_ref()),
            ("occlusionTexture", maps.occlusion.as_ref()),
        ] {
            if let Some(map) = map {
                json[slot] = self.texture(Recipe::Plain(&map.image), map, &place)?;
            }
        }
        if let Some(normal) = json.get_mut("normalTexture") {
            normal["scale"] = surface.normal_scale.into();
        }

        let emissive = maps
            .emissive
            .as_ref()
            .map_or(surface.emissive, |_| DVec3::ONE);
        let emissive = emissive * surface.emissive_strength;
        let strength = emissive.max_element().max(1.0);
        json["emissiveFactor"] = json!((emissive / strength).to_array());
        json["extensions"]["KHR_materials_emissive_strength"]["emissiveStrength"] = strength.into();
        json["pbrMetallicRoughness"] = pbr;
        Ok(self.push("materials", json))
    }

    fn texture(&mut self, recipe: Recipe<'_>, map: &Map<'_>, place: &str) -> Result<Value> {
        let image = self.image(recipe, place)?.index;
        Ok(self.bind(image, map))
    }

    /// A material's reference to an image that lies as `map` does.
    fn bind(&mut self, image: usize, map: &Map<'_>) -> Value {
        let key = (image, map.is_clamped);
        let index = self.textures.get(&key).copied().unwrap_or_else(|| {
            let [s, t] = map
                .is_clamped
                .map(|is_clamped| if is_clamped { 33071 } else { 10497 });
            let sampler = self.push("samplers", json!({"wrapS": s, "wrapT": t}));
            self.push("textures", json!({"source": image, "sampler": sampler}))
        });
        self.textures.insert(key, index);
        // glTF's V points down, so its origin is where (0, 1) lands.
        let corner = map.offset + DVec2::from_angle(map.rotation).rotate(DVec2::Y * map.scale);
        let transform = json!({
            "offset": [corner.x + 0.0, 1.0 - corner.y],
            "rotation": map.rotation + 0.0,
            "scale": map.scale.to_array(),
        });
        json!({"index": index, "texCoord": map.uv_set, "extensions": {"KHR_texture_transform": transform}})
    }
}
