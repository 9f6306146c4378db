//! What the Solid tool draws over a view.

use egui::{Align2, Color32, Rect, StrokeKind, vec2};
use glam::DVec3;

use super::drag::{ClipLine, handles};
use super::subject::{Part, Subject};
use super::{Gesture, Mode, Operation, SolidTool};
use crate::framework::{Context, ViewPainter};
use crate::text::format_size;
use crate::theme::viewport::{CUTTER, HELD, MARQUEE_ALPHA, OCCLUDED_ALPHA};
use crate::theme::{self, ACCENT, SHADOW};

pub fn paint(tool: &SolidTool, cx: &Context, painter: &ViewPainter) {
    let Some(chosen) = tool.current(cx) else {
        return;
    };
    let (of, view) = (&chosen.of, &painter.projection);
    let lines =
        |edges: &[[u32; 2]]| Vec::from_iter(edges.iter().map(|it| it.map(|end| of.point(end))));
    let front = of.edges(view, true);
    let hidden = painter.faded(OCCLUDED_ALPHA / 2.0);
    hidden.lines(lines(&of.edges(view, false)), (1.0, ACCENT));
    painter.thin_lines(&lines(&front), ACCENT);
    for [vertex, _] in front.iter().filter(|_| tool.mode == Mode::Vertices) {
        dot(painter, of.point(*vertex), 3.5, ACCENT);
    }
    (chosen.parts.iter()).for_each(|part| highlight(painter, of, *part, HELD, 0.25));

    let idle = painter.pointer.filter(|_| tool.draft.is_none());
    let part = idle.and_then(|at| tool.part_at(cx, of, view, at));
    let handle = idle.and_then(|at| tool.handle_at(&chosen, view, at));
    if let Some(part) = part.filter(|part| !chosen.parts.contains(part)) {
        highlight(painter, of, part, theme::TEXT_STRONG, 0.1);
    }
    for (axis, ends) in tool.pivot(&chosen).iter().flat_map(|at| handles(view, *at)) {
        let color = handle
            .filter(|it| *it == axis)
            .map_or(theme::AXES[axis], |_| HELD);
        painter.lines([ends], (3.0, color));
        dot(painter, ends[1], 5.0, color);
    }

    if let Some((Gesture::Marquee(corner), start)) = tool.gesture
        && cx.views.gesture == Some(painter.view)
    {
        let area = Rect::from_two_pos(painter.place(start.at), painter.place(corner));
        let fill = ACCENT.gamma_multiply(MARQUEE_ALPHA);
        (painter.painter).rect(area, 0, fill, (1.0, ACCENT), StrokeKind::Middle);
    }
    let Some(draft) = &tool.draft else { return };
    if let Some(Operation::Clip(Some(line))) = &tool.operation {
        paint_clip(painter, &draft.before.of, line);
    }
    if let Some(at) = painter
        .pointer
        .map(|at| painter.place(at) + vec2(24.0, 20.0))
    {
        match (&draft.fault, tool.operation) {
            (Some(fault), _) => painter.colored_tag(at, Align2::LEFT_TOP, fault, theme::WARNING),
            (None, Some(Operation::Clip(_))) => {}
            (None, _) => painter.tag(at, Align2::LEFT_TOP, &format_size(&[tool.amount])),
        }
    }
}

fn dot(painter: &ViewPainter, at: DVec3, radius: f32, color: Color32) {
    if let Some(at) = painter.point(at) {
        painter.painter.circle(at, radius, color, (1.0, SHADOW));
    }
}

fn highlight(painter: &ViewPainter, of: &Subject, part: Part, color: Color32, opacity: f32) {
    match part {
        Part::Vertex(vertex) => dot(painter, of.point(vertex), 5.0, color),
        Part::Edge(ends) => painter.lines([ends.map(|end| of.point(end))], (3.0, color)),
        Part::Face(face) => of.paint_face(painter, face, color, opacity),
    }
}

/// The line, and the edges of what goes.
fn paint_clip(painter: &ViewPainter, whole: &Subject, line: &ClipLine) {
    let beyond = |edge: [u32; 2]| {
        let [from, to] = edge.map(|end| whole.point(end));
        let [a, b] = [from, to].map(|end| line.normal().dot(end - line.ends[0]));
        let crossing = || from.lerp(to, a / (a - b));
        match (a > 0.0, b > 0.0) {
            (true, true) => Some([from, to]),
            (true, false) => Some([from, crossing()]),
            (false, true) => Some([crossing(), to]),
            (false, false) => None,
        }
    };
    let edges = [true, false].map(|side| whole.edges(&painter.projection, side));
    let edges = edges.concat().into_iter().filter(|[from, to]| from < to);
    painter.thin_lines(&Vec::from_iter(edges.filter_map(beyond)), CUTTER);
    painter.edged_lines(&[line.ends], HELD);
    (line.ends.iter()).for_each(|end| dot(painter, *end, 4.0, HELD));
}
