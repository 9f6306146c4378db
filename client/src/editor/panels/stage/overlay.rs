//! What is painted over a view's picture.

use std::f32::consts::TAU;

use egui::{Align2, Color32, Painter, Pos2, Rect, Stroke, Vec2, vec2};
use glam::{DVec2, DVec3};
use jarvig_protocol::printable;
use jarvig_protocol::snapshot::LightKind;
use jarvig_render::ProbeStatus;

use crate::editor::graphics::Viewports;
use crate::editor::model::stage::camera::Projection;
use crate::editor::model::stage::markers::{MARKER_RADIUS, Marker, MarkerKind};
use crate::editor::state::Editor;
use crate::editor::theme;

const RADIUS: f32 = MARKER_RADIUS as f32;

/// `pointer` is from the view's top left.
pub fn paint(
    painter: &Painter,
    rect: Rect,
    editor: &Editor,
    viewports: &dyn Viewports,
    projection: &Projection,
    pointer: Option<DVec2>,
) {
    let place = |at: DVec2| rect.min + vec2(at.x as f32, at.y as f32);
    let lines = |lines: &[[DVec3; 2]], stroke: Stroke| {
        for ends in lines.iter().filter_map(|ends| projection.segment(*ends)) {
            painter.line_segment(ends.map(place), stroke);
        }
    };
    let overlay = &editor.stage.overlay;
    // The dark edge keeps them visible on a bright surface.
    lines(&overlay.outlines, Stroke::new(4.5, theme::SHADOW));
    lines(&overlay.outlines, Stroke::new(2.5, theme::ACCENT));
    if !editor.stage.shows_markers {
        return;
    }
    lines(&overlay.reaches, Stroke::new(1.0, theme::ACCENT));

    let hovered = pointer.and_then(|pointer| overlay.pick(projection, pointer));
    let mut name = None;
    for (marker, at) in overlay.markers_in(projection) {
        let is_hovered = hovered == Some(marker.entity);
        paint_marker(painter, marker, place(at), is_hovered);
        if matches!(marker.kind, MarkerKind::Probe { .. })
            && viewports.probe_status(marker.entity) == Some(ProbeStatus::Stale)
        {
            let corner = place(at) + vec2(0.75, -0.75) * RADIUS;
            painter.circle(corner, 3.5, theme::WARNING, (1.0, theme::BACKDROP));
        }
        if is_hovered {
            name = editor.outliner.info(marker.entity).zip(Some(place(at)));
        }
    }
    if let Some((row, at)) = name {
        let below = at + vec2(0.0, RADIUS + 2.0 * theme::GAP);
        tag(painter, below, Align2::CENTER_TOP, &printable(row.label()));
    }
    triad(painter, rect.left_bottom() + vec2(42.0, -42.0), projection);
}

/// A line of help at the top of the view.
pub fn caption(painter: &Painter, rect: Rect, text: &str) {
    let at = rect.center_top() + vec2(0.0, theme::PADDING + theme::GAP);
    tag(painter, at, Align2::CENTER_TOP, text);
}

fn tag(painter: &Painter, at: Pos2, anchor: Align2, text: &str) {
    let text = painter.layout(text.to_owned(), theme::SMALL, theme::TEXT_STRONG, 400.0);
    let rect = anchor.anchor_size(at, text.size());
    painter.rect_filled(rect.expand2(vec2(6.0, 3.0)), theme::RADIUS, theme::SCRIM);
    painter.galley(rect.min, text, theme::TEXT_STRONG);
}

fn paint_marker(painter: &Painter, marker: &Marker, at: Pos2, hovered: bool) {
    let ring = match (marker.selected, hovered) {
        (true, _) => Stroke::new(2.0, theme::ACCENT),
        (false, true) => Stroke::new(1.0, theme::TEXT_STRONG),
        (false, false) => Stroke::new(1.0, theme::TEXT_FAINT),
    };
    painter.circle(at, RADIUS, theme::SCRIM, ring);

    let color: Color32 = match marker.kind {
        // Paled, so that a deep or dim colour still reads on the dark disc.
        MarkerKind::Light(_, color) => theme::swatch(color).lerp_to_gamma(theme::TEXT_STRONG, 0.3),
        MarkerKind::Probe { enabled: true, .. } => theme::TEXT,
        MarkerKind::Probe { .. } | MarkerKind::DarkLight => theme::TEXT_FAINT,
    };
    let stroke = Stroke::new(1.3, color);
    let line = |points: &[Vec2]| {
        painter.line(points.iter().map(|it| at + *it).collect(), stroke);
    };
    let arc = |from: f32, to: f32, radius: f32, center: Vec2| {
        let angle = |step| (from + (to - from) * step as f32 / 8.0) * TAU;
        let points: [Vec2; 9] = std::array::from_fn(|it| center + Vec2::angled(angle(it)) * radius);
        line(&points);
    };
    match marker.kind {
        MarkerKind::Light(LightKind::Point { .. }, _) => {
            painter.circle_filled(at, 3.0, color);
            for ray in (0..8).map(|index| Vec2::angled(index as f32 * TAU / 8.0)) {
                line(&[ray * 5.0, ray * 7.5]);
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
fn triad(painter: &Painter, center: Pos2, projection: &Projection) {
    let axes = DVec3::AXES.map(|axis| projection.turn(axis));
    let mut order = [0, 1, 2];
    order.sort_by(|a, b| axes[*a].z.total_cmp(&axes[*b].z));
    for index in order {
        let (axis, color) = (axes[index], theme::AXES[index]);
        let tip = center + vec2(axis.x as f32, -axis.y as f32) * 24.0;
        painter.line_segment([center, tip], (2.0, color));
        painter.circle_filled(tip, 7.0, color);
        let letter = ["X", "Y", "Z"][index];
        painter.text(
            tip,
            Align2::CENTER_CENTER,
            letter,
            theme::SMALL,
            theme::BACKDROP,
        );
    }
}
