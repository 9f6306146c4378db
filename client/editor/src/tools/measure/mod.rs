//! The measuring tool: a drag from one surface to another shows how far that is.

#[cfg(test)]
mod tests;

use egui::{Align2, Key, Ui, vec2};
use glam::{DVec2, DVec3};
use jarvig_view::{Hit, ViewId};

use crate::framework::{
    Action, Context, Feature, Intent, Menu, PLAIN, Pointer, Registry, Tool, ViewPainter, controls,
};
use crate::scene::{GizmoMode, ground, round_to};
use crate::text::format_length;
use crate::tools::draw::grid;
use crate::viewport::{SNAP, VIEW_HELP};
use crate::widgets::tool_icons::ToolIcon;
use crate::{theme, widgets};

/// A part that is shorter on the screen, in points, has no room for its label.
const LABELLED: f64 = 40.0;
const AXES: [&str; 3] = ["X", "Y", "Z"];

const MEASURE: Action = Action::outside_play("Measure tool", Context::use_tool::<MeasureTool>)
    .key(PLAIN, Key::M)
    .icon(ToolIcon::Measure)
    .checked(Context::is_using::<MeasureTool>);

pub fn register(registry: &mut Registry) {
    registry.tool(MeasureTool::default());
    registry.menu(Menu::Tools, 4900, &[MEASURE]);
    registry.help(VIEW_HELP, &[("Measure along one axis", "Shift + drag")]);
}

#[derive(Default)]
struct MeasureTool {
    ends: Option<[DVec3; 2]>,
}

/// The surface at a place in a view, or else the ground.
fn surface(cx: &Context, view: ViewId, at: DVec2) -> Option<Hit> {
    let ray = cx.views.camera(view).projection().ray(at);
    cx.scene().first_hit(&ray).or_else(|| ground(&ray))
}

/// Where a place in a view is on the plane through a point that faces the camera.
fn abreast(cx: &Context, view: ViewId, at: DVec2, point: DVec3) -> Option<Hit> {
    let camera = cx.views.camera(view);
    let (ray, normal) = (camera.projection().ray(at), camera.orientation() * DVec3::Z);
    let distance = ray.meets_plane(point, normal)?;
    Some(Hit {
        distance,
        point: ray.at(distance),
        normal,
    })
}

/// The nearest point of the grid, moved back onto the surface's plane.
fn snapped(hit: Hit, step: Option<f64>) -> DVec3 {
    let axis = hit.normal.abs().max_position();
    let mut point = hit.point.map(|value| round_to(value, step));
    point[axis] += (hit.point - point).dot(hit.normal) / hit.normal[axis];
    if point.is_finite() { point } else { hit.point }
}

impl Feature for MeasureTool {
    fn caption(&self, cx: &Context, view: ViewId) -> Option<String> {
        let is_due = cx.is_using::<Self>() && self.ends.is_none() && view == cx.views.active;
        (is_due && !cx.is_playing())
            .then(|| "Drag from one point to another  ·  Shift keeps to one axis".into())
    }
}

impl Tool for MeasureTool {
    /// With Alt, the drag orbits.
    fn press(&mut self, cx: &mut Context, view: ViewId, pointer: Pointer) -> bool {
        let pivot = cx.views.camera(view).pivot();
        let hit = surface(cx, view, pointer.at).or_else(|| abreast(cx, view, pointer.at, pivot));
        let start = hit
            .filter(|_| !pointer.alt)
            .map(|hit| snapped(hit, grid(cx, pointer)));
        self.ends = start.map(|start| [start; 2]).or(self.ends);
        start.is_some()
    }

    /// A flat view shows no depth, and so measures none.
    fn drag(&mut self, cx: &mut Context, view: ViewId, pointer: Pointer, _: f64) {
        let Some([start, end]) = &mut self.ends else {
            return;
        };
        let is_flat = cx.views.camera(view).projection().is_flat();
        let hit = (!is_flat).then(|| surface(cx, view, pointer.at)).flatten();
        if let Some(hit) = hit.or_else(|| abreast(cx, view, pointer.at, *start)) {
            *end = snapped(hit, grid(cx, pointer));
        }
        if pointer.shift {
            let way = *end - *start;
            *end = *start + way * DVec3::AXES[way.abs().max_position()];
        }
    }

    fn cancel(&mut self, _: &mut Context) {
        self.ends = None;
    }

    fn put_away(&mut self, _: &mut Context) {
        self.ends = None;
    }

    fn adjust(&mut self, cx: &mut Context, larger: bool) {
        cx.views.options.steps.shift(GizmoMode::Move, larger);
    }

    fn paint(&self, _: &Context, painter: &ViewPainter) {
        let Some(ends @ [start, end]) = self.ends else {
            return;
        };
        let middle = |ends| {
            let [from, to] = painter.projection.segment(ends)?;
            Some((painter.place(from.midpoint(to)), from.distance(to)))
        };
        let way = end - start;
        let mut corner = start;
        // Along the ground first, and then up.
        for axis in [0, 2, 1]
            .into_iter()
            .filter(|axis| way[*axis].abs() < way.length() - 1e-6)
        {
            let part = [corner, corner + way * DVec3::AXES[axis]];
            painter.thin_lines(&[part], theme::AXES[axis]);
            if let Some((at, _)) = middle(part).filter(|(_, length)| *length > LABELLED) {
                let text = format!("{} {} m", AXES[axis], format_length(way[axis].abs()));
                let below = at + vec2(0.0, 2.0 * theme::GAP);
                painter.colored_tag(below, Align2::CENTER_TOP, &text, theme::AXES[axis]);
            }
            corner = part[1];
        }
        painter.edged_lines(&[ends], theme::viewport::HELD);
        for at in ends.into_iter().filter_map(|end| painter.point(end)) {
            (painter.painter).circle(at, 3.5, theme::viewport::HELD, (1.0, theme::BACKDROP));
        }
        if let Some((at, _)) = middle(ends) {
            let text = format!("{} m", format_length(way.length()));
            painter.tag(
                at - vec2(0.0, 2.0 * theme::GAP),
                Align2::CENTER_BOTTOM,
                &text,
            );
        }
    }

    fn buttons(&self, cx: &Context, ui: &mut Ui) -> Vec<Intent> {
        let about = "Drag from one surface to another, to see how far that is.";
        controls::toolbar_buttons(ui, cx, &[("Measure", MEASURE, about)])
    }

    fn options(&self, cx: &Context, ui: &mut Ui) -> Vec<Intent> {
        let about = "Keep both ends to the grid. Ctrl does the opposite during a drag.";
        let intents = controls::toolbar_buttons(ui, cx, &[("Snap", SNAP, about)]);
        if let Some([start, end]) = self.ends {
            let [x, y, z] = (end - start).abs().to_array().map(format_length);
            let length = format_length(start.distance(end));
            widgets::divider(ui);
            ui.label(widgets::small(format!(
                "Length {length} m  ·  X {x}  ·  Y {y}  ·  Z {z}"
            )));
        }
        intents
    }
}
