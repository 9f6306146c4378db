//! Sculpted ground: its heights and its brushes.
//!
//! Heights are sampled on a square grid that is centred on the entity. Samples are numbered from
//! that centre, so a terrain that is made smaller or larger keeps its hills where they are.

mod brush;
mod heights;
mod tile;
mod tiles;
mod window;

use serde::{Deserialize, Serialize};

pub use self::brush::{Brush, Sculptor, Stroke};
pub use self::heights::{Heights, HeightsError, TileId};
pub use self::tile::SIDE as TILE_SIDE;
pub use self::window::{Area, Window};
use crate::limits;

/// Heights are whole millimetres, so that strokes add up and are taken back exactly.
pub const UNITS_PER_METRE: f64 = 1000.0;
/// The number of the outermost sample of the largest terrain.
const REACH: i32 = limits::TERRAIN_CELLS as i32 / 2;

/// The shape of a terrain.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Heightfield {
    /// The length of a side, in metres.
    pub size: f64,
    /// The distance between samples, in metres.
    pub spacing: f64,
    /// Those beyond its sides are kept, and not shown.
    pub heights: Heights,
}

impl Heightfield {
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
