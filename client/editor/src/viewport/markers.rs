//! Painting the markers, and what goes with them.

use egui::{Align2, Color32, Mesh, Pos2, Rect, Stroke, Vec2, vec2};
use jarvig_protocol::excerpt;
use jarvig_render::ProbeStatus;

use super::fading::distance_opacity;
use super::{Viewport, arrows, guides, icons};
use crate::framework::{Context, Editor, ViewPainter, ViewRenderer};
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
    let occlusion = &mut editor.get::<Viewport>().occlusion.borrow_mut()[view.view as usize];
    if !occlusion.follow(editor, view.view, &markers.icons) {
        view.canvas.ctx.request_repaint();
    }
    for entity in guides::entities(editor, view.view) {
        let faded = view.faded(occlusion.opacity(editor, projection, entity));
        arrows::paint(&faded, editor, entity);
    }
    for guide in guides::in_view(editor, view.view) {
        // A path may lead far from its marker, and out from behind a wall.
        let opacity = match guide.is_path {
            true => 1.0,
            false => occlusion.opacity(editor, projection, guide.entity),
        };
        match editor.selection.contains(guide.entity) {
            true => view.edged_lines(&guide.lines, guide.color),
            false => view.faded(opacity).thin_lines(&guide.lines, guide.color),
        }
    }

    let hovered = pointer.and_then(|pointer| markers.pick(pointer));
    paint_dots(view, editor, &markers.dots);
    // A dot becomes an icon under the pointer.
    let grown = hovered.filter(|dot| !markers.icons.contains(dot));
    let (mut name, mut labels) = (None, Vec::new());
    for marker in markers.icons.iter().chain(grown) {
        let is_hovered = hovered.is_some_and(|other| other.entity == marker.entity);
        let at = view.place(marker.at);
        if let Some(peer) = editor.get::<Peers>().peers_at(marker.entity).last() {
            painter.circle_stroke(at, RADIUS + 2.0, (2.0, theme::colleague(peer.name)));
        }
        let opacity = match is_hovered {
            true => 1.0,
            false => occlusion.opacity(editor, projection, marker.entity),
        };
        paint_marker(&view.faded(opacity), editor, marker, is_hovered);
        labels.push((marker.kind, at, opacity));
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
    paint_labels(view, editor, &labels);
    let aside = vec2(0.0, RADIUS + 2.0 * theme::GAP);
    if let Some((row, at)) = name {
        view.tag(at + aside, Align2::CENTER_TOP, row.label());
    }
}

/// Custom types' labels, over their icons. Of those that would overlap, the foremost shows.
fn paint_labels(view: &ViewPainter, cx: &Context, icons: &[(MarkerKind, Pos2, f32)]) {
    let mut taken = Vec::<Rect>::new();
    for &(kind, at, opacity) in icons.iter().rev() {
        if let MarkerKind::Custom(id) = kind
            && let Some(info) = cx.snapshot().custom_type(id)
        {
            let (text, color) = (excerpt(info.label()), theme::type_color(info));
            let size = (view
                .painter
                .layout_no_wrap(text.clone(), theme::SMALL, color))
            .size();
            let foot = at - vec2(0.0, RADIUS + 1.5 * theme::GAP);
            let rect = (Align2::CENTER_BOTTOM.anchor_size(foot, size)).expand(theme::GAP);
            if !taken.iter().any(|other| other.intersects(rect)) {
                (view.faded(opacity)).colored_tag(foot, Align2::CENTER_BOTTOM, &text, color);
                taken.push(rect);
            }
        }
    }
}

fn ink(cx: &Context, kind: MarkerKind) -> Color32 {
    match kind {
        // Paled, so that a deep or dim colour still reads on the dark disc.
        MarkerKind::Light(_, color) => theme::swatch(color).lerp_to_gamma(theme::TEXT_STRONG, 0.3),
        MarkerKind::Probe { enabled: true, .. } => theme::TEXT,
        MarkerKind::Spawn => theme::GOOD,
        MarkerKind::Camera => theme::viewport::CAMERA,
        MarkerKind::Collider => theme::viewport::COLLIDER,
        MarkerKind::Trigger => theme::viewport::TRIGGER,
        MarkerKind::Path => theme::viewport::PATH,
        MarkerKind::Custom(id) => cx
            .snapshot()
            .custom_type(id)
            .map_or(theme::TEXT, theme::type_color),
        MarkerKind::Probe { .. } | MarkerKind::DarkLight => theme::TEXT_FAINT,
    }
}

/// As one mesh, since a shape for each would cost more than the rest of the frame.
fn paint_dots(view: &ViewPainter, cx: &Context, dots: &[Marker]) {
    let mut mesh = Mesh::default();
    for alike in dots.chunk_by(|a, b| (a.kind, a.selected) == (b.kind, b.selected)) {
        let color = if alike[0].selected {
            theme::ACCENT
        } else {
            ink(cx, alike[0].kind)
        };
        for dot in alike {
            let square = Rect::from_center_size(view.place(dot.at), Vec2::splat(DOT));
            let opacity = distance_opacity(&view.projection, dot.position);
            mesh.add_colored_rect(square.expand(1.0), theme::SCRIM.gamma_multiply(opacity));
            mesh.add_colored_rect(square, color.gamma_multiply(opacity));
        }
    }
    view.painter.add(mesh);
}

fn paint_marker(view: &ViewPainter, cx: &Context, marker: &Marker, hovered: bool) {
    let (painter, at) = (&view.painter, view.place(marker.at));
    let ring = match (marker.selected, hovered) {
        (true, _) => Stroke::new(2.0, theme::ACCENT),
        (false, true) => Stroke::new(1.0, theme::TEXT_STRONG),
        (false, false) => Stroke::new(1.0, theme::TEXT_FAINT),
    };
    painter.circle(at, RADIUS, theme::SCRIM, ring);
    icons::paint(painter, marker.kind, at, ink(cx, marker.kind));
}
