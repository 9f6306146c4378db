//! The Draw tool: a base on any surface, and then a height.

mod figure;
mod plane;
#[cfg(test)]
mod tests;
mod toolbar;

use egui::{Align2, Event, Key, Response, Ui, vec2};
use foldhash::HashMap;
use glam::{DVec2, DVec3};
use jarvig_protocol::solid::polygon::edges;
use jarvig_protocol::{AssetUuid, EntityUuid, builtin};
use jarvig_view::{Hit, Ray, ViewId};

pub use self::figure::Figure;
use self::figure::Outline;
pub use self::plane::{WorkPlane, surface_along};
pub use self::toolbar::material_choices;
use crate::framework::{
    Context, Editor, Feature, FeatureSettings, Intent, Level, PlayState, Pointer, Registry, Then,
    Tool, ViewPainter, set_if_changed, stored, within,
};
use crate::scene::{self, BLOCK_SIZES, GizmoMode, round_to};
use crate::text::format_size;
use crate::theme;
use crate::tools::transform::snap_steps;
use crate::widgets::keys;

/// In points: a pointer that is this near has not moved, or is on a polygon's first corner.
const NEAR: f64 = 8.0;
const THICKNESS: f64 = 0.25;

pub fn register(registry: &mut Registry) {
    registry.tool(DrawTool::default());
    registry.view_inputs.push(follow_pointer);
    toolbar::register(registry);
}

pub struct DrawTool {
    pub figure: Figure,
    material: AssetUuid,
    /// Of the walls of rooms, in metres.
    thickness: f64,
    /// What each figure was last given.
    heights: HashMap<Figure, f64>,
    drawing: Option<(Outline, Stage)>,
    /// Where the pointer last was.
    pointer: Option<(ViewId, Pointer)>,
    /// Why the drawing makes nothing as it is.
    fault: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Stage {
    Base,
    /// With where the pointer was, until it has left there. It has its last height until then.
    Height(Option<DVec2>),
}

impl Default for DrawTool {
    fn default() -> Self {
        Self {
            figure: Figure::Box,
            material: builtin::GRID,
            thickness: THICKNESS,
            heights: HashMap::default(),
            drawing: None,
            pointer: None,
            fault: None,
        }
    }
}

/// A drawing goes on between clicks, while no button is down.
fn follow_pointer(canvas: &Response, editor: &mut Editor, view: ViewId) {
    let (true, Some(at)) = (editor.is_using::<DrawTool>(), canvas.hover_pos()) else {
        return;
    };
    let (at, ctrl) = (
        within(canvas.rect, at),
        canvas.ctx.input(|input| input.modifiers.command),
    );
    let pointer = Pointer {
        at,
        ctrl,
        ..Pointer::default()
    };
    if editor.views.gesture.is_none() && editor.get::<DrawTool>().pointer != Some((view, pointer)) {
        editor.apply([Intent::with(move |tool: &mut DrawTool, cx| {
            tool.point_at(cx, view, pointer)
        })
        .quiet()]);
    }
}

/// The step of the grid that a gesture keeps to.
pub fn grid(cx: &Context, pointer: Pointer) -> Option<f64> {
    snap_steps(cx, pointer).map(|steps| steps.of(GizmoMode::Move))
}

/// A surface under the pointer, else the ground, else in a flat view the plane that it faces.
fn plane_under(cx: &Context, view: ViewId, pointer: Pointer) -> Option<WorkPlane> {
    let projection = cx.views.camera(view).projection();
    let ray = projection.ray(pointer.at);
    let backdrop = || {
        let distance = ray
            .meets_plane(DVec3::ZERO, ray.direction)
            .filter(|_| projection.is_flat())?;
        let (point, normal) = (ray.at(distance), -ray.direction);
        Some(Hit {
            distance,
            point,
            normal,
        })
    };
    let hit = surface_along(cx.scene(), &ray).map(|(hit, _)| hit);
    let hit = hit.or_else(|| scene::ground(&ray)).or_else(backdrop)?;
    let plane = WorkPlane::at(&hit, grid(cx, pointer));
    Some(WorkPlane {
        start: point_on(cx, view, pointer, &plane).unwrap_or(plane.start),
        ..plane
    })
}

fn point_on(cx: &Context, view: ViewId, pointer: Pointer, plane: &WorkPlane) -> Option<DVec3> {
    let projection = cx.views.camera(view).projection();
    let reach = NEAR / 2.0 * projection.metres_per_point(plane.turn * plane.start);
    let ray = projection.ray(pointer.at);
    plane.point_by_blocks(cx.scene(), &ray, grid(cx, pointer), reach)
}

/// From the top, heights cannot be seen. So a base lies on what is under its middle, and may start on the
/// edge of a room, or beyond its eaves.
fn settle(cx: &Context, outline: &mut Outline, grid: Option<f64>) {
    let ray = Ray::down_from(outline.bounds().center() + DVec3::Y * 1e4);
    let hit = surface_along(cx.scene(), &ray)
        .map(|(hit, _)| hit)
        .or_else(|| scene::ground(&ray));
    if let Some(hit) = hit.filter(|hit| hit.normal.y > 0.5) {
        outline.plane.start.y = WorkPlane::at(&hit, grid).start.y;
        outline
            .points
            .iter_mut()
            .for_each(|point| point.y = outline.plane.start.y);
    }
}

impl DrawTool {
    fn point_at(&mut self, cx: &mut Context, view: ViewId, pointer: Pointer) {
        let has_moved = set_if_changed(&mut self.pointer, Some((view, pointer)));
        let Some((outline, stage)) = self.drawing.as_mut().filter(|_| has_moved) else {
            return;
        };
        let (projection, grid) = (cx.views.camera(view).projection(), grid(cx, pointer));
        let (ray, last) = (projection.ray(pointer.at), outline.points.len() - 1);
        match *stage {
            Stage::Base => {
                outline.points[last] =
                    point_on(cx, view, pointer, &outline.plane).unwrap_or(outline.points[last]);
                if pointer.shift && outline.figure != Figure::Polygon {
                    let way = outline.points[last] - outline.points[0];
                    let across = DVec3::ONE - outline.plane.normal.abs();
                    outline.points[last] =
                        outline.points[0] + way.signum() * across * way.abs().max_element();
                }
                if projection.is_flat() && outline.plane.normal == DVec3::Y {
                    settle(cx, outline, grid);
                }
            }
            Stage::Height(Some(start)) if start.distance(pointer.at) < NEAR => {}
            Stage::Height(_) => {
                *stage = Stage::Height(None);
                let foot = outline.points[if outline.figure == Figure::Polygon {
                    0
                } else {
                    last
                }];
                if let Some(height) = outline.plane.height(foot, &projection, &ray) {
                    let least = grid.unwrap_or(0.0).max(BLOCK_SIZES[0]);
                    let length = round_to(height.abs(), grid.or(Some(0.001)))
                        .clamp(least, BLOCK_SIZES[1].max(least));
                    outline.height = length.copysign(height);
                }
            }
        }
        self.sketch(cx);
    }

    /// Shows what the drawing would make. An open polygon makes nothing yet.
    fn sketch(&mut self, cx: &mut Context) {
        let is_closed = |(outline, stage): &&(Outline, Stage)| {
            outline.figure != Figure::Polygon || *stage != Stage::Base
        };
        let commands = (self.drawing.as_ref().filter(is_closed))
            .map(|(outline, _)| outline.commands("", self.material, self.thickness));
        self.fault = commands.clone().and_then(Result::err);
        cx.sketch(commands.and_then(Result::ok).unwrap_or_default());
    }

    /// The base is done. Where the view looks along its normal, so is the whole.
    fn raise(&mut self, cx: &mut Context, view: ViewId, at: DVec2) {
        let Some((outline, stage)) = &mut self.drawing else {
            return;
        };
        *stage = Stage::Height(Some(at));
        let (projection, foot) = (cx.views.camera(view).projection(), outline.points[0]);
        let can_rise = outline
            .plane
            .height(foot, &projection, &projection.ray(at))
            .is_some();
        self.sketch(cx);
        if !can_rise || self.fault.is_some() {
            self.finish(cx);
        }
    }

    fn close_polygon(&mut self, cx: &mut Context, view: ViewId, at: DVec2) {
        if let Some((outline, _)) = self.drawing.as_mut().filter(|(it, _)| it.points.len() > 3) {
            outline.points.pop();
            self.raise(cx, view, at);
        }
    }

    fn finish(&mut self, cx: &mut Context) {
        let Some((outline, _)) = self.drawing.take() else {
            return;
        };
        self.sketch(cx);
        let (name, pane) = (cx.distinct_name(outline.figure.name()), cx.views.pane());
        match outline.commands(&name, self.material, self.thickness) {
            Err(cause) => cx.show_notice(pane, Level::Warning, &cause),
            Ok(commands) => {
                self.heights.insert(outline.figure, outline.height.abs());
                if let Some(request) =
                    cx.send(pane, format!("Draw {name}"), &commands, Then::Nothing)
                {
                    cx.select_when_saved(request, vec![outline.entity]);
                }
            }
        }
    }

    /// What Enter does.
    fn accept(&mut self, cx: &mut Context) {
        match (&self.drawing, self.pointer) {
            (Some((_, Stage::Base)), Some((view, pointer))) => {
                self.close_polygon(cx, view, pointer.at)
            }
            _ => self.finish(cx),
        }
    }

    fn take_back_corner(&mut self, _: &mut Context) {
        if let Some((outline, Stage::Base)) = &mut self.drawing {
            outline
                .points
                .remove(outline.points.len().saturating_sub(2));
        }
        self.drawing
            .take_if(|(outline, _)| outline.points.len() < 2);
    }
}

impl Feature for DrawTool {
    fn update(&mut self, cx: &mut Context) {
        if self.drawing.is_some() && cx.play != PlayState::Off {
            self.cancel(cx);
        }
    }

    fn is_in_mode(&self, _: &Context) -> bool {
        self.drawing.is_some()
    }

    fn escape(&mut self, cx: &mut Context) {
        self.cancel(cx);
    }

    fn input(&self, cx: &Context, _: &Ui, event: &Event) -> Option<Intent> {
        let is_between_clicks = self.drawing.is_some() && cx.views.gesture.is_none();
        match keys::press(event).filter(|_| is_between_clicks)?.0 {
            Key::Enter => Some(Intent::with(Self::accept)),
            Key::Backspace | Key::Delete => Some(Intent::with(Self::take_back_corner)),
            _ => None,
        }
    }

    fn caption(&self, cx: &Context, _: ViewId) -> Option<String> {
        let advice = match (self.figure, &self.drawing) {
            (_, Some((_, Stage::Height(_)))) => {
                "Move to set the height, and click. Enter takes it as it is."
            }
            (Figure::Polygon, Some(_)) => {
                "Click each corner, and then the first again. Backspace takes one back."
            }
            (Figure::Polygon, None) => "Click the first corner, on the ground or on any surface.",
            _ => "Drag out a base on the ground or on any surface.",
        };
        (cx.is_using::<Self>() && !cx.is_playing()).then(|| advice.into())
    }

    fn save_settings(&self, settings: &mut FeatureSettings) {
        if (self.figure, self.thickness) != (Figure::default(), THICKNESS) {
            settings.insert(
                "draw".into(),
                serde_json::json!((self.figure, self.thickness)),
            );
        }
    }

    fn restore_settings(&mut self, settings: &FeatureSettings) {
        if let Some((figure, thickness)) = stored::<Option<(Figure, f64)>>(settings, "draw") {
            (self.figure, self.thickness) = (figure, toolbar::within_range(thickness));
        }
    }
}

impl Tool for DrawTool {
    fn starts_on_press(&self) -> bool {
        true
    }

    fn press(&mut self, cx: &mut Context, view: ViewId, pointer: Pointer) -> bool {
        if pointer.alt {
            return false;
        }
        self.point_at(cx, view, pointer);
        match &mut self.drawing {
            Some((_, Stage::Height(_))) => self.finish(cx),
            Some((outline, Stage::Base)) => {
                let (first, last) = (outline.points[0], outline.points[outline.points.len() - 1]);
                let place = cx
                    .views
                    .camera(view)
                    .projection()
                    .place(outline.plane.turn * first);
                let is_on_first =
                    first == last || place.is_some_and(|at| at.distance(pointer.at) < NEAR);
                match is_on_first || outline.points.iter().rev().nth(1) == Some(&last) {
                    true => self.close_polygon(cx, view, pointer.at),
                    false => outline.points.push(last),
                }
            }
            None if let Some(obstacle) = cx.obstacle() => cx.reject_edit(view.into(), obstacle),
            None => {
                if scene::find_material(cx.snapshot(), self.material).is_none() {
                    self.material = builtin::GRID;
                }
                let start = |plane: WorkPlane| Outline {
                    entity: EntityUuid::random(),
                    figure: self.figure,
                    plane,
                    points: vec![plane.start; 2],
                    height: match plane.axis() {
                        1 => (self.heights.get(&self.figure).copied())
                            .unwrap_or(self.figure.first_height()),
                        _ => 0.5,
                    },
                };
                self.drawing =
                    plane_under(cx, view, pointer).map(|plane| (start(plane), Stage::Base));
                return self.drawing.is_some() && self.figure != Figure::Polygon;
            }
        }
        false
    }

    fn drag(&mut self, cx: &mut Context, view: ViewId, pointer: Pointer, _: f64) {
        self.point_at(cx, view, pointer);
    }

    fn release(&mut self, cx: &mut Context, view: ViewId, pointer: Pointer) {
        match &self.drawing {
            Some((outline, _)) if outline.points[0] == outline.points[1] => self.cancel(cx),
            _ => self.raise(cx, view, pointer.at),
        }
    }

    fn cancel(&mut self, cx: &mut Context) {
        self.drawing = None;
        self.sketch(cx);
    }

    fn put_away(&mut self, cx: &mut Context) {
        self.cancel(cx);
    }

    fn adjust(&mut self, cx: &mut Context, larger: bool) {
        cx.views.options.steps.shift(GizmoMode::Move, larger);
    }

    fn paint(&self, cx: &Context, painter: &ViewPainter) {
        let pointer = self
            .pointer
            .filter(|(view, _)| *view == painter.view && painter.pointer.is_some());
        let dot = |at| {
            painter.point(at).map(|at| {
                painter
                    .painter
                    .circle(at, 4.0, theme::ACCENT, (1.0, theme::SHADOW))
            })
        };
        let Some((outline, stage)) = &self.drawing else {
            let plane = pointer.and_then(|(view, pointer)| plane_under(cx, view, pointer));
            plane.and_then(|plane| dot(plane.turn * plane.start));
            return;
        };
        let (turn, bounds) = (outline.plane.turn, outline.bounds());
        let color = if self.fault.is_some() {
            theme::WARNING
        } else {
            theme::ACCENT
        };
        let corners = Vec::from_iter(outline.points.iter().map(|at| turn * *at));
        let lines: Vec<_> = match outline.figure {
            Figure::Polygon => edges(&corners).collect(),
            _ => scene::edges(bounds.corners().map(|corner| turn * corner)).collect(),
        };
        painter.edged_lines(&lines, color);
        corners.iter().for_each(|corner| _ = dot(*corner));
        let text = match (outline.figure, stage, &corners[..]) {
            (Figure::Polygon, Stage::Base, [.., from, to]) => format_size(&[from.distance(*to)]),
            _ => format_size(&bounds.size().to_array()),
        };
        if let Some((_, pointer)) = pointer {
            painter.tag(
                painter.place(pointer.at) + vec2(24.0, 20.0),
                Align2::LEFT_TOP,
                &text,
            );
        }
    }

    fn buttons(&self, cx: &Context, ui: &mut Ui) -> Vec<Intent> {
        toolbar::buttons(cx, ui)
    }

    fn options(&self, cx: &Context, ui: &mut Ui) -> Vec<Intent> {
        toolbar::options(self, cx, ui)
    }
}
