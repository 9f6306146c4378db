//! Finding the nearest of many things that come, go and move one at a time.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BinaryHeap};
use std::hash::Hash;

use foldhash::HashMap;
use glam::{DVec3, I64Vec3};
use jarvig_protocol::Aabb;

/// The side of the smallest cells, in metres.
const SMALLEST: f64 = 8.0;
/// The level of the eight largest, which meet at the origin and hold every position.
const TOP: u8 = 38;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
struct Cell {
    level: u8,
    place: [i64; 3],
}

impl Cell {
    fn side(level: u8) -> f64 {
        SMALLEST * (1_u64 << level) as f64
    }

    /// The smallest that holds a box's centre, and is as large as the box.
    fn of(bounds: &Aabb) -> Option<Self> {
        let center = bounds.center();
        let is_in_reach = center.abs().cmplt(DVec3::splat(Self::side(TOP))).all();
        let fits = |level: &u8| Self::side(*level) >= bounds.size().max_element();
        let level = (0..TOP).find(fits).unwrap_or(TOP);
        let place = (center / Self::side(level)).floor().as_i64vec3().into();
        is_in_reach.then_some(Self { level, place })
    }

    /// With this cell's bit among that one's children.
    fn parent(self) -> Option<(Self, u8)> {
        let [x, y, z] = self.place.map(|along| along & 1);
        let (level, place) = (self.level + 1, self.place.map(|along| along >> 1));
        (self.level < TOP).then_some((Self { level, place }, 1 << (x + 2 * y + 4 * z)))
    }

    /// One of the eight cells of a level whose lowest is at `first`.
    fn octant(level: u8, first: [i64; 3], index: u8) -> Self {
        let place = [0, 1, 2].map(|axis| first[axis] + i64::from(index >> axis & 1));
        Self { level, place }
    }

    /// Grown by `margin` times its side, all round.
    fn bounds(self, margin: f64) -> Aabb {
        let (corner, side) = (I64Vec3::from(self.place).as_dvec3(), Self::side(self.level));
        Aabb {
            min: (corner - margin) * side,
            max: (corner + 1.0 + margin) * side,
        }
    }
}

#[derive(Debug)]
struct Node<K, V> {
    items: BTreeMap<K, (Aabb, V)>,
    children: u8,
}

/// A loose octree that keeps only the cells in use. No operation costs more for all that lies elsewhere.
#[derive(Debug)]
pub struct Octree<K, V> {
    nodes: HashMap<Cell, Node<K, V>>,
    cells: HashMap<K, Cell>,
}

impl<K, V> Default for Octree<K, V> {
    fn default() -> Self {
        Self {
            nodes: HashMap::default(),
            cells: HashMap::default(),
        }
    }
}

impl<K: Copy + Ord + Hash, V> Octree<K, V> {
    pub fn get(&self, key: K) -> Option<&V> {
        Some(&self.nodes.get(self.cells.get(&key)?)?.items.get(&key)?.1)
    }

    /// Replaces what the key had. Something that lies beyond every position is left out.
    pub fn insert(&mut self, key: K, bounds: Aabb, value: V) {
        let cell = Cell::of(&bounds);
        if self.cells.get(&key) != cell.as_ref() {
            self.remove(key);
        }
        let Some(mut cell) = cell else { return };
        self.cells.insert(key, cell);
        self.node(cell).items.insert(key, (bounds, value));
        while let Some((parent, bit)) = cell.parent() {
            let children = &mut self.node(parent).children;
            if std::mem::replace(children, *children | bit) & bit != 0 {
                break;
            }
            cell = parent;
        }
    }

    fn node(&mut self, cell: Cell) -> &mut Node<K, V> {
        self.nodes.entry(cell).or_insert_with(|| Node {
            items: BTreeMap::new(),
            children: 0,
        })
    }

    pub fn remove(&mut self, key: K) {
        let mut next = self.cells.remove(&key).map(|cell| (cell, 0));
        while let Some((cell, emptied)) = next {
            let node = self.node(cell);
            node.items.remove(&key);
            node.children &= !emptied;
            if node.children != 0 || !node.items.is_empty() {
                break;
            }
            self.nodes.remove(&cell);
            next = cell.parent();
        }
    }

    /// Those whose boxes pass a test, a cell at a time, from the nearest to a place outward. The test
    /// must also pass any box that holds one of those.
    pub fn nearest(
        &self,
        to: DVec3,
        passes: impl Fn(&Aabb) -> bool + Copy,
    ) -> impl Iterator<Item = &V> {
        // Numbers that are not negative are in the order of their bits.
        let entry = move |cell: Cell| {
            let Aabb { min, max } = cell.bounds(0.0);
            Reverse((to.distance_squared(to.max(min).min(max)).to_bits(), cell))
        };
        let roots = (0..8).map(|index| Cell::octant(TOP, [-1; 3], index));
        let mut open: BinaryHeap<_> = roots.map(entry).collect();
        let cells = std::iter::from_fn(move || {
            let Reverse((_, cell)) = open.pop()?;
            let node = self.nodes.get(&cell).filter(|_| passes(&cell.bounds(0.5)));
            let children = node.map_or(0, |node| node.children);
            let first = cell.place.map(|along| 2 * along);
            let present = (0..8).filter(|index| children >> index & 1 == 1);
            open.extend(present.map(|index| entry(Cell::octant(cell.level - 1, first, index))));
            Some(node)
        });
        let items = cells.flatten().flat_map(|node| node.items.values());
        items.filter_map(move |(bounds, value)| passes(bounds).then_some(value))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_finds_what_a_search_of_everything_does_as_things_move_and_go() {
        let mut random = fastrand::Rng::with_seed(1);
        let mut some_box = || {
            let [reach, size] = [12.0, 4.0].map(|most| 10_f64.powf(random.f64().powi(4) * most));
            let min = DVec3::from([0; 3].map(|_| random.f64() * 2.0 - 1.0)) * reach;
            Aabb {
                min,
                max: min + size,
            }
        };
        let (mut tree, mut all) = (Octree::default(), BTreeMap::new());
        for step in 0..3000 {
            let (key, bounds) = (step % 400, some_box());
            tree.insert(key, bounds, key);
            all.insert(key, bounds);
            tree.remove(step * 7 % 900);
            all.remove(&(step * 7 % 900));
        }
        for area in (0..100).map(|_| some_box()) {
            let mut found = Vec::from_iter(tree.nearest(area.min, |bounds| bounds.meets(&area)));
            found.sort();
            let meeting = all.keys().filter(|key| all[key].meets(&area));
            assert_eq!(found, Vec::from_iter(meeting));
        }
        all.keys().for_each(|key| tree.remove(*key));
        assert!(tree.nodes.is_empty());
    }

    #[test]
    fn the_nearest_come_first_and_the_rest_are_not_looked_at() {
        let mut tree = Octree::default();
        for key in 0..20_000 {
            tree.insert(
                key,
                Aabb::POINT.shifted(DVec3::X * f64::from(key) * 10.0),
                key,
            );
        }
        let tests = &std::cell::Cell::new(0);
        let passes = |_: &Aabb| {
            tests.update(|tests| tests + 1);
            true
        };
        let mut found = Vec::from_iter(tree.nearest(DVec3::X * 5e4, passes).take(3).copied());
        found.sort_unstable();
        assert_eq!(found, [4999, 5000, 5001]);
        assert!(tests.get() < 100, "{}", tests.get());
    }
}
