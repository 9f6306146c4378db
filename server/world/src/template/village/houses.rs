//! Three kinds of house, as prefabs, and where they stand. Each faces its own +Z.

use std::f64::consts::{FRAC_PI_2, PI};

use jarvig_protocol::components::{Block, BlockShape, Described, Transform};
use jarvig_protocol::{AssetUuid, Command, EntityUuid, PropertyValue, builtin};

use super::palette::Palette;
use super::props::{Props, firelight};
use crate::template::builder::{Builder, Prefab, turned};

const WALL: f64 = 0.25;
const STOREY: f64 = 3.0;
/// The top of the plinth.
pub const FLOOR: f64 = 0.2;
pub const DOORWAY: [f64; 2] = [1.2, 2.25];

/// Each house's name, kind, place and turn.
const SITES: [(&str, usize, [f64; 2], f64); 7] = [
    ("Inn", 0, [-3.0, -13.0], 0.0),
    ("Bakery", 1, [-13.0, -2.0], 1.05),
    ("Storehouse", 2, [11.0, -9.0], 0.0),
    ("Weaver's", 1, [14.0, 4.0], -1.3),
    ("Smithy", 2, [-12.0, 8.5], 0.85),
    ("Miller's", 1, [-17.5, -13.0], 0.9),
    ("Farm", 0, [22.0, -12.0], -0.6),
];
/// The foot of the storehouse's doorway.
pub const STOREHOUSE_DOOR: [f64; 3] = [11.0, FLOOR, -6.65];

struct Storey {
    /// Its width and its depth.
    size: [f64; 2],
    walls: AssetUuid,
    is_framed: bool,
    /// The bays of its front, right, back and left: `D` has a door, `W` a window, and `/` and `\` a
    /// brace.
    bays: [&'static str; 4],
}

struct Kind {
    prefab: Prefab,
    slopes: Vec<EntityUuid>,
}

pub fn sites() -> impl Iterator<Item = [f64; 3]> {
    SITES.iter().map(|(_, _, [x, z], _)| [*x, 0.0, *z])
}

pub fn build(level: &mut Builder<'_>, with: &Palette, props: &Props) {
    let storey = |size, walls, bays| Storey {
        size,
        walls,
        is_framed: walls != builtin::STONE,
        bays,
    };
    let hall = [
        storey([8.5, 6.0], builtin::STONE, ["W D W", " W ", "     ", " W "]),
        storey(
            [9.1, 6.6],
            builtin::PLASTER,
            ["W/W\\W", "/WW\\", "/W W\\", "/WW\\"],
        ),
    ];
    let cottage = [storey(
        [7.0, 5.0],
        with.ochre,
        ["WDW\\", "/W\\", "/WW\\", "/W\\"],
    )];
    let stone = [storey(
        [6.0, 5.0],
        builtin::STONE,
        ["WDW", " W ", "W W", " W "],
    )];
    let kinds = [
        ("Tall house", &hall[..]),
        ("Cottage", &cottage),
        ("Stone house", &stone),
    ]
    .map(|(name, storeys)| {
        let mut slopes = Vec::new();
        let prefab = level.prefab("Houses", name, |level| {
            slopes = house(level, with, props, storeys);
        });
        Kind { prefab, slopes }
    });

    for (name, kind, [x, z], turn) in SITES {
        let Kind { prefab, slopes } = &kinds[kind];
        let target = level.place(*prefab, turned([x, 0.0, z], turn));
        level.send(Command::Rename {
            target,
            name: name.into(),
        });
        let roof = match name {
            "Storehouse" | "Farm" => with.slate,
            "Smithy" | "Miller's" => with.thatch,
            _ => continue,
        };
        for slope in slopes {
            level.send(Command::SetProperty {
                target: prefab.part(target, *slope),
                component: Block::TYPE,
                field: Block::MATERIAL,
                value: PropertyValue::Asset(roof),
            });
        }
    }
}

/// Gives the slopes of its roof.
fn house(
    level: &mut Builder<'_>,
    with: &Palette,
    props: &Props,
    storeys: &[Storey],
) -> Vec<EntityUuid> {
    let [width, depth] = storeys[0].size;
    let plinth = [width + 0.3, FLOOR + 0.6, depth + 0.3];
    level.cuboid(builtin::STONE, ("Plinth", [0.0, -0.6, 0.0], plinth));
    let boards = [width - 0.4, 0.05, depth - 0.4];
    level.cuboid(
        builtin::WOOD,
        ("Floorboards", [0.0, FLOOR - 0.02, 0.0], boards),
    );
    level.place(props.barrel, Transform::at([width / 2.0 - 0.8, FLOOR, 1.6]));
    level.add(
        "Lamp",
        Transform::at([0.0, 2.2, 0.0]),
        [firelight(7.0, 4.5)],
    );

    let (mut foot, stairs_z) = (-0.1, 0.8 - depth / 2.0);
    for storey in storeys {
        let [width, depth] = storey.size;
        let shell = ("Room", [0.0, foot, 0.0], [width, STOREY, depth]);
        let room = level.room(BlockShape::Box, WALL, storey.walls, shell);
        if storeys.len() > 1 {
            let well = ("Stairwell", [0.0, STOREY - 0.5, stairs_z], [4.0, 1.0, 1.1]);
            level.cut(room, BlockShape::Box, 0.0, well);
        }
        for (side, bays) in (0..).zip(storey.bays) {
            let [length, across] = [0, 1].map(|axis| storey.size[(side + axis) % 2]);
            let turn = side as f64 * FRAC_PI_2;
            let middle = [turn.sin() * across / 2.0, foot, turn.cos() * across / 2.0];
            level.at(turned(middle, turn), |level| {
                openings(level, with, props, room, bays, length);
                if storey.is_framed {
                    frame(level, with, bays, length);
                }
            });
        }
        foot += STOREY;
    }
    if storeys.len() > 1 {
        let stairs = ("Stairs", [0.0, FLOOR, stairs_z], [1.1, STOREY - 0.05, 4.0]);
        level.block(BlockShape::Stairs, FRAC_PI_2, builtin::WOOD, stairs);
    }
    roof(level, with, &storeys[storeys.len() - 1], foot)
}

/// Each bay's letter, with its left and its right edge.
fn divide(bays: &str, length: f64) -> impl Iterator<Item = (char, f64, f64)> {
    let edge = move |index: usize| length * (index as f64 / bays.len() as f64 - 0.5);
    (bays.char_indices()).map(move |(index, bay)| (bay, edge(index), edge(index + 1)))
}

/// In a wall whose outer face is at z = 0.
fn openings(
    level: &mut Builder<'_>,
    with: &Palette,
    props: &Props,
    room: EntityUuid,
    bays: &str,
    length: f64,
) {
    for (bay, left, right) in divide(bays, length) {
        let x = left.midpoint(right);
        if bay == 'W' {
            let opening = ("Opening", [x, 1.25, -0.1], [0.8, 1.05, 0.5]);
            level.cut(room, BlockShape::Box, 0.0, opening);
            level.place(props.window, Transform::at([x, 1.25, 0.0]));
        } else if bay == 'D' {
            let [width, height] = DOORWAY;
            let opening = ("Doorway", [x, FLOOR + 0.07, -0.1], [width, height, 0.5]);
            level.cut(room, BlockShape::Doorway, 0.0, opening);
            let arch = ("Door frame", [x, FLOOR, 0.0], [1.55, height + 0.25, 0.2]);
            level.block(BlockShape::Arch, 0.0, with.timber, arch);
            level.place(props.torch, Transform::at([x + 0.95, 1.9, 0.08]));
        }
    }
}

/// Posts, rails and braces, on the same wall.
fn frame(level: &mut Builder<'_>, with: &Palette, bays: &str, length: f64) {
    let top = STOREY - 0.2;
    let plate = ("Plate", [0.0, top, 0.0], [length + 0.1, 0.2, 0.14]);
    level.cuboid(with.timber, plate);
    for (bay, left, right) in divide(bays, length) {
        level.cuboid(with.timber, ("Post", [left, 0.0, -0.02], [0.2, top, 0.22]));
        let mut beam = |name, from: [f64; 2], to: [f64; 2], size| {
            let ends = [from, to].map(|[x, y]| [x, y, 0.0]);
            level.beam(with.timber, name, ends, size);
        };
        match bay {
            'D' => continue,
            '/' => beam("Brace", [left, 0.3], [right, top], [0.1, 0.15]),
            '\\' => beam("Brace", [left, top], [right, 0.3], [0.1, 0.15]),
            _ => beam("Rail", [left, 1.1], [right, 1.1], [0.1, 0.15]),
        }
        beam("Sill", [left, 0.2], [right, 0.2], [0.14, 0.4]);
    }
}

/// Its ridge runs along X. Gives its slopes.
fn roof(level: &mut Builder<'_>, with: &Palette, below: &Storey, eaves: f64) -> Vec<EntityUuid> {
    let [width, depth] = below.size;
    let (rise, overhang) = (depth / 2.0, 0.5);
    let ridge = eaves + rise + 0.1;
    let gables = ("Gables", [0.0, eaves, 0.0], [depth, rise, width]);
    level.block(BlockShape::Roof, FRAC_PI_2, below.walls, gables);
    let length = width + 2.0 * overhang;
    let cap = ("Ridge", [0.0, ridge - 0.1, 0.0], [length + 0.2, 0.26, 0.3]);
    level.cuboid(with.timber, cap);
    for (name, material, y, size) in [
        ("Chimney", builtin::BRICK, eaves, [0.8, rise + 1.0, 0.8]),
        ("Chimney cap", builtin::STONE, ridge + 0.9, [1.0, 0.15, 1.0]),
    ] {
        level.cuboid(material, (name, [width / 4.0, y, -0.8], size));
    }

    let mut slopes = Vec::new();
    for turn in [0.0, PI] {
        level.at(turned([0.0; 3], turn), |level| {
            let run = rise + overhang;
            let ends = |x| [[x, ridge - run, run], [x, ridge, 0.0]];
            slopes.push(level.beam(builtin::ROOF, "Roof", ends(0.0), [length, 0.18]));
            for x in [-length / 2.0, length / 2.0] {
                level.beam(with.timber, "Bargeboard", ends(x), [0.12, 0.3]);
            }
            if below.is_framed {
                let x = width / 2.0;
                let post = ("King post", [x, eaves, 0.0], [0.14, rise - 0.1, 0.18]);
                level.cuboid(with.timber, post);
                let collar = (
                    "Collar",
                    [x, eaves + rise / 2.0 - 0.1, 0.0],
                    [0.1, 0.16, rise],
                );
                level.cuboid(with.timber, collar);
            }
        });
    }
    slopes
}
