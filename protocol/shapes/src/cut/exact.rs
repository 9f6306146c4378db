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

/// All the planes and points of one cut.
pub struct Space {
    planes: Vec<Plane>,
    /// By their distance from the origin, in steps of the tolerance.
    near: HashMap<i64, SmallVec<[PlaneId; 4]>>,
    points: Vec<Point>,
    /// Room for the side of each corner of a polygon.
    sides: Vec<i8>,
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
            sides: Vec::new(),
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
        let across = |u: &Plane, v: &Plane| u.normal.cross(v.normal);
        let (bc, ca, ab) = (across(b, c), across(c, a), across(a, b));
        let weight = product(a.normal, bc);
        let distances = I64Vec3::new(a.distance, b.distance, c.distance) * weight.signum() as i64;
        let along = |axis: usize| product(distances, I64Vec3::new(bc[axis], ca[axis], ab[axis]));
        let scaled = [along(0), along(1), along(2)];
        let rough = DVec3::new(float(scaled[0]), float(scaled[1]), float(scaled[2]));
        self.points.push(Point {
            scaled,
            weight: weight.abs(),
            rough: rough / float(weight.abs()),
            planes,
        });
        self.points.len() as PointId - 1
    }

    /// 1 in front of the plane, −1 behind it and 0 on it.
    pub fn side(&self, point: PointId, plane: PlaneId) -> i8 {
        let (point, plane) = (&self.points[point as usize], &self.planes[plane.0 as usize]);
        let height = plane.rough.0.dot(point.rough) - plane.rough.1;
        if height.abs() > 1e-9 {
            return if height > 0.0 { 1 } else { -1 };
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

    /// Whether a polygon reaches behind a plane, and whether in front of it. Fills `sides`.
    fn classify(&mut self, polygon: &Polygon, by: PlaneId) -> [bool; 2] {
        self.work += polygon.corners.len();
        self.sides.clear();
        let mut reaches = [false; 2];
        for (id, _) in polygon.corners.as_slice() {
            let side = self.side(*id, by);
            reaches = [reaches[0] | (side < 0), reaches[1] | (side > 0)];
            self.sides.push(side);
        }
        reaches
    }

    /// The halves of a polygon that has just been classified: behind the plane, and in front.
    fn split(&mut self, polygon: &Polygon, by: PlaneId) -> [Polygon; 2] {
        let empty = || Polygon {
            plane: polygon.plane,
            corners: SmallVec::new(),
        };
        let mut halves = [empty(), empty()];
        for (index, &(point, edge)) in polygon.corners.iter().enumerate() {
            let here = self.sides[index];
            let next = *self.sides.get(index + 1).unwrap_or(&self.sides[0]);
            let crossing = (here * next < 0).then(|| self.point([polygon.plane, edge, by]));
            for (sign, half) in [-1, 1].into_iter().zip(&mut halves) {
                if here == sign {
                    half.corners.push((point, edge));
                }
                if let Some(at) = crossing.or((here == 0).then_some(point)) {
                    half.corners
                        .push((at, if next == sign { edge } else { by }));
                }
            }
        }
        halves
    }

    /// The part of a polygon that is behind all of these planes but its own. The other parts are added
    /// to `rest`, unless there is no such part.
    pub fn clip(
        &mut self,
        polygon: &Polygon,
        planes: &[PlaneId],
        rest: &mut Vec<Polygon>,
    ) -> Option<Polygon> {
        let (mut inside, known) = (None, rest.len());
        for &plane in planes.iter().filter(|id| id.0 >> 1 != polygon.plane.0 >> 1) {
            let left = inside.as_ref().unwrap_or(polygon);
            match self.classify(left, plane) {
                [true, false] => {}
                [false, _] => {
                    rest.truncate(known);
                    return None;
                }
                [true, true] => {
                    let [behind, in_front] = self.split(left, plane);
                    rest.push(in_front);
                    inside = Some(behind);
                }
            }
        }
        inside.or_else(|| Some(polygon.clone()))
    }
}

fn product(a: I64Vec3, b: I64Vec3) -> i128 {
    dot(a.to_array(), [b.x.into(), b.y.into(), b.z.into()])
}

/// Within two roundings of `value as f64`, which is a slow call.
fn float(value: i128) -> f64 {
    let (high, low) = ((value >> 62) as i64, (value & ((1 << 62) - 1)) as i64);
    match i64::try_from(value) {
        Ok(small) => small as f64,
        Err(_) => high as f64 * (1_u64 << 62) as f64 + low as f64,
    }
}

fn dot(small: [i64; 3], large: [i128; 3]) -> i128 {
    (0..3)
        .map(|axis| i128::from(small[axis]) * large[axis])
        .sum()
}
