//! Frustum culling on the GPU, into the arguments of indirect draws.

use super::Passes;
use crate::Gpu;
use crate::camera::Eye;
use crate::resources::binding::{STORAGE, WRITABLE};
use crate::scene::Scene;

const WORKGROUP: usize = 256;
/// The most items that one dispatch covers on every device.
pub(crate) const MOST_THREADS: usize = WORKGROUP * 65_535;

pub(super) struct Culler {
    layout: wgpu::BindGroupLayout,
    cull: wgpu::ComputePipeline,
    size_draws: wgpu::ComputePipeline,
}

impl Culler {
    pub fn new(gpu: &Gpu, eye_layout: &wgpu::BindGroupLayout) -> Self {
        let tables = [STORAGE, WRITABLE, WRITABLE, WRITABLE];
        let layout = gpu.layout("cull", wgpu::ShaderStages::COMPUTE, tables);
        let pipeline_layout = gpu.pipeline_layout(&[Some(eye_layout), Some(&layout)]);
        let source = [
            include_str!("../shaders/eye.wgsl"),
            include_str!("../shaders/common.wgsl"),
            include_str!("../shaders/cull.wgsl"),
        ];
        let module = gpu.shader("cull", &source);
        let [cull, size_draws] = ["cull", "size_draws"]
            .map(|entry| gpu.compute_pipeline(&module, entry, &pipeline_layout));
        Self {
            layout,
            cull,
            size_draws,
        }
    }
}

impl Passes {
    pub(super) fn bind_eye(&self, scene: &Scene, eye: &Eye) -> wgpu::BindGroup {
        let uniform = self.gpu.uniform("eye", eye.uniform());
        let buffers = [&uniform, scene.instance_buffer()].map(wgpu::Buffer::as_entire_binding);
        self.gpu.bind(&self.pipelines.eye_layout, buffers)
    }

    /// Sizes the scene's draws to what `eye` sees, and returns the eye's bind group.
    pub(super) fn cull(
        &self,
        encoder: &mut wgpu::CommandEncoder,
        scene: &Scene,
        eye: &Eye,
    ) -> wgpu::BindGroup {
        let (gpu, batches) = (&self.gpu, &scene.batches);
        let eye = self.bind_eye(scene, eye);
        encoder.clear_buffer(&batches.counts.buffer, 0, None);
        if batches.draws.is_empty() {
            return eye;
        }

        let tables = [
            batches.groups.binding(),
            batches.counts.binding(),
            batches.visible.binding(),
            batches.arguments.binding(),
        ];
        let mut pass = encoder.begin_compute_pass(&Default::default());
        pass.set_bind_group(0, &eye, &[]);
        pass.set_bind_group(1, &gpu.bind(&self.culler.layout, tables), &[]);
        let rows = batches.draws.len().max(batches.group_count());
        for (pipeline, threads) in [
            (&self.culler.cull, scene.slot_count()),
            (&self.culler.size_draws, rows),
        ] {
            pass.set_pipeline(pipeline);
            pass.dispatch_workgroups(threads.div_ceil(WORKGROUP) as u32, 1, 1);
        }
        eye
    }
}
