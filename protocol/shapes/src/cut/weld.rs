//! Making polygons share their vertices, so that the surface stays closed when those are rounded.

use foldhash::HashMap;
use glam::IVec3;
use jarvig_schema::solid::polygon::edges;
use smallvec::SmallVec;

use super::exact::{PointId, Polygon, Space};

/// A point of the grid.
pub type Rounded = [i32; 3];

/// Sorts the points of each line along an axis next to each other.
fn line_key(at: Rounded, axis: usize) -> u128 {
    let part = |next: usize| u128::from(at[(axis + next) % 3].abs_diff(i32::MIN));
    part(1) << 64 | part(2) << 32 | part(0)
}

/// The corners of each polygon, with every vertex that lies on one of its edges. `is_flipped` says
/// which are to face the other way.
pub fn weld(space: &Space, polygons: &[(&Polygon, bool)]) -> Vec<Vec<Rounded>> {
    let mut vertices: Vec<(PointId, Rounded)> = Vec::new();
    let mut at: HashMap<Rounded, SmallVec<[u32; 2]>> = HashMap::default();
    at.reserve(2 * polygons.len());
    let mut vertex = |point: PointId| {
        let rounded = space.rounded(point);
        let known = at.entry(rounded).or_default();
        let same = known
            .iter()
            .copied()
            .find(|id| space.are_one(vertices[*id as usize].0, point));
        same.unwrap_or_else(|| {
            known.push(vertices.len() as u32);
            vertices.push((point, rounded));
            vertices.len() as u32 - 1
        })
    };
    let ring = |(polygon, _): &(&Polygon, bool)| {
        polygon.corners.iter().map(|(id, _)| vertex(*id)).collect()
    };
    let rings: Vec<SmallVec<[u32; 8]>> = polygons.iter().map(ring).collect();

    // An edge that another runs back along needs nothing more.
    let key = |[from, to]: [u32; 2]| [from.min(to), from.max(to)];
    let mut surplus: HashMap<[u32; 2], i32> = HashMap::default();
    surplus.reserve(3 * polygons.len());
    for (ring, (_, is_flipped)) in rings.iter().zip(polygons) {
        for edge in edges(ring) {
            *surplus.entry(key(edge)).or_default() += if (edge[0] < edge[1]) == *is_flipped {
                -1
            } else {
                1
            };
        }
    }
    surplus.retain(|_, count| *count != 0);
    let mut ends: Vec<u32> = surplus.keys().flatten().copied().collect();
    ends.sort_unstable();
    ends.dedup();
    let lines = [0, 1, 2].map(|axis| {
        let keyed = |id: &u32| (line_key(vertices[*id as usize].1, axis), *id);
        let mut sorted = Vec::from_iter(ends.iter().map(keyed));
        sorted.sort_unstable_by_key(|(key, _)| *key);
        sorted
    });

    let corners = |(ring, (polygon, is_flipped)): (&SmallVec<[u32; 8]>, &(&Polygon, bool))| {
        let mut corners = Vec::with_capacity(ring.len());
        for (edge, (_, plane)) in edges(ring).zip(&polygon.corners) {
            let [from, to] = edge.map(|id| vertices[id as usize].1);
            corners.push(from);
            if !surplus.contains_key(&key(edge)) {
                continue;
            }
            let (min, max) = (
                IVec3::from(from).min(to.into()),
                IVec3::from(from).max(to.into()),
            );
            // The list that is sorted first by an axis on which the edge is flat, or else shortest.
            let size = max - min;
            let axis = (0..3).min_by_key(|axis| [size[(axis + 1) % 3], size[(axis + 2) % 3]]);
            let axis = axis.unwrap_or_default();
            let [low, high] = [min, max].map(|end| line_key(end.into(), axis));
            let near = &lines[axis][lines[axis].partition_point(|(key, _)| *key < low)..];
            let between = near
                .iter()
                .take_while(|(key, _)| *key <= high)
                .map(|(_, id)| vertices[*id as usize])
                .filter(|(point, at)| {
                    IVec3::from(*at).clamp(min, max) == IVec3::from(*at)
                        && ![from, to].contains(at)
                        && [*plane, polygon.plane]
                            .iter()
                            .all(|plane| space.side(*point, *plane) == 0)
                });
            let first = corners.len();
            corners.extend(between.map(|(_, at)| at));
            // Rounding keeps the order of a line's points along each axis.
            corners[first..]
                .sort_unstable_by_key(|at| (0..3).map(|i| at[i].abs_diff(from[i])).sum::<u32>());
        }
        corners.dedup();
        if corners.first() == corners.last() {
            corners.pop();
        }
        if *is_flipped {
            corners.reverse();
        }
        corners
    };
    rings.iter().zip(polygons).map(corners).collect()
}
