//! Materials as bind groups, keyed by their content.

use std::sync::Arc;

use bytemuck::{Pod, Zeroable};
use foldhash::HashMap;
use jarvig_protocol::components::{AlphaMode, Material};
use jarvig_protocol::snapshot::RenderSceneSnapshot;
use jarvig_protocol::{Filter, Sampler, TextureBinding, Wrap};
use wgpu::BindingResource;

use super::digest;
use crate::Gpu;
use crate::assets::{AssetUsage, Assets, Residency};
use crate::gpu::resources::TextureShape;

const BASE_COLOR: usize = 0;
const NORMAL: usize = 2;
const EMISSIVE: usize = 4;

/// What a material asks of a pipeline.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Variant {
    pub alpha_mode: AlphaMode,
    pub two_sided: bool,
    pub textures: TextureUse,
    /// Whether it is blended over a terrain by its weights.
    pub is_layer: bool,
}

/// Three steps rather than 32 combinations keep the pipelines few.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum TextureUse {
    None,
    BaseColor,
    All,
}

pub(crate) struct GpuMaterial {
    pub bind_group: wgpu::BindGroup,
    pub variant: Variant,
    /// The slot of a terrain that it is painted in.
    pub layer: Option<usize>,
    /// Covers the material as authored, whether or not its textures have arrived.
    pub digest: u64,
    /// Covers what decides where the material has holes just now.
    pub holes_digest: u64,
}

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct MaterialUniform {
    base_color: [f32; 4],
    emissive: [f32; 3],
    unlit: u32,
    metallic: f32,
    roughness: f32,
    normal_scale: f32,
    occlusion_strength: f32,
    alpha_cutoff: f32,
    layer: u32,
    padding: [u32; 2],
    placements: [[[f32; 4]; 3]; 5],
}

type Textures = [(wgpu::TextureView, Sampler); 5];

pub(super) struct Materials {
    gpu: Gpu,
    layout: wgpu::BindGroupLayout,
    /// By digest, and by the textures that are bound, which change as they arrive.
    built: HashMap<(u64, Textures), Arc<GpuMaterial>>,
    samplers: HashMap<Sampler, wgpu::Sampler>,
    white: wgpu::TextureView,
    placeholder: wgpu::TextureView,
}

impl Materials {
    pub fn new(gpu: &Gpu, layout: &wgpu::BindGroupLayout) -> Self {
        let shape = TextureShape::flat([1, 1], wgpu::TextureFormat::Rgba8Unorm);
        let pixel = |rgba: [u8; 4]| gpu.upload("plain colour", shape, &rgba);
        Self {
            gpu: gpu.clone(),
            layout: layout.clone(),
            built: HashMap::default(),
            samplers: HashMap::default(),
            white: pixel([255; 4]),
            placeholder: pixel([255, 0, 255, 255]),
        }
    }

    /// Drops the materials that no draw holds.
    pub fn release_unused(&mut self) {
        (self.built).retain(|_, material| Arc::strong_count(material) > 1);
    }

    /// The material with those of its textures that have arrived. It asks for the others.
    pub fn resolve(
        &mut self,
        material: &Material,
        layer: Option<usize>,
        snapshot: &RenderSceneSnapshot,
        assets: &mut Assets,
    ) -> Arc<GpuMaterial> {
        let mut bindings = material.textures();
        if material.unlit {
            bindings[BASE_COLOR + 1..].fill(None);
        }
        let mut uniform = uniform(material, &bindings);
        uniform.layer = layer.unwrap_or(0) as u32;
        let records = bindings.map(|binding| snapshot.texture(binding?.texture));
        let variant = Variant {
            alpha_mode: material.alpha_mode,
            two_sided: material.two_sided,
            is_layer: layer.is_some(),
            textures: match bindings.iter().rposition(Option::is_some) {
                None => TextureUse::None,
                Some(BASE_COLOR) => TextureUse::BaseColor,
                Some(_) => TextureUse::All,
            },
        };
        let images = records.map(|record| record.map(|record| (record.blob, record.sampler)));
        let authored = digest((bytemuck::bytes_of(&uniform), variant, images));

        let textures: Textures = std::array::from_fn(|slot| {
            let usage = match slot {
                BASE_COLOR | EMISSIVE => AssetUsage::Color,
                _ => AssetUsage::Data,
            };
            let found = records[slot].map(|image| assets.want((image.blob, usage), &image.name));
            let view = match found {
                Some(Residency::Texture(view)) => view,
                Some(Residency::Failed) if slot == BASE_COLOR => &self.placeholder,
                _ => &self.white,
            };
            let sampler = records[slot].map(|record| record.sampler);
            (view.clone(), sampler.unwrap_or_default())
        });
        // White is neutral in every slot but these two.
        if textures[NORMAL].0 == self.white {
            uniform.normal_scale = 0.0;
        }
        if textures[EMISSIVE].0 == self.white && bindings[EMISSIVE].is_some() {
            uniform.emissive = [0.0; 3];
        }

        let key = (authored, textures);
        if let Some(built) = self.built.get(&key) {
            return built.clone();
        }
        let built = Arc::new(GpuMaterial {
            bind_group: self.bind(uniform, &key.1),
            variant,
            layer,
            digest: authored,
            holes_digest: match material.alpha_mode {
                AlphaMode::Opaque => 0,
                AlphaMode::Mask | AlphaMode::Blend => digest(&key),
            },
        });
        self.built.insert(key, built.clone());
        built
    }

    fn bind(&mut self, uniform: MaterialUniform, textures: &Textures) -> wgpu::BindGroup {
        let gpu = &self.gpu;
        for &(_, wanted) in textures {
            (self.samplers.entry(wanted)).or_insert_with(|| sampler(gpu, wanted));
        }
        let buffer = gpu.buffer_of("material", &[uniform], wgpu::BufferUsages::UNIFORM);
        let pairs = textures.iter().flat_map(|(view, wanted)| {
            let sampler = BindingResource::Sampler(&self.samplers[wanted]);
            [BindingResource::TextureView(view), sampler]
        });
        let resources = [buffer.as_entire_binding()].into_iter().chain(pairs);
        gpu.bind(&self.layout, resources)
    }
}

fn uniform(material: &Material, bindings: &[Option<&TextureBinding>; 5]) -> MaterialUniform {
    MaterialUniform {
        base_color: material.base_color.map(|x| x as f32),
        emissive: (material.emissive).map(|x| (x * material.emissive_strength) as f32),
        unlit: material.unlit.into(),
        metallic: material.metallic as f32,
        roughness: material.roughness as f32,
        normal_scale: material.normal_scale as f32,
        occlusion_strength: material.occlusion_strength as f32,
        alpha_cutoff: material.alpha_cutoff as f32,
        layer: 0,
        padding: [0; 2],
        placements: bindings.map(|binding| binding.map(placement).unwrap_or_default()),
    }
}

fn placement(binding: &TextureBinding) -> [[f32; 4]; 3] {
    let (sin, cos) = binding.rotation.sin_cos();
    let ([width, height], [x, y]) = (binding.scale, binding.offset);
    let row = |u, v| match binding.uv_set {
        1 => [0.0, 0.0, u, v],
        _ => [u, v, 0.0, 0.0],
    };
    let u = row(cos * width, sin * height);
    let v = row(-sin * width, cos * height);
    [u, v, [x, y, 0.0, 0.0]].map(|row| row.map(|x| x as f32))
}

fn sampler(gpu: &Gpu, wanted: Sampler) -> wgpu::Sampler {
    let address = |wrap| match wrap {
        Wrap::Repeat => wgpu::AddressMode::Repeat,
        Wrap::Mirror => wgpu::AddressMode::MirrorRepeat,
        Wrap::Clamp => wgpu::AddressMode::ClampToEdge,
    };
    let filter = |filter| match filter {
        Filter::Linear => wgpu::FilterMode::Linear,
        Filter::Nearest => wgpu::FilterMode::Nearest,
    };
    let (minify, mipmaps) = wanted.minify.filters();
    // wgpu allows anisotropy only where every filter is linear.
    let is_smooth = [Some(wanted.magnify), Some(minify), mipmaps] == [Some(Filter::Linear); 3];
    gpu.device.create_sampler(&wgpu::SamplerDescriptor {
        address_mode_u: address(wanted.wrap_u),
        address_mode_v: address(wanted.wrap_v),
        mag_filter: filter(wanted.magnify),
        min_filter: filter(minify),
        mipmap_filter: match mipmaps {
            Some(Filter::Linear) => wgpu::MipmapFilterMode::Linear,
            _ => wgpu::MipmapFilterMode::Nearest,
        },
        // Below a half, the nearest mipmap is the first. At 0, `min_filter` would never apply.
        lod_max_clamp: if mipmaps.is_some() { 32.0 } else { 0.25 },
        anisotropy_clamp: if is_smooth { 16 } else { 1 },
        ..Default::default()
    })
}
