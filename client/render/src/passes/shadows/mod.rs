//! Shadow maps, each kept until its light moves or a caster within it changes.

mod local_lights;
mod suns;

use glam::DVec2;

pub(super) use self::local_lights::LocalShadow;
use self::local_lights::LocalShadows;
pub(crate) use self::suns::MAX_CASCADES;
use self::suns::SunShadows;
pub(super) use self::suns::{SUN_DEPTH, SunUniform};
use super::cull::{CullSet, Raster};
use super::pipelines::Phase;
use super::{DEPTH_FORMAT, Passes, Samples};
use crate::Gpu;
use crate::camera::Eye;
use crate::gpu::render_pass::Attachment::{Clear, Load};
use crate::gpu::render_pass::begin_pass;
use crate::gpu::resources::{DRAWN_AND_READ, TextureShape, slice, whole};
use crate::scene::{CasterCursor, Scene};

/// How many texels a caster's level of detail may stray from its mesh.
const TOLERANCE: f64 = 0.5;

/// The shadow maps of one view or capture. They take no memory until a light needs them.
pub(crate) struct Shadows {
    pub(super) suns: SunShadows,
    pub(super) local_lights: LocalShadows,
}

impl Shadows {
    /// Maps fine enough for a picture of this height.
    pub fn for_view(height: u32) -> Self {
        Self {
            suns: SunShadows::new(if height > 128 { 2048 } else { 1024 }),
            local_lights: LocalShadows::new(512, false),
        }
    }

    /// Maps that serve all six faces of a capture.
    pub fn for_probe() -> Self {
        Self {
            suns: SunShadows::new(1024),
            local_lights: LocalShadows::new(256, true),
        }
    }
}

/// An array of square maps, and what each was last drawn from.
pub(crate) struct ShadowMapArray<K> {
    side: u32,
    pub view: Option<wgpu::TextureView>,
    layers: Vec<Option<(K, CasterCursor)>>,
}

/// A map that is out of date within its eye's window.
pub(super) struct Redraw {
    maps: wgpu::Texture,
    layer: usize,
    eye: Eye,
}

impl Redraw {
    /// Widens the window to whole texels with one to spare, and returns the first of them and how
    /// many there are.
    fn snap(&mut self) -> [[u32; 2]; 2] {
        let side = f64::from(self.maps.width());
        let [low, high] = self.eye.window.map(|corner| (corner + 1.0) * side / 2.0);
        // Unlike `clamp`, these turn NaN into the whole map.
        let low = (low.floor() - 1.0).map(|edge| edge.max(0.0).min(side - 1.0));
        let high = (high.ceil() + 1.0).map(|edge| edge.min(side).max(1.0));
        self.eye.window = [low, high].map(|corner| corner * 2.0 / side - 1.0);
        [DVec2::new(low.x, side - high.y), high - low].map(|corner| corner.as_uvec2().into())
    }
}

impl<K: Copy + PartialEq> ShadowMapArray<K> {
    fn new(side: u32) -> Self {
        Self {
            side,
            view: None,
            layers: Vec::new(),
        }
    }

    /// Starts afresh with this many layers.
    fn allocate(&mut self, gpu: &Gpu, layers: usize) {
        self.layers = vec![None; layers];
        self.view = (layers > 0).then(|| {
            let shape = TextureShape::flat([self.side; 2], DEPTH_FORMAT).layers(layers as u32);
            let texture = gpu.texture("shadow maps", shape, DRAWN_AND_READ);
            whole(&texture, wgpu::TextureViewDimension::D2Array)
        });
    }

    fn held(&self, layer: usize) -> Option<K> {
        Some(self.layers[layer]?.0)
    }

    /// Gives a layer to `key`, which sees what `eye` does.
    fn assign(
        &mut self,
        layer: usize,
        key: K,
        eye: impl FnOnce() -> Eye,
        scene: &Scene,
    ) -> Option<Redraw> {
        let before = self.layers[layer].replace((key, scene.casters.now()));
        if before == self.layers[layer] {
            return None;
        }
        let eye = eye();
        let window = match before {
            Some((held, then)) if held == key => scene.casters.changed_since(then, &eye)?,
            _ => Eye::WHOLE,
        };
        Some(Redraw {
            maps: self.view.as_ref()?.texture().clone(),
            layer,
            eye: Eye { window, ..eye },
        })
    }

    /// Takes back the assignment that led to `redraw`, if it was to one of these maps.
    fn unassign(&mut self, redraw: &Redraw) {
        if (self.view.as_ref()).is_some_and(|view| *view.texture() == redraw.maps) {
            self.layers[redraw.layer] = None;
        }
    }
}

impl Passes {
    /// Redraws the maps that are out of date for `viewer`, but no more than `most`, and returns
    /// how many were out of date. The cascades come first, and a sun that lacks one is dark.
    pub fn draw_shadows(
        &mut self,
        encoder: &mut wgpu::CommandEncoder,
        scene: &Scene,
        shadows: &mut Shadows,
        viewer: &Eye,
        most: usize,
    ) -> usize {
        let mut redraws = shadows.suns.sync(&self.gpu, scene, viewer);
        redraws.extend(shadows.local_lights.sync(&self.gpu, scene, viewer));
        for redraw in redraws.iter().skip(most) {
            shadows.suns.unassign(redraw);
            shadows.local_lights.maps.unassign(redraw);
        }
        for redraw in redraws.iter_mut().take(most) {
            self.redraw(encoder, scene, redraw);
        }
        self.gpu.timestamp(encoder, "shadows");
        redraws.len()
    }

    fn redraw(&mut self, encoder: &mut wgpu::CommandEncoder, scene: &Scene, redraw: &mut Redraw) {
        let ([x, y], size) = redraw.snap().into();
        let raster = Raster {
            size: [redraw.maps.width(); 2],
            samples: Samples::One,
            tolerance: TOLERANCE,
        };
        let eye = self.cull(encoder, scene, &redraw.eye, raster, CullSet::All);
        let map = slice(&redraw.maps, redraw.layer as u32, 0);
        let is_whole = size == raster.size;
        let depth = if is_whole { Clear(&map) } else { Load(&map) };
        let mut pass = begin_pass(encoder, "shadow", None, Some(depth));
        if !is_whole {
            pass.set_scissor_rect(x, y, size[0], size[1]);
            pass.set_pipeline(self.pipelines.depth_clear());
            pass.draw(0..3, 0..1);
        }
        pass.set_bind_group(0, &eye, &[]);
        self.draw_culled(&mut pass, scene, Phase::Shadow);
    }
}
