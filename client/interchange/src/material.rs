//! Materials, and what each asks of the primitives that use it.

pub mod extensions;
mod uv_sets;

use jarvig_protocol::components::{AlphaMode, Described, Material, TextureSlot};
use jarvig_protocol::{AssetContent, AssetKind, AssetUuid, PropertyValue, TextureBinding, limits};

use crate::extras::Ours;
use crate::file::schema::{self, TextureInfo};
use crate::file::{Document, Int, Name};
use crate::output::{MatchHint, Output, fit_fields};
use crate::quantization::UvUnits;
use crate::report::{At, Result, quoted, refuse};
use crate::specular_glossiness;
use crate::texture::{Role, Textures};
use uv_sets::UvSources;

/// An imported material, as a primitive sees it.
#[derive(Clone, Copy)]
pub(crate) struct Surface {
    pub uuid: AssetUuid,
    pub uv_sources: UvSources,
    /// A bit for each of the mesh's sets of coordinates that a texture reads.
    pub uv_used: u32,
    /// What turns the first two sets into real coordinates.
    pub uv_units: UvUnits,
    /// The set that tangents follow, if it needs any.
    pub tangent_uv_set: Option<usize>,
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
        let surfaces = surfaces.collect::<Result<_>>()?;
        textures.warn_of_unused(json, &mut output.warnings);
        Ok(Self {
            surfaces,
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
                let surface = add(
                    place,
                    &name,
                    [&material; 2],
                    UvSources::default(),
                    plain,
                    output,
                )?;
                output.note_given_name(surface.uuid, &Name::default());
                Ok(*self.default.insert(surface))
            }
        }
    }
}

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
            None => {
                if json.extensions.specular_glossiness.is_some() {
                    let cause = "its specular-glossiness is left out, as it has a fallback";
                    output.warnings.add(&place, cause);
                }
                read_base(json)
            }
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
    let uv_sources = UvSources::choose(infos.into_iter().flatten().map(TextureInfo::uv_set));
    let mut bind = |info: Option<&TextureInfo>, role| -> Result<TextureSlot> {
        let Some(info) = info else { return Ok(None) };
        let texture = textures.asset(document, info.index, role, output);
        let mut binding = TextureBinding::new(texture.at(&place)?);
        match (uv_sources.renumber(info.uv_set().0), limits::VERTEX_SETS) {
            (set, limit) if set < limit => binding.uv_set = set as u8,
            (_, limit) => output.warnings.add(
                &place,
                format!("it reads texture coordinates past the limit of {limit} sets; the first stands in"),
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
    let released = as_released(json, &material);
    let exists = |info: &&TextureInfo| info.index.0 < document.json.textures.len();
    let left_out = extensions::read(json, &mut material, |info, role| {
        bind(Some(info).filter(exists), role)
    })?;
    for cause in left_out {
        output.warnings.add(&place, cause);
    }
    if material
        .textures()
        .into_iter()
        .flatten()
        .any(|slot| slot.uv_set > 1)
    {
        let cause = "it reads more than two sets of texture coordinates; in the views, the first stands in for the others";
        output.warnings.add(&place, cause);
    }

    let name = output.surface_name(json.name.get(), AssetKind::Material, index);
    let is_quantized = uv_sources.0.map(|set| {
        let attribute = format!("TEXCOORD_{set}");
        let accessors = (users.iter()).filter_map(|user| user.attributes.get(&attribute));
        let mut accessors = accessors.peekable();
        accessors.peek().is_some() && accessors.all(|&index| document.is_quantized(index))
    });
    let readings = [&material, &released];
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

/// What version 0.1.0 made of a material, given without its extensions. Worlds hold the hash of that,
/// by which an import knows that the file has not changed.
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
    let slots = [
        &mut released.base_color_texture,
        &mut released.metallic_roughness_texture,
        &mut released.normal_texture,
        &mut released.occlusion_texture,
        &mut released.emissive_texture,
    ];
    for slot in slots.into_iter().flatten().filter(|slot| slot.uv_set > 1) {
        slot.uv_set = 0;
    }
    Material {
        base_color: base.base_color,
        metallic: base.metallic,
        roughness: base.roughness,
        extras: String::new(),
        ..released
    }
}

/// The set of coordinates that a material's tangents follow, if it needs any.
fn tangent_uv_set(material: &Material) -> Option<usize> {
    let slots = [
        &material.normal_texture,
        &material.clearcoat_normal_texture,
        &material.anisotropy_texture,
    ];
    let set = slots
        .into_iter()
        .flatten()
        .next()
        .map(|slot| slot.uv_set.into());
    set.or((material.anisotropy > 0.0).then_some(0))
}

fn add(
    place: String,
    name: &str,
    [material, released]: [&Material; 2],
    uv_sources: UvSources,
    is_quantized: [bool; 2],
    output: &mut Output,
) -> Result<Surface> {
    let bindings = material.textures().into_iter().flatten();
    let mut fields = output.fit(&place, material)?.fields;
    let units = UvUnits::of(bindings, is_quantized);
    if units != UvUnits::default() {
        units.take_out_of(&mut fields);
        let material = Material::from_fields(&fields).unwrap_or_default();
        fields = output.fit(&place, &material)?.fields;
    }
    let uv_used = fields.iter().fold(0, |bits, (_, value)| match value {
        PropertyValue::Texture(Some(slot)) => bits | 1 << slot.uv_set,
        _ => bits,
    });
    let released = fit_fields(released, |_| {}).ok().map(|data| data.fields);
    let released = released.filter(|released| *released != fields);
    let hint = released.map(|released| MatchHint::Material { units, released });
    Ok(Surface {
        uuid: output.add_asset(place, name, AssetContent::Material(fields), hint)?,
        uv_units: units,
        uv_sources,
        uv_used,
        tangent_uv_set: tangent_uv_set(material),
    })
}
