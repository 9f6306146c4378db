//! The geometry of blocks, which every client makes for itself.

use std::f32::consts::{PI, TAU};

use glam::{DVec3, Vec3};
use jarvig_schema::blob::{MeshData, Primitive};
use jarvig_schema::components::BlockShape;

pub use jarvig_schema::components::BlockForm;

use crate::mesh::vertex;

/// Stairs get the number of steps whose height comes nearest to this, in metres.
const RISE: f64 = 0.2;
const MOST_STEPS: f64 = 256.0;
const SEGMENTS: u32 = 48;

/// A shape that fills the cube from −0.5 to 0.5. Blocks of many sizes share one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct UnitShape {
    shape: BlockShape,
    steps: u16,
}

/// The block at its true size. Textures repeat once a metre when its frame is scaled by
/// `scale`.
pub fn baked(form: &BlockForm, scale: DVec3) -> MeshData {
    let size = DVec3::from(form.size).as_vec3();
    let stretch = size * scale.as_vec3();
    let mut mesh = UnitShape::of(form).mesh();
    for part in &mut mesh.primitives {
        for vertex in 0..part.positions.len() {
            let normal = Vec3::from(part.normals[vertex]);
            let right = Vec3::from_slice(&part.tangents[vertex]);
            part.uv0[vertex][0] *= (right * stretch).length();
            part.uv0[vertex][1] *= (right.cross(normal) * stretch).length();
            part.positions[vertex] = (Vec3::from(part.positions[vertex]) * size).into();
            part.normals[vertex] = (normal / size).normalize().into();
            part.tangents[vertex] = (right * size).normalize().extend(1.0).into();
        }
    }
    mesh
}

impl UnitShape {
    /// The shape that gives a block when it is stretched by its size.
    pub fn of(form: &BlockForm) -> Self {
        let steps = match form.shape {
            BlockShape::Stairs => (form.size[1] / RISE).round().clamp(1.0, MOST_STEPS) as u16,
            _ => 0,
        };
        Self {
            shape: form.shape,
            steps,
        }
    }

    /// One primitive. Ramps and stairs rise towards −Z, and a cylinder stands on Y.
    ///
    /// Its texture coordinates are lengths along the surface: u along the tangent, and v along
    /// tangent × normal. Multiplied by how far each of those two is stretched, they are metres.
    pub fn mesh(self) -> MeshData {
        let mut mesh = Primitive::default();
        match self.shape {
            BlockShape::Box => extrude(&mut mesh, &[[0.5, 0.5], [-0.5, 0.5]]),
            BlockShape::Ramp => extrude(&mut mesh, &[[-0.5, 0.5]]),
            BlockShape::Stairs => {
                let steps = self.steps.max(1);
                let at = |step: u16| f32::from(step) / f32::from(steps) - 0.5;
                let step = |i| [[-at(i), at(i + 1)], [-at(i + 1), at(i + 1)]];
                extrude(&mut mesh, &(0..steps).flat_map(step).collect::<Vec<_>>());
            }
            BlockShape::Cylinder => cylinder(&mut mesh),
        }
        MeshData {
            primitives: vec![mesh],
        }
    }
}

/// Sweeps an outline along X. It starts along the floor from back to front, and goes on through
/// the (z, y) of `rest`. All of it must be in sight from its first corner.
fn extrude(mesh: &mut Primitive, rest: &[[f32; 2]]) {
    let outline = [&[[-0.5, -0.5], [0.5, -0.5]], rest].concat();
    let at = |x: f32| move |&[z, y]: &[f32; 2]| Vec3::new(x, y, z);
    let mut side: Vec<Vec3> = outline.iter().map(at(-0.5)).collect();
    face(mesh, &side, Vec3::NEG_X);
    side.iter_mut().for_each(|corner| corner.x = 0.5);
    side[1..].reverse();
    face(mesh, &side, Vec3::X);
    for (from, to) in outline.iter().zip(outline.iter().cycle().skip(1)) {
        let corners = [at(-0.5)(from), at(0.5)(from), at(0.5)(to), at(-0.5)(to)];
        let normal = Vec3::X.cross(corners[2] - corners[1]).normalize();
        face(mesh, &corners, normal);
    }
}

/// A flat polygon, as a fan from its first corner.
fn face(mesh: &mut Primitive, corners: &[Vec3], normal: Vec3) {
    let right = Vec3::Y.cross(normal).try_normalize().unwrap_or(Vec3::X);
    // Textures start at the block's lowest corner, or on a slope at its foot.
    let origin = match normal.abs().max_element() > 0.999 {
        true => Vec3::splat(-0.5),
        false => corners[0],
    };
    let first = mesh.positions.len() as u32;
    for &corner in corners {
        let uv = [right, right.cross(normal)].map(|axis| (corner - origin).dot(axis));
        vertex(mesh, corner, normal, right, uv);
    }
    let fan = (2..corners.len() as u32).flat_map(|i| [first, first + i - 1, first + i]);
    mesh.indices.extend(fan);
}

fn cylinder(mesh: &mut Primitive) {
    let outward = |segment: u32| {
        let (sin, cos) = ((segment % SEGMENTS) as f32 / SEGMENTS as f32 * TAU).sin_cos();
        Vec3::new(sin, 0.0, cos)
    };
    for segment in 0..=SEGMENTS {
        let (normal, u) = (outward(segment), segment as f32 / SEGMENTS as f32 * PI);
        for y in [-0.5, 0.5] {
            let position = normal * 0.5 + Vec3::Y * y;
            vertex(mesh, position, normal, Vec3::Y.cross(normal), [u, -0.5 - y]);
        }
    }
    let wall = (0..SEGMENTS).flat_map(|segment| [0, 2, 3, 0, 3, 1].map(|i| 2 * segment + i));
    mesh.indices.extend(wall);
    for end in [Vec3::Y, Vec3::NEG_Y] {
        let mut rim: Vec<Vec3> = (0..SEGMENTS).map(|i| (outward(i) + end) * 0.5).collect();
        if end.y < 0.0 {
            rim.reverse();
        }
        face(mesh, &rim, end);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const SHAPES: [BlockShape; 4] = [
        BlockShape::Box,
        BlockShape::Ramp,
        BlockShape::Stairs,
        BlockShape::Cylinder,
    ];

    fn triangles(shape: BlockShape, size: [f64; 3]) -> Vec<[(Vec3, Vec3, glam::Vec2); 3]> {
        let mesh = baked(&BlockForm { shape, size }, DVec3::ONE);
        let part = &MeshData::decode(&mesh.encode()).expect("valid").primitives[0];
        let corner = |i: u32| {
            let i = i as usize;
            let (position, normal) = (part.positions[i].into(), part.normals[i].into());
            (position, normal, part.uv0[i].into())
        };
        let triples = part.indices.as_chunks::<3>().0;
        triples.iter().map(|it| it.map(corner)).collect()
    }

    #[test]
    fn each_shape_is_closed_faces_outward_and_has_its_volume() {
        // Five steps fill 15 of 25 squares of their side.
        let fractions = [1.0, 0.5, 0.6, PI / 4.0];
        for (shape, fraction) in SHAPES.into_iter().zip(fractions) {
            let (mut volume, mut opening) = (0.0, Vec3::ZERO);
            for [(a, normal, _), (b, ..), (c, ..)] in triangles(shape, [2.0, 1.0, 3.0]) {
                let area = (b - a).cross(c - a) / 2.0;
                assert!(area.normalize().dot(normal) > 0.99, "{shape:?}");
                volume += area.dot(a) / 3.0;
                opening += area;
            }
            assert!(
                (volume / 6.0 - fraction).abs() < 0.005,
                "{shape:?}: {volume}"
            );
            assert!(opening.length() < 1e-4, "{shape:?}");
        }
    }

    #[test]
    fn textures_repeat_once_a_metre() {
        for shape in SHAPES {
            for [a, b, c] in triangles(shape, [4.0, 1.5, 4.0]) {
                for (from, to) in [(a, b), (b, c), (c, a)] {
                    let ratio = from.2.distance(to.2) / from.0.distance(to.0);
                    assert!((ratio - 1.0).abs() < 0.002, "{shape:?}: {ratio}");
                }
            }
        }
    }

    #[test]
    fn steps_stay_about_20_cm_high() {
        let steps = |height| {
            let (shape, size) = (BlockShape::Stairs, [1.0, height, 1.0]);
            UnitShape::of(&BlockForm { shape, size }).steps
        };
        assert_eq!([0.05, 1.0, 3.0, 1000.0].map(steps), [1, 5, 15, 256]);
    }
}
