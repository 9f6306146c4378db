//! The tower, the windmill, the gate, the bridge and the cave.

use std::f64::consts::{FRAC_PI_2, PI, TAU};

use glam::DQuat;
use jarvig_protocol::builtin::{self, ROCK, STONE, WOOD};
use jarvig_protocol::components::{BlockShape, Transform};

use super::facets::{self, LUMP};
use super::palette::Palette;
use super::props::{Props, firelight};
use crate::template::builder::{Builder, turned};

pub const TOWER: [f64; 3] = [6.0, 4.0, -27.0];
pub const MILL: [f64; 3] = [-30.0, 1.5, -8.0];
/// The foot of its mouth. It goes in to the north.
pub const CAVE: [f64; 3] = [-21.0, 0.0, -28.0];

pub fn build(level: &mut Builder<'_>, with: &Palette, props: &Props) {
    level.group("Tower", TOWER, |level| tower(level, with, props));
    let windmill = level.add("Windmill", turned(MILL, 0.6), []);
    level.under(windmill, |level| mill(level, with));
    level.group("Gate", [0.0, 0.0, 12.0], |level| gate(level, props));
    level.group("Bridge", [0.0, 0.0, 20.0], bridge);
    level.group("Cave", CAVE, cave);
}

fn tower(level: &mut Builder<'_>, with: &Palette, props: &Props) {
    // The stairs make three whole turns.
    let (floor, top, inside) = (0.1, 10.9, 5.4);
    let shell = (
        "Wall",
        [0.0, floor - 0.5, 0.0],
        [6.4, top - floor + 0.3, 6.4],
    );
    let wall = level.room(BlockShape::Cylinder, 0.5, STONE, shell);
    let doorway = ("Doorway", [0.0, floor, 2.9], [1.5, 2.6, 1.2]);
    level.cut(wall, BlockShape::Doorway, 0.0, doorway);
    for (turn, y) in [(0.0, 6.6), (0.9, 4.6), (-0.9, 3.6), (2.2, 6.0), (-2.4, 6.2)] {
        level.at(turned([0.0, y, 0.0], turn), |level| {
            let window = ("Window", [0.0, 0.0, 2.9], [0.7, 1.5, 1.2]);
            level.cut(wall, BlockShape::Doorway, 0.0, window);
        });
    }
    for x in [-1.25, 1.25] {
        level.place(props.torch, turned([x, 1.8, 2.95], x / 3.0));
    }
    for y in [2.4, 6.4] {
        level.add("Lamp", Transform::at([0.0, y, 1.5]), [firelight(4.0, 4.0)]);
    }

    let deck = level.cylinder(
        with.timber,
        ("Gallery", [0.0, top - 0.4, 0.0], [7.8, 0.42, 7.8]),
    );
    for (cut, height) in [(wall, 1.0), (deck, 1.5)] {
        let well = ("Stairwell", [0.0, top - 1.0, 0.0], [inside, height, inside]);
        level.cut(cut, BlockShape::Cylinder, 0.0, well);
    }
    level.at(turned([0.0; 3], 0.7), |level| {
        let stairs = ("Stairs", [0.0, floor, 0.0], [inside, top - floor, inside]);
        level.block(BlockShape::SpiralStairs, 0.0, WOOD, stairs);
        level.cuboid(WOOD, ("Landing", [1.35, top - 0.2, 1.35], [2.7, 0.2, 2.7]));
    });
    let parapet = ("Parapet", [0.0, top, 0.0], [7.6, 1.0, 7.6]);
    let parapet = level.cylinder(builtin::PLASTER, parapet);
    let within = ("Inside", [0.0, top - 0.5, 0.0], [7.2, 2.0, 7.2]);
    level.cut(parapet, BlockShape::Cylinder, 0.0, within);
    for post in 0..10 {
        level.at(
            turned([0.0, top, 0.0], TAU * f64::from(post) / 10.0),
            |level| {
                level.cuboid(with.timber, ("Post", [0.0, 0.0, 3.72], [0.22, 2.5, 0.3]));
                let ends = [[0.0, -1.5, 3.15], [0.0, -0.35, 3.75]];
                level.beam(with.timber, "Strut", ends, [0.2; 2]);
            },
        );
    }
    level.cone(with.slate, ("Roof", [0.0, top + 2.5, 0.0], [9.2, 5.0, 9.2]));
    level.cylinder(
        with.iron,
        ("Flagpole", [0.0, top + 7.2, 0.0], [0.08, 2.0, 0.08]),
    );
    level.cuboid(with.red, ("Flag", [0.75, top + 8.4, 0.0], [1.5, 0.7, 0.05]));
}

fn mill(level: &mut Builder<'_>, with: &Palette) {
    level.cylinder(STONE, ("Base", [0.0, -0.6, 0.0], [5.0, 3.4, 5.0]));
    level.cylinder(builtin::PLASTER, ("Body", [0.0, 2.8, 0.0], [4.2, 5.0, 4.2]));
    level.cone(builtin::ROOF, ("Cap", [0.0, 7.8, 0.0], [5.2, 2.8, 5.2]));
    let door = ("Door", [0.0, 0.0, 2.4], [1.1, 2.1, 0.3]);
    level.block(BlockShape::Doorway, 0.0, with.teal, door);
    level.cuboid(with.timber, ("Axle", [0.0, 7.6, 2.2], [0.4, 0.4, 1.8]));
    for sail in 0..4 {
        let pose = Transform {
            rotation: DQuat::from_rotation_z(0.5 + FRAC_PI_2 * f64::from(sail)).to_array(),
            ..Transform::at([0.0, 7.8, 2.9])
        };
        level.at(pose, |level| {
            level.cuboid(with.timber, ("Spar", [0.0, 0.2, 0.0], [0.16, 5.2, 0.16]));
            level.cuboid(with.linen, ("Sail", [0.65, 1.2, 0.0], [1.2, 4.0, 0.05]));
        });
    }
}

fn gate(level: &mut Builder<'_>, props: &Props) {
    let wall = level.cuboid(STONE, ("Wall", [0.0, -0.3, 0.0], [5.6, 4.5, 0.8]));
    let way = ("Way", [0.0, -0.5, 0.0], [3.2, 4.0, 1.2]);
    level.cut(wall, BlockShape::Doorway, 0.0, way);
    let arch = ("Arch", [0.0, -0.3, 0.0], [4.0, 4.2, 1.0]);
    level.block(BlockShape::Arch, 0.0, builtin::BRICK, arch);
    let roof = ("Roof", [0.0, 4.2, 0.0], [1.7, 0.7, 6.2]);
    level.block(BlockShape::Roof, FRAC_PI_2, builtin::ROOF, roof);
    for x in [-2.4, 2.4] {
        level.place(props.torch, Transform::at([x, 2.0, 0.4]));
    }
}

fn bridge(level: &mut Builder<'_>) {
    let span = level.cuboid(STONE, ("Span", [0.0, -2.0, 0.0], [3.6, 2.6, 5.0]));
    let arch = ("Arch", [0.0, -2.1, 0.0], [4.0, 2.3, 4.0]);
    level.cut(span, BlockShape::Doorway, FRAC_PI_2, arch);
    for turn in [0.0, PI] {
        level.at(turned([0.0; 3], turn), |level| {
            level.cuboid(STONE, ("Abutment", [0.0, -2.0, 4.0], [3.6, 1.9, 3.0]));
            level.ramp(0.0, STONE, ("Approach", [0.0, -0.1, 4.0], [3.6, 0.7, 3.0]));
            level.cuboid(STONE, ("Parapet", [1.7, 0.5, 0.0], [0.4, 0.7, 5.2]));
            for x in [-1.7, 1.7] {
                level.beam(
                    STONE,
                    "Parapet",
                    [[x, 0.2, 5.3], [x, 0.83, 2.5]],
                    [0.36, 0.7],
                );
                level.cuboid(STONE, ("Newel", [x, -0.5, 5.4], [0.55, 1.4, 0.55]));
            }
        });
    }
}

fn cave(level: &mut Builder<'_>) {
    let rock = level.cuboid(ROCK, ("Rock", [0.0, -0.5, -5.0], [6.4, 5.3, 10.0]));
    let tunnel = ("Tunnel", [0.0, 0.05, -4.0], [3.6, 3.4, 9.0]);
    level.cut(rock, BlockShape::Doorway, 0.0, tunnel);
    for (foot, size) in [
        ([-3.5, -1.0, -0.4], [3.6, 5.6, 4.0]),
        ([3.6, -1.0, -0.6], [3.8, 6.0, 4.4]),
        ([-1.6, 3.1, -1.0], [4.6, 2.8, 4.2]),
        ([1.7, 3.2, -1.2], [4.4, 3.0, 4.6]),
        ([0.0, 3.6, -4.0], [8.0, 3.0, 5.0]),
        ([-5.2, -0.6, 1.0], [2.2, 2.0, 2.0]),
        ([4.6, -0.5, 1.8], [1.8, 1.5, 1.9]),
    ] {
        facets::add(level, LUMP, ROCK, ("Boulder", foot, size));
    }
    level.add(
        "Glow",
        Transform::at([0.0, 1.5, -5.5]),
        [firelight(5.0, 4.0)],
    );
}
