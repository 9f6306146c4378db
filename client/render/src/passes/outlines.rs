//! Lines around the silhouettes of staged instances.

use wgpu::BindingResource::{Sampler, TextureView};
use wgpu::{TextureFormat, TextureViewDimension};

use super::cull::Among;
use super::pipelines::Phase;
use super::{OUTPUT_FORMAT, Passes, Samples, ScreenPass};
use crate::camera::Eye;
use crate::resources::binding::{SAMPLER, UNIFORM, texture};
use crate::resources::{TextureShape, begin_pass_over};
use crate::scene::Scene;
use crate::view::Canvas;
use crate::{Gpu, Overlays};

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
    coverage: ScreenPass,
    tiles: ScreenPass,
    lines: ScreenPass,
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
            coverage: ScreenPass::new(
                gpu,
                "coverage",
                &[samples.prelude(), coverage],
                &[samples.color()],
                OUTPUT_FORMAT,
            ),
            tiles: ScreenPass::new(gpu, "tiles", &[tiles], &[flat], TextureFormat::R8Unorm),
            lines: ScreenPass::new(gpu, "outlines", &[lines], &inputs, OUTPUT_FORMAT)
                .blended(wgpu::BlendState::ALPHA_BLENDING),
            sampler: gpu.smooth_sampler(),
        }
    }
}

impl Passes {
    /// Draws the staged outlines over the picture, if the overlays show them.
    pub fn draw_outlines(
        &mut self,
        encoder: &mut wgpu::CommandEncoder,
        scene: &Scene,
        canvas: &mut Canvas,
        overlays: &Overlays,
        eye: &Eye,
    ) {
        if !overlays.outlines || scene.outlined.count == 0 {
            return;
        }
        let (size, samples) = (canvas.hdr.size(), canvas.hdr.samples);
        let targets =
            (canvas.outlines).get_or_insert_with(|| OutlineTargets::new(&self.gpu, size, samples));
        let eye = self.cull(encoder, scene, eye, canvas.hdr.raster(), Among::Outlined);
        let silhouettes = Some((&targets.silhouettes, None));
        let mut pass = begin_pass_over(encoder, "silhouettes", silhouettes, &canvas.hdr.depth);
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
        passes.lines.run(encoder, inputs, &canvas.picture);
    }
}
