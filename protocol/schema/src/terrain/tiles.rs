//! A terrain's tiles, in rows that copies share. So a stroke costs what it touches, and not the
//! size of its terrain.

use std::sync::Arc;

use super::tile::Tile;
use super::{TileId, UNITS_PER_METRE};
use crate::{hash, limits};

/// Sorted by the number, which is one half of a tile's id.
type Sorted<T> = Vec<(i8, T)>;
type Row = Sorted<Arc<Tile>>;

#[derive(Clone, Default)]
pub(super) struct Tiles {
    rows: Sorted<Arc<Row>>,
    pub count: usize,
    /// How many have a height past the limit.
    pub out_of_range: usize,
    /// The sum of a hash of each.
    pub hash: u128,
}

fn place<T>(list: &[(i8, T)], number: i8) -> Result<usize, usize> {
    list.binary_search_by_key(&number, |(key, _)| *key)
}

fn find<T>(list: &[(i8, T)], number: i8) -> Option<&T> {
    place(list, number).ok().map(|index| &list[index].1)
}

impl Tiles {
    pub fn get(&self, TileId([x, z]): TileId) -> Option<&Tile> {
        find(find(&self.rows, x)?, z).map(|tile| &**tile)
    }

    pub fn set(&mut self, id: TileId, tile: Option<Tile>) {
        let (TileId([x, z]), new) = (id, Self::share(id, tile.as_ref()));
        let old = Self::share(id, self.get(id));
        self.count = self.count + new.0 - old.0;
        self.out_of_range = self.out_of_range + new.1 - old.1;
        self.hash = self.hash.wrapping_add(new.2).wrapping_sub(old.2);
        let index = place(&self.rows, x).unwrap_or_else(|index| {
            self.rows.insert(index, (x, Arc::default()));
            index
        });
        let row = Arc::make_mut(&mut self.rows[index].1);
        match (place(row, z), tile) {
            (Ok(index), Some(tile)) => row[index].1 = Arc::new(tile),
            (Ok(index), None) => drop(row.remove(index)),
            (Err(index), Some(tile)) => row.insert(index, (z, Arc::new(tile))),
            (Err(_), None) => {}
        }
    }

    /// What a tile adds to the count, to those out of range, and to the hash.
    fn share(id: TileId, tile: Option<&Tile>) -> (usize, usize, u128) {
        let is_past = |end: &i32| f64::from(*end).abs() > limits::TERRAIN_HEIGHT * UNITS_PER_METRE;
        tile.map_or((0, 0, 0), |tile| {
            (
                1,
                tile.range.iter().any(is_past).into(),
                hash::hash128(0, &(id, tile.hash)),
            )
        })
    }

    /// By id.
    pub fn all(&self) -> Vec<(TileId, &Tile)> {
        self.rows
            .iter()
            .flat_map(|(x, row)| tiles_of(*x, row))
            .collect()
    }

    /// Its tiles that the other lacks, or has with other heights.
    pub fn unlike<'a>(&'a self, other: &'a Self) -> impl Iterator<Item = TileId> {
        let is_own = |(x, row): &&(i8, Arc<Row>)| {
            find(&other.rows, *x).is_none_or(|theirs| !Arc::ptr_eq(theirs, row))
        };
        let tiles = self
            .rows
            .iter()
            .filter(is_own)
            .flat_map(|(x, row)| tiles_of(*x, row));
        tiles
            .filter(|(id, tile)| other.get(*id).is_none_or(|theirs| theirs.hash != tile.hash))
            .map(|(id, _)| id)
    }
}

fn tiles_of(x: i8, row: &Row) -> impl Iterator<Item = (TileId, &Tile)> {
    row.iter().map(move |(z, tile)| (TileId([x, *z]), &**tile))
}
