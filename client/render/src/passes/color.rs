//! The lit picture, of a view or of one face of a probe.

use super::cull::{CullSet, Raster};
use super::pipelines::Phase;
use super::{AmbientOcclusion, DEPTH_FORMAT, DepthPyramid, Passes, ProbeBindings, Shadows};
use crate::Gpu;
use crate::camera::Eye;
use crate::gpu::HDR_FORMAT;
use crate::gpu::render_pass::Attachment::{Clear, Load, Resolve};
use crate::gpu::render_pass::begin_pass;
use crate::gpu::resources::TextureShape;
use crate::scene::{Scene, Shading};

/// How many samples each pixel of a target has.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Samples {
    One = 1,
    Four = 4,
}

/// Colour and depth.
pub(crate) struct HdrTarget {
    pub color: wgpu::TextureView,
    pub depth: wgpu::TextureView,
    pub samples: Samples,
}

impl HdrTarget {
    pub fn new(gpu: &Gpu, size: [u32; 2], samples: Samples) -> Self {
        let shape = |format| TextureShape::flat(size, format).samples(samples as u32);
        Self {
            color: gpu.target("HDR colour", shape(HDR_FORMAT)),
            depth: gpu.target("depth", shape(DEPTH_FORMAT)),
            samples,
        }
    }

    pub fn size(&self) -> [u32; 2] {
        let texture = self.color.texture();
        [texture.width(), texture.height()]
    }

    pub(super) fn raster(&self) -> Raster {
        Raster {
            size: self.size(),
            samples: self.samples,
            // About the distance between two samples.
            tolerance: match self.samples {
                Samples::One => 1.0,
                Samples::Four => 0.5,
            },
        }
    }
}

/// One picture to draw.
pub(crate) struct ColorPass<'a> {
    pub eye: Eye,
    /// Multiplies radiance before it is stored, which keeps it within a 16-bit float's range.
    pub gain: f32,
    pub target: &'a HdrTarget,
    /// Receives the mean of each pixel's samples.
    pub resolve: Option<&'a wgpu::TextureView>,
    /// Brought up to date for this eye.
    pub shadows: &'a Shadows,
    pub probes: ProbeBindings<'a>,
    /// Where to work out ambient occlusion, if the picture has any.
    pub occlusion: Option<&'a AmbientOcclusion>,
    /// Where to find out what is occluded, if that is to be left out.
    pub pyramid: Option<&'a DepthPyramid>,
}

impl Passes {
    /// Draws depth, ambient occlusion, opaque surfaces, the sky, then blended surfaces. Returns
    /// the number of lit draws.
    pub fn draw_color(
        &mut self,
        encoder: &mut wgpu::CommandEncoder,
        scene: &Scene,
        picture: &ColorPass<'_>,
    ) -> u32 {
        let (target, samples) = (picture.target, picture.target.samples);
        let set = picture.pyramid.map_or(CullSet::All, CullSet::Unoccluded);
        let eye = self.cull(encoder, scene, &picture.eye, target.raster(), set);
        self.gpu.timestamp(encoder, "culling");
        let mut pass = begin_pass(encoder, "depth", None, Some(Clear(&target.depth)));
        pass.set_bind_group(0, &eye, &[]);
        self.draw_culled(&mut pass, scene, Phase::Depth(samples));
        drop(pass);
        self.gpu.timestamp(encoder, "depth");
        if let Some(pyramid) = picture.pyramid {
            self.retest(encoder, scene, pyramid);
            self.gpu.timestamp(encoder, "occlusion culling");
            let mut pass = begin_pass(encoder, "late depth", None, Some(Load(&target.depth)));
            pass.set_bind_group(0, &eye, &[]);
            let early = scene.batches.lists.sub_draw_count;
            self.draw_indirect(&mut pass, scene, Phase::Depth(samples), early);
            drop(pass);
            self.gpu.timestamp(encoder, "depth");
        }
        if let Some(occlusion) = picture.occlusion {
            occlusion.draw(&self.gpu, encoder, &picture.eye, &target.depth);
            self.gpu.timestamp(encoder, "ambient occlusion");
        }

        let lighting = self.bind_lighting(scene, picture);
        let color = &target.color;
        let color = (picture.resolve).map_or(Clear(color), |mean| Resolve(color, mean));
        let mut pass = begin_pass(encoder, "colour", Some(color), Some(Load(&target.depth)));
        pass.set_bind_group(0, &lighting, &[]);
        let opaque = self.draw_culled(&mut pass, scene, Phase::Color(samples));
        pass.set_pipeline(self.pipelines.sky(samples));
        pass.draw(0..3, 0..1);
        let (shading, section) = scene.style(picture.eye.required_flags);
        if section.is_some() {
            self.draw_culled(&mut pass, scene, Phase::Caps(samples));
        }
        if matches!(shading, Shading::Wireframe | Shading::Collision)
            && self
                .gpu
                .device
                .features()
                .contains(wgpu::Features::POLYGON_MODE_LINE)
        {
            self.draw_culled(&mut pass, scene, Phase::Edges(samples));
        }
        let blended = self.draw_blended(&mut pass, scene, &picture.eye, Phase::Color(samples));
        drop(pass);
        self.gpu.timestamp(encoder, "colour");
        opaque + blended
    }
}
