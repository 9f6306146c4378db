//! What all brushes share: a plane that is being changed, and the reach and cost of a dab.

use foldhash::HashMap;
use glam::DVec2;

use super::tile::Samples;
use super::window::{Area, Window};
use super::{Heightfield, Heights, TileId};
use crate::limits;
use crate::number::within;

/// The least that a dab costs, in samples.
const LEAST_WORK: usize = 256;

/// A plane, with the tiles that dabs have been near unpacked.
pub(super) struct Canvas {
    plane: Heights,
    tiles: HashMap<TileId, Box<Samples>>,
}

impl Canvas {
    pub fn new(plane: &Heights) -> Self {
        Self {
            plane: plane.clone(),
            tiles: HashMap::default(),
        }
    }

    fn tile(&mut self, id: TileId) -> &mut Samples {
        (self.tiles.entry(id)).or_insert_with(|| Box::new(self.plane.samples(id)))
    }

    pub fn read(&mut self, area: Area) -> Window {
        let mut window = Window::flat(area);
        area.tiles().for_each(|id| window.read(id, self.tile(id)));
        window
    }

    /// Replaces each sample of an area, in the order of [`Area::samples`].
    pub fn update(&mut self, area: Area, mut new: impl FnMut([i32; 2], i32) -> i32) {
        if area.count() == 0 {
            return;
        }
        let mut window = self.read(area);
        for (sample, value) in area.samples().zip(&mut window.values) {
            *value = new(sample, *value);
        }
        area.tiles().for_each(|id| window.write(id, self.tile(id)));
    }

    pub fn finish(self) -> Heights {
        (self.plane).with(self.tiles.into_iter().map(|(id, tile)| (id, *tile)))
    }
}

/// One touch of a brush.
#[derive(Clone, Copy)]
pub(super) struct Dab {
    pub centre: [f64; 2],
    pub radius: f64,
}

impl Dab {
    pub fn area(self, ground: &Heightfield) -> Area {
        let [low, high] = [-self.radius, self.radius].map(|by| self.centre.map(|x| x + by));
        ground.area_between(low, high)
    }

    /// From 1 in the middle to 0 at the radius.
    pub fn fade(self, point: DVec2) -> f64 {
        let [x, z] = [0, 1].map(|axis| (point[axis] - self.centre[axis]) / self.radius);
        (1.0 - x * x - z * z).max(0.0)
    }

    /// The most samples that a dab of this radius changes.
    pub fn work(radius: f64, ground: &Heightfield) -> usize {
        let across = (2.0 * radius / ground.spacing + 1.0) as usize;
        across.min(ground.area().size()[0]).pow(2).max(LEAST_WORK)
    }
}

impl Heightfield {
    /// The X and Z of a sample.
    #[inline]
    pub(super) fn point(&self, sample: [i32; 2]) -> DVec2 {
        sample.map(|axis| self.coordinate(axis)).into()
    }
}

/// Checks a stroke's radius and dabs, and its other settings, each by its name and range.
pub(super) fn check_stroke(
    radius: f64,
    dabs: &[[f64; 2]],
    settings: impl IntoIterator<Item = (&'static str, f64, f64, f64)>,
) -> Result<(), String> {
    let far = limits::POSITION;
    let dabs = dabs.as_flattened().iter().map(|x| ("dabs", *x, -far, far));
    let radius = [("radius", radius, 1e-3, 1e6)].into_iter();
    for (name, value, min, max) in radius.chain(settings).chain(dabs) {
        within(value, min, max).map_err(|cause| format!("{name}: {cause}"))?;
    }
    Ok(())
}
