//! Finding the boxes that meet another, among many that move.

use std::collections::BTreeMap;

use foldhash::HashMap;
use glam::DVec3;
use smallvec::SmallVec;

use crate::Aabb;

type Cell = [i64; 3];

/// Each box is in the cell that holds its centre, of a grid whose cells are at least as large as it.
#[derive(Debug, Default)]
pub struct BoxIndex {
    boxes: HashMap<u32, Aabb>,
    /// By the power of two that is the width of their cells.
    grids: BTreeMap<i32, HashMap<Cell, SmallVec<[u32; 2]>>>,
}

fn cell(at: DVec3, level: i32) -> Cell {
    (at / libm::scalbn(1.0, level)).floor().as_i64vec3().into()
}

fn home(bounds: Aabb) -> (i32, Cell) {
    let level = libm::frexp(bounds.size().max_element()).1.max(0);
    (level, cell(bounds.center(), level))
}

impl BoxIndex {
    /// Whether it holds no box.
    pub fn is_empty(&self) -> bool {
        self.boxes.is_empty()
    }

    /// Adds, moves or removes a box, and returns what it was. One that is not finite is removed.
    pub fn set(&mut self, id: u32, bounds: Option<Aabb>) -> Option<Aabb> {
        let bounds = bounds.filter(|bounds| bounds.size().is_finite());
        let old = match bounds {
            Some(bounds) => self.boxes.insert(id, bounds),
            None => self.boxes.remove(&id),
        };
        let [from, to] = [old, bounds].map(|bounds| bounds.map(home));
        if from == to {
            return old;
        }
        if let Some((level, cell)) = from {
            let grid = self.grids.entry(level).or_default();
            let mut ids = grid.remove(&cell).unwrap_or_default();
            ids.retain(|other| *other != id);
            grid.extend((!ids.is_empty()).then_some((cell, ids)));
        }
        if let Some((level, cell)) = to {
            self.grids
                .entry(level)
                .or_default()
                .entry(cell)
                .or_default()
                .push(id);
        }
        old
    }

    /// Those that overlap or touch a box, in no order.
    pub fn meeting(&self, bounds: Aabb) -> Vec<u32> {
        let mut found = Vec::new();
        for (&level, grid) in &self.grids {
            let reach = libm::scalbn(0.5, level);
            let [low, high] = [bounds.min - reach, bounds.max + reach].map(|at| cell(at, level));
            let count: f64 = (0..3)
                .map(|axis| high[axis] as f64 - low[axis] as f64 + 1.0)
                .product();
            if count > grid.len() as f64 {
                found.extend(grid.values().flatten());
                continue;
            }
            let [x, y, z] = [0, 1, 2].map(|axis| move || low[axis]..=high[axis]);
            let cells = x().flat_map(|x| y().flat_map(move |y| z().map(move |z| [x, y, z])));
            found.extend(cells.filter_map(|cell| grid.get(&cell)).flatten());
        }
        found.retain(|id| self.boxes.get(id).is_some_and(|own| own.meets(&bounds)));
        found
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_finds_what_testing_each_box_finds() {
        let mut random = fastrand::Rng::with_seed(1);
        let mut any_box = || {
            let min = DVec3::from([(); 3].map(|()| random.f64() * 200.0 - 100.0)) + 1e9;
            let max = min + DVec3::from([(); 3].map(|()| 300.0 * random.f64().powi(5)));
            Aabb { min, max }
        };
        let (mut index, mut all, mut hits) = (BoxIndex::default(), BTreeMap::new(), 0);
        for step in 0..3000 {
            let (id, bounds, query) = (
                step * 7 % 500,
                (step % 9 != 0).then(&mut any_box),
                any_box(),
            );
            assert_eq!(index.set(id, bounds), all.insert(id, bounds).flatten());
            let mut found = index.meeting(query);
            found.sort_unstable();
            let meets = all
                .iter()
                .filter(|(_, own)| own.is_some_and(|own: Aabb| own.meets(&query)));
            assert_eq!(found, Vec::from_iter(meets.map(|(id, _)| *id)));
            hits += found.len();
        }
        assert!(hits > 3000);
    }
}
