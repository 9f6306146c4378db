//! Culling on the GPU, into the arguments of indirect draws.

use bytemuck::{Pod, Zeroable};
use wgpu::BindingResource::TextureView;

use super::{DepthPyramid, Passes, Samples};
use crate::Gpu;
use crate::camera::Eye;
use crate::compute::Kernel;
use crate::resources::binding::{EXACT, STORAGE, UNIFORM, WRITABLE};
use crate::scene::Scene;

/// The most items that one dispatch covers on every device.
pub(crate) const MOST_THREADS: usize = 256 * 65_535;

/// How work is shared out.
#[derive(Clone, Copy)]
struct Shares {
    /// No more than `cull.wgsl` has room for.
    chunks_per_workgroup: usize,
    /// Only the GPU knows how many candidates there are, so this many workgroups go through them.
    retest_workgroups: usize,
}

impl Shares {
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

/// The instances that a pass is about.
#[derive(Clone, Copy)]
pub(super) enum Among<'a> {
    All,
    /// Those that the pyramid did not cover last time. The others wait for [`Passes::retest`].
    Uncovered(&'a DepthPyramid),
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
    shares: Shares,
    cull: Kernel,
    cull_outlined: Kernel,
    retest: Kernel,
    size_early: Kernel,
    size_retested: Kernel,
}

impl Culler {
    pub fn new(gpu: &Gpu) -> Self {
        let lists = include_str!("../shaders/lists.wgsl");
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
            shares: match gpu.is_software() {
                true => Shares::SOFTWARE,
                false => Shares::GPU,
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
        among: Among<'_>,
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
            tolerance: (raster.tolerance * pixel * f64::from(self.savings.levels)) as f32,
            multisampled: (raster.samples == Samples::Four).into(),
            culls: self.savings.culling.into(),
            retested: matches!(among, Among::Uncovered(_)).into(),
        };
        let raster = gpu.uniform(raster);
        let (kernel, subjects, workgroups) = match among {
            Among::Outlined => {
                let workgroups = scene.outlined.count.div_ceil(256);
                (&culler.cull_outlined, &scene.outlined.table, workgroups)
            }
            _ => {
                let workgroups = scene
                    .chunks
                    .count
                    .div_ceil(culler.shares.chunks_per_workgroup);
                (&culler.cull, &scene.chunks.table, workgroups)
            }
        };
        let covered = match among {
            Among::Uncovered(pyramid) => &pyramid.covered,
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
            covered,
        ];
        let inputs = (shared.into_iter().chain([raster.binding()]))
            .chain(tables.map(|table| table.binding()));
        let mut pass = encoder.begin_compute_pass(&Default::default());
        kernel.run(&mut pass, inputs, workgroups);
        size_draws(&mut pass, scene, &culler.size_early);
        bound
    }

    /// Follows a cull [`Among::Uncovered`], once what that left has been drawn into the pyramid's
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
            pyramid.covered.binding(),
        ];
        let workgroups = scene.chunks.count.min(self.culler.shares.retest_workgroups);
        self.culler.retest.run(&mut pass, inputs, workgroups);
        size_draws(&mut pass, scene, &self.culler.size_retested);
    }
}

fn size_draws(pass: &mut wgpu::ComputePass<'_>, scene: &Scene, kernel: &Kernel) {
    let lists = &scene.batches.lists;
    let tables = [
        &lists.pieces,
        &lists.levels,
        &lists.counts,
        &lists.arguments,
    ];
    let workgroups = lists.piece_count.div_ceil(64) as usize;
    kernel.run(pass, tables.map(|table| table.binding()), workgroups);
}
