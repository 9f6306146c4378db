//! Small prefabs, and what stands in the street.

use std::f64::consts::{FRAC_PI_2, PI};

use glam::DVec2;
use jarvig_protocol::components::{BlockShape, Described, PointLight, Transform};
use jarvig_protocol::{ComponentData, builtin};

use super::facets::{self, LUMP};
use super::palette::{FIRELIGHT, Palette};
use crate::template::builder::{Builder, Prefab, turned};

const FENCE_LENGTH: f64 = 2.0;
/// Each starts at a point, and has a turn for each piece.
const FENCES: [([f64; 2], &[f64]); 2] = [
    (
        [2.9, 12.0],
        &[0.0, 0.0, 0.0, 0.1, 0.1, 0.2, 0.3, 0.5, 0.9, 1.3],
    ),
    ([-2.9, 12.0], &[3.3, 3.6, 3.5, 3.2, 3.1, 3.1, 3.0, 2.7]),
];

pub struct Props {
    /// Its origin is at the foot of an opening of 0.8 by 1.05 m, on a wall that faces +Z.
    pub window: Prefab,
    /// It hangs on such a wall.
    pub torch: Prefab,
    pub barrel: Prefab,
    /// It runs along +X.
    fence: Prefab,
}

pub fn firelight(intensity: f64, range: f64) -> ComponentData {
    let light = PointLight {
        color: FIRELIGHT,
        intensity,
        range,
        cast_shadows: false,
        enabled: true,
    };
    light.to_data()
}

impl Props {
    pub fn new(level: &mut Builder<'_>, with: &Palette) -> Self {
        let window = level.prefab("Props", "Window", |level| {
            for (material, part) in [
                (with.glass, ("Pane", [0.0, 0.0, -0.14], [0.8, 1.05, 0.05])),
                (
                    with.timber,
                    ("Mullion", [0.0, 0.0, -0.08], [0.06, 1.05, 0.06]),
                ),
                (
                    with.timber,
                    ("Transom", [0.0, 0.55, -0.08], [0.8, 0.06, 0.05]),
                ),
                (with.timber, ("Sill", [0.0, -0.08, 0.02], [1.0, 0.1, 0.24])),
                (with.timber, ("Lintel", [0.0, 1.03, 0.0], [1.1, 0.14, 0.12])),
                (
                    with.teal,
                    ("Shutter", [-0.57, 0.02, 0.04], [0.32, 1.0, 0.05]),
                ),
                (
                    with.teal,
                    ("Shutter", [0.57, 0.02, 0.04], [0.32, 1.0, 0.05]),
                ),
            ] {
                level.cuboid(material, part);
            }
        });
        let torch = level.prefab("Props", "Torch", |level| {
            let ends = [[0.0, -0.1, 0.0], [0.0, 0.35, 0.25]];
            level.beam(with.iron, "Handle", ends, [0.06; 2]);
            level.cone(with.flame, ("Flame", [0.0, 0.35, 0.25], [0.17, 0.32, 0.17]));
            level.add(
                "Glow",
                Transform::at([0.0, 0.5, 0.5]),
                [firelight(1.5, 3.0)],
            );
        });
        let barrel = level.prefab("Props", "Barrel", |level| {
            level.cylinder(builtin::WOOD, ("Staves", [0.0; 3], [0.7, 0.95, 0.7]));
            for y in [0.17, 0.7] {
                level.cylinder(with.iron, ("Hoop", [0.0, y, 0.0], [0.73, 0.07, 0.73]));
            }
        });
        let fence = level.prefab("Props", "Fence", |level| {
            level.cuboid(
                builtin::WOOD,
                ("Post", [FENCE_LENGTH, -0.4, 0.0], [0.16, 1.55, 0.16]),
            );
            for y in [0.35, 0.8] {
                let rail = (
                    "Rail",
                    [FENCE_LENGTH / 2.0, y, 0.0],
                    [FENCE_LENGTH, 0.13, 0.06],
                );
                level.cuboid(builtin::WOOD, rail);
            }
        });
        Self {
            window,
            torch,
            barrel,
            fence,
        }
    }

    pub fn furnish(&self, level: &mut Builder<'_>, with: &Palette) {
        level.group("Well", [0.0, 0.0, -2.0], |level| well(level, with));
        let stall = level.prefab("Props", "Stall", |level| stall(level, with));
        level.place(stall, turned([6.5, 0.0, -2.0], -0.7));
        level.place(stall, turned([-6.0, 0.0, -6.0], 0.6));
        for [x, z] in [
            [1.9, -9.8],
            [2.2, -10.7],
            [7.3, -6.4],
            [-7.8, 6.0],
            [9.8, 7.6],
        ] {
            level.place(self.barrel, Transform::at([x, 0.0, z]));
        }
        level.group("Fences", [0.0; 3], |level| {
            for (start, turns) in FENCES {
                let mut at = DVec2::from(start);
                for &turn in turns {
                    level.place(self.fence, turned([at.x, 0.0, at.y], turn));
                    at += DVec2::from_angle(-turn) * FENCE_LENGTH;
                }
            }
        });
    }
}

fn well(level: &mut Builder<'_>, with: &Palette) {
    let wall = level.cylinder(builtin::STONE, ("Wall", [0.0, -0.1, 0.0], [2.2, 1.0, 2.2]));
    let shaft = ("Shaft", [0.0, 0.1, 0.0], [1.6, 1.0, 1.6]);
    level.cut(wall, BlockShape::Cylinder, 0.0, shaft);
    level.cylinder(with.water, ("Water", [0.0, 0.4, 0.0], [1.7, 0.1, 1.7]));
    for x in [-0.95, 0.95] {
        level.cuboid(with.timber, ("Post", [x, 0.9, 0.0], [0.16, 1.5, 0.16]));
    }
    level.cuboid(with.timber, ("Axle", [0.0, 1.8, 0.0], [2.3, 0.1, 0.1]));
    level.cylinder(
        builtin::WOOD,
        ("Bucket", [0.0, 1.45, 0.0], [0.3, 0.35, 0.3]),
    );
    let roof = ("Roof", [0.0, 2.4, 0.0], [1.9, 0.8, 2.6]);
    level.block(BlockShape::Roof, FRAC_PI_2, builtin::ROOF, roof);
}

fn stall(level: &mut Builder<'_>, with: &Palette) {
    level.cuboid(
        builtin::WOOD,
        ("Counter", [0.0, 0.0, 0.3], [2.3, 0.85, 0.8]),
    );
    for (x, z) in [(-1.2, -0.8), (1.2, -0.8), (-1.2, 0.8), (1.2, 0.8)] {
        let size = [0.1, 2.35 - 0.3 * z, 0.1];
        level.cuboid(with.timber, ("Pole", [x, 0.0, z], size));
    }
    for stripe in -3..=3 {
        let (x, cloth) = (
            f64::from(stripe) * 0.4,
            [with.linen, with.red][stripe as usize % 2],
        );
        let ends = [[x, 2.05, 1.1], [x, 2.68, -1.0]];
        level.beam(cloth, "Awning", ends, [0.4, 0.05]);
    }
    level.at(turned([0.0, 0.8, 0.3], PI), |level| {
        for (x, fruit) in [(-0.7, with.autumn), (0.0, with.leaves), (0.7, with.red)] {
            facets::add(
                level,
                LUMP,
                fruit,
                ("Fruit", [x, 0.0, 0.0], [0.6, 0.35, 0.6]),
            );
        }
    });
}
