//! Culling on the GPU, into the arguments of indirect draws.

use bytemuck::{Pod, Zeroable};
use wgpu::BindingResource::TextureView;

use super::{DepthPyramid, Passes, Samples};
use crate::Gpu;
use crate::camera::Eye;
use crate::gpu::compute::Kernel;
use crate::gpu::resources::binding::{EXACT, STORAGE, UNIFORM, WRITABLE};
use crate::scene::Scene;

/// How much work each workgroup gets.
#[derive(Clone, Copy)]
struct DispatchSizes {
    /// No more than `cull.wgsl` has room for.
    chunks_per_workgroup: usize,
    /// Only the GPU knows how many candidates there are, so this many workgroups go through them.
    retest_workgroups: usize,
}

impl DispatchSizes {
    const GPU: Self = Self {
        chunks_per_workgroup: 32,
        retest_workgroups: 1024,
    };
    /// lavapipe runs a whole shader even for a workgroup that has nothing to do.
    const SOFTWARE: Self = Self {
        chunks_per_workgroup: 512,
        retest_workgroups: 256,
    };
}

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

pub(super) struct Culler {
    dispatch: DispatchSizes,
    cull: Kernel,
    cull_outlined: Kernel,
    retest: Kernel,
    size_early: Kernel,
    size_retested: Kernel,
}

impl Culler {
    pub fn new(gpu: &Gpu) -> Self {
        let lists = include_str!("../shaders/draw_lists.wgsl");
        let cull = [
            include_str!("../shaders/eye.wgsl"),
            include_str!("../shaders/common.wgsl"),
            lists,
            include_str!("../shaders/cull.wgsl"),
        ];
        let read = [UNIFORM, STORAGE, UNIFORM, STORAGE, STORAGE, STORAGE];
        let inputs = [&read[..], &[WRITABLE; 3], &[STORAGE]].concat();
        let retest = [lists, include_str!("../shaders/retest.wgsl")];
        let retest_inputs = [EXACT, STORAGE, WRITABLE, WRITABLE, STORAGE, WRITABLE];
        let size = [lists, include_str!("../shaders/size_draws.wgsl")];
        let size = |entry| Kernel::new(gpu, entry, &size, &[STORAGE, STORAGE, WRITABLE, WRITABLE]);
        Self {
            dispatch: match gpu.is_software() {
                true => DispatchSizes::SOFTWARE,
                false => DispatchSizes::GPU,
            },
            cull: Kernel::new(gpu, "cull", &cull, &inputs),
            cull_outlined: Kernel::new(gpu, "cull_outlined", &cull, &inputs),
            retest: Kernel::new(gpu, "retest", &retest, &retest_inputs),
            size_early: size("size_early"),
            size_retested: size("size_retested"),
        }
    }
}

impl Passes {
    /// Sizes the scene's draws to what `eye` sees, and returns the eye's bind group.
    pub(super) fn cull(
        &self,
        encoder: &mut wgpu::CommandEncoder,
        scene: &Scene,
        eye: &Eye,
        raster: Raster,
        set: CullSet<'_>,
    ) -> wgpu::BindGroup {
        let (gpu, lists, culler) = (&self.gpu, &scene.batches.lists, &self.culler);
        let uniform = gpu.uniform(eye.uniform());
        let shared = [
            uniform.binding(),
            scene.instance_buffer().as_entire_binding(),
        ];
        let bound = gpu.bind(&self.pipelines.eye_layout, shared.clone());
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
        let (kernel, subjects, workgroups) = match set {
            CullSet::Outlined => {
                let workgroups = scene.outlined.count.div_ceil(256);
                (&culler.cull_outlined, &scene.outlined.table, workgroups)
            }
            _ => {
                let workgroups = scene
                    .chunks
                    .count
                    .div_ceil(culler.dispatch.chunks_per_workgroup);
                (&culler.cull, &scene.chunks.table, workgroups)
            }
        };
        let occluded = match set {
            CullSet::Unoccluded(pyramid) => &pyramid.occluded,
            // It is not read, but something must be bound.
            _ => &lists.levels,
        };
        let tables = [
            subjects,
            &lists.groups,
            &lists.levels,
            &lists.counts,
            &lists.entries,
            &lists.candidates,
            occluded,
        ];
        let inputs = (shared.into_iter().chain([raster.binding()]))
            .chain(tables.map(|table| table.binding()));
        let mut pass = encoder.begin_compute_pass(&Default::default());
        kernel.run(&mut pass, inputs, workgroups);
        size_draws(&mut pass, scene, &culler.size_early);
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
        self.pyramids.fill(&mut pass, pyramid);
        let inputs = [
            TextureView(&pyramid.depths),
            lists.levels.binding(),
            lists.counts.binding(),
            lists.entries.binding(),
            lists.candidates.binding(),
            pyramid.occluded.binding(),
        ];
        let workgroups = scene
            .chunks
            .count
            .min(self.culler.dispatch.retest_workgroups);
        self.culler.retest.run(&mut pass, inputs, workgroups);
        size_draws(&mut pass, scene, &self.culler.size_retested);
    }
}

fn size_draws(pass: &mut wgpu::ComputePass<'_>, scene: &Scene, kernel: &Kernel) {
    let lists = &scene.batches.lists;
    let tables = [
        &lists.sub_draws,
        &lists.levels,
        &lists.counts,
        &lists.arguments,
    ];
    let workgroups = lists.sub_draw_count.div_ceil(64) as usize;
    kernel.run(pass, tables.map(|table| table.binding()), workgroups);
}
