//! Post-processing: auto exposure, bloom and tone mapping.

use wgpu::{BufferUsages, CommandEncoder};

use super::ViewTargets;
use crate::gpu::HDR_FORMAT;
use crate::gpu::binding::{UNIFORM, WRITABLE, exact, filtered};
use crate::gpu::compute::Kernel;
use crate::gpu::render_pass::Attachment::{Clear, Load};
use crate::gpu::resources::TextureShape;
use crate::scene::Lights;
use crate::shaders::{BLOOM_BLUR, BLOOM_SOURCE, METER, TONE_MAP};
use crate::{Camera, Gpu};

/// Before metering, the brightest light is stored as this. That leaves 9 stops above it for
/// highlights, and 20 below for what it does not reach.
const STORED_BRIGHTEST: f32 = 64.0;
/// The meter brightens a picture by at most 12 stops.
const MAX_METERED_GAIN: f32 = 4096.0;
/// The widest level of bloom is about this many texels high.
const SMALLEST_BLOOM: u32 = 6;

/// What radiance is multiplied by as the colour pass stores it.
pub(crate) fn stored_gain(camera: &Camera, lights: &Lights) -> f32 {
    match camera.auto_exposure {
        // A power of two changes no rounding as it follows the camera.
        true => STORED_BRIGHTEST / lights.brightest_at(camera.position).log2().floor().exp2(),
        false => camera.gain(),
    }
}

pub(crate) struct PostProcessTargets {
    /// What is left of the exposure after the colour pass.
    factor: wgpu::Buffer,
    /// From a quarter of the picture's size down.
    bloom: Vec<wgpu::TextureView>,
}

impl PostProcessTargets {
    pub fn new(gpu: &Gpu, size: [u32; 2]) -> Self {
        let halve = |size: &[u32; 2]| {
            (size[1] >= 2 * SMALLEST_BLOOM).then(|| size.map(|side| side.div_ceil(2)))
        };
        let sizes = std::iter::successors(Some(size.map(|side| side.div_ceil(4))), halve);
        let level = |size| gpu.target("bloom", TextureShape::flat(size, HDR_FORMAT));
        Self {
            factor: gpu.buffer("exposure", 4, BufferUsages::UNIFORM | BufferUsages::STORAGE),
            bloom: sizes.map(level).collect(),
        }
    }
}

impl ViewTargets {
    /// Settles the exposure of a picture that was stored with `gain`, and works out its bloom.
    pub fn expose(&self, gpu: &Gpu, encoder: &mut CommandEncoder, camera: &Camera, gain: f32) {
        let PostProcessTargets { factor, bloom } = &self.post_process;
        let (hdr, binding) = (exact(&self.hdr.color), factor.as_entire_binding());
        if camera.auto_exposure {
            let limits = gpu.uniform([camera.gain(), MAX_METERED_GAIN / gain]);
            let inputs = [limits.input(), hdr.clone(), (WRITABLE, binding.clone())];
            let mut pass = encoder.begin_compute_pass(&Default::default());
            Kernel::new(gpu, METER, &inputs).run(&mut pass, 1, 1);
        } else {
            gpu.write(factor, 0, &[1f32]);
        }

        let inputs = [(UNIFORM, binding), hdr];
        gpu.fullscreen(encoder, BLOOM_SOURCE, &inputs, Clear(&bloom[0]));
        let down = bloom.windows(2).map(|pair| (&pair[0], Clear(&pair[1])));
        let up = bloom.windows(2).map(|pair| (&pair[1], Load(&pair[0])));
        for (from, to) in down.chain(up.rev()) {
            gpu.fullscreen(encoder, BLOOM_BLUR, &[filtered(from), gpu.sampler()], to);
        }
        gpu.timestamp(encoder, "bloom");
    }

    /// Takes the exposed picture to sRGB.
    pub fn tone_map(&self, gpu: &Gpu, encoder: &mut CommandEncoder) {
        let inputs = [
            (UNIFORM, self.post_process.factor.as_entire_binding()),
            exact(&self.hdr.color),
            filtered(&self.post_process.bloom[0]),
            gpu.sampler(),
        ];
        gpu.fullscreen(encoder, TONE_MAP, &inputs, Clear(&self.picture));
        gpu.timestamp(encoder, "tone map");
    }
}
