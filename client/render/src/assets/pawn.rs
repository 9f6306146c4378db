//! The mesh of a pawn: a capsule with a dark visor, which stands on the origin and faces −Z.

use std::f32::consts::{FRAC_PI_2, TAU};

use glam::Vec3;
use jarvig_protocol::blob::Primitive;
use jarvig_protocol::play::{PAWN_HEIGHT, PAWN_RADIUS};

const SEGMENTS: u32 = 48;
/// From a pole to the equator.
const RINGS: u32 = 16;

pub(super) fn mesh() -> Primitive {
    let (radius, height) = (PAWN_RADIUS as f32, PAWN_HEIGHT as f32);
    let latitude = |ring: u32| ring as f32 / RINGS as f32 * FRAC_PI_2;
    let lower = (0..=RINGS).map(|ring| (radius, latitude(ring) - FRAC_PI_2));
    let upper = (0..=RINGS).map(|ring| (height - radius, latitude(ring)));
    let mut part = Primitive::default();
    for (centre, latitude) in lower.chain(upper) {
        for segment in 0..SEGMENTS {
            let (sin, cos) = (segment as f32 / SEGMENTS as f32 * TAU).sin_cos();
            let normal = (Vec3::new(sin, 0.0, cos) * latitude.cos()).with_y(latitude.sin());
            let is_visor = (0.05..0.55).contains(&latitude) && cos < -0.45;
            let shade = if is_visor { 0.02 } else { 1.0 };
            part.positions
                .push((normal * radius + Vec3::Y * centre).into());
            part.normals.push(normal.into());
            part.colors.push([shade, shade, shade, 1.0]);
        }
    }
    for ring in 0..=2 * RINGS {
        for segment in 0..SEGMENTS {
            let corner = |[up, on]: [u32; 2]| (ring + up) * SEGMENTS + (segment + on) % SEGMENTS;
            (part.indices).extend([[0, 0], [0, 1], [1, 1], [0, 0], [1, 1], [1, 0]].map(corner));
        }
    }
    part
}
