//! A picture's farthest depths, in squares of every size, for finding what is occluded.

use wgpu::BindingResource::TextureView;
use wgpu::{BindingType, BufferUsages, TextureFormat, TextureUsages, TextureViewDimension};

use super::{HdrTarget, Passes};
use crate::Gpu;
use crate::gpu::binding::exact;
use crate::gpu::compute::Kernel;
use crate::gpu::resources::{StorageBuffer, TextureShape, slice, whole};
use crate::scene::Scene;
use crate::shaders::{PYRAMID_BASE, PYRAMID_HALVE};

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
    /// What makes each level.
    steps: Vec<Kernel>,
}

impl DepthPyramid {
    fn new(gpu: &Gpu, target: &HdrTarget) -> Self {
        let size = (target.size()).map(|side| side.next_multiple_of(1 << (LEVELS - 1)));
        let shape = TextureShape::flat(size, FORMAT).levels(LEVELS);
        let usage = TextureUsages::STORAGE_BINDING | TextureUsages::TEXTURE_BINDING;
        let texture = gpu.texture("depth pyramid", shape, usage);
        let output = BindingType::StorageTexture {
            access: wgpu::StorageTextureAccess::WriteOnly,
            format: FORMAT,
            view_dimension: TextureViewDimension::D2,
        };
        let step = |level| {
            let (shader, finer) = match level {
                0 => (PYRAMID_BASE, target.depth.clone()),
                _ => (PYRAMID_HALVE, slice(&texture, 0, level - 1)),
            };
            let coarser = slice(&texture, 0, level);
            let inputs = [exact(&finer), (output, TextureView(&coarser))];
            Kernel::new(gpu, shader, &inputs)
        };
        Self {
            depths: whole(&texture, TextureViewDimension::D2),
            occluded: StorageBuffer::new(gpu, "covered instances", BufferUsages::empty()),
            steps: (0..LEVELS).map(step).collect(),
        }
    }

    pub(super) fn fill(&self, pass: &mut wgpu::ComputePass<'_>) {
        let size = self.depths.texture().size();
        for (level, step) in self.steps.iter().enumerate() {
            let workgroups = |side: u32| (side as usize >> level).div_ceil(8);
            step.run(pass, workgroups(size.width), workgroups(size.height));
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
        let pyramid = kept.get_or_insert_with(|| DepthPyramid::new(&self.gpu, target));
        (pyramid.occluded).resize::<u32>(&self.gpu, scene.slot_count().div_ceil(32));
        Some(pyramid)
    }
}
