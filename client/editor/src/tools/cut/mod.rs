//! The Cut tool: a drag on a wall makes a cutter, as its child.

mod cutters;
mod opening;
#[cfg(test)]
mod tests;

use egui::{Align2, Key, Ui, vec2};
use glam::DVec3;
use jarvig_protocol::snapshot::RenderInstance;
use jarvig_protocol::{Aabb, EntityUuid};
use jarvig_view::{Hit, Ray, ViewId};

use self::opening::{Opening, Profile};
use crate::framework::{
    Action, Context, Feature, Intent, Level, Menu, PLAIN, PickMode, Pointer, Registry, SHIFT, Then,
    Tool, ViewPainter, controls, within,
};
use crate::scene::{self, GizmoMode};
use crate::text::format_size;
use crate::theme::viewport::CUTTER;
use crate::tools::draw::{WorkPlane, grid, surface_along};
use crate::widgets::tool_icons::ToolIcon;

/// A drag that starts within this many metres of a wall may be meant for it.
const BESIDE: f64 = 0.75;

const CUT: Action = Action::outside_play("Cut tool", Context::use_tool::<CutTool>)
    .icon(ToolIcon::Cut)
    .checked(Context::is_using::<CutTool>);
/// In the order of [`Profile::ALL`].
const PROFILES: [Action; 3] = [
    cutting::<0>("Cut a square opening").key(PLAIN, Key::C),
    cutting::<1>("Cut an arched opening").key(SHIFT, Key::C),
    cutting::<2>("Cut a round opening"),
];

const fn cutting<const PROFILE: usize>(label: &'static str) -> Action {
    let take_up = |cx: &mut Context| {
        cx.with(|tool: &mut CutTool, _| tool.profile = Profile::ALL[PROFILE]);
        cx.use_tool::<CutTool>();
    };
    Action::outside_play(label, take_up).checked(|cx| {
        cx.is_using::<CutTool>() && cx.get::<CutTool>().profile == Profile::ALL[PROFILE]
    })
}

pub fn register(registry: &mut Registry) {
    registry.tool(CutTool::default());
    registry.menu(Menu::Tools, 151, &[CUT]);
    registry.menu(Menu::Build, 200, &PROFILES);
    (registry.view_overlays).push(|_, editor, _, painter| cutters::paint(editor, painter));
    registry.view_inputs.push(|canvas, editor, view| {
        let Some(at) = canvas.interact_pointer_pos().filter(|_| canvas.clicked()) else {
            return;
        };
        let ray = editor
            .views
            .camera(view)
            .projection()
            .ray(within(canvas.rect, at));
        let held = canvas.ctx.input(|input| input.modifiers);
        let pointer = Pointer {
            shift: held.shift,
            ctrl: held.command,
            ..Pointer::default()
        };
        let click = Some((ray, pointer.pick_mode()));
        editor.apply([Intent::with(move |tool: &mut CutTool, _| tool.click = click).quiet()]);
    });
}

#[derive(Default)]
pub struct CutTool {
    profile: Profile,
    /// The pointer as it was pressed, and the point that it was on.
    start: Option<(Pointer, DVec3)>,
    opening: Option<Opening>,
    /// A click in a view in this frame, whatever tool is in use.
    click: Option<(Ray, PickMode)>,
}

/// An opening of no size yet, in those of the walls that a click can reach.
fn open(
    cx: &Context,
    hit: &Hit,
    instance: RenderInstance<'_>,
    pointer: Pointer,
) -> Option<Opening> {
    cx.click_target(instance.record.entity)?;
    let mut opening = Opening::new(cx.scene(), hit, instance, grid(cx, pointer))?;
    opening
        .walls
        .retain(|wall| cx.click_target(wall.entity).is_some());
    Some(opening)
}

fn describe_lock(cx: &Context, opening: &Opening) -> Option<String> {
    (opening.walls.iter()).find_map(|wall| cx.describe_lock(wall.entity))
}

impl CutTool {
    /// An opening in another wall, if that is under the middle of the drag. A doorway's drag often
    /// starts on the edge of the floor, or on the ground before its wall.
    fn opening_between(&self, cx: &Context, view: ViewId, pointer: Pointer) -> Option<Opening> {
        let ((first, start), view) = (self.start?, cx.views.camera(view).projection());
        let ray = view.ray(first.at.midpoint(pointer.at));
        let (hit, instance) = surface_along(cx.scene(), &ray)?;
        // What shows through the opening so far is not meant.
        let is_new = self.opening.as_ref().is_none_or(|old| {
            let plane = &old.plane;
            let reach = ray.meets_plane(plane.turn * plane.start, plane.turn * plane.normal);
            old.walls
                .iter()
                .all(|wall| wall.entity != instance.record.entity)
                && reach.is_none_or(|reach| hit.distance < reach + 0.01)
        });
        if !is_new || (start - hit.point).dot(hit.normal).abs() > BESIDE {
            return None;
        }
        let mut opening = open(cx, &hit, instance, first)?;
        opening.plane.start = opening.plane.point(&view.ray(first.at), grid(cx, first))?;
        Some(opening)
    }
}

impl Feature for CutTool {
    fn begin_frame(&mut self, _: &mut Context) {
        self.click = None;
    }

    fn take_click(&mut self, cx: &mut Context, _: Option<EntityUuid>) -> bool {
        let is_picking = cx.features().any(|feature| feature.is_in_mode(cx))
            && cx.world.edited_instance.is_none();
        let Some((ray, mode)) = self.click.take().filter(|_| !is_picking) else {
            return false;
        };
        let cutter =
            cutters::pick(cx, &ray).filter(|cutter| cx.click_target(*cutter) == Some(*cutter));
        cutter
            .map(|cutter| cx.pick_targets(vec![cutter], mode))
            .is_some()
    }

    fn caption(&self, cx: &Context, _: ViewId) -> Option<String> {
        let advice = "Drag out an opening on a wall or a floor.";
        (cx.is_using::<Self>() && !cx.is_playing()).then(|| advice.into())
    }
}

impl Tool for CutTool {
    fn press(&mut self, cx: &mut Context, view: ViewId, pointer: Pointer) -> bool {
        let ray = cx.views.camera(view).projection().ray(pointer.at);
        if pointer.alt {
            return false;
        } else if let Some(obstacle) = cx.obstacle() {
            cx.show_notice(view.into(), Level::Warning, obstacle);
            return false;
        }
        let surface = surface_along(cx.scene(), &ray);
        let start = surface.map(|(hit, _)| hit).or_else(|| scene::ground(&ray));
        self.start = start.map(|hit| (pointer, hit.point));
        self.opening = surface.and_then(|(hit, instance)| open(cx, &hit, instance, pointer));
        self.start.is_some()
    }

    fn drag(&mut self, cx: &mut Context, view: ViewId, pointer: Pointer, _: f64) {
        if let Some(better) = self.opening_between(cx, view, pointer) {
            self.opening = Some(better);
        }
        let ray = cx.views.camera(view).projection().ray(pointer.at);
        if let Some(opening) = &mut self.opening
            && let Some(corner) = opening.plane.point(&ray, grid(cx, pointer))
        {
            opening.corner = corner;
            let is_locked = describe_lock(cx, opening).is_some();
            let shown = (!is_locked).then(|| opening.commands(self.profile, ""));
            cx.sketch(shown.unwrap_or_default());
        }
    }

    fn release(&mut self, cx: &mut Context, view: ViewId, _: Pointer) {
        let opening = self.opening.take();
        self.cancel(cx);
        let Some(opening) = opening else {
            let cause = "Only blocks and solids can be cut";
            return cx.show_notice(view.into(), Level::Warning, cause);
        };
        if let Some(lock) = describe_lock(cx, &opening) {
            return cx.show_notice(view.into(), Level::Warning, &lock);
        }
        let commands = opening.commands(self.profile, &cx.distinct_name("Opening"));
        if commands.is_empty() {
            return cx.show_notice(
                view.into(),
                Level::Info,
                "Drag from one corner of the opening to the opposite one",
            );
        }
        let label = format!(
            "Cut {}",
            cx.describe(&Vec::from_iter(
                opening.walls.first().map(|wall| wall.entity)
            ))
        );
        if let Some(request) = cx.send(view.into(), label, &commands, Then::Nothing) {
            cx.select_when_saved(
                request,
                opening.walls.iter().rev().map(|wall| wall.cutter).collect(),
            );
        }
    }

    fn cancel(&mut self, cx: &mut Context) {
        (self.start, self.opening) = (None, None);
        cx.sketch(Vec::new());
    }

    fn adjust(&mut self, cx: &mut Context, larger: bool) {
        cx.views.options.steps.shift(GizmoMode::Move, larger);
    }

    fn paint(&self, cx: &Context, painter: &ViewPainter) {
        let Some(at) = painter.pointer else { return };
        let Some(opening) = &self.opening else {
            let surface = surface_along(cx.scene(), &painter.projection.ray(at));
            let surface = surface.filter(|(_, instance)| instance.record.block.is_some());
            let plane = surface.map(|(hit, _)| WorkPlane::at(&hit, cx.views.options.grid()));
            if let Some(dot) = plane.and_then(|plane| painter.point(plane.turn * plane.start)) {
                painter
                    .painter
                    .circle(dot, 4.0, CUTTER, (1.0, crate::theme::SHADOW));
            }
            return;
        };
        let flat = Aabb::around([opening.plane.start, opening.corner]).unwrap_or(Aabb::POINT);
        let corners = flat.corners().map(|corner| opening.plane.turn * corner);
        painter.edged_lines(&Vec::from_iter(scene::edges(corners)), CUTTER);
        painter.tag(
            painter.place(at) + vec2(24.0, 20.0),
            Align2::LEFT_TOP,
            &format_size(&opening.size()),
        );
    }

    fn buttons(&self, cx: &Context, ui: &mut Ui) -> Vec<Intent> {
        controls::toolbar_buttons(
            ui,
            cx,
            &[("Cut", CUT, "Drag out a doorway or a window on a wall.")],
        )
    }

    fn options(&self, cx: &Context, ui: &mut Ui) -> Vec<Intent> {
        let [square, arched, round] = PROFILES;
        let buttons = [
            ("Square", square, "A rectangle."),
            ("Arched", arched, "With a round top."),
            ("Round", round, "A circle or an ellipse."),
        ];
        controls::toolbar_buttons(ui, cx, &buttons)
    }
}
