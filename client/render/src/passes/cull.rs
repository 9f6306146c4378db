//! Culling on the GPU, into the arguments of indirect draws.

use bytemuck::{Pod, Zeroable};

use super::{DepthPyramid, Passes, Samples};
use crate::camera::Eye;
use crate::gpu::binding::{STORAGE, WRITABLE, exact};
use crate::gpu::compute::Kernel;
use crate::scene::Scene;
use crate::shaders::{CULL, CULL_OUTLINED, RETEST, SIZE_EARLY, SIZE_RETESTED, Shader};

/// The target that a pass draws into.
#[derive(Clone, Copy)]
pub(super) struct Raster {
    pub size: [u32; 2],
    pub samples: Samples,
    /// How many pixels a level of detail may stray from its mesh.
    pub tolerance: f64,
}

/// The instances that a pass culls.
#[derive(Clone, Copy)]
pub(super) enum CullSet<'a> {
    All,
    /// Those that the pyramid did not occlude last time. The others wait for [`Passes::retest`].
    Unoccluded(&'a DepthPyramid),
    Outlined,
}

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct RasterUniform {
    size: [f32; 2],
    tolerance: f32,
    multisampled: u32,
    culls: u32,
    retested: u32,
}

impl Passes {
    /// Sizes the scene's draws to what `eye` sees, gives them its style, and returns the eye's bind group.
    pub(super) fn cull(
        &mut self,
        encoder: &mut wgpu::CommandEncoder,
        scene: &Scene,
        eye: &Eye,
        raster: Raster,
        set: CullSet<'_>,
    ) -> wgpu::BindGroup {
        let (gpu, lists) = (&self.gpu, &scene.batches.lists);
        let (shading, section) = scene.style(eye.required_flags);
        self.pipelines.style = super::pipelines::Style {
            is_plain: shading != crate::scene::Shading::Lit,
            has_section: section.is_some(),
        };
        let uniform = gpu.uniform(eye.styled_uniform(shading as u32, section));
        let instances = scene.instance_buffer().as_entire_binding();
        let shared = [uniform.binding(), instances.clone()];
        let bound = gpu.bind(&self.pipelines.eye_layout, shared);
        encoder.clear_buffer(&lists.counts.buffer, 0, None);
        if scene.batches.draws.is_empty() {
            return bound;
        }

        let half_heights = eye.clip_from_relative.row(1).truncate().length();
        let pixel = 2.0 / (half_heights * f64::from(raster.size[1]));
        let raster = RasterUniform {
            size: raster.size.map(|side| side as f32),
            tolerance: (raster.tolerance * pixel * f64::from(self.optimizations.levels)) as f32,
            multisampled: (raster.samples == Samples::Four).into(),
            culls: self.optimizations.culling.into(),
            retested: matches!(set, CullSet::Unoccluded(_)).into(),
        };
        let raster = gpu.uniform(raster);
        // lavapipe runs a whole shader even for a workgroup that has nothing to do, so it gets as
        // many chunks to each as `cull.wgsl` has room for.
        let chunks = if gpu.is_software() { 512 } else { 32 };
        let (shader, subjects, workgroups) = match set {
            CullSet::Outlined => {
                let workgroups = scene.outlined.count.div_ceil(256);
                (CULL_OUTLINED, &scene.outlined.table, workgroups)
            }
            _ => (
                CULL,
                &scene.chunks.table,
                scene.chunks.count.div_ceil(chunks),
            ),
        };
        let occluded = match set {
            CullSet::Unoccluded(pyramid) => &pyramid.occluded,
            // It is not read, but something must be bound.
            _ => &lists.levels,
        };
        let inputs = [
            uniform.input(),
            (STORAGE, instances),
            raster.input(),
            (STORAGE, subjects.binding()),
            (STORAGE, lists.groups.binding()),
            (STORAGE, lists.levels.binding()),
            (WRITABLE, lists.counts.binding()),
            (WRITABLE, lists.entries.binding()),
            (WRITABLE, lists.candidates.binding()),
            (STORAGE, occluded.binding()),
        ];
        let mut pass = encoder.begin_compute_pass(&Default::default());
        Kernel::new(gpu, shader, &inputs).run(&mut pass, workgroups, 1);
        self.size_draws(&mut pass, scene, SIZE_EARLY);
        bound
    }

    /// Follows a cull [`CullSet::Unoccluded`], once what that left has been drawn into the pyramid's
    /// depth. It sizes the draws again, to all that may show, and the late draws to those of them
    /// that have no depth yet.
    pub(super) fn retest(
        &self,
        encoder: &mut wgpu::CommandEncoder,
        scene: &Scene,
        pyramid: &DepthPyramid,
    ) {
        let lists = &scene.batches.lists;
        let mut pass = encoder.begin_compute_pass(&Default::default());
        pyramid.fill(&mut pass);
        let inputs = [
            exact(&pyramid.depths),
            (STORAGE, lists.levels.binding()),
            (WRITABLE, lists.counts.binding()),
            (WRITABLE, lists.entries.binding()),
            (STORAGE, lists.candidates.binding()),
            (WRITABLE, pyramid.occluded.binding()),
        ];
        // Only the GPU knows how many candidates there are, so this many workgroups share them.
        let most = if self.gpu.is_software() { 256 } else { 1024 };
        Kernel::new(&self.gpu, RETEST, &inputs).run(&mut pass, scene.chunks.count.min(most), 1);
        self.size_draws(&mut pass, scene, SIZE_RETESTED);
    }

    fn size_draws(&self, pass: &mut wgpu::ComputePass<'_>, scene: &Scene, shader: Shader) {
        let lists = &scene.batches.lists;
        let inputs = [
            (STORAGE, lists.sub_draws.binding()),
            (STORAGE, lists.levels.binding()),
            (WRITABLE, lists.counts.binding()),
            (WRITABLE, lists.arguments.binding()),
        ];
        let workgroups = lists.sub_draw_count.div_ceil(64) as usize;
        Kernel::new(&self.gpu, shader, &inputs).run(pass, workgroups, 1);
    }
}
