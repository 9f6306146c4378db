//! The passes that make a picture. Each one culls for its own [`Eye`], then draws.

mod color;
mod cull;
mod geometry;
mod grid;
mod outlines;
mod pick;
mod pipelines;
mod reflectance;
mod screen;
mod shadows;

use wgpu::TextureFormat;

use self::color::LightingDefaults;
pub(crate) use self::color::{ColorPass, HdrTarget, ProbeBindings};
use self::cull::Culler;
pub(crate) use self::cull::MOST_THREADS;
pub(crate) use self::grid::GridPass;
use self::outlines::OutlinePasses;
pub(crate) use self::outlines::OutlineTargets;
use self::pipelines::Pipelines;
pub(crate) use self::screen::{Mipmapper, ScreenPass, tonemapper};
pub(crate) use self::shadows::{MOST_SUNS, SunShadows};
use crate::Gpu;
#[cfg(doc)]
use crate::camera::Eye;

pub(crate) const HDR_FORMAT: TextureFormat = TextureFormat::Rgba16Float;
pub(crate) const OUTPUT_FORMAT: TextureFormat = TextureFormat::Rgba8Unorm;
const DEPTH_FORMAT: TextureFormat = TextureFormat::Depth32Float;
const ID_FORMAT: TextureFormat = TextureFormat::R32Uint;
const SAMPLES: u32 = 4;

/// What the passes over a scene need besides the scene. Their bind groups last for one pass, so
/// none keeps a resource that the scene has let go.
pub(crate) struct Passes {
    gpu: Gpu,
    pipelines: Pipelines,
    culler: Culler,
    defaults: LightingDefaults,
    outlines: OutlinePasses,
}

impl Passes {
    pub fn new(gpu: &Gpu) -> Self {
        let pipelines = Pipelines::new(gpu);
        Self {
            gpu: gpu.clone(),
            culler: Culler::new(gpu, &pipelines.eye_layout),
            defaults: LightingDefaults::new(gpu),
            outlines: OutlinePasses::new(gpu),
            pipelines,
        }
    }

    pub fn material_layout(&self) -> &wgpu::BindGroupLayout {
        &self.pipelines.material_layout
    }
}
