//! Which markers a view shows, and where.

use std::cell::OnceCell;

use foldhash::{HashMap, HashSet};
use glam::{DVec2, DVec3};
use jarvig_protocol::snapshot::{ChangeCursor, LightKind, RenderSceneSnapshot};
use jarvig_protocol::{Class, EntityUuid, FrameId, OutlineDelta};
use jarvig_view::Projection;

use super::Scene;
use super::data_markers::DataMarkers;
use super::marker_source::{MarkerKind, MarkerSource};
use crate::selection::SelectionService;

/// In points: how large a marker is drawn, and how near a click must be. Likewise for a dot.
pub const MARKER_RADIUS: f64 = 12.0;
const DOT_REACH: f64 = 5.0;
/// The most markers that a view draws in full, and as dots. The selected ones and the nearest win.
const ICONS: usize = 32;
const DOTS: usize = 2000;
/// A lamp whose icon would cover more than this many metres of the level is a dot.
const WIDEST_LAMP: f64 = 1.5;
/// The most selected markers whose reach is drawn. The nearest win.
const REACHES: usize = 16;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Marker {
    pub entity: EntityUuid,
    pub kind: MarkerKind,
    pub selected: bool,
    /// Where it is in its view.
    pub at: DVec2,
    /// Where it is in the world.
    pub position: DVec3,
    depth: f64,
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
    pub(super) data: DataMarkers,
}

impl MarkerSources {
    pub fn has_no_lights(&self) -> bool {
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
            self.data.follow(snapshot);
        }
    }

    fn gather(&self, snapshot: &RenderSceneSnapshot) -> Vec<MarkerSource> {
        let source = MarkerSource::new;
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
        let sources = (self.markers.sources).get_or_init(|| self.markers.gather(self.snapshot));
        (sources.iter()).filter(move |source| !self.hidden.contains(source.entity))
    }

    /// The entities whose markers are in a rectangle of a view, in no order.
    pub fn marked_within(self, view: &Projection, area: [DVec2; 2]) -> Vec<EntityUuid> {
        let sources = self.sources().chain(self.data_sources(view, area));
        let within = sources.filter(|source| view.shows_within(source.position, area));
        let entities: HashSet<_> = within.map(|source| source.entity).collect();
        entities.into_iter().collect()
    }

    /// More than a view can show, and one for each entity.
    fn candidates(self, view: &Projection, selection: &SelectionService) -> Vec<Marker> {
        let selected = self.rows_with_data(selection.latest(ICONS));
        let selected = selected.filter_map(|row| self.markers.data.all.get(row.frame));
        let near = self.data_sources(view, view.whole()).take(ICONS + DOTS);
        let mut marked = HashSet::default();
        let data = selected
            .chain(near)
            .filter(|source| marked.insert(source.entity));
        let data: Vec<_> = data.collect();
        let others = self
            .sources()
            .filter(|source| !marked.contains(&source.entity));
        let markers = others.chain(data).filter_map(|source| {
            let (at, depth) = view.point(source.position)?;
            Some(Marker {
                entity: source.entity,
                kind: source.kind,
                selected: selection.contains(source.entity),
                at,
                position: source.position,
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
        let is_far_lamp = |marker: &Marker| {
            let is_lamp = match marker.kind {
                MarkerKind::Light(kind, _) => !matches!(kind, LightKind::Directional),
                other => other == MarkerKind::DarkLight,
            };
            let width = || 2.0 * MARKER_RADIUS * view.metres_per_point(marker.position);
            is_lamp && !marker.selected && width() > WIDEST_LAMP
        };
        let candidates = self.candidates(view, selection).into_iter();
        let (mut markers, mut near): (Vec<_>, Vec<_>) = candidates.partition(is_far_lamp);
        let mut icons = take_foremost(&mut near, ICONS);
        icons.sort_by(order);
        markers.append(&mut near);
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
