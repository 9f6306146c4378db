//! Ambient occlusion from the depth buffer, at half the picture's size.

use wgpu::TextureFormat;

use crate::Gpu;
use crate::camera::Eye;
use crate::gpu::binding::exact;
use crate::gpu::render_pass::Attachment::Clear;
use crate::gpu::resources::TextureShape;
use crate::shaders::OCCLUSION;

/// How open a point is, and how many metres ahead.
pub(super) const OCCLUSION_FORMAT: TextureFormat = TextureFormat::Rg32Float;

pub(crate) struct AmbientOcclusion {
    distances: wgpu::TextureView,
    noisy: wgpu::TextureView,
    pub(super) smooth: wgpu::TextureView,
}

impl AmbientOcclusion {
    pub fn new(gpu: &Gpu, size: [u32; 2]) -> Self {
        let half = size.map(|side| side.div_ceil(2));
        let target = |format| gpu.target("ambient occlusion", TextureShape::flat(half, format));
        Self {
            distances: target(TextureFormat::R32Float),
            noisy: target(OCCLUSION_FORMAT),
            smooth: target(OCCLUSION_FORMAT),
        }
    }

    /// `depth` is multisampled.
    pub fn draw(
        &self,
        gpu: &Gpu,
        encoder: &mut wgpu::CommandEncoder,
        eye: &Eye,
        depth: &wgpu::TextureView,
    ) {
        let eye = gpu.uniform(eye.uniform());
        let chain = [depth, &self.distances, &self.noisy, &self.smooth];
        for (step, pair) in OCCLUSION.into_iter().zip(chain.windows(2)) {
            let inputs = [eye.input(), exact(pair[0])];
            gpu.fullscreen(encoder, step, &inputs, Clear(pair[1]));
        }
    }
}
