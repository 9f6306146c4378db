//! The passes that make a picture. Each one culls for its own [`Eye`], then draws.

mod clusters;
mod color;
mod cull;
mod geometry;
mod grid;
mod lighting;
mod occlusion;
mod outlines;
mod pick;
mod pipelines;
mod post_process;
mod pyramid;
mod reflectance;
mod samples;
mod settings;
mod shadows;
mod targets;

use wgpu::TextureFormat;

pub(crate) use self::color::{ColorPass, HdrTarget};
use self::cull::Culler;
pub(crate) use self::grid::GridPass;
use self::lighting::LightingDefaults;
pub(crate) use self::lighting::{ProbeBindings, ProbeLight};
use self::occlusion::OcclusionPasses;
pub(crate) use self::occlusion::OcclusionTargets;
use self::outlines::OutlinePasses;
use self::pipelines::Pipelines;
pub(crate) use self::post_process::{PostProcess, stored_gain};
pub(crate) use self::pyramid::DepthPyramid;
use self::pyramid::PyramidPasses;
pub(crate) use self::samples::Samples;
pub use self::settings::{Optimizations, Overlays};
pub(crate) use self::shadows::{MAX_CASCADES, Shadows};
pub(crate) use self::targets::ViewTargets;
use crate::Gpu;
#[cfg(doc)]
use crate::camera::Eye;

pub(crate) const OUTPUT_FORMAT: TextureFormat = TextureFormat::Rgba8Unorm;
const DEPTH_FORMAT: TextureFormat = TextureFormat::Depth32Float;
const ID_FORMAT: TextureFormat = TextureFormat::R32Uint;

/// What the passes over a scene need besides the scene. Their bind groups last for one pass, so
/// none keeps a resource that the scene has let go.
pub(crate) struct Passes {
    gpu: Gpu,
    pipelines: Pipelines,
    pub optimizations: Optimizations,
    culler: Culler,
    pyramids: PyramidPasses,
    defaults: LightingDefaults,
    occlusion: OcclusionPasses,
    outlines: [OutlinePasses; 2],
}

impl Passes {
    pub fn new(gpu: &Gpu) -> Self {
        let pipelines = Pipelines::new(gpu);
        Self {
            gpu: gpu.clone(),
            optimizations: Optimizations::default(),
            culler: Culler::new(gpu),
            pyramids: PyramidPasses::new(gpu),
            defaults: LightingDefaults::new(gpu),
            occlusion: OcclusionPasses::new(gpu),
            outlines: Samples::BOTH.map(|samples| OutlinePasses::new(gpu, samples)),
            pipelines,
        }
    }

    pub fn material_layout(&self) -> &wgpu::BindGroupLayout {
        &self.pipelines.material_layout
    }
}
