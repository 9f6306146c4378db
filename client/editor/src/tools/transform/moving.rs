//! Moving the selection, and showing it moved until the server has answered.

use foldhash::HashMap;
use glam::{DQuat, DVec3};
use jarvig_link::RequestId;
use jarvig_protocol::components::{Block, Described, Transform};
use jarvig_protocol::presence::DragDelta;
use jarvig_protocol::{Command, EntityUuid, PropertyValue};

use super::TransformTool;
use super::gizmo::{Faces, Gizmo, axes_of};
use crate::framework::{Context, Level, Then};
use crate::scene::{DragTarget, GizmoMode, Pose};

/// A direction as the user sees it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Direction {
    Left,
    Right,
    Forward,
    Back,
    Up,
    Down,
}

/// The poses in requests that have no answer yet.
#[derive(Default)]
pub(super) struct Unsaved {
    /// The latest for each entity.
    pub moved: HashMap<EntityUuid, (RequestId, Pose)>,
    /// With the entities that they are copies of.
    pub copies: Vec<(RequestId, EntityUuid, Pose)>,
}

impl Unsaved {
    /// Says whether the request had any.
    pub fn forget(&mut self, request: RequestId) -> bool {
        let before = self.moved.len() + self.copies.len();
        self.moved.retain(|_, &mut (id, _)| id != request);
        self.copies.retain(|&(id, _, _)| id != request);
        before != self.moved.len() + self.copies.len()
    }

    fn pose(&self, entity: EntityUuid) -> Option<&Pose> {
        self.moved.get(&entity).map(|(_, pose)| pose)
    }
}

impl TransformTool {
    fn target(&self, cx: &Context, entity: EntityUuid) -> Option<DragTarget> {
        DragTarget::new(cx.scene(), entity, self.unsaved.pose(entity))
    }

    pub(super) fn targets(&self, cx: &Context) -> Vec<DragTarget> {
        let roots = cx.world.roots.entities.iter();
        roots.filter_map(|root| self.target(cx, *root)).collect()
    }

    /// Where commands that set fields would leave entities whose pose or size they change.
    pub fn poses_after(&self, cx: &Context, commands: &[Command]) -> Vec<(EntityUuid, Pose)> {
        let pose = |command: &Command| {
            let Command::SetProperty {
                target,
                component: component @ (Transform::TYPE | Block::TYPE),
                field,
                ref value,
            } = *command
            else {
                return None;
            };
            let DragTarget { mut base, size, .. } = self.target(cx, target)?;
            match (component, field, value) {
                (Transform::TYPE, ..) => base.local.set(field, value)?,
                (Block::TYPE, Block::SIZE, PropertyValue::Vec3(new)) => {
                    base.size = Some(size.and(Some(*new))?);
                }
                _ => return None,
            }
            Some((target, base))
        };
        commands.iter().filter_map(pose).collect()
    }

    /// Shows the poses of a request, so that a drag goes on from them.
    pub fn show_until_answered(
        &mut self,
        cx: &mut Context,
        request: RequestId,
        poses: Vec<(EntityUuid, Pose)>,
    ) {
        for (entity, pose) in poses {
            self.unsaved.moved.insert(entity, (request, pose));
            cx.invalidate_preview();
        }
    }

    fn has_transform(&self, cx: &Context, target: &DragTarget) -> bool {
        self.unsaved.pose(target.entity).is_some() || cx.has_transform(target)
    }

    /// The gizmo stands on the entity that was selected last.
    pub(super) fn place_gizmo(&self, cx: &Context) -> Option<Gizmo> {
        let (scene, roots) = (cx.scene(), &cx.world.roots.entities);
        let target = self.target(cx, *roots.last()?)?;
        let (entity, mode) = (target.entity, self.mode);
        let frame = scene.frame(Some(entity));
        let is_unplaced = cx.world.is_group(entity) && target.base.local == Transform::default();
        let middle = is_unplaced.then(|| {
            let frame = target.base.frame(scene, entity)?;
            Some(frame.transform_point3(target.middle(scene)?))
        });
        let has_faces = mode == GizmoMode::Scale && roots.len() == 1;
        let block = (scene.instance(entity)).zip(target.size.filter(|_| has_faces));
        let gizmo = Gizmo {
            mode,
            origin: middle.flatten().unwrap_or(frame.translation),
            // A stretch along any other axes would shear.
            axes: match self.is_local || mode == GizmoMode::Scale {
                true => axes_of(&frame),
                false => DQuat::IDENTITY,
            },
            faces: block.map(|(instance, size)| Faces {
                extent: DVec3::AXES
                    .map(|axis| (instance.world.matrix3 * axis).length())
                    .into(),
                size: size.into(),
            }),
        };
        (gizmo.origin.is_finite() && gizmo.axes.is_finite()).then_some(gizmo)
    }

    /// Sends moves as one step. They show from now until it is answered.
    pub(super) fn save_moves<'a>(
        &mut self,
        cx: &mut Context,
        verb: &str,
        moves: impl Iterator<Item = (&'a DragTarget, DragDelta)>,
        copies: bool,
    ) {
        let (mut commands, mut poses, mut pairs) = (Vec::new(), Vec::new(), Vec::new());
        for (target, delta) in moves {
            let (source, pose) = (target.entity, target.after(&delta));
            let entity = if copies { EntityUuid::random() } else { source };
            let own = target.commands(entity, &pose, self.has_transform(cx, target));
            if copies || !own.is_empty() {
                pairs.push((source, entity));
                poses.push((source, pose));
            }
            commands.extend(own);
        }
        // Copies that have not left their originals would lie unseen inside them.
        if commands.is_empty() {
            return;
        }
        let (sources, entities): (Vec<_>, Vec<_>) = pairs.iter().copied().unzip();
        let verb = if copies { "Duplicate" } else { verb };
        if copies {
            commands.insert(0, Command::DuplicateTreeAs { pairs });
        }
        let label = format!("{verb} {}", cx.describe(&sources));
        let Some(request) = cx.send(cx.views.pane(), label, &commands, Then::Nothing) else {
            return;
        };
        let (unsaved, poses) = (&mut self.unsaved, poses.into_iter());
        if copies {
            (unsaved.copies).extend(poses.map(|(source, pose)| (request, source, pose)));
            cx.select_when_saved(request, entities);
        } else {
            (unsaved.moved).extend(poses.map(|(entity, pose)| (entity, (request, pose))));
            // An axis that is typed next must build on this, not on the saved pose.
            cx.requests.predictions.add(request, commands);
        }
        cx.invalidate_preview();
    }

    /// Says why not, if the selection cannot be moved by a key.
    fn can_move(&mut self, cx: &mut Context) -> bool {
        // The key is meant for what has just been made, not for what is still selected.
        let early = || "What you have just made cannot be moved until it is saved".to_owned();
        let early = cx.awaits_selection().then(early);
        if let Some(obstacle) = early.or_else(|| self.obstacle.clone()) {
            cx.reject_edit(cx.views.pane(), &obstacle);
            return false;
        }
        cx.views.gesture.is_none()
    }

    pub(super) fn drop_to_surface(&mut self, cx: &mut Context) {
        if !self.can_move(cx) {
            return;
        }
        let falls = cx.scene().falls(&cx.world.roots.entities);
        if falls.is_empty() {
            let text = "There is nothing under the selection to drop it on";
            return cx.show_notice(cx.views.pane(), Level::Info, text);
        }
        let fall = |(entity, by)| {
            let delta = DragDelta {
                translation: [0.0, by, 0.0],
                ..DragDelta::default()
            };
            Some((self.target(cx, entity)?, delta))
        };
        let falls: Vec<_> = falls.into_iter().filter_map(fall).collect();
        self.save_moves(
            cx,
            "Drop",
            falls.iter().map(|(target, delta)| (target, *delta)),
            false,
        );
    }

    pub(super) fn nudge(&mut self, cx: &mut Context, way: Direction) {
        let (true, Some(gizmo)) = (self.can_move(cx), self.place_gizmo(cx)) else {
            return;
        };
        let (camera, steps) = (cx.views.camera(cx.views.active), cx.views.options.steps);
        let [x, y, z] = DVec3::AXES.map(|axis| camera.orientation() * axis);
        let [right, forward, up] = match camera.projection().is_flat() {
            true => [x, y, z],
            false => [x, DVec3::Y.cross(x), DVec3::Y],
        };
        let along = match (way, gizmo.mode) {
            (Direction::Left | Direction::Right, GizmoMode::Rotate) => -up,
            (Direction::Forward | Direction::Back, GizmoMode::Rotate) => -right,
            (Direction::Up | Direction::Down, GizmoMode::Rotate) => -forward,
            (Direction::Left | Direction::Right, _) => right,
            (Direction::Forward | Direction::Back, _) => forward,
            (Direction::Up | Direction::Down, _) => up,
        };
        let step = match way {
            Direction::Right | Direction::Forward | Direction::Up => steps.of(gizmo.mode),
            Direction::Left | Direction::Back | Direction::Down => -steps.of(gizmo.mode),
        };
        if let Some(delta) = gizmo.nudge(along, step, steps.of(GizmoMode::Move)) {
            let targets = self.targets(cx);
            let moves = targets.iter().map(|target| (target, delta));
            self.save_moves(cx, gizmo.verb(), moves, false);
        }
    }
}
