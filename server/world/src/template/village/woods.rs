//! Trees, bushes and rocks, in groups such as the scatter brush makes.

use std::f64::consts::TAU;

use glam::DVec2;
use jarvig_protocol::components::Transform;
use jarvig_protocol::terrain::{Heightfield, random, value_noise};
use jarvig_protocol::{EntityUuid, builtin};

use super::facets::{self, FIR, LUMP};
use super::landmarks::{CAVE, MILL, TOWER};
use super::palette::Palette;
use super::{houses, land, tag};
use crate::template::builder::{Builder, Prefab, turned};

/// The side of a cell, which holds one thing at most.
const CELL: f64 = 3.2;

/// Trees that stand among the houses: which kind, and where.
const PLANTED: [(usize, [f64; 2]); 7] = [
    (2, [-13.0, 15.0]),
    (1, [19.0, -3.0]),
    (2, [14.0, -17.0]),
    (1, [-20.0, 12.0]),
    (1, [-6.0, -21.0]),
    (2, [-22.0, -12.0]),
    (1, [-19.0, 17.0]),
];

/// Gives the groups.
pub fn build(level: &mut Builder<'_>, with: &Palette, ground: &Heightfield) -> [EntityUuid; 5] {
    let kinds = prefabs(level, with);
    let groups = ["Firs", "Oaks", "Maples", "Bushes", "Rocks"]
        .map(|name| level.add(name, Transform::default(), [tag("scatter")]));
    let mut plant = |kind: usize, [x, z]: [f64; 2], turn: f64, scale: f64| {
        let pose = Transform {
            scale: [scale; 3],
            ..turned([x, ground.height_at([x, z]), z], turn)
        };
        level.under(groups[kind], |level| level.place(kinds[kind], pose));
    };
    for (kind, at) in PLANTED {
        plant(kind, at, at[0], 1.0);
    }

    let sites = houses::sites().chain([TOWER, MILL, CAVE]);
    let mut clearings = Vec::from_iter(sites.map(|[x, _, z]| ([x, z], 6.5)));
    clearings.extend(land::roads().into_iter().map(|at| (at, 2.8)));
    clearings.extend([([0.0; 2], 15.0), ([0.0, 20.0], 4.0), ([-16.0, -20.0], 6.0)]);
    let reach = (land::SIZE / 2.0 / CELL) as i32 - 1;
    for cell in (-reach..=reach).flat_map(|z| (-reach..=reach).map(move |x| [x, z])) {
        let dice = |seed| (random(seed, cell) * 100.0).round() / 100.0;
        let at = (DVec2::from(cell.map(f64::from)) + DVec2::new(dice(1), dice(2)) - 0.5) * CELL;
        let is_free = |(centre, radius): &([f64; 2], f64)| at.distance((*centre).into()) > *radius;
        if let Some(kind) = growth(ground, at, dice(3), dice(4))
            && clearings.iter().all(is_free)
        {
            plant(kind, at.into(), TAU * dice(5), 0.7 + 0.6 * dice(6));
        }
    }
    groups
}

/// Which kind stands at a point, if any. `luck` and `choice` are from 0 to 1.
fn growth(ground: &Heightfield, at: DVec2, luck: f64, choice: f64) -> Option<usize> {
    let height = |offset: DVec2| ground.height_at((at + offset).into());
    let rise = |way: DVec2| height(way / 2.0) - height(way / -2.0);
    let (level, slope) = (height(DVec2::ZERO), rise(DVec2::X).hypot(rise(DVec2::Y)));
    // The meadow by the bridge stays open, for the view.
    let wildness = (at.length() - 22.0).min(at.distance(DVec2::new(9.0, 29.0)) - 16.0) / 8.0;
    let grove = value_noise(7, (at / 14.0).into(), [i32::MAX; 2]);
    let density = wildness.min(1.0) * (0.3 + 0.3 * grove - at.y / 400.0);
    if level < land::WATER_LEVEL - 0.3 {
        None
    } else if level < -0.35 || slope > 0.95 {
        (luck < 0.35).then_some(4)
    } else if luck < density {
        Some(match choice + level / 12.0 {
            ..0.17 => 2,
            ..0.55 => 1,
            _ => 0,
        })
    } else {
        (luck > 0.91).then_some(if choice < 0.7 { 3 } else { 4 })
    }
}

/// A fir, an oak, a maple, a bush and a rock.
fn prefabs(level: &mut Builder<'_>, with: &Palette) -> [Prefab; 5] {
    let trunk = ("Trunk", [0.0, -0.6, 0.0], [0.4, 3.0, 0.4]);
    let fir = level.prefab("Nature", "Fir", |level| {
        level.cylinder(with.timber, trunk);
        let crown = ("Crown", [0.0, 1.1, 0.0], [3.6, 6.2, 3.6]);
        facets::add(level, FIR, with.needles, crown);
    });
    let [oak, maple] = [("Oak", with.leaves), ("Maple", with.autumn)].map(|(name, leaves)| {
        level.prefab("Nature", name, |level| {
            level.cylinder(with.timber, trunk);
            for (foot, size) in [
                ([0.0, 2.2, 0.0], [3.4, 3.1, 3.4]),
                ([1.2, 1.7, 0.5], [2.3, 1.9, 2.3]),
                ([-1.0, 1.9, -0.7], [2.5, 2.0, 2.5]),
            ] {
                facets::add(level, LUMP, leaves, ("Crown", foot, size));
            }
        })
    });
    let bush = level.prefab("Nature", "Bush", |level| {
        for (x, size) in [(0.0, [1.4, 1.2, 1.4]), (0.7, [1.0, 0.85, 1.0])] {
            facets::add(level, LUMP, with.leaves, ("Leaves", [x, -0.25, 0.0], size));
        }
    });
    let rock = level.prefab("Nature", "Rock", |level| {
        let boulder = ("Boulder", [0.0, -0.45, 0.0], [1.7, 1.2, 1.2]);
        facets::add(level, LUMP, builtin::ROCK, boulder);
    });
    [fir, oak, maple, bush, rock]
}
