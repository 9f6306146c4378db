//! The views, and the tools in them.

mod building;
mod company;
mod moving;
mod playing;
mod sculpting;
mod views;

use egui::{Event, Key, Modifiers, PointerButton, Pos2, Role, Vec2, vec2};
use egui_kittest::kittest::Queryable;
use glam::{DVec2, DVec3};
use jarvig_protocol::components::{Block, Described, Transform};
use jarvig_protocol::snapshot::{FrameRecord, SnapshotDiff};
use jarvig_protocol::{Command, EntityUuid, Outcome, OutlineDelta, PropertyValue};

use super::world::ScriptedWorld;
use super::{Desk, button};
use crate::editor::model::stage::ViewId::{self, Main, Side};
use crate::editor::model::stage::gizmo::{Figure, Handle};
use crate::editor::model::stage::projection::Projection;
use crate::editor::state::{Intent, Picking, StageIntent};

const X: Handle = Handle::Axis(0);
const PLAIN: Modifiers = Modifiers::NONE;

impl ScriptedWorld {
    fn add_block(&mut self, name: &str, at: [f64; 3], size: [f64; 3]) -> EntityUuid {
        let block = Block {
            size,
            ..Block::default()
        };
        self.add(name, at, Some(block.to_data()))
    }

    /// The update for a move, and for a block's new size.
    fn put(&mut self, entity: EntityUuid, at: [f64; 3], size: Option<[f64; 3]>) {
        let (frame, mut diff) = (self.row(entity).frame, SnapshotDiff::default());
        diff.frames.push(FrameRecord {
            local: Transform::at(at),
            ..self.snapshot.frame(frame).unwrap().clone()
        });
        if let Some(size) = size {
            let mut record = self
                .snapshot
                .instances_in(frame)
                .next()
                .unwrap()
                .record
                .clone();
            record.block.as_mut().unwrap().size = size;
            diff.instances.push(record);
        }
        self.snapshot.apply(diff).unwrap();
        self.announce(OutlineDelta::default());
    }

    fn accept(&mut self) {
        self.answer(Ok(Outcome::default()));
    }
}

fn set_vector<T: Described>(
    target: EntityUuid,
    field: jarvig_protocol::FieldId,
    to: [f64; 3],
) -> Command {
    Command::SetProperty {
        target,
        component: T::TYPE,
        field,
        value: PropertyValue::Vec3(to),
    }
}

fn move_to(target: EntityUuid, position: [f64; 3]) -> Command {
    set_vector::<Transform>(target, Transform::POSITION, position)
}

impl Desk {
    fn on_stage(&mut self, intent: StageIntent) {
        self.ui.state_mut().0.apply([Intent::Stage(intent)]);
        self.ui.run();
    }

    fn pick_all(&mut self, entities: &[EntityUuid]) {
        self.on_stage(StageIntent::Pick(Main, None, Picking::Replace));
        for entity in entities {
            self.on_stage(StageIntent::Pick(Main, Some(*entity), Picking::Add));
        }
    }

    fn canvas(&self, view: ViewId) -> egui::Rect {
        self.ui
            .get_by_role_and_label(Role::Canvas, view.title())
            .rect()
    }

    /// Where a point of the world shows in the window.
    fn place_of(&mut self, view: ViewId, point: [f64; 3]) -> Pos2 {
        let rect = self.canvas(view);
        let size = DVec2::new(rect.width().into(), rect.height().into());
        let projection = Projection::new(self.screens().drawn[&view], size);
        let at = projection.place(point.into()).unwrap();
        rect.min + vec2(at.x as f32, at.y as f32)
    }

    /// Where an entity shows in the world.
    fn shown_at(&self, entity: EntityUuid) -> [f64; 3] {
        self.editor().scene().frame(Some(entity)).translation.into()
    }

    fn has_gizmo(&self) -> bool {
        self.editor().stage.looks.gizmo.is_some()
    }

    fn sweep(&mut self, with: PointerButton, modifiers: Modifiers, [from, to]: [Pos2; 2]) {
        self.ui.hover_at(from);
        self.ui.event(Event::ModifiersChanged(modifiers));
        self.ui.event(button(from, with, true));
        self.ui.hover_at(to);
        self.ui.run();
    }

    fn let_go(&mut self, with: PointerButton) {
        let at = self.ui.ctx.pointer_latest_pos().unwrap();
        self.ui.event(button(at, with, false));
        self.ui.event(Event::ModifiersChanged(PLAIN));
        self.ui.run();
    }

    fn drag_view(&mut self, view: ViewId, with: PointerButton, modifiers: Modifiers, by: Vec2) {
        let from = self.canvas(view).left_center() + vec2(20.0, 0.0);
        self.sweep(with, modifiers, [from, from + by]);
        self.let_go(with);
    }

    /// Takes hold of a handle along a world axis, and pulls it by some metres.
    fn hold(&mut self, handle: Handle, modifiers: Modifiers, by: f64) {
        let stage = &self.editor().stage;
        let (view, gizmo) = (stage.camera(Main).projection(), stage.looks.gizmo.unwrap());
        let figure = gizmo.figures(&view).into_iter().find(|it| it.0 == handle);
        let Some((_, Figure::Shaft([_, tip]) | Figure::Knob(tip, _))) = figure else {
            panic!("{handle:?} cannot be pulled");
        };
        let (axis, ray) = (DVec3::AXES[handle.axis().unwrap()], view.ray(tip));
        let from =
            ray.at((ray.meets_plane(gizmo.origin, axis.cross(ray.direction).cross(axis))).unwrap());
        let way = [from, from + axis * by].map(|it| self.place_of(Main, it.into()));
        self.sweep(PointerButton::Primary, modifiers, way);
    }

    fn pull_handle(&mut self, handle: Handle, modifiers: Modifiers, by: f64) {
        self.hold(handle, modifiers, by);
        self.let_go(PointerButton::Primary);
    }
}
