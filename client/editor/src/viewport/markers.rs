//! Painting the markers of lights, probes and spawns, and the axes.

use std::f32::consts::TAU;

use egui::{Align2, Color32, Mesh, Painter, Pos2, Rect, Stroke, Vec2, vec2};
use glam::DVec3;
use jarvig_protocol::snapshot::LightKind;
use jarvig_render::ProbeStatus;

use crate::framework::{Editor, ViewPainter, ViewRenderer};
use crate::peers::Peers;
use crate::scene::{MARKER_RADIUS, Marker, MarkerKind};
use crate::theme;

const RADIUS: f32 = MARKER_RADIUS as f32;
/// The side of the dot that stands for a far marker, in points.
const DOT: f32 = 3.0;

pub fn paint(view: &ViewPainter, editor: &Editor, renderer: &dyn ViewRenderer) {
    let (painter, projection) = (&view.painter, &view.projection);
    let pointer = view.pointer.filter(|_| !view.canvas.dragged());
    let (scene, eye) = (editor.scene(), projection.eye());
    view.lines(scene.reaches(&editor.selection, eye), (1.0, theme::ACCENT));

    let markers = scene.markers(projection, &editor.selection);
    let hovered = pointer.and_then(|pointer| markers.pick(pointer));
    paint_dots(view, &markers.dots);
    // A dot becomes an icon under the pointer.
    let grown = hovered.filter(|dot| !markers.icons.contains(dot));
    let mut name = None;
    for marker in markers.icons.iter().chain(grown) {
        let is_hovered = hovered.is_some_and(|other| other.entity == marker.entity);
        let at = view.place(marker.at);
        if let Some(peer) = editor.get::<Peers>().peers_at(marker.entity).last() {
            painter.circle_stroke(at, RADIUS + 2.0, (2.0, theme::colleague(peer.name)));
        }
        paint_marker(painter, marker, at, is_hovered);
        if matches!(marker.kind, MarkerKind::Probe { .. })
            && renderer.probe_status(marker.entity) == Some(ProbeStatus::Stale)
        {
            let corner = at + vec2(0.75, -0.75) * RADIUS;
            painter.circle(corner, 3.5, theme::WARNING, (1.0, theme::BACKDROP));
        }
        if is_hovered {
            name = editor.world.hierarchy.info(marker.entity).zip(Some(at));
        }
    }
    let aside = vec2(0.0, RADIUS + 2.0 * theme::GAP);
    if let Some((row, at)) = name {
        view.tag(at + aside, Align2::CENTER_TOP, row.label());
    }
    triad(view);
}

fn ink(kind: MarkerKind) -> Color32 {
    match kind {
        // Paled, so that a deep or dim colour still reads on the dark disc.
        MarkerKind::Light(_, color) => theme::swatch(color).lerp_to_gamma(theme::TEXT_STRONG, 0.3),
        MarkerKind::Probe { enabled: true, .. } => theme::TEXT,
        MarkerKind::Spawn => theme::GOOD,
        MarkerKind::Probe { .. } | MarkerKind::DarkLight => theme::TEXT_FAINT,
    }
}

/// As one mesh, since a shape for each would cost more than the rest of the frame.
fn paint_dots(view: &ViewPainter, dots: &[Marker]) {
    let mut mesh = Mesh::default();
    for alike in dots.chunk_by(|a, b| (a.kind, a.selected) == (b.kind, b.selected)) {
        let color = if alike[0].selected {
            theme::ACCENT
        } else {
            ink(alike[0].kind)
        };
        for dot in alike {
            let square = Rect::from_center_size(view.place(dot.at), Vec2::splat(DOT));
            mesh.add_colored_rect(square.expand(1.0), theme::SCRIM);
            mesh.add_colored_rect(square, color);
        }
    }
    view.painter.add(mesh);
}

fn paint_marker(painter: &Painter, marker: &Marker, at: Pos2, hovered: bool) {
    let ring = match (marker.selected, hovered) {
        (true, _) => Stroke::new(2.0, theme::ACCENT),
        (false, true) => Stroke::new(1.0, theme::TEXT_STRONG),
        (false, false) => Stroke::new(1.0, theme::TEXT_FAINT),
    };
    painter.circle(at, RADIUS, theme::SCRIM, ring);

    let color = ink(marker.kind);
    let stroke = Stroke::new(1.3, color);
    let line = |points: &[Vec2]| {
        painter.line(points.iter().map(|point| at + *point).collect(), stroke);
    };
    let arc = |from: f32, to: f32, radius: f32, center: Vec2| {
        let angle = |step| (from + (to - from) * step as f32 / 8.0) * TAU;
        let points: [Vec2; 9] =
            std::array::from_fn(|step| center + Vec2::angled(angle(step)) * radius);
        line(&points);
    };
    match marker.kind {
        MarkerKind::Light(LightKind::Point { .. }, _) => {
            painter.circle_filled(at, 3.0, color);
            for ray in (0..8).map(|index| Vec2::angled(index as f32 * TAU / 8.0)) {
                painter.line_segment([at + ray * 5.0, at + ray * 7.5], stroke);
            }
        }
        MarkerKind::Light(LightKind::Directional, _) => {
            for tip in [vec2(-5.0, 1.0), vec2(-1.0, 5.0)] {
                line(&[tip + vec2(6.5, -6.5), tip]);
                line(&[tip + vec2(0.0, -3.2), tip, tip + vec2(3.2, 0.0)]);
            }
        }
        MarkerKind::Light(LightKind::Spot { .. }, _) => {
            let apex = vec2(0.0, -5.5);
            let edge = |turn: f32| apex + Vec2::angled(turn * TAU) * 11.5;
            painter.circle_filled(at + apex, 2.0, color);
            line(&[edge(0.17), apex, edge(0.33)]);
            arc(0.17, 0.33, 11.5, apex);
        }
        MarkerKind::Spawn => {
            painter.circle_filled(at + vec2(0.0, -5.0), 2.0, color);
            line(&[vec2(-4.0, -1.0), vec2(4.0, -1.0)]);
            line(&[vec2(0.0, -3.0), vec2(0.0, 2.0)]);
            line(&[vec2(-3.0, 7.0), vec2(0.0, 2.0), vec2(3.0, 7.0)]);
        }
        MarkerKind::DarkLight => {
            painter.circle_stroke(at, 4.0, stroke);
            line(&[vec2(-6.0, 6.0), vec2(6.0, -6.0)]);
        }
        MarkerKind::Probe { .. } => {
            painter.circle_stroke(at, 6.0, stroke);
            arc(0.52, 0.73, 3.6, Vec2::ZERO);
        }
    }
}

/// Which way the world's axes point.
fn triad(view: &ViewPainter) {
    let (painter, center) = (&view.painter, view.rect.left_bottom() + vec2(42.0, -42.0));
    let axes = DVec3::AXES.map(|axis| view.projection.turn(axis));
    let mut order = [0, 1, 2];
    order.sort_by(|a, b| axes[*a].z.total_cmp(&axes[*b].z));
    for index in order {
        let (axis, color) = (axes[index], theme::AXES[index]);
        let tip = center + vec2(axis.x as f32, -axis.y as f32) * 24.0;
        painter.line_segment([center, tip], (2.0, color));
        painter.circle_filled(tip, 7.0, color);
        let (letter, middle) = (["X", "Y", "Z"][index], Align2::CENTER_CENTER);
        painter.text(tip, middle, letter, theme::SMALL, theme::BACKDROP);
    }
}
