//! The textures that a view's passes draw into.

use wgpu::TextureUsages;

use super::occlusion::AmbientOcclusion;
use super::outlines::OutlineTargets;
use super::post_process::PostProcessTargets;
use super::{DepthPyramid, HdrTarget, OUTPUT_FORMAT, Samples};
use crate::gpu::resources::{DRAWN_AND_READ, TextureShape, slice};
use crate::{Camera, Gpu};

/// The targets of a view at one quality.
pub(crate) struct ViewTargets {
    pub hdr: HdrTarget,
    pub occlusion: Option<AmbientOcclusion>,
    pub pyramid: Option<DepthPyramid>,
    pub post_process: PostProcessTargets,
    pub outlines: Option<OutlineTargets>,
    pub picture: wgpu::TextureView,
    /// The revisions of the scene and the probes that `hdr` shows, and from where.
    pub shows: Option<([u64; 2], Camera)>,
}

impl ViewTargets {
    pub fn new(gpu: &Gpu, size: [u32; 2], samples: Samples) -> Self {
        let shape = TextureShape::flat(size, OUTPUT_FORMAT);
        let picture = gpu.texture("view", shape, DRAWN_AND_READ | TextureUsages::COPY_SRC);
        Self {
            hdr: HdrTarget::new(gpu, size, samples),
            occlusion: (samples == Samples::Four).then(|| AmbientOcclusion::new(gpu, size)),
            pyramid: None,
            post_process: PostProcessTargets::new(gpu, size),
            outlines: None,
            picture: slice(&picture, 0, 0),
            shows: None,
        }
    }
}
