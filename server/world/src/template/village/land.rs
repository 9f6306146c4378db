//! The terrain: hills, a stream, roads and the hole for the cave.

use glam::DVec3;
use jarvig_protocol::components::{
    Collider, ColliderShape, Described, List, Path, Terrain, Transform,
};
use jarvig_protocol::terrain::{Brush, Heightfield, Paint, PaintStroke, Stroke};
use jarvig_protocol::{AssetUuid, Command, EntityUuid, builtin, path};

use super::landmarks::{CAVE, MILL, TOWER};
use super::palette::Palette;
use crate::template::builder::Builder;

pub const SIZE: f64 = 128.0;
pub const WATER_LEVEL: f64 = -0.9;

/// The centre, radius and height of each.
const HILLS: [([f64; 2], f64, f64); 14] = [
    ([-30.0, -48.0], 26.0, 15.0),
    ([-21.0, -37.0], 10.0, 4.0),
    ([-50.0, -34.0], 24.0, 11.0),
    ([-6.0, -54.0], 20.0, 10.0),
    ([-38.0, -52.0], 11.0, 6.0),
    ([20.0, -50.0], 26.0, 12.0),
    ([23.0, -52.0], 10.0, 5.0),
    ([46.0, -30.0], 26.0, 9.0),
    ([6.0, -29.0], 17.0, 4.0),
    ([-54.0, -4.0], 22.0, 5.0),
    ([50.0, 0.0], 20.0, 4.0),
    ([-36.0, 50.0], 22.0, 6.0),
    ([-12.0, 58.0], 14.0, 3.0),
    ([38.0, 54.0], 22.0, 6.0),
];
const STREAM: &[[f64; 2]] = &[
    [-44.0, 20.0],
    [-28.0, 24.0],
    [-12.0, 22.0],
    [0.0, 20.0],
    [10.0, 18.5],
    [22.0, 18.0],
    [36.0, 26.0],
];
const ROADS: [&[[f64; 2]]; 5] = [
    &[[9.0, 64.0], [-2.0, 44.0], [0.0, 28.0], [0.0, 25.0]],
    &[[0.0, 15.0], [0.0, 10.0], [0.0, 0.0]],
    &[[1.0, 0.0], [4.0, -8.0], [5.0, -16.0], [6.0, -24.0]],
    &[
        [0.0, 0.0],
        [-9.0, -7.0],
        [-13.0, -19.0],
        [-20.0, -24.0],
        [-21.0, -28.0],
    ],
    &[
        [-27.0, -5.0],
        [-21.0, 3.0],
        [-11.0, 4.0],
        [0.0, 1.0],
        [10.0, 3.0],
    ],
];

/// Sends strokes, and follows what they do to the ground.
struct Brushes<'a, 'b> {
    level: &'a mut Builder<'b>,
    target: EntityUuid,
    ground: Heightfield,
}

/// Gives the ground as it is left.
pub fn build(level: &mut Builder<'_>, with: &Palette) -> Heightfield {
    let terrain = Terrain {
        size: SIZE,
        spacing: 0.5,
        material: builtin::GRASS,
        ..Terrain::default()
    };
    let target = level.add("Terrain", Transform::default(), [terrain.to_data()]);
    let surface = ("Stream", [-4.0, WATER_LEVEL - 0.1, 23.0], [96.0, 0.1, 22.0]);
    let (stream, shape) = (level.cuboid(with.water, surface), ColliderShape::None);
    let wading = Collider {
        shape,
        ..Collider::default()
    };
    level.attach(stream, wading.to_data());

    let mut brushes = Brushes {
        level,
        target,
        ground: terrain.ground(),
    };
    brushes.shape();
    brushes.colour(with);
    brushes.ground
}

impl Brushes<'_, '_> {
    fn shape(&mut self) {
        for (centre, radius, height) in HILLS {
            self.sculpt(Brush::Raise, radius, height, None, vec![centre]);
            self.sculpt(Brush::Noise, radius * 0.7, height * 0.2, None, vec![centre]);
        }
        self.sculpt(Brush::Noise, 60.0, 0.4, None, vec![[0.0; 2]]);
        for (radius, [x, y, z]) in [
            (27.0, [-1.0, 0.0, 2.0]),
            (9.0, [0.0, 0.0, 26.0]),
            (8.0, TOWER),
            (7.0, MILL),
            (6.0, [CAVE[0], CAVE[1], CAVE[2] + 2.0]),
        ] {
            self.sculpt(Brush::Flatten, radius, 1.0, Some(y), vec![[x, z]; 4]);
        }
        let climb = vec![[4.0, -10.0], [TOWER[0], TOWER[2] + 5.0]];
        self.sculpt(Brush::Ramp, 3.5, 1.0, Some(TOWER[1]), climb);
        self.sculpt(Brush::Flatten, 4.4, 0.4, Some(-1.7), along(STREAM, 1.0));
        let ponds = vec![[-42.0, 21.0], [33.0, 25.0]];
        self.sculpt(Brush::Flatten, 9.0, 1.0, Some(-1.9), ponds);
    }

    fn colour(&mut self, with: &Palette) {
        for (centre, radius, _) in HILLS {
            self.paint(dabs(with.moss, radius * 1.2, 0.7, vec![centre]));
        }
        let fill = |material| PaintStroke::everywhere(Paint::Material(material));
        self.paint(PaintStroke {
            slope: Some([42.0, 90.0]),
            ..fill(builtin::ROCK)
        });
        self.paint(PaintStroke {
            height: Some([-10.0, WATER_LEVEL + 0.25]),
            ..fill(builtin::SAND)
        });
        for road in ROADS {
            self.paint(dabs(builtin::DIRT, 1.9, 0.6, along(road, 0.6)));
        }
        self.paint(dabs(builtin::DIRT, 11.0, 1.0, vec![[0.0, -2.0]]));
        self.paint(dabs(with.cobbles, 7.5, 1.0, vec![[0.0, -2.0]; 3]));

        // Where the hillside crosses the tunnel.
        let tunnel = [[CAVE[0], CAVE[2] - 2.5], [CAVE[0], CAVE[2] - 7.0]];
        self.paint(PaintStroke {
            radius: 2.4,
            height: Some([0.0, 4.0]),
            dabs: along(&tunnel, 0.5),
            ..PaintStroke::everywhere(Paint::Hole)
        });
    }

    fn sculpt(
        &mut self,
        brush: Brush,
        radius: f64,
        strength: f64,
        height: Option<f64>,
        dabs: Vec<[f64; 2]>,
    ) {
        let stroke = Box::new(Stroke {
            brush,
            radius,
            strength,
            height,
            dabs,
        });
        let target = self.target;
        self.send(Command::Sculpt { target, stroke });
    }

    fn paint(&mut self, stroke: PaintStroke) {
        let (target, stroke) = (self.target, Box::new(stroke));
        self.send(Command::Paint { target, stroke });
    }

    fn send(&mut self, stroke: Command) {
        // The world refuses a stroke that fails here, and says why.
        if let Ok(ground) = self.ground.after(&stroke) {
            self.ground = ground;
        }
        self.level.send(stroke);
    }
}

fn dabs(material: AssetUuid, radius: f64, strength: f64, dabs: Vec<[f64; 2]>) -> PaintStroke {
    PaintStroke {
        radius,
        strength,
        dabs,
        ..PaintStroke::everywhere(Paint::Material(material))
    }
}

/// Points about `step` metres apart, on a curve through `corners`.
fn along(corners: &[[f64; 2]], step: f64) -> Vec<[f64; 2]> {
    let curve = Path {
        points: List(corners.iter().map(|&[x, z]| [x, 0.0, z]).collect()),
        closed: false,
        smooth: true,
    };
    let mut points = Vec::new();
    for (span, [from, to]) in curve.points.0.array_windows().enumerate() {
        let count = (DVec3::from(*from).distance((*to).into()) / step).ceil();
        for index in 0..count as u32 {
            let point = path::point_along(&curve, span, f64::from(index) / count);
            points.push([point.x, point.z]);
        }
    }
    points
}

/// Points along the middle of every road.
pub fn roads() -> Vec<[f64; 2]> {
    ROADS.iter().flat_map(|road| along(road, 1.5)).collect()
}
