//! Lines around the silhouettes of staged instances.

use wgpu::BindingResource::{Sampler, TextureView};
use wgpu::{BufferUsages, TextureFormat, TextureViewDimension};

use super::pipelines::Phase;
use super::{OUTPUT_FORMAT, Passes, SAMPLES, ScreenPass};
use crate::camera::Eye;
use crate::resources::binding::{COLOR_SAMPLES, SAMPLER, UNIFORM, texture};
use crate::resources::{TextureShape, begin_pass_over};
use crate::scene::Scene;
use crate::{Gpu, View};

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
    fn new(gpu: &Gpu, size: [u32; 2]) -> Self {
        let flat = TextureShape::flat(size, OUTPUT_FORMAT);
        let samples = SAMPLES;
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
    pub fn new(gpu: &Gpu) -> Self {
        let flat = texture(TextureViewDimension::D2);
        let coverage = include_str!("../shaders/outline_coverage.wgsl");
        let tiles = include_str!("../shaders/outline_tiles.wgsl");
        let lines = include_str!("../shaders/outline.wgsl");
        let inputs = [UNIFORM, flat, flat, SAMPLER];
        Self {
            coverage: ScreenPass::new(gpu, "coverage", coverage, &[COLOR_SAMPLES], OUTPUT_FORMAT),
            tiles: ScreenPass::new(gpu, "tiles", tiles, &[flat], TextureFormat::R8Unorm),
            lines: ScreenPass::new(gpu, "outlines", lines, &inputs, OUTPUT_FORMAT)
                .blended(wgpu::BlendState::ALPHA_BLENDING),
            sampler: gpu.smooth_sampler(None),
        }
    }
}

impl Passes {
    /// Draws the staged outlines over the view's picture, if the view shows them.
    pub fn draw_outlines(
        &mut self,
        encoder: &mut wgpu::CommandEncoder,
        scene: &Scene,
        view: &mut View,
        eye: &Eye,
    ) {
        if !view.overlays.outlines || scene.outlined.is_empty() {
            return;
        }
        let size = view.size();
        let targets = (view.outlines).get_or_insert_with(|| OutlineTargets::new(&self.gpu, size));
        let silhouettes = Some((&targets.silhouettes, None));
        let mut pass = begin_pass_over(encoder, "silhouettes", silhouettes, &view.hdr.depth);
        pass.set_bind_group(0, &self.bind_eye(scene, eye), &[]);
        self.draw_outlined(&mut pass, scene, Phase::Silhouette);
        self.draw_outlined(&mut pass, scene, Phase::SeenSilhouette);
        drop(pass);

        let passes = &self.outlines;
        let width = (WIDTH * view.overlays.scale()).clamp(1.0, TILE as f32 / 2.0);
        let width = self.gpu.buffer_of("width", &[width], BufferUsages::UNIFORM);
        let (coverage, tiles) = (&targets.coverage, &targets.tiles);
        (passes.coverage).run(encoder, [TextureView(&targets.silhouettes)], coverage);
        passes.tiles.run(encoder, [TextureView(coverage)], tiles);
        let inputs = [
            width.as_entire_binding(),
            TextureView(coverage),
            TextureView(tiles),
            Sampler(&passes.sampler),
        ];
        passes.lines.run(encoder, inputs, &view.output);
    }
}
