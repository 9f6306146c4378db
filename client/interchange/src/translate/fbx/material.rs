//! FBX materials. ufbx gives Lambert, Phong and each program's physical material the same maps.

use glam::{DQuat, DVec3, EulerRot};
use ufbx::{Material, MaterialMap, Mesh, Scene, ShaderType, Texture, WrapMode};

use super::attributes::extras;
use super::space::is_blender;
use crate::report::{Result, quoted};
use crate::translate::Builder;
use crate::translate::geometry::UV_SETS;
use crate::translate::images::Image;
use crate::translate::load::vector;
use crate::translate::surface::{Map, Maps, Surface};

/// Adds the materials, so that they have ufbx's numbers.
pub fn translate_all(scene: &Scene, builder: &mut Builder<'_>) -> Result<()> {
    // A texture names its coordinates, and only a mesh says which set has that name.
    let mut users = vec![None; scene.materials.len()];
    for node in &scene.nodes {
        for material in &node.materials {
            let user = &mut users[material.element.typed_id as usize];
            *user = user.or(node.mesh.as_deref());
        }
    }
    for (material, mesh) in (&scene.materials).into_iter().zip(users) {
        let mut reader = Reader {
            scene,
            mesh,
            used: Vec::new(),
            causes: Vec::new(),
        };
        let surface = reader.surface(material);
        for cause in reader.causes {
            builder.warn(surface.place(), cause);
        }
        for slot in &material.textures {
            if !reader.used.contains(&slot.texture.element.typed_id) {
                let cause = format!("the map {} is left out", quoted(&slot.material_prop));
                builder.warn(surface.place(), cause);
            }
        }
        builder.material(surface)?;
    }
    Ok(())
}

struct Reader<'a> {
    scene: &'a Scene,
    mesh: Option<&'a Mesh>,
    /// The numbers of the textures that have found a place.
    used: Vec<u32>,
    causes: Vec<&'static str>,
}

impl<'a> Reader<'a> {
    fn surface(&mut self, material: &'a Material) -> Surface<'a> {
        use ShaderType::{BlenderPhong, FbxLambert, FbxPhong, Unknown};
        let (pbr, fbx) = (&material.pbr, &material.fbx);
        let is_classic = matches!(
            material.shader_type,
            Unknown | FbxLambert | FbxPhong | BlenderPhong
        );
        let mut maps = Maps {
            color: self
                .map(&pbr.base_color)
                .or_else(|| self.map(&fbx.diffuse_color)),
            opacity: self.map(&pbr.opacity),
            normal: self.map(&pbr.normal_map),
            bump: self.map(&fbx.bump),
            roughness: self.map(&pbr.roughness),
            glossiness: self.map(&pbr.glossiness),
            metallic: self.map(&pbr.metalness),
            emissive: self.map(&pbr.emission_color),
            occlusion: self.map(&pbr.ambient_occlusion),
        };
        if is_classic {
            let transparency = [&fbx.transparency_color, &fbx.transparency_factor];
            maps.opacity = maps
                .opacity
                .or_else(|| transparency.into_iter().find_map(|it| self.map(it)));
            // Only Blender puts roughness in the place of shininess.
            if material.shader_type != BlenderPhong {
                maps.glossiness = maps.roughness.take();
            }
        } else {
            // The physical materials have one slot for both.
            maps.bump = maps.normal.take().or(maps.bump);
            if number(&pbr.transmission_factor).is_some_and(|it| it > 0.0) {
                self.causes.push("its transmission is left out");
            }
        }
        let plain = Surface::plain(&material.element.name);
        let base = color(&pbr.base_color).or(color(&fbx.diffuse_color));
        Surface {
            color: base.map_or(plain.color, |it| {
                it * number(&pbr.base_factor).unwrap_or(1.0)
            }),
            opacity: match is_classic {
                true => classic_opacity(material),
                false => number(&pbr.opacity).unwrap_or(1.0),
            },
            metallic: number(&pbr.metalness).unwrap_or(plain.metallic),
            roughness: (number(&pbr.roughness).or(number(&pbr.glossiness).map(|it| 1.0 - it)))
                .unwrap_or(plain.roughness),
            emissive: color(&pbr.emission_color).unwrap_or_default(),
            emissive_strength: number(&pbr.emission_factor).unwrap_or(1.0),
            normal_scale: number(&fbx.bump_factor)
                .filter(|&it| it > 0.0)
                .unwrap_or(1.0),
            is_two_sided: material.features.double_sided.enabled,
            maps,
            extras: extras(&material.element),
            ..plain
        }
    }

    fn map(&mut self, slot: &'a MaterialMap) -> Option<Map<'a>> {
        let outer = slot.texture.as_deref()?;
        let texture = outer
            .file_textures
            .first()
            .filter(|_| slot.texture_enabled)?;
        let image = self.image(texture)?;
        self.used.push(outer.element.typed_id);
        if outer.file_textures.len() > 1 {
            self.causes
                .push("of a layered texture, only the first image is used");
        }
        let mut sets = self
            .mesh
            .iter()
            .flat_map(|mesh| mesh.uv_sets.iter().take(UV_SETS));
        let mut map = Map {
            uv_set: sets
                .position(|set| *set.name == *texture.uv_set)
                .unwrap_or(0),
            is_clamped: [texture.wrap_u, texture.wrap_v].map(|it| it == WrapMode::Clamp),
            ..Map::new(image)
        };
        let ufbx::Transform {
            translation,
            rotation: q,
            scale,
        } = texture.uv_transform;
        if scale.x * scale.y == 0.0 {
            self.causes
                .push("a texture's placement is left out: it swaps or flattens the axes");
            return Some(map);
        }
        map.offset = vector(translation).truncate();
        map.scale = vector(scale).truncate();
        map.rotation = DQuat::from_xyzw(q.x, q.y, q.z, q.w)
            .to_euler(EulerRot::ZYX)
            .0;
        // Blender writes the inverse of these two.
        if is_blender(self.scene) {
            (map.scale, map.rotation) = (map.scale.recip(), -map.rotation);
        }
        Some(map)
    }

    fn image(&self, texture: &'a Texture) -> Option<Image<'a>> {
        let file = self.scene.texture_files.get(texture.file_index as usize);
        let contents = [&texture.content]
            .into_iter()
            .chain(file.map(|it| &it.content));
        let content = contents.map(|it| &it[..]).find(|it| !it.is_empty());
        let video = texture
            .video
            .iter()
            .flat_map(|it| [&it.relative_filename, &it.absolute_filename]);
        let mut paths = [&texture.relative_filename, &texture.absolute_filename]
            .into_iter()
            .chain(video);
        let path = paths
            .find(|it| !it.is_empty())
            .or(content.map(|_| &texture.element.name))?;
        Some(Image::new(path, content.unwrap_or_default()))
    }
}

fn number(map: &MaterialMap) -> Option<f64> {
    map.has_value.then_some(map.value_vec4.x)
}

fn color(map: &MaterialMap) -> Option<DVec3> {
    let ufbx::Vec4 { x, y, z, .. } = map.value_vec4;
    map.has_value.then(|| {
        if map.value_components == 1 {
            DVec3::splat(x)
        } else {
            DVec3::new(x, y, z)
        }
    })
}

/// Programs disagree on the factor and the colour of transparency, but not on `Opacity`.
fn classic_opacity(material: &Material) -> f64 {
    let mut props = material.element.props.props.iter();
    if let Some(opacity) = props.find(|prop| prop.name == "Opacity") {
        return opacity.value_vec4.x;
    }
    let factor = number(&material.fbx.transparency_factor).unwrap_or(0.0);
    let tint = color(&material.fbx.transparency_color).map_or(0.0, |it| it.element_sum() / 3.0);
    // A factor of 1 leaves it to the colour, and a colour that was never set leaves it to the factor.
    1.0 - if tint > 0.0 || factor >= 1.0 {
        factor * tint
    } else {
        factor
    }
}
