//! The terrain brush: its settings, what it is over, and a stroke in the making.

use std::f64::consts::TAU;
use std::ops::RangeInclusive;

use glam::{DVec2, DVec3, Vec3Swizzles};
use jarvig_protocol::Sculptor;
use jarvig_protocol::terrain::{Brush, Chunk, Heightfield, Heights, Stroke};
use jarvig_protocol::{Command, EntityUuid};
use jarvig_view::Ray;
use serde::{Deserialize, Serialize};

use crate::scene::Scene;

/// In metres.
pub const RADII: RangeInclusive<f64> = 0.25..=256.0;
pub const STRENGTHS: RangeInclusive<f64> = 0.01..=1.0;
/// How often a brush that is held still dabs.
const DABS_PER_SECOND: f64 = 30.0;
/// One that moves dabs at least this often in the length of its radius, so as to leave no beads.
const DABS_PER_RADIUS: f64 = 4.0;
const MOST_DABS_IN_A_FRAME: f64 = 64.0;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct BrushSettings {
    pub kind: Brush,
    pub radius: f64,
    pub strength: f64,
}

impl Default for BrushSettings {
    fn default() -> Self {
        Self {
            kind: Brush::Raise,
            radius: 8.0,
            strength: 0.5,
        }
    }
}

impl BrushSettings {
    /// Within their ranges.
    pub fn clamped(self) -> Self {
        let within =
            |value: f64, range: RangeInclusive<f64>| value.max(*range.start()).min(*range.end());
        Self {
            radius: within(self.radius, RADII),
            strength: within(self.strength, STRENGTHS),
            ..self
        }
    }

    /// At full strength, a brush that is held raises the ground by half its radius in a second.
    pub fn stroke(self, at: DVec2, is_reversed: bool) -> Stroke {
        let rise = self.strength * self.radius / 2.0 / DABS_PER_SECOND;
        let (brush, strength) = match (self.kind, is_reversed) {
            (Brush::Raise, false) | (Brush::Lower, true) => (Brush::Raise, rise),
            (Brush::Raise | Brush::Lower, _) => (Brush::Lower, rise),
            (Brush::Noise, _) => (Brush::Noise, rise),
            (Brush::Ramp, _) => (Brush::Ramp, 1.0),
            (other, _) => (other, self.strength / 2.0),
        };
        Stroke {
            brush,
            radius: self.radius,
            strength,
            height: None,
            dabs: vec![at.into()],
        }
    }
}

/// A place on a terrain, by the X and Z of its own frame.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct TerrainPoint {
    pub terrain: EntityUuid,
    pub at: DVec2,
}

/// Where a ray first meets a terrain, or the `only` one, whatever stands on it, and as if it had no
/// holes.
pub fn terrain_under(
    scene: Scene<'_>,
    ray: &Ray,
    only: Option<EntityUuid>,
) -> Option<TerrainPoint> {
    let shown =
        (scene.snapshot.terrains()).filter(|terrain| !scene.hidden.contains(terrain.entity));
    let hits = shown
        .filter(|terrain| only.is_none_or(|only| only == terrain.entity))
        .filter_map(|terrain| {
            let holes = Heights::default();
            let whole = Heightfield {
                holes,
                ..terrain.ground.clone()
            };
            let instances = scene.snapshot.instances_in(terrain.frame);
            let near = instances.filter(|part| ray.meets_box(&scene.extent(part)));
            let hits = near.filter_map(|part| {
                let shape = scene
                    .shapes
                    .chunk(Chunk::new(&whole, part.record.chunk?)?)?;
                shape.cast(&part.world, ray)
            });
            let hit = hits.min_by(|a, b| a.distance.total_cmp(&b.distance))?;
            let world = scene.snapshot.world_pose(terrain.frame)?;
            let at = (world.matrix3.inverse() * (hit.point - world.translation)).xz();
            let terrain = terrain.entity;
            Some((hit.distance, TerrainPoint { terrain, at }))
        });
    hits.min_by(|a, b| a.0.total_cmp(&b.0))
        .map(|(_, point)| point)
}

/// A circle that lies on the ground.
pub fn ring(scene: Scene<'_>, point: TerrainPoint, radius: f64) -> Vec<[DVec3; 2]> {
    const STEPS: u32 = 48;
    let terrain = scene.snapshot.terrain(point.terrain);
    let world = scene.frame(Some(point.terrain));
    let points = (0..=STEPS).filter_map(|step| {
        let (ground, angle) = (&terrain?.ground, TAU * f64::from(step) / f64::from(STEPS));
        let edge = DVec2::splat(ground.size / 2.0);
        let at = point.at + DVec2::from_angle(angle) * radius;
        let at = at.max(-edge).min(edge);
        Some(world.transform_point3(DVec3::new(at.x, ground.height_at(at.into()), at.y)))
    });
    let points: Vec<_> = points.collect();
    points.windows(2).map(|pair| [pair[0], pair[1]]).collect()
}

/// A stroke, while the button is held.
pub struct ActiveStroke {
    /// Where it last dabbed.
    pub point: TerrainPoint,
    pub sculptor: Sculptor,
    radius: f64,
    /// The part of a dab that time has made due.
    due: f64,
}

impl ActiveStroke {
    /// The command has its first dab, at `point`.
    pub fn new(point: TerrainPoint, ground: Heightfield, command: Command, radius: f64) -> Self {
        let sculptor = Sculptor::new(ground, command);
        Self {
            point,
            sculptor,
            radius,
            due: 0.0,
        }
    }

    /// Dabs along the way to a place. False once the stroke is as long as one can be.
    pub fn pull(&mut self, to: DVec2, seconds: f64) -> bool {
        if self.sculptor.is_ramp() {
            self.point.at = to;
            return self.sculptor.dab(to.into());
        }
        self.due += seconds * DABS_PER_SECOND;
        let (from, radius) = (self.point.at, self.radius);
        let dabs = self.due.max(from.distance(to) / radius * DABS_PER_RADIUS);
        let count = dabs.min(MOST_DABS_IN_A_FRAME) as u32;
        if count > 0 {
            (self.point.at, self.due) = (to, self.due.fract());
        }
        (1..=count)
            .all(|dab| (self.sculptor).dab(from.lerp(to, f64::from(dab) / f64::from(count)).into()))
    }
}
