//! The passes that make a picture. Each one culls for its own eye, then draws.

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
mod settings;
mod shadows;
mod targets;

use wgpu::TextureFormat;

pub(crate) use self::color::{ColorPass, HdrTarget, Samples};
pub(crate) use self::grid::draw_grid;
use self::lighting::LightingDefaults;
pub(crate) use self::lighting::{ProbeBindings, ProbeLight};
use self::occlusion::AmbientOcclusion;
use self::pipelines::Pipelines;
pub(crate) use self::post_process::stored_gain;
use self::pyramid::DepthPyramid;
pub use self::settings::{Optimizations, Overlays};
pub(crate) use self::shadows::{MAX_CASCADES, Shadows};
pub(crate) use self::targets::ViewTargets;
use crate::Gpu;

pub(crate) const OUTPUT_FORMAT: TextureFormat = TextureFormat::Rgba8Unorm;
const DEPTH_FORMAT: TextureFormat = TextureFormat::Depth32Float;
const ID_FORMAT: TextureFormat = TextureFormat::R32Uint;

/// What the passes over a scene need besides the scene. Their bind groups last for one pass, so
/// none keeps a resource that the scene has let go.
pub(crate) struct Passes {
    gpu: Gpu,
    pipelines: Pipelines,
    pub optimizations: Optimizations,
    defaults: LightingDefaults,
}

impl Passes {
    pub fn new(gpu: &Gpu) -> Self {
        Self {
            gpu: gpu.clone(),
            pipelines: Pipelines::new(gpu),
            optimizations: Optimizations::default(),
            defaults: LightingDefaults::new(gpu),
        }
    }

    pub fn material_layout(&self) -> &wgpu::BindGroupLayout {
        &self.pipelines.material_layout
    }
}
