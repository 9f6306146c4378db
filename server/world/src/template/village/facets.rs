//! Uneven solids, for rocks and the crowns of trees.

use std::f64::consts::TAU;

use jarvig_protocol::AssetUuid;
use jarvig_protocol::components::{Described, Mapping, Solid, Transform};
use jarvig_protocol::solid::Polyhedron;
use jarvig_protocol::terrain::random;

use crate::template::builder::{Builder, Part};

const SIDES: u32 = 7;

/// The width and the height of each ring between a solid's two tips, as shares of its size.
pub type Profile = &'static [[f64; 2]];

pub const LUMP: Profile = &[[0.7, 0.12], [1.0, 0.4], [0.92, 0.68], [0.52, 0.92]];
pub const FIR: Profile = &[
    [1.0, 0.02],
    [0.46, 0.3],
    [0.76, 0.28],
    [0.27, 0.58],
    [0.5, 0.56],
];

/// Adds a solid whose dents go by its place and its size.
pub fn add(level: &mut Builder<'_>, profile: Profile, material: AssetUuid, part: Part<'_>) {
    let (name, foot, size) = part;
    let seed = (100.0 * (foot[0].abs() + size[0] + size[1])) as u32;
    let mut vertices = Vec::new();
    for (ring, [width, height]) in (0..).zip(profile) {
        for side in 0..SIDES {
            // The tiers of a fir lie too close to be twisted against each other.
            let (row, twist) = if profile == FIR { (0, 0) } else { (ring, ring) };
            let radius = width * (0.42 + 0.16 * random(seed, [row, side.cast_signed()]));
            let angle = TAU * (f64::from(side) + f64::from(twist) / 2.0) / f64::from(SIDES);
            vertices.push([angle.sin() * radius, *height, angle.cos() * radius]);
        }
    }
    let (bottom, top) = (vertices.len() as u32, vertices.len() as u32 + 1);
    vertices.extend([[0.0; 3], [0.0, 1.0, 0.0]]);

    let mut faces = Vec::new();
    for side in 0..SIDES {
        let (next, last) = ((side + 1) % SIDES, bottom - SIDES);
        faces.push(vec![bottom, next, side]);
        faces.push(vec![top, last + side, last + next]);
        for low in (0..last).step_by(SIDES as usize) {
            let high = low + SIDES;
            faces.push(vec![low + side, low + next, high + side]);
            faces.push(vec![low + next, high + next, high + side]);
        }
    }
    let stretch = |at: [f64; 3]| [0, 1, 2].map(|axis| (at[axis] * size[axis] * 1e3).round() / 1e3);
    let shape = Polyhedron::new(vertices.into_iter().map(stretch).collect(), faces);
    let solid = Solid {
        shape: shape.expect("each face names three of the vertices"),
        material,
        mapping: Mapping::Own,
        ..Solid::default()
    };
    level.add(name, Transform::at(foot), [solid.to_data()]);
}
