//! What is painted over a view's picture.

use std::f32::consts::TAU;

use egui::{Align2, Color32, Mesh, Painter, Pos2, Rect, Stroke, Vec2, vec2};
use glam::{DVec2, DVec3, Quat};
use jarvig_protocol::presence::Viewpoint;
use jarvig_protocol::snapshot::LightKind;
use jarvig_render::ProbeStatus;

use super::sheet::Sheet;
use crate::editor::graphics::Viewports;
use crate::editor::model::stage::markers::{MARKER_RADIUS, Marker, MarkerKind};
use crate::editor::model::stage::projection::Projection;
use crate::editor::state::Editor;
use crate::editor::theme;

const RADIUS: f32 = MARKER_RADIUS as f32;
/// The side of the dot that stands for a far marker, in points.
const DOT: f32 = 3.0;
/// How deep a colleague's camera is drawn, in points.
const FRUSTUM: f64 = 30.0;
/// A camera that is nearer than this many metres is where one's own is.
const SAME_PLACE: f64 = 0.5;

/// `pointer` is from the view's top left.
pub fn paint(sheet: &Sheet, editor: &Editor, viewports: &dyn Viewports, pointer: Option<DVec2>) {
    let (looks, painter, projection) = (&editor.stage.looks, &sheet.painter, &sheet.projection);
    let (scene, eye) = (editor.scene(), projection.eye());
    sheet.lines(scene.reaches(&editor.selection, eye), (1.0, theme::ACCENT));

    let markers = scene.markers(projection, &editor.selection);
    let hovered = pointer.and_then(|pointer| markers.pick(pointer));
    paint_dots(sheet, &markers.dots);
    // A dot becomes an icon under the pointer.
    let grown = hovered.filter(|it| !markers.icons.contains(it));
    let mut name = None;
    for marker in markers.icons.iter().chain(grown) {
        let is_hovered = hovered.is_some_and(|it| it.entity == marker.entity);
        let at = sheet.place(marker.at);
        if let Some(visitor) = editor.stage.visitors(marker.entity).last() {
            painter.circle_stroke(at, RADIUS + 2.0, (2.0, theme::colleague(visitor.name)));
        }
        paint_marker(painter, marker, at, is_hovered);
        if matches!(marker.kind, MarkerKind::Probe { .. })
            && viewports.probe_status(marker.entity) == Some(ProbeStatus::Stale)
        {
            let corner = at + vec2(0.75, -0.75) * RADIUS;
            painter.circle(corner, 3.5, theme::WARNING, (1.0, theme::BACKDROP));
        }
        if is_hovered {
            name = editor.outliner.info(marker.entity).zip(Some(at));
        }
    }
    for peer in editor.link.colleagues() {
        let is_followed = editor.stage.is_following(peer.colleague.seat);
        if let Some(viewpoint) = peer.viewpoint.as_ref().filter(|_| !is_followed) {
            frustum(sheet, viewpoint, &peer.colleague.user.name);
        }
    }
    let aside = vec2(0.0, RADIUS + 2.0 * theme::GAP);
    for (at, name) in &looks.drags {
        if let Some(at) = sheet.point(*at) {
            sheet.name(at - aside, name);
        }
    }
    if let Some((row, at)) = name {
        sheet.tag(at + aside, Align2::CENTER_TOP, row.label());
    }
    triad(
        painter,
        sheet.rect.left_bottom() + vec2(42.0, -42.0),
        projection,
    );
}

/// A colleague's camera: a pyramid, or a box if their view is flat.
fn frustum(sheet: &Sheet, viewpoint: &Viewpoint, name: &str) {
    let (eye, view) = (DVec3::from(viewpoint.position), &sheet.projection);
    let Some((at, depth)) = view.point(eye) else {
        return;
    };
    if depth < SAME_PLACE && !view.is_flat() {
        return;
    }
    let (turn, size) = (
        Quat::from_array(viewpoint.rotation),
        view.metres_per_point(eye),
    );
    let place = |local: DVec3| eye + turn.as_dquat() * local * size * FRUSTUM;
    let corners = [[1.0, 1.0], [-1.0, 1.0], [-1.0, -1.0], [1.0, -1.0]];
    let far = corners.map(|[x, y]| DVec3::new(0.7 * x, 0.45 * y, -1.0));
    let near = far.map(|it| it.with_z(0.0) * f64::from(viewpoint.ortho_height.is_some()));
    let side = |it: usize| {
        [
            [near[it], far[it]],
            [far[it], far[(it + 1) % 4]],
            [near[it], near[(it + 1) % 4]],
        ]
    };
    let lines: Vec<_> = (0..4).flat_map(side).map(|ends| ends.map(place)).collect();
    sheet.lines(lines.iter().copied(), (3.5, theme::SHADOW));
    sheet.lines(lines.iter().copied(), (1.5, theme::colleague(name)));
    let top = (lines.as_flattened().iter()).filter_map(|it| Some(view.place(*it)?.y));
    let above = at.with_y(top.fold(at.y, f64::min));
    sheet.name(sheet.place(above) - vec2(0.0, 2.0 * theme::GAP), name);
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
fn paint_dots(sheet: &Sheet, dots: &[Marker]) {
    let mut mesh = Mesh::default();
    for alike in dots.chunk_by(|a, b| (a.kind, a.selected) == (b.kind, b.selected)) {
        let color = if alike[0].selected {
            theme::ACCENT
        } else {
            ink(alike[0].kind)
        };
        for dot in alike {
            let square = Rect::from_center_size(sheet.place(dot.at), Vec2::splat(DOT));
            mesh.add_colored_rect(square.expand(1.0), theme::SCRIM);
            mesh.add_colored_rect(square, color);
        }
    }
    sheet.painter.add(mesh);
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
