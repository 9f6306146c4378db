//! Rectangles of samples, laid out plainly.

use std::ops::Range;

use super::TileId;
use super::tile::{SIDE, Samples};

/// The samples between two corners, both included. It is empty if they are the wrong way round.
#[derive(Clone, Copy, Debug)]
pub struct Area {
    /// Its lowest X and Z.
    pub low: [i32; 2],
    /// Its highest, which it includes.
    pub high: [i32; 2],
}

impl Area {
    /// From one corner to the other.
    pub fn new(low: [i32; 2], high: [i32; 2]) -> Self {
        Self { low, high }
    }

    fn of_tile(TileId(id): TileId) -> Self {
        let low = id.map(|i| i32::from(i) * SIDE);
        Self::new(low, low.map(|i| i + SIDE - 1))
    }

    /// With this many more samples on each side.
    pub fn grown(self, by: i32) -> Self {
        Self::new(self.low.map(|i| i - by), self.high.map(|i| i + by))
    }

    /// The part that lies in `other`.
    pub fn within(self, other: Self) -> Self {
        Self::new(
            [0, 1].map(|axis| self.low[axis].max(other.low[axis])),
            [0, 1].map(|axis| self.high[axis].min(other.high[axis])),
        )
    }

    /// Its samples along X and Z.
    #[inline]
    pub fn size(self) -> [usize; 2] {
        [0, 1].map(|axis| (self.high[axis] - self.low[axis] + 1).max(0) as usize)
    }

    /// How many samples it has.
    pub fn count(self) -> usize {
        self.size().iter().product()
    }

    /// Along X, row after row.
    pub fn samples(self) -> impl Iterator<Item = [i32; 2]> {
        let Self { low, high } = self;
        (low[1]..=high[1]).flat_map(move |z| (low[0]..=high[0]).map(move |x| [x, z]))
    }

    /// Where a sample of it comes among those.
    #[inline]
    pub fn place(self, [x, z]: [i32; 2]) -> usize {
        ((z - self.low[1]) * (self.high[0] - self.low[0] + 1) + x - self.low[0]) as usize
    }

    /// The tiles that it touches.
    pub fn tiles(self) -> impl Iterator<Item = TileId> {
        let [low, high] = [self.low, self.high].map(|corner| corner.map(|i| i.div_euclid(SIDE)));
        let ids = Self::new(low, high).samples();
        ids.map(|id| TileId(id.map(|i| i as i8)))
    }

    /// Each row that it shares with a tile: its places here, and its places there.
    fn shared_rows(self, id: TileId) -> impl Iterator<Item = [Range<usize>; 2]> {
        let tile = Self::of_tile(id);
        let shared = self.within(tile);
        let [width, height] = shared.size();
        let rows = (shared.low[1]..).take(if width == 0 { 0 } else { height });
        let starts = rows.map(move |z| [self, tile].map(|area| area.place([shared.low[0], z])));
        starts.map(move |starts| starts.map(|start| start..start + width))
    }
}

/// The samples of an area.
pub struct Window {
    /// Where they are.
    pub area: Area,
    /// In millimetres, in the order of [`Area::samples`].
    pub values: Vec<i32>,
}

impl Window {
    pub(super) fn flat(area: Area) -> Self {
        let values = vec![0; area.count()];
        Self { area, values }
    }

    /// Beyond its sides, the nearest that it has.
    #[inline]
    pub fn get(&self, sample: [i32; 2]) -> i32 {
        let Area { low, high } = self.area;
        let nearest = [0, 1].map(|axis| sample[axis].clamp(low[axis], high[axis]));
        self.values[self.area.place(nearest)]
    }

    pub(super) fn read(&mut self, id: TileId, tile: &Samples) {
        for [here, there] in self.area.shared_rows(id) {
            self.values[here].copy_from_slice(&tile[there]);
        }
    }

    pub(super) fn write(&self, id: TileId, tile: &mut Samples) {
        for [here, there] in self.area.shared_rows(id) {
            tile[there].copy_from_slice(&self.values[here]);
        }
    }
}
