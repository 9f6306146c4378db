//! Materials, and what each asks of the primitives that use it.

use jarvig_protocol::components::{AlphaMode, Described, Material, TextureSlot};
use jarvig_protocol::{AssetContent, AssetKind, AssetUuid, TextureBinding};

use crate::extras::Ours;
use crate::file::schema::{self, TextureInfo};
use crate::file::{Document, Int, Name};
use crate::output::{MatchHint, Output, fit_fields};
use crate::quantization::UvUnits;
use crate::report::{At, Result, quoted, refuse};
use crate::specular_glossiness;
use crate::texture::{Role, Textures};

/// An imported material, as a primitive sees it.
#[derive(Clone, Copy)]
pub(crate) struct Surface {
    pub uuid: AssetUuid,
    /// The `TEXCOORD_n` that each of a mesh's two sets of coordinates comes from.
    pub uv_sources: [Int; 2],
    /// Which of the two sets a texture reads.
    pub uv_used: [bool; 2],
    /// What turns each set into real coordinates.
    pub uv_units: UvUnits,
    /// The set that the normal texture reads, if there is one.
    pub normal_uv_set: Option<usize>,
}

pub(crate) struct Materials {
    surfaces: Vec<Surface>,
    default: Option<Surface>,
}

impl Materials {
    /// Imports every material of the file, and the textures that they use.
    pub fn import(document: &Document<'_>, output: &mut Output) -> Result<Self> {
        let json = &document.json;
        let mut textures = Textures::default();
        let glossy = json.requires(specular_glossiness::EXTENSION);
        let mut users = vec![Vec::new(); json.materials.len()];
        // Without the extension, integer coordinates are real ones, and a transform is the artist's.
        if json.uses("KHR_mesh_quantization") {
            for primitive in json.meshes.iter().flat_map(|mesh| mesh.primitives.iter()) {
                if let Some(users) = primitive.material.and_then(|index| users.get_mut(index.0)) {
                    users.push(primitive);
                }
            }
        }
        let surfaces = (users.iter().enumerate())
            .map(|(index, users)| import(document, index, users, glossy, &mut textures, output));
        Ok(Self {
            surfaces: surfaces.collect::<Result<_>>()?,
            default: None,
        })
    }

    /// The material at `index`, or glTF's default material.
    pub fn surface(&mut self, index: Option<Int>, output: &mut Output) -> Result<Surface> {
        match (index, self.default) {
            (Some(index), _) => match self.surfaces.get(index.0) {
                Some(surface) => Ok(*surface),
                None => refuse!("materials/{index} does not exist"),
            },
            (None, Some(default)) => Ok(default),
            (None, None) => {
                let name = format!("{} default material", output.model_name);
                let place = "materials/default".to_owned();
                let (material, plain) = (gltf_default(), [false; 2]);
                let surface = add(place, &name, [&material; 2], FIRST_UV_SETS, plain, output)?;
                output.note_given_name(surface.uuid, &Name::default());
                Ok(*self.default.insert(surface))
            }
        }
    }
}

const FIRST_UV_SETS: [Int; 2] = [Int(0), Int(1)];

fn gltf_default() -> Material {
    Material {
        metallic: 1.0,
        roughness: 1.0,
        ..Material::default()
    }
}

fn import(
    document: &Document<'_>,
    index: usize,
    users: &[&schema::Primitive],
    requires_glossiness: bool,
    textures: &mut Textures,
    output: &mut Output,
) -> Result<Surface> {
    let json = &document.json.materials[index];
    let place = format!("materials/{index}");
    let (mut material, [base_color, metallic_roughness]) =
        match specular_glossiness::preferred(json, requires_glossiness) {
            Some(glossy) => (
                specular_glossiness::convert(glossy, |cause| output.warnings.add(&place, cause)),
                [glossy.diffuse_texture.as_deref(), None],
            ),
            None => read_base(json),
        };
    let normal = json.normal_texture.as_deref();
    let occlusion = json.occlusion_texture.as_deref();
    let emissive = json.emissive_texture.as_deref();
    let strength = json.extensions.emissive_strength.as_ref();

    material.emissive = json.emissive_factor;
    material.emissive_strength = strength.and_then(|s| s.emissive_strength).unwrap_or(1.0);
    material.normal_scale = normal.and_then(|info| info.scale).unwrap_or(1.0);
    material.occlusion_strength = occlusion.and_then(|info| info.strength).unwrap_or(1.0);
    material.alpha_cutoff = json.alpha_cutoff.unwrap_or(0.5);
    material.two_sided = json.double_sided;
    material.extras = output
        .sort_extras(&document.json, &json.extras, Ours::Uuid, &place)
        .foreign;
    material.unlit = json.extensions.unlit.is_some();
    material.alpha_mode = match json.alpha_mode.as_deref() {
        None | Some("OPAQUE") => AlphaMode::Opaque,
        Some("MASK") => AlphaMode::Mask,
        Some("BLEND") => AlphaMode::Blend,
        Some(other) => {
            let cause = format!("alphaMode {} is unknown, so it is opaque", quoted(other));
            output.warnings.add(&place, cause);
            AlphaMode::Opaque
        }
    };

    let infos = [base_color, normal, metallic_roughness, emissive, occlusion];
    let uv_sources = choose_uv_sources(infos.into_iter().flatten().map(uv_source));
    let mut bind = |info: Option<&TextureInfo>, role| -> Result<TextureSlot> {
        let Some(info) = info else { return Ok(None) };
        let texture = textures.asset(document, info.index, role, output);
        let mut binding = TextureBinding::new(texture.at(&place)?);
        match uv_sources.iter().position(|&set| set == uv_source(info)) {
            Some(set) => binding.uv_set = set as u8,
            None => output.warnings.add(
                &place,
                "it reads more than two sets of texture coordinates; the first stands in",
            ),
        }
        if let Some(transform) = &info.extensions.transform {
            binding.offset = transform.offset;
            binding.rotation = transform.rotation;
            binding.scale = transform.scale.unwrap_or([1.0; 2]);
        }
        Ok(Some(Box::new(binding)))
    };
    material.base_color_texture = bind(base_color, Role::BASE_COLOR)?;
    material.metallic_roughness_texture = bind(metallic_roughness, Role::METALLIC_ROUGHNESS)?;
    material.normal_texture = bind(normal, Role::NORMAL)?;
    material.occlusion_texture = bind(occlusion, Role::OCCLUSION)?;
    material.emissive_texture = bind(emissive, Role::EMISSIVE)?;

    let name = output.surface_name(json.name.get(), AssetKind::Material, index);
    let is_quantized = uv_sources.map(|set| {
        let attribute = format!("TEXCOORD_{set}");
        let accessors = (users.iter()).filter_map(|user| user.attributes.get(&attribute));
        let mut accessors = accessors.peekable();
        accessors.peek().is_some() && accessors.all(|&index| document.is_quantized(index))
    });
    let readings = [&material, &as_released(json, &material)];
    let surface = add(place, &name, readings, uv_sources, is_quantized, output)?;
    output.note_given_name(surface.uuid, &json.name);
    Ok(surface)
}

/// Colour, metallic and roughness, and the base colour and metallic-roughness textures.
fn read_base(json: &schema::Material) -> (Material, [Option<&TextureInfo>; 2]) {
    let mut material = gltf_default();
    let mut textures = [None; 2];
    if let Some(pbr) = &json.pbr_metallic_roughness {
        material.base_color = pbr.base_color_factor.unwrap_or([1.0; 4]);
        material.metallic = pbr.metallic_factor.unwrap_or(1.0);
        material.roughness = pbr.roughness_factor.unwrap_or(1.0);
        textures = [&pbr.base_color_texture, &pbr.metallic_roughness_texture].map(Option::as_deref);
    }
    (material, textures)
}

/// What version 0.1.0 made of a material. Worlds hold the hash of that, by which an import knows
/// that the file has not changed.
fn as_released(json: &schema::Material, material: &Material) -> Material {
    let (mut base, [color_texture, _]) = read_base(json);
    let mut released = material.clone();
    match (
        &json.pbr_metallic_roughness,
        &json.extensions.specular_glossiness,
    ) {
        (None, Some(glossy)) => {
            base.base_color = glossy.diffuse_factor.unwrap_or([1.0; 4]);
            (base.metallic, base.roughness) = (0.0, material.roughness);
        }
        _ if color_texture.is_none() => released.base_color_texture = None,
        _ => {}
    }
    Material {
        base_color: base.base_color,
        metallic: base.metallic,
        roughness: base.roughness,
        extras: String::new(),
        ..released
    }
}

fn uv_source(info: &TextureInfo) -> Int {
    let own = (info.extensions.transform.as_ref()).and_then(|transform| transform.tex_coord);
    own.unwrap_or(info.tex_coord)
}

/// A mesh holds two sets of coordinates. Sets 0 and 1 keep their numbers, so that materials can be
/// swapped between meshes, and a higher set takes whichever place is free.
fn choose_uv_sources(wanted: impl Iterator<Item = Int> + Clone) -> [Int; 2] {
    let mut chosen = FIRST_UV_SETS.map(|own| wanted.clone().find(|&set| set == own));
    for set in wanted {
        if !chosen.contains(&Some(set))
            && let Some(free) = chosen.iter_mut().rfind(|place| place.is_none())
        {
            *free = Some(set);
        }
    }
    [0, 1].map(|place| chosen[place].unwrap_or(Int(place)))
}

fn add(
    place: String,
    name: &str,
    [material, released]: [&Material; 2],
    uv_sources: [Int; 2],
    is_quantized: [bool; 2],
    output: &mut Output,
) -> Result<Surface> {
    let bindings = material.textures().into_iter().flatten();
    let is_read = |set| bindings.clone().any(|binding| binding.uv_set == set);
    let mut fields = output.fit(&place, material)?.fields;
    let units = UvUnits::of(bindings.clone(), is_quantized);
    if units != UvUnits::default() {
        units.take_out_of(&mut fields);
        let material = Material::from_fields(&fields).unwrap_or_default();
        fields = output.fit(&place, &material)?.fields;
    }
    let released = fit_fields(released, |_| {}).ok().map(|data| data.fields);
    let released = released.filter(|released| *released != fields);
    let hint = released.map(|released| MatchHint::Material { units, released });
    Ok(Surface {
        uuid: output.add_asset(place, name, AssetContent::Material(fields), hint)?,
        uv_units: units,
        uv_sources,
        uv_used: [0, 1].map(is_read),
        normal_uv_set: (material.normal_texture.as_ref()).map(|slot| slot.uv_set.into()),
    })
}
