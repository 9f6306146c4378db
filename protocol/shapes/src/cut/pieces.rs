//! Blocks and solids as convex pieces.

use foldhash::HashSet;
use glam::DVec3;
use jarvig_schema::solid::Polyhedron;
use jarvig_schema::solid::polygon::{area, edges, triangulate};

use super::exact::{PlaneId, Polygon, REACH, Space};
use crate::Aabb;

/// How many faces are tried as the next to divide a shell by.
const CANDIDATES: usize = 6;

/// All that is behind each of some planes.
pub struct Piece {
    /// In the order in which they split what meets the piece.
    pub planes: Vec<PlaneId>,
    pub faces: Vec<Polygon>,
    pub bounds: Aabb,
    /// Which block or solid it is a piece of.
    pub operand: usize,
}

/// A face of an operand.
pub struct Face {
    pub index: usize,
    /// Counter-clockwise as seen from outside.
    pub corners: Vec<DVec3>,
    pub normal: DVec3,
    pub distance: f64,
}

impl Face {
    /// Those of a polyhedron. One that has no area is `None`.
    pub fn all(shape: &Polyhedron, map: glam::DAffine3) -> Vec<Option<Self>> {
        let is_mirrored = map.matrix3.determinant() < 0.0;
        let face = |(index, ring): (usize, &Vec<u32>)| {
            let mut corners = Vec::from_iter(
                ring.iter()
                    .map(|id| map.transform_point3(shape.vertex(*id))),
            );
            if is_mirrored {
                corners.reverse();
            }
            let normal = area(&corners).try_normalize()?;
            let distance = normal.dot(corners[0]);
            distance.is_finite().then_some(Self {
                index,
                corners,
                normal,
                distance,
            })
        };
        shape.faces().iter().enumerate().map(face).collect()
    }

    pub fn triangles(&self) -> impl Iterator<Item = [DVec3; 3]> {
        (triangulate(&self.corners).into_iter()).map(|ends| ends.map(|end| self.corners[end]))
    }
}

/// A normal and a distance.
type HalfSpace = (DVec3, f64);

/// Some of a face, in a cell of a binary partition of space.
struct Fragment<'a> {
    face: &'a Face,
    corners: Vec<DVec3>,
}

impl<'a> Fragment<'a> {
    /// Whether it reaches behind a face's plane, and whether in front of it.
    fn reaches(&self, by: &Face, tolerance: f64) -> [bool; 2] {
        let heights = || {
            self.corners
                .iter()
                .map(|at| by.normal.dot(*at) - by.distance)
        };
        [-1.0, 1.0].map(|sign| heights().any(|height| height * sign > tolerance))
    }

    /// Its part on one side of a face's plane.
    fn part(&self, by: &Face, sign: f64, tolerance: f64) -> Self {
        let mut corners = Vec::new();
        for [from, to] in edges(&self.corners) {
            let [a, b] = [from, to].map(|at| (by.normal.dot(at) - by.distance) * sign);
            corners.extend((a >= -tolerance).then_some(from));
            if a * b < 0.0 && a.abs().min(b.abs()) > tolerance {
                corners.push(from.lerp(to, a / (a - b)));
            }
        }
        Self {
            face: self.face,
            corners,
        }
    }
}

/// Divides space by a shell's faces until each cell is wholly inside or outside, and gives those that
/// are inside, each as its faces with −1 where it is in front of one. They are the shape's own faces, in
/// which no stretch has made anything thin. It stops early once the space's work is past `budget`.
pub fn convex_cells(faces: &[&Face], space: &mut Space, budget: usize) -> Vec<Vec<(usize, f64)>> {
    let triangles = faces.iter().flat_map(|&face| {
        face.triangles().map(move |corners| Fragment {
            face,
            corners: corners.into(),
        })
    });
    let (mut cells, tolerance) = (Vec::new(), Polyhedron::FLATNESS);
    let mut pending = vec![(Vec::from_iter(triangles), Vec::new())];
    while let Some((fragments, path)) = pending.pop().filter(|_| space.work <= budget) {
        space.work += 4 * CANDIDATES * fragments.len() + path.len();
        let cost = |candidate: &&Fragment<'_>| {
            let reaches = fragments
                .iter()
                .map(|other| other.reaches(candidate.face, tolerance));
            let [behind, in_front, both] =
                reaches.fold([0_usize; 3], |[a, b, c], [behind, in_front]| {
                    [
                        a + usize::from(behind),
                        b + usize::from(in_front),
                        c + usize::from(behind && in_front),
                    ]
                });
            8 * both + behind.abs_diff(in_front)
        };
        let stride = fragments.len().div_ceil(CANDIDATES).max(1);
        let Some(by) = fragments
            .iter()
            .step_by(stride)
            .min_by_key(cost)
            .map(|it| it.face)
        else {
            continue;
        };
        let mut sides = [Vec::new(), Vec::new()];
        for fragment in fragments
            .into_iter()
            .filter(|it| !std::ptr::eq(it.face, by))
        {
            match fragment.reaches(by, tolerance) {
                [false, false] => {}
                [true, false] => sides[0].push(fragment),
                [false, true] => sides[1].push(fragment),
                [true, true] => {
                    sides[0].push(fragment.part(by, -1.0, tolerance));
                    sides[1].push(fragment.part(by, 1.0, tolerance));
                }
            }
        }
        let ([behind, in_front], mut inner) = (sides, path);
        if !in_front.is_empty() {
            pending.push((in_front, [&inner[..], &[(by.index, -1.0)]].concat()));
        }
        inner.push((by.index, 1.0));
        match behind.is_empty() {
            true => cells.push(inner),
            false => pending.push((behind, inner)),
        }
    }
    cells
}

impl Piece {
    /// What is behind some planes, and within `around`. It need be right only inside `region`, and is
    /// `None` if it is empty there.
    pub fn new(
        space: &mut Space,
        cell: &[HalfSpace],
        around: Aabb,
        region: Aabb,
        operand: usize,
    ) -> Option<Self> {
        // The planes along the axes split first, which keeps the slivers of a round hole near it. They
        // also close a piece whose planes were so alike that they have become one.
        let margin = (around.size() / 64.0 + 4.0 * space.tolerance).min(DVec3::ONE);
        let (min, max) = (around.min - margin, around.max + margin);
        let guards = (0..3).flat_map(|i| [(DVec3::AXES[i], max[i]), (-DVec3::AXES[i], -min[i])]);
        let (square, oblique): (Vec<_>, Vec<_>) = (cell.iter().copied())
            .partition(|(normal, _)| normal.abs().max_element() > 1.0 - 1e-12);
        let (mut planes, mut seen) = (Vec::new(), HashSet::default());
        let (mut is_whole, mut guard_ids) = (true, Vec::new());
        for (index, (normal, distance)) in square
            .iter()
            .copied()
            .chain(guards)
            .chain(oblique)
            .enumerate()
        {
            let reach = normal.abs().dot(region.max);
            if distance < -reach {
                return None;
            } else if distance > reach {
                is_whole = false;
                continue;
            }
            let plane = space.plane(normal, distance);
            if seen.contains(&plane.flipped()) {
                return None;
            } else if seen.insert(plane) {
                planes.push(plane);
                guard_ids.extend(
                    (square.len()..square.len() + 6)
                        .contains(&index)
                        .then_some(plane),
                );
            }
        }
        let (mut faces, mut rest) = (Vec::new(), Vec::new());
        for &plane in &planes {
            let sheet = space.sheet(plane);
            faces.extend(space.clip(&sheet, &planes, &mut rest));
            rest.clear();
        }
        let mut bounds = Aabb { min, max };
        if is_whole && min.abs().max(max.abs()).max_element() < 2.0 * REACH {
            bounds = faces
                .iter()
                .map(|face| space.bounds(face))
                .reduce(Aabb::union)?;
            let mut needed: HashSet<_> = faces.iter().map(|face| face.plane).collect();
            needed.extend(guard_ids.into_iter().filter(|_| faces.len() > 8));
            planes.retain(|plane| needed.contains(plane));
        }
        Some(Self {
            planes,
            faces,
            bounds,
            operand,
        })
    }
}
