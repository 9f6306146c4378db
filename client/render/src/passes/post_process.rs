//! Post-processing: auto exposure, bloom and tone mapping.

use wgpu::BindingResource::{Sampler, TextureView};
use wgpu::{BufferUsages, TextureViewDimension};

use super::{HdrTarget, OUTPUT_FORMAT, Samples};
use crate::gpu::HDR_FORMAT;
use crate::gpu::compute::Kernel;
use crate::gpu::fullscreen::FullscreenPass;
use crate::gpu::resources::TextureShape;
use crate::gpu::resources::binding::{SAMPLER, UNIFORM, WRITABLE, texture};
use crate::scene::Lights;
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

pub(crate) struct PostProcess {
    gpu: Gpu,
    meter: Kernel,
    bloom_source: FullscreenPass,
    bloom_down: FullscreenPass,
    bloom_up: FullscreenPass,
    tonemap: FullscreenPass,
    sampler: wgpu::Sampler,
}

impl PostProcess {
    pub fn new(gpu: &Gpu, samples: Samples) -> Self {
        let inputs = [
            UNIFORM,
            samples.color(),
            texture(TextureViewDimension::D2),
            SAMPLER,
        ];
        let source = [
            samples.prelude(),
            include_str!("../shaders/bloom_source.wgsl"),
        ];
        let blur = [include_str!("../shaders/bloom_blur.wgsl")];
        let blur = || FullscreenPass::new(gpu, "bloom blur", &blur, &inputs[2..], HDR_FORMAT);
        let tonemap = [samples.prelude(), include_str!("../shaders/tonemap.wgsl")];
        let meter = [samples.prelude(), include_str!("../shaders/meter.wgsl")];
        Self {
            gpu: gpu.clone(),
            meter: Kernel::new(gpu, "meter", &meter, &[UNIFORM, samples.color(), WRITABLE]),
            bloom_source: FullscreenPass::new(
                gpu,
                "bloom source",
                &source,
                &inputs[..2],
                HDR_FORMAT,
            ),
            bloom_down: blur(),
            bloom_up: blur().blended(wgpu::BlendState::ALPHA_BLENDING),
            tonemap: FullscreenPass::new(gpu, "tonemap", &tonemap, &inputs, OUTPUT_FORMAT),
            sampler: gpu.smooth_sampler(),
        }
    }

    /// Settles the exposure of a picture that was stored with `gain`, and works out its bloom.
    pub fn expose(
        &self,
        encoder: &mut wgpu::CommandEncoder,
        hdr: &HdrTarget,
        targets: &PostProcessTargets,
        camera: &Camera,
        gain: f32,
    ) {
        let factor = targets.factor.as_entire_binding();
        if camera.auto_exposure {
            let limits = (self.gpu).uniform([camera.gain(), MAX_METERED_GAIN / gain]);
            let inputs = [limits.binding(), TextureView(&hdr.color), factor.clone()];
            let mut pass = encoder.begin_compute_pass(&Default::default());
            self.meter.run(&mut pass, inputs, 1);
        } else {
            self.gpu.write(&targets.factor, 0, &[1f32]);
        }

        let levels = &targets.bloom;
        (self.bloom_source).run(encoder, [factor, TextureView(&hdr.color)], &levels[0]);
        let smooth = |level| [TextureView(level), Sampler(&self.sampler)];
        for pair in levels.windows(2) {
            self.bloom_down.run(encoder, smooth(&pair[0]), &pair[1]);
        }
        for pair in levels.windows(2).rev() {
            self.bloom_up.run(encoder, smooth(&pair[1]), &pair[0]);
        }
    }

    /// Takes an exposed picture to sRGB.
    pub fn tone_map(
        &self,
        encoder: &mut wgpu::CommandEncoder,
        hdr: &HdrTarget,
        targets: &PostProcessTargets,
        output: &wgpu::TextureView,
    ) {
        let inputs = [
            targets.factor.as_entire_binding(),
            TextureView(&hdr.color),
            TextureView(&targets.bloom[0]),
            Sampler(&self.sampler),
        ];
        self.tonemap.run(encoder, inputs, output);
    }
}
