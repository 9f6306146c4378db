//! A picture's farthest depths, in squares of every size, for finding what is occluded.

use wgpu::BindingResource::TextureView;
use wgpu::{BindingType, BufferUsages, TextureFormat, TextureUsages, TextureViewDimension};

use super::{HdrTarget, Passes, Samples};
use crate::Gpu;
use crate::gpu::compute::Kernel;
use crate::gpu::resources::binding::EXACT;
use crate::gpu::resources::{StorageBuffer, TextureShape, slice, whole};
use crate::scene::Scene;

/// A texel of the last is 64 pixels wide.
const LEVELS: u32 = 7;
const FORMAT: TextureFormat = TextureFormat::R32Float;
/// A scene with fewer triangles is drawn in less time than a pyramid is filled.
const MIN_TRIANGLES: u64 = 1 << 16;

pub(crate) struct DepthPyramid {
    pub(super) depths: wgpu::TextureView,
    /// A bit for each slot whose instance was occluded last time. It only decides the order of
    /// drawing, so a wrong bit costs time and never shows.
    pub(super) occluded: StorageBuffer,
    samples: Samples,
    /// What makes each level.
    steps: Vec<wgpu::BindGroup>,
}

pub(super) struct PyramidPasses {
    /// For each of [`Samples::BOTH`].
    found: [Kernel; 2],
    halve: Kernel,
}

impl PyramidPasses {
    pub fn new(gpu: &Gpu) -> Self {
        let output = BindingType::StorageTexture {
            access: wgpu::StorageTextureAccess::WriteOnly,
            format: FORMAT,
            view_dimension: TextureViewDimension::D2,
        };
        let kernel = |entry, samples: Samples, input| {
            let source = [samples.prelude(), include_str!("../shaders/pyramid.wgsl")];
            Kernel::new(gpu, entry, &source, &[input, output])
        };
        Self {
            found: Samples::BOTH.map(|samples| kernel("found", samples, samples.depth())),
            halve: kernel("halve", Samples::One, EXACT),
        }
    }

    fn kernel(&self, samples: Samples, level: u32) -> &Kernel {
        match level {
            0 => &self.found[samples as usize],
            _ => &self.halve,
        }
    }

    fn build(&self, gpu: &Gpu, target: &HdrTarget) -> DepthPyramid {
        let size = (target.size()).map(|side| side.next_multiple_of(1 << (LEVELS - 1)));
        let shape = TextureShape {
            levels: LEVELS,
            ..TextureShape::flat(size, FORMAT)
        };
        let usage = TextureUsages::STORAGE_BINDING | TextureUsages::TEXTURE_BINDING;
        let texture = gpu.texture("depth pyramid", shape, usage);
        let step = |level| {
            let finer = match level {
                0 => target.depth.clone(),
                _ => slice(&texture, 0, level - 1),
            };
            let coarser = slice(&texture, 0, level);
            (self.kernel(target.samples, level)).bind([&finer, &coarser].map(TextureView))
        };
        DepthPyramid {
            depths: whole(&texture, TextureViewDimension::D2),
            occluded: StorageBuffer::new(gpu, "covered instances", BufferUsages::empty()),
            samples: target.samples,
            steps: (0..LEVELS).map(step).collect(),
        }
    }

    pub fn fill(&self, pass: &mut wgpu::ComputePass<'_>, pyramid: &DepthPyramid) {
        let texture = pyramid.depths.texture();
        for (level, inputs) in (0..).zip(&pyramid.steps) {
            let workgroups =
                [texture.width(), texture.height()].map(|it| (it >> level).div_ceil(8));
            (self.kernel(pyramid.samples, level)).run_bound(pass, inputs, workgroups);
        }
    }
}

impl Passes {
    /// The pyramid of `target`, which is `kept` from one picture to the next, if the scene has
    /// use for one.
    pub fn pyramid<'a>(
        &self,
        scene: &Scene,
        target: &HdrTarget,
        kept: &'a mut Option<DepthPyramid>,
    ) -> Option<&'a DepthPyramid> {
        let wanted = self.optimizations.culling && self.optimizations.occlusion;
        if !wanted || scene.batches.lists.triangles < MIN_TRIANGLES {
            *kept = None;
            return None;
        }
        let pyramid = kept.get_or_insert_with(|| self.pyramids.build(&self.gpu, target));
        (pyramid.occluded).resize::<u32>(&self.gpu, scene.slot_count().div_ceil(32));
        Some(pyramid)
    }
}
