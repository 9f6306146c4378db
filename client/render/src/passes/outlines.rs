//! Lines around the silhouettes of outlined instances.

use wgpu::BindingResource::{Sampler, TextureView};
use wgpu::{TextureFormat, TextureViewDimension};

use super::cull::CullSet;
use super::pipelines::Phase;
use super::{OUTPUT_FORMAT, Overlays, Passes, Samples, ViewTargets};
use crate::Gpu;
use crate::camera::Eye;
use crate::gpu::fullscreen::FullscreenPass;
use crate::gpu::resources::binding::{SAMPLER, UNIFORM, texture};
use crate::gpu::resources::{TextureShape, begin_pass_over};
use crate::scene::Scene;

/// In points.
const WIDTH: f32 = 2.0;
/// In pixels, as in `outline_tiles.wgsl`. A line may reach half a tile from its edge.
const TILE: u32 = 8;

/// What a view needs only while something in it is outlined.
pub(crate) struct OutlineTargets {
    silhouettes: wgpu::TextureView,
    coverage: wgpu::TextureView,
    tiles: wgpu::TextureView,
}

impl OutlineTargets {
    fn new(gpu: &Gpu, size: [u32; 2], samples: Samples) -> Self {
        let flat = TextureShape::flat(size, OUTPUT_FORMAT);
        let samples = samples.count();
        let tiles = TextureShape::flat(size.map(|it| it.div_ceil(TILE)), TextureFormat::R8Unorm);
        Self {
            silhouettes: gpu.target("silhouettes", TextureShape { samples, ..flat }),
            coverage: gpu.target("silhouette coverage", flat),
            tiles: gpu.target("silhouette tiles", tiles),
        }
    }
}

pub(super) struct OutlinePasses {
    coverage: FullscreenPass,
    tiles: FullscreenPass,
    lines: FullscreenPass,
    sampler: wgpu::Sampler,
}

impl OutlinePasses {
    pub fn new(gpu: &Gpu, samples: Samples) -> Self {
        let flat = texture(TextureViewDimension::D2);
        let coverage = include_str!("../shaders/outline_coverage.wgsl");
        let tiles = include_str!("../shaders/outline_tiles.wgsl");
        let lines = include_str!("../shaders/outline.wgsl");
        let inputs = [UNIFORM, flat, flat, SAMPLER];
        Self {
            coverage: FullscreenPass::new(
                gpu,
                "coverage",
                &[samples.prelude(), coverage],
                &[samples.color()],
                OUTPUT_FORMAT,
            ),
            tiles: FullscreenPass::new(gpu, "tiles", &[tiles], &[flat], TextureFormat::R8Unorm),
            lines: FullscreenPass::new(gpu, "outlines", &[lines], &inputs, OUTPUT_FORMAT)
                .blended(wgpu::BlendState::ALPHA_BLENDING),
            sampler: gpu.smooth_sampler(),
        }
    }
}

impl Passes {
    /// Draws the outlines over the picture, if the overlays show them.
    pub fn draw_outlines(
        &mut self,
        encoder: &mut wgpu::CommandEncoder,
        scene: &Scene,
        view: &mut ViewTargets,
        overlays: &Overlays,
        eye: &Eye,
    ) {
        if !overlays.outlines || scene.outlined.count == 0 {
            return;
        }
        let (size, samples) = (view.hdr.size(), view.hdr.samples);
        let targets =
            (view.outlines).get_or_insert_with(|| OutlineTargets::new(&self.gpu, size, samples));
        let eye = self.cull(encoder, scene, eye, view.hdr.raster(), CullSet::Outlined);
        let silhouettes = Some((&targets.silhouettes, None));
        let mut pass = begin_pass_over(encoder, "silhouettes", silhouettes, &view.hdr.depth);
        pass.set_bind_group(0, &eye, &[]);
        self.draw_culled(&mut pass, scene, Phase::Silhouette(samples));
        self.draw_culled(&mut pass, scene, Phase::SeenSilhouette(samples));
        drop(pass);

        let passes = &self.outlines[samples as usize];
        let width = (WIDTH * overlays.scale()).clamp(1.0, TILE as f32 / 2.0);
        let width = self.gpu.uniform(width);
        let (coverage, tiles) = (&targets.coverage, &targets.tiles);
        (passes.coverage).run(encoder, [TextureView(&targets.silhouettes)], coverage);
        passes.tiles.run(encoder, [TextureView(coverage)], tiles);
        let inputs = [
            width.binding(),
            TextureView(coverage),
            TextureView(tiles),
            Sampler(&passes.sampler),
        ];
        passes.lines.run(encoder, inputs, &view.picture);
    }
}
