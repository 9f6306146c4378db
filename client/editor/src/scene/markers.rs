//! Markers for the entities that have no mesh, and the lines that show how far they act.

use std::cell::OnceCell;
use std::f64::consts::TAU;

use foldhash::{HashMap, HashSet};
use glam::{DAffine3, DVec2, DVec3};
use jarvig_protocol::play::{PAWN_HEIGHT, PAWN_RADIUS};
use jarvig_protocol::snapshot::{ChangeCursor, LightKind, RenderSceneSnapshot};
use jarvig_protocol::{Class, EntityUuid, FrameId, OutlineDelta};
use jarvig_view::Projection;

use super::Scene;
use crate::selection::SelectionService;

/// In points: how large a marker is drawn, and how near a click must be. Likewise for a dot.
pub const MARKER_RADIUS: f64 = 12.0;
const DOT_REACH: f64 = 5.0;
/// The most markers that a view draws in full, and as dots. The selected ones and the nearest win.
const ICONS: usize = 32;
const DOTS: usize = 2000;
/// The most selected markers whose reach is drawn. The nearest win.
const REACHES: usize = 16;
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
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Marker {
    pub entity: EntityUuid,
    pub kind: MarkerKind,
    pub selected: bool,
    /// Where it is in its view.
    pub at: DVec2,
    depth: f64,
}

/// A light, a probe or a spawn, in the world.
#[derive(Clone, Copy, Debug)]
struct MarkerSource {
    entity: EntityUuid,
    kind: MarkerKind,
    position: DVec3,
    /// The way that it shines or faces.
    forward: DVec3,
}

/// All that has a marker.
#[derive(Debug, Default)]
pub struct MarkerSources {
    /// Every entity whose class is Light. The snapshot lacks those that are switched off.
    rows: HashMap<EntityUuid, FrameId>,
    /// Gathered when a view first asks after a change. In the snapshot they lie far apart, and a
    /// camera that moves would wait on memory for each in every frame.
    sources: OnceCell<Vec<MarkerSource>>,
    cursor: Option<ChangeCursor>,
}

impl MarkerSources {
    pub fn is_empty(&self) -> bool {
        self.rows.is_empty()
    }

    pub fn follow_rows(&mut self, rows: &OutlineDelta, baseline: bool) {
        self.sources.take();
        if baseline {
            self.rows.clear();
        }
        for uuid in &rows.removed {
            self.rows.remove(uuid);
        }
        for row in &rows.rows {
            match row.class {
                Some(Class::Light) => self.rows.insert(row.uuid, row.frame),
                _ if baseline => None,
                _ => self.rows.remove(&row.uuid),
            };
        }
    }

    /// Call it after each change of the snapshot.
    pub fn follow_scene(&mut self, snapshot: &RenderSceneSnapshot) {
        if self.cursor.replace(snapshot.cursor()) != self.cursor {
            self.sources.take();
        }
    }

    fn gather(&self, snapshot: &RenderSceneSnapshot) -> Vec<MarkerSource> {
        let source = |entity, kind, pose: &DAffine3| MarkerSource {
            entity,
            kind,
            position: pose.translation,
            forward: -pose.matrix3.z_axis,
        };
        let lights = (snapshot.lights()).map(|(light, pose)| {
            source(
                light.entity,
                MarkerKind::Light(light.kind, light.color),
                pose,
            )
        });
        let mut sources: Vec<_> = lights.collect();
        let shining: HashSet<_> = sources.iter().map(|source| source.entity).collect();
        let dark = (self.rows.iter()).filter(|(entity, _)| !shining.contains(entity));
        sources.extend(dark.filter_map(|(entity, frame)| {
            let pose = snapshot.world_pose(*frame)?;
            Some(source(*entity, MarkerKind::DarkLight, pose))
        }));
        sources.extend(snapshot.probes().map(|(probe, pose)| {
            let (radius, enabled) = (probe.settings.radius, probe.settings.enabled);
            source(probe.entity, MarkerKind::Probe { radius, enabled }, pose)
        }));
        let spawns = snapshot.spawns();
        sources.extend(spawns.map(|(spawn, pose)| source(spawn.entity, MarkerKind::Spawn, pose)));
        sources
    }
}

/// What one view shows of the markers.
pub struct Markers {
    /// In the order to draw them: the foremost last.
    pub icons: Vec<Marker>,
    pub dots: Vec<Marker>,
}

impl Markers {
    /// The foremost icon under the pointer, or else the nearest dot.
    pub fn pick(&self, pointer: DVec2) -> Option<&Marker> {
        let distance = |marker: &Marker| marker.at.distance(pointer);
        let dots = self.dots.iter().filter(|dot| distance(dot) <= DOT_REACH);
        (self
            .icons
            .iter()
            .rfind(|icon| distance(icon) <= MARKER_RADIUS))
        .or_else(|| dots.min_by(|a, b| distance(a).total_cmp(&distance(b))))
    }
}

impl<'a> Scene<'a> {
    fn sources(self) -> impl Iterator<Item = &'a MarkerSource> {
        let sources = (self.lights.sources).get_or_init(|| self.lights.gather(self.snapshot));
        (sources.iter()).filter(move |source| !self.hidden.contains(source.entity))
    }

    /// Every marker in a view, in no order.
    pub fn markers_in(self, view: &Projection, selection: &SelectionService) -> Vec<Marker> {
        let markers = self.sources().filter_map(|source| {
            let (at, depth) = view.point(source.position)?;
            Some(Marker {
                entity: source.entity,
                kind: source.kind,
                selected: selection.contains(source.entity),
                at,
                depth,
            })
        });
        markers.collect()
    }

    pub fn markers(self, view: &Projection, selection: &SelectionService) -> Markers {
        let order = |a: &Marker, b: &Marker| {
            let by_depth = b.depth.total_cmp(&a.depth).then(a.entity.cmp(&b.entity));
            a.selected.cmp(&b.selected).then(by_depth)
        };
        let take_foremost = |markers: &mut Vec<Marker>, count: usize| {
            let first = markers.len().saturating_sub(count);
            if first > 0 {
                markers.select_nth_unstable_by(first, order);
            }
            markers.split_off(first)
        };
        let mut markers = self.markers_in(view, selection);
        let mut icons = take_foremost(&mut markers, ICONS);
        icons.sort_by(order);
        let dots = take_foremost(&mut markers, DOTS);
        Markers { icons, dots }
    }

    /// The ranges and cones of the selected lights and probes that are nearest to a place.
    pub fn reaches(self, selection: &SelectionService, eye: DVec3) -> Vec<[DVec3; 2]> {
        let sources = self.sources().take_while(|_| !selection.is_empty());
        let mut shown: Vec<_> = sources
            .filter(|source| selection.contains(source.entity))
            .collect();
        let distance = |source: &MarkerSource| source.position.distance_squared(eye);
        shown.sort_by(|a, b| distance(a).total_cmp(&distance(b)));
        shown.truncate(REACHES);
        shown.into_iter().flat_map(MarkerSource::reach).collect()
    }
}

impl MarkerSource {
    /// Lines that show how far and which way it acts.
    fn reach(&self) -> Vec<[DVec3; 2]> {
        let (at, forward) = (self.position, self.forward.normalize_or(DVec3::NEG_Z));
        match self.kind {
            MarkerKind::DarkLight | MarkerKind::Light(LightKind::Point { range: 0.0 }, _) => {
                Vec::new()
            }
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
