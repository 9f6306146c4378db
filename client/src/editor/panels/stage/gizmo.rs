//! Painting the gizmo, and what the left button is doing.

use egui::{Align2, Color32, Pos2, Rect, Shape, Stroke, StrokeKind, Vec2, vec2};
use glam::DVec2;

use super::sheet::Sheet;
use crate::editor::model::stage::ViewId;
use crate::editor::model::stage::gizmo::{Figure, Handle};
use crate::editor::model::stage::options::Tool;
use crate::editor::state::{Editor, Gesture};
use crate::editor::theme::{self, stage};

const LINE: f32 = 2.5;

pub fn paint(sheet: &Sheet, editor: &Editor, view: ViewId, pointer: Option<DVec2>) {
    let (looks, gesture) = (&editor.stage.looks, editor.stage.gesture.as_ref());
    let drag = match gesture {
        Some((_, Gesture::Drag(drag))) => Some(drag),
        Some((of, Gesture::Marquee([a, b]))) if *of == view => {
            let area = Rect::from_two_pos(sheet.place(*a), sheet.place(*b));
            let fill = theme::ACCENT.gamma_multiply(stage::MARQUEE_ALPHA);
            (sheet.painter).rect(area, 0, fill, (1.0, theme::ACCENT), StrokeKind::Middle);
            None
        }
        _ => None,
    };
    if let Some((at, obstacle)) = &looks.obstacle {
        match sheet.point(*at) {
            Some(at) => sheet.tag(at + vec2(0.0, theme::ROW), Align2::CENTER_TOP, obstacle),
            None => sheet.caption(obstacle),
        }
    }
    let Some(gizmo) = looks.gizmo else {
        return;
    };
    let hovered = pointer.filter(|_| gesture.is_none());
    let hovered = hovered.and_then(|at| gizmo.hit(&sheet.projection, at));
    let held = drag.map(|it| it.grip.handle);
    if let Some(drag) = drag {
        sheet.lines(drag.grip.guides(), (1.0, color(drag.grip.handle)));
    }
    for (handle, figure) in gizmo.figures(&sheet.projection) {
        // The other rings would only be in the way.
        if gizmo.tool != Tool::Rotate || held.is_none_or(|it| it == handle) {
            let is_lit = held.or(hovered) == Some(handle);
            let color = if is_lit { stage::HELD } else { color(handle) };
            paint_figure(sheet, &figure, gizmo.tool, color);
        }
    }
    if let Some((drag, at)) = drag.zip(pointer) {
        let text = match drag.copies {
            true => format!("Copy   {}", drag.grip.readout),
            false => drag.grip.readout.clone(),
        };
        sheet.tag(sheet.place(at) + vec2(24.0, 20.0), Align2::LEFT_TOP, &text);
    }
}

fn color(handle: Handle) -> Color32 {
    (handle.axis()).map_or(theme::TEXT_STRONG, |axis| theme::AXES[axis])
}

fn paint_figure(sheet: &Sheet, figure: &Figure, tool: Tool, color: Color32) {
    let painter = &sheet.painter;
    // The dark edge keeps a handle visible on a bright surface.
    let edge = Stroke::new(1.0, theme::SHADOW);
    let strokes = [
        Stroke::new(LINE + 2.0, edge.color),
        Stroke::new(LINE, color),
    ];
    let knob = |at: Pos2, fill| {
        let square = Rect::from_center_size(at, Vec2::splat(11.0));
        painter.rect(square, 2, fill, edge, StrokeKind::Outside);
    };
    match figure {
        Figure::Shaft(ends) => {
            let [foot, tip] = ends.map(|it| sheet.place(it));
            let way = (tip - foot).normalized();
            for stroke in strokes {
                painter.line_segment([foot, tip - way * 5.0], stroke);
            }
            if tool == Tool::Move {
                let (base, wing) = (tip - way * 11.0, way.rot90() * 6.0);
                let head = vec![tip + way * 5.0, base - wing, base + wing];
                painter.add(Shape::convex_polygon(head, color, edge));
            } else {
                knob(tip, color);
            }
        }
        Figure::Quad(corners) => {
            let corners = corners.map(|it| sheet.place(it)).into();
            let fill = color.gamma_multiply(stage::PLANE_ALPHA);
            painter.add(Shape::convex_polygon(corners, fill, (1.2, color)));
        }
        Figure::Arc(lines) => {
            for stroke in strokes {
                for run in lines.chunk_by(|a, b| a[1] == b[0]) {
                    let points = run.iter().map(|it| it[1]);
                    let points = std::iter::once(run[0][0]).chain(points);
                    painter.line(points.map(|it| sheet.place(it)).collect(), stroke);
                }
            }
        }
        Figure::Knob(at, is_near) => match *is_near || color == stage::HELD {
            true => knob(sheet.place(*at), color),
            false => knob(sheet.place(*at), color.gamma_multiply(stage::FAR_ALPHA)),
        },
    }
}
