//! Sculpted ground: its heights, paint and holes, and its brushes.
//!
//! Heights are sampled on a square grid that is centred on the entity. Samples are numbered from
//! that centre, so a terrain that is made smaller or larger keeps its hills where they are.

mod brush;
mod canvas;
mod heights;
mod noise;
mod paint;
mod tile;
mod tiles;
mod window;

use serde::{Deserialize, Serialize};

pub use self::brush::{Brush, Stroke};
pub use self::heights::{Heights, HeightsError, TileId};
pub use self::noise::{random, value_noise};
pub use self::paint::{FULL_WEIGHT, Paint, PaintStroke};
pub use self::tile::SIDE as TILE_SIDE;
pub use self::window::{Area, Window};
use crate::{AssetUuid, limits};

/// Heights are whole millimetres, so that strokes add up and are taken back exactly.
pub const UNITS_PER_METRE: f64 = 1000.0;
/// The number of the outermost sample of the largest terrain.
const REACH: i32 = limits::TERRAIN_CELLS as i32 / 2;

/// How many grids of samples a terrain has: heights, the paint of each layer, and holes.
pub const PLANES: usize = limits::TERRAIN_LAYERS + 2;

/// Why a stroke cannot be applied.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum StrokeError {
    /// One of its numbers is out of range.
    #[error("{0}")]
    Invalid(String),
    /// It is over [`limits::STROKE_SAMPLES`].
    #[error(
        "the dabs of one request may cover {} samples in all; use fewer, or a smaller radius",
        limits::STROKE_SAMPLES
    )]
    TooLong,
    /// It is over [`limits::TERRAIN_HEIGHT`].
    #[error("it would take the ground beyond ±{} m", limits::TERRAIN_HEIGHT)]
    TooHigh,
    /// It is over [`limits::TERRAIN_LAYERS`].
    #[error(
        "all {} layers have paint of other materials; clear one of the terrain's layers first",
        limits::TERRAIN_LAYERS
    )]
    NoFreeLayer,
}

/// The shape and the paint of a terrain.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Heightfield {
    /// The length of a side, in metres.
    pub size: f64,
    /// The distance between samples, in metres.
    pub spacing: f64,
    /// Those beyond its sides are kept, and not shown.
    pub heights: Heights,
    /// What shows where there is no paint.
    pub material: AssetUuid,
    /// The material in each slot. A slot that has none is not shown.
    pub layers: Vec<Option<AssetUuid>>,
    /// For each slot, weights that are shown from 0 to [`FULL_WEIGHT`].
    pub paint: [Heights; limits::TERRAIN_LAYERS],
    /// A cell is missing where its lowest sample has half of [`FULL_WEIGHT`] or more.
    pub holes: Heights,
}

impl Heightfield {
    /// In the order of [`Terrain::PLANES`](crate::components::Terrain::PLANES).
    pub fn planes(&self) -> [&Heights; PLANES] {
        let [a, b, c, d, e, f, g, h] = &self.paint;
        [&self.heights, a, b, c, d, e, f, g, h, &self.holes]
    }

    /// The material in a slot.
    pub fn layer(&self, slot: usize) -> Option<AssetUuid> {
        *self.layers.get(slot)?
    }

    /// Puts a material in a slot, and keeps the list's stored form, which ends in no gap.
    pub fn set_layer(&mut self, slot: usize, material: Option<AssetUuid>) {
        self.layers.resize(self.layers.len().max(slot + 1), None);
        self.layers[slot] = material;
        while self.layers.pop_if(|last| last.is_none()).is_some() {}
    }

    /// The slot that has a material, or else the one that is best to give it.
    pub fn slot_for(&self, material: AssetUuid) -> Option<usize> {
        let rank = |slot: usize| match (self.layer(slot), self.paint[slot].is_flat()) {
            (Some(own), _) if own == material => Some(0),
            (None, true) => Some(1),
            (Some(_), true) => Some(2),
            (None, false) => Some(3),
            (Some(_), false) => None,
        };
        let ranked = (0..limits::TERRAIN_LAYERS).filter_map(|slot| Some((rank(slot)?, slot)));
        ranked.min().map(|(_, slot)| slot)
    }

    /// Gives a material its [slot](Self::slot_for), without the paint that another has left there.
    pub fn claim_slot(&mut self, material: AssetUuid) -> Option<usize> {
        let slot = self.slot_for(material)?;
        if self.layer(slot) != Some(material) {
            self.set_layer(slot, Some(material));
            self.paint[slot] = Heights::default();
        }
        Some(slot)
    }

    /// What has changed since `old`: its own settings, with the differences of the planes.
    #[must_use]
    pub fn minus(&self, old: &Self) -> Self {
        self.with_planes(|plane| self.planes()[plane].minus(old.planes()[plane]))
    }

    /// The inverse of [`Self::minus`].
    #[must_use]
    pub fn plus(&self, change: &Self) -> Self {
        change.with_planes(|plane| self.planes()[plane].plus(change.planes()[plane]))
    }

    fn with_planes(&self, plane: impl Fn(usize) -> Heights) -> Self {
        let [heights, paint @ .., holes]: [_; PLANES] = std::array::from_fn(plane);
        let layers = self.layers.clone();
        Self {
            heights,
            layers,
            paint,
            holes,
            ..*self
        }
    }

    /// Equal for equal terrains.
    pub fn digest(&self) -> u128 {
        let settings = (self.size, self.spacing, self.material, &self.layers);
        crate::hash::hash128(0, &(settings, self.planes().map(Heights::digest)))
    }

    /// The samples that lie between two corners, and the nearest ones around them.
    fn area_between(&self, low: [f64; 2], high: [f64; 2]) -> Area {
        let sample = |at: f64| (at / self.spacing).clamp(-1e6, 1e6);
        let low = low.map(|x| sample(x).floor() as i32);
        Area::new(low, high.map(|x| sample(x).ceil() as i32)).within(self.area())
    }

    /// Whether it is within [`limits::TERRAIN_CELLS`].
    pub fn fits(&self) -> bool {
        self.cells_from_centre() <= f64::from(REACH)
    }

    /// The last cell may be narrower than the others, but a sliver that only rounding makes is left
    /// out.
    fn cells_from_centre(&self) -> f64 {
        (self.size / self.spacing / 2.0 - 1e-6).ceil()
    }

    /// The number of its outermost samples.
    #[inline]
    pub fn reach(&self) -> i32 {
        (self.cells_from_centre() as i32).clamp(1, REACH)
    }

    /// All of its samples.
    pub fn area(&self) -> Area {
        Area::new([-self.reach(); 2], [self.reach(); 2])
    }

    /// Where a sample is along X or Z.
    #[inline]
    pub fn coordinate(&self, sample: i32) -> f64 {
        match sample.abs() < self.reach() {
            true => f64::from(sample) * self.spacing,
            false => f64::from(sample.signum()) * self.size / 2.0,
        }
    }

    /// The height of its surface at an X and a Z of its own frame, or at the nearest edge.
    pub fn height_at(&self, point: [f64; 2]) -> f64 {
        let reach = self.reach();
        let low = point.map(|x| ((x / self.spacing).floor() as i32).clamp(-reach, reach - 1));
        let [u, v] = [0, 1].map(|axis| {
            let [from, to] = [0, 1].map(|side| self.coordinate(low[axis] + side));
            ((point[axis] - from) / (to - from)).clamp(0.0, 1.0)
        });
        let window = self.heights.window(Area::new(low, low.map(|i| i + 1)));
        let at = |x, z| f64::from(window.get([low[0] + x, low[1] + z])) / UNITS_PER_METRE;
        // A cell is cut from its lowest corner to its highest.
        let side = if u > v { at(1, 0) } else { at(0, 1) };
        at(0, 0) + (side - at(0, 0)) * u.max(v) + (at(1, 1) - side) * u.min(v)
    }
}
