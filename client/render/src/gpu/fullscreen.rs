//! Full-screen passes, which work out each pixel of their target from other textures.

use std::sync::OnceLock;

use wgpu::{BindingResource, BindingType, TextureFormat, TextureViewDimension};

use super::resources::{begin_pass, binding, resume_pass, slice};
use super::{Gpu, HDR_FORMAT};

/// A fragment shader over a whole target, compiled when it is first run.
pub(crate) struct FullscreenPass {
    gpu: Gpu,
    label: &'static str,
    source: String,
    format: TextureFormat,
    blend: Option<wgpu::BlendState>,
    layout: wgpu::BindGroupLayout,
    pipeline: OnceLock<wgpu::RenderPipeline>,
}

impl FullscreenPass {
    pub fn new(
        gpu: &Gpu,
        label: &'static str,
        source: &[&str],
        inputs: &[BindingType],
        format: TextureFormat,
    ) -> Self {
        Self {
            gpu: gpu.clone(),
            label,
            source: source.concat(),
            format,
            blend: None,
            layout: gpu.layout(label, wgpu::ShaderStages::FRAGMENT, inputs.iter().copied()),
            pipeline: OnceLock::new(),
        }
    }

    /// Blends it with what its target holds.
    pub fn blended(mut self, blend: wgpu::BlendState) -> Self {
        self.blend = Some(blend);
        self
    }

    pub fn run<'a>(
        &self,
        encoder: &mut wgpu::CommandEncoder,
        inputs: impl IntoIterator<Item = BindingResource<'a>>,
        target: &wgpu::TextureView,
    ) {
        let mut pass = match self.blend {
            Some(_) => resume_pass(encoder, self.label, target),
            None => begin_pass(encoder, self.label, Some((target, None)), None),
        };
        pass.set_pipeline(self.pipeline.get_or_init(|| self.compile()));
        pass.set_bind_group(0, &self.gpu.bind(&self.layout, inputs), &[]);
        pass.draw(0..3, 0..1);
    }

    fn compile(&self) -> wgpu::RenderPipeline {
        let source = [include_str!("../shaders/fullscreen.wgsl"), &self.source];
        let module = &self.gpu.shader(self.label, &source);
        let descriptor = wgpu::RenderPipelineDescriptor {
            label: Some(self.label),
            layout: Some(&self.gpu.pipeline_layout(&[Some(&self.layout)])),
            vertex: wgpu::VertexState {
                module,
                entry_point: Some("vertex"),
                compilation_options: Default::default(),
                buffers: &[],
            },
            primitive: Default::default(),
            depth_stencil: None,
            multisample: Default::default(),
            fragment: Some(wgpu::FragmentState {
                module,
                entry_point: Some("fragment"),
                compilation_options: Default::default(),
                targets: &[Some(wgpu::ColorTargetState {
                    blend: self.blend,
                    ..self.format.into()
                })],
            }),
            multiview_mask: None,
            cache: None,
        };
        self.gpu.device.create_render_pipeline(&descriptor)
    }
}

/// Makes the mip levels of images and of probe captures.
pub(crate) struct Mipmapper {
    passes: [FullscreenPass; 3],
    sampler: wgpu::Sampler,
}

impl Mipmapper {
    pub fn new(gpu: &Gpu) -> Self {
        let source = include_str!("../shaders/mip.wgsl");
        let inputs = [binding::texture(TextureViewDimension::D2), binding::SAMPLER];
        let formats = [
            TextureFormat::Rgba8UnormSrgb,
            TextureFormat::Rgba8Unorm,
            HDR_FORMAT,
        ];
        Self {
            passes: formats
                .map(|format| FullscreenPass::new(gpu, "mip", &[source], &inputs, format)),
            sampler: gpu.smooth_sampler(),
        }
    }

    /// Works out every level of a layer from its first.
    pub fn fill_levels(
        &self,
        encoder: &mut wgpu::CommandEncoder,
        texture: &wgpu::Texture,
        layer: u32,
    ) {
        for level in 1..texture.mip_level_count() {
            let [larger, smaller] = [level - 1, level].map(|level| slice(texture, layer, level));
            self.stretch(encoder, &larger, &smaller);
        }
    }

    /// Fills `target` with `source`, whatever their sizes.
    pub fn stretch(
        &self,
        encoder: &mut wgpu::CommandEncoder,
        source: &wgpu::TextureView,
        target: &wgpu::TextureView,
    ) {
        let format = target.texture().format();
        let pass = self.passes.iter().find(|it| it.format == format);
        let inputs = [
            BindingResource::TextureView(source),
            BindingResource::Sampler(&self.sampler),
        ];
        (pass.expect("pictures have one of three formats")).run(encoder, inputs, target);
    }
}
