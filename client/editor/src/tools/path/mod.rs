//! The tool that edits the points of the selected path.

mod pointing;
#[cfg(test)]
mod tests;

use egui::{Align2, Event, Key, Ui, vec2};
use glam::{DVec2, DVec3};
use jarvig_protocol::components::{Described, Path};
use jarvig_protocol::{Command, EntityUuid, FieldId, PropertyValue, limits};
use jarvig_view::ViewId;

use self::pointing::{Grip, Spot};
use crate::create::{self, Creator};
use crate::framework::{
    Action, Context, Feature, Intent, Menu, PLAIN, Pointer, Preview, Registry, Tool, ViewPainter,
    controls, set_if_changed,
};
use crate::scene::{GizmoMode, set_property, tidy};
use crate::theme::viewport::{HELD, PATH, PATH_POINT};
use crate::viewport::{ShownPaths, VIEW_HELP};
use crate::widgets::tool_icons::ToolIcon;
use crate::{theme, widgets};

/// A press that moves fewer points than this is a click.
const SLACK: f64 = 4.0;

const PATH_TOOL: Action = Action::outside_play("Path tool", Context::use_tool::<PathTool>)
    .key(PLAIN, Key::K)
    .icon(ToolIcon::Path)
    .checked(Context::is_using::<PathTool>);
const DELETE_POINT: Action =
    Action::edit("Delete path point", |cx| cx.with(PathTool::delete_point))
        .when(|cx| cx.get::<PathTool>().point.is_some());
const CLOSED: Action = Action::edit("Closed path", |cx| {
    switch(cx, Path::CLOSED, ["Open", "Close"])
})
.when(|cx| selected(cx).is_some())
.checked(|cx| selected(cx).is_some_and(|(_, path)| path.closed));
const SMOOTH: Action = Action::edit("Smooth path", |cx| {
    switch(cx, Path::SMOOTH, ["Straighten", "Smooth"])
})
.when(|cx| selected(cx).is_some())
.checked(|cx| selected(cx).is_some_and(|(_, path)| path.smooth));

pub fn register(registry: &mut Registry) {
    registry.tool(PathTool::default());
    registry.menu(Menu::Tools, 400, &[PATH_TOOL, DELETE_POINT, CLOSED, SMOOTH]);
    registry.help(VIEW_HELP, &[("Raise a path's point", "Shift + drag it")]);
}

/// The path of the entity that was selected last, as it shows.
fn selected(cx: &Context) -> Option<(EntityUuid, Path)> {
    let entity = cx.selection.primary()?;
    Some((entity, ShownPaths::new(cx).get(entity)?))
}

/// `verbs` say what switching it off and on is called.
fn switch(cx: &mut Context, field: FieldId, verbs: [&str; 2]) {
    if let Some((entity, path)) = selected(cx) {
        let is_on = path.get(field) != Some(true.into());
        let label = format!("{} {}", verbs[usize::from(is_on)], cx.describe(&[entity]));
        let command = set_property(entity, Path::TYPE, field, is_on.into());
        cx.send_predicted(cx.views.pane(), label, vec![command]);
    }
}

fn set_points(entity: EntityUuid, points: &[[f64; 3]]) -> Vec<Command> {
    let value = PropertyValue::List(points.iter().map(|point| (*point).into()).collect());
    vec![set_property(entity, Path::TYPE, Path::POINTS, value)]
}

#[derive(Default)]
pub struct PathTool {
    /// The entity whose path it edits, while it is in use.
    entity: Option<EntityUuid>,
    /// The index of the selected point.
    point: Option<usize>,
    drag: Option<PointDrag>,
    /// The last new path that it was taken up for.
    started: Option<EntityUuid>,
}

struct PointDrag {
    entity: EntityUuid,
    /// As they are to be, and which of them is held.
    points: Vec<[f64; 3]>,
    index: usize,
    grip: Grip,
    /// Where the press was, until the pointer has left that place.
    resting: Option<DVec2>,
    /// What the step is called. `None` while there is nothing to save.
    verb: Option<&'static str>,
}

impl PathTool {
    fn delete_point(&mut self, cx: &mut Context) {
        if let Some(((entity, path), index)) = selected(cx).zip(self.point)
            && index < path.points.0.len()
            && self.drag.is_none()
        {
            let mut points = path.points.0;
            points.remove(index);
            self.point = (!points.is_empty()).then(|| index.saturating_sub(1));
            let label = format!("Delete a point of {}", cx.describe(&[entity]));
            cx.send_predicted(cx.views.pane(), label, set_points(entity, &points));
        }
    }
}

/// A place in the world, in an entity's frame.
fn local(cx: &Context, entity: EntityUuid, at: DVec3) -> [f64; 3] {
    let inverse = cx.scene().frame(Some(entity)).inverse();
    inverse.transform_point3(at).map(tidy).into()
}

impl Feature for PathTool {
    fn update(&mut self, cx: &mut Context) {
        let primary = cx.selection.primary();
        if primary.is_some()
            && primary == cx.get::<Creator>().new_path
            && set_if_changed(&mut self.started, primary)
        {
            cx.use_tool::<Self>();
        }
        let is_in_use = cx.is_using::<Self>() && !cx.is_playing();
        let path = is_in_use.then(|| selected(cx)).flatten();
        if set_if_changed(&mut self.entity, path.as_ref().map(|(entity, _)| *entity)) {
            self.point = None;
            cx.views
                .gesture
                .take_if(|_| self.drag.is_some() && is_in_use);
        }
        let count = path.map_or(0, |(_, path)| path.points.0.len());
        self.point
            .take_if(|index| *index >= count && self.drag.is_none());
    }

    fn preview(&mut self, _: &Context, preview: &mut Preview) {
        if let Some(drag) = &self.drag {
            (preview.commands).extend(set_points(drag.entity, &drag.points));
        }
    }

    fn input(&self, cx: &Context, _: &Ui, event: &Event) -> Option<Intent> {
        let (key, modifiers, _) = widgets::keys::press(event)?;
        let is_delete = matches!(key, Key::Delete | Key::Backspace) && modifiers.is_none();
        // In the tool, the key never takes the whole entity.
        (is_delete && self.entity.is_some() && cx.pane == cx.views.pane())
            .then(|| Intent::run(DELETE_POINT))
    }

    fn caption(&self, cx: &Context, _: ViewId) -> Option<String> {
        let text = match self.entity {
            Some(_) => "Click to add a point  ·  drag moves one  ·  Delete removes it",
            None => "Select a path to edit its points, or press + Path.",
        };
        (cx.is_using::<Self>() && !cx.is_playing()).then(|| text.into())
    }
}

impl Tool for PathTool {
    fn starts_on_press(&self) -> bool {
        self.entity.is_some()
    }

    fn press(&mut self, cx: &mut Context, view: ViewId, pointer: Pointer) -> bool {
        let Some((entity, path)) = selected(cx).filter(|_| !pointer.alt && self.entity.is_some())
        else {
            return false;
        };
        let (camera, world) = (
            cx.views.camera(view).projection(),
            cx.scene().frame(Some(entity)),
        );
        let Some(spot) = Spot::under(cx, &camera, &path, world, pointer) else {
            return false;
        };
        let (mut points, most) = (path.points.0, limits::LIST_ITEMS);
        let is_full = spot.verb.is_some() && points.len() >= most;
        let obstacle = (cx.obstacle().map(String::from).or(cx.describe_lock(entity)))
            .or(is_full.then(|| format!("A path has at most {most} points")));
        if let Some(obstacle) = obstacle {
            cx.reject_edit(view.into(), &obstacle);
            return false;
        }
        if spot.verb.is_some() {
            points.insert(spot.index, local(cx, entity, spot.position));
        }
        self.point = Some(spot.index);
        self.drag = Some(PointDrag {
            entity,
            points,
            index: spot.index,
            grip: Grip::new(cx.scene(), &camera, spot.position, pointer),
            resting: Some(pointer.at),
            verb: spot.verb,
        });
        cx.invalidate_preview();
        true
    }

    fn drag(&mut self, cx: &mut Context, view: ViewId, pointer: Pointer, _: f64) {
        let Some(drag) = &mut self.drag else { return };
        drag.resting
            .take_if(|start| start.distance(pointer.at) > SLACK);
        if drag.resting.is_none()
            && let Some(to) = drag
                .grip
                .pull(cx, &cx.views.camera(view).projection(), pointer)
            && set_if_changed(&mut drag.points[drag.index], local(cx, drag.entity, to))
        {
            drag.verb = drag.verb.or(Some("Move a point of"));
            cx.invalidate_preview();
            cx.request_frame();
        }
    }

    fn release(&mut self, cx: &mut Context, view: ViewId, _: Pointer) {
        if let Some(PointDrag {
            entity,
            points,
            verb: Some(verb),
            ..
        }) = self.drag.take()
        {
            let label = format!("{verb} {}", cx.describe(&[entity]));
            cx.send_predicted(view.into(), label, set_points(entity, &points));
        }
        cx.invalidate_preview();
    }

    fn cancel(&mut self, cx: &mut Context) {
        (self.drag, self.point) = (None, None);
        cx.invalidate_preview();
    }

    fn adjust(&mut self, cx: &mut Context, larger: bool) {
        (cx.views.options.steps).shift(GizmoMode::Move, larger);
    }

    fn paint(&self, cx: &Context, view: &ViewPainter) {
        let Some((entity, path)) = selected(cx).filter(|_| self.entity.is_some()) else {
            return;
        };
        let world = cx.scene().frame(Some(entity));
        let pointer = view
            .pointer
            .filter(|_| self.drag.is_none() && cx.can_edit());
        let pointer = pointer.map(|at| Pointer {
            at,
            ..Pointer::default()
        });
        let spot =
            pointer.and_then(|pointer| Spot::under(cx, &view.projection, &path, world, pointer));
        for (index, point) in path.points.0.iter().enumerate() {
            let Some(at) = view.point(world.transform_point3((*point).into())) else {
                continue;
            };
            let is_selected = self.point == Some(index);
            let fill = if is_selected { HELD } else { PATH };
            (view.painter).circle(at, PATH_POINT, fill, (1.5, theme::BACKDROP));
            if is_selected || index == 0 {
                let beside = at + vec2(theme::PADDING + theme::GAP, 0.0);
                view.tag(beside, Align2::LEFT_CENTER, &(index + 1).to_string());
            }
        }
        if let Some(at) = spot.and_then(|spot| view.point(spot.position)) {
            (view.painter).circle_stroke(at, PATH_POINT + 2.0, (1.5, HELD));
        }
    }

    fn buttons(&self, cx: &Context, ui: &mut Ui) -> Vec<Intent> {
        let about = "Add, move and delete the points of a path.";
        controls::toolbar_buttons(ui, cx, &[("Points", PATH_TOOL, about)])
    }

    fn options(&self, cx: &Context, ui: &mut Ui) -> Vec<Intent> {
        let buttons = [
            (
                "Loop",
                CLOSED,
                "Lead from the last point back to the first.",
            ),
            ("Curve", SMOOTH, "Curve through the points."),
            ("Delete point", DELETE_POINT, "Remove the selected point."),
            ("+ Path", create::PATH, "Start a new one."),
        ];
        controls::toolbar_buttons(ui, cx, &buttons)
    }
}
