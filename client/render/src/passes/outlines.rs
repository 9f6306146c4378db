//! Lines around the silhouettes of outlined instances.

use wgpu::TextureFormat;

use super::cull::CullSet;
use super::pipelines::Phase;
use super::{OUTPUT_FORMAT, Overlays, Passes, Samples, ViewTargets};
use crate::Gpu;
use crate::camera::Eye;
use crate::gpu::binding::{exact, filtered};
use crate::gpu::render_pass::Attachment::{Clear, Load};
use crate::gpu::render_pass::begin_pass;
use crate::gpu::resources::TextureShape;
use crate::scene::Scene;
use crate::shaders::{OUTLINE, OUTLINE_COVERAGE, OUTLINE_TILES};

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
        let tiles = size.map(|side| side.div_ceil(TILE));
        Self {
            silhouettes: gpu.target("silhouettes", flat.samples(samples as u32)),
            coverage: gpu.target("silhouette coverage", flat),
            tiles: gpu.target("tiles", TextureShape::flat(tiles, TextureFormat::R8Unorm)),
        }
    }
}

impl Passes {
    /// Draws the outlines over the picture, and dims the rest, as the overlays say.
    pub fn draw_outlines(
        &mut self,
        encoder: &mut wgpu::CommandEncoder,
        scene: &Scene,
        view: &mut ViewTargets,
        overlays: &Overlays,
        eye: &Eye,
    ) {
        let has_outlines = overlays.outlines && scene.outlined.count > 0;
        if !has_outlines && overlays.dimming == 0.0 {
            return;
        }
        let (size, samples) = (view.hdr.size(), view.hdr.samples);
        let targets =
            (view.outlines).get_or_insert_with(|| OutlineTargets::new(&self.gpu, size, samples));
        let raster = view.hdr.raster();
        let eye = has_outlines.then(|| self.cull(encoder, scene, eye, raster, CullSet::Outlined));
        let (color, depth) = (Clear(&targets.silhouettes), Load(&view.hdr.depth));
        let mut pass = begin_pass(encoder, "silhouettes", Some(color), Some(depth));
        if let Some(eye) = &eye {
            pass.set_bind_group(0, eye, &[]);
            self.draw_culled(&mut pass, scene, Phase::Silhouette(samples));
            self.draw_culled(&mut pass, scene, Phase::SeenSilhouette(samples));
        }
        drop(pass);

        let (gpu, coverage, tiles) = (&self.gpu, &targets.coverage, &targets.tiles);
        let width = (WIDTH * overlays.scale()).clamp(1.0, TILE as f32 / 2.0);
        let style = gpu.uniform([width, overlays.dimming.clamp(0.0, 1.0)]);
        let silhouettes = [exact(&targets.silhouettes)];
        gpu.fullscreen(encoder, OUTLINE_COVERAGE, &silhouettes, Clear(coverage));
        gpu.fullscreen(encoder, OUTLINE_TILES, &[filtered(coverage)], Clear(tiles));
        let inputs = [
            style.input(),
            filtered(coverage),
            filtered(tiles),
            gpu.sampler(),
        ];
        gpu.fullscreen(encoder, OUTLINE, &inputs, Load(&view.picture));
    }
}
