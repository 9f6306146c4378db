//! Splitting a surface into patches whose convex hulls fill nothing that it leaves open.
//!
//! A patch is convex if none of it lies in front of any of its faces. One that is not is cut by the
//! plane of the face that most is in front of, the worst patch first. That needs no closed mesh.

use std::collections::BTreeMap;

use glam::{DAffine3, DVec3};
use jarvig_protocol::Aabb;
use jarvig_protocol::blob::Primitive;
use jarvig_protocol::solid::polygon::{area, edges};

/// A point this near a plane is on it, in metres.
const FLATNESS: f64 = 1e-4;
/// A hollow that is no deeper than this may be filled.
const SHALLOW: f64 = 0.02;
/// So may this many cubic metres.
const SMALL: f64 = 0.002;
/// If more than this is left filled, a player may notice.
const NOTICEABLE: f64 = 0.25;
/// How many of a patch's faces are tried.
const SAMPLES: usize = 96;
/// Engines want a hull to have a volume, so a flat patch gets this much behind it.
const THICKNESS: f64 = 0.02;

#[derive(Default)]
pub struct Pieces {
    /// The points of each.
    pub hulls: Vec<Vec<DVec3>>,
    /// Whether there were too few to keep out of all hollows that matter.
    pub is_coarse: bool,
}

impl Pieces {
    pub fn extend(&mut self, more: Self) {
        self.hulls.extend(more.hulls);
        self.is_coarse |= more.is_coarse;
    }
}

struct Face {
    corners: Vec<DVec3>,
    normal: DVec3,
}

#[derive(Clone, Copy, Default)]
struct Plane {
    normal: DVec3,
    distance: f64,
}

impl Plane {
    fn of(face: &Face) -> Self {
        let (normal, distance) = (face.normal, face.normal.dot(face.corners[0]));
        Self { normal, distance }
    }

    fn height(self, point: DVec3) -> f64 {
        self.normal.dot(point) - self.distance
    }
}

struct Patch {
    faces: Vec<Face>,
    /// Roughly how much its hull fills that is open: the area of each face, times how far the patch
    /// reaches in front of it.
    excess: f64,
    worst: Plane,
}

impl Patch {
    fn new(faces: Vec<Face>) -> Self {
        let stride = faces.len().div_ceil(SAMPLES).max(1);
        let size = |face: &Face| area(&face.corners).length_squared();
        let largest = |a: &&Face, b: &&Face| size(a).total_cmp(&size(b));
        let (mut excess, mut worst) = (0.0, (0.0, Plane::default()));
        // The largest face of each run stands for the run.
        for run in faces.chunks(stride) {
            let plane = run
                .iter()
                .max_by(largest)
                .map(Plane::of)
                .unwrap_or_default();
            let points = faces.iter().flat_map(|face| &face.corners);
            let depth = points.fold(0.0, |depth, point| plane.height(*point).max(depth));
            let surface: f64 = run.iter().map(|face| size(face).sqrt()).sum();
            let filled = if depth > SHALLOW {
                depth * surface
            } else {
                0.0
            };
            excess += filled;
            if filled > worst.0 {
                worst = (filled, plane);
            }
        }
        Self {
            faces,
            excess,
            worst: worst.1,
        }
    }

    /// What is behind its worst face, and what is in front.
    fn halves(self) -> [Self; 2] {
        let (plane, mut halves) = (self.worst, [Vec::new(), Vec::new()]);
        for face in self.faces {
            let heights = || face.corners.iter().map(|point| plane.height(*point));
            let reaches = [-1.0, 1.0].map(|sign| heights().any(|it| it * sign > FLATNESS));
            match reaches {
                [true, true] => {
                    halves[0].push(part(&face, plane, -1.0));
                    halves[1].push(part(&face, plane, 1.0));
                }
                // A face in the plane goes with what it bounds.
                [false, false] => {
                    halves[usize::from(face.normal.dot(plane.normal) < 0.0)].push(face)
                }
                [_, is_in_front] => halves[usize::from(is_in_front)].push(face),
            }
        }
        halves.map(Self::new)
    }

    fn points(&self) -> Option<Vec<DVec3>> {
        let plane = Plane::of(self.faces.first()?);
        let corners = self.faces.iter().flat_map(|face| &face.corners);
        let mut points = Vec::from_iter(corners.copied());
        if points
            .iter()
            .all(|it| plane.height(*it).abs() < THICKNESS / 4.0)
        {
            points.extend(Vec::from_iter(
                points.iter().map(|it| it - plane.normal * THICKNESS),
            ));
        }
        Some(points)
    }
}

/// The part of a face on one side of a plane that it crosses.
fn part(face: &Face, plane: Plane, sign: f64) -> Face {
    let mut corners = Vec::new();
    for [from, to] in edges(&face.corners) {
        let [a, b] = [from, to].map(|point| plane.height(point) * sign);
        corners.extend((a >= 0.0).then_some(from));
        corners.extend((a * b < 0.0).then(|| from.lerp(to, a / (a - b))));
    }
    Face {
        corners,
        normal: face.normal,
    }
}

fn faces(primitives: &[Primitive], map: &DAffine3) -> Vec<Face> {
    primitives
        .iter()
        .flat_map(|primitive| {
            let point =
                |index: u32| DVec3::from(primitive.positions[index as usize].map(f64::from));
            (primitive.indices.as_chunks::<3>().0.iter()).filter_map(move |triangle| {
                let corners = Vec::from(triangle.map(|index| map.transform_point3(point(index))));
                let normal = area(&corners).try_normalize()?;
                Some(Face { corners, normal })
            })
        })
        .collect()
}

/// Ground in square pieces, `across` of them along each side. Cutting it by its faces would leave
/// pieces that bridge whole valleys.
pub fn tiles(ground: &Primitive, map: &DAffine3, across: usize) -> Pieces {
    let faces = faces(std::slice::from_ref(ground), map);
    let around = Aabb::around(faces.iter().flat_map(|face| face.corners.iter().copied()));
    let mut tiles = BTreeMap::<_, Vec<_>>::new();
    for (face, around) in faces.into_iter().zip(around.iter().cycle()) {
        let centre = face.corners.iter().sum::<DVec3>() / 3.0;
        let tile = ((centre - around.min) / around.size() * across as f64).as_ivec3();
        tiles.entry((tile.x, tile.z)).or_default().push(face);
    }
    let patches = Vec::from_iter(tiles.into_values().map(Patch::new));
    Pieces {
        is_coarse: patches.iter().any(|it| it.excess > NOTICEABLE),
        hulls: patches.iter().filter_map(Patch::points).collect(),
    }
}

/// At most `most` pieces of these primitives, once they are put through `map`.
pub fn split(primitives: &[Primitive], map: &DAffine3, most: usize) -> Pieces {
    let mut patches = vec![Patch::new(faces(primitives, map))];
    while patches.len() < most
        && let Some(patch) = patches.pop_if(|worst| worst.excess > SMALL)
    {
        patches.extend(patch.halves());
        patches.sort_by(|a, b| a.excess.total_cmp(&b.excess));
    }
    Pieces {
        is_coarse: patches.last().is_some_and(|it| it.excess > NOTICEABLE),
        hulls: patches.iter().filter_map(Patch::points).collect(),
    }
}
