//! Markers for the things that have no mesh, and the lines that show how far they act.

use std::f64::consts::TAU;

use foldhash::HashSet;
use glam::{DAffine3, DVec2, DVec3};
use jarvig_protocol::EntityUuid;
use jarvig_protocol::snapshot::LightKind;

use super::projection::Projection;
use super::scene::Scene;
use crate::editor::model::selection::SelectionService;

/// In points: how large a marker is drawn, and how near a click must be.
pub const MARKER_RADIUS: f64 = 12.0;
/// The most markers in a view. The selected ones and the nearest win.
const SHOWN_MARKERS: usize = 400;
/// The most selected markers whose reach is drawn.
const SHOWN_REACHES: usize = 500;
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
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Marker {
    pub entity: EntityUuid,
    pub kind: MarkerKind,
    pub selected: bool,
    position: DVec3,
    /// The way that it shines.
    forward: DVec3,
}

/// The overlay in the world's coordinates, shared by all views.
#[derive(Debug, Default)]
pub struct Overlay {
    markers: Vec<Marker>,
    /// The ranges and cones of selected lights and probes.
    pub reaches: Vec<[DVec3; 2]>,
}

impl Overlay {
    pub fn new(scene: Scene<'_>, selection: &SelectionService) -> Self {
        let markers = markers(scene, selection);
        let selected = markers.iter().filter(|marker| marker.selected);
        let reaches = selected
            .take(SHOWN_REACHES)
            .flat_map(Marker::reach)
            .collect();
        Self { markers, reaches }
    }

    /// The entities whose markers lie in a rectangle of a view.
    pub fn enclosed(
        &self,
        view: &Projection,
        area: [DVec2; 2],
    ) -> impl Iterator<Item = EntityUuid> {
        let inside = (self.markers.iter()).filter(move |it| view.shows_within(it.position, area));
        inside.map(|it| it.entity)
    }

    /// The markers in a view, with their places, in the order to draw them: the foremost last.
    pub fn markers_in(&self, projection: &Projection) -> Vec<(&Marker, DVec2)> {
        let placed = self.markers.iter().filter_map(|marker| {
            let (at, depth) = projection.point(marker.position)?;
            Some((marker, at, depth))
        });
        let mut placed: Vec<_> = placed.collect();
        placed.sort_by(|(a, _, a_depth), (b, _, b_depth)| {
            let by_depth = b_depth.total_cmp(a_depth).then(a.entity.cmp(&b.entity));
            a.selected.cmp(&b.selected).then(by_depth)
        });
        let shown = placed.drain(placed.len().saturating_sub(SHOWN_MARKERS)..);
        shown.map(|(marker, at, _)| (marker, at)).collect()
    }

    /// The entity of the foremost marker under the pointer.
    pub fn pick(&self, projection: &Projection, pointer: DVec2) -> Option<EntityUuid> {
        let mut markers = self.markers_in(projection).into_iter();
        let hit = markers.rfind(|(_, at)| at.distance(pointer) <= MARKER_RADIUS);
        hit.map(|(marker, _)| marker.entity)
    }
}

fn markers(scene: Scene<'_>, selection: &SelectionService) -> Vec<Marker> {
    let (snapshot, index) = (scene.snapshot, scene.index);
    let marker = |entity, kind, pose: &DAffine3| Marker {
        entity,
        kind,
        selected: selection.contains(entity),
        position: pose.translation,
        forward: (-pose.matrix3.z_axis).normalize_or(DVec3::NEG_Z),
    };
    let lights = snapshot.lights().map(|(light, pose)| {
        let kind = MarkerKind::Light(light.kind, light.color);
        marker(light.entity, kind, pose)
    });
    let shining: HashSet<_> = snapshot.lights().map(|(light, _)| light.entity).collect();
    let dark = index.lights().filter(|(it, _)| !shining.contains(it));
    let dark = dark.filter_map(|(entity, frame)| {
        let pose = snapshot.world_pose(frame)?;
        Some(marker(entity, MarkerKind::DarkLight, pose))
    });
    let probes = snapshot.probes().map(|(probe, pose)| {
        let (radius, enabled) = (probe.settings.radius, probe.settings.enabled);
        marker(probe.entity, MarkerKind::Probe { radius, enabled }, pose)
    });
    let all = lights.chain(dark).chain(probes);
    all.filter(|it| !scene.hidden.contains(it.entity)).collect()
}

impl Marker {
    /// Lines that show how far and which way it acts.
    fn reach(&self) -> Vec<[DVec3; 2]> {
        let (at, forward) = (self.position, self.forward);
        match self.kind {
            MarkerKind::DarkLight | MarkerKind::Light(LightKind::Point { range: 0.0 }, _) => {
                Vec::new()
            }
            MarkerKind::Probe { radius, .. }
            | MarkerKind::Light(LightKind::Point { range: radius }, _) => {
                let circles = DVec3::AXES.map(|axis| circle(at, axis, radius));
                circles.concat()
            }
            MarkerKind::Light(LightKind::Directional, _) => {
                let mut lines = circle(at, forward, 0.15);
                let feet = lines.iter().step_by(8).map(|[foot, _]| *foot);
                let rays: Vec<_> = feet.map(|it| [it, it + forward * ENDLESS_REACH]).collect();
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
    (0..STEPS).map(|it| [point(it), point(it + 1)]).collect()
}
