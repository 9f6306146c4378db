//! Ambient occlusion from the depth buffer, at half the picture's size.

use wgpu::BindingResource::TextureView;
use wgpu::TextureFormat;

use super::Samples;
use crate::Gpu;
use crate::camera::Eye;
use crate::gpu::fullscreen::FullscreenPass;
use crate::gpu::resources::TextureShape;
use crate::gpu::resources::binding::{EXACT, UNIFORM};

/// How open a point is, and how many metres ahead.
pub(super) const OCCLUSION_FORMAT: TextureFormat = TextureFormat::Rg32Float;
const DISTANCE_FORMAT: TextureFormat = TextureFormat::R32Float;

pub(crate) struct OcclusionTargets {
    distances: wgpu::TextureView,
    noisy: wgpu::TextureView,
    pub(super) smooth: wgpu::TextureView,
}

impl OcclusionTargets {
    pub fn new(gpu: &Gpu, size: [u32; 2]) -> Self {
        let half = size.map(|side| side.div_ceil(2));
        let target = |format| gpu.target("ambient occlusion", TextureShape::flat(half, format));
        Self {
            distances: target(DISTANCE_FORMAT),
            noisy: target(OCCLUSION_FORMAT),
            smooth: target(OCCLUSION_FORMAT),
        }
    }
}

pub(super) struct OcclusionPasses {
    gpu: Gpu,
    steps: [FullscreenPass; 3],
}

impl OcclusionPasses {
    pub fn new(gpu: &Gpu) -> Self {
        let step = |source, input, format| {
            let eye = include_str!("../shaders/eye.wgsl");
            let source = [Samples::Four.prelude(), eye, source];
            FullscreenPass::new(gpu, "ambient occlusion", &source, &[UNIFORM, input], format)
        };
        let distances = include_str!("../shaders/occlusion_depth.wgsl");
        let horizons = include_str!("../shaders/occlusion.wgsl");
        let blur = include_str!("../shaders/occlusion_blur.wgsl");
        Self {
            gpu: gpu.clone(),
            steps: [
                step(distances, Samples::Four.depth(), DISTANCE_FORMAT),
                step(horizons, EXACT, OCCLUSION_FORMAT),
                step(blur, EXACT, OCCLUSION_FORMAT),
            ],
        }
    }

    /// `depth` is multisampled.
    pub fn run(
        &self,
        encoder: &mut wgpu::CommandEncoder,
        eye: &Eye,
        depth: &wgpu::TextureView,
        targets: &OcclusionTargets,
    ) {
        let eye = self.gpu.uniform(eye.uniform());
        let chain = [depth, &targets.distances, &targets.noisy, &targets.smooth];
        for (step, pair) in self.steps.iter().zip(chain.windows(2)) {
            let inputs = [eye.binding(), TextureView(pair[0])];
            step.run(encoder, inputs, pair[1]);
        }
    }
}
