//! The pipelines that draw the scene. Each is compiled when a draw first needs it.

use foldhash::HashMap;
use jarvig_protocol::components::AlphaMode;
use wgpu::{CompareFunction, ShaderStages, TextureViewDimension};

use super::lighting::LIGHTING_BINDINGS;
use super::{DEPTH_FORMAT, ID_FORMAT, OUTPUT_FORMAT, Samples};
use crate::Gpu;
use crate::assets::VERTEX_LAYOUT;
use crate::gpu::HDR_FORMAT;
use crate::gpu::binding::{FILTERED, SAMPLER, STORAGE, UNIFORM, texture};
use crate::gpu::program::Program;
use crate::scene::{Draw, Entry, TextureUse, Variant};
use crate::shaders::{COLOR, COVERAGE};

/// What a pass wants to know about surfaces.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Phase {
    Depth(Samples),
    Color(Samples),
    /// The edges of triangles, over the colour.
    Edges(Samples),
    /// The back faces that a section uncovers.
    Caps(Samples),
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
    color: Program,
    coverage: Program,
    /// That of the pass that is being recorded.
    pub style: Style,
    compiled: HashMap<(PipelineKey, Style), wgpu::RenderPipeline>,
}

/// What an editor's settings ask of every pipeline of a pass.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(super) struct Style {
    pub is_plain: bool,
    pub has_section: bool,
}

impl Pipelines {
    pub fn new(gpu: &Gpu) -> Self {
        let eye = |stages| [UNIFORM, STORAGE].map(|ty| (stages, ty));
        let fragment = |ty| (ShaderStages::FRAGMENT, ty);
        let eye_layout = gpu.layout("eye", eye(ShaderStages::VERTEX));
        let textures = [[texture(FILTERED, TextureViewDimension::D2), SAMPLER]; 5];
        let material = [(ShaderStages::VERTEX_FRAGMENT, UNIFORM)].into_iter();
        let material = material.chain(textures.into_iter().flatten().map(fragment));
        let material_layout = gpu.layout("material", material);
        let lighting = eye(ShaderStages::VERTEX_FRAGMENT).into_iter();
        let lighting = lighting.chain(LIGHTING_BINDINGS.map(fragment));
        let lighting_layout = gpu.layout("lighting", lighting);

        // The material comes last so that the sky's layout has no gap, across which lavapipe
        // loses its bindings.
        let program = |label, source, first| {
            let groups = [Some(first), Some(&material_layout)];
            gpu.program(label, gpu.shader(label, source), &groups)
        };
        Self {
            gpu: gpu.clone(),
            skies: HashMap::default(),
            depth_clear: None,
            color: program("colour", COLOR, &lighting_layout),
            coverage: program("coverage", COVERAGE, &eye_layout),
            eye_layout,
            material_layout,
            lighting_layout,
            style: Style::default(),
            compiled: HashMap::default(),
        }
    }

    pub fn sky(&mut self, samples: Samples) -> &wgpu::RenderPipeline {
        self.skies.entry(samples).or_insert_with(|| {
            let (groups, targets) = ([Some(&self.lighting_layout)], [Some(HDR_FORMAT.into())]);
            let program = self.gpu.program("sky", self.color.module.clone(), &groups);
            let mut descriptor = program.descriptor("sky_vertex", Some("sky_fragment"), &targets);
            descriptor.depth_stencil = Some(depth_test(CompareFunction::GreaterEqual, false));
            descriptor.multisample.count = samples as u32;
            self.gpu.device.create_render_pipeline(&descriptor)
        })
    }

    /// Clears the part of a shadow map within the scissors.
    pub fn depth_clear(&mut self) -> &wgpu::RenderPipeline {
        self.depth_clear.get_or_insert_with(|| {
            let program = (self.gpu).program("depth clear", self.coverage.module.clone(), &[]);
            let mut descriptor = program.descriptor("far_vertex", None, &[]);
            descriptor.depth_stencil = Some(depth_test(CompareFunction::Always, true));
            self.gpu.device.create_render_pipeline(&descriptor)
        })
    }

    pub fn get(&mut self, key: PipelineKey) -> &wgpu::RenderPipeline {
        let program = match key.phase {
            Phase::Color(_) | Phase::Edges(_) | Phase::Caps(_) => &self.color,
            _ => &self.coverage,
        };
        let is_plain = self.style.is_plain && matches!(key.phase, Phase::Color(_));
        let style = Style {
            is_plain,
            ..self.style
        };
        (self.compiled.entry((key, style)))
            .or_insert_with(|| surfaces(&self.gpu, program, key, style))
    }
}

fn depth_test(compare: CompareFunction, write: bool) -> wgpu::DepthStencilState {
    wgpu::DepthStencilState {
        format: DEPTH_FORMAT,
        depth_write_enabled: Some(write),
        depth_compare: Some(compare),
        stencil: Default::default(),
        bias: Default::default(),
    }
}

fn surfaces(gpu: &Gpu, program: &Program, key: PipelineKey, style: Style) -> wgpu::RenderPipeline {
    let (variant, alpha_mode) = (key.variant, key.variant.alpha_mode);
    let lit = matches!(key.phase, Phase::Color(_));
    let blended = lit && (alpha_mode == AlphaMode::Blend || variant.is_layer);
    let outlined = matches!(key.phase, Phase::Silhouette(_) | Phase::SeenSilhouette(_));
    let compare = match key.phase {
        Phase::Silhouette(_) => CompareFunction::Always,
        _ => CompareFunction::GreaterEqual,
    };
    let holes = (alpha_mode != AlphaMode::Opaque || style.has_section).then_some("cut_holes");
    let (entry, format, samples) = match key.phase {
        Phase::Depth(samples) => (holes, None, samples),
        Phase::Color(samples) => (Some("fragment"), Some(HDR_FORMAT), samples),
        Phase::Edges(samples) => (Some("edge_fragment"), Some(HDR_FORMAT), samples),
        Phase::Caps(samples) => (Some("cap_fragment"), Some(HDR_FORMAT), samples),
        Phase::Shadow => (holes, None, Samples::One),
        Phase::Pick => (Some("pick"), Some(ID_FORMAT), Samples::One),
        Phase::Silhouette(samples) => (Some("silhouette"), Some(OUTPUT_FORMAT), samples),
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
    let constants = [
        ("TEXTURES", f64::from(variant.textures as u8)),
        ("ALPHA_MODE", f64::from(alpha_mode as u8)),
        ("DRAFT", f64::from(samples == Samples::One)),
        ("SECTION", f64::from(style.has_section)),
        ("PLAIN", f64::from(style.is_plain)),
        ("LAYER", f64::from(variant.is_layer)),
    ];
    let label = format!("{key:?}");
    let mut descriptor = program.descriptor(vertex, entry, target.as_slice());
    descriptor.label = Some(&label);
    descriptor.vertex.buffers = &[Some(VERTEX_LAYOUT), Some(ENTRY_LAYOUT)];
    descriptor.vertex.compilation_options.constants = &constants;
    if let Some(fragment) = &mut descriptor.fragment {
        fragment.compilation_options.constants = &constants;
    }
    if key.mirrored {
        descriptor.primitive.front_face = wgpu::FrontFace::Cw;
    }
    descriptor.primitive.cull_mode = (!variant.two_sided).then_some(wgpu::Face::Back);
    let mut depth = depth_test(
        compare,
        matches!(key.phase, Phase::Depth(_) | Phase::Shadow | Phase::Pick),
    );
    match key.phase {
        Phase::Edges(_) => descriptor.primitive.polygon_mode = wgpu::PolygonMode::Line,
        Phase::Caps(_) => descriptor.primitive.cull_mode = Some(wgpu::Face::Front),
        _ => {}
    }
    // Each lies in the plane of a surface that has been drawn, and must win.
    (depth.bias.constant, depth.bias.slope_scale) = match key.phase {
        Phase::Edges(_) => (64, 1.0),
        Phase::Caps(_) => (256, 0.05),
        _ => (0, 0.0),
    };
    descriptor.depth_stencil = Some(depth);
    descriptor.multisample.count = samples as u32;
    gpu.device.create_render_pipeline(&descriptor)
}
