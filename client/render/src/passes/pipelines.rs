//! The pipelines that draw the scene. Each is compiled when a draw first needs it.

use foldhash::HashMap;
use jarvig_protocol::components::AlphaMode;
use wgpu::{ShaderStages, TextureViewDimension};

use super::lighting::LIGHTING_BINDINGS;
use super::{DEPTH_FORMAT, ID_FORMAT, OUTPUT_FORMAT, Samples};
use crate::Gpu;
use crate::assets::VERTEX_LAYOUT;
use crate::gpu::HDR_FORMAT;
use crate::gpu::resources::binding::{SAMPLER, STORAGE, UNIFORM, texture};
use crate::scene::{Draw, Entry, TextureUse, Variant};

/// What a pass wants to know about surfaces.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Phase {
    Depth(Samples),
    Color(Samples),
    Shadow,
    Pick,
    /// All of an outlined instance.
    Silhouette(Samples),
    /// The part of it that nothing hides.
    SeenSilhouette(Samples),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct PipelineKey {
    phase: Phase,
    variant: Variant,
    mirrored: bool,
}

impl PipelineKey {
    /// Leaves out what makes no difference in the phase, so that more draws share a pipeline.
    pub fn of(phase: Phase, draw: &Draw) -> Self {
        let (mut variant, mut mirrored) = (draw.material.variant, draw.mirrored);
        if !matches!(phase, Phase::Color(_)) {
            variant.textures = match variant.alpha_mode {
                AlphaMode::Opaque => TextureUse::None,
                AlphaMode::Mask | AlphaMode::Blend => TextureUse::BaseColor,
            };
            // A wall with one face blocks light from either side.
            variant.two_sided |= matches!(phase, Phase::Shadow | Phase::Silhouette(_));
            mirrored &= !variant.two_sided;
        }
        Self {
            phase,
            variant,
            mirrored,
        }
    }
}

/// The slot and the label of each instance, from the list that culling or sorting made.
const ENTRY_LAYOUT: wgpu::VertexBufferLayout<'static> = wgpu::VertexBufferLayout {
    array_stride: size_of::<Entry>() as u64,
    step_mode: wgpu::VertexStepMode::Instance,
    attributes: &wgpu::vertex_attr_array![5 => Uint32, 6 => Uint32],
};

pub(super) struct Pipelines {
    gpu: Gpu,
    pub eye_layout: wgpu::BindGroupLayout,
    pub material_layout: wgpu::BindGroupLayout,
    /// The eye's bindings, and then those of the lighting.
    pub lighting_layout: wgpu::BindGroupLayout,
    skies: HashMap<Samples, wgpu::RenderPipeline>,
    depth_clear: Option<wgpu::RenderPipeline>,
    color: (wgpu::ShaderModule, wgpu::PipelineLayout),
    coverage: (wgpu::ShaderModule, wgpu::PipelineLayout),
    compiled: HashMap<PipelineKey, wgpu::RenderPipeline>,
}

impl Pipelines {
    pub fn new(gpu: &Gpu) -> Self {
        let eye = [UNIFORM, STORAGE];
        let eye_layout = gpu.layout("eye", ShaderStages::VERTEX, eye);
        let textures = [[texture(TextureViewDimension::D2), SAMPLER]; 5];
        let material = [&[UNIFORM], textures.as_flattened()].concat();
        let material_layout = gpu.layout("material", ShaderStages::FRAGMENT, material);
        let lighting_layout = gpu.layout_per_stage(
            "lighting",
            (eye.map(|ty| (ShaderStages::VERTEX_FRAGMENT, ty))
                .into_iter())
            .chain(LIGHTING_BINDINGS.map(|ty| (ShaderStages::FRAGMENT, ty))),
        );

        let common = concat!(
            include_str!("../shaders/eye.wgsl"),
            include_str!("../shaders/common.wgsl")
        );
        let material = include_str!("../shaders/material.wgsl");
        let lighting = concat!(
            include_str!("../shaders/surface.wgsl"),
            include_str!("../shaders/clusters.wgsl"),
            include_str!("../shaders/shadow.wgsl"),
            include_str!("../shaders/lighting.wgsl")
        );
        let color = include_str!("../shaders/color.wgsl");
        let coverage = include_str!("../shaders/coverage.wgsl");
        let color = gpu.shader("color", &[common, material, lighting, color]);
        let coverage = gpu.shader("coverage", &[common, material, coverage]);

        // The material comes last so that the sky's layout has no gap, across which lavapipe
        // loses its bindings.
        let with_material = |first| gpu.pipeline_layout(&[Some(first), Some(&material_layout)]);
        Self {
            gpu: gpu.clone(),
            skies: HashMap::default(),
            depth_clear: None,
            color: (color, with_material(&lighting_layout)),
            coverage: (coverage, with_material(&eye_layout)),
            eye_layout,
            material_layout,
            lighting_layout,
            compiled: HashMap::default(),
        }
    }

    pub fn sky(&mut self, samples: Samples) -> &wgpu::RenderPipeline {
        self.skies.entry(samples).or_insert_with(|| {
            let layout = self.gpu.pipeline_layout(&[Some(&self.lighting_layout)]);
            sky(&self.gpu, &self.color.0, &layout, samples)
        })
    }

    /// Clears the part of a shadow map within the scissors.
    pub fn depth_clear(&mut self) -> &wgpu::RenderPipeline {
        (self.depth_clear).get_or_insert_with(|| depth_clear(&self.gpu, &self.coverage.0))
    }

    pub fn get(&mut self, key: PipelineKey) -> &wgpu::RenderPipeline {
        let (module, layout) = match key.phase {
            Phase::Color(_) => &self.color,
            _ => &self.coverage,
        };
        (self.compiled.entry(key)).or_insert_with(|| surfaces(&self.gpu, module, layout, key))
    }
}

fn depth_test(write: bool) -> wgpu::DepthStencilState {
    wgpu::DepthStencilState {
        format: DEPTH_FORMAT,
        depth_write_enabled: Some(write),
        depth_compare: Some(wgpu::CompareFunction::GreaterEqual),
        stencil: Default::default(),
        bias: Default::default(),
    }
}

fn surfaces(
    gpu: &Gpu,
    module: &wgpu::ShaderModule,
    layout: &wgpu::PipelineLayout,
    key: PipelineKey,
) -> wgpu::RenderPipeline {
    let Variant {
        alpha_mode,
        two_sided,
        textures,
    } = key.variant;
    let lit = matches!(key.phase, Phase::Color(_));
    let blended = lit && alpha_mode == AlphaMode::Blend;
    let outlined = matches!(key.phase, Phase::Silhouette(_) | Phase::SeenSilhouette(_));
    let mut depth = depth_test(!lit && !outlined);
    let holes = (alpha_mode != AlphaMode::Opaque).then_some("cut_holes");
    let (entry, format, samples) = match key.phase {
        Phase::Depth(samples) => (holes, None, samples),
        Phase::Color(samples) => (Some("fragment"), Some(HDR_FORMAT), samples),
        Phase::Shadow => (holes, None, Samples::One),
        Phase::Pick => (Some("pick"), Some(ID_FORMAT), Samples::One),
        Phase::Silhouette(samples) => {
            depth.depth_compare = Some(wgpu::CompareFunction::Always);
            (Some("silhouette"), Some(OUTPUT_FORMAT), samples)
        }
        Phase::SeenSilhouette(samples) => (Some("seen_silhouette"), Some(OUTPUT_FORMAT), samples),
    };
    let vertex = match entry {
        None => "bare_vertex",
        Some(_) if outlined => "outlined_vertex",
        Some(_) => "vertex",
    };
    let target = format.map(|format| {
        Some(wgpu::ColorTargetState {
            blend: blended.then_some(wgpu::BlendState::ALPHA_BLENDING),
            ..format.into()
        })
    });
    let options = wgpu::PipelineCompilationOptions {
        constants: &[
            ("TEXTURES", f64::from(textures as u8)),
            ("ALPHA_MODE", f64::from(alpha_mode as u8)),
            ("DRAFT", f64::from(samples == Samples::One)),
        ],
        ..Default::default()
    };
    let descriptor = wgpu::RenderPipelineDescriptor {
        label: Some(&format!("{key:?}")),
        layout: Some(layout),
        vertex: wgpu::VertexState {
            module,
            entry_point: Some(vertex),
            compilation_options: options.clone(),
            buffers: &[Some(VERTEX_LAYOUT), Some(ENTRY_LAYOUT)],
        },
        primitive: wgpu::PrimitiveState {
            front_face: match key.mirrored {
                false => wgpu::FrontFace::Ccw,
                true => wgpu::FrontFace::Cw,
            },
            cull_mode: (!two_sided).then_some(wgpu::Face::Back),
            ..Default::default()
        },
        depth_stencil: Some(depth),
        multisample: wgpu::MultisampleState {
            count: samples.count(),
            ..Default::default()
        },
        fragment: entry.map(|entry| wgpu::FragmentState {
            module,
            entry_point: Some(entry),
            compilation_options: options,
            targets: target.as_slice(),
        }),
        multiview_mask: None,
        cache: None,
    };
    gpu.device.create_render_pipeline(&descriptor)
}

fn sky(
    gpu: &Gpu,
    module: &wgpu::ShaderModule,
    layout: &wgpu::PipelineLayout,
    samples: Samples,
) -> wgpu::RenderPipeline {
    let descriptor = wgpu::RenderPipelineDescriptor {
        label: Some("sky"),
        layout: Some(layout),
        vertex: wgpu::VertexState {
            module,
            entry_point: Some("sky_vertex"),
            compilation_options: Default::default(),
            buffers: &[],
        },
        primitive: Default::default(),
        depth_stencil: Some(depth_test(false)),
        multisample: wgpu::MultisampleState {
            count: samples.count(),
            ..Default::default()
        },
        fragment: Some(wgpu::FragmentState {
            module,
            entry_point: Some("sky_fragment"),
            compilation_options: Default::default(),
            targets: &[Some(HDR_FORMAT.into())],
        }),
        multiview_mask: None,
        cache: None,
    };
    gpu.device.create_render_pipeline(&descriptor)
}

fn depth_clear(gpu: &Gpu, module: &wgpu::ShaderModule) -> wgpu::RenderPipeline {
    let descriptor = wgpu::RenderPipelineDescriptor {
        label: Some("eraser"),
        layout: Some(&gpu.pipeline_layout(&[])),
        vertex: wgpu::VertexState {
            module,
            entry_point: Some("far_vertex"),
            compilation_options: Default::default(),
            buffers: &[],
        },
        primitive: Default::default(),
        depth_stencil: Some(wgpu::DepthStencilState {
            depth_compare: Some(wgpu::CompareFunction::Always),
            ..depth_test(true)
        }),
        multisample: Default::default(),
        fragment: None,
        multiview_mask: None,
        cache: None,
    };
    gpu.device.create_render_pipeline(&descriptor)
}
