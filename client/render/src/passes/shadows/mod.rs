//! Shadow maps, each kept until its light moves or a caster within it changes.

mod lamps;
mod suns;

pub(super) use self::lamps::LampShadow;
use self::lamps::LampShadows;
pub(crate) use self::suns::MOST_SUNS;
use self::suns::SunShadows;
pub(super) use self::suns::{SUN_DEPTH, SunUniform};
use super::pipelines::Phase;
use super::{DEPTH_FORMAT, Passes};
use crate::Gpu;
use crate::camera::Eye;
use crate::resources::{DRAWN_AND_READ, TextureShape, begin_pass, slice, whole};
use crate::scene::{Moment, Scene};

/// The shadow maps of one view or capture. They take no memory until a light needs them.
pub(crate) struct Shadows {
    pub(super) suns: SunShadows,
    pub(super) lamps: LampShadows,
}

impl Shadows {
    /// Maps fine enough for a picture of this height.
    pub fn for_view(height: u32) -> Self {
        Self {
            suns: SunShadows::new(if height > 128 { 2048 } else { 1024 }),
            lamps: LampShadows::new(512, false),
        }
    }

    /// Maps that serve all six faces of a capture.
    pub fn for_probe() -> Self {
        Self {
            suns: SunShadows::new(1024),
            lamps: LampShadows::new(256, true),
        }
    }
}

/// An array of square maps, and what each was last drawn from.
pub(crate) struct Maps<K> {
    side: u32,
    pub view: Option<wgpu::TextureView>,
    layers: Vec<Option<(K, Moment)>>,
}

/// A map that is out of date.
type Redraw = (wgpu::TextureView, Eye);

impl<K: Copy + PartialEq> Maps<K> {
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
            let shape = TextureShape {
                layers: layers as u32,
                ..TextureShape::flat([self.side; 2], DEPTH_FORMAT)
            };
            let texture = gpu.texture("shadow maps", shape, DRAWN_AND_READ);
            whole(&texture, wgpu::TextureViewDimension::D2Array)
        });
    }

    fn held(&self, layer: usize) -> Option<K> {
        Some(self.layers[layer]?.0)
    }

    /// Gives a layer to `key`, which sees what `eye` does.
    fn claim(&mut self, layer: usize, key: K, eye: Eye, scene: &Scene) -> Option<Redraw> {
        let before = self.layers[layer].replace((key, scene.casters.now()));
        let current = |(held, then)| held == key && !scene.casters.changed_since(then, &eye);
        let maps = self
            .view
            .as_ref()
            .filter(|_| !before.is_some_and(current))?;
        Some((slice(maps.texture(), layer as u32, 0), eye))
    }
}

impl Passes {
    /// Redraws the maps that are out of date for `viewer`, and returns how many.
    pub fn draw_shadows(
        &mut self,
        encoder: &mut wgpu::CommandEncoder,
        scene: &Scene,
        shadows: &mut Shadows,
        viewer: &Eye,
    ) -> u32 {
        let mut redraws = shadows.suns.follow(&self.gpu, scene, viewer);
        redraws.extend(shadows.lamps.follow(&self.gpu, scene, viewer));
        for (map, eye) in &redraws {
            let eye = self.cull(encoder, scene, eye);
            let mut pass = begin_pass(encoder, "shadow", None, Some(map));
            pass.set_bind_group(0, &eye, &[]);
            self.draw_culled(&mut pass, scene, Phase::Shadow);
        }
        redraws.len() as u32
    }
}
