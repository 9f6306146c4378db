//! Painting the gizmo, and what the left button is doing.

use egui::{Align2, Color32, Pos2, Rect, Shape, Stroke, StrokeKind, Vec2, vec2};
use glam::DVec3;

use super::gizmo::{Handle, HandleShape};
use super::snapping::{Aim, VertexMode};
use super::{Gesture, TransformTool};
use crate::framework::{Context, ViewPainter};
use crate::scene::GizmoMode;
use crate::theme;
use crate::theme::viewport::{FAR_ALPHA, HELD, MARQUEE_ALPHA, PLANE_ALPHA};

const LINE: f32 = 2.5;

pub fn paint(state: &TransformTool, cx: &Context, view: &ViewPainter) {
    let (gesture, pointer) = (state.gesture.as_ref(), view.pointer);
    let drag = match gesture {
        Some(Gesture::Drag(drag)) => Some(drag),
        Some(Gesture::Marquee([a, b])) if cx.views.gesture == Some(view.view) => {
            let area = Rect::from_two_pos(view.place(*a), view.place(*b));
            let fill = theme::ACCENT.gamma_multiply(MARQUEE_ALPHA);
            (view.painter).rect(area, 0, fill, (1.0, theme::ACCENT), StrokeKind::Middle);
            None
        }
        _ => None,
    };
    if let (Some(at), Some(obstacle)) = (&state.blocked_at, &state.obstacle) {
        match view.point(*at) {
            Some(at) => view.tag(at + vec2(0.0, theme::ROW), Align2::CENTER_TOP, obstacle),
            None => view.caption(obstacle),
        }
    }
    let Some(gizmo) = state.gizmo else {
        return;
    };
    let hovered = pointer.filter(|_| gesture.is_none());
    let hovered = hovered.and_then(|at| gizmo.hit(&view.projection, at));
    let held = drag.map(|drag| drag.held.handle);
    if let Some(drag) = drag {
        view.lines(drag.held.guides(), (1.0, color(drag.held.handle)));
    }
    let shapes = match (drag.map(|drag| drag.aim), state.vertex_mode) {
        (Some(Some(Aim::Vertex(found))), _) => {
            paint_vertex(view, gizmo.origin, found.is_some());
            Vec::new()
        }
        (None, VertexMode::Held { .. } | VertexMode::On) => {
            if let Some(vertex) = pointer.and_then(|at| state.vertex_at(cx, &view.projection, at)) {
                paint_vertex(view, vertex, false);
            }
            Vec::new()
        }
        _ => gizmo.shapes(&view.projection),
    };
    for (handle, shape) in shapes {
        // The other rings would only be in the way.
        if gizmo.mode != GizmoMode::Rotate || held.is_none_or(|held| held == handle) {
            let is_lit = held.or(hovered) == Some(handle);
            let color = if is_lit { HELD } else { color(handle) };
            paint_shape(view, &shape, gizmo.mode, color);
        }
    }
    if let Some((drag, at)) = drag.zip(pointer) {
        let text = match drag.copies {
            true => format!("Copy   {}", drag.held.readout),
            false => drag.held.readout.clone(),
        };
        view.tag(view.place(at) + vec2(24.0, 20.0), Align2::LEFT_TOP, &text);
    }
}

/// A dot, with a ring if it has found another vertex.
fn paint_vertex(view: &ViewPainter, vertex: DVec3, has_met: bool) {
    if let Some(at) = view.point(vertex) {
        view.painter.circle(at, 4.5, HELD, (1.5, theme::SHADOW));
        if has_met {
            view.painter.circle_stroke(at, 10.0, (LINE, HELD));
        }
    }
}

fn color(handle: Handle) -> Color32 {
    (handle.axis()).map_or(theme::TEXT_STRONG, |axis| theme::AXES[axis])
}

fn paint_shape(view: &ViewPainter, shape: &HandleShape, mode: GizmoMode, color: Color32) {
    let painter = &view.painter;
    // The dark edge keeps a handle visible on a bright surface.
    let edge = Stroke::new(1.0, theme::SHADOW);
    let strokes = [(LINE + 2.0, edge.color), (LINE, color)];
    let knob = |at: Pos2, fill| {
        let square = Rect::from_center_size(at, Vec2::splat(11.0));
        painter.rect(square, 2, fill, edge, StrokeKind::Outside);
    };
    match shape {
        HandleShape::Shaft(ends) => {
            let [foot, tip] = ends.map(|end| view.place(end));
            let way = (tip - foot).normalized();
            for stroke in strokes {
                painter.line_segment([foot, tip - way * 5.0], stroke);
            }
            if mode == GizmoMode::Move {
                let (base, wing) = (tip - way * 11.0, way.rot90() * 6.0);
                let head = vec![tip + way * 5.0, base - wing, base + wing];
                painter.add(Shape::convex_polygon(head, color, edge));
            } else {
                knob(tip, color);
            }
        }
        HandleShape::Quad(corners) => {
            let corners = corners.map(|corner| view.place(corner)).into();
            let fill = color.gamma_multiply(PLANE_ALPHA);
            painter.add(Shape::convex_polygon(corners, fill, (1.2, color)));
        }
        HandleShape::Arc(lines) => {
            for stroke in strokes {
                for run in lines.chunk_by(|a, b| a[1] == b[0]) {
                    let points = run.iter().map(|line| line[1]);
                    let points = std::iter::once(run[0][0]).chain(points);
                    painter.line(points.map(|point| view.place(point)).collect(), stroke);
                }
            }
        }
        HandleShape::Knob(at, is_near) if *is_near || color == HELD => knob(view.place(*at), color),
        HandleShape::Knob(at, _) => knob(view.place(*at), color.gamma_multiply(FAR_ALPHA)),
    }
}
