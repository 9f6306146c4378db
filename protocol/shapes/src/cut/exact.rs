//! Planes with whole coefficients, and convex polygons that they bound. A point is where three planes
//! meet, so nothing is ever rounded, and no two tests contradict each other.

use foldhash::HashMap;
use glam::{DVec3, I64Vec3};
use smallvec::SmallVec;

use crate::Aabb;

/// What is cut lies within this distance of the origin along each axis.
pub const REACH: f64 = 64.0;
/// The length of a normal. With planes within twice [`REACH`] of the origin, the largest product
/// below takes 123 bits.
const ONE: f64 = (1 << 28) as f64;
/// Vertices end up on a grid of this many bits in each unit, which an `f32` holds.
const GRID_BITS: u32 = 16;
pub const GRID: f64 = (1 << GRID_BITS) as f64;

/// A plane's index. Its lowest bit says which way it faces.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct PlaneId(u32);

impl PlaneId {
    pub fn flipped(self) -> Self {
        Self(self.0 ^ 1)
    }
}

/// The points p with `normal · p = distance`.
#[derive(Clone, Copy)]
struct Plane {
    normal: I64Vec3,
    distance: i64,
    /// The same in units, with a normal of about length 1.
    rough: (DVec3, f64),
}

struct Point {
    /// Its coordinates, each times `weight`, which is positive.
    scaled: [i128; 3],
    weight: i128,
    rough: DVec3,
    planes: [PlaneId; 3],
}

/// A point's index.
pub type PointId = u32;

/// Strictly convex, and counter-clockwise as seen from the front of its plane.
#[derive(Clone)]
pub struct Polygon {
    pub plane: PlaneId,
    /// Each with the plane that holds the edge from it to the next.
    pub corners: SmallVec<[(PointId, PlaneId); 8]>,
}

/// Where a polygon lies.
pub enum Split {
    Behind,
    InFront,
    Across { behind: Polygon, in_front: Polygon },
}

/// All the planes and points of one cut.
pub struct Space {
    planes: Vec<Plane>,
    /// By their distance from the origin, in steps of the tolerance.
    near: HashMap<i64, SmallVec<[PlaneId; 4]>>,
    points: Vec<Point>,
    /// The box in which planes must agree to be one, and how closely.
    half: DVec3,
    pub tolerance: f64,
    /// Two for each axis, well beyond the box.
    walls: [[PlaneId; 2]; 3],
    /// How many corners have been looked at.
    pub work: usize,
}

impl Space {
    pub fn new(half: DVec3, tolerance: f64) -> Self {
        let mut space = Self {
            planes: Vec::new(),
            near: HashMap::default(),
            points: Vec::new(),
            half,
            tolerance,
            walls: [[PlaneId(0); 2]; 3],
            work: 0,
        };
        space.walls =
            DVec3::AXES.map(|axis| [-axis, axis].map(|way| space.plane(way, 2.0 * REACH)));
        space
    }

    /// One that is all but the same as an earlier one is that one. So faces that were meant to be
    /// flush are, whatever rounding has done to them.
    pub fn plane(&mut self, normal: DVec3, distance: f64) -> PlaneId {
        let step = (distance.abs() / self.tolerance) as i64;
        let known = (step - 1..=step + 1)
            .filter_map(|step| self.near.get(&step))
            .flatten();
        let mut known = known.flat_map(|id| [*id, id.flipped()]);
        let same = known.find(|id| {
            let (other, at) = self.rough(*id);
            self.gap(other - normal, at - distance) < self.tolerance
        });
        same.unwrap_or_else(|| {
            let id = PlaneId(self.planes.len() as u32);
            let (normal, distance) = ((normal * ONE).round(), (distance * ONE).round());
            self.planes.extend([1.0, -1.0].map(|sign| Plane {
                normal: (normal * sign).as_i64vec3(),
                distance: (distance * sign) as i64,
                rough: (normal * sign / ONE, distance * sign / ONE),
            }));
            self.near.entry(step).or_default().push(id);
            id
        })
    }

    /// The most that two planes which differ by these are apart within the box.
    fn gap(&self, normal: DVec3, distance: f64) -> f64 {
        normal.abs().dot(self.half.max(DVec3::ONE)) + distance.abs()
    }

    /// Its normal and its distance from the origin.
    pub fn rough(&self, plane: PlaneId) -> (DVec3, f64) {
        self.planes[plane.0 as usize].rough
    }

    /// The planes must meet in one point.
    fn point(&mut self, planes: [PlaneId; 3]) -> PointId {
        let [a, b, c] = planes.map(|id| &self.planes[id.0 as usize]);
        let crossed = [(b, c), (c, a), (a, b)].map(|(u, v)| u.normal.cross(v.normal).to_array());
        let weight = dot(a.normal.to_array(), crossed[0].map(i128::from));
        let distances = [a, b, c].map(|plane| plane.distance * weight.signum() as i64);
        let scaled = [0, 1, 2].map(|axis| dot(distances, crossed.map(|it| it[axis].into())));
        self.points.push(Point {
            scaled,
            weight: weight.abs(),
            rough: DVec3::from(scaled.map(|it| it as f64)) / weight.abs() as f64,
            planes,
        });
        self.points.len() as PointId - 1
    }

    /// 1 in front of the plane, −1 behind it and 0 on it.
    pub fn side(&self, point: PointId, plane: PlaneId) -> i8 {
        let (point, plane) = (&self.points[point as usize], &self.planes[plane.0 as usize]);
        let height = plane.rough.0.dot(point.rough) - plane.rough.1;
        if height.abs() > 1e-9 {
            return height.signum() as i8;
        }
        let exact = dot(plane.normal.to_array(), point.scaled);
        (exact - i128::from(plane.distance) * point.weight).signum() as i8
    }

    pub fn are_one(&self, a: PointId, b: PointId) -> bool {
        let planes = self.points[a as usize].planes;
        a == b || planes.iter().all(|plane| self.side(b, *plane) == 0)
    }

    /// The nearest point of the [`GRID`], which does not depend on the planes that made it.
    pub fn rounded(&self, point: PointId) -> [i32; 3] {
        let point = &self.points[point as usize];
        [0, 1, 2].map(|axis| {
            let rough = point.rough[axis] * GRID + 0.5;
            let below = rough.floor();
            match (1e-4..1.0 - 1e-4).contains(&(rough - below)) {
                true => below as i32,
                false => {
                    let doubled = (point.scaled[axis] << (GRID_BITS + 1)) + point.weight;
                    doubled.div_euclid(2 * point.weight) as i32
                }
            }
        })
    }

    /// A little larger than it.
    pub fn bounds(&self, polygon: &Polygon) -> Aabb {
        let corners = polygon
            .corners
            .iter()
            .map(|(id, _)| self.points[*id as usize].rough);
        let (min, max) = corners.fold((DVec3::MAX, DVec3::MIN), |(min, max), at| {
            (min.min(at), max.max(at))
        });
        Aabb {
            min: min - 1e-9,
            max: max + 1e-9,
        }
    }

    /// All of a plane that is within the walls of the two axes along which it faces least.
    pub fn sheet(&mut self, plane: PlaneId) -> Polygon {
        let normal = self.rough(plane).0;
        let axis = normal.abs().max_position();
        let [u, v] = [1, 2].map(|next| self.walls[(axis + next) % 3]);
        let mut edges = [v[0], u[1], v[1], u[0]];
        if normal[axis] < 0.0 {
            edges.reverse();
        }
        let corner = |i: usize| (self.point([plane, edges[(i + 3) % 4], edges[i]]), edges[i]);
        Polygon {
            plane,
            corners: (0..4).map(corner).collect(),
        }
    }

    /// `by` is not the polygon's own plane.
    pub fn split(&mut self, polygon: &Polygon, by: PlaneId) -> Split {
        let count = polygon.corners.len();
        self.work += count;
        let sides: SmallVec<[i8; 16]> = polygon
            .corners
            .iter()
            .map(|(id, _)| self.side(*id, by))
            .collect();
        if !sides.contains(&-1) {
            return Split::InFront;
        } else if !sides.contains(&1) {
            return Split::Behind;
        }
        let mut halves = [-1, 1].map(|sign| (sign, SmallVec::new()));
        for (index, &(point, edge)) in polygon.corners.iter().enumerate() {
            let (here, next) = (sides[index], sides[(index + 1) % count]);
            let crossing = (here * next < 0).then(|| self.point([polygon.plane, edge, by]));
            for (sign, corners) in &mut halves {
                let onward = if next == *sign { edge } else { by };
                if here == *sign {
                    corners.push((point, edge));
                }
                corners.extend(
                    crossing
                        .or((here == 0).then_some(point))
                        .map(|at| (at, onward)),
                );
            }
        }
        let [behind, in_front] = halves.map(|(_, corners)| Polygon {
            plane: polygon.plane,
            corners,
        });
        Split::Across { behind, in_front }
    }

    /// The part of a polygon that is behind all of these planes but its own. The other parts are added
    /// to `rest`, unless there is no such part.
    pub fn clip(
        &mut self,
        polygon: &Polygon,
        planes: &[PlaneId],
        rest: &mut Vec<Polygon>,
    ) -> Option<Polygon> {
        let (mut inside, known) = (polygon.clone(), rest.len());
        for &plane in planes.iter().filter(|id| id.0 >> 1 != polygon.plane.0 >> 1) {
            match self.split(&inside, plane) {
                Split::Behind => {}
                Split::InFront => {
                    rest.truncate(known);
                    return None;
                }
                Split::Across { behind, in_front } => {
                    rest.push(in_front);
                    inside = behind;
                }
            }
        }
        Some(inside)
    }
}

fn dot(small: [i64; 3], large: [i128; 3]) -> i128 {
    (0..3)
        .map(|axis| i128::from(small[axis]) * large[axis])
        .sum()
}
