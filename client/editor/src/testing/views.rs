//! Working in the views.

use egui::{Event, Modifiers, PointerButton, Pos2, Role, Vec2, vec2};
use egui_kittest::kittest::Queryable;
use glam::{DVec2, DVec3};
use jarvig_protocol::EntityUuid;
use jarvig_view::Projection;
use jarvig_view::ViewId::{self, Main};

use super::{TestApp, button};
use crate::framework::{PLAIN, PickMode};
use crate::tools::transform::{Handle, HandleShape, TransformTool};
use crate::viewport;

pub const X: Handle = Handle::Axis(0);

impl TestApp {
    pub fn pick_all(&mut self, entities: &[EntityUuid]) {
        self.intend(viewport::click(Main, None, PickMode::Replace));
        for entity in entities {
            self.intend(viewport::click(Main, Some(*entity), PickMode::Add));
        }
        self.ui.run();
    }

    pub fn canvas(&self, view: ViewId) -> egui::Rect {
        self.ui
            .get_by_role_and_label(Role::Canvas, view.title())
            .rect()
    }

    /// Where a point of the world shows in the window.
    pub fn place_of(&mut self, view: ViewId, point: [f64; 3]) -> Pos2 {
        let rect = self.canvas(view);
        let size = DVec2::new(rect.width().into(), rect.height().into());
        let projection = Projection::new(self.renderer().drawn[&view], size);
        let at = projection.place(point.into()).unwrap();
        rect.min + vec2(at.x as f32, at.y as f32)
    }

    pub fn look_from(&mut self, eye: [f64; 3], pivot: [f64; 3]) {
        (self.context().views.steer(Main)).look_at(eye.into(), pivot.into());
        self.ui.run();
    }

    pub fn click_in_world(&mut self, point: [f64; 3]) {
        let at = self.place_of(Main, point);
        self.click_at(at, PLAIN);
    }

    /// Where an entity shows in the world.
    pub fn shown_at(&self, entity: EntityUuid) -> [f64; 3] {
        self.editor().scene().frame(Some(entity)).translation.into()
    }

    pub fn has_gizmo(&self) -> bool {
        self.editor().get::<TransformTool>().gizmo.is_some()
    }

    pub fn sweep(&mut self, with: PointerButton, modifiers: Modifiers, [from, to]: [Pos2; 2]) {
        self.ui.hover_at(from);
        self.ui.event(Event::ModifiersChanged(modifiers));
        self.ui.event(button(from, with, true));
        self.ui.hover_at(to);
        self.ui.run();
    }

    pub fn let_go(&mut self, with: PointerButton) {
        let at = self.ui.ctx.pointer_latest_pos().unwrap();
        self.ui.event(button(at, with, false));
        self.ui.event(Event::ModifiersChanged(PLAIN));
        self.ui.run();
    }

    pub fn drag_view(&mut self, view: ViewId, with: PointerButton, modifiers: Modifiers, by: Vec2) {
        let from = self.canvas(view).left_center() + vec2(20.0, 0.0);
        self.sweep(with, modifiers, [from, from + by]);
        self.let_go(with);
    }

    /// Takes hold of a handle along a world axis, and pulls it by some metres.
    pub fn hold(&mut self, handle: Handle, modifiers: Modifiers, by: f64) {
        let view = self.editor().views.camera(Main).projection();
        let gizmo = self.editor().get::<TransformTool>().gizmo.unwrap();
        let shape = gizmo.shapes(&view).into_iter().find(|it| it.0 == handle);
        let Some((_, HandleShape::Shaft([_, tip]) | HandleShape::Knob(tip, _))) = shape else {
            panic!("{handle:?} cannot be pulled");
        };
        let (axis, ray) = (DVec3::AXES[handle.axis().unwrap()], view.ray(tip));
        let from =
            ray.at((ray.meets_plane(gizmo.origin, axis.cross(ray.direction).cross(axis))).unwrap());
        let way = [from, from + axis * by].map(|it| self.place_of(Main, it.into()));
        self.sweep(PointerButton::Primary, modifiers, way);
    }

    pub fn pull_handle(&mut self, handle: Handle, modifiers: Modifiers, by: f64) {
        self.hold(handle, modifiers, by);
        self.let_go(PointerButton::Primary);
    }
}
