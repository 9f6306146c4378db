//! Compute shaders.

use std::sync::OnceLock;

use wgpu::{BindingResource, BindingType};

use super::Gpu;

/// The most items that one dispatch covers on every device.
pub(crate) const MAX_THREADS: usize = 256 * 65_535;

/// One entry point with one bind group, compiled when it is first run.
pub(crate) struct Kernel {
    gpu: Gpu,
    entry: &'static str,
    source: String,
    layout: wgpu::BindGroupLayout,
    pipeline: OnceLock<wgpu::ComputePipeline>,
}

impl Kernel {
    pub fn new(gpu: &Gpu, entry: &'static str, source: &[&str], inputs: &[BindingType]) -> Self {
        Self {
            gpu: gpu.clone(),
            entry,
            source: source.concat(),
            layout: gpu.layout(entry, wgpu::ShaderStages::COMPUTE, inputs.iter().copied()),
            pipeline: OnceLock::new(),
        }
    }

    pub fn bind<'a>(
        &self,
        inputs: impl IntoIterator<Item = BindingResource<'a>>,
    ) -> wgpu::BindGroup {
        self.gpu.bind(&self.layout, inputs)
    }

    /// Runs it in a row of workgroups.
    pub fn run<'a>(
        &self,
        pass: &mut wgpu::ComputePass<'_>,
        inputs: impl IntoIterator<Item = BindingResource<'a>>,
        workgroups: usize,
    ) {
        self.run_bound(pass, &self.bind(inputs), [workgroups as u32, 1]);
    }

    pub fn run_bound(
        &self,
        pass: &mut wgpu::ComputePass<'_>,
        inputs: &wgpu::BindGroup,
        [columns, rows]: [u32; 2],
    ) {
        pass.set_pipeline(self.pipeline.get_or_init(|| self.compile()));
        pass.set_bind_group(0, inputs, &[]);
        pass.dispatch_workgroups(columns, rows, 1);
    }

    fn compile(&self) -> wgpu::ComputePipeline {
        let descriptor = wgpu::ComputePipelineDescriptor {
            label: Some(self.entry),
            layout: Some(&self.gpu.pipeline_layout(&[Some(&self.layout)])),
            module: &self.gpu.shader(self.entry, &[&self.source]),
            entry_point: Some(self.entry),
            compilation_options: Default::default(),
            cache: None,
        };
        self.gpu.device.create_compute_pipeline(&descriptor)
    }
}
