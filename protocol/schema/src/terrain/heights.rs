//! A terrain's heights, or a change to them.

use std::fmt;
use std::sync::Arc;

use jarvig_codec::heap::{ARC_BYTES, OnHeap};
use serde::{Deserialize, Deserializer, Serialize, Serializer, de};
use serde_bytes::ByteBuf;

use super::tile::{FLAT, SIDE, Samples, Tile};
use super::tiles::Tiles;
use super::window::{Area, Window};
use super::{REACH, UNITS_PER_METRE};

/// Names the 32 by 32 samples that start at 32 times its X and its Z.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct TileId(pub [i8; 2]);

/// Why bytes or numbers are no heights.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct HeightsError(pub &'static str);

/// Millimetres for each sample, in compressed tiles of which the flat ones are left out. A clone
/// shares them, and a sum shares those that it leaves alone.
#[derive(Clone, Default)]
pub struct Heights(Arc<Tiles>);

impl Heights {
    /// Asks `metres` for each sample that is at most `reach` from the centre along X and Z.
    pub fn from_fn(reach: usize, mut metres: impl FnMut(i32, i32) -> f64) -> Self {
        let reach = reach.min(REACH as usize) as i32;
        let area = Area::new([-reach; 2], [reach; 2]);
        let units = |[x, z]: [i32; 2]| (metres(x, z) * UNITS_PER_METRE).round() as i32;
        let values = area.samples().map(units).collect();
        let window = Window { area, values };
        Self::default().with(area.tiles().map(|id| {
            let mut samples = FLAT;
            window.write(id, &mut samples);
            (id, samples)
        }))
    }

    /// Checks what [`Self::tiles`] gave, in any order.
    pub fn from_tiles(
        tiles: impl IntoIterator<Item = (TileId, Vec<u8>)>,
    ) -> Result<Self, HeightsError> {
        let mut all = Tiles::default();
        for (id, bytes) in tiles {
            if id.0.iter().any(|i| i32::from(*i).abs() > REACH / SIDE) {
                return Err(HeightsError("a tile lies outside the largest terrain"));
            }
            if all.get(id).is_some() {
                return Err(HeightsError("a tile is there twice"));
            }
            all.set(id, Some(Tile::from_bytes(bytes)?));
        }
        Ok(Self(Arc::new(all)))
    }

    /// The bytes of each tile that is not flat at 0.
    /// `docs/contributing/architecture/terrain.md` describes them.
    pub fn tiles(&self) -> impl ExactSizeIterator<Item = (TileId, &[u8])> {
        self.0
            .all()
            .into_iter()
            .map(|(id, tile)| (id, &*tile.bytes))
    }

    /// Whether all are 0.
    pub fn is_flat(&self) -> bool {
        self.0.count == 0
    }

    /// Equal for equal heights.
    pub fn digest(&self) -> u128 {
        self.0.hash
    }

    /// Whether all are within [the limit](crate::limits::TERRAIN_HEIGHT).
    pub fn are_in_range(&self) -> bool {
        self.0.out_of_range == 0
    }

    /// Sample by sample. It takes time for the tiles of `other` alone.
    #[must_use]
    pub fn plus(&self, other: &Self) -> Self {
        let tiles = other.0.all().into_iter();
        self.with(tiles.map(|(id, _)| self.combined(other, id, i32::wrapping_add)))
    }

    /// Sample by sample. It takes time for the tiles that differ alone.
    #[must_use]
    pub fn minus(&self, other: &Self) -> Self {
        let ids = self.differences(other);
        Self::default().with(ids.map(|id| self.combined(other, id, i32::wrapping_sub)))
    }

    /// The inverse change.
    #[must_use]
    pub fn negated(&self) -> Self {
        Self::default().minus(self)
    }

    fn combined(&self, other: &Self, id: TileId, op: fn(i32, i32) -> i32) -> (TileId, Samples) {
        let (ours, theirs) = (self.samples(id), other.samples(id));
        (id, std::array::from_fn(|i| op(ours[i], theirs[i])))
    }

    /// The tiles that are not the same in both.
    pub fn differences<'a>(&'a self, other: &'a Self) -> impl Iterator<Item = TileId> {
        let changed = self.0.unlike(&other.0);
        changed.chain(
            other
                .0
                .unlike(&self.0)
                .filter(|id| self.tile(*id).is_none()),
        )
    }

    pub(super) fn with(&self, tiles: impl Iterator<Item = (TileId, Samples)>) -> Self {
        let mut all = Tiles::clone(&self.0);
        tiles.for_each(|(id, samples)| all.set(id, Tile::of(&samples)));
        Self(Arc::new(all))
    }

    /// The hash of a tile, or 0 if it is flat.
    pub fn tile_hash(&self, id: TileId) -> u128 {
        self.tile(id).map_or(0, |tile| tile.hash)
    }

    /// The lowest and the highest sample of a tile.
    pub fn tile_range(&self, id: TileId) -> [i32; 2] {
        self.tile(id).map_or([0; 2], |tile| tile.range)
    }

    pub(super) fn tile(&self, id: TileId) -> Option<&Tile> {
        self.0.get(id)
    }

    pub(super) fn samples(&self, id: TileId) -> Samples {
        self.tile(id).map_or(FLAT, Tile::samples)
    }

    /// The samples of an area.
    pub fn window(&self, area: Area) -> Window {
        let mut window = Window::flat(area);
        for (id, tile) in area.tiles().filter_map(|id| Some((id, self.tile(id)?))) {
            window.read(id, &tile.samples());
        }
        window
    }
}

/// Tiles are checked here and not one by one, since the wire's measuring pass leaves their bytes out.
impl<'a> Deserialize<'a> for Heights {
    fn deserialize<D: Deserializer<'a>>(from: D) -> Result<Self, D::Error> {
        /// With the first row.
        const OWN_BYTES: usize = 2 * ARC_BYTES + size_of::<Tiles>() + 160;
        /// With its place in a row.
        const TILE_BYTES: usize = ARC_BYTES + size_of::<Tile>() + 32;
        type Sent = Vec<(TileId, OnHeap<ByteBuf, TILE_BYTES>)>;

        let tiles = OnHeap::<Sent, OWN_BYTES>::deserialize(from)?.into_inner();
        let tiles = (tiles.into_iter()).map(|(id, bytes)| (id, bytes.into_inner().into_vec()));
        Self::from_tiles(tiles).map_err(de::Error::custom)
    }
}

impl Serialize for Heights {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(self.0.all())
    }
}

impl PartialEq for Heights {
    fn eq(&self, other: &Self) -> bool {
        self.digest() == other.digest()
    }
}

impl fmt::Debug for Heights {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Heights({} tiles, {:x})", self.0.count, self.0.hash)
    }
}
