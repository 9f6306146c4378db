//! What a marker stands for, and the lines that show how far that acts.

use std::f64::consts::TAU;

use glam::{DAffine3, DVec3};
use jarvig_protocol::play::{PAWN_HEIGHT, PAWN_RADIUS};
use jarvig_protocol::snapshot::LightKind;
use jarvig_protocol::{EntityUuid, TypeId};

/// How long, in metres, the cone or the rays of a light without a range are drawn.
const ENDLESS_REACH: f64 = 2.0;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum MarkerKind {
    /// With its linear colour.
    Light(LightKind, [f64; 3]),
    /// A light that is switched off.
    DarkLight,
    Probe {
        radius: f64,
        enabled: bool,
    },
    Spawn,
    Camera,
    Collider,
    Trigger,
    Path,
    /// With the first of the entity's custom types.
    Custom(TypeId),
}

/// A marker, in the world.
#[derive(Clone, Copy, Debug)]
pub(super) struct MarkerSource {
    pub entity: EntityUuid,
    pub kind: MarkerKind,
    pub position: DVec3,
    /// The way that it shines or faces.
    forward: DVec3,
}

impl MarkerSource {
    pub fn new(entity: EntityUuid, kind: MarkerKind, pose: &DAffine3) -> Self {
        Self {
            entity,
            kind,
            position: pose.translation,
            forward: -pose.matrix3.z_axis,
        }
    }

    /// Lines that show how far and which way it acts.
    pub fn reach(&self) -> Vec<[DVec3; 2]> {
        let (at, forward) = (self.position, self.forward.normalize_or(DVec3::NEG_Z));
        match self.kind {
            MarkerKind::DarkLight
            | MarkerKind::Camera
            | MarkerKind::Collider
            | MarkerKind::Trigger
            | MarkerKind::Path
            | MarkerKind::Custom(_)
            | MarkerKind::Light(LightKind::Point { range: 0.0 }, _) => Vec::new(),
            MarkerKind::Probe { radius, .. }
            | MarkerKind::Light(LightKind::Point { range: radius }, _) => {
                let circles = DVec3::AXES.map(|axis| circle(at, axis, radius));
                circles.concat()
            }
            MarkerKind::Spawn => {
                let ahead = forward.with_y(0.0).normalize_or(DVec3::NEG_Z);
                let up = DVec3::Y * PAWN_HEIGHT;
                let rings = [at, at + up].map(|center| circle(center, DVec3::Y, PAWN_RADIUS));
                let sides = (rings[0].iter().step_by(16)).map(|[foot, _]| [*foot, *foot + up]);
                let (tip, aside) = (at + ahead, ahead.cross(DVec3::Y) * 0.2);
                let arrow = [at, tip - ahead * 0.3 + aside, tip - ahead * 0.3 - aside];
                (sides
                    .chain(arrow.map(|tail| [tail, tip]))
                    .chain(rings.concat()))
                .collect()
            }
            MarkerKind::Light(LightKind::Directional, _) => {
                let mut lines = circle(at, forward, 0.15);
                let feet = lines.iter().step_by(8).map(|[foot, _]| *foot);
                let rays: Vec<_> = feet
                    .map(|foot| [foot, foot + forward * ENDLESS_REACH])
                    .collect();
                lines.extend(rays);
                lines
            }
            MarkerKind::Light(
                LightKind::Spot {
                    range,
                    inner_cone,
                    outer_cone,
                },
                _,
            ) => {
                let length = if range == 0.0 { ENDLESS_REACH } else { range };
                let rim = |angle: f64| {
                    let center = at + forward * length * angle.cos();
                    circle(center, forward, length * angle.sin())
                };
                let outer = rim(outer_cone);
                let sides = outer.iter().step_by(16).map(|[end, _]| [at, *end]);
                [sides.collect(), rim(inner_cone), outer].concat()
            }
        }
    }
}

pub fn circle(center: DVec3, axis: DVec3, radius: f64) -> Vec<[DVec3; 2]> {
    const STEPS: u32 = 64;
    let (u, v) = axis.any_orthonormal_pair();
    let point = |step: u32| {
        let (sin, cos) = (TAU * f64::from(step) / f64::from(STEPS)).sin_cos();
        center + (u * cos + v * sin) * radius
    };
    (0..STEPS)
        .map(|step| [point(step), point(step + 1)])
        .collect()
}
