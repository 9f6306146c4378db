//! The shapes of blocks, as polyhedra that fill the cube from −0.5 to 0.5.

use std::f64::consts::{PI, TAU};

use glam::DVec3;
use jarvig_schema::components::{BlockForm, BlockShape};
use jarvig_schema::solid::Polyhedron;
use jarvig_schema::solid::polygon::{area, edges};

/// Stairs get the number of steps whose height comes nearest to this, in metres.
const RISE: f64 = 0.2;
const MOST_STEPS: f64 = 256.0;
/// Around a cylinder or a cone, around a sphere, over an arch, and in a turn of spiral stairs.
const SEGMENTS: u32 = 48;
const MERIDIANS: u32 = 24;
const ARCH_SEGMENTS: u32 = 12;
const STEPS_IN_A_TURN: u32 = 18;
/// The share of its height that an arch's curve takes is a whole number of these parts.
const PARTS: f64 = 4096.0;
/// The share of an arch's width that is open, and of spiral stairs' that is their column.
const OPENING: f64 = 0.75;
const COLUMN: f64 = 0.12;

/// A shape that gives a block when it is stretched by its size. Blocks of many sizes share one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct UnitShape {
    pub(crate) shape: BlockShape,
    /// The steps of stairs, or the [`PARTS`] of an arch's height that are curved.
    detail: u16,
    pub(crate) is_aligned: bool,
}

/// The same on every machine, which the standard library's are not.
fn sin_cos(angle: f64) -> (f64, f64) {
    let exact = |value: f64| (value * 1e14).round() / 1e14 + 0.0;
    let (sin, cos) = libm::sincos(angle);
    (exact(sin), exact(cos))
}

impl UnitShape {
    /// That of a block.
    pub fn of(form: &BlockForm) -> Self {
        let [width, height, _] = form.size;
        let detail = match form.shape {
            BlockShape::Stairs | BlockShape::SpiralStairs => {
                (height / RISE).round().clamp(1.0, MOST_STEPS)
            }
            BlockShape::Arch | BlockShape::Doorway => {
                (width / 2.0 / height * PARTS).round().clamp(1.0, PARTS)
            }
            _ => 1.0,
        };
        Self {
            shape: form.shape,
            detail: (detail as u16).max(1),
            is_aligned: form.is_aligned,
        }
    }

    pub(crate) fn is_convex(self) -> bool {
        use BlockShape::{Arch, SpiralStairs, Stairs};
        !matches!(self.shape, Stairs | SpiralStairs | Arch)
    }

    /// Its vertices and faces, stretched to a size.
    pub fn polyhedron(self, size: [f64; 3]) -> Polyhedron {
        let (mut it, detail) = (Builder::default(), u32::from(self.detail));
        let curved = f64::from(detail) / PARTS;
        match self.shape {
            BlockShape::Ramp => it.across(&[[-0.5, 0.5]]),
            BlockShape::Stairs => {
                let at = |step: u32| f64::from(step) / f64::from(detail) - 0.5;
                let step = |i| [[-at(i), at(i + 1)], [-at(i + 1), at(i + 1)]];
                it.across(&Vec::from_iter((0..detail).flat_map(step)));
            }
            BlockShape::Roof => it.through(&[[0.5, -0.5], [0.0, 0.5], [-0.5, -0.5]]),
            BlockShape::Doorway => it.through(&vault(curved, 1.0)),
            BlockShape::Arch => {
                let inner = vault(curved, OPENING).into_iter().rev();
                it.through(&Vec::from_iter(vault(curved, 1.0).into_iter().chain(inner)));
            }
            BlockShape::Cylinder => it.lathe(&[[0.5, -0.5], [0.5, 0.5]], SEGMENTS),
            BlockShape::Cone => it.lathe(&[[0.5, -0.5], [0.0, 0.5]], SEGMENTS),
            BlockShape::Sphere => {
                let ring = |i| sin_cos(TAU * f64::from(i) / f64::from(MERIDIANS));
                let rings = (0..=MERIDIANS / 2)
                    .map(ring)
                    .map(|(sin, cos)| [sin / 2.0, -cos / 2.0]);
                it.lathe(&Vec::from_iter(rings), MERIDIANS);
            }
            BlockShape::SpiralStairs => it.spiral(detail),
            // A box.
            _ => it.across(&[[0.5, 0.5], [-0.5, 0.5]]),
        }
        let size = DVec3::from(size);
        let vertices = it.vertices.iter().map(|at| (*at * size).into());
        Polyhedron::new(vertices.collect(), it.faces)
            .unwrap_or_else(|_| Polyhedron::cuboid([1.0; 3]))
    }
}

/// The solid that a flat outline sweeps out, or why that is none.
pub fn prism(outline: &[DVec3], way: DVec3) -> Result<Polyhedron, String> {
    let (mut it, mut outline) = (Builder::default(), outline.to_vec());
    if outline.len() < 3 {
        return Err("an outline needs three corners".into());
    } else if area(&outline).dot(way) < 0.0 {
        outline.reverse();
    }
    it.prism(&outline, way);
    let shape = Polyhedron::new(it.vertices.into_iter().map(Into::into).collect(), it.faces)?;
    shape.check().map(|()| shape)
}

/// Up the right side, over the curve and down the left, as x and y.
fn vault(curved: f64, width: f64) -> Vec<[f64; 2]> {
    let spring = 0.5 - curved;
    let point = |segment| {
        let (sin, cos) = sin_cos(PI * f64::from(segment) / f64::from(ARCH_SEGMENTS));
        [cos * width / 2.0, spring + sin * curved * width]
    };
    let foot = |side: f64| (spring > -0.5).then_some([side * width / 2.0, -0.5]);
    let curve = (0..=ARCH_SEGMENTS).map(point);
    foot(1.0)
        .into_iter()
        .chain(curve)
        .chain(foot(-1.0))
        .collect()
}

/// On a circle about Y that starts at +Z, and goes counter-clockwise as seen from above.
fn around(turns: f64, radius: f64, y: f64) -> DVec3 {
    let (sin, cos) = sin_cos(TAU * turns);
    DVec3::new(sin * radius, y, cos * radius)
}

#[derive(Default)]
struct Builder {
    vertices: Vec<DVec3>,
    faces: Vec<Vec<u32>>,
}

impl Builder {
    fn ring(&mut self, points: impl Iterator<Item = DVec3>) -> Vec<u32> {
        let first = self.vertices.len() as u32;
        self.vertices.extend(points);
        (first..self.vertices.len() as u32).collect()
    }

    /// Joins rings that go counter-clockwise as seen from beyond the last, and closes both ends. A
    /// ring may be one point.
    fn loft(&mut self, rings: &[Vec<u32>]) {
        let count = rings.iter().map(Vec::len).max().unwrap_or(0);
        for [low, high] in rings.array_windows() {
            for [from, to] in edges(&Vec::from_iter(0..count)) {
                let mut face = Vec::from(
                    [(low, from), (low, to), (high, to), (high, from)]
                        .map(|(ring, place)| ring[place % ring.len()]),
                );
                face.dedup();
                self.faces.push(face);
            }
        }
        let first = rings
            .first()
            .map(|ring| ring.iter().rev().copied().collect());
        let caps = rings.last().cloned().into_iter().chain(first);
        self.faces.extend(caps.filter(|cap| cap.len() > 1));
    }

    /// Sweeps an outline that goes counter-clockwise as seen from where it is swept to.
    fn prism(&mut self, outline: &[DVec3], way: DVec3) {
        let ends = [DVec3::ZERO, way].map(|by| self.ring(outline.iter().map(|at| *at + by)));
        self.loft(&ends);
    }

    /// Along X. The outline starts along the floor from back to front, and goes on through the z and
    /// y of `rest`.
    fn across(&mut self, rest: &[[f64; 2]]) {
        let outline = [[-0.5, -0.5], [0.5, -0.5]].iter().chain(rest);
        let outline = outline.map(|[z, y]| DVec3::new(0.5, *y, *z));
        self.prism(&Vec::from_iter(outline), DVec3::NEG_X);
    }

    /// Along Z, from the x and y of an outline.
    fn through(&mut self, outline: &[[f64; 2]]) {
        let outline = outline.iter().map(|[x, y]| DVec3::new(*x, *y, -0.5));
        self.prism(&Vec::from_iter(outline), DVec3::Z);
    }

    /// About Y, from the radius and the height of each ring.
    fn lathe(&mut self, profile: &[[f64; 2]], segments: u32) {
        let ring = |&[radius, y]: &[f64; 2]| {
            let points = (0..if radius > 0.0 { segments } else { 1 })
                .map(|segment| around(f64::from(segment) / f64::from(segments), radius, y));
            self.ring(points)
        };
        let rings: Vec<_> = profile.iter().map(ring).collect();
        self.loft(&rings);
    }

    /// The column and each step are shells of their own, which touch.
    fn spiral(&mut self, steps: u32) {
        self.lathe(
            &[[COLUMN / 2.0, -0.5], [COLUMN / 2.0, 0.5]],
            STEPS_IN_A_TURN,
        );
        let height = |step: u32| f64::from(step) / f64::from(steps) - 0.5;
        for step in 0..steps {
            let bottom = height(step.saturating_sub(1));
            let corner = |(share, width): (f64, f64)| {
                let turns = (f64::from(step) + share) / f64::from(STEPS_IN_A_TURN);
                around(turns, width / 2.0, bottom)
            };
            let tread = [
                (0.0, COLUMN),
                (0.0, 1.0),
                (0.5, 1.0),
                (1.0, 1.0),
                (1.0, COLUMN),
            ];
            self.prism(&tread.map(corner), DVec3::Y * (height(step + 1) - bottom));
        }
    }
}
