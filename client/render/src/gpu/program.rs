//! Shader modules, and the pipelines that are made from them.

use std::sync::Mutex;

use foldhash::HashMap;
use jarvig_platform::lock;
use wgpu::{BindGroupLayout, BindingType, ColorTargetState, ShaderStages};

use super::Gpu;
use super::binding::Input;
use crate::shaders::{FOUR_SAMPLES, FULLSCREEN, ONE_SAMPLE, Shader};

/// A shader's name, whether it reads a multisampled texture, and what it draws into.
type Variant = (&'static str, bool, Option<ColorTargetState>);
pub(super) type PipelineCache<P> = Mutex<HashMap<Variant, (P, BindGroupLayout)>>;

/// A shader module, and the bind groups that its pipelines take.
pub(crate) struct Program {
    pub label: &'static str,
    pub module: wgpu::ShaderModule,
    pub layout: wgpu::PipelineLayout,
}

impl Program {
    /// Describes a render pipeline with no vertex buffers, no depth and one sample.
    pub fn descriptor<'a>(
        &'a self,
        vertex: &'a str,
        fragment: Option<&'a str>,
        targets: &'a [Option<ColorTargetState>],
    ) -> wgpu::RenderPipelineDescriptor<'a> {
        wgpu::RenderPipelineDescriptor {
            label: Some(self.label),
            layout: Some(&self.layout),
            vertex: wgpu::VertexState {
                module: &self.module,
                entry_point: Some(vertex),
                compilation_options: Default::default(),
                buffers: &[],
            },
            primitive: Default::default(),
            depth_stencil: None,
            multisample: Default::default(),
            fragment: fragment.map(|entry| wgpu::FragmentState {
                module: &self.module,
                entry_point: Some(entry),
                compilation_options: Default::default(),
                targets,
            }),
            multiview_mask: None,
            cache: None,
        }
    }
}

impl Gpu {
    pub(crate) fn shader(&self, label: &str, parts: &[&str]) -> wgpu::ShaderModule {
        let descriptor = wgpu::ShaderModuleDescriptor {
            label: Some(label),
            source: wgpu::ShaderSource::Wgsl(parts.concat().into()),
        };
        self.device.create_shader_module(descriptor)
    }

    pub(crate) fn program(
        &self,
        label: &'static str,
        module: wgpu::ShaderModule,
        groups: &[Option<&BindGroupLayout>],
    ) -> Program {
        let descriptor = wgpu::PipelineLayoutDescriptor {
            bind_group_layouts: groups,
            ..Default::default()
        };
        let layout = self.device.create_pipeline_layout(&descriptor);
        Program {
            label,
            module,
            layout,
        }
    }

    /// The pipeline of a shader with one bind group, and that group. It is compiled on first use,
    /// with the layout of `inputs`. Without a `target` it is a compute shader.
    pub(super) fn bind_shader<P: Clone>(
        &self,
        cache: &PipelineCache<P>,
        Shader(name, source): Shader,
        inputs: &[Input<'_>],
        target: Option<ColorTargetState>,
        compile: impl FnOnce(&Program) -> P,
    ) -> (P, wgpu::BindGroup) {
        let types = inputs.iter().map(|(ty, _)| *ty);
        let is_multisampled =
            |ty| matches!(ty, BindingType::Texture { multisampled, .. } if multisampled);
        let multisampled = types.clone().any(is_multisampled);
        let (stage, vertex) = match target {
            Some(_) => (ShaderStages::FRAGMENT, FULLSCREEN),
            None => (ShaderStages::COMPUTE, ""),
        };
        let first_use = || {
            let samples = if multisampled {
                FOUR_SAMPLES
            } else {
                ONE_SAMPLE
            };
            let module = self.shader(name, &[&[vertex, samples], source].concat());
            let layout = self.layout(name, types.map(|ty| (stage, ty)));
            let program = self.program(name, module, &[Some(&layout)]);
            (compile(&program), layout)
        };
        let (mut cache, variant) = (lock(cache), (name, multisampled, target));
        let (pipeline, layout) = cache.entry(variant).or_insert_with(first_use);
        let resources = inputs.iter().map(|(_, resource)| resource.clone());
        (pipeline.clone(), self.bind(layout, resources))
    }
}
