//! Compute shaders.

use super::Gpu;
use super::binding::Input;
use crate::shaders::Shader;

/// The most items that one dispatch covers on every device.
pub(crate) const MAX_THREADS: usize = 256 * 65_535;

/// A compute shader, bound to its inputs.
pub(crate) struct Kernel(wgpu::ComputePipeline, wgpu::BindGroup);

impl Kernel {
    pub fn new(gpu: &Gpu, shader: Shader, inputs: &[Input<'_>]) -> Self {
        let (pipeline, group) =
            gpu.bind_shader(&gpu.shared.kernels, shader, inputs, None, |program| {
                let descriptor = wgpu::ComputePipelineDescriptor {
                    label: Some(program.label),
                    layout: Some(&program.layout),
                    module: &program.module,
                    entry_point: Some(program.label),
                    compilation_options: Default::default(),
                    cache: None,
                };
                gpu.device.create_compute_pipeline(&descriptor)
            });
        Self(pipeline, group)
    }

    /// Runs a grid of workgroups.
    pub fn run(&self, pass: &mut wgpu::ComputePass<'_>, columns: usize, rows: usize) {
        pass.set_pipeline(&self.0);
        pass.set_bind_group(0, &self.1, &[]);
        pass.dispatch_workgroups(columns as u32, rows as u32, 1);
    }
}
